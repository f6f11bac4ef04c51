// Each kind of source goes from `infer` to a typed table with no edit.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  avro,
  DEBEZIUM_CHANGE,
  ENVELOPE,
  PAID,
  PLACED,
  protoAny,
  protoEnvelope,
  rowOf,
  SHOP_PROTO,
} from '../../decode/payloads.ts';
import { cli, scratch } from '../../support/cli.ts';
import { createTopic, kafkaBrokers, produce } from '../../support/kafka.ts';
import { framed, startRegistry } from '../../support/registry.ts';
import { draftedFrom, lines } from './draft.ts';
import { SOURCES } from './sources.ts';

const OK = { status: 0 };

async function answerOf(dir, sql) {
  const { stdout, stderr } = await cli(dir, 'query', sql, '--format', 'csv');
  return stdout ? stdout.trim().split('\n').slice(1) : stderr;
}

test.for(Object.entries(SOURCES))('%s', async ([, { samples, later = '', sql, rows }]) => {
  const dir = scratch({ 'in.jsonl': samples, 'all/in.jsonl': `${samples}\n${later}` });
  expect((await cli(dir, 'infer', 'in.jsonl')).stdout).toContain('Each sample makes a row');
  expect(readFileSync(join(dir, 'mappings/events.map'), 'utf8').split('\n').length).toBeLessThan(200);
  expect((await cli(dir, 'ingest', 'all/in.jsonl')).stderr).toContain(' 0 rejected');
  expect(await answerOf(dir, sql)).toEqual(rows);
});

test('a list, JSON in a string and a bare NaN are all events', async () => {
  const dir = scratch({
    'in.jsonl': '{"id":1}\n[{"id":2},{"id":3}]\n"{\\"id\\":4}"\n{"id":5,"score":NaN}\n',
  });
  expect((await cli(dir, 'infer', 'in.jsonl')).stdout).toContain('Each sample makes a row');
  await cli(dir, 'ingest', 'in.jsonl');
  expect(await answerOf(dir, 'select sum(id), max(score) from events')).toEqual(['15,NaN']);
});

test("Debezium's types in a topic's Avro are drafted as what they mean", async (context) => {
  const brokers = kafkaBrokers(context);
  const [topic, { url, register }] = [await createTopic(brokers), await startRegistry()];
  const value = framed(
    register('t', DEBEZIUM_CHANGE).id,
    avro(DEBEZIUM_CHANGE, { op: 'c', after: rowOf(5_000_000) }),
  );
  await produce(brokers, topic, [{ value }]);
  const [dir, places] = [scratch(), ['--brokers', brokers, '--registry', url]];
  expect(await cli(dir, 'infer', '--topic', topic, ...places)).toMatchObject(OK);
  expect(await cli(dir, 'run', '--until-caught-up', ...places)).toMatchObject(OK);
  const sql = 'select after.price, after.weights[1]::double, after.day, second(after.made) from events';
  expect(await answerOf(dir, sql)).toEqual(['19.99,12.345,2024-02-29,5']);
});

test('Avro inside Avro is drafted from a topic, rebuilt without the registry, and under the gate', async (context) => {
  const brokers = kafkaBrokers(context);
  const [topic, registry] = [await createTopic(brokers), await startRegistry()];
  const [outer, placed, paid] = [
    [`${topic}-value`, ENVELOPE],
    ['shop.Placed', PLACED],
    ['shop.Paid', PAID],
  ].map((entry) => registry.register(...entry).id);
  const message = (type, payload) => ({ value: framed(outer, avro(ENVELOPE, { id: 'e1', type, payload })) });
  await produce(brokers, topic, [
    message('Placed', framed(placed, avro(PLACED, { id: 7, city: 'York' }))),
    message('Paid', framed(paid, avro(PAID, { note: 'card', code: null, id: 8, more: 0, last: 3 }))),
  ]);
  const [dir, places] = [scratch(), ['--brokers', brokers, '--registry', registry.url]];
  expect(await cli(dir, 'infer', '--topic', topic, ...places)).toMatchObject(OK);
  expect(await cli(dir, 'run', '--until-caught-up', ...places)).toMatchObject(OK);
  const sql = 'select _type, id, city from events order by id';
  expect(await answerOf(dir, sql)).toEqual(['Placed,7,York', 'Paid,8,']);

  const draft = readFileSync(join(dir, 'mappings/events.map'), 'utf8');
  writeFileSync(join(dir, 'mappings/events.map'), `${draft}\nFOR Placed SET city = upper(city);\n`);
  expect(await cli(dir, 'rebuild', 'events')).toMatchObject(OK);
  expect(await answerOf(dir, sql)).toEqual(['Placed,7,YORK', 'Paid,8,']);

  expect(await cli(dir, 'check', '--registry', registry.url)).toMatchObject(OK);
  for (const [subject, schema] of [
    ['shop.Placed', PLACED],
    [`${topic}-value`, ENVELOPE],
  ]) {
    registry.setLevel(subject, 'NONE');
    registry.register(subject, { ...schema, fields: schema.fields.slice(1) });
    const { status, stdout, stderr } = await cli(dir, 'check', '--registry', registry.url);
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(`version 2 of ${subject}`)]);
  }
});

test('a Protobuf envelope is found in its schemas', async (context) => {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers);
  const registry = await startRegistry();
  const { id } = registry.register('t', SHOP_PROTO, { schemaType: 'PROTOBUF' });
  // These indexes choose the file's third message.
  await produce(brokers, topic, [
    { value: framed(id, Buffer.concat([Buffer.of(2, 4), protoEnvelope('Placed', protoAny('shop.Placed'))])) },
  ]);
  const dir = scratch({ 'shop.proto': SHOP_PROTO });
  expect(await cli(dir, 'infer', 'shop.proto', '--topic', topic)).toMatchObject(OK);
  expect(
    await cli(dir, 'run', '--until-caught-up', '--brokers', brokers, '--registry', registry.url),
  ).toMatchObject(OK);
  expect(await answerOf(dir, 'select _type, id, city from events')).toEqual(['Placed,7,York']);
});

test('JSON Schemas in YAML are matched to samples by their $id', async () => {
  const schemaOf = (name) =>
    `$id: /door/${name}/1.0.0\ntitle: ${name}\ntype: object\nproperties:\n  $schema: {type: string}\n  collector_tstamp: {type: string, format: date-time}\nrequired: [collector_tstamp]\n`;
  const names = ['Closed', 'Opened'];
  const samples = lines(
    names.map((name) => ({ $schema: `/door/${name}/1.0.0`, collector_tstamp: '2026-01-01T00:00:00Z' })),
  );
  const { types, text } = await draftedFrom({
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, schemaOf(name)])),
    'in.jsonl': samples,
  });
  expect(types).toEqual(names);
  expect(text).toContain('TYPE BY "$schema"');
  expect(text).toContain('PARTITION BY day(collector_tstamp)');
});

test('a folder that was not named is not read, and an import is found upwards', async () => {
  const dir = scratch({
    'p/common/money.proto': 'syntax = "proto3"; message Money { int64 cents = 1; }',
    'p/a/v1/a.proto': 'syntax = "proto3"; import "common/money.proto"; message A { Money paid = 1; }',
    'p/b/b.proto': 'syntax = "proto3"; message B { string id = 1; }',
    'p/c/c.proto': 'syntax = "proto3"; import "other.proto"; message C { other.X x = 1; }',
  });
  expect(await cli(dir, 'infer', 'p/a/v1', 'p/b')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('2 event types'),
  });
});
