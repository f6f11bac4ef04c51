// Schemas and messages in Avro's JSON encoding and Protobuf's JSON mapping, for both runtimes.
import { record } from '../compiler/check/project.ts';

export const decimal = (precision, scale) => ({ type: 'bytes', logicalType: 'decimal', precision, scale });
export const mapOf = (values) => ({ type: 'map', values });
const listOf = (items) => ({ type: 'array', items });

const VALUE = record('Value', { city: ['null', 'string'] });
VALUE.fields.push({ name: 'status', type: ['string', 'null'], default: 'new' });

const AVRO_FIELDS = {
  id: ['INT', 'int'],
  after: ['STRUCT(city STRING, status STRING)', ['null', VALUE]],
  total: ['DECIMAL(9,2)', ['null', decimal(9, 2)]],
  price: ['DECIMAL(20,3)', decimal(20, 3)],
  cost: ['DECIMAL(9,1)', { ...decimal(9, 1), type: 'fixed', name: 'Cost', size: 4 }],
  tags: ['MAP(STRING, STRING)', ['null', mapOf('string')]],
  nested: ['MAP(STRING, MAP(STRING, INT))', ['null', mapOf(mapOf('int'))]],
  raw: ['BYTES', ['null', 'bytes']],
  blob: ['BYTES', 'bytes'],
  hash: ['BYTES', ['null', { type: 'fixed', name: 'Hash', size: 4 }]],
  level: ['STRING', ['null', { type: 'enum', name: 'Level', symbols: ['LOW', 'HIGH'] }]],
  day: ['DATE', ['null', { type: 'int', logicalType: 'date' }]],
  seen: ['TIMESTAMPTZ', ['null', { type: 'long', logicalType: 'timestamp-millis' }]],
  uid: ['UUID', ['null', { type: 'string', logicalType: 'uuid' }]],
  counts: ['BIGINT[]', ['null', listOf(['null', 'long'])]],
  blobs: ['MAP(STRING, BYTES)', mapOf('bytes')],
  either: ['JSON', ['null', 'string', 'double', 'bytes', mapOf('string'), 'Value']],
};

export const avroProject = (fields = AVRO_FIELDS, format = '') => {
  const each = (part) => Object.entries(fields).map(([name, types]) => [name, types[part]]);
  const columns = each(0).map((column) => column.join(' '));
  return {
    schema: record('Change', Object.fromEntries(each(1)), { namespace: 'shop' }),
    map: `SCHEMAS '*.avsc' ${format}; TABLE t (${columns.join()}); FROM Change EMIT ...;`,
  };
};

const AVRO_EVENT = {
  ...Object.fromEntries(Object.keys(AVRO_FIELDS).map((name) => [name, null])),
  ...{ id: 1, price: '¿', cost: 'ÿÿÿÿ', blob: '', blobs: {} },
};

/** An event that shows no encoding, with these members in the place of its own. */
export const avroEvent = (members) => JSON.stringify({ ...AVRO_EVENT, ...members });

