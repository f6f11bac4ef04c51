import { getOrCompute } from '../../base/collections.ts';
import type { Source, Table } from '../../model/plan.ts';
import { REJECT_COLUMNS } from '../../model/stored-columns.ts';
import {
  type FileLayout,
  type WrittenFile,
  removeFiles,
  type CreateWriter,
  type FileWriter,
} from '../../parquet/file-writer.ts';
import { type ErasureList, NO_ERASURES } from '../../tables/erasure/list.ts';
import type { FillCount } from '../../tables/fill-counts.ts';
import type { Publication } from '../../tables/outbox/records.ts';
import type { Undeclared } from '../../tables/undeclared.ts';
import { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { OutboxWriter } from '../publish/outbox-writer.ts';
import type { Screen } from './admission.ts';
import { erasureScreen } from './erasure-screen.ts';
import { FillCounter } from './fill-counter.ts';
import { rowBatchOf } from './step.ts';
import { TooOldScreen } from './too-old.ts';
import { UndeclaredFields } from './undeclared-fields.ts';

/** When the buffers hold this much, rows go to files before their commit is due. */
export const MAX_BUFFERED_BYTES = 48 * 2 ** 20;
const SIDES = ['rows', 'rejects'] as const;

/**
 * The buffers may grow by this much for each row group of the last spill, so that many partitions or tables
 * do not make tiny row groups.
 */
const ROW_GROUP_BYTES = 4 * 2 ** 20;
const MIN_BUFFERED_BYTES = 8 * 2 ** 20;

/** How much the buffers may hold after a spill that wrote so many row groups. */
export function bufferLimitAfter(rowGroups: number): number {
  return Math.min(Math.max(MIN_BUFFERED_BYTES, rowGroups * ROW_GROUP_BYTES), MAX_BUFFERED_BYTES);
}

/** A table, and where its files go. */
export interface WriteTarget {
  table: Table;
  rows: FileLayout;
  rejects: FileLayout;
  /** The columns of the UNIQUE key that the stored table has, which may differ from that of older mappings. */
  uniqueKey?: string[] | undefined;
  /** The stored table's period, which may be longer than that of older mappings. */
  retainedDays?: number | undefined;
  /** Set if the rows are to be published. */
  publication?: Publication | undefined;
  /** The warehouse's list of erasures. A commit is fenced if the table requires a later one. */
  erasures?: ErasureList | undefined;
}

/** A target for a dry run, to be used with the writer `writeNothing`. */
export function dryRunTarget(table: Table, erasures?: ErasureList): WriteTarget {
  const nowhere = { dataDir: '', fieldIds: [], partitionBy: [] };
  return { table, rows: nowhere, rejects: nowhere, erasures };
}

/** A table's rows and rejects since its last commit: in memory, or in files that no commit names yet. */
export class OpenBatch {
  readonly target: WriteTarget;
  readonly rows: ColumnBatch;
  readonly rejects = new ColumnBatch(REJECT_COLUMNS);
  /** What each row must pass on its way into the batch. */
  readonly screens: Screen[] = [];
  readonly outbox: OutboxWriter | undefined;
  /** The files that `finish` has completed. Those of the outbox are among `files`. */
  files: WrittenFile[] = [];
  rejectFiles: WrittenFile[] = [];
  readonly #writers: Record<'rows' | 'rejects', FileWriter>;
  readonly #undeclared = new Map<string, UndeclaredFields>();
  readonly #fills = new Map<string, FillCounter>();
  #screenedBy = 0;

  constructor(target: WriteTarget, createWriter: CreateWriter) {
    this.#writers = { rows: createWriter(target.rows), rejects: createWriter(target.rejects) };
    this.target = target;
    this.rows = rowBatchOf(target.table);
    const { retain } = target.table;
    if (retain)
      this.screens.push(new TooOldScreen({ ...retain, days: target.retainedDays ?? retain.days }, this.rows));
    this.outbox = target.publication && new OutboxWriter(target.publication, target.rows.dataDir, this.rows);
    if (this.outbox) this.screens.push(this.outbox);
    this.screenBy(target.erasures ?? NO_ERASURES);
  }

  /** Keeps out what a later list of erasures names. The batch must be empty, or its files would claim to have passed it. */
  screenBy(list: ErasureList): void {
    if (list.version <= this.#screenedBy) return;
    this.screens.splice(0, this.#screenedBy > 0 ? 1 : 0, erasureScreen(list, this.target.table, this.rows));
    this.#screenedBy = list.version;
  }

  get sizeBytes(): number {
    return this.rows.sizeBytes + this.rejects.sizeBytes + (this.outbox?.sizeBytes ?? 0);
  }

  undeclaredOf(source: string): UndeclaredFields {
    if (!this.#undeclared.has(source)) this.#undeclared.set(source, new UndeclaredFields(source));
    return this.#undeclared.get(source)!;
  }

  fillsOf(source: Source): FillCounter {
    return getOrCompute(
      this.#fills,
      source.name,
      () => new FillCounter(source, this.target.table, this.rows),
    );
  }

  /** What the events since the last call have shown of their producers. */
  takeObserved(): { fills: FillCount[]; undeclared: Undeclared[] } {
    // The fills go first, so that a new field is not last seen before the NULLs that came with it.
    return {
      fills: [...this.#fills.values()].flatMap((each) => each.take()),
      undeclared: [...this.#undeclared.values()].flatMap((each) => each.take()),
    };
  }

  /** Empties the batch, and deletes its files. */
  async discard(): Promise<void> {
    this.takeObserved();
    await this.outbox?.discard();
    for (const side of SIDES) {
      this[side].clear();
      await this.#writers[side].discard();
    }
    await removeFiles([...this.files.splice(0), ...this.rejectFiles.splice(0)]);
  }

  /** Moves what is in memory into files. Gives the number of row groups written. */
  async spill(): Promise<number> {
    let rowGroups = 0;
    await this.outbox?.spill();
    for (const side of SIDES) {
      rowGroups += await this.#writers[side].append(this[side]);
      this[side].clear();
    }
    return rowGroups;
  }

  /** Writes out the buffers and completes the open files, so that `files` and `rejectFiles` hold everything. */
  async finish(): Promise<void> {
    await this.spill();
    const finished = async (writer: {
      finish(): WrittenFile[] | Promise<WrittenFile[]>;
    }): Promise<WrittenFile[]> =>
      (await writer.finish()).map((file) => ({ ...file, screenedBy: this.#screenedBy }));
    this.files = this.files.concat(await finished(this.#writers.rows));
    if (this.outbox) this.files = this.files.concat(await finished(this.outbox));
    this.rejectFiles = this.rejectFiles.concat(await finished(this.#writers.rejects));
  }
}
