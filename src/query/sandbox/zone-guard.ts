// Refuses time zone abbreviations in text that is known only once a query runs, such as a column's. A check is put
// around each expression whose text DuckDB would read as a time or a zone. Other queries run as they were written.
import type { DuckDBConnection } from '@duckdb/node-api';
import { quoteName, quoteText } from '../../base/duckdb-sql.ts';
import { positionIn, QueryError, type QueryFailure } from '../errors.ts';
import type { MatchedParameters } from '../protocol.ts';
import {
  applyEdits,
  type ByteRange,
  type Edit,
  extentOf,
  insertion,
  rangeBefore,
  rangeOf,
  type Token,
} from './edits.ts';
import { nameOf, type ParsedQuery, tokenize } from './parse.ts';
import { type BoundExpression, planOf } from './plan.ts';
import { hasZoneFormat, isCastToTime, problemInZone, TIME_HELP, ZONE_HELP } from './time-zones.ts';
import {
  childrenOf,
  findAll,
  folded,
  isExpression,
  isQueryNode,
  isTableReference,
  parameterOf,
  type Expression,
} from './tree.ts';

/** The abbreviations that DuckDB knows as zones, less those with one meaning. It refuses the rest by itself. */
const GUESSED =
  'ACT|AET|AGT|ART|AST|BET|BST|CET|CNT|CST|CTT|ECT|EET|IET|IST|MET|MIT|MST|NET|NST|PLT|PNT|PRT|PST|SST|VST|WET';

/** Where an abbreviation stands in a time, in a zone's name, and in the text that `strptime` reads. */
const PATTERNS = {
  time: String.raw`(?i)\d:[\d:.]* (${GUESSED})(?:$|[^\w/])`,
  zone: `(?i)^(${GUESSED})$`,
  words: `(?i)(?:^|[^a-z/_])(${GUESSED})(?:$|[^\\w/]|\\d\\d)`,
};
type Use = keyof typeof PATTERNS;

/** The functions that read an argument's text as a time or a zone, when they have `arity` arguments. */
const READERS = new Map<string, { arity: number; index: number; use: Use }>([
  ['timezone', { arity: 2, index: 0, use: 'zone' }],
  ['time_bucket', { arity: 3, index: 2, use: 'zone' }],
  ['make_timestamptz', { arity: 7, index: 6, use: 'zone' }],
  ['strptime', { arity: 2, index: 0, use: 'words' }],
  ['try_strptime', { arity: 2, index: 0, use: 'words' }],
  ['cast_to_type', { arity: 2, index: 0, use: 'time' }],
  ['replace_type', { arity: 3, index: 0, use: 'time' }],
]);

/** The operators and functions that convert text to the type of another operand, with no cast in the query. */
const CONVERTS_OPERANDS = /^(COMPARE_(EQUAL|NOTEQUAL|(NOT_)?(IN|DISTINCT_FROM))|nullif|lag|lead|switch)$/;

/** An expression to check. With `isReceiver` it is the column before the dot of `value`, a call such as `s.f()`. */
interface Site {
  value: Expression;
  use: Use;
  isReceiver?: boolean;
}

export interface GuardedQuery {
  sql: string;
  /** Restates a failure of `sql` for the query as it was written. */
  restate: (failure: QueryFailure) => QueryFailure;
}

/** The check fails by a cast that cannot succeed. Unlike `error()`, that has a location and works inside TRY. */
const CHECK_START = '(list_filter([';
const checkEnd = (use: Use): string =>
  `], lambda checked: CAST('guessed ${use} ' || ` +
  `nullif(regexp_extract(checked::VARCHAR, ${quoteText(PATTERNS[use])}, 1), '') AS INTEGER) IS NULL)[1])`;
const CHECK_FAILED = /^Could not convert string 'guessed (\w+) (\w+)' to INT32/;

/** The last answer for each query, since planning it again would cost more than running a small one. */
const remembered = new WeakMap<ParsedQuery, { types: string; guarded: GuardedQuery | undefined }>();

/** Gives undefined for a query that converts no such text. */
export async function guardTimeZones(
  connection: DuckDBConnection,
  parsed: ParsedQuery,
  parameters: MatchedParameters,
  /** Changes when the columns of what the query reads may have. */
  shape: string,
  makeViewsEmpty: () => Promise<void>,
): Promise<GuardedQuery | undefined> {
  const expressions = findAll(parsed.root, isExpression);
  const calls = expressions.flatMap((node) => sitesInCall(node, parameters));
  const casts = expressions.filter((node) => isCastToTime(node) && !isGiven(node.child!));
  const comparisons = expressions.filter((node) => mayConvertOperand(node, parameters));
  const needsPlan = casts.length + comparisons.length > 0 || findAll(parsed.root, matchesColumns).length > 0;
  if (!needsPlan && calls.length === 0) return undefined;

  const kinds = [...parameters.values()].map((each) => (each.kind === 'declared' ? each.type : each.kind));
  const types = JSON.stringify([shape, kinds, calls.length]);
  if (remembered.get(parsed)?.types !== types) {
    if (needsPlan) await makeViewsEmpty();
    const converted = needsPlan
      ? await convertedText(connection, parsed, parameters, casts, comparisons)
      : [];
    const sites = [...calls, ...converted.map((value): Site => ({ value, use: 'time' }))];
    const guarded = sites.length > 0 ? await withChecks(connection, parsed, sites) : undefined;
    remembered.set(parsed, { types, guarded });
  }
  return remembered.get(parsed)!.guarded;
}

