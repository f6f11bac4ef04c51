// Turns whatever a query threw into a failure with a code, a position and help.
import { Unavailable } from '../../iceberg/storage/storage.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { localRoot } from '../../tables/read.ts';
import { positionIn, QueryError, type SqlPosition, type QueryFailure } from '../errors.ts';
import { mebibytes } from '../limits.ts';
import type { ChildOptions } from '../protocol.ts';

const DAMAGED_PARQUET = /TProtocolException|decompression fail/i;

/** An error as DuckDB writes it under `errors_as_json`. */
interface DuckDbError {
  exception_type: string;
  exception_message: string;
  location?: string;
}

export function duckdbErrorOf(error: unknown): DuckDbError | undefined {
  const text = messageOf(error);
  const start = text.indexOf('{"exception_type"');
  if (start < 0) return undefined;
  try {
    return JSON.parse(text.slice(start)) as DuckDbError;
  } catch {
    return undefined;
  }
}

/** The first byte of what DuckDB's error points at, or NaN. */
export function offsetOf(error: unknown): number {
  return Number(/\d+/.exec(duckdbErrorOf(error)?.location ?? '')?.[0]);
}

/** A location is `[first byte,length]`. */
export function positionOfLocation(sql: string, location: string | undefined): SqlPosition | undefined {
  const [, start, length] = /^\[(\d+),(\d+)\]$/.exec(location ?? '') ?? [];
  return start === undefined ? undefined : positionIn(sql, Number(start), Number(length));
}

export function outOfMemory(memoryBytes: number): QueryFailure {
  return {
    code: 'out-of-memory',
    message: `the query needs more than ${mebibytes(memoryBytes)} of memory`,
    help: 'narrow it with WHERE, or select fewer columns',
  };
}

/** The failure's code tells a mistake in the query from a fault of the tables or the engine. */
export function failureOf(error: unknown, sql: string, options: ChildOptions): QueryFailure {
  if (error instanceof QueryError) {
    return { code: error.code, message: error.message, help: error.help, position: error.position };
  }
  if (error instanceof Unavailable) return { code: 'unavailable', message: error.message, help: error.help };
  if (error instanceof UserError)
    return { code: 'unreadable-table', message: error.message, help: error.help };
  const duckdb = duckdbErrorOf(error);
  if (!duckdb) return { code: 'engine-failed', message: messageOf(error) };
  const [message = '', ...advice] = duckdb.exception_message.trim().split('\n');
  // DuckDB calls a damaged file invalid input, as it does many a mistake in a query.
  if (message.includes(`'${localRoot(options.warehouse)}`) || DAMAGED_PARQUET.test(message))
    return { code: 'unreadable-table', message };
  if (message.includes('negative intervals'))
    return { code: 'invalid-sql', message, help: 'cast the column to VARCHAR' };
  switch (duckdb.exception_type) {
    case 'Out of Memory':
      return outOfMemory(options.memoryBytes);
    case 'IO':
    case 'Permission':
      return { code: 'unreadable-table', message };
    case 'INTERNAL':
    case 'FATAL':
      return { code: 'engine-failed', message: `DuckDB failed: ${message}` };
    default: {
      const position = positionOfLocation(sql, duckdb.location);
      const help = quotingHelp(sql, message, position) ?? (advice.join('\n').trim() || undefined);
      return { code: 'invalid-sql', message, help, position };
    }
  }
}

/** The failure of `text`, which is a query after the lines of `opening`. Its position refers to the query alone. */
export function failureInside(
  error: unknown,
  text: string,
  opening: string,
  options: ChildOptions,
): QueryFailure {
  const { position: at, ...failure } = failureOf(error, text, options);
  const added = opening.split(/\r\n?|\n/).length - 1;
  const position =
    at && at.line > added ? { ...at, line: at.line - added, endLine: at.endLine - added } : undefined;
  return { ...failure, position };
}

const CURLY_QUOTE = /[‘’“”]/;
const COMPARISON_BEFORE = /(?:[=<>]|\bI?LIKE|\bIN ?\() *$/i;
/** Enough of the text before a name to see a comparison in. */
const LOOK_BACK_CHARACTERS = 16;

/** Returns help for text in the wrong quotes, which DuckDB takes for a column's name. */
export function quotingHelp(sql: string, message: string, at: SqlPosition | undefined): string | undefined {
  if (!at || at.endLine !== at.line || !/^(Referenced column|syntax error)/.test(message)) return undefined;
  const line = sql.split(/\r\n?|\n/)[at.line - 1] ?? '';
  const before = line.slice(0, at.column - 1);
  const marked = line.slice(at.column - 1, at.endColumn - 1);
  if (!/^['"]/.test(marked) && CURLY_QUOTE.test(marked))
    return `these quotes are curly: SQL has plain ones, ' around text and " around a name`;
  const text = /^"([^"']*)"$/.exec(marked)?.[1];
  if (text !== undefined && COMPARISON_BEFORE.test(before.slice(-LOOK_BACK_CHARACTERS)))
    return `double quotes make a name: if this is text, write '${text}'`;
  return undefined;
}
