// A table knows a topic by its id, which Kafka chooses at random and lets nobody set. So the frozen warehouse meets its
// topic again through a proxy that gives a new topic the old one's name and id.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { connectKafka } from '../../dist/src/sources/kafka/client.js';
import { ensureTopic, kafkaClient, withAdmin } from '../../scripts/ride-topic.js';

const NAME = 'warehouse-1-orders';
const ID = Buffer.from('1dc6a3f0b9e44c7d8a52e07f3b91c6d4', 'hex');
const PRODUCED_AT = '1775001600000';
const STAGES = JSON.parse(readFileSync(new URL('fixtures/warehouse-1/events/topic.json', import.meta.url)));

/** Passes on whole requests or responses, with each `[from, to]` of equal length replaced. */
function relay(source, target, swaps) {
  let waiting = Buffer.alloc(0);
  source.on('data', (chunk) => {
    waiting = Buffer.concat([waiting, chunk]);
    while (waiting.length >= 4 && waiting.length >= 4 + waiting.readInt32BE()) {
      const frame = waiting.subarray(0, 4 + waiting.readInt32BE());
      waiting = waiting.subarray(frame.length);
      for (const [from, to] of swaps)
        for (let at = frame.indexOf(from); at >= 0; at = frame.indexOf(from, at + 1)) to.copy(frame, at);
      target.write(frame);
    }
  });
  source.on('error', () => {}).on('close', () => target.destroy());
}

/** A broker's address as Kafka's responses spell it. */
function addressBytes(host, port) {
  const bytes = Buffer.from(`${host}....`);
  bytes.writeInt32BE(port, host.length);
  return bytes;
}

async function idOf(brokers, name) {
  const kafka = await connectKafka({ brokers: [brokers], warn: () => {} });
  const [{ id }] = await kafka.topics([name]).finally(() => kafka.close());
  return Buffer.from(id, 'base64url');
}

/** A random name that is as long as `name`, so that the proxy can put one in the other's place. */
export const aliasOf = (name) => randomBytes(name.length).toString('hex').slice(name.length);

/**
 * Makes the topic, empty, on the one broker at `brokers`. The result's `brokers` is the proxy.
 * `aliases` gives what the broker is to call other names that a fixture holds.
 */
export async function frozenTopic(brokers, aliases = {}) {
  const kafka = kafkaClient(brokers);
  const topic = aliasOf(NAME);
  await ensureTopic(kafka, topic, [{ name: 'retention.ms', value: '-1' }], 2);
  const outward = [
    ...Object.entries({ [NAME]: topic, ...aliases }).map((names) => names.map((name) => Buffer.from(name))),
    [ID, await idOf(brokers, topic)],
  ];
  const [host, port] = brokers.split(':');
  const proxy = createServer((client) => {
    const broker = connect(Number(port), host);
    const address = [addressBytes(host, Number(port)), addressBytes(host, proxy.address().port)];
    relay(client, broker, outward);
    relay(broker, client, [address, ...outward.map(([from, to]) => [to, from])]);
  });
  await once(proxy.listen(0, host), 'listening');

  return {
    brokers: `${host}:${proxy.address().port}`,
    /** Sends stages of events/topic.json. The stage `lost` is then deleted, as retention would. */
    async produce(...stages) {
      const producer = kafka.producer({ allowAutoTopicCreation: false });
      await producer.connect();
      const messages = stages
        .flatMap((stage) => STAGES[stage])
        .map(({ hex, ...message }) => ({
          ...{ timestamp: PRODUCED_AT, ...message },
          ...(hex && { value: Buffer.from(hex, 'hex') }),
        }));
      await producer.send({ topic, messages }).finally(() => producer.disconnect());
      if (!stages.includes('lost')) return;
      await withAdmin(kafka, async (admin) => {
        await admin.fetchTopicOffsets(topic);
        await admin.deleteTopicRecords({ topic, partitions: [{ partition: 1, offset: '4' }] });
      });
    },
    /** The flags that read it to its end, in a group of their own. */
    runFlags: ['--until-caught-up', '--workers', '1', '--group', `group-${topic.slice(2)}`],
    close: () => void proxy.close(),
  };
}
