// Maps Avro types to SQL types.
import { MAX_PRECISION } from '../../model/sql-types.ts';
import type { Field, SqlType, TimeUnit } from '../../model/types.ts';
import { SchemaError, limitPassed } from '../schema-error.ts';
import { defaultValueOf } from './defaults.ts';
import type { AvroLogical, AvroRecord, AvroType } from './schema.ts';

/** Leaves 20 digits before the point, as many as any 64-bit number has. */
const MAX_NARROWED_SCALE = 18;

interface Expansion {
  /** The records being expanded. To meet one of them again is recursion. */
  open: Set<AvroRecord>;
  fieldCount: number;
}

/** A union of several types becomes JSON, and so does a record inside itself. Throws SchemaError past the limits. */
export function sqlTypeOf(type: AvroType): { type: SqlType; nullable: boolean } {
  return expand(type, { open: new Set(), fieldCount: 0 }, 0);
}

/** A default that does not fit its field's type counts as none. Throws SchemaError past the limits. */
export function fieldsOf(record: AvroRecord): Field[] {
  return expandFields(record, { open: new Set(), fieldCount: 0 }, 0);
}

function expand(type: AvroType, expansion: Expansion, depth: number): { type: SqlType; nullable: boolean } {
  const branches = type.kind === 'union' ? type.branches : [type];
  const present = branches.filter((branch) => branch.kind !== 'null');
  return {
    type: present.length === 1 ? expandPresent(present[0]!, expansion, depth) : { kind: 'json' },
    nullable: present.length < branches.length,
  };
}

function expandPresent(type: AvroType, expansion: Expansion, depth: number): SqlType {
  const problem = limitPassed(depth, expansion.fieldCount, 'record');
  if (problem) throw new SchemaError(`${[...expansion.open][0]?.fullName ?? 'the schema'} ${problem}`);
  const logical = 'logical' in type && type.logical !== undefined ? logicalSqlType(type.logical) : undefined;
  if (logical !== undefined) return logical;
  const meaning = 'means' in type && { means: type.means };
  switch (type.kind) {
    case 'null':
    case 'union':
      return { kind: 'json' };
    case 'long':
      return { kind: 'bigint', ...meaning };
    case 'fixed':
      return { kind: 'bytes' };
    case 'enum':
      return {
        kind: 'enum',
        symbols: type.symbols,
        ...(type.default !== undefined && { fallback: type.default }),
      };
    case 'array': {
      const element = expand(type.items, expansion, depth + 1);
      return { kind: 'list', element: element.type, elementNullable: element.nullable };
    }
    case 'map': {
      const value = expand(type.values, expansion, depth + 1);
      return { kind: 'map', key: { kind: 'string' }, value: value.type, valueNullable: value.nullable };
    }
    case 'record':
      if (expansion.open.has(type)) return { kind: 'json' };
      return { kind: 'struct', fields: expandFields(type, expansion, depth), ...meaning };
    default:
      return { kind: type.kind, ...meaning };
  }
}

function expandFields(record: AvroRecord, expansion: Expansion, depth: number): Field[] {
  expansion.open.add(record);
  expansion.fieldCount += record.fields.length;
  const fields = record.fields.map(({ name, type, aliases, doc, default: written }) => {
    const field: Field = { name, ...expand(type, expansion, depth + 1) };
    const value = written === undefined ? undefined : defaultValueOf(written, field);
    if (aliases.length > 0) field.aliases = aliases;
    if (value !== undefined) field.default = value;
    if (doc !== undefined) field.doc = doc;
    return field;
  });
  expansion.open.delete(record);
  return fields;
}

function logicalSqlType(logical: AvroLogical): SqlType | undefined {
  const wireUnit = logical.name.slice(logical.name.lastIndexOf('-') + 1) as TimeUnit;
  switch (logical.name) {
    case 'decimal': {
      // Kafka Connect declares 64 digits when it does not know the precision. SQL has at most 38, but most values fit.
      const { precision, scale } = logical;
      if (precision > MAX_PRECISION && scale > MAX_NARROWED_SCALE) return undefined;
      return { kind: 'decimal', precision: Math.min(precision, MAX_PRECISION), scale };
    }
    case 'uuid':
    case 'date':
      return { kind: logical.name };
    case 'time-millis':
    case 'time-micros':
      return { kind: 'time', wireUnit };
    default:
      return { kind: logical.name.startsWith('local-') ? 'timestamp' : 'timestamptz', wireUnit };
  }
}
