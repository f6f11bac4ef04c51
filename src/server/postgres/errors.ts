// Errors as the protocol gives them, each with its SQLSTATE.
import { UserError } from '../../model/errors.ts';
import { QueryError, type QueryErrorCode } from '../../query/errors.ts';
import { message } from './wire.ts';

export class PostgresError extends UserError {
  readonly state: string;

  constructor(state: string, text: string, help?: string) {
    super(text, help);
    this.state = state;
  }
}

/** After this the connection is closed. */
export class FatalError extends PostgresError {}

export const unsupported = (text: string, help?: string): PostgresError =>
  new PostgresError('0A000', text, help);
export const overLimit = (text: string, help?: string): PostgresError =>
  new PostgresError('53400', text, help);

const STATES: Record<QueryErrorCode, string> = {
  'invalid-sql': '42601',
  'not-allowed': '25006',
  forbidden: '42501',
  'unknown-table': '42P01',
  'unknown-symbol': '22P02',
  'invalid-parameter': '22023',
  'unknown-query': '42P01',
  'invalid-saved-query': '42601',
  'out-of-memory': '53200',
  'result-too-large': '54000',
  timeout: '57014',
  busy: '53000',
  cancelled: '57014',
  'unreadable-table': '58030',
  unavailable: '58000',
  'engine-failed': 'XX000',
};

/** `before` is the client's text before the SQL that failed, and `sql` that SQL. The protocol counts characters from 1. */
function positionOf({ position }: QueryError, before: string, sql: string): number | undefined {
  if (!position) return undefined;
  const lines = sql.split(/(?<=\n|\r(?!\n))/);
  const upToThere =
    lines.slice(0, position.line - 1).join('') +
    (lines[position.line - 1] ?? '').slice(0, position.column - 1);
  return [...(before + upToThere)].length + 1;
}

/** Gives a query's error the place that it has in the client's text. */
export class PlacedError extends PostgresError {
  readonly position: number | undefined;

  constructor(error: QueryError, before: string, sql: string) {
    super(STATES[error.code], error.message, error.help);
    this.position = positionOf(error, before, sql);
  }
}

function response(type: 'E' | 'N', severity: string, error: PostgresError): Buffer {
  const fields = {
    S: severity,
    V: severity,
    C: error.state,
    M: error.message,
    H: error.help,
    P: error instanceof PlacedError ? error.position : undefined,
  };
  return message(
    type,
    ...Object.entries(fields).flatMap(([code, value]) => (value === undefined ? [] : `${code}${value}`)),
    '',
  );
}

export const warningResponse = (warning: PostgresError): Buffer => response('N', 'WARNING', warning);

export function errorResponse(error: unknown): Buffer {
  const own = error instanceof QueryError ? new PlacedError(error, '', '') : error;
  if (own instanceof PostgresError) return response('E', own instanceof FatalError ? 'FATAL' : 'ERROR', own);
  console.error(error);
  return response('E', 'ERROR', new PostgresError('XX000', 'the server failed; its log says why'));
}
