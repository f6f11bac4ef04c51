import { describe, expect, test } from 'vitest';
import { typeName } from '../../src/model/types.ts';
import { messageAdapter } from '../../src/runtime/pipeline/message-adapter.ts';
import { jsonRouter } from '../../src/decode/json/routing.ts';
import { typeNamesOf } from '../../src/decode/type-names.ts';
import { parseJsonWriter } from '../../src/schemas/json-schema/writer.ts';
import { compileWith, planOf } from '../compiler/check/project.ts';

const string = { type: 'string' };
const object = (properties, attributes = {}) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  ...attributes,
});
const mapWith = (clauses = '', glob = 's/*.json') =>
  `SOURCE s SCHEMAS '${glob}' ${clauses}; TABLE t (kind STRING); FROM * EMIT kind = $type;`;
const spelled = ({ name, type, nullable }) => `${name} ${typeName(type)}${nullable ? '' : '!'}`;
const typesOf = (schemas, clauses?, glob?) =>
  Object.fromEntries(
    planOf(mapWith(clauses, glob), schemas).sources[0].types.map(({ name, fields }) => [
      name,
      fields.map(spelled).join(', '),
    ]),
  );

/** Gives each message's type, or why it was rejected. */
function router(schemas, clauses = '') {
  const adapt = messageAdapter(planOf(mapWith(clauses), schemas));
  return (message) => {
    const [outcome] = adapt({ value: JSON.stringify(message) });
    return outcome.kind === 'rejected' ? `${outcome.reason}: ${outcome.message}` : outcome.type;
  };
}

test.each([
  [{ type: 'integer' }, 'BIGINT!'],
  [{ type: ['integer', 'number'] }, 'DOUBLE!'],
  [{ type: ['null', 'boolean'] }, 'BOOLEAN'],
  [{ type: 'string', nullable: true }, 'STRING'],
  [{ type: 'string', format: 'date-time' }, 'TIMESTAMPTZ!'],
  [{ type: 'string', format: 'date' }, 'DATE!'],
  [{ type: 'string', format: 'uuid' }, 'UUID!'],
  [{ type: 'string', format: 'time' }, 'STRING!'],
  [{ type: 'string', contentEncoding: 'base64' }, 'BYTES!'],
  [{ enum: ['on', 'off', null] }, 'ENUM(on, off)'],
  [{ const: 'on' }, 'STRING!'],
  [{ enum: [1, 2] }, 'BIGINT!'],
  [{ anyOf: [{ enum: ['a', 'b'] }, { type: 'string', format: 'date' }] }, 'STRING!'],
  [{ oneOf: [{ type: 'null' }, { type: 'string', format: 'date' }] }, 'DATE'],
  [{ oneOf: [{ type: 'null' }, object({ a: string })] }, 'STRUCT(a STRING)'],
  [{ oneOf: [object({ a: string }), object({ b: string })] }, 'JSON!'],
  [{ allOf: [{ type: 'number' }, { type: 'integer' }] }, 'BIGINT!'],
  [{ type: ['string', 'integer'] }, 'JSON!'],
  [{ type: 'array', items: string }, 'STRING[]!'],
  [{ type: 'array' }, 'JSON[]!'],
  [{ type: 'array', prefixItems: [string], items: { type: 'integer' } }, 'JSON!'],
  [{ type: 'object', additionalProperties: { type: 'number' } }, 'MAP(STRING, DOUBLE)!'],
  [{ type: 'object' }, 'JSON!'],
  [{ $ref: '#' }, 'JSON!'],
  [{ $ref: '#/properties/x' }, 'JSON'],
  [{ type: 'array', items: { $ref: '#/properties/x' } }, 'JSON[]!'],
  [{ type: 'null' }, 'JSON'],
  [true, 'JSON'],
])('%j is %s', (x, expected) => {
  expect(typesOf({ 's/E.json': object({ x, y: string }) })).toEqual({ E: `x ${expected}, y STRING!` });
});

