// Which of a source's records are event types, whatever their schema language.
import { addTo, groupBy, reachable } from '../base/collections.ts';
import { inNaturalOrder } from '../base/natural-order.ts';
import type { JsonShape } from '../model/json-shape.ts';
import { findByName } from '../model/names.ts';
import type { Field } from '../model/types.ts';
import type { RecordSchema, SchemaFile } from './language.ts';

export interface EventRecord {
  /** Oldest first. */
  versions: RecordSchema[];
  /** The records that hold this one in their union field, oldest first. */
  envelopes: { record: RecordSchema; unionField: string }[];
}

/**
 * The top-level records of `files`, and those that their unions and wrappers choose between. A record that is only
 * used inside another is not an event type.
 */
export function eventRecords(files: SchemaFile[]): EventRecord[] {
  const top = topRecords(files);
  const wrappers = top.filter((record) => record.isWrapper);
  const used = usedByOthers(top.filter((record) => !record.isWrapper));
  const chosen = unwrap([
    ...files.flatMap((file) => file.choices),
    ...wrappers.filter((wrapper) => !used.has(wrapper.fullName)),
  ]);
  const names = new Set(chosen.map((record) => record.fullName));
  const parts = new Set([...used, ...chosen.flatMap((record) => [...record.uses])]);
  const standalone = top.filter(
    (record) => !record.isWrapper && (names.has(record.fullName) || !parts.has(record.fullName)),
  );
  return groupVersions([...standalone, ...chosen], files).map((versions) => ({ versions, envelopes: [] }));
}

/** The event types under `TYPE BY UNION field`: the branches of that field, in each top-level record that has it. */
export function envelopedRecords(files: SchemaFile[], field: string): EventRecord[] {
  const top = topRecords(files);
  const envelopes = new Map<string, EventRecord['envelopes']>();
  const branches: RecordSchema[] = [];
  for (const record of [...top, ...files.flatMap((file) => file.choices)]) {
    const unionField = findByName([...record.choices.keys()], field, (name) => name);
    if (unionField === undefined) continue;
    for (const branch of record.choices.get(unionField)!) {
      branches.push(branch);
      addTo(envelopes, branch.fullName, { record, unionField });
    }
  }
  const ownFiles = top.filter((record) => envelopes.has(record.fullName));
  return groupVersions([...branches, ...ownFiles], files).map((versions) => ({
    versions,
    envelopes: envelopes.get(versions[0]!.fullName)!,
  }));
}

export function topRecords(files: SchemaFile[]): RecordSchema[] {
  return files.flatMap((file) => file.record ?? []);
}

/** The names of the records that another record uses. Two records that use each other both stay event types. */
function usedByOthers(records: RecordSchema[]): Set<string> {
  const usesOf = new Map(records.map((record) => [record.fullName, record.uses]));
  return new Set(
    records.flatMap(({ fullName, uses }) =>
      [...uses].filter((name) => name !== fullName && !usesOf.get(name)?.has(fullName)),
    ),
  );
}

/** Replaces each wrapper by the records that it chooses between, at any depth. */
function unwrap(records: RecordSchema[]): RecordSchema[] {
  const all = reachable(records, ({ isWrapper, choices }) => (isWrapper ? [...choices.values()].flat() : []));
  return all.filter((record) => !record.isWrapper);
}

/** Groups records by full name, each group in the order of `files`. */
export function groupVersions(records: RecordSchema[], files: SchemaFile[]): RecordSchema[][] {
  const order = new Map(files.map((file, index) => [file.path, index]));
  const position = (record: RecordSchema): number => order.get(record.path) ?? -1;
  const ordered = [...new Set(records)].sort((a, b) => position(a) - position(b));
  return [...groupBy(ordered, ({ fullName }) => fullName).values()];
}

export interface TypedRecord extends EventRecord {
  /** The values of the field that only this type allows. */
  constants: string[];
}

function constantsAt(shape: JsonShape, [name, ...rest]: string[]): string[] {
  if (name === undefined) return (shape.values ?? []).filter((value) => value !== null).map(String);
  const member =
    shape.members.find(([key]) => key === name) ??
    shape.members.find(([key]) => key.toLowerCase() === name.toLowerCase());
  return member ? constantsAt(member[1], rest) : [];
}

function symbolsAt(fields: Field[], [name, ...rest]: string[]): string[] {
  const type = findByName(fields, name!, (field) => field.name)?.type;
  if (rest.length > 0) return type?.kind === 'struct' ? symbolsAt(type.fields, rest) : [];
  return type?.kind === 'enum' ? type.symbols : [];
}

/** The values that a record allows at a path. Empty unless its schema lists them. */
export function valuesAt(record: RecordSchema, path: string[]): string[] {
  return record.json ? constantsAt(record.json.shape, path) : symbolsAt(record.fields, path);
}

/**
 * Under `TYPE BY field`, a schema that fixes the field's value says what messages call its type. Records that fix the
 * same value at `path` become versions of one type.
 */
export function byConstant(records: EventRecord[], path: string[] | undefined): TypedRecord[] {
  if (path === undefined) return records.map((record) => ({ ...record, constants: [] }));
  const groups = new Set<EventRecord>();
  const owners = new Map<string, EventRecord>();
  const constantsOf = ({ versions }: EventRecord): string[] =>
    versions
      .map((version) => valuesAt(version, path))
      .flatMap((values) => (values.length === 1 ? values : []));
  for (const record of records) {
    const earlier = [...new Set(constantsOf(record).flatMap((constant) => owners.get(constant) ?? []))];
    const group = { ...record, versions: [...earlier, record].flatMap((each) => each.versions) };
    for (const each of earlier) groups.delete(each);
    for (const constant of constantsOf(group)) owners.set(constant, group);
    groups.add(group);
  }

  const allowing = new Map<string, EventRecord[]>();
  const valuesOf = ({ versions }: EventRecord): string[] => [
    ...new Set(versions.flatMap((version) => valuesAt(version, path))),
  ];
  for (const group of groups) for (const value of valuesOf(group)) addTo(allowing, value, group);
  return [...groups].map((group) => {
    const order = inNaturalOrder(group.versions.map((version) => version.path));
    return {
      ...group,
      versions: group.versions.toSorted((a, b) => order.indexOf(a.path) - order.indexOf(b.path)),
      constants: valuesOf(group).filter(
        (value) => owners.get(value) === group || allowing.get(value)!.length === 1,
      ),
    };
  });
}
