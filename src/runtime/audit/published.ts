// Checks a table's outbox, and compares its topics with what the table says that they were sent.
import { counted, grouped } from '../../base/wording.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { type IcebergTable, readNewest } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { type KafkaClient, logsOf, streamsOf } from '../../sources/kafka/client.ts';
import { outboxOf, readRecords, unsentIn, waitingFiles } from '../../tables/outbox/queue.ts';
import { originHash } from '../../tables/outbox/records.ts';
import { sentRecords } from '../publish/sent-records.ts';
import type { PublishingAudit } from './report.ts';

/** What a topic has of one table's records. It is not whole if Kafka has removed any, or may have. */
async function recordsIn(
  kafka: KafkaClient,
  topic: string,
  main: IcebergTable,
): Promise<{ records: number; sum: number; isWhole: boolean }> {
  const streams = (await kafka.topics([topic])).flatMap(streamsOf);
  const logs = await logsOf(kafka, streams);
  const found = {
    records: 0,
    sum: 0,
    isWhole:
      logs.length > 0 && logs.every(({ start }) => start === 0) && (await kafka.isCompacted(topic)) === false,
  };
  for await (const { partition, offset, index } of sentRecords(kafka, main, logs)) {
    found.records++;
    found.sum = (found.sum + originHash(partition, offset, index)) >>> 0;
  }
  return found;
}

async function readEveryFile(main: IcebergTable | undefined): Promise<void> {
  for (const file of main ? await waitingFiles(main) : []) await readRecords(main!, file);
}

/** Undefined for a table that has never published. */
export async function auditPublishing(
  catalog: Catalog,
  name: string,
  kafka: KafkaClient | undefined,
): Promise<PublishingAudit | undefined> {
  const main = await catalog.load(name);
  const before = main && outboxOf(main);
  if (
    !before ||
    (before.topic === undefined && before.segments.length + Object.keys(before.sent).length === 0)
  )
    return undefined;
  const audit: PublishingAudit = {
    unsent: unsentIn(before),
    sent: 0,
    verified: 0,
    unverified: [],
    problems: [],
  };
  await readNewest(() => catalog.load(name), readEveryFile).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    audit.problems.push(error.message);
  });
  for (const [topic, sent] of Object.entries(before.sent)) {
    audit.sent += sent.records;
    if (!kafka) {
      audit.unverified.push(`topic ${topic}: no --brokers were given`);
      continue;
    }
    const found = await recordsIn(kafka, topic, main);
    const after = outboxOf((await catalog.load(name)) ?? main);
    const most = (after.sent[topic] ?? sent).records + unsentIn(after);
    // A transaction may have been committed, and its files not yet have left the outbox.
    const isSettled = most === sent.records && before.segments.length === 0;
    const has = `topic ${topic} has ${counted(found.records, 'record')} of the table`;
    if (found.records > most) audit.problems.push(`${has}, and was sent at most ${grouped(most)}`);
    else if (!found.isWhole)
      audit.unverified.push(`topic ${topic}: Kafka may have removed some of its records`);
    else if (found.records === sent.records && found.sum === sent.sum) audit.verified += found.records;
    else if (!isSettled) audit.unverified.push(`topic ${topic}: records are on their way`);
    else if (found.records < sent.records)
      audit.problems.push(`${has}, and was sent ${grouped(sent.records)}`);
    else audit.problems.push(`${has}, but not those that it was sent`);
  }
  return audit;
}
