// Reads one JSON value as one SQL scalar. A conversion that would lose or guess something is a mismatch.
import { LosslessNumber } from 'lossless-json';
import { abbreviationAdvice } from '../../compiler/functions/support/zone-abbreviations.ts';
import { parseUuid } from '../../compiler/functions/support/uuid.ts';
import { parseDate, parseTime, parseTimestampTz } from '../../compiler/functions/support/time-text.ts';
import { parseDecimal } from '../../compiler/functions/support/number-text.ts';
import { shown } from '../../compiler/functions/support/failure.ts';
import { findByName } from '../../model/names.ts';
import { typeName, type SqlType, type TimeType } from '../../model/types.ts';
import type { Value } from '../../model/values.ts';
import { MAX_DEPTH, mismatch } from '../mismatch.ts';
import { checkedDays, microsOf } from '../wire-values.ts';
import { fitsPlaces, NUMBER } from './digits.ts';
import { HALF_A_PAIR, NEEDS_EVERY_DIGIT } from './document.ts';

/** Gives undefined for JSON that is not of its type. */
export type ScalarReader = (json: unknown) => Value | undefined;

export const NOT_FINITE = /^(?:NaN|-?Infinity)$/;
const LOWER_CASE_MARK = /(?<=\d)(?:t(?=\d)|z$)/g;
const SHORT_YEAR = /^\s*-?\d{1,3}[-/\\ ]/;
const BASE64 = /^([\w+/-]*)={0,2}$/;

export function describe(json: unknown): string {
  if (typeof json === 'string') return `the string ${shown(json)}`;
  if (json instanceof LosslessNumber) return `the number ${shown(json.value).slice(1, -1)}`;
  if (typeof json === 'number') return `the number ${json}`;
  if (typeof json === 'boolean' || json === null) return String(json);
  return Array.isArray(json) ? 'an array' : 'an object';
}

export function mustBe(json: unknown, path: string, what: string): never {
  return mismatch(path, `is ${describe(json)}, but must be ${what}`);
}

/** Producers quote numbers to keep them from being rounded, so a string of digits is a number too. */
function digitsOf(json: unknown): string | undefined {
  if (typeof json === 'number') throw NEEDS_EVERY_DIGIT;
  return json instanceof LosslessNumber ? json.value : typeof json === 'string' ? json : undefined;
}

function exactDecimal(json: unknown, precision: number, scale: number): bigint | undefined {
  const text = digitsOf(json) ?? '';
  if (!fitsPlaces(text, scale)) return undefined;
  return parseDecimal(text, precision, scale) ?? undefined;
}

export function bigintOf(json: unknown): bigint | undefined {
  if (Number.isSafeInteger(json)) return BigInt(json as number);
  const value = exactDecimal(json, 19, 0);
  return value !== undefined && BigInt.asIntN(64, value) === value ? value : undefined;
}

export function intOf(json: unknown): number | undefined {
  const value = typeof json === 'number' ? json : Number(bigintOf(json));
  return (value | 0) === value ? value | 0 : undefined;
}

function doubleOf(json: unknown): number | undefined {
  const word = json instanceof LosslessNumber ? json.value : json;
  if (typeof word === 'string' && NOT_FINITE.test(word)) return Number(word);
  const value = typeof json === 'number' ? json : Number(NUMBER.exec(digitsOf(json) ?? '')?.[0]);
  return Number.isFinite(value) ? value : undefined;
}

function floatOf(json: unknown): number | undefined {
  const value = doubleOf(json);
  if (value === undefined) return undefined;
  return Number.isFinite(value) === Number.isFinite(Math.fround(value)) ? Math.fround(value) : undefined;
}

export function wellFormed(text: string, path: string): string {
  return text.isWellFormed() ? text : mismatch(path, HALF_A_PAIR);
}

const asWritten = (json: string | LosslessNumber): string =>
  typeof json === 'string' ? JSON.stringify(json) : json.value;

