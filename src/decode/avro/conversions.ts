// A file's Avro types were chosen by the tool that exported it, and not by the producer. So a value in a file also
// fills any field that the same value would fill from JSON or Parquet.
import { MAX_DECIMAL_BYTES, unscaledOf } from '../../compiler/functions/support/encoded.ts';
import { jsonDouble } from '../../compiler/functions/support/json-text.ts';
import { decimalText } from '../../compiler/functions/support/number-text.ts';
import type { Field } from '../../model/types.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import { strictJson, JsonDocument } from '../json/document.ts';
import { valueReader } from '../json/reader.ts';
import { mismatch } from '../mismatch.ts';
import { textAt } from '../wire-values.ts';
import type { AvroCursor } from './cursor.ts';
import { readAsJson } from './json-text.ts';
import type { AvroReader } from './scalars.ts';

const MAX_DECIMAL_SCALE = 1000;

/** The types that belong to files' schemas. `parsesText` says whether a string is parsed when it fills a JSON field. */
const converted = new WeakMap<AvroType, { parsesText: boolean }>();

/** Lets the values of this schema be converted. Text in a union of several types is always a JSON string. */
export function allowConversions(type: AvroType, parsesText: boolean, isAlternative = false): void {
  if (converted.has(type)) return;
  converted.set(type, { parsesText: parsesText && !isAlternative });
  if (type.kind === 'record') for (const field of type.fields) allowConversions(field.type, parsesText);
  if (type.kind === 'array') allowConversions(type.items, parsesText);
  if (type.kind === 'map') allowConversions(type.values, parsesText);
  if (type.kind !== 'union') return;
  const hasSeveral = type.branches.filter(({ kind }) => kind !== 'null').length > 1;
  for (const branch of type.branches) allowConversions(branch, parsesText, hasSeveral);
}

export function allowsConversions(type: AvroType): boolean {
  return converted.has(type);
}

/** Gives the function that reads a scalar as JSON text. Undefined for a record, an array or a map. */
function scalarAsJson(writer: AvroType, path: string): ((cursor: AvroCursor) => string) | undefined {
  if (writer.kind === 'record' || writer.kind === 'array' || writer.kind === 'map') return undefined;
  if (writer.kind === 'float' || writer.kind === 'double') {
    return (cursor) => {
      const value = writer.kind === 'float' ? cursor.float() : cursor.double();
      return Number.isFinite(value) ? jsonDouble(value) : `"${value}"`;
    };
  }
  if ((writer.kind !== 'bytes' && writer.kind !== 'fixed') || writer.logical?.name === 'uuid')
    return (cursor) => readAsJson(cursor, writer);
  const { logical } = writer;
  return (cursor) => {
    const bytes = cursor.slice(writer.kind === 'fixed' ? writer.size : cursor.int());
    if (logical?.name !== 'decimal') return JSON.stringify(textAt(bytes, 0, bytes.length, path));
    if (bytes.length > MAX_DECIMAL_BYTES || logical.scale > MAX_DECIMAL_SCALE)
      mismatch(path, 'has too many digits');
    return decimalText(unscaledOf(bytes), Infinity, logical.scale);
  };
}

/** The reader that converts a file's value. Undefined if `resolved`, which keeps Avro's own rules, will do. */
export function convertingReader(
  writer: AvroType,
  { type, nullable }: Pick<Field, 'type' | 'nullable'>,
  path: string,
  resolved: AvroReader | undefined,
): AvroReader | undefined {
  const options = converted.get(writer);
  const write = options && type.kind !== 'bytes' ? scalarAsJson(writer, path) : undefined;
  if (!write) return undefined;
  const read = valueReader(type, nullable, path);
  if (options!.parsesText && type.kind === 'json' && writer.kind === 'string') {
    return (cursor) => {
      const text = cursor.string(path);
      return new JsonDocument(strictJson(text) ?? JSON.stringify(text)).read(read);
    };
  }
  // A decimal that is too wide for SQL would otherwise count as plain bytes.
  const isDecimal = 'logical' in writer && writer.logical?.name === 'decimal';
  if (resolved && !(isDecimal && type.kind !== 'decimal')) return undefined;
  return (cursor) => new JsonDocument(write(cursor)).read(read);
}

/** The type of a map's keys. They are strings, which in a file are converted as JSON's keys are. */
export function convertedKey(map: AvroType): AvroType {
  const key: AvroType = { kind: 'string' };
  if (converted.has(map)) allowConversions(key, false);
  return key;
}
