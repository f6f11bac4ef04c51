// Apicurio's framings: an id of eight bytes, in a header or after a zero byte. With an id of four bytes the prefix is
// Confluent's, except that a Protobuf message is chosen by its name.
import { bufferOf } from '../../base/buffer.ts';
import { shown } from '../../compiler/functions/support/failure.ts';
import { shortName } from '../../model/names.ts';
import { Rejection } from '../../model/rejects.ts';
import { namedId, type IdKind } from '../../schemas/registry/ids.ts';
import type { Body, MessageType, Writer } from '../format.ts';
import { headerFinder, type Framing } from '../framing.ts';
import { PLAIN_JSON } from '../json/format.ts';
import { idSpeller, int32At } from './ids.ts';

const ID_BYTES = 8;
const NAME_TAG = 0x0a;
const JSON_ENCODING = Buffer.from('JSON');

const ENCODING = {
  value: headerFinder('apicurio.value.encoding'),
  key: headerFinder('apicurio.key.encoding'),
};
const MESSAGE_NAME = {
  value: headerFinder('apicurio.protobuf.type'),
  key: headerFinder('apicurio.protobuf.type.key'),
};

const longIdAt = (kind: IdKind): ReturnType<typeof idSpeller> =>
  idSpeller(ID_BYTES, (id) => namedId(kind, id.readBigInt64BE()));

function undecodable(problem: string): never {
  throw new Rejection('undecodable', problem);
}

function writerNamed(messages: MessageType[], name: string): Writer | undefined {
  return messages.find(({ fullName }) => shortName(fullName) === name)?.writer;
}

/** Reads a short message whose one field is the name, and narrows the body. Undefined if there is none at `at`. */
export function writerAfterName(messages: MessageType[], body: Body, at: number): Writer | undefined {
  const { bytes } = body;
  const end = at + 1 + bytes[at]!;
  if (bytes[at + 1] !== NAME_TAG || bytes[at + 2] !== bytes[at]! - 2 || end > body.end) return undefined;
  const writer = writerNamed(messages, bytes.toString('utf8', at + 3, end));
  if (writer) body.start = end;
  return writer;
}

function inHeader(kind: 'globalId' | 'contentId'): Framing {
  const headers = {
    value: headerFinder(`apicurio.value.${kind}`),
    key: headerFinder(`apicurio.key.${kind}`),
  };
  const idAt = longIdAt(kind);
  return {
    header: (cursor, part) => headers[part](cursor),

    schemaId(_, header) {
      if (!header) return undefined;
      return header.length === ID_BYTES
        ? idAt(header, 0)
        : undecodable(`Apicurio's ${kind} header is not ${ID_BYTES} bytes long`);
    },

    open(schema, _body, _header, cursor, part) {
      if (!schema.messages) {
        const encoding = ENCODING[part](cursor);
        return encoding && JSON_ENCODING.equals(encoding) ? PLAIN_JSON : schema.writer;
      }
      const name = MESSAGE_NAME[part](cursor);
      if (!name)
        return schema.messages.length === 1
          ? schema.messages[0]!.writer
          : undecodable('no header names the Protobuf message');
      const text = bufferOf(name).toString();
      return writerNamed(schema.messages, text) ?? undecodable(`the schema has no message ${shown(text)}`);
    },
  };
}

export const APICURIO_HEADERS = [inHeader('globalId'), inHeader('contentId')];

const prefixedIdAt = longIdAt('id');

/** No registry gives out the id 0, so four zeros can only be the upper half of a longer one. */
export const APICURIO_PREFIX: Framing = {
  header: () => null,

  schemaId: ({ bytes, start, end }) =>
    bytes[start] === 0 && end - start > ID_BYTES && int32At(bytes, start + 1) === 0
      ? prefixedIdAt(bytes, start + 1)
      : undefined,

  open(schema, body) {
    const at = body.start + 1 + ID_BYTES;
    if (schema.messages)
      return (
        writerAfterName(schema.messages, body, at) ??
        undecodable("no name of a Protobuf message follows the schema's id")
      );
    body.start = at;
    return schema.writer;
  },
};
