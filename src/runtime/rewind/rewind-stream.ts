// Sets one partition's or file's progress back to the cut, which is the offset where the table's rows end, and works
// out its counts there. Rows and rejects are counted in the data files. Ignored messages and tombstones leave no trace
// in those, so their counts are the committed ones less the messages that will be read again.
import { counted } from '../../base/wording.ts';
import { sum } from '../../base/collections.ts';
import { addCounts, noCounts } from '../../tables/progress.ts';
import { type OffsetSpan, outside, sizeOf, spanAt, within } from '../../model/offsets.ts';
import type { MarkedSpan } from '../../tables/marks.ts';
import type { Counts } from '../../tables/counts.ts';
import type { FileProgress, PartitionProgress, StreamProgress } from '../../tables/store.ts';
import { MAX_REPLAYS } from '../../tables/actions/replay.ts';
import { describeStream } from '../../sources/kafka/cluster.ts';
import { type MessageCursor, type Stream, streamKey } from '../../model/message.ts';
import { messageCount, rejectedCount } from '../pipeline/tally.ts';
import { marksAtCut, type SurveyedMarks, surveyMarks } from './rewind-marks.ts';
import type { SurveyedStream, Survey } from './survey.ts';

/** What Kafka still holds of a partition. */
export interface PartitionLog {
  /** The first offset that Kafka holds, or Infinity if the topic is gone. */
  earliest: number;
  /** Gives each message of the span that is still there to `take`, in order. */
  read(span: OffsetSpan, take: (message: MessageCursor) => Promise<void> | void): Promise<void>;
}

export interface RewindContext {
  survey: Survey;
  /** The ledger, by `streamKey`. */
  marks: Map<string, MarkedSpan[]>;
  /** Whether the main table lost commits. */
  lostCommits: boolean;
  /** Whether the rejects table lost commits. */
  lostRejects: boolean;
  /** The count of commits that the main table's current snapshot records, if it does. */
  snapshotCommits?: number | undefined;
  logOf: (stream: Stream) => Promise<PartitionLog>;
  /** Stores as a reject a message below the cut whose row or reject is gone. */
  reject: (stream: Stream, message: MessageCursor) => Promise<void>;
}

export interface Rewound<T> {
  progress: T;
  /** The cut. The stream's rejects from this offset on are removed. */
  offset: number;
  /** The changes to the ledger. */
  marks: MarkedSpan[];
  /** Describes the messages that cannot be read again. */
  losses: string[];
}

/** A stream's committed progress, in one form for partitions and files. */
interface CommittedStream extends OffsetSpan {
  stream: Stream;
  stored: SurveyedStream;
  counts: Counts;
  marks: SurveyedMarks;
  replays: OffsetSpan[];
  rebuiltAt: number | undefined;
}

/** Counts what lies at or above the cut, and so will be read again. */
type AboveCut = Pick<Counts, 'tombstones'> & { messages: number };

const spanOfOne = (offset: number): OffsetSpan => ({ from: offset, to: offset + 1 });

async function committedOf(
  { survey, marks }: RewindContext,
  stream: Stream,
  { counts, replays = [], rebuiltAt }: StreamProgress,
  stored: SurveyedStream,
  span: OffsetSpan,
): Promise<CommittedStream> {
  const surveyed = await surveyMarks(survey, stream, marks.get(streamKey(stream)) ?? []);
  return { stream, stored, counts, marks: surveyed, replays, rebuiltAt, ...span };
}

/** The runs of offsets that have no row, no reject, and no mark that says why. */
async function holesOf(
  { survey }: RewindContext,
  { stream, marks }: CommittedStream,
  span: OffsetSpan,
): Promise<OffsetSpan[]> {
  return outside(await survey.holes(stream, span), marks.skipped);
}

/** What expiry has noted of offsets that are to be read again does not hold for them any more. */
function prefixesBelow({ ages, closedTo }: StreamProgress, cut: number): Partial<StreamProgress> {
  return {
    ...(ages && { ages: ages.filter(({ offset }) => offset <= cut) }),
    ...(closedTo && { closedTo: Math.min(closedTo, cut) }),
  };
}

