// The view through which a query reads a table.
import { duckdbType, quoteName, quoteText } from '../../base/duckdb-sql.ts';
import type { Field, SqlType } from '../../model/types.ts';
import { childTypes } from '../../tables/definition.ts';
import { byPositionSql, deletedPositionsSql, queried, readParquetSql } from '../../tables/parquet-scan.ts';
import type { SnapshotFile, SnapshotFiles } from '../../tables/snapshot-files.ts';
import type { FieldIds } from '../../parquet/file-writer.ts';

/** What a view needs of a table's snapshot. */
export interface ViewSource {
  name: string;
  comment?: string | undefined;
  columns: readonly Field[];
  fieldIds: readonly FieldIds[];
  /** Both are absent for a table that nothing has written. */
  files?: SnapshotFiles;
  version?: string;
}

export const filesVariable = (table: string): string => `files of ${table}`;
export const filesWithDeletesVariable = (table: string): string => `files with deletes of ${table}`;
export const deleteFilesVariable = (table: string): string => `delete files of ${table}`;
export const deletePairsVariable = (table: string): string => `delete pairs of ${table}`;
export const schemaVariable = (table: string): string => `schema of ${table}`;

/** A view of `rowCount` rows that are all NULL, for a query that reads no value. */
export function blankViewSql({ name, columns }: Pick<ViewSource, 'name' | 'columns'>, rowCount = 0): string {
  const nulls = columns.map(
    (column) => `NULL::${duckdbType(queried(column.type))} AS ${quoteName(column.name)}`,
  );
  const rows = rowCount > 0 ? `FROM system.main.range(${rowCount})` : 'WHERE false';
  return `CREATE OR REPLACE VIEW ${quoteName(name)} AS SELECT ${nulls.join(', ')} ${rows}`;
}

/**
 * Columns are found by field id, so files written before a rename or a new column are still read correctly. The files
 * and the schema are session variables, because the files differ from query to query and a schema in SQL is slow to
 * bind. Files with deletes are scanned apart, so that the others pay nothing.
 */
export function createViewSql(
  { name, columns, fieldIds }: ViewSource,
  files: readonly SnapshotFile[],
): string {
  // DuckDB fails when it pushes the read of one field down to a struct that a file lacks. CASE stops that pushdown.
  const idsOf = (column: Field): FieldIds => fieldIds.find((ids) => ids.name === column.name)!;
  const guarded = columns
    .filter((column) => mayLackStruct(files, column.type, idsOf(column)))
    .map((column) => quoteName(column.name))
    .map((column) => `CASE WHEN ${column} IS NOT NULL THEN ${column} END AS ${column}`);
  const variable = (variableName: string): string => `getvariable(${quoteText(variableName)})`;
  const scan = (list: string): string => readParquetSql(variable(list), variable(schemaVariable(name)));
  const selects = [];
  const select = `SELECT * ${guarded.length > 0 ? `REPLACE (${guarded.join(', ')})` : ''} FROM`;
  if (files.some(({ deletes }) => !deletes)) selects.push(`${select} ${scan(filesVariable(name))}`);
  if (files.some(({ deletes }) => deletes)) {
    const deleted = deletedPositionsSql(
      variable(deleteFilesVariable(name)),
      variable(deletePairsVariable(name)),
    );
    selects.push(`${select} (${byPositionSql(scan(filesWithDeletesVariable(name)), columns, deleted)})`);
  }
  return `CREATE OR REPLACE VIEW ${quoteName(name)} AS ${selects.join(' UNION ALL ')}`;
}

function leafIds({ id, children }: FieldIds): number[] {
  return children.length > 0 ? children.flatMap(leafIds) : [id];
}

/** Whether some file has no statistics for any field of this struct, or of one inside it. */
function mayLackStruct(files: readonly SnapshotFile[], type: SqlType, ids: FieldIds): boolean {
  const leaves = new Set(leafIds(ids));
  const lacks = ({ columns }: SnapshotFile): boolean => !columns.some(({ fieldId }) => leaves.has(fieldId));
  return (
    (type.kind === 'struct' && files.some(lacks)) ||
    childTypes(type).some((member, index) => mayLackStruct(files, member.type, ids.children[index]!))
  );
}
