// A DECIMAL is a bigint without its point. A conversion gives null for a value that does not fit.
const POWERS = Array.from({ length: 80 }, (_, exponent) => 10n ** BigInt(exponent));
const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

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

export function rescale(value: bigint, by: number, precision: number): bigint | null {
  return withinDigits(shift(value, by), precision);
}

/** Digits beyond the scale are rounded. */
export function parseDecimal(text: string, precision: number, scale: number): bigint | null {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text.trim()) ?? [];
  if (whole === '' && fraction === '') return null;
  const digits = (whole + fraction).replace(/^0+/, '');
  const kept = digits.length - fraction.length + Number(exponent) + scale;
  if (digits === '' || kept < 0) return 0n;
  if (kept > precision) return null;
  const size = BigInt(digits.slice(0, kept).padEnd(kept, '0')) + (digits.charAt(kept) >= '5' ? 1n : 0n);
  return withinDigits(sign === '-' ? -size : size, precision);
}

export function decimalText(value: bigint, precision: number, scale: number): string {
  if (scale === 0) return String(value);
  const digits = String(value < 0n ? -value : value).padStart(scale + (precision > scale ? 1 : 0), '0');
  return `${value < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
