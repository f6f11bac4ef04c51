import { expect, onTestFinished, test, vi } from 'vitest';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { audit } from '../../../src/runtime/audit/audit.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { run } from '../../../src/runtime/stream/run.ts';
import { registryClient } from '../../../src/schemas/registry/client.ts';
import { kafkaClient } from '../../../src/sources/kafka/client.ts';
import { readTable } from '../../../src/tables/read.ts';
import { TableStore } from '../../../src/tables/table-store.ts';
import { record } from '../../compiler/check/project.ts';
import { encodeAvro } from '../../decode/avro-writer.ts';
import { scratch } from '../../support/cli.ts';
import { createTopic, deleteBefore, kafkaBrokers, produce } from '../../support/kafka.ts';
import { storedRows } from '../../support/query-rows.ts';
import { framed, startRegistry } from '../../support/registry.ts';
import { numbers, upTo, WAIT } from '../loading.ts';
import { readAgain } from './archived.ts';

const DAY_MS = 86_400_000;
const archived = (topic) => `TOPIC '${topic}' ARCHIVE`;
const LATER = 'TABLE later (id BIGINT NOT NULL); FROM E EMIT id;';
const idsOf = async (dir, table) =>
  (await storedRows(dir, `SELECT id FROM ${table} ORDER BY id`)).map(({ id }) => id);

function clientOf(brokers) {
  const kafka = kafkaClient({ brokers: [brokers], warn: () => {} });
  onTestFinished(() => kafka.close());
  return kafka;
}

test('gives back every message as it came, in offset order, before and after compaction', async (context) => {
  const { brokers, topic, warehouse, options, catchUp } = await numbers(context, {
    partitions: 2,
    source: archived,
  });
  const values = [
    '{"id": 1}',
    null,
    '',
    'rubbish',
    Buffer.alloc(300, 0xff),
    `{"id": 2, "pad": "${'x'.repeat(70)}"}`,
  ];
  const sent = upTo(120).map((i) => ({
    partition: i % 2,
    // The times go back and forth over three days, so the files of one partition overlap.
    timestamp: String(Date.now() - ((i * 7) % 3) * DAY_MS),
    key: [null, '', `a key that is longer than a slot ${i}`, 'k'][(i >> 1) % 4],
    value: values[(i >> 1) % 6],
    headers: i % 5 === 0 ? { größe: ['1', `a value that is longer than a slot ${i}`], empty: '' } : {},
  }));
  await produce(brokers, topic, sent.slice(0, 60));
  expect([...(await catchUp({ maintenance: false })).keys()]).toEqual(['t']);
  await produce(brokers, topic, sent.slice(60));
  await catchUp({ maintenance: false });

  const bytes = (value) => (value === null ? null : Buffer.from(value));
  const expected = sent.map(({ partition, timestamp, key, value, headers }, i) => ({
    ...{ name: topic, partition, offset: i >> 1, timestampMs: Number(timestamp), timeMs: Number(timestamp) },
    ...{ key: bytes(key), value: bytes(value) },
    headers: Object.entries(headers).flatMap(([name, all]) =>
      [all].flat().map((each) => [name, bytes(each)]),
    ),
  }));
  const byPartition = (messages) => messages.toSorted((a, b) => a.partition - b.partition);
  const { plan } = options();
  expect(byPartition((await readAgain(plan, warehouse)).messages)).toEqual(byPartition(expected));
  await maintain({ warehouse, tables: [] });
  expect((await readTable(warehouse, 's_archive', { withArchives: true })).files).toHaveLength(3);
  expect(byPartition((await readAgain(plan, warehouse)).messages)).toEqual(byPartition(expected));

  const offsets = [
    { from: 3, to: 5 },
    { from: 29, to: 31 },
  ];
  const some = (await readAgain(plan, warehouse, { offsets })).messages;
  expect(byPartition(some).map(({ offset }) => offset)).toEqual([3, 4, 29, 30, 3, 4, 29, 30]);
  const audits = await audit({ warehouse, tables: [], kafka: clientOf(brokers) });
  expect(audits.map(({ table, ok }) => [table, ok])).toEqual([
    ['s_archive', true],
    ['t', true],
  ]);
});

