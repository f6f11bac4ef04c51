// Asks DuckDB which columns a query reads, before any file is fetched. Each table is stood in for by an empty file that
// has no statistics, and whose columns have names that show in the plan.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { duckdbType, quoteName, quoteText } from '../../base/duckdb-sql.ts';
import { queried } from '../../tables/parquet-scan.ts';
import { QueryError } from '../errors.ts';
import type { ChildOptions, MatchedParameters } from '../protocol.ts';
import { bindParameters } from './bind.ts';
import { failureInside, offsetOf } from './failures.ts';
import { type ParsedQuery, withoutSemicolons } from './parse.ts';
import type { Session } from './session.ts';
import type { ViewSource } from './table-view.ts';

const EXPLAIN = 'EXPLAIN (FORMAT json)\n';

const markOf = (table: number, column: number): string => `column_${column}_of_table_${table}_`;

function standInSql({ name, columns }: ViewSource, table: number, emptyFile: string): string {
  const types = columns.map((_, index) => `${markOf(table, index)}: 'VARCHAR'`);
  const selected = columns.map(
    (column, index) =>
      `${markOf(table, index)}::${duckdbType(queried(column.type))} AS ${quoteName(column.name)}`,
  );
  return `CREATE OR REPLACE VIEW ${quoteName(name)} AS SELECT ${selected.join(', ')}
    FROM read_json(${quoteText(emptyFile)}, format = 'newline_delimited', hive_partitioning = false, columns = {${types.join(', ')}})`;
}

/** Gives for each table the names of the columns that the query reads. It leaves their views as the stand-ins. */
export async function neededColumns(
  session: Session,
  parsed: ParsedQuery,
  parameters: MatchedParameters,
  tables: readonly ViewSource[],
  options: ChildOptions,
): Promise<string[][]> {
  // Such a PIVOT has no plan until it has run.
  if (parsed.pivotEdits.length > 0) return tables.map(({ columns }) => columns.map(({ name }) => name));
  const emptyFile = join(options.spillDir, 'empty.json');
  await writeFile(emptyFile, '');
  for (const [index, table] of tables.entries())
    await session.defineView(table.name, standInSql(table, index, emptyFile));
  // The plan leaves out what a condition on the clock makes needless, so the query must run at the same time.
  await session.stopClock();
  const sql = EXPLAIN + (await withoutSemicolons(session.connection, parsed.text));
  let plan: string;
  try {
    const statement = await session.prepare(sql);
    await bindParameters(session.connection, statement, parameters);
    plan = (await statement.runAndReadAll()).getRows().join();
  } catch (error) {
    // The caller knows the views, and so can place an error that lies beyond this text.
    if (offsetOf(error) >= Buffer.byteLength(sql)) throw error;
    throw new QueryError(failureInside(error, sql, EXPLAIN, options));
  }
  return tables.map(({ columns }, table) =>
    columns.filter((_, index) => plan.includes(markOf(table, index))).map(({ name }) => name),
  );
}
