// The part of a status that only Kafka knows: the lag, what would stop a run, and which processes are running.
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { defaultGroupOf } from '../stream/consumer-group.ts';
import { recreated } from '../stream/subscriptions.ts';
import { describeReloadLosses, positionOf, withKafkaBriefly } from '../history/reload-losses.ts';
import { parseAddress } from '../../sources/kafka/address.ts';
import { type KafkaClient, logsOf, streamsOf } from '../../sources/kafka/client.ts';
import { LogTruncated } from '../../sources/kafka/truncation.ts';
import { archivedSource } from '../../tables/format.ts';
import { markersIn } from '../../tables/presence.ts';
import { haveRead, partitionsOf } from '../../tables/progress.ts';
import type { Status, StatusOptions, TableStatus } from './report.ts';

const problemOf = ({ message, help }: UserError): string => `${message}; ${help}`;

async function addLag(
  kafka: KafkaClient,
  table: TableStatus,
  stored: IcebergTable,
  archives: IcebergTable[],
): Promise<void> {
  const names = [...new Set(table.partitions.map(({ topic }) => topic))];
  if (names.length === 0 || table.runtime === 'flink') return;
  const all = await kafka.topics(names);
  const topics = all.filter(({ id }) => table.partitions.some(({ topicId }) => topicId === id));
  for (const name of names.filter((each) => !topics.some((topic) => topic.name === each))) {
    const isThere = all.some((topic) => topic.name === name);
    const ids = table.partitions.map(({ topicId }) => topicId);
    table.problems.push(isThere ? problemOf(recreated(name, table.name, ids)) : `Kafka has no topic ${name}`);
  }
  const progress = partitionsOf(stored);
  const continued = progress.filter(({ topicId }) => topics.some(({ id }) => id === topicId));
  let reload: string | undefined;
  for (const [index, loss] of (await kafka.losses(continued.map(positionOf))).entries()) {
    if (loss instanceof LogTruncated) {
      reload ??= await describeReloadLosses(kafka, progress);
      table.problems.push(`${problemOf(loss)}. ${reload}`);
    } else if (loss && !haveRead(archives, continued[index]!.nextOffset, loss.earliest))
      table.problems.push(problemOf(loss));
  }
  for (const { stream, start, end } of await logsOf(kafka, topics.flatMap(streamsOf))) {
    const { id: topicId, name: topic, partition } = stream;
    let known = table.partitions.find((each) => each.topicId === topicId && each.partition === partition);
    if (!known) {
      known = { topic, topicId, partition, nextOffset: null, endOffset: null, lag: null, gaps: [] };
      table.partitions.push(known);
    }
    known.endOffset = end;
    known.lag = Math.max(0, end - (known.nextOffset ?? start));
    table.lag = (table.lag ?? 0) + known.lag;
  }
}

async function groupStatus(
  kafka: KafkaClient,
  { warehouse, group }: StatusOptions,
  stored: IcebergTable[],
): Promise<Status['group']> {
  const name = group ?? (await defaultGroupOf(warehouse));
  // Listing a group's members may need rights that reading the lag does not, so a failure is passed over.
  const members = await kafka.groupMembers(name).catch(() => undefined);
  if (!members) return null;
  // Another warehouse's processes may be in the same group.
  const present = (await Promise.all(stored.map((table) => markersIn(table)))).flatMap(({ live }) => live);
  const own = members.filter(({ presenceId }) => presenceId === undefined || present.includes(presenceId));
  return { name, processes: own.map(({ clientId, host, partitions }) => ({ clientId, host, partitions })) };
}

/** Adds what Kafka knows to the status. A status is most wanted during an outage, so a failure is only a warning. */
export async function askKafka(
  options: StatusOptions,
  status: Status,
  stored: Map<string, IcebergTable>,
): Promise<void> {
  options.brokers!.forEach(parseAddress);
  try {
    await withKafkaBriefly(options.brokers!, options.kafkaAccess, async (kafka) => {
      const archives = [...stored.values()].filter((table) => archivedSource(table) !== undefined);
      for (const table of status.tables) await addLag(kafka, table, stored.get(table.name)!, archives);
      if (status.tables.length > 0) status.group = await groupStatus(kafka, options, [...stored.values()]);
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    status.warnings.push(`the lag is not known: ${error.message}`);
  }
}
