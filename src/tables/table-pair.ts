// A table and its rejects table, as one process changes them: loading, taking turns to commit, and the rejects queue.
import { sum } from '../base/collections.ts';
import type { Catalog } from '../iceberg/catalog/catalog.ts';
import { hasOnlyDeletes, type LiveFile, LiveFiles } from '../iceberg/scan.ts';
import { formatExactly } from '../iceberg/spec/metadata.ts';
import { type IcebergTable, isRemote, readNewest } from '../iceberg/table.ts';
import type { NewFile } from '../iceberg/transaction/manifests.ts';
import type { TransactionResult } from '../iceberg/transaction/transaction.ts';
import { UserError } from '../model/errors.ts';
import { begunAtMs } from '../parquet/file-names.ts';
import type { WrittenFile } from '../parquet/file-writer.ts';
import type { Action, ActionPlan, FileChanges } from './actions/action.ts';
import { applyPending } from './actions/apply-rejects.ts';
import { commitAction, type CommitTarget } from './actions/commit.ts';
import { loadMigrated } from './actions/migrate.ts';
import { type ErasureList, NO_ERASURES } from './erasure/list.ts';
import { erasuresFor, isScreenedTooEarly } from './erasure/state.ts';
import { isOnFlink, jsonProperty, PROPERTY, reloader, requireNotOnFlink } from './format.ts';
import { appliedBy, enqueue, outOfStep, queueOf, type RejectsQueue } from './rejects-queue.ts';
import { loadUnlessRolledBack, rollbackOf } from './rollback.ts';
import { StoredKeys } from './unique/key-check.ts';

export type Side = 'main' | 'rejects';
export const SIDES: readonly Side[] = ['main', 'rejects'];

/** With this much free space, a commit is taken to fit without measuring it. */
const AMPLE_BYTES = 64 * 2 ** 20;
/** About what a small commit writes besides the table's metadata. */
const MANIFESTS_BYTES = 48 * 1024;

/** How long a version of a remote table counts as recent. */
const RECENT_MS = 30_000;

/** Data files that were begun before this time may have been deleted as orphans. */
export function sweptBeforeMs(main: IcebergTable): number {
  return jsonProperty(main, PROPERTY.sweptBefore, 0);
}

/**
 * Fails if the table is older than the schema that files are written with, because it would give out those field ids
 * again.
 */
function requireSchemaOf(opened: IcebergTable, newest: IcebergTable): IcebergTable {
  const hasSchema = newest.metadata.schemas.some(
    (each) => each['schema-id'] >= opened.metadata['current-schema-id'],
  );
  const hasSpec = newest.metadata['last-partition-id'] >= opened.metadata['last-partition-id'];
  if (hasSchema && hasSpec) return newest;
  throw new UserError(
    `table ${newest.name} was restored from a copy that is older than its columns or its partitioning`,
    'start again, which brings the table up to the mappings',
  );
}

export class TablePair {
  readonly name: string;
  /** The versions that the pair was opened at. */
  readonly opened: Record<Side, IcebergTable>;
  readonly live = { main: new LiveFiles(), rejects: new LiveFiles() };
  readonly keys = new StoredKeys(this.live.main);
  /** Loads the newest version, and fails if it was rolled back, or handed over to Flink since it was opened. */
  readonly loadMain: () => Promise<IcebergTable>;
  readonly loadRejects: () => Promise<IcebergTable>;
  readonly catalog: Catalog;
  /** The warehouse's list of erasures, as it was last read. New rows and rejects are screened by it. */
  erasures = NO_ERASURES;
  readonly #allowsRollback: boolean;
  #despiteRollback: TablePair | undefined;
  #lastSweep: { cutOffMs: number; seenAtMs: number };
  /** The newest version that this process has loaded or committed. */
  lastSeenMain: IcebergTable;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #seen: { main: IcebergTable | undefined; atMs: number } | undefined;
  #flushTimer: NodeJS.Timeout | undefined;