/** Constants and parameters have been checked before the query runs. */
const isGiven = (node: Expression): boolean => node.class === 'CONSTANT' || node.class === 'PARAMETER';

function operandsOf(node: Expression): Expression[] {
  if (node.left && node.right) return [node.left, node.right];
  return node.arguments?.map(({ expression }) => expression) ?? node.children ?? [];
}

function sitesInCall(call: Expression, parameters: MatchedParameters): Site[] {
  const reader = READERS.get(folded(call.function_name ?? ''));
  if (!reader) return [];
  const { arity, index, use } = reader;
  const qualifiers = (call.qualified_name?.path ?? []).slice(0, -1);
  const hasReceiver = qualifiers.some((name) => !/^(system|main)$/i.test(name));
  const operands = [...(hasReceiver ? [undefined] : []), ...operandsOf(call)];
  if (operands.length !== arity) return [];
  if (use === 'words' && isGiven(operands[1]!) && !hasZoneFormat(operands[1]!, parameters)) return [];
  const value = operands[index];
  if (!value) return [{ value: call, use, isReceiver: true }];
  // A constant zone must stay one, because DuckDB gives it its type by where it stands.
  return use === 'zone' && isGiven(value) && !hasReceiver ? [] : [{ value, use }];
}

function mayConvertOperand(node: Expression, parameters: MatchedParameters): boolean {
  if (!CONVERTS_OPERANDS.test(node.function_name ? folded(node.function_name) : node.type))
    return node.class === 'CAST' && /^variant$/i.test(node.type_expr?.type_name ?? '');
  const mayBeTime = (operand: Expression): boolean => {
    const parameter = parameterOf(operand, parameters);
    return parameter?.kind === 'declared' ? parameter.type.startsWith('TIMESTAMP') : !isGiven(operand);
  };
  return operandsOf(node).filter(mayBeTime).length > 1;
}

/** USING, NATURAL, PIVOT and a recursive CTE bring columns to one type with no operator in the query. */
function matchesColumns(node: object): node is object {
  if (isQueryNode(node)) return node.type === 'RECURSIVE_CTE_NODE';
  if (!isTableReference(node)) return false;
  return node.type === 'PIVOT' || node.ref_type === 'NATURAL' || Boolean(node.using_columns?.length);
}

function readsTimeFromText({ return_type: to, children }: BoundExpression): boolean {
  const from = children?.[0]?.return_type;
  const count = (type: object | undefined, ids: RegExp): number =>
    JSON.stringify(type ?? {}).match(ids)?.length ?? 0;
  const times = /"id":"TIMESTAMP/g;
  return count(from, /"id":"(VARCHAR|VARIANT|ENUM)"/g) > 0 && count(to, times) > count(from, times);
}

/** The expressions whose text DuckDB converts to a time, by one of `casts` or for one of `comparisons`. */
async function convertedText(
  connection: DuckDBConnection,
  parsed: ParsedQuery,
  parameters: MatchedParameters,
  casts: Expression[],
  comparisons: Expression[],
): Promise<Expression[]> {
  const plan = await planOf(connection, parsed, parameters);
  if (plan.error) {
    // Either the query has a mistake, which this reports, or it must run before its types are known.
    if (parsed.pivotEdits.length === 0) (await connection.prepare(parsed.sql)).destroySync();
    const operands = comparisons.flatMap(operandsOf).filter((operand) => !isGiven(operand));
    return [...casts.map(({ child }) => child!), ...operands];
  }
  const conversions = plan.casts.filter(readsTimeFromText);
  if (conversions.length === 0) {
    // A table function's arguments are converted during binding, so no plan shows them.
    const calls = findAll(parsed.root, isTableReference).flatMap((reference) => reference.function ?? []);
    const inCalls = new Set(findAll(calls, isExpression));
    return casts.filter((cast) => inCalls.has(cast)).map(({ child }) => child!);
  }

  // A cast that DuckDB adds has the location of its operand.
  const expressions = findAll(parsed.root, isExpression);
  const implicit = conversions.flatMap((cast) => {
    const { start, end } = rangeBefore(plan.edits, rangeOf(cast));
    const found = expressions.find((node) => rangeOf(node).start === start && rangeOf(node).end === end);
    if (found && cast.query_location_length > 0) return isCastToTime(found) ? [] : [found];
    if (cast.return_type?.id !== 'TIMESTAMP WITH TIME ZONE') return [];
    throw new QueryError({
      code: 'invalid-sql',
      message: 'the query matches a column of text with a column of TIMESTAMPTZ',
      help: 'convert the text first, with CAST(… AS TIMESTAMPTZ)',
    });
  });
  // The plan has an expression of GROUP BY once, and its repeats must stay equal to it.
  const shapeOf = (node: Expression): string =>
    folded(JSON.stringify(node, (key, value: unknown) => (/^(query_loc|alias)/.test(key) ? 0 : value)));
  const repeats = comparisons.flatMap((comparison) =>
    operandsOf(comparison).flatMap((operand, index) =>
      implicit.includes(operand)
        ? comparisons
            .filter((other) => shapeOf(other) === shapeOf(comparison))
            .map((other) => operandsOf(other)[index]!)
        : [],
    ),
  );
  return [...casts.map(({ child }) => child!), ...implicit, ...repeats];
}

