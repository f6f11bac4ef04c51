// The values inside Avro and Parquet files, as far as they must be decoded to make records of them.
import { isUtf8 } from 'node:buffer';
import { isJson } from '../../base/json.ts';
import { unscaledOf } from '../../compiler/functions/support/encoded.ts';
import { jsonString } from '../../compiler/functions/support/json-text.ts';
import { dateText, timeText } from '../../compiler/functions/support/time-text.ts';
import { toJsonText } from '../../compiler/functions/support/to-json.ts';
import type { RecordBlock } from '../../model/record-file.ts';
import type { Annotation } from '../../parquet/schema-reader.ts';
import { parseAvroSchema } from '../../schemas/avro/parse.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import { AvroCursor, skip } from '../avro/cursor.ts';
import { readAsJson } from '../avro/json-text.ts';

/** An Avro record is a datum after Confluent's framing for schema id 0, so that Kafka's decoders read it. */
const DATUM_START = 5;
const SECONDS_PER_DAY = 86_400n;
const NANOS_PER_DAY = SECONDS_PER_DAY * 10n ** 9n;
const JULIAN_DAY_OF_1970 = 2_440_588;
const LOW_SURROGATES = 0xdc00;
/** Matches a byte of invalid UTF-8, as `textJson` writes it. */
export const ESCAPED_BYTE = /\\udc[89a-f]/;

/** Nothing separates one datum from the next, so each is skipped over to find its end. Throws a Rejection. */
function* avroRecords(
  data: Buffer,
  count: number,
  type: AvroType,
  blockBytes: number,
): Generator<Omit<RecordBlock, 'first'>> {
  const cursor = new AvroCursor().open(data, 0, data.length);
  cursor.spend(count, 0);
  for (let done = 0; done < count;) {
    const starts = [cursor.position];
    const size = (): number => cursor.position - starts[0]! + (starts.length - 1) * DATUM_START;
    while (done + starts.length <= count && size() < blockBytes) {
      skip(cursor, type, 0);
      starts.push(cursor.position);
    }
    const block = { bytes: Buffer.alloc(size()), bounds: [] as number[] };
    for (let i = 1, at = 0; i < starts.length; i++) {
      const end = at + DATUM_START + data.copy(block.bytes, at + DATUM_START, starts[i - 1], starts[i]);
      block.bounds.push(at, end);
      at = end;
    }
    done += starts.length - 1;
    yield block;
  }
  cursor.finish();
}

/** The function that is returned throws a Rejection. */
export function avroRecordAsJson(schema: string): (record: Buffer) => string {
  const writer = parseAvroSchema(schema);
  const cursor = new AvroCursor();
  return (record) => readAsJson(cursor.open(record, DATUM_START, record.length), writer);
}

/**
 * Text that is not UTF-8 keeps its bytes, each byte over 127 as half of a surrogate pair. The JSON readers then reject
 * the row only if a mapping reads that text.
 */
function textJson(bytes: Buffer): string {
  if (isUtf8(bytes)) return jsonString(bytes.toString());
  const escaped = (byte: string): string => String.fromCharCode(LOW_SURROGATES + byte.charCodeAt(0));
  return JSON.stringify(bytes.toString('latin1').replace(/[\x80-\xff]/g, escaped));
}

/** A time of day, from a count of units that have `digits` decimal places. The hours may exceed 23. */
function clockText(count: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = `.${String(count % perSecond).padStart(digits, '0')}`.replace(/\.?0*$/, '');
  return timeText((count / perSecond) * 1_000_000n) + fraction;
}

function instantText(count: bigint, digits: number): string {
  const perDay = SECONDS_PER_DAY * 10n ** BigInt(digits);
  const sinceMidnight = ((count % perDay) + perDay) % perDay;
  return `${dateText(Number((count - sinceMidnight) / perDay))} ${clockText(sinceMidnight, digits)}`;
}

/** A Parquet value as JSON. `token` is the physical value as JSON: an integer, or bytes in base64. */
function parquetValueJson(token: string, annotation: Annotation | undefined): string {
  const bytes = (): Buffer => Buffer.from(token.slice(1, -1), 'base64');
  switch (annotation?.kind) {
    case 'string':
      return textJson(bytes());
    case 'json': {
      const text = bytes();
      return isUtf8(text) && isJson(text.toString())
        ? text.toString().replace(/[\r\n]/g, ' ')
        : textJson(text);
    }
    case 'decimal':
      return toJsonText(token.startsWith('"') ? unscaledOf(bytes()) : BigInt(token), annotation);
    case 'int96': {
      const stored = bytes();
      const days = BigInt(stored.readInt32LE(8) - JULIAN_DAY_OF_1970);
      const nanos = stored.readBigInt64LE(0);
      // To the microsecond, as DuckDB reads it.
      return `"${instantText((days * NANOS_PER_DAY) / 1000n + nanos / 1000n, 6)}"`;
    }
    case 'time':
    case 'timestamp': {
      const count = BigInt(token);
      const { digits, isUtc } = annotation;
      const text =
        annotation.kind === 'timestamp'
          ? instantText(count, digits)
          : (count < 0n ? '-' : '') + clockText(count < 0n ? -count : count, digits);
      return `"${text}${isUtc ? '+00' : ''}"`;
    }
    default:
      return token;
  }
}

/** What `openRecords` needs to read Avro and Parquet files. */
export const BINARY_DECODERS = { avroRecords, parquetValueJson, jsonString };