/** A rollback may have undone a rebuild or a replay. The rules then become unknown, so the next rebuild takes the stream. */
function rulesBelow(
  { rules, unreached }: StreamProgress,
  cut: number,
  { isUncorrected }: Damage,
): Partial<StreamProgress> {
  const kept = <T extends OffsetSpan>(spans: T[] | undefined): T[] | undefined =>
    spans && !isUncorrected ? within(spans, [{ from: 0, to: cut }]) : undefined;
  return { rules: kept(rules), unreached: kept(unreached), ...(isUncorrected && { rebuiltAt: undefined }) };
}

/** The cut where no snapshot records it: the first offset after the last row that has no reject either. */
async function firstMissing(context: RewindContext, committed: CommittedStream): Promise<number> {
  const { stored, counts, marks, from, to } = committed;
  if (stored.mapped - sizeOf(marks.returned) >= counts.mapped) return to;
  return (await holesOf(context, committed, { from: Math.max(from, stored.lastRow + 1), to }))[0]?.from ?? to;
}

interface Damage {
  /** The replays that the table still has. */
  replays: OffsetSpan[];
  /** Where, below the cut, messages may have lost their row or reject. */
  doubtful: OffsetSpan[];
  /** Whether a rebuild or a replay may have been undone. */
  isUncorrected: boolean;
}

/** A replay commits all of its rows or none, so either end shows whether it is still there, unless that is marked. */
async function isStanding(
  survey: Survey,
  { stream, marks }: CommittedStream,
  { from, to }: OffsetSpan,
): Promise<boolean> {
  return survey.hasRow(stream, spanOfOne(spanAt(marks.skipped, from) ? to - 1 : from));
}

/**
 * Whether any message of a lost replay may be without its reject. A hole in its span need not be one, since an ignored
 * message leaves a hole too.
 */
async function mayLackRejects(
  context: RewindContext,
  committed: CommittedStream,
  replay: OffsetSpan,
  cut: number,
): Promise<boolean> {
  const { stream, stored, counts, marks, to } = committed;
  const holes = await holesOf(context, committed, replay);
  if (spanAt(holes, replay.from) ?? spanAt(holes, replay.to - 1)) return true;
  if (holes.length === 0 || stored.mapped >= counts.mapped) return false;
  // A load makes rejects in the order of their offsets, so whatever brings back the last brings back the others.
  if (spanAt(marks.skipped, replay.to - 1)) return true;
  // A rebuild or a rewind makes them out of order. The counts show if those are gone, but only for the whole stream.
  if (cut < to) return context.lostRejects;
  const held = await context.survey.countsBelow(stream, to);
  return held.mapped + rejectedCount(held) - sizeOf(marks.returned) < counts.mapped + rejectedCount(counts);
}

