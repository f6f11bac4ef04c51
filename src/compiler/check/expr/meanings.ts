// Converts a field to what Kafka Connect's name for its type says that it stands for, where a column or a CAST asks for
// such a type. Anywhere else the field is the number, the bytes or the text that its schema declares.
import type { Expr } from '../../../model/expr.ts';
import { INSTANT_KINDS, INT, isNested, isNumeric, sourceFieldOf, STRING } from '../../../model/sql-types.ts';
import { meaningOf, type Field, type Meaning, type SqlType, type StructType } from '../../../model/types.ts';
import { applyCall } from './call.ts';
import { literal } from './literals.ts';

const call = (name: string, ...args: Expr[]): Expr | undefined =>
  applyCall(name, args, args[0]!.at, () => undefined);

const cast = (of: Expr, type: SqlType): Expr => ({
  op: 'cast',
  of,
  mode: 'cast',
  type,
  nullable: of.nullable,
  at: of.at,
});

function memberOf(of: Expr, { name, type, nullable }: Field): Expr {
  return { op: 'member', of, name, type, nullable: of.nullable || nullable, at: of.at };
}

function isAskedFor({ type }: Meaning, to: SqlType): boolean {
  if (INSTANT_KINDS.includes(type.kind)) return INSTANT_KINDS.includes(to.kind);
  return type.kind === 'decimal' ? isNumeric(to) : type.kind === to.kind;
}

/** Whether some part of `from` stands for what `to` has in its place. */
function hasMeaningFor(from: SqlType, to: SqlType): boolean {
  const means = meaningOf(from);
  if (means && isAskedFor(means, to)) return true;
  if (from.kind === 'list' && to.kind === 'list') return hasMeaningFor(from.element, to.element);
  if (from.kind !== 'struct' || to.kind !== 'struct') return false;
  return to.fields.some((field) => {
    const source = sourceFieldOf(from, field);
    return source && hasMeaningFor(source.type, field.type);
  });
}

/** A decimal with a scale of its own takes the column's, and is rejected if that would round it. */
function asDecimal(value: Expr, { type, scale }: Meaning, column: SqlType | undefined): Expr | undefined {
  const target = scale === undefined && column?.kind === 'decimal' ? column : type;
  const part = (name: string): Expr | undefined => {
    const field =
      value.type.kind === 'struct' ? value.type.fields.find((each) => each.name === name) : undefined;
    return field && memberOf(value, field);
  };
  const bytes = scale === undefined ? part('value') : value;
  const ownScale = scale === undefined ? part('scale') : literal(scale, INT, value.at);
  const places = literal(target.kind === 'decimal' ? target.scale : 0, INT, value.at);
  const wide = bytes && ownScale && call('from_unscaled', bytes, ownScale, places);
  return wide && cast(wide, target);
}

function asScalar(value: Expr, means: Meaning, column: SqlType | undefined): Expr | undefined {
  const { type } = means;
  if (type.kind === 'decimal') return asDecimal(value, means, column);
  if (value.type.kind === 'string') {
    // Debezium ends even a date with the Z of UTC, which a cast does not take.
    const text =
      type.kind === 'date'
        ? call('replace', value, literal('Z', STRING, value.at), literal('', STRING, value.at))
        : value;
    return text && cast(text, type);
  }
  if (type.kind === 'date') return call('make_date', value);
  const unit = 'wireUnit' in type && type.wireUnit;
  if (!unit) return undefined;
  return call(type.kind === 'time' ? 'from_midnight' : 'from_epoch', value, literal(unit, STRING, value.at));
}

function asStruct(value: Expr, from: StructType, to: StructType, isCast: boolean): Expr {
  const { at } = value;
  const present = { ...value, nullable: false };
  const values = from.fields.map((field) => {
    const target = to.fields.find((each) => sourceFieldOf(from, each) === field);
    return target ? withMeaning(memberOf(present, field), target.type, isCast) : memberOf(present, field);
  });
  const fields = from.fields.map(({ name, nullable }, i) => ({ name, type: values[i]!.type, nullable }));
  const struct: Expr = { op: 'struct', values, type: { kind: 'struct', fields }, nullable: false, at };
  if (!value.nullable) return struct;
  const arms = [{ when: call('not', call('is null', value)!)!, then: struct }];
  return {
    op: 'case',
    arms,
    otherwise: literal(null, struct.type, at),
    type: struct.type,
    nullable: true,
    at,
  };
}

/**
 * Whether the value is one field's, so that its type's meaning is its own. The type of a choice, such as `coalesce`, is
 * that of one argument, and the others may mean something else.
 */
function isOneField(value: Expr): boolean {
  if (value.op === 'call') return value.onNull === 'reject' && isOneField(value.args[0]!);
  // Such a cast only leaves out the members that DROPPED names.
  if (value.op === 'cast') return value.mode === 'assign' && isNested(value.type) && isOneField(value.of);
  return ['field', 'member', 'variable', 'meta'].includes(value.op);
}

/** The value itself, unless it is a field that stands for something of the kind of `to`. */
export function withMeaning(value: Expr, to: SqlType, isCast = false): Expr {
  const { type: from, at } = value;
  if (!isOneField(value) || !hasMeaningFor(from, to)) return value;
  const means = meaningOf(from);
  // A cast reads text by its own rules.
  if (means)
    return (!(isCast && from.kind === 'string') && asScalar(value, means, isCast ? undefined : to)) || value;
  if (from.kind === 'struct' && to.kind === 'struct') return asStruct(value, from, to, isCast);
  if (from.kind !== 'list' || to.kind !== 'list') return value;
  const item: Expr = { op: 'variable', name: 'item', type: from.element, nullable: from.elementNullable, at };
  const body = withMeaning(item, to.element, isCast);
  return (
    call('list_transform', value, {
      op: 'lambda',
      params: ['item'],
      body,
      type: body.type,
      nullable: false,
      at,
    }) ?? value
  );
}

/** The type with each part replaced by what it stands for. */
export function meantType(type: SqlType): SqlType {
  const means = meaningOf(type);
  if (means) return means.type;
  if (type.kind === 'list') return { ...type, element: meantType(type.element) };
  if (type.kind !== 'struct') return type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: meantType(field.type) })) };
}
