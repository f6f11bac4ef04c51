// Turns the parameters of a Bind message into those of a query.
import { invalidParameter } from '../../query/parameters.ts';
import { POSTGRES_TYPES, type PostgresType } from '../../query/postgres/types.ts';
import type { Parameter } from '../../query/protocol.ts';
import { BINARY } from './binary.ts';
import { BrokenStream, Fields } from './wire.ts';

const NAMES = Object.keys(POSTGRES_TYPES) as PostgresType[];
const ARRAY_ITEM = /"((?:[^"\\]|\\.)*)"|[^,]+/gs;

const typeWith = (key: 'oid' | 'arrayOid', oid: number): PostgresType | undefined =>
  NAMES.find((name) => POSTGRES_TYPES[name][key] === oid);

function scalarOf(type: PostgresType, text: string | null): Parameter {
  if (type === 'bytea' && text !== null)
    return {
      kind: 'value',
      value: text.startsWith('\\x') ? Buffer.from(text.slice(2), 'hex') : Buffer.from(text),
    };
  const digits = type === 'numeric' ? /^[+-]?\d*(?:\.(\d{0,38}))?$/.exec(text ?? '') : undefined;
  if (digits === null) return { kind: 'number', text: text! };
  if (digits) return { kind: 'declared', type: `DECIMAL(38,${digits[1]?.length ?? 0})`, text };
  // A client may add its offset to a date or to a local time, where PostgreSQL ignores it.
  const local =
    type === 'date' || type === 'timestamp'
      ? text?.replace(/(?<=[ \d]\d?:\d\d(?:\.\d+)?| )[+-]\d\d(?::\d\d)*$/, '')
      : text;
  return {
    kind: 'declared',
    type: POSTGRES_TYPES[type].duckdb,
    text:
      local?.replace(
        /^(\S+)(.*) BC$/,
        type === 'date' || type.startsWith('timestamp') ? '$1 (BC)$2' : '$&',
      ) ?? null,
  };
}

function textOf(type: PostgresType, bytes: Buffer | null, isBinary: boolean): string | null {
  return bytes && ((isBinary ? BINARY[type]?.decode(bytes) : undefined) ?? bytes.toString());
}

function itemsOf(type: PostgresType, bytes: Buffer, isBinary: boolean): (string | null)[] {
  if (!isBinary) {
    const inner = /^\{(?!\{)(.*)\}$/s.exec(bytes.toString())?.[1];
    if (inner === undefined) throw new RangeError();
    return [...inner.matchAll(ARRAY_ITEM)].map(
      ([item, quoted]) =>
        quoted?.replace(/\\(.)/gs, '$1') ?? (/^null$/i.test(item.trim()) ? null : item.trim()),
    );
  }
  const fields = new Fields(bytes);
  const [dimensions] = [fields.int32(), fields.bytes(8)];
  if (dimensions === 0) return [];
  const [length] = [fields.int32(), fields.int32()];
  if (dimensions !== 1 || length > bytes.length) throw new RangeError();
  return Array.from({ length }, () => textOf(type, fields.value(), true));
}

/** A parameter of no known type is text, which DuckDB converts as it does a quoted constant, or with `isList` a list of texts. */
export function parameterOf(
  number: number,
  oid: number,
  given: Buffer | null | undefined,
  isBinary: boolean,
  isList: boolean,
): Parameter {
  const bytes = given ?? null;
  const [type, itemType] = [typeWith('oid', oid), oid === 0 && isList ? 'text' : typeWith('arrayOid', oid)];
  // A statement that is only described has no values.
  if (itemType && given === undefined) return { kind: 'list', items: [] };
  try {
    if (type) return scalarOf(type, textOf(type, bytes, isBinary));
    if (itemType && bytes) {
      const items = itemsOf(itemType, bytes, isBinary);
      // Numbers in a list are given one type together.
      const asItem = (text: string | null): Parameter =>
        itemType === 'numeric' && text !== null ? { kind: 'number', text } : scalarOf(itemType, text);
      return { kind: 'list', items: items.map(asItem) };
    }
  } catch (error) {
    if (!(error instanceof RangeError || error instanceof BrokenStream)) throw error;
    throw invalidParameter(
      `$${number} is not a value of the type ${type ?? `${itemType}[], with one dimension`}`,
    );
  }
  if (isBinary && bytes && oid !== 0)
    throw invalidParameter(
      `$${number} is in the binary format of type ${oid}, which is not read`,
      'send it as text',
    );
  return { kind: 'value', value: bytes && bytes.toString() };
}
