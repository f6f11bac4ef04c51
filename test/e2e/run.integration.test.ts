import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { readTable } from '../../src/tables/read.ts';
import { record } from '../compiler/check/project.ts';
import { encodeAvro } from '../decode/avro-writer.ts';
import { cli, scratch, startCli } from '../support/cli.ts';
import { createTopic, deleteTopic, kafkaBrokers, produce as produceTo, withAdmin } from '../support/kafka.ts';
import { queryRows, storedRows } from '../support/query-rows.ts';
import { framed, startRegistry } from '../support/registry.ts';

const [ACCEPTED, STARTED] = ['Accepted', 'Started'].map((name) =>
  record(name, { id: 'long' }, { namespace: 'a' }),
);
const WAIT = { timeout: 90_000, interval: 20 };

/** A topic, a registry that has one subject for each type, and a project that reads them. */
async function setUp(context, { partitions = 1, clauses = '' } = {}) {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers, { partitions });
  const registry = await startRegistry();
  const ids = [ACCEPTED, STARTED].map((schema) => registry.register(`a.${schema.name}`, schema).id);
  const dir = scratch({
    'mappings/accepted.avsc': JSON.stringify(ACCEPTED),
    'mappings/started.avsc': JSON.stringify(STARTED),
    'mappings/t.map': `SOURCE s TOPIC '${topic}' SCHEMAS '*.avsc' ${clauses};
      TABLE t (id BIGINT NOT NULL, kind DISCRIMINATOR (ACCEPTED, STARTED));
      FROM Accepted EMIT kind = ACCEPTED; FROM Started EMIT kind = STARTED;`,
  });
  const produce = (messages) => produceTo(brokers, topic, messages);
  const flags = ['--brokers', brokers, '--registry', registry.url];
  const rowCount = async (table = 't') =>
    (await readTable(join(dir, '.eventfold/warehouse'), table))?.files.reduce(
      (sum, file) => sum + file.rowCount,
      0,
    ) ?? 0;
  return {
    ...{ brokers, topic, registry, dir, produce, rowCount },
    avro: (id, type = 0) => ({ value: framed(ids[type], encodeAvro('long', id)) }),
    start: (...more) => startCli(dir, ['run', ...flags, ...more]),
    catchUp: () => cli(dir, 'run', '--until-caught-up', ...flags),
    untilRows: (count) => vi.waitUntil(async () => (await rowCount()) >= count, WAIT),
  };
}

const says = (running, text) => vi.waitUntil(() => running.output.stderr.includes(text), WAIT);

test('types with subjects of their own, and plain JSON, reach HTTP with every digit and no restart', async (context) => {
  const { avro, produce, start, untilRows } = await setUp(context);
  const running = start('--serve', '--port', '0', '--commit-interval', '100ms');
  await says(running, 'reading');
  const url = /listening on (\S+)/.exec(running.output.stderr)[1];
  const ask = async () =>
    (
      await fetch(`${url}/v1/query`, { method: 'POST', body: 'SELECT id, kind FROM t ORDER BY _offset' })
    ).text();
  expect(await ask()).toContain('"rows":[]');

  const ids = [9007199254740993n, -(2n ** 63n), 2n ** 63n - 1n];
  await produce([
    ...ids.map((id, i) => avro(id, i % 2)),
    ...ids.map((id) => ({ value: `{"Started": {"id": ${id}}}` })),
  ]);
  await untilRows(6);
  const kinds = ['ACCEPTED', 'STARTED', 'ACCEPTED', 'STARTED', 'STARTED', 'STARTED'];
  expect((await ask()).match(/\{"id":.*?\}/g)).toEqual(
    kinds.map((kind, i) => `{"id":${ids[i % 3]},"kind":"${kind}"}`),
  );
  running.child.kill('SIGTERM');
  expect(await running.exited).toMatchObject({ status: 0 });
});

