// Turns what DuckDB says of a file it wrote into Iceberg's column statistics.
import { parseDate, parseDecimal, parseTime, parseTimestampTz } from '../../functions/conversions.ts';
import { quoteName } from '../../model/duckdb-sql.ts';
import type { Value } from '../../model/values.ts';
import type { ColumnStats, FieldIds } from '../../warehouse/store.ts';
import type { Column } from './column.ts';

/** By the column's quoted path, then by the statistic's name. */
export type ReportedStats = Record<string, Record<string, string>>;

/** Null where there is no bound to trust: a missing one only costs a reader its short cut. */
function boundOf({ type }: Column, text: string | undefined): Value {
  if (text === undefined) return null;
  switch (type.kind) {
    case 'boolean':
      return text === '1';
    case 'int':
      return Number(text);
    case 'bigint':
      return BigInt(text);
    case 'float':
    case 'double':
      if (!Number.isFinite(Number(text))) return null;
      return type.kind === 'float' ? Math.fround(Number(text)) : Number(text);
    case 'decimal':
      return parseDecimal(text, type.precision, type.scale);
    case 'string':
    case 'uuid':
      return text;
    case 'date':
      return parseDate(text);
    case 'time':
      return parseTime(text);
    case 'timestamp':
    case 'timestamptz':
      return parseTimestampTz(text);
    default:
      return null;
  }
}

/** DuckDB gives no bounds for an enum, and discriminators are what most queries filter on. */
export function symbolBounds(column: Column, rows: Int32Array): [Value, Value] {
  const seen = new Uint8Array(column.symbols.length);
  for (let i = 0; i < rows.length; i++) if (column.isValid(rows[i]!)) seen[column.i32[rows[i]!]!] = 1;
  const symbols = column.symbols
    .filter((_, code) => seen[code])
    .sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return [symbols[0] ?? null, symbols.at(-1) ?? null];
}

export function columnStats(
  columns: Column[],
  fieldIds: FieldIds[],
  rowCount: number,
  reported: ReportedStats,
  boundsOfEnum: (column: Column) => [Value, Value] = () => [null, null],
): ColumnStats[] {
  const visit = (column: Column, siblings: FieldIds[], parent: string, repeated: boolean): ColumnStats[] => {
    const ids = siblings.find(({ name }) => name === column.name)!;
    const path = parent + quoteName(column.name);
    const { kind } = column.type;
    if (column.children.length > 0) {
      const children = kind === 'map' ? column.children[0]!.children : column.children;
      return children.flatMap((child) =>
        visit(child, ids.children, `${path}.`, repeated || kind !== 'struct'),
      );
    }
    const stats = reported[path];
    const size = { fieldId: ids.id, sizeBytes: Number(stats?.column_size_bytes ?? 0) };
    if (repeated || !stats) return [size];
    const [lower, upper] =
      kind === 'enum' ? boundsOfEnum(column) : [boundOf(column, stats.min), boundOf(column, stats.max)];
    const bounded = lower !== null && upper !== null && stats.has_nan !== 'true';
    return [
      {
        ...size,
        valueCount: rowCount,
        ...('null_count' in stats && { nullCount: Number(stats.null_count) }),
        ...(bounded && { lower, upper }),
      },
    ];
  };
  return columns.flatMap((column) => visit(column, fieldIds, '', false));
}
