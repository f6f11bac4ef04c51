// Under PAYLOAD, tells a source's envelopes from its events, and finds the records that the envelopes hold.
import type { WireRecord } from '../model/json-encoding.ts';
import { findByName, shortName } from '../model/names.ts';
import { structFields, type Field } from '../model/types.ts';
import { eventRecords, groupVersions, topRecords, type EventRecord } from './event-records.ts';
import type { RecordSchema, SchemaFile } from './language.ts';

export interface Enveloped {
  /** The records that have the path, oldest first. */
  envelopes: RecordSchema[];
  events: EventRecord[];
}

/** The fields of this name. The name of a Protobuf oneof stands for all its members. */
function fieldsNamed(fields: Field[], name: string): Field[] {
  const field = findByName(fields, name, (each) => each.name);
  return field ? [field] : fields.filter(({ oneof }) => oneof === name);
}

/** The fields at the end of the path. One of JSON or text ends it early, since no schema says what is inside. */
export function fieldsAtPath(fields: Field[], [name, ...rest]: string[]): Field[] {
  return fieldsNamed(fields, name!).flatMap((field) => {
    const members = structFields(field.type);
    return rest.length === 0 || members.length === 0 ? [field] : fieldsAtPath(members, rest);
  });
}

/** The envelope's fields without the one that holds the payload. */
export function fieldsAround(fields: Field[], [name, ...rest]: string[]): Field[] {
  const holders = fieldsNamed(fields, name!);
  return fields.flatMap((field) => {
    if (!holders.includes(field)) return [field];
    const others =
      field.type.kind === 'struct' && rest.length > 0 ? fieldsAround(field.type.fields, rest) : [];
    return others.length > 0 ? [{ ...field, type: { kind: 'struct', fields: others } }] : [];
  });
}

function wireInside({ types, index, language }: WireRecord, name: string): WireRecord {
  let at = types[index]!.fields.find(({ names }) => names[0] === name)!.type;
  while (['union', 'array'].includes(types[at]!.kind))
    at = types[at]!.parts.find((part) => types[part]!.kind !== 'null')!;
  return { language, types, index: at };
}

/** The records that a field holds. An object that a JSON Schema does not name takes its envelope's name. */
function recordsIn(record: RecordSchema, field: Field): RecordSchema[] {
  const choices = [...(record.choices.get(field.name) ?? []), ...(record.itemChoices?.(field.name) ?? [])];
  const fields = structFields(field.type);
  if (choices.length > 0 || fields.length === 0) return choices;
  const wire = record.wire && wireInside(record.wire, field.name);
  const fullName = wire ? wire.types[wire.index]!.names[0]! : record.fullName;
  const { path, text, range } = record;
  const plain = { aliases: [], choices: new Map(), isWrapper: false, uses: new Set<string>() };
  return [
    { name: wire ? shortName(fullName) : record.name, fullName, path, text, range, fields, wire, ...plain },
  ];
}

function recordsAt(record: RecordSchema, [name, ...rest]: string[]): RecordSchema[] {
  const held = fieldsNamed(record.fields, name!).flatMap((field) => recordsIn(record, field));
  const own = held.filter(({ fullName }) => fullName !== 'google.protobuf.Any');
  return rest.length === 0 ? own : own.flatMap((each) => recordsAt(each, rest));
}

/** An event may have a field of the payload's name too, so those records are preferred that have `typePaths`. */
export function splitEnvelopes(files: SchemaFile[], path: string[], typePaths: string[][]): Enveloped {
  const has = (record: RecordSchema, each: string[]): boolean => fieldsAtPath(record.fields, each).length > 0;
  const candidates = path.length === 0 ? [] : topRecords(files).filter((record) => has(record, path));
  const typed = candidates.filter((record) => typePaths.every((each) => has(record, each)));
  const envelopes = typed.length > 0 ? typed : candidates;
  const held = envelopes.flatMap((record) => recordsAt(record, path));
  const heldNames = new Set(held.map(({ fullName }) => fullName));
  const parts = new Set(envelopes.flatMap(({ fullName, uses }) => [fullName, ...uses]));
  const others = eventRecords(files.filter(({ record }) => !record || !envelopes.includes(record)))
    .flatMap(({ versions }) => versions)
    .filter(({ fullName }) => heldNames.has(fullName) || !parts.has(fullName));
  // A record with a file of its own is described there already.
  const listed = new Set(others.map(({ fullName }) => fullName));
  const records = [...held.filter(({ fullName }) => !listed.has(fullName)), ...others];
  return {
    envelopes,
    events: groupVersions(records, files).map((versions) => ({ versions, envelopes: [] })),
  };
}
