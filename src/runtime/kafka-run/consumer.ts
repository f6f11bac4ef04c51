import { setImmediate as nextTurn } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';
import { removeFiles } from '../batch/remove-files.ts';
import type { Pipeline, SealedBatch } from '../pipeline.ts';
import type { Fetched, KafkaClient, Position } from '../sources/kafka/client.ts';
import { streamKey, type Stream } from '../sources/message.ts';
import type { Place } from './protocol.ts';

const FETCH_BYTES = 4 * 2 ** 20;
const MAX_FETCH_WAIT_MS = 250;
/** The codecs free their output, and sockets and signals are heard, only on a turn of the event loop. */
const TURN_EVERY_MS = 10;

export interface ConsumerOptions {
  kafka: KafkaClient;
  pipeline: Pipeline;
  commitIntervalMs: number;
  hasRegistry: boolean;
  /** Gives the places to read again from, for the tables that were fenced. */
  commit: (batches: SealedBatch[]) => Promise<Place[]>;
  signal: AbortSignal;
}

/** One worker's loop: fetch its partitions, feed the pipeline, and commit at each interval. */
export class Consumer {
  private readonly options: ConsumerOptions;
  private readonly streams = new Map<string, Stream>();
  private readonly ends = new Map<Stream, number>();
  private inFlight: Promise<Fetched[]> | undefined;

  constructor(options: ConsumerOptions) {
    this.options = options;
  }

  assign(places: (Place & { until?: number | undefined })[]): void {
    for (const { stream: given, source, table, offset, until } of places) {
      // The pipeline knows a stream by identity, and each message from the coordinator holds a copy.
      const stream = this.streams.get(streamKey(given)) ?? given;
      this.streams.set(streamKey(stream), stream);
      this.options.pipeline.seek(stream, source, table, offset);
      if (until !== undefined) this.ends.set(stream, until);
    }
  }

  /** Ends, after a last commit, when it is caught up or the signal aborts. */
  async run(): Promise<void> {
    const { commitIntervalMs, signal } = this.options;
    do {
      try {
        await this.consumeUntil(performance.now() + commitIntervalMs);
      } catch (error) {
        if (error !== signal.reason) throw error;
      }
      await this.commit();
    } while (!signal.aborted && !this.isCaughtUp());
  }

  private wanted(positions: Position[]): Position[] {
    return positions.filter(({ stream, offset }) => offset < (this.ends.get(stream) ?? Infinity));
  }

  private isCaughtUp(): boolean {
    return this.ends.size > 0 && this.wanted(this.options.pipeline.positions()).length === 0;
  }

  private fetch(positions: Position[]): Promise<Fetched[]> {
    const { kafka, commitIntervalMs } = this.options;
    const maxWaitMs = Math.min(MAX_FETCH_WAIT_MS, commitIntervalMs / 4);
    const fetched = kafka.fetch(this.wanted(positions), { maxBytes: FETCH_BYTES, maxWaitMs });
    // Its failure is met when it is awaited, and is of no interest if it is dropped.
    fetched.catch(() => {});
    return fetched;
  }

  private async consumeUntil(dueMs: number): Promise<void> {
    const { pipeline, signal } = this.options;
    while (!signal.aborted && !this.isCaughtUp() && performance.now() < dueMs) {
      // A commit that is due does not wait for a broker that is away.
      const fetched = await within((this.inFlight ??= this.fetch(pipeline.positions())), dueMs);
      if (!fetched) return;
      const next = new Map(fetched.map(({ stream, nextOffset }) => [stream, nextOffset]));
      this.inFlight = this.fetch(
        pipeline
          .positions()
          .map(({ stream, offset }) => ({ stream, offset: Math.max(offset, next.get(stream) ?? 0) })),
      );
      let turnedMs = performance.now();
      for (const { segments } of fetched) {
        for (const segment of segments) {
          await pipeline.consume(segment);
          if (performance.now() - turnedMs < TURN_EVERY_MS) continue;
          await nextTurn();
          if (signal.aborted) return;
          turnedMs = performance.now();
        }
      }
    }
  }

  private async commit(): Promise<void> {
    const { pipeline, hasRegistry, commit } = this.options;
    const batches = await pipeline.seal();
    if (batches.length === 0) return;
    // A stray framed message among plain ones is a reject, but a forgotten flag must not reject a topic.
    const framed = batches.find(({ tally }) => tally.examples.unknown_schema)?.tally.examples.unknown_schema;
    if (framed && !hasRegistry && pipeline.accepted === 0) {
      await removeFiles(batches.flatMap((batch) => [...batch.files, ...batch.rejectFiles]));
      throw new UserError(
        `topic ${framed.source} holds Schema Registry messages, and no registry was given`,
        'add --registry URL; or, if the topic should hold only plain JSON, add FORMAT JSON to its SOURCE',
      );
    }
    const reseek = await commit(batches);
    if (reseek.length === 0) return;
    this.assign(reseek);
    this.inFlight = undefined;
  }
}

async function within<T>(promise: Promise<T>, dueMs: number): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const due = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), Math.max(0, dueMs - performance.now()));
  });
  return Promise.race([promise, due]).finally(() => clearTimeout(timer));
}