test('declared later, it begins where the table did, and the rest is read from Kafka or named as missing', async (context) => {
  const latest = (topic) => `TOPIC '${topic}' START LATEST`;
  const { brokers, topic, warehouse, send, catchUp, planWith, options } = await numbers(context, {
    source: latest,
  });
  await send(2);
  await catchUp();
  await send(8);
  await catchUp();
  const kafka = clientOf(brokers);
  const offsetsRead = async (more) => {
    const { missing, messages } = await readAgain(options().plan, warehouse, more);
    return { missing, offsets: messages.map(({ offset }) => offset) };
  };
  expect(await offsetsRead({})).toEqual({
    missing: [{ from: 2, to: 10, archive: 'no archive', kafka: 'no brokers' }],
    offsets: [],
  });
  await deleteBefore(brokers, topic, 4);
  expect(
    await offsetsRead({
      kafka,
      offsets: [
        { from: 2, to: 6 },
        { from: 8, to: 9 },
      ],
    }),
  ).toEqual({
    missing: [{ from: 2, to: 4, archive: 'no archive', kafka: 'deleted' }],
    offsets: [4, 5, 8],
  });
  await catchUp({ plan: planWith({ from: `${latest(topic)} ARCHIVE` }) });
  await deleteBefore(brokers, topic, 10);
  expect(await offsetsRead({ kafka })).toEqual({
    missing: [{ from: 2, to: 4, archive: 'not archived', kafka: 'deleted' }],
    offsets: [4, 5, 6, 7, 8, 9],
  });
});

test('a table that is added later, or falls behind Kafka, reads the archive and has no gap', async (context) => {
  const { brokers, topic, dir, warehouse, send, catchUp, planWith, start } = await numbers(context, {
    source: archived,
  });
  const plan = planWith({ more: LATER });
  await send(10);
  await catchUp();
  await deleteBefore(brokers, topic, 7);
  await send(5);
  expect((await catchUp({ plan })).get('later').counts.rows).toBe(15);

  await send(10);
  await catchUp();
  await deleteBefore(brokers, topic, 22);
  const status = await readStatus({ warehouse, brokers: [brokers] });
  expect(status.tables.map(({ name, archiveOf, problems }) => [name, archiveOf, problems])).toEqual([
    ['later', null, []],
    ['t', null, []],
    ['s_archive', 's', []],
  ]);
  const running = start({ plan });
  await send(5);
  await vi.waitUntil(async () => (await readTable(warehouse, 'later')).partitions[0].nextOffset === 30, WAIT);
  await running.stop();
  expect(await idsOf(dir, 'later')).toEqual(upTo(30));
  expect((await readTable(warehouse, 'later')).partitions[0].gaps).toBeUndefined();
});

test('a table waits for messages whose commit to the archive was refused, as by an erasure', async (context) => {
  const { send, catchUp, ids } = await numbers(context, { source: archived });
  await send(3);
  const committed = [];
  const { commit } = TableStore.prototype;
  let isFirst = true;
  const spy = vi.spyOn(TableStore.prototype, 'commit').mockImplementation(async function (batch, ...more) {
    if (batch.files.length === 0) return commit.call(this, batch, ...more);
    if (this.pair.name === 's_archive' && isFirst) return ((isFirst = false), 'fenced');
    committed.push(this.pair.name);
    return commit.call(this, batch, ...more);
  });
  onTestFinished(() => spy.mockRestore());
  await catchUp({ warn: () => {} });
  expect(committed).toEqual(['s_archive', 't']);
  expect(await ids()).toEqual([0, 1, 2]);
});

