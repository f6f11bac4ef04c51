// Brings a table up to its sources' archives: one that was added later, or has fallen behind Kafka's retention. The
// messages go through the pipeline and are appended like any others, so the work is fenced and can be stopped at any time.
import { getOrCompute, groupBy } from '../../base/collections.ts';
import { counted, grouped } from '../../base/wording.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { UserError } from '../../model/errors.ts';
import { type Stream } from '../../model/message.ts';
import { within, sizeOf } from '../../model/offsets.ts';
import type { Source } from '../../model/plan.ts';
import { removeFiles } from '../../parquet/file-writer.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { describeStream } from '../../sources/kafka/cluster.ts';
import { archivedSource } from '../../tables/format.ts';
import { overlay } from '../../tables/marks.ts';
import { totalCounts, totalKinds, partitionKey } from '../../tables/progress.ts';
import type { Advance, PartitionProgress } from '../../tables/store.ts';
import { type OpenTable, targetOf } from '../pipeline/open-tables.ts';
import { Pipeline, type SealedBatch } from '../pipeline/pipeline.ts';
import { addTally, messageCount, type Tally } from '../pipeline/tally.ts';
import { advancesOf, type Backlog, type BacklogPart, batchesOf, narrowed } from './backlog.ts';
import type { Decoding } from './decoding.ts';
import { type MessagesOptions, StoredMessages } from './messages.ts';

/** Each way of reading a file has a pipeline, with buffers of its own. */
const MAX_PIPELINES = 8;
const PROGRESS_LINE_EVERY_MS = 10_000;

export interface CatchUpOptions extends Omit<MessagesOptions, 'table'> {
  acceptGaps?: boolean | undefined;
  /** Stops the work, and drops the batch that is under way. */
  signal?: AbortSignal | undefined;
  /** Is told of the start, and now and then of the progress unless `onProgress` is given. */
  log?: ((text: string) => void) | undefined;
  /** Is told of messages that cannot be read again. */
  warn?: ((text: string) => void) | undefined;
  onProgress?: ((share: number) => void) | undefined;
  onCommit?: ((tally: Tally) => void) | undefined;
}

type Wanted = Omit<Backlog, 'range'> & { stream: Stream };

/** Where the table is to begin reading a partition from the archive. Undefined if it can as well read Kafka. */
async function startIn(
  { topicId: id, topic: name, partition, firstOffset }: PartitionProgress,
  own: PartitionProgress | undefined,
  source: Source,
  kafka: KafkaClient | undefined,
): Promise<number | undefined> {
  const [topic] = (await kafka?.topics([name])) ?? [];
  if (!kafka || topic?.id !== id) return own?.nextOffset ?? firstOffset;
  const [offset] = await kafka.offsets([{ id, name, partition }], own ? 'earliest' : source.start);
  if (!own) return Math.min(offset!, firstOffset);
  return own.nextOffset < offset! || (await kafka.isCompacted(name)) ? own.nextOffset : undefined;
}

async function backlogsOf(
  { store }: OpenTable,
  messages: StoredMessages,
  { sources, kafka, acceptGaps = false }: CatchUpOptions,
): Promise<Backlog[]> {
  const partitions = new Map((await store.partitions()).map((each) => [partitionKey(each), each]));
  const files = new Map((await store.files()).map((each) => [each.id, each]));
  const wanted: Wanted[] = [];
  for (const archive of messages.archives) {
    const source = sources.find(({ name }) => name === archivedSource(archive.table));
    if (!source?.archive) continue;
    for (const archived of archive.files) {
      const from = files.get(archived.id)?.checkpoints.at(-1)!.records ?? 0;
      const stream = { id: archived.id, name: archived.name, partition: 0 };
      wanted.push({ stream, archived, from, to: archived.checkpoints.at(-1)!.records, isNew: false });
    }
    for (const archived of archive.partitions) {
      const own = partitions.get(partitionKey(archived));
      if (Math.max(own?.nextOffset ?? 0, archived.firstOffset) >= archived.nextOffset) continue;
      const from = await startIn(archived, own, source, kafka);
      const stream = { id: archived.topicId, name: archived.topic, partition: archived.partition };
      if (from !== undefined) wanted.push({ stream, archived, from, to: archived.nextOffset, isNew: !own });
    }
  }
  const behind = wanted.filter(({ from, to }) => from < to);
  const located = await messages.locate(
    behind.map(({ stream, archived, from, to }) => ({
      kind: 'checkpoints' in archived ? 'file' : 'partition',
      stream,
      offsets: [{ from, to }],
    })),
  );
  return behind.map((each, index) => narrowed({ ...each, range: located[index]! }, acceptGaps));
}

