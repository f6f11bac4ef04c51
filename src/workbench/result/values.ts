// A query's result as the browser holds it, and the text of its cells.
import { LosslessNumber, stringify } from 'lossless-json';
import type { ResultColumn } from '../../query/protocol.ts';
import { instantText } from '../text.ts';

export type Cell = null | boolean | string | LosslessNumber | Cell[] | Row;

export interface Row {
  [name: string]: Cell;
}

export interface Rows {
  columns: ResultColumn[];
  rows: Row[];
}

export interface Result extends Rows {
  truncated: boolean;
  elapsedMs: LosslessNumber;
}

export const isNumeric = ({ type }: ResultColumn): boolean =>
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$/.test(type);

export const isTime = ({ type }: ResultColumn): boolean => /^(DATE|TIMESTAMP[A-Z_ ]*)$/.test(type);

/** Parses the fields of a type such as `STRUCT("a" INTEGER, "b" STRUCT(…))`. Any other type has none. */
export function fieldsOf(type: string): ResultColumn[] {
  const fields: ResultColumn[] = [];
  let depth = 0;
  const inner = /^STRUCT\((".*)\)$/s.exec(type)?.[1] ?? '';
  for (const [token] of inner.matchAll(/"(?:[^"]|"")*"|'[^']*'|[(),]|[^"'(),]+/g)) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth === 0 && token.startsWith('"'))
      fields.push({ name: token.slice(1, -1).replaceAll('""', '"'), type: '' });
    else if (depth > 0 || token !== ',') fields.at(-1)!.type += token;
  }
  return fields.map(({ name, type }) => ({ name, type: type.trim() }));
}

export function cellText(cell: Cell | undefined, column: ResultColumn): string {
  if (cell === null || cell === undefined) return 'NULL';
  if (typeof cell === 'string') return isTime(column) ? instantText(cell) : cell;
  return cell instanceof LosslessNumber ? cell.value : stringify(cell)!;
}
