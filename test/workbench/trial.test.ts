// A reject that is edited in the playground must have the key and the topic that its message had.
import { expect, test } from 'vitest';
import { showBytes } from '../../src/runtime/rejects/text.ts';
import { tryMappings } from '../../src/server/tasks/playground.ts';
import { mappings } from '../../src/server/tasks/project.ts';
import { eventOfReject, trialEventOf } from '../../src/workbench/playground/trial.ts';
import { project } from '../sources/files/project.ts';

async function rowOfReject(keyType: string, key: Buffer) {
  const map = `SOURCE s TOPIC 'first', 'second' KEY ${keyType}; EVENT E (id INT);
    TABLE t (k ${keyType.replace(' BINARY', '')}, origin STRING); FROM E EMIT k = $key, origin = $topic;`;
  const value = showBytes(Buffer.from('{"id": 1}'));
  const sample = { kind: 'partition', source: 'second', key: showBytes(key), value, headers: [] };
  const event = trialEventOf(eventOfReject('t', { type: 'E' }, sample));
  const maps = { 'mappings/t.map': map };
  const answer = JSON.parse(
    await tryMappings({ projectDir: project('').dir, maps, event, maxBytes: 2 ** 20 }),
  );
  return answer.outcomes?.[0].rows?.[0] ?? answer;
}

test.for([
  ['BYTES', 'abcd', btoa('abcd')],
  ['BYTES', 'order-1', btoa('order-1')],
  ['BYTES', '\xff\x00', btoa('\xff\x00')],
  ['STRING', '{not json ', '{not json '],
  ['STRING', '"quoted"', '"quoted"'],
  ['STRING', 'a\x01b', 'a\x01b'],
  ['BIGINT', '42', 42],
  ['INT BINARY', '\0\0\x01\x00', 256],
  ['INT BINARY', '1234', 0x31323334],
  ['JSON', '42', 42],
  ['STRUCT(shop STRING)', '{"shop": "a"}', { shop: 'a' }],
])('under KEY %s, the key %j', async ([keyType, key, expected]) => {
  expect(await rowOfReject(keyType, Buffer.from(key, 'latin1'))).toMatchObject({ k: expected });
});

test('the topic', async () => {
  expect(await rowOfReject('STRING', Buffer.from('a'))).toEqual({ k: 'a', origin: 'second' });
});

test('a key that the KEY type cannot read is explained', async () => {
  expect((await rowOfReject('INT BINARY', Buffer.from('42'))).eventError.message).toContain('takes 4 bytes');
});

test('the type that stands for undeclared events is not offered', async () => {
  const { dir } = project(`SOURCE s TYPE BY kind; EVENT * (id INT); EVENT E (n INT);
    TABLE t (id INT, n INT); FROM * EMIT ...;`);
  const { sources } = JSON.parse(await tryMappings({ projectDir: dir, maps: {}, maxBytes: 2 ** 20 }));
  expect(sources).toEqual([{ name: 's', types: ['E'] }]);
  expect(mappings(dir).examples.map(({ type }) => type)).toEqual(['E']);
});
