// What decoding needs of a message format. Each format implements this in its own folder's format.ts, and is listed
// in formats.ts.
import type { MessageMeta } from '../model/adapter.ts';
import type { BareRoot, BareSchemas, EventType, Mapping, Source } from '../model/plan.ts';
import type { SqlType, Field } from '../model/types.ts';
import type { Value, Struct } from '../model/values.ts';
import type { ColumnBatch } from '../parquet/buffers/column-batch.ts';
import type { JsonView } from './json/document.ts';
import type { TypeNames } from './type-names.ts';

export interface Format {
  /** Parses a registry's schema. Each reference comes after those that it needs. Throws SchemaError. */
  parseSchema(text: string, references: readonly SchemaReference[]): WriterSchema;
  /** Links the project's schema files, for bodies that name no schema. A self-describing format has no need to. */
  bareWriters?(schemas: BareSchemas): (root: BareRoot) => Writer;
}

export interface SchemaReference {
  name: string;
  schema: string;
}

/** What a registry holds under one id: one type, or a file of message types among which the framing chooses. */
export type WriterSchema = ({ writer: Writer; messages?: never } | { messages: MessageType[] }) & {
  /** The registry's schema with all that it refers to, as the JSON that an archive keeps. */
  registered?: string;
};

export interface MessageType {
  fullName: string;
  writer: Writer;
  /** The message types that are declared inside this one. */
  nested: MessageType[];
  /** The full names of the types that Protobuf's compiler makes for its maps. */
  mapEntries: string[];
}

/** The type that a body was written with, and every way to read such a body. Reading throws a Rejection. */
export interface Writer {
  /** Set if its bodies are JSON, which can be read before their type is known. */
  readonly isJson?: true;
  /** Called once for each table, so it may be slow. The decoder runs for every message, and must not be. */
  decoder(context: DecoderContext): BodyDecoder;
  /** `isFramed` is false for a key that names no schema. */
  keyReader(type: SqlType, isFramed: boolean): (key: Body) => Value;
  /** The whole body as JSON text, for `$message` and for showing a reject. */
  asJson(body: Body): string;
  /** Reads these fields of an envelope. */
  structReader(fields: Field[]): (body: Body) => Struct;
  /** Finds what an envelope has at the path. */
  partFinder(path: readonly string[]): PartFinder;
  /** Whether this writer could have written the body. Only a format whose bodies can look framed says. */
  fits?(body: Body): boolean;
}

/** Where the bytes of a value or a key are. Taking off the framing narrows it. */
export interface Body {
  bytes: Buffer;
  start: number;
  end: number;
  /** The body as parsed JSON, where that is kept for several readers. */
  document?(): JsonView;
  /** Set if the bytes are not the JSON that `document` gives. */
  readonly isConverted?: boolean;
}

/** The message that is being decoded, with its value as the body. */
export interface OpenMessage extends MessageMeta, Body {
  /** The writer that `$message` reads the body with. */
  writer: Writer | undefined;
  document(): JsonView;
  /** Set for an event inside a PAYLOAD. */
  readonly envelope?: OpenEnvelope;
}

/** What an event's decoder needs of the envelope around it. */
export interface OpenEnvelope {
  /** The text of each path that TYPE BY reads. */
  readonly typeValues: Struct;
  /** Equal for envelopes whose `typeValues` are, or -1 once there have been too many to tell apart. */
  readonly typeValuesId: number;
  /** A reader is made for each list, so pass the same one every time. */
  read(fields: Field[]): Struct;
}

/** A mapping, with the fields that its rules read and that a payload's own decoder does not. */
export interface DecodedMapping extends Mapping {
  fromEnvelope?: {
    fields: Field[];
    /** These are read from the envelope only where the payload has no value. */
    either: Field[];
  };
}

/** How one table takes one source's messages. */
export interface DecoderContext {
  source: Source;
  names: TypeNames;
  batch: ColumnBatch;
  /** The type of every message, whatever the message says. */
  givenType: EventType | undefined;
  /** Undefined for a type that the table never names. */
  mappingOf: (type: EventType) => DecodedMapping | undefined;
  /** The given type, or the one that TYPE BY finds in the metadata. Undefined where the body has to tell. */
  typeOutsideBody: (meta: MessageMeta) => EventType | undefined;
}

export interface BodyDecoder {
  /** The last message's type. It is set as soon as it is known, so that a reject can name it. */
  readonly type: EventType | undefined;
  /** The paths that the last message has and its type does not declare, such as `driver.rating` or `stops[].eta`. */
  readonly newFields: readonly string[];
  /** Adds the message's rows to the batch. `knownType` is `typeOutsideBody`'s answer, if the caller has asked. */
  decode(message: OpenMessage, knownType?: EventType): void;
}

/** One of the events of a message that holds several. */
export interface DecodedEvent {
  type: EventType | undefined;
  newFields: readonly string[];
  rowCount: number;
}

export const NO_NEW_FIELDS: readonly string[] = [];

/** What a Rejection calls a key. */
export const KEY_PATH = '$key';

/**
 * What an envelope holds at a path, which may still have to be opened. `steps` counts the names of the path that have been
 * followed, and the rest lies inside the part.
 */
export type Part = { steps: number } & (
  | { kind: 'none'; why: 'null' | 'missing' }
  | { kind: 'string'; text: string }
  | { kind: 'json'; view: JsonView }
  | ({ kind: 'text' | 'bytes' } & Body)
  | ({ kind: 'record'; writer: Writer } & Body)
  /** The value of a Protobuf Any. */
  | ({ kind: 'any'; fullName: string } & Body)
);

export interface PartSink {
  /** Whether the path has met a list, so that there may be any number of parts. */
  isList: boolean;
  add(part: Part): void;
}

/** Throws a Rejection. */
export type PartFinder = (body: Body, parts: PartSink) => void;
