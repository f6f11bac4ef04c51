// Checks Kafka against the tables before anything is read, and before any table is created or changed.
import { nearestName } from '../../base/nearest-name.ts';
import { tablesOf } from '../../base/plan-selection.ts';
import { readsTopic } from '../../compiler/topics.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { writtenTables } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan, Source, Table } from '../../model/plan.ts';
import type { KafkaClient, Topic } from '../../sources/kafka/client.ts';
import { hasTopicId } from '../../sources/kafka/protocol/metadata.ts';
import { pause } from '../../sources/kafka/retry.ts';
import { LogTruncated } from '../../sources/kafka/truncation.ts';
import { haveRead, partitionsOf } from '../../tables/progress.ts';
import type { InspectedTables } from '../pipeline/open-tables.ts';
import { declaredTopics } from '../pipeline/table-topics.ts';
import { positionOf } from '../history/reload-losses.ts';
import type { RunContext } from './context.ts';
import { requireSameMessages } from './same-topic.ts';
import { topicsFeeding, topicsOf } from './subscriptions.ts';

type StartContext = Omit<RunContext, 'tables' | 'erasures'>;

const RECHECK_INTERVAL_MS = 5000;

export function streamedTables(plan: Plan): Table[] {
  return writtenTables(plan).filter((table) => declaredTopics(table, plan.sources).length > 0);
}

export function streamedSources(plan: Plan): Source[] {
  const sources = plan.sources.filter(
    (source) => source.topics && (source.archive ?? tablesOf(plan, source).length > 0),
  );
  if (sources.length === 0) {
    throw new UserError(
      'no table has a source with a topic',
      "add TOPIC 'name' to a SOURCE, or use ingest for files",
    );
  }
  return sources;
}

async function missingTopics(kafka: KafkaClient, sources: Source[], found: Topic[]): Promise<string[]> {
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

/**
 * Throws if anything in Kafka would stop the run at its start. Returns false if a table's schema is about to change
 * while Kafka has none of its topics, since this may then be the wrong cluster.
 */
async function checkTables(
  context: StartContext,
  { tables }: InspectedTables,
  topics: Topic[],
): Promise<boolean> {
  const { kafka, options } = context;
  const progress = tables.map(({ table, found: { main, comparison } }) => {
    const stored = main ? partitionsOf(main) : [];
    const feeding = topicsFeeding(context, table, topics, stored);
    const continued = stored.filter(({ topicId }) => feeding.some(({ topic }) => topic.id === topicId));
    const willChange =
      comparison !== undefined && !comparison.superseded && comparison.differences.length > 0;
    return { table, main, continued, isInDoubt: willChange && stored.length > 0 && feeding.length === 0 };
  });
  const archivesOf = ({ sources }: Table): IcebergTable[] =>
    tables.flatMap(({ table: { archives }, found: { main } }) =>
      main && archives !== undefined && sources.includes(archives) ? [main] : [],
    );
  const positions = progress.flatMap(({ table, continued }) =>
    continued.map((each) => ({ ...positionOf(each), table })),
  );
  for (const [index, loss] of (await kafka.losses(positions)).entries()) {
    const { table, offset } = positions[index]!;
    if (loss instanceof LogTruncated) throw loss.advisingReloadOf(table.name);
    if (loss && !options.acceptGaps && !haveRead(archivesOf(table), offset, loss.earliest)) throw loss;
  }
  for (const { main, continued } of progress) {
    const withoutIds = continued
      .map((each) => positionOf(each).stream)
      .filter((stream) => !hasTopicId(stream));
    if (main) await requireSameMessages(kafka, main, withoutIds);
  }
  return positions.length > 0 || !progress.some(({ isInDoubt }) => isInDoubt);
}

/**
 * Returns the tables once Kafka has been checked against them, so that a refused run changes nothing. `firstTopics` are
 * the topics that existed at the start, however long the check waited.
 */
export async function checkKafka(
  context: StartContext,
  inspect: () => Promise<InspectedTables>,
): Promise<{ inspected: InspectedTables; firstTopics: Topic[] }> {
  const { options, kafka, sources, signal, warn } = context;
  for (let firstTopics: Topic[] | undefined; ;) {
    const inspected = await inspect();
    const topics = await topicsOf(kafka, sources);
    for (const missing of firstTopics ? [] : await missingTopics(kafka, sources, topics)) {
      if (options.untilCaughtUp) throw new UserError(missing, 'create it, or mend TOPIC or --brokers');
      warn(`${missing}; waiting for it`);
    }
    firstTopics ??= topics;
    if (await checkTables(context, inspected, topics)) return { inspected, firstTopics };
    await pause(RECHECK_INTERVAL_MS, signal);
  }
}
