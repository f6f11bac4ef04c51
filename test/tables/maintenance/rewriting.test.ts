// Merged and copied files are compared with what DuckDB reads from the files that they replace.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { quoteText } from '../../../src/base/duckdb-sql.ts';
import { compareValues } from '../../../src/model/values.ts';
import { ColumnBatch } from '../../../src/parquet/buffers/column-batch.ts';
import { freshFieldIds, toIceberg } from '../../../src/tables/definition.ts';
import { StoredData, tableScanSql } from '../../../src/tables/stored-data.ts';
import { scanSql, storedField } from '../../../src/tables/parquet-scan.ts';
import { layoutOf } from '../../../src/tables/table-store.ts';
import { fieldLists, SEED, sqlTypes, valuesOf } from '../../decode/arbitraries.ts';
import { scratch } from '../../support/cli.ts';
import { expectStatsOf, fill, writeBatch } from '../../support/parquet.ts';
import { sampleCount } from '../../support/tier.ts';
import { readRows } from '../../support/values.ts';

const data = new StoredData();
afterAll(() => data.close());

const field = (name, kind, nullable = false) => ({ name, type: { kind }, nullable });
const discriminator = (name, symbols) => ({ name, type: { kind: 'enum', symbols }, role: 'discriminator' });
const N = field('n', 'int');
const orderBy = (by, maxGroupRows = 100_000) => ({ by, maxGroupRows });
const all = async (sql) => (await (await data.connection()).runAndReadAll(sql)).getRowsJS();

function tableOf(columns, ids = freshFieldIds(columns)) {
  const { schema, spec, properties } = toIceberg({ columns, partitionBy: [] }, ids);
  const current = { 'current-schema-id': 0, 'default-spec-id': 0 };
  const metadata = { ...current, schemas: [schema], 'partition-specs': [spec], properties };
  const storage = { fetch() {}, makeFolder: (path) => mkdirSync(path, { recursive: true }) };
  return { name: 't', root: scratch(), storage, metadata };
}

async function write(table, columns, rows) {
  const [{ path }] = await writeBatch(fill(new ColumnBatch(columns), rows), {
    ...layoutOf(table),
    dataDir: table.root,
  });
  return path;
}

/** The same rows from DuckDB's own writer, with its encodings and with every column optional. */
async function byAnotherWriter(table, path) {
  const idsSql = (fields) =>
    fields.map(
      ({ name, id, children }) =>
        `${quoteText(name)}: ${children.length > 0 ? `{__duckdb_field_id: ${id}, ${idsSql(children)}}` : id}`,
    );
  const options = `FORMAT parquet, PARQUET_VERSION v2, FIELD_IDS {${idsSql(layoutOf(table).fieldIds)}}`;
  await all(`COPY (FROM ${tableScanSql(table, [path])}) TO '${path}.other' (${options})`);
  return `${path}.other`;
}

/** The fields as they once were: with other names, narrower types, and without the last if that may be NULL. */
function earlier(fields, ids) {
  const kept = fields.length > 1 && fields.at(-1).nullable ? fields.slice(0, -1) : fields;
  const shapes = kept.map((each, i) => earlierType(each.type, ids[i]));
  return {
    fields: kept.map((each, i) => ({ ...each, name: `was ${each.name}`, type: shapes[i].type })),
    ids: kept.map((each, i) => ({ ...shapes[i].ids, name: `was ${each.name}` })),
  };
}

function earlierType(type, ids) {
  if (type.kind === 'struct') {
    const { fields, ids: children } = earlier(type.fields, ids.children);
    return { type: { ...type, fields }, ids: { ...ids, children } };
  }
  const part = { list: 'element', map: 'value' }[type.kind];
  if (part) {
    const inner = earlierType(type[part], ids.children.at(-1));
    return {
      type: { ...type, [part]: inner.type },
      ids: { ...ids, children: ids.children.with(-1, inner.ids) },
    };
  }
  if (type.kind === 'decimal') return { type: { ...type, precision: 3 }, ids };
  return { type: { ...type, kind: { bigint: 'int', double: 'float' }[type.kind] ?? type.kind }, ids };
}

const nullsFirst = (a, b) => (a === null || b === null ? (b === null) - (a === null) : compareValues(a, b));

