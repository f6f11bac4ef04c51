// `run`, `replay`, TEST, the playground and the library give a topic's message the same outcome.
import { join } from 'node:path';
import avro from 'avsc';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { messageAdapter, run } from '../../../src/index.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { scratch } from '../../support/cli.ts';
import { createTopic, kafkaBrokers, produce } from '../../support/kafka.ts';
import { framed, startRegistry } from '../../support/registry.ts';
import {
  expectPlaygroundToShow,
  firstOutcome,
  saveMappings,
  storedOutcomes,
  testFailures,
} from './outcomes.ts';

const record = (name, fields) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const AVRO = {
  Order: record('Order', { id: 'long', note: 'string', items: { type: 'array', items: 'string' } }),
  Ping: record('Ping', { id: 'long' }),
  Key: record('Key', { shop: 'string' }),
};
const PROTO = {
  Order: 'syntax = "proto3"; message Order { int64 id = 1; string note = 2; repeated string items = 3; }',
  Ping: 'syntax = "proto3"; message Ping { int64 id = 1; }',
  Key: 'syntax = "proto3"; message Key { string shop = 1; }',
};
const FILES = Object.fromEntries(
  ['Order', 'Ping', 'Key'].flatMap((name) => {
    const path = `mappings/${name === 'Key' ? 'keys' : 'events'}/${name}`;
    return [
      [`${path}.avsc`, JSON.stringify(AVRO[name])],
      [`${path}.proto`, PROTO[name]],
    ];
  }),
);

const LANGUAGES = {
  AVRO: {
    declared: "SCHEMAS 'events/*.avsc'",
    schemaOf: (type) => JSON.stringify(AVRO[type]),
    encode: (type, event) => avro.Type.forSchema(AVRO[type]).toBuffer(event),
  },
  PROTOBUF: {
    declared: "SCHEMAS 'events/*.proto'",
    schemaOf: (type) => PROTO[type],
    encode: (type, event) =>
      Buffer.from(protobuf.parse(PROTO[type]).root.lookupType(type).encode(event).finish()),
    messageIndexes: Buffer.of(0),
  },
  JSON: {
    declared: '',
    events: 'EVENT Order (id BIGINT NOT NULL, note STRING, items STRING[]); EVENT Ping (id BIGINT);',
    schemaOf: (type) => JSON.stringify({ title: type, type: 'object' }),
    encode: (_type, event) => Buffer.from(JSON.stringify(event)),
  },
};

// `json` is the key as TEST, the playground and the library take it. `bytes` is what the producer sends.
const SHOP = { json: '{"shop": "é"}', read: '$key.shop', text: 'é' };
const KEYS = {
  text: { clause: 'STRING', json: '"é"', bytes: () => 'é', text: 'é' },
  'JSON text under STRING': { clause: 'STRING', json: '{"a":1}', bytes: () => '{"a":1}', text: '{"a":1}' },
  'a number as text': { clause: 'BIGINT', json: '-7', bytes: () => '-7', text: '-7' },
  'a binary number': { clause: 'INT BINARY', json: '7', bytes: () => Buffer.of(0, 0, 0, 7), text: '7' },
  bytes: { clause: 'BYTES', json: '"aGk="', bytes: () => 'hi', text: 'hi' },
  Avro: { ...SHOP, clause: "'keys/Key.avsc'", bytes: (send) => send('Key', { shop: 'é' }) },
  Protobuf: { ...SHOP, clause: "'keys/Key.proto'", bytes: (send) => send('Key', { shop: 'é' }) },
};

const MESSAGES = [
  {
    type: 'Order',
    event: { id: 1, note: 'thé', items: ['a', 'b'] },
    expected: "2 ROWS, note = 'THÉ', item = 'a'",
  },
  // The JSON scanner reads an order only once it has met one.
  { type: 'Order', event: { id: 2 ** 40, note: 'a "b"', items: ['c'] }, expected: `id = ${2 ** 40}` },
  { type: 'Order', event: { id: 3, note: 'x', items: ['d'] }, hasNoKey: true, expected: 'key IS NULL' },
  { type: 'Ping', event: { id: 4 }, expected: 'IGNORED' },
  { type: 'Order', event: { id: -5, note: 'x', items: [] }, expected: 'REJECTED' },
];

