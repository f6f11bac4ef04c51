import { randomUUID } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DuckDBInstance, DuckDBTableFunction, type DuckDBConnection } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { quoteText } from '../../model/duckdb-sql.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { FieldIds, FileLayout, WrittenFile } from '../../warehouse/store.ts';
import type { ColumnBatch } from './column-batch.ts';
import { columnStats, type ReportedStats } from './column-stats.ts';
import type { Column } from './column.ts';
import { partitionsOf, type Partition } from './partitions.ts';
import { fillVector, logicalTypeOf } from './vectors.ts';

const SETTINGS = {
  threads: '1',
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
};

// A small dictionary gives up early on ids, where hashing is most of the cost and saves nothing.
const PARQUET_OPTIONS =
  'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false';

interface Scan {
  columns: Column[];
  rows: Int32Array;
}

type Entries<T> = { key: string; value: T }[];

function fieldIdsSql(fields: FieldIds[]): string {
  const sql = ({ name, id, children }: FieldIds): string =>
    `${quoteText(name)}: ${children.length > 0 ? `{__duckdb_field_id: ${id}, ${fieldIdsSql(children)}}` : id}`;
  return fields.map(sql).join(', ');
}

async function sync(path: string): Promise<void> {
  const file = await open(path, 'r');
  await file.sync().finally(() => file.close());
}

/** Writes column batches as Parquet, one at a time, through a single-threaded DuckDB of its own. */
export class ParquetWriter {
  private readonly instance: DuckDBInstance;
  private readonly connection: DuckDBConnection;
  private scan: Scan = { columns: [], rows: new Int32Array(0) };

  static async open(): Promise<ParquetWriter> {
    const instance = await DuckDBInstance.create(':memory:', SETTINGS);
    return new ParquetWriter(instance, await instance.connect());
  }

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.instance = instance;
    this.connection = connection;
    const batchRows = new DuckDBTableFunction();
    const { table_function } = batchRows;
    batchRows.setName('batch_rows');
    duckdb.table_function_set_bind(table_function, (info) => {
      for (const column of this.scan.columns)
        duckdb.bind_add_result_column(info, column.name, logicalTypeOf(column));
    });
    duckdb.table_function_set_init(table_function, () => {});
    duckdb.table_function_set_function(table_function, (_, chunk) => {
      const rows = this.scan.rows.subarray(0, duckdb.vector_size());
      this.scan.rows = this.scan.rows.subarray(rows.length);
      duckdb.data_chunk_set_size(chunk, rows.length);
      this.scan.columns.forEach((column, i) =>
        fillVector(duckdb.data_chunk_get_vector(chunk, i), column, rows),
      );
    });
    connection.registerTableFunction(batchRows);
    batchRows.destroySync();
  }

  /** One file for each partition, all on disk when it returns. */
  async write(batch: ColumnBatch, layout: FileLayout): Promise<WrittenFile[]> {
    const files: WrittenFile[] = [];
    for (const partition of partitionsOf(batch, layout.partitionBy)) {
      const path = join(layout.dataDir, `${randomUUID()}.parquet`);
      try {
        files.push(await this.writeFile(path, batch.columns, partition, layout.fieldIds));
      } catch (cause) {
        await removeFiles([...files, { path }]);
        throw new UserError(
          `cannot write ${path}: ${messageOf(cause)}`,
          'check the free space and the permissions of the warehouse, and start again; nothing is lost',
          { cause },
        );
      }
    }
    if (files.length > 0) await sync(layout.dataDir);
    return files;
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }

  private async writeFile(
    path: string,
    columns: Column[],
    { rows, values }: Partition,
    fieldIds: FieldIds[],
  ): Promise<WrittenFile> {
    this.scan = { columns, rows };
    const options = `${PARQUET_OPTIONS}, FIELD_IDS {${fieldIdsSql(fieldIds)}}, RETURN_STATS`;
    const result = await this.connection.runAndReadAll(
      `COPY (FROM batch_rows()) TO ${quoteText(path)} (${options})`,
    );
    const { count, file_size_bytes, column_statistics } = result.getRowObjectsJS()[0]!;
    if (Number(count) !== rows.length)
      throw new Error(`DuckDB wrote ${Number(count)} of ${rows.length} rows`);
    await sync(path);
    const reported: ReportedStats = new Map(
      (column_statistics as Entries<Entries<string>>).map(({ key, value }) => [
        key,
        new Map(value.map((stat) => [stat.key, stat.value])),
      ]),
    );
    return {
      path,
      rowCount: rows.length,
      sizeBytes: Number(file_size_bytes),
      partition: values,
      columns: columnStats(columns, fieldIds, rows, reported),
    };
  }
}

/** Only for files that no commit has been asked to take. */
export async function removeFiles(files: { path: string }[]): Promise<void> {
  for (const { path } of files) await rm(path, { force: true });
}
