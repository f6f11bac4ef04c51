// The Produce request for one record batch, and its response.
import type { Stream } from '../../../model/message.ts';
import type { Request } from '../connection.ts';
import { int32, length, NO_TAGS, string, WireReader } from './wire.ts';

const ALL_REPLICAS = Buffer.of(0xff, 0xff);
const TIMEOUT_MS = 20_000;

interface Produced {
  errorCode: number;
  throttleMs: number;
}

/** Version 9, from Kafka 2.8, is the first in the compact encoding. */
export function produceRequest(
  transactionalId: string,
  { name, partition }: Stream,
  batch: Buffer,
): Request<Produced> {
  // The helpers for arrays and structs would each copy the batch.
  const head = [
    NO_TAGS,
    string(transactionalId),
    ALL_REPLICAS,
    int32(TIMEOUT_MS),
    length(1),
    string(name),
    length(1),
    int32(partition),
  ];
  const body = Buffer.concat([...head, length(batch.length), batch, NO_TAGS, NO_TAGS, NO_TAGS]);
  return { apiName: 'Produce', apiKey: 0, apiVersion: 9, body, waitMs: TIMEOUT_MS, decode };
}

function decode(response: Buffer): Produced {
  const reader = new WireReader(response);
  const codes = reader.structs(() => {
    reader.string(); // topic
    return reader.structs(() => {
      reader.int32(); // partition
      const errorCode = reader.int16();
      reader.skip(24); // the base offset, the time of the append and the log's start
      reader.structs(() => [reader.int32(), reader.string()]); // the errors of single records
      reader.string(); // message
      return errorCode;
    });
  });
  return { errorCode: codes[0]![0]!, throttleMs: reader.int32() };
}
