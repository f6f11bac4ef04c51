// Reads the numbers and bytes in which Kafka Connect and Debezium write decimals and times.
import { checkedTimestamp, floorDivide, MICROS_PER_DAY } from './calendar.ts';
import { powerOfTen, withinDigits } from './decimal.ts';
import { fail, shown } from './failure.ts';

const MAX_DIGITS = 38;
/** Far more than the widest decimals in use need, for writers that pad. */
export const MAX_DECIMAL_BYTES = 64;
/** No number of that many bytes survives a longer shift, unless it is zero. */
const MAX_SHIFT = 200;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Reads a decimal's unscaled integer, which is big-endian and in two's complement. */
export function unscaledOf(bytes: Uint8Array): bigint {
  let value = 0n;
  for (const byte of bytes) value = (value << 8n) | BigInt(byte);
  return BigInt.asIntN(bytes.length * 8, value);
}

/** Moves the point `by` digits to the right. Gives null if that would lose a digit. */
export function shiftExactly(value: bigint, by: number): bigint | null {
  const factor = powerOfTen(Math.min(Math.abs(by), MAX_SHIFT));
  return by >= 0 ? value * factor : value % factor === 0n ? value / factor : null;
}

export function fromUnscaled(bytes: Uint8Array, scale: number, places: number, at: string): bigint {
  const isSized = bytes.length > 0 && bytes.length <= MAX_DECIMAL_BYTES;
  const value = isSized ? shiftExactly(unscaledOf(bytes), places - scale) : null;
  const fitting = value === null ? null : withinDigits(value, MAX_DIGITS);
  return fitting ?? fail(`a decimal of scale ${scale} does not fit DECIMAL(${MAX_DIGITS},${places})`, at);
}

export function fromBase64(text: string, at: string): Uint8Array {
  if (text.length % 4 !== 0 || !BASE64.test(text)) fail(`${shown(text)} is not base64`, at);
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

function inMicros(count: bigint, unit: string): bigint {
  return unit === 'millis' ? count * 1000n : unit === 'micros' ? count : floorDivide(count, 1000n);
}

export function fromEpoch(count: bigint, unit: string, at: string): bigint {
  return checkedTimestamp(inMicros(count, unit), at);
}

export function fromMidnight(count: bigint, unit: string, at: string): bigint {
  const micros = inMicros(count, unit);
  return micros >= 0n && micros < MICROS_PER_DAY ? micros : fail(`${count} ${unit} is no time of day`, at);
}
