import { describe, expect, test } from 'vitest';
import { messageAdapter } from '../../src/runtime/pipeline/message-adapter.ts';
import { planOf, record } from '../compiler/check/project.ts';
import { fusedRunner } from '../support/fused.ts';
import { framed } from '../support/registry.ts';
import { encodeAvro } from './avro-writer.ts';

const pick = (rows, ...names) => rows.map((row) => names.map((name) => row[name]));
const header = (key, value) => ({ key, value: value === null ? null : Buffer.from(value) });

async function run(map: string, messages, options = {}) {
  const given = messages.map((message) => (typeof message === 'string' ? { value: message } : message));
  return (await fusedRunner()).run(planOf(map), given, {}, options);
}

test.each([
  ['BIGINT', '9007199254740993', 9007199254740993n],
  ['BIGINT', '-9223372036854775808', -(2n ** 63n)],
  ['BIGINT', '"9223372036854775807"', 2n ** 63n - 1n],
  ['BIGINT', '9223372036854775808', /the number 9223372036854775808, but must be BIGINT/],
  ['BIGINT', '1.5', /must be BIGINT/],
  ['BIGINT', '4503599627370497.5', /the number 4503599627370497.5, but must be BIGINT/],
  ['INT', '3.0000000000000001', /the number 3.0000000000000001, but must be INT/],
  ['INT', '1e-400', /must be INT/],
  ['INT', '3.0000000000000000', 3],
  ['DOUBLE', '3.0000000000000001', 3],
  ['BIGINT', '1e999999999', /must be BIGINT/],
  ['INT', '1.0e2', 100],
  ['INT', '2147483648', /must be INT/],
  ['INT', '""', /must be INT/],
  ['INT NOT NULL', 'null', /field x is null/],
  ['DOUBLE', '"NaN"', NaN],
  ['FLOAT', '1e300', /must be FLOAT/],
  ['DECIMAL(38,2)', '123456789012345678901234567890.10', 12345678901234567890123456789010n],
  ['DECIMAL(5,2)', '1.005', /must be DECIMAL/],
  ['STRING', '4821', /the number 4821, but must be STRING/],
  ['STRING', '"\\ud800"', /surrogate/],
  ['BYTES', '"/wA="', Uint8Array.of(255, 0)],
  ['BYTES', '"not base64!"', /base64/],
  ['BYTES', '"price="', /base64/],
  ['ENUM(ON, OFF)', '"off"', 'OFF'],
  ['UUID', '"89791762-2336-4186-9674-299B90A802E2"', '89791762-2336-4186-9674-299b90a802e2'],
  ['DATE', '"2024/2/29"', 19_782],
  ['DATE', '"01/02/2024"', /written as 2026-01-31/],
  ['DATE', '"03/04/24"', /written as 2026-01-31/],
  ['TIMESTAMP', '"3-4-24 10:00"', /written as 2026-01-31T/],
  ['DATE', '20240229', /must be DATE/],
  ['TIMESTAMPTZ', '"2024-11-13T16:38:32.229224+02:00"', 1731508712229224n],
  ['TIMESTAMPTZ', '"2024-11-13t14:38:32.229224z"', 1731508712229224n],
  ['TIME', '"00:00:01z"', 1_000_000n],
  ['DATE', '"2024-02-29t01:00:00z"', 19_782],
  ['TIMESTAMPTZ', '1731508712', /no known unit.*epoch_ms/],
  [
    'JSON',
    '{"n": 9007199254740993, "__proto__": [1.10, null]}',
    '{"n":9007199254740993,"__proto__":[1.10,null]}',
  ],
  ['STRUCT(a INT[])', '{"a": [1, "b"]}', /field x\.a\[\] is the string 'b'/],
  ['MAP(INT, BOOLEAN)', '{"1": true}', new Map([[1, true]])],
])('%s from %s', (type, json, expected) => {
  const adapt = messageAdapter(
    planOf(`SOURCE s; EVENT E (x ${type}); TABLE t (x ${type}); FROM E EMIT ...;`),
  );
  const [outcome] = adapt({ value: `{"x": ${json}, "unread": 1e999}` });
  if (expected instanceof RegExp) {
    expect(outcome).toMatchObject({ reason: 'schema_mismatch', message: expect.stringMatching(expected) });
  } else {
    const { x } = outcome.rows[0];
    expect(x instanceof Buffer ? Uint8Array.from(x) : x).toEqual(expected);
  }
});

