// Spark, ClickHouse and Polars on eventfold's tables.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { ingest, loadPlan, query } from '../../../src/index.ts';
import { audit } from '../../../src/runtime/audit/audit.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { rebuild } from '../../../src/runtime/rebuild/rebuild.ts';
import { maintainOnce } from '../../../src/tables/maintenance/round.ts';
import { StoredData } from '../../../src/tables/stored-data.ts';
import { readRecords, waitingFiles } from '../../../src/tables/outbox/queue.ts';
import {
  dataFilesOf,
  event,
  HOUR_MS,
  loaderOf,
  pass,
  planOf,
  rowsOf,
  snapshotOf,
} from '../maintenance/loading.ts';
import { shop } from '../../runtime/erase/shop.ts';
import { ROOT, scratch } from '../../support/cli.ts';
import { catalogOf, intercepted, range, setProperties } from '../batches.ts';
import { needEngines, startEngines } from './engines.ts';

const ENGINES = ['spark', 'clickhouse', 'polars'];
const FORMAT_1 = join(ROOT, 'test/release/fixtures/warehouse-1');

const MAP = `SOURCE s TYPE BY type;
  EVENT * (id INT NOT NULL);
  EVENT solo ();
  EVENT shared (riders INT NOT NULL, tip DOUBLE, stop STRUCT(zone STRING NOT NULL) NOT NULL);
  TABLE rides (
    id INT NOT NULL,
    kind DISCRIMINATOR (SOLO, SHARED),
    pool <riders INT NOT NULL, tip DOUBLE, stop STRUCT(zone STRING NOT NULL) NOT NULL> WHEN kind = SHARED
  );
  FROM solo EMIT kind = SOLO;
  FROM shared EMIT kind = SHARED, pool<...>;`;

/** Every fourth is shared, by 2, 3 and 4 riders in turn. */
function ride(id: number) {
  if (id % 4 > 0) return { type: 'solo', id };
  const riders = 2 + ((id / 4) % 3);
  return { type: 'shared', id, riders, tip: riders === 4 ? 1.5 : null, stop: { zone: `z${riders}` } };
}

/** A warehouse with 120 rides from two files. */
async function rides() {
  const lines = (from: number) =>
    range(from, from + 60)
      .map((id) => `${JSON.stringify(ride(id))}\n`)
      .join('');
  const dir = scratch({ 'mappings/a.map': MAP, 'a.jsonl': lines(0), 'b.jsonl': lines(60) });
  const warehouse = join(dir, 'warehouse');
  const load = (file: string) => ingest({ plan: loadPlan(dir), warehouse, files: [join(dir, file)] });
  for (const file of ['a.jsonl', 'b.jsonl']) await load(file);
  return { dir, warehouse, load, folder: join(warehouse, 'rides') };
}

let engines;
beforeEach((context) => {
  needEngines(context);
  engines ??= startEngines();
});
afterAll(() => engines?.stop());

async function expectOfAll(folder: string, answers: Record<string, unknown[]>) {
  for (const engine of ENGINES) {
    for (const [sql, row] of Object.entries(answers))
      expect.soft(await engines.call(engine, folder, sql), `${engine}: ${sql}`).toEqual([row]);
  }
}

test.for(['fresh', 'compacted'])('each engine reads the members of a block, in %s files', async (state) => {
  const { warehouse, folder } = await rides();
  if (state === 'compacted') await maintain({ warehouse });
  expect((await snapshotOf(warehouse, 'rides')).files).toHaveLength(state === 'fresh' ? 2 : 1);
  await expectOfAll(folder, {
    'SELECT count(*) AS n, avg(pool.riders) AS a, count(pool.tip) AS t FROM rides': [120, 3, 10],
    'SELECT count(*) FROM rides WHERE pool.riders IS NULL': [90],
    'SELECT count(*) FROM rides WHERE pool.riders IS NOT NULL': [30],
    'SELECT count(*) FROM rides WHERE pool.riders < 3': [10],
    "SELECT count(*) FROM rides WHERE pool.stop.zone <> 'z2'": [20],
  });
});

test('Spark deletes only the rows that have a member, and eventfold goes on with what is left', async () => {
  const { dir, warehouse, folder, load } = await rides();
  writeFileSync(join(dir, 'c.jsonl'), `${JSON.stringify(ride(121))}\n`);
  await load('c.jsonl');
  await engines.call('spark', folder, 'DELETE FROM rides WHERE pool.riders IS NOT NULL');
  const rows = await rowsOf(warehouse, 'rides');
  expect(rows.map(({ id }) => id).sort((a, b) => a - b)).toEqual(range(0, 122).filter((id) => id % 4 > 0));
});

