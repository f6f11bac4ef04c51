// Finds what names the type of a sample event: a field or two, a header, a wrapping key, or the event's file.
import { groupBy } from '../../../base/collections.ts';
import { spellFieldPath, spellString } from '../../../compiler/spelling.ts';
import { isObject, type JsonObject } from '../../../decode/json/document.ts';
import { ENVELOPE } from '../../../model/plan.ts';
import type { Sample } from '../inputs/gathered.ts';
import { kindOf } from '../inputs/observed.ts';
import { canSpell } from '../spelling.ts';
import { typeNameRank } from '../words.ts';

/** Something in an event that may name its type. */
export interface TypeSelector {
  /** The TYPE BY expression. Undefined for a wrapping key or a file's name, which need none. */
  expr: string | undefined;
  path?: string[];
  /** The selectors that this one concatenates. */
  parts?: TypeSelector[];
  /** How strongly the field's name suggests a type, from 0 to 3. */
  rank: number;
  valueOf: (event: Sample) => string | undefined;
}

/** The most types in one draft. A field with more distinct values is not taken for the type. */
export const MAX_TYPES = 2000;
const MAX_SELECTORS = 200;
const MAX_DEPTH = 3;
/** The share of events that must have a selector. It is below 1 so that a few stray events do not hide it. */
const MIN_COVERAGE = 0.9;

export function valueAt(json: unknown, path: string[]): unknown {
  return path.reduce(
    (value, name) => (isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined),
    json,
  );
}

export const WRAPPER: TypeSelector = {
  expr: undefined,
  rank: 3,
  valueOf({ json }) {
    const [name, ...others] = Object.keys(json);
    return others.length === 0 && name !== undefined && isObject(json[name]) ? name : undefined;
  },
};

export const FILE_NAME: TypeSelector = { expr: undefined, rank: 0, valueOf: ({ name }) => name };

/** The paths to an object's members, a few levels deep. */
function pathsIn(json: JsonObject, parent: string[] = []): { path: string[]; value: unknown }[] {
  return Object.entries(json).flatMap(([name, value]) => {
    const path = [...parent, name];
    const depth = path.length - Number(path[0] === ENVELOPE);
    return [{ path, value }, ...(isObject(value) && depth < MAX_DEPTH ? pathsIn(value, path) : [])];
  });
}

/** The headers and the text fields that this share of the events have. A time may well go with a type, and is none. */
export function selectorsIn(events: Sample[], coverage = MIN_COVERAGE): TypeSelector[] {
  const places = events.flatMap(({ json, headers }) => [
    ...[...new Map(headers).keys()]
      .filter(canSpell)
      .map((name) => ({ expr: `header(${spellString(name)})`, name, path: undefined })),
    ...pathsIn(json)
      .filter(({ path, value }) => kindOf(value, false) === 'string' && path.every(canSpell))
      .map(({ path }) => ({ expr: spellFieldPath(path), name: path.at(-1)!, path })),
  ]);
  return [...groupBy(places, ({ expr }) => expr).values()]
    .filter((found) => found.length >= events.length * coverage)
    .map(([place]): TypeSelector => {
      const { expr, name, path } = place!;
      const valueOf = ({ json, headers }: Sample): string | undefined => {
        const value = path ? valueAt(json, path) : headers.findLast(([key]) => key === name)?.[1];
        return typeof value === 'string' ? value : undefined;
      };
      return { expr, path, rank: typeNameRank(name), valueOf };
    })
    .sort((a, b) => b.rank - a.rank || (a.path?.length ?? 0) - (b.path?.length ?? 0))
    .slice(0, MAX_SELECTORS);
}

/** The entropy, in bits, of which fields an event has, once the selectors' values have put it in a group. */
function entropyLeft(
  events: Sample[],
  fields: string[][],
  selectors: TypeSelector[],
): { bits: number; groups: number } {
  const groups = groupBy(events.keys(), (i) =>
    selectors.map((selector) => selector.valueOf(events[i]!)).join('\n'),
  );
  let bits = 0;
  for (const members of groups.values()) {
    const present = members.flatMap((i) => fields[i]!);
    for (const { length: have } of groupBy(present, String).values()) {
      const lack = members.length - have;
      if (lack > 0) bits -= have * Math.log2(have / members.length) + lack * Math.log2(lack / members.length);
    }
  }
  return { bits, groups: groups.size };
}

