// The parts of the syntax tree from DuckDB's json_serialize_sql that the checks read.
import { positionIn, type SqlPosition } from '../errors.ts';
import type { MatchedParameters, Parameter } from '../protocol.ts';

/** The name of the one database, as in `eventfold.main.rides`. */
export const DATABASE = 'eventfold';

export interface Located {
  query_location: number;
  query_location_length: number;
}

export interface Expression extends Located {
  class: string;
  type: string;
  alias: string;
  column_names?: string[];
  literal?: { kind: string; text?: string };
  identifier?: string;
  function_name?: string;
  left?: Expression;
  right?: Expression;
  children?: Expression[];
  // The fields of BETWEEN.
  input?: Expression;
  lower?: Expression;
  upper?: Expression;
  // The fields of `child = ANY (subquery)`.
  comparison_type?: string;
  subquery?: { node: QueryNode };
  // The fields of a cast.
  child?: Expression;
  try_cast?: boolean;
  type_expr?: { type_name?: string; children?: unknown[] } | null;
  // The fields of a function call.
  qualified_name?: { path?: string[] };
  arguments?: { name?: string; expression: Expression }[];
  // The fields of `*` and COLUMNS().
  relation_name?: string;
  columns?: boolean;
  expr?: Expression | null;
  exclude_list?: string[];
  qualified_exclude_list?: unknown[];
  replace_list?: { key: string }[];
  rename_list?: unknown[];
}

export interface TableReference extends Located {
  type: string;
  alias: string;
  column_name_alias?: string[];
  qualified_name?: { path?: string[] };
  function?: Expression;
  show_type?: string;
  query?: QueryNode | null;
  subquery?: { node: QueryNode };
  left?: TableReference;
  right?: TableReference;
  condition?: Expression | null;
  join_type?: string;
  ref_type?: string;
  using_columns?: string[];
  // The fields of PIVOT.
  source?: TableReference;
  pivots?: { pivot_expressions: Expression[]; entries: { star_expr: Expression | null }[] }[];
  aggregates?: Expression[];
  sample: object | null;
}

export interface QueryNode {
  type: string;
  cte_map: { map: { key: string; value: { aliases: string[]; query_node: QueryNode } }[] };
  cte_name?: string;
  right?: QueryNode;
  select_list?: Expression[];
  from_table?: TableReference;
  where_clause?: Expression | null;
  sample?: object | null;
  modifiers: Modifier[];
  group_expressions?: Expression[];
  group_sets?: unknown[];
  /** FORCE_AGGREGATES stands for GROUP BY ALL. */
  aggregate_handling?: string;
  having?: Expression | null;
  qualify?: Expression | null;
}

/** DISTINCT, ORDER BY or LIMIT. */
export interface Modifier {
  type: string;
  distinct_on_targets?: Expression[];
  limit?: Expression | null;
  offset?: Expression | null;
  limit_type?: string;
}

export const isQueryNode = (node: object): node is QueryNode => 'cte_map' in node;

export const isExpression = (node: object): node is Expression => 'class' in node;

export const isTableReference = (node: object): node is TableReference =>
  'sample' in node && !isQueryNode(node);

export function childrenOf(node: object): object[] {
  return Object.values(node).filter((child): child is object => typeof child === 'object' && child !== null);
}

export function positionOf(sql: string, node: Located): SqlPosition | undefined {
  return positionIn(sql, node.query_location, node.query_location_length);
}

/** The value given for a node that is a parameter. */
export function parameterOf(
  node: Expression | undefined,
  parameters: MatchedParameters,
): Parameter | undefined {
  return node?.identifier === undefined ? undefined : parameters.get(folded(node.identifier));
}

/** The folded name of a table or a view that FROM gives with its schema and no alias, as in `main.rides`. */
export function schemaNameOf({ type, alias, qualified_name: name }: TableReference): string | undefined {
  const [schema, table] = (name?.path ?? []).slice(-2).map(folded);
  return type === 'BASE_TABLE' && !alias && schema === 'main' ? table : undefined;
}

/** Turns `main.rides.fare` into `rides.fare` where FROM has `main.rides`, which is then certain to be meant. */
export function withoutSchema(path: string[], from: { schemaName?: string | undefined }[]): string[] {
  const [schema = '', table = '', ...rest] = folded(path[0]!) === DATABASE ? path.slice(1) : path;
  const isMeant = folded(schema) === 'main' && from.some(({ schemaName }) => schemaName === folded(table));
  return isMeant && rest.length > 0 ? [table, ...rest] : path;
}

/** Every node at or below `node` that matches, parents first. */
export function findAll<Found extends object>(
  node: object,
  matches: (node: object) => node is Found,
  found: Found[] = [],
): Found[] {
  if (matches(node)) found.push(node);
  for (const child of childrenOf(node)) findAll(child, matches, found);
  return found;
}

/** Folds a name's case as DuckDB does, which is for ASCII letters only. */
export function folded(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
