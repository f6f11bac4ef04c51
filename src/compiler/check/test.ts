// Checks a TEST against its table and its event type.
import { listed } from '../../base/wording.ts';
import type { Expectation, Source, Table, Test } from '../../model/plan.ts';
import type { ExpectSyntax, TestStatement } from '../syntax/ast.ts';
import { textOf, type CheckContext } from './context.ts';
import { checkCondition } from './expr/check.ts';
import type { MappedTable } from './mappings.ts';
import { resolveName } from './patterns.ts';
import { checkGivenFields, checkHeaders } from './test-json.ts';

/** Leaves out a test that has a mistake. */
export function checkTests(table: MappedTable, context: CheckContext): Test[] {
  return table.statements.flatMap((each) => (each.kind === 'test' && checkTest(each, table, context)) || []);
}

function checkTest(statement: TestStatement, checked: MappedTable, context: CheckContext): Test | undefined {
  const { table, types } = checked;
  const expect = statement.expect.map((each) =>
    checked.invalid.size > 0 ? undefined : checkExpectation(each, table, context),
  );
  const headers = statement.headers === undefined ? [] : checkHeaders(statement.headers, context);

  const found = statement.type && resolveName(statement.type, types, context.report).found;
  const candidates = (found?.map((each) => each.source) ?? checked.sources).map((each) => each.source);
  const source = sourceOf(statement, candidates, context);
  const given = found?.find((each) => each.source.source === source);
  if (given !== undefined && !given.source.invalid.has(given.type))
    checkGivenFields(statement.body, given, context);
  if (source === undefined || !expect.every((each) => each !== undefined)) return undefined;

  const { title, body, key, at } = statement;
  return {
    title: title.value,
    table: table.name,
    source: source.name,
    type: given?.type.name,
    body: body.json,
    headers,
    key: key?.json,
    expect,
    at,
  };
}

/** If several sources fit, a test takes the one that is declared last above it in its file. */
function sourceOf(
  { at, type, body }: TestStatement,
  candidates: Source[],
  context: CheckContext,
): Source | undefined {
  if (candidates.length <= 1) return candidates[0];
  const above = candidates.filter((source) => source.at.file === at.file && source.at.line < at.line);
  if (above.length > 0) return above.sort((a, b) => a.at.line - b.at.line).at(-1);
  const message = `this event could come from any of the sources ${listed(candidates.map(({ name }) => name))}`;
  const help = 'move the test below the SOURCE that it is for, in the same file';
  return context.report('undecided-source', (type ?? body).at, message, help);
}

function checkExpectation(
  syntax: ExpectSyntax,
  table: Table,
  context: CheckContext,
): Expectation | undefined {
  if (syntax.kind !== 'condition') return syntax;
  const condition = checkCondition(syntax.condition, {
    owner: table.name,
    fields: table.columns,
    variables: [],
    meta: {},
    report: context.report,
  });
  return condition && { kind: 'condition', condition, text: textOf(context, syntax.at), at: syntax.at };
}