test('a null value is a counted tombstone, and an empty one a reject', async (context) => {
  const { avro, produce, catchUp, dir } = await setUp(context);
  await produce([avro(1), { key: 'k', value: null }, { value: '' }, avro(2)]);
  expect(await catchUp()).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('4 events, 2 rows, 1 rejected, 1 tombstone'),
  });
  expect(await storedRows(dir, 'SELECT reason, value, _offset FROM t_rejects')).toEqual([
    { reason: 'undecodable', value: '', _offset: 2 },
  ]);
  expect(await catchUp()).toMatchObject({ status: 0, stderr: expect.stringContaining('no new events') });
});

test('a bad message is kept once, whole, through a kill and a restart', async (context) => {
  const { avro, produce, start, catchUp, untilRows, dir, topic } = await setUp(context);
  const bad = {
    key: 'k',
    value: Buffer.from('ff00', 'hex'),
    headers: { h: ['1', '2'] },
    timestamp: String(Date.now()),
  };
  await produce([avro(1), bad, avro(2)]);
  const running = start('--commit-interval', '100ms');
  await untilRows(2);
  running.child.kill('SIGKILL');
  expect(await catchUp()).toMatchObject({ status: 0 });
  expect(await storedRows(dir, 'SELECT list(id ORDER BY id) AS ids FROM t')).toEqual([{ ids: [1, 2] }]);
  expect(await queryRows(dir, 'SELECT *, epoch_ms(_timestamp) AS ms FROM t_rejects')).toMatchObject([
    {
      ...{
        reason: 'undecodable',
        key: btoa('k'),
        value: '/wA=',
        headers: ['1', '2'].map((value) => ({ key: 'h', value: btoa(value) })),
      },
      ...{ _source: topic, _sourcePartition: 0, _offset: 1, ms: Number(bad.timestamp) },
    },
  ]);
});

test('SIGTERM commits what has been read, long before the interval is over', async (context) => {
  const { avro, produce, start, registry, rowCount } = await setUp(context);
  // The run waits at the last message, which shows that it has read the others.
  registry.fail('/schemas/ids/2', ...Array(1000).fill(503));
  await produce([avro(1), avro(2), avro(3, 1)]);
  const running = start('--commit-interval', '1h');
  await vi.waitUntil(() => registry.requests.some(({ path }) => path === '/schemas/ids/2'), WAIT);
  expect(await rowCount()).toBe(0);
  running.child.kill('SIGTERM');
  expect(await running.exited).toMatchObject({ status: 0 });
  expect([await rowCount(), await rowCount('t_rejects')]).toEqual([2, 0]);
});

test('processes that race and are killed at any moment lose and repeat nothing', async (context) => {
  const { avro, produce, start, catchUp, dir, rowCount } = await setUp(context, { partitions: 3 });
  let sent = 0;
  const produceMore = () =>
    produce(
      Array.from({ length: 300 }, () => sent++).map((id) => ({
        ...(id % 100 === 7 ? { value: `bad ${id}` } : avro(id, id % 2)),
        partition: id % 3,
      })),
    );
  for (let round = 0; round < 2; round++) {
    const rivals = [1, 2].map((workers) => start('--commit-interval', '10ms', '--workers', String(workers)));
    const before = await rowCount();
    for (let turn = 0; (await rowCount()) < before + 1500 && turn < 2000; turn++)
      await produceMore().then(() => sleep(30));
    for (const [i, { child, exited }] of rivals.entries()) {
      await produceMore().then(() => sleep(round * 7 + i * 3));
      child.kill('SIGKILL');
      expect(await exited).toMatchObject({ status: null });
    }
  }
  expect(await catchUp()).toMatchObject({ status: 0 });
  const found = await storedRows(
    dir,
    `SELECT count(*) AS n, count(DISTINCT id) AS ids, max(id) AS last, count(*) FILTER (rejected) AS rejects
     FROM (SELECT id, false AS rejected FROM t UNION ALL SELECT decode(value)[5:]::BIGINT, true FROM t_rejects)`,
  );
  expect(found).toEqual([{ n: sent, ids: sent, last: sent - 1, rejects: sent / 100 }]);
}, 300_000);

