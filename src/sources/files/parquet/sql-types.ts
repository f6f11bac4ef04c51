// The SQL types that hold a Parquet file's columns exactly.
import { DuckDBTypeId } from '@duckdb/node-api';
import { decimal, isNested, JSON_TYPE, MAX_PRECISION } from '../../../model/sql-types.ts';
import type { SqlType } from '../../../model/types.ts';
import type { ColumnType } from './columns.ts';

const {
  BOOLEAN,
  TINYINT,
  SMALLINT,
  INTEGER,
  UTINYINT,
  USMALLINT,
  UINTEGER,
  BIGINT,
  FLOAT,
  DOUBLE,
  BLOB,
  VARCHAR,
} = DuckDBTypeId;

const KINDS = new Map<DuckDBTypeId, SqlType>([
  [BOOLEAN, { kind: 'boolean' }],
  ...[TINYINT, SMALLINT, INTEGER, UTINYINT, USMALLINT].map((id): [DuckDBTypeId, SqlType] => [
    id,
    { kind: 'int' },
  ]),
  [UINTEGER, { kind: 'bigint' }],
  [BIGINT, { kind: 'bigint' }],
  [DuckDBTypeId.UBIGINT, decimal(20, 0)],
  [FLOAT, { kind: 'float' }],
  [DOUBLE, { kind: 'double' }],
  [BLOB, { kind: 'bytes' }],
  [VARCHAR, { kind: 'string' }],
  [DuckDBTypeId.DATE, { kind: 'date' }],
]);

function leafType({ annotation, typeId }: ColumnType & { kind: 'leaf' }): SqlType {
  switch (annotation?.kind) {
    case 'decimal':
      return annotation.scale > MAX_PRECISION
        ? JSON_TYPE
        : decimal(Math.min(annotation.precision, MAX_PRECISION), annotation.scale);
    case 'timestamp':
      return { kind: annotation.isUtc ? 'timestamptz' : 'timestamp' };
    case 'time':
    case 'uuid':
    case 'json':
    case 'string':
      return { kind: annotation.kind };
    case 'int96':
      return { kind: 'timestamptz' };
    default:
      return KINDS.get(typeId) ?? JSON_TYPE;
  }
}

export function sqlTypeOf(type: ColumnType): SqlType {
  if (type.kind === 'leaf') return leafType(type);
  if (type.kind === 'list') return { kind: 'list', element: sqlTypeOf(type.item), elementNullable: true };
  if (type.kind === 'struct')
    return {
      kind: 'struct',
      fields: type.members.map(([name, member]) => ({ name, type: sqlTypeOf(member), nullable: true })),
    };
  const key = sqlTypeOf(type.key);
  return isNested(key) ? JSON_TYPE : { kind: 'map', key, value: sqlTypeOf(type.item), valueNullable: true };
}
