// The fields that the schema in Kafka Connect's envelope declares.
import { fieldSchemasOf, meaningIn } from '../../../decode/json/connect.ts';
import { isObject } from '../../../decode/json/document.ts';
import { JSON_TYPE, STRING } from '../../../model/sql-types.ts';
import type { Field, ScalarKind, SqlType } from '../../../model/types.ts';

const KINDS = new Map<unknown, ScalarKind>([
  ['boolean', 'boolean'],
  ['int8', 'int'],
  ['int16', 'int'],
  ['int32', 'int'],
  ['int64', 'bigint'],
  ['float', 'float'],
  ['double', 'double'],
  ['string', 'string'],
  ['bytes', 'bytes'],
]);

function connectType(schema: unknown): SqlType {
  if (!isObject(schema)) return JSON_TYPE;
  const { type, items, keys, values } = schema;
  const meant = meaningIn(schema)?.type;
  if (meant) return meant.kind === 'decimal' ? meant : ({ kind: meant.kind } as SqlType);
  if (type === 'struct') return { kind: 'struct', fields: connectFields(schema) };
  if (type === 'array') return { kind: 'list', element: connectType(items), elementNullable: true };
  // A map with any other keys is written as a list of pairs.
  if (type === 'map' && isObject(keys) && keys.type === 'string')
    return { kind: 'map', key: STRING, value: connectType(values), valueNullable: true };
  return { kind: KINDS.get(type) ?? 'json' };
}

export function connectFields(schema: unknown): Field[] {
  return fieldSchemasOf(schema).map((each) => ({
    name: String(each.field),
    type: connectType(each),
    nullable: each.optional !== false,
  }));
}