/** `spell` writes each string and number. */
export function jsonText(json: unknown, path: string, depth: number, spell = asWritten): string {
  if (typeof json === 'number' || depth > MAX_DEPTH) throw NEEDS_EVERY_DIGIT;
  if (json instanceof LosslessNumber) return spell(NOT_FINITE.test(json.value) ? json.value : json);
  if (typeof json === 'string') return spell(wellFormed(json, path));
  if (typeof json !== 'object' || json === null) return JSON.stringify(json);
  const inner = (member: unknown): string => jsonText(member, path, depth + 1, spell);
  if (Array.isArray(json)) return `[${json.map(inner).join()}]`;
  return `{${Object.entries(json)
    .map(([key, member]) => `${inner(key)}:${inner(member)}`)
    .join()}}`;
}

/** Unlike SQL's cast, this takes RFC 3339's lower-case `t` and `z`, and does not put 03/04/24 in the year 3. */
function fromTimeText<T>(parse: (text: string) => T | null, text: string): T | null {
  if (SHORT_YEAR.test(text)) return null;
  return parse(text) ?? parse(text.replace(LOWER_CASE_MARK, (mark) => mark.toUpperCase()));
}

function timeReader(type: TimeType, path: string): ScalarReader {
  const parse = type.kind === 'time' ? parseTime : parseTimestampTz;
  return (json) => {
    const written = typeof json === 'string' ? fromTimeText(parse, json) : null;
    if (written !== null) return written;
    const advice = typeof json === 'string' && type.kind !== 'time' && abbreviationAdvice(json);
    if (advice) return mismatch(path, `is ${describe(json)}, but ${advice}`);
    const count = bigintOf(json);
    if (count === undefined) return undefined;
    if (type.wireUnit) return microsOf(count, type.wireUnit, type, path);
    return mismatch(
      path,
      `is ${count}, in no known unit: declare it BIGINT, and read seconds with to_timestamp, milliseconds with epoch_ms or microseconds with make_timestamp`,
    );
  };
}

/** One digit beyond a group of four is less than a byte, and Buffer.from would drop it. */
export function fromBase64(text: string): Buffer | undefined {
  const digits = BASE64.exec(text)?.[1];
  if (digits === undefined || digits.length % 4 === 1 || text.length % 4 === 1) return undefined;
  return Buffer.from(digits, 'base64');
}

function fromString(parse: (text: string) => Value | undefined): ScalarReader {
  return (json) => (typeof json === 'string' ? (parse(json) ?? undefined) : undefined);
}

/** With `countsDays`, a number in a DATE is a count of days. */
export function scalarReader(type: SqlType, path: string, countsDays = false): ScalarReader {
  switch (type.kind) {
    case 'boolean':
      return (json) => (typeof json === 'boolean' ? json : undefined);
    case 'int':
      return intOf;
    case 'bigint':
      return bigintOf;
    case 'float':
      return floatOf;
    case 'double':
      return doubleOf;
    case 'decimal':
      return (json) => exactDecimal(json, type.precision, type.scale);
    case 'string':
      return (json) => (typeof json === 'string' ? wellFormed(json, path) : undefined);
    case 'enum':
      return fromString((text) => findByName(type.symbols, text, (symbol) => symbol) ?? type.fallback);
    case 'uuid':
      return fromString(parseUuid);
    case 'bytes':
      return fromString(fromBase64);
    case 'json':
      return (json) => jsonText(json, path, 0);
    case 'date':
      return (json) => {
        if (typeof json === 'string') return fromTimeText(parseDate, json) ?? undefined;
        const days = countsDays ? intOf(json) : undefined;
        return days === undefined ? undefined : checkedDays(days, path);
      };
    case 'time':
    case 'timestamp':
    case 'timestamptz':
      return timeReader(type, path);
    default:
      throw new Error(`${typeName(type)} is not a scalar`);
  }
}

/** What a value of the type looks like, where its name does not say. */
export function expectation(type: SqlType): string {
  const examples: Partial<Record<SqlType['kind'], string>> = {
    bytes: 'base64',
    date: '2026-01-31',
    time: '13:45:00',
    timestamp: '2026-01-31T13:45:00',
    timestamptz: '2026-01-31T13:45:00Z',
  };
  if (type.kind === 'struct' || type.kind === 'map') return 'an object';
  if (type.kind === 'list') return 'an array';
  return examples[type.kind] ? `${typeName(type)}, written as ${examples[type.kind]}` : typeName(type);
}
