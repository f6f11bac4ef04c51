// A DECIMAL is a bigint without its point. A conversion gives null for a value that does not fit.
import { overflow } from './failure.ts';

const POWERS = Array.from({ length: 80 }, (_, exponent) => 10n ** BigInt(exponent));
const TWO_TO_64 = 2 ** 64;

export function powerOfTen(exponent: number): bigint {
  return POWERS[exponent] ?? 10n ** BigInt(exponent);
}

export function withinDigits(value: bigint, precision: number): bigint | null {
  const limit = powerOfTen(precision);
  return value < limit && value > -limit ? value : null;
}

/** Halves round away from zero. */
export function divideRounded(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor / 2n : value + divisor / 2n) / divisor;
}

/** Moves the point `by` digits to the right. */
export function shift(value: bigint, by: number): bigint {
  return by >= 0 ? value * powerOfTen(by) : divideRounded(value, powerOfTen(-by));
}

export function checkedDecimal(value: bigint, precision: number, at: string): bigint {
  return withinDigits(value, precision) ?? overflow(`a DECIMAL of ${precision} digits`, at);
}

export function floorDecimal(value: bigint, scale: number): bigint {
  return (value < 0n ? value - powerOfTen(scale) + 1n : value) / powerOfTen(scale);
}

export function roundHalfAway(value: number): number {
  return value < 0 ? -Math.round(-value) : Math.round(value);
}

export function doubleToDecimal(value: number, precision: number, scale: number): bigint | null {
  const scaled = roundHalfAway(value * Number(powerOfTen(scale)));
  return Math.abs(scaled) < Number(powerOfTen(precision)) ? BigInt(scaled) : null;
}

// What follows rounds in the same steps as DuckDB, which is not always to the nearest.

export function decimalToDouble(value: bigint, precision: number, scale: number): number {
  const convert = precision > 18 ? wideToDouble : Number;
  const unit = powerOfTen(scale);
  if (scale === 0 || (value <= 2n ** 53n && value >= -(2n ** 53n))) return convert(value) / Number(unit);
  return convert(value / unit) + convert(value % unit) / Number(unit);
}

export function decimalToFloat(value: bigint, precision: number, scale: number): number {
  const convert = precision > 18 ? (wide: bigint) => Math.fround(wideToDouble(wide)) : bigintToFloat;
  const unit = powerOfTen(scale);
  const scaled = (part: bigint): number => Math.fround(convert(part) / Math.fround(Number(unit)));
  if (scale === 0 || (value <= 2n ** 24n && value >= -(2n ** 24n))) return scaled(value);
  return Math.fround(convert(value / unit) + scaled(value % unit));
}

/** Going through a double would round twice, so the bits that it would drop are folded into one. */
export function bigintToFloat(value: bigint): number {
  const size = value < 0n ? -value : value;
  const sticky = size > 2n ** 53n && size & 0xfffn ? (size & ~0xfffn) | 0x800n : size;
  return Math.fround(Number(value < 0n ? -sticky : sticky));
}

function wideToDouble(value: bigint): number {
  const upper = value >> 64n;
  if (upper === -1n) return -Number(-value - 1n) - 1;
  return Number(BigInt.asUintN(64, value)) + Number(upper) * TWO_TO_64;
}
