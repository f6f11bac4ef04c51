// The OffsetFetch request for the metadata of one partition. kafkajs's versions cannot wait for a transaction that is ending.
import type { Negotiated } from '../connection.ts';
import { negotiate } from './versions.ts';
import { int32, int8 } from './wire.ts';

/** Version 7 (Kafka 2.5) is the first with `require_stable`. */
const OFFSET_FETCH = { apiName: 'OffsetFetch', apiKey: 9, versions: [7, 3], flexibleFrom: 6 };

interface FetchedOffset {
  throttleMs: number;
  errorCode: number;
  metadata: string;
}

export function offsetFetchRequest(
  groupId: string,
  topic: string,
  partition: number,
): Negotiated<FetchedOffset> {
  return (broker) => {
    const { head, version, wire } = negotiate(OFFSET_FETCH, broker);
    const topics = wire.array([wire.struct(wire.string(topic), wire.array([int32(partition)]))]);
    const body = wire.body(wire.string(groupId), topics, ...(version === 7 ? [int8(1)] : []));
    const decode = (bytes: Buffer): FetchedOffset => {
      const reader = wire.reader(bytes);
      const throttleMs = reader.int32();
      const [found] = reader
        .structs(() => {
          reader.string(); // topic
          return reader.structs(() => {
            reader.skip(version === 7 ? 16 : 12); // the partition, the offset and its leader's epoch
            return { metadata: reader.string(), errorCode: reader.int16() };
          });
        })
        .flat();
      return {
        throttleMs,
        errorCode: reader.int16() || (found?.errorCode ?? 0),
        metadata: found?.metadata ?? '',
      };
    };
    return { ...head, body, waitMs: 0, decode };
  };
}
