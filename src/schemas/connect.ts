// The logical types of Kafka Connect and Debezium. Their names are in an Avro schema's `connect.name`, and in the
// schema that Connect's JSON carries with it.
import { decimal, MAX_PRECISION } from '../model/sql-types.ts';
import type { Meaning, SqlType } from '../model/types.ts';

const DECIMAL = 'org.apache.kafka.connect.data.Decimal';

/** Year, Interval and the durations of `io.debezium.time` are left out, since they are the number or text that they hold. */
const TYPES = new Map<string, SqlType>([
  ['org.apache.kafka.connect.data.Date', { kind: 'date' }],
  ['org.apache.kafka.connect.data.Time', { kind: 'time', wireUnit: 'millis' }],
  ['org.apache.kafka.connect.data.Timestamp', { kind: 'timestamptz', wireUnit: 'millis' }],
  ['io.debezium.time.Date', { kind: 'date' }],
  ['io.debezium.time.Time', { kind: 'time', wireUnit: 'millis' }],
  ['io.debezium.time.MicroTime', { kind: 'time', wireUnit: 'micros' }],
  ['io.debezium.time.NanoTime', { kind: 'time', wireUnit: 'nanos' }],
  ['io.debezium.time.Timestamp', { kind: 'timestamp', wireUnit: 'millis' }],
  ['io.debezium.time.MicroTimestamp', { kind: 'timestamp', wireUnit: 'micros' }],
  ['io.debezium.time.NanoTimestamp', { kind: 'timestamp', wireUnit: 'nanos' }],
  // These are text. Debezium writes all of them at UTC.
  ['io.debezium.time.IsoDate', { kind: 'date' }],
  ['io.debezium.time.IsoTime', { kind: 'time' }],
  ['io.debezium.time.IsoTimestamp', { kind: 'timestamp' }],
  ['io.debezium.time.ZonedTime', { kind: 'time' }],
  ['io.debezium.time.ZonedTimestamp', { kind: 'timestamptz' }],
  ['io.debezium.data.Uuid', { kind: 'uuid' }],
  // This leaves 20 digits before the point, as many as any 64-bit number has.
  ['io.debezium.data.VariableScaleDecimal', decimal(MAX_PRECISION, 18)],
]);

/** `parameter` looks one of the type's parameters up. Undefined for a name that stands for no other type. */
export function connectMeaning(name: unknown, parameter: (name: string) => unknown): Meaning | undefined {
  if (typeof name !== 'string') return undefined;
  const type = TYPES.get(name);
  if (name !== DECIMAL) return type && { name, type };
  const scale = Number(parameter('scale'));
  if (!Number.isInteger(scale)) return undefined;
  const places = Math.min(Math.max(scale, 0), MAX_PRECISION);
  const declared = Number(parameter('connect.decimal.precision')) - Math.min(scale, 0);
  const precision = declared >= Math.max(places, 1) && declared < MAX_PRECISION ? declared : MAX_PRECISION;
  return { name, type: decimal(precision, places), scale };
}
