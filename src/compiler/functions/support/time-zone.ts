// Finds the offsets of named time zones, by the rules that come with Node.
import { daysOf, floorDivide } from './calendar.ts';
import { ABBREVIATED_OFFSETS, isAbbreviation } from './zone-abbreviations.ts';

const DAY_MS = 86_400_000;
// Beyond these, Intl writes years with an era, or refuses them.
const FIRST_MS = daysOf(1000, 1, 1) * DAY_MS;
const LAST_MS = daysOf(200_000, 1, 1) * DAY_MS;
const formats = new Map<string, Intl.DateTimeFormat>();

/** Undefined for a name that Intl does not know. */
export function zoneFormatOf(zone: string): Intl.DateTimeFormat | undefined {
  // Newer versions of Intl take an offset for a name, and DuckDB does not.
  if (!/^[a-z]/i.test(zone)) return undefined;
  const key = zone.toLowerCase();
  try {
    if (!formats.has(key))
      formats.set(key, new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' }));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return formats.get(key);
}

/** The microseconds of an offset that was matched as sign, hours, minutes and seconds. */
export function offsetFrom([sign, hours = '0', minutes = '0', seconds = '0']: (
  string | undefined
)[]): number {
  return (sign === '-' ? -1e6 : 1e6) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** The microseconds by which the clocks of the format's zone are ahead of UTC at an instant. */
export function offsetAt(format: Intl.DateTimeFormat, ms: number): number {
  const text = format.format(Math.min(Math.max(ms, FIRST_MS), LAST_MS));
  return offsetFrom(/GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(text)?.slice(1) ?? []);
}

/**
 * How far a clock in a zone such as Europe/Paris is ahead of UTC when it shows `local`. Null for an unknown zone.
 * A time that is shown twice is the later one; a time that is skipped keeps the earlier offset.
 */
export function zoneOffset(zone: string, local: bigint): number | null {
  const fixed = ABBREVIATED_OFFSETS.get(zone.toUpperCase());
  if (fixed !== undefined) return fixed;
  const format = isAbbreviation(zone) ? undefined : zoneFormatOf(zone);
  if (!format) return null;
  const ms = Number(floorDivide(local, 1000n));
  const after = offsetAt(format, ms + DAY_MS);
  return offsetAt(format, ms - after / 1000) === after ? after : offsetAt(format, ms - DAY_MS);
}
