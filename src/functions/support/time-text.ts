// Dates and times to and from text. A parser gives null for text that is not one.
import { civilOf, dateOf, MICROS_PER_DAY, timeOf, timestampInRange, validDate } from './calendar.ts';

const DATE = String.raw`(-?\d{2,7})([-/ ])(\d{1,2})\2(\d{1,2})( \(BC\))?`;
const CLOCK = String.raw`(\d{1,2}):(\d{1,2})(?::(\d{1,2})(?:\.(\d*))?)?`;
const ZONE = String.raw`(?:Z| UTC|([+-])(\d\d)(?::?(\d\d)(?::(\d\d))?)?)?`;
const TIMESTAMP = new RegExp(`^${DATE}(?:[T ]${CLOCK}${ZONE})?$`);
const TIME = new RegExp(`^${CLOCK}${ZONE}$`);

type Groups = (string | undefined)[];

function dateFrom([year, , month, day, era]: Groups): number | null {
  if (era && Number(year) <= 0) return null;
  return validDate(era ? 1 - Number(year) : Number(year), Number(month), Number(day));
}

function clockFrom([hour = '0', minute = '0', second = '0', fraction = '']: Groups): number | null {
  if (Number(minute) > 59 || Number(second) > 59) return null;
  const seconds = Number(hour) * 3600 + Number(minute) * 60 + Number(second);
  const micros = seconds * 1e6 + Number(fraction.slice(0, 6).padEnd(6, '0'));
  return micros <= 86_400e6 ? micros : null;
}

function offsetFrom([sign, hours = '0', minutes = '0', seconds = '0']: Groups): number {
  return (sign === '-' ? -1e6 : 1e6) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** Takes a timestamp too, and keeps its date as written. */
export function parseDate(text: string): number | null {
  const match = TIMESTAMP.exec(text.trim());
  return match && clockFrom(match.slice(6)) !== null ? dateFrom(match.slice(1)) : null;
}

export function parseTime(text: string): bigint | null {
  const match = TIME.exec(text.trim());
  const micros = match && clockFrom(match.slice(1));
  return micros === null ? null : BigInt(micros);
}

/** An offset, if there is one, is applied. */
export function parseTimestamp(text: string): bigint | null {
  const match = TIMESTAMP.exec(text.trim());
  if (!match) return null;
  const [days, micros] = [dateFrom(match.slice(1)), clockFrom(match.slice(6))];
  if (days === null || micros === null) return null;
  return timestampInRange(BigInt(days) * MICROS_PER_DAY + BigInt(micros - offsetFrom(match.slice(10))));
}

/** Text without an offset is at UTC. */
export function parseTimestampTz(text: string): bigint | null {
  return parseTimestamp(text);
}

function padded(value: number | bigint, width = 2): string {
  return String(value).padStart(width, '0');
}

export function dateText(days: number): string {
  const { year, month, day } = civilOf(days);
  return `${padded(year > 0 ? year : 1 - year, 4)}-${padded(month)}-${padded(day)}${year > 0 ? '' : ' (BC)'}`;
}

export function timeText(micros: bigint): string {
  const seconds = micros / 1_000_000n;
  const fraction = `.${padded(micros % 1_000_000n, 6)}`.replace(/\.?0*$/, '');
  return `${padded(seconds / 3600n)}:${padded((seconds / 60n) % 60n)}:${padded(seconds % 60n)}${fraction}`;
}

export function timestampText(micros: bigint): string {
  return `${dateText(dateOf(micros))} ${timeText(timeOf(micros))}`;
}

export function timestampTzText(micros: bigint): string {
  return `${timestampText(micros)}+00`;
}
