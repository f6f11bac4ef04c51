import { expect, test } from 'vitest';
import { kafkaClient } from '../../../scripts/ride-topic.js';
import { registryClient } from '../../../src/schemas/registry/client.ts';
import { record } from '../../compiler/check/project.ts';
import { cli, scratch } from '../../support/cli.ts';
import { createTopic, kafkaBrokers } from '../../support/kafka.ts';
import { framed, startRegistry } from '../../support/registry.ts';
import { drafted } from './draft.ts';

async function topicWith(brokers: string, messages) {
  const topic = await createTopic(brokers, { partitions: 2 });
  const producer = kafkaClient(brokers).producer();
  await producer.connect();
  await producer.send({ topic, messages: messages.map((message, i) => ({ ...message, partition: i % 2 })) });
  await producer.disconnect();
  return topic;
}

const reading = (brokers: string, topic: string, registry?) => ({
  topics: [topic],
  kafka: { brokers: [brokers], warn: () => {}, registry },
});

test('drafts from the schemas that a topic names, in any language, and run then lands every message', async (context) => {
  const brokers = kafkaBrokers(context);
  const { url } = await startRegistry();
  const registry = registryClient({ url });
  const register = (subject, schemaType, schema) =>
    registry.register(subject, {
      schemaType,
      schema: typeof schema === 'string' ? schema : JSON.stringify(schema),
    });
  const versions = [record('Opened', { id: 'string' }), record('Opened', { id: 'string', by: 'string' })];
  await registry.setLevel('Opened', 'NONE');
  const closed = { title: 'Closed', properties: { id: { type: 'string' } }, required: ['id'] };
  const moved = 'syntax = "proto3"; message Moved { string id = 1; }';
  const topic = await topicWith(brokers, [
    { value: framed(await register('Opened', 'AVRO', versions[0]), Buffer.from('\x02a')) },
    { value: framed(await register('Opened', 'AVRO', versions[1]), Buffer.from('\x02b\x04me')) },
    { value: framed(await register('Closed', 'JSON', closed), Buffer.from('{"id":"c"}')) },
    { value: framed(await register('Moved', 'PROTOBUF', moved), Buffer.from('\0\x0a\x01d')) },
    { value: '{"eventType":"Noted","id":"e"}' },
    { value: null },
  ]);
  await expect(drafted([], reading(brokers, topic))).rejects.toThrow(/name schemas in a registry/);

  const dir = scratch();
  const run = (...args: string[]) => cli(dir, ...args, '--brokers', brokers, '--registry', url);
  expect(await run('infer', '--topic', topic)).toMatchObject({ status: 0 });
  expect(await run('run', '--until-caught-up', '--workers', '1')).toMatchObject({ status: 0 });
  const { stdout } = await run('query', 'SELECT id, _type, "by" FROM events ORDER BY id', '--format', 'csv');
  expect(stdout.trim().split(/\r?\n/).slice(1)).toEqual([
    'a,Opened,',
    'b,Opened,me',
    'c,Closed,',
    'd,Moved,',
    'e,Noted,',
  ]);
}, 240_000);

test('finds a type header, reads both ends of a long topic, and names one that is missing', async (context) => {
  const brokers = kafkaBrokers(context);
  const typeAt = (i: number) => (i < 4 ? 'First' : i < 96 ? 'Middle' : 'Last');
  const messages = Array.from({ length: 100 }, (_, i) => ({
    value: `{"n":${i}}`,
    headers: { event_type: typeAt(i) },
  }));
  const topic = await topicWith(brokers, messages);
  const { types, text, notes } = await drafted([], { ...reading(brokers, topic), maxEvents: 8 });
  expect([types, notes]).toEqual([['First', 'Last'], [expect.stringContaining('Only 8 messages')]]);
  expect(text).toContain(`TOPIC '${topic}'\n  TYPE BY header('event_type')`);
  await expect(drafted([], reading(brokers, `${topic}x`))).rejects.toMatchObject({
    help: `did you mean ${topic}?`,
  });
}, 120_000);
