import { sameType, type SqlType } from '../model/types.ts';
import type { Site } from './definition.ts';
import { asDecimal, isNumeric } from './sql-types.ts';
import { midnightOf } from './support/calendar.ts';
import { rescale } from './support/decimal.ts';
import * as parse from './conversions.ts';
import { jsonWriter } from './support/to-json.ts';

export interface Conversion {
  /** `code` gives null for a value that does not convert. */
  fails: boolean;
  code(site: Site, value: string): string;
}

const sure = (code: Conversion['code']): Conversion => ({ fails: false, code });
const unsure = (code: Conversion['code']): Conversion => ({ fails: true, code });

export function conversionOf(from: SqlType, to: SqlType, assigning = false): Conversion | undefined {
  if (sameType(from, to)) return sure((_, v) => v);
  if (to.kind === 'json' && (assigning || from.kind !== 'string')) return sure((s, v) => `${s.once('toJson', s.call(jsonWriter, JSON.stringify(from)))}(${v})`);
  if (to.kind === 'enum') return unsure((_, v) => `(${JSON.stringify(to.symbols)}.includes(${v}) ? ${v} : null)`);
  if (to.kind === 'string' || to.kind === 'json') return sure((_, v) => `String(${v})`);
  if (isNumeric(from) && isNumeric(to)) {
    const { scale } = asDecimal(from);
    if (to.kind === 'decimal') return unsure((s, v) => s.call(rescale, `BigInt(${v})`, to.scale - scale, to.precision));
    if (to.kind === 'bigint') return unsure((s, v) => s.call(rescale, `BigInt(${v})`, -scale, 19));
    return sure((_, v) => `${to.kind === 'int' ? 'Math.round' : ''}(Number(${v}) / 1e${scale})`);
  }
  if (from.kind === 'string') {
    const parsers: Partial<Record<string, (text: string) => unknown>> = { date: parse.parseDate, time: parse.parseTime, timestamp: parse.parseTimestamp, timestamptz: parse.parseTimestampTz, uuid: parse.parseUuid };
    const parser = parsers[to.kind];
    return parser && unsure((s, v) => s.call(parser, v));
  }
  if (!to.kind.startsWith('timestamp')) return undefined;
  if (from.kind === 'date') return unsure((s, v) => s.call(midnightOf, v));
  return from.kind.startsWith('timestamp') ? sure((_, v) => v) : undefined;
}

export function castType(from: { type: SqlType; nullable: boolean }, to: SqlType, orNull: boolean): { type: SqlType; nullable: boolean } | undefined {
  return from.type.kind === 'null' || conversionOf(from.type, to) ? { type: to, nullable: from.nullable || orNull } : undefined;
}

export function castHelp(from: SqlType, to: SqlType): string | undefined {
  return from.kind === to.kind ? undefined : 'cast to STRING first';
}
