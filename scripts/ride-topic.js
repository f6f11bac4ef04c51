import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';

export const PARTITIONS = 12;

export function kafkaClient(brokers) {
  return new kafkajs.Kafka({
    clientId: 'eventfold-rides',
    brokers: brokers.split(/[\s,]+/).filter(Boolean),
    connectionTimeout: 10_000,
    logLevel: kafkajs.logLevel.NOTHING,
  });
}

export async function withAdmin(kafka, use) {
  const admin = kafka.admin();
  await admin.connect();
  try {
    return await use(admin);
  } finally {
    await admin.disconnect();
  }
}

/** Creates the topic unless it exists, and waits until its partitions answer. */
export function ensureTopic(kafka, topic, configEntries = [], numPartitions = PARTITIONS) {
  return withAdmin(kafka, async (admin) => {
    if ((await admin.listTopics()).includes(topic)) return;
    const topics = [{ topic, numPartitions, configEntries }];
    await admin.createTopics({ topics, waitForLeaders: false });
    // kafkajs's own wait gives up when a KRaft broker does not know the topic yet.
    for (let attempt = 1; ; attempt++) {
      try {
        return void (await admin.fetchTopicOffsets(topic));
      } catch (error) {
        if (attempt === 50) throw error;
        await sleep(100);
      }
    }
  });
}
