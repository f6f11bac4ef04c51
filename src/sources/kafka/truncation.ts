// Tells whether a partition's log is still the one that a position was read from (KIP-320). After an unclean
// election or a restore, a log can be cut back and grow past the position again, so that no fetch is out of range.
// The leader notices if the fetch names the leader epoch of the batch that was read last.
import { groupBy } from '../../base/collections.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey, type Position, type Stream } from '../../model/message.ts';
import { formatAddress } from './address.ts';
import { describeStream, topicNames, type Cluster } from './cluster.ts';
import { firstBatchOf } from './log/batch.ts';
import { timestampAt } from './log/segments.ts';
import { findOffsets, OffsetsExpired } from './offsets.ts';
import type { FetchedPartition, FetchResponse } from './protocol/fetch.ts';
import { ERROR_CODE, Outage, brokerError } from './retry.ts';

/** A broker still sends one whole batch, of the first partition that has any. */
const NO_DATA = { maxWaitMs: 0, maxBytes: 1, maxPartitionBytes: 1 };

/** Kafka has lost messages that were read, and gives their offsets to others. */
export class LogTruncated extends UserError {
  /** The first offset that is known to be affected. */
  readonly divergesAt: number;

  constructor({ stream, offset }: Position, divergesAt: number, evidence: string) {
    super(
      `offsets ${divergesAt}..${offset - 1} of ${describeStream(stream)} were read before, but ${evidence}`,
      'Kafka has lost them, as after an unclean leader election or a restore, and will reuse their offsets: ' +
        'give the table a new name, to load what Kafka holds',
    );
    this.divergesAt = divergesAt;
  }
}

/** The leader has no record of the position's epoch, and nothing is lost. The fetch succeeds without the epoch. */
export class UnrecordedEpoch extends Outage {}

type Probed = FetchedPartition & Pick<FetchResponse, 'hasComparedEpochs'>;

/** Makes a fetch for as little data as possible. Each position must be in a different partition. */
async function probe(cluster: Cluster, positions: Position[]): Promise<Probed[]> {
  const answers = new Map<Position, Probed>();
  const byLeader = groupBy(positions, ({ stream }) => formatAddress(cluster.leaderOf(stream)));
  const requests = [...byLeader.values()].map(async (ofLeader) => {
    const asked = ofLeader.map((position) => cluster.withLeaderEpoch(position));
    const response = await cluster.fetch(cluster.leaderOf(ofLeader[0]!.stream), asked, NO_DATA);
    for (const position of ofLeader)
      answers.set(position, {
        ...answerFor(position, response),
        hasComparedEpochs: response.hasComparedEpochs,
      });
  });
  await Promise.all(requests);
  return positions.map((position) => answers.get(position)!);
}

/** Throws if the response says nothing of the position's partition. */
export function answerFor({ stream }: Position, response: FetchResponse): FetchedPartition {
  const answer = response.of(stream);
  if (answer) return answer;
  if (response.errorCode !== 0) throw brokerError(response.errorCode, describeStream(stream));
  // A broker that is enforcing a quota answers with no partitions.
  throw new Outage(`Kafka is holding back ${describeStream(stream)}, as it does over a quota`);
}

/** The log's bytes from the batch that holds the offset before the position. Undefined if that offset has expired. */
async function bytesBefore(cluster: Cluster, { stream, offset }: Position): Promise<Buffer | undefined> {
  if (offset === 0) return undefined;
  const before = { stream, offset: offset - 1 };
  const answer = (await probe(cluster, [before]))[0]!;
  if (answer.errorCode === ERROR_CODE.offsetOutOfRange) return undefined;
  if (isRefused(answer)) throw await explainRefusal(cluster, before, answer);
  return answer.bytes;
}

/** The leader epoch of the batch that holds the offset before the position. Undefined if the log has none there. */
export async function epochBefore(cluster: Cluster, position: Position): Promise<number | undefined> {
  const bytes = await bytesBefore(cluster, position);
  const batch = bytes && firstBatchOf(bytes);
  return batch && batch.baseOffset < position.offset ? batch.leaderEpoch : undefined;
}

/** The timestamp of the record before the position. Undefined if the log has none there. */
export async function timestampBefore(cluster: Cluster, position: Position): Promise<number | undefined> {
  const bytes = await bytesBefore(cluster, position);
  return bytes && timestampAt(position.stream, position.offset - 1, bytes);
}

export function anotherMessageAt(stream: Stream, offset: number): LogTruncated {
  const evidence = 'Kafka has another message there, as when a topic is created again';
  return new LogTruncated({ stream, offset: offset + 1 }, offset, evidence);
}

