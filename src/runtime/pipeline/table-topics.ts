// Compares the topics that a table has read with those that its mappings name. If they share none, the mappings were
// probably meant for another warehouse, and the table would keep their rows and columns for good.
import { readsTopic } from '../../compiler/topics.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { archiveName } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan, Source, Table } from '../../model/plan.ts';
import { FLINK_TOPICS, jsonProperty } from '../../tables/format.ts';
import { outboxOf } from '../../tables/outbox/queue.ts';
import { partitionsOf } from '../../tables/progress.ts';

const MAX_NAMED_TOPICS = 5;

type Topics = NonNullable<Source['topics']>;

export function topicList(names: string[]): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > MAX_NAMED_TOPICS ? ` and ${distinct.length - MAX_NAMED_TOPICS} more` : '';
  return `${distinct.length === 1 ? 'topic' : 'topics'} ${distinct.slice(0, MAX_NAMED_TOPICS).join(', ')}${more}`;
}

export function declaredTopics(table: Table, sources: Source[]): Topics[] {
  return sources.flatMap(({ name, topics }) => (topics && table.sources.includes(name) ? [topics] : []));
}

function overlap(a: Topics, b: Topics): boolean {
  if ('names' in a) return a.names.some((name) => readsTopic({ topics: b }, name));
  return 'names' in b ? overlap(b, a) : a.matching === b.matching;
}

function describeTopics(all: Topics[]): string {
  return topicList(
    all.flatMap((topics) => ('names' in topics ? topics.names : `matching ${topics.matching}`)),
  );
}

/** Describes the mismatch if the table has read Kafka and its sources name none of the topics that it read. */
export function describeMove(table: Table, sources: Source[], stored: IcebergTable): string | undefined {
  const known = [
    ...partitionsOf(stored).map(({ topic }) => ({ names: [topic] })),
    // Flink keeps its progress to itself, so the handover records what it is to read.
    ...jsonProperty<Topics[]>(stored, FLINK_TOPICS, []),
  ];
  const declared = declaredTopics(table, sources);
  if (known.length === 0 || known.some((a) => declared.some((b) => overlap(a, b)))) return undefined;
  const given = declared.length > 0 ? `only ${describeTopics(declared)}` : 'no topic';
  return `table ${table.name} has read ${describeTopics(known)}, and these mappings give it ${given}`;
}

/** The tables of --accept-moved, with their sources' archives, which move with them. */
export function withTheirArchives(names: string[] = [], { tables }: Plan): string[] {
  const moved = tables.filter(({ name }) => names.includes(name));
  return [...names, ...moved.flatMap(({ sources }) => sources.map(archiveName))];
}

export function requireKnownTopic(
  table: Table,
  sources: Source[],
  stored: IcebergTable,
  acceptMoved: string[] = [],
): void {
  if (acceptMoved.includes(table.name)) return;
  const move = describeMove(table, sources, stored);
  if (move !== undefined) {
    throw new UserError(
      move,
      `nothing was written; check --warehouse and --project, or, if the table has moved, add --accept-moved ${table.name}`,
    );
  }
  // These may be earlier mappings, as in a rolling deploy, and the rows that they stored would never reach the topic.
  const { topic } = outboxOf(stored);
  if (topic === undefined || topic === table.publishTo) return;
  throw new UserError(
    `table ${table.name} is published to ${topic}, and these mappings ${table.publishTo === undefined ? 'have no PUBLISH TO' : `publish to ${table.publishTo}`}`,
    `nothing was written; use the newest mappings, or, if the change is meant, add --accept-moved ${table.name}`,
  );
}
