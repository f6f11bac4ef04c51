// Writes the result of a DuckDB query as a data file. Its vectors are copied into column buffers for our own encoder.
import type { DuckDBConnection, DuckDBDataChunk } from '@duckdb/node-api';
import duckdb, { type Vector } from '@duckdb/node-bindings';
import { duckdbType, quoteName } from '../base/duckdb-sql.ts';
import { blobsOf, dataOf, validityOf } from '../base/duckdb-vectors.ts';
import { Rejection } from '../model/rejects.ts';
import type { SqlType } from '../model/types.ts';
import type { ColumnBatch } from '../parquet/buffers/column-batch.ts';
import type { ColumnBuffer } from '../parquet/buffers/column.ts';
import { numbered } from '../parquet/buffers/slots.ts';
import type { FinishedFile } from '../parquet/file-writer.ts';
import { ParquetFile } from '../parquet/file.ts';
import { variantGrouper } from '../parquet/row-groups.ts';
import { batchOf, schemaOf, type StoredShape } from '../parquet/stored-shape.ts';

const BATCH_BYTES = 16 * 2 ** 20;
/** A list is an offset into the child vector and a length, of 64 bits each. */
const LIST_WORDS = 4;
/** DuckDB holds a decimal of up to this many digits in 16 bits. */
const SHORT_DECIMAL_DIGITS = 4;

/** Copies one value of a vector into a slot that is still zero and NULL. */
type Copier = (from: number, row: number) => void;

/** A file stores every member of a struct as optional, and another tool may have left NULL in any. */
function withNullableMembers(type: SqlType): SqlType {
  if (type.kind === 'list') return { ...type, element: withNullableMembers(type.element) };
  if (type.kind === 'map') return { ...type, value: withNullableMembers(type.value) };
  if (type.kind !== 'struct') return type;
  const fields = type.fields.map((field) => ({
    ...field,
    type: withNullableMembers(field.type),
    nullable: true,
  }));
  return { ...type, fields };
}

function fixedCopier(column: ColumnBuffer, vector: Vector, count: number): Copier {
  const { type, width } = column;
  if (width === 1) {
    const bytes = new Uint8Array(dataOf(vector, count));
    return (from, row) => (column.bytes[row] = bytes[from] === 0 ? 0 : 1);
  }
  const isShort = type.kind === 'decimal' && type.precision <= SHORT_DECIMAL_DIGITS;
  const data = isShort
    ? Int32Array.from(new Int16Array(dataOf(vector, 2 * count)))
    : new Int32Array(dataOf(vector, width * count));
  // DuckDB flips a UUID's top bit, so that it sorts as a signed number.
  if (type.kind === 'uuid') for (let word = 3; word < data.length; word += 4) data[word]! ^= 1 << 31;
  const words = width >> 2;
  return (from, row) => {
    for (let word = 0; word < words; word++) column.i32[row * words + word] = data[from * words + word]!;
  };
}

/** The copier must not be called for a NULL, whose memory is undefined. */
function valueCopier(column: ColumnBuffer, vector: Vector, count: number): Copier {
  if (column.type.kind === 'struct') {
    const members = column.children.map((child, i) =>
      copierOf(child, duckdb.struct_vector_get_child(vector, i), count),
    );
    return (from, row) => {
      const member = column.addMember(row);
      for (const copy of members) copy(from, member);
    };
  }
  if (column.children.length > 0) {
    const lists = new Uint32Array(dataOf(vector, 4 * LIST_WORDS * count));
    const elements = duckdb.list_vector_get_child(vector);
    const copy = copierOf(column.children[0]!, elements, duckdb.list_vector_get_size(vector));
    return (from, row) => {
      const length = lists[LIST_WORDS * from + 2]!;
      const first = column.setElements(row, length);
      for (let i = 0; i < length; i++) copy(lists[LIST_WORDS * from]! + i, first + i);
    };
  }
  if (!column.isText) return fixedCopier(column, vector, count);
  const { bytes, starts, ends } = blobsOf(vector, count);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return (from, row) => column.setBytes(row, view, starts[from]!, ends[from]! - starts[from]!);
}

function copierOf(column: ColumnBuffer, vector: Vector, count: number): Copier {
  const validity = validityOf(vector, count);
  // A vector that is all NULL, such as the block of another variant, is never read.
  let copy: Copier | undefined;
  return (from, row) => {
    if (validity && (validity[from >>> 3]! & (1 << (from & 7))) === 0) {
      if (!column.nullable) throw new Error(`a file has NULL in ${column.name}, which is required`);
      return;
    }
    (copy ??= valueCopier(column, vector, count))(from, row);
    column.setValid(row);
  };
}

/** Adds the chunk's rows to the batch, and calls `flush` whenever that is full. */
async function copyChunk(
  chunk: DuckDBDataChunk,
  batch: ColumnBatch,
  flush: () => Promise<void>,
): Promise<void> {
  const { rowCount } = chunk;
  const copiers = batch.columns.map((column, i) =>
    copierOf(column, duckdb.data_chunk_get_vector(chunk.chunk, i), rowCount),
  );
  for (let from = 0; from < rowCount; from++) {
    const row = batch.rowCount;
    try {
      batch.addRow();
      for (const copy of copiers) copy(from, row);
    } catch (error) {
      // A row that is near the limit of a batch needs one to itself.
      if (!(error instanceof Rejection) || row === 0) throw error;
      batch.truncate(row);
      await flush();
      from--;
    }
    if (batch.sizeBytes >= BATCH_BYTES) await flush();
  }
  // The vectors point into the chunk, so it must not be collected before now.
  chunk.reset();
}

/** The query must give the shape's columns by name. The caller deletes the file after a failure. */
export async function writeQuery(
  connection: DuckDBConnection,
  query: string,
  shape: StoredShape,
  path: string,
  signal: AbortSignal,
): Promise<FinishedFile> {
  const columns = shape.columns.map((field) => ({ ...field, type: withNullableMembers(field.type) }));
  const batch = batchOf({ ...shape, columns });
  const schema = schemaOf(shape);
  const file = new ParquetFile(path, schema);
  const flush = async (): Promise<void> => {
    const rowGroupsOf = variantGrouper(batch, shape.discriminators, schema.leaves.length);
    await file.append(batch.columns, rowGroupsOf(numbered(new Int32Array(batch.rowCount))));
    batch.clear();
  };
  // The casts make sure of the vectors' types, by which their memory is read.
  const casts = columns.map(({ name, type }) => `${quoteName(name)}::${duckdbType(type)}`);
  const result = await connection.stream(`SELECT ${casts.join(', ')} FROM (${query})`);
  try {
    for await (const chunk of result) {
      signal.throwIfAborted();
      await copyChunk(chunk, batch, flush);
    }
    if (batch.rowCount > 0) await flush();
    return await file.finish();
  } finally {
    result.closeSync();
    await file.close();
  }
}
