import { UserError } from '../model/errors.ts';
import type { Span } from '../model/span.ts';

/** Clients branch on these, so none is ever renamed. */
export type QueryErrorCode =
  | 'invalid-sql'
  | 'not-allowed'
  | 'forbidden'
  | 'unknown-table'
  | 'unknown-symbol'
  | 'invalid-parameter'
  | 'unknown-query'
  | 'invalid-saved-query'
  | 'out-of-memory'
  | 'result-too-large'
  | 'timeout'
  | 'busy'
  | 'cancelled'
  | 'unreadable-table'
  | 'unavailable'
  | 'engine-failed';

/** A range of the SQL text, in lines and columns. */
export type SqlPosition = Omit<Span, 'file'>;

export interface QueryFailure {
  code: QueryErrorCode;
  message: string;
  help?: string | undefined;
  position?: SqlPosition | undefined;
}

export class QueryError extends UserError {
  readonly code: QueryErrorCode;
  readonly position: SqlPosition | undefined;

  constructor({ code, message, help, position }: QueryFailure) {
    super(message, help);
    this.name = 'QueryError';
    this.code = code;
    this.position = position;
  }
}

/** Converts a location from DuckDB, which counts bytes of UTF-8. Returns undefined if it is outside the text. */
export function positionIn(sql: string, startByte: number, byteCount: number): SqlPosition | undefined {
  const bytes = Buffer.from(sql);
  if (!(startByte <= bytes.length)) return undefined;
  const lineAndColumn = (offset: number): [number, number] => {
    const lines = bytes.toString('utf8', 0, offset).split(/\r\n?|\n/);
    return [lines.length, lines.at(-1)!.length + 1];
  };
  const [line, column] = lineAndColumn(startByte);
  const [endLine, endColumn] = lineAndColumn(startByte + byteCount);
  return { line, column, endLine, endColumn };
}

export function cancelled(): QueryError {
  return new QueryError({ code: 'cancelled', message: 'the query was cancelled' });
}

export function forbiddenToReaders(what: string, position?: SqlPosition): QueryError {
  const help = "it gives tables, views and saved queries; rejects and mappings need the server's --token";
  return new QueryError({
    code: 'forbidden',
    message: `the reader's token does not give ${what}`,
    help,
    position,
  });
}
