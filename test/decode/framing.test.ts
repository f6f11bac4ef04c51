import { describe, expect, test } from 'vitest';
import { GLUE } from '../../src/decode/framings/glue.ts';
import { PROTOBUF as PROTOBUF_FORMAT } from '../../src/decode/protobuf/format.ts';
import { UserError } from '../../src/model/errors.ts';
import { registrySchemas } from '../../src/decode/writer-schemas.ts';
import { registryClient } from '../../src/schemas/registry/client.ts';
import { compileWith, planOf, record } from '../compiler/check/project.ts';
import { encodeAvro } from './avro-writer.ts';
import { hex, pick, proto3 } from './proto-writer.ts';
import { fusedRunner } from '../support/fused.ts';
import { framed, startRegistry } from '../support/registry.ts';

const [A, B] = ['A', 'B'].map((name) => record(name, { id: 'string' }, { namespace: 'a' }));
const AB_PROTO = proto3('package a; message A { string id = 1; } message B { string id = 1; }');
const PROTOBUF = { schemaType: 'PROTOBUF' };
const header = (key: string, value) => ({ key, value: value === null ? null : Buffer.from(value) });
const byGuid = (guid: string, more = '') => hex(`01 ${guid.replaceAll('-', '')} ${more}`);

const mapOf = (clauses = '', columns = 'id STRING', items = '...') =>
  `SOURCE s SCHEMAS 's/*' ${clauses}; TABLE t (${columns}); FROM * EMIT ${items};`;

/** A registry, and a way to run messages against it. Outcomes are in the messages' order. */
async function setUp() {
  const registry = await startRegistry();
  const runner = await fusedRunner();
  async function run(plan, messages, ...columns) {
    const schemas = registrySchemas(registryClient(registry));
    const given = messages.map((each) => (each.value === undefined ? { value: each } : each));
    const { rows, rejects } = await runner.run(plan, given, {}, { schemas });
    return [...rows, ...rejects]
      .sort((a, b) => Number(a._offset - b._offset))
      .map((row) => (row.reason ? `${row.reason}: ${row.message}` : pick([row], ...columns)[0]));
  }
  return { ...registry, run };
}

const like = (pattern: RegExp) => expect.stringMatching(pattern);

test('the branch of a union of references decides, never the shape', async () => {
  const { register, run } = await setUp();
  const references = [A, B].map((each) => ({ ...register(`a.${each.name}`, each), name: `a.${each.name}` }));
  const { id } = register('t-value', ['a.A', 'a.B'], { references });
  const plan = planOf(mapOf(), { 's/a.avsc': A, 's/b.avsc': B, 's/all.avsc': ['a.A', 'a.B'] });
  expect(await run(plan, [framed(id, hex('02 02 78'))], '_type', 'id')).toEqual([['B', 'x']]);
});

test('a type header tells alike bodies apart, plain or framed', async () => {
  const { register, run } = await setUp();
  const { id } = register('t-value', { type: 'object' }, { schemaType: 'JSON' });
  const plan = planOf(mapOf("TYPE BY header('type')"), { 's/a.avsc': A, 's/b.avsc': B });
  for (const value of ['{"id":"x"}', framed(id, Buffer.from('{"id":"x"}'))]) {
    const messages = ['A', 'B', null].map((type) => ({ value, headers: type ? [header('type', type)] : [] }));
    expect(await run(plan, messages, '_type')).toEqual([['A'], ['B'], like(/^unknown_type/)]);
  }
});

test('an id or a GUID names the schema, before the body or in the last header', async () => {
  const { register, run } = await setUp();
  const { id, guid } = register('a.A', A);
  const body = hex('02 78');
  const inHeader = (value, ...blocks) => ({
    value,
    headers: blocks.map((block) => header('__value_schema_id', block)),
  });
  const messages = [
    framed(id, body),
    inHeader(body, byGuid(guid)),
    inHeader(body, hex('ff'), framed(id, hex(''))),
    Buffer.concat([byGuid(guid), body]),
    inHeader(framed(id, body), byGuid(guid), null),
    inHeader(framed(id, body), hex('01 02')),
    inHeader(body, byGuid(guid.replace(/.$/, (last) => (last === '0' ? '1' : '0')))),
  ];
  expect(await run(planOf(mapOf(), { 's/a.avsc': A }), messages, 'id')).toEqual([
    ...Array(5).fill(['x']),
    like(/^undecodable: the schema id header \(0102\)/),
    like(/^unknown_schema: the registry has no schema [\da-f-]{36}$/),
  ]);
});