test('follows references by path, $id, anchor and name, and takes no part for an event', () => {
  const schemas = {
    's/order.json': {
      $id: 'https://example.com/events/order',
      title: 'com.shop.Order',
      allOf: [{ $ref: 'base.json' }],
      properties: {
        total: { $ref: 'parts/money' },
        to: { $ref: 'https://example.org/elsewhere/address.json#/$defs/a~1b' },
        note: { $ref: '#text' },
      },
      $defs: { text: { $anchor: 'text', ...string } },
    },
    's/base.json': object({ id: string }),
    's/deep/m.json': {
      $id: 'https://example.com/events/parts/money',
      ...object({ cents: { type: 'integer' } }),
    },
    's/deep/address.json': { $defs: { 'a/b': string } },
    's/deep/unused.json': '{ broken',
  };
  expect(typesOf(schemas)).toEqual({
    Order: 'id STRING!, total STRUCT(cents BIGINT), to STRING, note STRING',
  });
});

test('a oneOf that only constrains an object adds nullable fields to it', () => {
  const oneOf = [object({ card: string }), object({ iban: string })];
  expect(typesOf({ 's/Pay.json': object({ id: string }, { oneOf }) })).toEqual({
    Pay: 'id STRING!, card STRING, iban STRING',
  });
});

test('files named like versions, or that fix one TYPE BY constant, are versions of one type', () => {
  const versions = { 's/signup/v2.json': object({ a: string }), 's/signup/v10.json': object({ b: string }) };
  expect(typesOf(versions, '', 's/**/*.json')).toEqual({ signup: 'b STRING, a STRING' });

  const fixing = (value, more = {}) => object({ meta: object({ type: { const: value } }), ...more });
  const schemas = {
    's/paid-1.json': fixing('x.paid', { old: string }),
    's/paid-2.json': fixing('x.paid'),
    's/sent.json': fixing('x.sent'),
  };
  expect(Object.keys(typesOf(schemas, 'TYPE BY meta.type'))).toEqual(['paid-2', 'sent']);
  const route = router(schemas, 'TYPE BY meta.type');
  expect(['x.paid', 'x.sent'].map((type) => route({ meta: { type } }))).toEqual(['paid-2', 'sent']);
});

test.each([
  [object({ x: { $ref: 'nowhere.json' } }), 'no file has the $id, path or name nowhere.json'],
  [object({ x: { $ref: '#/$defs/gone' } }), 'has nothing at #/$defs/gone'],
  [object({ x: { type: 'strng' } }), 'did you mean "string"?'],
  [object({ x: 'string' }), 'write {"type":"string"}'],
  [{ type: 'record', name: 'E', fields: [] }, 'end its name in .avsc'],
  [{ type: 'object', required: 'x' }, 'required must be a list'],
  [[{ id: 1 }], 'if this file is no schema'],
])('explains the mistake in %j', (schema, expected) => {
  const { diagnostics } = compileWith(mapWith(), { 's/E.json': schema });
  expect(diagnostics.map(({ code, file }) => [code, file])).toEqual([['bad-schema', 'mappings/s/E.json']]);
  expect(`${diagnostics[0].message} ${diagnostics[0].help}`).toContain(expected);
});

test('refuses a small schema that stands for a vast type', () => {
  const next = (i) => ({ $ref: `#/$defs/${i + 1}` });
  const $defs = Array.from({ length: 40 }, (_, i) => (i < 39 ? object({ a: next(i), b: next(i) }) : string));
  const { diagnostics } = compileWith(mapWith(), { 's/E.json': { ...object({ x: next(-1) }), $defs } });
  expect(diagnostics[0].message).toMatch(/more than the limit of 100000 fields/);
});

