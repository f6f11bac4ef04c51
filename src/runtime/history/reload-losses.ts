// Works out what a table would lose if it were loaded again from Kafka, for every message that advises a reload.
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type { KafkaAccess } from '../../model/access.ts';
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import { partitionsOf } from '../../tables/progress.ts';
import type { OffsetSpan } from '../../model/offsets.ts';
import type { PartitionProgress } from '../../tables/store.ts';
import { connectKafka, type KafkaClient } from '../../sources/kafka/client.ts';
import { describeStream } from '../../sources/kafka/cluster.ts';
import { LogTruncated } from '../../sources/kafka/truncation.ts';
import type { Position, Stream } from '../../model/message.ts';
import { topicList } from '../pipeline/table-topics.ts';
import type { StatusOptions } from '../status/report.ts';

const KAFKA_TIMEOUT_MS = 10_000;
const MAX_NAMED_RANGES = 10;

type DeletedOffsets = OffsetSpan & { stream: Stream };
type ReloadSettings = Pick<StatusOptions, 'warehouse' | 'brokers' | 'kafkaAccess'>;

export function positionOf(progress: PartitionProgress): Position {
  const { topicId: id, topic: name, partition, nextOffset: offset, leaderEpoch } = progress;
  return { stream: { id, name, partition }, offset, leaderEpoch };
}

export function deletedOffsetsText(ranges: DeletedOffsets[]): string {
  const named = ranges
    .slice(0, MAX_NAMED_RANGES)
    .map(({ stream, from, to }) => `offsets ${from}..${to - 1} of ${describeStream(stream)}`);
  const rest = ranges.slice(MAX_NAMED_RANGES);
  const restOffsets = rest.reduce((sum, { from, to }) => sum + to - from, 0);
  if (rest.length > 0)
    named.push(`${counted(restOffsets, 'offset')} of ${counted(rest.length, 'other partition')}`);
  return named.join(' and ');
}

/** Says in sentences which of the offsets that a table has read are gone from Kafka. */
export async function describeReloadLosses(kafka: KafkaClient, stored: PartitionProgress[]): Promise<string> {
  const read = stored.filter(({ firstOffset, nextOffset }) => nextOffset > firstOffset);
  const topics = (await kafka.topics(read.map(({ topic }) => topic))).filter(({ id }) =>
    read.some(({ topicId }) => topicId === id),
  );
  const existing = read.filter(({ topicId }) => topics.some(({ id }) => id === topicId));
  const streams = existing.map((each) => positionOf(each).stream);
  const starts = await kafka.offsets(streams, 'earliest');
  const startOf = new Map(existing.map((each, index) => [each, starts[index]!]));
  const losses = await kafka.losses(existing.map(positionOf));
  const lossOf = new Map(existing.map((each, index) => [each, losses[index]]));
  const ranges = read.flatMap((each) => {
    const { stream, offset: end } = positionOf(each);
    const heldFrom = Math.max(each.firstOffset, Math.min(end, startOf.get(each) ?? end));
    const loss = lossOf.get(each);
    const heldTo = loss instanceof LogTruncated ? Math.max(heldFrom, loss.divergesAt) : end;
    return [
      { stream, from: each.firstOffset, to: heldFrom },
      { stream, from: heldTo, to: end },
    ].filter(({ from, to }) => from < to);
  });
  const compacted = [];
  for (const { name } of topics) if (await kafka.isCompacted(name)) compacted.push(name);

  const sentences = [
    ranges.length > 0 &&
      `Kafka no longer holds ${deletedOffsetsText(ranges)}, so a reload would lose their rows.`,
    compacted.length > 0 &&
      `Compaction may have removed messages of ${topicList(compacted)} that the table has read.`,
  ].filter(Boolean);
  const held = sentences.join(' ') || 'Kafka still holds every offset that the table has read.';
  return `${held} A reload reads the mappings' topics from their START, and no ingested file.`;
}

/** Calls `ask` with a client of its own. Throws a UserError if Kafka does not answer in time. */
export async function withKafkaBriefly<T>(
  brokers: string[],
  kafkaAccess: KafkaAccess | undefined,
  ask: (kafka: KafkaClient) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(KAFKA_TIMEOUT_MS);
  let kafka: KafkaClient | undefined;
  signal.addEventListener('abort', () => void kafka?.close());
  try {
    kafka = await connectKafka({ brokers, kafkaAccess, warn() {}, signal });
    return await ask(kafka);
  } catch (error) {
    throw signal.aborted ? new UserError(`Kafka gave no answer in ${KAFKA_TIMEOUT_MS / 1000} s`) : error;
  } finally {
    await kafka?.close();
  }
}

async function reloadCaution(
  { brokers = [], kafkaAccess }: ReloadSettings,
  stored: PartitionProgress[],
): Promise<string> {
  const caution = 'A reload gets only what Kafka still holds';
  if (brokers.length === 0) return `${caution}: add --brokers to see which offsets are gone.`;
  try {
    return await withKafkaBriefly(brokers, kafkaAccess, (kafka) => describeReloadLosses(kafka, stored));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `${caution}, and Kafka did not say which offsets are gone.`;
  }
}

/**
 * Adds the losses to the help of an error that advises reloading a table from Kafka. Gives any other error as it is.
 */
export async function withReloadLosses(error: unknown, settings: ReloadSettings): Promise<unknown> {
  if (!(error instanceof UserError) || error.reloadedTable === undefined) return error;
  let stored: PartitionProgress[];
  try {
    const table = await openCatalog(settings.warehouse).load(error.reloadedTable);
    stored = table ? partitionsOf(table) : [];
  } catch {
    // The table is too damaged to read, which the error already says. The reload's first run will report the gaps.
    return error;
  }
  if (stored.length === 0) return error;
  const help = `${error.help!.replace(/\.$/, '')}. ${await reloadCaution(settings, stored)}`;
  return new UserError(error.message, help, { cause: error.cause });
}
