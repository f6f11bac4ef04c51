// For each way to read a message: a project, what its producers registered, and messages that are then damaged.
import fc from 'fast-check';
import { typeName } from '../../src/model/types.ts';
import { fieldLists, SEED, valuesOf } from '../decode/arbitraries.ts';
import { avroOf, encodeAvro } from '../decode/avro-writer.ts';
import {
  AVRO_CASES,
  avroEvent,
  avroProject,
  ENVELOPE_CASES,
  ENVELOPE_MAP,
  JOB_CASES,
  JOB_MAP,
  JOB_PROTO,
  JOB_TEXTS,
  ONEOF_PROTO,
  PAYMENT_CASES,
  PAYMENT_MAP,
  PAYMENT_PROTO,
} from '../decode/json-encodings.ts';
import { record, text } from '../decode/payloads.ts';
import { encodeProto, hex, proto3, randomMessages } from '../decode/proto-writer.ts';
import { framed } from '../support/registry.ts';

const long = (value) => encodeAvro('long', value);
const string = (value) => Buffer.concat([long(Buffer.from(value).length), Buffer.from(value)]);
const join = (...parts) => Buffer.concat(parts);
const guid = ({ guid }) => hex(`01${guid.replaceAll('-', '')}`);
const values = (bodies) => bodies.map((value) => ({ value }));

const ORDER = record('Order', {
  id: 'long',
  note: ['null', 'string'],
  tags: { type: 'array', items: 'string' },
});
const REFUND = record('Refund', {
  id: 'long',
  amount: { type: 'bytes', logicalType: 'decimal', precision: 6, scale: 2 },
});
const [order, refund] = [
  join(long(7), long(1), string('é'), long(2), string('a'), string('b'), long(0)),
  hex('10 04 ff85'),
];
const WIDE = { type: 'bytes', logicalType: 'decimal', precision: 64, scale: 2 };
const SHOP = { 'order.avsc': ORDER, 'refund.avsc': REFUND };
const SHOP_RULES = `TABLE t (id BIGINT, note STRING, tag STRING, amount DECIMAL(8,2), whole JSON, key STRING);
  FOR * SET whole = $message, key = $key;
  FROM Order WHERE id = 3 IGNORE; FROM Order WHERE id = 4 REJECT 'four';
  FROM Order UNNEST tags AS each WHERE each <> 'c' EMIT tag = each; FROM Refund WHERE id > 0 EMIT ...;`;

const PROTO = proto3(`package shop; import "money.proto"; import "google/protobuf/timestamp.proto";
  import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto"; import "google/type/date.proto";
  // A comment with a " in it.
  option java_package = "a;b";
  message Envelope { string org = 1; oneof payload { Order order = 2; Refund refund = 3; string other = 4; } }
  message Order { reserved 9, 10 to 12; int64 id = 1; map<string, int32> counts = 2; Kind kind = 3 [deprecated = true];
    enum Kind { option allow_alias = true; NONE = 0; FAST = 1; QUICK = 1; }
    message Line { uint64 sku = 1; Line next = 2; } repeated Line lines = 4; google.protobuf.Timestamp at = 5;
    google.protobuf.StringValue note = 6; google.protobuf.Struct extra = 7; google.type.Date day = 8; }
  message Refund { int64 id = 1; common.Money amount = 2; }
  service Shop { rpc Buy (Order) returns (Refund) { option deprecated = true; } }`);
const MONEY = proto3(`package common; import "confluent/type/decimal.proto"; import "confluent/meta.proto";
  message Money { confluent.type.Decimal value = 1 [(confluent.field_meta) = {
    params: [{ value: "8", key: "precision" }, { key: "scale", value: "2" }] }]; }`);
const piece = (tag, ...parts) => join(Buffer.of(tag, join(...parts).length), ...parts);
const protoOrder = join(
  hex('0807 1801'),
  piece(0x12, piece(0x0a, text('a')), hex('1005')),
  piece(0x22, hex('08ffffffffffffffffff01'), piece(0x12, hex('0802'))),
  ...[piece(0x2a, hex('0880e2cfaa06')), piece(0x2a, hex('10e807')), piece(0x32, piece(0x0a, text('é')))],
  piece(0x3a, piece(0x0a, piece(0x0a, text('k')), piece(0x12, hex('11000000000000f83f')))),
  piece(0x42, hex('08e80f 1002 181d')),
);
const protoRefund = join(hex('0808'), piece(0x12, piece(0x0a, piece(0x0a, hex('ff85')), hex('1801'))));
const PROTO_RULES = `TABLE t (id BIGINT, counts MAP(STRING, INT), kind STRING, lines JSON, "at" TIMESTAMPTZ, note STRING,
  extra JSON, day DATE, amount DECIMAL(8,2), whole JSON); FOR * SET whole = $message;
  FROM Order EMIT ...; FROM Refund EMIT amount = amount.value;`;

