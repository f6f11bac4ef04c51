// The clauses of SOURCE that follow from what was gathered.
import { spellString } from '../../../compiler/spelling.ts';
import type { Gathered } from '../inputs/gathered.ts';

export function topicsOf(given: string[], { dumpedTopics }: Gathered): string[] {
  return [...new Set([...given, ...dumpedTopics])];
}

export function topicClause(given: string[], gathered: Gathered): string[] {
  const topics = topicsOf(given, gathered);
  return topics.length > 0 ? [`TOPIC ${topics.map(spellString).join(', ')}`] : [];
}

export function formatClause({ delimiter }: Gathered): string[] {
  if (delimiter === undefined) return [];
  return [
    delimiter === ',' ? 'FORMAT CSV' : `FORMAT CSV ${spellString(delimiter === '\t' ? '\\t' : delimiter)}`,
  ];
}
