// Runs a checked query, and sends its rows in batches or only describes them.
import type { DuckDBResult, DuckDBType } from '@duckdb/node-api';
import type { EncodedRow, Encoding, OnRows, QueryRequest, SentRows } from '../protocol.ts';
import { columnsOf, typesOf } from '../results/columns.ts';
import { rowEncoder, sizeOf } from '../results/rows.ts';
import { bindParameters } from './bind.ts';
import { withInferredTypes } from './parameter-types.ts';
import type { Session } from './session.ts';

/** A batch is sent once it is this large, however few rows it has. */
const BATCH_BYTES = 1024 * 1024;

export type RowsRequest = QueryRequest<Exclude<Encoding, 'parquet'>>;

export async function sendResult(
  session: Session,
  request: RowsRequest,
  sendRows: OnRows,
): Promise<SentRows> {
  const inferred = request.onlyDescribes ? await withInferredTypes(session, request) : undefined;
  const statement = await session.prepare(request.sql);
  await bindParameters(session.connection, statement, inferred ?? request.parameters);
  const result = await statement.stream();
  // This is outside the `try`, because closing a result with an unreadable type would fail too.
  const types = typesOf(result);
  try {
    if (!inferred) return await sendBatches(result, types, request, sendRows);
    const parameterTypes = new Map([...inferred].map(([name, { type }]) => [name, type]));
    return { columns: columnsOf(result.columnNames(), types), rowCount: 0, truncated: false, parameterTypes };
  } finally {
    result.closeSync();
  }
}

async function sendBatches(
  result: DuckDBResult,
  types: DuckDBType[],
  { encoding, maxRows, maxBytes, timeZone }: RowsRequest,
  sendRows: OnRows,
): Promise<SentRows> {
  const columns = columnsOf(result.columnNames(), types);
  let rows: EncodedRow[Encoding][] = [];
  let rowCount = 0;
  let bytes = 0;
  let bytesSent = 0;
  let truncated = false;
  const flush = async (): Promise<void> => {
    if (rows.length > 0) await sendRows({ columns, rows });
    rows = [];
    bytesSent = bytes;
  };

  for await (const chunk of result) {
    const encode = rowEncoder(encoding, chunk, columns, types, timeZone);
    for (let index = 0, count = chunk.rowCount; index < count; index++) {
      const row = encode(index);
      bytes += sizeOf(row);
      truncated = rowCount >= maxRows || bytes > maxBytes;
      if (truncated) break;
      rows.push(row);
      rowCount++;
      if (bytes - bytesSent >= BATCH_BYTES) await flush();
    }
    await flush();
    // Otherwise the chunk's memory would wait for a collection.
    chunk.reset();
    if (truncated) break;
  }
  return { columns, rowCount, truncated };
}