test("a framed message that lacks TYPE BY's field goes by its schema's title", () => {
  const schemas = { 's/A.v1.json': object({ a: string }), 's/B.json': object({ b: string }) };
  const [source] = planOf(mapWith('TYPE BY kind'), schemas).sources;
  const route = jsonRouter(
    source,
    typeNamesOf(source),
    undefined,
    parseJsonWriter('{"title":"A","type":"object"}', new Map()),
  );
  expect([{}, { kind: 'B' }].map((json) => route(json, {}).type.name)).toEqual(['A', 'B']);
});

describe('oneOf', () => {
  const [A, B] = ['a', 'b'].map((name) =>
    object({ m: object({ [name]: { type: 'integer' } }) }, { title: name.toUpperCase() }),
  );

  test('is decided by required fields at any depth, and a tie names the candidates', () => {
    const route = router({ 's/all.json': { oneOf: [A, B] } });
    expect(route({ m: { b: 27 } })).toBe('B');
    expect(route({ m: { a: 1, b: 2 } })).toMatch(/^unknown_type: the message could be any of A, B/);
    expect(route({ m: {} })).toBe('unknown_type: the message has the required fields of none of A, B');
  });

  test('is decided by constants first, which also name a branch, and shares its own properties', () => {
    const oneOf = [object({ kind: { const: 'open' }, by: string }), object({ kind: { const: 'shut' } })];
    const schemas = { 's/all.json': object({ id: string }, { oneOf }) };
    expect(typesOf(schemas)).toEqual({
      open: 'kind STRING!, by STRING!, id STRING!',
      shut: 'kind STRING!, id STRING!',
    });
    const route = router(schemas);
    expect([route({ kind: 'open' }), route({ kind: 'shut', by: 'x' })]).toEqual(['open', 'shut']);
    expect(route({ kind: 'ajar' })).toMatch(/has the constants of none of open, shut/);
  });

  test('is decided last by the members that a branch forbids', () => {
    const closed = (name) => ({ properties: { id: string, [name]: string }, additionalProperties: false });
    const route = router({
      's/all.json': { oneOf: [{ $ref: 'View.json' }, { $ref: 'Buy.json' }] },
      's/View.json': closed('url'),
      's/Buy.json': closed('item'),
    });
    expect([route({ id: '1', item: 'x' }), route({ url: 'x' })]).toEqual(['Buy', 'View']);
  });

  test("is decided in a wrapper's only field, and in an envelope", () => {
    expect(router({ 's/w.json': object({ event: { oneOf: [A, B] } }) })({ event: { m: { a: 1 } } })).toBe(
      'A',
    );
    const envelope = { 's/e.json': object({ id: string, payload: { oneOf: [A, B] } }) };
    expect(typesOf(envelope, 'TYPE BY UNION payload').B).toBe('m STRUCT(b BIGINT)!, id STRING!');
    expect(router(envelope, 'TYPE BY UNION payload')({ id: '1', payload: { m: { b: 1 } } })).toBe('B');
  });

  test("is decided by a framed message's own schema, with its references", () => {
    const [source] = planOf(mapWith(), { 's/a.json': A, 's/b.json': B }).sources;
    const typeOf = (schema, message) => {
      const references = new Map([['https://example.com/b.json', JSON.stringify(B)]]);
      const writer = parseJsonWriter(JSON.stringify(schema), references);
      return jsonRouter(source, typeNamesOf(source), undefined, writer)(message, undefined).type.name;
    };
    const C = object({ c: string }, { title: 'C' });
    const all = { oneOf: [A, { $ref: 'https://example.com/b.json' }, C] };
    expect(typeOf(all, { m: { b: 1 } })).toBe('B');
    expect(typeOf(A, { m: { b: 1 } })).toBe('A');
    expect(typeOf({ ...B, title: undefined }, { m: { b: 1 } })).toBe('B');
    expect(() => typeOf(all, { c: '' })).toThrow(/has no event type 'C'/);
  });
});
