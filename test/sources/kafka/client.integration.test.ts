import { createHash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { releaseResponses } from '../../../src/sources/kafka/connection.ts';
import {
  CODECS,
  createTopic,
  deleteBefore,
  deleteTopic,
  kafkaBrokers,
  produceWithJava,
  withAdmin,
} from '../../support/kafka.ts';
import { pythonCode } from '../../support/python.ts';
import { connect, LIMITS, messagesOf, readToEnd, streamsOf, valued } from './reading.ts';

async function setUp(context, options = {}) {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers, options);
  const { client, warnings } = await connect(brokers);
  const streams = await streamsOf(client, topic);
  const produce = (steps) => produceWithJava(brokers, topic, steps);
  return { brokers, topic, client, warnings, streams, stream: streams[0], produce };
}

const sha256 = (text) => createHash('sha256').update(String(text)).digest('hex');

test('lists topics with their ids, and creates none', async (context) => {
  const { client, topic, streams } = await setUp(context, { partitions: 3 });
  await client.commitGroupOffsets(topic, [{ stream: streams[0], offset: 0 }]);
  const missing = `${topic}-missing`;
  expect(await client.topics([missing, topic, topic, 'not a name!'])).toEqual([
    { name: topic, id: expect.stringMatching(/^[\w-]{22}$/), partitions: [0, 1, 2] },
  ]);
  expect(await client.topics([])).toEqual([]);
  const names = (await client.topics()).map(({ name }) => name);
  expect(names).toContain(topic);
  expect(names).not.toContain(missing);
  expect(names).not.toContain('__consumer_offsets');
});

test('gives keys, headers, tombstones and timestamps, from any offset in a batch', async (context) => {
  const { client, stream, produce } = await setUp(context);
  const sent = [
    {
      key: 'k',
      value: 'één',
      timestampMs: 1_700_000_000_000,
      headers: [
        ['típ', 'A'],
        ['típ', null],
        ['', ''],
      ],
    },
    { key: '', value: null, timestampMs: 5, headers: [] },
    { key: null, value: '', timestampMs: 1_600_000_000_000, headers: [] },
  ];
  await produce([{ messages: sent }]);
  for (const from of [0, 1, 2, 3]) {
    const { messages, offset } = await readToEnd(client, stream, from);
    expect(messages).toEqual(sent.map((message, offset) => ({ ...message, offset })).slice(from));
    expect(offset).toBe(3);
  }

  const at = async (query) => (await client.offsets([stream], query))[0];
  expect([await at('earliest'), await at('latest')]).toEqual([0, 3]);
  expect(await at({ epochMs: -1 })).toBe(0);
  expect(await at({ epochMs: 1_700_000_000_000 })).toBe(0);
  expect(await at({ epochMs: 1_700_000_000_001 })).toBe(3);
});

test("takes the broker's time on a LogAppendTime topic", async (context) => {
  const { client, stream, produce } = await setUp(context, {
    config: { 'message.timestamp.type': 'LogAppendTime' },
  });
  const before = Date.now();
  await produce([{ messages: [1000, 9000].map((timestampMs) => ({ value: 'x', timestampMs })) }]);
  const [first, second] = (await readToEnd(client, stream)).messages;
  expect(first.timestampMs).toBeGreaterThanOrEqual(before);
  expect(second.timestampMs).toBe(first.timestampMs);
});

const SMALL = Array.from({ length: 2000 }, (_, index) => sha256(index));
const LARGE = SMALL.join('').repeat(40);
const ROOMY = { partitions: CODECS.length, config: { 'max.message.bytes': String(16 * 2 ** 20) } };

async function expectEveryCodec(client, streams) {
  for (const stream of streams) {
    const { values } = await readToEnd(client, stream, 0, { maxWaitMs: 50, maxBytes: 100_000 });
    expect(values.map(sha256), CODECS[stream.partition]).toEqual([...SMALL, LARGE].map(sha256));
  }
}

