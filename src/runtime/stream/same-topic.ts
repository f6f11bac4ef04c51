// On brokers with no topic ids, a topic that was created again and has grown past a table's offsets looks like the one before. Its
// messages have other timestamps than the table's rows at those offsets, which gives it away.
import type { IcebergTable } from '../../iceberg/table.ts';
import { LiveFiles } from '../../iceberg/scan.ts';
import { streamKey, type Stream } from '../../model/message.ts';
import { type KafkaClient, logsOf, readRange } from '../../sources/kafka/client.ts';
import { anotherMessageAt } from '../../sources/kafka/truncation.ts';
import { StoredData, tableScanSql } from '../../tables/stored-data.ts';

const FILES_AT_ONCE = 4;
/** A topic that has no row in this many of the newest files is not compared. */
const MAX_FILES = 64;

interface StoredMessage {
  offset: number;
  timestampMs: number;
}

/** By `streamKey`, a late message of some partitions of each topic. */
async function storedMessages(main: IcebergTable, streams: Stream[]): Promise<Map<string, StoredMessage>> {
  const files = (await new LiveFiles().of(main)).sort((a, b) => b.sequenceNumber - a.sequenceNumber);
  const paths = files.slice(0, MAX_FILES).map(({ path }) => path);
  const found = new Map<string, StoredMessage>();
  const lacking = new Set(streams.map(({ id }) => id));
  const data = new StoredData();
  try {
    while (lacking.size > 0 && paths.length > 0) {
      const some = paths.splice(0, FILES_AT_ONCE);
      await main.storage.fetch(some);
      const result = await (
        await data.connection()
      ).runAndReadAll(
        `SELECT _sourceId, _sourcePartition, max(_offset)::DOUBLE, epoch_ms(arg_max(_timestamp, _offset))::DOUBLE
         FROM ${tableScanSql(main, some)} WHERE _timestamp IS NOT NULL GROUP BY ALL`,
      );
      for (const [id, partition, offset, timestampMs] of result.getRowsJS() as [
        string,
        number,
        number,
        number,
      ][]) {
        if (!found.has(streamKey({ id, partition })))
          found.set(streamKey({ id, partition }), { offset, timestampMs });
        lacking.delete(id);
      }
    }
  } finally {
    await data.close();
  }
  return found;
}

/** Fails if Kafka has another message than the table in any of these partitions. */
export async function requireSameMessages(
  kafka: KafkaClient,
  main: IcebergTable,
  streams: Stream[],
): Promise<void> {
  if (streams.length === 0) return;
  const stored = await storedMessages(main, streams);
  for (const { stream, start, end } of await logsOf(kafka, streams)) {
    const { offset = -1, timestampMs } = stored.get(streamKey(stream)) ?? {};
    if (offset < start || offset >= end) continue;
    for await (const message of readRange(kafka, stream, offset, offset + 1)) {
      if (message.timestampMs !== timestampMs)
        throw anotherMessageAt(stream, offset).advisingReloadOf(main.name);
    }
  }
}
