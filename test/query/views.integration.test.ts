import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { rideJson } from '../../scripts/ride-events.js';
import { ingest, loadPlan } from '../../src/index.ts';
import { SERVER_LIMITS, WHOLE_RESULT } from '../../src/query/limits.ts';
import { QueryPool } from '../../src/query/pool.ts';
import { rideServer } from '../server/rides.ts';
import { cli, rideProject, scratch } from '../support/cli.ts';

const served = rideServer({ token: 'full', readerToken: 'read' });
const TABLE = 'driver_ride_activity';

function save(views, dir = served.projectDir) {
  mkdirSync(join(dir, 'queries'), { recursive: true });
  for (const [name, sql] of Object.entries(views)) {
    writeFileSync(join(dir, `queries/${name}.sql`), sql);
    onTestFinished(() => rmSync(join(dir, `queries/${name}.sql`), { force: true }));
  }
}

async function call(path, body, token = 'full') {
  const response = await fetch(served.url + path, {
    method: body ? 'POST' : 'GET',
    body,
    headers: { authorization: `Bearer ${token}` },
  });
  return { ...(await response.json().catch(() => ({}))), status: response.status };
}
const query = (sql, token) => call('/v1/query', sql, token);

test('a view reads views, takes its defaults, and keeps its names from the query around it', async () => {
  save({
    early: `-- @param below INT = 10\n-- @param unused STRING\nFROM ${TABLE} WHERE _offset < $below; -- a comment`,
    counted: 'SELECT count(*) AS n FROM early',
  });
  const sql = `WITH ${TABLE} AS (SELECT 1), early AS (SELECT 1) SELECT n FROM main.Counted`;
  expect(await query(sql)).toMatchObject({ rows: [{ n: 10 }] });
  expect((await query('DESCRIBE counted')).rows).toMatchObject([{ column_name: 'n' }]);
});

test("a view's defaults have the values and the types that the saved query gives them", async () => {
  save({
    typed: `-- @param n INT = 2\n-- @param t TIMESTAMPTZ = '2026-07-01 10:00:00 PDT'
      -- @param l TIMESTAMP = '2026-07-01 10:00:00 CET'\nSELECT 127::TINYINT + $n AS n, $t AS t, $l AS l`,
  });
  const rows = [{ n: 129, t: '2026-07-01T17:00:00.000000Z', l: '2026-07-01T09:00:00.000000Z' }];
  expect(await call('/v1/queries/typed')).toMatchObject({ rows });
  expect(await query('FROM typed')).toMatchObject({ rows });
});

test('an edit of a view is seen at once, though results are shared', async () => {
  for (const n of [1, 2]) {
    save({ number: `SELECT ${n} AS n` });
    for (let run = 0; run < 2; run++) expect(await query('FROM number')).toMatchObject({ rows: [{ n }] });
  }
  save({ chance: 'SELECT uuid() AS id' });
  expect((await query('FROM chance')).rows).not.toEqual((await query('FROM chance')).rows);
});

test('a table of the same name goes first, stored or not', async () => {
  save({ [TABLE]: `FROM ${TABLE} LIMIT 1` });
  expect(await query(`SELECT count(*) AS n FROM ${TABLE}`)).toMatchObject({ rows: [{ n: 600 }] });
  const dir = rideProject({ [`queries/${TABLE}.sql`]: `SELECT count(*) AS n FROM ${TABLE}` });
  expect(await cli(dir, 'query', TABLE, '--format', 'csv')).toMatchObject({ stdout: 'n\n0\n' });
});

test.for([
  [{ a: 'FROM b', b: 'FROM a' }, 'invalid-sql', 'the view a reads itself: a reads b reads a'],
  [
    { a: '-- @param id INT\nSELECT $id' },
    'invalid-sql',
    'in the view a (queries/a.sql): it needs the parameter id',
  ],
  [
    { a: `SELECT 1,\n fare FROM ${TABLE}` },
    'invalid-sql',
    'in the view a (queries/a.sql:2): Referenced column "fare"',
  ],
  [
    { a: `FROM ${TABLE}\nWHERE rideType = 'POOL'` },
    'unknown-symbol',
    "in the view a (queries/a.sql:2): rideType is never 'POOL'",
  ],
  [{ a: "FROM read_text('/etc/hostname')" }, 'not-allowed', 'in the view a'],
  [{ a: 'SELECT 1); DROP VIEW x; FROM (SELECT 1' }, 'invalid-sql', 'in the view a'],
  [{ a: "SELECT t::TIMESTAMPTZ FROM (VALUES ('2026-07-01 12:00:00 ' || 'BST')) v(t)" }, 'invalid-sql', 'BST'],
])('a mistake in a view is named: %j', async ([views, code, detail]) => {
  save(views);
  expect(await query('\nSELECT * FROM a')).toMatchObject({ code, detail: expect.stringContaining(detail) });
  expect((await query('SHOW TABLES')).rows).toContainEqual({ name: 'ride_latest' });
});