function extentOfSite({ value, isReceiver }: Site, tokens: Token[]): ByteRange {
  const extent = extentOf(value, tokens);
  if (!isReceiver) return extent;
  const bracket = tokens.findIndex(({ word, startByte }) => word === '(' && startByte > extent.start);
  // Before the bracket come the function's name and the dot.
  return { start: extent.start, end: tokens[bracket - 3]!.endByte };
}

async function withChecks(
  connection: DuckDBConnection,
  parsed: ParsedQuery,
  sites: Site[],
): Promise<GuardedQuery> {
  const { sql, pivotEdits } = parsed;
  const tokens = await tokenize(connection, parsed.text);
  const found = sites.map((site) => ({
    ...rangeBefore(pivotEdits, extentOfSite(site, tokens)),
    use: site.use,
  }));
  // The parser copies some expressions, such as the one after CASE.
  const checks = [...new Map(found.map((check) => [JSON.stringify(check), check])).values()].sort(
    (a, b) => b.start - a.start || a.end - b.end,
  );
  const names = await keptNames(connection, parsed, new Set(sites.map(({ value }) => value)), tokens);
  // The sort is stable, so at one offset inner checks end before outer ones, and a name comes after both.
  const edits = [
    ...checks.map((check) => insertion(check.end, checkEnd(check.use), check)),
    ...names,
    ...checks.map((check) => insertion(check.start, CHECK_START, check)),
  ].sort((a, b) => a.start - b.start);
  const guarded = applyEdits(sql, edits);

  function restate(failure: QueryFailure): QueryFailure {
    const at = failure.position;
    const range =
      at &&
      rangeBefore(edits, {
        start: byteAt(guarded, at.line, at.column),
        end: byteAt(guarded, at.endLine, at.endColumn),
      });
    const position = range && positionIn(sql, range.start, range.end - range.start);
    const [, use, name] = CHECK_FAILED.exec(failure.message) ?? [];
    const message = name && problemInZone(name);
    if (!message) return { ...failure, position };
    const fix = use === 'time' ? TIME_HELP : ZONE_HELP;
    const help = `put what is meant in its place, with replace(…, '${name}', …): ${fix}`;
    return { code: 'invalid-sql', message, help, position };
  }
  return { sql: guarded, restate };
}

/** A column with no alias is named after its expression, so one that gets a check is given its old name. */
async function keptNames(
  connection: DuckDBConnection,
  { root, pivotEdits }: ParsedQuery,
  checked: Set<Expression>,
  tokens: Token[],
): Promise<Edit[]> {
  const expands = (node: object): boolean =>
    !isQueryNode(node) && ((node as Expression).class === 'STAR' || childrenOf(node).some(expands));
  const items = [
    ...findAll(root, isQueryNode).flatMap((node) => node.select_list ?? []),
    // A PIVOT puts the name of an aggregate in its columns' names only if it has several.
    ...findAll(root, isTableReference).flatMap(({ aggregates = [] }) => (aggregates[1] ? aggregates : [])),
  ];
  const edits = [];
  for (const item of items) {
    if (item.alias || expands(item) || !findAll(item, isExpression).some((node) => checked.has(node)))
      continue;
    const { start, end } = extentOf(item, tokens);
    let before = tokens.findIndex(({ startByte }) => startByte === start) - 1;
    let last = tokens.findIndex(({ endByte }) => endByte === end);
    for (; tokens[before]?.word === '(' && tokens[last + 1]?.word === ')'; before--) last++;
    const at = rangeBefore(pivotEdits, { start, end: tokens[last]!.endByte }).end;
    edits.push(insertion(at, ` AS ${quoteName(await nameOf(connection, item))} `));
  }
  return edits;
}

function byteAt(text: string, line: number, column: number): number {
  const linesBefore = text.split(/(?<=\n|\r(?!\n))/, line - 1).join('');
  return Buffer.byteLength(text.slice(0, linesBefore.length + column - 1));
}
