import { randomUUID } from 'node:crypto';
import { rideAvroEncoder } from '../scripts/ride-avro.js';
import { rideEvents } from '../scripts/ride-events.js';
import { ensureTopic, kafkaClient, PARTITIONS, withAdmin } from '../scripts/ride-topic.js';
import { openBatchProducers } from './batch-producer.js';
import { addToChecksum } from './checksum.js';

const EVENTS_PER_BATCH = 500;
/** Whatever the count, the events span about six hours of one day. */
const SPAN_SECONDS = 20_000;

/** A new topic that `fillTo` fills with up to `totalEvents` rides, as registry-framed Avro. */
export async function createBacklog({ brokers, registry, totalEvents }) {
  const topic = `eventfold-bench-${randomUUID()}`;
  const kafka = kafkaClient(brokers);
  const encode = await rideAvroEncoder(registry);
  await ensureTopic(kafka, topic, [{ name: 'retention.ms', value: '-1' }]);
  const producers = await openBatchProducers(kafka, topic);
  const events = rideEvents({ eventsPerSecond: totalEvents / SPAN_SECONDS });
  const nextOffsets = Array(PARTITIONS).fill(0);
  let count = 0;
  let checksum = 0;

  function nextBatches(eventCount) {
    const batches = producers.map(() => []);
    for (let made = 0; made < eventCount; made++) {
      const event = events.next().value;
      const { driverId, timestamp } = event.fields;
      const partition = Number(driverId) % PARTITIONS;
      checksum = addToChecksum(checksum, event, partition, nextOffsets[partition]++);
      batches[partition].push({ timestamp, key: driverId, value: encode(event) });
    }
    count += eventCount;
    return batches;
  }

  return {
    topic,
    /** Gives the count and the checksum that a right output of the whole topic has. */
    async fillTo(wanted, signal) {
      while (count < wanted) {
        signal.throwIfAborted();
        const batches = nextBatches(Math.min(wanted - count, EVENTS_PER_BATCH * PARTITIONS));
        await Promise.all(
          batches.map((batch, partition) => batch.length > 0 && producers[partition].send(batch)),
        );
      }
      return { count, checksum };
    },
    async remove() {
      for (const producer of producers) producer.close();
      await withAdmin(kafka, (admin) => admin.deleteTopics({ topics: [topic] }));
    },
  };
}
