import type { Expr } from '../../../model/expr.ts';
import type { SqlType } from '../../../model/types.ts';
import type { ExprSyntax } from '../../syntax/expr-ast.ts';
import type { Scope } from './scope.ts';

/** A scope with the way back into the checker, so that its parts need not import it. */
export interface Context extends Scope {
  /** How many more nodes may be checked. CASE x and nullif repeat a part, which nesting would multiply. */
  budget: { nodes: number };
  check(syntax: ExprSyntax, scope: Context, expected?: SqlType): Expr | undefined;
}

export type SyntaxOf<Kind extends ExprSyntax['kind']> = Extract<ExprSyntax, { kind: Kind }>;
