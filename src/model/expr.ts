import type { Span } from './span.ts';
import type { SqlType } from './types.ts';
import type { Value } from './values.ts';

/** The names of a message's metadata, such as `$key` and `$topic`. */
export const META_NAMES = [
  'key',
  'topic',
  'partition',
  'offset',
  'timestamp',
  'type',
  'message',
  'payload',
] as const;
export type MetaName = (typeof META_NAMES)[number];

/**
 * What a function does with a NULL argument, where that matters to lineage.
 * - `skip`: it computes its result from the other arguments, as `concat` does.
 * - `next`: it passes on the first argument that is not NULL, as `coalesce` does.
 * - `reject`: it rejects the event, and passes any other value on unchanged, as `required` does.
 */
export type OnNull = 'skip' | 'next' | 'reject';

/** A checked expression: every name is resolved and every conversion is spelled out. */
export type Expr = ExprNode & { type: SqlType; nullable: boolean; at: Span };

export type ExprNode =
  | { op: 'literal'; value: Value }
  /** A top-level field of the event. */
  | { op: 'field'; name: string }
  /** The element under UNNEST, or a lambda's parameter. */
  | { op: 'variable'; name: string }
  | { op: 'meta'; name: MetaName }
  /** The last header of that name, as a string. */
  | { op: 'header'; name: string }
  | { op: 'member'; of: Expr; name: string }
  /** A conversion to this node's type. `assign` is the implicit one, on the way into a column. */
  | { op: 'cast'; of: Expr; mode: 'assign' | 'cast' | 'try' }
  /** A function or an operator. `onNull` is copied from its definition. */
  | { op: 'call'; name: string; args: Expr[]; onNull?: OnNull }
  | { op: 'case'; arms: { when: Expr; then: Expr }[]; otherwise: Expr }
  /** One value for each field of this node's type, in order. */
  | { op: 'struct'; values: Expr[] }
  | { op: 'list'; items: Expr[] }
  | { op: 'lambda'; params: string[]; body: Expr }
  /** Rejects the event as `mapping_failed`. */
  | { op: 'fail'; message: string };

export function childrenOf(expr: Expr): Expr[] {
  switch (expr.op) {
    case 'member':
    case 'cast':
      return [expr.of];
    case 'call':
      return expr.args;
    case 'case':
      return [...expr.arms.flatMap((arm) => [arm.when, arm.then]), expr.otherwise];
    case 'struct':
      return expr.values;
    case 'list':
      return expr.items;
    case 'lambda':
      return [expr.body];
    default:
      return [];
  }
}

export function readsMeta(expr: Expr): boolean {
  return expr.op === 'meta' || expr.op === 'header' || childrenOf(expr).some(readsMeta);
}

export function isNullLiteral(value: Expr): boolean {
  return value.op === 'literal' && value.value === null;
}

/** Whether a function gives one of its arguments unchanged, and only decides what happens to NULL. */
export function passesValueOn({ onNull }: { onNull?: OnNull }): boolean {
  return onNull === 'next' || onNull === 'reject';
}
