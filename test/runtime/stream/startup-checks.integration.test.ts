// What is checked before a table is changed, and what is said of the offsets that Kafka has deleted.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { compareDeployed } from '../../../src/authoring/check/deployed.ts';
import { openCatalog } from '../../../src/iceberg/catalog/open.ts';
import { handOver } from '../../../src/runtime/handover/handover.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { ingest } from '../../../src/runtime/ingest/ingest.ts';
import { NO_REGISTRY } from '../../../src/decode/writer-schemas.ts';
import { Consumer } from '../../../src/runtime/stream/consumer.ts';
import { openTables, targetOf } from '../../../src/runtime/pipeline/open-tables.ts';
import { Pipeline } from '../../../src/runtime/pipeline/pipeline.ts';
import { connect, streamsOf } from '../../sources/kafka/reading.ts';
import { startCli } from '../../support/cli.ts';
import { createTopic, deleteBefore, deleteTopic } from '../../support/kafka.ts';
import { numbers, upTo, WAIT } from '../loading.ts';

const NEW_COLUMN = ', note STRING';

async function loaded(context, more = {}) {
  const project = await numbers(context, more);
  await project.send(5);
  await project.catchUp();
  const version = async () => (await openCatalog(project.warehouse).load('t')).version;
  return { ...project, version, before: await version() };
}

test('no command lets mappings of other topics change a table, unless it has moved', async (context) => {
  const { send, catchUp, planWith, ids, version, before, brokers, topic, warehouse, dir } =
    await loaded(context);
  const staging = await createTopic(brokers);
  await send(2, staging);
  const plan = planWith({ from: `TOPIC '${staging}'`, columns: NEW_COLUMN });
  const files = [join(dir, 'events.jsonl')];
  writeFileSync(files[0], '{"id": 99}\n');
  const commands = [
    () => catchUp({ plan }),
    () => ingest({ plan, warehouse, files }),
    () => replay({ plan, warehouse }),
    () => handOver(warehouse, plan),
  ];
  for (const command of commands) {
    await expect(command()).rejects.toMatchObject({
      message: `table t has read topic ${topic}, and these mappings give it only topic ${staging}`,
      help: expect.stringContaining('--accept-moved t'),
    });
  }
  await expect(catchUp({ plan, acceptMoved: ['other'] })).rejects.toThrow('has read topic');
  expect(await version()).toBe(before);
  const { findings } = await compareDeployed({ plan }, warehouse);
  expect(findings).toMatchObject([{ code: 'topics-moved' }]);

  await catchUp({ plan, acceptMoved: ['t'] });
  await send(1, staging);
  await catchUp({ plan });
  expect(await ids()).toEqual(upTo(8));
});

test('the refusal of other topics names the table, since its archive moves with it', async (context) => {
  const { catchUp, planWith, brokers } = await loaded(context, {
    source: (topic) => `TOPIC '${topic}' ARCHIVE`,
  });
  const plan = planWith({ from: `TOPIC '${await createTopic(brokers)}' ARCHIVE` });
  await expect(catchUp({ plan })).rejects.toMatchObject({ help: expect.stringMatching(/--accept-moved t$/) });
  await catchUp({ plan, acceptMoved: ['t'] });
});

test('a table that only Flink has read knows its topics from the handover', async (context) => {
  const { planWith, warehouse, topic } = await numbers(context);
  const handOverWith = (from, moved?) => handOver(warehouse, planWith({ from }), undefined, moved);
  await handOverWith(`TOPIC MATCHING '${topic}.*'`);
  await handOverWith(`TOPIC MATCHING '${topic}.*'`);
  await expect(handOverWith("TOPIC 'staging'")).rejects.toThrow('give it only topic staging');
  await handOverWith(`TOPIC '${topic}-a'`);
  await handOverWith("TOPIC 'staging'", ['t']);
  await handOverWith("TOPIC 'staging'");
});

test('a run that Kafka refuses changes no table', async (context) => {
  const source = (name) => `TOPIC MATCHING '${name}.*'`;
  const { send, catchUp, start, planWith, version, before, brokers, topic } = await loaded(context, {
    source,
  });
  const plan = planWith({ columns: NEW_COLUMN });
  const missing = planWith({ from: `TOPIC '${topic}', '${topic}-missing'`, columns: NEW_COLUMN });
  await expect(catchUp({ plan: missing })).rejects.toThrow('Kafka has no topic');
  await send(2);
  await deleteBefore(brokers, topic, 6);
  await expect(catchUp({ plan })).rejects.toThrow('offsets 5..5');

  // From here on it might be another cluster: with none of the topics, with others that match, and with one of the name.
  await deleteTopic(brokers, topic);
  const waiting = start({ plan });
  await vi.waitUntil(() => waiting.log.some((line) => line.includes('waiting for it')), WAIT);
  await waiting.stop();
  await createTopic(brokers, { name: `${topic}-staging` });
  await expect(catchUp({ plan })).rejects.toThrow(`this Kafka has only topic ${topic}-staging`);
  await createTopic(brokers, { name: topic });
  await expect(catchUp({ plan })).rejects.toThrow('was deleted or created again');
  expect(await version()).toBe(before);
});

test('the position of a table that is ahead of another is checked when the fetches reach it', async (context) => {
  const { send, planWith, warehouse, brokers, topic } = await numbers(context);
  await send(5);
  const { sources, tables } = planWith({ more: 'TABLE ahead (id BIGINT NOT NULL); FROM E EMIT id;' });
  const { client: kafka } = await connect(brokers);
  const [stream] = await streamsOf(kafka, topic);
  const targets = (await openTables(warehouse, tables)).map(targetOf);
  const consumer = new Consumer({
    ...{ kafka, commitIntervalMs: 100, signal: new AbortController().signal },
    pipeline: new Pipeline({ sources, targets, schemas: NO_REGISTRY }),
    check: async () => {},
    commit: async () => [],
  });
  consumer.assign([
    { stream, source: 's', table: 't', offset: 0, endOffset: 5 },
    { stream, source: 's', table: 'ahead', offset: 3, leaderEpoch: 7, endOffset: 5 },
  ]);
  await expect(consumer.run()).rejects.toThrow('were read before');
});

test('the advice to start over says what a reload would lose, and so does the reload', async (context) => {
  const { catchUp, planWith, brokers, topic, dir } = await loaded(context);
  const plan = planWith({});
  plan.tables[0].columns[0].type = { kind: 'string' };
  const helpOf = () => catchUp({ plan }).catch(({ help }) => help);
  expect(await helpOf()).toMatch(/to start over, delete .* Kafka still holds every offset/);
  await deleteBefore(brokers, topic, 3);
  const gone = `Kafka no longer holds offsets 0..2 of topic ${topic}, partition 0, so`;
  expect(await helpOf()).toContain(`${gone} a reload would lose their rows`);

  const warningsOf = async (name, more = {}) => {
    const warnings = [];
    await catchUp({ warehouse: join(dir, name), warn: (text) => warnings.push(text), ...more });
    return warnings;
  };
  expect(await warningsOf('new')).toEqual([`${gone} table t begins without them`]);
  expect(await warningsOf('new')).toEqual([]);
  expect(await warningsOf('latest', { plan: planWith({ from: `TOPIC '${topic}' START LATEST` }) })).toEqual(
    [],
  );

  const mapping = join(dir, 'mappings/t.map');
  writeFileSync(mapping, readFileSync(mapping, 'utf8').replaceAll('BIGINT', 'STRING'));
  expect((await startCli(dir, ['replay', '--brokers', brokers]).exited).stderr).toContain(gone);
});
