// Generates the code that reads a message's fields and nested values, as the types that the mappings expect.
// A difference from the writer's schema rejects only the messages that meet it.
import { propertyKey } from '../../compiler/emit/javascript.ts';
import { quote, Program } from '../../compiler/emit/program.ts';
import { toJsonText } from '../../compiler/functions/support/to-json.ts';
import { findByName } from '../../model/names.ts';
import { JSON_TYPE } from '../../model/sql-types.ts';
import type { Field, SqlType, MapType } from '../../model/types.ts';
import type { Value, Struct } from '../../model/values.ts';
import { WRAPPERS } from '../../schemas/protobuf/built-in.ts';
import type { ProtoField, ProtoMessage } from '../../schemas/protobuf/schema.ts';
import { scalarTypeOf, entryOf, fieldTypeOf } from '../../schemas/protobuf/to-sql.ts';
import { absentValue, pathTo } from '../mismatch.ts';
import { textSlot, longSlot, type Slot } from '../slot.ts';
import { textAt } from '../wire-values.ts';
import type { ProtoCursor } from './cursor.ts';
import { converter, typeMismatch } from './scalars.ts';
import { emitScan, isNumeric, type FoundField } from './scan-code.ts';
import { timestampOf, fromWellKnown, jsonOf } from './well-known.ts';

/** Reads one value, which takes up all of the cursor's range. */
type PartReader = (cursor: ProtoCursor) => Value;
type ListReader = (cursor: ProtoCursor, found: number[]) => Value;

/** Finds the written field by name or else by number, which a producer keeps when it renames a field. */
export function writtenField(
  { fields }: ProtoMessage,
  { name, aliases, tag }: Field,
): ProtoField | undefined {
  return (
    fields.find((field) => field.name === name) ??
    fields.find((field) => field.number === tag) ??
    fields.find((field) => aliases?.includes(field.name)) ??
    findByName(fields, name, (field) => field.name)
  );
}

/** An expression for a field that is set. With `isLong`, it gives a number if that is exact, and a bigint otherwise. */
function valueCode(
  program: Program,
  cursor: string,
  { field: written, raw, part }: FoundField,
  type: SqlType,
  path: string,
): { code: string; isLong?: boolean } {
  if (written.presence === 'repeated')
    return { code: `${program.constant(listReader(written, type, path))}(${cursor}, ${raw})` };
  const { type: own } = written;
  if (own.kind === 'message' && own.fullName === 'google.protobuf.Timestamp' && type.kind === 'timestamptz')
    return { code: `${program.constant(timestampOf)}(${part}, ${quote(path)})`, isLong: true };
  if (!isNumeric(written)) return { code: `${program.constant(partReader(written, type, path))}(${part})` };
  if (scalarTypeOf(written)!.kind === type.kind && type.kind !== 'enum' && type.kind !== 'decimal')
    return { code: raw, isLong: type.kind === 'bigint' };
  const convert = converter(written, type, path) ?? typeMismatch(written, type, path);
  return { code: `${program.constant(convert)}(${raw})` };
}

/** Statements that read `fields` from `cursor`, and how to reach each afterwards. */
export function emitFields(
  program: Program,
  cursor: string,
  message: ProtoMessage,
  fields: readonly Field[],
  parent: string,
): { code: string; slots: Map<string, Slot> } {
  const matches = fields.map((field) => ({ field, written: writtenField(message, field) }));
  const scan = emitScan(program, cursor, message, new Set(matches.flatMap(({ written }) => written ?? [])));
  const slots = new Map<string, Slot>();
  const lines = matches.map(({ field, written }) => {
    const name = program.fresh(field.name);
    const path = pathTo(parent, field.name);
    const absent = `${program.constant(absentValue)}(${program.constant(field)}, ${quote(path)})`;
    slots.set(field.name, { value: name });
    if (!written) return `const ${name} = ${absent};`;
    const found = scan.found.get(written)!;
    const { isSet, start, end } = found;

    const isText =
      written.type.kind === 'string' && written.presence !== 'repeated' && field.type.kind === 'string';
    if (isText && (field.nullable || written.presence === 'implicit')) {
      slots.set(field.name, textSlot(program, cursor, start, name, path));
      return `const ${name} = ${isSet} ? ${end} - ${start} : -1;`;
    }
    const { code, isLong } = valueCode(program, cursor, found, field.type, path);
    if (isLong) slots.set(field.name, longSlot(name));
    return `const ${name} = ${isSet} ? ${code} : ${field.nullable ? 'null' : absent};`;
  });
  return { code: [scan.code, ...lines].join('\n'), slots };
}

export function structReader(
  message: ProtoMessage,
  fields: Field[],
  path: string,
): (cursor: ProtoCursor) => Struct {
  const program = new Program();
  const { code, slots } = emitFields(program, 'cursor', message, fields, path);
  // Long names count too, since JSON would spell them out for each message.
  const cost = fields.reduce((sum, { name }) => sum + 1 + (name.length >> 4), 1);
  const members = [...slots].map(([name, { value }]) => `${propertyKey(name)}: ${value}`);
  return program.build(`(cursor) => {\ncursor.spend(${cost});\n${code}\nreturn {${members.join()}};\n}`);
}

