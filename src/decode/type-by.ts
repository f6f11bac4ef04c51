// Evaluates a source's `TYPE BY` expression, which decides each message's event type.
import { LosslessNumber } from 'lossless-json';
import { emitExpr } from '../compiler/emit/expression.ts';
import { property } from '../compiler/emit/javascript.ts';
import { Program } from '../compiler/emit/program.ts';
import { unbound } from '../compiler/emit/scope.ts';
import type { MessageMeta } from '../model/adapter.ts';
import { type EventType, type TypeBy, ENVELOPE } from '../model/plan.ts';
import { fileAndLine } from '../model/span.ts';
import type { Field } from '../model/types.ts';
import type { Struct, Value } from '../model/values.ts';
import type { OpenMessage } from './format.ts';
import { isObject, NEEDS_EVERY_DIGIT } from './json/document.ts';
import { memberOf } from './json/reader.ts';
import { unknownType, blankStruct, pathTo } from './mismatch.ts';
import type { TypeNames } from './type-names.ts';

/** A number or a boolean as TYPE BY sees it. */
export const looseText = looseReader({ type: { kind: 'string' } }) as (json: unknown) => string | null;

/** No field is declared before the type is known, so any scalar is read as its text and anything else as NULL. */
function looseReader({ type }: Pick<Field, 'type'>): (json: unknown) => Value {
  if (type.kind === 'struct') {
    const blank = blankStruct(type.fields);
    const members = type.fields.map((field) => ({ ...field, read: looseReader(field) }));
    return (json) => {
      const struct = { ...blank };
      for (const { name, read, default: absent } of members) {
        const member = isObject(json) ? memberOf(json, name) : null;
        struct[name] = member === undefined && absent !== undefined ? absent : read(member);
      }
      return struct;
    };
  }
  return (json) => {
    if (typeof json === 'string') return json.toWellFormed();
    if (typeof json === 'boolean' || Number.isSafeInteger(json)) return JSON.stringify(json);
    if (typeof json === 'number') throw NEEDS_EVERY_DIGIT;
    return json instanceof LosslessNumber ? json.value : null;
  };
}

/** Gives each path that the payload has no value for that of the envelope. */
function fillFrom(envelope: Struct, event: Struct, fields: Field[]): void {
  for (const { name, type } of fields) {
    if (name === ENVELOPE) event[name] = envelope[name]!;
    else if (type.kind === 'struct') fillFrom(envelope[name] as Struct, event[name] as Struct, type.fields);
    else event[name] ??= envelope[name]!;
  }
}

function missingFields(fields: Field[], struct: Struct, parent: string): string[] {
  return fields.flatMap(({ name, type }) => {
    const path = pathTo(parent, name);
    if (type.kind === 'struct') return missingFields(type.fields, struct[name] as Struct, path);
    return struct[name] === null ? [`${path} is missing`] : [];
  });
}

/** The function's `json` is undefined if the expression reads no fields. The function throws a Rejection. */
export function typeByExpr(
  { expr, fields }: TypeBy & { kind: 'expr' },
  names: TypeNames,
): (json: unknown, meta: MessageMeta & Pick<OpenMessage, 'envelope'>) => EventType {
  const program = new Program();
  const field = (name: string): string => property('event', name);
  const body = program.statements(
    () => `return ${emitExpr(expr, { program, field, variable: unbound, meta: 'meta', typeName: '' })};`,
  );
  const evaluate = program.build<(event: Struct, meta: MessageMeta) => string | null>(
    `(event, meta) => {${body}}`,
  );
  const read = looseReader({ type: { kind: 'struct', fields } });
  return (json, meta) => {
    const event = read(json) as Struct;
    if (meta.envelope) fillFrom(meta.envelope.typeValues, event, fields);
    const value = evaluate(event, meta);
    if (value === null) {
      const causes = missingFields(fields, event, '').join(', ');
      unknownType(`${fileAndLine(expr.at)}: TYPE BY gives NULL${causes && `: ${causes}`}`);
    }
    const type = names.onWire(value);
    if (!type) throw names.unknown(value);
    return type;
  };
}
