// Only what a mapping reads has to be present and valid in a message, so decoders are built from this.
import { childrenOf, type Expr } from './expr.ts';
import type { Rule } from './plan.ts';
import type { Field, SqlType } from './types.ts';

/** The part of a value that is read. A list's `parts` are those of its elements. */
interface Use {
  whole: boolean;
  parts: Map<string, Use>;
}

type Variables = ReadonlyMap<string, Use>;

const unused = (): Use => ({ whole: false, parts: new Map() });

function partOf(use: Use, name: string): Use {
  const part = use.parts.get(name) ?? unused();
  use.parts.set(name, part);
  return part;
}

/** Follows a path to its place in the event. Anything else reads its operands whole. */
function locate(expr: Expr, event: Use, variables: Variables): Use {
  if (expr.op === 'field') return partOf(event, expr.name);
  if (expr.op === 'member') return partOf(locate(expr.of, event, variables), expr.name);
  if (expr.op === 'variable') return variables.get(expr.name) ?? unused();
  const visible =
    expr.op === 'lambda'
      ? new Map([...variables].filter(([name]) => !expr.params.includes(name)))
      : variables;
  for (const child of childrenOf(expr)) locate(child, event, visible).whole = true;
  return unused();
}

function pruneType(type: SqlType, use: Use): SqlType {
  if (use.whole) return type;
  if (type.kind === 'struct') return { ...type, fields: pruneFields(type.fields, use) };
  if (type.kind === 'list') return { ...type, element: pruneType(type.element, use) };
  return type;
}

function pruneFields(fields: readonly Field[], use: Use): Field[] {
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
  const event = unused();
  for (const rule of rules) {
    const variables = new Map<string, Use>();
    if (rule.action === 'emit' && rule.unnest) {
      variables.set(rule.unnest.name, locate(rule.unnest.list, event, new Map()));
    }
    for (const expr of expressionsOf(rule)) locate(expr, event, variables).whole = true;
  }
  return pruneFields(fields, event);
}