/** A message's own fields, with the messages and enums among them as JSON. */
function shallowFields({ fields }: ProtoMessage): Field[] {
  return fields.map((field) => ({
    name: field.name,
    type: field.type.kind === 'enum' ? JSON_TYPE : fieldTypeOf(field, () => JSON_TYPE),
    nullable: field.presence === 'optional' || field.presence === 'required',
  }));
}

const jsonReaders = new WeakMap<ProtoMessage, (cursor: ProtoCursor) => string>();

/** Reads any message as JSON text. A message's reader is made when first needed, since it may be recursive. */
export function readAsJson(cursor: ProtoCursor, message: ProtoMessage): string {
  let read = jsonReaders.get(message);
  if (!read) {
    const fields = shallowFields(message);
    const readStruct = structReader(message, fields, message.name);
    read = (from) => jsonOf(message.fullName, readStruct(from), { kind: 'struct', fields });
    jsonReaders.set(message, read);
  }
  cursor.deepen(1);
  const text = read(cursor);
  cursor.deepen(-1);
  return text;
}

function messageReader(
  written: ProtoField,
  message: ProtoMessage,
  type: SqlType,
  path: string,
): PartReader | undefined {
  const { fullName } = message;
  const own = scalarTypeOf(written);
  if (type.kind === 'json') {
    if (own === undefined || own.kind === 'json') return (cursor) => readAsJson(cursor, message);
    const read = partReader(written, own, path);
    return (cursor) => toJsonText(read(cursor), own);
  }
  if (type.kind === 'struct') return structReader(message, type.fields, path);
  if (fullName === 'google.protobuf.Timestamp' && (type.kind === 'timestamptz' || type.kind === 'timestamp'))
    return (cursor) => BigInt(timestampOf(cursor, path));
  if (WRAPPERS.has(fullName)) {
    const read = structReader(message, [{ name: 'value', type, nullable: false }], path);
    return (cursor) => read(cursor).value!;
  }
  const convert = fromWellKnown(fullName, type, path);
  if (!convert) return undefined;
  const read = structReader(message, shallowFields(message), path);
  return (cursor) => convert(read(cursor));
}

/** The reader of one string, bytes or message value. */
function partReader(written: ProtoField, type: SqlType, path: string): PartReader {
  const { type: own } = written;
  if (own.kind === 'message')
    return messageReader(written, own, type, path) ?? typeMismatch(written, type, path);
  // Text and bytes are alike on the wire, and a producer may change one for the other.
  const asBytes = type.kind === 'bytes' || (own.kind === 'bytes' && type.kind === 'json');
  const convert = converter({ ...written, type: { kind: asBytes ? 'bytes' : 'string' } }, type, path);
  if (!convert) return typeMismatch(written, type, path);
  return asBytes
    ? ({ bytes, position, end }) => convert(bytes.subarray(position, end))
    : ({ bytes, position, end }) => convert(textAt(bytes, position, end - position, path));
}

function mapReader(entry: ProtoMessage, type: MapType, path: string): ListReader {
  // A key or a value that is left out is zero, even a message.
  const fields = entry.fields.map((field): ProtoField => ({ ...field, presence: 'implicit' }));
  const wanted: Field[] = [
    { name: 'key', type: type.key, nullable: false, tag: 1 },
    { name: 'value', type: type.value, nullable: false, tag: 2 },
  ];
  const read = structReader({ ...entry, fields }, wanted, path);
  return (cursor, bounds) => {
    const map = new Map<Value, Value>();
    for (let i = 0; i < bounds.length; i += 2) {
      const { key, value } = read(cursor.part(bounds[i]!, bounds[i + 1]!));
      map.set(key!, value!);
    }
    return map;
  };
}

function listReader(written: ProtoField, type: SqlType, path: string): ListReader {
  const [key] = entryOf(written) ?? [];
  if (type.kind === 'json') {
    const own: SqlType = key
      ? { kind: 'map', key: scalarTypeOf(key) ?? JSON_TYPE, value: JSON_TYPE, valueNullable: false }
      : { kind: 'list', element: JSON_TYPE, elementNullable: false };
    const read = listReader(written, own, path);
    return (cursor, found) => toJsonText(read(cursor, found), own);
  }
  if (type.kind === 'map' && key) return mapReader(written.type as ProtoMessage, type, path);
  if (type.kind !== 'list') return typeMismatch(written, type, path, 'repeated ');
  const at = `${path}[]`;
  if (isNumeric(written)) {
    const convert = converter(written, type.element, at) ?? typeMismatch(written, type.element, at);
    return (cursor, numbers) => (cursor.spend(numbers.length), numbers.map((number) => convert(number)));
  }
  const read = partReader(written, type.element, at);
  return (cursor, bounds) => {
    const list: Value[] = [];
    for (let i = 0; i < bounds.length; i += 2) list.push(read(cursor.part(bounds[i]!, bounds[i + 1]!)));
    return list;
  };
}

/** Reads a whole body as a value of `type`, as is done for a key. */
export function wholeReader(message: ProtoMessage, type: SqlType, path: string): PartReader {
  const field: ProtoField = { name: path, jsonName: path, number: 1, type: message, presence: 'optional' };
  return partReader(field, type, path);
}
