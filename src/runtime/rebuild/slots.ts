// A chunk keeps what it knows of its messages in typed arrays, with a slot for each offset. So it costs a few bytes a
// message, however the types and the outcomes are mixed.
import type { OffsetSpan } from '../../model/offsets.ts';
import { REJECT_REASONS, type RejectReason } from '../../model/rejects.ts';
import type { OutcomeName } from '../diff/report.ts';

/** Offsets of one stream, whose slots begin at `firstSlot`. */
export interface SlotRange extends OffsetSpan {
  id: string;
  partition: number;
  firstSlot: number;
}

/** The states from `rows` on are outcomes, and mean that the rebuild takes the message. */
export const STATE = {
  /** No message came: there is none at this offset, or it cannot be read again. */
  unread: 0,
  /** A tombstone, or a message that no rebuild may read. */
  closed: 1,
  /** The message's time is outside the filter. */
  outsideTimes: 2,
  /** The message's schema is not known, so neither is whether it has the type that was asked for. */
  undecided: 3,
  /** The message stays as it is. */
  kept: 4,
  rows: 5,
  ignored: 6,
  duplicate: 7,
  expired: 8,
  erased: 9,
  /** Each reason has a state, in the order of REJECT_REASONS. */
  rejected: 10,
} as const;

const OUTCOMES: OutcomeName[] = ['rows', 'ignored', 'duplicate', 'expired', 'erased', 'rejected'];

export const isTaken = (state: number): boolean => state >= STATE.rows;

export const outcomeName = (state: number): OutcomeName =>
  OUTCOMES[Math.min(state, STATE.rejected) - STATE.rows]!;

export const rejectedState = (reason: RejectReason): number =>
  STATE.rejected + REJECT_REASONS.indexOf(reason);

export const reasonOf = (state: number): RejectReason => REJECT_REASONS[state - STATE.rejected]!;

/** The slots of these offsets of the range. */
export function slotsOf(range: SlotRange, { from, to }: OffsetSpan = range): [start: number, end: number] {
  return [range.firstSlot + from - range.from, range.firstSlot + to - range.from];
}

export const slotCountOf = (ranges: SlotRange[]): number =>
  ranges.length > 0 ? slotsOf(ranges.at(-1)!)[1] : 0;

export const offsetAt = (range: SlotRange, slot: number): number => range.from + slot - range.firstSlot;
