// Commits batches to a table and its rejects table, and deletes the files of those that are fenced.
import type { Catalog } from '../iceberg/catalog/catalog.ts';
import { currentSchema } from '../iceberg/spec/metadata.ts';
import { dataFolder, discard, type IcebergTable, readNewest } from '../iceberg/table.ts';
import { DiskFull } from '../iceberg/transaction/transaction.ts';
import type { FileLayout, WrittenFile } from '../parquet/file-writer.ts';
import { type Action, describeFiles } from './actions/action.ts';
import type { DescribedBatch } from './actions/append.ts';
import { discriminatorsOf, fieldIdsOf, readDefinition } from './definition.ts';
import { requireFieldsOf } from './dropped-fields.ts';
import { requireNotOnFlink } from './format.ts';
import { allFiles, readSegments, type Segment } from './ingested-files.ts';
import { isOutboxFile, withRecords } from './outbox/actions.ts';
import { partitionKey, partitionsOf, startOf } from './progress.ts';
import { requireGenerationOf } from './replacement.ts';
import type { TableRules } from './rule-versions.ts';
import { smallFilesWarning } from './small-files-warning.ts';
import type { Advance, Batch, CommitOutcome, FileProgress, PartitionProgress } from './store.ts';
import { TablePair } from './table-pair.ts';
import { type CheckedAppend, planCheckedAppend } from './unique/append.ts';
import { KeyCheck } from './unique/key-check.ts';

interface WaitingBatch extends DescribedBatch {
  outboxFiles: WrittenFile[];
  /** Is given the advances as they were committed, or undefined if the batch was fenced. */
  resolve: (advances: Advance[] | undefined) => void;
  reject: (error: unknown) => void;
}

type Accepted = CheckedAppend<WaitingBatch>['accepted'];

type Appended = Action & { accepted: Accepted; rowFiles: WrittenFile[] };

const writtenOf = ({ batch, outboxFiles }: WaitingBatch): WrittenFile[] => [
  ...batch.files,
  ...batch.rejectFiles,
  ...outboxFiles,
];

const outboxFilesOf = (accepted: Accepted): WrittenFile[] =>
  [...accepted.keys()].flatMap(({ outboxFiles }) => outboxFiles);

export function layoutOf(table: IcebergTable): FileLayout {
  const { columns, partitionBy } = readDefinition(table);
  return {
    dataDir: dataFolder(table),
    fieldIds: fieldIdsOf(currentSchema(table.metadata)),
    partitionBy,
    discriminators: discriminatorsOf({ columns }),
  };
}

export class TableStore {
  readonly rows: FileLayout;
  readonly rejects: FileLayout;
  /** The two tables, for actions other than appends. */
  readonly pair: TablePair;
  /** The rules by which the batches are mapped, which each commit records. An archive has none. */
  rules: TableRules | undefined;
  /** The topic for which the batches have records. */
  publishTo: string | undefined;
  /** Files that a commit has taken, or may have. If their batch comes again it is fenced, but they must stay. */
  readonly #offered = new WeakSet<WrittenFile>();
  readonly #deleted = new WeakSet<WrittenFile>();
  readonly #waiting: WaitingBatch[] = [];
  /** Every partition that the table was seen to have, as it stood before its first message. */
  readonly #starts = new Map<string, PartitionProgress>();
  #committing = false;
  #maxRejectsDelayMs: number | undefined;
  #lastCommitHadRejects = false;
  #warnOfSmallFiles: ((message: string) => void) | undefined;
  #segments: Segment[] = [];

  constructor(catalog: Catalog, main: IcebergTable, rejects: IcebergTable) {
    this.rows = layoutOf(main);
    this.rejects = layoutOf(rejects);
    this.pair = new TablePair(catalog, main, rejects);
  }

  /** The progress at the newest commit. A partition that a restored table has forgotten stands at its start. */
  async partitions(): Promise<PartitionProgress[]> {
    return this.#partitionsOf(await this.#loadMain());
  }

