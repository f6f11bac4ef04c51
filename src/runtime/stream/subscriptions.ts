// Which partitions feed which tables, and where each table stands in them.
import { readsTopic, namedTopics } from '../../compiler/topics.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey, type Stream, type Position } from '../../model/message.ts';
import type { Source, Table } from '../../model/plan.ts';
import { type KafkaClient, type Topic, streamsOf } from '../../sources/kafka/client.ts';
import type { Advance, PartitionProgress } from '../../tables/store.ts';
import type { SealedBatch } from '../pipeline/pipeline.ts';
import { gainedIdError } from '../../sources/kafka/cluster.ts';
import { idOfName } from '../../sources/kafka/protocol/metadata.ts';
import { topicList } from '../pipeline/table-topics.ts';
import { noCounts, partitionKey } from '../../tables/progress.ts';
import { deletedOffsetsText } from '../history/reload-losses.ts';
import type { RunContext, RunTable } from './context.ts';
import type { TablePosition } from './worker-protocol.ts';

export async function topicsOf(kafka: KafkaClient, sources: Source[]): Promise<Topic[]> {
  const all = await kafka.topics(
    sources.some(({ topics }) => topics && 'matching' in topics) ? undefined : namedTopics(sources),
  );
  return all.filter((topic) => sources.some((source) => readsTopic(source, topic.name)));
}

/** `ids` are those that the table has read the topic under. */
export function recreated(topic: string, table: string, ids: string[]): UserError {
  if (ids.includes(idOfName(topic))) return gainedIdError(topic);
  return new UserError(
    `topic ${topic} was deleted or created again since table ${table} began to read it, so its offsets mean something else now`,
    `check --brokers; to keep the table's rows and read the new topic from its beginning, start again with --accept-recreated ${topic}`,
  );
}

export function goneBackWarning(table: string): string {
  return `table ${table} has gone back, as after a restore; reading again from where it stands`;
}

/** Fills in the committed offsets. Each partition has one, since the store remembers its start even after a restore. */
function storedPositions<T extends Omit<TablePosition, 'offset'>>(
  partitions: PartitionProgress[],
  positions: T[],
): (T & TablePosition)[] {
  const stored = new Map(partitions.map((each) => [partitionKey(each), each]));
  return positions.map((position) => {
    const progress = stored.get(streamKey(position.stream));
    return { ...position, offset: progress?.nextOffset as number, leaderEpoch: progress?.leaderEpoch };
  });
}

/** Reads the committed offsets of positions in several tables. A table with no position is not loaded. */
export async function committedPositions<T extends TablePosition>(
  tables: RunTable[],
  positions: T[],
): Promise<T[]> {
  const ofTables = tables.map(async ({ table, store }) => {
    const own = positions.filter((position) => position.table === table.name);
    return own.length > 0 ? storedPositions(await store.partitions(), own) : [];
  });
  return (await Promise.all(ofTables)).flat();
}

export function advanceOf({ stream, ...range }: SealedBatch['ranges'][number]): Advance {
  return { kind: 'partition', topicId: stream.id, topic: stream.name, partition: stream.partition, ...range };
}

function sourceOf(table: Table, topic: string, sources: Source[]): Source | undefined {
  const [source, other] = sources.filter(
    (each) => table.sources.includes(each.name) && readsTopic(each, topic),
  );
  if (!other) return source;
  throw new UserError(
    `table ${table.name} would read topic ${topic} twice, through sources ${source!.name} and ${other.name}`,
    'leave the topic out of one of them',
  );
}

/** The topics that feed the table, each with its source. Throws unless they continue what the table has read. */
export function topicsFeeding(
  { sources, options }: Pick<RunContext, 'sources' | 'options'>,
  table: Table,
  topics: Topic[],
  stored: PartitionProgress[],
): { topic: Topic; source: Source }[] {
  const { acceptRecreated = [], acceptMoved = [] } = options;
  const feeding = topics.flatMap((topic) => {
    const source = sourceOf(table, topic.name, sources);
    return source ? [{ topic, source }] : [];
  });
  let hasReadAny = false;
  for (const { topic } of feeding) {
    const ids = stored.filter((each) => each.topic === topic.name).map((each) => each.topicId);
    if (ids.length === 0) continue;
    hasReadAny = true;
    // Once the new topic's start is in the table, it has been accepted.
    if (!ids.includes(topic.id) && !acceptRecreated.includes(topic.name))
      throw recreated(topic.name, table.name, ids);
  }
  if (hasReadAny || stored.length === 0 || feeding.length === 0 || acceptMoved.includes(table.name))
    return feeding;
  throw new UserError(
    `table ${table.name} has read ${topicList(stored.map(({ topic }) => topic))}, ` +
      `and of its sources' topics this Kafka has only ${topicList(feeding.map(({ topic }) => topic.name))}`,
    `check --brokers and --warehouse, or, if the table has moved, add --accept-moved ${table.name}`,
  );
}

