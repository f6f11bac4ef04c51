/** A value from DuckDB's client, as src/model/values.ts holds it. */
export function valueOf(value, type) {
  if (value === null) return null;
  switch (type.kind) {
    case 'decimal':
      return value.value;
    case 'bytes':
      return Uint8Array.from(value.bytes);
    case 'date':
      return value.days;
    case 'time':
    case 'timestamp':
    case 'timestamptz':
      return value.micros;
    case 'uuid':
      return value.toString();
    case 'interval':
      return { months: value.months, days: value.days, micros: value.micros };
    case 'list':
      return value.items.map((item) => valueOf(item, type.element));
    case 'map':
      return new Map(
        value.entries.map((entry) => [valueOf(entry.key, type.key), valueOf(entry.value, type.value)]),
      );
    case 'struct':
      return Object.fromEntries(
        type.fields.map(({ name, type }) => [name, valueOf(value.entries[name], type)]),
      );
    default:
      return value;
  }
}