  /** As `partitions`, at the version that `TablePair.recentMain` gives. */
  async recentPartitions(): Promise<PartitionProgress[]> {
    const main = await this.pair.recentMain();
    requireNotOnFlink(main);
    return this.#partitionsOf(main);
  }

  async files(): Promise<FileProgress[]> {
    return allFiles(await readNewest(this.#loadMain, (main) => this.#segmentsOf(main)));
  }

  /**
   * Batches that wait together go into one Iceberg commit, each fenced on its own.
   * A fenced batch's files are deleted. After an error, the same batch may be handed over again.
   * `onCommitted` is given the batch's advances, with any duplicates that the commit found in their counts.
   */
  commit(batch: Batch, onCommitted?: (advances: Advance[]) => void): Promise<CommitOutcome> {
    return new Promise((resolve, reject) => {
      for (const { from, to } of batch.advances) {
        if (!(from >= 0 && to >= from && Number.isSafeInteger(to)))
          throw new Error(`cannot advance from ${from} to ${to}`);
      }
      const rowFiles = batch.files.filter((file) => !isOutboxFile(file));
      // The batch's files follow the schemas that the pair was opened with.
      this.#waiting.push({
        batch: { ...batch, files: rowFiles },
        outboxFiles: batch.files.filter(isOutboxFile),
        files: describeFiles(this.pair.opened.main, rowFiles),
        rejectFiles: describeFiles(this.pair.opened.rejects, batch.rejectFiles),
        resolve(advances) {
          if (advances) onCommitted?.(advances);
          resolve(advances ? 'committed' : 'fenced');
        },
        reject,
      });
      if (!this.#committing) void this.#drain();
    });
  }

  /**
   * For a writer that commits at an interval. While every commit has rejects, each one's reach the rejects table with
   * the next commit, or after `maxDelayMs`, which halves that table's commits. eventfold's queries see them at once.
   * Call the returned function after the last commit.
   */
  deferRejects(maxDelayMs: number): () => Promise<void> {
    this.#maxRejectsDelayMs = maxDelayMs;
    return async () => {
      this.#maxRejectsDelayMs = undefined;
      if (this.pair.isFlushScheduled) await this.pair.flushRejects();
    };
  }

  /** Has `warn` called for the first commit that shows the partitioning to be too fine. */
  warnOfSmallFiles(warn: (message: string) => void): void {
    this.#warnOfSmallFiles = warn;
  }

  #checkFileSizes(files: WrittenFile[]): void {
    const warning = this.#warnOfSmallFiles && smallFilesWarning(this.pair.name, this.rows, files);
    if (!warning) return;
    this.#warnOfSmallFiles!(warning);
    this.#warnOfSmallFiles = undefined;
  }

