// What the agreement tests share. Table `direct` is loaded by `run` or `ingest`. Table `replayed` rejects
// everything at first, and gets its rows from `replay`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runTests } from '../../../src/authoring/test/run.ts';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { REJECT_COLUMNS, storedColumns } from '../../../src/model/stored-columns.ts';
import { tryMappings } from '../../../src/server/tasks/playground.ts';
import { valueJson } from '../../../src/server/tasks/value-json.ts';
import { readTable } from '../../../src/tables/read.ts';
import { readRows } from '../../support/values.ts';
import { duckdb } from '../../tables/parquet.ts';

/** Saves the mappings, with the rules of `replayed` as given, and gives the plan. */
export function saveMappings(dir: string, { head, columns, rules }, replayedRules = rules) {
  const tables = `TABLE direct (${columns}); ${rules} TABLE replayed (${columns}); ${replayedRules}`;
  // All on one line, so that a REJECT rule of either table gives the same message.
  writeFileSync(join(dir, 'mappings/t.map'), `${head} ${tables}`.replaceAll('\n', ' '));
  return loadPlan(dir);
}

/** The outcome of each of the first `count` offsets, from the Parquet files, in the library's form. */
export async function storedOutcomes(warehouse: string, table, count: number) {
  const connection = await duckdb();
  const read = async (name: string, fields) => {
    const paths = (await readTable(warehouse, name)).files.map(({ path }) => `'${path}'`);
    const sql = `FROM read_parquet([${paths}], hive_partitioning = false) ORDER BY _offset, _index`;
    return paths.length > 0 ? readRows(connection, sql, fields) : [];
  };
  const rows = await read(table.name, storedColumns(table));
  const rejects = await read(`${table.name}_rejects`, REJECT_COLUMNS);
  return Array.from({ length: count }, (_, offset) => {
    const isOwn = ({ _offset }) => _offset === BigInt(offset);
    const reject = rejects.find(isOwn);
    if (reject) return { kind: 'rejected', reason: reject.reason, message: reject.message };
    const own = rows
      .filter(isOwn)
      .map((row) => Object.fromEntries(table.columns.map(({ name }) => [name, row[name]])));
    return own.length > 0 ? { kind: 'rows', rows: own } : { kind: 'ignored' };
  });
}

/** The outcome in the first table, without the names of the table and the type. */
export const firstOutcome = ([outcome]) => ({ ...outcome, table: undefined, type: undefined });

export async function expectPlaygroundToShow(projectDir: string, table, event, stored) {
  const { outcomes } = JSON.parse(await tryMappings({ projectDir, maps: {}, event, maxBytes: 2 ** 20 }));
  const rowType = { kind: 'struct', fields: table.columns };
  const rows = stored.rows?.map((row) => JSON.parse(valueJson(row, rowType)));
  expect(firstOutcome(outcomes)).toEqual({ ...stored, rows });
}

/** Runs the TEST statements against table `replayed`, which is the last one, and gives their failures. */
export function testFailures(dir: string, mappings, tests: string[]) {
  const statements = tests.map((text, i) => `TEST '${i}' ${text};`).join(' ');
  const results = runTests(saveMappings(dir, mappings, `${mappings.rules} ${statements}`));
  expect(results).toHaveLength(tests.length);
  return results.flatMap(({ failures }) => failures.map(({ message }) => message));
}
