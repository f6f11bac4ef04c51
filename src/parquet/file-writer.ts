// What a writer of data files takes and gives. The layout and the written files are plain data, so they can be
// sent between threads.
import { rm } from 'node:fs/promises';
import type { PartitionField } from '../model/plan.ts';
import type { Value } from '../model/values.ts';
import type { ColumnBatch } from './buffers/column-batch.ts';

/** Iceberg's id for a field, and those of its children: struct fields by name, `element`, or `key` and `value`. */
export interface FieldIds {
  name: string;
  id: number;
  children: FieldIds[];
}

/** Where and how to write Parquet files. */
export interface FileLayout {
  /** An existing local folder. */
  dataDir: string;
  fieldIds: FieldIds[];
  partitionBy: PartitionField[];
  /** The columns by which rows are divided into row groups. */
  discriminators?: string[];
}

/** The statistics of one leaf column in one file. */
export interface ColumnStats {
  fieldId: number;
  sizeBytes: number;
  valueCount?: number;
  nullCount?: number;
  /** Only FLOAT and DOUBLE columns have this count. */
  nanCount?: number;
  /** Bounds of the values that are neither NULL nor NaN, as values of the field's type. */
  lower?: Value;
  upper?: Value;
}

/** A Parquet file that is complete and synced to disk. */
export interface WrittenFile {
  /** An absolute path inside `dataDir`. */
  path: string;
  rowCount: number;
  sizeBytes: number;
  /** For each partition field: the column's value, or hours, days, months or years since 1970. */
  partition: Value[];
  columns: ColumnStats[];
  /** For newly read messages: the version of the list of erasures that they have passed. */
  screenedBy?: number;
  /** Set for a file of the outbox, which goes with a batch's rows and is no Parquet file. */
  outboxCrc?: number;
}

export type FinishedFile = Omit<WrittenFile, 'partition'>;

/** Writes one table's rows to data files. */
export interface FileWriter {
  /** Returns how many row groups it wrote, counting a few at most for each partition. The batch may then be cleared. */
  append(batch: ColumnBatch): Promise<number>;
  /** Completes and returns the files of all rows appended so far. The writer can then be used again. */
  finish(): Promise<WrittenFile[]>;
  /** Deletes the files that `finish` has not returned. */
  discard(): Promise<void>;
}

export type CreateWriter = (layout: FileLayout) => FileWriter;

/** Discards rows, for dry runs. */
export const writeNothing: CreateWriter = () => ({
  append: () => Promise.resolve(0),
  finish: () => Promise.resolve([]),
  discard: () => Promise.resolve(),
});

/** Never pass files that were given to a commit: even one that seemed to fail may have added them to the table. */
export async function removeFiles(files: { path: string }[]): Promise<void> {
  for (const { path } of files) await rm(path, { force: true });
}