test('reads all five codecs from Java, in batches of 5 MB too', async (context) => {
  const { client, streams, produce } = await setUp(context, ROOMY);
  await produce(
    CODECS.map((codec, partition) => ({
      codec,
      messages: [...SMALL, LARGE].map((value) => ({ value, partition })),
    })),
  );
  await expectEveryCodec(client, streams);
});

test('reads all five codecs from librdkafka, in batches of 5 MB too', async (context) => {
  const { brokers, topic, client, streams } = await setUp(context, ROOMY);
  const program = `
    import sys
    from confluent_kafka import Producer
    brokers, topic, *codecs = sys.argv[1:]
    values = sys.stdin.read().split()
    for partition, codec in enumerate(codecs):
        producer = Producer({'bootstrap.servers': brokers, 'compression.type': codec, 'enable.idempotence': True,
                             'message.max.bytes': 2 ** 24, 'enable.metrics.push': False})
        for value in values:
            producer.produce(topic, value, partition=partition)
        producer.flush()`;
  await pythonCode(context, program, {
    args: [brokers, topic, ...CODECS],
    input: [...SMALL, LARGE].join(' '),
  });
  await expectEveryCodec(client, streams);
});

test('reads only committed messages, from every offset, and stops at an open transaction', async (context) => {
  const { client, stream, produce } = await setUp(context);
  const lookAlike = { key: Buffer.alloc(4), value: 'aborted, with the key of a marker' };
  await produce([
    { transaction: 'a', messages: valued('c0', 'c1'), end: 'commit' },
    { transaction: 'a', messages: [lookAlike, { value: 'aborted' }] },
    { transaction: 'b', codec: 'lz4', messages: valued('aborted') },
    { messages: valued('c2') },
    { transaction: 'a', messages: [lookAlike] },
    { transaction: 'b', messages: valued('aborted') },
    { transaction: 'a', messages: valued('aborted'), end: 'abort' },
    { transaction: 'a', messages: valued('c3') },
    { transaction: 'b', messages: valued('aborted'), end: 'abort' },
    { transaction: 'a', end: 'commit' },
    { transaction: 'a', messages: valued('aborted'), end: 'abort' },
    { transaction: 'a', messages: valued('still open') },
    { messages: valued('behind the open one') },
  ]);
  const end = 17;
  await expect.poll(() => client.offsets([stream], 'latest'), { timeout: 60_000 }).toEqual([end]);
  const { messages, values } = await readToEnd(client, stream);
  expect(values).toEqual(['c0', 'c1', 'c2', 'c3']);
  for (let from = 0; from <= end; from++) {
    for (const maxBytes of [1, 300, 100_000]) {
      const read = await readToEnd(client, stream, from, { maxWaitMs: 1, maxBytes });
      expect(read.messages, `from ${from} by ${maxBytes}`).toEqual(messages.filter((m) => m.offset >= from));
      expect(read.offset).toBe(end);
    }
  }
});

test('reads across the gaps that compaction leaves', async (context) => {
  const { client, stream, produce, warnings } = await setUp(context, {
    config: { 'cleanup.policy': 'compact', 'segment.ms': '1000', 'min.cleanable.dirty.ratio': '0' },
  });
  const keyed = (timestampMs, ...keys) => keys.map((key) => ({ key, value: key, timestampMs }));
  await produce([
    { messages: keyed(1, 'a', 'b', 'x') },
    // A producer's last batch outlives its records, empty.
    { codec: 'gzip', messages: keyed(1, ...'xxxxxxxxxx') },
    { messages: keyed(1, 'x') },
    { messages: keyed(60_000, 'in the next segment') },
  ]);
  const offsetsFrom = async (from) =>
    (await readToEnd(client, stream, from, { maxWaitMs: 1, maxBytes: 1 })).messages.map((m) => m.offset);
  await expect.poll(() => offsetsFrom(0), { timeout: 100_000, interval: 200 }).toEqual([0, 1, 13, 14]);
  expect(await offsetsFrom(2)).toEqual([13, 14]);
  expect(warnings).toEqual([]);
});

