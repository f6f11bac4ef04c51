// Merges the versions of a type into one set of fields, which can hold a value of any version.
import { JSON_TYPE, MAX_PRECISION } from '../model/sql-types.ts';
import { sameType, type DecimalType, type Field, type SqlType } from '../model/types.ts';
import type { Value } from '../model/values.ts';

const NUMBERS = ['int', 'bigint', 'float', 'double'];
const TEXTS = ['string', 'enum', 'uuid'];

/** `versions` go from oldest to current, and the current version's fields come first. See mergeTypes for `isBinary`. */
export function mergeVersions(versions: readonly Field[][], isBinary = false): Field[] {
  if (versions.length === 1) return versions[0]!;
  const newestFirst = versions.map((fields) => new Map(fields.map((field) => [field.name, field]))).reverse();
  const names = new Set(newestFirst.flatMap((fields) => [...fields.keys()]));
  return [...names].map((name) => {
    const aliases = [...new Set(newestFirst.flatMap((fields) => fields.get(name)?.aliases ?? []))];
    const found = newestFirst.map((fields) =>
      [name, ...aliases].map((each) => fields.get(each)).find(Boolean),
    );
    const present = found.filter((field) => field !== undefined);
    const type = mergeTypes(present.map((field) => field.type).reverse(), isBinary);
    const fallback = present.map((field) => defaultAs(field, type)).find((value) => value !== undefined);
    const unsupplied = present.length < found.length && fallback === undefined;
    const { doc, tag, oneof } = present[0]!;
    return {
      name,
      type,
      nullable: unsupplied || present.some((field) => field.nullable),
      ...(aliases.length > 0 && { aliases }),
      ...(fallback !== undefined && { default: fallback }),
      ...(doc !== undefined && { doc }),
      ...(tag !== undefined && { tag }),
      ...(oneof !== undefined && { oneof }),
    };
  });
}

/** Avro and Protobuf read strings and bytes as each other, and Avro reads a plain number as a time. */
function isReadAs(older: SqlType, current: SqlType): boolean {
  if (older.kind === current.kind) return true;
  if ('wireUnit' in current && current.wireUnit) return older.kind === 'int' || older.kind === 'bigint';
  return [older, current].every(({ kind }) => kind === 'string' || kind === 'bytes');
}

/**
 * `types` go from oldest to current, and merge to JSON if they cannot be reconciled. `isBinary` says that they are
 * versions of a binary schema, whose decoder makes some conversions that SQL does not.
 */
export function mergeTypes(types: SqlType[], isBinary = false): SqlType {
  const current = types.at(-1)!;
  const merge = (parts: SqlType[]): SqlType => mergeTypes(parts, isBinary);
  if (types.every((type) => type.kind === 'struct')) {
    const versions = types.map((type) => type.fields);
    return { ...types.at(-1)!, fields: mergeVersions(versions, isBinary) };
  }
  if (types.every((type) => type.kind === 'list')) {
    const elementNullable = types.some((type) => type.elementNullable);
    return { kind: 'list', element: merge(types.map((type) => type.element)), elementNullable };
  }
  if (types.every((type) => type.kind === 'map')) {
    return {
      kind: 'map',
      key: merge(types.map((type) => type.key)),
      value: merge(types.map((type) => type.value)),
      valueNullable: types.some((type) => type.valueNullable),
    };
  }
  if (types.every((type) => type.kind === 'enum')) {
    return { ...types.at(-1)!, symbols: [...new Set(types.toReversed().flatMap((type) => type.symbols))] };
  }
  if (types.every((type) => type.kind === 'decimal')) return widestDecimal(types);
  if (types.every((type) => type.kind === current.kind)) return current;
  if (isBinary && types.every((type) => isReadAs(type, current))) return current;
  if (types.every((type) => TEXTS.includes(type.kind))) return { kind: 'string' };
  if (!types.every((type) => NUMBERS.includes(type.kind))) return JSON_TYPE;
  if (!types.every(({ kind }) => kind === 'int' || kind === 'bigint')) return { kind: 'double' };
  return current.kind === 'bigint' ? current : { kind: 'bigint' };
}

function widestDecimal(types: DecimalType[]): SqlType {
  const scale = Math.max(...types.map((type) => type.scale));
  const precision = scale + Math.max(...types.map((type) => type.precision - type.scale));
  return precision > MAX_PRECISION ? JSON_TYPE : { kind: 'decimal', precision, scale };
}

/** Converts a version's default to the merged type. Returns undefined if that cannot be done. */
function defaultAs({ type: from, default: value }: Field, to: SqlType): Value | undefined {
  if (value === undefined || value === null || sameType(from, to)) return value;
  if (to.kind === 'string' || to.kind === 'enum') return typeof value === 'string' ? value : undefined;
  if (to.kind === 'bigint') return BigInt(value as number);
  if (to.kind === 'double') return Number(value);
  if (to.kind === 'decimal' && from.kind === 'decimal')
    return (value as bigint) * 10n ** BigInt(to.scale - from.scale);
  const isEmpty = value instanceof Map ? value.size === 0 : Array.isArray(value) && value.length === 0;
  return isEmpty && to.kind === from.kind ? value : undefined;
}
