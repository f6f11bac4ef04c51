// The `rewind` command's job: mends each table that another tool has rolled back.
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { finishErasuresOf } from '../../tables/erasure/finish.ts';
import { REJECTS_MEMORY, StoredData } from '../../tables/stored-data.ts';
import { parquetWriter } from '../../parquet/writer.ts';
import { UserError } from '../../model/errors.ts';
import type { Stream } from '../../model/message.ts';
import type { PartitionLog } from './rewind-stream.ts';
import { type RewindReport, rewindTable, type RewindTableOptions } from './rewind-table.ts';
import { surveyOf } from './survey.ts';
import { type KafkaClient, logsOf, readRange } from '../../sources/kafka/client.ts';
import { storedPairs, writablePairs } from '../../tables/stored-pairs.ts';

interface RewindOptions extends Pick<RewindTableOptions, 'acceptGaps' | 'dryRun'> {
  warehouse: Warehouse;
  /** All tables by default. */
  tables?: string[] | undefined;
  /** Needed if a partition is to be read again. */
  kafka?: KafkaClient | undefined;
  /** Is called as soon as a table is done, because a later table may fail. */
  onRewound?: ((report: RewindReport) => void) | undefined;
  warn?: ((message: string) => void) | undefined;
}

async function partitionLogOf(kafka: KafkaClient | undefined, stream: Stream): Promise<PartitionLog> {
  if (!kafka) {
    throw new UserError(
      `messages of topic ${stream.name} must be read again, and no Kafka broker was given`,
      'add --brokers host:port',
    );
  }
  const [topic] = await kafka.topics([stream.name]);
  if (topic?.id !== stream.id) return { earliest: Infinity, read: () => Promise.resolve() };
  const { start: earliest, end: latest } = (await logsOf(kafka, [stream]))[0]!;
  return {
    earliest,
    async read({ from, to }, take) {
      for await (const message of readRange(kafka, stream, Math.max(from, earliest), Math.min(to, latest)))
        await take(message);
    },
  };
}

/** Gives a report for each table that another tool had rolled back. The others are left alone. */
export async function rewind(options: RewindOptions): Promise<RewindReport[]> {
  const { warehouse, tables, kafka, acceptGaps, dryRun, onRewound, warn } = options;
  const catalog = openCatalog(warehouse);
  const pairs = writablePairs(await storedPairs(catalog, tables), tables, warn);
  const data = new StoredData(REJECTS_MEMORY);
  const reports: RewindReport[] = [];
  try {
    for (const pair of pairs) {
      // Erased rows that a rollback has brought back must not count as stored.
      if (!dryRun) await finishErasuresOf(pair, { data });
      const report = await rewindTable(catalog, pair.opened, {
        surveyOf: (files) => surveyOf(data, files),
        logOf: (stream) => partitionLogOf(kafka, stream),
        writer: parquetWriter,
        acceptGaps,
        dryRun,
      });
      if (!report) continue;
      reports.push(report);
      onRewound?.(report);
      if (!dryRun) await finishErasuresOf(pair, { data });
    }
  } finally {
    await data.close();
  }
  return reports;
}
