// The files of one commit of a table. A manifest is read only once a reader asks for what it may list.
import { sum } from '../base/collections.ts';
import { LiveFiles, liveFiles } from '../iceberg/scan.ts';
import { decodeStats } from '../iceberg/spec/column-stats.ts';
import { listsData, liveFileCount, liveRowCount, type ManifestFile } from '../iceberg/spec/manifest-list.ts';
import type { DataFile } from '../iceberg/spec/manifest.ts';
import { currentSchema } from '../iceberg/spec/metadata.ts';
import { type ColumnBounds, partitionBounds } from '../iceberg/spec/partition-bounds.ts';
import { type Leaf, leavesOf } from '../iceberg/spec/schema.ts';
import { type IcebergTable, physicalPath } from '../iceberg/table.ts';
import { begunAtMs } from '../parquet/file-names.ts';
import type { ColumnStats } from '../parquet/file-writer.ts';
import { StoredData } from './stored-data.ts';
import type { Deletes } from './parquet-scan.ts';
import { filesOfEntry, type RejectsEntry, removedBy } from './rejects-queue.ts';

export interface SnapshotFile {
  /** An absolute path, which is readable on this machine after `fetchFiles`. */
  path: string;
  /** Like the statistics, this includes the rows in `deletes`. */
  rowCount: number;
  deletes?: Deletes | undefined;
  sizeBytes: number;
  /** Any statistic may be absent. Bounds of text and bytes may be cut short, and those of floats leave NaN out. */
  columns: ColumnStats[];
  /** Set if another tool may have imported the file as it was, without field ids. */
  mayLackIds?: true;
}

/** What is known of the rows of a file, or of all the files of a manifest. */
export interface RowStats {
  rowCount: number;
  columns: (ColumnBounds & Pick<ColumnStats, 'nullCount'>)[];
}

export type MayMatch = (stats: RowStats) => boolean;

/** How many rows a query finds in these files. */
export function remainingRows(files: SnapshotFile[]): number {
  return sum(files, ({ rowCount, deletes }) => rowCount - (deletes?.rowCount ?? 0));
}

/** Finds a table's deleted rows. It reads the delete files again only when they or their data files change. */
class DeletedRows {
  readonly #live = new LiveFiles();
  #last = { key: '', byPath: new Map<string, Deletes>() };

  async of(table: IcebergTable): Promise<Map<string, Deletes>> {
    const files = (await this.#live.of(table)).filter(({ deletes }) => deletes);
    const key = files.map(({ path, deletes }) => [path, deletes!.map((each) => each.path)]).join();
    if (key === this.#last.key) return this.#last.byPath;
    const data = new StoredData();
    const byPath = await data.deletedRows(table, files).finally(() => data.close());
    this.#last = { key, byPath };
    return byPath;
  }
}

/** A method fails with `MissingFile` if a later commit has cleaned up a manifest that it needs. */
export class SnapshotFiles {
  readonly #table: IcebergTable;
  readonly #leaves: Map<number, Leaf>;
  readonly #manifests: ManifestFile[];
  /** The files of the manifests that have been read, by the manifest's path. */
  readonly #read = new Map<string, SnapshotFile[]>();
  readonly #queued: SnapshotFile[];
  readonly #removed: Set<string>;
  readonly #deletedRows: DeletedRows | undefined;
  #deletes: Map<string, Deletes> | undefined;

  /** `pending` is what is still queued for a rejects table. What `earlier` has read is not read again. */
  constructor(
    table: IcebergTable,
    manifests: ManifestFile[],
    pending: RejectsEntry[],
    earlier?: SnapshotFiles,
  ) {
    this.#table = table;
    this.#leaves = leavesOf(currentSchema(table.metadata));
    this.#manifests = manifests.filter(listsData);
    for (const { manifest_path: path } of this.#manifests) {
      const files = earlier && earlier.#read.get(path);
      if (files) this.#read.set(path, files);
    }
    this.#queued = pending.flatMap((entry) => filesOfEntry(entry, table)).map((file) => this.#describe(file));
    this.#removed = removedBy(pending, table);
    if (!manifests.every(listsData))
      this.#deletedRows = (earlier && earlier.#deletedRows) ?? new DeletedRows();
  }

  /** This includes the files that the rejects queue is about to remove. */
  get fileCount(): number {
    return sum(this.#manifests, liveFileCount) + this.#queued.length;
  }

  /** How many rows a query finds. Unless some are deleted, the manifest list tells. */
  async rowCount(): Promise<number> {
    // A list that was written in Iceberg's first format may have no counts.
    const isCounted = (each: ManifestFile): boolean =>
      Number.isInteger(each.added_rows_count) && Number.isInteger(each.existing_rows_count);
    if (this.#deletedRows || this.#removed.size > 0 || !this.#manifests.every(isCounted))
      return remainingRows(await this.all());
    return sum(this.#manifests, liveRowCount) + remainingRows(this.#queued);
  }

  async all(): Promise<SnapshotFile[]> {
    const files = [];
    for await (const some of this.matching(() => true)) files.push(some);
    return files.flat();
  }

  /** Yields the files that pass the test, a manifest at a time and always in the same order. */
  async *matching(mayMatch: MayMatch): AsyncGenerator<SnapshotFile[]> {
    const specs = this.#table.metadata['partition-specs'];
    for (const manifest of this.#manifests) {
      const spec = specs.find((each) => each['spec-id'] === manifest.partition_spec_id);
      const columns = partitionBounds(manifest, spec, this.#leaves);
      if (!mayMatch({ rowCount: liveRowCount(manifest), columns })) continue;
      yield await this.#asSeen((await this.#filesOf(manifest)).filter(mayMatch));
    }
    yield await this.#asSeen(this.#queued.filter(mayMatch));
  }

  async #filesOf(manifest: ManifestFile): Promise<SnapshotFile[]> {
    const files =
      this.#read.get(manifest.manifest_path) ??
      (await liveFiles(this.#table, manifest)).map((file) => this.#describe(file));
    this.#read.set(manifest.manifest_path, files);
    return files;
  }

  async #asSeen(files: SnapshotFile[]): Promise<SnapshotFile[]> {
    if (files.length === 0) return files;
    const deletes = (this.#deletes ??= await this.#deletedRows?.of(this.#table));
    return files
      .filter(({ path }) => !this.#removed.has(path))
      .map((file) => (deletes?.has(file.path) ? { ...file, deletes: deletes.get(file.path) } : file));
  }

  #describe(file: DataFile): SnapshotFile {
    const hasImports = 'schema.name-mapping.default' in this.#table.metadata.properties;
    return {
      path: physicalPath(this.#table, file.file_path),
      rowCount: file.record_count,
      sizeBytes: file.file_size_in_bytes,
      columns: decodeStats(file, this.#leaves),
      ...(hasImports && begunAtMs(file.file_path) === undefined && { mayLackIds: true }),
    };
  }
}