function registerProto(register) {
  register('money', MONEY, { schemaType: 'PROTOBUF' });
  const references = [{ name: 'money.proto', subject: 'money', version: 1 }];
  return register('shop', PROTO, { schemaType: 'PROTOBUF', references });
}

const object = (title, properties, required) => ({ title, type: 'object', properties, required });
const [CAT, DOG] = [
  object(
    'Cat',
    { kind: { const: 'cat' }, id: { type: 'integer' }, born: { type: 'string', format: 'date-time' } },
    ['id'],
  ),
  object('Dog', { id: { type: 'integer' }, bark: { $ref: '#/$defs/bark' } }, ['bark']),
];
const PETS = { 'cat.json': CAT, 'dog.json': { ...DOG, $defs: { bark: { enum: ['low', 'high'] } } } };
const ANY_PET = { oneOf: [{ $ref: 'cat.json' }, { $ref: 'dog.json' }] };
const PET_RULES = 'TABLE t (id BIGINT, born TIMESTAMPTZ, bark STRING); FROM * EMIT ...;';
const pets = [
  { kind: 'cat', id: 1, born: '2024-02-29t10:00:00z' },
  { id: 2, bark: 'low' },
  { id: 3 },
  { kind: 'x' },
];

function registerPets(register, schema) {
  const references = Object.entries(PETS).map(([name, pet]) => ({
    name,
    ...register(name, pet, { schemaType: 'JSON' }),
  }));
  return register('pets', schema, { schemaType: 'JSON', references }).id;
}

const JSON_FIELDS = {
  ...{
    i: 'INT',
    b: 'BIGINT',
    f: 'FLOAT',
    d: 'DOUBLE',
    m: 'DECIMAL(9,2)',
    s: 'STRING',
    y: 'BYTES',
    u: 'UUID',
    j: 'JSON',
  },
  ...{
    day: 'DATE',
    ts: 'TIMESTAMPTZ',
    e: 'ENUM(A, B)',
    l: 'INT[]',
    k: 'MAP(INT, STRING)',
    r: 'STRUCT(x INT NOT NULL)',
  },
};
const JSON_VALUES =
  `null true 1 -0 1.5 1e2 2147483648 9007199254740993 1e400 1e39 0.001 "1" "1.50" "NaN" "a" "" "é\\u001f/" "\\ud800"
  "YQ==" "-_8" "2024-02-29" "03/04/24" "2024-03-31T02:30:00+01:00" "2024-10-27T02:30:00\\u0020europe/paris" [] [1,null] {"X":1} {"x":"y"}
  {"b":"x","10":"y","2":"z"} {"1":"a","1.0":"b"} "{123E4567E89B12D3A456426614174000}" ${'['.repeat(210)}1${']'.repeat(210)}`.split(
    /\s+/,
  );
const jsonColumns = Object.entries(JSON_FIELDS).map((field) => field.join(' '));

/** With names that Avro allows. */
function renamed(type) {
  if (type.kind === 'list') return { ...type, element: renamed(type.element) };
  if (type.kind === 'map') return { ...type, value: renamed(type.value) };
  if (type.kind !== 'struct') return type;
  return {
    ...type,
    fields: type.fields.map((field, i) => ({ ...field, name: `f${i}`, type: renamed(field.type) })),
  };
}

function randomAvro(given, i) {
  const type = renamed({ kind: 'struct', fields: given });
  const { schema, plain, convert } = avroOf(type, false, 'Event');
  return {
    files: { 'event.avsc': schema },
    map: `SCHEMAS '*.avsc'; TABLE t (${type.fields.map(({ name, type }) => `${name} ${typeName(type)}`).join()}, whole JSON);
      FROM * EMIT whole = $message;`,
    messages: (register) =>
      fc
        .sample(valuesOf(type), { seed: SEED + i, numRuns: 5 })
        .map((value) => ({ value: framed(register('event', schema).id, encodeAvro(plain, convert(value))) })),
  };
}

