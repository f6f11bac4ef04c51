// Checks operators, each of which becomes a call of its definition.
import type { Expr } from '../../../model/expr.ts';
import type { Span } from '../../../model/span.ts';
import { spellPath } from '../../spelling.ts';
import type { ExprSyntax, SyntaxOf } from '../../syntax/ast.ts';
import { checkPeers, peersOf } from './alternatives.ts';
import { applyCall } from './call.ts';
import { allChecked, asCondition } from './coerce.ts';
import { checkNumber } from './literals.ts';
import { narrow, narrowOtherwise } from './narrowing.ts';
import type { CheckScope } from './scope.ts';

type OperatorSyntax = SyntaxOf<'unary' | 'binary' | 'is-null' | 'is-distinct' | 'in' | 'between' | 'like'>;

const COMPARISONS = new Set(['=', '<>', '<', '<=', '>', '>=']);

export function checkOperator(syntax: OperatorSyntax, scope: CheckScope): Expr | undefined {
  const value = checkUnnegated(syntax, scope);
  const negated = 'negated' in syntax && syntax.negated;
  return value && negated ? applyCall('not', [value], syntax.at, scope.report) : value;
}

function checkUnnegated(syntax: OperatorSyntax, scope: CheckScope): Expr | undefined {
  const { at } = syntax;
  const apply = (name: string, args: Expr[] | undefined) => args && applyCall(name, args, at, scope.report);
  const each = (...operands: ExprSyntax[]) => allChecked(operands.map((one) => scope.check(one, scope)));
  const compared = (operands: ExprSyntax[]) => checkPeers(peersOf(operands, scope), 'compared');

  switch (syntax.kind) {
    case 'unary': {
      const { operator, operand } = syntax;
      if (operator === 'not') return apply('not', allChecked([checkSide(operand, scope)]));
      const number = signedNumber(syntax);
      return number ? checkNumber(number, at, scope.report) : apply(operator, each(operand));
    }
    case 'binary': {
      const { operator, left, right } = syntax;
      if (operator === 'and' || operator === 'or') return apply(operator, checkChain(syntax, scope));
      if (!COMPARISONS.has(operator)) return apply(operator, each(left, right));
      if (left.kind !== 'null' && right.kind !== 'null') return apply(operator, compared([left, right]));
      return reportNullComparison(left.kind === 'null' ? right : left, operator, at, scope);
    }
    case 'is-null':
      return apply('is null', each(syntax.operand));
    case 'is-distinct':
      return apply('is distinct from', compared([syntax.left, syntax.right]));
    case 'in': {
      const nothing = syntax.items.find((item) => item.kind === 'null');
      if (!nothing) return apply('in', compared([syntax.operand, ...syntax.items]));
      const help = `take it out, and add ${syntax.negated ? 'AND … IS NOT NULL' : 'OR … IS NULL'}`;
      return scope.report('null-comparison', nothing.at, 'IN never finds NULL', help);
    }
    case 'between':
      return apply('between', compared([syntax.operand, syntax.low, syntax.high]));
    case 'like': {
      const args = each(syntax.operand, syntax.pattern, ...(syntax.escape ? [syntax.escape] : []));
      return apply(syntax.ignoreCase ? 'ilike' : 'like', args);
    }
  }
}

/** A minus is part of its number, so that -2147483648 is an INT. */
function signedNumber(syntax: ExprSyntax): string | undefined {
  if (syntax.kind === 'number') return syntax.text;
  if (syntax.kind !== 'unary' || syntax.operator !== '-') return undefined;
  const number = signedNumber(syntax.operand);
  return number && (number.startsWith('-') ? number.slice(1) : `-${number}`);
}

function checkSide(syntax: ExprSyntax, scope: CheckScope): Expr | undefined {
  const value = scope.check(syntax, scope);
  return value && asCondition(value, scope.report);
}

/** Checks the sides of `a AND b AND c`, which becomes one call however long it is. */
function checkChain(chain: SyntaxOf<'binary'>, outer: CheckScope): Expr[] | undefined {
  const sides: ExprSyntax[] = [];
  let rest: ExprSyntax = chain;
  for (; rest.kind === 'binary' && rest.operator === chain.operator; rest = rest.left) sides.push(rest.right);
  sides.push(rest);
  let scope = outer;
  return allChecked(
    sides.reverse().map((side) => {
      const condition = checkSide(side, scope);
      // The next side also runs after a NULL, so only a side that is never NULL narrows the scope.
      if (condition && !condition.nullable) {
        scope = chain.operator === 'and' ? narrow(scope, condition) : narrowOtherwise(scope, condition);
      }
      return condition;
    }),
  );
}

function reportNullComparison(other: ExprSyntax, operator: string, at: Span, scope: CheckScope): undefined {
  const value = scope.check(other, scope);
  const path = value && spellPath(value);
  const text = `${path ?? '…'} ${operator === '=' ? 'IS NULL' : 'IS NOT NULL'}`;
  const whole = other.at.line > at.line || (other.at.line === at.line && other.at.column >= at.column);
  const fix = path && whole && (operator === '=' || operator === '<>') ? { at, text } : undefined;
  return scope.report('null-comparison', at, `${operator} NULL is never true`, `write ${text}`, fix);
}
