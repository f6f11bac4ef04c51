// Decides what a table takes from an archive that is ahead of it, and cuts that into batches.
import { type OffsetSpan, offsetSetOf, spanAt, within } from '../../model/offsets.ts';
import { OffsetsExpired } from '../../sources/kafka/offsets.ts';
import { countMark, type MarkedSpan, overlay } from '../../tables/marks.ts';
import { noCounts } from '../../tables/progress.ts';
import type { Counts } from '../../tables/counts.ts';
import type { Advance, FileProgress, KindCounts, PartitionProgress } from '../../tables/store.ts';
import type { LocatedRange, MissingSpan } from './messages.ts';

/** A batch has about this many offsets, which is the work that a kill or a fence wastes. */
const BATCH_OFFSETS = 2_000_000;
/** Streams share a batch, since they share the archive's files. */
const STREAMS_IN_A_BATCH = 32;

/** The offsets of one stream that a table is to take. */
export interface Backlog extends OffsetSpan {
  range: LocatedRange;
  /** Where the archive stands. */
  archived: PartitionProgress | FileProgress;
  /** Whether the table has no start in the partition yet. */
  isNew: boolean;
}

/** A backlog's share of one batch. A `gap` follows the messages. */
export interface BacklogPart extends Backlog {
  gap?: OffsetSpan | undefined;
}

/** Compaction takes only messages that later ones replace, which a table never counts as a loss. */
const isLost = ({ kafka }: MissingSpan): boolean => kafka !== 'compacted';
const isGap = (span: MissingSpan): boolean => isLost(span) && span.archive === 'not archived';

/**
 * Narrows a backlog to what can be taken, which may be nothing. A new table begins at the first message that is to be
 * had. One that would lose messages at its position needs `acceptGaps`, as it does without an archive.
 */
export function narrowed(backlog: Backlog, acceptGaps: boolean): Backlog {
  const { range, isNew } = backlog;
  const { from, to } = backlog;
  const lostAtStart = spanAt(offsetSetOf(range.missing.filter(isLost)), from);
  // A file that the archive has lost whole is left for an ingest, which would otherwise take it as loaded.
  if (range.kind === 'file') return lostAtStart?.to === to ? { ...backlog, to: from } : backlog;
  // Kafka may still hold what the archive lacks, so a job without brokers stops there.
  const unknown = range.missing.find(({ kafka }) => kafka === 'no brokers');
  if (unknown) return { ...backlog, to: unknown.from };
  if (!lostAtStart) return backlog;
  if (isNew) return { ...backlog, from: lostAtStart.to };
  if (!acceptGaps) throw new OffsetsExpired({ stream: range.stream, offset: from }, lostAtStart.to);
  const gap: MissingSpan = { ...lostAtStart, archive: 'not archived', kafka: 'deleted' };
  const missing = [gap, ...range.missing.filter((span) => span.from >= gap.to)];
  return { ...backlog, range: { ...range, missing } };
}

function firstPart(backlog: Backlog, offsets: number): BacklogPart {
  const { range, archived, from } = backlog;
  let to = Math.min(backlog.to, from + offsets);
  // A file is recognised by the hash of its records so far, which the archive has only where it committed.
  if ('checkpoints' in archived)
    return { ...backlog, to: archived.checkpoints.find(({ records }) => records >= to)!.records };
  // A table that stopped just before lost messages would take them for a new loss when it goes on.
  for (let lost; to < backlog.to && (lost = spanAt(range.missing, to));) to = lost.to;
  const [gap] = within(range.missing.filter(isGap), [{ from, to }]);
  return { ...backlog, to: gap?.from ?? to, gap: gap && { from: gap.from, to: gap.to } };
}

export function* batchesOf(backlogs: Backlog[]): Generator<BacklogPart[]> {
  const left = backlogs.filter(({ from, to }) => from < to);
  while (left.length > 0) {
    const share = Math.ceil(BATCH_OFFSETS / Math.min(left.length, STREAMS_IN_A_BATCH));
    const parts: BacklogPart[] = [];
    const rests: Backlog[] = [];
    for (let size = 0; size < BATCH_OFFSETS && parts.length < left.length;) {
      const backlog = left[parts.length]!;
      const part = firstPart(backlog, share);
      const from = part.gap?.to ?? part.to;
      if (from < backlog.to) rests.push({ ...backlog, from, isNew: false });
      parts.push(part);
      size += part.to - part.from;
    }
    left.splice(0, parts.length, ...rests);
    yield parts;
  }
}

/** The advances that commit a part. `read` is what became of its messages; those that could not be read again are added. */
export function advancesOf(
  part: BacklogPart,
  read: { counts: Counts; marks: MarkedSpan[]; kinds?: KindCounts },
): Advance[] {
  const { range, archived, from, to, gap } = part;
  const marked = (spans: OffsetSpan[], mark: 'erased' | 'expired'): MarkedSpan[] =>
    within(spans, [{ from, to }]).map((span) => ({ from: span.from, to: span.to, mark }));
  const unread = overlay(marked(range.erased, 'erased'), marked(range.missing.filter(isLost), 'expired'));
  const counts = { ...read.counts };
  for (const span of unread) countMark(counts, span.mark!, span.to - span.from);
  const marks = overlay(read.marks, unread);
  const taken = { from, to, counts, kinds: read.kinds, ...(marks.length > 0 && { marks }) };
  if ('checkpoints' in archived) {
    const { id, head, name, checkpoints } = archived;
    const { hash } = checkpoints.find(({ records }) => records === to)!;
    return [{ kind: 'file', id, head, name, hash, ...taken }];
  }
  const { topicId, topic, partition } = archived;
  const stream = { kind: 'partition', topicId, topic, partition } as const;
  const leaderEpoch = to === archived.nextOffset ? archived.leaderEpoch : undefined;
  return [
    ...(part.isNew ? [{ ...stream, from, to: from, counts: noCounts() }] : []),
    ...(from < to ? [{ ...stream, ...taken, leaderEpoch }] : []),
    ...(gap ? [{ ...stream, ...gap, isGap: true, counts: noCounts() }] : []),
  ];
}
