// From the names and patterns in a statement to event types.
import { nearestName } from '../../model/names.ts';
import { matchesWildcard } from '../../model/wildcard.ts';
import type { TypePattern } from '../syntax/ast.ts';
import type { CheckedSource, SourceType } from './context.ts';
import { listed } from './expr/spelling.ts';
import type { Report } from './reporter.ts';
import { didYouMean, spellType } from './wording.ts';

const MAX_SUGGESTED_LENGTH = 200;

export interface TypeIndex {
  sources: CheckedSource[];
  all: SourceType[];
  /** By short and by full name, in lower case. */
  byName: Map<string, SourceType[]>;
  /** Whether a mistake already reported may hide some types. */
  incomplete: boolean;
  /** What to suggest for a pattern that matches nothing. Made when first needed. */
  likelyPatterns?: string[];
}

export interface Resolved {
  found: SourceType[];
  /** When nothing is found, the types that were probably meant. */
  meant: SourceType[];
}

export function indexTypes(sources: CheckedSource[], incomplete: boolean): TypeIndex {
  const all = sources.flatMap((source) => source.source.types.map((type) => ({ source, type })));
  const byName = new Map<string, SourceType[]>();
  for (const each of all) {
    for (const name of new Set([shortName(each).toLowerCase(), each.type.fullName.toLowerCase()])) {
      if (!byName.has(name)) byName.set(name, []);
      byName.get(name)!.push(each);
    }
  }
  return { sources, all, byName, incomplete: incomplete || sources.some((source) => source.incomplete) };
}

export function resolveTypes(pattern: TypePattern, index: TypeIndex, report: Report): Resolved {
  return pattern.wildcard ? resolvePattern(pattern, index, report) : resolveName(pattern, index, report);
}

function shortName({ type }: SourceType): string {
  return type.versions.length === 0 ? type.name : type.name.slice(type.name.lastIndexOf('.') + 1);
}

/** A name may mean one type in each of a table's sources. */
function resolveName(name: TypePattern, index: TypeIndex, report: Report): Resolved {
  const alike = index.byName.get(name.text.toLowerCase()) ?? [];
  if (alike.length === 0)
    return { found: [], meant: index.incomplete ? [] : reportUnknown(name, index, report) };
  const found: SourceType[] = [];
  for (const source of new Set(alike.map((each) => each.source))) {
    const own = alike.filter((each) => each.source === source);
    const byFullName = own.filter(({ type }) => type.fullName === name.text);
    const byShortName = own.filter((each) => shortName(each) === name.text);
    const candidates = [byFullName, byShortName].find((list) => list.length > 0) ?? own;
    if (candidates.length > 1) {
      const names = candidates.map(({ type }) => spellType(type.name));
      report(
        'ambiguous-event-type',
        name.at,
        `${name.text} could be any of ${listed(names)}`,
        `write the one you mean in full, such as ${names[0]}`,
      );
      return { found: [], meant: alike };
    }
    found.push(...candidates);
  }
  return { found, meant: [] };
}

function reportUnknown({ text, at }: TypePattern, index: TypeIndex, report: Report): SourceType[] {
  const message = `${sourcesHave(index)} no event type ${text}`;
  if (index.sources.some((source) => source.otherRecords.has(text))) {
    report(
      'unknown-event-type',
      at,
      message,
      `${text} is only a part of other schemas, or a wrapper around them; ${typesAre(index)}`,
    );
    return [];
  }
  const nameOf = ({ type }: SourceType): string => (text.includes('.') ? type.fullName : type.name);
  const names = index.all.map(nameOf);
  const longer = names.filter((name) => name.toLowerCase().includes(text.toLowerCase()));
  const near = longer.length === 1 ? longer[0] : nearestName(text, names);
  if (near === undefined) report('unknown-event-type', at, message, typesAre(index));
  else report('unknown-event-type', at, message, ...didYouMean(spellType(near), at));
  return index.all.filter((each) => nameOf(each) === near);
}

function resolvePattern({ text, at }: TypePattern, index: TypeIndex, report: Report): Resolved {
  const found = matching(text, index);
  if (found.length > 0 || index.incomplete) return { found, meant: [] };
  const message = `${text} matches no event type`;
  const near = nearestPattern(text, index);
  if (near === undefined) report('unmatched-pattern', at, message, typesAre(index));
  else report('unmatched-pattern', at, message, ...didYouMean(near, at));
  return { found, meant: near === undefined ? index.all : matching(near, index) };
}

/** Like a name, a pattern ignores letter case only where it would otherwise match nothing. */
function matching(pattern: string, { all }: TypeIndex): SourceType[] {
  const nameOf = pattern.includes('.') ? ({ type }: SourceType) => type.fullName : shortName;
  const exactly = matchesWildcard(pattern);
  const found = all.filter((each) => exactly(nameOf(each)));
  if (found.length > 0) return found;
  const loosely = matchesWildcard(pattern.toLowerCase());
  return all.filter((each) => loosely(nameOf(each).toLowerCase()));
}

/** Tries the pattern with both ends open, then the starts and ends of names, cut between words. */
function nearestPattern(pattern: string, index: TypeIndex): string | undefined {
  const opened = [`${pattern}*`, `*${pattern}`].find(
    (wider) => !wider.includes('**') && matching(wider, index).length > 0,
  );
  if (opened !== undefined) return opened;
  index.likelyPatterns ??= [...new Set(index.all.map(shortName).flatMap(patternsFor))];
  return nearestName(pattern, index.likelyPatterns);
}

function patternsFor(name: string): string[] {
  const words =
    name.length <= MAX_SUGGESTED_LENGTH && spellType(name) === name ? name.split(/(?=\p{Lu})|(?<=_)/u) : [];
  return words.flatMap((_, cut) => [`${words.slice(0, cut + 1).join('')}*`, `*${words.slice(cut).join('')}`]);
}

function sourcesHave({ sources }: TypeIndex): string {
  const names = sources.map(({ source }) => source.name);
  return names.length === 1 ? `the source ${names[0]} has` : `the sources ${listed(names)} have`;
}

function typesAre({ all }: TypeIndex): string {
  return all.length === 0
    ? 'declare it with its fields: EVENT Name (field TYPE, …);'
    : `the event types are ${listed(all.map(({ type }) => spellType(type.name)))}`;
}
