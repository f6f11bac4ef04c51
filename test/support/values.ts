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

// The client's own struct values lose a field named __proto__, so nested values are walked by vector.
function valueAt(vector, index: number, type) {
  const all = (items, read) => items && Array.from({ length: items.itemCount }, (_, i) => read(items, i));
  if (type.kind === 'list')
    return all(vector.getItemVector(index), (items, i) => valueAt(items, i, type.element));
  if (type.kind === 'map') {
    const entry = (items, i) =>
      [type.key, type.value].map((part, n) => valueAt(items.entryVectorAt(n), i, part));
    const entries = all(vector.listVector.getItemVector(index), entry);
    return entries && new Map(entries);
  }
  if (type.kind !== 'struct') return valueOf(vector.getItem(index), type);
  return vector.isItemValid(index) ? structAt((n) => vector.entryVectorAt(n), index, type.fields) : null;
}

function structAt(vectorAt, index: number, fields) {
  return Object.fromEntries(fields.map(({ name, type }, n) => [name, valueAt(vectorAt(n), index, type)]));
}

/** The rows of a query whose columns are `fields`. */
export async function readRows(connection, sql: string, fields) {
  const chunks = await (await connection.run(sql)).fetchAllChunks();
  return chunks.flatMap((chunk) =>
    Array.from({ length: chunk.rowCount }, (_, row) =>
      structAt((n) => chunk.getColumnVector(n), row, fields),
    ),
  );
}
