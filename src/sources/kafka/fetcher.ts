import { streamKey, type Segment, type Stream, type Position } from '../../model/message.ts';
import { formatAddress, type Address } from './address.ts';
import { topicNames, type Cluster } from './cluster.ts';
import { Landmarks } from './landmarks.ts';
import { readSlice } from './log/segments.ts';
import type { FetchLimits, FetchResponse } from './protocol/fetch.ts';
import { hasTopicId } from './protocol/metadata.ts';
import type { Backoff, FailureStreak } from './retry.ts';
import {
  answerFor,
  explainRefusal,
  isRefused,
  UnrecordedEpoch,
  compareEpochs,
  LogTruncated,
} from './truncation.ts';

/** A broker cuts a partition's last batch short at the limit, so a smaller limit would waste much of each response. */
const MIN_PARTITION_BYTES = 2 ** 20;

export interface FetchOptions {
  maxWaitMs: number;
  /** The limit on compressed bytes, over all brokers. Each broker sends its first batch whole, however large. */
  maxBytes: number;
}

export interface Fetched {
  /** The same object as in the requested position. */
  stream: Stream;
  /** The last stable offset: where the log ends for a reader of committed messages. */
  endOffset: number;
  /** Where to fetch next: the last segment's `nextOffset`, known before any is decoded. */
  nextOffset: number;
  /** The epoch to send with `nextOffset`, by which the leader can tell whether its log was truncated meanwhile. */
  leaderEpoch: number | undefined;
  segments: Iterable<Segment>;
  /** The response's buffer, which the other partitions of the same broker share. */
  memory?: ArrayBufferLike;
}

interface StreamState extends FailureStreak {
  /** The number of the last fetch that returned records of this stream. */
  servedAt: number;
  endOffset: number;
  retryAtMs: number;
  /** An epoch that the leader has no record of, and for which it would refuse every fetch. */
  unrecordedEpoch?: number | undefined;
}

const UNFETCHED: StreamState = { servedAt: 0, endOffset: 0, retryAtMs: 0, failures: 0, fatalErrors: 0 };

/** Fetches from every leader at once. A partition in trouble backs off alone while the others flow. */
export class Fetcher {
  readonly #cluster: Cluster;
  readonly #backoff: Backoff;
  readonly #landmarks: Landmarks;
  readonly #states = new Map<string, StreamState>();
  #fetches = 0;

  constructor(cluster: Cluster, backoff: Backoff) {
    this.#cluster = cluster;
    this.#backoff = backoff;
    this.#landmarks = new Landmarks(cluster);
  }

  async fetch(positions: Position[], options: FetchOptions): Promise<Fetched[]> {
    if (positions.length === 0) return this.#backoff.wait(options.maxWaitMs).then(() => []);
    const retryAtMs = ({ stream }: Position) => this.#stateOf(stream).retryAtMs;
    for (;;) {
      const now = performance.now();
      const due = positions.filter((position) => retryAtMs(position) <= now);
      const results = await this.#fetchOnce(due, options);
      if (results.size > 0) return positions.flatMap((position) => results.get(position) ?? []);
      const soonest = positions.reduce((ms, position) => Math.min(ms, retryAtMs(position)), Infinity);
      await this.#backoff.wait(Math.max(1, soonest - performance.now()));
    }
  }

