// PostgreSQL's types, and which of them stands for each of DuckDB's.
export const POSTGRES_TYPES = {
  bool: { oid: 16, arrayOid: 1000, bytes: 1, category: 'B', sql: 'boolean', duckdb: 'BOOLEAN' },
  bytea: { oid: 17, arrayOid: 1001, bytes: -1, category: 'U', sql: 'bytea', duckdb: 'BLOB' },
  name: { oid: 19, arrayOid: 1003, bytes: 64, category: 'S', sql: 'name', duckdb: 'VARCHAR' },
  int8: { oid: 20, arrayOid: 1016, bytes: 8, category: 'N', sql: 'bigint', duckdb: 'BIGINT' },
  int2: { oid: 21, arrayOid: 1005, bytes: 2, category: 'N', sql: 'smallint', duckdb: 'SMALLINT' },
  int4: { oid: 23, arrayOid: 1007, bytes: 4, category: 'N', sql: 'integer', duckdb: 'INTEGER' },
  text: { oid: 25, arrayOid: 1009, bytes: -1, category: 'S', sql: 'text', duckdb: 'VARCHAR' },
  oid: { oid: 26, arrayOid: 1028, bytes: 4, category: 'N', sql: 'oid', duckdb: 'BIGINT' },
  json: { oid: 114, arrayOid: 199, bytes: -1, category: 'U', sql: 'json', duckdb: 'VARCHAR' },
  float4: { oid: 700, arrayOid: 1021, bytes: 4, category: 'N', sql: 'real', duckdb: 'FLOAT' },
  float8: { oid: 701, arrayOid: 1022, bytes: 8, category: 'N', sql: 'double precision', duckdb: 'DOUBLE' },
  bpchar: { oid: 1042, arrayOid: 1014, bytes: -1, category: 'S', sql: 'character', duckdb: 'VARCHAR' },
  varchar: {
    oid: 1043,
    arrayOid: 1015,
    bytes: -1,
    category: 'S',
    sql: 'character varying',
    duckdb: 'VARCHAR',
  },
  date: { oid: 1082, arrayOid: 1182, bytes: 4, category: 'D', sql: 'date', duckdb: 'DATE' },
  time: { oid: 1083, arrayOid: 1183, bytes: 8, category: 'D', sql: 'time without time zone', duckdb: 'TIME' },
  timestamp: {
    oid: 1114,
    arrayOid: 1115,
    bytes: 8,
    category: 'D',
    sql: 'timestamp without time zone',
    duckdb: 'TIMESTAMP',
  },
  timestamptz: {
    oid: 1184,
    arrayOid: 1185,
    bytes: 8,
    category: 'D',
    sql: 'timestamp with time zone',
    duckdb: 'TIMESTAMPTZ',
  },
  interval: { oid: 1186, arrayOid: 1187, bytes: 16, category: 'T', sql: 'interval', duckdb: 'INTERVAL' },
  numeric: { oid: 1700, arrayOid: 1231, bytes: -1, category: 'N', sql: 'numeric', duckdb: 'DECIMAL(38,0)' },
  uuid: { oid: 2950, arrayOid: 2951, bytes: 16, category: 'U', sql: 'uuid', duckdb: 'UUID' },
} as const;

export type PostgresType = keyof typeof POSTGRES_TYPES;

/** The first that matches is taken. What none matches is text, as a time in nanoseconds is, so that no digit is lost. */
const BY_DUCKDB_TYPE: [RegExp, PostgresType][] = [
  [/\]$|^(?:JSON|VARIANT)$|^(?:STRUCT|MAP|UNION|TUPLE)\(/, 'json'],
  [/^BOOLEAN$/, 'bool'],
  [/^(?:U?TINYINT|SMALLINT)$/, 'int2'],
  [/^(?:USMALLINT|INTEGER)$/, 'int4'],
  [/^(?:UINTEGER|BIGINT)$/, 'int8'],
  [/^(?:UBIGINT|U?HUGEINT|BIGNUM)$|^DECIMAL\(/, 'numeric'],
  [/^FLOAT$/, 'float4'],
  [/^DOUBLE$/, 'float8'],
  [/^BLOB$/, 'bytea'],
  [/^DATE$/, 'date'],
  [/^TIME$/, 'time'],
  [/^TIMESTAMP(?:_S|_MS)?$/, 'timestamp'],
  [/^TIMESTAMP(?:TZ| WITH TIME ZONE)$/, 'timestamptz'],
  [/^INTERVAL$/, 'interval'],
  [/^UUID$/, 'uuid'],
];

export function postgresTypeOf(duckdbType: string): PostgresType {
  return BY_DUCKDB_TYPE.find(([pattern]) => pattern.test(duckdbType))?.[1] ?? 'text';
}

/** A decimal's digits, as PostgreSQL packs them. Any other type has none, which is -1. */
export function modifierOf(duckdbType: string): number {
  const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)$/.exec(duckdbType) ?? [];
  return precision === undefined ? -1 : Number(precision) * 65_536 + Number(scale) + 4;
}
