// What is checked before anything is read.
import { UserError } from '../../model/errors.ts';
import { nearestName } from '../../model/names.ts';
import type { Plan, Source } from '../../model/plan.ts';
import { tablesOf } from '../selection.ts';
import type { KafkaClient, Topic } from '../sources/kafka/client.ts';
import { readsTopic } from './subscriptions.ts';

export function streamedSources(plan: Plan): Source[] {
  const sources = plan.sources.filter((source) => source.topics && tablesOf(plan, source).length > 0);
  if (sources.length === 0) {
    throw new UserError(
      'no table has a source with a topic',
      "add TOPIC 'name' to a SOURCE, or use ingest for files",
    );
  }
  return sources;
}

export async function missingTopics(
  kafka: KafkaClient,
  sources: Source[],
  found: Topic[],
): Promise<string[]> {
  const missing = sources.flatMap((source) => {
    const topics = source.topics!;
    if ('names' in topics) return topics.names.filter((name) => !found.some((topic) => topic.name === name));
    return found.some(({ name }) => readsTopic(source, name)) ? [] : [`matching ${topics.matching}`];
  });
  const others = missing.length > 0 ? (await kafka.topics()).map(({ name }) => name) : [];
  return missing.map((name) => {
    const near = nearestName(name, others);
    return `Kafka has no topic ${name}${near === undefined ? '' : ` (did you mean ${near}?)`}`;
  });
}
