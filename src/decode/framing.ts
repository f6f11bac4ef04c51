// A framing is a way for a message to name its writer's schema. Each is one file in framings/, listed in unframe.ts.
import type { MessageCursor } from '../model/message.ts';
import type { SchemaId } from '../schemas/registry/ids.ts';
import type { Body, Writer, WriterSchema } from './format.ts';

export type MessagePart = 'key' | 'value';

/** These methods run for every message, so they should not allocate. */
export interface Framing {
  /** The header that names the schema of this part of the message, or null. */
  header(cursor: MessageHeaders, part: MessagePart): Uint8Array | null;
  /** Undefined if the body is not framed this way. Throws a Rejection if it is, but names no schema. */
  schemaId(body: Body, header: Uint8Array | null): SchemaId | undefined;
  /**
   * Gives the writer, and narrows `body` to what that wrote: it moves `start` past a prefix, or points `bytes` at a
   * decompressed copy. If it throws a Rejection it leaves `body` as it was, since the next table tries again.
   */
  open(
    schema: WriterSchema,
    body: Body,
    header: Uint8Array | null,
    headers: MessageHeaders,
    part: MessagePart,
  ): Writer;
}

export type MessageHeaders = Pick<MessageCursor, 'headerCount' | 'headers' | 'lastHeader'>;

/** For a payload, whose message's headers are about the envelope. */
export const NO_HEADERS: MessageHeaders = { headerCount: 0, headers: () => [] };

/** Gives the function that finds the value of a message's last header of this name. */
export function headerFinder(name: string): (cursor: MessageHeaders) => Uint8Array | null {
  const bytes = Buffer.from(name);
  return (cursor) => {
    if (cursor.headerCount === 0) return null;
    if (cursor.lastHeader) return cursor.lastHeader(bytes);
    return cursor.headers().findLast(({ key }) => key === name)?.value ?? null;
  };
}

/** Looks up the schemas that framings name. */
export interface WriterSchemas {
  /** Throws a Rejection for a schema that cannot be had, and SchemaNeeded for one that has not been loaded. */
  get(id: SchemaId): WriterSchema;
  /** Once this resolves, `get` gives the schema or its Rejection. */
  load(id: SchemaId): Promise<void>;
  /** Set for the records of an Avro file, whose prefix of zeros would else be taken for the start of a longer id. */
  readonly only?: WriterSchema;
  /** The schemas of what lies inside a message, where they are others. */
  readonly ofPayloads?: WriterSchemas;
}

/** Lets decoding stay synchronous: the caller loads the schema and tries the message again. */
export class SchemaNeeded extends Error {
  readonly id: SchemaId;

  constructor(id: SchemaId) {
    super(`schema ${id} is not loaded`);
    this.id = id;
  }
}
