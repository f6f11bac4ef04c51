import type { DuckDBResult, DuckDBType } from '@duckdb/node-api';
import type { EncodedRow, Encoding, QueryRequest, ResultSummary, RowBatch } from '../protocol.ts';
import { columnsOf, typesOf } from '../results/columns.ts';
import { rowEncoder, sizeOf } from '../results/rows.ts';
import { checkAllowed } from './allowlist.ts';
import { bindParameters, matchParameters } from './bind.ts';
import type { Catalog } from './catalog.ts';
import { parseQuery } from './parse.ts';
import { checkSymbols } from './symbols.ts';

/** A batch is sent once it is this large, however few rows it has. */
const BATCH_BYTES = 1024 * 1024;

type SendRows = (batch: RowBatch) => Promise<void>;

export async function execute(
  catalog: Catalog,
  request: QueryRequest,
  sendRows: SendRows,
): Promise<ResultSummary> {
  const connection = await catalog.connect();
  try {
    const parsed = await parseQuery(connection, request.sql);
    const { columns, unwritten } = await catalog.refresh(connection, checkAllowed(parsed));
    const parameters = matchParameters(parsed.parameterNames, request.parameters);
    checkSymbols(parsed, columns, parameters);

    const statement = await connection.prepare(request.sql);
    await bindParameters(connection, statement, parameters);
    const result = await statement.stream();
    // Outside the `try`, since closing a result reads its types too.
    const types = typesOf(result);
    try {
      return { ...(await drain(result, types, request, sendRows)), unwritten };
    } finally {
      result.closeSync();
    }
  } finally {
    connection.closeSync();
  }
}

async function drain(
  result: DuckDBResult,
  types: DuckDBType[],
  { encoding, maxRows, maxBytes }: QueryRequest,
  sendRows: SendRows,
): Promise<Omit<ResultSummary, 'unwritten'>> {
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
    const encode = rowEncoder(encoding, chunk, columns, types);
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
    if (truncated) break;
  }
  return { columns, rowCount, truncated };
}