/** Takes the parts' messages through the mappings, and gives the files and counts. */
async function mapParts(
  open: OpenTable,
  messages: StoredMessages,
  parts: BacklogPart[],
  onRead: (stream: Stream, nextOffset: number) => void,
): Promise<SealedBatch[]> {
  const pipelines = new Map<Decoding, { pipeline: Pipeline; streams: Set<Stream> }>();
  const sealed: SealedBatch[] = [];
  const sealAll = async (): Promise<void> => {
    for (const { pipeline } of pipelines.values()) sealed.push(...(await pipeline.seal()));
    pipelines.clear();
  };
  try {
    const ranges = parts.map(({ range, from, to }) => ({ ...range, offsets: [{ from, to }] }));
    for await (const segment of messages.read(ranges)) {
      const { stream, decoding } = segment;
      const { source, table, schemas, givenType } = decoding;
      if (!pipelines.has(decoding) && pipelines.size === MAX_PIPELINES) await sealAll();
      const { pipeline, streams } = getOrCompute(pipelines, decoding, () => ({
        pipeline: new Pipeline({
          targets: [{ ...targetOf(open), table }],
          sources: [source],
          schemas,
          givenType,
        }),
        streams: new Set<Stream>(),
      }));
      if (!streams.has(stream)) pipeline.seek(stream, source.name, table.name, 0);
      streams.add(stream);
      await pipeline.consume(segment);
      onRead(stream, segment.nextOffset);
    }
    await sealAll();
    return sealed;
  } catch (error) {
    for (const { pipeline } of pipelines.values()) await pipeline.abandon();
    await removeFiles(sealed.flatMap(({ files, rejectFiles }) => [...files, ...rejectFiles]));
    throw error;
  }
}

function advancesOfBatch(parts: BacklogPart[], sealed: SealedBatch[]): Advance[] {
  const byStream = groupBy(
    sealed.flatMap(({ ranges }) => ranges),
    ({ stream }) => stream,
  );
  return parts.flatMap((part) => {
    const ranges = byStream.get(part.range.stream) ?? [];
    return advancesOf(part, {
      counts: totalCounts(ranges),
      marks: ranges.map(({ marks = [] }) => marks).reduce(overlay, []),
      kinds: totalKinds(ranges),
    });
  });
}

/** Gives what was committed, or undefined if the batch was fenced. */
async function commitParts(
  { store }: OpenTable,
  parts: BacklogPart[],
  sealed: SealedBatch[],
  { schemas }: CatchUpOptions,
): Promise<Tally | undefined> {
  const advances = advancesOfBatch(parts, sealed);
  const files = sealed.flatMap((each) => each.files);
  const rejectFiles = sealed.flatMap((each) => each.rejectFiles);
  const counts = totalCounts(advances);
  if (schemas === NO_REGISTRY && (counts.rejected.unknown_schema ?? 0) > 0.9 * messageCount(counts)) {
    await removeFiles([...files, ...rejectFiles]);
    throw new UserError(
      `the messages that table ${store.pair.name} lacks name schemas that the archive does not have, and no registry was given`,
      'use run with --registry URL',
    );
  }
  const undeclared = sealed.flatMap((each) => each.undeclared);
  const tally = sealed.map((each) => each.tally).reduce(addTally, { counts, examples: {} });
  const batch = { advances, files, rejectFiles, undeclared, fills: sealed.flatMap((each) => each.fills) };
  const outcome = await store.commit(batch, (committed) => (tally.counts = totalCounts(committed)));
  return outcome === 'committed' ? tally : undefined;
}