/** Gives undefined if the stream needs no change. */
async function damageOf(
  context: RewindContext,
  committed: CommittedStream,
  cut: number,
): Promise<Damage | undefined> {
  const { survey, lostCommits, lostRejects, snapshotCommits = 0 } = context;
  const { stream, stored, counts, from, to, rebuiltAt = 0 } = committed;
  const damage: Damage = { replays: [], doubtful: [], isUncorrected: false };
  for (const replay of committed.replays.filter((each) => each.from < cut)) {
    if (await isStanding(survey, committed, replay)) damage.replays.push(replay);
    else if (await mayLackRejects(context, committed, replay, cut))
      damage.doubtful.push({ from: replay.from, to: Math.min(replay.to, cut) });
  }
  const lostUnlistedReplays = committed.replays.length === MAX_REPLAYS && damage.replays.length === 0;
  let lacksRejects = false;
  let hasExtraRejects = false;
  if (lostRejects) {
    const { rejected } = await survey.countsBelow(stream, to);
    const held: Record<string, number | undefined> = rejected;
    lacksRejects = Object.entries(counts.rejected).some(([reason, count]) => (held[reason] ?? 0) < count);
    // The rollback may have brought back rejects that a replay had counted as ignored.
    hasExtraRejects = rejectedCount({ ...counts, rejected }) > rejectedCount(counts);
  }
  const lostRebuild = lostCommits && rebuiltAt > snapshotCommits;
  // Rejects that the rebuild made into rows are now neither.
  const lacksRebuilt = lostRebuild && stored.mapped < counts.mapped;
  if ((lacksRejects || lostUnlistedReplays || lacksRebuilt) && from < cut)
    damage.doubtful = [{ from, to: cut }];

  const hasMisplacedReject = stored.firstMisplacedReject !== null && stored.firstMisplacedReject < to;
  // A lost replay leaves the counts wrong even where a rollback of the rejects table has brought its rejects back.
  const hasLostReplay = damage.replays.length < committed.replays.length;
  // A lost expiry or erasure brings back whole messages, or only some of a message's rows.
  const hasExtraRows =
    committed.marks.returned.length > 0 ||
    (committed.marks.all.length > 0 && (await survey.countsBelow(stream, to)).rows > counts.rows);
  damage.isUncorrected =
    lostRebuild || hasLostReplay || (lostRejects && rebuiltAt > 0) || damage.doubtful.length > 0;
  const hasWrongCounts = lostRebuild || hasLostReplay || hasExtraRejects || hasExtraRows;
  return cut < to || hasMisplacedReject || hasWrongCounts || damage.doubtful.length > 0 ? damage : undefined;
}

/**
 * The counts below the cut, and how many messages there are unaccounted for. `offsetCount` is how many offsets were
 * read below the cut.
 */
function countsAtCut(
  committed: Counts,
  held: Counts,
  later: AboveCut,
  offsetCount: number,
): { counts: Counts; missing: number } {
  const unstored = messageCount(committed) - committed.tombstones - later.messages - messageCount(held);
  const holes = Math.max(0, offsetCount - messageCount(held));
  const tombstones = Math.max(0, Math.min(committed.tombstones - later.tombstones, holes));
  const ignored = Math.max(0, Math.min(unstored, committed.ignored, holes - tombstones));
  return { counts: { ...held, ignored, tombstones }, missing: Math.max(0, unstored - committed.ignored) };
}

function lossesOf(what: string, missing: number, mayHaveLost: boolean): string[] {
  if (missing > 0)
    return [`${what}: ${counted(missing, 'message')} with no row or reject cannot be read again`];
  return mayHaveLost
    ? [`${what}: some messages may have lost their row or reject, and cannot be read again`]
    : [];
}

/** Stores as rejects the messages of these spans that Kafka has and the tables lack. Gives their number. */
async function refill(
  context: RewindContext,
  committed: CommittedStream,
  log: PartitionLog,
  spans: OffsetSpan[],
): Promise<number> {
  let count = 0;
  let done = 0;
  for (const span of spans.toSorted((a, b) => a.from - b.from)) {
    if (span.to <= done) continue;
    const holes = await holesOf(context, committed, { from: Math.max(span.from, done), to: span.to });
    done = span.to;
    if (holes.length === 0) continue;
    let at = 0;
    await log.read({ from: holes[0]!.from, to: holes.at(-1)!.to }, async (message) => {
      while (holes[at]!.to <= message.offset) at++;
      if (message.offset < holes[at]!.from || message.valueStart < 0) return;
      count++;
      await context.reject(committed.stream, message);
    });
  }
  return count;
}

/**
 * `snapshotOffset` is the next offset that the current snapshot records, if any. Gives undefined if nothing changes.
 */
