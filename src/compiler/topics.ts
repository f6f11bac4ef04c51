import { loadRe2 } from './functions/support/re2.ts';
import type { Source } from '../model/plan.ts';

/** What Kafka takes as a topic's name. */
export const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;

export function readsTopic({ topics }: Pick<Source, 'topics'>, name: string): boolean {
  if (!topics) return false;
  return 'names' in topics ? topics.names.includes(name) : loadRe2().matches(topics.matching, name);
}

/** The topics that these sources name. A pattern names none. */
export function namedTopics(sources: Source[]): string[] {
  return [...new Set(sources.flatMap(({ topics }) => (topics && 'names' in topics ? topics.names : [])))];
}