test('a gap that the archive has accepted is a gap of a later table too', async (context) => {
  const { brokers, topic, dir, warehouse, send, catchUp, planWith } = await numbers(context, {
    source: archived,
  });
  await send(3);
  await catchUp();
  await send(5);
  await deleteBefore(brokers, topic, 6);
  await expect(catchUp()).rejects.toThrow('offsets 3..5');
  await catchUp({ acceptGaps: true });
  await catchUp({ plan: planWith({ more: LATER }) });
  expect(await idsOf(dir, 'later')).toEqual([0, 1, 2, 6, 7]);
  expect((await readTable(warehouse, 'later')).partitions[0].gaps).toEqual([{ from: 3, to: 6 }]);
});

test('keeps the schemas of values and unread keys with their references, so a later table needs no registry', async (context) => {
  const brokers = kafkaBrokers(context);
  const [topic, registry] = [await createTopic(brokers), await startRegistry()];
  const place = record('Place', { city: 'string' });
  const key = record('K', { user: 'int' });
  const register = (subject, schema, references = []) =>
    registryClient({ url: registry.url, warn: () => {} }).register(subject, {
      schema: JSON.stringify(schema),
      references,
    });
  await register('Place', place);
  const valueId = await register('E', record('E', { id: 'long', at: 'Place' }), [
    { name: 'Place', subject: 'Place', version: 1 },
  ]);
  const keyId = await register('K', key);
  const value = framed(
    valueId,
    encodeAvro(record('E', { id: 'long', at: place }), { id: 5n, at: { city: 'Oslo' } }),
  );
  await produce(brokers, topic, [{ key: framed(keyId, encodeAvro(key, { user: 7 })), value }]);
  const head = (clause) =>
    `SOURCE s TOPIC '${topic}' ${clause} ARCHIVE; EVENT E (id BIGINT, at STRUCT(city STRING));`;
  const dir = scratch({ 'mappings/t.map': `${head('')} TABLE t (id BIGINT); FROM E EMIT id;` });
  const options = {
    warehouse: `${dir}/.eventfold/warehouse`,
    brokers: [brokers],
    workers: 1,
    untilCaughtUp: true,
  };
  await run({ ...options, plan: loadPlan(dir), registry: registry.url });

  const later = `${head('KEY STRUCT(user INT)')} TABLE later (city STRING, who INT); FROM E EMIT city = at.city, who = $key.user;`;
  await run({ ...options, plan: loadPlan(scratch({ 'mappings/t.map': later })) });
  expect(await storedRows(dir, 'SELECT city, who FROM later')).toEqual([{ city: 'Oslo', who: 7 }]);
});

test("keeps the schema of a framed payload, also where an EVENT declares the payload's type", async (context) => {
  const brokers = kafkaBrokers(context);
  const [topic, registry] = [await createTopic(brokers), await startRegistry()];
  const schema = record('E', { city: 'string' });
  const id = await registryClient({ url: registry.url, warn: () => {} }).register('E', {
    schema: JSON.stringify(schema),
    references: [],
  });
  const body = framed(id, encodeAvro(schema, { city: 'Oslo' })).toString('base64');
  await produce(brokers, topic, [{ value: JSON.stringify({ body }) }]);
  const planOf = (table) =>
    loadPlan(
      scratch({
        'mappings/t.map': `SOURCE s TOPIC '${topic}' PAYLOAD body ARCHIVE; EVENT E (city STRING);
          TABLE ${table} (city STRING); FROM E EMIT city;`,
      }),
    );
  const dir = scratch({});
  const options = {
    warehouse: `${dir}/.eventfold/warehouse`,
    brokers: [brokers],
    workers: 1,
    untilCaughtUp: true,
  };
  await run({ ...options, plan: planOf('t'), registry: registry.url });
  await run({ ...options, plan: planOf('later') });
  expect(await storedRows(dir, 'SELECT city FROM later')).toEqual([{ city: 'Oslo' }]);
});
