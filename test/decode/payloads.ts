// Envelopes and framings, each with its messages and what becomes of them. The Flink job takes the same ones.
import { deflateSync } from 'node:zlib';
import avsc from 'avsc';
import { framed } from '../support/registry.ts';
import { encodeAvro } from './avro-writer.ts';
import { encodeProto, hex, proto3 } from './proto-writer.ts';

export const record = (name, fields, more = {}) => ({
  type: 'record',
  name,
  namespace: 'shop',
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
  ...more,
});
export const text = (value) => Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
const inText = JSON.stringify;
const headersOf = (headers) =>
  Object.entries(headers).map(([key, value]) => ({ key, value: Buffer.from(value) }));
const json = (value, headers = {}) => ({ value: text(value), headers: headersOf(headers) });
export const avro = (schema, value) => avsc.Type.forSchema(schema, { wrapUnions: 'auto' }).toBuffer(value);

export const PLACED = record('Placed', { id: 'long', city: 'string' });
export const PAID = record('Paid', {
  note: ['null', 'string'],
  code: ['null', 'string'],
  id: 'long',
  more: 'int',
  last: 'int',
});
export const ENVELOPE = record('Envelope', { id: 'string', type: 'string', payload: ['null', 'bytes'] });
const PLACED_BODY = avro(PLACED, { id: 7, city: 'York' });
const PAID_BODY = avro(PAID, { note: null, code: null, id: 0, more: 0, last: 3 });

export const SHOP_PROTO = proto3(`package shop; import "google/protobuf/any.proto";
  message Placed { int64 id = 1; string city = 2; } message Paid { int64 id = 1; }
  message Envelope { string id = 1; string type = 2;
    oneof data { bytes binary_data = 3; string text_data = 4; google.protobuf.Any proto_data = 5; } }`);
const piece = (tag, ...parts) => Buffer.concat([Buffer.of(tag, Buffer.concat(parts).length), ...parts]);
const PROTO_PLACED = encodeProto(proto3('message Placed { int64 id = 1; string city = 2; }'), 'Placed', {
  id: 7,
  city: 'York',
});
export const protoEnvelope = (type, data) =>
  Buffer.concat([piece(0x0a, text('e1')), piece(0x12, text(type)), data]);
export const protoAny = (name, body = PROTO_PLACED) =>
  piece(0x2a, piece(0x0a, text(`type.example/${name}`)), piece(0x12, body));

const JSON_EVENTS = `EVENT Placed (id BIGINT NOT NULL, city STRING); EVENT Paid (id BIGINT NOT NULL, total DOUBLE);`;
const YORK = { id: 7n, city: 'York', _type: 'Placed' };
const change = (type, payload, op = 'c') => json({ op, after: { id: 'e1', type, payload } });

export const named = (type, name, more = {}) => ({ type, name, optional: true, ...more });
export const struct = (fields, more = {}) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([field, schema]) => ({ ...schema, field })),
  ...more,
});
export const CONNECT_ROW = struct({
  id: { type: 'int32', optional: false },
  price: named('bytes', 'org.apache.kafka.connect.data.Decimal', { parameters: { scale: '2' } }),
  weight: struct(
    { scale: { type: 'int32' }, value: { type: 'bytes' } },
    { name: 'io.debezium.data.VariableScaleDecimal' },
  ),
  day: named('int32', 'io.debezium.time.Date'),
  clock: named('int64', 'io.debezium.time.MicroTime'),
  made: named('int64', 'io.debezium.time.NanoTimestamp'),
  raw: named('int64', 'io.debezium.time.Timestamp'),
});
export const connectRow = (price) =>
  `{"id": 1, "price": "${price}", "weight": {"scale": 3, "value": "MDk="}, "day": 19782,
  "clock": 49500000000, "made": 1700000000123456789, "raw": 5}`.replace('\n', '');
