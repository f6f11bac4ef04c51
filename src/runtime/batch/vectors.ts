// Copies chosen rows of a column into a DuckDB vector. These calls do not check bounds, so every
// trick that could corrupt memory stays in this file.
import duckdb, { type LogicalType, type Vector } from '@duckdb/node-bindings';
import { INLINE_BYTES, type Column } from './column.ts';

const TWO_32 = 2 ** 32;

const SCALAR_TYPES = {
  boolean: duckdb.Type.BOOLEAN,
  int: duckdb.Type.INTEGER,
  bigint: duckdb.Type.BIGINT,
  float: duckdb.Type.FLOAT,
  double: duckdb.Type.DOUBLE,
  string: duckdb.Type.VARCHAR,
  json: duckdb.Type.VARCHAR,
  bytes: duckdb.Type.BLOB,
  date: duckdb.Type.DATE,
  time: duckdb.Type.TIME,
  timestamp: duckdb.Type.TIMESTAMP,
  timestamptz: duckdb.Type.TIMESTAMP_TZ,
  uuid: duckdb.Type.UUID,
};

/** An enum stays one, because DuckDB then writes Parquet's dictionary without hashing a string. */
export function logicalTypeOf({ type, children, symbols }: Column): LogicalType {
  switch (type.kind) {
    case 'decimal':
      return duckdb.create_decimal_type(type.precision, type.scale);
    case 'enum':
      return duckdb.create_enum_type(symbols);
    case 'struct':
      return duckdb.create_struct_type(
        children.map(logicalTypeOf),
        children.map((child) => child.name),
      );
    case 'list':
      return duckdb.create_list_type(logicalTypeOf(children[0]!));
    case 'map': {
      const [key, value] = children[0]!.children.map(logicalTypeOf);
      return duckdb.create_map_type(key!, value!);
    }
    case 'interval':
    case 'null':
      throw new Error(`a column cannot be of type ${type.kind}`);
    default:
      return duckdb.create_logical_type(SCALAR_TYPES[type.kind]);
  }
}

let staging = new ArrayBuffer(2048 * 16);

function stage(byteCount: number): ArrayBuffer {
  if (staging.byteLength < byteCount) staging = new ArrayBuffer(Math.ceil(byteCount / 8) * 16);
  return staging;
}

function isRun(rows: Int32Array): boolean {
  return rows[rows.length - 1] === rows[0]! + rows.length - 1;
}

function fillValidity(vector: Vector, { valid }: Column, rows: Int32Array): void {
  const byteCount = Math.ceil(rows.length / 64) * 8;
  const bits = new Uint8Array(stage(byteCount), 0, byteCount).fill(0);
  if (isRun(rows) && rows[0]! % 8 === 0) {
    bits.set(valid.subarray(rows[0]! / 8, rows[0]! / 8 + byteCount));
  } else {
    for (let i = 0; i < rows.length; i++)
      bits[i >> 3]! |= ((valid[rows[i]! >> 3]! >> (rows[i]! & 7)) & 1) << (i & 7);
  }
  duckdb.vector_ensure_validity_writable(vector);
  duckdb.copy_data_to_vector_validity(vector, 0, staging, 0, byteCount);
}

/** Puts the rows' slots side by side in `staging`. */
function gather({ width, bytes, i32 }: Column, rows: Int32Array): void {
  const count = rows.length;
  const first = rows[0]!;
  const target = new Uint8Array(stage(count * width));
  if (isRun(rows)) {
    target.set(bytes.subarray(first * width, (first + count) * width));
  } else if (width < 4) {
    for (let i = 0; i < count; i++)
      for (let b = 0; b < width; b++) target[i * width + b] = bytes[rows[i]! * width + b]!;
  } else {
    const words = new Int32Array(staging);
    const each = width / 4;
    for (let i = 0; i < count; i++)
      for (let w = 0; w < each; w++) words[i * each + w] = i32[rows[i]! * each + w]!;
  }
}

