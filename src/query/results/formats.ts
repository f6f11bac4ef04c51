import type { Encoding, ResultSummary, RowBatch } from '../protocol.ts';
import { csvHeader } from './csv.ts';

/** Turns one result into text, piece by piece. */
export interface Format<E extends Encoding = Encoding> {
  encoding: E;
  rows(batch: RowBatch<E>): string;
  end(summary: ResultSummary): string;
}

export function csvFormat(lineEnd: '\n' | '\r\n'): Format<'csv'> {
  let started = false;
  function rows(batch: RowBatch<'csv'>): string {
    const lines = started ? batch.rows : [csvHeader(batch.columns), ...batch.rows];
    started = true;
    return lines.join(lineEnd) + lineEnd;
  }
  return { encoding: 'csv', rows, end: ({ columns }) => (started ? '' : rows({ columns, rows: [] })) };
}

export function ndjsonFormat(): Format<'json'> {
  return { encoding: 'json', rows: ({ rows }) => `${rows.join('\n')}\n`, end: () => '' };
}

/** An array with one row on each line. */
export function jsonArrayFormat(): Format<'json'> {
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
