import { randomUUID } from 'node:crypto';
import type { Admin, Message } from 'kafkajs';
import { expect, type TestContext } from 'vitest';
import { missingForKafka } from '../../scripts/kafka-broker.js';
import { ensureTopic, kafkaClient, withAdmin as withClientAdmin } from '../../scripts/ride-topic.js';
import { driveProducers } from './java-producer.ts';
import { forbidInUnitTier, skipOutsideCi } from './tier.ts';

export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

/** The test broker, as host:port. Skips the test without one, or fails it when CI=true. */
export function kafkaBrokers(context: TestContext): string {
  forbidInUnitTier(context, 'Kafka');
  const brokers = process.env.EVENTFOLD_TEST_BROKERS;
  if (brokers) return brokers;
  const reason = missingForKafka() ?? 'run `npm test`, or set EVENTFOLD_TEST_BROKERS to a broker';
  return skipOutsideCi(context, `needs Kafka: ${reason}`);
}

export function withAdmin<T>(brokers: string, use: (admin: Admin) => Promise<T>): Promise<T> {
  return withClientAdmin(kafkaClient(brokers), use);
}

/** Creates a topic, by default with a name of its own, and returns the name once every partition answers. */
export async function createTopic(
  brokers: string,
  { partitions = 1, config = {} as Record<string, string>, name = `test-${randomUUID()}` } = {},
) {
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
  await ensureTopic(kafkaClient(brokers), name, configEntries, partitions);
  return name;
}

/** Returns once the broker no longer lists the topic, so that `createTopic` can make it again. */
export function deleteTopic(brokers: string, topic: string) {
  return withAdmin(brokers, async (admin) => {
    await admin.deleteTopics({ topics: [topic] });
    await expect.poll(() => admin.listTopics()).not.toContain(topic);
  });
}

/** Deletes the start of partition 0, as retention would. */
export function deleteBefore(brokers: string, topic: string, offset: number) {
  return withAdmin(brokers, async (admin) => {
    // kafkajs cannot find the leader until it has been asked about the topic.
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: String(offset) }] });
  });
}

/** Quick, where it does not matter who produces. A message's partition is 0 unless it says. */
export async function produce(brokers: string, topic: string, messages: Message[], options = {}) {
  const producer = kafkaClient(brokers).producer({ allowAutoTopicCreation: false });
  await producer.connect();
  await producer
    .send({ topic, messages: messages.map((message) => ({ partition: 0, ...message })), ...options })
    .finally(() => producer.disconnect());
}

type Bytes = string | Uint8Array | null;

export interface TestMessage {
  value: Bytes;
  key?: Bytes;
  partition?: number;
  timestampMs?: number;
  headers?: [string, Bytes][];
}

export interface ProduceStep {
  /** Sent together, and flushed before the next step. */
  messages?: TestMessage[];
  /** Instead of the call's topic. */
  topic?: string;
  codec?: (typeof CODECS)[number];
  /** Steps with the same name share a transactional producer, which begins a transaction when none is open. */
  transaction?: string;
  /** Ends the transaction after the messages. One that is never ended stays open. */
  end?: 'commit' | 'abort';
}

/** Runs the steps in order with Apache Kafka's Java producer. Each call has producers of its own. */
export async function produceWithJava(brokers: string, topic: string, steps: ProduceStep[]) {
  const lines: unknown[][] = [];
  const opened = new Set<string>();
  const inTransaction = new Set<string>();
  for (const { messages = [], codec = 'none', transaction, end, topic: to = topic } of steps) {
    const producer = transaction ? `${topic}-${transaction}` : codec;
    if (!opened.has(producer)) {
      const id = transaction ? ['transactional.id', producer] : [];
      lines.push(['open', producer, ...producerSettings(brokers, codec), ...id]);
      opened.add(producer);
    }
    if (transaction && !inTransaction.has(producer)) {
      lines.push(['begin', producer]);
      inTransaction.add(producer);
    }
    for (const { value, key = null, partition = 0, timestampMs = '-', headers = [] } of messages) {
      const pairs = headers.flatMap(([name, bytes]) => [name, base64(bytes)]);
      lines.push(['send', producer, to, partition, timestampMs, base64(key), base64(value), ...pairs]);
    }
    lines.push(['flush', producer]);
    if (end) {
      lines.push([end, producer]);
      inTransaction.delete(producer);
    }
  }
  // Closing would abort a transaction that a test left open on purpose.
  for (const producer of opened) if (!inTransaction.has(producer)) lines.push(['close', producer]);
  await driveProducers(lines);
}

function producerSettings(brokers: string, codec: string) {
  return Object.entries({
    'bootstrap.servers': brokers,
    'compression.type': codec,
    'linger.ms': 10_000,
    'batch.size': 900_000,
    'max.request.size': 32 * 2 ** 20,
    'buffer.memory': 128 * 2 ** 20,
    'enable.metrics.push': false,
  }).flat();
}

function base64(bytes: Bytes) {
  return bytes === null ? '-' : Buffer.from(bytes).toString('base64');
}
