import type { Expr } from '../../model/expr.ts';
import type { SqlType } from '../../model/types.ts';
import type { Site } from './java-class.ts';

export interface Call extends Site {
  args: Expr[];
  type: SqlType;
}

/**
 * The Java of a function or an operator, which needs no brackets and names each argument once. Unless its signature
 * takes NULLs, it never sees one. A value that is not NULL may be a primitive or its box.
 */
export type CallCode = (call: Call, ...args: string[]) => string;

export const kindsOf = ({ args }: Call): SqlType['kind'][] => args.map(({ type }) => type.kind);

export function calls(method: string): CallCode {
  return (_, ...args) => `${method}(${args.join(', ')})`;
}

/** For a method that can fail, and so takes the file and line last. */
export function tries(method: string): CallCode {
  return ({ at }, ...args) => `${method}(${[...args, at].join(', ')})`;
}
