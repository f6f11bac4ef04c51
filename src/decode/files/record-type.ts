// Finds the event type of a file's records, from the records themselves or from the name of the file or a folder.
import type { MessageMeta } from '../../model/adapter.ts';
import { findByName } from '../../model/names.ts';
import { UNDECLARED, type EventType, type Source, ENVELOPE } from '../../model/plan.ts';
import { orRejection, Rejection } from '../../model/rejects.ts';
import { STRING } from '../../model/sql-types.ts';
import { type Field, structFields, type SqlType } from '../../model/types.ts';
import { JsonDocument } from '../json/document.ts';
import { jsonRouter } from '../json/routing.ts';
import { typeNamesOf } from '../type-names.ts';

/** Returns the fields of a record's event type. */
export type FieldFinder = (json: unknown) => Field[];

/** The metadata of a record that is only looked at to find its type. */
export function blankMeta(topic: string): MessageMeta {
  return {
    topic: () => topic,
    partition: () => 0,
    offset: () => 0n,
    timestamp: () => null,
    key: () => null,
    header: () => null,
    message: () => '{}',
  };
}

/** The fields of a record that is an envelope. One for the payload is added, so that its column is taken as it is. */
function envelopeFieldsOf({ types, payload }: Source): Field[] {
  const fields = structFields(types[0]?.fields.find(({ name }) => name === ENVELOPE)?.type ?? STRING);
  const [name, ...rest] = payload!.path;
  const type: SqlType = { kind: types.some(({ encoding }) => encoding) ? 'bytes' : 'string' };
  return rest.length > 0 ? fields : [...fields, { name: name!, type, nullable: true }];
}

/** If a record's type cannot be found, it gets the fields of all types, and the first with a given name is used. */
export function fieldFinder(source: Source, given: EventType | undefined): FieldFinder {
  const around = source.payload?.path.length ? envelopeFieldsOf(source) : undefined;
  if (around) return () => around;
  if (given) return () => given.fields;
  const route = jsonRouter(source, typeNamesOf(source), undefined);
  const meta = blankMeta('');
  const ofAnyType = source.types.flatMap((type) => type.fields);
  return (json) => {
    const routed = orRejection(() => route(json, meta));
    return routed instanceof Rejection ? ofAnyType : routed.type.fields;
  };
}

const found = new WeakMap<Field[], Map<string, Field | undefined>>();

export function fieldNamed(fields: Field[], name: string): Field | undefined {
  const known = found.get(fields) ?? new Map<string, Field | undefined>();
  if (known.has(name)) return known.get(name);
  const field =
    findByName(fields, name, (each) => each.name) ?? fields.find(({ aliases }) => aliases?.includes(name));
  found.set(fields, known.set(name, field));
  return field;
}

/** Tests whether a JSON record names a type. With TYPE BY a field, a type that the source lacks counts too. */
export function typeNameTest(source: Source, fileName: string): (json: () => string) => boolean {
  const names = typeNamesOf(source);
  const { typeBy } = source;
  const readsFields = typeBy.kind === 'union' || (typeBy.kind === 'expr' && typeBy.fields.length > 0);
  const unknownType = new Rejection('unknown_type', '');
  const route = jsonRouter(source, { ...names, unknown: () => unknownType }, undefined);
  return (json) => {
    const routed = orRejection(() =>
      new JsonDocument(json()).read((parsed) => route(parsed, blankMeta(fileName))),
    );
    return !(routed instanceof Rejection) || (routed === unknownType && readsFields);
  };
}

const folded = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/**
 * The name, then shorter forms of it without a date, a part's number, or anything else that follows a dot or starts
 * with a digit.
 */
function stemsOf(name: string): string[] {
  const ends = [...name.matchAll(/\.|[-_ ]+(?:part[-_]?)?\(?\d/gi)].map(({ index }) => index).reverse();
  return [name, ...ends.map((end) => name.slice(0, end))].map(folded).filter(Boolean);
}

/**
 * The type that the first matching name spells, ignoring letter case and punctuation. Undefined if that name fits
 * several.
 */
export function typeNamedIn({ types }: Source, names: string[]): EventType | undefined {
  const spellings = types
    .filter(({ fullName }) => fullName !== UNDECLARED)
    .map((type) => {
      const exact = [type.name, type.fullName, ...type.wireValues.filter((value) => !value.includes('*'))];
      return { type, exact: exact.map(folded), short: folded(type.name).replace(/events?$/, '') };
    });
  for (const stem of names.flatMap(stemsOf)) {
    const exact = spellings.filter((each) => each.exact.includes(stem));
    const short = stem.replace(/events?$/, '');
    const matches = exact.length > 0 ? exact : spellings.filter((each) => short && each.short === short);
    if (matches.length > 0) return matches.length === 1 ? matches[0]!.type : undefined;
  }
  return undefined;
}
