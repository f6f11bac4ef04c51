// Formats numbers, sizes and times for display.
export const shortNumber = new Intl.NumberFormat('en-US', {
  notation: 'compact',
  maximumSignificantDigits: 4,
});

export function sizeText(bytes: number): string {
  const rounded = Number(bytes.toPrecision(3));
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, rounded)) / 3));
  return `${rounded / 1000 ** power} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

export function ageText(instant: string): string {
  const seconds = (Date.parse(instant) - Date.now()) / 1000;
  if (Number.isNaN(seconds)) return instant;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= 2 * length) ?? UNITS[3];
  return new Intl.RelativeTimeFormat('en', { numeric: 'auto' }).format(Math.trunc(seconds / length), unit);
}

/** Shows one of the server's UTC timestamps without its trailing zeros. */
export const instantText = (instant: string): string =>
  instant.replace('T', ' ').replace(/(\.0+|000)?Z$/, '');

/** Shows one of the server's timestamps to the second, with its zone. */
export const secondText = (instant: string): string => `${instantText(instant).replace(/\.\d+$/, '')} UTC`;

export const matches = (name: string, filter: string): boolean =>
  name.toLowerCase().includes(filter.trim().toLowerCase());
