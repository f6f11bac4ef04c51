// Confluent's framing. A block names the writer's schema: a zero byte and the schema's id in four bytes, or a one and
// its GUID in sixteen. If the schema is a file of message types, the message indexes follow. The block is either in a
// header or a prefix of the body.
import { Rejection } from '../../model/rejects.ts';
import type { MessageType, Writer } from '../format.ts';
import { type Framing, headerFinder } from '../framing.ts';
import { writerAfterName } from './apicurio.ts';
import { asGuid, GUID_BYTES, idSpeller, int32At } from './ids.ts';

export const CONFLUENT_PREFIX_BYTES = 5;
const GUID_BLOCK_BYTES = 1 + GUID_BYTES;

const ID_HEADERS = { value: headerFinder('__value_schema_id'), key: headerFinder('__key_schema_id') };

const guidAt = idSpeller(GUID_BYTES, asGuid);

/** Undefined where no block begins. No JSON text begins with a zero byte or a one. */
function idAt(bytes: Uint8Array, start: number, end: number): number | string | undefined {
  if (bytes[start] === 0 && end - start >= CONFLUENT_PREFIX_BYTES) return int32At(bytes, start + 1);
  return bytes[start] === 1 && end - start >= GUID_BLOCK_BYTES ? guidAt(bytes, start + 1) : undefined;
}

function badHeader(header: Uint8Array): never {
  const first = Buffer.from(header.subarray(0, GUID_BLOCK_BYTES)).toString('hex');
  throw new Rejection('undecodable', `the schema id header (${first}) holds neither an id nor a GUID`);
}

function badIndexes(problem: string): never {
  throw new Rejection('undecodable', `the Protobuf message indexes after the schema id ${problem}`);
}

/** How far the block has been read. One object serves every message, which saves an allocation. */
const read = { position: 0 };

/** Reads a zigzag varint, which may not be negative. */
function nextIndex(block: Uint8Array, end: number): number {
  let zigzag = 0;
  for (let shift = 0, byte = 128; byte > 127; shift += 7) {
    if (read.position >= end) badIndexes('are missing');
    if (shift > 21) badIndexes('are too large');
    byte = block[read.position++]!;
    zigzag |= (byte & 127) << shift;
  }
  return zigzag & 1 ? badIndexes('are negative') : zigzag >> 1;
}

/** Reads a count, then that many indexes from the outermost message inwards. A count of 0 means the first message. */
function indexedWriter(messages: MessageType[], block: Uint8Array, end: number): Writer {
  const count = nextIndex(block, end);
  let message: MessageType | undefined;
  for (let level = 0; level < count || !message; level++) {
    const choices: MessageType[] = message?.nested ?? messages;
    const index = count === 0 ? 0 : nextIndex(block, end);
    message = choices[index] ?? badIndexes(`name message ${index} where there are ${choices.length}`);
  }
  return message.writer;
}

const blockEnd = (block: Uint8Array, start: number): number =>
  start + (block[start] === 0 ? CONFLUENT_PREFIX_BYTES : GUID_BLOCK_BYTES);

export const CONFLUENT_HEADER: Framing = {
  header: (cursor, part) => ID_HEADERS[part](cursor),

  schemaId: (_, header) => (header ? (idAt(header, 0, header.length) ?? badHeader(header)) : undefined),

  open(schema, _, header) {
    read.position = blockEnd(header!, 0);
    return schema.messages ? indexedWriter(schema.messages, header!, header!.length) : schema.writer;
  },
};

export const CONFLUENT_PREFIX: Framing = {
  header: () => null,

  schemaId: ({ bytes, start, end }) => idAt(bytes, start, end),

  open(schema, body) {
    read.position = blockEnd(body.bytes, body.start);
    const named = schema.messages && writerAfterName(schema.messages, body, read.position);
    if (named) return named;
    const writer = schema.messages ? indexedWriter(schema.messages, body.bytes, body.end) : schema.writer;
    body.start = read.position;
    return writer;
  },
};