test('only what is read has to be present and valid, in any letter case', async () => {
  const { rows, rejects } = await run(
    `SOURCE s; EVENT E (user STRUCT(id INT NOT NULL, age INT NOT NULL) NOT NULL, toString INT);
     TABLE t (id INT NOT NULL, toString INT); FROM E EMIT id = user.id;`,
    [
      '{"user": {"id": 1, "age": "?"}}',
      '\uFEFF{"USER": {"Id": 2}}',
      '{"user": {"age": 3}}',
      '{"user": {"ID": 4, "Id": 5}}',
    ],
  );
  expect(pick(rows, 'id', 'toString')).toEqual([
    [1, null],
    [2, null],
  ]);
  expect(rejects.map(({ message }) => message)).toEqual([
    'field user.id is missing, and is required',
    expect.stringContaining('only in letter case'),
  ]);
});

test('what is not an event is kept whole as a reject', async () => {
  const deep = `{"x": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  const values = [
    '',
    '{"x":',
    Buffer.from('ff00', 'hex'),
    '[1]',
    deep,
    `{"x": "${'a'.repeat(2 ** 24)}"}`,
  ].map((value) => Buffer.from(value));
  const { rejects } = await run(
    'SOURCE s; EVENT E (x JSON); TABLE t (x JSON); FROM E EMIT ...;',
    values.map((value) => ({ value })),
  );
  expect(rejects.map(({ reason }) => reason).join(' ')).toBe(
    'undecodable undecodable undecodable schema_mismatch too_large too_large',
  );
  expect(rejects.map(({ value }, i) => values[i].equals(value))).not.toContain(false);
});

describe("a message's type", () => {
  const rest = `EVENT A AS 'a.*' (id INT); EVENT B AS '7' (id INT); TABLE t (id INT); FROM A, B EMIT ...;`;

  test('is the key around it', async () => {
    const { rows, rejects } = await run(`SOURCE s; ${rest}`, ['{"B": {"id": 1}}', '{"id": 2}', '{"C": {}}']);
    expect(pick(rows, '_type', 'id')).toEqual([['B', 1]]);
    expect(pick(rejects, 'reason', 'message')).toEqual([
      ['unknown_type', expect.stringContaining('TYPE BY')],
      ['unknown_type', expect.stringContaining("no event type 'C'")],
    ]);
  });

  test('is told by its last header of that name', async () => {
    const headers = [
      [header('type', 'A')],
      [header('type', 'A'), header('type', 'b')],
      [],
      [header('type', null)],
    ];
    const { rows, rejects } = await run(
      `SOURCE s TYPE BY header('type'); ${rest}`,
      headers.map((headers) => ({ value: '{"id": 1}', headers })),
    );
    expect(pick(rows, '_type')).toEqual([['A'], ['B']]);
    expect(pick(rejects, 'reason')).toEqual([['unknown_type'], ['unknown_type']]);
  });

  test('is stored as it came, when EVENT * lets it through undeclared', async () => {
    const { rows } = await run(
      `SOURCE s TYPE BY kind; EVENT * (id INT); EVENT A (more INT); TABLE t (id INT, kind STRING); FROM * EMIT kind = $type;`,
      ['{"kind": "a", "id": 1}', '{"kind": "New one", "id": 2}'],
    );
    expect(pick(rows, '_type', 'kind', 'id')).toEqual([
      ['A', 'A', 1],
      ['New one', 'New one', 2],
    ]);
  });

  test('is told by a nested field, a number too', async () => {
    const messages = ['{"meta": {"kind": "a.v2"}}', '{"meta": {"kind": 7}}', '{"meta": 1}'];
    const { rows, rejects } = await run(`SOURCE s TYPE BY meta.kind; ${rest}`, messages);
    expect(pick(rows, '_type')).toEqual([['A'], ['B']]);
    expect(rejects[0].message).toContain('meta.kind is missing');
  });
});

test('one failed element takes back all the rows of its event', async () => {
  const { rows, counts } = await run(
    `SOURCE s; EVENT E (items STRING[]); TABLE t (text STRING, n INT);
     FROM E UNNEST items AS item WHERE item <> 'skip' EMIT text = item, n = CAST(item AS INT);`,
    ['{"items": ["1", "00000000000000000002", "x"]}', '{"items": ["skip", "3"]}', '{"items": []}'],
    { maxBufferedBytes: 1 },
  );
  expect(pick(rows, '_offset', '_index', 'text', 'n')).toEqual([[1n, 1, '3', 3]]);
  expect(counts).toEqual({ rows: 1, mapped: 1, ignored: 1, rejected: { mapping_failed: 1 }, tombstones: 0 });
});

test('an event that multiplies past the limit is a reject', async () => {
  const big = JSON.stringify({ text: 'a'.repeat(2 ** 20), items: Array(1000).fill(1) });
  const { rows, rejects } = await run(
    'SOURCE s; EVENT E (text STRING, items INT[]); TABLE t (text STRING); FROM E UNNEST items AS item EMIT text;',
    [big, '{"text": "a text that is not short", "items": [1]}'],
  );
  expect(pick(rejects, 'reason')).toEqual([['too_large']]);
  expect(pick(rows, 'text')).toEqual([['a text that is not short']]);
});

test("a mapping can read the message's place, headers and text", async () => {
  const { rows } = await run(
    `SOURCE s; EVENT E (id INT); TABLE t (org STRING, place STRING, at TIMESTAMPTZ, whole JSON);
     FROM E EMIT org = header('orgId'), place = concat($topic, $partition, $offset, $type), at = $timestamp, whole = $message;`,
    [
      { value: '{"id": 1}', headers: [header('orgId', 'é')], timestampMs: 5 },
      { value: '{}', timestampMs: 1.7e18 },
    ],
  );
  expect(pick(rows, 'org', 'place', 'at', '_timestamp', 'whole')).toEqual([
    ['é', 'topic00E', 5000n, 5000n, '{"id": 1}'],
    [null, 'topic01E', null, null, '{}'],
  ]);
});

test('a message with half of a surrogate pair is not stored as JSON, which no query could read', async () => {
  const map = 'SOURCE s; EVENT E (id INT); TABLE t (whole JSON); FROM E EMIT whole = $message;';
  const [half, ...whole] = [
    String.raw`{"a": "\ud83d"}`,
    String.raw`{"a": "\ud83d\ude00"}`,
    String.raw`{"a": "\\ud83d"}`,
  ];
  const { rows, rejects } = await run(map, [half, ...whole]);
  expect(rows.map((row) => row.whole)).toEqual(whole);
  expect(pick(rejects, 'reason', 'message')).toEqual([
    ['schema_mismatch', expect.stringContaining('surrogate')],
  ]);
  expect(messageAdapter(planOf(map))({ value: half })).toMatchObject([{ reason: 'schema_mismatch' }]);
});

test.each([
  ['STRING', Buffer.from('4821'), '4821'],
  ['BIGINT', Buffer.from('12345678'), 12345678n],
  ['BIGINT', framed(2, encodeAvro('int', 123_456)), 123_456n],
  ['BYTES', Buffer.from('ff', 'hex'), Uint8Array.of(255)],
  ['STRUCT(id INT)', Buffer.from('{"id": 3}'), { id: 3 }],
  ['STRUCT(id INT)', framed(1, encodeAvro('int', 4)), { id: 4 }],
  ['STRING', undefined, null],
])('a key of type %s is read from %o', async (type, key, expected) => {
  const plan = planOf(`SOURCE s KEY ${type}; EVENT E (id INT); TABLE t (k ${type}); FROM E EMIT k = $key;`);
  const { rows } = await (
    await fusedRunner()
  ).run(plan, [{ key, value: '{}' }], { 1: record('Key', { id: 'int' }), 2: '"long"' });
  expect(pick(rows, 'k')).toEqual([[expected]]);
});
