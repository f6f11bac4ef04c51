// The ride example in each wire format, and with ten computed columns.
import protobuf from 'protobufjs';
import { rideSchemas } from '../../scripts/ride-avro.js';
import { rideEvents, rideJson } from '../../scripts/ride-events.js';
import { addToChecksum, CHECKSUM_SQL } from '../checksum.js';
import { rideMap } from '../ride-map.js';
import { avroEncoder, avroFiles, framePrefix } from './framing.js';

const SCHEMAS = rideSchemas();
const PROTO_TYPES = { int: 'int32', long: 'int64' };

/** All but the last apply to every event. */
const COMPUTED = [
  ['state', 'STRING', "upper(split_part(cityId, '-', 2))"],
  ['city', 'STRING', "replace(substring(cityId, 7), '-', ' ')"],
  ['driverKey', 'STRING', "cityId || '/' || driverId"],
  ['shortRideId', 'STRING', "regexp_extract(rideId, '^ride-([0-9a-f]{8})', 1)"],
  [
    'region',
    'STRING',
    "CASE WHEN cityId LIKE 'us-ca-%' OR cityId LIKE 'us-wa-%' THEN 'west' " +
      "WHEN cityId IN ('us-il-chicago', 'us-la-new-orleans') THEN 'central' ELSE 'east' END",
  ],
  ['driverNumber', 'INT', 'CAST(driverId AS INT)'],
  ['eventDate', 'DATE', 'CAST(epoch_ms(timestamp) AS DATE)'],
  ['eventHour', 'TIMESTAMPTZ', "date_trunc('hour', epoch_ms(timestamp))"],
  ['minuteOfDay', 'BIGINT', 'timestamp // 60000 % 1440'],
  ['farePerMinute', 'DOUBLE', 'round(fareAmount / nullif(durationMins, 0), 2)', 'DriverRideCompleted*'],
];

function protoOf({ name, namespace, fields }) {
  const lines = fields.map(({ name, type }, at) => `  ${PROTO_TYPES[type] ?? type} ${name} = ${at + 1};`);
  return `syntax = "proto3";\npackage ${namespace};\nmessage ${name} {\n${lines.join('\n')}\n}\n`;
}

function protoEncoder(registry) {
  const writers = new Map(
    SCHEMAS.map((schema) => {
      const text = protoOf(schema);
      const { id } = registry.register(`proto.${schema.name}`, text, { schemaType: 'PROTOBUF' });
      // The zero is the index of the file's first message.
      const prefix = Buffer.concat([framePrefix(id), Buffer.of(0)]);
      return [schema.name, { prefix, type: protobuf.parse(text).root.lookupType(schema.name) }];
    }),
  );
  return (event) => {
    const { prefix, type } = writers.get(event.type);
    return Buffer.concat([prefix, type.encode(event.fields).finish()]);
  };
}

const FEED = {
  table: 'driver_ride_activity',
  events: (eventsPerSecond) => rideEvents({ eventsPerSecond }),
  keyOf: ({ fields }) => fields.driverId,
  addToChecksum,
};

const avro = {
  feed: FEED,
  encoder: (registry) => avroEncoder(SCHEMAS, registry),
  map: rideMap,
  schemaFiles: avroFiles(SCHEMAS),
  sql: CHECKSUM_SQL,
};

function computedMap(topic) {
  const columns = COMPUTED.map(([name, type]) => `  ${name} ${type},\n`);
  const sets = COMPUTED.map(([name, , value, types = '*']) => `FOR ${types} SET ${name} = ${value};\n`);
  return avro.map(topic).replace(/^TABLE .*\n/m, (head) => head + columns.join('')) + sets.join('');
}

/** DuckDB computes each column again from the plain ones. A row that differs spoils the checksum. */
const WRONG_ROW_SQL = COMPUTED.map(
  ([name, , value]) => `${name} IS DISTINCT FROM (${value.replaceAll('timestamp', 'epoch_ms(eventTime)')})`,
).join(' OR ');

const common = { ...avro, against: 'avro' };

const ENVELOPE = {
  type: 'record',
  name: 'Envelope',
  fields: [
    { name: 'type', type: 'string' },
    { name: 'payload', type: 'bytes' },
  ],
};
const envelopedMap = (topic) =>
  avro.map(topic).replace('SOURCE rides', 'SOURCE rides TYPE BY type PAYLOAD payload');

function avroInAvro(registry) {
  const [inner, outer] = [SCHEMAS, [ENVELOPE]].map((schemas) => avroEncoder(schemas, registry));
  return (event) => outer({ type: ENVELOPE.name, fields: { type: event.type, payload: inner(event) } });
}

export const RIDE_SHAPES = {
  avro,
  json: {
    ...common,
    encoder: () => (event) => Buffer.from(JSON.stringify({ type: event.type, ...event.fields })),
    map: (topic) => avro.map(topic).replace('SOURCE rides', 'SOURCE rides TYPE BY type'),
  },
  'json-wrapped': { ...common, encoder: () => (event) => Buffer.from(rideJson(event)) },
  'json-in-json': {
    ...avro,
    against: 'json',
    encoder:
      () =>
      ({ type, fields }) =>
        Buffer.from(JSON.stringify({ type, payload: JSON.stringify(fields) })),
    map: envelopedMap,
  },
  'avro-in-avro': {
    ...common,
    encoder: avroInAvro,
    map: envelopedMap,
    schemaFiles: avroFiles([...SCHEMAS, ENVELOPE]),
  },
  protobuf: {
    ...common,
    encoder: protoEncoder,
    map: (topic) => avro.map(topic).replace('*.avsc', '*.proto'),
    schemaFiles: SCHEMAS.map((schema) => [`${schema.name}.proto`, protoOf(schema)]),
  },
  computed: { ...common, map: computedMap, sql: `${CHECKSUM_SQL} + count_if(${WRONG_ROW_SQL})` },
};