test('message indexes choose among the messages of a Protobuf file', async () => {
  const { register, run } = await setUp();
  const { id, guid } = register('t-value', AB_PROTO, PROTOBUF);
  const messages = [
    ...['00', '02 00', '02 02', '', '02 01', '02 0a', 'fe ff ff ff 0f'].map((indexes) =>
      framed(id, hex(`${indexes} 0a 01 78`)),
    ),
    framed(id, hex('')),
    { value: '', headers: [header('__value_schema_id', byGuid(guid, '02 02'))] },
  ];
  expect(await run(planOf(mapOf(), { 's/ab.proto': AB_PROTO }), messages, '_type', 'id')).toEqual([
    ...['A', 'A', 'B'].map((type) => [type, 'x']),
    ...Array(5).fill(like(/^undecodable: the Protobuf message indexes/)),
    ['B', ''],
  ]);
});

test('indexes count the messages that are written out, and no enum or map', async () => {
  const { register, run } = await setUp();
  const text = proto3(
    'enum E { X = 0; } message O { string id = 1; map<string, E> m = 2; enum F { Y = 0; } message I { string id = 1; } }',
  );
  const { id } = register('t-value', text, PROTOBUF);
  const plan = planOf(mapOf(), { 's/o.proto': text });
  expect(await run(plan, [framed(id, hex('04 00 00 0a 01 78'))], '_type')).toEqual([['I']]);
});

test('an import is read at the version referred to, and a well-known one needs no reference', async () => {
  const { register, run } = await setUp();
  const common = [1, 2].map((number) => proto3(`message Common { string id = ${number}; }`));
  for (const text of common) register('common', text, PROTOBUF);
  const text = proto3(`import "common.proto"; import "google/protobuf/timestamp.proto";
    message E { Common common = 1; google.protobuf.Timestamp at = 2; }`);
  const { id } = register('t-value', text, {
    ...PROTOBUF,
    references: [{ name: 'common.proto', subject: 'common', version: 1 }],
  });
  const plan = planOf(mapOf('', 'id STRING, at TIMESTAMPTZ', '...common'), {
    's/e.proto': text,
    's/common.proto': common[1],
  });
  expect(await run(plan, [framed(id, hex('00 0a 03 0a 01 78 12 02 08 01'))], 'id', 'at')).toEqual([
    ['x', 1_000_000n],
  ]);
});

test('a registry that is away delays, an id that it lacks or cannot explain rejects, and a refusal stops', async () => {
  const { register, fail, run } = await setUp();
  register('a.A', A);
  register('broken', 'message {', PROTOBUF);
  fail('/schemas/ids/1', 429, 503);
  fail('/schemas/ids/4', 401);
  const plan = planOf(mapOf(), { 's/a.avsc': A });
  const [good, broken, missing, refused] = [1, 2, 3, 4].map((id) => framed(id, hex('02 78')));
  expect(await run(plan, [good, broken, missing], 'id')).toEqual([
    ['x'],
    like(/^unknown_schema: schema 2 cannot be used: this is not valid Protobuf/),
    'unknown_schema: the registry has no schema 3',
  ]);
  await expect(run(plan, [refused])).rejects.toThrow(UserError);
});

const logical = (type, logicalType, more = {}) => ({ type, logicalType, ...more });
const decimal = (precision, scale) => logical('bytes', 'decimal', { precision, scale });
const UUID = '89791762-2336-4186-9674-299b90a802e2';

