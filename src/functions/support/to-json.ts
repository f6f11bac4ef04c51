import type { SqlType } from '../../model/types.ts';
import type { Struct, Value } from '../../model/values.ts';
import { decimalText } from './decimal.ts';
import { dateText, timestampText, timestampTzText, timeText } from './time-text.ts';

/** The value as DuckDB's `to_json` writes it. */
export function toJsonText(value: Value, type: SqlType): string {
  if (value === null) return 'null';
  switch (type.kind) {
    case 'json':
      return value as string;
    case 'bigint':
      return String(value as bigint);
    case 'decimal':
      return decimalText(value as bigint, 39, type.scale);
    case 'date':
      return `"${dateText(value as number)}"`;
    case 'time':
      return `"${timeText(value as bigint)}"`;
    case 'timestamp':
      return `"${timestampText(value as bigint)}"`;
    case 'timestamptz':
      return `"${timestampTzText(value as bigint)}"`;
    case 'list':
      return `[${(value as Value[]).map((item) => toJsonText(item, type.element)).join()}]`;
    case 'map':
      return `{${[...(value as Map<string, Value>)].map(([k, v]) => `${JSON.stringify(String(k))}:${toJsonText(v, type.value)}`).join()}}`;
    case 'struct':
      return `{${type.fields.map((f) => `${JSON.stringify(f.name)}:${toJsonText((value as Struct)[f.name] ?? null, f.type)}`).join()}}`;
    default:
      return JSON.stringify(value);
  }
}

export function jsonWriter(type: SqlType): (value: Value) => string {
  return (value) => toJsonText(value, type);
}