async function expectSameRows(table, columns, paths, file, by = []) {
  const [connection, stored] = [await data.connection(), columns.map(storedField)];
  const { fieldIds } = layoutOf(table);
  const read = (files, order = '') =>
    readRows(connection, `FROM ${scanSql(columns, fieldIds, files)} ${order}`, stored);
  const [before, after] = [await read(paths, 'ORDER BY n'), await read([file.path])];
  expect(after.toSorted((a, b) => a.n - b.n)).toEqual(before);
  const keys = (rows) => rows.map((row) => by.map((name) => row[name]));
  const compare = (a, b) => by.reduce((order, name) => order || nullsFirst(a[name], b[name]), 0);
  expect(keys(after)).toEqual(keys(before.toSorted(compare)));
  expect([file.rowCount, file.sizeBytes]).toEqual([before.length, statSync(file.path).size]);
  expectStatsOf(before, stored, fieldIds, file.columns);
}

test('a merge keeps every value of any type, in order, whoever wrote the files and under whichever schema', async () => {
  const keyTypes = sqlTypes(0).filter(({ kind }) => kind !== 'float' && kind !== 'double');
  const runs = fc.array(fc.tuple(fc.nat(11), fc.constantFrom(1, 1, 1, 7, 45, 200)), {
    minLength: 1,
    maxLength: 6,
  });
  const writers = fc.constantFrom('ours', 'ours', 'ours', 'ours', 'earlier', 'another');
  const cases = fc.tuple(keyTypes, keyTypes, fieldLists(3)).chain(([first, second, own]) => {
    const columns = [N, { name: 'k', type: first, nullable: true }, { name: 'l', type: second }, ...own];
    const old = earlier(columns, freshFieldIds(columns));
    const pool = (fields) => fc.array(valuesOf({ kind: 'struct', fields }), { minLength: 1, maxLength: 12 });
    return fc.record({
      columns: fc.constant(columns),
      old: fc.constant(old),
      pools: fc.record({ now: pool(columns), earlier: pool(old.fields) }),
      files: fc.array(fc.tuple(writers, runs), { minLength: 1, maxLength: 4 }),
      maxGroupRows: fc.constantFrom(30, 100, 10_000),
    });
  });
  for (const sample of fc.sample(cases, { seed: SEED, numRuns: sampleCount(40, 200) })) {
    const { columns, old, pools, files, maxGroupRows } = sample;
    const table = tableOf(columns);
    const paths = [];
    let n = 0;
    for (const [writer, plan] of files) {
      const [pool, fields] = writer === 'earlier' ? [pools.earlier, old.fields] : [pools.now, columns];
      const rows = plan.flatMap(([pick, length]) =>
        Array.from({ length }, () => ({ ...pool[pick % pool.length], [fields[0].name]: n++ })),
      );
      const path = await write(writer === 'earlier' ? tableOf(fields, old.ids) : table, fields, rows);
      paths.push(writer === 'another' ? await byAnotherWriter(table, path) : path);
    }
    const merged = await data.merge(table, paths, orderBy(['k', 'l'], maxGroupRows));
    await expectSameRows(table, columns, paths, merged, ['k', 'l']);
    // A sorted file of several row groups is read in several passes.
    const again = await data.merge(table, [merged.path], orderBy(['k', 'l', 'n'], 70));
    await expectSameRows(table, columns, paths, again, ['k', 'l', 'n']);
  }
}, 300_000);

