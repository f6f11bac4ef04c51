import { randomUUID } from 'node:crypto';
import { workerData } from 'node:worker_threads';
import avsc from 'avsc';
import kafkajs from 'kafkajs';
import lz4 from 'lz4-napi';
import { kafkaClient } from '../../scripts/ride-topic.js';
import { adapterFor } from './adapter.js';
import { openParquetSink } from './parquet-sink.js';

const { brokers, registry, topic, outDir, commitIntervalMs, ends } = workerData;

// kafkajs itself has only gzip.
kafkajs.CompressionCodecs[kafkajs.CompressionTypes.LZ4] = () => ({ decompress: lz4.decompressFrameSync });

/** Each worker has fixed partitions and a group to itself, so no time is lost to rebalancing. */
function fixedAssigner() {
  const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;
  const [name, version, assignment] = ['fixed', 1, { [topic]: [...ends.keys()] }];
  return {
    name,
    version,
    protocol: ({ topics }) => ({ name, metadata: MemberMetadata.encode({ version, topics }) }),
    assign: async ({ members }) =>
      members.map(({ memberId }) => ({
        memberId,
        memberAssignment: MemberAssignment.encode({ version, assignment }),
      })),
  };
}

const readers = new Map();
async function loadReader(schemaId) {
  const response = await fetch(`${registry}/schemas/ids/${schemaId}`);
  const schema = JSON.parse((await response.json()).schema);
  const reader = { type: avsc.Type.forSchema(schema), adapt: adapterFor(schema.name) };
  readers.set(schemaId, reader);
  return reader;
}

const sink = await openParquetSink(outDir, topic);
const consumer = kafkaClient(brokers).consumer({
  groupId: `baseline-${randomUUID()}`,
  partitionAssigners: [fixedAssigner],
  // The last fetch finds nothing, and the consumer cannot stop before it returns.
  maxWaitTimeInMs: 50,
});
const nextOffsets = new Map();
let committedAt = Date.now();

async function commit() {
  committedAt = Date.now();
  await sink.writeFile();
  await consumer.commitOffsets(
    [...nextOffsets].map(([partition, next]) => ({ topic, partition, offset: String(next) })),
  );
}

/** Gives whether the end of every partition has been reached and committed. */
async function handle({ partition, messages }) {
  for (const message of messages) {
    const schemaId = message.value.readInt32BE(1);
    const { type, adapt } = readers.get(schemaId) ?? (await loadReader(schemaId));
    sink.add(adapt(type.decode(message.value, 5).value, partition, message));
  }
  nextOffsets.set(partition, Number(messages.at(-1).offset) + 1);
  const caughtUp = [...ends].every(([partition, end]) => nextOffsets.get(partition) >= end);
  if (caughtUp || Date.now() - committedAt >= commitIntervalMs) await commit();
  return caughtUp;
}

await consumer.connect();
await consumer.subscribe({ topics: [topic], fromBeginning: true });
await new Promise((resolve, reject) => {
  consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
  const eachBatch = async ({ batch }) => {
    if (await handle(batch)) resolve();
  };
  consumer.run({ autoCommit: false, eachBatch }).catch(reject);
});
await consumer.disconnect();
sink.close();