test('serves every partition in turn, within the byte limit', async (context) => {
  const { client, streams, produce } = await setUp(context, { partitions: 4 });
  const round = { messages: streams.map(({ partition }) => ({ partition, value: 'x'.repeat(10_000) })) };
  await produce(Array(10).fill(round));
  let positions = streams.map((stream) => ({ stream, offset: 0 }));
  for (let turn = 0; turn < streams.length; turn++) {
    const fetched = await client.fetch(positions, { maxWaitMs: 50, maxBytes: 25_000 });
    expect(fetched.flatMap(({ segments }) => messagesOf(segments))).toHaveLength(2);
    positions = fetched.map(({ stream, nextOffset }) => ({ stream, offset: nextOffset }));
  }
  expect(positions).toEqual(streams.map((stream) => ({ stream, offset: 2 })));
});

test('names the offsets that are gone instead of starting again', async (context) => {
  const { brokers, topic, client, stream, produce } = await setUp(context);
  await produce([{ messages: valued(...'abcdefghijkl') }]);
  await deleteBefore(brokers, topic, 10);
  await expect(client.fetch([{ stream, offset: 5 }], LIMITS)).rejects.toMatchObject({
    name: 'UserError',
    message: `offsets 5..9 of topic ${topic}, partition 0 were deleted from Kafka before they were read`,
  });
  expect((await readToEnd(client, stream, 10)).values).toEqual(['k', 'l']);
  await expect(client.fetch([{ stream, offset: 20 }], LIMITS)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringMatching(/^offsets 12\.\.19 .* its log now ends at 12$/),
  });
});

test('notices a topic that was deleted, or created again', async (context) => {
  const { brokers, topic, client, stream } = await setUp(context);
  await deleteTopic(brokers, topic);
  await vi.waitFor(async () => expect(await client.topics([topic])).toEqual([]), 60_000);
  await expect(client.offsets([stream], 'latest')).rejects.toThrow(`topic ${topic} no longer exists`);
  await createTopic(brokers, { name: topic });
  await expect(client.fetch([{ stream, offset: 0 }], LIMITS)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining(`was deleted and created again: its id was ${stream.id}`),
  });
});

test("commits a group's offsets for lag dashboards", async (context) => {
  const { brokers, topic, client, streams } = await setUp(context, { partitions: 2 });
  const positions = streams.map((stream) => ({ stream, offset: 2 ** 40 + stream.partition }));
  await vi.waitFor(async () => {
    await client.commitGroupOffsets(topic, positions);
    const [{ partitions }] = await withAdmin(brokers, (admin) =>
      admin.fetchOffsets({ groupId: topic, topics: [topic] }),
    );
    expect(partitions.map(({ offset }) => Number(offset)).sort()).toEqual([2 ** 40, 2 ** 40 + 1]);
  }, 60_000);
});

test('answers other calls during a long poll, which close ends', async (context) => {
  const { client, topic, stream } = await setUp(context);
  await client.fetch([{ stream, offset: 0 }], LIMITS);
  const polling = client.fetch([{ stream, offset: 0 }], { ...LIMITS, maxWaitMs: 600_000 });
  const outcome = polling.catch((error) => error.name);
  expect(await client.topics([topic])).toHaveLength(1);
  await client.close();
  expect(await outcome).toBe('AbortError');
});

test('a response stays as it is until it is released, and its memory then holds the next', async (context) => {
  const { client, stream, produce } = await setUp(context);
  const values = ['a', 'b', 'c'].map((letter) => letter.repeat(300_000));
  await produce(values.map((value) => ({ messages: valued(value) })));
  const fetchAt = async (offset) => (await client.fetch([{ stream, offset }], LIMITS))[0];
  const valuesOf = ({ segments }) => messagesOf(segments).map(({ value }) => value);
  const [first, second] = [await fetchAt(0), await fetchAt(1)];
  expect(valuesOf(first)).toEqual(values);
  releaseResponses([first, first]);
  const [third, fourth] = [await fetchAt(2), await fetchAt(0)];
  expect([third, fourth].map(({ memory }) => memory === first.memory)).toEqual([true, false]);
  expect([second, third, fourth].map(valuesOf)).toEqual([values.slice(1), values.slice(2), values]);
});