export function isRefused({ errorCode, divergesAt }: FetchedPartition): boolean {
  return errorCode !== 0 || divergesAt !== undefined;
}

/** Finds why the broker refused a fetch, and which messages are missing. Resetting the offset would hide their loss. */
export async function explainRefusal(
  cluster: Cluster,
  position: Position,
  { errorCode, divergesAt }: FetchedPartition,
): Promise<Error> {
  const { stream, offset } = position;
  if (divergesAt !== undefined) {
    return divergesAt < offset
      ? new LogTruncated(position, divergesAt, 'its leader no longer has them')
      : compareEpochs(cluster, position);
  }
  if (errorCode === ERROR_CODE.offsetOutOfRange) return explainOutOfRange(cluster, position);
  if (errorCode === ERROR_CODE.unknownLeaderEpoch) return explainOlderLeader(cluster, position);
  // The leader has heard of an election that the broker which gave the metadata has not.
  if (errorCode === ERROR_CODE.fencedLeaderEpoch) cluster.preferBroker(cluster.leaderOf(stream));
  return brokerError(errorCode, describeStream(stream));
}

/** Compaction too can leave a log with no trace of an epoch, so the batch itself decides. */
export async function compareEpochs(cluster: Cluster, position: Position): Promise<Error> {
  const found = await epochBefore(cluster, position);
  if (found === undefined || found === position.leaderEpoch)
    return new UnrecordedEpoch(`Kafka does not know the last epoch of ${describeStream(position.stream)}`);
  return new LogTruncated(
    position,
    position.offset - 1,
    'its leader has another message there, and may have others at earlier offsets',
  );
}

/**
 * A broker that is cut off from the controller has a short log too, so a loss is certain only if every broker answered.
 */
function suspected(loss: LogTruncated, allAnswered: boolean): Error {
  if (allAnswered) return loss;
  return new Outage(`${loss.message}; a broker that does not answer may be its true leader`);
}

async function explainOlderLeader(cluster: Cluster, position: Position): Promise<Error> {
  const { stream, offset, leaderEpoch = -1 } = position;
  const allAnswered = await cluster.refreshFromAll([stream.name]);
  const current = cluster.epochOf(stream);
  if (current >= leaderEpoch) return brokerError(ERROR_CODE.unknownLeaderEpoch, describeStream(stream));
  const evidence = `its leader is at epoch ${current}, from before they were written in epoch ${leaderEpoch}`;
  const [end = 0] = await findOffsets(cluster, [stream], 'latest');
  return suspected(new LogTruncated(position, Math.min(end, offset - 1), evidence), allAnswered);
}

async function explainOutOfRange(cluster: Cluster, position: Position): Promise<Error> {
  const { stream, offset, leaderEpoch } = position;
  const refusedIn = cluster.epochOf(stream);
  const allAnswered = await cluster.refreshFromAll([stream.name]);
  const transient = new Outage(`offset ${offset} of ${describeStream(stream)} was out of range`);
  if (cluster.epochOf(stream) !== refusedIn) return transient;
  const [earliest = 0] = await findOffsets(cluster, [stream], 'earliest');
  if (offset < earliest) return new OffsetsExpired(position, earliest);
  const [end = 0] = await findOffsets(cluster, [stream], 'latest');
  // Kafka also holds `latest` back for an open transaction, but then it would have served this fetch.
  if (offset > end)
    return suspected(new LogTruncated(position, end, `its log now ends at ${end}`), allAnswered);
  return leaderEpoch === undefined ? transient : compareEpochs(cluster, position);
}

export type OffsetLoss = LogTruncated | OffsetsExpired;

/** For each position, the loss that stops a reader there, if any. Several positions may be in one partition. */
export async function findLosses(
  cluster: Cluster,
  positions: Position[],
): Promise<(OffsetLoss | undefined)[]> {
  await cluster.refreshFromAll(topicNames(positions.map(({ stream }) => stream)));
  const losses = new Map<Position, OffsetLoss>();
  const byStream = [...groupBy(positions, ({ stream }) => streamKey(stream)).values()];
  while (byStream.some((left) => left.length > 0)) {
    const round = byStream.flatMap((left) => left.pop() ?? []);
    for (const [index, answer] of (await probe(cluster, round)).entries()) {
      const position = round[index]!;
      if (!isRefused(answer) && (answer.hasComparedEpochs || position.leaderEpoch === undefined)) continue;
      const error = await (isRefused(answer)
        ? explainRefusal(cluster, position, answer)
        : compareEpochs(cluster, position));
      if (error instanceof LogTruncated || error instanceof OffsetsExpired) losses.set(position, error);
      else if (!(error instanceof UnrecordedEpoch)) throw error;
    }
  }
  return positions.map((position) => losses.get(position));
}