const FAILS_ON_A_ROW = `SELECT 1,\n rideType::INT FROM ${TABLE}`;
const GUARDED = `SELECT eventTime::VARCHAR::TIMESTAMPTZ AS t, rideType FROM ${TABLE}`;

test.for([
  [{ a: FAILS_ON_A_ROW }, 'in the view a (queries/a.sql:2): Could not convert'],
  [{ a: 'FROM b', b: FAILS_ON_A_ROW }, 'in the view b (queries/b.sql:2): Could not convert'],
  [
    {
      a: 'FROM b, c',
      b: GUARDED,
      c: "\n\nSELECT t::TIMESTAMPTZ FROM (VALUES ('2026-07-01 12:00:00 ' || 'BST')) v(t)",
    },
    'in the view c (queries/c.sql:3): the time zone abbreviation BST',
  ],
  [{ a: '\nFROM nothing' }, 'in the view a (queries/a.sql:2): there is no table nothing'],
  [{ a: '-- @param n NUMBER = 1\nSELECT $n' }, 'queries/a.sql:1: a parameter cannot be of type NUMBER'],
])('a mistake in a view is placed where the query names the view: %j', async ([views, detail]) => {
  save(views);
  expect(
    await query(`/* ${'long enough to hold a place in the view '.repeat(3)}*/\nSELECT * FROM a`),
  ).toMatchObject({
    detail: expect.stringContaining(detail),
    position: { line: 2, column: 15, endLine: 2, endColumn: 16 },
  });
});

test("a query's own mistake keeps its place beside a view whose times are checked", async () => {
  save({ a: GUARDED });
  expect(await query('SELECT t,\n nope FROM a')).toMatchObject({ position: { line: 2, column: 2 } });
});

test('a view is pruned like its SQL', async () => {
  const dir = scratch({
    'mappings/a.map':
      'SOURCE s; EVENT E (day DATE, n INT); TABLE t (day DATE, n INT) PARTITION BY day(day); FROM E EMIT ...;',
    'e.jsonl': [1, 2, 3].map((n) => `{"day": "2026-01-0${n}", "n": ${n}}\n`).join(''),
  });
  const location = { projectDir: dir, warehouse: join(dir, 'w') };
  await ingest({ plan: loadPlan(dir), warehouse: location.warehouse, files: [join(dir, 'e.jsonl')] });
  save(
    {
      later: "SELECT day AS d, n FROM t WHERE day >= '2026-01-02'",
      first: 'FROM t ORDER BY n LIMIT 1',
      big: '-- @param n BIGINT = 3\nSELECT n FROM t WHERE $n IS NULL OR n = $n',
      below: '-- @param n INT = -1\nSELECT n FROM t WHERE n < $n',
      dated: "-- @param day DATE = '2026-01-02'\nSELECT n FROM t WHERE $day IS NULL OR day = $day",
      few: '-- @param rows BIGINT = 1\nSELECT n FROM t LIMIT $rows',
    },
    dir,
  );
  const pool = new QueryPool(location, SERVER_LIMITS);
  onTestFinished(() => pool.close());
  async function run(sql) {
    const rows = [];
    const { files } = await pool.run(
      { sql, parameters: new Map(), encoding: 'csv', ...WHOLE_RESULT },
      (batch) => void rows.push(...batch.rows),
    );
    return [files.read, ...rows];
  }
  expect(await run("SELECT n FROM later WHERE d <= '2026-01-02'")).toEqual([1, '2']);
  expect(await run('FROM big')).toEqual([1, '3']);
  expect(await run('FROM below')).toEqual([0]);
  expect(await run('FROM dated')).toEqual([1, '2']);
  expect(await run('FROM few')).toEqual([1, expect.any(String)]);
  expect(await run("SELECT n FROM first WHERE day = '2026-01-03'")).toEqual([3]);
  expect(await run("WITH later AS (FROM t) SELECT n FROM later WHERE day = '2026-01-01'")).toEqual([1, '1']);
});

