// Checks one FROM against one event type.
import type { Expr } from '../../model/expr.ts';
import type { Column, Rule, EmitRule } from '../../model/plan.ts';
import { typeName, type Field } from '../../model/types.ts';
import { spellName, spellPath } from '../spelling.ts';
import type { FromStatement } from '../syntax/ast.ts';
import type { SourceType } from './context.ts';
import { checkCondition, checkExpr } from './expr/check.ts';
import { describe } from './expr/names.ts';
import { narrow } from './expr/narrowing.ts';
import { type NameScope, metaOf } from './expr/scope.ts';
import type { RowItems } from './items.ts';
import type { Report, Reporter } from './reporter.ts';
import { fillRow } from './row.ts';
import type { RuleScope } from './values.ts';

/** Returns undefined after reporting a mistake. */
export function checkRule(
  statement: FromStatement,
  { source, type }: SourceType,
  columns: Column[],
  items: RowItems,
  reporter: Reporter,
): Rule | undefined {
  const { action, at } = statement;
  const report = reporter.forType(type.name, statement);
  let scope: NameScope = {
    owner: type.name,
    fields: type.fields,
    variables: [],
    columns,
    meta: metaOf(source.source),
    report,
  };

  let unnest: EmitRule['unnest'];
  if (statement.unnest !== undefined) {
    if (action.kind !== 'emit') return reportUnnestWithoutEmit(statement, report);
    const list = checkExpr(statement.unnest.list, scope);
    const element = list && elementOf(list, statement.unnest.name.text, report);
    if (list === undefined || element === undefined) return undefined;
    unnest = { list, name: element.name };
    scope = { ...scope, variables: [element] };
  }

  const where = statement.where && checkCondition(statement.where, scope);
  const whereFailed = statement.where !== undefined && where === undefined;
  if (action.kind !== 'emit') {
    if (whereFailed) return undefined;
    return action.kind === 'ignore'
      ? { action: 'ignore', where, at }
      : { action: 'reject', why: action.why.value, where, at };
  }
  const reportOn: RuleScope['reportOn'] = (piece, target) => {
    const reportPiece = reporter.forType(type.name, piece, target?.name);
    // A WHERE with a mistake may have been meant to rule NULLs out.
    return (code, ...rest) =>
      whereFailed && code === 'nullable-value' ? undefined : reportPiece(code, ...rest);
  };
  const fills = fillRow(columns, items, { ...(where ? narrow(scope, where) : scope), reportOn });
  return fills === undefined || whereFailed ? undefined : { action: 'emit', unnest, where, fills, at };
}

function reportUnnestWithoutEmit({ unnest, action }: FromStatement, report: Report): undefined {
  const message = `${action.kind.toUpperCase()} takes a whole event, so it cannot follow UNNEST`;
  const help =
    'to leave elements out, give the EMIT a WHERE; to test the event, write ' +
    `WHERE len(list_filter(list, lambda ${spellName(unnest!.name.text)}: …)) > 0`;
  return report('unnest-without-emit', unnest!.list.at, message, help);
}

function elementOf(list: Expr, name: string, report: Report): Field | undefined {
  const { type } = list;
  if (type.kind === 'list') return { name, type: type.element, nullable: type.elementNullable };
  const help =
    type.kind === 'struct'
      ? `to use its fields, drop the UNNEST and write EMIT ...${describe(list)}`
      : type.kind === 'json'
        ? `say what its elements are, as in UNNEST CAST(${spellPath(list) ?? '…'} AS JSON[])`
        : 'name a field that is a list, or drop the UNNEST';
  return report(
    'unnest-not-list',
    list.at,
    `UNNEST needs a list, and ${describe(list)} is ${typeName(type)}`,
    help,
  );
}
