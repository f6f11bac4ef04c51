// Storage format 2, as its first release wrote it. The fixture is frozen: see fixtures/README.md.
import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'lossless-json';
import { expect, onTestFinished, test } from 'vitest';
import { connect, readToEnd, streamsOf } from '../sources/kafka/reading.ts';
import { outputOf, ROOT, scratch } from '../support/cli.ts';
import { createTopic, kafkaBrokers } from '../support/kafka.ts';
import { startRegistry } from '../support/registry.ts';
import { aliasOf, frozenTopic } from './frozen-topic.js';

const FIXTURE = join(ROOT, 'test/release/fixtures/warehouse-2');
const PUBLISHED = 'warehouse-2-published';
const recorded = (query) => parse(readFileSync(join(FIXTURE, `answers/${query}.json`), 'utf8'));

function openCopy(secret = 'the secret of warehouse-2') {
  const dir = scratch();
  cpSync(join(FIXTURE, 'project'), dir, { recursive: true });
  cpSync(join(FIXTURE, 'events'), join(dir, 'events'), { recursive: true });
  cpSync(join(FIXTURE, 'warehouse'), join(dir, '.eventfold/warehouse'), { recursive: true });
  const eventfold = (...args) => outputOf(dir, args, { EVENTFOLD_SECRET_PEOPLE: secret });
  return {
    ...{ dir, eventfold },
    query: async (name) => parse(await eventfold('query', name, '--format', 'json')),
    status: async () =>
      JSON.parse(await eventfold('status', '--format', 'json')).tables.find(({ name }) => name === 'orders'),
  };
}

test('it answers and counts as it did, and a rebuild from its archive makes the same rows', async () => {
  const { eventfold, query, status } = openCopy();
  expect(recorded('all_rows')).toHaveLength(10);
  expect(await status()).toMatchObject({
    events: { duplicates: 1, erased: 1 },
    openRejects: 4,
    publishing: { lag: 2 },
  });
  await eventfold('check', '--deployed');
  for (const name of ['all_rows', 'rejects']) expect(await query(name), name).toEqual(recorded(name));
  await eventfold('rebuild', '--since', '2000-01-01');
  await eventfold('maintain', '--retain', '0s');
  expect(await query('all_rows')).toEqual(recorded('all_rows'));
  await eventfold('audit');
});

test('it still knows its files, its keys, what was erased and its secret', async () => {
  const { dir, eventfold, query } = openCopy();
  const [first, , , erased] = readFileSync(join(dir, 'events/march.jsonl'), 'utf8').split('\n');
  writeFileSync(join(dir, 'again.jsonl'), `${erased}\n${first}\n`);
  await eventfold('ingest', 'events/march.jsonl', 'again.jsonl');
  expect(await query('all_rows')).toEqual(recorded('all_rows'));
  await expect(openCopy('another secret altogether').eventfold('ingest', 'events')).rejects.toThrow(
    'is not the secret',
  );

  appendFileSync(join(dir, 'mappings/orders.map'), 'EVENT Returned (); FROM Returned EMIT step = CANCELLED;');
  await eventfold('replay');
  expect(await query('all_rows')).toHaveLength(12);
});

test('run resumes at its offsets, and sends what waited in its outbox', async (context) => {
  const brokers = kafkaBrokers(context);
  // Every copy has the table's UUID. On a topic that an earlier copy wrote to, this one would go on from that one's count.
  const published = await createTopic(brokers, { name: aliasOf(PUBLISHED) });
  const [topic, registry] = await Promise.all([
    frozenTopic(brokers, { [PUBLISHED]: published }),
    startRegistry(),
  ]);
  onTestFinished(topic.close);
  await topic.produce('first', 'lost', 'second', 'later');
  const { eventfold, status } = openCopy();
  await eventfold('run', '--brokers', topic.brokers, '--registry', registry.url, ...topic.runFlags);
  expect(await status()).toMatchObject({ rows: 12, publishing: { sent: 4, lag: 0 } });
  const { client } = await connect(brokers);
  const [stream] = await streamsOf(client, published);
  expect((await readToEnd(client, stream)).values).toHaveLength(4);
});