  constructor(catalog: Catalog, main: IcebergTable, rejects: IcebergTable, { allowsRollback = false } = {}) {
    this.#allowsRollback = allowsRollback;
    this.name = main.name;
    this.opened = { main, rejects };
    this.lastSeenMain = main;
    this.catalog = catalog;
    this.#lastSweep = { cutOffMs: sweptBeforeMs(main), seenAtMs: Date.now() };
    const reload = reloader(catalog, main);
    this.loadMain = async () => {
      const newest = await (allowsRollback ? reload() : loadUnlessRolledBack(reload));
      if (!isOnFlink(main)) requireNotOnFlink(newest);
      this.#see(newest);
      return newest;
    };
    this.loadRejects = reloader(catalog, rejects);
  }

  /** The same tables for an erasure, which cannot wait for a rewind. Its commits leave a rollback as plain as it was. */
  get despiteRollback(): TablePair {
    if (this.#allowsRollback) return this;
    const { main, rejects } = this.opened;
    return (this.#despiteRollback ??= new TablePair(this.catalog, main, rejects, { allowsRollback: true }));
  }

  /** Brings `erasures` up to date. `main` is a version that was loaded before this call. */
  async readErasures(main?: IcebergTable): Promise<ErasureList> {
    return (this.erasures = await erasuresFor(this.catalog, main ?? (await this.loadMain())));
  }

  /** A version for those who only watch for changes. On a remote store it may lack the last half minute's commits. */
  async recentMain(): Promise<IcebergTable> {
    const { main, atMs = 0 } = this.#seen ?? {};
    return main && isRemote(main) && Math.abs(Date.now() - atMs) < RECENT_MS ? main : this.loadMain();
  }

  /** Gives a function that loads the newest version of either table, and fails if it was rolled back. */
  loader(side: Side): () => Promise<IcebergTable> {
    if (side === 'main') return this.loadMain;
    return this.#allowsRollback ? this.loadRejects : () => loadUnlessRolledBack(this.loadRejects);
  }

  /** Loads the newest version, and migrates it if need be: a copy in an earlier format may be restored at any time. */
  async migrated(side: Side): Promise<IcebergTable> {
    const load = this.loader(side);
    // A migration records the count of rows, which could hide a rollback.
    return loadMigrated(this.catalog, () => loadUnlessRolledBack(load), await load());
  }

  /** The newest version, and its data files. */
  files(side: Side): Promise<{ table: IcebergTable; files: LiveFile[] }> {
    return readNewest(this.loader(side), async (table) => ({
      table,
      files: await this.live[side].of(table),
    }));
  }

  /** Whether the newest version has all of these files, with no deletes in them but those of the `applied` files. */
  async holds(side: Side, paths: string[], applied?: string[]): Promise<boolean> {
    const files = await readNewest(this.loader(side), (table) => this.live[side].find(table, paths));
    return files !== undefined && hasOnlyDeletes(files, applied);
  }

  /**
   * Actions take turns, so that quick commits of batches cannot starve a slow one of maintenance. With `mayGuess`, the
   * plan may get the version of this process's last commit, so it must not change the other table.
   */
  commit<A extends Action>(
    plan: ActionPlan<A>,
    side: Side = 'main',
    { mayGuess = false } = {},
  ): Promise<TransactionResult<A>> {
    const target: CommitTarget = {
      catalog: this.catalog,
      load: async () => requireSchemaOf(this.opened[side], await this.migrated(side)),
      guess: mayGuess ? () => this.#lastCommitted(side) : undefined,
      keepsRollback: this.#allowsRollback,
      live: this.live[side],
      queueRejects: (main, changes) => this.#queueRejects(main, changes),
    };
    const result = this.#lastTurn.then(async () => {
      const done = await commitAction(target, plan);
      if (side === 'main' && done.committed) this.#see(this.catalog.lastCommitted?.(this.name));
      return done;
    });
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  /**
   * Whether a sweep has claimed any of this process's new files as an orphan, so that no commit may name it.
   * A file begun after the claim was seen is safe, so a wrong clock elsewhere costs one batch and no more.
   */
  mayBeSwept(main: IcebergTable, files: { path: string }[]): boolean {
    const cutOffMs = sweptBeforeMs(main);
    if (cutOffMs !== this.#lastSweep.cutOffMs) this.#lastSweep = { cutOffMs, seenAtMs: Date.now() };
    const safeFromMs = Math.min(cutOffMs, this.#lastSweep.seenAtMs + 1);
    return files.some(({ path }) => (begunAtMs(path) ?? Infinity) < safeFromMs);
  }

  /**
   * Whether a commit on this version may name these new files: neither a sweep nor a restore has taken them, and nothing
   * was erased since they were screened. If something was, `erasures` has it for the next try.
   */
  async mayCommit(main: IcebergTable, files: Pick<WrittenFile, 'path' | 'screenedBy'>[]): Promise<boolean> {
    if (isScreenedTooEarly(main, files)) {
      await this.readErasures(main);
      return false;
    }
    if (this.mayBeSwept(main, files)) return false;
    return files.length === 0 || ((await main.storage.hasAll?.(files.map(({ path }) => path))) ?? true);
  }

  /** Applies the entries that `main` has queued. `toQueue` is the files of the next entry, which get pinned. */
  async applyRejects(main: IcebergTable, toQueue: NewFile[] = []): Promise<void> {
    if (toQueue.length === 0) return applyPending(this.catalog, main, this.loadRejects);
    await this.#requireRoomForTwoCommits();
    await applyPending(this.catalog, main, () => this.migrated('rejects'), toQueue);
  }

  /** Applies all that is queued. A failure is dropped, because the next commit applies what stays queued. */
  async flushRejects(): Promise<void> {
    this.#cancelFlush();
    await Promise.allSettled([this.loadMain().then((main) => this.applyRejects(main))]);
  }

  /** Leaves the queue to the next commit with rejects, and flushes it only if none comes in time. */
  flushRejectsAfter(delayMs: number): void {
    this.#cancelFlush();
    this.#flushTimer = setTimeout(() => void this.flushRejects(), delayMs).unref();
  }

  get isFlushScheduled(): boolean {
    return this.#flushTimer !== undefined;
  }

  /** Undefined where a load would fail or might have rejects to pass on. */
  async #lastCommitted(side: Side): Promise<IcebergTable | undefined> {
    const opened = this.opened[side];
    const table = this.catalog.lastCommitted?.(opened.name);
    if (table?.metadata['table-uuid'] !== opened.metadata['table-uuid']) return undefined;
    if (isOnFlink(table) || queueOf(table).entries.length > 0 || (await rollbackOf(table))) return undefined;
    return requireSchemaOf(opened, table);
  }

  #see(main: IcebergTable | undefined): void {
    this.#seen = { main, atMs: Date.now() };
    if (main) this.lastSeenMain = main;
  }

  #cancelFlush(): void {
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
  }

