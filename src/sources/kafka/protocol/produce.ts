// The Produce request for one record batch, and its response.
import { sum } from '../../../base/collections.ts';
import type { Stream } from '../../../model/message.ts';
import type { Negotiated } from '../connection.ts';
import { negotiate } from './versions.ts';
import { int16, int32, type WireReader } from './wire.ts';

/** Version 3 is the first with transactions, and the later ones add nothing that is needed. */
const PRODUCE = { apiName: 'Produce', apiKey: 0, versions: [3], flexibleFrom: 9 };
const ALL_REPLICAS = -1;
const TIMEOUT_MS = 20_000;

interface Produced {
  errorCode: number;
  baseOffset: number;
  throttleMs: number;
}

export function produceRequest(
  transactionalId: string,
  { name, partition }: Stream,
  batchParts: Buffer[],
): Negotiated<Produced> {
  return (broker) => {
    const { head, wire } = negotiate(PRODUCE, broker);
    // The helpers for arrays would each copy the batch.
    const onePartition = [
      int32(1),
      wire.string(name),
      int32(1),
      int32(partition),
      int32(sum(batchParts, (part) => part.length)),
      ...batchParts,
    ];
    const body = wire.body(
      wire.string(transactionalId),
      int16(ALL_REPLICAS),
      int32(TIMEOUT_MS),
      ...onePartition,
    );
    return { ...head, body, waitMs: TIMEOUT_MS, decode: (bytes) => decode(wire.reader(bytes)) };
  };
}

function decode(reader: WireReader): Produced {
  const results = reader.structs(() => {
    reader.string(); // topic
    return reader.structs(() => {
      reader.int32(); // partition
      const errorCode = reader.int16();
      const baseOffset = Number(reader.int64());
      reader.skip(8); // the time of the append
      return { errorCode, baseOffset };
    });
  });
  return { ...results[0]![0]!, throttleMs: reader.int32() };
}
