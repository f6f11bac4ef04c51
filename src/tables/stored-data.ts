// Reads and rewrites data files. A DuckDB, which is opened when first needed and works off the main thread, reads those
// of any writer and schema. Our own encoder writes them all.
import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { quoteName } from '../base/duckdb-sql.ts';
import { openDuckDb } from '../base/duckdb.ts';
import type { LiveFile } from '../iceberg/scan.ts';
import { currentSchema } from '../iceberg/spec/metadata.ts';
import { dataFolder, type IcebergTable } from '../iceberg/table.ts';
import { OPAQUE_COLUMNS } from '../model/archive.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { StreamOffsets } from '../model/offsets.ts';
import { dataFileName } from '../parquet/file-names.ts';
import { type FinishedFile, removeFiles } from '../parquet/file-writer.ts';
import type { RowOrder } from '../parquet/merge/merge.ts';
import { type StoredGroup, storedGroupsOf } from '../parquet/merge/stored-file.ts';
import { mergeInBackground } from '../parquet/merge/thread.ts';
import { schemaOf, type StoredShape } from '../parquet/stored-shape.ts';
import { discriminatorsOf, fieldIdsOf, readDefinition } from './definition.ts';
import {
  type FileWithOffsets,
  findMissingRows,
  type MissingMessages,
  readRemainingOrigins,
} from './deletes/missing-rows.ts';
import { findDeletedRows } from './deletes/position-deletes.ts';
import { findMessages, type FoundMessage, type MessageFilter } from './erasure/stored-messages.ts';
import { archivedSource, isRejectsTable } from './format.ts';
import {
  chooseMessages,
  chosenRowsSql,
  readLowestOffsets,
  readOrigins,
  type StoredSpan,
  type StreamPrefix,
} from './origins.ts';
import {
  type Deletes,
  pathsToRead,
  remainingSql,
  type ScannedFile,
  scanSql,
  storedField,
} from './parquet-scan.ts';

/** Values that compress very well can be too many for memory, however small their files are. */
export class TooLargeToMerge extends UserError {}

/** A sort that needs more goes through temporary files. */
const MERGE_MEMORY = '512MiB';
/** A reject may be 200 MiB, and DuckDB holds several copies of it. */
export const REJECTS_MEMORY = '2GiB';

/** The files as a relation with the table's current columns. */
export function tableScanSql(table: IcebergTable, paths: string[]): string {
  return scanSql(readDefinition(table).columns, fieldIdsOf(currentSchema(table.metadata)), paths);
}

function shapeOf(table: IcebergTable): StoredShape {
  const definition = readDefinition(table);
  return {
    columns: definition.columns.map(storedField),
    fieldIds: fieldIdsOf(currentSchema(table.metadata)),
    discriminators: discriminatorsOf(definition),
    opaque: archivedSource(table) === undefined || isRejectsTable(table) ? [] : OPAQUE_COLUMNS,
  };
}

/** Has `write` make a new data file from these. If it fails, the new file is deleted. */
async function rewriting(
  table: IcebergTable,
  paths: string[],
  write: (path: string) => Promise<FinishedFile>,
): Promise<FinishedFile> {
  await table.storage.fetch(paths);
  await table.storage.makeFolder(dataFolder(table));
  const path = join(dataFolder(table), dataFileName());
  try {
    return await write(path);
  } catch (cause) {
    await removeFiles([{ path }]);
    const isTooLarge = cause instanceof TooLargeToMerge || messageOf(cause).startsWith('Out of Memory');
    throw new (isTooLarge ? TooLargeToMerge : UserError)(
      `cannot rewrite ${table.name}: ${messageOf(cause).split('\n')[0]}`,
      'the table is unchanged; check the free space of the warehouse and of the temporary folder',
      { cause },
    );
  }
}

/** The first of these columns that is not NULL, in milliseconds. */
function timeSql(columns: string[]): string {
  return `epoch_us(coalesce(${columns.map(quoteName).join(', ')})) / 1000`;
}

export class StoredData {
  readonly #spillDir = join(tmpdir(), `eventfold-sort-${randomUUID()}`);
  readonly #memoryLimit: string;
  #interruption = new AbortController();
  #opened: Promise<[DuckDBInstance, DuckDBConnection]> | undefined;

  constructor(memoryLimit = MERGE_MEMORY) {
    this.#memoryLimit = memoryLimit;
  }

