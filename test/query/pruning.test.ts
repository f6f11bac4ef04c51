import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openCatalog } from '../../src/iceberg/catalog/open.ts';
import { liveFiles, liveManifests } from '../../src/iceberg/scan.ts';
import { decodeStats } from '../../src/iceberg/spec/column-stats.ts';
import { currentSchema, specOf } from '../../src/iceberg/spec/metadata.ts';
import { partitionBounds } from '../../src/iceberg/spec/partition-bounds.ts';
import { leavesOf } from '../../src/iceberg/spec/schema.ts';
import { encodeValue } from '../../src/iceberg/spec/single-value.ts';
import { localStorage } from '../../src/iceberg/storage/local.ts';
import { ingest, loadPlan } from '../../src/index.ts';
import { WHOLE_RESULT } from '../../src/query/limits.ts';
import { parametersFrom } from '../../src/query/parameters.ts';
import { scansOf } from '../../src/query/pruning/scans.ts';
import { Sandbox } from '../../src/query/sandbox/sandbox.ts';
import { execute } from '../../src/query/sandbox/execute.ts';
import { Session } from '../../src/query/sandbox/session.ts';
import { listTables } from '../../src/tables/read.ts';
import { sharedProject, writeFiles } from './tables.ts';

const seed = Number(process.env.EVENTFOLD_TEST_SEED ?? 7);
const project = sharedProject();
const catalog = new Sandbox({
  ...project,
  spillDir: project.projectDir,
  memoryBytes: 2 ** 30,
  spillBytes: 0,
});
afterAll(() => catalog.endSession());

const BEFORE = `SOURCE s TYPE BY type;
  EVENT E (at TIMESTAMPTZ NOT NULL, day DATE, local TIMESTAMP, n INT, who STRING, kind STRING NOT NULL);
  TABLE t (at TIMESTAMPTZ NOT NULL, day DATE, local TIMESTAMP, n INT, who STRING, kind DISCRIMINATOR (A, B, C))
  PARTITION BY day(at);
  FROM E EMIT kind = CASE kind WHEN 'A' THEN 'A' WHEN 'B' THEN 'B' ELSE 'C' END, ...;`;
// A rename, a widening, a new block and another partition spec.
const AFTER = BEFORE.replace(
  'n INT, who STRING, kind DISCRIMINATOR (A, B, C))',
  'n BIGINT, name STRING WAS who, kind DISCRIMINATOR (A, B, C), b <x INT> WHEN kind = B)',
)
  .replace('day(at)', 'kind')
  .replace(', ...', ', b<x = n>, ...');

const NAMES = [
  '',
  'ann',
  'Bo',
  'a-name-of-more-than-16-a',
  'a-name-of-more-than-16-b',
  '\uFF21',
  '😀',
  '1',
  '02',
];
const HOUR_MS = 3_600_000;
const TODAY_MS = Math.floor(Date.now() / (24 * HOUR_MS)) * 24 * HOUR_MS;
const instant = (hours: number) => new Date(TODAY_MS + hours * HOUR_MS).toISOString();

