// The type that two values take when they meet, by DuckDB's rules.
import type { Expr } from '../model/expr.ts';
import type { Field, SqlType, StructType } from '../model/types.ts';
import {
  asDecimal,
  decimal,
  INSTANT_KINDS,
  isNested,
  MAX_PRECISION,
  NUMERIC_KINDS,
  STRING,
  wholeDigitsOf,
} from './sql-types.ts';

export function isTextLiteral(expr: Expr): expr is Expr & { op: 'literal'; value: string } {
  return expr.op === 'literal' && expr.type.kind === 'string' && expr.value !== null;
}

/** Whether `'…'` beside a value of this type is read as that type. */
export function takesTextLiteral(type: SqlType): boolean {
  return type.kind !== 'null' && type.kind !== 'enum' && !isNested(type);
}

export function commonType(a: SqlType, b: SqlType): SqlType | undefined {
  if (a.kind === 'null') return b;
  if (b.kind === 'null') return a;
  for (const kinds of [NUMERIC_KINDS, INSTANT_KINDS]) {
    if (!kinds.includes(a.kind) || !kinds.includes(b.kind)) continue;
    const wider = kinds.indexOf(a.kind) > kinds.indexOf(b.kind) ? a : b;
    return wider.kind === 'decimal' ? commonDecimal(a, b) : wider;
  }
  if (a.kind === 'enum' && b.kind === 'enum') {
    const same = a.symbols.length === b.symbols.length && a.symbols.every((symbol, i) => symbol === b.symbols[i]);
    return same ? a : STRING;
  }
  if ([a, b].every(({ kind }) => kind === 'enum' || kind === 'string')) return STRING;
  if (a.kind === 'list' && b.kind === 'list') {
    const element = commonType(a.element, b.element);
    return element && { kind: 'list', element, elementNullable: a.elementNullable || b.elementNullable };
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const [key, value] = [commonType(a.key, b.key), commonType(a.value, b.value)];
    return key && value && { kind: 'map', key, value, valueNullable: a.valueNullable || b.valueNullable };
  }
  if (a.kind === 'struct' && b.kind === 'struct') return commonStruct(a, b);
  return a.kind === b.kind ? a : undefined;
}

function commonDecimal(a: SqlType, b: SqlType): SqlType {
  const whole = Math.max(wholeDigitsOf(a), wholeDigitsOf(b));
  const scale = Math.max(asDecimal(a).scale, asDecimal(b).scale);
  if (whole + scale <= MAX_PRECISION) return decimal(whole + scale, scale);
  // Two decimals give up digits after the point; beside an integer, a decimal keeps them.
  return decimal(MAX_PRECISION, a.kind === b.kind ? MAX_PRECISION - whole : scale);
}

function commonStruct(a: StructType, b: StructType): SqlType | undefined {
  if (a.fields.length !== b.fields.length) return undefined;
  const fields: Field[] = [];
  for (const [i, { name, nullable, ...field }] of a.fields.entries()) {
    const other = b.fields[i]!;
    const type = other.name === name ? commonType(field.type, other.type) : undefined;
    if (!type) return undefined;
    fields.push({ name, type, nullable: nullable || other.nullable });
  }
  return { kind: 'struct', fields };
}
