// AWS Glue's framing: a 3, then 0 for no compression or 5 for zlib, then the id of a schema's version in sixteen bytes.
// A Protobuf body begins with its message's place among all the file's messages, in the order of their full names. The
// entry of each map counts as a message.
import { inflate } from '../../base/compression/codecs.ts';
import { getOrCompute, reachable } from '../../base/collections.ts';
import { messageOf } from '../../model/errors.ts';
import { Rejection } from '../../model/rejects.ts';
import { namedId } from '../../schemas/registry/ids.ts';
import type { Body, MessageType } from '../format.ts';
import type { Framing } from '../framing.ts';
import { MAX_MESSAGE_BYTES, tooLarge } from '../mismatch.ts';
import { ProtoCursor } from '../protobuf/cursor.ts';
import { asGuid, GUID_BYTES, idSpeller } from './ids.ts';

const VERSION = 3;
const UNCOMPRESSED = 0;
const ZLIB = 5;
const PREFIX_BYTES = 2 + GUID_BYTES;

const idAt = idSpeller(GUID_BYTES, (id) => namedId('glue', asGuid(id)));
const cursor = new ProtoCursor();
const sortedMessages = new WeakMap<MessageType[], (MessageType | undefined)[]>();

function inflated(packed: Buffer): Body {
  let bytes: Buffer | undefined;
  try {
    bytes = inflate(packed, MAX_MESSAGE_BYTES);
  } catch (error) {
    throw new Rejection(
      'undecodable',
      `the body after AWS Glue's framing cannot be unpacked: ${messageOf(error)}`,
    );
  }
  return bytes ? { bytes, start: 0, end: bytes.length } : tooLarge('the unpacked message');
}

function indexedMessage(top: MessageType[], body: Body): MessageType {
  const messages = getOrCompute(sortedMessages, top, () =>
    reachable(top, ({ nested }) => nested)
      .flatMap((each) => [
        { name: each.fullName, each },
        ...each.mapEntries.map((name) => ({ name, each: undefined })),
      ])
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ each }) => each),
  );
  const index = cursor.open(body.bytes, body.start, body.end).uint32();
  body.start = cursor.position;
  if (messages[index]) return messages[index];
  throw new Rejection(
    'undecodable',
    `AWS Glue's framing names message ${index} where there are ${messages.length}`,
  );
}

export const GLUE: Framing = {
  header: () => null,

  schemaId({ bytes, start, end }) {
    if (bytes[start] !== VERSION || end - start < PREFIX_BYTES) return undefined;
    return bytes[start + 1] === UNCOMPRESSED || bytes[start + 1] === ZLIB
      ? idAt(bytes, start + 2)
      : undefined;
  },

  open(schema, body) {
    const { bytes, end } = body;
    const start = body.start + PREFIX_BYTES;
    const inner =
      bytes[body.start + 1] === ZLIB ? inflated(bytes.subarray(start, end)) : { bytes, start, end };
    const { writer } = schema.messages ? indexedMessage(schema.messages, inner) : schema;
    body.bytes = inner.bytes;
    body.start = inner.start;
    body.end = inner.end;
    return writer;
  },
};
