// Describes a table for `/v1/tables`, from its metadata alone. No data file is read.
import { sum } from '../base/collections.ts';
import { duckdbType } from '../base/duckdb-sql.ts';
import { ORIGIN_COLUMNS, rejectedFrom } from '../model/stored-columns.ts';
import { isTimestamp, type Field } from '../model/types.ts';
import { timestampText } from '../query/results/times.ts';
import type { StoredColumn } from '../tables/definition.ts';
import { queried } from '../tables/parquet-scan.ts';
import type { TableSnapshot } from '../tables/read.ts';
import { remainingRows } from '../tables/snapshot-files.ts';

/** A stored table, or one that only the mappings declare, which lacks the snapshot's other fields. */
export type KnownTable = Pick<TableSnapshot, 'name' | 'columns' | 'owner' | 'comment'> &
  Partial<TableSnapshot>;

export interface ColumnDescription {
  name: string;
  /** The type as a query's result names it. */
  type: string;
  nullable: boolean;
  comment: string | null;
  role?: 'value' | 'discriminator' | 'block' | 'origin';
  symbols?: string[];
  fields?: ColumnDescription[];
}

export interface TableDescription {
  name: string;
  url: string;
  owner: string | null;
  comment: string | null;
  /** For a rejects table, the name of the table that it belongs to. */
  rejectsOf: string | null;
  written: boolean;
  rows: number;
  files: number;
  sizeBytes: number;
  freshness: {
    committedAt: string | null;
    timeColumn: string | null;
    oldest: string | null;
    newest: string | null;
  };
  /** The period of RETAIN, and the column that it goes by. */
  retain: { days: number; column: string } | null;
  columns: ColumnDescription[];
  discriminators: { name: string; symbols: string[] }[];
  blocks: {
    name: string;
    when: { discriminator: string; symbols: string[] }[];
    fields: ColumnDescription[];
  }[];
}

function describeField({ name, type, nullable, doc }: Field): ColumnDescription {
  return {
    name,
    type: duckdbType(queried(type)),
    nullable,
    comment: doc ?? null,
    ...(type.kind === 'enum' && { symbols: type.symbols }),
    ...(type.kind === 'struct' && { fields: type.fields.map(describeField) }),
  };
}

/**
 * The timestamp column that partitions the table, or else the first one. Every table has at least Kafka's timestamp.
 */
function timeColumnOf({ columns, partitionColumns = [] }: KnownTable): StoredColumn | undefined {
  const times = columns.filter(({ type }) => isTimestamp(type));
  return times.find(({ name }) => partitionColumns.includes(name)) ?? times[0];
}

function freshnessOf(table: KnownTable): TableDescription['freshness'] {
  const { files = [], fieldIds = [], committedAtMs } = table;
  const timeColumn = timeColumnOf(table)?.name ?? null;
  const id = fieldIds.find(({ name }) => name === timeColumn)?.id;
  let oldest: bigint | undefined;
  let newest: bigint | undefined;
  for (const { columns } of files) {
    const { lower, upper } = columns.find(({ fieldId }) => fieldId === id) ?? {};
    if (typeof lower === 'bigint' && (oldest === undefined || lower < oldest)) oldest = lower;
    if (typeof upper === 'bigint' && (newest === undefined || upper > newest)) newest = upper;
  }
  const text = (micros: bigint | undefined): string | null =>
    micros === undefined ? null : timestampText(micros, 6);
  const committed = committedAtMs === undefined ? undefined : BigInt(committedAtMs) * 1000n;
  return { committedAt: text(committed), timeColumn, oldest: text(oldest), newest: text(newest) };
}

export function describeTable(table: KnownTable): TableDescription {
  const { name, columns, files = [] } = table;
  const described = columns.map((column): ColumnDescription => {
    const isOrigin = ORIGIN_COLUMNS.some((origin) => origin.name === column.name);
    return { ...describeField(column), role: isOrigin ? 'origin' : (column.role ?? 'value') };
  });
  return {
    name,
    url: `/v1/tables/${encodeURIComponent(name)}`,
    owner: table.owner ?? null,
    comment: table.comment ?? null,
    rejectsOf: rejectedFrom(name) ?? null,
    written: table.version !== undefined,
    rows: remainingRows(files),
    files: files.length,
    sizeBytes: sum(files, (file) => file.sizeBytes),
    freshness: freshnessOf(table),
    retain: table.retain ?? null,
    columns: described,
    discriminators: described.flatMap(({ name, role, symbols = [] }) =>
      role === 'discriminator' ? [{ name, symbols }] : [],
    ),
    blocks: columns.flatMap(({ name, role, when = [] }, index) =>
      role === 'block' ? [{ name, when, fields: described[index]!.fields ?? [] }] : [],
    ),
  };
}