test.each([
  [
    'TIMESTAMPTZ',
    logical('long', 'timestamp-micros'),
    encodeAvro('long', 1731508712229224n).toString('hex'),
    1731508712229224n,
  ],
  ['TIMESTAMPTZ', logical('long', 'timestamp-millis'), '02', 1000n],
  ['TIMESTAMP', logical('long', 'local-timestamp-micros'), '01', -1n],
  ['DATE', logical('int', 'date'), '04', 2],
  ['UUID', logical('string', 'uuid'), `48 ${Buffer.from(UUID).toString('hex')}`, UUID],
  ['DECIMAL(4,2)', decimal(4, 2), '02 85', -123n],
  ['DECIMAL(4,2)', decimal(4, 2), '04 00 80', 128n],
  ['DECIMAL(38,2)', decimal(64, 2), '02 85', -123n],
  ['BYTES', decimal(2, 5), '02 85', Uint8Array.of(0x85)],
])('%s comes from Avro %j, also in a nullable union', async (sql, type, bytes, expected) => {
  const { register, run } = await setUp();
  const schema = record('E', { x: type, y: ['null', type] });
  const plan = planOf(mapOf('', `x ${sql} NOT NULL, y ${sql}`), { 's/e.avsc': schema });
  expect(plan.sources[0].types[0].fields[1].type.kind).toBe(plan.tables[0].columns[1].type.kind);
  const { id } = register('E', schema);
  const messages = [`${bytes} 02 ${bytes}`, `${bytes} 00`].map((body) => framed(id, hex(body)));
  expect(await run(plan, messages, 'x', 'y')).toEqual([
    [expected, expected],
    [expected, null],
  ]);
});

test('a key is framed in any format, and Avro bytes go with no length', async () => {
  const { register, run } = await setUp();
  const keys = [
    framed(register('a', '"string"').id, hex('02 6b')),
    framed(register('b', '"bytes"').id, hex('6b')),
    framed(register('c', { type: 'string' }, { schemaType: 'JSON' }).id, Buffer.from('"k"')),
    Buffer.from('k'),
  ];
  const plan = planOf(mapOf('', 'id STRING', 'id = $key'), { 's/a.avsc': A });
  expect(
    await run(
      plan,
      keys.map((key) => ({ key, value: '{}' })),
      'id',
    ),
  ).toEqual(Array(4).fill(['k']));
});

test('a decimal key has no length either, unless it is bare', async () => {
  const { register, run } = await setUp();
  const files = { 's/a.avsc': A, 'key.avsc': decimal(6, 2) };
  const plan = (clauses) => planOf(mapOf(clauses, 'n DECIMAL(6,2)', 'n = $key'), files);
  const key = framed(register('k', decimal(6, 2)).id, hex('02 01'));
  expect(await run(plan('KEY DECIMAL(6,2)'), [{ key, value: '{}' }], 'n')).toEqual([[513n]]);
  const bare = { key: hex('02 01'), value: hex('00') };
  expect(await run(plan("FORMAT AVRO KEY 'key.avsc'"), [bare], 'n')).toEqual([[1n]]);
});

test("names that break Avro's rule are read as they are, or through an alias", async () => {
  const { register, run } = await setUp();
  const state = { type: 'enum', name: 'State', symbols: ['in-progress', '2nd'] };
  const written = record('my-orders', { 'user-id': 'string', state }, { namespace: 'db server.1' });
  const mended = record('Order', {}, { aliases: ['db server.1.my-orders'] });
  mended.fields = [{ name: 'id', type: 'string', aliases: ['user-id'] }];
  const messages = [framed(register('t-value', written).id, hex('02 78 02'))];
  const asIs = planOf(mapOf('', 'id STRING, state STRING', 'id = "user-id"'), { 's/a.avsc': written });
  expect(await run(asIs, messages, '_type', 'id', 'state')).toEqual([['my-orders', 'x', '2nd']]);
  expect(await run(planOf(mapOf(), { 's/a.avsc': mended }), messages, 'id')).toEqual([['x']]);
});

