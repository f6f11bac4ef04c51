import type { Value } from './values.ts';

export type ScalarKind =
  | 'boolean'
  | 'int'
  | 'bigint'
  | 'float'
  | 'double'
  | 'string'
  | 'bytes'
  | 'date'
  | 'uuid'
  | 'json'
  // The last two occur only inside expressions. `null` is the type of a bare NULL.
  | 'interval'
  | 'null';

export type TimeUnit = 'millis' | 'micros' | 'nanos';

interface Annotated {
  /** What a value stands for, where Kafka Connect's name for its type says so. `sameType` ignores it. */
  means?: Meaning;
}

/** `scale` is that of a decimal's bytes. Without it, the value is a struct that has its own. */
export interface Meaning {
  name: string;
  type: SqlType;
  scale?: number;
}

export interface ScalarType extends Annotated {
  kind: ScalarKind;
}

export interface TimeType {
  kind: 'time' | 'timestamp' | 'timestamptz';
  /** The unit of a bare number in a message, if the producer's schema gives one. `sameType` ignores it. */
  wireUnit?: TimeUnit;
}

export interface DecimalType {
  kind: 'decimal';
  precision: number;
  scale: number;
}

export interface EnumType {
  kind: 'enum';
  symbols: string[];
  /** The symbol to use for one that a newer producer has added. `sameType` ignores it. */
  fallback?: string;
}

export interface StructType extends Annotated {
  kind: 'struct';
  fields: Field[];
}

export interface ListType {
  kind: 'list';
  element: SqlType;
  elementNullable: boolean;
}

export interface MapType {
  kind: 'map';
  key: SqlType;
  value: SqlType;
  valueNullable: boolean;
}

export type SqlType = ScalarType | TimeType | DecimalType | EnumType | StructType | ListType | MapType;

/** A member of a struct, an event or a table. */
export interface Field {
  name: string;
  type: SqlType;
  nullable: boolean;
  /** Earlier names: Avro aliases, or a column's WAS. */
  aliases?: string[];
  /** Used when a message lacks the field. */
  default?: Value;
  /** Why a message that lacks the field is rejected, where the default that it was given cannot be read. */
  badDefault?: string;
  doc?: string;
  /** Protobuf's field number, which stays the same when the field is renamed. */
  tag?: number;
  /** The Protobuf oneof that it is a member of. */
  oneof?: string;
}

const PLAIN_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;

function memberName(name: string): string {
  return PLAIN_NAME.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** The type as a message names it. */
export function typeName(type: SqlType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'enum':
      return `ENUM(${type.symbols.map(memberName).join(', ')})`;
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${memberName(field.name)} ${typeName(field.type)}`).join(', ')})`;
    case 'list':
      return `${typeName(type.element)}[]`;
    case 'map':
      return `MAP(${typeName(type.key)}, ${typeName(type.value)})`;
    default:
      return type.kind.toUpperCase();
  }
}

/** Whether two types hold the same values, nullability aside. */
export function sameType(a: SqlType, b: SqlType): boolean {
  return a === b || typeName(a) === typeName(b);
}

/** Whether the type is a timestamp, with or without a time zone. */
export function isTimestamp({ kind }: SqlType): boolean {
  return kind === 'timestamp' || kind === 'timestamptz';
}

export function meaningOf(type: SqlType): Meaning | undefined {
  return 'means' in type ? type.means : undefined;
}

/** Converts a count of the unit to microseconds. Nanoseconds are rounded down. */
export function toMicros(count: bigint, unit: TimeUnit): bigint {
  if (unit === 'micros') return count;
  return unit === 'millis' ? count * 1000n : (count - (count < 0n ? 999n : 0n)) / 1000n;
}

/** The fields of a struct, or of the structs in a list. */
export function structFields(type: SqlType): Field[] {
  if (type.kind === 'list') return structFields(type.element);
  return type.kind === 'struct' ? type.fields : [];
}

/** Like `structFields`, but also steps through a map's values, as the path of a column does. */
export function membersWithin(type: SqlType): Field[] {
  if (type.kind === 'list') return membersWithin(type.element);
  if (type.kind === 'map') return membersWithin(type.value);
  return type.kind === 'struct' ? type.fields : [];
}

export function fieldAt(fields: Field[], [first, ...rest]: string[]): Field | undefined {
  const field = fields.find(({ name }) => name === first);
  return field && rest.length > 0 ? fieldAt(membersWithin(field.type), rest) : field;
}

/** The path of each innermost field. */
export function leafPaths(fields: Field[]): string[][] {
  return fields.flatMap(({ name, type }) => {
    const members = membersWithin(type);
    return members.length === 0 ? [[name]] : leafPaths(members).map((path) => [name, ...path]);
  });
}
