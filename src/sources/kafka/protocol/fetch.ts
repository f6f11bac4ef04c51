// The Fetch request and its response.
import { runsOf } from '../../../base/collections.ts';
import type { Position, Stream } from '../../../model/message.ts';
import type { Negotiated } from '../connection.ts';
import type { LogSlice } from '../log/segments.ts';
import { hasTopicId } from './metadata.ts';
import { negotiate } from './versions.ts';
import { int32, int64, int8, uuid, type WireReader } from './wire.ts';

/** Version 12 has the leader compare the last epoch read, 10 allows zstd and the current epoch, and 4 knows transactions. */
const FETCH = { apiName: 'Fetch', apiKey: 1, versions: [13, 12, 10, 4], flexibleFrom: 12 };
export const READ_COMMITTED = 1;
const DIVERGING_EPOCH_TAG = 0;

export interface FetchPosition extends Position {
  /** The newest epoch that the client knows of, or -1. A broker at any other epoch refuses the fetch. */
  currentLeaderEpoch: number;
}

export interface FetchLimits {
  maxWaitMs: number;
  maxBytes: number;
  maxPartitionBytes: number;
}

export interface FetchedPartition extends LogSlice {
  errorCode: number;
  lastStableOffset: number;
  /** Set instead of batches if the leader's log does not match `leaderEpoch`: the offset at which they diverge. */
  divergesAt: number | undefined;
}

export interface FetchResponse {
  throttleMs: number;
  errorCode: number;
  /** Whether the leader has compared each position's epoch with its log. */
  hasComparedEpochs: boolean;
  of(stream: Stream): FetchedPartition | undefined;
}

/**
 * The broker fills its answer in the order of `positions`. Version 13 (Kafka 3.1) names a topic by its id,
 * so a re-created topic cannot be read by mistake; version 12 differs only in using the name.
 */
export function fetchRequest(positions: FetchPosition[], limits: FetchLimits): Negotiated<FetchResponse> {
  const api = positions.every(({ stream }) => hasTopicId(stream))
    ? FETCH
    : { ...FETCH, versions: FETCH.versions.slice(1) };
  return (broker) => {
    const { head, version, wire } = negotiate(api, broker);
    const since = (first: number, ...fields: Buffer[]): Buffer[] => (version >= first ? fields : []);
    const partitionOf = ({ stream, offset, leaderEpoch = -1, currentLeaderEpoch }: FetchPosition): Buffer =>
      wire.struct(
        int32(stream.partition),
        ...since(10, int32(currentLeaderEpoch)),
        int64(offset),
        ...since(12, int32(leaderEpoch)), // last fetched epoch
        ...since(10, int64(-1)), // a follower's log start
        int32(limits.maxPartitionBytes),
      );
    const topics = runsOf(positions, ({ stream }) => stream.id).map((run) =>
      wire.struct(
        version >= 13 ? uuid(run[0]!.stream.id) : wire.string(run[0]!.stream.name),
        wire.array(run.map(partitionOf)),
      ),
    );
    const body = wire.body(
      int32(-1), // not a replica
      int32(limits.maxWaitMs),
      int32(1), // bytes to wait for
      int32(limits.maxBytes),
      int8(READ_COMMITTED),
      ...since(10, int32(0), int32(-1)), // no fetch session, and none wanted
      wire.array(topics),
      ...since(10, wire.array([])), // topics to drop from the session
      ...since(12, wire.string('')), // rack
    );
    return {
      ...head,
      body,
      waitMs: limits.maxWaitMs,
      decode: (bytes) => decode(wire.reader(bytes), version),
    };
  };
}

function decode(reader: WireReader, version: number): FetchResponse {
  const byId = version >= 13;
  const throttleMs = reader.int32();
  const errorCode = version >= 10 ? reader.int16() : 0;
  if (version >= 10) reader.int32(); // session id
  const partitions = new Map<string, FetchedPartition>();
  reader.structs(() => {
    const topic = byId ? reader.uuid() : reader.string();
    reader.array(() => partitions.set(`${topic}/${reader.int32()}`, readPartition(reader, version)));
  });
  const of = (stream: Stream) => partitions.get(`${byId ? stream.id : stream.name}/${stream.partition}`);
  return { throttleMs, errorCode, hasComparedEpochs: version >= 12, of };
}

function readPartition(reader: WireReader, version: number): FetchedPartition {
  const errorCode = reader.int16();
  reader.int64(); // high watermark
  const lastStableOffset = Number(reader.int64());
  if (version >= 10) reader.int64(); // log start
  const aborted = reader.structs(() => ({ producerId: reader.int64(), firstOffset: Number(reader.int64()) }));
  if (version >= 12) reader.int32(); // preferred replica
  const bytes = reader.bytes();
  // The tag holds an epoch in four bytes, then the offset at which that epoch ends.
  const diverging = reader.tags()?.get(DIVERGING_EPOCH_TAG);
  const epochEnd = diverging ? Number(diverging.readBigInt64BE(4)) : -1;
  const divergesAt = epochEnd < 0 ? undefined : epochEnd;
  return { errorCode, lastStableOffset, aborted, bytes, divergesAt };
}
