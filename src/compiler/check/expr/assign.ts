// Converts a value to the type of its column. Only conversions that lose nothing are made without a CAST.
import { listed } from '../../../base/wording.ts';
import { isNullLiteral, type Expr } from '../../../model/expr.ts';
import {
  asDecimal,
  isNumeric,
  sourceFieldOf,
  wholeDigitsOf,
  INSTANT_KINDS,
} from '../../../model/sql-types.ts';
import {
  isTimestamp,
  sameType,
  type Field,
  type SqlType,
  type StructType,
  typeName,
} from '../../../model/types.ts';
import { castLoss, insteadOfCast, unitAdvice } from '../../functions/cast-advice.ts';
import { castType } from '../../functions/casts.ts';
import { definitionOf } from '../../functions/catalogue.ts';
import { isTextLiteral } from '../../functions/common-type.ts';
import { spellPath } from '../../spelling.ts';
import type { Advice } from '../advice.ts';
import type { Report } from '../reporter.ts';
import { allChecked, coerce, foldCast } from './coerce.ts';
import { literal } from './literals.ts';
import { withMeaning } from './meanings.ts';
import { describe } from './names.ts';

/** The kinds of column that take a string literal, and parse it. */
const WRITTEN_AS_TEXT = new Set([...INSTANT_KINDS, 'time', 'enum', 'uuid', 'json', 'bytes']);

const ignoreMistakes: Report = () => undefined;

/** Converts the value to exactly the target's type. It may be nullable only if the target is. */
export function assign(value: Expr, target: Field, report: Report): Expr | undefined {
  const converted = convert(withMeaning(value, target.type), target, report);
  if (converted?.nullable && !target.nullable) return reportNullable(value, target, report);
  return converted;
}

export function canAssign(from: SqlType, to: SqlType): boolean {
  if (from === to || from.kind === 'null') return true;
  switch (to.kind) {
    case 'json':
      return true;
    case 'bigint':
      return from.kind === 'int' || from.kind === 'bigint';
    case 'double':
      return from.kind === 'int' || from.kind === 'float' || from.kind === 'double';
    case 'decimal':
      if (from.kind !== 'int' && from.kind !== 'decimal') return false;
      return wholeDigitsOf(from) <= wholeDigitsOf(to) && asDecimal(from).scale <= to.scale;
    case 'string':
      return from.kind === 'string' || from.kind === 'enum' || from.kind === 'uuid';
    case 'enum':
      return from.kind === 'string' || (from.kind === 'enum' && isSubset(from.symbols, to.symbols));
    case 'timestamp':
    case 'timestamptz':
      return from.kind === 'date' || isTimestamp(from);
    case 'list':
      return from.kind === 'list' && canAssign(from.element, to.element);
    case 'map':
      return from.kind === 'map' && canAssign(from.key, to.key) && canAssign(from.value, to.value);
    case 'struct':
      return from.kind === 'struct' && canAssignFields(from, to);
    default:
      return from.kind === to.kind;
  }
}

function isSubset(some: readonly string[], all: readonly string[]): boolean {
  const known = new Set(all);
  return some.every((symbol) => known.has(symbol));
}

function canAssignFields(from: StructType, to: StructType): boolean {
  if (droppedFields(from, to).length > 0) return false;
  return to.fields.every((field) => {
    const source = sourceFieldOf(from, field);
    return source ? canAssign(source.type, field.type) : field.nullable;
  });
}