export async function rewindPartition(
  context: RewindContext,
  progress: PartitionProgress,
  stored: SurveyedStream,
  snapshotOffset: number | undefined,
): Promise<Rewound<PartitionProgress> | undefined> {
  const { topicId, topic, partition, firstOffset: from, nextOffset: to } = progress;
  const stream = { id: topicId, name: topic, partition };
  const committed = await committedOf(context, stream, progress, stored, { from, to });
  const cut = context.lostCommits
    ? Math.min(to, snapshotOffset ?? (await firstMissing(context, committed)))
    : to;
  const damage = await damageOf(context, committed, cut);
  if (!damage) return undefined;

  const later = { messages: 0, tombstones: 0 };
  let held = { ...noCounts(), ...(await context.survey.countsBelow(stream, cut)) };
  let earliest = from;
  if (cut < to || damage.doubtful.length > 0) {
    const log = await context.logOf(stream);
    earliest = log.earliest;
    await log.read(
      { from: cut, to },
      ({ valueStart }) => void later[valueStart < 0 ? 'tombstones' : 'messages']++,
    );
    const refilled = await refill(context, committed, log, damage.doubtful);
    if (refilled > 0) held = addCounts(held, { ...noCounts(), rejected: { rolled_back: refilled } });
  }
  const gaps = (progress.gaps ?? []).filter((gap) => gap.to <= cut);
  const offsetCount = cut - from - sum(gaps, (gap) => gap.to - gap.from);
  const marked = marksAtCut(committed.marks, progress.counts, held, { cut, offsetCount });
  const { counts, missing } = countsAtCut(progress.counts, marked.held, later, offsetCount);
  const mayHaveLost = progress.counts.ignored > 0 && damage.doubtful.some((span) => span.from < earliest);

  const nextOffset = Math.max(cut, Math.min(earliest, to));
  let losses = lossesOf(describeStream(stream), missing, mayHaveLost);
  if (nextOffset > cut) {
    gaps.push({ from: cut, to: nextOffset });
    losses = [`${describeStream(stream)}: Kafka no longer holds offsets ${cut}..${nextOffset - 1}`];
  }
  return {
    progress: {
      ...progress,
      ...prefixesBelow(progress, cut),
      ...rulesBelow(progress, cut, damage),
      nextOffset,
      leaderEpoch: cut === to ? progress.leaderEpoch : undefined,
      gaps: gaps.length > 0 ? gaps : undefined,
      replays: damage.replays.length > 0 ? damage.replays : undefined,
      counts,
    },
    offset: cut,
    marks: marked.marks,
    losses,
  };
}

/** Gives undefined if nothing changes. */
export async function rewindFile(
  context: RewindContext,
  progress: FileProgress,
  stored: SurveyedStream,
): Promise<Rewound<FileProgress> | undefined> {
  const { snapshotCommits } = context;
  const { id, name } = progress;
  const to = progress.checkpoints.at(-1)!.records;
  const stream = { id, name, partition: 0 };
  const committed = await committedOf(context, stream, progress, stored, { from: 0, to });
  let { checkpoints } = progress;
  if (context.lostCommits && snapshotCommits !== undefined)
    checkpoints = checkpoints.filter(({ commit = 0 }) => commit <= snapshotCommits);
  if (context.lostCommits && (snapshotCommits === undefined || checkpoints.at(-1)?.commit === undefined)) {
    // A checkpoint was committed whole, so it is kept if none of its records is missing or any of its rows is left.
    const missing = await firstMissing(context, committed);
    checkpoints = checkpoints.filter(
      ({ records }, index, all) => records <= missing || (all[index - 1]?.records ?? 0) <= stored.lastRow,
    );
  }
  const cut = checkpoints.at(-1)?.records ?? 0;
  const damage = await damageOf(context, committed, cut);
  if (!damage) return undefined;

  const found = { ...noCounts(), ...(await context.survey.countsBelow(stream, cut)) };
  const { held, marks } = marksAtCut(committed.marks, progress.counts, found, { cut, offsetCount: cut });
  const { counts, missing } = countsAtCut(progress.counts, held, { messages: to - cut, tombstones: 0 }, cut);
  const mayHaveLost = progress.counts.ignored > 0 && damage.doubtful.length > 0;
  return {
    progress: {
      ...progress,
      ...prefixesBelow(progress, cut),
      ...rulesBelow(progress, cut, damage),
      checkpoints,
      replays: damage.replays.length > 0 ? damage.replays : undefined,
      // Every record of a file is counted, so those that are accepted as lost count as ignored.
      counts: { ...counts, ignored: cut - messageCount(held) },
    },
    offset: cut,
    marks,
    losses: lossesOf(name, missing, mayHaveLost),
  };
}
