// The list of framings, and taking whichever one a value or a key has off it.
import type { MessageCursor } from '../model/message.ts';
import { Rejection } from '../model/rejects.ts';
import { partsOfId, type SchemaId } from '../schemas/registry/ids.ts';
import type { Body, Writer } from './format.ts';
import type { Framing, MessagePart, WriterSchemas, MessageHeaders } from './framing.ts';
import { APICURIO_HEADERS, APICURIO_PREFIX } from './framings/apicurio.ts';
import { CONFLUENT_HEADER, CONFLUENT_PREFIX } from './framings/confluent.ts';
import { GLUE } from './framings/glue.ts';
import { isFingerprint, SINGLE_OBJECT } from './framings/single-object.ts';

const OPEN_BRACE = 0x7b;
const AVRO_FILE_ADVICE =
  "it looks like an Avro container file, which is not read in a message; send a registry's framing, or bare bodies under FORMAT";

/** The first that matches is taken. A framing in headers goes first, since its body may begin like any prefix. */
const PREFIXES: readonly Framing[] = [APICURIO_PREFIX, CONFLUENT_PREFIX, GLUE, SINGLE_OBJECT];
const FRAMINGS: readonly Framing[] = [CONFLUENT_HEADER, ...APICURIO_HEADERS, ...PREFIXES];

const framingsOf = ({ headerCount }: MessageHeaders): readonly Framing[] =>
  headerCount > 0 ? FRAMINGS : PREFIXES;

/** Narrows `body` and gives its writer, or undefined if it is not framed. Throws a Rejection, or SchemaNeeded. */
export function unframe(
  body: Body,
  cursor: MessageHeaders,
  part: MessagePart,
  schemas: WriterSchemas,
): Writer | undefined {
  if (schemas.only) return CONFLUENT_PREFIX.open(schemas.only, body, null, cursor, part);
  // Nearly all messages are JSON, or have Confluent's prefix. Asking each framing would show in their rate.
  if (cursor.headerCount === 0 && body.bytes[body.start] === OPEN_BRACE) return undefined;
  const usual = cursor.headerCount === 0 ? CONFLUENT_PREFIX.schemaId(body, null) : undefined;
  if (usual) return CONFLUENT_PREFIX.open(schemas.get(usual), body, null, cursor, part);
  for (const framing of framingsOf(cursor)) {
    const header = framing.header(cursor, part);
    const id = framing.schemaId(body, header);
    if (id !== undefined) return framing.open(schemas.get(id), body, header, cursor, part);
  }
  if (isAvroFile(body)) throw new Rejection('undecodable', `not JSON: ${AVRO_FILE_ADVICE}`);
  return undefined;
}

export function hasSchemaHeader(cursor: MessageCursor, part: MessagePart): boolean {
  for (const framing of framingsOf(cursor)) if (framing.header(cursor, part)) return true;
  return false;
}

/** The schema that the body's first bytes name, whatever the headers say. */
export function prefixedSchemaId(body: Body): SchemaId | undefined {
  for (const framing of PREFIXES) {
    const id = framing.schemaId(body, null);
    if (id !== undefined) return id;
  }
  return undefined;
}

/** The registry's schema that a message's key or value names, in a header or a prefix. Throws a Rejection. */
export function namedSchemaId(body: Body, cursor: MessageHeaders, part: MessagePart): SchemaId | undefined {
  const usual = cursor.headerCount === 0 ? CONFLUENT_PREFIX.schemaId(body, null) : undefined;
  if (usual) return usual;
  for (const framing of framingsOf(cursor)) {
    const id = framing.schemaId(body, framing.header(cursor, part));
    if (id !== undefined) return isFingerprint(id) ? undefined : id;
  }
  return undefined;
}

/** The schema that a message's value names. Throws a Rejection. */
export function schemaIdOf(cursor: MessageCursor): SchemaId | undefined {
  return namedSchemaId(
    { bytes: cursor.bytes, start: cursor.valueStart, end: cursor.valueEnd },
    cursor,
    'value',
  );
}

/** Registries count ids from 1, so other numbers suggest bytes that only happen to look like a prefix. */
export function isLikelyId(id: SchemaId | undefined): boolean {
  if (id === undefined) return false;
  const { kind, value } = typeof id === 'number' ? { kind: 'id', value: id } : partsOfId(id);
  return kind === 'id' ? Number(value) > 0 && Number(value) < 2 ** 24 : kind !== undefined;
}

/** Guesses why a bare body could not be decoded. It is only a guess, since a bare body can begin with any bytes. */
export function framingAdvice(body: Body): string | undefined {
  if (isLikelyId(prefixedSchemaId(body))) return 'it looks framed by a Schema Registry, so leave FORMAT out';
  return isAvroFile(body) ? AVRO_FILE_ADVICE : undefined;
}

function isAvroFile({ bytes, start, end }: Body): boolean {
  return (
    bytes[start] === 0x4f && end - start >= 4 && bytes.toString('latin1', start, start + 4) === 'Obj\x01'
  );
}
