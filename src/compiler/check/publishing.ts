// Checks PUBLISH TO.
import { messageOf, UserError } from '../../model/errors.ts';
import type { Source, Table } from '../../model/plan.ts';
import { keeps } from '../../model/reads.ts';
import { readsKey } from '../../model/rules.ts';
import type { Span } from '../../model/span.ts';
import { avroSchemaOf } from '../emit/avro.ts';
import { readsTopic, TOPIC_NAME } from '../topics.ts';
import type { Report } from './reporter.ts';

function problemOf(
  table: Table,
  topic: string,
  tables: Table[],
  sources: Source[],
): [message: string, help: string | undefined] | undefined {
  if (!TOPIC_NAME.test(topic))
    return [`Kafka cannot name a topic '${topic}'`, 'use A-Z, a-z, digits, dots, hyphens and _'];
  const reader = sources.find((source) => readsTopic(source, topic));
  if (reader)
    return [
      `the source ${reader.name} reads ${topic}, so what is published would be read again`,
      'publish to a topic of its own',
    ];
  const first = tables.find(({ publishTo }) => publishTo === topic)!;
  if (first !== table)
    return [`the table ${first.name} is published to ${topic} already`, 'give each table a topic of its own'];
  if (!sources.some(({ name, topics }) => topics && table.sources.includes(name)))
    return [
      'only `eventfold run` publishes, and it loads no table whose sources have no TOPIC',
      'give the source a TOPIC',
    ];
  try {
    avroSchemaOf(table);
    return undefined;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [messageOf(error).replace(/^.*?:\d+: /, ''), error.help];
  }
}

export function checkPublishing(
  tables: { table: Table; publishAt?: Span | undefined }[],
  sources: Source[],
  report: Report,
): void {
  for (const { table, publishAt } of tables) {
    if (table.publishTo === undefined || !publishAt) continue;
    const problem = problemOf(
      table,
      table.publishTo,
      tables.map((each) => each.table),
      sources,
    );
    if (problem) report('bad-publish', publishAt, ...problem);
    const rules = table.mappings.flatMap((mapping) => mapping.rules);
    const storesKey = rules.some(
      (rule) => rule.action === 'emit' && rule.fills.some(({ value }) => readsKey(value)),
    );
    if (!problem && storesKey && !rules.some((rule) => keeps(rule, 'key'))) {
      const help = "to keep the key hidden, restrict this topic to the readers of the source's topic";
      report(
        'published-key',
        publishAt,
        `${table.name} stores $key only transformed, but its records are published under the key as it came`,
        help,
      );
    }
  }
}
