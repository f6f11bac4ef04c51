import * as api from '@duckdb/node-api';
import type { Spelling } from './spellings.ts';
import { dateText, intervalText, timestampText, timeText, zonedTimeText } from './times.ts';

/** The shortest number that is still the same 32-bit float: 1.1 and not 1.100000023841858. */
function shortestFloat(value: number): number {
  if (value === 0) return value;
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** Spells a value as DuckDB's client gives it. Only inside a VARIANT is that a list or a struct. */
export function spellValue<T>(
  value: api.DuckDBValue,
  type: api.DuckDBType | undefined,
  spelling: Spelling<T>,
): T {
  if (typeof value === 'number') {
    return spelling.plain(type?.typeId === api.DuckDBTypeId.FLOAT ? shortestFloat(value) : value);
  }
  if (typeof value === 'bigint') return spelling.bigint(value);
  if (typeof value === 'boolean') return spelling.plain(value);
  if (typeof value === 'string') return spelling.text(value);
  if (value === null) return spelling.null;
  const time = timeTextOf(value);
  if (time !== undefined) return spelling.text(time);
  if (value instanceof api.DuckDBDecimalValue)
    return spelling.decimal(value.toString().replace(/^(-?)\./, '$10.'));
  if (value instanceof api.DuckDBBlobValue || value instanceof api.DuckDBGeometryValue) {
    return spelling.bytes(value.bytes);
  }
  if (value instanceof api.DuckDBVariantValue) return spellValue(value.value, value.type, spelling);
  const inner = (item: api.DuckDBValue): T => spellValue(item, undefined, spelling);
  if (value instanceof api.DuckDBListValue) return spelling.list(value.items.map(inner));
  if (value instanceof api.DuckDBStructValue) {
    return spelling.record(Object.keys(value.entries))(Object.values(value.entries).map(inner));
  }
  // UUID and BIT.
  return spelling.text(value.toString());
}

function timeTextOf(value: object): string | undefined {
  if (value instanceof api.DuckDBTimestampTZValue || value instanceof api.DuckDBTimestampValue) {
    return timestampText(value.micros, 6);
  }
  if (value instanceof api.DuckDBDateValue) return dateText(value.days);
  if (value instanceof api.DuckDBTimeValue) return timeText(value.micros, 6);
  if (value instanceof api.DuckDBIntervalValue) return intervalText(value.months, value.days, value.micros);
  if (value instanceof api.DuckDBTimestampSecondsValue) return timestampText(value.seconds, 0);
  if (value instanceof api.DuckDBTimestampMillisecondsValue) return timestampText(value.millis, 3);
  if (
    value instanceof api.DuckDBTimestampNanosecondsValue ||
    value instanceof api.DuckDBTimestampTZNanosecondsValue
  ) {
    return timestampText(value.nanos, 9);
  }
  if (value instanceof api.DuckDBTimeNSValue) return timeText(value.nanos, 9);
  if (value instanceof api.DuckDBTimeTZValue) return zonedTimeText(value.micros, value.offset);
  return undefined;
}
