// PUBLISH TO on a real broker, read by Confluent's own consumer and deserializer.
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, scratch, startCli } from '../support/cli.ts';
import { createTopic, kafkaBrokers, produce, withAdmin } from '../support/kafka.ts';
import { needPython, pythonCode } from '../support/python.ts';
import { startRegistry } from '../support/registry.ts';

const CONSUME = `
  import json, sys
  from confluent_kafka import Consumer, KafkaError, TopicPartition
  from confluent_kafka.schema_registry import SchemaRegistryClient
  from confluent_kafka.schema_registry.avro import AvroDeserializer
  from confluent_kafka.serialization import MessageField, SerializationContext
  brokers, url, topic, reader_schema = sys.argv[1:]
  read = AvroDeserializer(SchemaRegistryClient({'url': url}), reader_schema or None)
  consumer = Consumer({'bootstrap.servers': brokers, 'group.id': topic, 'isolation.level': 'read_committed', 'enable.partition.eof': True, 'enable.auto.commit': False})
  unread = set(consumer.list_topics(topic).topics[topic].partitions)
  consumer.assign([TopicPartition(topic, partition, 0) for partition in unread])
  records = []
  while unread:
      message = consumer.poll()
      if message.error():
          assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
          unread.discard(message.partition())
          continue
      value = read(message.value(), SerializationContext(topic, MessageField.VALUE))
      headers = {name.removeprefix('eventfold.'): text.decode() for name, text in message.headers()}
      records.append({**headers, 'to': message.partition(), 'key': message.key() and message.key().decode(), 'value': value})
  print(json.dumps(records, default=str))`;

const OK = { status: 0 };
const NOON = '2026-01-01T12:00:00Z';

async function setUp(context, mapOf, { exists = true } = {}) {
  const brokers = kafkaBrokers(context);
  needPython(context);
  const [source, registry] = [await createTopic(brokers, { partitions: 2 }), await startRegistry()];
  const topic = exists ? await createTopic(brokers, { partitions: 3 }) : `${source}-out`;
  const dir = scratch({ 'mappings/a.map': '' });
  const write = (map) => writeFileSync(join(dir, 'mappings/a.map'), `SOURCE s TOPIC '${source}';\n${map}`);
  const clause = `PUBLISH TO '${topic}'`;
  write(mapOf(clause));
  const places = ['--brokers', brokers, '--registry', registry.url];
  return {
    ...{ dir, topic, registry, brokers, places, write, clause },
    eventfold: (...args) => cli(dir, ...args, ...places),
    run: () => cli(dir, 'run', '--until-caught-up', '--workers', '1', ...places),
    send: (events) =>
      produce(
        brokers,
        source,
        events.map(({ key = null, partition = 0, ...event }) => ({
          key,
          partition,
          value: JSON.stringify(event),
        })),
      ),
    consume: async (schema = '') =>
      JSON.parse(await pythonCode(context, CONSUME, { args: [brokers, registry.url, topic, schema] })),
  };
}

const publishingOf = async ({ eventfold }) =>
  JSON.parse((await eventfold('status', '--format', 'json')).stdout).tables[0].publishing;

