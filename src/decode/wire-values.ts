// Turns the symbols, decimals, text and times that formats have in common into SQL values, or rejects them.
import { isUtf8 } from 'node:buffer';
import { withinDigits } from '../compiler/functions/support/decimal.ts';
import { MAX_DECIMAL_BYTES, shiftExactly, unscaledOf } from '../compiler/functions/support/encoded.ts';
import { shown } from '../compiler/functions/support/failure.ts';
import { parseUuid } from '../compiler/functions/support/uuid.ts';
import {
  typeName,
  toMicros,
  type SqlType,
  type DecimalType,
  type TimeType,
  type TimeUnit,
} from '../model/types.ts';
import { badUtf8, mismatch } from './mismatch.ts';

/** Converts a string or an enum's symbol. Undefined if text cannot be read as `type`. */
export function fromText(type: SqlType, path: string): ((text: string) => string) | undefined {
  if (type.kind === 'string') return (text) => text;
  if (type.kind === 'uuid') return (text) => parseUuid(text) ?? mismatch(path, 'is not a UUID');
  if (type.kind !== 'enum') return undefined;
  const known = new Set(type.symbols);
  return (symbol) =>
    known.has(symbol)
      ? symbol
      : (type.fallback ?? mismatch(path, `is ${shown(symbol)}, which is not in ${typeName(type)}`));
}

export function checkedInt(value: number | bigint, path: string): number {
  if (typeof value === 'number' && (value | 0) === value) return value;
  return mismatch(path, `is ${value}, too large for INT`);
}

/** Brings a decimal to the type's scale. One that would have to be rounded is rejected. */
export function rescaled(unscaled: bigint, scale: number, type: DecimalType, path: string): bigint {
  const value = shiftExactly(unscaled, type.scale - scale);
  return (
    (value === null ? null : withinDigits(value, type.precision)) ??
    mismatch(path, `does not fit ${typeName(type)}`)
  );
}

export function decimalOf(bytes: Buffer, scale: number, type: DecimalType, path: string): bigint {
  if (bytes.length > MAX_DECIMAL_BYTES) mismatch(path, `does not fit ${typeName(type)}`);
  return rescaled(unscaledOf(bytes), scale, type, path);
}

/** Up to this length, making a string from character codes is faster than a call into native code. */
const SHORT_BYTES = 12;
const CODES = Array.from({ length: SHORT_BYTES + 1 }, (_, length) => Array.from({ length }, () => 0));

/** Decodes UTF-8. Invalid bytes become U+FFFD, so only text with that character has to be checked. */
export function textAt(bytes: Buffer, start: number, length: number, path: string): string {
  if (length <= SHORT_BYTES) {
    const codes = CODES[length]!;
    let seen = 0;
    for (let i = 0; i < length; i++) seen |= codes[i] = bytes[start + i]!;
    if (seen < 128) return String.fromCharCode(...codes);
  }
  const text = bytes.toString('utf8', start, start + length);
  return !text.includes('\uFFFD') || isUtf8(bytes.subarray(start, start + length)) ? text : badUtf8(path);
}

const DAY_MICROS = 86_400_000_000n;
/** DuckDB's range, less the odd days at its ends. */
const MAX_DAYS = 106_751_990n;

export function microsOf(count: bigint, unit: TimeUnit, { kind }: TimeType, path: string): bigint {
  const micros = toMicros(count, unit);
  const least = kind === 'time' ? 0n : -MAX_DAYS * DAY_MICROS;
  const most = kind === 'time' ? DAY_MICROS - 1n : MAX_DAYS * DAY_MICROS;
  if (micros >= least && micros <= most) return micros;
  return mismatch(path, `is ${count}, which as ${unit} is out of the range of ${kind.toUpperCase()}`);
}

/** DuckDB keeps the two extreme days for infinity. */
export function checkedDays(days: number, path: string): number {
  return Math.abs(days) < 2 ** 31 - 1
    ? days
    : mismatch(path, `is ${days}, which is out of the range of DATE`);
}
