// Turns an outbox file into Kafka's record batches: framed values, under the source's keys, with their origins in headers.
import { zigzagSize } from '../../base/growing-bytes.ts';
import { CONFLUENT_PREFIX_BYTES } from '../../decode/framings/confluent.ts';
import { OutgoingBatch } from '../../sources/kafka/producer.ts';
import { originHash, RECORD, type OutboxCursor } from '../../tables/outbox/records.ts';
import { HeaderEncoder } from './headers.ts';

/** A broker takes batches of up to a mebibyte by default. */
export const BATCH_BYTES = 512 * 1024;

/** The hash by which Kafka's Java producer chooses a key's partition, so that the topic can be joined with its source. */
function murmur2(view: DataView, start: number, end: number): number {
  const M = 0x5bd1e995;
  let hash = 0x9747b28c ^ (end - start);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(view.getInt32(at, true), M);
    hash = Math.imul(hash, M) ^ Math.imul(word ^ (word >>> 24), M);
  }
  for (let rest = at; rest < end; rest++) hash ^= view.getUint8(rest) << (8 * (rest - at));
  if (at < end) hash = Math.imul(hash, M);
  hash = Math.imul(hash ^ (hash >>> 13), M);
  return (hash ^ (hash >>> 15)) & 0x7fffffff;
}

export interface Batched {
  /** By partition. */
  batches: OutgoingBatch[][];
  sum: number;
}

export interface BatchOptions {
  /** The value of the header that names the table. */
  table: string;
  schemaId: number;
  partitionCount: number;
  /** A record that is larger has a batch to itself. */
  batchBytes: number;
}

/** A record with no key goes by its source's partition, which keeps its order. */
export function batchesOf(
  cursor: OutboxCursor,
  { table, schemaId, partitionCount, batchBytes }: BatchOptions,
): Batched {
  const { view, footer } = cursor;
  const prefix = new DataView(new ArrayBuffer(CONFLUENT_PREFIX_BYTES));
  prefix.setInt32(1, schemaId);
  const encoders = footer.streams.map((stream) => new HeaderEncoder(table, stream));
  const batches = Array.from({ length: partitionCount }, (): OutgoingBatch[] => []);
  let sum = 0;
  while (cursor.next()) {
    const { keyLength, offset, index, stream, end } = cursor;
    const keyStart = cursor.start + RECORD.key;
    const valueStart = keyStart + Math.max(keyLength, 0);
    const own =
      batches[(keyLength < 0 ? stream.partition : murmur2(view, keyStart, valueStart)) % partitionCount]!;
    let out = own[own.length - 1];
    if (!out || out.length + end - keyStart > batchBytes) own.push((out = OutgoingBatch.empty()));

    const headers = encoders[cursor.streamIndex]!.encode(offset, index);
    const valueLength = CONFLUENT_PREFIX_BYTES + end - valueStart;
    const lengthsSize = zigzagSize(out.count) + zigzagSize(keyLength) + zigzagSize(valueLength);
    out.zigzag(2 + lengthsSize + CONFLUENT_PREFIX_BYTES + end - keyStart + headers.length);
    out.zigzag(0); // attributes
    out.zigzag(0); // time since the batch's
    out.zigzag(out.count++);
    out.zigzag(keyLength);
    out.copy(view, keyStart, valueStart);
    out.zigzag(valueLength);
    out.copy(prefix, 0, CONFLUENT_PREFIX_BYTES);
    out.copy(view, valueStart, end);
    out.put(headers);
    sum = (sum + originHash(stream.partition, offset, index)) >>> 0;
  }
  return { batches, sum };
}
