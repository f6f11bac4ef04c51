import { isUtf8 } from 'node:buffer';
import type { MessageMeta } from '../../model/adapter.ts';
import { Rejection } from '../../model/rejects.ts';
import type { Source } from '../../model/plan.ts';
import type { Value } from '../../model/values.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import type { MessageCursor, Stream } from '../sources/message.ts';
import { AvroCursor } from './avro/cursor.ts';
import { readAsJson } from './avro/json-text.ts';
import { FRAME_BYTES, type WriterSchemas } from './framing.ts';
import { JsonDocument } from './json/document.ts';
import { keyReader, type KeyReader } from './keys.ts';

/** The message that a source's decoders are at. Tables share it, so that JSON is parsed once for all. */
export class CurrentMessage implements MessageMeta {
  stream!: Stream;
  cursor!: MessageCursor;
  /** Set by the decoder when the message is Avro. */
  writer: AvroType | undefined;
  private parsed: JsonDocument | undefined;
  private readonly readKey: KeyReader;

  constructor(source: Source, schemas: WriterSchemas) {
    this.readKey = keyReader(source.key ?? { kind: 'string' }, schemas);
  }

  moveTo(stream: Stream, cursor: MessageCursor): void {
    this.stream = stream;
    this.cursor = cursor;
    this.writer = this.parsed = undefined;
  }

  document(): JsonDocument {
    if (this.parsed) return this.parsed;
    const { bytes, valueStart, valueEnd } = this.cursor;
    const json = this.cursor.json?.();
    return (this.parsed =
      json === undefined ? JsonDocument.of(bytes, valueStart, valueEnd) : new JsonDocument(json));
  }

  topic(): string {
    return this.stream.name;
  }

  partition(): number {
    return this.stream.partition;
  }

  offset(): bigint {
    return BigInt(this.cursor.offset);
  }

  timestamp(): bigint | null {
    return hasTimestamp(this.cursor) ? BigInt(this.cursor.timestampMs) * 1000n : null;
  }

  key(): Value {
    const key = this.cursor.key();
    return key && this.readKey(Buffer.from(key.buffer, key.byteOffset, key.length));
  }

  header(name: string): string | null {
    const value = this.cursor.headers().findLast((header) => header.key === name)?.value;
    if (!value) return null;
    if (!isUtf8(value)) throw new Rejection('undecodable', `header ${name} is not valid UTF-8`);
    return Buffer.from(value).toString();
  }

  message(): string {
    if (!this.writer) return this.document().text;
    const { bytes, valueStart, valueEnd } = this.cursor;
    return readAsJson(new AvroCursor().open(bytes, valueStart + FRAME_BYTES, valueEnd), this.writer);
  }
}

/** A producer sets it, and may have sent nanoseconds, which no TIMESTAMPTZ holds as milliseconds. */
export function hasTimestamp({ timestampMs }: MessageCursor): boolean {
  return timestampMs >= 0 && timestampMs < 9e15;
}
