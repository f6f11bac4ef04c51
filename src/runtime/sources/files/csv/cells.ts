// A cell's text as the JSON that its field's reader takes. What is ambiguous stays as it is, and is rejected there.
import { parseJson } from '../../../../functions/support/json-text.ts';
import { parseBoolean } from '../../../../functions/support/number-text.ts';
import type { SqlType } from '../../../../model/types.ts';

const NULL_WORD = /^(?:|null|none|n\/?a|#n\/a)$/i;
/** MySQL's and Hive's NULL, in any column. */
const NULL_MARK = '\\N';
const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;
/** 1,234 could be either, so a lone comma before three digits is left alone. */
const DECIMAL_COMMA = /^-?(?:0,\d+|\d{4,},\d+|\d+,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3})+,\d+)$/;
const GROUPED = /^-?[1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,}|(?:[ '\u00a0\u202f]\d{3})+(?:[.,]\d+)?)$/;
const PLAIN_TIME = /^\d+$|^\d{4}-.*\S$/;
const NUMBERS = new Set(['int', 'bigint', 'float', 'double', 'decimal']);
const TIMES = new Set(['date', 'timestamp', 'timestamptz']);
const NOT_FINITE: Record<string, string> = { nan: 'NaN', inf: 'Infinity', '-inf': '-Infinity' };

function numberText(cell: string): string {
  if (PLAIN_NUMBER.test(cell)) return cell;
  const text = cell.replace(/^\+/, '').replace(/^\u2212/, '-');
  if (DECIMAL_COMMA.test(text)) return text.replaceAll('.', '').replace(',', '.');
  if (GROUPED.test(text)) {
    const parted = /[ '\u00a0\u202f]/.test(text);
    return (parted ? text.replace(',', '.') : text).replace(/[^-\d.]/g, '');
  }
  const lower = text.toLowerCase();
  return Object.hasOwn(NOT_FINITE, lower) ? NOT_FINITE[lower]! : text.replace(/^(-?)\.(?=\d)/, '$10.');
}

/** A spreadsheet shows a long integer as 1.7E+12 and saves it so, without its other digits. */
export function isRounded(cell: string, type: SqlType): boolean {
  const isExact = type.kind === 'bigint' || (type.kind === 'timestamp' && type.wireUnit !== undefined);
  return isExact && /^-?\d(?:[.,]\d+)?E\+\d\d$/.test(cell);
}

/** Whether the field's reader takes the text as it is. Most cells are so, and this is the quick way to know. */
export function isPlain(cell: string, { kind }: SqlType): boolean {
  if (kind === 'string') return cell !== NULL_MARK;
  if (NUMBERS.has(kind)) return PLAIN_NUMBER.test(cell);
  return TIMES.has(kind) && PLAIN_TIME.test(cell);
}

export function cellJson(cell: string, type: SqlType): string {
  if (cell === NULL_MARK) return 'null';
  if (type.kind === 'string') return JSON.stringify(cell);
  const text = cell.trim();
  const isSymbol = type.kind === 'enum' && type.symbols.some((s) => s.toLowerCase() === text.toLowerCase());
  if (!isSymbol && NULL_WORD.test(text) && !(type.kind === 'bytes' && text !== 'NULL')) return 'null';
  switch (type.kind) {
    case 'boolean':
      return JSON.stringify(parseBoolean(text) ?? text);
    case 'timestamp':
      return JSON.stringify(type.wireUnit && GROUPED.test(text) ? numberText(text) : text);
    case 'json':
    case 'struct':
    case 'list':
    case 'map':
      return parseJson(text) ?? JSON.stringify(cell);
    default:
      return JSON.stringify(NUMBERS.has(type.kind) ? numberText(text) : text);
  }
}
