// Runs a checked query, and sends its rows in batches or only describes them.
import type { DuckDBPreparedStatement, DuckDBResult, DuckDBType } from '@duckdb/node-api';
import type { EncodedRow, Encoding, OnRows, Parameter, QueryRequest, SentRows } from '../protocol.ts';
import { columnsOf, typesOf } from '../results/columns.ts';
import { rowEncoder, sizeOf } from '../results/rows.ts';
import { bindParameters } from './bind.ts';
import type { Session } from './session.ts';
import { folded } from './tree.ts';

/** A batch is sent once it is this large, however few rows it has. */
const BATCH_BYTES = 1024 * 1024;

export type RowsRequest = QueryRequest<Exclude<Encoding, 'parquet'>>;

/** A value for each type that a parameter can be given. NULL would not do, since DuckDB forgets its type. Any other is text. */
const SAMPLES: [types: RegExp, text: string][] = [
  [/^(?:BOOLEAN|(?:TINY|SMALL|BIG|HUGE)INT|INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|BLOB)$/, '0'],
  [/^(?:DATE|TIMESTAMP(?:TZ| WITH TIME ZONE)?)$/, '2000-01-01'],
  [/^(?:TIME|INTERVAL)$/, '01:00:00'],
  [/^UUID$/, '0'.repeat(32)],
  [/^VARCHAR\[\]$/, '[]'],
];

const sampleOf = (type: string): string | null => SAMPLES.find(([types]) => types.test(type))?.[1] ?? null;

/** Gives each parameter that has no type the one that its place in the query asks for, and gives all of them a value. */
function withInferredTypes(
  statement: DuckDBPreparedStatement,
  given: RowsRequest['parameters'],
): Map<string, Parameter & { kind: 'declared' }> {
  const typeAt = (index: number): string => {
    try {
      const type = String(statement.parameterType(index));
      return sampleOf(type) === null ? 'VARCHAR' : type;
    } catch {
      // DuckDB's client throws for a parameter that could be of any type.
      return 'VARCHAR';
    }
  };
  const entries = Array.from({ length: statement.parameterCount }, (_, at) => {
    const name = folded(statement.parameterName(at + 1));
    const own = given.get(name);
    // asyncpg takes no other list without looking into PostgreSQL's own catalog.
    const inferred = own?.kind === 'list' ? 'VARCHAR[]' : typeAt(at + 1);
    const type = own?.kind === 'declared' ? own.type : inferred;
    return [name, { kind: 'declared', type, text: sampleOf(type) }] as const;
  });
  return new Map(entries);
}

export async function sendResult(
  session: Session,
  request: RowsRequest,
  sendRows: OnRows,
): Promise<SentRows> {
  const statement = await session.prepare(request.sql);
  const inferred = request.onlyDescribes ? withInferredTypes(statement, request.parameters) : undefined;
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
