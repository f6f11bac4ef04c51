import { isUtf8 } from 'node:buffer';
import { bufferOf } from '../base/buffer.ts';
import { readsTopic } from '../compiler/topics.ts';
import { Rejection } from '../model/rejects.ts';
import type { Source } from '../model/plan.ts';
import type { Value } from '../model/values.ts';
import { type MessageCursor, type Stream, cursorAt } from '../model/message.ts';
import { delimitedEvents } from './delimited.ts';
import { intIn, isKcatDump, messageInDump, beginsLikeDump } from './files/kcat.ts';
import type { OpenMessage, Writer } from './format.ts';
import { bareWriters, type BareWriters } from './formats.ts';
import type { WriterSchemas } from './framing.ts';
import { withFingerprints } from './framings/single-object.ts';
import { JsonDocument } from './json/document.ts';
import { PLAIN_JSON } from './json/format.ts';
import { keyReader, type KeyReader } from './keys.ts';
import { unframe } from './unframe.ts';
import { textAt } from './wire-values.ts';

/** The message that a source's decoders are at. Tables share it, so that it is unframed and parsed once for all. */
export class CurrentMessage implements OpenMessage {
  stream!: Stream;
  cursor!: MessageCursor;
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  end = 0;
  writer: Writer | undefined;
  /** Set if the source's FORMAT says that bodies are binary and have no framing. */
  readonly bare: BareWriters | undefined;
  readonly schemas: WriterSchemas;
  readonly #source: Source;
  readonly #writerSchemas: WriterSchemas;
  readonly #mayBeFramed: boolean;
  readonly #cellsToJson: ReturnType<typeof delimitedEvents> | undefined;
  #dumped: CurrentMessage | undefined;
  /** The last stream that was found to be a file whose records are converted to JSON. */
  #converted: Stream | undefined;
  readonly #readKey: KeyReader;
  #document: JsonDocument | undefined;

  constructor(source: Source, schemas: WriterSchemas) {
    this.bare = bareWriters(source);
    this.schemas = schemas;
    this.#mayBeFramed = source.format === undefined;
    this.#source = source;
    this.#writerSchemas = withFingerprints(schemas, source);
    this.#cellsToJson = source.format === 'csv' ? delimitedEvents(source) : undefined;
    this.#readKey = keyReader(source, this.#writerSchemas, this.bare?.key);
  }

  moveTo(stream: Stream, cursor: MessageCursor): void {
    // Storing a young object costs a write barrier, which would show in every message.
    if (this.cursor !== cursor) this.cursor = cursor;
    if (this.stream !== stream) this.stream = stream;
    if (this.bytes !== cursor.bytes) this.bytes = cursor.bytes;
    this.start = cursor.valueStart;
    this.end = cursor.valueEnd;
    this.writer = this.#document = undefined;
  }

  /** Takes the framing off the value, if it has one, and gives its writer. Throws a Rejection, or SchemaNeeded. */
  open(): Writer {
    if (!this.#mayBeFramed) return PLAIN_JSON;
    return (this.writer ??= unframe(this, this.cursor, 'value', this.#writerSchemas) ?? PLAIN_JSON);
  }

  /** The message that this record of a `kcat -J` dump stands for, which is null for a tombstone. Else this itself. */
  undumped(): CurrentMessage | null {
    if (!beginsLikeDump(this)) return this;
    return this.document().read((json) => {
      if (!isKcatDump(json) || !readsTopic(this.#source, json.topic)) return this;
      const message = messageInDump(json);
      if (!message) return null;
      const format = this.#source.delimiter ? 'csv' : 'json';
      const dumped = (this.#dumped ??= new CurrentMessage(
        { ...this.#source, format, keyIsBinary: false },
        this.schemas,
      ));
      dumped.moveTo(
        { id: this.stream.id, name: json.topic, partition: intIn(json.partition) },
        cursorAt(message),
      );
      return dumped;
    });
  }

  get isConverted(): boolean {
    if (this.#cellsToJson || this.stream === this.#converted) return true;
    if (this.cursor.json?.() === undefined) return false;
    this.#converted = this.stream;
    return true;
  }

  document(): JsonDocument {
    if (this.#document) return this.#document;
    const { bytes, start, end } = this;
    // A record of a CSV or Parquet file is converted to JSON by its cursor.
    const converted = this.#cellsToJson
      ? this.#cellsToJson(textAt(bytes, start, end - start, '$message'), this)
      : this.cursor.json?.();
    return (this.#document =
      converted === undefined ? JsonDocument.of(bytes, start, end) : new JsonDocument(converted));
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
    return key && this.#readKey(bufferOf(key), this.cursor);
  }

  header(name: string): string | null {
    const value = this.cursor.headers().findLast((header) => header.key === name)?.value;
    if (!value) return null;
    if (!isUtf8(value)) throw new Rejection('undecodable', `header ${name} is not valid UTF-8`);
    return bufferOf(value).toString();
  }

  message(): string {
    return (this.writer ?? PLAIN_JSON).asJson(this);
  }
}

/** A producer may set no timestamp, or one in nanoseconds, which is out of range when read as milliseconds. */
export function hasTimestamp({ timestampMs }: MessageCursor): boolean {
  return timestampMs >= 0 && timestampMs < 9e15;
}

/** A message's time is Kafka's timestamp, or else when it was first stored. */
export function messageTimeMs(cursor: MessageCursor): number {
  return cursor.archivedTimeMs ?? (hasTimestamp(cursor) ? cursor.timestampMs : Date.now());
}