test('every type arrives as the Avro record, under its key and with its origin', async (context) => {
  const columns = `id BIGINT NOT NULL, name STRING, isOk BOOLEAN, ratio FLOAT, total DOUBLE, price DECIMAL(38,2), small DECIMAL(4,1), day DATE,
    seen TIMESTAMPTZ, uid UUID, tags STRING[], counts MAP(STRING, INT), byNumber MAP(INT, STRING), place STRUCT(x INT NOT NULL, y INT), doc JSON`;
  const { run, send, consume, eventfold, topic } = await setUp(
    context,
    (clause) => `EVENT E (${columns}); TABLE t (${columns}) ${clause}; FROM E EMIT ...;`,
  );
  const plain = {
    id: -(2 ** 53) + 1,
    name: 'é'.repeat(40),
    isOk: true,
    ratio: 1.5,
    total: -0.1,
    day: '1969-12-31',
    tags: ['a', null],
    counts: { a: -1 },
  };
  const more = {
    price: '-123456789012345678901234567890.12',
    small: '12.8',
    uid: '0f8fad5b-d9cb-469f-a165-70867728950e',
    place: { x: 1, y: null },
  };
  await send([
    { ...plain, ...more, seen: NOON, byNumber: { 7: 'x' }, doc: { a: 1 }, key: 'foobar' },
    { id: 2, tags: [], partition: 1 },
  ]);
  expect(await run()).toMatchObject(OK);
  const [first, second] = (await consume()).sort((a, b) => a.partition - b.partition);
  expect(first.value).toEqual({
    ...plain,
    ...more,
    seen: '2026-01-01 12:00:00+00:00',
    byNumber: [{ key: 7, value: 'x' }],
    doc: '{"a":1}',
  });
  // Kafka's own tests give -790332482 as the hash of this key.
  expect(first).toMatchObject({
    key: 'foobar',
    to: (-790332482 & 0x7fffffff) % 3,
    partition: '0',
    offset: '0',
    index: '0',
  });
  expect(second).toMatchObject({ key: null, to: 1, value: { id: 2, name: null, tags: [], place: null } });
  expect((await eventfold('audit')).stdout).toContain(
    'published: 2 records, of which 2 were found in Kafka; 0 wait',
  );

  await produce(kafkaBrokers(context), topic, [{ value: 'x', headers: { 'eventfold.table': first.table } }]);
  expect(await eventfold('audit')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('has 3 records of the table, and was sent at most 2'),
  });
});

test('it starts when declared, sends replayed rows late and rebuilt ones never, and an old consumer reads on', async (context) => {
  const mapOf = (clause, symbols = 'STANDARD', rule = "WHERE kind = 'STANDARD'") =>
    `EVENT E (id INT, kind STRING NOT NULL); TABLE t (id INT, rideType DISCRIMINATOR (${symbols})) ${clause}; FROM E ${rule} EMIT rideType = kind;`;
  const { run, send, consume, write, clause, eventfold, dir } = await setUp(context, () => mapOf(''));
  await send([{ id: 1, kind: 'STANDARD' }]);
  await run();
  write(mapOf(clause));
  await cli(dir, 'compile', '--target', 'avro', '--out', 'old');
  await send([
    { id: 2, kind: 'PREMIUM' },
    { id: 3, kind: 'STANDARD' },
  ]);
  await run();
  write(mapOf(clause, 'STANDARD, PREMIUM', ''));
  expect(await eventfold('replay')).toMatchObject(OK);
  expect(await eventfold('rebuild', 't')).toMatchObject(OK);
  expect(await run()).toMatchObject(OK);
  const valuesOf = (records) => records.map(({ value }) => `${value.id} ${value.rideType}`);
  expect(valuesOf(await consume())).toEqual(['3 STANDARD', '2 PREMIUM']);
  expect(valuesOf(await consume(readFileSync(join(dir, 'old/t.avsc'), 'utf8')))).toEqual([
    '3 STANDARD',
    '2 _UNKNOWN',
  ]);
}, 120_000);

test('while the topic is away, records wait without duplicates, and only an erasure takes one', async (context) => {
  const mapOf = (
    clause,
  ) => `EVENT E (names STRING[], seen TIMESTAMPTZ NOT NULL); TABLE t (name STRING NOT NULL, seen TIMESTAMPTZ NOT NULL) UNIQUE (name, seen) ${clause};
    FROM E UNNEST names AS each EMIT name = required(each);`;
  const project = await setUp(context, mapOf, { exists: false });
  const { run, send, consume, eventfold, dir, topic, brokers } = project;
  const sendNames = (...lists) =>
    send(lists.map((names) => ({ names, seen: NOON, key: `key-of-${names[0]}` })));
  await sendNames(['ann'], ['to-be-erased'], ['bo']);
  expect(await run()).toMatchObject({
    status: 0,
    stderr: expect.stringContaining(`wait in its outbox: there is no topic ${topic}`),
  });
  await sendNames(['ann'], ['bo', 'cy']);
  await run();
  expect(await publishingOf(project)).toEqual({ topic, sent: 0, lag: 4 });

  expect(await eventfold('erase', 't', '--where', "name = 'to-be-erased'", '--yes')).toMatchObject(OK);
  expect(await cli(dir, 'maintain', '--retain', '0s')).toMatchObject(OK);
  const data = join(dir, '.eventfold/warehouse/t/data');
  const waiting = () =>
    readdirSync(data)
      .filter((name) => name.startsWith('_outbox'))
      .map((name) => readFileSync(join(data, name), 'latin1'));
  expect(waiting().join()).toContain('key-of-ann');
  expect(waiting().join()).not.toContain('to-be-erased');

  await withAdmin(brokers, (admin) =>
    admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false }),
  );
  await expect
    .poll(async () => (await run(), publishingOf(project)), { timeout: 60_000 })
    .toEqual({ topic, sent: 3, lag: 0 });
  expect((await consume()).map(({ value, index }) => `${value.name} ${index}`)).toEqual([
    'ann 0',
    'bo 0',
    'cy 1',
  ]);
  expect(waiting()).toEqual([]);
}, 120_000);

