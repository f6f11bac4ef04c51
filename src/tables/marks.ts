// A mark says what became of a message where neither the table's rows nor its rejects show it.
import { type OffsetSpan, outside } from '../model/offsets.ts';
import type { Counts } from './counts.ts';

/** Why a message has no rows and no reject, if it was not ignored. `removed` means by another tool. */
export type Skip = 'duplicate' | 'erased' | 'expired' | 'removed';

/** How many rows are missing from a message that still has others. */
export type MissingRows = Pick<Counts, 'duplicateRows' | 'expiredRows' | 'removedRows'>;

export type Mark = Skip | MissingRows;

/** A `mark` of null takes an earlier one away. */
export interface MarkedSpan extends OffsetSpan {
  mark: Mark | null;
}

/** The marks of one stream, in rising order of offsets. */
export interface StreamMarks {
  id: string;
  partition: number;
  marks: MarkedSpan[];
}

const COUNT_OF_SKIP = {
  duplicate: 'duplicates',
  erased: 'erased',
  expired: 'expired',
  removed: 'removed',
} as const;
export const MISSING_ROWS = ['duplicateRows', 'expiredRows', 'removedRows'] as const;

/** Whether the messages have left the table for good, so that no rebuild may read them. */
export function isGone({ mark }: MarkedSpan): boolean {
  return mark === 'erased' || mark === 'expired' || mark === 'removed';
}

function isSameMark(a: Mark | null, b: Mark | null): boolean {
  if (a === null || b === null || typeof a === 'string' || typeof b === 'string') return a === b;
  return MISSING_ROWS.every((name) => (a[name] ?? 0) === (b[name] ?? 0));
}

/** Marks offsets above those that are marked so far. */
export function addMark(marks: MarkedSpan[], from: number, to: number, mark: Mark | null): void {
  const last = marks.at(-1);
  if (last?.to === from && isSameMark(last.mark, mark)) last.to = to;
  else marks.push({ from, to, mark });
}

/** Both lists as one, in which the newer marks hold. */
export function overlay(older: MarkedSpan[], newer: MarkedSpan[]): MarkedSpan[] {
  const marks: MarkedSpan[] = [];
  const sorted = outside(older, newer)
    .concat(newer)
    .sort((a, b) => a.from - b.from);
  for (const { from, to, mark } of sorted) addMark(marks, from, to, mark);
  return marks;
}

/** Counts the mark of so many messages. A negative number takes it back. */
export function countMark(counts: Counts, mark: Mark, messages = 1): void {
  if (typeof mark === 'string') counts[COUNT_OF_SKIP[mark]] = (counts[COUNT_OF_SKIP[mark]] ?? 0) + messages;
  else
    for (const name of MISSING_ROWS)
      if (mark[name]) counts[name] = (counts[name] ?? 0) + mark[name] * messages;
}

/** The counts that marks account for. */
export const MARKED_COUNTS = ['duplicates', 'erased', 'expired', 'removed', ...MISSING_ROWS] as const;

/** Whether the messages, or some of their rows, are duplicates. */
export const isDuplicate = ({ mark }: MarkedSpan): boolean =>
  mark === 'duplicate' || (typeof mark === 'object' && (mark?.duplicateRows ?? 0) > 0);
