// Writes the JavaScript of a checked expression.
import type { Expr } from '../../model/expr.ts';
import type { StructType } from '../../model/types.ts';
import type { Value } from '../../model/values.ts';
import { definitionOf } from '../functions/catalogue.ts';
import type { JsCall } from '../functions/definition.ts';
import { pickSignature } from '../functions/signatures.ts';
import { fail } from '../functions/support/failure.ts';
import { emitCast } from './cast.ts';
import { arrow, objectLiteral, property, unlessNull, valueLiteral, withNames } from './javascript.ts';
import { quote, Program } from './program.ts';
import { writerAt, withVariable, type EmitScope, unbound } from './scope.ts';

/** A JavaScript expression that gives the Value, or throws a Rejection. It needs no brackets around it. */
export function emitExpr(expr: Expr, scope: EmitScope, parent?: Expr): string {
  const code = scope.shortcut?.(expr, scope) ?? emitNode(expr, scope);
  return scope.annotate?.(code, expr, parent) ?? code;
}

function emitNode(expr: Expr, scope: EmitScope): string {
  const { program } = scope;
  const emit = (inner: Expr): string => emitExpr(inner, scope, expr);
  switch (expr.op) {
    case 'literal':
      return valueLiteral(expr.value, program);
    case 'field':
      return scope.field(expr.name);
    case 'variable':
      return scope.variable(expr.name);
    case 'meta':
      if (expr.name === 'payload') return `(${scope.meta}.payload?.() ?? ${scope.meta}.message())`;
      return expr.name === 'type' ? quote(scope.typeName) : `${scope.meta}.${expr.name}()`;
    case 'header':
      return `${scope.meta}.header(${quote(expr.name)})`;
    case 'member': {
      const of = { code: emit(expr.of), nullable: expr.of.nullable };
      return unlessNull([of], program, (struct) => property(struct, expr.name));
    }
    case 'cast':
      return emitCast(expr, emit(expr.of), program);
    case 'call':
      return emitCall(expr, scope);
    case 'case': {
      const arms = expr.arms.map(({ when, then }) => `${emit(when)} ? ${emit(then)} : `);
      return `(${arms.join('')}${emit(expr.otherwise)})`;
    }
    case 'struct': {
      const { fields } = expr.type as StructType;
      return `(${objectLiteral(expr.values.map((value, i) => [fields[i]!.name, emit(value)]))})`;
    }
    case 'list':
      return `[${expr.items.map(emit).join(', ')}]`;
    case 'lambda': {
      const names = expr.params.map((param) => program.fresh(param));
      // SQL counts positions from 1.
      const codes = names.map((name, i) => (i === 0 ? name : `BigInt(${name} + 1)`));
      const inner = expr.params.reduce((outer, param, i) => withVariable(outer, param, codes[i]!), scope);
      return arrow(names, program, () => emitExpr(expr.body, inner));
    }
    case 'fail': {
      const writer = writerAt(program, expr.at);
      return writer.call(fail, quote(expr.message), writer.at);
    }
  }
}

function emitCall(expr: Expr & { op: 'call' }, scope: EmitScope): string {
  const { name, args, type, at } = expr;
  const signature = pickSignature(definitionOf(name), args)!;
  const { program } = scope;
  const call: JsCall = {
    ...writerAt(program, at),
    args,
    type,
    temporary: () => program.temporary(),
    named: (codes, use) => withNames(codes, program, use),
  };
  const codes = args.map((arg) => emitExpr(arg, scope, expr));
  if (signature.takesNull) return signature.code!(call, ...codes);
  // A lambda comes last, and stays in place so that TypeScript can type its parameters.
  const lambda = args.at(-1)?.op === 'lambda' ? codes.splice(-1) : [];
  const operands = codes.map((code, i) => ({ code, nullable: args[i]!.nullable }));
  return unlessNull(operands, program, (...values) => signature.code!(call, ...values, ...lambda));
}

/** Evaluates an expression that reads no field. It throws a Rejection where a run would. */
export function evaluateConstant(expr: Expr): Value {
  const program = new Program();
  return program.build(
    emitExpr(expr, { program, field: unbound, variable: unbound, meta: '', typeName: '' }),
  );
}