test.for([
  ['AVRO', 'framed', 'Avro'],
  ['AVRO', 'bare', 'Avro'],
  ['AVRO', 'bare', 'a binary number'],
  ['PROTOBUF', 'framed', 'a number as text'],
  ['PROTOBUF', 'bare', 'Protobuf'],
  ['JSON', 'framed', 'text'],
  ['JSON', 'bare', 'JSON text under STRING'],
  ['JSON', 'bare', 'bytes'],
])('%s, %s, with a key that is %s', async ([schemaType, framing, keyKind], context) => {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers);
  const registry = await startRegistry();
  const { declared, events = '', schemaOf, encode, messageIndexes = Buffer.of() } = LANGUAGES[schemaType];
  const key = KEYS[keyKind];

  const ids = {};
  for (const type of Object.keys(AVRO))
    ids[type] = registry.register(type, schemaOf(type), { schemaType }).id;
  const serialize = (type, event) =>
    framing === 'bare'
      ? encode(type, event)
      : framed(ids[type], Buffer.concat([messageIndexes, encode(type, event)]));
  await produce(brokers, topic, [
    ...MESSAGES.map(({ type, event, hasNoKey }) => ({
      value: serialize(type, event),
      key: hasNoKey ? null : key.bytes(serialize),
      headers: { type },
    })),
    { value: null, key: key.bytes(serialize) },
  ]);

  const format = framing === 'bare' ? `FORMAT ${schemaType}` : '';
  const mappings = {
    head: `SOURCE s TOPIC '${topic}' ${declared} ${format} TYPE BY header('type') KEY ${key.clause}; ${events}`,
    columns: 'id BIGINT, note STRING, item STRING, items STRING[], key STRING',
    rules: `FROM Ping IGNORE; FROM Order WHERE id < 0 REJECT 'negative';
      FROM Order UNNEST items AS item EMIT id, note = upper(note), item, items, key = ${key.read ?? 'CAST($key AS STRING)'};`,
  };
  const dir = scratch(FILES);
  const options = { warehouse: join(dir, 'warehouse'), registry: registry.url };
  const rejecting = saveMappings(dir, mappings, "FROM Ping REJECT 'later'; FROM Order REJECT 'later';");
  const tallies = await run({
    ...options,
    plan: rejecting,
    brokers: [brokers],
    workers: 1,
    untilCaughtUp: true,
  });
  const plan = saveMappings(dir, mappings);
  const replayTallies = await replay({ ...options, plan, tables: ['replayed'] });

  const counts = { rows: 4, mapped: 3, ignored: 1, rejected: { rejected_by_rule: 1 } };
  expect(tallies.get('direct').counts).toEqual({ ...counts, tombstones: 1 });
  expect(tallies.get('replayed').counts.tombstones).toBe(1);
  expect(replayTallies.get('replayed').counts).toEqual({ ...counts, tombstones: 0 });
  const [direct, replayed] = plan.tables;
  const stored = await storedOutcomes(options.warehouse, direct, MESSAGES.length);
  expect(stored[0].rows[1]).toEqual({ id: 1n, note: 'THÉ', item: 'b', items: ['a', 'b'], key: key.text });
  expect(await storedOutcomes(options.warehouse, replayed, MESSAGES.length)).toEqual(stored);

  const adapt = messageAdapter(plan);
  const tests = await Promise.all(
    MESSAGES.map(async ({ type, event, hasNoKey, expected }, offset) => {
      const message = { value: JSON.stringify(event), key: hasNoKey ? undefined : key.json };
      expect(firstOutcome(adapt({ ...message, headers: [['type', type]] }))).toEqual(stored[offset]);
      await expectPlaygroundToShow(dir, direct, { ...message, headers: { type } }, stored[offset]);
      const withKey = hasNoKey ? '' : `WITH KEY ${key.json.replace(/^"(.*)"$/, "'$1'")}`;
      const keyCondition = offset === 0 ? `, key = '${key.text}'` : '';
      return `GIVEN MESSAGE ${message.value} WITH HEADERS {"type": "${type}"} ${withKey} EXPECT ${expected}${keyCondition}`;
    }),
  );
  expect(testFailures(dir, mappings, tests)).toEqual([]);
});
