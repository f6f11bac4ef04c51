// Converts a cell's text to the JSON that its field's reader accepts. Text with no such form is left for the reader to
// reject.
import { shown } from '../../../compiler/functions/support/failure.ts';
import { parseBoolean } from '../../../compiler/functions/support/number-text.ts';
import { INSTANT_KINDS, NUMERIC_KINDS, isNested } from '../../../model/sql-types.ts';
import { isTimestamp, type Field, type SqlType } from '../../../model/types.ts';
import { strictJson } from '../../json/document.ts';
import { mismatch } from '../../mismatch.ts';
import {
  eitherReading,
  onlyReading,
  type ColumnConventions,
  type Readings,
  dateReadings,
  standardClock,
  numberReadings,
} from './conventions.ts';

const NULL_WORD = /^(?:|null|none|n\/?a|#n\/a)$/i;
/** MySQL's and Hive's NULL, in any column. */
const NULL_MARK = '\\N';
const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;
const PLAIN_TIME = /^\d+$|^\d{4}-[^,]*[^\sMm]$/;
const NUMBERS = new Set(NUMERIC_KINDS);
const TIMES = new Set(INSTANT_KINDS);
const NOT_FINITE = new Map(Object.entries({ nan: 'NaN', inf: 'Infinity', '-inf': '-Infinity' }));

export const isNumber = ({ kind }: SqlType): boolean => NUMBERS.has(kind);
export const isDate = ({ kind }: SqlType): boolean => TIMES.has(kind);
export const isNullWord = (text: string): boolean => text === NULL_MARK || NULL_WORD.test(text);

/** Whether the type is a timestamp that may be written as a number, such as of milliseconds. */
const countsUnits = (type: SqlType): boolean => isTimestamp(type) && 'wireUnit' in type && !!type.wireUnit;

/** A spreadsheet shows a long integer as 1.7E+12 and saves it so, without its other digits. */
function isRounded(cell: string, type: SqlType): boolean {
  const [, fraction = '', exponent] = /^-?\d(?:[.,](\d+))?E\+(\d\d)$/.exec(cell) ?? [];
  if (exponent === undefined) return false;
  if (type.kind === 'decimal' || type.kind === 'int') return fraction.length < Number(exponent);
  return type.kind === 'bigint' || countsUnits(type);
}

/** A quick test of whether the field's reader accepts the text unchanged, as it does for most cells. */
export function isPlain(cell: string, { kind }: SqlType, { decimalMark }: ColumnConventions): boolean {
  if (kind === 'string') return cell !== NULL_MARK;
  if (NUMBERS.has(kind)) return PLAIN_NUMBER.test(cell) && (decimalMark === undefined || !cell.includes('.'));
  return TIMES.has(kind) && PLAIN_TIME.test(cell);
}

/** The reading that a cell has by itself or by its column's conventions. Undefined if it still has two. */
export function chosenReading(
  readings: Readings<string>,
  text: string,
  { decimalMark, dateOrder }: ColumnConventions,
): string | undefined {
  const mark = decimalMark ?? (text.includes(',') ? 'unknown' : 'point');
  return onlyReading(readings) ?? readings[mark] ?? (dateOrder && readings[dateOrder]);
}

function readingsOf(text: string, type: SqlType): Readings<string> | undefined {
  if (isNumber(type)) return numberReadings(text);
  return dateReadings(text) ?? (countsUnits(type) ? numberReadings(text) : undefined);
}

/** Rewrites a number, a date or a time as JSON events spell it, and leaves other cells alone. Throws a Rejection. */
export function inStandardSpelling(
  cell: string,
  { name, type }: Field,
  conventions: ColumnConventions,
): string {
  if (type.kind === 'time') return standardClock(cell.trim());
  if (!isNumber(type) && !isDate(type)) return cell;
  const text = cell.trim();
  if (isRounded(text, type))
    mismatch(name, `is ${text}, which a spreadsheet has rounded; export the column as text`);
  const readings = readingsOf(text, type);
  if (!readings) return (isNumber(type) && NOT_FINITE.get(text.toLowerCase())) || text;
  return (
    chosenReading(readings, text, conventions) ??
    mismatch(name, `is ${shown(text)}, and nothing shows whether that is ${eitherReading(readings)}`)
  );
}

export function cellJson(cell: string, type: SqlType): string {
  if (cell === NULL_MARK) return 'null';
  if (type.kind === 'string') return JSON.stringify(cell);
  const text = cell.trim();
  const isSymbol = type.kind === 'enum' && type.symbols.some((s) => s.toLowerCase() === text.toLowerCase());
  if (!isSymbol && NULL_WORD.test(text) && !(type.kind === 'bytes' && text !== 'NULL')) return 'null';
  if (type.kind === 'boolean') return JSON.stringify(parseBoolean(text) ?? text);
  if (type.kind === 'json' || isNested(type)) return strictJson(text) ?? JSON.stringify(cell);
  return JSON.stringify(text);
}
