import type { Catalog } from '../iceberg/catalog/catalog.ts';
import { type LiveFile, LiveFiles } from '../iceberg/live-files.ts';
import { type IcebergTable, readNewest } from '../iceberg/table.ts';
import { type Change, type Result, transact } from '../iceberg/transaction.ts';
import { requireNotOnFlink } from './flink-mark.ts';
import { reloader } from './format.ts';
import { requireNoRollback } from './progress.ts';
import { applyPending } from './rejects-queue.ts';

export type Side = 'main' | 'rejects';

/** A table and its rejects table, as one process changes them. */
export class TablePair {
  readonly name: string;
  readonly live = { main: new LiveFiles(), rejects: new LiveFiles() };
  /** Fails if the table may no longer be written to. */
  readonly loadMain: () => Promise<IcebergTable>;
  readonly loadRejects: () => Promise<IcebergTable>;
  readonly #catalog: Catalog;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(catalog: Catalog, main: IcebergTable, rejects: IcebergTable) {
    this.name = main.name;
    this.#catalog = catalog;
    const reload = reloader(catalog, main);
    this.loadMain = async () => {
      const newest = await reload();
      requireNotOnFlink(newest);
      requireNoRollback(newest);
      return newest;
    };
    this.loadRejects = reloader(catalog, rejects);
  }

  loader(side: Side): () => Promise<IcebergTable> {
    return side === 'main' ? this.loadMain : this.loadRejects;
  }

  /** The newest version, and its data files. */
  files(side: Side): Promise<{ table: IcebergTable; files: LiveFile[] }> {
    return readNewest(this.loader(side), async (table) => ({
      table,
      files: await this.live[side].of(table),
    }));
  }

  /** Whether the newest version has all of these files. */
  async holds(side: Side, paths: string[]): Promise<boolean> {
    return (await readNewest(this.loader(side), (table) => this.live[side].find(table, paths))) !== undefined;
  }

  /** Changes take turns, so that quick commits of batches cannot starve a slow one of maintenance. */
  change<T extends Change>(
    plan: (table: IcebergTable) => Promise<T | undefined>,
    side: Side = 'main',
  ): Promise<Result<T>> {
    const result = this.#lastTurn.then(() => transact(this.#catalog, { load: this.loader(side), plan }));
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  applyRejects(main: IcebergTable): Promise<void> {
    return applyPending(this.#catalog, main, this.loadRejects);
  }
}
