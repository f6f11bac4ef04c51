// An audit's report, which `audit --format json` prints as it is, and the arithmetic of its offset ranges.
import type { OffsetSpan } from '../../model/offsets.ts';
import type { RemovedRows } from '../../tables/deletes/unaccepted.ts';
import type { MarkedSpan } from '../../tables/marks.ts';
import type { Counts } from '../../tables/counts.ts';
import type { StreamProgress } from '../../tables/store.ts';

/** Both ends are included. */
export interface OffsetRange {
  first: number;
  last: number;
}

export interface Offsets {
  count: number;
  /** The lowest ranges, up to `MAX_RANGES` of them. */
  ranges: OffsetRange[];
}

export interface AuditFinding {
  code:
    | 'doubled'
    | 'lost'
    | 'miscounted'
    | 'uncommitted'
    | 'not-in-kafka'
    | 'truncated'
    | 'removed'
    | 'duplicate-key';
  message: string;
  offsets: Offsets;
}

export interface Unverified extends OffsetRange {
  why: string;
}

/** A topic's partition, or an ingested file. */
export interface StreamAudit {
  kind: 'partition' | 'file';
  source: string;
  sourceId: string;
  partition: number;
  firstOffset: number;
  nextOffset: number;
  /** The committed counts. Null for a stream that has rows although the table's progress does not list it. */
  counts: Counts | null;
  /** Offsets that Kafka deleted before they were read, and that were accepted with --accept-gaps. */
  gaps: OffsetRange[];
  /** How many messages were compared with Kafka. */
  verified: number;
  unverified: Unverified[];
  findings: AuditFinding[];
}

export type StreamLedger = Pick<StreamProgress, 'closedTo' | 'overmarked'> & { marks: MarkedSpan[] };

export type CountedStream = StreamAudit & {
  counts: Counts;
  ledger: StreamLedger;
  leaderEpoch?: number | undefined;
};

export interface PublishingAudit {
  sent: number;
  unsent: number;
  /** How many of the records that were sent were found in Kafka, once each. */
  verified: number;
  unverified: string[];
  problems: string[];
}

export interface TableAudit {
  table: string;
  ok: boolean;
  onFlink: boolean;
  /** What another tool has rolled back. Only a table on Flink has this, since counts show it for the others. */
  rollbacks?: string[] | undefined;
  damagedFiles: { path: string; message: string }[];
  /** What other tools have removed, and nobody has accepted. Only the first streams have a finding for it. */
  removed?: RemovedRows | undefined;
  publishing?: PublishingAudit | undefined;
  /** What this audit accepted. */
  accepted?: RemovedRows | undefined;
  streams: StreamAudit[];
}

const MAX_RANGES = 100;

export function noOffsets(): Offsets {
  return { count: 0, ranges: [] };
}

/** The offsets of ranges that are in rising order. */
export function offsetsOf(ranges: OffsetRange[]): Offsets {
  const offsets = noOffsets();
  for (const { first, last } of ranges) addOffsets(offsets, first, last);
  return offsets;
}

export function offsetsIn(spans: OffsetSpan[]): Offsets {
  return offsetsOf(spans.map(({ from, to }) => ({ first: from, last: to - 1 })));
}

export function spanOf({ first, last }: OffsetRange): OffsetSpan {
  return { from: first, to: last + 1 };
}

/** Adds a range, which must lie above those already added. */
export function addOffsets(offsets: Offsets, first: number, last = first): void {
  offsets.count += last - first + 1;
  const previous = offsets.ranges.at(-1);
  if (previous?.last === first - 1) previous.last = last;
  else if (offsets.ranges.length < MAX_RANGES) offsets.ranges.push({ first, last });
}

/** What is left of the range once the holes, which are in rising order, are cut out. */
export function without(range: OffsetRange, holes: OffsetRange[]): OffsetRange[] {
  const left: OffsetRange[] = [];
  let { first } = range;
  for (const hole of holes) {
    left.push({ first, last: Math.min(range.last, hole.first - 1) });
    first = Math.max(first, hole.last + 1);
  }
  return [...left, { first, last: range.last }].filter((each) => each.first <= each.last);
}

/** The offsets that the table has read. */
export function readRanges({ firstOffset, nextOffset, gaps }: StreamAudit): OffsetRange[] {
  return without({ first: firstOffset, last: nextOffset - 1 }, gaps);
}
