// PUBLISH TO on a real broker, read by Confluent's own consumer and deserializer.
import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectKafka, streamsOf } from '../../src/sources/kafka/client.ts';
import { OutboxChange } from '../../src/tables/outbox/queue.ts';
import { storedPairs } from '../../src/tables/stored-pairs.ts';
import { cli, scratch, startCli } from '../support/cli.ts';
import {
  createTopic,
  kafkaBrokers,
  produce,
  withAdmin,
  deleteBefore,
  deleteTopic,
} from '../support/kafka.ts';
import { needPython, pythonCode } from '../support/python.ts';
import { startRegistry } from '../support/registry.ts';
import { catalogOf } from '../tables/batches.ts';

const CONSUME = `
  import json, sys
  from confluent_kafka import Consumer, KafkaError, OFFSET_BEGINNING, TopicPartition
  from confluent_kafka.schema_registry import SchemaRegistryClient
  from confluent_kafka.schema_registry.avro import AvroDeserializer
  from confluent_kafka.serialization import MessageField, SerializationContext
  brokers, url, topic, reader_schema = sys.argv[1:]
  read = AvroDeserializer(SchemaRegistryClient({'url': url}), reader_schema or None)
  consumer = Consumer({'bootstrap.servers': brokers, 'group.id': topic, 'isolation.level': 'read_committed', 'enable.partition.eof': True, 'enable.auto.commit': False})
  unread = set(consumer.list_topics(topic).topics[topic].partitions)
  consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unread])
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

const idsOnly = (clause) => `EVENT E (id INT); TABLE t (id INT) ${clause}; FROM E EMIT ...;`;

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

function outboxFilesIn(dir) {
  const data = join(dir, '.eventfold/warehouse/t/data');
  return readdirSync(data).flatMap((name) => (name.startsWith('_outbox') ? join(data, name) : []));
}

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
  const waiting = () => outboxFilesIn(dir).map((path) => readFileSync(path, 'latin1'));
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
  const project = await setUp(context, idsOnly);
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

/** Leaves the warehouse and the topic as a process does that is killed after its transaction and before its commit. */
async function dieAfterSending(context, { isSent = true } = {}) {
  const project = await setUp(context, idsOnly);
  const { run, send, dir, brokers } = project;
  const loadOnly = async () =>
    cli(dir, 'run', '--until-caught-up', '--brokers', brokers, '--registry', (await deadRegistry()).url);
  await send([{ id: 1 }]);
  await run();
  for (const id of [2, 3]) await send([{ id }]).then(loadOnly);

  const warehouse = join(dir, '.eventfold/warehouse');
  const [pair] = await storedPairs(catalogOf(warehouse));
  const kafka = await connectKafka({ brokers: [brokers], warn() {} });
  const [topic] = await kafka.topics([project.topic]);
  const from = await kafka.offsets(streamsOf(topic), 'latest').finally(() => kafka.close());
  await pair.commit((main) => {
    const change = new OutboxChange(main);
    change.outbox.claim = { process: 'killed', topicId: topic.id, from };
    return change.addedTo({});
  });
  if (isSent) {
    cpSync(warehouse, `${warehouse}-before`, { recursive: true });
    await run();
    rmSync(warehouse, { recursive: true });
    renameSync(`${warehouse}-before`, warehouse);
  }
  await send([{ id: 4 }]).then(loadOnly);
  expect(await publishingOf(project)).toMatchObject({ sent: 1, lag: 3 });
  const group = `eventfold-publish-${pair.opened.main.metadata['table-uuid']}`;
  return {
    ...project,
    ids: async () => (await project.consume()).map(({ value }) => value.id),
    expireNote: () => withAdmin(brokers, (admin) => admin.deleteGroups([group])),
    expireRecords: () => deleteBefore(brokers, project.topic, -1),
  };
}

test('a process that dies after its transaction leaves a note, from which the next goes on', async (context) => {
  const project = await dieAfterSending(context);
  await project.run();
  expect(await project.ids()).toEqual([1, 2, 3, 4]);
  expect(await publishingOf(project)).toMatchObject({ sent: 4, lag: 0 });
  expect(project.registry.requests).toContainEqual(expect.objectContaining({ method: 'PUT' }));
}, 120_000);

test('once the note has expired, the topic shows what was sent', async (context) => {
  const project = await dieAfterSending(context);
  await project.expireNote();
  await project.run();
  expect(await project.ids()).toEqual([1, 2, 3, 4]);
  expect((await project.eventfold('audit')).stdout).toContain('4 records, of which 4 were found in Kafka');
}, 120_000);

test('a topic that has not grown shows that nothing was sent, though its records have expired', async (context) => {
  const project = await dieAfterSending(context, { isSent: false });
  await project.expireNote();
  await project.expireRecords();
  await project.run();
  expect(await project.ids()).toEqual([2, 3, 4]);
}, 120_000);

test('where nothing shows it any more, the records wait for --accept-resend', async (context) => {
  const project = await dieAfterSending(context);
  await project.expireNote();
  await project.expireRecords();
  expect((await project.run()).stderr).toContain('start once with --accept-resend');
  expect(await project.ids()).toEqual([]);
  await project.eventfold('run', '--until-caught-up', '--accept-resend');
  expect(await project.ids()).toEqual([2, 3, 4]);
}, 120_000);

test('--containing finds an unsent record that has outlasted its row, and a handover will not strand one', async (context) => {
  const mapOf = (clauses) =>
    `EVENT E (name STRING, seen TIMESTAMPTZ NOT NULL); TABLE t (name STRING, seen TIMESTAMPTZ NOT NULL) PARTITION BY day(seen) ${clauses}; FROM E EMIT ...;`;
  const { run, send, eventfold, write, dir, ...project } = await setUp(context, mapOf, { exists: false });
  await send(['ann', 'to-be-erased'].map((name) => ({ name, seen: '2020-01-01T00:00:00Z' })));
  await run();
  write(mapOf(''));
  expect((await run()).stderr).toContain('these mappings have no PUBLISH TO');
  expect((await eventfold('handover', '--yes', '--accept-moved', 't')).stderr).toContain(
    'has records that wait to be published',
  );
  write(mapOf('RETAIN 1 DAY'));
  await eventfold('run', '--until-caught-up', '--accept-moved', 't');
  await cli(dir, 'maintain');
  expect((await cli(dir, 'query', 'SELECT count(*) AS n FROM t', '--format', 'csv')).stdout).toMatch(
    /^n\s+0/,
  );

  expect((await eventfold('erase', '--containing', 'to-be-erased', '--yes')).stdout).toContain(
    't: 1 unsent record',
  );
  expect(await publishingOf({ ...project, eventfold })).toMatchObject({ lag: 1 });
  expect(await eventfold('audit')).toMatchObject(OK);
}, 120_000);

test('a record that the topic refuses is named, and holds up no earlier commit', async (context) => {
  const project = await setUp(
    context,
    (clause) => `EVENT E (note STRING); TABLE t (note STRING) ${clause}; FROM E EMIT ...;`,
  );
  const files = { 'a.jsonl': 'short', 'b.jsonl': randomBytes(2 ** 20).toString('hex') };
  for (const [name, note] of Object.entries(files)) {
    writeFileSync(join(project.dir, name), `${JSON.stringify({ note })}\n`);
    await cli(project.dir, 'ingest', name);
  }
  const { child, exited } = startCli(project.dir, ['run', '--workers', '1', ...project.places]);
  let warnings = '';
  child.stderr.on('data', (text) => (warnings += text));
  await expect
    .poll(() => warnings, { timeout: 60_000 })
    .toMatch(/from b.jsonl partition 0 offset 0.*max.message.bytes/);
  await expect.poll(() => publishingOf(project), { timeout: 60_000 }).toMatchObject({ sent: 1, lag: 1 });
  child.kill('SIGKILL');
  await exited;
}, 180_000);

test('rows that a restored copy sends again are counted, so the audit passes', async (context) => {
  const { run, send, eventfold, dir } = await setUp(context, idsOnly);
  const warehouse = join(dir, '.eventfold/warehouse');
  await send([{ id: 1 }]).then(run);
  cpSync(warehouse, `${warehouse}-before`, { recursive: true });
  await send([{ id: 2 }]).then(run);
  rmSync(warehouse, { recursive: true });
  renameSync(`${warehouse}-before`, warehouse);
  await run();
  expect((await eventfold('audit')).stdout).toContain('3 records, of which 3 were found in Kafka');
}, 120_000);

test('a copy that lacks a waiting file can still be erased from, and goes on with --accept-gaps', async (context) => {
  const project = await setUp(context, idsOnly);
  const { dir, run, send, eventfold, consume } = project;
  writeFileSync(join(dir, 'a.jsonl'), '{"id": 1}\n');
  await cli(dir, 'ingest', 'a.jsonl');
  rmSync(outboxFilesIn(dir)[0]);
  await send([{ id: 2 }, { id: 3 }]);
  expect((await run()).stderr).toContain('lacks a file of 1 record');
  expect(await eventfold('erase', 't', '--where', 'id = 2', '--yes')).toMatchObject(OK);
  await eventfold('run', '--until-caught-up', '--accept-gaps');
  expect((await consume()).map(({ value }) => value.id)).toEqual([3]);
}, 120_000);

test('a topic that takes only small batches gets every record', async (context) => {
  const { run, send, consume, brokers, topic } = await setUp(context, idsOnly, { exists: false });
  await createTopic(brokers, { name: topic, config: { 'max.message.bytes': '2000' } });
  const events = Array.from({ length: 2000 }, (_, id) => ({ id }));
  await send(events);
  expect((await run()).stderr).not.toContain('warning');
  expect((await consume()).map(({ value }) => value)).toEqual(events);
}, 120_000);

test('records whose schema the registry refuses are sent once the table has a lower level', async (context) => {
  const { run, send, consume, write, clause } = await setUp(context, idsOnly);
  await send([{ id: 1 }]).then(run);
  const widened = (level) => `EVENT E (id INT); TABLE t (id BIGINT) ${clause} ${level}; FROM E EMIT ...;`;
  write(widened(''));
  const { stderr } = await send([{ id: 2 }]).then(run);
  expect(stderr).toContain('give the table a lower COMPATIBILITY');
  write(widened('COMPATIBILITY BACKWARD'));
  await run();
  expect((await consume()).map(({ value }) => value.id)).toEqual([1, 2]);
}, 120_000);

test('a topic that is created again is counted anew, with a warning', async (context) => {
  const { run, send, eventfold, brokers, topic } = await setUp(context, idsOnly);
  await send([{ id: 1 }, { id: 2 }]).then(run);
  await deleteTopic(brokers, topic);
  await createTopic(brokers, { name: topic });
  const { stderr } = await send([{ id: 3 }]).then(run);
  expect(stderr).toContain(`topic ${topic} was created again, and lacks the 2 records`);
  expect(await eventfold('audit')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('1 record, of which 1 was found in Kafka'),
  });
}, 120_000);

test('after a move to another topic, status counts what that topic was sent', async (context) => {
  const project = await setUp(context, idsOnly);
  const { run, send, write, eventfold, brokers } = project;
  await send([{ id: 1 }, { id: 2 }]).then(run);
  const topic = await createTopic(brokers);
  write(idsOnly(`PUBLISH TO '${topic}'`));
  await send([{ id: 3 }]);
  await eventfold('run', '--until-caught-up', '--accept-moved', 't');
  expect(await publishingOf(project)).toEqual({ topic, sent: 1, lag: 0 });
}, 120_000);

test('the audit checks what was sent while other records wait', async (context) => {
  const { run, send, eventfold, dir } = await setUp(context, idsOnly);
  await send([{ id: 1 }, { id: 2 }]).then(run);
  writeFileSync(join(dir, 'a.jsonl'), '{"id": 3}\n');
  await cli(dir, 'ingest', 'a.jsonl');
  expect((await eventfold('audit')).stdout).toContain('2 records, of which 2 were found in Kafka; 1 wait');
}, 120_000);

test.for([
  ['the same schema', 'INT'],
  ['a new schema', 'STRING'],
])(
  'a rebuild under %s sends the first rows of messages, and no others',
  { timeout: 120_000 },
  async ([, type], context) => {
    const mapOf = (clause, noteType, rules) => `EVENT E (id INT, ids INT[], day DATE NOT NULL);
    TABLE t (id INT NOT NULL, day DATE NOT NULL, note ${noteType}) UNIQUE (id, day) COMPATIBILITY NONE ${clause}; ${rules};`;
    const emit = 'UNNEST ids AS one EMIT id = required(one), day, note = NULL';
    const { dir, run, send, consume, write, clause, eventfold } = await setUp(context, (own) =>
      mapOf(own, 'INT', `FROM E WHERE id = 2 IGNORE; FROM E WHERE id > 2 REJECT 'no'; FROM E ${emit}`),
    );
    // The first has rows. Of the others, which have none yet, one repeats a key in part and the last in whole.
    const idsOf = [[10], [20, 21], [10, 30], [20]];
    await send(idsOf.map((ids, index) => ({ id: index + 1, ids, day: '2030-01-01' }))).then(run);
    write(mapOf(clause, type, `FROM E ${emit}`));
    expect(await eventfold('rebuild', '--dry-run')).toMatchObject(OK);
    expect(outboxFilesIn(dir)).toEqual([]);
    expect(await eventfold('rebuild')).toMatchObject(OK);
    await run();
    expect((await consume()).map(({ offset, value }) => `${offset}: ${value.id}`)).toEqual([
      '0: 10',
      '1: 20',
      '1: 21',
      '2: 30',
    ]);
    expect(await eventfold('audit')).toMatchObject(OK);
    expect(outboxFilesIn(dir)).toEqual([]);
  },
);

async function deadRegistry() {
  const registry = await startRegistry();
  await registry.stop();
  return registry;
}
