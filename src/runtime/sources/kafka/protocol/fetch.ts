import type { Stream } from '../../message.ts';
import type { Request } from '../connection.ts';
import type { LogSlice } from '../log/segments.ts';
import { array, int32, int64, int8, requestBody, string, struct, uuid, WireReader } from './wire.ts';

export const FETCH_API_KEY = 1;
export const READ_COMMITTED = 1;

export interface Position {
  stream: Stream;
  offset: number;
}

export interface FetchLimits {
  maxWaitMs: number;
  maxBytes: number;
  maxPartitionBytes: number;
}

export interface FetchedPartition extends LogSlice {
  errorCode: number;
  lastStableOffset: number;
}

export interface FetchResponse {
  throttleMs: number;
  errorCode: number;
  of(stream: Stream): FetchedPartition | undefined;
}

/**
 * The broker fills its answer in the order of `positions`. Version 13 (Kafka 3.1) names a topic by its id,
 * so a re-created topic cannot be read by mistake; version 12 differs only in using the name.
 */
export function fetchRequest(
  positions: Position[],
  limits: FetchLimits,
  maxVersion: number,
): Request<FetchResponse> {
  const byId = maxVersion >= 13;
  const topics = runsOfOneTopic(positions).map(({ stream, run }) =>
    struct(
      byId ? uuid(stream.id) : string(stream.name),
      array(run.map((position) => partitionRequest(position, limits.maxPartitionBytes))),
    ),
  );
  const body = requestBody(
    int32(-1), // not a replica
    int32(limits.maxWaitMs),
    int32(1), // bytes to wait for
    int32(limits.maxBytes),
    int8(READ_COMMITTED),
    int32(0), // no fetch session,
    int32(-1), // and none wanted
    array(topics),
    array([]), // topics to drop from the session
    string(''), // rack
  );
  return {
    apiName: 'Fetch',
    apiKey: FETCH_API_KEY,
    apiVersion: byId ? 13 : 12,
    body,
    waitMs: limits.maxWaitMs,
    decode: (bytes) => decode(new WireReader(bytes), byId),
  };
}

function runsOfOneTopic(positions: Position[]): { stream: Stream; run: Position[] }[] {
  const runs: { stream: Stream; run: Position[] }[] = [];
  for (const position of positions) {
    const last = runs.at(-1);
    if (last?.stream.id === position.stream.id) last.run.push(position);
    else runs.push({ stream: position.stream, run: [position] });
  }
  return runs;
}

function partitionRequest({ stream, offset }: Position, maxBytes: number): Buffer {
  return struct(
    int32(stream.partition),
    int32(-1), // current leader epoch
    int64(offset),
    int32(-1), // last fetched epoch
    int64(-1), // a follower's log start
    int32(maxBytes),
  );
}

function decode(reader: WireReader, byId: boolean): FetchResponse {
  const throttleMs = reader.int32();
  const errorCode = reader.int16();
  reader.int32(); // session id
  const partitions = new Map<string, FetchedPartition>();
  reader.structs(() => {
    const topic = byId ? reader.uuid() : reader.string();
    reader.structs(() => partitions.set(`${topic}/${reader.int32()}`, readPartition(reader)));
  });
  const of = (stream: Stream) => partitions.get(`${byId ? stream.id : stream.name}/${stream.partition}`);
  return { throttleMs, errorCode, of };
}

function readPartition(reader: WireReader): FetchedPartition {
  const errorCode = reader.int16();
  reader.int64(); // high watermark
  const lastStableOffset = Number(reader.int64());
  reader.int64(); // log start
  const aborted = reader.structs(() => ({ producerId: reader.int64(), firstOffset: Number(reader.int64()) }));
  reader.int32(); // preferred replica
  return { errorCode, lastStableOffset, aborted, bytes: reader.bytes() };
}