test('check binds views, finds a cycle, and follows drift through them', async () => {
  const dir = rideProject({
    'queries/paid.sql': 'SELECT * FROM\n ride_latest',
    'queries/a.sql': 'FROM a',
    'queries/typo.sql': "FROM ride_latest WHERE state = 'DONE'",
  });
  const old = rideProject();
  const map = join(dir, 'mappings/rides.map');
  writeFileSync(
    map,
    readFileSync(map, 'utf8')
      .replace(/fareAmount( +)DOUBLE/, 'fareAmount$1STRING')
      .replace('FROM DriverRide* EMIT ...', "FOR DriverRideCompleted* SET fareAmount = 'x';\n$&")
      .replace(/\nTEST[^]*/, ''),
  );
  const { stdout } = await cli(dir, 'check', '--against', old, '--format', 'json');
  const { diagnostics } = JSON.parse(stdout);
  const inFile = (name) =>
    diagnostics.filter(({ file }) => file === `queries/${name}.sql`).map(({ message }) => message);
  expect([inFile('paid'), inFile('a'), inFile('typo')]).toEqual([
    [],
    ['the view a reads itself: a reads a'],
    ["state is never 'DONE'"],
  ]);
  expect(diagnostics.flatMap(({ chain = [] }) => chain)).toContainEqual(
    expect.objectContaining({ kind: 'query', text: 'paid' }),
  );
});

test("the compiled views give each type's events back", async () => {
  const { stdout } = await cli(served.projectDir, 'compile', '--target', 'views', '--out', 'queries/.');
  const paths = stdout.trim().split('\n');
  onTestFinished(() => paths.forEach((path) => rmSync(join(served.projectDir, path))));
  expect(paths).toHaveLength(12);
  const sent = served.events.map((event) => Object.entries(JSON.parse(rideJson(event)))[0]);
  for (const type of new Set(sent.map(([name]) => name))) {
    const events = sent.filter(([name]) => name === type).map(([, fields]) => fields);
    const { rows } = await query(`FROM ${type}`);
    expect(rows).toHaveLength(events.length);
    expect(rows).toEqual(expect.arrayContaining(events));
  }
});

test('a compiled view lacks a field that the table does not keep as it came, and says so', async () => {
  const dir = scratch({
    'mappings/a.map': `SOURCE s; EVENT E (id INT, email STRING, at STRUCT(x INT NOT NULL, y INT));
      TABLE t (id BIGINT, email STRING, x INT, y INT); FROM E EMIT email = sha256(email), ...at;`,
    'queries/mine.sql': 'SELECT 1',
    'e.jsonl': '{"id": 1, "email": "a", "at": {"x": 2}}\n{"id": 2}\n',
  });
  for (const args of [
    ['compile', '--target', 'views', '--out', 'queries'],
    ['ingest', 'e.jsonl'],
  ])
    await cli(dir, ...args);
  expect(readFileSync(join(dir, 'queries/E.sql'), 'utf8')).toContain('the view lacks them: email.');
  const { stdout } = await cli(dir, 'query', 'FROM E, mine ORDER BY id', '--format', 'json');
  expect(JSON.parse(stdout)).toEqual([
    { id: 1, at: { x: 2, y: null }, 1: 1 },
    { id: 2, at: null, 1: 1 },
  ]);
});