const LINES = `SOURCE s TYPE BY type;
  EVENT sale (id INT NOT NULL, shop INT NOT NULL, items INT[] NOT NULL);
  TABLE sales (id INT NOT NULL, shop INT NOT NULL, item INT NOT NULL, filename STRING) PARTITION BY shop;
  FROM sale UNNEST items AS item EMIT item = required(item), filename = 'a';`;

test.for([
  ['merge-on-read', 'file'],
  ['merge-on-read', 'partition'],
  ['copy-on-write', 'file'],
])(
  "Spark's deletes and updates (%s, by %s) are honoured, folded in and audited",
  async ([mode, granularity]) => {
    const lines = (from: number) =>
      range(from, from + 20).map(
        (id) => `${JSON.stringify({ type: 'sale', id, shop: id % 4, items: [1, 2] })}\n`,
      );
    const dir = scratch({
      'mappings/a.map': LINES,
      'a.jsonl': `${lines(0).join('')}{"type": "sale"}\n{"type": "sale", "id": 1}\n`,
      'b.jsonl': lines(20).join(''),
      'c.jsonl': lines(40).join(''),
    });
    const warehouse = join(dir, 'warehouse');
    const load = (file: string) => ingest({ plan: loadPlan(dir), warehouse, files: [join(dir, file)] });
    const spark = (sql: string) => engines.call('spark', join(warehouse, 'sales'), sql);
    const audited = async (acceptRemoved = false) =>
      (await audit({ warehouse, tables: [], acceptRemoved }))[0];
    async function expectSameRows(count: number) {
      const sql = `SELECT id, shop, item, filename FROM sales
      UNION ALL SELECT CAST(_offset AS INT), -1, -1, reason FROM sales_rejects ORDER BY 1, 2, 3`;
      const ours = (await query({ projectDir: dir, warehouse, sql })).rows.map((row) => Object.values(row));
      expect(ours).toHaveLength(count);
      expect(ours).toEqual(await spark(sql));
    }
    for (const file of ['a.jsonl', 'b.jsonl']) await load(file);
    const modes = Object.fromEntries(
      ['delete', 'update', 'merge'].map((verb) => [`write.${verb}.mode`, mode]),
    );
    for (const name of ['sales', 'sales_rejects'])
      await setProperties(warehouse, { ...modes, 'write.delete.granularity': granularity }, name);

    await spark("UPDATE sales SET shop = 7, filename = 'b' WHERE id IN (0, 1)");
    expect(await audited()).toMatchObject({ ok: true });
    await spark('DELETE FROM sales WHERE id IN (1, 4, 25) OR (id = 5 AND item = 2)');
    await spark('DELETE FROM sales WHERE shop = 3');
    await spark('DELETE FROM sales_rejects WHERE _offset = 20');
    await load('c.jsonl');
    await expectSameRows(94);
    const report = { ok: false, removed: { rows: 27, rejects: 1 } };
    expect(await audited()).toMatchObject(report);

    await spark('DELETE FROM sales WHERE id = 8');
    await expectSameRows(92);
    await maintain({ warehouse, retainMs: 0 });
    await expectSameRows(92);
    expect(await spark('SELECT count(*) FROM sales.delete_files')).toEqual([[0]]);
    expect(dataFilesOf(warehouse, 'sales').filter((name) => name.includes('deletes'))).toEqual([]);
    expect(await audited(true)).toMatchObject({ ok: true, accepted: { rows: 29, rejects: 1 } });

    // Spark applies its own delete files, and deletes the old data files.
    await spark('DELETE FROM sales WHERE id = 41');
    await spark("CALL system.rewrite_data_files(table => 'sales', options => map('rewrite-all', 'true'))");
    await spark("CALL system.expire_snapshots('sales', TIMESTAMP '2100-01-01 00:00:00', 3)");
    await expectSameRows(90);
    expect(await audited(true)).toMatchObject({ ok: true, accepted: { rows: 2, rejects: 0 } });
    await expectSameRows(90);
  },
);

