// Confluent's framing: a zero byte, the writer schema's id in four bytes, and then the body.
import type { AvroType } from '../../schemas/avro/schema.ts';

export const FRAME_BYTES = 5;

/** Undefined for a message that is not framed. No JSON text begins with a zero byte. */
export function schemaIdOf(bytes: Uint8Array, start: number, end: number): number | undefined {
  if (bytes[start] !== 0 || end - start < FRAME_BYTES) return undefined;
  return (bytes[start + 1]! << 24) | (bytes[start + 2]! << 16) | (bytes[start + 3]! << 8) | bytes[start + 4]!;
}

export interface WriterSchemas {
  /** Throws a Rejection for a schema that cannot be had, and SchemaNeeded for one not yet asked for. */
  get(id: number): AvroType;
  /** After it, `get` has an answer. */
  load(id: number): Promise<void>;
}

/** Lets decoding stay synchronous: the pipeline loads the schema and tries the message again. */
export class SchemaNeeded extends Error {
  readonly id: number;

  constructor(id: number) {
    super(`schema ${id} is not loaded`);
    this.id = id;
  }
}
