import { copyFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { storedColumns } from '../../../src/model/stored-columns.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { ColumnBatch } from '../../../src/parquet/buffers/column-batch.ts';
import { setValue } from '../../../src/parquet/buffers/column-values.ts';
import { startMaintenance } from '../../../src/tables/maintenance/background.ts';
import { maintainOnce } from '../../../src/tables/maintenance/round.ts';
import { StoredData } from '../../../src/tables/stored-data.ts';
import { fieldLists, SEED, valuesOf } from '../../decode/arbitraries.ts';
import { scratch } from '../../support/cli.ts';
import { writeBatch } from '../../support/parquet.ts';
import { readWithPyIceberg } from '../../support/python.ts';
import { readRows } from '../../support/values.ts';
import { countsOf, intercepted, metadataOf, openTableStore, range } from '../batches.ts';
import { column, decimal, tableOf } from '../tables.ts';
import {
  connectTo,
  dataFilesOf,
  event,
  loaderOf,
  mapText,
  planOf,
  rowsIn,
  rowsOf,
  snapshotOf,
} from './loading.ts';

/** A commit for each row. */
async function warehouseWith(table, rows) {
  const warehouse = scratch();
  const store = await openTableStore(warehouse, table);
  for (const [from, row] of rows.entries()) {
    const batch = new ColumnBatch(storedColumns(table));
    const origin = { _source: 'a', _sourceId: 'a', _sourcePartition: 0, _offset: BigInt(from), _index: 0 };
    const values = { _type: null, _timestamp: null, ...origin, ...row };
    batch.addRow();
    for (const each of batch.columns) setValue(each, 0, values[each.name]);
    const advance = {
      kind: 'partition',
      topicId: 'a',
      topic: 'a',
      partition: 0,
      from,
      to: from + 1,
      counts: countsOf(1),
    };
    await store.commit({
      advances: [advance],
      files: await writeBatch(batch, store.rows),
      rejectFiles: [],
    });
  }
  return warehouse;
}

test('values of any type come through unchanged', async () => {
  const cases = fieldLists(2).chain((fields) =>
    fc.tuple(
      fc.constant(fields),
      fc.array(valuesOf({ kind: 'struct', fields }), { minLength: 3, maxLength: 3 }),
    ),
  );
  const property = fc.asyncProperty(cases, async ([fields, rows]) => {
    const table = tableOf(
      fields.map((field) => column(field.name, field.type, { nullable: field.nullable })),
    );
    const warehouse = await warehouseWith(table, rows);
    await maintain({ warehouse });
    const snapshot = await snapshotOf(warehouse);
    expect(snapshot.files).toHaveLength(1);
    expect(await readRows(await connectTo(snapshot), 'FROM events ORDER BY _offset', fields)).toEqual(rows);
  });
  await fc.assert(property, { seed: SEED, numRuns: 12, endOnFailure: true });
});

test('a merged file has the exact bounds of its decimals, dates and times', async () => {
  const columns = [
    column('price', decimal(20, 3)),
    column('share', decimal(2, 2)),
    ...['date', 'time', 'timestamp', 'timestamptz'].map((kind) => column(kind, kind)),
  ];
  const lower = {
    price: -(10n ** 19n) - 1n,
    share: -5n,
    date: -719_162,
    time: 0n,
    timestamp: -1n,
    timestamptz: -1_500_000n,
  };
  const upper = {
    price: 1000n,
    share: 99n,
    date: 2_932_896,
    time: 86_399_999_999n,
    timestamp: 1_700_000_000_120_000n,
    timestamptz: 1_700_000_000_000_001n,
  };
  const warehouse = await warehouseWith(tableOf(columns), [upper, lower]);
  await maintain({ warehouse });
  const { files } = await snapshotOf(warehouse);
  expect(files.map((file) => file.columns.slice(0, columns.length))).toMatchObject([
    columns.map(({ name }) => ({ lower: lower[name], upper: upper[name] })),
  ]);
});

test('files stay in their partitions, and PyIceberg reads and prunes them', async (context) => {
  const columns = [
    column('text', 'string'),
    column('price', decimal(9, 2)),
    column('blob', 'bytes'),
    column('big', 'bigint'),
  ];
  const table = tableOf(columns, {
    partitionBy: columns.map(({ name }) => ({ column: name, transform: 'identity' })),
  });
  const kinds = [
    { text: 'null', price: -128n, blob: Uint8Array.of(255), big: 2n ** 60n },
    { text: null, price: -128n, blob: Uint8Array.of(255), big: 2n ** 60n },
    { text: 'null', price: -128n, blob: Uint8Array.of(254), big: 2n ** 60n + 1n },
  ];
  const warehouse = await warehouseWith(table, [...kinds, ...kinds]);
  const [{ before, after }] = await maintain({ warehouse });
  expect([before.files, after.files, after.manifests]).toEqual([6, 3, 1]);
  const found = await readWithPyIceberg(
    context,
    join(warehouse, 'events'),
    `big = ${2n ** 60n} and text = 'null' and price < 0.00`,
  );
  expect(found).toMatchObject([kinds[0], kinds[0]]);
  expect((await metadataOf(warehouse)).snapshots.at(-1)!.summary).toMatchObject({
    'total-records': '6',
    'total-data-files': '3',
  });
});

test('rows are grouped by variant in the order of their arrival, and the bounds are right', async () => {
  const warehouse = scratch();
  const { load } = await loaderOf(warehouse);
  for (const n of range(0, 6)) await load(event(n, undefined, `2030-01-0${9 - n}`), `{broken ${n}`);
  const rejects = await rowsOf(warehouse, 'events_rejects');
  await maintain({ warehouse });

  const snapshot = await snapshotOf(warehouse);
  expect((await rowsIn(snapshot, '')).map(({ way, n }) => `${way} ${n}`)).toEqual([
    'DOWN 1',
    'DOWN 3',
    'DOWN 5',
    'UP 0',
    'UP 2',
    'UP 4',
  ]);
  expect(snapshot.files[0].columns.slice(0, 3)).toMatchObject([
    { lower: 0, upper: 5, valueCount: 6, nullCount: 0 },
    { lower: 21918, upper: 21923 },
    { lower: 'DOWN', upper: 'UP' },
  ]);
  expect((await snapshotOf(warehouse, 'events_rejects')).files).toHaveLength(1);
  expect(await rowsOf(warehouse, 'events_rejects')).toEqual(rejects);
});

test('files of earlier schemas and partition specs keep their values and their spec', async (context) => {
  const warehouse = scratch();
  const more = (items: string) => `EVENT odd (); FROM odd EMIT way = ODD, ${items};`;
  const ways = 'UP, DOWN, ODD';
  const versions = [
    mapText({
      ways,
      columns: ', extra <a INT> WHEN way = ODD',
      partitionBy: 'PARTITION BY n',
      more: more('extra<a = 7>'),
    }),
    mapText({
      ways,
      n: 'BIGINT',
      columns: ', extra <z STRING, b BIGINT WAS a> WHEN way = ODD',
      partitionBy: 'PARTITION BY n',
      more: more("extra<z = 'z', b = 8>"),
    }),
    mapText({
      ways,
      n: 'BIGINT',
      columns: ', extra <z STRING, b BIGINT WAS a> WHEN way = ODD, note STRING',
      partitionBy: 'PARTITION BY month(day)',
      more: more("extra<b = NULL>, note = 'new'"),
    }),
  ];
  for (const text of versions) {
    const { load } = await loaderOf(warehouse, planOf(text));
    for (const type of ['odd', 'down']) await load(event(1, type));
  }
  const before = await rowsOf(warehouse);
  expect(before.map(({ extra }) => extra)).toEqual([
    { z: null, b: '7' },
    null,
    { z: 'z', b: '8' },
    null,
    { z: null, b: null },
    null,
  ]);

  expect((await maintain({ warehouse }))[0].after).toMatchObject({ files: 2, manifests: 2 });
  expect(await rowsOf(warehouse)).toEqual(before);
  expect(await readWithPyIceberg(context, join(warehouse, 'events'), "day = '2030-01-01'")).toHaveLength(6);
});

test('a damaged file stops its own merge and no other', async () => {
  const warehouse = scratch();
  const { load } = await loaderOf(warehouse, planOf(mapText({ partitionBy: 'PARTITION BY way' })));
  await load(event(0), event(2));
  for (const n of [4, 1, 3]) await load(event(n));
  const [two, one] = (await snapshotOf(warehouse)).files;
  copyFileSync(one.path, two.path);
  await expect(maintain({ warehouse })).rejects.toThrow('some files hold 2 rows, and its manifests say 3');
  expect((await snapshotOf(warehouse)).files.map(({ rowCount }) => rowCount).sort()).toEqual([1, 2, 2]);
  expect(dataFilesOf(warehouse)).toHaveLength(5);
});

test('files whose values do not fit in memory together are merged in parts, and then left alone', async () => {
  const warehouse = scratch();
  const { store, load } = await loaderOf(warehouse);
  for (const file of range(0, 16))
    await load(...range(0, 17).map((n) => `{${file} ${n}`.padEnd(2 ** 20, 'x')));
  const merger = new StoredData();
  onTestFinished(() => merger.close());

  const { merged, failures } = await maintainOnce(store.pair, { merger });
  expect(failures).toEqual([]);
  expect(merged.rejects.from).toBe(16);
  expect(merged.rejects.into).toBeGreaterThan(1);
  const merge = vi.spyOn(merger, 'merge');
  await maintainOnce(store.pair, { merger });
  expect(merge).not.toHaveBeenCalled();
});

test('200 one-row commits under queries leave few files and snapshots, and the same answers', async () => {
  const warehouse = scratch();
  const opened = await loaderOf(warehouse);
  const warn = vi.fn();
  const maintenance = startMaintenance([opened], { warn, intervalMs: 200 });
  let done = false;
  const reading = (async () => {
    for (; !done; await sleep(100)) {
      const snapshot = await snapshotOf(warehouse);
      expect((await rowsIn(snapshot)).map(({ n }) => n)).toEqual(
        range(0, snapshot.partitions[0]?.nextOffset ?? 0),
      );
    }
  })();
  for (const n of range(0, 200)) await opened.load(event(n));
  await vi.waitFor(async () => expect((await snapshotOf(warehouse)).files.length).toBeLessThan(16), 60_000);
  done = true;
  await Promise.all([reading, maintenance.finish()]);

  expect(warn).not.toHaveBeenCalled();
  expect((await metadataOf(warehouse)).snapshots.length).toBeLessThanOrEqual(101);
  await maintain({ warehouse, retainMs: 0 });
  expect(dataFilesOf(warehouse)).toHaveLength(1);
  const metadata = readdirSync(join(warehouse, 'events/metadata/manifests'));
  expect(metadata.length).toBeLessThanOrEqual(4);
  expect((await rowsOf(warehouse)).map(({ n }) => n)).toEqual(range(0, 200));
});

test('a batch that spans 4,000 days is one commit, with a file for each day and nothing to merge', async () => {
  const warehouse = scratch();
  const { load } = await loaderOf(warehouse, planOf(mapText({ partitionBy: 'PARTITION BY day(day)' })));
  const dayOf = (n: number) => new Date((n % 4000) * 86_400_000).toISOString().slice(0, 10);
  const peakKiB = process.resourceUsage().maxRSS;
  await load(...range(0, 8000).map((n) => event(n, 'up', dayOf(n))));
  expect(process.resourceUsage().maxRSS - peakKiB).toBeLessThan(400 * 1024);
  const [{ before, after }] = await maintain({ warehouse });
  expect([before, after]).toEqual(Array(2).fill({ files: 4000, manifests: 1, snapshots: 1 }));
  expect(
    (await snapshotOf(warehouse)).files.every(({ path, rowCount }) => rowCount === 2 && statSync(path)),
  ).toBe(true);
});

test('in the background, a failure is one warning, and the work is done once it has passed', async () => {
  const warehouse = scratch();
  let refusals = 0;
  const storage = intercepted((call, method) =>
    method === 'fetch' && refusals++ < 3 ? Promise.reject(new Error('away')) : call(),
  );
  const opened = await loaderOf(warehouse, planOf(), { storage });
  for (const n of range(0, 16)) await opened.load(event(n));
  const [warn, log] = [vi.fn(), vi.fn()];
  const maintenance = startMaintenance([opened], { warn, log, intervalMs: 5 });
  await vi.waitFor(() => expect(log).toHaveBeenCalledWith('compacted events: 16 files into 1'), 60_000);
  await maintenance.stop();
  expect(warn.mock.calls).toEqual([['maintenance of events is put off: away']]);
});
