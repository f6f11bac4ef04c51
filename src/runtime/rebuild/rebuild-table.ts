// Rebuilds one stored table: plan chunks ─▶ stage each ─▶ settle it against the newest version ─▶ commit.
// A chunk is one commit. Under a new schema all chunks share one, and under UNIQUE too, since a message in one chunk may
// give up a key that a message in another then takes.
import type { LiveFile } from '../../iceberg/scan.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { sum } from '../../base/collections.ts';
import { UserError } from '../../model/errors.ts';
import type { Table } from '../../model/plan.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { foldDeletes } from '../../tables/maintenance/fold-deletes.ts';
import { nextGeneration } from '../../tables/replacement.ts';
import { SIDES } from '../../tables/table-pair.ts';
import { type Basis, filesIn, loadBasis } from './basis.ts';
import { type Chunk, chunkSize } from './chunks.ts';
import { commitSettlement } from './commit.ts';
import { type Consent, refusalOf } from './consent.ts';
import { addFindings, type Findings, noFindings } from './findings.ts';
import { type SettleOptions, Settlement } from './settle.ts';
import { type StagedChunk, Stager, type StagerOptions } from './stage.ts';

/**
 * Some messages as a table stores them, and as today's mappings make them. The new files hold every row of the messages
 * that were mapped again, and no others. The stored files hold others too. Origin columns pair the rows.
 */
export interface RowsPreview {
  table: Table;
  stored: { table: IcebergTable; files: LiveFile[] };
  mapped: { table: IcebergTable; files: WrittenFile[] };
}

export interface TableRebuildOptions extends Consent, SettleOptions, Omit<StagerOptions, 'onRead'> {
  /** In a dry run, is shown each chunk's rows. The new files are deleted afterwards. */
  onPreview?: ((preview: RowsPreview) => Promise<void>) | undefined;
  onProgress?: ((progress: { table: string; done: number; total: number }) => void) | undefined;
  notify: (text: string) => void;
  /** Stops the rebuild. What is committed stays. */
  signal?: AbortSignal | undefined;
}

const MAX_ATTEMPTS = 50;
/** A new schema follows a live run this often, before it asks the run to stop. */
const CATCH_UP_ROUNDS = 3;

export class TableRebuild {
  /** What has been committed. */
  readonly committed = noFindings();
  readonly #options: TableRebuildOptions;
  readonly #stager: Stager;
  readonly #progress = { done: 0, total: 0 };
  /** The chunks of each commit that `preview` has staged, and how it has settled the first. */
  #previewed: StagedChunk[][] | undefined;
  #firstSettlement: Settlement | undefined;
  /** The chunks whose files no commit can have taken. */
  readonly #unused = new Set<StagedChunk>();
  #hasEvolved = false;

  constructor(options: TableRebuildOptions) {
    this.#options = options;
    this.#stager = new Stager({ ...options, onRead: (messages) => this.#advance(messages) });
  }

