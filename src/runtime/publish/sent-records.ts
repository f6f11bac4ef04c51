// Reads a table's records back from its topic: for an audit, and to learn what became of a transaction whose note has expired.
import { bufferOf } from '../../base/buffer.ts';
import { sum } from '../../base/collections.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import type { Stream } from '../../model/message.ts';
import { type KafkaClient, readRange } from '../../sources/kafka/client.ts';
import {
  type OutboxFile,
  readRecords,
  addedUp,
  outboxOf,
  type Sent,
  sentTo,
} from '../../tables/outbox/queue.ts';
import { originHash, OutboxCursor } from '../../tables/outbox/records.ts';
import { HEADERS, tableHeaderOf } from './headers.ts';

/** The last file of a transaction, and all that the topic has been sent up to its end. */
export interface Note extends Sent {
  id: string;
}

export interface Log {
  stream: Stream;
  start: number;
  end: number;
}

interface SentRecord {
  source: string;
  partition: number;
  offset: number;
  index: number;
}

/** The table's committed records in these parts of a topic, which others may write to as well. */
export async function* sentRecords(
  kafka: KafkaClient,
  main: IcebergTable,
  logs: Log[],
): AsyncGenerator<SentRecord> {
  const table = tableHeaderOf(main);
  for (const { stream, start, end } of logs) {
    for await (const message of readRange(kafka, stream, start, end)) {
      const headers = new Map(
        message.headers().map(({ key, value }) => [key, value && bufferOf(value).toString()]),
      );
      if (headers.get(HEADERS.table) !== table) continue;
      yield {
        source: headers.get(HEADERS.source) ?? '',
        partition: Number(headers.get(HEADERS.partition)),
        offset: Number(headers.get(HEADERS.offset)),
        index: Number(headers.get(HEADERS.index)),
      };
    }
  }
}

const keyOf = ({ source, partition, offset, index }: SentRecord): string =>
  `${partition} ${offset} ${index} ${source}`;

/** The note of the transaction that lies in these parts of the topic, if one does. `files` are the outbox's first. */
export async function noteFromTopic(
  kafka: KafkaClient,
  main: IcebergTable,
  topic: string,
  logs: Log[],
  files: OutboxFile[],
): Promise<Note | undefined> {
  // Origins are counted, since after a rewind two files may have the same one.
  const unmatched = new Map<string, number>();
  const found = { records: 0, sum: 0 };
  for await (const record of sentRecords(kafka, main, logs)) {
    unmatched.set(keyOf(record), (unmatched.get(keyOf(record)) ?? 0) + 1);
    found.records++;
    found.sum = (found.sum + originHash(record.partition, record.offset, record.index)) >>> 0;
  }

  // A transaction has whole files, so one record vouches for its file and all before it, whatever compaction has left of them.
  let count = 0;
  for (let at = 0; at < files.length && unmatched.size > 0; at++) {
    for (const cursor = new OutboxCursor(await readRecords(main, files[at]!)); cursor.next();) {
      const { stream, offset, index } = cursor;
      const key = keyOf({ source: stream.name, partition: stream.partition, offset, index });
      const times = unmatched.get(key);
      if (times === undefined) continue;
      if (times > 1) unmatched.set(key, times - 1);
      else unmatched.delete(key);
      count = at + 1;
    }
  }
  if (count === 0) return undefined;
  const sent = files.slice(0, count);
  const records = Math.max(
    found.records,
    sum(sent, (file) => file.records),
  );
  return { id: sent.at(-1)!.id, ...addedUp(sentTo(outboxOf(main), topic), { records, sum: found.sum }) };
}
