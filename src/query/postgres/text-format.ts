// Writes values in PostgreSQL's text format, escaped as cells of its COPY.
import { bufferOf } from '../../base/buffer.ts';
import { JSON_TEXT, unquoted, type ValueEncoder } from '../results/value-encoders.ts';
import type { Reader } from '../results/vectors.ts';
import { offsetFinder, offsetText } from './session-zone.ts';
import { postgresTypeOf, type PostgresType } from './types.ts';

const NULL_CELL = '\\N';
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n' };
const SPECIAL = /[\\\t\n]/;
const TO_THE_MINUTE = '2026-01-31T23:59'.length;

export function cellOf(text: string): string {
  return SPECIAL.test(text) ? text.replace(/[\\\t\n]/g, (sign) => ESCAPES[sign]!) : text;
}

/** ISO 8601 has a year 0 and signed years, where PostgreSQL counts the years before 1 as BC. */
export function dateCell(iso: string, zone = ''): string {
  const [, sign, year, day, clock] = /^([+-]?)(\d+)(-\d\d-\d\d)(?:T(.*)Z)?$/.exec(iso) ?? [];
  if (year === undefined) return iso;
  const isBc = sign === '-' || Number(year) === 0;
  const digits = String(Number(year) + Number(isBc)).padStart(4, '0');
  return `${digits}${day}${clock === undefined ? '' : ` ${clockCell(clock)}${zone}`}${isBc ? ' BC' : ''}`;
}

/** Writes instants by the clocks of a zone. Any offset names the same instant, so far years keep UTC's. */
function zonedCells(zone: string): (iso: string) => string {
  const minutesAt = offsetFinder(zone);
  return (iso) => {
    if (!/^[1-8]/.test(iso)) return dateCell(iso, '+00');
    const ms = Date.parse(`${iso.slice(0, TO_THE_MINUTE)}Z`);
    const minutes = minutesAt(ms);
    const local = new Date(ms + minutes * 60_000).toISOString().slice(0, TO_THE_MINUTE);
    return dateCell(local + iso.slice(TO_THE_MINUTE), offsetText(minutes).replace(':00', ''));
  };
}

const clockCell = (clock: string): string => clock.replace(/\.?0*$/, '');

function intervalCell(iso: string): string {
  const pattern =
    /^P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?)?$/;
  const [, years, months, days, ...time] = pattern.exec(iso)!;
  const date = [
    [years, 'year'],
    [months, 'mon'],
    [days, 'day'],
  ].flatMap(([count, unit]) => (count ? `${count} ${unit}${count === '1' ? '' : 's'}` : []));
  const digits = time.map((part = '0') => part.replace('-', '').replace(/^\d(?!\d)/, '0$&'));
  const clock = `${time.some((part) => part?.startsWith('-')) ? '-' : ''}${digits.join(':')}`;
  return [...date, ...(clock !== '00:00:00' || date.length === 0 ? [clock] : [])].join(' ');
}

const OF_TEXT: Partial<Record<PostgresType, (text: string) => string>> = {
  date: (iso) => dateCell(iso),
  time: clockCell,
  timestamp: (iso) => dateCell(iso),
  timestamptz: (iso) => dateCell(iso, '+00'),
  interval: intervalCell,
};

const SCALARS: ValueEncoder<string> = {
  ...JSON_TEXT,
  null: NULL_CELL,
  plain: (value) =>
    typeof value === 'boolean' ? (value ? 't' : 'f') : Object.is(value, -0) ? '-0' : String(value),
  bytes: (value) => `\\\\x${bufferOf(value).toString('hex')}`,
};

/** `readerWith` reads one column of this type with an encoder. */
export function postgresReader(
  duckdbType: string,
  timeZone: string | undefined,
  readerWith: (encoder: ValueEncoder<string>) => Reader<string>,
): Reader<string> {
  const type = postgresTypeOf(duckdbType);
  if (type === 'timestamptz' && timeZone) return readerWith({ ...SCALARS, text: zonedCells(timeZone) });
  if (type !== 'json' && type !== 'text') return readerWith({ ...SCALARS, text: OF_TEXT[type] ?? cellOf });
  if (duckdbType === 'VARCHAR') return readerWith({ ...SCALARS, text: cellOf });
  // JSON's own null is not SQL's.
  if (duckdbType === 'JSON') return readerWith({ ...SCALARS, json: (text) => cellOf(JSON_TEXT.json(text)) });
  const read = readerWith(JSON_TEXT);
  return (row) => {
    const json = read(row);
    return json === 'null' ? NULL_CELL : cellOf(type === 'json' ? json : unquoted(json));
  };
}