  async #fetchOnce(positions: Position[], options: FetchOptions): Promise<Map<Position, Fetched>> {
    this.#fetches++;
    void this.#cluster.recheckLeaders();
    // The partition that has waited longest goes first, since only the first gets a batch that is over the limit.
    const inTurn = positions.toSorted(
      (a, b) => this.#stateOf(a.stream).servedAt - this.#stateOf(b.stream).servedAt,
    );
    const routes = await this.#route(inTurn);
    // An idle broker must not hold back one that has a backlog.
    const behind = routes.some(({ ofLeader }) =>
      ofLeader.some((at) => at.offset < this.#stateOf(at.stream).endOffset),
    );
    const maxWaitMs = behind && routes.length > 1 ? 0 : Math.ceil(options.maxWaitMs);
    const maxBytes = Math.ceil(options.maxBytes / routes.length);

    const results = new Map<Position, Fetched>();
    const requests = routes.map(async ({ leader, ofLeader }) => {
      const maxPartitionBytes = Math.max(Math.ceil(maxBytes / ofLeader.length), MIN_PARTITION_BYTES);
      const response = await this.#request(leader, ofLeader, { maxWaitMs, maxBytes, maxPartitionBytes });
      if (!response) return;
      for (const position of ofLeader) {
        try {
          results.set(position, await this.#accept(position, response));
        } catch (error) {
          this.#backOff([position], error);
        }
      }
    });
    await Promise.all(requests);
    return results;
  }

  async #route(positions: Position[]): Promise<{ leader: Address; ofLeader: Position[] }[]> {
    const needMetadata = new Set(
      positions.filter(({ stream }) => this.#stateOf(stream).failures > 0 || !this.#cluster.knows(stream)),
    );
    let routable = positions;
    try {
      if (needMetadata.size > 0)
        await this.#cluster.refresh(topicNames([...needMetadata].map((at) => at.stream)));
    } catch (error) {
      this.#backOff([...needMetadata], error);
      routable = positions.filter((position) => !needMetadata.has(position));
    }
    const routes = new Map<string, { leader: Address; ofLeader: Position[] }>();
    for (const position of routable) {
      try {
        const leader = this.#cluster.leaderOf(position.stream);
        const name = formatAddress(leader);
        if (!routes.has(name)) routes.set(name, { leader, ofLeader: [] });
        routes.get(name)!.ofLeader.push(position);
      } catch (error) {
        this.#backOff([position], error);
      }
    }
    return [...routes.values()];
  }

  async #request(
    leader: Address,
    ofLeader: Position[],
    limits: FetchLimits,
  ): Promise<FetchResponse | undefined> {
    const asked = ofLeader.map((position) => {
      const isUnrecorded = position.leaderEpoch === this.#stateOf(position.stream).unrecordedEpoch;
      return { ...this.#cluster.withLeaderEpoch(position), ...(isUnrecorded && { leaderEpoch: undefined }) };
    });
    try {
      return await this.#cluster.fetch(leader, asked, limits);
    } catch (error) {
      this.#backOff(ofLeader, error);
      return undefined;
    }
  }

  async #accept(position: Position, response: FetchResponse): Promise<Fetched> {
    const { stream, offset } = position;
    const partition = answerFor(position, response);
    const state = this.#stateOf(stream);
    if (isRefused(partition)) {
      const error = await explainRefusal(this.#cluster, position, partition);
      if (error instanceof UnrecordedEpoch) state.unrecordedEpoch = position.leaderEpoch;
      throw error;
    }

    const { nextOffset, lastEpoch, segments } = await readSlice(stream, offset, partition);
    // An older leader does not compare epochs. Its log can have changed only if its epoch has, or if a fetch has failed.
    const isInDoubt = state.failures > 0 || (nextOffset > offset && lastEpoch !== position.leaderEpoch);
    if (!response.hasComparedEpochs && position.leaderEpoch !== undefined && isInDoubt) {
      const found = await compareEpochs(this.#cluster, position);
      if (found instanceof LogTruncated) throw found;
    }
    const landmarks = hasTopicId(stream) ? undefined : this.#landmarks;
    await landmarks?.check(position, { hasRecords: nextOffset > offset, followsFailure: state.failures > 0 });
    state.failures = state.fatalErrors = 0;
    state.endOffset = partition.lastStableOffset;
    if (nextOffset > offset) state.servedAt = this.#fetches;
    return {
      stream,
      endOffset: partition.lastStableOffset,
      nextOffset,
      leaderEpoch: nextOffset > offset ? lastEpoch : position.leaderEpoch,
      segments: landmarks?.following(segments) ?? segments,
      memory: partition.bytes.buffer,
    };
  }

  #backOff(positions: Position[], error: unknown): void {
    // All get the same time, so that they are retried in one request.
    const states = positions.map(({ stream }) => this.#stateOf(stream));
    const delayMs = states.reduce((ms, state) => Math.min(ms, this.#backoff.delayMs(error, state)), Infinity);
    const retryAtMs = performance.now() + delayMs;
    for (const state of states) state.retryAtMs = retryAtMs;
  }

  #stateOf(stream: Stream): StreamState {
    const key = streamKey(stream);
    const state = this.#states.get(key) ?? { ...UNFETCHED };
    this.#states.set(key, state);
    return state;
  }
}