test('a framing whose schema cannot be had is named in the reject', async () => {
  const { run } = await setUp();
  const frames = [`c3 01 ${'9f'.repeat(8)}`, `03 00 ${'9f'.repeat(16)}`, '4f 62 6a 01'];
  const messages = frames.map((frame) => hex(`${frame} 02 78`));
  const reasons = (clauses) => run(planOf(mapOf(clauses), { 's/a.avsc': A }), messages);
  expect(await reasons('')).toEqual([/fingerprint 9f9f/, /glue:\/\/NAME/, /container file/].map(like));
  expect(await reasons('FORMAT AVRO')).toEqual(
    [/leave FORMAT out/, /leave FORMAT out/, /container file/].map(like),
  );
  expect(await run(planOf(mapOf(), { 's/a.avsc': A }), [hex('00 0000000000000007 02 78')])).toEqual([
    like(/^unknown_schema.*\b7\b/),
  ]);
});

describe('a bare body', () => {
  const typed = (type, body) => ({ value: hex(body), headers: [header('type', type)] });
  const wrapper = proto3('import "ab.proto"; message Any { oneof e { a.A a = 1; a.B b = 2; } }');
  const envelope = record('Envelope', { org: 'int', payload: [A, B] });
  const avro = { 's/a.avsc': A, 's/b.avsc': B };

  test.each([
    ['the only type', 'FORMAT AVRO', { 's/1.avsc': { ...B, fields: [] }, 's/2.avsc': B }, hex('02 78')],
    ['a union', 'FORMAT AVRO', { ...avro, 's/all.avsc': ['a.A', 'a.B'] }, hex('02 02 78')],
    ['an envelope', 'FORMAT AVRO TYPE BY UNION payload', { 's/e.avsc': envelope }, hex('00 02 02 78')],
    ['an Avro header', "FORMAT AVRO TYPE BY header('type')", avro, typed('a.B', '02 78')],
    [
      'a wrapper',
      'FORMAT PROTOBUF',
      { 's/any.proto': wrapper, 's/in/ab.proto': AB_PROTO },
      hex('12 03 0a 01 78'),
    ],
    [
      'a Protobuf header',
      "FORMAT PROTOBUF TYPE BY header('type')",
      { 's/ab.proto': AB_PROTO },
      typed('B', '0a 01 78'),
    ],
  ])('takes its type from %s', async (_, clauses, files, message) => {
    const { run, requests } = await setUp();
    const plan = structuredClone(planOf(mapOf(clauses), files));
    expect(await run(plan, [message], '_type', 'id')).toEqual([['B', 'x']]);
    expect(requests).toEqual([]);
  });

  test('has a bare key, where KEY names a schema of its format', async () => {
    const { run } = await setUp();
    const files = { 's/a.avsc': A, 'key.avsc': record('Key', { shop: 'int' }) };
    const plan = planOf(mapOf("FORMAT AVRO KEY 'key.avsc'", 'shop INT', 'shop = $key.shop'), files);
    expect(await run(plan, [{ key: hex('0e'), value: hex('00') }], 'shop')).toEqual([[7]]);
  });

  test('that was framed after all is a reject which says so', async () => {
    const { run } = await setUp();
    const plan = planOf(mapOf('FORMAT AVRO'), { 's/a.avsc': A });
    expect(await run(plan, [framed(1, hex('02 78'))])).toEqual([like(/^undecodable.*leave FORMAT out/)]);
  });

  test.each([
    ['FORMAT AVRO', /cannot tell the type/],
    ['FORMAT AVRO TYPE BY id', /cannot read id before/],
    ['FORMAT PROTOBUF', /needs a .proto file for A/],
  ])('under %s cannot be told, which is an error in the mapping', (clauses, message) => {
    expect(compileWith(mapOf(clauses), avro).diagnostics).toMatchObject([
      { code: 'unsupported-schema', message: like(message) },
    ]);
  });
});

test("AWS Glue's index counts the entries of maps among the messages", () => {
  const schema = PROTOBUF_FORMAT.parseSchema(
    proto3('message Created { map<string, string> some_tags = 1; } message Paid {} message Refunded {}'),
    [],
  );
  const writerAt = (index) =>
    GLUE.open(schema, { bytes: hex(`03 00 ${'9f'.repeat(16)} 0${index}`), start: 0, end: 19 });
  for (const [place, index] of [0, 2, 3].entries())
    expect(writerAt(index)).toBe(schema.messages[place].writer);
  expect(() => writerAt(1)).toThrow('names message 1');
});