/** The path of something inside `from` that can be NULL where `to` does not allow it. */
function nullablePart(from: SqlType, to: SqlType): string | undefined {
  const within = (step: string, nullable: boolean, allowed: boolean, a: SqlType, b: SqlType) => {
    const rest = nullable && !allowed ? '' : nullablePart(a, b);
    return rest === undefined ? undefined : step + rest;
  };
  if (from.kind === 'list' && to.kind === 'list') {
    return within('[]', from.elementNullable, to.elementNullable, from.element, to.element);
  }
  if (from.kind === 'map' && to.kind === 'map') {
    return within('[]', from.valueNullable, to.valueNullable, from.value, to.value);
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return undefined;
  for (const field of to.fields) {
    const source = sourceFieldOf(from, field);
    const part = source && within(`.${field.name}`, source.nullable, field.nullable, source.type, field.type);
    if (part) return part;
  }
  return undefined;
}

function convert(value: Expr, target: Field, report: Report): Expr | undefined {
  const { type } = target;
  const { at, nullable } = value;
  if (isNullLiteral(value)) return literal(null, type, at);
  if (isTextLiteral(value) && WRITTEN_AS_TEXT.has(type.kind)) return coerce(value, type, report);
  const parsed = type.kind === 'json' && value.op === 'case' ? parseChoice(value, type) : undefined;
  if (parsed) return parsed;
  if (value.op === 'struct' && type.kind === 'struct') return convertStruct(value, target, type, report);
  if (value.op === 'list' && type.kind === 'list') {
    const element = { name: `${target.name}[]`, type: type.element, nullable: type.elementNullable };
    const items = allChecked(value.items.map((item) => assign(item, element, report)));
    return items && { ...value, items, type };
  }
  if (!canAssign(value.type, type)) {
    return fitParts(value, type) ?? reportUnassignable(value, target, report);
  }
  const part = nullablePart(value.type, type);
  if (part) return reportNullable(value, target, report, part);
  if (sameType(value.type, type)) return { ...value, type };
  const cast: Expr = { op: 'cast', of: value, mode: 'assign', type, nullable, at };
  return value.op === 'literal' ? foldCast(cast, report) : cast;
}

function convertStruct(value: Expr & { op: 'struct' }, target: Field, to: StructType, report: Report) {
  const from = value.type as StructType;
  if (droppedFields(from, to).length > 0) return reportUnassignable(value, target, report);
  const values = allChecked(
    to.fields.map((field) => {
      const source = sourceFieldOf(from, field);
      const given = source ? value.values[from.fields.indexOf(source)]! : literal(null, field.type, value.at);
      return assign(given, { ...field, name: `${target.name}.${field.name}` }, report);
    }),
  );
  return values && { ...value, values, type: to };
}

function convertArms(
  value: Expr & { op: 'case' },
  type: SqlType,
  convertOne: (result: Expr) => Expr | undefined,
): Expr | undefined {
  const results = allChecked([...value.arms.map((arm) => arm.then), value.otherwise].map(convertOne));
  const arms = results && value.arms.map(({ when }, i) => ({ when, then: results[i]! }));
  return arms && { ...value, arms, otherwise: results.at(-1)!, type };
}

/** A choice between literals that are all JSON, as in `if(b, '{}', '[]')`, means what each of them would alone. */
function parseChoice(value: Expr, type: SqlType): Expr | undefined {
  if (isNullLiteral(value)) return literal(null, type, value.at);
  if (isTextLiteral(value)) return coerce(value, type, ignoreMistakes);
  return value.op === 'case' ? convertArms(value, type, (result) => parseChoice(result, type)) : undefined;
}

/** Converts a number whose type does not fit but whose value does: a literal, or a choice between such values. */
function fitParts(value: Expr, type: SqlType): Expr | undefined {
  if (!isNumeric(value.type) || !isNumeric(type)) return undefined;
  const fit = (part: Expr): Expr | undefined =>
    convert(part, { name: '', type, nullable: true }, ignoreMistakes);
  switch (value.op) {
    case 'literal':
      return fitLiteral(value, type);
    case 'cast':
      return value.mode === 'assign' ? fit(value.of) : undefined;
    case 'case':
      return convertArms(value, type, fit);
    case 'call': {
      const args = definitionOf(value.name).picksArgument ? allChecked(value.args.map(fit)) : undefined;
      return args && { ...value, args, type };
    }
    default:
      return undefined;
  }
}

function fitLiteral(value: Expr & { op: 'literal' }, type: SqlType): Expr | undefined {
  const converted = coerce(value, type, ignoreMistakes);
  // No DOUBLE is exactly 0.1, but whoever writes that means the nearest one.
  const whole = value.type.kind === 'int' || value.type.kind === 'bigint';
  if (!whole && (type.kind === 'float' || type.kind === 'double')) return converted;
  const back = converted && coerce(converted, value.type, ignoreMistakes);
  return back?.op === 'literal' && back.value === value.value ? converted : undefined;
}

function reportNullable(value: Expr, target: Field, report: Report, part = ''): undefined {
  const path = spellPath(value) ?? '…';
  const column = `${target.name}${part} is NOT NULL`;
  if (part) {
    const help = `drop the NOT NULL, or build the value with required(…) around ${part.replace(/^.*\./, '')}`;
    return report('nullable-value', value.at, `${column}, but can be NULL in ${describe(value)}`, help);
  }
  if (value.op === 'literal')
    return report(
      'nullable-value',
      value.at,
      `${column}, so it needs a value`,
      'give it one, or drop the NOT NULL',
    );
  const text = `required(${path})`;
  const lacksElse = value.op === 'case' && isNullLiteral(value.otherwise);
  const fallback = lacksElse ? 'add an ELSE' : `coalesce(${path}, …) to give a default`;
  const message = `${column}, but ${describe(value)} can be NULL`;
  const help = `write ${text} to reject such an event, or ${fallback}`;
  return report('nullable-value', value.at, message, help, fixOf(value, text));
}

function reportUnassignable(value: Expr, target: Field, report: Report): undefined {
  const from = value.type;
  const to = target.type;
  const path = spellPath(value) ?? '…';
  const [column, field] = describe(value) === target.name ? ['the column ', 'the field '] : ['', ''];
  const message = `${column}${target.name} is ${typeName(to)}, but ${field}${describe(value)} is ${typeName(from)}`;
  const mismatch = (help: string): undefined => report('type-mismatch', value.at, message, help);
  const lossy = (...advice: Advice): undefined => report('lossy-conversion', value.at, message, ...advice);

  if (isNumeric(from) && isTimestamp(to)) return mismatch(unitAdvice(path));
  if (from.kind === 'interval' && isNumeric(to))
    return mismatch(`write epoch_ms(${path}) for its whole milliseconds`);
  // A CAST would compile too, and store every string with its quotes.
  if (value.op === 'call' && value.name === '->' && to.kind === 'string')
    return lossy(
      `write ->> to get the text out of JSON, as in json ->> '$.key', or make ${target.name} JSON`,
    );
  const retype = `or change the type of ${target.name}`;
  // A CAST would compile too, and reject every event.
  if (from.kind === 'enum' && to.kind === 'enum' && !from.symbols.some((s) => to.symbols.includes(s)))
    return mismatch(`they share no symbol: write CASE ${path} WHEN … THEN … END, ${retype}`);
  if (!castType(value, to, false))
    return mismatch(`${lossOf(from, to)}change the value, or the type of ${target.name}`);
  const instead = insteadOfCast(from, to, path);
  if (instead) return lossy(instead);
  const text = `CAST(${path} AS ${typeName(to)})`;
  const loss = castLoss(from, to);
  const help = `${lossOf(from, to)}write ${text} to convert it on purpose${loss ? `, which ${loss}` : ''}, ${retype}`;
  return lossy(help, fixOf(value, text));
}

/** The names of the fields of `from` that fill no field of `to`. */
function droppedFields(from: StructType, to: StructType): string[] {
  const kept = to.fields.map((field) => sourceFieldOf(from, field));
  return from.fields.filter((field) => !kept.includes(field)).map((field) => field.name);
}

function lossOf(from: SqlType, to: SqlType): string {
  if (from.kind === 'list' && to.kind === 'list') return lossOf(from.element, to.element);
  let lost: string[] = [];
  if (from.kind === 'enum' && to.kind === 'enum') lost = from.symbols.filter((s) => !to.symbols.includes(s));
  if (from.kind === 'struct' && to.kind === 'struct') lost = droppedFields(from, to);
  return lost.length > 0 ? `there is no place for ${listed(lost)}: ` : '';
}

function fixOf(value: Expr, text: string) {
  return spellPath(value) ? { at: value.at, text } : undefined;
}