beforeAll(async () => {
  for (let batch = 0; batch < 8; batch++) {
    writeFiles(project.projectDir, { 'mappings/a.map': batch < 4 ? BEFORE : AFTER });
    const events = [0, 1, 2].map((index) => {
      const at = instant(-96 + 12 * batch + 5 * index);
      const known = batch !== 2 && { day: at.slice(0, 10), local: at.slice(0, 19), n: 3 * batch + index };
      return {
        type: 'E',
        at,
        ...known,
        who: NAMES[batch + (index % 2)],
        kind: 'ABC'[(batch + (index >> 1)) % 3],
      };
    });
    const file = join(project.projectDir, `${batch}.jsonl`);
    writeFileSync(file, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
    await ingest({ plan: await loadPlan(project.projectDir), warehouse: project.warehouse, files: [file] });
  }
});

async function ask(sql: string, params: object = [], timeZone?: string) {
  const rows: unknown[] = [];
  const request = { sql, parameters: parametersFrom(params), encoding: 'json', timeZone, ...WHOLE_RESULT };
  const { files } = await execute(catalog, request, async (batch) => void rows.push(...batch.rows));
  return { rows: rows.sort(), ...files };
}

test.each([
  ["SELECT count(*) FROM t WHERE kind = 'A' AND n > 18", [], 1],
  ['SELECT count(*) FROM t WHERE "at" > now() + to_hours($h)', { h: 1 }, 0],
  // The same instant even if midnight has passed since.
  [
    `SELECT count(*) FROM t WHERE "at" < current_date - (current_date - $day::DATE)::INT - INTERVAL 90 HOURS`,
    { day: instant(0).slice(0, 10) },
    1,
  ],
  ['SELECT count(*) FROM t x JOIN range(2) ON true WHERE x.day < ?', ['2000-01-01'], 0],
  ['SELECT count(*) FROM t WHERE $who IS NULL OR name = $who', { who: '' }, 1],
  ["WITH a AS (FROM t), b AS (SELECT n AS m, kind FROM a) FROM b WHERE kind = 'A' AND m > 18", [], 1],
  ['FROM (SELECT kind, count(*) AS c FROM t WHERE n > 18 GROUP BY ALL) WHERE kind = ?', ['A'], 1],
  ['FROM t WHERE "at"::DATE = ?', [instant(-96).slice(0, 10)], 2],
  ['FROM (SELECT *, "at"::DATE AS d FROM t) WHERE d = ?', [instant(-96).slice(0, 10)], 2],
  // SQLAlchemy casts each parameter, and names a column with its schema.
  ['FROM t WHERE kind = $1::VARCHAR AND n > $2::INTEGER', ['A', 18], 1],
  ["FROM eventfold.main.t WHERE main.t.kind = 'A' AND eventfold.main.t.n > 18", [], 1],
  ['SELECT count(*) FROM t', [], 0],
  ['WITH a AS (FROM t) SELECT count(1) FROM a', [], 0],
  ['FROM t LIMIT 1', [], 1],
  ['DESCRIBE t', [], 0],
  ['SHOW TABLES', [], 0],
])('%s reads only what it needs', async (sql, params, read) => {
  expect(await ask(sql, params)).toMatchObject({ read });
});

test.each(['Pacific/Kiritimati', 'GMT-11:30'])("in %s, a day's rows are those of that zone", async (zone) => {
  const offsetHours = zone === 'GMT-11:30' ? -11.5 : 14;
  const day = instant(-96).slice(0, 10);
  const start = -96 - offsetHours;
  const utc = await ask('SELECT n FROM t WHERE "at" >= ? AND "at" < ?', [
    instant(start),
    instant(start + 24),
  ]);
  for (const where of ['"at"::DATE = $1', '"at" >= $1::DATE AND "at" < $1::DATE + 1']) {
    const local = await ask(`SELECT n FROM t WHERE ${where}`, [day], zone);
    expect(local.rows).toEqual(utc.rows);
    expect(local.pruned).toBeGreaterThan(0);
  }
});

test('a statement that is run again sees its own files, after none', async () => {
  const counts = [];
  for (const n of [99, 0, 99, 23, 3])
    counts.push((await ask('SELECT count(*) c FROM t WHERE n = ?', [n])).rows);
  expect(counts.flat()).toEqual([0, 1, 0, 1, 1].map((count) => `{"c":${count}}`));
});

test('a block that old files lack is NULL in them', async () => {
  expect((await ask('SELECT b.x FROM t WHERE b.x < 14 OR n = 0')).rows).toEqual([
    '{"x":12}',
    '{"x":13}',
    '{"x":null}',
  ]);
});

test('a mistake in an operand is reported where it stands', async () => {
  await expect(ask('FROM t WHERE "at" > now() - to_hours()')).rejects.toMatchObject({
    position: { column: 29, endColumn: 39 },
  });
  await expect(ask(`FROM t WHERE "at" > 'soon'::DATE`)).rejects.toThrow('soon');
  expect((await ask('FROM t WHERE "at" < now()')).rows).toHaveLength(24);
});

test('a bug in pruning fails the query, and does not become a full scan', async () => {
  vi.spyOn(Session.prototype, 'stopClock').mockRejectedValueOnce(new TypeError('a bug'));
  await expect(ask('FROM t WHERE "at" < now()')).rejects.toMatchObject({ code: 'engine-failed' });
});

const hours = fc.integer({ min: -100, max: 0 });
const time = fc.oneof(
  hours.map((h) => `'${instant(h)}'`),
  hours.map((h) => `'${instant(h).replace('Z', '+11:00')}'`),
  hours.map((h) => `TIMESTAMPTZ '${instant(h).replace('Z', '-09:00')}'`),
  hours.map((h) => `'${instant(h)}'::TIMESTAMP`),
  hours.map((h) => `DATE '${instant(h).slice(0, 10)}'`),
  hours.map((h) => `date_trunc('day', TIMESTAMP '${instant(0)}') - INTERVAL ${-h} HOURS`),
  fc.constantFrom('$time', 'NULL', "'infinity'", 'local'),
);
const OPERANDS = {
  time,
  number: fc.oneof(
    fc.integer({ min: -1, max: 24 }).map(String),
    fc.constantFrom('$number', '$number::BIGINT', '4.5', '4.5::INT', "'07'::INT8", 'NULL', 'x.n'),
  ),
  name: fc.constantFrom(
    ...NAMES.map((name) => `'${name}'`),
    '$name',
    '$name::TEXT',
    '02::TEXT',
    "'bo' COLLATE nocase",
  ),
  kind: fc.constantFrom("'A'", "'B'", "'C'"),
};
const comparison = fc
  .constantFrom(
    ...['x."at"', 'x.day', 'x.local', 'x."at"::DATE', 'x.local::DATE'].map((column) => [column, 'time']),
    ...[
      ['x.n', 'number'],
      ['n', 'number'],
      ['b.x', 'number'],
      ['x.name', 'name'],
      ['x.kind', 'kind'],
    ],
  )
  .chain(([column, kind]) =>
    fc
      .tuple(
        fc.constantFrom('=', '<', '<=', '>', '>=', '<>', 'IS NOT DISTINCT FROM'),
        OPERANDS[kind],
        OPERANDS[kind],
      )
      .chain(([op, a, b]) =>
        fc.constantFrom(
          ...[`${column} ${op} ${a}`, `${a} ${op} ${column}`, `${column} BETWEEN ${a} AND ${b}`],
          ...[`${column} IN (${a}, ${b})`, `${column} = ${a}`, `(${column} IS NULL OR ${column} = ${a})`],
        ),
      ),
  );
const condition = fc.oneof(
  { weight: 4, arbitrary: comparison },
  {
    weight: 3,
    arbitrary: fc
      .tuple(comparison, fc.constantFrom('AND', 'OR', 'AND NOT'), comparison)
      .map((parts) => parts.join(' ')),
  },
);
const OTHER = '(SELECT i * 3 AS k FROM range(6) r(i)) o';
const SHAPES = [
  (where) => `FROM t x WHERE ${where}`,
  (where) => `SELECT -x.n AS n, count(*) FROM t x WHERE ${where} GROUP BY ALL`,
  (where) => `SELECT count(*), (SELECT count(*) FROM t) FROM t x WHERE ${where}`,
  (where) => `FROM t x WHERE ${where} UNION ALL FROM t WHERE kind = 'C'`,
  (where) => `FROM ${OTHER} LEFT JOIN t x ON k = n WHERE ${where}`,
  (where) => `FROM t x FULL JOIN (SELECT i * 3 AS n FROM range(6) r(i)) USING (n) WHERE ${where}`,
  (where) => `SELECT k, n FROM ${OTHER} ASOF JOIN t x ON k >= n WHERE ${where}`,
  (where) => `FROM (FROM t ORDER BY "at" LIMIT 9) x WHERE ${where}`,
  (where) => `WITH t AS (SELECT * REPLACE (n + 5 AS n) FROM t) FROM t x WHERE ${where}`,
  (where) => `WITH a AS (FROM t), c AS (FROM a WHERE n <> 7) FROM c x WHERE ${where}`,
  (where) => `WITH a AS (FROM t) FROM a x WHERE ${where} UNION ALL FROM a WHERE n = 1`,
  (where) => `WITH a AS (FROM t) SELECT n, (SELECT count(*) FROM a) FROM a x WHERE ${where}`,
  (where) => `WITH a AS (FROM t) FROM (WITH a AS (FROM t ORDER BY "at" LIMIT 9) FROM a x WHERE ${where})`,
  (where) => `WITH a("at", local, day) AS (FROM t) FROM a x WHERE ${where}`,
  ...[
    'SELECT * EXCLUDE (day, n), "at"::DATE AS day, b.x AS n FROM t',
    'SELECT local AS day, 23 - n AS n, * FROM t',
    'SELECT * REPLACE (23 - n AS n) FROM t',
    'SELECT * RENAME (day AS local, local AS day) FROM t',
    'SELECT unnest({n: 23 - n}), * FROM t',
    'SELECT *, count(*) OVER () AS total FROM t',
    'FROM t QUALIFY row_number() OVER (PARTITION BY kind ORDER BY "at") = 1',
    'SELECT DISTINCT ON (kind) * FROM t ORDER BY kind, "at"',
    'SELECT kind, name, b, min("at") AS "at", max(day) AS day, min(local) AS local, sum(n) AS n FROM t GROUP BY ALL',
    'SELECT "at", day, local, n, name, kind, b, count(*) AS c FROM t GROUP BY ROLLUP (kind, name, day, n, b, local, "at")',
    `SELECT t.*, k FROM ${OTHER} LEFT JOIN t ON k = n`,
    'FROM t FULL JOIN (SELECT i * 3 AS n FROM range(12) r(i)) USING (n)',
    'FROM t LIMIT 7 OFFSET 4',
  ].map((inner) => (where) => `FROM (${inner}) x WHERE ${where}`),
  (where) => `FROM t x WHERE ${where} LIMIT 2`,
  (where) => `SELECT count(*) FROM (FROM t x WHERE ${where})`,
  (where) => `SELECT count(*) FILTER (${where}) FROM t x`,
];

test.each([
  'SELECT count(*), count(1) + 1 FROM t',
  'SELECT count(n) FROM t',
  'SELECT count(#4) FROM t',
  'SELECT count(*), n.max() FROM t',
  'SELECT count(*) FROM (SELECT kind FROM t GROUP BY ALL)',
  'SELECT count(*) FROM t GROUP BY kind',
  'SELECT count(*) FROM t HAVING max(n) > 0',
  'SELECT count(*) FROM (SELECT DISTINCT kind FROM t)',
  'SELECT count(*) FROM (FROM t LIMIT 5)',
  'SELECT count(*) FROM t, t u',
  'SELECT kind FROM t GROUP BY ALL ORDER BY 1 LIMIT 3',
  'SELECT DISTINCT kind FROM t LIMIT 3',
  'SELECT max(n) FROM t LIMIT 1',
  'FROM t LIMIT 5 OFFSET 6',
  'FROM t LIMIT 50%',
  'FROM t OFFSET 20',
  'FROM (FROM t ORDER BY n) LIMIT 2',
  'FROM (FROM t LIMIT 2) UNION ALL FROM (FROM t LIMIT 9)',
])('counts and limits do not change the answer of %s', async (sql) => {
  expect((await ask(sql)).rows).toEqual((await ask(`WITH unused AS (FROM t) ${sql}`)).rows);
});

test('CTEs that double at each level do not hold up pruning', async () => {
  const levels = Array.from({ length: 40 }, (_, i) => `c${i + 1} AS (FROM c${i} UNION FROM c${i})`);
  const { root } = await (await catalog.session()).parse(`WITH c0 AS (FROM t), ${levels.join()} FROM c40`);
  const table = { name: 't', columns: [], fieldIds: [] };
  expect(scansOf(root, [table], new Map())).toEqual([{ table, filters: [] }]);
});

test('pruning never changes an answer', async () => {
  let prunedSome = 0;
  const zones = fc.constantFrom(undefined, undefined, 'Pacific/Kiritimati', 'America/Los_Angeles');
  const values = fc.record({ time: hours.map(instant), number: fc.nat(24), name: fc.constantFrom(...NAMES) });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...SHAPES),
      condition,
      values,
      zones,
      async (shape, where, all, zone) => {
        const params = Object.fromEntries(Object.entries(all).filter(([name]) => where.includes(`$${name}`)));
        // Naming the table once more, with no filter, keeps every file.
        const whole = await ask(`WITH unused AS (FROM t) FROM (${shape(where)})`, params, zone);
        const pruned = await ask(`FROM (${shape(where)})`, params, zone);
        expect(whole.pruned).toBe(0);
        expect(pruned.rows).toEqual(whole.rows);
        if (pruned.pruned > 0) prunedSome++;
      },
    ),
    { seed, numRuns: 130 * Number(process.env.EVENTFOLD_TEST_RUNS ?? 1) },
  );
  expect(prunedSome).toBeGreaterThan(10);
});