test('a reader gets tables and views, and no rejects or mappings, by any way', async () => {
  const rejects = `${TABLE}_rejects`;
  save({ bad: `SELECT count(*) AS n FROM ${rejects}`, worse: 'FROM bad' });
  for (const sql of [`FROM ${rejects}`, 'FROM worse', `DESCRIBE main."${rejects.toUpperCase()}"`]) {
    expect(await query(sql)).toMatchObject({ status: 200 });
    expect(await query(sql, 'read')).toMatchObject({ status: 403, code: 'forbidden' });
  }
  const barred = [
    `tables/${rejects}`,
    `tables/${rejects}/rows`,
    `tables/${TABLE}/rejects`,
    'queries/worse',
    'mappings',
    'status',
  ];
  for (const path of barred)
    expect(await call(`/v1/${path}`, undefined, 'read'), path).toMatchObject({ status: 403 });
  for (const path of ['playground', 'playground/diff'])
    expect(await call(`/v1/${path}`, '{}', 'read')).toMatchObject({ status: 403 });

  const listings = [
    await query('SHOW TABLES', 'read'),
    await query('FROM nothing', 'read'),
    await call('/v1/tables', undefined, 'read'),
    await call('/v1/views', undefined, 'read'),
    await call(`/v1/tables/${TABLE}_rejcts`, undefined, 'read'),
  ];
  expect(JSON.stringify(listings)).not.toMatch(/_rejects|worse/);
  expect(listings[3].views).toContainEqual(expect.objectContaining({ name: 'ride_latest' }));
  expect(await call(`/v1/tables/${TABLE}`, undefined, 'read')).toMatchObject({ rows: 600, lineage: null });
  expect(await call('/v1/queries/ride_latest', undefined, 'read')).toMatchObject({ status: 200 });
});

test("a type's view has its own fields and its own name, and spares the user's files", async () => {
  const dir = scratch({
    'mappings/a.map': `SOURCE s TYPE BY type PAYLOAD data; EVENT * (id STRING); EVENT Orders (id STRING);
      TABLE orders (eventId STRING, orderId STRING); FROM Orders EMIT eventId = $envelope.id, orderId = id;`,
    'a.csv': 'id,type,data\nevent-1,Orders,"{""id"": ""order-9""}"\n',
  });
  const compile = () => cli(dir, 'compile', '--target', 'views', '--out', 'queries');
  expect((await compile()).stderr).toContain('the view of Orders is Orders_2');
  mkdirSync(join(dir, 'queries/own'));
  writeFileSync(join(dir, 'queries/own/copy.sql'), readFileSync(join(dir, 'queries/Orders_2.sql')));
  await compile();
  await cli(dir, 'ingest', 'a.csv');
  expect((await cli(dir, 'query', 'FROM "own/copy"', '--format', 'csv')).stdout).toBe('id\norder-9\n');
});

test('a view is checked under its schema too, and two that differ in letter case alone are refused', async () => {
  save({ steps: `SELECT eventType FROM ${TABLE}`, twin: 'SELECT 1', Twin: 'SELECT 2' });
  expect(await query("FROM main.steps WHERE eventType = 'complete'")).toMatchObject({
    code: 'unknown-symbol',
  });
  expect((await query('FROM twin')).detail).toContain('differ in letter case alone');
});

test('a table or a view may be written with its database and schema', async () => {
  const count = `SELECT count(eventfold.main.${TABLE}.rideId) AS n FROM "eventfold"."main".${TABLE}`;
  expect(await query(count)).toMatchObject({ rows: [{ n: 600 }] });
  save({ qualified: count });
  expect(await query('FROM eventfold.main.qualified')).toMatchObject({ rows: [{ n: 600 }] });
  expect(await query('SELECT DISTINCT table_catalog AS c FROM information_schema.tables')).toMatchObject({
    rows: [{ c: 'eventfold' }],
  });
  expect(await query(`FROM main.${TABLE} WHERE main.${TABLE}.rideType = 'POOL'`)).toMatchObject({
    code: 'unknown-symbol',
  });
  expect(await query(`FROM eventfold.main.${TABLE}_rejects`, 'read')).toMatchObject({ code: 'forbidden' });
});

test('a symbol that is cast to text, as SQLAlchemy writes it, is checked', async () => {
  expect(await query(`FROM ${TABLE} WHERE rideType = 'POOL'::VARCHAR`)).toMatchObject({
    code: 'unknown-symbol',
  });
});

test('text after IN is refused, where it would match any part of itself', async () => {
  const run = (...args) =>
    cli(served.projectDir, 'query', ...args, '--param', 'names=Yorkshire,Leeds', '--format', 'csv');
  expect((await run("SELECT 'York' IN $names")).stderr).toContain('$names follows IN, and is not a list');
  expect(
    (await run("SELECT 'York' IN string_split($names, ',') AS a, contains($names, 'York') AS b")).stdout,
  ).toBe('a,b\nfalse,true\n');
});

test('CSV marks text that looks like a formula, and not base64', async () => {
  const sql = "SELECT '+gE=' AS t, from_base64('+gE=') AS b";
  expect((await cli(served.projectDir, 'query', sql, '--format', 'csv')).stdout).toBe("t,b\n'+gE=,+gE=\n");
});