test('Spark and PyIceberg see our rows after each kind of correction', async () => {
  const mapOf = ({
    amount = 'cents // 10',
    type = 'INT',
    note = ', note STRING',
    more = '',
  }) => `SOURCE shop ARCHIVE;
    EVENT Order (id INT NOT NULL, placed DATE NOT NULL, cents INT NOT NULL, note STRING);
    TABLE orders (id INT NOT NULL, placed DATE NOT NULL, amount ${type} ${note})
      PARTITION BY day(placed) CLUSTER BY amount ${note && ', note'} UNIQUE (id, placed) ${more};
    FROM Order EMIT amount = CAST(${amount} AS ${type}), ...;`;
  const nowMs = Date.now();
  const order = (id: number) => {
    const placed = new Date(nowMs - (id % 2) * 240 * HOUR_MS).toISOString().slice(0, 10);
    return JSON.stringify({ id, placed, cents: id === 7 ? 'many' : 100 * id, note: 'n' });
  };
  const { dir, warehouse, load, remap, erase } = shop(mapOf({}));
  async function rebuildAs(changes) {
    remap(mapOf(changes));
    await rebuild({ plan: loadPlan(dir), warehouse, yes: true });
  }
  async function expectOurs(table: string, columns: string[], expected: unknown[]) {
    const ours = (await rowsOf(warehouse, table)).map((row) =>
      columns.map((name) => String(row[name])).join(' '),
    );
    expect(ours.toSorted()).toEqual(expected);
    for (const engine of ['spark', 'pyiceberg']) {
      const theirs = await engines.call(
        engine,
        join(warehouse, table),
        `SELECT ${columns.join()} FROM ${table}`,
      );
      expect.soft(theirs.map((row) => row.map(String).join(' ')).sort(), engine).toEqual(expected);
    }
  }
  const expectOrders = (...expected: string[]) => expectOurs('orders', ['id', 'amount'], expected);

  await load('a.jsonl', [1, 2, 2, 7].map(order));
  await load('b.jsonl', [4, 1, 6].map(order));
  await expectOrders('1 10', '2 20', '4 40', '6 60');
  await rebuildAs({ amount: 'cents // 100' });
  await expectOrders('1 1', '2 2', '4 4', '6 6');
  const retyped = { amount: "'c' || CAST(cents AS STRING)", type: 'STRING' };
  await rebuildAs(retyped);
  await expectOrders('1 c100', '2 c200', '4 c400', '6 c600');
  await erase({ where: 'id = 2', containing: 'many' });
  await expectOrders('1 c100', '4 c400', '6 c600');
  await expectOurs('orders_rejects', ['_offset'], []);
  await expectOurs('shop_archive', ['_offset'], ['0', '0', '1', '2']);

  remap(mapOf({ ...retyped, note: '', more: 'DROPPED note RETAIN 5 DAYS' }));
  await load('c.jsonl', [order(8)]);
  await maintain({ warehouse, retainMs: 0 });
  await expectOrders('4 c400', '6 c600', '8 c800');
  remap(mapOf({ ...retyped, more: "COMMENT 'with a new note'" }));
  await load('d.jsonl', [order(9)]);
  await expectOurs('orders', ['id', 'note'], ['4 null', '6 null', '8 null', '9 n']);
});

// Only ClickHouse reads a table where it was copied to, and it is the one that goes by each file's own schema.
test('ClickHouse, which misreads a format 1 table, reads it rightly once it is maintained', async () => {
  const warehouse = scratch();
  cpSync(join(FORMAT_1, 'warehouse'), warehouse, { recursive: true });
  const recorded = JSON.parse(readFileSync(join(FORMAT_1, 'answers/rows.json'), 'utf8'));
  const right = [[recorded.length, recorded.filter(({ shipment }) => shipment).length]];
  const read = () =>
    engines.call(
      'clickhouse',
      join(warehouse, 'orders'),
      'SELECT count(*), count(shipment.courier) FROM orders',
    );
  expect(await read()).not.toEqual(right);
  await maintain({ warehouse });
  expect(await read()).toEqual(right);
});

test('a clean-up that spares no name leaves a table knowing its ingested files', async () => {
  const { warehouse, folder, load } = await rides();
  await maintain({ warehouse });
  await engines.call('spark', folder, 'DELETE FROM rides WHERE id = 0');
  await engines.call(
    'spark',
    folder,
    "CALL system.expire_snapshots('rides', TIMESTAMP '2100-01-01 00:00:00')",
  );
  expect(
    await engines.call('spark', folder, "SELECT count(*) FROM rides VERSION AS OF 'eventfold-ingested'"),
  ).toEqual([[0]]);
  expect(await engines.call('remove_orphans', folder)).toContainEqual(expect.stringMatching(/^_retired-/));

  await load('a.jsonl');
  await maintain({ warehouse, retainMs: 0 });
  expect(await rowsOf(warehouse, 'rides')).toHaveLength(119);
});

