// Which subjects belong to a source or a table, under any of Confluent's naming strategies.
import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import type { Source, Table } from '../../model/plan.ts';

export const VALUE_SUFFIX = '-value';

/** The subject's context prefix, or an empty string if it has none. */
export function contextOf(subject: string): string {
  return /^:\.[^:]*:/.exec(subject)?.[0] ?? '';
}

function topicTest({ topics }: Source): (topic: string) => boolean {
  if (topics === undefined) return () => false;
  if ('names' in topics) return (topic) => topics.names.includes(topic);
  const { RE2JS: re2 } = createRequire(import.meta.url)('re2js') as { RE2JS: typeof RE2JS };
  const pattern = re2.compile(topics.matching);
  return (topic) => pattern.matches(topic);
}

/**
 * Finds the subjects named `<topic>-value` or `<topic>-<record name>`, or after one of the source's records. A
 * registry does not tie the last kind to a topic, so those of types that the project lacks are not found.
 */
export function subjectsOf(source: Source, allSubjects: readonly string[]): string[] {
  const isTopic = topicTest(source);
  const names = new Set(source.types.flatMap(({ fullName, aliases }) => [fullName, ...aliases]));
  return allSubjects.filter((subject) => {
    if (names.has(subject)) return true;
    if (contextOf(subject)) return false;
    // A JSON Schema's title may hold hyphens of its own.
    return [...subject.matchAll(/-/g)].some(({ index }) => {
      const rest = subject.slice(index + 1);
      return (names.has(rest) || (rest !== 'key' && !rest.includes('-'))) && isTopic(subject.slice(0, index));
    });
  });
}

/** The subject of a topic's values, by Confluent's default strategy. */
export const valueSubject = (topic: string): string => topic + VALUE_SUFFIX;

export const keySubject = (topic: string): string => `${topic}-key`;

/** Where `schemas push` registers the table's consolidated schema. */
export function tableSubject({ record, name }: Table): string {
  return record ?? name;
}