function lossNotices(table: string, parts: BacklogPart[]): string[] {
  return parts.flatMap(({ range, from, to, gap }) => {
    const origin = range.kind === 'file' ? `file ${range.stream.name}` : describeStream(range.stream);
    const lost = sizeOf(within(range.missing, [{ from, to }]).filter(({ kafka }) => kafka !== 'compacted'));
    return [
      lost > 0 &&
        `${counted(lost, 'message')} of ${origin} had left the archive; table ${table} counts them as expired`,
      gap &&
        `offsets ${gap.from}..${gap.to - 1} of ${origin} are in neither Kafka nor the archive; table ${table} records the gap`,
    ].flatMap((text) => text || []);
  });
}

/** Gives a function to call with the number of offsets that are done. */
function progressReporter(
  table: string,
  total: number,
  { log, onProgress }: CatchUpOptions,
): (done: number) => void {
  let dueMs = performance.now() + PROGRESS_LINE_EVERY_MS;
  return (done) => {
    if (onProgress) return onProgress(done / total);
    if (performance.now() < dueMs) return;
    dueMs = performance.now() + PROGRESS_LINE_EVERY_MS;
    log?.(`table ${table} has read ${grouped(done)} of ${counted(total, 'message')} from the archive`);
  };
}

/** Loads the backlog as it stands. Gives false if a commit was fenced. */
async function loadBacklog(
  open: OpenTable,
  messages: StoredMessages,
  options: CatchUpOptions,
): Promise<boolean> {
  const { signal, log, warn, onCommit } = options;
  const { name } = open.table;
  const backlogs = await backlogsOf(open, messages, options);
  const total = sizeOf(backlogs);
  if (total > 0) log?.(`table ${name} is reading ${counted(total, 'message')} from the archive`);
  const report = progressReporter(name, total, options);
  let done = 0;
  for (const parts of batchesOf(backlogs)) {
    const reached = new Map(parts.map(({ range, from }) => [range.stream, from]));
    const sealed = await mapParts(open, messages, parts, (stream, nextOffset) => {
      signal?.throwIfAborted();
      done += nextOffset - reached.get(stream)!;
      reached.set(stream, nextOffset);
      report(Math.min(done, total));
    });
    const tally = await commitParts(open, parts, sealed, options);
    if (!tally) return false;
    onCommit?.(tally);
    for (const notice of lossNotices(name, parts)) warn?.(notice);
  }
  return true;
}

/**
 * Appends the archived messages that the table lacks, except those that Kafka will give it anyway. Gives what became
 * of them, or undefined if there were none. Without `kafka`, a partition is read only as far as its archive is whole.
 */
export async function catchUpWithArchives(
  open: OpenTable,
  options: CatchUpOptions,
): Promise<Tally | undefined> {
  const { table } = open;
  const { sources, signal } = options;
  const hasArchive = sources.some(({ name, archive }) => archive && table.sources.includes(name));
  if (table.archives !== undefined || !hasArchive) return undefined;
  let total: Tally | undefined;
  const onCommit = (tally: Tally): void => {
    total = addTally(total, tally);
    options.onCommit?.(tally);
  };
  for (let isDone = false; !isDone && !signal?.aborted;) {
    const messages = await StoredMessages.open({ ...options, table });
    try {
      isDone = await loadBacklog(open, messages, { ...options, onCommit });
    } catch (error) {
      if (!signal?.aborted || error !== signal.reason) throw error;
    } finally {
      await messages.close();
    }
  }
  return total;
}
