// DuckDB as the judge of what an expression gives.
import { DuckDBInstance, DuckDBTypeId, type DuckDBType } from '@duckdb/node-api';
import type { SqlType } from '../../src/model/types.ts';
import type { Value } from '../../src/model/values.ts';

export async function openDuckDb() {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: '1',
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  });
  const connection = await instance.connect();
  // The optimiser drops parts that would fail, such as the sum in x + 1 > 5.
  await connection.run("SET TimeZone = 'UTC'; PRAGMA disable_optimizer");
  return {
    run: (sql: string) => connection.run(sql),
    /** The type of the first column, and every row in our own values. */
    async read(sql: string) {
      const result = await connection.runAndReadAll(sql);
      const types = result.columnTypes().map(typeFrom);
      return {
        types,
        rows: result.getRows().map((row) => row.map((value, i) => valueFrom(value, types[i]!))),
      };
    },
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

export type DuckDb = Awaited<ReturnType<typeof openDuckDb>>;

const KINDS: Record<string, string> = {
  INTEGER: 'int',
  VARCHAR: 'string',
  BLOB: 'bytes',
  TIMESTAMP_TZ: 'timestamptz',
  SQLNULL: 'null',
};

function typeFrom(type: DuckDBType): SqlType {
  switch (type.typeId) {
    case DuckDBTypeId.DECIMAL:
      return { kind: 'decimal', precision: type.width, scale: type.scale };
    case DuckDBTypeId.ENUM:
      return { kind: 'enum', symbols: [...type.values] };
    case DuckDBTypeId.LIST:
      return { kind: 'list', element: typeFrom(type.valueType), elementNullable: true };
    case DuckDBTypeId.MAP:
      return {
        kind: 'map',
        key: typeFrom(type.keyType),
        value: typeFrom(type.valueType),
        valueNullable: true,
      };
    case DuckDBTypeId.STRUCT:
      return {
        kind: 'struct',
        fields: type.entryNames.map((name, i) => ({
          name,
          type: typeFrom(type.entryTypes[i]!),
          nullable: true,
        })),
      };
    default: {
      const name = type.alias ?? DuckDBTypeId[type.typeId];
      return { kind: KINDS[name] ?? name.toLowerCase() } as SqlType;
    }
  }
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each type has a class of its own
function valueFrom(value: any, type: SqlType): Value {
  if (value === null || typeof value !== 'object') return value;
  switch (type.kind) {
    case 'decimal':
      return value.value;
    case 'bytes':
      return new Uint8Array(value.bytes);
    case 'date':
      return value.days;
    case 'interval':
      return { months: value.months, days: value.days, micros: value.micros };
    case 'uuid':
      return String(value);
    case 'list':
      return value.items.map((item: unknown) => valueFrom(item, type.element));
    case 'map':
      return new Map(
        value.entries.map((entry: Record<string, unknown>) => [
          valueFrom(entry.key, type.key),
          valueFrom(entry.value, type.value),
        ]),
      );
    case 'struct':
      return Object.fromEntries(
        type.fields.map((field) => [field.name, valueFrom(value.entries[field.name], field.type)]),
      );
    default:
      return value.micros;
  }
}