/** Members, and what they give: columns of the row, or the reject's message. */
export const AVRO_CASES = [
  [
    { after: { 'shop.Value': { status: { string: 'paid' }, city: { string: 'Leeds' } } } },
    { after: { city: 'Leeds', status: 'paid' } },
  ],
  [{ after: { Value: { status: null } } }, { after: { city: null, status: null } }],
  [{ after: { 'server2.Value': { city: 'York' } } }, { after: { city: 'York', status: 'new' } }],
  [{ after: { 'shop.Row': { city: null } } }, /after has its fields inside shop.Row.*shop.Value/],
  [{ total: { bytes: '09' } }, { total: 12345n }],
  [{ total: { bytes: '\u0007Ï' } }, { total: 1999n }],
  [{ total: { bytes: '19.99' } }, /not Avro's bytes for DECIMAL\(9,2\)/],
  [{ tags: { map: { a: 'b' } } }, { tags: new Map([['a', 'b']]) }],
  [{ raw: { bytes: 'abcd' } }, { raw: Uint8Array.of(97, 98, 99, 100) }],
  [{ raw: { bytes: '€' } }, /not Avro's bytes/],
  [{ hash: { Hash: 'abc' } }, /not Avro's bytes/],
  [
    { seen: { 'long.timestamp-millis': 5 }, counts: { array: [{ int: 1 }, null] } },
    { seen: 5000n, counts: [1n, null] },
  ],
  [{ either: { double: 2 } }, { either: '2.0' }],
  [{ either: { 'shop.Value': { city: { string: 'é' }, more: [1] } } }, { either: '{"city":"é","more":[1]}' }],

  [
    { blob: 'abcd' },
    /field blob is the string 'abcd', which plain JSON and .*FORMAT JSON or FORMAT AVRO JSON/,
  ],
  [{ price: '09' }, /field price .* read differently/],
  [{ price: 'N/A' }, /field price .* read differently/],
  [{ nested: { map: {} } }, /field nested .* read differently/],
  [{ either: { string: 'x' } }, /field either .* read differently/],
  [{ blob: 'abcd', total: 1, tags: { map: {} } }, /field blob .* read differently/],

  [{ blob: 'abcd', level: { Level: 'LOW' } }, { blob: Uint8Array.of(97, 98, 99, 100) }],
  [
    { price: '09', cost: '\0\0\0\n' },
    { price: 12345n, cost: 10n },
  ],
  [
    { nested: { map: {} }, either: { string: 'x' }, day: { int: 1 } },
    { nested: new Map(), either: '"x"' },
  ],
  [{ nested: { map: { a: { b: 1 } } } }, { nested: new Map([['a', new Map([['b', 1]])]]) }],

  [
    { price: '09', cost: 1, blob: 'abcd' },
    { price: 9000n, blob: Uint8Array.of(105, 183, 29) },
  ],
  [
    { price: '1.5', cost: '12.5', total: '19.99', raw: '/w==' },
    { price: 1500n, cost: 125n, total: 1999n, raw: Uint8Array.of(255) },
  ],
  [
    { price: '1.5', cost: '12.5', day: undefined },
    { price: 1500n, cost: 125n },
  ],
  [
    { price: 1, cost: 1, tags: { map: 'x' }, either: { string: 'x' } },
    { tags: new Map([['map', 'x']]), either: '{"string":"x"}' },
  ],
  [{ price: 1, cost: 1, nested: { map: { a: 1 } } }, { nested: new Map([['map', new Map([['a', 1]])]]) }],
];

export const STATES = { UNKNOWN: 0, DONE: 1, FINISHED: 1, LOST: -2 };

const ANY = 'STRUCT(type_url STRING, value BYTES)';

/** A label, a type, a name and a column's type. */
export const JOB_FIELDS = [
  ['', 'int32', 'id', 'INT'],
  ['', 'google.protobuf.Any', 'detail', ANY],
  ['', 'google.protobuf.Duration', 'took', 'STRUCT(seconds BIGINT, nanos INT)'],
  ['', 'google.type.Date', 'due', 'DATE'],
  ['', 'google.type.TimeOfDay', 'slot', 'TIME'],
  ['', 'State', 'state', 'STRING'],
  ['', 'google.protobuf.FieldMask', 'mask', 'STRUCT(paths STRING[])'],
  ['', 'google.protobuf.Timestamp', 'made_at', 'TIMESTAMPTZ'],
  ['', 'google.protobuf.Int64Value', 'count', 'BIGINT'],
  ['', 'google.protobuf.BytesValue', 'raw', 'BYTES'],
  ['', 'google.protobuf.Struct', 'extra', 'JSON'],
  ['', 'google.protobuf.Value', 'anything', 'JSON'],
  ['', 'google.protobuf.ListValue', 'items', 'JSON'],
  ['', 'Job', 'next', 'JSON'],
  ['repeated', 'State', 'states', 'STRING[]'],
  ['repeated', 'google.protobuf.Any', 'details', `${ANY}[]`],
  ['repeated', 'google.protobuf.Value', 'cells', 'JSON[]'],
  ['repeated', 'sint64', 'deltas', 'BIGINT[]'],
  ['', 'map<bool,State>', 'flags', 'MAP(BOOLEAN, STRING)'],
  ['', 'map<int64,google.type.Date>', 'days', 'MAP(BIGINT, DATE)'],
  ['', 'uint64', 'big', 'DECIMAL(20,0)'],
  ['', 'fixed32', 'crc', 'BIGINT'],
  ['', 'sfixed64', 'low', 'BIGINT'],
  ['', 'float', 'ratio', 'FLOAT'],
  ['', 'double', 'score', 'DOUBLE'],
  ['', 'string', 'note', 'STRING'],
  ['', 'bool', 'is_new', 'BOOLEAN'],
];

export const JOB_PROTO = `syntax = "proto3"; package shop;
  enum State { option allow_alias = true; ${Object.entries(STATES)
    .map(([name, number]) => `${name} = ${number};`)
    .join(' ')} }
  message Job { ${JOB_FIELDS.map(([label, type, name], i) => `${label} ${type} ${name} = ${i + 1};`).join('\n')} }`;

export const JOB_MAP = `SCHEMAS '*.proto'; TABLE t (${JOB_FIELDS.map(([, , name, sql]) => `"${name}" ${sql}`).join()}); FROM Job EMIT ...;`;

export const any = (name, members) => ({ '@type': `type.googleapis.com/${name}`, ...members });

const JOBS = [
  {
    id: -1,
    took: '1.500s',
    due: { year: 2026, month: 3, day: 4 },
    slot: { hours: 9, minutes: 30 },
    state: 1,
    mask: 'a,b',
  },
  { took: '-0.000000001s', slot: {}, state: 'FINISHED', mask: 'user.displayName', states: [0, 'LOST', '1'] },
  {
    id: 0,
    took: '315576000000s',
    mask: '',
    madeAt: '1969-12-31T23:59:59.999999999Z',
    count: '0',
    raw: '-_8',
  },
  { made_at: '2026-03-04T10:00:00.1234567+02:00', count: 5, big: '18446744073709551615', crc: 4294967295 },
  {
    extra: { a: [1, 2.5, null, { b: 'é\u001f' }] },
    anything: null,
    items: [true, 1e21],
    cells: [null, 3, {}],
  },
  { flags: { false: 0 }, days: { '-7': { year: 1, month: 1, day: 1 } }, deltas: [-1, '9007199254740993'] },
  { low: '-5', ratio: 0.1, score: '1e3', note: 'é', isNew: true, anything: 'text' },
  // Python fails on null for a repeated Value.
  { ...Object.fromEntries(JOB_FIELDS.map(([, , name]) => [name, null])), cells: [] },
  { detail: {}, details: [any('google.protobuf.Empty'), any('google.protobuf.Duration', { value: '2s' })] },
  { detail: any('google.protobuf.Any', { value: any('google.protobuf.Int64Value', { value: '7' }) }) },
  { details: [any('google.protobuf.Value', { value: null }), any('google.type.Date', { year: 2026 })] },
];

/** Each as it is, as a recursive field and inside an Any. */
export const JOB_TEXTS = [
  ...JOBS.flatMap((job) => [job, { next: job }, { detail: any('shop.Job', job) }]),
  { ratio: 'NaN', score: '-Infinity' },
].map((job) => JSON.stringify(job));

/** What has no binary form, or none that a row can hold. */
export const JOB_CASES = [
  [
    { detail: any('shop.Note', { text: 'hello' }) },
    {
      detail: {
        type_url: 'type.googleapis.com/shop.Note',
        value: new TextEncoder().encode('{"text":"hello"}'),
      },
    },
  ],
  [
    { detail: any('shop.Job', { id: 1, later: 2 }) },
    { detail: { value: new TextEncoder().encode('{"id":1,"later":2}') } },
  ],
  [
    { detail: { typeUrl: 'a', value: '/w==' }, took: { seconds: 1 } },
    { detail: { type_url: 'a', value: Uint8Array.of(255) }, took: { seconds: 1n, nanos: 0 } },
  ],
  [{ detail: { text: 'hello' } }, /detail is an Any, but has no @type/],
  [{ detail: any('shop.Job', { crc: -1 }) }, /detail.crc is -1, which is no fixed32/],
  [{ state: 7 }, /state is 7, which shop.State has no name for/],
  [{ state: 'GONE' }, /must be ENUM/],
  [{ took: '1.5' }, /a Duration, written as 1.5s/],
  [{ took: '315576000001s' }, /a Duration/],
  [{ due: { year: 2026 } }, /not a whole date/],
  [{ due: 20260304 }, /must be DATE/],
  [{ slot: { hour: 9 } }, /has a member hour, which google.type.TimeOfDay lacks/],
  [{ states: [null] }, /states\[\] is null/],
];

export const CONNECT = {
  schema: { type: 'struct', optional: false, name: 'orders', fields: [{ type: 'int32', field: 'id' }] },
  payload: { id: 1, total: 5.5 },
};

export const ENVELOPE_MAP = `; EVENT Order (id INT, total DOUBLE, name STRING); TABLE t (id INT, total DOUBLE); FROM Order EMIT ...;`;

export const ENVELOPE_CASES = [
  [CONNECT, /none of the fields of Order: they are inside payload; give the source PAYLOAD payload$/],
  [{ topic: 'orders', key: '{', payload: '{"id":2,"total":6.5}' }, /inside payload; .*PAYLOAD payload/],
  [{ data: { TOTAL: 1 } }, /inside data/],
  [{ records: [{ id: 1 }] }, /inside records; .*PAYLOAD records$/],
  [
    { schema: CONNECT.schema, payload: { before: { id: 1 }, after: { id: 1 }, op: 'u' } },
    /inside payload.after; .*PAYLOAD payload.after$/,
  ],
  [
    { payload: JSON.stringify({ payload: { name: 'orders', after: CONNECT.payload } }) },
    /inside payload.payload.after; .*PAYLOAD payload.payload.after$/,
  ],
  [{ body: { records: [{ id: 1 }] } }, /PAYLOAD body.records$/],
  [{ data: { id: 1, user: { id: 2 } } }, /inside data;/],
  [{ a: { b: { c: { d: { id: 1 } } } } }, { id: null }],
  [{ other: { deeper: { thing: 1 } } }, { id: null }],
  [{}, { id: null }],
  [{ other: { thing: 1 }, text: '{"id": ' }, { id: null }],
  [{ total: null, user: { id: 1 } }, { id: null }],
  [{ NAME: 'unread', user: { id: 1 } }, { id: null }],
  [{ Order: { id: 1 } }, { id: 1 }],
];

export const ONEOF_PROTO = `syntax = "proto3"; message A { int32 id = 1; } message B { int32 id = 1; }
  message Envelope { string org_id = 1; oneof payload { A first_kind = 2; B second = 3; } }`;

export const PAYMENT_PROTO = `syntax = "proto3"; message Payment {
  message Payer { oneof who { string user = 1; string firm = 2; } }
  oneof method { string card_number = 1; string iban = 2; } oneof reason { string order = 3; string gift = 4; }
  Payer payer = 5; Payment refund = 7; google.protobuf.Any detail = 8; }`;

export const PAYMENT_MAP = `SCHEMAS '*.proto'; TABLE t (iban STRING, firm STRING, refund JSON, detail BYTES);
  FROM Payment EMIT iban = iban, firm = payer.firm, refund = to_json(refund), detail = detail.value;`;

export const PAYMENT_CASES = [
  [
    { iban: 'i', gift: 'g', payer: { firm: 'f' } },
    { iban: 'i', firm: 'f' },
  ],
  [
    { cardNumber: null, iban: 'i', payer: { user: null, firm: 'f' } },
    { iban: 'i', firm: 'f' },
  ],
  [{ card_number: 'c', iban: 'i' }, /message has both card_number and iban, .* oneof method/],
  [{ cardNumber: '', iban: 'i' }, /has both card_number and iban/],
  [{ iban: 'i', order: 'o', GIFT: 'g' }, /has both order and gift/],
  [{ payer: { user: 'u', firm: 'f' } }, /field payer has both user and firm/],
  [{ refund: { order: 'o', gift: 'g' } }, /has both order and gift/],
  [{ detail: any('Payment', { order: 'o', gift: 'g' }) }, /field detail has both order and gift/],
];
