// Kafka Connect's JSON, `{"schema": …, "payload": …}`. It writes a decimal as base64 and a time as a count, and only the
// schema in the same message says so. Such values are respelled as plain JSON, where a field is declared as what they
// stand for.
import { MAX_DECIMAL_BYTES, unscaledOf } from '../../compiler/functions/support/encoded.ts';
import { dateText, timestampText, timeText } from '../../compiler/functions/support/time-text.ts';
import { findByName } from '../../model/names.ts';
import { INSTANT_KINDS, isNumeric } from '../../model/sql-types.ts';
import type { Field, Meaning, SqlType } from '../../model/types.ts';
import { connectMeaning } from '../../schemas/connect.ts';
import { mismatch, pathTo } from '../mismatch.ts';
import { checkedDays, microsOf } from '../wire-values.ts';
import { isObject, type JsonObject } from './document.ts';
import { bigintOf, fromBase64, intOf } from './scalars.ts';

export const CONNECT_PAYLOAD = 'payload';

/** The schema of the object's `payload`, if the object is Connect's envelope. */
export function connectSchemaOf(json: unknown): JsonObject | undefined {
  if (!isObject(json) || !isObject(json.schema) || !Object.hasOwn(json, CONNECT_PAYLOAD)) return undefined;
  return typeof json.schema.type === 'string' ? json.schema : undefined;
}

export function meaningIn({ name, parameters }: JsonObject): Meaning | undefined {
  return connectMeaning(name, (key) => (isObject(parameters) ? parameters[key] : undefined));
}

export function fieldSchemasOf(schema: unknown): JsonObject[] {
  return isObject(schema) && Array.isArray(schema.fields) ? schema.fields.filter(isObject) : [];
}

/** The schema of an object's member, or of an array's items. `json` is that object or array. */
export function schemaInside(schema: unknown, json: unknown, key: string | number): unknown {
  if (!isObject(schema)) return key === CONNECT_PAYLOAD ? connectSchemaOf(json) : undefined;
  if (typeof key === 'number') return schema.items;
  return schema.values ?? fieldSchemasOf(schema).find(({ field }) => field === key);
}

function plainDecimal(json: unknown, means: Meaning, path: string): unknown {
  const [written, scale] = isObject(json) ? [json.value, intOf(json.scale)] : [json, means.scale];
  // With `decimal.format=NUMERIC` it is a number already.
  if (typeof written !== 'string') return json;
  const bytes = fromBase64(written);
  if (!bytes?.length || bytes.length > MAX_DECIMAL_BYTES || scale === undefined)
    mismatch(path, `is not the base64 of a decimal, which its schema's ${means.name} says that it is`);
  return `${unscaledOf(bytes)}e${-scale}`;
}

function plainTime(json: unknown, { type }: Meaning, path: string): unknown {
  if (typeof json === 'string') return type.kind === 'date' ? json.replace(/Z$/, '') : json;
  const count = bigintOf(json);
  if (count === undefined) return json;
  if (type.kind === 'date') return dateText(checkedDays(Number(count), path));
  if (!('wireUnit' in type) || !type.wireUnit) return json;
  return (type.kind === 'time' ? timeText : timestampText)(microsOf(count, type.wireUnit, type, path));
}

/** `schema` is undefined until the value of an envelope's `payload` is reached. */
export function inPlainJson(json: unknown, schema: unknown, type: SqlType, path = ''): unknown {
  const means = isObject(schema) ? meaningIn(schema) : undefined;
  if (means?.type.kind === 'decimal' && isNumeric(type)) return plainDecimal(json, means, path);
  if (means && (type.kind === 'time' || INSTANT_KINDS.includes(type.kind)))
    return plainTime(json, means, path);
  if (type.kind === 'list' && Array.isArray(json))
    return json.map((item, i) => inPlainJson(item, schemaInside(schema, json, i), type.element, `${path}[]`));
  if (!isObject(json) || (type.kind !== 'struct' && type.kind !== 'map')) return json;
  const typeOf = (name: string): SqlType | undefined =>
    type.kind === 'map' ? type.value : findByName(type.fields, name, (field) => field.name)?.type;
  const entries = Object.entries(json).map(([name, member]): [string, unknown] => {
    const declared = typeOf(name);
    const inner = declared && schemaInside(schema, json, name);
    return [name, inner ? inPlainJson(member, inner, declared, pathTo(path, name)) : member];
  });
  return Object.fromEntries(entries);
}

/** Gives the function that prepares an object for the readers of these fields. It is quick where Connect has no part. */
export function connectRespeller(fields: Field[]): (json: unknown, schema: unknown) => unknown {
  const type: SqlType = { kind: 'struct', fields };
  return (json, schema) => (schema || connectSchemaOf(json) ? inPlainJson(json, schema, type) : json);
}