  /** Maps everything and changes nothing. The files wait for `apply`, unless the rebuild is not to go ahead. */
  async preview(): Promise<Findings> {
    const { target, dryRun } = this.#options;
    const findings = noFindings();
    this.#previewed = [];
    for await (const group of this.#stageGroups()) {
      const settlement = await this.#settle(group);
      addFindings(findings, settlement.findings);
      const isKept = !dryRun && !refusalOf(target, findings, this.#options);
      if (isKept && this.#previewed.length === 0) this.#firstSettlement = settlement;
      else await this.#show(settlement).finally(() => settlement.discard());
      if (isKept) this.#previewed.push(group);
      else for (const chunk of group) await this.#discard(chunk);
    }
    return findings;
  }

  /** Commits what `preview` has staged, or else each chunk as soon as it is mapped. */
  async apply(): Promise<void> {
    for await (const group of this.#previewed ?? this.#stageGroups()) await this.#commit(group);
    if (!this.#options.target.hasMovedOn) await this.#evolve();
  }

  async close(): Promise<void> {
    await this.#firstSettlement?.discard();
    for (const chunk of this.#unused) await this.#discard(chunk);
    await this.#stager.close();
  }

  async *#stageGroups(): AsyncGenerator<StagedChunk[]> {
    const { target, selection } = this.#options;
    if (target.newSchema) {
      const group: StagedChunk[] = [];
      for (let round = 0; round <= CATCH_UP_ROUNDS; round++) await this.#stageRest(group);
      yield group;
    } else if (selection.hasKey) {
      const group: StagedChunk[] = [];
      await this.#stageRest(group);
      if (group.length > 0) yield group;
    } else for (const offsets of await this.#plan()) yield [await this.#stage(offsets)];
    await this.#stager.close();
  }

  async #stageRest(group: StagedChunk[]): Promise<void> {
    for (const offsets of await this.#plan()) group.push(await this.#stage(offsets));
  }

  async #plan(): Promise<Chunk[]> {
    const { pair } = this.#options;
    if (!(await this.#stager.hasWork(await pair.loadMain()))) return [];
    const chunks = await this.#withBasis((basis) => this.#stager.plan(basis));
    this.#progress.total += sum(chunks, chunkSize);
    return chunks;
  }

  async #stage(offsets: Chunk): Promise<StagedChunk> {
    const { done } = this.#progress;
    const chunk = await this.#withBasis((basis) => this.#stager.stage(basis, offsets));
    this.#unused.add(chunk);
    // An offset need not hold a message.
    this.#advance(done + chunkSize(offsets) - this.#progress.done);
    return chunk;
  }

  /** Maps the chunk again, in its place in the group. */
  async #restage(group: StagedChunk[], chunk: StagedChunk): Promise<void> {
    await this.#discard(chunk);
    await this.#stager.close();
    this.#progress.total += chunkSize(chunk.offsets);
    group[group.indexOf(chunk)] = await this.#stage(chunk.offsets);
  }

  async #settle(group: StagedChunk[]): Promise<Settlement> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const settlement = await this.#withBasis((basis) => Settlement.of(basis, group, this.#options));
      if (settlement.stale.length === 0) return settlement;
      for (const chunk of settlement.stale) await this.#restage(group, chunk);
    }
    throw this.#contended();
  }

  /** After a fence only the stored files are looked at again, unless what was mapped no longer holds. */
  async #commit(group: StagedChunk[]): Promise<void> {
    const { pair, target, signal } = this.#options;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      signal?.throwIfAborted();
      const settlement = this.#firstSettlement ?? (await this.#settle(group));
      this.#firstSettlement = undefined;
      if (!(await this.#makeReady(settlement))) continue;

      // After an error it is open whether the table names the files, so only a sweep may delete them.
      for (const chunk of group) this.#unused.delete(chunk);
      const outcome = await commitSettlement(settlement, { ...this.#options, planned: this.#stager.planned });
      if (outcome === 'committed') {
        addFindings(this.committed, settlement.findings);
        return settlement.discardUnused();
      }
      if (outcome === 'in doubt') {
        for (const chunk of [...group]) await this.#restage(group, chunk);
        continue;
      }
      for (const chunk of group) this.#unused.add(chunk);
      await settlement.discard();
      if (outcome === 'overtaken') await pair.commit((newest) => ({ properties: nextGeneration(newest) }));
      if (target.newSchema) await this.#stageRest(group);
    }
    throw this.#contended();
  }

  /** Gives false if a file that it needs has gone. */
  async #makeReady(settlement: Settlement): Promise<boolean> {
    try {
      const refusal = refusalOf(this.#options.target, settlement.findings, this.#options);
      if (refusal) throw refusal;
      await this.#evolve();
      await settlement.resolveFiles();
      return true;
    } catch (error) {
      await settlement.discard();
      if (await this.#isCurrent(settlement.basis)) throw error;
      return false;
    }
  }

  async #evolve(): Promise<void> {
    const { pair, target, notify } = this.#options;
    if (!this.#hasEvolved) await target.evolve(pair, notify);
    this.#hasEvolved = true;
  }

  /** Works on the newest version, and again on a newer one if a clean-up takes its files away meanwhile. */
  async #withBasis<T>(work: (basis: Basis) => Promise<T>): Promise<T> {
    const { pair, origins, dryRun, signal } = this.#options;
    for (let attempt = 1; ; attempt++) {
      if (!dryRun) await foldDeletes(pair, origins.data);
      const before = { main: await pair.files('main'), rejects: await pair.files('rejects') };
      try {
        return await work(await loadBasis(pair, origins));
      } catch (error) {
        if (signal?.aborted || attempt === MAX_ATTEMPTS || (await this.#isCurrent(before))) throw error;
      }
    }
  }

  async #isCurrent(stored: Record<'main' | 'rejects', { files: LiveFile[] }>): Promise<boolean> {
    for (const side of SIDES) {
      const live = new Set((await this.#options.pair.files(side)).files.map(({ path }) => path));
      if (!stored[side].files.every(({ path }) => live.has(path))) return false;
    }
    return true;
  }

  async #show({ basis, chunks, checked }: Settlement): Promise<void> {
    const { target, dryRun, onPreview } = this.#options;
    if (!dryRun || !onPreview) return;
    const ranges = [];
    for (const chunk of chunks) ranges.push(...(await chunk.read()).ranges);
    await onPreview({
      table: target.table,
      stored: { table: basis.main.table, files: filesIn(basis.main, ranges) },
      mapped: {
        table: target.tables.main,
        files: checked?.files ?? chunks.flatMap(({ files }) => files.main),
      },
    });
  }

  async #discard(chunk: StagedChunk): Promise<void> {
    if (this.#unused.delete(chunk)) await this.#stager.discard(chunk);
  }

  #advance(offsets: number): void {
    const { target, signal, onProgress } = this.#options;
    signal?.throwIfAborted();
    this.#progress.done += offsets;
    onProgress?.({ table: target.table.name, ...this.#progress });
  }

  #contended(): UserError {
    return new UserError(
      `other processes changed table ${this.#options.pair.name} under this rebuild ${MAX_ATTEMPTS} times`,
      'nothing is lost; rebuild again when they have finished',
    );
  }
}
