import { expect, onTestFinished, test, vi } from 'vitest';
import { kafkaClient } from '../../../scripts/ride-topic.js';
import { parseAddress } from '../../../src/sources/kafka/address.ts';
import { Cluster } from '../../../src/sources/kafka/cluster.ts';
import { Producer } from '../../../src/sources/kafka/producer.ts';
import { createTopic, kafkaBrokers } from '../../support/kafka.ts';

const UNSTABLE_OFFSET_COMMIT = 88;

test('the note of a transaction that is still ending is waited for', async (context) => {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers);
  const cluster = new Cluster([parseAddress(brokers)]);
  onTestFinished(() => cluster.close());
  const producer = await Producer.start(cluster, topic);
  await producer.commit(topic, 'the one before');

  // A transaction under another id stays open for as long as the test needs, and leaves its note in the same group.
  const other = kafkaClient(brokers).producer({ transactionalId: `${topic}-other`, maxInFlightRequests: 1 });
  await other.connect();
  onTestFinished(() => other.disconnect());
  const transaction = await other.transaction();
  await transaction.sendOffsets({
    consumerGroupId: topic,
    topics: [{ topic, partitions: [{ partition: 0, offset: '0', metadata: 'the last' }] }],
  });
  const send = cluster.send.bind(cluster);
  vi.spyOn(cluster, 'send').mockImplementation(async (...args) => {
    const answer = await send(...args);
    if (answer.errorCode === UNSTABLE_OFFSET_COMMIT && transaction.isActive()) await transaction.commit();
    return answer;
  });
  expect(await producer.note(topic)).toBe('the last');
});