test('rows are written and merged by variant, in a thread, and DuckDB reads none of our own files for it', async () => {
  const block = { kind: 'struct', fields: [field('tag', 'string'), field('x', 'double', true)] };
  const columns = [
    N,
    discriminator('stage', ['STARTED', 'DONE', 'RARE', 'ACCEPTED']),
    discriminator('kind', ['B', 'A']),
    field('id', 'string'),
    { name: 'block', type: block, nullable: true },
    {
      name: 'list',
      type: { kind: 'list', element: { kind: 'int' }, elementNullable: false },
      nullable: true,
    },
  ];
  const table = tableOf(columns);
  const rowOf = (n) => ({
    n,
    stage: n % 100 === 1 ? 'RARE' : ['STARTED', 'DONE', 'ACCEPTED'][n % 3],
    kind: n % 2 ? 'A' : 'B',
    id: `a prefix that is longer than a slot ${(n * 7919) % 50_021}`,
    block: n % 6 === 1 ? { tag: `t${n % 700}`, x: n % 5 ? n : null } : null,
    list: n % 4 === 0 ? null : Array(n % 3).fill(n),
  });
  const paths = [];
  for (let file = 0; file < 4; file++)
    paths.push(
      await write(
        table,
        columns,
        Array.from({ length: 27_000 }, (_, i) => rowOf(file * 27_000 + i)),
      ),
    );
  const variantsIn = async (path) => {
    const ranges = await all(`SELECT string_agg(DISTINCT bound, '-' ORDER BY bound) FROM (
      SELECT row_group_id, column_id, unnest([stats_min_value, stats_max_value]) AS bound FROM parquet_metadata('${path}')
      WHERE path_in_schema IN ('stage', 'kind')) GROUP BY row_group_id, column_id ORDER BY row_group_id, column_id`);
    return ranges.join(' ');
  };
  expect(await variantsIn(paths[0])).toBe('ACCEPTED A-B DONE A-B RARE A STARTED A-B');

  const connection = vi.spyOn(data, 'connection');
  const merged = await data.merge(table, paths, orderBy(['stage', 'kind', 'id']));
  expect(connection).not.toHaveBeenCalled();
  expect(await variantsIn(merged.path)).toBe(
    'ACCEPTED A ACCEPTED B DONE A DONE B RARE A STARTED A STARTED B',
  );
  const copied = await data.copy(table, paths, (scan) => `FROM ${scan} ORDER BY n`);
  expect(await variantsIn(copied.path)).toBe(await variantsIn(merged.path));

  const digest = (files, order) =>
    all(`SELECT md5(string_agg(t::TEXT ${order})) FROM ${tableScanSql(table, files)} AS t`);
  const sorted = await digest(paths, 'ORDER BY stage, kind, id, n');
  expect(await digest([merged.path], '')).toEqual(sorted);
  expect(await digest([copied.path], 'ORDER BY stage, kind, id, n')).toEqual(sorted);
  const wrong = `block IS DISTINCT FROM if(n % 6 = 1, {tag: 't' || n % 700, x: if(n % 5 > 0, n, NULL)}, NULL)
    OR len(list) IS DISTINCT FROM if(n % 4 = 0, NULL, n % 3) OR list[1] <> n OR kind <> if(n % 2 = 1, 'A', 'B')
    OR id <> 'a prefix that is longer than a slot ' || (n * 7919) % 50021`;
  expect(
    await all(`SELECT count(DISTINCT n), count_if(${wrong}) FROM ${tableScanSql(table, paths)}`),
  ).toEqual([[108_000n, 0n]]);

  const stopped = data.merge(table, paths, orderBy(['id']));
  data.interrupt();
  await expect(stopped).rejects.toThrow('cannot rewrite t');
  expect(readdirSync(join(table.root, 'data'))).toHaveLength(2);
});

test("a NULL that another tool left in a struct's NOT NULL member stays, and one in a required column is refused", async () => {
  const columns = [
    N,
    { name: 'block', type: { kind: 'struct', fields: [field('x', 'int')] }, nullable: true },
  ];
  const table = tableOf(columns);
  const path = await write(table, columns, [{ n: 1, block: { x: 2 } }]);
  const copy = (replacement) =>
    data.copy(table, [path], (scan) => `SELECT * REPLACE (${replacement}) FROM ${scan}`);
  const merged = await data.merge(table, [(await copy('{x: NULL} AS block')).path], orderBy(['n']));
  expect(await all(`FROM ${quoteText(merged.path)}`)).toEqual([[1, { x: null }]]);
  await expect(copy('NULL AS n')).rejects.toThrow('a file has NULL in n, which is required');
});

test('a damaged file fails the merge, and leaves nothing behind', async () => {
  const columns = [N, field('id', 'string')];
  const table = tableOf(columns);
  const path = await write(
    table,
    columns,
    Array.from({ length: 500 }, (_, n) => ({ n, id: `id ${n}` })),
  );
  const whole = readFileSync(path);
  for (const damaged of [whole.subarray(0, -20), Buffer.from(whole).fill(0, 4, 40), whole.subarray(100)]) {
    writeFileSync(path, damaged);
    await expect(data.merge(table, [path], orderBy(['n']))).rejects.toThrow('cannot rewrite t');
  }
  expect(readdirSync(join(table.root, 'data'))).toEqual([]);
});
