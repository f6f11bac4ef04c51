// Finds what a replay would make of rejects, and leaves the warehouse as it is. The table follows the mappings only in
// memory. Under UNIQUE the new rows go to a temporary folder, since keys are compared between files.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { LiveFiles } from '../../iceberg/scan.ts';
import { applyUpdates } from '../../iceberg/spec/updates.ts';
import { type IcebergTable, readNewest } from '../../iceberg/table.ts';
import type { Table } from '../../model/plan.ts';
import { type CreateWriter, writeNothing, type WrittenFile } from '../../parquet/file-writer.ts';
import { parquetWriter } from '../../parquet/writer.ts';
import { asDefined, evolutionOf } from '../../tables/evolve.ts';
import { reloader } from '../../tables/format.ts';
import { definitionOf } from '../../tables/open.ts';
import { retainedDays } from '../../tables/period.ts';
import { layoutOf } from '../../tables/table-store.ts';
import { foreseeDuplicates, StoredKeys } from '../../tables/unique/key-check.ts';
import { KeyReader } from '../../tables/unique/key-reader.ts';
import { uniqueKeyOf } from '../../tables/unique/key.ts';
import type { LostRows } from '../../tables/unique/losses.ts';
import { dryRunTarget, type WriteTarget } from '../pipeline/open-batch.ts';

function evolved(stored: IcebergTable, table: Table): IcebergTable {
  return { ...stored, metadata: applyUpdates(stored.metadata, evolutionOf(stored, definitionOf(table)))! };
}

export class ReplayPreview {
  readonly target: WriteTarget;
  readonly #load: () => Promise<IcebergTable>;
  readonly #folder: string | undefined;
  readonly #keys = new StoredKeys(new LiveFiles());
  /** The rows that the replay would have committed by now. Their duplicates add no key, so they need not be taken out. */
  readonly #earlier: WrittenFile[] = [];

  /** Fails if the stored table cannot follow the mappings. */
  static async open(catalog: Catalog, stored: IcebergTable, table: Table): Promise<ReplayPreview> {
    const hasKey = uniqueKeyOf(evolved(stored, table)) !== undefined;
    const folder = hasKey ? await mkdtemp(join(tmpdir(), 'eventfold-replay-')) : undefined;
    return new ReplayPreview(catalog, stored, table, folder);
  }

  private constructor(catalog: Catalog, stored: IcebergTable, table: Table, folder: string | undefined) {
    const main = asDefined(evolved(stored, table), definitionOf(table));
    this.target = {
      ...dryRunTarget(table),
      rows: { dataDir: folder ?? '', fieldIds: layoutOf(main).fieldIds, partitionBy: [] },
      retainedDays: retainedDays(main, table.retain?.column),
    };
    this.#load = reloader(catalog, stored);
    this.#folder = folder;
  }

  readonly writer: CreateWriter = (layout) =>
    (this.#folder !== undefined && layout === this.target.rows ? parquetWriter : writeNothing)(layout);

  /** What the commit of these files would take out. Their rows count as stored from then on. */
  async lossesOf(files: WrittenFile[]): Promise<LostRows[]> {
    const losses = await this.#compare(files, (_, found) => found);
    this.#earlier.push(...files);
    return losses;
  }

  /** The `_index` of each row that the commit would take out. The files hold the rows of one message. */
  lostIndexesOf(files: WrittenFile[]): Promise<number[]> {
    return this.#compare(files, (reader, found) => (found.length > 0 ? reader.lostIndexes() : []));
  }

  async close(): Promise<void> {
    if (this.#folder !== undefined) await rm(this.#folder, { recursive: true, force: true });
  }

  async #compare<T>(
    files: WrittenFile[],
    resultOf: (reader: KeyReader, found: LostRows[]) => T[] | Promise<T[]>,
  ): Promise<T[]> {
    if (files.length === 0) return [];
    return readNewest(this.#load, async (newest) => {
      const table = evolved(newest, this.target.table);
      const reader = new KeyReader();
      try {
        const rows = { files, carried: this.#earlier };
        return await resultOf(reader, await foreseeDuplicates(reader, this.#keys, table, rows));
      } finally {
        await reader.close();
      }
    });
  }
}