test('a registry that is away delays, one that lacks an id rejects, and one that refuses stops the run', async (context) => {
  const { avro, produce, catchUp, registry, dir, rowCount } = await setUp(context);
  registry.fail('/schemas/ids/1', 429, 503, 'drop');
  await produce([avro(1), { value: framed(99, Buffer.of(2)) }]);
  expect(await catchUp()).toMatchObject({ status: 0 });
  expect(await storedRows(dir, 'SELECT reason, message FROM t_rejects')).toEqual([
    { reason: 'unknown_schema', message: 'the registry has no schema 99' },
  ]);

  await produce([avro(2, 1)]);
  for (const answer of [401, { status: 404, body: '<html>Not Found</html>' }]) {
    registry.fail('/schemas/ids/2', answer);
    expect(await catchUp()).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/answered 40[14].*\nhelp:/),
    });
  }
  expect([await rowCount(), await rowCount('t_rejects')]).toEqual([1, 1]);
});

test("a writer's schema is put together from its references", async (context) => {
  const { produce, catchUp, registry, dir } = await setUp(context);
  const references = ['a.Accepted', 'a.Started'].map((name) => ({ name, subject: name, version: 1 }));
  const { id } = registry.register('all-value', ['a.Accepted', 'a.Started'], { references });
  await produce([{ value: framed(id, Buffer.of(2, 14)) }]);
  await catchUp();
  expect(await storedRows(dir, 'SELECT id, kind FROM t')).toEqual([{ id: 7, kind: 'STARTED' }]);
});

test('a forgotten --registry stops the run, and rejects nothing', async (context) => {
  const { avro, produce, brokers, dir, rowCount } = await setUp(context);
  await produce([{ key: 'k', value: null }, avro(1)]);
  const result = await cli(dir, 'run', '--until-caught-up', '--brokers', brokers);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('add --registry') });
  expect(await rowCount('t_rejects')).toBe(0);
});

test('a stray framed message is a reject, though it is the first after a restart', async (context) => {
  const { avro, produce, brokers, dir, rowCount } = await setUp(context);
  for (const message of [{ value: '{"Started": {"id": 1}}' }, avro(2)]) {
    await produce([message]);
    expect(await cli(dir, 'run', '--until-caught-up', '--brokers', brokers)).toMatchObject({ status: 0 });
  }
  expect([await rowCount(), await rowCount('t_rejects')]).toEqual([1, 1]);
});

test('a table that is added later starts at the beginning, and the other repeats nothing', async (context) => {
  const { avro, produce, catchUp, dir, rowCount } = await setUp(context);
  await produce([avro(1), avro(2, 1)]);
  await catchUp();
  appendFileSync(join(dir, 'mappings/t.map'), 'TABLE u (id BIGINT); FROM Accepted EMIT ...;');
  await produce([avro(3)]);
  expect((await catchUp()).stderr).toContain('u: 3 events, 2 rows, 0 rejected, 1 ignored');
  expect([await rowCount('t'), await rowCount('u')]).toEqual([3, 2]);
});

test('START LATEST is fixed by the first run, and a new partition is read whole', async (context) => {
  const { avro, produce, catchUp, start, untilRows, brokers, topic, dir } = await setUp(context, {
    clauses: 'START LATEST',
  });
  await produce([avro(1)]);
  await catchUp();
  await produce([avro(2)]);
  start('--commit-interval', '100ms');
  await untilRows(1);
  await withAdmin(brokers, (admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 2 }] }));
  // kafkajs drops a message in silence if the broker has not yet heard of its partition.
  const offsets = () => withAdmin(brokers, (admin) => admin.fetchTopicOffsets(topic));
  await expect.poll(offsets, WAIT).toHaveLength(2);
  await produce([{ ...avro(3), partition: 1 }]);
  await untilRows(2);
  expect(await storedRows(dir, 'SELECT list(id ORDER BY id) AS ids FROM t')).toEqual([{ ids: [2, 3] }]);
});

test('a topic that is missing, or was created again, stops the run', async (context) => {
  const { avro, produce, catchUp, brokers, topic } = await setUp(context);
  await produce([avro(1)]);
  await catchUp();
  await deleteTopic(brokers, topic);
  expect(await catchUp()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`Kafka has no topic ${topic}`),
  });
  await createTopic(brokers, { name: topic });
  expect(await catchUp()).toMatchObject({ status: 2, stderr: expect.stringContaining('created again') });
});
