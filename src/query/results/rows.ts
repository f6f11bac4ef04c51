// Encodes the rows of one DuckDB data chunk.
import type { DuckDBDataChunk, DuckDBType } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { postgresReader } from '../postgres/text-format.ts';
import type { EncodedRow, Encoding, ResultColumn, ResultRow } from '../protocol.ts';
import { csvCell, plainCell } from './formats.ts';
import { JS_VALUES, JSON_TEXT, type ValueEncoder } from './value-encoders.ts';
import { vectorReader, type Reader } from './vectors.ts';

export function rowEncoder(
  encoding: Exclude<Encoding, 'parquet'>,
  chunk: DuckDBDataChunk,
  columns: ResultColumn[],
  types: DuckDBType[],
  /** Only PostgreSQL's format shows times in it. The others always have UTC. */
  timeZone?: string,
): Reader<EncodedRow[Encoding]> {
  const names = columns.map(({ name }) => name);
  function rows<T, Row>(encoder: ValueEncoder<T>, build: (cells: T[]) => Row): Reader<Row> {
    const readers = types.map((type, index) =>
      vectorReader(duckdb.data_chunk_get_vector(chunk.chunk, index), chunk.rowCount, type, encoder),
    );
    return (row) => build(readers.map((read) => read(row)));
  }

  switch (encoding) {
    case 'json':
      return rows(JSON_TEXT, JSON_TEXT.record(names));
    case 'csv': {
      // Base64 and a far year may begin with a sign. Neither can be a harmful formula, and a mark would change the value.
      const cellsOf = columns.map(({ type }) =>
        /^(?:BLOB|DATE|TIMESTAMP[\w ]*)$/.test(type) ? plainCell : csvCell,
      );
      return rows(JSON_TEXT, (cells) => cells.map((cell, index) => cellsOf[index]!(cell)).join(','));
    }
    case 'cells':
      return rows(JSON_TEXT, (cells) => cells);
    case 'postgres': {
      const readers = types.map((type, index) =>
        postgresReader(columns[index]!.type, timeZone, (encoder) =>
          vectorReader(duckdb.data_chunk_get_vector(chunk.chunk, index), chunk.rowCount, type, encoder),
        ),
      );
      return (row) => readers.map((read) => read(row)).join('\t');
    }
    case 'values':
      return rows(JS_VALUES, JS_VALUES.record(names)) as Reader<ResultRow>;
  }
}

/** The bytes that a row takes in an HTTP reply. The encodings that are not text have no limit on their size. */
export function sizeOf(row: EncodedRow[Encoding]): number {
  return typeof row === 'string' ? Buffer.byteLength(row) + 1 : 0;
}
