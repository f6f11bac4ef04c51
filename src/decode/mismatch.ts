// What the readers of every format share about fields: their paths, their names, their absence and their rejects.
import { Rejection } from '../model/rejects.ts';
import type { Field } from '../model/types.ts';
import type { Struct, Value } from '../model/values.ts';

/** `path` is empty for the message itself. */
export function mismatch(path: string, problem: string): never {
  throw new Rejection('schema_mismatch', `${path ? `field ${path}` : 'the message'} ${problem}`);
}

export function unknownType(problem: string): never {
  throw new Rejection('unknown_type', problem);
}

export function badUtf8(path: string): never {
  throw new Rejection('undecodable', `field ${path} is not valid UTF-8`);
}

/** How deeply a message of any format may nest. */
export const MAX_DEPTH = 200;

export function tooDeep(what: string): never {
  throw new Rejection('too_large', `${what} is nested deeper than the limit of ${MAX_DEPTH} levels`);
}

export function pathTo(parent: string, name: string): string {
  return parent ? `${parent}.${name}` : name;
}

/** The field's value in a message that lacks it. Throws a Rejection if it is required. */
export function absentValue(field: Field, path: string): Value {
  if (field.badDefault) throw new Rejection('schema_mismatch', field.badDefault);
  if (field.default !== undefined) return field.default;
  return field.nullable ? null : mismatch(path, 'is missing, and is required');
}

/** A struct of NULLs to copy and fill in. Every field is an own property, so even `__proto__` can be assigned. */
export function blankStruct(fields: readonly Field[]): Struct {
  return Object.fromEntries(fields.map(({ name }) => [name, null]));
}

/** Every name that a writer may use for the field: its own and its aliases. */
export function namesOf({ name, aliases = [] }: Field): string[] {
  return [name, ...aliases];
}

export function lowerCaseNames(fields: readonly Field[]): Set<string> {
  return new Set(fields.flatMap(namesOf).map((name) => name.toLowerCase()));
}

/** Indexes fields by all their names, as written and in lower case. */
export function byAnyName<T>(fields: readonly Field[], valueOf: (field: Field) => T): Map<string, T> {
  const index = new Map<string, T>();
  for (const field of fields) {
    const value = valueOf(field);
    for (const name of namesOf(field)) index.set(name, value).set(name.toLowerCase(), value);
  }
  return index;
}

export const MAX_MESSAGE_BYTES = 16 * 2 ** 20;

export function tooLarge(what: string): never {
  throw new Rejection('too_large', `${what} is over the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
}
