// Reads the rows of a rejects table.
import { quoteText } from '../../base/duckdb-sql.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { currentSchema } from '../../iceberg/spec/metadata.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { fieldIdsOf, readDefinition } from '../../tables/definition.ts';
import { type Deletes, pathsToRead, remainingSql } from '../../tables/parquet-scan.ts';
import { REJECTS_MEMORY, StoredData } from '../../tables/stored-data.ts';
import { READING_HEADER } from '../../model/record-file.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import { WarehouseReader } from '../../tables/read.ts';
import type { StoredReject } from '../pipeline/reject-row.ts';

/**
 * Whether a reject came from a topic or a file. Both tests are needed: a topic's message may have any header, and
 * the Flink job records no topic ids.
 */
export function kindOf({ _sourceId, headers }: StoredReject, topicIds: Set<string>): 'partition' | 'file' {
  return !topicIds.has(_sourceId) && headers.some(({ key }) => key === READING_HEADER) ? 'file' : 'partition';
}

/** `deletes` has, by path, the rejects to leave out. */
export type RejectReader = (
  table: IcebergTable,
  paths: string[],
  deletes?: Map<string, Deletes>,
) => AsyncIterable<StoredReject[]>;

/** The select list that reads a row of a rejects table as a StoredReject. */
export const REJECT_SQL =
  '* REPLACE (epoch_us(rejectedAt) AS rejectedAt, epoch_us(_timestamp) AS _timestamp)';

export function rejectReader(data: StoredData): RejectReader {
  return async function* (table, paths, deletes) {
    const scanned = paths.map((path) => ({ path, deletes: deletes?.get(path) }));
    await table.storage.fetch(pathsToRead(scanned));
    const files = remainingSql(
      readDefinition(table).columns,
      fieldIdsOf(currentSchema(table.metadata)),
      scanned,
    );
    try {
      const result = await (await data.connection()).stream(`SELECT ${REJECT_SQL} FROM ${files}`);
      for await (const rows of result.yieldRowObjectJs()) yield rows as unknown as StoredReject[];
    } catch (cause) {
      throw unreadableRejects(table.name, cause);
    }
  };
}

/** A rejects table's rows as a relation, queued ones included, or undefined if it has none. */
export async function rejectsSql(catalog: Catalog, name: string): Promise<string | undefined> {
  const snapshot = await new WarehouseReader(catalog).read(name);
  if (!snapshot?.files.length) return undefined;
  await catalog.storage.fetch(pathsToRead(snapshot.files));
  return remainingSql(snapshot.columns, snapshot.fieldIds, snapshot.files);
}

/** Names a reject as its sample does. Two files may have one name, and the time tells their rejects apart. */
export interface RejectAddress {
  table: string;
  source: string;
  partition: number;
  offset: number;
  rejectedAt: string;
}

export async function findReject(
  catalog: Catalog,
  { table, source, partition, offset, rejectedAt }: RejectAddress,
): Promise<StoredReject | undefined> {
  const files = await rejectsSql(catalog, table + REJECTS_SUFFIX);
  if (files === undefined) return undefined;
  const sql = `SELECT ${REJECT_SQL} FROM (FROM ${files}
    WHERE _source = ${quoteText(source)} AND _sourcePartition = $1 AND _offset = $2::DOUBLE AND epoch_ms(rejectedAt) = $3::DOUBLE LIMIT 1)`;
  const data = new StoredData(REJECTS_MEMORY);
  try {
    const result = await (
      await data.connection()
    ).runAndReadAll(sql, [partition, offset, Date.parse(rejectedAt)].map(String));
    return result.getRowObjectsJS()[0] as unknown as StoredReject | undefined;
  } finally {
    await data.close();
  }
}

export function unreadableRejects(table: string, cause: unknown): UserError {
  const why = messageOf(cause).split('\n')[0]!;
  return new UserError(`cannot read ${table}: ${why}`, 'run eventfold audit to find what is damaged', {
    cause,
  });
}
