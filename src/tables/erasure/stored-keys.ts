// The SQL that reads the UNIQUE keys of some messages' rows, and finds the other rows that have them.
import type { DuckDBValue } from '@duckdb/node-api';
import { quoteName } from '../../base/duckdb-sql.ts';
import { spansByStream, type StreamOffsets } from '../../model/offsets.ts';
import type { Value } from '../../model/values.ts';
import { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { setValue } from '../../parquet/buffers/column-values.ts';
import { KeyEncoder } from '../../parquet/buffers/keys.ts';
import { readDefinition } from '../definition.ts';
import { inGroups, pathsOf } from '../file-groups.ts';
import { type StoredData, tableScanSql } from '../stored-data.ts';
import { chooseMessages, chosenRowsSql, readOrigins } from '../origins.ts';
import { type Digest, digestOf } from './digests.ts';
import type { Erasures } from './list.ts';
import { type StoredFiles } from './survey.ts';

/** A scalar as a column buffer takes it. What has none of these members is a UUID. */
function valueOf(value: DuckDBValue): Value {
  if (typeof value !== 'object' || value === null) return value;
  const held = value as { micros?: bigint; days?: number; value?: bigint; bytes?: Uint8Array };
  return held.micros ?? held.days ?? held.value ?? held.bytes ?? value.toString();
}

/** The digests of these messages' keys, and every message with a row that has one of the keys. */
export async function findKeys(
  data: StoredData,
  { table, files }: StoredFiles,
  salt: string,
  messages: StreamOffsets[],
): Promise<Partial<Erasures>> {
  const { unique, columns } = readDefinition(table);
  if (!unique || files.length === 0) return {};
  const connection = await data.connection();
  const key = unique.columns.map(quoteName).join(', ');
  const groups = inGroups(files).map(pathsOf);
  const scanOf = async (paths: string[]): Promise<string> => {
    await table.storage.fetch(paths);
    return tableScanSql(table, paths);
  };

  await chooseMessages(connection, messages);
  for (const [index, paths] of groups.entries()) {
    const keys = `SELECT DISTINCT ${key} FROM (${chosenRowsSql(await scanOf(paths), true)})`;
    await connection.run(
      `${index === 0 ? 'CREATE OR REPLACE TABLE erased_keys AS' : 'INSERT INTO erased_keys'} ${keys}`,
    );
  }
  const batch = new ColumnBatch(
    unique.columns.map((name) => columns.find((column) => column.name === name)!),
  );
  const encoder = new KeyEncoder(batch.columns);
  const digests: Digest[] = [];
  for await (const rows of (await connection.stream('FROM erased_keys')).yieldRows()) {
    for (const values of rows) {
      const row = batch.addRow();
      for (const [index, column] of batch.columns.entries()) setValue(column, row, valueOf(values[index]!));
      digests.push(digestOf(Buffer.from(salt, 'hex'), encoder.bytesAt(row)));
    }
    batch.clear();
  }
  if (digests.length === 0) return {};

  // A table that got its key after it was loaded may have several rows with one.
  const spans = [];
  for (const paths of groups)
    spans.push(
      await readOrigins(
        connection,
        `(FROM ${await scanOf(paths)} SEMI JOIN erased_keys USING (${key}))`,
        false,
      ),
    );
  return {
    keys: [{ table: table.name, columns: unique.columns, digests }],
    origins: spansByStream(spans.flat()),
  };
}