const connect = (price) => json(`{"schema": ${inText(CONNECT_ROW)}, "payload": ${connectRow(price)}}`);
const CONNECT_FIELDS = 'price DECIMAL(10,2), weight DECIMAL(10,3), day DATE, made TIMESTAMP, raw BIGINT';
const CONNECT_VALUES = { price: 1999n, weight: 12345n, day: 19782, made: 1700000000123456n, raw: 5n };

const debezium = (type, name) => ({ type, 'connect.name': `io.debezium.time.${name}` });
const VARIABLE = record(
  'VariableScaleDecimal',
  { scale: 'int', value: 'bytes' },
  { 'connect.name': 'io.debezium.data.VariableScaleDecimal' },
);
const rowWith = (made) =>
  record('Row', {
    made,
    day: debezium('int', 'Date'),
    zoned: debezium('string', 'ZonedTimestamp'),
    iso: debezium('string', 'IsoDate'),
    weights: { type: 'array', items: VARIABLE },
    price: {
      type: 'bytes',
      'connect.name': 'org.apache.kafka.connect.data.Decimal',
      'connect.parameters': { scale: '2' },
    },
  });
export const changeOf = (row) => record('Change', { op: 'string', after: ['null', row] });
export const DEBEZIUM_CHANGE = changeOf(rowWith(debezium('long', 'MicroTimestamp')));
export const rowOf = (made, scale = 3) => ({
  ...{ made, day: 19782, zoned: '2024-02-29T13:45:00Z', iso: '2024-02-29Z' },
  ...{ weights: [{ scale, value: hex('3039') }], price: hex('07cf') },
});

const singleObject = (schema, body) => {
  // The fingerprints are Apache Avro's, from SchemaNormalization.parsingFingerprint64.
  const fingerprints = new Map([[PLACED, 'd0c84ddea10d5990']]);
  return Buffer.concat([hex('c301'), hex(fingerprints.get(schema) ?? '00'.repeat(8)), body]);
};
export const glueFramed = (id, body, isPacked = false) =>
  Buffer.concat([
    Buffer.of(3, isPacked ? 5 : 0),
    hex(id.replaceAll('-', '')),
    isPacked ? deflateSync(body) : body,
  ]);

