// One process at a time sends a table's outbox. It takes over from the one before, and keeps the table's record of what was sent.
import { isDeepStrictEqual } from 'node:util';
import { sum } from '../../base/collections.ts';
import { counted } from '../../base/wording.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { type KafkaClient, streamsOf, type Topic } from '../../sources/kafka/client.ts';
import type { Cluster } from '../../sources/kafka/cluster.ts';
import { findOffsets } from '../../sources/kafka/offsets.ts';
import { Fenced, Producer } from '../../sources/kafka/producer.ts';
import {
  type Claim,
  type Outbox,
  OutboxChange,
  outboxOf,
  sentTo,
  waitingFiles,
} from '../../tables/outbox/queue.ts';
import type { TablePair } from '../../tables/table-pair.ts';
import { type Log, type Note, noteFromTopic } from './sent-records.ts';

/** A transaction has at most this many files, so its note names one of the outbox's first so many. */
export const TRANSACTION_FILES = 50;

export interface TurnOptions {
  cluster: Cluster;
  /** Reads through `cluster`. */
  kafka: KafkaClient;
  /** Whether to send records of which Kafka can no longer tell if they were sent. */
  acceptResend: boolean;
  warn: (message: string) => void;
}

/** This process's turn at one topic. While it has one, no transaction is in doubt. */
export interface Turn {
  producer: Producer;
  topic: string;
  claim: Claim;
}

/** Fences the process before, finds out what became of its last transaction, and claims the outbox. */
export async function takeTurn(
  pair: TablePair,
  topic: Topic,
  process: string,
  options: TurnOptions,
): Promise<Turn> {
  const { cluster } = options;
  const producer = await Producer.start(
    cluster,
    `eventfold-publish-${pair.opened.main.metadata['table-uuid']}`,
  );
  // This version is loaded after the fencing, so it lacks at most the commit that the last note stands for.
  const main = await pair.loadMain();
  // These are read before the note, so they lie before any transaction that the note misses.
  const ends = await findOffsets(cluster, streamsOf(topic), 'latest');
  const text = await producer.note(topic.name);
  const note = text === undefined ? await lostNote(main, topic, ends, options) : (JSON.parse(text) as Note);
  // Kafka deletes a note with its topic, and a log that is shorter than what it was sent is not the same log.
  const offsetCount = sum(ends, (end) => end);
  if (text === undefined && offsetCount < sentTo(outboxOf(main), topic.name).records)
    await countAnew(pair, topic.name, outboxOf(main), options);
  const claim = { process, topicId: topic.id, from: ends };
  await recordProgress(pair, topic.name, note, outboxOf(main).claim, claim);
  return { producer, topic: topic.name, claim };
}

/** Forgets what an earlier topic of this name was sent, which every audit would otherwise miss in this one. */
async function countAnew(pair: TablePair, topic: string, seen: Outbox, { warn }: TurnOptions): Promise<void> {
  const before = sentTo(seen, topic);
  const { committed } = await pair.commit((main) => {
    const change = new OutboxChange(main);
    const { outbox } = change;
    if (!isDeepStrictEqual(outbox.claim, seen.claim) || !isDeepStrictEqual(sentTo(outbox, topic), before))
      throw new Fenced('another process has taken over');
    outbox.sent = { ...outbox.sent, [topic]: { records: 0, sum: 0 } };
    return change.addedTo({});
  });
  if (committed)
    warn(
      `topic ${topic} was created again, and lacks the ${counted(before.records, 'record')} that ${pair.name} had sent; they are not sent again`,
    );
}

/** Kafka forgets a note after a week or so. A claim that nobody gave up may still have a transaction under it. */
async function lostNote(
  main: IcebergTable,
  topic: Topic,
  ends: number[],
  options: TurnOptions,
): Promise<Note | undefined> {
  const { cluster, kafka, acceptResend } = options;
  const { claim } = outboxOf(main);
  if (claim?.topicId !== topic.id) return undefined;
  const streams = streamsOf(topic);
  const starts = await findOffsets(cluster, streams, 'earliest');
  const logs = streams.map((stream, index): Log => ({
    stream,
    start: Math.max(claim.from[index] ?? 0, starts[index]!),
    end: ends[index]!,
  }));
  if (!acceptResend && starts.some((start, index) => start > (claim.from[index] ?? 0))) {
    throw new UserError(
      `a process ended while it may have been sending the first of them, and Kafka has since deleted the part of topic ${topic.name} that would show whether it did`,
      'start once with --accept-resend to send them, perhaps a second time',
    );
  }
  return noteFromTopic(kafka, main, topic.name, logs, await waitingFiles(main, TRANSACTION_FILES));
}

/** Takes what a note names out of the outbox, if it is still there, and puts one claim in the place of another. */
export async function recordProgress(
  pair: TablePair,
  topic: string,
  note: Note | undefined,
  before: Claim | undefined,
  after: Claim | undefined,
): Promise<void> {
  await pair.commit(async (main) => {
    const change = new OutboxChange(main);
    const { outbox } = change;
    const isAfter = isDeepStrictEqual(outbox.claim, after);
    if (!isAfter && !isDeepStrictEqual(outbox.claim, before))
      throw new Fenced('another process has taken over');
    const count = note
      ? (await waitingFiles(main, TRANSACTION_FILES)).findIndex(({ id }) => id === note.id) + 1
      : 0;
    // The note's totals are ahead of the table's after a restore too, when its files are unknown here.
    const isAhead = note !== undefined && note.records > sentTo(outbox, topic).records;
    if (isAfter && count === 0 && !isAhead) return undefined;
    outbox.claim = after;
    await change.removeFirst(count);
    if (isAhead) outbox.sent = { ...outbox.sent, [topic]: { records: note.records, sum: note.sum } };
    return change.addedTo({});
  });
}
