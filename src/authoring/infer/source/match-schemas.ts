// Finds how sample events name the types that schemas describe.
import { groupBy } from '../../../base/collections.ts';
import { spellString } from '../../../compiler/spelling.ts';
import type { EventType } from '../../../model/plan.ts';
import { memberOf, parseJsonTree, stringOf } from '../../../schemas/json-tree.ts';
import type { SchemaFile } from '../../../schemas/language.ts';
import { isYaml, parseYamlTree } from '../../../schemas/yaml-tree.ts';
import type { Sample } from '../inputs/gathered.ts';
import { findAxes } from '../table/axes.ts';
import { folded, isVersion, wordsOf } from '../words.ts';
import { selectorsIn, type TypeSelector } from './type-by-samples.ts';

/** The types of JSON Schemas by the `$id` of their files. A file of several types names none. */
function typesById(types: EventType[], files: SchemaFile[]): Map<string, EventType> {
  const byFile = groupBy(
    types.flatMap((type) => type.versions.map(({ file }) => ({ file, type }))),
    ({ file }) => file,
  );
  const entries = files.flatMap(({ record }): [string, EventType][] => {
    const id =
      record?.json &&
      stringOf(memberOf((isYaml(record.path) ? parseYamlTree : parseJsonTree)(record.text), '$id'));
    const own = id ? [...byFile].find(([file]) => `/${file}`.endsWith(`/${record.path}`))?.[1] : undefined;
    return own?.length === 1 ? [[id!, own[0]!.type]] : [];
  });
  return new Map(entries);
}

/** Returns a function that finds the type a value names: by its `$id`, or ignoring case, punctuation, namespace and version. */
export function typeFinder(
  types: EventType[],
  files: SchemaFile[],
): (value: string) => EventType | undefined {
  const byId = typesById(types, files);
  const { labels } = findAxes(types);
  const spellings = types.flatMap((type) =>
    [
      ...new Set([folded(type.name), folded(type.name).replace(/event$/, ''), labels.get(type)!.join('')]),
    ].map((spelling) => ({ spelling, type })),
  );
  const index = groupBy(spellings, ({ spelling }) => spelling);
  return (value) => {
    const segments = value.split('.').filter((segment) => !isVersion(segment));
    const found = segments.map((_, i) => index.get(folded(segments.slice(i).join('.')))).find(Boolean);
    return byId.get(value) ?? (found?.length === 1 ? found[0]!.type : undefined);
  };
}

const mostOf = (samples: Sample[], holds: (sample: Sample) => boolean): boolean =>
  samples.filter(holds).length * 2 > samples.length;

/** Finds a field or header that names the type, or one for each part of the name, as in `kind || action`. */
export function schemaTypeSelector(
  samples: Sample[],
  types: EventType[],
  files: SchemaFile[],
): TypeSelector | undefined {
  const selectors = selectorsIn(samples);
  const find = typeFinder(types, files);
  const whole = selectors.find((selector) =>
    mostOf(samples, (sample) => find(selector.valueOf(sample) ?? '') !== undefined),
  );
  if (whole) return whole;

  const { axes, before, after } = findAxes(types);
  const parts = axes.flatMap(({ symbols }) => {
    const known = new Set([...symbols.values()].map(folded));
    const givesSymbols = (selector: TypeSelector): boolean =>
      mostOf(samples, (sample) => known.has(folded(selector.valueOf(sample) ?? '')));
    return selectors.find(givesSymbols) ?? [];
  });
  if (axes.length < 2 || new Set(parts).size < axes.length) return undefined;
  const { name } = types[0]!;
  const isPlain = wordsOf(name).join('') === name.toLowerCase();
  const start = isPlain ? name.slice(0, before.join('').length) : '';
  const end = isPlain ? name.slice(name.length - after.join('').length) : '';
  return joinedSelector(parts, '', start, end);
}

/** A selector that concatenates the values of others. */
export function joinedSelector(parts: TypeSelector[], between: string, start = '', end = ''): TypeSelector {
  const pieces = [start, ...parts.flatMap((part, i) => [i > 0 ? between : '', part]), end].filter(
    (piece) => piece !== '',
  );
  return {
    expr: pieces.map((piece) => (typeof piece === 'string' ? spellString(piece) : piece.expr)).join(' || '),
    rank: 0,
    parts,
    valueOf(event) {
      const values = pieces.map((piece) => (typeof piece === 'string' ? piece : piece.valueOf(event)));
      return values.includes(undefined) ? undefined : values.join('');
    },
  };
}
