// Parsed JSON into the values of a type. Members that the type does not name are never looked at.
import type { EventType } from '../../../model/plan.ts';
import type { Field, SqlType } from '../../../model/types.ts';
import type { Struct, Value } from '../../../model/values.ts';
import { absentValue, blankStruct, mismatch, pathTo } from '../mismatch.ts';
import { isObject, type JsonObject } from './document.ts';
import { describe, expectation, scalarReader, type ScalarReader } from './scalars.ts';

export type JsonReader<T = Value> = (json: unknown) => T;

/** Avro's own JSON encoding wraps a union's value in the name of its branch. */
const BRANCH_NAMES = /^(?:boolean|int|long|float|double|string|bytes|array)$/;

/** The member of that name or, failing that, the only one that differs in letter case and is not in `taken`. */
export function memberOf(object: JsonObject, name: string, taken?: ReadonlySet<string>): unknown {
  if (Object.hasOwn(object, name)) return object[name];
  let found: unknown;
  for (const key in object) {
    if (key.length !== name.length || taken?.has(key) || key.toLowerCase() !== name.toLowerCase()) continue;
    if (found !== undefined)
      mismatch(name, 'is missing, and several members differ from it only in letter case');
    found = object[key];
  }
  return found;
}

function structReader(
  read: readonly Field[],
  declared: readonly Field[],
  path: string,
  hasSchema: boolean,
): ScalarReader {
  const byName = new Map(declared.map((field) => [field.name, field]));
  const taken = new Set(byName.keys());
  const blank = blankStruct(read);
  const members = read.map((field) => {
    const at = pathTo(path, field.name);
    const reader = valueReader(field.type, byName.get(field.name)!.type, field.nullable, at, hasSchema);
    return { field, at, reader };
  });
  return (json) => {
    if (!isObject(json)) return undefined;
    const struct = { ...blank };
    for (const { field, at, reader } of members) {
      let member = memberOf(json, field.name, taken);
      if (member === undefined && field.aliases) {
        member = field.aliases
          .map((alias) => memberOf(json, alias, taken))
          .find((each) => each !== undefined);
      }
      struct[field.name] = member === undefined ? absentValue(field, at) : reader(member);
    }
    return struct;
  };
}

function presentReader(type: SqlType, declared: SqlType, path: string, hasSchema: boolean): ScalarReader {
  if (type.kind === 'struct' && declared.kind === 'struct') {
    return structReader(type.fields, declared.fields, path, hasSchema);
  }
  if (type.kind === 'list' && declared.kind === 'list') {
    const element = valueReader(type.element, declared.element, type.elementNullable, `${path}[]`, hasSchema);
    return (json) => (Array.isArray(json) ? json.map(element) : undefined);
  }
  if (type.kind !== 'map') return scalarReader(type, path, hasSchema);
  const key = valueReader(type.key, type.key, false, `${path} (a key)`, hasSchema);
  const value = valueReader(type.value, type.value, type.valueNullable, `${path}[]`, hasSchema);
  return (json) => {
    if (!isObject(json)) return undefined;
    const entries = Object.entries(json);
    const map = new Map(entries.map(([name, member]) => [key(name), value(member)]));
    return map.size === entries.length ? map : mismatch(path, 'spells one key in two ways');
  };
}

/** `type` is `declared`, perhaps pruned to what is read. */
export function valueReader(
  type: SqlType,
  declared: SqlType,
  nullable: boolean,
  path: string,
  hasSchema: boolean,
): JsonReader {
  const present = presentReader(type, declared, path, hasSchema);
  const unwrapped = (json: unknown): Value | undefined => {
    const [branch, ...others] = nullable && hasSchema && isObject(json) ? Object.entries(json) : [];
    return branch && others.length === 0 && BRANCH_NAMES.test(branch[0]) ? present(branch[1]) : undefined;
  };
  return (json) => {
    if (json === null && nullable) return null;
    return (
      present(json) ??
      unwrapped(json) ??
      mismatch(path, `is ${describe(json)}, but must be ${expectation(type)}`)
    );
  };
}

/** Reads the `read` part of an event whose fields are `declared`. */
export function eventReader(read: Field[], declared: Field[], hasSchema: boolean): JsonReader<Struct> {
  const [type, whole] = [read, declared].map((fields): SqlType => ({ kind: 'struct', fields }));
  return valueReader(type!, whole!, false, '', hasSchema) as JsonReader<Struct>;
}

/** Whether a message may use Avro's spellings: a union's value in its branch's name, and a date as a number. */
export function takesAvroSpellings({ versions, json }: EventType): boolean {
  return versions.length > 0 && json === undefined;
}
