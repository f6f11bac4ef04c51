// The format of an outbox file: the rows of a batch as Avro, each with its message's key and origin. See docs/storage.md.
import { type Stream, streamKey } from '../../model/message.ts';
import { offsetsByStream, spanAt, type StreamOffsets } from '../../model/offsets.ts';
import type { CompatibilityLevel } from '../../model/plan.ts';
import { timedId } from '../../parquet/file-names.ts';

/** Where a table's rows are sent, and as what. Each file has its own, since the mappings may change while it waits. */
export interface Publication {
  topic: string;
  schema: string;
  compatibility: CompatibilityLevel;
}

export interface OutboxFooter extends Publication {
  streams: Stream[];
}

/** The places of a record's fixed fields. Its key follows them, and then its value. */
export const RECORD = { size: 0, stream: 4, offset: 8, index: 16, keyLength: 20, key: 24 };

/** The files are no Avro containers, but a table bucket allows only the endings of data files here. */
export const outboxFileName = (): string => `_outbox-${timedId()}.avro`;

export function footerBytes(footer: OutboxFooter): Buffer {
  const bytes = Buffer.from(`${JSON.stringify(footer)}\0\0\0\0`);
  bytes.writeUInt32LE(bytes.length - 4, bytes.length - 4);
  return bytes;
}

/** Walks a file's records without allocating. */
export class OutboxCursor {
  readonly bytes: Buffer;
  readonly footer: OutboxFooter;
  start = 0;
  end = 0;
  readonly view: DataView;
  readonly #recordsEnd: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#recordsEnd = bytes.length - 4 - bytes.readUInt32LE(bytes.length - 4);
    this.footer = JSON.parse(bytes.toString('utf8', this.#recordsEnd, bytes.length - 4)) as OutboxFooter;
  }

  next(): boolean {
    if ((this.start = this.end) >= this.#recordsEnd) return false;
    this.end += Math.max(this.view.getUint32(this.start, true), RECORD.key);
    return true;
  }

  get streamIndex(): number {
    return this.view.getUint32(this.start + RECORD.stream, true);
  }

  get stream(): Stream {
    return this.footer.streams[this.streamIndex]!;
  }

  get offset(): number {
    return this.view.getFloat64(this.start + RECORD.offset, true);
  }

  get index(): number {
    return this.view.getInt32(this.start + RECORD.index, true);
  }

  /** It is -1 for a message with no key. */
  get keyLength(): number {
    return this.view.getInt32(this.start + RECORD.keyLength, true);
  }

  /** The record's key and then its value. */
  get content(): Buffer {
    return this.bytes.subarray(this.start + RECORD.key, this.end);
  }
}

export function isAmong(streams: StreamOffsets[]): (record: OutboxCursor) => boolean {
  const offsets = offsetsByStream(streams);
  return ({ stream, offset }) => spanAt(offsets.get(streamKey(stream)) ?? [], offset) !== undefined;
}

/** The file with only some of its records, or undefined if it keeps them all. */
export function filterRecords(
  bytes: Buffer,
  keeps: (record: OutboxCursor) => boolean,
): { bytes: Buffer; records: number } | undefined {
  const cursor = new OutboxCursor(bytes);
  const kept: Buffer[] = [];
  let count = 0;
  for (; cursor.next(); count++) if (keeps(cursor)) kept.push(bytes.subarray(cursor.start, cursor.end));
  return kept.length === count
    ? undefined
    : { bytes: Buffer.concat([...kept, footerBytes(cursor.footer)]), records: kept.length };
}

/** A record's share of the sum by which an audit tells that a topic has the very records that were sent. */
export function originHash(partition: number, offset: number, index: number): number {
  const mixed = Math.imul(
    Math.imul(offset | 0, 0x9e3779b1) ^ Math.imul(partition + 1, 0x85ebca6b) ^ index,
    0xc2b2ae35,
  );
  return (mixed ^ (mixed >>> 15)) >>> 0;
}