test('two processes that are killed again and again publish each row once, in order', async (context) => {
  const project = await setUp(
    context,
    (clause) => `EVENT E (id INT); TABLE t (id INT) ${clause}; FROM E EMIT ...;`,
  );
  const { run, send, consume, eventfold, dir, places } = project;
  const flags = ['run', '--workers', '1', '--commit-interval', '20ms', '--session-timeout', '6s', ...places];
  let count = 0;
  const sendMore = () =>
    send(Array.from({ length: 50 }, () => ({ id: count, key: `k${count % 7}`, partition: count++ % 2 })));
  for (let round = 0; round < 3; round++) {
    // Each has a group of its own, so both read everything and race for every commit.
    const processes = ['a', 'b'].map((name) =>
      startCli(dir, [...flags, '--group', `${project.topic}-${round}${name}`]),
    );
    const sentBefore = round === 0 ? 0 : (await publishingOf(project)).sent;
    const hasSent = async () => (
      await sendMore(),
      (await publishingOf(project).catch(() => undefined))?.sent > sentBefore
    );
    await expect.poll(hasSent, { timeout: 90_000, interval: 10 }).toBe(true);
    await sendMore();
    await new Promise((resolve) => setTimeout(resolve, 30 + 40 * round));
    for (const { child } of processes) child.kill('SIGKILL');
  }
  expect(await run()).toMatchObject(OK);
  const records = await consume();
  expect(records.map(({ value }) => value.id).sort((a, b) => a - b)).toEqual(
    Array.from({ length: count }, (_, id) => id),
  );
  for (const own of Object.values(groupBy(records))) expect(own).toEqual(own.toSorted((a, b) => a - b));
  expect(await eventfold('audit')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`of which ${count.toLocaleString('en-US')} were found`),
  });
}, 300_000);

/** The offsets that each partition of the topic has from each of the source's. */
function groupBy(records) {
  const groups = {};
  for (const { to, partition, offset } of records) (groups[`${to} ${partition}`] ??= []).push(Number(offset));
  return groups;
}

test('a process that dies after its transaction leaves a note, from which the next goes on', async (context) => {
  const project = await setUp(
    context,
    (clause) => `EVENT E (id INT); TABLE t (id INT) ${clause}; FROM E EMIT ...;`,
  );
  const { run, send, consume, dir, registry, brokers } = project;
  await send([{ id: 1 }, { id: 2 }]);
  await cli(dir, 'run', '--until-caught-up', '--brokers', brokers, '--registry', (await deadRegistry()).url);
  expect(await publishingOf(project)).toMatchObject({ lag: 2 });
  // A copy from before the sending is what such a death leaves behind.
  const warehouse = join(dir, '.eventfold/warehouse');
  cpSync(warehouse, `${warehouse}-before`, { recursive: true });
  await run();
  rmSync(warehouse, { recursive: true });
  renameSync(`${warehouse}-before`, warehouse);
  await send([{ id: 3 }]);
  await run();
  expect((await consume()).map(({ value }) => value.id)).toEqual([1, 2, 3]);
  expect(await publishingOf(project)).toMatchObject({ sent: 3, lag: 0 });
  expect(registry.requests).toContainEqual(expect.objectContaining({ method: 'PUT' }));
}, 120_000);

async function deadRegistry() {
  const registry = await startRegistry();
  await registry.stop();
  return registry;
}
