// Checks CASE, lists and structs, and other values that must share one type.
import { childrenOf, type Expr } from '../../../model/expr.ts';
import { findByName } from '../../../model/names.ts';
import type { SqlType } from '../../../model/types.ts';
import type { ExprSyntax, SyntaxOf } from '../../syntax/ast.ts';
import { allChecked, coerce, unify, asCondition } from './coerce.ts';
import { literal } from './literals.ts';
import { isValueName } from './names.ts';
import { areDistinct } from './resolve-type.ts';
import { narrow, narrowOtherwise } from './narrowing.ts';
import type { CheckScope } from './scope.ts';

/** Each arm nests the generated code one deeper. */
const MAX_ARMS = 2000;

interface Peer {
  syntax: ExprSyntax;
  scope: CheckScope;
}

export const peersOf = (all: ExprSyntax[], scope: CheckScope): Peer[] =>
  all.map((syntax) => ({ syntax, scope }));

/**
 * Checks values that must share a type, in an order that lets an enum among them explain the bare symbols. If they are
 * `compared`, a string literal must be one of the enum's symbols too.
 */
export function checkPeers(peers: Peer[], expected: SqlType | 'compared' | undefined): Expr[] | undefined {
  const compared = expected === 'compared';
  let hint = compared ? undefined : expected;
  // Lower ranks are checked first. A bare name that is no field, and a string, depend most on the others.
  const rank = ({ syntax, scope }: Peer): number => {
    if (syntax.kind === 'string') return 3;
    if (syntax.kind === 'name') return isValueName(syntax.name, scope) ? 0 : 2;
    return syntax.kind === 'case' ? 1 : 0;
  };
  const values: (Expr | undefined)[] = peers.map(() => undefined);
  let failed = false;
  for (const [i, peer] of [...peers.entries()].sort(([, a], [, b]) => rank(a) - rank(b))) {
    const { syntax, scope } = peer;
    // The value that failed may have been the enum that would explain this name.
    if (failed && !hint && rank(peer) === 2) continue;
    const plainText = !compared && syntax.kind !== 'name';
    const value = scope.check(syntax, scope, plainText ? expected : hint);
    values[i] = value;
    failed ||= !value;
    if (hint?.kind !== 'enum' && value?.type.kind === 'enum') hint = value.type;
  }
  return allChecked(values);
}

export function checkCase(syntax: SyntaxOf<'case'>, outer: CheckScope, expected?: SqlType): Expr | undefined {
  const { operand, at } = syntax;
  const { report } = outer;
  if (syntax.arms.length > MAX_ARMS) {
    const help = 'join against a table of the values in a query';
    return report('expression-too-large', at, `a CASE can have ${MAX_ARMS} arms`, help);
  }
  const subject = operand && outer.check(operand, outer);
  if (operand && !subject) return undefined;
  const conditions: (Expr | undefined)[] = [];
  const results: Peer[] = [];
  let scope = outer;
  for (const { when, then } of syntax.arms) {
    const test: ExprSyntax = operand
      ? { kind: 'binary', operator: '=', left: operand, right: when, at: when.at }
      : when;
    const value = scope.check(test, scope);
    const condition = value && asCondition(value, report);
    conditions.push(condition);
    results.push({ syntax: then, scope: condition ? narrow(scope, condition) : scope });
    if (condition) scope = narrowOtherwise(scope, condition);
  }
  if (syntax.otherwise) results.push({ syntax: syntax.otherwise, scope });

  const given = checkPeers(results, expected);
  const type = given && unify(given, report, 'mix');
  const values = type && allChecked(given.map((value) => coerce(value, type, report)));
  const whens = allChecked(conditions);
  if (!values || !whens) return undefined;
  const arms = whens.map((when, i) => ({ when, then: values[i]! }));
  const complete = syntax.otherwise ?? (subject && coversEverySymbol(subject, whens));
  const otherwise = complete ? values.at(-1)! : literal(null, type, at);
  if (complete && !syntax.otherwise) arms.pop();
  return { op: 'case', arms, otherwise, type, nullable: !complete || values.some((v) => v.nullable), at };
}

/** Whether the arms name every symbol of an enum. If so, the last arm needs no test and the CASE needs no ELSE. */
function coversEverySymbol({ type, nullable }: Expr, conditions: Expr[]): boolean {
  if (type.kind !== 'enum' || nullable) return false;
  const compared = conditions.map((condition) => childrenOf(condition)[1]);
  const covered = new Set(compared.map((value) => value?.op === 'literal' && value.value));
  return type.symbols.every((symbol) => covered.has(symbol));
}

export function checkList(syntax: SyntaxOf<'list'>, scope: CheckScope, expected?: SqlType): Expr | undefined {
  const given = checkPeers(
    peersOf(syntax.items, scope),
    expected?.kind === 'list' ? expected.element : undefined,
  );
  const element = given && unify(given, scope.report, 'mix');
  const items = element && allChecked(given.map((item) => coerce(item, element, scope.report)));
  if (!items) return undefined;
  const type: SqlType = { kind: 'list', element, elementNullable: items.some((item) => item.nullable) };
  return { op: 'list', items, type, nullable: false, at: syntax.at };
}

export function checkStruct(
  syntax: SyntaxOf<'struct'>,
  scope: CheckScope,
  expected?: SqlType,
): Expr | undefined {
  const wanted = expected?.kind === 'struct' ? expected.fields : [];
  const values = allChecked(
    syntax.fields.map(({ name, value }) =>
      scope.check(value, scope, findByName(wanted, name.text, (field) => field.name)?.type),
    ),
  );
  const names = syntax.fields.map(({ name }) => name);
  if (!areDistinct(names, 'field', syntax.at, scope.report) || !values) return undefined;
  const fields = values.map(({ type, nullable }, i) => ({ name: names[i]!.text, type, nullable }));
  return { op: 'struct', values, type: { kind: 'struct', fields }, nullable: false, at: syntax.at };
}