test("a manifest is skipped by its partitions only where all its files' bounds would be", async () => {
  const table = (await openCatalog(project.warehouse).load('t'))!;
  const leaves = leavesOf(currentSchema(table.metadata));
  const manifests = await liveManifests(table);
  expect(manifests.length).toBeGreaterThan(1);
  for (const manifest of manifests) {
    const [bounds] = partitionBounds(manifest, specOf(table.metadata, manifest.partition_spec_id), leaves);
    for (const file of await liveFiles(table, manifest)) {
      const own = decodeStats(file, leaves).find(({ fieldId }) => fieldId === bounds.fieldId)!;
      expect(bounds.lower! <= own.lower! && own.upper! <= bounds.upper!).toBe(true);
    }
  }
});

test.each([
  ['hour', 'timestamptz', 25, '1970-01-02T01:00Z', '1970-01-02T02:00Z'],
  ['day', 'date', 31, '1970-02-01', '1970-02-02'],
  ['month', 'date', 13, '1971-02-01', '1971-03-01'],
  ['year', 'timestamp', 54, '2024-01-01', '2025-01-01'],
])('a partition by %s of a %s holds just its own times', (transform, type, value, start, next) => {
  const bytes = encodeValue('int', value);
  const inUnits = (text) => (type === 'date' ? Date.parse(text) / (24 * HOUR_MS) : Date.parse(text) * 1000);
  const [{ lower, upper }] = partitionBounds(
    { partitions: [{ lower_bound: bytes, upper_bound: bytes }] },
    { fields: [{ 'source-id': 1, transform }] },
    new Map([[1, { type }]]),
  );
  expect([Number(lower), Number(upper)]).toEqual([inUnits(start), inUnits(next) - 1]);
});

test('a count reads no manifest, and a filter on the partitions only those that it needs', async () => {
  const manifestsReadBy = async (sql) => {
    // A reader remembers manifests until it has read another warehouse.
    await listTables(project.projectDir);
    const read = vi.spyOn(localStorage, 'read');
    await ask(sql);
    const count = read.mock.calls.filter(([path]) => /\/[\da-f-]{36}\.avro$/.test(path)).length;
    read.mockRestore();
    return count;
  };
  expect(await manifestsReadBy('SELECT count(*) FROM t')).toBe(0);
  const all = await manifestsReadBy('FROM t');
  expect(await manifestsReadBy(`FROM t WHERE "at" > '${instant(-30)}'`)).toBeLessThan(all);
});
