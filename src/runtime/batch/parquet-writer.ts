import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteText } from '../../model/duckdb-sql.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { FieldIds, FileLayout, WrittenFile } from '../../warehouse/store.ts';
import { BatchDatabase } from './batch-database.ts';
import type { ColumnBatch } from './column-batch.ts';
import { columnStats, type ReportedStats } from './column-stats.ts';
import type { Column } from './column.ts';
import { partitionsOf, type Partition } from './partitions.ts';
import { removeFiles } from './remove-files.ts';

// A small dictionary gives up early on ids, where hashing is most of the cost and saves nothing.
const PARQUET_OPTIONS =
  'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false';

interface CopyReport {
  count: number;
  file_size_bytes: number;
  column_statistics: ReportedStats;
}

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
  private readonly database: BatchDatabase;

  static async open(): Promise<ParquetWriter> {
    return new ParquetWriter(await BatchDatabase.open());
  }

  private constructor(database: BatchDatabase) {
    this.database = database;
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

    return files;
  }

  close(): void {
    this.database.close();
  }

  private async writeFile(
    path: string,
    columns: Column[],
    { rows, values }: Partition,
    fieldIds: FieldIds[],
  ): Promise<WrittenFile> {
    const options = `${PARQUET_OPTIONS}, FIELD_IDS {${fieldIdsSql(fieldIds)}}, RETURN_STATS`;
    const copy = `COPY (FROM batch_rows()) TO ${quoteText(path)} (${options})`;
    const report = (await this.database.run(copy, columns, rows)) as CopyReport;
    if (report.count !== rows.length) throw new Error(`DuckDB wrote ${report.count} of ${rows.length} rows`);
    await sync(path);
    return {
      path,
      rowCount: rows.length,
      sizeBytes: report.file_size_bytes,
      partition: values,
      columns: columnStats(columns, fieldIds, rows, report.column_statistics),
    };
  }
}