test('a clean-up that spares no name leaves the outbox, whose tag has no rows', async () => {
  const dir = scratch({
    'mappings/a.map': MAP.replace('SOURCE s', "SOURCE s TOPIC 'in'").replace(
      ');\n  FROM solo',
      ") PARTITION BY kind PUBLISH TO 'out';\n  FROM solo",
    ),
    ...Object.fromEntries(range(0, 3).map((id) => [`${id}.jsonl`, JSON.stringify(ride(id))])),
  });
  const [warehouse, plan] = [join(dir, 'warehouse'), await loadPlan(dir)];
  const folder = join(warehouse, 'rides');
  for (const id of range(0, 3)) await ingest({ plan, warehouse, files: [join(dir, `${id}.jsonl`)] });
  for (const engine of ENGINES)
    expect(await engines.call(engine, folder, 'SELECT count(*) FROM rides')).toEqual([[3]]);
  expect(await engines.call('spark', folder, "SELECT * FROM rides VERSION AS OF 'eventfold-outbox'")).toEqual(
    [],
  );

  await engines.call(
    'spark',
    folder,
    "CALL system.expire_snapshots('rides', TIMESTAMP '2100-01-01 00:00:00')",
  );
  writeFileSync(join(folder, 'data/_outbox-stray.avro'), '');
  expect(await engines.call('remove_orphans', folder)).toContain('_outbox-stray.avro');
  const main = await catalogOf(warehouse).load('rides');
  const files = await waitingFiles(main);
  expect(await Promise.all(files.map((file) => readRecords(main, file)))).toHaveLength(3);
});

test('a clean-up that spares no name leaves the rejects that a crash left in the queue', async () => {
  const warehouse = scratch();
  let state = 'starting';
  const storage = intercepted(async (call, method, path) => {
    if (state === 'dead') throw new Error('dead');
    const result = await call();
    if (state === 'doomed' && method === 'writeIfAbsent' && path.includes('/events/')) state = 'dead';
    return result;
  });
  const { load } = await loaderOf(warehouse, planOf(), { storage });
  state = 'doomed';
  await expect(load(event(0), '{broken')).rejects.toThrow('dead');
  const folder = join(warehouse, 'events_rejects');
  const count = 'SELECT count(*) FROM events_rejects';
  expect(await engines.call('spark', folder, count)).toEqual([[0]]);

  await engines.call('remove_orphans', folder);
  expect(await rowsOf(warehouse, 'events_rejects')).toHaveLength(1);
  await loaderOf(warehouse);
  expect(await engines.call('spark', folder, count)).toEqual([[1]]);
  expect(await engines.call('spark', folder, 'SELECT name FROM events_rejects.refs')).toEqual([['main']]);
});

test("another engine's rewrite that takes half an hour succeeds beside commits and maintenance", async () => {
  const warehouse = scratch();
  const folder = join(warehouse, 'events');
  // It is a folder, which Iceberg's library can commit to, with the history of a table in a REST catalog.
  const catalog = catalogOf(warehouse);
  const loadAlone = catalog.load.bind(catalog);
  catalog.load = async (name) => {
    const table = await loadAlone(name);
    return table && { ...table, allowsOtherWriters: true };
  };
  pass(-HOUR_MS / 2);
  const { store, load } = await loaderOf(warehouse, planOf(), { catalog });
  await setProperties(warehouse, { 'write.metadata.delete-after-commit.enabled': 'false' });
  const merger = new StoredData();
  const round = async () => expect((await maintainOnce(store.pair, { merger })).failures).toEqual([]);
  for (const n of range(0, 2)) await load(event(n));

  await engines.call('begin_rewrite', folder);
  for (const n of range(2, 122)) {
    await load(event(n));
    if (n % 40 === 0) await round();
    pass(14_000);
  }
  await engines.call('commit_rewrite', folder);
  expect(await rowsOf(warehouse)).toHaveLength(122);

  // Compaction resumes. What the other engine replaced stays for two hours, however old it is.
  pass(HOUR_MS);
  await round();
  expect((await snapshotOf(warehouse)).files).toHaveLength(2);
  pass(1.5 * HOUR_MS);
  await round();
  expect(dataFilesOf(warehouse)).toHaveLength(124);
  pass(2 * HOUR_MS);
  await round();
  expect(dataFilesOf(warehouse)).toHaveLength(2);
  await merger.close();
});
