import type { PartitionField } from '../../model/plan.ts';
import type { Value } from '../../model/values.ts';
import type { ColumnBatch } from './column-batch.ts';
import { scalarAt } from './column-values.ts';
import type { Column } from './column.ts';

export interface Partition {
  values: Value[];
  /** Ascending. */
  rows: Int32Array;
}

const HOUR_MICROS = 3_600_000_000;
/** The calendar repeats after 400 years, which brings any day within the range of a Date. */
const ERA_DAYS = 146_097;

function hourAt(column: Column, row: number): number {
  const micros = column.i32[row * 2 + 1]! * 2 ** 32 + (column.i32[row * 2]! >>> 0);
  if (Math.abs(micros) < 2 ** 52) return Math.floor(micros / HOUR_MICROS);
  const exact = column.view.getBigInt64(row * 8, true);
  const unit = BigInt(HOUR_MICROS);
  return Number(exact / unit) - (exact % unit < 0n ? 1 : 0);
}

function monthOf(day: number): number {
  const eras = Math.floor(day / ERA_DAYS);
  const date = new Date((day - eras * ERA_DAYS) * 86_400_000);
  return (eras * 400 + date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
}

/** Iceberg's transforms. */
function transformAt(column: Column, transform: PartitionField['transform'], row: number): Value {
  if (transform === 'identity') return scalarAt(column, row);
  if (!column.isValid(row)) return null;
  // An hour is an int, which wraps some 245,000 years from now in Java's Iceberg too.
  if (transform === 'hour') return hourAt(column, row) | 0;
  const day = column.type.kind === 'date' ? column.i32[row]! : Math.floor(hourAt(column, row) / 24);
  if (transform === 'day') return day;
  return transform === 'month' ? monthOf(day) : Math.floor(monthOf(day) / 12);
}

function split(
  { values, rows }: Partition,
  column: Column,
  transform: PartitionField['transform'],
): Partition[] {
  const groups = new Map<Value, { value: Value; size: number; rows?: Int32Array }>();
  const groupAt = (row: number): { size: number; rows?: Int32Array } => {
    const value = transformAt(column, transform, row);
    const key = value instanceof Uint8Array ? Buffer.from(value).toString('latin1') : value;
    let group = groups.get(key);
    if (!group) groups.set(key, (group = { value, size: 0 }));
    return group;
  };
  for (const row of rows) groupAt(row).size++;
  if (groups.size > 1) {
    for (const group of groups.values()) [group.rows, group.size] = [new Int32Array(group.size), 0];
    for (const row of rows) {
      const group = groupAt(row);
      group.rows![group.size++] = row;
    }
  }
  return [...groups.values()].map((group) => ({
    values: [...values, group.value],
    rows: group.rows ?? rows,
  }));
}

/** A data file may hold the rows of only one partition. */
export function partitionsOf(batch: ColumnBatch, partitionBy: PartitionField[]): Partition[] {
  if (batch.rowCount === 0) return [];
  const rows = new Int32Array(batch.rowCount);
  for (let row = 0; row < rows.length; row++) rows[row] = row;
  return partitionBy.reduce<Partition[]>(
    (partitions, field) =>
      partitions.flatMap((part) => split(part, batch.column(field.column), field.transform)),
    [{ values: [], rows }],
  );
}
