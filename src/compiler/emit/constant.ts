import type { Expr } from '../../model/expr.ts';
import type { Value } from '../../model/values.ts';
import { emitExpr } from './expression.ts';
import { Program } from './program.ts';
import { unbound } from './scope.ts';

/** The value of an expression that names nothing. It throws a Rejection where a run would. */
export function evaluateConstant(expr: Expr): Value {
  const program = new Program();
  return program.build(
    emitExpr(expr, { program, field: unbound, variable: unbound, meta: '', typeName: '' }),
  );
}