/** Each message comes with its rows, of which only some columns are given, or with the pattern of its reject. */
export const PAYLOADS = {
  'an outbox in JSON': {
    map: `TYPE BY if(op = 'd', 'Deleted', after.type) PAYLOAD after.payload;
      EVENT * (op STRING NOT NULL, after STRUCT(id STRING NOT NULL), region STRING); ${JSON_EVENTS} EVENT Deleted ();
      TABLE t (id BIGINT, city STRING, total DOUBLE, eventId STRING, region STRING, whole JSON);
      FROM Deleted IGNORE; FROM * EMIT eventId = after.id, whole = $payload;`,
    messages: () => [
      [change('Placed', inText({ id: 7, city: 'York' })), [{ ...YORK, eventId: 'e1', region: null }]],
      [change('Placed', { id: 7, city: 'York' }), [{ ...YORK, whole: '{"id":7,"city":"York"}' }]],
      [change('Paid', inText({ id: 7, city: 'York' })), [{ _type: 'Paid', city: null }]],
      [change('Placed', text({ id: 7, city: 'York' }).toString('base64')), [YORK]],
      [change('Placed', inText(inText({ id: 7, city: 'York' }))), [YORK]],
      [change('Placed', '{\n  "id": 7,\n  "city": "York"\n}\n'), [YORK]],
      [change('Paid', '{"id": 7.0000000000000001}'), /must be BIGINT/],
      [change('Paid', '{"id": 7.0000000000000000}'), [{ id: 7n }]],
      [
        change('Paid', '{"id": 9007199254740993, "total": -Infinity, "x": NaN}'),
        [{ id: 9007199254740993n, total: -Infinity }],
      ],
      [
        json({ op: 'c', region: 'outer', after: { id: 'e1', type: 'Paid', payload: '{"id": 1}' } }),
        [{ region: 'outer' }],
      ],
      [
        json({
          op: 'c',
          region: 'outer',
          after: { id: 'e1', type: 'Paid', payload: '{"id": 1, "region": "inner"}' },
        }),
        [{ region: 'inner' }],
      ],
      [json({ op: 'd', after: null }), []],
      [
        change('Paid', '[{"id": 1}, {"id": 2}]'),
        [
          { id: 1n, _index: 0 },
          { id: 2n, _index: 1 },
        ],
      ],
      [
        change('Paid', '{"id": 1}\r\n\n{"id": 2}\n'),
        [
          { id: 1n, _index: 0 },
          { id: 2n, _index: 1 },
        ],
      ],
      [change('Paid', []), []],
      [
        change('Paid', '[{"id": 1}, {"id": "two"}]'),
        /^schema_mismatch: field id .* \(in event 2 of the payload after.payload\)$/,
      ],
      [change('Paid', '{"id": 1'), /^undecodable: not valid JSON.* \(in the payload after.payload\)$/],
      [
        change('Paid', 'no event!'),
        /^undecodable: the text 'no event!' is neither.*\(in the payload after.payload\)$/,
      ],
      [
        change('Paid', null),
        /^schema_mismatch: the payload after.payload is null, and a rule of Paid reads it$/,
      ],
      [json({ op: 'c' }), /^unknown_type: the payload after.payload is missing, and .*TYPE BY gives NULL/],
      // The rule keeps the payload, so it can take a type that nobody declared.
      [change('Sent', '{"id": 1}'), [{ _type: 'Sent', id: null, whole: '{"id": 1}' }]],
      [json('{"op": '), /^undecodable: not valid JSON.*\(in the envelope\)$/],
      [
        json({ op: 'c', after: { id: 5, type: 'Paid', payload: '{"id": 1}' } }),
        /^schema_mismatch: field after.id .*\(in the envelope\)$/,
      ],
      [
        change(
          'Paid',
          Array.from({ length: 10 }).reduce((inner) => inText(inner), '{"id":1}'),
        ),
        /^too_large: .*wrapped more than/,
      ],
      [
        change('Paid', `{"id": 1, "deep": ${'['.repeat(199)}${']'.repeat(199)}, "n": NaN}`),
        /^too_large: .*nested deeper/,
      ],
    ],
  },

  'a batch of several types, with UNNEST': {
    map: `TYPE BY type PAYLOAD batch; EVENT * (sentAt STRING); ${JSON_EVENTS} EVENT Basket (items STRING[]); EVENT Ping ();
      TABLE t (id BIGINT, city STRING, total DOUBLE, sentAt STRING);
      FROM Ping IGNORE; FROM Basket UNNEST items AS item EMIT city = item; FROM * EMIT ...;`,
    messages: () => [
      [
        json({
          sentAt: 'noon',
          batch: [{ type: 'Ping' }, { type: 'Basket', items: ['a', 'b'] }, { type: 'Paid', id: 1 }],
        }),
        [
          { city: 'a', _index: 1, _type: 'Basket' },
          { city: 'b', _index: 2 },
          { id: 1n, _index: 3, _type: 'Paid', sentAt: 'noon' },
        ],
      ],
      [
        json({ type: 'Paid', batch: [{ id: 1 }, { type: 'Placed', id: 2 }] }),
        [{ _type: 'Paid' }, { _type: 'Placed' }],
      ],
      [
        json({ batch: [{ type: 'Paid', id: 1 }, { type: 'Sent' }] }),
        /^unknown_type: .*\(in event 2 of the payload batch\)$/,
      ],
      [
        json({ batch: [{ type: 'Paid', id: 1 }, 5] }),
        /^schema_mismatch: .*\(in event 2 of the payload batch\)$/,
      ],
      [json('['), /^undecodable/],
    ],
  },

  'PAYLOAD $message': {
    map: 'PAYLOAD $message; EVENT E (id INT, name STRING); TABLE t (id INT, name STRING, whole JSON); FROM E EMIT whole = $message;',
    messages: () => [
      [json({ id: 1 }), [{ id: 1 }]],
      [
        json([{ id: 2 }, { id: 3 }]),
        [
          { id: 2, _index: 0 },
          { id: 3, _index: 1 },
        ],
      ],
      [json(inText(inText({ id: 4 }))), [{ id: 4 }]],
      [
        json('{"id":5,"unread":NaN,"name":"NaN"}'),
        [{ id: 5, name: 'NaN', whole: '{"id":5,"unread":"NaN","name":"NaN"}' }],
      ],
      [json('{"id":5,"name":NaN}'), /^schema_mismatch: field name is the number NaN/],
      [json('{"id":5,"unread":NaNa}'), /^undecodable/],
    ],
  },

  'a source of one type': {
    files: { 'envelope.avsc': ENVELOPE, 'placed.avsc': PLACED },
    map: "SCHEMAS '*.avsc' PAYLOAD payload; TABLE t (id BIGINT, city STRING); FROM * EMIT ...;",
    messages(register) {
      const { id } = register('outer', ENVELOPE);
      const holding = (schema) => {
        const payload = framed(register(schema.name, schema).id, PLACED_BODY);
        return { value: framed(id, avro(ENVELOPE, { id: 'e1', type: '', payload })) };
      };
      return [
        [holding(PLACED), [YORK]],
        [holding({ ...PLACED, name: 'Refunded' }), /^unknown_type: .*Refunded/],
      ];
    },
  },

  'a payload that is empty, or beside a null': {
    map: `TYPE BY type PAYLOAD data; ${JSON_EVENTS} EVENT Ping (); TABLE t (id BIGINT, city STRING); FROM Ping IGNORE; FROM * EMIT ...;`,
    messages: () => [
      [json({ type: 'Ping', data: '' }), []],
      [json({ type: 'Placed', data: '' }), /^schema_mismatch: the payload data is empty/],
      [
        json({ type: 'Placed', data: null, data_base64: text({ id: 7, city: 'York' }).toString('base64') }),
        [YORK],
      ],
    ],
  },

  'Avro inside Avro': {
    files: { 'envelope.avsc': ENVELOPE, 'placed.avsc': PLACED, 'paid.avsc': PAID },
    map: `SCHEMAS '*.avsc' TYPE BY type PAYLOAD payload; TABLE t (id BIGINT, city STRING, last INT, eventId STRING, whole JSON);
      FROM * EMIT eventId = $envelope.id, whole = $payload;`,
    messages(register) {
      const { id } = register('outer', ENVELOPE);
      const newer = record('Placed', { added: 'int', id: 'long', city: 'string' });
      const inner = register('inner', newer).id;
      const message = (type, payload) => ({ value: framed(id, avro(ENVELOPE, { id: 'e1', type, payload })) });
      return [
        [message('Placed', PLACED_BODY), [{ ...YORK, eventId: 'e1' }]],
        [message('Placed', framed(inner, avro(newer, { added: 1, id: 7, city: 'York' }))), [YORK]],
        [message('Placed', singleObject(PLACED, PLACED_BODY)), [YORK]],
        [message('Placed', text({ id: 7, city: 'York' })), [YORK]],
        // This body begins with four zeros, as a prefix does.
        [message('Paid', PAID_BODY), [{ _type: 'Paid', id: 0n, last: 3 }]],
        [json({ id: 'e1', type: 'Placed', payload: PLACED_BODY.toString('base64') }), [YORK]],
        [
          message('Placed', PLACED_BODY.subarray(0, 3)),
          /^undecodable: .*ends too soon \(in the payload payload\)$/,
        ],
        [message('Placed', framed(99, PLACED_BODY)), /^unknown_schema: .*99 \(in the payload payload\)$/],
        [message('Sent', PLACED_BODY), /^unknown_type/],
        [message('Placed', null), /^schema_mismatch: the payload payload is null/],
        [{ value: framed(id, hex('02')) }, /^undecodable: .*\(in the envelope\)$/],
      ];
    },
  },

  'a list of records in a bare envelope': {
    files: {
      'batch.avsc': record('Batch', { sender: 'string', events: { type: 'array', items: [PLACED, PAID] } }),
    },
    map: `SCHEMAS '*.avsc' FORMAT AVRO PAYLOAD events; TABLE t (id BIGINT, city STRING, sender STRING); FROM * EMIT ...;`,
    messages: () => [
      [
        {
          value: Buffer.concat([
            encodeAvro('string', 'till'),
            hex('04 00'),
            PLACED_BODY,
            hex('02'),
            PAID_BODY,
            hex('00'),
          ]),
        },
        [
          { ...YORK, sender: 'till' },
          { _type: 'Paid', _index: 1 },
        ],
      ],
      [{ value: hex('02') }, /^undecodable/],
    ],
  },

  'a Protobuf envelope': {
    files: { 'shop.proto': SHOP_PROTO },
    map: `SCHEMAS '*.proto' FORMAT PROTOBUF TYPE BY type PAYLOAD data; TABLE t (id BIGINT, city STRING, eventId STRING);
      FROM * EMIT eventId = $envelope.id;`,
    messages: () => [
      [{ value: protoEnvelope('Placed', piece(0x1a, PROTO_PLACED)) }, [{ ...YORK, eventId: 'e1' }]],
      [{ value: protoEnvelope('Placed', piece(0x22, text({ id: '7', city: 'York' }))) }, [YORK]],
      [{ value: protoEnvelope('com.shop.placed', protoAny('shop.Placed')) }, [YORK]],
      [{ value: protoEnvelope('Paid', piece(0x1a)) }, [{ _type: 'Paid', id: 0n }]],
      [
        { value: protoEnvelope('Paid', protoAny('shop.Placed')) },
        /^unknown_type: TYPE BY gives Paid, but the Any holds shop.Placed/,
      ],
      [{ value: protoEnvelope('Placed', protoAny('shop.Sent')) }, /^unknown_type: .*'shop.Sent'/],
      [{ value: protoEnvelope('Placed', hex('')) }, /^schema_mismatch: the payload data is null/],
      [
        { value: protoEnvelope('Placed', piece(0x1a, hex('08'))) },
        /^undecodable: .*\(in the payload data\)$/,
      ],
    ],
  },

  'CloudEvents in every mode': {
    files: { 'placed.avsc': PLACED },
    map: `SCHEMAS '*.avsc' TYPE BY $envelope.type PAYLOAD data; EVENT Placed AS 'shop.placed'; EVENT Opened AS 'shop.opened' ();
      EVENT * (id STRING NOT NULL, time TIMESTAMPTZ); TABLE t (id BIGINT, city STRING, eventId STRING, time TIMESTAMPTZ);
      FROM Opened EMIT id = NULL, eventId = id; FROM Placed EMIT eventId = $envelope.id;`,
    messages(register) {
      const attributes = { specversion: '1.0', type: 'shop.placed', id: 'e1', time: '1970-01-01T00:00:01Z' };
      const headers = Object.fromEntries(
        Object.entries(attributes).map(([name, value]) => [`ce_${name}`, value]),
      );
      const data = { id: 7, city: 'York', type: 'card' };
      const row = { ...YORK, eventId: 'e1', time: 1_000_000n };
      return [
        [json({ ...attributes, data }), [row]],
        [
          json({ ...attributes, data }, { ...headers, 'content-type': 'application/cloudevents+json' }),
          [row],
        ],
        [json({ ...attributes, data_base64: PLACED_BODY.toString('base64') }), [row]],
        [json(data, headers), [row]],
        [{ value: PLACED_BODY, headers: headersOf(headers) }, [row]],
        [{ value: framed(register('placed', PLACED).id, PLACED_BODY), headers: headersOf(headers) }, [row]],
        [
          json([
            { ...attributes, data },
            { ...attributes, type: 'shop.opened', id: 'e2' },
          ]),
          [row, { eventId: 'e2', _index: 1 }],
        ],
        [json('}'), /^undecodable/],
      ];
    },
  },

  "Kafka Connect's JSON under PAYLOAD": {
    map: `PAYLOAD payload; EVENT Row (${CONNECT_FIELDS}); TABLE t (${CONNECT_FIELDS}); FROM Row EMIT ...;`,
    messages: () => [
      [connect('B88='), [CONNECT_VALUES]],
      // These digits are base64 too.
      [connect('1234'), [{ price: -2658824n }]],
      [connect('*'), /^schema_mismatch: field price is not the base64 of a decimal/],
      [json(''), /^undecodable/],
    ],
  },

  "Kafka Connect's JSON as a STRUCT": {
    map: `; EVENT Row (payload STRUCT(${CONNECT_FIELDS})); TABLE t (${CONNECT_FIELDS}); FROM Row EMIT ...payload;`,
    messages: () => [
      [json({ payload: { price: '12.34' } }), [{ price: 1234n }]],
      [connect('B88='), [CONNECT_VALUES]],
      [connect('1234'), [{ price: -2658824n }]],
      [json(''), /^undecodable/],
    ],
  },

  "Debezium's types in Avro": {
    files: { 'change.avsc': DEBEZIUM_CHANGE },
    map: `SCHEMAS '*.avsc'; TABLE t (micros BIGINT, rounded DECIMAL(9,1),
      after STRUCT(made TIMESTAMP, day DATE, zoned TIMESTAMPTZ, iso DATE, weights DECIMAL(9,3)[], price DECIMAL(38,2)));
      FROM Change EMIT micros = after.made, rounded = CAST(after.price AS DECIMAL(9,1));`,
    messages(register) {
      const inMillis = changeOf(rowWith(debezium('long', 'Timestamp')));
      const asClock = changeOf(rowWith(debezium('long', 'MicroTime')));
      const message = (schema, after) => ({
        value: framed(register(inText(schema), schema).id, avro(schema, { op: 'c', after })),
      });
      const after = {
        made: 5000n,
        day: 19782,
        zoned: 1709214300000000n,
        iso: 19782,
        weights: [12345n],
        price: 1999n,
      };
      return [
        [message(DEBEZIUM_CHANGE, rowOf(5000)), [{ after, micros: 5000n, rounded: 200n }]],
        [message(inMillis, rowOf(5)), [{ after, micros: 5000n }]],
        [message(DEBEZIUM_CHANGE, null), [{ after: null }]],
        [
          message(asClock, rowOf(5)),
          /^schema_mismatch: field after.made was written as io.debezium.time.MicroTime, but/,
        ],
        [message(DEBEZIUM_CHANGE, rowOf(5, 4)), /^mapping_failed: .*a decimal of scale 4 does not fit/],
        [json(''), /^undecodable/],
      ];
    },
  },

  "Avro's single-object encoding": {
    files: { 'placed.v1.avsc': PLACED, 'placed.v2.avsc': record('Placed', { id: 'long' }) },
    map: `SCHEMAS '*.avsc'; TABLE t (id BIGINT, city STRING); FROM * EMIT ...;`,
    messages: () => [
      [{ value: singleObject(PLACED, PLACED_BODY) }, [YORK]],
      [
        { value: singleObject(PAID, PAID_BODY) },
        /^unknown_schema: no Avro schema of source s has the fingerprint 0{16}/,
      ],
      [{ value: singleObject(PLACED, PAID_BODY) }, /^undecodable/],
    ],
  },
};