/** Returns one selector, or two that make a grid, or none if all the events are of one type. */
export function findTypeSelectors(events: Sample[]): TypeSelector[] {
  const covers = (selector: TypeSelector): boolean =>
    events.filter((event) => selector.valueOf(event) !== undefined).length >= events.length * MIN_COVERAGE;
  const fields = events.map(({ json }) =>
    pathsIn(json).flatMap(({ path, value }) => (value === null ? [] : path.join('\n'))),
  );
  const entropy = (...selectors: TypeSelector[]): ReturnType<typeof entropyLeft> =>
    entropyLeft(events, fields, selectors);
  if (covers(WRAPPER) && entropy(WRAPPER).groups > 1 && entropy(WRAPPER).groups <= MAX_TYPES)
    return [WRAPPER];

  const before = entropy();
  const rated = selectorsIn(events)
    .map((selector) => ({ selector, ...entropy(selector) }))
    .filter(({ groups }) => groups <= MAX_TYPES);
  // A selector must halve the entropy with few groups. A field that is unique to each event would remove it all.
  const explains = (now: typeof before, then: typeof before, eventsEach: number): boolean =>
    now.bits < then.bits / 2 && now.groups * eventsEach <= events.length;
  const likely = rated.filter(
    (each) =>
      each.selector.rank > 2 ||
      (each.selector.rank > 1 && each.groups > 1) ||
      explains(each, before, each.selector.rank > 0 ? 1 : 4),
  );
  const confidence = ({ selector, bits }: (typeof rated)[number]): number =>
    selector.rank + (before.bits > 0 ? 2.5 * (1 - bits / before.bits) : 0);
  const [first] = likely.toSorted((a, b) => confidence(b) - confidence(a));
  const second = rated
    .filter(({ selector }) => first && selector.rank > 0 && selector !== first.selector)
    .map(({ selector }) => ({ selector, ...entropy(first!.selector, selector) }))
    .filter((both) => both.groups <= MAX_TYPES && explains(both, first!, 1))
    .sort((a, b) => a.bits - b.bits)[0];

  const byFile = covers(FILE_NAME) ? entropy(FILE_NAME) : before;
  const best = second ?? first;
  // When each type has its own file, a field called `type` may be an ordinary field.
  const filesKnowMore = best
    ? best.selector.rank < 3 && explains(byFile, best, 2)
    : byFile.bits < before.bits;
  if (byFile.groups > 1 && byFile.groups <= MAX_TYPES && filesKnowMore) return [FILE_NAME];
  return [first, second].flatMap((each) => each?.selector ?? []);
}

/** Fields that say more about some types of event, as `event` does where the type is `track`. */
const REFINERS = ['event', 'action', 'subtype'];

function either(first: TypeSelector, second: TypeSelector): TypeSelector {
  return {
    expr: `coalesce(${first.expr}, ${second.expr})`,
    rank: 3,
    valueOf: (event) => first.valueOf(event) ?? second.valueOf(event),
  };
}

/** Extends a selector by a field that only some events have. Undefined if there is none to add. */
export function withPartialField(found: TypeSelector[], events: Sample[]): TypeSelector | undefined {
  const has =
    ({ valueOf }: TypeSelector) =>
    (event: Sample) =>
      valueOf(event) !== undefined;
  const named = selectorsIn(events, 0).filter(({ rank }) => rank > 0);
  const part = named.find(
    (each) => each.path?.length === 1 && REFINERS.includes(each.path[0]!) && !events.every(has(each)),
  );
  const base = [...found, ...named].find((each) => each.rank > 1 && each.expr && events.every(has(each)));
  if (!part || !base) return undefined;
  // The other field must decide whether this one is there.
  const isDecided = [...groupBy(events, base.valueOf).values()].every(
    (group) => group.every(has(part)) || !group.some(has(part)),
  );
  if (!isDecided || new Set(events.map(part.valueOf)).size > MAX_TYPES) return undefined;
  if (part.path![0] === 'event') return either(part, base);
  return {
    expr: `${base.expr} || coalesce('/' || ${part.expr}, '')`,
    rank: 3,
    valueOf: (event) =>
      base.valueOf(event) && [base.valueOf(event), part.valueOf(event) ?? []].flat().join('/'),
  };
}
