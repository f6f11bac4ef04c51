// Finds the fields that rules read. Only those have to be present and valid in a message, so decoders read no others.
import { childrenOf, type Expr, type MetaName } from './expr.ts';
import type { Rule } from './plan.ts';
import type { Field, SqlType } from './types.ts';

/** The part of a value that is read. A list's `parts` are those of its elements. */
interface Reads {
  whole: boolean;
  parts: Map<string, Reads>;
}

type Variables = ReadonlyMap<string, Reads>;

const nothingRead = (): Reads => ({ whole: false, parts: new Map() });

function partOf(use: Reads, name: string): Reads {
  const part = use.parts.get(name) ?? nothingRead();
  use.parts.set(name, part);
  return part;
}

/**
 * Records what the expression reads. For a path, it returns the entry of that path; other nodes read their operands
 * whole.
 */
function locate(expr: Expr, event: Reads, variables: Variables): Reads {
  if (expr.op === 'field') return partOf(event, expr.name);
  if (expr.op === 'member') return partOf(locate(expr.of, event, variables), expr.name);
  if (expr.op === 'variable') return variables.get(expr.name) ?? nothingRead();
  const visible =
    expr.op === 'lambda'
      ? new Map([...variables].filter(([name]) => !expr.params.includes(name)))
      : variables;
  for (const child of childrenOf(expr)) locate(child, event, visible).whole = true;
  return nothingRead();
}

function pruneType(type: SqlType, use: Reads): SqlType {
  if (use.whole) return type;
  if (type.kind === 'struct') return { ...type, fields: pruneFields(type.fields, use) };
  if (type.kind === 'list') return { ...type, element: pruneType(type.element, use) };
  return type;
}

function pruneFields(fields: readonly Field[], use: Reads): Field[] {
  return fields.flatMap((field) => {
    const part = use.parts.get(field.name);
    return part ? [{ ...field, type: pruneType(field.type, part) }] : [];
  });
}

export function expressionsOf(rule: Rule): Expr[] {
  const fills = rule.action === 'emit' ? rule.fills.map((fill) => fill.value) : [];
  return rule.where ? [rule.where, ...fills] : fills;
}

/** An event's fields, pruned to the paths that the rules read. */
export function fieldsRead(fields: readonly Field[], rules: readonly Rule[]): Field[] {
  const event = nothingRead();
  for (const rule of rules) {
    const variables = new Map<string, Reads>();
    if (rule.action === 'emit' && rule.unnest) {
      variables.set(rule.unnest.name, locate(rule.unnest.list, event, new Map()));
    }
    for (const expr of expressionsOf(rule)) locate(expr, event, variables).whole = true;
  }
  return pruneFields(fields, event);
}

/** Whether the rule stores this metadata as it is, such as the whole message. */
export function keeps(rule: Rule, whole: MetaName): boolean {
  const isMessage = (value: Expr): boolean => {
    if (value.op === 'call' && value.onNull === 'reject') return isMessage(value.args[0]!);
    return value.op === 'cast' ? isMessage(value.of) : value.op === 'meta' && value.name === whole;
  };
  return rule.action === 'emit' && rule.fills.some(({ value }) => isMessage(value));
}
