// Avro's binary encoding as a format.
import type { SqlType } from '../../model/types.ts';
import type { Value, Struct } from '../../model/values.ts';
import { parseAvroSchema } from '../../schemas/avro/parse.ts';
import type { AvroPrimitive, AvroType } from '../../schemas/avro/schema.ts';
import { bareAvroVersions, type AvroVersion } from '../../schemas/avro/versions.ts';
import { KEY_PATH, type Body, type Format, type Writer } from '../format.ts';
import { textKeyReader } from '../json/format.ts';
import { mismatch } from '../mismatch.ts';
import { RecordDecoder } from '../record-decoder.ts';
import { decimalOf } from '../wire-values.ts';
import { AvroCursor } from './cursor.ts';
import { avroEventFinder } from './events.ts';
import { readAsJson } from './json-text.ts';
import { avroPartFinder } from './parts.ts';
import { avroReader } from './reader.ts';
import { writerOfVersions, fitsExactly } from './versions.ts';

/** Confluent's serializers send a value of type `bytes` as it is, with no length before it. That includes decimals. */
function framedBytesReader({ logical }: AvroPrimitive, type: SqlType): (key: Body) => Value {
  if (logical?.name !== 'decimal') return textKeyReader(type);
  if (type.kind !== 'decimal')
    return () => mismatch(KEY_PATH, 'is an Avro decimal; declare it with KEY DECIMAL');
  return ({ bytes, start, end }) => decimalOf(bytes.subarray(start, end), logical.scale, type, KEY_PATH);
}

function wholeReader(
  written: AvroType,
  type: SqlType,
  nullable: boolean,
  path: string,
): (body: Body) => Value {
  const cursor = new AvroCursor();
  const read = avroReader(written, { type, nullable }, path);
  return ({ bytes, start, end }) => {
    const value = read(cursor.open(bytes, start, end));
    cursor.finish();
    return value;
  };
}

export function avroWriter(written: AvroType): Writer {
  return {
    decoder: (context) => new RecordDecoder(context, avroEventFinder(written, context.source.typeBy)),

    keyReader: (type, isFramed) =>
      isFramed && written.kind === 'bytes'
        ? framedBytesReader(written, type)
        : wholeReader(written, type, true, KEY_PATH),

    structReader: (fields) =>
      wholeReader(written, { kind: 'struct', fields }, false, '') as (body: Body) => Struct,

    partFinder: (path) => avroPartFinder(written, { path, writerOf: avroWriter }),

    fits: (body) => fitsExactly(written, body),

    asJson: ({ bytes, start, end }) => readAsJson(new AvroCursor().open(bytes, start, end), written),
  };
}

export function writerOfAny(versions: AvroVersion[]): Writer {
  return versions.length > 1 ? writerOfVersions(versions, avroWriter) : avroWriter(versions[0]!.writer);
}

export const AVRO: Format = {
  parseSchema(text, references) {
    const namedTypes = new Map<string, AvroType>();
    for (const { schema } of references) parseAvroSchema(schema, namedTypes);
    return { writer: avroWriter(parseAvroSchema(text, namedTypes)) };
  },

  bareWriters(bare) {
    const versionsOf = bareAvroVersions(bare);
    return (root) => writerOfAny(versionsOf(root));
  },
};
