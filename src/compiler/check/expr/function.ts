// Checks a call of a function by name.
import { type Expr, passesValueOn } from '../../../model/expr.ts';
import { BIGINT, STRING } from '../../../model/sql-types.ts';
import { typeName, type SqlType } from '../../../model/types.ts';
import { findFunction, FUNCTION_NAMES, takesLambda } from '../../functions/catalogue.ts';
import { textOf, type FunctionDefinition } from '../../functions/definition.ts';
import { spellName } from '../../spelling.ts';
import type { SyntaxOf, Name, ExprSyntax } from '../../syntax/ast.ts';
import { suggestNearest } from '../advice.ts';
import type { Report } from '../reporter.ts';
import { checkPeers, peersOf } from './alternatives.ts';
import { applyCall } from './call.ts';
import { allChecked } from './coerce.ts';
import { describe } from './names.ts';
import { narrowed, withVariables } from './narrowing.ts';
import type { CheckScope } from './scope.ts';

/** Functions that analysts know from other dialects, each with what to write here instead. */
const OTHER_DIALECTS: [names: string[], help: string][] = [
  [['ifnull', 'nvl', 'isnull'], 'write coalesce(a, b)'],
  [['now', 'today', 'current_timestamp'], 'a mapping gives the same row whenever it runs: use $timestamp'],
  [
    ['random', 'uuid', 'gen_random_uuid'],
    "a mapping gives the same row whenever it runs: for an id of the message, write concat($topic, '/', $partition, '/', $offset)",
  ],
  [['count', 'sum', 'avg', 'min', 'max'], 'a mapping sees one event at a time: aggregate in a query'],
  [['json_extract', 'json_extract_string', 'json_value'], "write json -> '$.path', or ->> for text"],
  [['from_unixtime'], 'write to_timestamp(seconds) or epoch_ms(milliseconds)'],
  [
    ['date', 'to_date'],
    "write CAST(x AS DATE) for a timestamp or text like '2024-01-31'; for other text, give its format to strptime",
  ],
  [
    ['substr', 'left', 'right', 'mid'],
    'write substring(text, start, length); a negative start counts from the end',
  ],
  [
    ['year', 'month', 'day', 'hour', 'minute', 'date_part', 'strftime', 'to_char', 'date_format'],
    "store the time whole and take it apart in a query, or write date_trunc('month', time) to round it down",
  ],
  [['power', 'pow', 'sqrt', 'exp', 'ln', 'log'], 'store the number as it is, and work this out in a query'],
  [['unnest', 'explode'], 'write FROM type UNNEST list AS name'],
];

export function checkFunction(
  syntax: SyntaxOf<'call'>,
  scope: CheckScope,
  expected?: SqlType,
): Expr | undefined {
  const { name, at } = syntax;
  const definition = findFunction(name.text);
  if (!definition) return reportUnknownFunction(name, scope.report);
  const choice = definition.asCase?.(syntax.args, at);
  // The CASE of nullif gives the operand that it compares, which must mean the same in both places.
  if (choice) return scope.check(choice, scope, choice.operand ? undefined : expected);
  const args = checkArguments(definition, syntax.args, scope, expected);
  const call = args && applyCall(definition.name, args, at, scope.report);
  // Decoders need to know which headers are read, so header() has a node of its own in the plan.
  return call && definition.name === 'header' ? checkHeader(args[0]!, call, scope) : call;
}

function reportUnknownFunction(name: Name, report: Report): undefined {
  const message = `there is no function ${name.text}`;
  const known = OTHER_DIALECTS.find(([names]) => names.includes(name.text.toLowerCase()));
  if (known) return report('unknown-function', name.at, message, known[1]);
  const advice = suggestNearest(name, FUNCTION_NAMES) ?? [`the functions are ${FUNCTION_NAMES.join(', ')}`];
  return report('unknown-function', name.at, message, ...advice);
}

function checkArguments(
  definition: FunctionDefinition,
  args: ExprSyntax[],
  scope: CheckScope,
  expected?: SqlType,
) {
  const [first, second] = args;
  if (passesValueOn(definition)) return checkPeers(peersOf(args, scope), expected);
  if (
    takesLambda(definition) &&
    second?.kind === 'binary' &&
    second.operator === '->' &&
    second.left.kind === 'name'
  ) {
    const help = `write lambda ${spellName(second.left.name.text)}: …`;
    return scope.report('wrong-arguments', second.at, '-> reads JSON, and does not make a function', help);
  }
  if (takesLambda(definition) && first && second?.kind === 'lambda' && args.length === 2) {
    const list = scope.check(first, scope);
    const hint = definition.lambdaGivesElements && expected?.kind === 'list' ? expected.element : undefined;
    return list && allChecked([list, checkLambda(second, list, scope, hint)]);
  }
  return allChecked(args.map((arg) => scope.check(arg, scope)));
}

function checkLambda(
  syntax: SyntaxOf<'lambda'>,
  list: Expr,
  scope: CheckScope,
  expected?: SqlType,
): Expr | undefined {
  const { type } = list;
  if (type.kind !== 'list')
    return scope.report('wrong-arguments', list.at, `${describe(list)} is ${typeName(type)}, not a list`);
  const params = syntax.params.map((param) => param.text);
  if (params.length > 2 || params[0] === params[1]) {
    const help = 'write lambda x: …, or lambda x, i: …';
    const message = 'a lambda takes an element and, if you like, its position';
    return scope.report('wrong-arguments', syntax.at, message, help);
  }
  const variables = [{ name: params[0]!, type: type.element, nullable: type.elementNullable }];
  if (params[1] !== undefined) variables.push({ name: params[1], type: BIGINT, nullable: false });
  const body = scope.check(syntax.body, withVariables(scope, variables), expected);
  return body && { op: 'lambda', params, body, type: body.type, nullable: false, at: syntax.at };
}

function checkHeader(name: Expr, { at }: Expr, scope: CheckScope): Expr | undefined {
  if (!scope.meta.topic) return scope.report('unknown-metadata', at, 'header() cannot be used here');
  return narrowed({ op: 'header', name: textOf(name), type: STRING, nullable: true, at }, scope);
}
