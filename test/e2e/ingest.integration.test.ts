import { spawn } from 'node:child_process';
import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { loadPlan } from '../../src/compiler/project/load.ts';
import { ingest } from '../../src/runtime/ingest/ingest.ts';
import { readTable } from '../../src/tables/read.ts';
import { cli, ROOT, scratch } from '../support/cli.ts';
import { readWithPyIceberg } from '../support/python.ts';
import { queryRows } from '../support/query-rows.ts';
import { sharedData } from '../support/shared-data.ts';

const MAP =
  'SOURCE s; EVENT E (id BIGINT NOT NULL, text STRING); TABLE t (id BIGINT NOT NULL, text STRING); FROM E EMIT ...;';
const project = (files = {}) => scratch({ 'mappings/t.map': MAP, ...files });
const warehouseOf = (dir: string) => join(dir, '.eventfold/warehouse');
const lines = (...ids: number[]) => ids.map((id) => `{"id": ${id}, "text": "é"}\n`).join('');
const range = (count: number) => Array.from({ length: count }, (_, i) => i);
const rowCount = async (dir: string, table = 't') =>
  (await readTable(warehouseOf(dir), table))?.files.reduce((sum, file) => sum + file.rowCount, 0) ?? 0;

/** Saves `content` under a name, and ingests it in this process. */
async function load(dir: string, name: string, content, options = {}) {
  writeFileSync(join(dir, name), content);
  return (
    await ingest({ plan: loadPlan(dir), warehouse: warehouseOf(dir), files: [join(dir, name)], ...options })
  )[0];
}

