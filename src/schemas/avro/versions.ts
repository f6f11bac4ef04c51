// Lists the schemas that may have written a bare Avro body, which does not name its schema.
import { groupBy } from '../../base/collections.ts';
import type { BareRoot, BareSchemas } from '../../model/plan.ts';
import { memoryFolder } from '../language.ts';
import { type AvroFile, linkAvroFiles } from './link-files.ts';
import { type AvroNamed, type AvroPrimitive, type AvroRecord, type AvroType, partsOf } from './schema.ts';

/** Past this many combinations for one root, older versions of referenced types are tried only one at a time. */
const MAX_COMBINATIONS = 256;

export interface AvroVersion {
  /** Names the files that make up this version, for messages. */
  label: string;
  writer: AvroType;
  /** The full names of the referenced types that were swapped for another version. Empty for a root as it is. */
  replaces: string[];
}

interface Definition {
  path: string;
  type: AvroType & AvroNamed;
}

/** The schema as self-contained JSON. Each named type is written out at its first use. */
export function wholeAvro(type: AvroType, written = new Set<string>()): unknown {
  const inner = (part: AvroType): unknown => wholeAvro(part, written);
  if (type.kind === 'union') return type.branches.map(inner);
  if (type.kind === 'array') return { type: 'array', items: inner(type.items) };
  if (type.kind === 'map') return { type: 'map', values: inner(type.values) };
  const { name: logicalType, ...digits } = ('logical' in type && type.logical) || {};
  if (!('fullName' in type)) return { type: type.kind, logicalType, ...digits, ...connectAttributes(type) };
  if (written.has(type.fullName)) return type.fullName;
  written.add(type.fullName);
  const named = { type: type.kind, name: type.fullName, namespace: '' };
  if (type.kind === 'fixed') return { ...named, size: type.size, logicalType, ...digits };
  if (type.kind === 'enum') return { ...named, symbols: type.symbols };
  return {
    ...named,
    fields: type.fields.map(({ name, aliases, type }) => ({ name, aliases, type: inner(type) })),
  };
}

function connectAttributes({ means }: AvroPrimitive): object {
  const parameters = means?.scale === undefined ? undefined : { scale: String(means.scale) };
  return means ? { 'connect.name': means.name, 'connect.parameters': parameters } : {};
}

const namesIn = (types: AvroType[]): string[] =>
  types.flatMap((type) => ('fullName' in type ? [type.fullName] : []));

/** Finds the file's version of `current`: a named type of the same name, or a union that shares a branch. */
function versionIn(file: AvroFile, current: AvroType): AvroType | undefined {
  if ('fullName' in current) return file.declared?.defined.get(current.fullName);
  if (current.kind !== 'union' || file.type?.kind !== 'union') return undefined;
  const names = namesIn(current.branches);
  return namesIn(file.type.branches).some((name) => names.includes(name)) ? file.type : undefined;
}

/** A deep copy of `root`, with each type inside it passed through `replacementOf`. */
function withReplaced(root: AvroType, replacementOf: (type: AvroType) => AvroType): AvroType {
  const copies = new Map<AvroType, AvroRecord>();
  const copy = (given: AvroType): AvroType => {
    const type = given === root ? root : replacementOf(given);
    if (type.kind === 'union') return { ...type, branches: type.branches.map(copy) };
    if (type.kind === 'array') return { ...type, items: copy(type.items) };
    if (type.kind === 'map') return { ...type, values: copy(type.values) };
    if (type.kind !== 'record') return type;
    const known = copies.get(type);
    if (known) return known;
    const record = { ...type };
    copies.set(type, record);
    record.fields = type.fields.map((field) => ({ ...field, type: copy(field.type) }));
    return record;
  };
  return copy(root);
}

/** The root as it is, followed by the root with each combination of other versions of the types that it refers to. */
function withReferences(path: string, root: AvroType, definitions: Definition[]): AvroVersion[] {
  const isOwnFile = new Set<AvroType>(definitions.map(({ type }) => type));
  const byName = groupBy(definitions, ({ type }) => type.fullName);
  const others = new Set<Definition>();
  const reached = new Set([root]);
  for (const type of reached) {
    for (const part of partsOf(type)) reached.add(part);
    if (!isOwnFile.has(type) || namesIn([root]).includes((type as AvroNamed).fullName)) continue;
    for (const other of byName.get((type as AvroNamed).fullName)!) {
      if (other.type !== type) others.add(other);
      for (const part of partsOf(other.type)) reached.add(part);
    }
  }

  const choices: Definition[][] = [[]];
  for (const chosen of choices) {
    const last = chosen.at(-1)?.type.fullName;
    for (const other of others) {
      if (last === undefined || (other.type.fullName > last && choices.length < MAX_COMBINATIONS))
        choices.push([...chosen, other]);
    }
  }
  return choices.map((chosen) => ({
    label: [path, ...chosen.map((each) => each.path)].join(' with '),
    writer: withReplaced(root, (type) => {
      const name = isOwnFile.has(type) && (type as AvroNamed).fullName;
      return chosen.find((each) => each.type.fullName === name)?.type ?? type;
    }),
    replaces: chosen.map(({ type }) => type.fullName),
  }));
}

function definitionsIn(files: AvroFile[]): Definition[] {
  return files.flatMap(({ path, type }) => (type && 'fullName' in type ? [{ path, type }] : []));
}

/** The distinct versions of `current`, which is in the file at `path`, from itself back to the oldest. */
function avroVersions(path: string, current: AvroType, files: AvroFile[]): AvroVersion[] {
  const newestFirst = files.toReversed();
  const definitions = definitionsIn(newestFirst);
  const roots = newestFirst.flatMap((file) => {
    const type = file.type && versionIn(file, current);
    return type && type !== current ? [{ path: file.path, type }] : [];
  });
  const versions = new Map<string, AvroVersion>();
  for (const root of [{ path, type: current }, ...roots]) {
    const found = withReferences(root.path, root.type, definitions);
    const texts = found.map(({ writer }) => JSON.stringify(wholeAvro(writer)));
    if (versions.has(texts[0]!)) continue;
    for (const [i, text] of texts.entries()) if (!versions.has(text)) versions.set(text, found[i]!);
  }
  return [...versions.values()];
}

/** Returns a function that gives the versions of a root of bare bodies, starting with the current one. */
export function bareAvroVersions({ paths, files }: BareSchemas): (root: BareRoot) => AvroVersion[] {
  const linked = linkAvroFiles(paths, memoryFolder(files));
  return ({ path, fullName }) => {
    const own = linked.find((file) => file.path === path)!;
    const file =
      fullName === undefined
        ? own
        : [own, ...linked].find(({ declared }) => declared?.defined.has(fullName))!;
    return avroVersions(
      file.path,
      fullName === undefined ? file.type! : file.declared!.defined.get(fullName)!,
      linked,
    );
  };
}

/** The distinct schemas that the files make, each with every version of those that it refers to. */
export function everyAvroVersion({ paths, files }: BareSchemas): AvroVersion[] {
  const linked = linkAvroFiles(paths, memoryFolder(files)).toReversed();
  const definitions = definitionsIn(linked);
  const all = linked.flatMap(({ path, type }) => (type ? withReferences(path, type, definitions) : []));
  return [...groupBy(all, ({ writer }) => JSON.stringify(wholeAvro(writer))).values()].map(
    ([first]) => first!,
  );
}
