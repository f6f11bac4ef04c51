// Reads one Avro scalar of the writer's type as the SQL type that the mappings were checked against.
import { parseUuid } from '../../compiler/functions/support/uuid.ts';
import { type SqlType, meaningOf, type Meaning, type TimeUnit } from '../../model/types.ts';
import type { Value } from '../../model/values.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import { sqlTypeOf } from '../../schemas/avro/to-sql.ts';
import { mismatch } from '../mismatch.ts';
import { checkedInt, fromText, checkedDays, microsOf, decimalOf } from '../wire-values.ts';
import type { AvroCursor } from './cursor.ts';

export type AvroReader = (cursor: AvroCursor) => Value;

function fromInteger(writer: AvroType, type: SqlType, path: string): AvroReader | undefined {
  const read =
    writer.kind === 'int' ? (cursor: AvroCursor) => cursor.int() : (cursor: AvroCursor) => cursor.long();
  const written = sqlTypeOf(writer).type;
  const plain = written.kind === 'int' || written.kind === 'bigint';
  switch (type.kind) {
    case 'int':
      return (cursor) => checkedInt(read(cursor), path);
    case 'bigint':
      return (cursor) => BigInt(read(cursor));
    case 'float':
      return (cursor) => Math.fround(Number(read(cursor)));
    case 'double':
      return (cursor) => Number(read(cursor));
    case 'date':
      return plain || written.kind === 'date'
        ? (cursor) => checkedDays(Number(read(cursor)), path)
        : undefined;
    case 'time':
    case 'timestamp':
    case 'timestamptz': {
      const alike = 'wireUnit' in written && (written.kind === 'time') === (type.kind === 'time');
      const unit = alike ? written.wireUnit : plain ? type.wireUnit : undefined;
      return unit && ((cursor) => microsOf(BigInt(read(cursor)), unit, type, path));
    }
    default:
      return undefined;
  }
}

function textReader(
  read: (cursor: AvroCursor) => string,
  type: SqlType,
  path: string,
): AvroReader | undefined {
  if (type.kind === 'string') return read;
  const convert = fromText(type, path);
  return convert && ((cursor) => convert(read(cursor)));
}

function fromBytes(writer: AvroType, type: SqlType, path: string): AvroReader | undefined {
  const size = writer.kind === 'fixed' ? writer.size : undefined;
  const read = (cursor: AvroCursor): Buffer => cursor.slice(size ?? cursor.int());
  const written = sqlTypeOf(writer).type;
  if (type.kind === 'bytes') return read;
  if (type.kind === 'decimal' && written.kind === 'decimal') {
    return (cursor) => decimalOf(read(cursor), written.scale, type, path);
  }
  if (written.kind === 'uuid' && size !== undefined) {
    return textReader((cursor) => parseUuid(read(cursor).toString('hex'))!, type, path);
  }
  return size === undefined && written.kind !== 'decimal'
    ? textReader((cursor) => cursor.string(path), type, path)
    : undefined;
}

const unitOf = ({ type }: Meaning): TimeUnit | undefined => ('wireUnit' in type ? type.wireUnit : undefined);
const NANOS: Record<TimeUnit, bigint> = { millis: 1_000_000n, micros: 1000n, nanos: 1n };

/** Whether Kafka Connect's names say that the writer's value and the project's stand for different things. */
export function meansOtherwise(writer: AvroType, type: SqlType): boolean {
  const written = 'means' in writer ? writer.means : undefined;
  const declared = meaningOf(type);
  return !!written && !!declared && (written.name !== declared.name || written.scale !== declared.scale);
}

/** Debezium changes a time's unit when its column's precision changes, and the Avro type may well stay a long. */
function inDeclaredUnit(written: Meaning, type: SqlType, path: string): AvroReader {
  const declared = meaningOf(type)!;
  const from = unitOf(written);
  const to = unitOf(declared);
  const spell = ({ name, scale }: Meaning): string =>
    scale === undefined ? name : `${name} of scale ${scale}`;
  const refuse = (): never =>
    mismatch(path, `was written as ${spell(written)}, but the project's schema has ${spell(declared)}`);
  if (!from || !to || (written.type.kind === 'time') !== (declared.type.kind === 'time')) return refuse;
  return (cursor) => {
    const nanos = BigInt(cursor.long()) * NANOS[from];
    const count = nanos / NANOS[to];
    if (nanos % NANOS[to] !== 0n || BigInt.asIntN(type.kind === 'int' ? 32 : 64, count) !== count) refuse();
    return type.kind === 'int' ? Number(count) : count;
  };
}

/** Undefined where the writer's type cannot be read as `type`. */
export function scalarReader(writer: AvroType, type: SqlType, path: string): AvroReader | undefined {
  if ('means' in writer && meansOtherwise(writer, type)) return inDeclaredUnit(writer.means!, type, path);
  switch (writer.kind) {
    case 'boolean':
      return type.kind === 'boolean' ? (cursor) => cursor.boolean() : undefined;
    case 'int':
    case 'long':
      return fromInteger(writer, type, path);
    case 'float':
      return type.kind === 'float' || type.kind === 'double' ? (cursor) => cursor.float() : undefined;
    case 'double':
      return type.kind === 'double' ? (cursor) => cursor.double() : undefined;
    case 'enum':
      return textReader((cursor) => writer.symbols[cursor.index(writer.symbols.length)]!, type, path);
    case 'string':
    case 'bytes':
    case 'fixed':
      return fromBytes(writer, type, path);
    default:
      return undefined;
  }
}
