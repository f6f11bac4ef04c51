// The two ways into the table. Each is `{ intervalMs, send(events), close() }`.
import { appendFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { rideAvroEncoder } from '../ride-avro.js';
import { rideJson } from '../ride-events.js';
import { ensureTopic, kafkaClient } from '../ride-topic.js';

const MAX_FILE_BYTES = 1_000_000;
const EVENTS_PER_REQUEST = 2000;

/** Appends to a JSON Lines file and ingests it again, which adds only what is new, also after an interruption. */
export function openFileFeed(commands, dir) {
  const file = join(dir, 'rides.jsonl');
  return {
    intervalMs: 4000,
    async send(events) {
      if (events.length === 0) return;
      appendFileSync(file, events.map((event) => `${rideJson(event)}\n`).join(''));
      await commands.run(['ingest', file]);
      if (statSync(file).size > MAX_FILE_BYTES) rmSync(file);
    },
    close() {},
  };
}

/** Produces to the topic, which `eventfold run` reads. */
export async function openKafkaFeed(commands, { brokers, registry, topic }) {
  if (!topic) throw new Error("the project's first SOURCE names no TOPIC to produce to");
  const encode = registry ? await rideAvroEncoder(registry) : rideJson;
  const kafka = kafkaClient(brokers);
  const producer = kafka.producer({
    idempotent: true,
    allowAutoTopicCreation: false,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  try {
    await ensureTopic(kafka, topic);
    await producer.connect();
  } catch (cause) {
    const advice = 'check --brokers, or start a broker with npm run kafka';
    throw new Error(`cannot use Kafka at ${brokers} (${cause.message}): ${advice}`, { cause });
  }
  commands.keepRunning(['run', '--brokers', brokers, ...(registry ? ['--registry', registry] : [])]);
  return {
    intervalMs: 1000,
    async send(events) {
      const messages = events.map((event) => ({ key: event.fields.driverId, value: encode(event) }));
      while (messages.length > 0)
        await producer.send({ topic, messages: messages.splice(0, EVENTS_PER_REQUEST) });
    },
    close: () => producer.disconnect(),
  };
}
