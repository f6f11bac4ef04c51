// Checks text that is compared with an enum column. Enums are stored as strings, so DuckDB would answer `eventType =
// 'complete'` with no rows and no error.
import { quoteText } from '../../base/duckdb-sql.ts';
import { nearestName } from '../../base/nearest-name.ts';
import { listed } from '../../base/wording.ts';
import type { Field, SqlType } from '../../model/types.ts';
import { QueryError } from '../errors.ts';
import { textOf } from '../parameters.ts';
import type { MatchedParameters } from '../protocol.ts';
import { givenValueOf } from './given-values.ts';
import { requireLists, mayBeList } from './list-parameters.ts';
import type { ParsedQuery } from './parse.ts';
import {
  childrenOf,
  folded,
  isExpression,
  isQueryNode,
  parameterOf,
  positionOf,
  schemaNameOf,
  withoutSchema,
  type Expression,
  type QueryNode,
  type TableReference,
} from './tree.ts';

const EQUALITY = /^COMPARE_(EQUAL|NOTEQUAL|DISTINCT_FROM|NOT_DISTINCT_FROM|IN|NOT_IN)$/;

/**
 * A relation's columns, or undefined if not even their names are known. A type is known only for a column that comes
 * unchanged from a table.
 */
type Columns = readonly { name: string; type: SqlType | undefined }[] | undefined;

interface Relation {
  alias: string;
  schemaName?: string | undefined;
  columns: Columns;
}

/** The columns of a table or CTE, by its folded name. */
type Lookup = (name: string) => Columns;

/** Refuses a comparison of an enum column with text that it cannot hold. In any doubt the query passes. */
export function checkSymbols(
  parsed: ParsedQuery,
  tables: ReadonlyMap<string, readonly Field[]>,
  parameters: MatchedParameters,
): void {
  const { root, text } = parsed;
  requireLists(parsed, (name) => mayBeList(parameters.get(folded(name))));

  /** Checks a query, and returns its columns. */
  function visitQuery(node: QueryNode, outer: Lookup): Columns {
    const ctes = new Map<string, Columns>(node.cte_name ? [[folded(node.cte_name), undefined]] : []);
    const lookup: Lookup = (name) => (ctes.has(name) ? ctes.get(name) : outer(name));
    for (const { key, value } of node.cte_map.map) {
      const columns = visitQuery(value.query_node, lookup);
      ctes.set(folded(key), value.aliases.length > 0 ? undefined : columns);
    }
    const relations = node.from_table ? relationsOf(node.from_table, lookup) : [];
    const selected = node.select_list ?? [];
    // In some clauses an alias hides the column of the same name.
    const renamed = selected.filter(
      ({ alias, column_names: path }) => path?.length !== 1 || folded(path[0]!) !== folded(alias),
    );
    const aliases = new Set(renamed.map(({ alias }) => folded(alias)));
    const typeOf = (path: string[]): SqlType | undefined =>
      aliases.has(folded(path[0]!)) ? undefined : resolve(path, relations);
    for (const child of childrenOf(node)) {
      if (child !== node.cte_map && child !== node.from_table) visit(child, typeOf, lookup);
    }
    const columns = selected.map((item) => columnsOf(item, relations));
    return node.select_list && columns.every((some) => some !== undefined) ? columns.flat() : undefined;
  }

  function relationsOf(from: TableReference, lookup: Lookup): Relation[] {
    if (from.left && from.right) {
      const relations = [...relationsOf(from.left, lookup), ...relationsOf(from.right, lookup)];
      if (from.condition) visit(from.condition, (path) => resolve(path, relations), lookup);
      return relations;
    }
    if (from.source && from.pivots) {
      const relations = relationsOf(from.source, lookup);
      for (const { pivot_expressions: on, entries } of from.pivots) {
        const path = on.length === 1 ? on[0]!.column_names : undefined;
        const type = path && resolve(path, relations);
        if (type?.kind !== 'enum') continue;
        for (const { star_expr: value } of entries) if (value) checkValue(path!.at(-1)!, type.symbols, value);
      }
      return [{ alias: folded(from.alias), columns: undefined }];
    }
    const path = from.type === 'BASE_TABLE' ? (from.qualified_name?.path ?? []) : [];
    const name = folded(path.at(-1) ?? '');
    let columns: Columns;
    if (from.subquery) columns = visitQuery(from.subquery.node, lookup);
    else if (path.length === 1) columns = lookup(name);
    else if (folded(path.at(-2) ?? '') === 'main') columns = tables.get(name) ?? lookup(name);
    else visit(from, () => undefined, lookup);
    return [
      {
        alias: folded(from.alias) || name,
        schemaName: schemaNameOf(from),
        columns: from.column_name_alias?.length ? undefined : columns,
      },
    ];
  }

  function visit(node: object, typeOf: (path: string[]) => SqlType | undefined, lookup: Lookup): void {
    if (isQueryNode(node)) return void visitQuery(node, lookup);
    if (isExpression(node)) {
      if (node.class === 'LAMBDA') return;
      const [column, values] = comparisonOf(node) ?? [];
      const path = column?.column_names;
      const type = path && typeOf(path);
      if (type?.kind === 'enum') for (const value of values!) checkValue(path!.at(-1)!, type.symbols, value);
    }
    for (const child of childrenOf(node)) visit(child, typeOf, lookup);
  }

  /** For a test of equality, the operand that may be a column, and those that it is compared with. */
  function comparisonOf(node: Expression): [Expression | undefined, Expression[]] | undefined {
    if (EQUALITY.test(node.type)) {
      if (node.children) return [node.children[0], node.children.slice(1)];
      return node.left!.column_names ? [node.left, [node.right!]] : [node.right, [node.left!]];
    }
    // DuckDB reads `column = ANY($list)` as a subquery that unnests the list.
    const [item] = node.subquery?.node.select_list ?? [];
    if (EQUALITY.test(node.comparison_type ?? '') && item?.function_name === 'unnest')
      return [node.child, (item.arguments ?? []).slice(0, 1).map(({ expression }) => expression)];
    // DuckDB reads `column IN $list` and `column IN […]` as contains(list, column).
    if (node.function_name !== 'contains') return undefined;
    const [list, column] = (node.arguments ?? []).map(({ expression }) => expression);
    const isList = list?.function_name === 'list_value' || parameterOf(list, parameters)?.kind === 'list';
    return isList ? [column, [list!]] : undefined;
  }

  function checkValue(column: string, symbols: string[], value: Expression): void {
    const given = textsOf(value).find((each) => !symbols.includes(each));
    if (given === undefined) return;
    const nearest = nearestName(given, symbols);
    throw new QueryError({
      code: 'unknown-symbol',
      message: `${column} is never ${quoteText(given)}`,
      help: nearest
        ? `did you mean ${quoteText(nearest)}?`
        : `it is one of ${listed(symbols.map(quoteText))}`,
      position: positionOf(text, value),
    });
  }

  /** The text of a literal or a parameter, or of each one in a list. */
  function textsOf(value: Expression): string[] {
    const given = givenValueOf(value, parameters);
    if (given?.kind === 'text') return [given.text];
    if (value.function_name === 'list_value')
      return value.arguments?.flatMap(({ expression }) => textsOf(expression)) ?? [];
    const parameter = parameterOf(value, parameters);
    const items = parameter?.kind === 'list' ? parameter.items : [parameter];
    return items.flatMap((item) => (item?.kind === 'number' ? [] : (textOf(item) ?? [])));
  }

  visitQuery(root, (name) => tables.get(name));
}

