import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ColumnBatch } from '../../src/parquet/buffers/column-batch.ts';
import { setValue } from '../../src/parquet/buffers/column-values.ts';
import { partitionsOf } from '../../src/parquet/buffers/partitions.ts';
import { freshFieldIds } from '../../src/tables/definition.ts';
import { scratch } from '../support/cli.ts';
import { writeBatch } from '../support/parquet.ts';
import { readRows } from '../support/values.ts';
import { fieldLists, SEED, valuesOf } from '../decode/arbitraries.ts';

const field = (name, kind, nullable = false) => ({ name, type: { kind }, nullable });

function add(batch: ColumnBatch, row) {
  const at = batch.addRow();
  for (const column of batch.columns) setValue(column, at, row[column.name]);
}

/** Writes a batch, and reads it back in the order of its column `n`. */
async function parquet() {
  const dataDir = scratch();
  const connection = await (
    await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
  ).connect();
  onTestFinished(() => connection.closeSync());
  return async (batch, fields, partitionBy = []) => {
    const files = await writeBatch(batch, { dataDir, fieldIds: freshFieldIds(fields), partitionBy });
    const paths = files.map(({ path }) => `'${path}'`);
    const rows = await readRows(connection, `FROM read_parquet([${paths}]) ORDER BY n`, fields);
    return { files, rows };
  };
}

test('any values come back from Parquet, whatever was taken back or cleared before them', async () => {
  const roundTrip = await parquet();
  const cases = fieldLists(2).chain((fields) =>
    fc.tuple(
      fc.constant(fields),
      fc.array(valuesOf({ kind: 'struct', fields }), { minLength: 1, maxLength: 30 }),
      fc.constantFrom(1, 2, 9),
    ),
  );
  const property = fc.asyncProperty(cases, async ([own, values, partitions]) => {
    const fields = [field('n', 'int'), field('part', 'int'), ...own];
    const rows = values.map((value, n) => ({ n, part: n % partitions, ...value }));
    const batch = new ColumnBatch(fields);
    for (const row of rows.toReversed()) add(batch, row);
    batch.clear();
    for (const row of rows) {
      add(batch, rows.at(-1 - row.n));
      batch.truncate(row.n);
      add(batch, row);
    }
    const back = await roundTrip(batch, fields, [{ column: 'part', transform: 'identity' }]);
    expect(back.rows).toEqual(rows);
  });
  await fc.assert(property, { seed: SEED, numRuns: 60 });
});

test("a file's statistics bound its own rows", async () => {
  const kind = { name: 'kind', type: { kind: 'enum', symbols: ['Z', 'M', 'B', 'A'] }, nullable: false };
  const block = { name: 'block', type: { kind: 'struct', fields: [field('x', 'bigint')] }, nullable: true };
  const fields = [field('n', 'int'), field('at', 'timestamptz'), field('fare', 'double'), kind, block];
  const batch = new ColumnBatch(fields);
  add(batch, { n: 1, at: -1n, fare: NaN, kind: 'M', block: { x: 2n ** 63n - 1n } });
  add(batch, { n: 2, at: 1731508712229224n, fare: 1, kind: 'B', block: null });
  const { files } = await (await parquet())(batch, fields);
  expect(files[0].columns.map(({ lower, upper, nullCount }) => [lower, upper, nullCount])).toEqual([
    [1, 2, 0],
    [-1n, 1731508712229224n, 0],
    [undefined, undefined, 0],
    ['B', 'M', 0],
    [2n ** 63n - 1n, 2n ** 63n - 1n, 1],
  ]);
});

test('the room that one huge message took is given back', async () => {
  const fields = [field('n', 'int'), field('word', 'string', true)];
  const batch = new ColumnBatch(fields);
  while (batch.sizeBytes < 64 * 2 ** 20) batch.addRow();
  batch.clear();
  add(batch, { n: 1, word: 'a' });
  expect(batch.column('word').bytes.length).toBeLessThan(2 ** 20);
  expect((await (await parquet())(batch, fields)).rows).toEqual([{ n: 1, word: 'a' }]);
});

describe('partitions', () => {
  const micros = (time: string, more = 0n) => BigInt(Date.parse(time)) * 1000n + more;
  test.each([
    [micros('1970-01-01T00:00Z'), [0, 0, 0, 0]],
    [-1n, [-1, -1, -1, -1]],
    [micros('2024-03-01T00:00Z', -1n), [474_791, 19_782, 649, 54]],
    [micros('2024-03-01T00:00Z'), [474_792, 19_783, 650, 54]],
    [micros('9999-01-01T00:00Z', -1n), [70_380_767, 2_932_531, 96_347, 8028]],
    [micros('0001-01-01T00:00Z', -1n), [-17_259_889, -719_163, -23_629, -1970]],
    [null, [null, null, null, null]],
  ])('%s is in hour, day, month and year %j', (at, expected) => {
    const batch = new ColumnBatch([field('at', 'timestamptz', true)]);
    add(batch, { at });
    const partitionBy = ['hour', 'day', 'month', 'year'].map((transform) => ({ column: 'at', transform }));
    expect(partitionsOf(batch, partitionBy).map(({ values }) => values)).toEqual([expected]);
  });

  test('rows are grouped by all the fields together', () => {
    const batch = new ColumnBatch([field('a', 'string', true), field('b', 'bytes')]);
    for (const [a, b] of [
      ['x', 1],
      [null, 1],
      ['x', 2],
      ['x', 1],
    ])
      add(batch, { a, b: Uint8Array.of(b) });
    const partitions = partitionsOf(
      batch,
      ['a', 'b'].map((column) => ({ column, transform: 'identity' })),
    );
    expect(partitions.map(({ values: [a, b], rows }) => [a, b[0], [...rows]])).toEqual([
      ['x', 1, [0, 3]],
      ['x', 2, [2]],
      [null, 1, [1]],
    ]);
  });
});
