// Turns an expression as written into a typed one. The functions of this folder return undefined after reporting a
// mistake.
import type { Expr } from '../../../model/expr.ts';
import { BOOLEAN, NULL, STRING, INTERVAL } from '../../../model/sql-types.ts';
import { type SqlType, typeName, sameType } from '../../../model/types.ts';
import { castHelp } from '../../functions/cast-advice.ts';
import { castType } from '../../functions/casts.ts';
import { LAMBDA_FUNCTION_NAMES } from '../../functions/catalogue.ts';
import type { ExprSyntax, SyntaxOf } from '../../syntax/ast.ts';
import { checkCase, checkList, checkStruct } from './alternatives.ts';
import { applyCall } from './call.ts';
import { asCondition, coerce } from './coerce.ts';
import { checkFunction } from './function.ts';
import { checkNumber, literal } from './literals.ts';
import { withMeaning } from './meanings.ts';
import { checkMeta, checkName, checkSymbol, checkMember, describe } from './names.ts';
import { checkOperator } from './operators.ts';
import { resolveType } from './resolve-type.ts';
import type { CheckScope, NameScope } from './scope.ts';

const MAX_NODES = 50_000;

/** `expected` only says what a bare symbol means. Call `assign` to convert the result to that type. */
export function checkExpr(syntax: ExprSyntax, scope: NameScope, expected?: SqlType): Expr | undefined {
  const budget = { nodes: MAX_NODES };
  const checked = checkNode(syntax, { ...scope, budget, check: checkNode }, expected);
  if (budget.nodes >= 0) return checked;
  const help = 'split it over several rules or columns';
  return scope.report(
    'expression-too-large',
    syntax.at,
    `this expression comes to over ${MAX_NODES} parts`,
    help,
  );
}

export function checkCondition(syntax: ExprSyntax, scope: NameScope): Expr | undefined {
  const value = checkExpr(syntax, scope);
  return value && asCondition(value, scope.report);
}

function checkNode(syntax: ExprSyntax, scope: CheckScope, expected?: SqlType): Expr | undefined {
  const { at } = syntax;
  if (--scope.budget.nodes < 0) return undefined;
  switch (syntax.kind) {
    case 'null':
      return literal(null, NULL, at);
    case 'boolean':
      return literal(syntax.value, BOOLEAN, at);
    case 'number':
      return checkNumber(syntax.text, at, scope.report);
    case 'string':
      if (expected?.kind === 'enum') return checkSymbol(syntax.value, at, expected, scope.report);
      return literal(syntax.value.toWellFormed(), STRING, at);
    case 'typed-string': {
      const operand: ExprSyntax = { kind: 'string', value: syntax.value, at };
      return checkCast({ kind: 'cast', operand, type: syntax.type, orNull: false, at }, scope);
    }
    case 'interval':
      return checkInterval(syntax, scope);
    case 'name':
      return checkName(syntax.name, scope, expected);
    case 'meta':
      return checkMeta(syntax.name, at, scope);
    case 'member':
    case 'index':
      return checkAccess(syntax, scope);
    case 'cast':
      return checkCast(syntax, scope);
    case 'case':
      return checkCase(syntax, scope, expected);
    case 'struct':
      return checkStruct(syntax, scope, expected);
    case 'list':
      return checkList(syntax, scope, expected);
    case 'call':
      return checkFunction(syntax, scope, expected);
    case 'lambda': {
      const takers = LAMBDA_FUNCTION_NAMES.join(' or ');
      return scope.report('wrong-arguments', at, `a lambda can only be given to ${takers}`);
    }
    default:
      return checkOperator(syntax, scope);
  }
}

/** Checks `a.b` and `a[b]`, on structs, lists, maps and JSON. */
function checkAccess(syntax: SyntaxOf<'member' | 'index'>, scope: CheckScope): Expr | undefined {
  const { at } = syntax;
  const of = scope.check(syntax.of, scope);
  if (!of) return undefined;
  const { type } = of;

  if (syntax.kind === 'index') {
    const { index } = syntax;
    if (type.kind === 'struct' && index.kind === 'string') {
      return checkMember(of, type.fields, { text: index.value, quoted: false, at: index.at }, at, scope);
    }
    if (type.kind === 'list' && index.kind === 'number' && index.text === '0') {
      const message = 'a list counts from 1, so [0] is always NULL';
      const fix = { at: index.at, text: '1' };
      return scope.report('invalid-argument', index.at, message, 'write [1] for the first element', fix);
    }
    const key = scope.check(index, scope, type.kind === 'map' ? type.key : undefined);
    return key && applyCall(type.kind === 'json' ? '->' : '[]', [of, key], at, scope.report);
  }

  const { name } = syntax;
  if (type.kind === 'struct') return checkMember(of, type.fields, name, at, scope);
  if (type.kind === 'map')
    return applyCall('[]', [of, literal(name.text, STRING, name.at)], at, scope.report);
  if (type.kind === 'json') {
    const path = `$."${name.text.replace(/["\\]/g, '\\$&')}"`;
    return applyCall('->', [of, literal(path, STRING, name.at)], at, scope.report);
  }
  const help =
    type.kind === 'list' ? 'pick an element with [1], or make a row of each with UNNEST' : undefined;
  return scope.report(
    'type-mismatch',
    name.at,
    `${describe(of)} is ${typeName(type)}, which has no fields`,
    help,
  );
}

function checkCast(syntax: SyntaxOf<'cast'>, scope: CheckScope): Expr | undefined {
  const { at, orNull } = syntax;
  const operand = scope.check(syntax.operand, scope);
  const wanted = resolveType(syntax.type, scope.report);
  if (!operand || !wanted) return undefined;
  const of = withMeaning(operand, wanted, true);
  const result = castType(of, wanted, orNull);
  if (!result) {
    const message = `cannot ${orNull ? 'TRY_CAST' : 'cast'} ${typeName(of.type)} to ${typeName(wanted)}`;
    return scope.report('unsupported-cast', at, message, castHelp(of.type, wanted));
  }
  // A literal is converted at once. A cast to STRING stays, or the result would take the type of its neighbours.
  if (of.op === 'literal' && !orNull && wanted.kind !== 'string')
    return coerce({ ...of, at }, wanted, scope.report);
  if (of.op !== 'literal' && sameType(of.type, wanted)) return { ...of, at };
  return { op: 'cast', of, mode: orNull ? 'try' : 'cast', ...result, at };
}

function checkInterval({ value, unit, at }: SyntaxOf<'interval'>, scope: CheckScope): Expr | undefined {
  const amount = scope.check(value, scope);
  if (!amount) return undefined;
  if (unit) return applyCall('interval', [amount, literal(unit.text, STRING, unit.at)], at, scope.report);
  if (value.kind === 'string') return coerce({ ...amount, at }, INTERVAL, scope.report);
  return scope.report('invalid-literal', at, 'this interval has no unit', 'write it like INTERVAL 5 MINUTE');
}
