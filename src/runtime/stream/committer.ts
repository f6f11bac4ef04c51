// Commits the batches that workers seal, and handles offsets that expired before they were read.
import { streamKey, type Position } from '../../model/message.ts';
import { removeFiles } from '../../parquet/file-writer.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { describeStream } from '../../sources/kafka/cluster.ts';
import { OffsetsExpired } from '../../sources/kafka/offsets.ts';
import type { SealedBatch } from '../pipeline/pipeline.ts';
import { noCounts, totalCounts } from '../../tables/progress.ts';
import { addTally } from '../pipeline/tally.ts';
import type { RunContext, RunTable } from './context.ts';
import type { RunOutcome } from './storage-retry.ts';
import { advanceOf, committedPositions, recreated, goneBackWarning } from './subscriptions.ts';
import type { TablePosition } from './worker-protocol.ts';

/**
 * Commits a worker's batch to its table, unless a topic is no longer the one that it was read from. The batch's tally
 * gets the counts that were committed.
 */
async function commitBatch(
  kafka: KafkaClient,
  { store, lagGroup }: RunTable,
  { table, ranges, files, rejectFiles, undeclared, fills, tally }: SealedBatch,
): Promise<RunOutcome> {
  try {
    const topics = await kafka.topics(ranges.map(({ stream }) => stream.name));
    const gone = ranges.find(({ stream }) => !topics.some(({ id }) => id === stream.id));
    if (gone)
      throw recreated(
        gone.stream.name,
        table,
        topics.some(({ name }) => name === gone.stream.name) ? [gone.stream.id] : [],
      );
  } catch (error) {
    await removeFiles([...files, ...rejectFiles]);
    throw error;
  }
  const outcome = await store.commit(
    { advances: ranges.map(advanceOf), files, rejectFiles, undeclared, fills },
    (advances) => (tally.counts = totalCounts(advances)),
  );
  if (outcome === 'committed') {
    const positions = ranges.map(({ stream, to }) => ({ stream, offset: to }));
    await kafka.commitGroupOffsets(lagGroup, positions);
  }
  return outcome;
}

/** Tells the cause from where the table stands now, compared with where the batch began. */
function whyFenced(batch: SealedBatch, current: Position[], { erasures }: RunContext): string {
  const { table, ranges, files, rejectFiles } = batch;
  const offsets = new Map(current.map(({ stream, offset }) => [streamKey(stream), offset]));
  const moves = ranges.map(({ stream, from }) => (offsets.get(streamKey(stream)) ?? -1) - from);
  if (moves.some((move) => move < 0)) return goneBackWarning(table);
  if (moves.some((move) => move > 0))
    return `another process has written to ${table} from the same partitions; going on from where it got to`;
  if ([...files, ...rejectFiles].some(({ screenedBy = Infinity }) => screenedBy < erasures().version))
    return `messages were erased while a batch for ${table} was open; reading its messages again`;
  return `the files of a batch for ${table} were removed before its commit, as by a restore or a sweep; reading its messages again`;
}

function isAheadOf(positions: Position[], { ranges }: SealedBatch): boolean {
  const ends = new Map(ranges.map(({ stream, to }) => [streamKey(stream), to]));
  return positions.some(({ stream, offset }) => offset < (ends.get(streamKey(stream)) ?? 0));
}

/** Handles the workers' requests. Each method returns the positions that the worker must seek to. */
export class Committer {
  /** Every discovered position, whichever process reads it. */
  positions: TablePosition[] = [];
  readonly #context: RunContext;

  constructor(context: RunContext) {
    this.#context = context;
  }

  async commit(batches: SealedBatch[]): Promise<TablePosition[]> {
    // The archives go first, and a table waits for one that must read again. So a rebuild or an erasure finds there
    // every message that a table has.
    const reseek: TablePosition[] = [];
    for (const isArchive of [true, false]) {
      const outcomes = batches
        .filter(({ table }) => this.#isArchive(table) === isArchive)
        .map((batch) => (isAheadOf(reseek, batch) ? this.#giveUp(batch) : this.#commitOne(batch)));
      // One table's failure must not end the run while another's commit is in progress.
      await Promise.allSettled(outcomes);
      reseek.push(...(await Promise.all(outcomes)).flat());
    }
    return reseek;
  }

  /**
   * The worker may only have stalled while other processes read on, or an archive may have the messages. Otherwise messages are lost, which needs
   * --accept-gaps.
   */
  async skipExpired({ stream, offset: earliest }: Position): Promise<TablePosition[]> {
    const positions = this.positions.filter((position) => streamKey(position.stream) === streamKey(stream));
    for (const { table, offset } of await this.#current(positions))
      if (offset < earliest) await this.#table(table).readArchives();
    for (const { table, offset } of await this.#current(positions)) {
      if (offset >= earliest) continue;
      if (!this.#context.options.acceptGaps) throw new OffsetsExpired({ stream, offset }, earliest);
      const gap = { ...advanceOf({ stream, from: offset, to: earliest, counts: noCounts() }), isGap: true };
      const outcome = await this.#table(table).store.commit({ advances: [gap], files: [], rejectFiles: [] });
      if (outcome !== 'committed') continue;
      this.#context.warn(
        `offsets ${offset}..${earliest - 1} of ${describeStream(stream)} were deleted before they were read; table ${table} records the gap`,
      );
    }
    return this.#current(positions);
  }

  async #commitOne(batch: SealedBatch): Promise<TablePosition[]> {
    const { options, kafka, monitor, warn } = this.#context;
    const { table, ranges, tally } = batch;
    const startMs = performance.now();
    const outcome = await commitBatch(kafka, this.#table(table), batch);
    const activity = monitor.table(table);
    if (outcome === 'committed') {
      activity.commits++;
      activity.commitSeconds += (performance.now() - startMs) / 1000;
      activity.committedAtMs = Date.now();
      activity.tally = addTally(activity.tally, tally);
      for (const { stream, to } of ranges) monitor.reached({ stream, table, offset: to });
      if (!this.#isArchive(table)) options.onCommit?.(table, tally);
      return [];
    }
    if (outcome === 'fenced') activity.fenced++;
    const current = await this.#currentFor(batch);
    warn(
      outcome === 'fenced'
        ? whyFenced(batch, current, this.#context)
        : `a commit to ${table} got no reply, and may have taken effect; going on from where the table stands`,
    );
    return current;
  }

  async #giveUp(batch: SealedBatch): Promise<TablePosition[]> {
    await removeFiles([...batch.files, ...batch.rejectFiles]);
    return this.#currentFor(batch);
  }

  /** Where the batch's table stands in the batch's streams. */
  #currentFor({ table, ranges }: SealedBatch): Promise<TablePosition[]> {
    const read = new Set(ranges.map(({ stream }) => streamKey(stream)));
    return this.#current(
      this.positions.filter((position) => position.table === table && read.has(streamKey(position.stream))),
    );
  }

  #isArchive(name: string): boolean {
    return this.#table(name).table.archives !== undefined;
  }

  #table(name: string): RunTable {
    return this.#context.tables.find(({ table }) => table.name === name)!;
  }

  async #current(positions: TablePosition[]): Promise<TablePosition[]> {
    const current = await committedPositions(this.#context.tables, positions);
    for (const position of current) this.#context.monitor.reached(position);
    return current;
  }
}
