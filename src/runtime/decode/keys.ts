import { isUtf8 } from 'node:buffer';
import { Rejection } from '../../model/rejects.ts';
import type { SqlType } from '../../model/types.ts';
import type { Value } from '../../model/values.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import { AvroCursor } from './avro/cursor.ts';
import { avroReader } from './avro/reader.ts';
import type { AvroReader } from './avro/scalars.ts';
import { FRAME_BYTES, schemaIdOf, type WriterSchemas } from './framing.ts';
import { JsonDocument } from './json/document.ts';
import { valueReader } from './json/reader.ts';
import { mismatch } from './mismatch.ts';

export type KeyReader = (key: Buffer) => Value;

const PATH = '$key';

/** As Kafka's own serializers write numbers. Text is told apart by being all digits. */
function binaryNumber(key: Buffer, { kind }: SqlType): Value | undefined {
  if (key.length !== (kind === 'int' || kind === 'float' ? 4 : 8)) return undefined;
  if (/^-?[\d.]+$/.test(key.toString('latin1'))) return undefined;
  if (kind === 'int') return key.readInt32BE();
  if (kind === 'bigint') return key.readBigInt64BE();
  return kind === 'float' ? key.readFloatBE() : kind === 'double' ? key.readDoubleBE() : undefined;
}

/**
 * A framed Avro number from 8,192 to about a million takes eight bytes, as a binary one does. Ids past
 * three bytes are ruled out, or random keys would each cost a call to the registry.
 */
function mayBeFramed(key: Buffer): boolean {
  const isVarint = key[5]! > 127 && key[6]! > 127 && key[7]! > 0 && key[7]! <= 127;
  return isVarint && key[0] === 0 && key[1] === 0;
}

/** Reads a key that is a binary number, registry-framed Avro, JSON or text, as the source's KEY type. */
export function keyReader(type: SqlType, schemas: WriterSchemas): KeyReader {
  if (type.kind === 'bytes') return (key) => key;
  const fromJson = valueReader(type, type, true, PATH, false);
  const isJson = ['struct', 'list', 'map', 'json', 'boolean'].includes(type.kind);
  const cursor = new AvroCursor();
  const avroReaders = new Map<AvroType, AvroReader>();
  const fromAvro = (key: Buffer, id: number): Value => {
    const writer = schemas.get(id);
    if (!avroReaders.has(writer)) avroReaders.set(writer, avroReader(writer, { type, nullable: true }, PATH));
    const value = avroReaders.get(writer)!(cursor.open(key, FRAME_BYTES, key.length));
    cursor.finish();
    return value;
  };
  return (key) => {
    const number = binaryNumber(key, type);
    if (number !== undefined && !mayBeFramed(key)) return number;
    const id = schemaIdOf(key, 0, key.length);
    if (id === undefined) {
      if (!isUtf8(key)) mismatch(PATH, 'is not UTF-8; declare its type with KEY, such as KEY BYTES');
      return isJson ? JsonDocument.of(key).read(fromJson) : fromJson(key.toString());
    }
    try {
      return fromAvro(key, id);
    } catch (error) {
      if (number !== undefined && error instanceof Rejection) return number;
      throw error;
    }
  };
}