  async #queueRejects(main: IcebergTable, changes: FileChanges): Promise<RejectsQueue | undefined> {
    if (changes.remove.length > 0) {
      // With the queue applied, the rejects table is as this version of the main one has it, or else the commit fails.
      await this.applyRejects(main);
      if (!(await this.holds('rejects', changes.remove, changes.removeDeletes))) return undefined;
    }
    await this.applyRejects(main, changes.add);

    // A rejects table that is ahead would pass over the entry. It is also ahead of a version that was just replaced.
    const rejects = await this.loadRejects();
    const isAheadOf = (version: IcebergTable): boolean => appliedBy(rejects) > queueOf(version).last;
    if (isAheadOf(main) && isAheadOf(await this.loadMain()))
      throw outOfStep(rejects, `is newer than table ${main.name}`);
    return enqueue(main, rejects, changes);
  }

  /** If the pin fitted on the disk and the commit after it did not, each attempt would use up more of what is left. */
  async #requireRoomForTwoCommits(): Promise<void> {
    const { storage, root } = this.opened.main;
    const freeBytes = (await storage.freeBytes?.(root)) ?? Infinity;
    if (freeBytes > AMPLE_BYTES) return;
    const tables = [await this.loadMain(), await this.loadRejects()];
    if (freeBytes >= sum(tables, ({ metadata }) => formatExactly(metadata).length + MANIFESTS_BYTES)) return;
    throw Object.assign(new Error('cannot use the warehouse: no space left on device'), { code: 'ENOSPC' });
  }
}