test('a file is the same file however it is saved or named', async () => {
  const dir = project();
  const clean = lines(1, 2, 3);
  await load(dir, 'clean.jsonl', clean);
  const utf16 = Buffer.from(`\uFEFF${clean}`, 'utf16le');
  const saved = [
    `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
    clean.replaceAll('\n', '\r'),
    `\n${clean.replaceAll('\n', ' \t\n\n  ')}`,
    clean.trimEnd(),
    gzipSync(clean),
    utf16,
    Buffer.from(utf16).swap16(),
  ];
  for (const [i, content] of saved.entries()) {
    expect(await load(dir, `saved-${i}`, content)).toMatchObject({ status: 'stored', records: 3, known: 3 });
  }
  for (const [encoding, content] of Object.entries({
    'utf-16le': utf16,
    'utf-16be': Buffer.from(utf16).swap16(),
  }))
    expect(await load(dir, encoding, content.subarray(2), { encoding })).toMatchObject({
      records: 3,
      known: 3,
    });
  expect(await rowCount(dir)).toBe(3);
});

test('a file that has grown adds only its new records, and a half-written line waits', async () => {
  const dir = project();
  expect(await load(dir, 'log', `${lines(1, 2)}{"id": 3`)).toMatchObject({ records: 2, cutShort: true });
  expect(await load(dir, 'log', `${lines(1, 2)}{"id": 34}\n`)).toMatchObject({
    records: 3,
    known: 2,
    cutShort: false,
  });
  expect(await load(dir, 'older-copy', lines(1, 2))).toMatchObject({ records: 2, known: 2 });
  expect(await queryRows(dir, 'SELECT id, _offset FROM t ORDER BY id')).toEqual([
    { id: 1, _offset: 0 },
    { id: 2, _offset: 1 },
    { id: 34, _offset: 2 },
  ]);
});

test('a file that begins like another and then differs is neither skipped nor doubled unasked', async () => {
  const dir = project();
  await load(dir, 'first', lines(1, 2, 3));
  await expect(load(dir, 'short', lines(1, 2))).rejects.toThrow(/begins like first.*has only 2/);
  await expect(load(dir, 'edited', lines(1, 9, 3, 4))).rejects.toThrow(/begins like first.*differs/);
  expect(await rowCount(dir)).toBe(3);
  await load(dir, 'edited', lines(1, 9, 3, 4), { asNew: true });
  expect(await load(dir, 'edited', lines(1, 9, 3, 4, 5))).toMatchObject({ records: 5, known: 4 });
  expect(await rowCount(dir)).toBe(8);
});

test('a table that is added later takes the whole file, and the other nothing', async () => {
  const dir = project();
  await load(dir, 'log', lines(1, 2));
  appendFileSync(join(dir, 'mappings/t.map'), 'TABLE u (id BIGINT); FROM E WHERE id > 1 EMIT ...;');
  await load(dir, 'log', lines(1, 2, 3));
  expect(
    await Promise.all(['t', 'u', 't_rejects', 'u_rejects'].map((table) => rowCount(dir, table))),
  ).toEqual([3, 2, 0, 1]);
});

test('rejects are told and exit 0, but a file of nothing else stores nothing and exits 1', async () => {
  const dir = project({ 'bad.jsonl': '{"id": "x"}\nnope\n', 'mixed.jsonl': `nope\n${lines(1)}` });
  const bad = await cli(dir, 'ingest', 'bad.jsonl');
  expect(bad).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/nothing of it was stored[^]*1 schema_mismatch at record 1/),
  });
  const mixed = await cli(dir, 'ingest', 'mixed.jsonl');
  expect(mixed).toMatchObject({ status: 0, stderr: expect.stringContaining('2 events, 1 row, 1 rejected') });
  expect(await queryRows(dir, 'SELECT reason, decode(value) AS value, _source FROM t_rejects')).toEqual([
    { reason: 'undecodable', value: 'nope', _source: 'mixed.jsonl' },
  ]);
});

test('a refused file leaves nothing behind, not even a table that keeps a column from being mended', async () => {
  const dir = project();
  expect(await load(dir, 'log', '{"id": "x"}\n')).toMatchObject({ status: 'refused', records: 1 });
  writeFileSync(join(dir, 'mappings/t.map'), MAP.replaceAll('BIGINT', 'STRING'));
  expect(await load(dir, 'log', '{"id": "x"}\n')).toMatchObject({ status: 'stored', records: 1 });
  expect(await load(dir, 'numbers', lines(1))).toMatchObject({ status: 'refused', records: 1 });
  expect(readdirSync(join(warehouseOf(dir), 't_rejects/data'))).toEqual([]);
  expect(await rowCount(dir)).toBe(1);
});

test('a first line in brackets that is no array is only a reject', async () => {
  expect(await load(project(), 'log', `[INFO] started\n${lines(1)}`)).toMatchObject({
    status: 'stored',
    records: 2,
  });
});

test('one that is killed on the way, then two at once, land each record once', async () => {
  const count = 400_000;
  const dir = project({
    'big.jsonl': range(count)
      .map((id) => lines(id))
      .join(''),
  });
  const options = {
    plan: loadPlan(dir),
    warehouse: warehouseOf(dir),
    files: [join(dir, 'big.jsonl')],
    commitIntervalMs: 0,
  };
  const program = `
    const { ingest, loadPlan } = await import(${JSON.stringify(join(ROOT, 'dist/src/index.js'))});
    // It never gets to the end, however late the kill comes.
    const onProgress = ({ share }) => share > 0.75 && process.kill(process.pid, 'SIGSTOP');
    await ingest({ plan: loadPlan('.'), warehouse: '.eventfold/warehouse', files: ['big.jsonl'], commitIntervalMs: 0, onProgress });`;
  const killed = spawn(process.execPath, ['--input-type=module', '--eval', program], { cwd: dir });
  await vi
    .waitUntil(() => rowCount(dir), { timeout: 60_000, interval: 5 })
    .finally(() => killed.kill('SIGKILL'));
  expect(await rowCount(dir)).toBeLessThan(count);
  await Promise.all([ingest(options), ingest(options)]);
  expect(
    await queryRows(
      dir,
      'SELECT count(*) AS n, count(DISTINCT id) AS ids, bool_and(id = _offset) AS placed FROM t',
    ),
  ).toEqual([{ n: count, ids: count, placed: true }]);
});

test('every type goes through Parquet to an outside reader', async (context) => {
  const cases = {
    flag: ['BOOLEAN NOT NULL', 'true', true],
    small: ['INT', '-2147483648', -(2 ** 31)],
    large: ['BIGINT', '9007199254740993', 9007199254740993n],
    single: ['FLOAT', '0.5', 0.5],
    twice: ['DOUBLE', '0.1', 0.1],
    cents: ['DECIMAL(4,2)', '-1.23', -123n],
    wide: ['DECIMAL(30,2)', '-1234567890123456789012345678.90', -123456789012345678901234567890n],
    text: ['STRING', '"naïve, and longer than twelve"', 'naïve, and longer than twelve'],
    raw: ['BYTES', '"/wA="', Uint8Array.of(255, 0)],
    born: ['DATE', '"1969-12-31"', -1],
    clock: ['TIME', '"00:00:01.5"', 1_500_000n],
    wall: ['TIMESTAMP', '"1969-12-31T23:59:59.999999"', -1n],
    moment: ['TIMESTAMPTZ', '"2024-11-13T14:38:32.229224Z"', 1731508712229224n],
    id: ['UUID', '"89791762-2336-4186-9674-299b90a802e2"', '89791762-2336-4186-9674-299b90a802e2'],
    doc: ['JSON', '{"n": 9007199254740993}', '{"n":9007199254740993}'],
    level: ['ENUM(LOW, HIGH)', '"HIGH"', 'HIGH'],
    items: [
      'STRUCT(n INT NOT NULL, tags STRING[])[]',
      '[{"n": 1, "tags": ["a", null]}]',
      [{ n: 1, tags: ['a', null] }],
    ],
    prices: ['MAP(STRING, DECIMAL(9,1))', '{"a": 1.5}', new Map([['a', 15n]])],
  };
  const each = (text) => Object.entries(cases).map(text).join();
  const columns = each(([name, [type]]) => `${name} ${type}`);
  const dir = project({
    'mappings/t.map': `SOURCE s; EVENT E (${columns}); TABLE t (${columns}) PARTITION BY level, month(moment); FROM E EMIT ...;`,
  });
  await load(
    dir,
    'events',
    `{${each(([name, [, json]]) => `"${name}": ${json}`)}}\n{"flag": false, "items": []}\n`,
  );

  const table = join(warehouseOf(dir), 't');
  const rows = (await readWithPyIceberg(context, table)).sort((a, b) => Number(a._offset - b._offset));
  const row = (value) =>
    Object.fromEntries(Object.entries(cases).map(([name, parts]) => [name, value(parts)]));
  expect(rows).toMatchObject([row((parts) => parts[2]), { ...row(() => null), flag: false, items: [] }]);
  const filter =
    "level = 'HIGH' AND moment >= '2024-11-13T14:38:32.229224+00:00' AND large = 9007199254740993 AND cents < 0.00";
  expect(await readWithPyIceberg(context, table, filter)).toHaveLength(1);
});

test('the reference ride event is routed on two fields, and an unknown ride type is a reject', async (context) => {
  const reference = sharedData(context, 'ride-reference');
  const event = JSON.parse(readFileSync(join(reference, 'readme-event.jsonl'), 'utf8'));
  const others = [
    {
      ...event,
      eventType: 'started',
      rideType: 'Scheduled',
      scheduledTime: 1700000060000,
      advanceBookingMinutes: 30,
    },
    { ...event, rideType: 'PREMIUM' },
    { ...event, rideType: undefined },
    { ...event, rideType: 'STANDARD' },
  ];
  const dir = scratch({
    'others.jsonl': others.map((other) => JSON.stringify(other)).join('\n'),
    'mappings/rides.map': readFileSync(new URL('fixtures/reference-rides.map', import.meta.url)),
  });
  cpSync(join(reference, 'fragmented'), join(dir, 'mappings/schemas'), { recursive: true });
  expect(await cli(dir, 'ingest', join(reference, 'readme-event.jsonl'), 'others.jsonl')).toMatchObject({
    status: 0,
  });

  const shared = {
    eventTime: '2023-11-14T22:13:20.000000Z',
    driverId: 'driver-1',
    rideId: 'ride-1',
    cityId: 'NYC',
    pickupLat: 40.71,
    pickupLng: -74,
    estimatedDurationMinutes: 12,
    estimatedFare: 18.5,
    fareAmount: null,
    standardRideAttributes: null,
  };
  expect(await queryRows(dir, 'FROM rides ORDER BY eventType')).toMatchObject([
    {
      ...shared,
      eventType: 'ACCEPTED',
      rideType: 'SHARED',
      sharedRideAttributes: { passengerCount: 2, poolingScore: 0.87 },
      scheduledRideAttributes: null,
    },
    {
      ...shared,
      eventType: 'STARTED',
      rideType: 'SCHEDULED',
      sharedRideAttributes: null,
      scheduledRideAttributes: { scheduledTime: '2023-11-14T22:14:20.000000Z', advanceBookingMinutes: 30 },
    },
  ]);
  expect(await queryRows(dir, 'SELECT reason, message FROM rides_rejects ORDER BY _offset')).toEqual([
    { reason: 'unknown_type', message: expect.stringContaining('DriverRideACCEPTEDPREMIUM') },
    { reason: 'unknown_type', message: expect.stringContaining('rideType is missing') },
    { reason: 'schema_mismatch', message: expect.stringContaining('vehicleClass is missing') },
  ]);
});

test.for([[['a.csv']], [['a.csv', 'b.jsonl']]])(
  'ingest of %j names the fields that the mappings do not declare, once',
  async ([files]) => {
    const dir = project({ 'a.csv': 'id,txet\n1,x\n2,y\n', 'b.jsonl': '{"id": 3, "txet": "z"}\n' });
    const { status, stderr } = await cli(dir, 'ingest', ...files);
    expect(status).toBe(0);
    expect(stderr.match(/^warning.*/gm)).toEqual([
      'warning: the files have fields that the mappings do not declare: E.txet',
    ]);
    expect((await cli(dir, 'ingest', ...files)).stderr).not.toContain('warning');
  },
);
