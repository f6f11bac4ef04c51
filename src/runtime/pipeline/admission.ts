// The step, followed by the screens that decide which of its rows a table takes. Everything that stores rows goes
// through here. TEST and the library have no screens, since their outcomes depend on the mappings alone.
import type { CurrentMessage } from '../../decode/current-message.ts';
import type { DecoderOptions } from '../../decode/table-decoder.ts';
import type { Rejection } from '../../model/rejects.ts';
import type { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { setValue, structAt } from '../../parquet/buffers/column-values.ts';
import type { Mark, MissingRows } from '../../tables/marks.ts';
import { ArchiveStep } from './archive-step.ts';
import { Step, type StepOutcome } from './step.ts';

export type Outcome = StepOutcome | 'duplicate' | 'erased' | 'expired';

/** `erased` and a Rejection hold for the row's whole message. The other two take out only the row. */
export type Verdict = 'duplicate' | 'expired' | 'erased' | Rejection | undefined;

/** These methods run for every message or row, so they should not allocate. */
export interface Screen {
  /** Whether the message is erased, which is asked before it is decoded. */
  isErased?(message: CurrentMessage): boolean;
  /** Judges a row of the batch. A row that an earlier screen has taken out is not shown. */
  judge?(row: number, message: CurrentMessage): Verdict;
  /** Is asked last, of the rows that every screen has passed. So a row that is no duplicate is sure to stay. */
  isDuplicate?(row: number): boolean;
  /** Is told of a message whose rows have passed, and are the batch's last. */
  onStored?(rowCount: number, message: CurrentMessage): void;
}

export class Admission {
  readonly step: Step | ArchiveStep;
  /** The mark of the last message, if it needs one. */
  mark: Mark | undefined;
  readonly #batch: ColumnBatch;
  readonly #screens: Screen[];

  /** The screens are asked in order. The list may grow between two messages. */
  constructor(options: DecoderOptions, screens: Screen[]) {
    this.step = options.table.archives === undefined ? new Step(options) : new ArchiveStep(options);
    this.#batch = options.batch;
    this.#screens = screens;
  }

  /** Like the step's `take`. A number counts the rows that stay. */
  take(message: CurrentMessage): Outcome {
    if (this.#screens.length === 0) return this.step.take(message);
    this.mark = undefined;
    for (const screen of this.#screens) if (screen.isErased?.(message)) return (this.mark = 'erased');
    const firstRow = this.#batch.rowCount;
    const outcome = this.step.take(message);
    if (typeof outcome !== 'number' || outcome === 0) return outcome;
    const screened = this.#screenRows(firstRow, message);
    if (typeof screened === 'number')
      for (const screen of this.#screens) screen.onStored?.(screened, message);
    return screened;
  }

  #screenRows(firstRow: number, message: CurrentMessage): Outcome {
    const batch = this.#batch;
    const { rowCount } = batch;
    let dropped: Map<number, 'duplicate' | 'expired'> | undefined;
    for (const screen of this.#screens) {
      if (!screen.judge) continue;
      for (let row = firstRow; row < rowCount; row++) {
        const verdict = dropped?.has(row) ? undefined : screen.judge(row, message);
        if (verdict === undefined) continue;
        if (verdict === 'duplicate' || verdict === 'expired') {
          (dropped ??= new Map()).set(row, verdict);
          continue;
        }
        batch.truncate(firstRow);
        if (verdict === 'erased') this.mark = verdict;
        return verdict;
      }
    }
    for (const screen of this.#screens) {
      if (!screen.isDuplicate) continue;
      for (let row = firstRow; row < rowCount; row++)
        if (!dropped?.has(row) && screen.isDuplicate(row)) (dropped ??= new Map()).set(row, 'duplicate');
    }
    return dropped ? this.#drop(firstRow, dropped) : rowCount - firstRow;
  }

  /** A message that loses all its rows counts as expired if any of them is, and else as a duplicate. */
  #drop(firstRow: number, dropped: Map<number, 'duplicate' | 'expired'>): Outcome {
    const batch = this.#batch;
    const kept = [];
    for (let row = firstRow; row < batch.rowCount; row++)
      if (!dropped.has(row)) kept.push(structAt(batch.columns, row));
    batch.truncate(firstRow);
    for (const values of kept) {
      const row = batch.addRow();
      for (const column of batch.columns) setValue(column, row, values[column.name]!);
    }
    const missing: MissingRows = {};
    for (const why of dropped.values()) missing[`${why}Rows`] = (missing[`${why}Rows`] ?? 0) + 1;
    if (kept.length === 0) return (this.mark = missing.expiredRows ? 'expired' : 'duplicate');
    this.mark = missing;
    return kept.length;
  }
}
