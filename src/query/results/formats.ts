// The formats of a result that programs read.
import type { Encoding, ResultSummary, RowBatch, ResultColumn } from '../protocol.ts';
import { unquoted } from './value-encoders.ts';

/** Writes one result, piece by piece. */
export interface ResultWriter<E extends Encoding = Encoding> {
  encoding: E;
  rows(batch: RowBatch<E>): string | Uint8Array;
  end(summary: ResultSummary): string;
}

export function csvFormat(lineEnd: '\n' | '\r\n'): ResultWriter<'csv'> {
  let started = false;
  function rows(batch: RowBatch<'csv'>): string {
    const lines = started ? batch.rows : [csvHeader(batch.columns), ...batch.rows];
    started = true;
    return lines.join(lineEnd) + lineEnd;
  }
  return { encoding: 'csv', rows, end: ({ columns }) => (started ? '' : rows({ columns, rows: [] })) };
}

export function ndjsonFormat(): ResultWriter<'json'> {
  return { encoding: 'json', rows: ({ rows }) => `${rows.join('\n')}\n`, end: () => '' };
}

/** The query's process writes the file, and each batch is a piece of it. */
export function parquetFormat(): ResultWriter<'parquet'> {
  return { encoding: 'parquet', rows: ({ rows }) => rows[0]!, end: () => '' };
}

/** One object with the columns, the rows, and whether a limit left rows out. */
export function jsonDocumentFormat(): ResultWriter<'json'> {
  const startedAt = performance.now();
  const head = (columns: ResultColumn[]): string => `{"columns":${JSON.stringify(columns)},"rows":[`;
  let started = false;
  return {
    encoding: 'json',
    rows({ columns, rows }) {
      const before = started ? ',' : head(columns);
      started = true;
      return before + rows.join(',');
    },
    end({ columns, truncated }) {
      const elapsedMs = Math.round((performance.now() - startedAt) * 10) / 10;
      return `${started ? '' : head(columns)}],"truncated":${truncated},"elapsedMs":${elapsedMs}}\n`;
    },
  };
}

/** An array with one row on each line. */
export function jsonArrayFormat(): ResultWriter<'json'> {
  let started = false;
  return {
    encoding: 'json',
    rows({ rows }) {
      const before = started ? ',\n' : '[\n';
      started = true;
      return before + rows.join(',\n');
    },
    end: () => (started ? '\n]\n' : '[]\n'),
  };
}

/** A spreadsheet runs such text as a formula, unless it is just a number. */
const FORMULA = /^(?:[\t\r]|\s*[=+\-@])/;
const NUMBER = /^-(?:\d+(?:\.\d+)?|[Ii]nfinity)$/;

function textCell(text: string): string {
  const inert = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  // Quoted, the empty string differs from NULL. Some spreadsheets split at semicolons and tabs.
  return inert === '' || /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Turns a cell's JSON text into a CSV field. */
export function csvCell(json: string): string {
  if (json === 'null') return '';
  return json.startsWith('"') || json.startsWith('{') || json.startsWith('[')
    ? textCell(unquoted(json))
    : json;
}

/** For a value that is no user's text. */
export const plainCell = (json: string): string => (/^"[+-]/.test(json) ? unquoted(json) : csvCell(json));

function csvHeader(columns: ResultColumn[]): string {
  return columns.map(({ name }) => textCell(name)).join(',');
}
