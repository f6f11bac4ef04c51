// On brokers with no topic ids, a topic that was created again while a reader was cut off or stalled, and has grown past the reader's
// offset, answers as the old one would. So the reader remembers a record of each partition, and looks for it after any interruption.
import { getOrCompute } from '../../base/collections.ts';
import { streamKey, type Position, type Segment, type Stream } from '../../model/message.ts';
import type { Cluster } from './cluster.ts';
import { anotherMessageAt, timestampBefore } from './truncation.ts';

/** A fetch waits for a fraction of this, and deleting, creating and filling a topic takes longer. */
const INTERRUPTION_MS = 2000;

interface Landmark {
  offset: number;
  timestampMs: number;
}

interface Watch {
  landmark?: Landmark;
  /** The count of interruptions when the log was last known to be the landmark's. */
  checkedAt: number;
}

export class Landmarks {
  readonly #cluster: Cluster;
  readonly #watches = new Map<string, Watch>();
  #interruptions = 0;
  #answeredAtMs = performance.now();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Call it for each answer to a fetch, before its records are used. Throws LogTruncated if they are of another log. */
  async check(position: Position, answer: { hasRecords: boolean; followsFailure: boolean }): Promise<void> {
    const { stream, offset } = position;
    if (performance.now() - this.#answeredAtMs > INTERRUPTION_MS) this.#interruptions++;
    const interruptions = this.#interruptions;
    const watch = this.#watches.get(streamKey(stream));
    if (watch && answer.followsFailure) watch.checkedAt = -1;

    if (!watch && !answer.hasRecords) {
      const timestampMs = await timestampBefore(this.#cluster, position);
      const added = this.#watchOf(stream);
      if (timestampMs !== undefined) added.landmark = { offset: offset - 1, timestampMs };
    } else if (watch?.landmark && answer.hasRecords && watch.checkedAt !== interruptions) {
      await this.#requireLandmark(position, watch.landmark);
      watch.checkedAt = interruptions;
    }
    // A look-up that is merely slow must not count as an interruption, or each round of them would call for the next.
    this.#answeredAtMs = performance.now();
  }

  /** Gives the same segments, and takes the last record that their reader gets to as the landmark. */
  following(segments: Iterable<Segment>): Iterable<Segment> {
    return { [Symbol.iterator]: () => this.#follow(segments) };
  }

  *#follow(segments: Iterable<Segment>): Generator<Segment> {
    for (const segment of segments) {
      const { stream, messages } = segment;
      const unread = messages.offset;
      yield segment;
      const { offset, timestampMs } = messages;
      if (offset !== unread) this.#watchOf(stream).landmark = { offset, timestampMs };
    }
  }

  /** Retention or compaction may have removed the landmark, so only another record in its place is proof. */
  async #requireLandmark({ stream, offset }: Position, landmark: Landmark): Promise<void> {
    if (landmark.offset >= offset) return;
    const found = await timestampBefore(this.#cluster, { stream, offset: landmark.offset + 1 });
    if (found !== undefined && found !== landmark.timestampMs)
      throw anotherMessageAt(stream, landmark.offset);
  }

  #watchOf(stream: Stream): Watch {
    return getOrCompute(this.#watches, streamKey(stream), () => ({ checkedAt: this.#interruptions }));
  }
}