/**
 * By `streamKey`, where an archive's tables began, or a table's archives. It begins no later than they did, so that an
 * archive has all of its tables' messages that Kafka still holds.
 */
async function sharedStartsOf({ tables }: RunContext, table: Table): Promise<Map<string, number>> {
  const feeds = ({ archives }: Table, { sources }: Table): boolean =>
    archives !== undefined && sources.includes(archives);
  const starts = new Map<string, number>();
  for (const other of tables.filter((each) => feeds(table, each.table) || feeds(each.table, table))) {
    for (const each of await other.store.partitions())
      starts.set(partitionKey(each), Math.min(each.firstOffset, starts.get(partitionKey(each)) ?? Infinity));
  }
  return starts;
}

/**
 * Where a table starts in partitions that it has not read. `cutShort` are the starts that retention has moved forward.
 */
async function startsOf(
  kafka: KafkaClient,
  streams: Stream[],
  start: Source['start'],
  sharedStarts: Map<string, number>,
): Promise<{ starts: Position[]; cutShort: Position[] }> {
  const offsets = await kafka.offsets(streams, start);
  const earliest = start === 'earliest' ? offsets : await kafka.offsets(streams, 'earliest');
  const starts: Position[] = streams.map((stream, index) => {
    const shared = Math.max(earliest[index]!, sharedStarts.get(streamKey(stream)) ?? Infinity);
    return { stream, offset: Math.min(offsets[index]!, shared) };
  });
  const isAtEarliest = ({ offset }: Position, index: number): boolean => offset <= earliest[index]!;
  for (const [index, each] of starts.entries()) {
    if (!isAtEarliest(each, index)) each.leaderEpoch = await kafka.epochBefore(each);
  }
  const cutShort = starts.filter((each, index) => each.offset > 0 && isAtEarliest(each, index));
  return { starts, cutShort: start === 'latest' ? [] : cutShort };
}

/**
 * The table's positions in these topics. A start is committed before anything is read, so that a restart cannot choose
 * a later one. START applies to what the first run finds, and partitions that appear later are read whole.
 */
export async function positionsOf(
  context: RunContext,
  { table, store }: RunTable,
  topics: Topic[],
  isFirstDiscovery: boolean,
): Promise<TablePosition[]> {
  const { kafka, warn } = context;
  for (;;) {
    const stored = await (isFirstDiscovery ? store.partitions() : store.recentPartitions());
    const known = new Set(stored.map(partitionKey));
    const positions: Omit<TablePosition, 'offset'>[] = [];
    const starts: Position[] = [];
    const cutShort: Position[] = [];
    for (const { topic, source } of topicsFeeding(context, table, topics, stored)) {
      const streams = streamsOf(topic);
      positions.push(...streams.map((stream) => ({ stream, source: source.name, table: table.name })));
      const unknown = streams.filter((stream) => !known.has(streamKey(stream)));
      if (unknown.length === 0) continue;
      const isFirst = isFirstDiscovery && !stored.some((each) => readsTopic(source, each.topic));
      const found = await startsOf(
        kafka,
        unknown,
        isFirst ? source.start : 'earliest',
        await sharedStartsOf(context, table),
      );
      starts.push(...found.starts);
      cutShort.push(...found.cutShort);
    }
    if (starts.length === 0) return storedPositions(stored, positions);
    // If another process got there first this is fenced, and the next turn finds its start.
    const outcome = await store.commit({
      advances: starts.map(({ stream, offset, leaderEpoch }) =>
        advanceOf({ stream, from: offset, to: offset, leaderEpoch, counts: noCounts() }),
      ),
      files: [],
      rejectFiles: [],
    });
    if (outcome !== 'fenced' && cutShort.length > 0) {
      const ranges = cutShort.map(({ stream, offset }) => ({ stream, from: 0, to: offset }));
      warn(`Kafka no longer holds ${deletedOffsetsText(ranges)}, so table ${table.name} begins without them`);
    }
  }
}