function fillCodes(vector: Vector, { symbols, i32 }: Column, rows: Int32Array): void {
  const buffer = stage(rows.length * 4);
  const size = symbols.length;
  const codes =
    size <= 0xff ? new Uint8Array(buffer) : size <= 0xffff ? new Uint16Array(buffer) : new Int32Array(buffer);
  if (isRun(rows)) codes.set(i32.subarray(rows[0], rows[0]! + rows.length));
  else for (let i = 0; i < rows.length; i++) codes[i] = i32[rows[i]!]!;
  duckdb.copy_data_to_vector(vector, 0, buffer, 0, rows.length * codes.BYTES_PER_ELEMENT);
}

/**
 * A call for each string is slow, so the stretch of the heap that holds the long ones is handed to
 * DuckDB as one string, and the slots point into that copy.
 */
function fillText(vector: Vector, column: Column, rows: Int32Array): void {
  gather(column, rows);
  const slots = new Uint32Array(staging, 0, rows.length * 4);
  let start = column.heap.length;
  let end = 0;
  let used = 0;
  for (let at = 0; at < slots.length; at += 4) {
    const length = slots[at]!;
    if (length <= INLINE_BYTES) continue;
    start = Math.min(start, slots[at + 2]!);
    end = Math.max(end, slots[at + 2]! + length);
    used += length;
  }
  // Rows of one partition among many lie far apart, and copying what is between would be quadratic.
  if (used > 0 && end - start > used * 4) return fillTextSafely(vector, column, rows);
  if (used > 0) {
    duckdb.vector_assign_string_element_len(vector, 0, column.heap.subarray(start, end));
    const copy = Buffer.from(duckdb.vector_get_data(vector, 16));
    if (copy.readUInt32LE(0) !== end - start) throw new Error('DuckDB did not take the strings');
    const [low, high] = [copy.readUInt32LE(8), copy.readUInt32LE(12)];
    for (let at = 0; at < slots.length; at += 4) {
      if (slots[at]! <= INLINE_BYTES) continue;
      const address = low + (slots[at + 2]! - start);
      slots[at + 2] = address;
      slots[at + 3] = address >= TWO_32 ? high + 1 : high;
    }
  }
  duckdb.copy_data_to_vector(vector, 0, staging, 0, slots.byteLength);
}

function fillTextSafely(vector: Vector, column: Column, rows: Int32Array): void {
  rows.forEach((row, i) => duckdb.vector_assign_string_element_len(vector, i, column.bytesAt(row)));
}

function fillList(vector: Vector, { i32, children }: Column, rows: Int32Array): void {
  const elements = new Int32Array(rows.reduce((sum, row) => sum + i32[row * 2 + 1]!, 0));
  // Each entry is a 64-bit offset and a 64-bit length.
  const entries = new Int32Array(stage(rows.length * 16), 0, rows.length * 4).fill(0);
  let size = 0;
  rows.forEach((row, i) => {
    const [first, count] = [i32[row * 2]!, i32[row * 2 + 1]!];
    entries[i * 4] = size;
    entries[i * 4 + 2] = count;
    for (let n = 0; n < count; n++) elements[size++] = first + n;
  });
  duckdb.copy_data_to_vector(vector, 0, staging, 0, entries.byteLength);
  duckdb.list_vector_reserve(vector, size);
  duckdb.list_vector_set_size(vector, size);
  fillVector(duckdb.list_vector_get_child(vector), children[0]!, elements);
}

/** `rows` ascend, and the vector has room for them. */
export function fillVector(vector: Vector, column: Column, rows: Int32Array): void {
  if (rows.length === 0) return;
  switch (column.type.kind) {
    case 'struct':
      column.children.forEach((child, i) =>
        fillVector(duckdb.struct_vector_get_child(vector, i), child, rows),
      );
      break;
    case 'list':
    case 'map':
      fillList(vector, column, rows);
      break;
    case 'enum':
      fillCodes(vector, column, rows);
      break;
    case 'string':
    case 'json':
    case 'bytes':
      fillText(vector, column, rows);
      break;
    default:
      gather(column, rows);
      duckdb.copy_data_to_vector(vector, 0, staging, 0, rows.length * column.width);
  }
  if (column.tracksNulls) fillValidity(vector, column, rows);
}