function randomProto({ text, fields, bodies }) {
  return {
    files: { 'event.proto': text },
    map: `SCHEMAS '*.proto'; TABLE t (${fields.map(({ name, sql }) => `${name} ${sql}`).join()}, whole JSON);
      FROM Event EMIT whole = $message;`,
    messages: (register) =>
      values(
        bodies.map((body) =>
          framed(register('event', text, { schemaType: 'PROTOBUF' }).id, join(hex('00'), body)),
        ),
      ),
  };
}

const sampled = (name, arbitrary, make) =>
  fc.sample(arbitrary, { seed: SEED, numRuns: 6 }).map((each, i) => [`${name} ${i + 1}`, make(each, i)]);

export const FORMATS = Object.entries({
  'Avro with a subject for each type, older writers, headers and keys': {
    files: SHOP,
    map: `SCHEMAS '*.avsc'; ${SHOP_RULES}`,
    messages(register) {
      const [a, b] = [register('a', ORDER), register('b', REFUND)];
      const older = register(
        'old',
        record('Order', { ID: 'int', gone: 'double', tags: ORDER.fields[2].type }),
      ).id;
      return [
        { value: framed(a.id, order), key: framed(register('key', '"string"').id, string('k')) },
        { value: join(guid(b), refund), key: text('plain') },
        { value: refund, headers: [{ key: '__value_schema_id', value: guid(b) }], key: hex('ff') },
        { value: refund, headers: [{ key: '__value_schema_id', value: hex('07') }] },
        ...[3, 4].map((id) => ({ value: framed(a.id, join(long(id), long(1), string(hex('ff')), long(0))) })),
        ...values([
          framed(older, join(long(5), Buffer.alloc(8), long(1), string('x'), long(0))),
          framed(register('typo', record('Ordre', { id: 'long' })).id, long(1)),
          framed(register('wrong', record('Refund', { id: 'string' })).id, string('1')),
          text({ it: { 'shop.Refund': { id: 9, amount: 'ÿ\u0085' } } }),
          text({ Order: { id: 9, note: { string: 'n' }, tags: ['z'] } }),
          framed(999, order),
          framed(0, order),
          ...['c301', '0300', '4f626a01'].map((marker) => join(hex(marker), Buffer.alloc(16, 0x9f), order)),
        ]),
      ];
    },
  },
  'Avro with names and digits past the rules, a decimal key and a reference in a context': {
    files: { 'a.avsc': record('my-refund', { 'the-amount': WIDE }) },
    map: `SCHEMAS '*.avsc' KEY DECIMAL(38,2); TABLE t (amount DECIMAL(38,2), key DECIMAL(38,2), whole JSON);
      FROM * EMIT amount = "the-amount", key = $key, whole = $message;`,
    messages(register) {
      const inner = register(':.eu:refund', this.files['a.avsc']);
      register('refund', record('my-refund', { other: 'int' }));
      const via = (subject) => ({ references: [{ name: 'shop.my-refund', subject, version: 1 }] });
      register(':.eu:any', record('Any', { it: ['shop.my-refund'] }), via('refund'));
      const outer = register('outer', ['shop.Any'], via(':.eu:any'));
      const key = framed(register('key', WIDE).id, hex('0201'));
      return [
        framed(inner.id, hex('04 ff85')),
        framed(inner.id, string(Buffer.alloc(17, 0x7f))),
        framed(outer.id, hex('00 00 04 ff85')),
      ].map((value) => ({ value, key }));
    },
  },
  'Avro in a union by reference': {
    files: SHOP,
    map: `SCHEMAS '*.avsc'; ${SHOP_RULES}`,
    messages(register) {
      const references = [ORDER, REFUND].map((each) => ({
        name: `shop.${each.name}`,
        ...register(each.name, each),
      }));
      const union = ['shop.Order', 'shop.Refund'];
      const ids = [union, record('Any', { it: union })].map(
        (each, i) => register(`all${i}`, each, { references }).id,
      );
      return values(ids.flatMap((id) => [order, refund].map((body, i) => framed(id, join(long(i), body)))));
    },
  },
  'Avro in an envelope': {
    files: { 'all.avsc': record('Envelope', { org: 'string', payload: ['null', ORDER, REFUND], n: 'int' }) },
    map: `SCHEMAS '*.avsc' TYPE BY UNION payload KEY BIGINT; TABLE t (org STRING, id BIGINT, n INT, key BIGINT);
      FROM * EMIT key = $key;`,
    messages(register) {
      const { id } = register('all', this.files['all.avsc']);
      const keys = [
        hex('0000000000000102'),
        text('12345678'),
        framed(register('key', '"long"').id, long(10_000)),
      ];
      const bodies = [hex(''), order, refund].map((body, i) => join(string('o'), long(i), body, long(5)));
      const json = text({ org: 'o', n: 1, payload: { Refund: { id: 1 } } });
      return [...bodies.map((body) => framed(id, body)), json].flatMap((value) =>
        keys.map((key) => ({ value, key })),
      );
    },
  },
  'bare Avro, typed by a header': {
    files: SHOP,
    map: `SCHEMAS '*.avsc' FORMAT AVRO TYPE BY header('type'); ${SHOP_RULES}`,
    messages: () =>
      [order, refund, framed(1, order), join(hex('c301'), Buffer.alloc(8, 0x9f), order)].flatMap((value) =>
        ['order', 'Refund', 'Other', null].map((type) => ({
          value,
          headers: [{ key: 'type', value: type && text(type) }],
        })),
      ),
  },
  'Protobuf by message indexes, with references and well-known types': {
    files: { 'shop.proto': PROTO.replace(/message Envelope.*/, ''), 'money.proto': MONEY },
    map: `SCHEMAS 'shop.proto'; ${PROTO_RULES}`,
    messages(register) {
      const schema = registerProto(register);
      const indexed = ['0202', '0204', '040200', '020a', '01'].map((indexes, i) =>
        join(hex(indexes), i ? protoRefund : protoOrder),
      );
      const header = { key: '__value_schema_id', value: join(guid(schema), hex('0202')) };
      return [
        ...values(indexed.map((body) => framed(schema.id, body))),
        { value: protoOrder, headers: [header] },
      ];
    },
  },
  'bare Protobuf in an envelope': {
    files: { 'shop.proto': PROTO, 'money.proto': MONEY },
    map: `SCHEMAS 'shop.proto' FORMAT PROTOBUF TYPE BY UNION payload; ${PROTO_RULES.replace('(id', '(org STRING, id')}`,
    messages: () =>
      values(
        [
          piece(0x12, protoOrder),
          join(piece(0x12, protoOrder), piece(0x1a, protoRefund)),
          piece(0x22),
          hex(''),
        ].map((payload) => join(payload, piece(0x0a, text('org')))),
      ),
  },
  'proto2 with a group, in a wrapper': {
    files: {
      'old.proto': `syntax = "proto2"; message Any { oneof it { A a = 1; B b = 2; } } message B { optional int32 id = 1; }
        message A { required int32 id = 1; optional group Part = 2 { repeated sint64 sizes = 3; } extensions 100 to max; }`,
    },
    map: `SCHEMAS '*.proto'; TABLE t (id INT, part STRUCT(sizes BIGINT[])); FROM * EMIT ...;`,
    messages(register) {
      const text = this.files['old.proto'];
      const { id } = register('old', text, { schemaType: 'PROTOBUF' });
      const bodies = [{ a: { id: 1, part: { sizes: [-1, 2] } } }, { b: {} }].map((each) =>
        encodeProto(text, 'Any', each),
      );
      return values([...bodies, hex('0a00')].map((body) => framed(id, join(hex('00'), body))));
    },
  },
  'plain JSON of every type, typed by its fields': {
    files: {},
    map: `TYPE BY context.type; EVENT E AS 'e.*' (${jsonColumns.join()}); EVENT * (id INT);
      TABLE t (id INT, ${jsonColumns.join()}); FROM * EMIT ...;`,
    intact: () => [
      ...Object.keys(JSON_FIELDS).flatMap((name) =>
        JSON_VALUES.map((value) => `{"context":{"type":"e.1"},"${name}":${value}}`),
      ),
      ...JSON_VALUES.flatMap((value) => [value, `{"Context":{"type":${value}}}`]),
    ],
    messages: () =>
      values(['\uFEFF{"context": {"type": "E"}, "ID": 1, "s": "x", "l": [1, 2.0]}\r\n'].map(text)),
  },
  ...Object.fromEntries(
    ['', 'FORMAT AVRO JSON'].map((format) => [
      `Avro's JSON encoding ${format ? 'declared' : 'beside plain JSON'}`,
      {
        files: { 'change.avsc': avroProject().schema },
        map: avroProject(undefined, format).map,
        messages: () => values(AVRO_CASES.map(([members]) => text(avroEvent(members)))),
      },
    ]),
  ),
  "Protobuf's JSON mapping": {
    files: { 'job.proto': JOB_PROTO },
    map: JOB_MAP,
    intact: () => ['{"extra": {"n": 9007199254740993, "x": 0.12345678901234567890}}'],
    messages: () => values([...JOB_TEXTS, ...JOB_CASES.map(([job]) => job)].map(text)),
  },
  "Protobuf's JSON mapping in an envelope": {
    files: { 'all.proto': ONEOF_PROTO },
    map: `SCHEMAS '*.proto' TYPE BY UNION payload; TABLE t (org_id STRING, id INT); FROM * EMIT ...;`,
    messages: () =>
      values(
        [
          { orgId: 'o', firstKind: { id: 1 } },
          { firstKind: {}, second: {} },
        ].map(text),
      ),
  },
  "two members of a oneof in Protobuf's JSON mapping": {
    files: { 'payment.proto': PAYMENT_PROTO },
    map: PAYMENT_MAP,
    messages: () => values(PAYMENT_CASES.map(([message]) => text(message))),
  },
  "JSON inside another system's envelope": {
    files: {},
    map: ENVELOPE_MAP,
    messages: () => values(ENVELOPE_CASES.map(([message]) => text(message))),
  },
  'plain and framed JSON in a oneOf': {
    files: { ...PETS, 'pet.json': ANY_PET },
    map: `SCHEMAS '*.json'; ${PET_RULES}`,
    messages(register) {
      const ids = [registerPets(register, ANY_PET), register('cat.json', CAT, { schemaType: 'JSON' }).id];
      return values(pets.flatMap((pet) => [text(pet), ...ids.map((id) => framed(id, text(pet)))]));
    },
  },
  "framed JSON, typed by a field or else by its schema's name": {
    files: PETS,
    map: `SCHEMAS '*.json' TYPE BY kind; ${PET_RULES}`,
    messages(register) {
      const untitled = register('dog', { ...PETS['dog.json'], title: undefined }, { schemaType: 'JSON' });
      const references = [{ name: 'dog.v2.json', ...untitled }];
      const ids = [
        register('cat', CAT, { schemaType: 'JSON' }).id,
        register('any', { oneOf: [{ $ref: 'dog.v2.json' }] }, { schemaType: 'JSON', references }).id,
      ];
      return values(pets.flatMap((pet) => ids.map((id) => framed(id, text(pet)))));
    },
  },
  'plain and framed JSON in an envelope': {
    files: { ...PETS, 'all.json': object('All', { org: { type: 'string' }, pet: ANY_PET }) },
    map: `SCHEMAS '*.json' TYPE BY UNION pet; ${PET_RULES.replace('(id', '(org STRING, id')}`,
    messages(register) {
      const id = registerPets(register, this.files['all.json']);
      return values(pets.map((pet) => text({ org: 'o', pet })).flatMap((body) => [body, framed(id, body)]));
    },
  },
  ...Object.fromEntries([
    ...sampled('random Avro', fieldLists(2), randomAvro),
    ...sampled('random Protobuf', randomMessages, randomProto),
  ]),
});

/** Each message cut short, lengthened, and with single bytes changed. */
export function damaged(messages) {
  const damage = fc.tuple(fc.nat(), fc.constantFrom(0, 1, 2, 3, 0x0a, 0x22, 0x31, 0x7f, 0x80, 0xff));
  return messages.flatMap((message, i) =>
    fc.sample(damage, { seed: SEED + i, numRuns: 40 }).map(([place, byte], n) => {
      const value = Buffer.concat([message.value, Buffer.alloc(n === 0 ? 1 : 0)]);
      const at = place % (value.length || 1);
      return {
        ...message,
        value: n % 5 === 4 ? value.subarray(0, at) : value.fill(byte, at, Math.min(at + 1, value.length)),
      };
    }),
  );
}