function columnsOf(item: Expression, relations: Relation[]): Columns {
  if (item.class !== 'STAR') {
    const path = item.column_names;
    const name = item.alias || path?.at(-1);
    // Without a name it may be many columns, as from unnest() or COLUMNS().
    return name === undefined ? undefined : [{ name, type: path && resolve(path, relations) }];
  }
  const changes = [item.qualified_exclude_list, item.rename_list];
  if (item.columns || item.expr || changes.some((list) => list?.length)) return undefined;
  const starred = relations.filter(
    ({ alias }) => !item.relation_name || alias === folded(item.relation_name),
  );
  const excluded = new Set(item.exclude_list?.map(folded));
  const replaced = new Set(item.replace_list?.map(({ key }) => folded(key)));
  return (starred.length === 1 ? starred[0]!.columns : undefined)
    ?.filter(({ name }) => !excluded.has(folded(name)))
    .map(({ name, type }) => ({ name, type: replaced.has(folded(name)) ? undefined : type }));
}

/** The type of `column`, `relation.column` or a field below either, where only one reading is possible. */
function resolve(written: string[], relations: Relation[]): SqlType | undefined {
  const path = withoutSchema(written, relations);
  const qualified = path.length > 1 ? relations.filter(({ alias }) => alias === folded(path[0]!)) : [];
  const [name, ...fields] = (qualified.length > 0 ? path.slice(1) : path).map(folded);
  const found = (qualified.length > 0 ? qualified : relations).flatMap(
    ({ columns }) =>
      columns?.filter((column) => folded(column.name) === name).map(({ type }) => type) ?? [undefined],
  );
  return fields.reduce(
    (type, field) =>
      type?.kind === 'struct' ? type.fields.find((member) => folded(member.name) === field)?.type : undefined,
    found.length === 1 ? found[0] : undefined,
  );
}
