// The time zone of a connection: how PostgreSQL and DuckDB each name it, and its offsets.
import { offsetAt, offsetFrom, zoneFormatOf } from '../../compiler/functions/support/time-zone.ts';
import { DAY_MS } from '../../model/retention.ts';

export interface SessionZone {
  /** The name that the client is told, which gives the same zone if it is set again. */
  shown: string;
  /** Undefined for UTC. */
  duckdb: string | undefined;
}

const MAX_OFFSET_MINUTES = 16 * 60;

/** Writes an offset as +05:30. */
export function offsetText(minutes: number): string {
  const pad = (count: number): string => String(count).padStart(2, '0');
  const size = Math.abs(minutes);
  return `${minutes < 0 ? '-' : '+'}${pad(Math.floor(size / 60))}:${pad(size % 60)}`;
}

/** How far ahead of UTC an offset is. PostgreSQL counts a number or an interval to the east, and any other to the west. */
function minutesOf(text: string): number | undefined {
  if (/^[+-]?\d+(?:\.\d+)?$/.test(text)) return Number(text) * 60;
  const [, prefix, sign, hours, minutes] =
    /^(interval|utc|gmt|) ?([+-]?)(\d\d?)(?::([0-5]\d))?(?: ?hour ?to ?minute)?$/i.exec(text) ?? [];
  if (prefix === undefined) return undefined;
  const written = offsetFrom([sign, hours, minutes]) / 60e6;
  return prefix.toLowerCase() === 'interval' ? written : -written;
}

/** Reads a zone as a client of PostgreSQL writes it. Undefined if there is no such zone. */
export function sessionZoneOf(text: string): SessionZone | undefined {
  const minutes = minutesOf(text);
  if (minutes === 0 || /^(?:(?:etc\/)?(?:utc|gmt)|z)$/i.test(text))
    return { shown: 'UTC', duckdb: undefined };
  if (minutes !== undefined) {
    if (!Number.isInteger(minutes) || Math.abs(minutes) > MAX_OFFSET_MINUTES) return undefined;
    return { shown: `GMT${offsetText(-minutes)}`, duckdb: `GMT${offsetText(minutes)}` };
  }
  const timeZone = zoneFormatOf(text)?.resolvedOptions().timeZone;
  if (timeZone === undefined) return undefined;
  // Intl mends the letter case, but it may also answer with an older name, which the client may not know.
  const name = timeZone.toLowerCase() === text.toLowerCase() ? timeZone : text;
  return { shown: name, duckdb: name };
}

/** For a zone as DuckDB names it, gives the whole minutes by which its clocks are ahead of UTC at an instant. */
export function offsetFinder(zone: string): (ms: number) => number {
  const written = /^GMT([+-])(\d\d):(\d\d)/.exec(zone);
  if (written) {
    const fixed = offsetFrom(written.slice(1)) / 60e6;
    return () => fixed;
  }
  const format = zoneFormatOf(zone)!;
  const exactly = (ms: number): number => Math.trunc(offsetAt(format, ms) / 60e6);
  // Intl is slow, so it is asked about an instant only on a day on which the clocks change.
  const byDay = new Map<number, number>();
  const atStartOf = (day: number): number => {
    if (!byDay.has(day)) byDay.set(day, exactly(day * DAY_MS));
    return byDay.get(day)!;
  };
  return (ms) => {
    const day = Math.floor(ms / DAY_MS);
    return atStartOf(day) === atStartOf(day + 1) ? atStartOf(day) : exactly(ms);
  };
}
