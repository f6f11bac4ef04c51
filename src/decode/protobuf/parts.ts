// Finds what a Protobuf body has at a path. The name of a oneof stands for whichever of its members is set.
import { bufferOf } from '../../base/buffer.ts';
import { findByName } from '../../model/names.ts';
import { JSON_TYPE, STRING } from '../../model/sql-types.ts';
import type { Field, SqlType } from '../../model/types.ts';
import type { Value } from '../../model/values.ts';
import type { ProtoField, ProtoMessage } from '../../schemas/protobuf/schema.ts';
import { entryOf, isRecord } from '../../schemas/protobuf/to-sql.ts';
import type { Body, Writer, PartFinder, PartSink } from '../format.ts';
import { JsonDocument } from '../json/document.ts';
import { findInJson } from '../json/parts.ts';
import { ProtoCursor } from './cursor.ts';
import { structReader } from './readers.ts';

const BYTES: SqlType = { kind: 'bytes' };
const BYTES_LIST: SqlType = { kind: 'list', element: BYTES, elementNullable: false };
const ANY_FIELDS: Field[] = [
  { name: 'type_url', type: STRING, nullable: false },
  { name: 'value', type: BYTES, nullable: false },
];

interface Search {
  path: readonly string[];
  writerOf: (message: ProtoMessage) => Writer;
}

/** How one field is read, and what is then made of its value. */
interface Holder {
  written: ProtoField;
  type: SqlType;
  find: (value: Value, parts: PartSink) => void;
}

function bodyOf(value: Value): Body {
  const bytes = bufferOf(value as Uint8Array);
  return { bytes, start: 0, end: bytes.length };
}

function inMessage(message: ProtoMessage, steps: number, search: Search): PartFinder {
  const cursor = new ProtoCursor();
  if (message.fullName === 'google.protobuf.Any' && steps === search.path.length) {
    const readAny = structReader(message, ANY_FIELDS, '');
    return ({ bytes, start, end }, parts) => {
      const any = readAny(cursor.open(bytes, start, end));
      parts.add({
        kind: 'any',
        fullName: (any.type_url as string).replace(/^.*\//s, ''),
        ...bodyOf(any.value!),
        steps,
      });
    };
  }
  if (steps === search.path.length) {
    const writer = search.writerOf(message);
    return ({ bytes, start, end }, parts) => parts.add({ kind: 'record', writer, bytes, start, end, steps });
  }
  const name = search.path[steps]!;
  const named = findByName(message.fields, name, (field) => field.name);
  const wanted = named ? [named] : message.fields.filter(({ oneof }) => oneof === name);
  const holders = wanted.map((field) => holderOf(field, steps + 1, search));
  const fields = message.fields.map((field) => holders[wanted.indexOf(field)]?.written ?? field);
  const declared = holders.map(({ written, type }) => ({ name: written.name, type, nullable: true }));
  const read = structReader({ ...message, fields }, declared, '');
  return ({ bytes, start, end }, parts) => {
    const struct = read(cursor.open(bytes, start, end));
    const holder = holders.find(({ written }) => struct[written.name] !== null);
    if (holder) holder.find(struct[holder.written.name]!, parts);
    else parts.add({ kind: 'none', why: holders.length > 0 ? 'null' : 'missing', steps });
  };
}

function holderOf(field: ProtoField, steps: number, search: Search): Holder {
  const { type, presence } = field;
  let findInBytes: PartFinder | undefined;
  if (type.kind === 'string' || type.kind === 'bytes') {
    const kind = type.kind === 'string' ? 'text' : 'bytes';
    findInBytes = ({ bytes, start, end }, parts) => parts.add({ kind, bytes, start, end, steps });
  } else if (isRecord(type) && !entryOf(field) && !field.isGroup)
    findInBytes = inMessage(type, steps, search);
  const find = findInBytes;
  if (!find) {
    const inJson: Holder['find'] = (text, parts) =>
      findInJson(new JsonDocument(text as string, steps), search.path, steps, parts);
    return { written: field, type: JSON_TYPE, find: inJson };
  }
  const written: ProtoField = { ...field, type: { kind: 'bytes' } };
  if (presence === 'repeated') {
    const inEach: Holder['find'] = (items, parts) => {
      parts.isList = true;
      for (const item of items as Value[]) find(bodyOf(item), parts);
    };
    return { written, type: BYTES_LIST, find: inEach };
  }
  if (type.kind !== 'message' || field.oneof)
    return { written, type: BYTES, find: (value, parts) => find(bodyOf(value), parts) };
  // A message that occurs several times is one, whose bytes are those of all.
  const inMerged: Holder['find'] = (value, parts) => {
    const pieces = value as Uint8Array[];
    if (pieces.length === 0) parts.add({ kind: 'none', why: 'null', steps });
    else find(bodyOf(pieces.length > 1 ? Buffer.concat(pieces) : pieces[0]!), parts);
  };
  return { written: { ...written, presence: 'repeated' }, type: BYTES_LIST, find: inMerged };
}

export function protoPartFinder(message: ProtoMessage, search: Search): PartFinder {
  return inMessage(message, 0, search);
}