  readonly #loadMain = async (): Promise<IcebergTable> => {
    const main = await this.pair.loadMain();
    requireNotOnFlink(main);
    return main;
  };

  /** A table that was restored from a copy may lack a partition, which must then be read again from the same start. */
  #partitionsOf(main: IcebergTable): PartitionProgress[] {
    const stored = new Map(partitionsOf(main).map((each) => [partitionKey(each), each]));
    this.#noteStarts([...stored.values()]);
    const forgotten = [...this.#starts].filter(([key]) => !stored.has(key));
    return [...stored.values(), ...forgotten.map(([, start]) => start)];
  }

  #noteStarts(partitions: PartitionProgress[]): void {
    for (const each of partitions) this.#starts.set(partitionKey(each), startOf(each));
  }

  async #segmentsOf(main: IcebergTable): Promise<Segment[]> {
    return (this.#segments = await readSegments(main, this.#segments));
  }

  async #drain(): Promise<void> {
    this.#committing = true;
    // Waiting here lets the batches that are handed over in the same tick share a commit.
    await Promise.resolve();
    while (this.#waiting.length > 0) {
      const group = this.#waiting.splice(0);
      const check = new KeyCheck(this.pair.keys);
      try {
        const accepted = await this.#commitGroup(group, check);
        for (const each of group) each.resolve(accepted.get(each));
      } catch (error) {
        if (error instanceof DiskFull) await this.#discard(group.flatMap(writtenOf), check);
        for (const each of group) each.reject(error);
      }
      for (const file of group.flatMap(writtenOf)) this.#offered.add(file);
    }
    this.#committing = false;
  }

  async #commitGroup(group: WaitingBatch[], check: KeyCheck): Promise<Accepted> {
    await this.pair.opened.main.storage.publish(group.flatMap(writtenOf).map(({ path }) => path));

    const hasFiles = group.some(({ batch }) => batch.advances.some((advance) => advance.kind === 'file'));
    const specId = this.pair.opened.main.metadata['default-spec-id'];
    let acceptedWithoutChange: Accepted = new Map();
    const plan = async (main: IcebergTable): Promise<Appended | undefined> => {
      requireNotOnFlink(main);
      requireGenerationOf(this.pair.opened.main, main);
      requireFieldsOf(this.pair.opened.main, main);
      const segments = hasFiles ? await this.#segmentsOf(main) : [];
      const areWhole = await Promise.all(group.map((each) => this.#canCommit(main, writtenOf(each))));
      const base = { main, partitions: this.#partitionsOf(main), segments, specId, rules: this.rules };
      const candidates = group.filter((_, index) => areWhole[index]);
      const { accepted, files, losses, action } = await planCheckedAppend(base, candidates, {
        opened: this.pair.opened.main,
        check,
      });
      acceptedWithoutChange = action ? new Map<WaitingBatch, Advance[]>() : accepted;
      const needs = [...accepted.keys()].flatMap(writtenOf).map(({ path }) => path);
      const records = { topic: this.publishTo, files: outboxFilesOf(accepted), losses, rowFiles: files };
      return action && withRecords({ ...action, needs, accepted, rowFiles: files }, main, records);
    };
    const mayGuess = group.every(({ batch }) => batch.rejectFiles.length === 0);
    const { committed, inDoubt } = await this.pair.commit(plan, 'main', { mayGuess });
    const accepted = committed?.accepted ?? acceptedWithoutChange;

    // The outcome is settled, so nothing below may throw and hide it.
    const rejectFiles = [...accepted.keys()].flatMap(({ batch }) => batch.rejectFiles);
    const added = [...(committed?.rowFiles ?? []), ...rejectFiles, ...outboxFilesOf(accepted)];
    for (const file of added) this.#offered.add(file);
    if (committed) {
      this.#noteStarts(committed.progress!.partitions);
      this.#checkFileSizes(committed.rowFiles);
      await this.#passOnRejects(rejectFiles.length > 0);
    }
    if (!inDoubt) await this.#discard(group.flatMap(writtenOf), check, added);
    return accepted;
  }

  async #passOnRejects(hasRejects: boolean): Promise<void> {
    const delayMs = this.#lastCommitHadRejects ? this.#maxRejectsDelayMs : undefined;
    this.#lastCommitHadRejects = hasRejects;
    if (!hasRejects) return;
    if (delayMs === undefined) await this.pair.flushRejects();
    else this.pair.flushRejectsAfter(delayMs);
  }

  /** Deletes the batches' files and the check's, except those that this commit or an earlier one may have taken. */
  async #discard(files: WrittenFile[], check: KeyCheck, added: WrittenFile[] = []): Promise<void> {
    await check.discardUnused(added, { table: this.pair.opened.main, files: [] });
    const unused = files.filter((file) => !this.#offered.has(file));
    for (const file of unused) this.#deleted.add(file);
    const paths = unused.map(({ path }) => path);
    // Each table takes only the paths that are inside it.
    for (const table of Object.values(this.pair.opened)) await discard(table, paths);
  }

  async #canCommit(main: IcebergTable, files: WrittenFile[]): Promise<boolean> {
    return !files.some((file) => this.#deleted.has(file)) && this.pair.mayCommit(main, files);
  }
}
