// Works out the correction that puts staged chunks in the place of what one version of the table stores.
import { groupBy, sum } from '../../base/collections.ts';
import { partitionKeyOf } from '../../iceberg/delete-index.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { discard, type IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import type { Rewrite } from '../../tables/actions/rewrite.ts';
import { rowCountOf } from '../../tables/file-groups.ts';
import { mergeOf } from '../../tables/maintenance/plan-merges.ts';
import { type Side, type TablePair, SIDES } from '../../tables/table-pair.ts';
import { type Checked, KeyCheck, type NewRows } from '../../tables/unique/key-check.ts';
import type { Basis } from './basis.ts';
import { Comparison, type ComparisonOptions } from './compare.ts';
import type { Findings } from './findings.ts';
import type { MappedChunk } from './map-chunk.ts';
import type { StagedChunk } from './stage.ts';
import type { RebuildTarget } from './target.ts';

export interface SettleOptions extends Omit<ComparisonOptions, 'basis' | 'losses'> {
  pair: TablePair;
  target: RebuildTarget;
}

/** Files of one partition that lose rows are written again together, up to this many rows or files. */
const MAX_MERGED_ROWS = 1_000_000;
const MAX_MERGED_FILES = 200;

function mergesOf(files: LiveFile[]): LiveFile[][] {
  const partitionOf = ({ manifest, file }: LiveFile): string => partitionKeyOf(manifest, file.partition);
  const merges: LiveFile[][] = [];
  for (const alike of groupBy(files, partitionOf).values()) {
    merges.push([]);
    for (const file of alike) {
      const last = merges.at(-1)!;
      const isFull = last.length === MAX_MERGED_FILES || rowCountOf([...last, file]) > MAX_MERGED_ROWS;
      if (last.length > 0 && isFull) merges.push([file]);
      else last.push(file);
    }
  }
  return merges;
}

export class Settlement {
  readonly basis: Basis;
  readonly chunks: StagedChunk[];
  /** The chunks that must be mapped again, because the table has changed. With any, nothing else here holds. */
  readonly stale: StagedChunk[] = [];
  comparison: Comparison;
  /** Set by `resolveFiles`: the stored files that go, and what stays of their rows. */
  rewrites: Record<Side, Rewrite> | undefined;
  /** Set by `resolveFiles`: the new rows, without those that UNIQUE leaves out. */
  checked: Checked | undefined;
  readonly #options: SettleOptions;
  readonly #check: KeyCheck;

  /** Compares the chunks with what is stored. Under UNIQUE, the findings need the files to be resolved too. */
  static async of(basis: Basis, chunks: StagedChunk[], options: SettleOptions): Promise<Settlement> {
    const settlement = new Settlement(basis, chunks, options);
    for (const chunk of chunks) {
      // A doubt may also pass: a correction that came between the looks at the two tables makes rejects seem missing.
      const hasOtherDoubts = [...chunk.offsets.keys()].some(
        (key) => basis.doubted.has(key) !== chunk.doubted.has(key),
      );
      const mayCommit = await options.pair.mayCommit(basis.main.table, [
        ...chunk.files.main,
        ...chunk.files.rejects,
        ...chunk.records,
      ]);
      if (hasOtherDoubts || !mayCommit || !(await settlement.comparison.add(await chunk.read())))
        settlement.stale.push(chunk);
    }
    if (settlement.stale.length === 0 && options.selection.hasKey) await settlement.resolveFiles();
    return settlement;
  }

  private constructor(basis: Basis, chunks: StagedChunk[], options: SettleOptions) {
    this.basis = basis;
    this.chunks = chunks;
    this.comparison = new Comparison({ ...options, basis });
    this.#options = options;
    this.#check = new KeyCheck(options.pair.keys);
  }

  get findings(): Findings {
    const { findings, replacedRows } = this.comparison;
    if (!this.#options.target.newSchema) return findings;
    const { files } = this.basis.main;
    return {
      ...findings,
      foreignRows: rowCountOf(files) - sum(files, ({ path }) => replacedRows.get(path) ?? 0),
    };
  }

  /** Writes what stays of the files that lose only some rows, and takes the duplicates out of the new ones. */
  async resolveFiles(): Promise<void> {
    if (this.rewrites) return;
    const { main, rejects } = this.basis;
    this.rewrites = {
      main: { table: main.table, add: [], remove: [] },
      rejects: { table: rejects.table, add: [], remove: [] },
    };
    try {
      await this.#rewriteFiles(this.rewrites);
      this.checked = await this.checkKeys(main.table);
      if (this.checked.losses.length === 0) return;
      this.comparison = new Comparison({ ...this.#options, basis: this.basis, losses: this.checked.losses });
      for (const chunk of this.chunks) await this.comparison.add(await chunk.read());
    } catch (error) {
      await this.discard();
      throw error;
    }
  }

  /** A later call costs only what has been added to the table since. */
  checkKeys(newest: IcebergTable): Promise<Checked> {
    const { target } = this.#options;
    const rows: NewRows = {
      table: target.tables.main,
      files: this.chunks.flatMap(({ files }) => files.main),
      streams: [],
      replaced: this.rewrites!.main.remove,
      carried: this.rewrites!.main.add,
      // The basis may be from before the table followed the mappings.
      redefines: target.newSchema !== undefined || newest === this.basis.main.table,
    };
    return this.#check.against(newest, rows);
  }

  /** Deletes the files that this has written, and leaves the chunks'. */
  async discard(): Promise<void> {
    for (const { table, add } of Object.values(this.rewrites ?? {}))
      await discard(
        table,
        add.map(({ path }) => path),
      );
    await this.#check.discardUnused([], { table: this.basis.main.table, files: [] });
  }

  /** After the commit, deletes the files of new rows that were written again without duplicates. */
  discardUnused(): Promise<void> {
    const files = this.chunks.flatMap((chunk) => chunk.files.main);
    return this.#check.discardUnused(this.checked!.files, { table: this.basis.main.table, files });
  }

  async #rewriteFiles(rewrites: Record<Side, Rewrite>): Promise<void> {
    const { origins, target } = this.#options;
    const replacedIn = ({ path }: LiveFile): number => this.comparison.replacedRows.get(path) ?? 0;
    let hasChosen = false;
    for (const side of SIDES) {
      const { table, files } = this.basis[side];
      const losesAll = side === 'main' && target.newSchema !== undefined;
      const touched = files.filter((file) => losesAll || replacedIn(file) > 0);
      rewrites[side].remove = touched.map(({ path }) => path);
      const partly = losesAll ? [] : touched.filter((live) => replacedIn(live) < live.file.record_count);
      if (partly.length > 0 && !hasChosen) await origins.choose(this.#readChunks());
      hasChosen ||= partly.length > 0;
      for (const merge of mergesOf(partly)) {
        const { specId, partition } = mergeOf(table, merge);
        const file = await origins.withoutChosen(
          table,
          merge.map(({ path }) => path),
        );
        rewrites[side].add.push({ ...file, specId, partition });
        if (file.rowCount === rowCountOf(merge) - sum(merge, replacedIn)) continue;
        const help = 'run eventfold audit to find what is damaged';
        throw new UserError(`the files of ${table.name} do not hold the rows that its manifests count`, help);
      }
      await table.storage.publish(rewrites[side].add.map(({ path }) => path));
    }
  }

  async *#readChunks(): AsyncGenerator<MappedChunk> {
    for (const chunk of this.chunks) yield await chunk.read();
  }
}
