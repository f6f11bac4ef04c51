// What the digits of a JSON number say that the nearest double does not.

/** The whole part, the fraction and the exponent. */
export const NUMBER = /^-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** Only a number with so many digits, or so small an exponent, can lose its whole fraction as a double. */
const LONG_OR_TINY = /[\d.]{16}|[eE]-\d{3}/;
const NUMBERS_IN_TEXT = /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** Whether the text is a number that needs no rounding to keep only `places` decimal places. */
export function fitsPlaces(text: string, places: number): boolean {
  const [, whole, fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return false;
  return !/[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent) + places)));
}

/** Whether JSON.parse may take a fraction in this text for an integer, as it does 3.0000000000000001. */
export function hidesFraction(text: string): boolean {
  if (!LONG_OR_TINY.test(text)) return false;
  const numbers: string[] = text.match(NUMBERS_IN_TEXT) ?? [];
  return numbers.some((number) => Number.isSafeInteger(Number(number)) && !fitsPlaces(number, 0));
}
