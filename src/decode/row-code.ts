// Generates the code that runs a mapping's rules straight into column buffers, for the decoders of every format.
import { emitExpr } from '../compiler/emit/expression.ts';
import { property } from '../compiler/emit/javascript.ts';
import type { Program } from '../compiler/emit/program.ts';
import { emitRules } from '../compiler/emit/rules.ts';
import type { EmitScope } from '../compiler/emit/scope.ts';
import type { Expr } from '../model/expr.ts';
import { ENVELOPE } from '../model/plan.ts';
import { isTimestamp, type SqlType, structFields, type Field } from '../model/types.ts';
import type { ColumnBatch } from '../parquet/buffers/column-batch.ts';
import { setValue } from '../parquet/buffers/column-values.ts';
import type { ColumnBuffer } from '../parquet/buffers/column.ts';
import type { DecodedMapping } from './format.ts';
import { badUtf8 } from './mismatch.ts';
import { createShortcuts, type Shortcuts } from './shortcuts/shortcuts.ts';
import type { Slot } from './slot.ts';

/** Code that stores `value` in a column, for the types where setValue's switch would cost as much as the store. */
const SETTERS: Partial<Record<SqlType['kind'], string>> = {
  boolean: 'bytes[row] = value ? 1 : 0',
  int: 'i32[row] = value',
  date: 'i32[row] = value',
  double: 'f64[row] = value',
  string: 'setString(row, value)',
};

/** Removes the casts between timestamps, which leave a value as it is. */
function withoutIdleCasts(expr: Expr): Expr {
  if (expr.op !== 'cast') return expr;
  return isTimestamp(expr.of.type) && isTimestamp(expr.type) ? withoutIdleCasts(expr.of) : expr;
}

function markValid(column: ColumnBuffer, program: Program): string {
  // This is written inline, because V8 inlines only so many calls into one function.
  return column.nullable ? `${program.constant(column)}.valid[row >> 5] |= 1 << row;` : '';
}

/** Code that evaluates any expression and stores its value. */
function storeValue(column: ColumnBuffer, expr: Expr, scope: EmitScope): string {
  const { program } = scope;
  const target = program.constant(column);
  const value = emitExpr(expr, scope);
  const setter = SETTERS[column.type.kind];
  if (!setter) return `${program.constant(setValue)}(${target}, row, ${value});`;
  const store = `${target}.${setter}; ${markValid(column, program)}`;
  return `{ const value = ${value}; if (value !== null) { ${store} } }`;
}

/** Code that stores an expression in a column. The common cases make no string, BigInt or object on the way. */
function store(column: ColumnBuffer, written: Expr, scope: EmitScope, shortcuts: Shortcuts): string {
  const { program } = scope;
  const expr = withoutIdleCasts(written);
  if (expr.op === 'literal' && expr.value === null) return '';
  const target = program.constant(column);
  const valid = markValid(column, program);

  if (expr.op === 'literal' && column.type.kind === 'enum') {
    return `${target}.i32[row] = ${column.codeOf(expr.value as string)}; ${valid}`;
  }
  if (expr.op === 'struct') {
    const fields = expr.values.map((value, i) => store(column.children[i]!, value, scope, shortcuts));
    return `{ const member = ${target}.addMember(row); { const row = member;\n${fields.join('\n')} } }`;
  }
  if (expr.op === 'case' && column.type.kind === 'struct') {
    const arms = expr.arms.map(
      ({ when, then }) =>
        `if (${emitExpr(when, scope)}) {\n${store(column, then, scope, shortcuts)}\n} else `,
    );
    return `${arms.join('')}{\n${store(column, expr.otherwise, scope, shortcuts)}\n}`;
  }

  const { text, long } = shortcuts.slotOf(expr) ?? {};
  if (text && expr.op === 'field') {
    const copied = `${target}.setUtf8(row, ${text.view}, ${text.start}, ${text.length})`;
    const refuse = `${program.constant(badUtf8)}(${program.constant(expr.name)});`;
    return `if (${text.length} >= 0) { if (!${copied}) ${refuse} ${valid} }`;
  }
  if (long) return `if (${long} !== null) { ${target}.setLong(row, ${long}); ${valid} }`;

  const general = (): string => storeValue(column, written, scope);
  return shortcuts.store(expr, { scope, target, valid, general }) ?? general();
}

/** Adds a slot for each field that comes from the envelope, and gives the statements that fill them. */
function emitEnvelope(program: Program, { fromEnvelope }: DecodedMapping, slots: Map<string, Slot>): string {
  if (!fromEnvelope) return '';
  const lines: string[] = [];
  const define = (hint: string, code: string): string => {
    const name = program.fresh(hint);
    lines.push(`const ${name} = ${code};\n`);
    return name;
  };
  const read = (fields: Field[]): string => `meta.envelope.read(${program.constant(fields)})`;
  const plain = fromEnvelope.fields.filter(({ name }) => name !== ENVELOPE);
  const struct = plain.length > 0 ? define('envelope', read(plain)) : '';
  for (const { name, type } of fromEnvelope.fields)
    slots.set(name, {
      value: name === ENVELOPE ? define('whole', read(structFields(type))) : property(struct, name),
    });
  for (const field of fromEnvelope.either) {
    const either = `${slots.get(field.name)!.value} ?? ${property(read([field]), field.name)}`;
    slots.set(field.name, { value: define(field.name, either) });
  }
  return lines.join('');
}

/**
 * Statements over `meta` that add an event's rows to the batch and return, or throw a Rejection.
 * The caller then takes back any half-written row, or fills in the rest of the origin.
 */
export function emitRows(
  program: Program,
  mapping: DecodedMapping,
  ownSlots: ReadonlyMap<string, Slot>,
  batch: ColumnBatch,
): string {
  const slots = new Map(ownSlots);
  const envelope = emitEnvelope(program, mapping, slots);
  const shortcuts = createShortcuts(program, slots, mapping.type, batch);
  const type = batch.column('_type');
  const index = batch.column('_index');
  const rules = emitRules(mapping, shortcuts.scope, {
    emit: ({ fills }, scope, position) =>
      [
        `const row = ${program.constant(batch)}.addRow();`,
        ...fills.map((fill, i) => store(batch.columns[i]!, fill.value, scope, shortcuts)),
        `${program.constant(type)}.i32[row] = ${type.codeOf(mapping.type)};`,
        markValid(type, program),
        `${program.constant(index)}.i32[row] = ${position};`,
      ].join('\n'),
    done: 'return;',
  });
  return envelope + shortcuts.locals() + rules;
}
