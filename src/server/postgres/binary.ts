// Converts between the text and the binary formats of PostgreSQL's types.
import { offsetFrom } from '../../compiler/functions/support/time-zone.ts';
import { dateCell } from '../../query/postgres/text-format.ts';
import type { PostgresType } from '../../query/postgres/types.ts';
import { dateText, timestampText, timeText } from '../../query/results/times.ts';
import { int16, int32 } from './wire.ts';

interface Codec {
  encode: (text: string) => Buffer;
  decode(bytes: Buffer): string;
}

/** Days and times are counted from the start of 2000. */
const EPOCH_DAYS = 10_957;
const DAY_MICROS = 86_400_000_000n;
const MAX_INT32 = 2 ** 31 - 1;
const MAX_INT64 = 2n ** 63n - 1n;
const NEGATIVE = 0x4000;
/** The other signs of a numeric, as they are read in 16 bits with a sign. */
const INFINITIES: Record<number, string> = { [-0x3000]: 'Infinity', [-0x1000]: '-Infinity' };

function written(size: number, write: (bytes: Buffer) => unknown): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  write(bytes);
  return bytes;
}

const int64 = (value: bigint): Buffer => written(8, (bytes) => bytes.writeBigInt64BE(value));

function daysOf(text: string): number {
  const [year, month, day] = text.split(/[- ]/, 3).map(Number) as [number, number, number];
  const signed = text.endsWith('BC') ? 1 - year : year;
  // The calendar repeats every 400 years, and a Date does not reach as far as DuckDB.
  const cycles = Math.floor((signed - 2000) / 400);
  return Date.UTC(signed - 400 * cycles, month - 1, day) / 86_400_000 + 146_097 * cycles - EPOCH_DAYS;
}

function microsOf(text: string): bigint {
  const [, sign, hours = 0, minutes = 0, seconds = 0, fraction = ''] =
    /(-?)(\d+):(\d\d):(\d\d)(?:\.(\d+))?/.exec(text) ?? [];
  const micros =
    ((BigInt(hours) * 60n + BigInt(minutes)) * 60n + BigInt(seconds)) * 1_000_000n +
    BigInt(fraction.padEnd(6, '0'));
  return sign ? -micros : micros;
}

function offsetMicrosOf(text: string): bigint {
  return BigInt(offsetFrom(/:[\d.]+([+-])(\d\d)(?::(\d\d))?/.exec(text)?.slice(1) ?? []));
}

/** `zone` is what follows the clock of a decoded time, so that an instant is not read in the connection's zone. */
const timestampCodec = (zone: string): Codec => ({
  encode: (text) =>
    int64(
      text === 'infinity'
        ? MAX_INT64
        : text === '-infinity'
          ? -MAX_INT64 - 1n
          : BigInt(daysOf(text)) * DAY_MICROS + microsOf(text) - offsetMicrosOf(text),
    ),
  decode(bytes) {
    const micros = bytes.readBigInt64BE();
    if (micros >= MAX_INT64 || micros < -MAX_INT64) return micros > 0 ? 'infinity' : '-infinity';
    return dateCell(timestampText(micros + BigInt(EPOCH_DAYS) * DAY_MICROS, 6), zone);
  },
});

/** A numeric is groups of four digits, after their count, the place of the first, the sign and the scale. */
const NUMERIC: Codec = {
  encode(text) {
    const [whole, fraction = ''] = text.replace('-', '').split('.') as [string, string?];
    const toGroups = (digits: string): number => 4 * Math.ceil(digits.length / 4);
    const groups = (whole.padStart(toGroups(whole), '0') + fraction.padEnd(toGroups(fraction), '0'))
      .match(/..../g)!
      .map(Number);
    const first = Math.max(groups.findIndex(Boolean), 0);
    const digits = groups.slice(first, groups.findLastIndex(Boolean) + 1);
    const weight = toGroups(whole) / 4 - 1 - first;
    return Buffer.concat(
      [digits.length, weight, text.startsWith('-') ? NEGATIVE : 0, fraction.length, ...digits].map(int16),
    );
  },
  decode(bytes) {
    const [count, weight, sign, scale] = [0, 2, 4, 6].map((at) => bytes.readInt16BE(at)) as [
      number,
      number,
      number,
      number,
    ];
    if (sign !== 0 && sign !== NEGATIVE) return INFINITIES[sign] ?? 'NaN';
    const group = (at: number): string =>
      String(at >= 0 && at < count ? bytes.readInt16BE(8 + 2 * at) : 0).padStart(4, '0');
    const digits = (from: number, length: number): string =>
      Array.from({ length }, (_, at) => group(from + at)).join('');
    const fraction = digits(weight + 1, Math.ceil(scale / 4)).slice(0, scale);
    return `${sign ? '-' : ''}${BigInt(digits(0, weight + 1))}${fraction && `.${fraction}`}`;
  },
};

/** The types that are not here have the same bytes in both formats. */
export const BINARY: Partial<Record<PostgresType, Codec>> = {
  bool: {
    encode: (text) => Buffer.of(Number(text === 't')),
    decode: (bytes) => (bytes.readUInt8() ? 't' : 'f'),
  },
  bytea: {
    encode: (text) => Buffer.from(text.slice(2), 'hex'),
    decode: (bytes) => `\\x${bytes.toString('hex')}`,
  },
  int2: { encode: (text) => int16(Number(text)), decode: (bytes) => String(bytes.readInt16BE()) },
  int4: { encode: (text) => int32(Number(text)), decode: (bytes) => String(bytes.readInt32BE()) },
  oid: { encode: (text) => int32(Number(text)), decode: (bytes) => String(bytes.readUInt32BE()) },
  int8: { encode: (text) => int64(BigInt(text)), decode: (bytes) => String(bytes.readBigInt64BE()) },
  float4: {
    encode: (text) => written(4, (bytes) => bytes.writeFloatBE(Number(text))),
    decode: (bytes) => String(bytes.readFloatBE()),
  },
  float8: {
    encode: (text) => written(8, (bytes) => bytes.writeDoubleBE(Number(text))),
    decode: (bytes) => String(bytes.readDoubleBE()),
  },
  numeric: NUMERIC,
  date: {
    encode: (text) =>
      int32(text === 'infinity' ? MAX_INT32 : text === '-infinity' ? -MAX_INT32 - 1 : daysOf(text)),
    decode: (bytes) =>
      bytes.readInt32BE() < -MAX_INT32 ? '-infinity' : dateCell(dateText(bytes.readInt32BE() + EPOCH_DAYS)),
  },
  time: { encode: (text) => int64(microsOf(text)), decode: (bytes) => timeText(bytes.readBigInt64BE(), 6) },
  timestamp: timestampCodec(''),
  timestamptz: timestampCodec('+00'),
  interval: {
    encode(text) {
      const count = (unit: string): number => Number(new RegExp(`(-?\\d+) ${unit}`).exec(text)?.[1] ?? 0);
      return Buffer.concat([
        int64(microsOf(text)),
        int32(count('day')),
        int32(12 * count('year') + count('mon')),
      ]);
    },
    decode: (bytes) =>
      `${bytes.readInt32BE(12)} months ${bytes.readInt32BE(8)} days ${bytes.readBigInt64BE()} microseconds`,
  },
  uuid: {
    encode: (text) => Buffer.from(text.replaceAll('-', ''), 'hex'),
    decode: (bytes) => bytes.toString('hex'),
  },
};