  async connection(): Promise<DuckDBConnection> {
    this.#opened ??= openDuckDb({
      threads: '1',
      enable_external_file_cache: 'false',
      // DuckDB cannot tell a scan's size, and would hold all its rows in a join's hash table, and lose their order.
      disabled_optimizers: 'build_side_probe_side',
      memory_limit: this.#memoryLimit,
      temp_directory: this.#spillDir,
    }).then(async (instance) => [instance, await instance.connect()]);
    return (await this.#opened)[1];
  }

  /** Writes the files' rows as one file with the table's current schema, sorted if there is an `order`. */
  merge(table: IcebergTable, paths: string[], order?: RowOrder): Promise<FinishedFile> {
    if (!order) return this.copy(table, paths, (scan) => `FROM ${scan}`);
    const { signal } = this.#interruption;
    return rewriting(table, paths, async (path) => {
      const shape = shapeOf(table);
      const schema = schemaOf(shape);
      const sources: StoredGroup[] = [];
      const others: string[] = [];
      for (const each of paths) {
        const groups = await storedGroupsOf(each, schema);
        if (groups) sources.push(...groups);
        else others.push(each);
      }
      // The files of other writers and of earlier schemas first become one that the merge can read.
      const converted = join(this.#spillDir, dataFileName());
      try {
        if (others.length > 0) {
          await mkdir(this.#spillDir, { recursive: true, mode: 0o700 });
          await this.#write(`FROM ${tableScanSql(table, others)}`, shape, converted, signal);
          sources.unshift(...(await storedGroupsOf(converted, schema))!);
        }
        const file = await mergeInBackground({ shape, sources, order, path }, signal);
        if (!file) throw new TooLargeToMerge('the values of one column are too large for memory');
        return file;
      } finally {
        await rm(converted, { force: true });
      }
    });
  }

  /** Writes the files' rows as one file, without those of these messages. Undefined if no row is left. */
  async without(
    table: IcebergTable,
    paths: string[],
    messages: StreamOffsets[],
  ): Promise<FinishedFile | undefined> {
    await chooseMessages(await this.connection(), messages);
    const file = await this.copy(table, paths, (scan) => chosenRowsSql(scan, false));
    if (file.rowCount > 0) return file;
    await removeFiles([file]);
    return undefined;
  }

  /** The messages that have rows or rejects in these files, or only those of them that are `among` the given ones. */
  async origins(table: IcebergTable, paths: string[], among?: StreamOffsets[]): Promise<StoredSpan[]> {
    if (paths.length === 0) return [];
    await table.storage.fetch(paths);
    const connection = await this.connection();
    if (among) await chooseMessages(connection, among);
    const scan = tableScanSql(table, paths);
    return readOrigins(connection, among ? `(${chosenRowsSql(scan, true)})` : scan, isRejectsTable(table));
  }

  /** The whole messages that the filter chooses in these files of an archive or a rejects table. */
  async *messages(table: IcebergTable, paths: string[], filter: MessageFilter): AsyncGenerator<FoundMessage> {
    await table.storage.fetch(paths);
    yield* findMessages(await this.connection(), tableScanSql(table, paths), !isRejectsTable(table), filter);
  }

  /** The rows that position delete files take from these files, by the physical path of each that has any. */
  async deletedRows(table: IcebergTable, files: LiveFile[]): Promise<Map<string, Deletes>> {
    if (files.every(({ deletes }) => !deletes)) return new Map();
    return findDeletedRows(await this.connection(), table, files);
  }

  /** The messages in a file whose time is before `beforeMs`. The first of `columns` that is not NULL gives it. */
  async originsBefore(
    table: IcebergTable,
    path: string,
    columns: string[],
    beforeMs: number,
  ): Promise<StoredSpan[]> {
    await table.storage.fetch([path]);
    const old = `(FROM ${tableScanSql(table, [path])} WHERE ${timeSql(columns)} < ${beforeMs})`;
    return readOrigins(await this.connection(), old, isRejectsTable(table));
  }

  /** The least and the greatest of those times in a file. */
  async timeRange(
    table: IcebergTable,
    path: string,
    columns: string[],
  ): Promise<{ lower: number; upper: number }> {
    await table.storage.fetch([path]);
    const time = `coalesce(${timeSql(columns)}, 'infinity')`;
    const sql = `SELECT min(${time}), max(${time}) FROM ${tableScanSql(table, [path])}`;
    const [lower, upper] = (await (await this.connection()).runAndReadAll(sql)).getRows()[0] as [
      number,
      number,
    ];
    return { lower, upper };
  }

  /** The offsets of the first `count` rows or rejects in each prefix, in rising order and by `streamKey`. */
  async lowestOffsets(
    table: IcebergTable,
    paths: string[],
    prefixes: StreamPrefix[],
    count: number,
  ): Promise<Map<string, number[]>> {
    if (paths.length === 0) return new Map();
    await table.storage.fetch(paths);
    return readLowestOffsets(await this.connection(), tableScanSql(table, paths), prefixes, count);
  }

  /** The rows of the `removed` files, and those that delete files name, which no `live` file has any more. */
  async missingRows(
    table: IcebergTable,
    removed: string[],
    live: FileWithOffsets[],
  ): Promise<MissingMessages> {
    return findMissingRows(await this.connection(), table, removed, live);
  }

  /** The messages that have rows or rejects in these files, apart from deleted ones. */
  async remainingOrigins(table: IcebergTable, files: ScannedFile[]): Promise<StoredSpan[]> {
    return readRemainingOrigins(await this.connection(), table, files);
  }

  /** Writes a file again without its deleted rows. */
  withoutDeleted(table: IcebergTable, file: ScannedFile): Promise<FinishedFile> {
    const fieldIds = fieldIdsOf(currentSchema(table.metadata));
    const remaining = remainingSql(readDefinition(table).columns, fieldIds, [file]);
    return this.copy(table, pathsToRead([file]), () => `FROM ${remaining}`);
  }

  /** Writes the result of a query on the files as one file. The query must give the table's columns. */
  copy(table: IcebergTable, paths: string[], queryOf: (scan: string) => string): Promise<FinishedFile> {
    const { signal } = this.#interruption;
    return rewriting(table, paths, (path) =>
      this.#write(queryOf(tableScanSql(table, paths)), shapeOf(table), path, signal),
    );
  }

  /** Makes the statement or the merge that is running fail. */
  interrupt(): void {
    this.#interruption.abort();
    this.#interruption = new AbortController();
    void this.#opened?.then(([, connection]) => connection.interrupt()).catch(() => {});
  }

  /** Frees DuckDB's memory. The next use opens it again. */
  async close(): Promise<void> {
    const opened = await this.#opened?.catch(() => undefined);
    this.#opened = undefined;
    if (!opened) return;
    opened[1].closeSync();
    opened[0].closeSync();
    await rm(this.#spillDir, { recursive: true, force: true });
  }

  async #write(query: string, shape: StoredShape, path: string, signal: AbortSignal): Promise<FinishedFile> {
    const { writeQuery } = await import('./write-query.ts');
    return writeQuery(await this.connection(), query, shape, path, signal);
  }
}
