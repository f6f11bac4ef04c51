import { join } from 'node:path';
import { dataFileName } from '../../iceberg/file-names.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { FieldIds, FileLayout, WrittenFile } from '../../warehouse/store.ts';
import { BatchDatabase } from './batch-database.ts';
import type { ColumnBatch } from './column-batch.ts';
import { columnStats, symbolBounds } from './column-stats.ts';
import type { Column } from './column.ts';
import { type CopyReport, copySql, syncFile } from './parquet-copy.ts';
import { partitionsOf, type Partition } from './partitions.ts';
import { removeFiles } from './remove-files.ts';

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
      const path = join(layout.dataDir, dataFileName());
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
    const copy = copySql('FROM batch_rows()', path, fieldIds);
    const report = (await this.database.run(copy, columns, rows)) as CopyReport;
    if (report.count !== rows.length) throw new Error(`DuckDB wrote ${report.count} of ${rows.length} rows`);
    await syncFile(path);
    return {
      path,
      rowCount: rows.length,
      sizeBytes: report.file_size_bytes,
      partition: values,
      columns: columnStats(columns, fieldIds, rows.length, report.column_statistics, (column) =>
        symbolBounds(column, rows),
      ),
    };
  }
}
