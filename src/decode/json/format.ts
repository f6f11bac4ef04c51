// JSON as a format, with or without a JSON Schema in a registry.
import { isUtf8 } from 'node:buffer';
import type { SqlType } from '../../model/types.ts';
import type { Value, Struct } from '../../model/values.ts';
import { parseJsonWriter, type JsonWriter } from '../../schemas/json-schema/writer.ts';
import { KEY_PATH, type Body, type Format, type Writer } from '../format.ts';
import { mismatch } from '../mismatch.ts';
import { connectRespeller } from './connect.ts';
import { JsonDecoder } from './decoder.ts';
import { JsonDocument, type JsonView } from './document.ts';
import { findInJson } from './parts.ts';
import { valueReader } from './reader.ts';

/** A key of any other type is written as plain text, with no quotes around it. */
const KEYS_IN_JSON = new Set<SqlType['kind']>(['struct', 'list', 'map', 'json', 'boolean']);

function checkedUtf8({ bytes, start, end }: Body): Buffer {
  const key = end - start === bytes.length ? bytes : bytes.subarray(start, end);
  return isUtf8(key) ? key : mismatch(KEY_PATH, 'is not UTF-8; declare its type with KEY, such as KEY BYTES');
}

/** Reads a key that is plain text, as a JSON string of that text would be read. */
export function textKeyReader(type: SqlType): (key: Body) => Value {
  const read = valueReader(type, true, KEY_PATH);
  return (key) => read(checkedUtf8(key).toString());
}

export function documentOf(body: Body): JsonView {
  return body.document?.() ?? JsonDocument.of(body.bytes, body.start, body.end);
}

function jsonWriter(schema: JsonWriter | undefined): Writer {
  return {
    isJson: true,

    decoder: (context) => new JsonDecoder(context, schema),

    keyReader(type, isFramed) {
      if (!isFramed && !KEYS_IN_JSON.has(type.kind)) return textKeyReader(type);
      const read = valueReader(type, true, KEY_PATH);
      return isFramed
        ? ({ bytes, start, end }) => JsonDocument.of(bytes, start, end).read(read)
        : (key) => JsonDocument.of(checkedUtf8(key)).read(read);
    },

    asJson: (body) => documentOf(body).text,

    structReader(fields) {
      const read = valueReader({ kind: 'struct', fields }, false, '');
      const respell = connectRespeller(fields);
      return (body) => documentOf(body).read((json) => read(respell(json, undefined))) as Struct;
    },

    partFinder: (path) => (body, parts) => {
      const { bytes, start, end } = body;
      if (path.length === 0 && !body.isConverted) parts.add({ kind: 'text', bytes, start, end, steps: 0 });
      else findInJson(documentOf(body), path, 0, parts);
    },
  };
}

/** The writer of whatever names no schema, unless the source's FORMAT says otherwise. */
export const PLAIN_JSON = jsonWriter(undefined);

export const JSON_FORMAT: Format = {
  parseSchema(text, references) {
    const texts = new Map(references.map(({ name, schema }) => [name, schema]));
    return { writer: jsonWriter(parseJsonWriter(text, texts)) };
  },
};
