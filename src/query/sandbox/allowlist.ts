// Checks every node of a query's syntax tree against an allowlist. The statement's type is not enough: `WITH x AS
// (COPY … TO …) SELECT 1` is a SELECT, yet it writes.
import { QueryError, type SqlPosition } from '../errors.ts';
import type { ParsedQuery } from './parse.ts';
import {
  childrenOf,
  DATABASE,
  folded,
  isExpression,
  isQueryNode,
  isTableReference,
  positionOf,
  type Located,
  type QueryNode,
  type TableReference,
} from './tree.ts';

const QUERY_NODES = new Set(['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE']);

/** Table references that read only what their children read. */
const COMPOSITE_REFERENCES = new Set(['JOIN', 'SUBQUERY', 'EXPRESSION_LIST', 'PIVOT', 'EMPTY']);

const TABLE_FUNCTIONS = new Set([
  'range',
  'generate_series',
  'unnest',
  'json_each',
  'json_tree',
  'pg_timezone_names',
  'duckdb_functions',
  'duckdb_keywords',
]);

const QUALIFIERS = new RegExp(String.raw`^(${DATABASE}\.)?(main\.)?`, 'i');

const CATALOG_VIEWS = new Set(['tables', 'columns', 'schemata'].map((name) => `information_schema.${name}`));

/** Scalar functions that bind SQL given as text, leave state behind, or take DuckDB's inner structures on trust. */
const BARRED_FUNCTION =
  /^(__internal.*|json_(de)?serialize_(sql|plan)|pg_get_viewdef|write_log|getvariable|nextval|setval|index_key|combine|finalize|to_aggregate_state)$/;

/** Whether a folded name is that of a common table expression in scope. */
type IsCte = (name: string) => boolean;

export interface SqlReads {
  /** The names in FROM that are not CTEs, and so must be tables. */
  tables: {
    name: string;
    position: SqlPosition | undefined;
    /** For a name in a view, the words that say where it stands there. */
    viewPlace?: string | undefined;
  }[];
  /** Whether the query lists the tables, as SHOW TABLES does. */
  catalog: boolean;
  /** Whether the query seeds the connection's random numbers. */
  seeds: boolean;
}

/** Refuses a query that could do anything but read tables, and returns what it reads. */
export function checkAllowed({ root, text }: ParsedQuery): SqlReads {
  const tables = new Map<string, SqlReads['tables'][number]>();
  let catalog = false;
  let seeds = false;

  function refuse(message: string, at?: Located, help?: string): never {
    throw new QueryError({ code: 'not-allowed', message, help, position: at && positionOf(text, at) });
  }

  function visit(node: object, ctes: IsCte): void {
    if (isQueryNode(node)) return visitQuery(node, ctes);
    if (isTableReference(node)) checkReference(node, ctes);
    if (isExpression(node) && node.function_name) {
      const name = folded(node.function_name);
      if (BARRED_FUNCTION.test(name)) refuse(`the function ${node.function_name} is not allowed`, node);
      seeds ||= name === 'setseed';
    }
    for (const child of childrenOf(node)) visit(child, ctes);
  }

  function visitQuery(node: QueryNode, outer: IsCte): void {
    if (!QUERY_NODES.has(node.type)) {
      refuse(`${node.type.replace(/(_QUERY)?_NODE$/, '')} is not allowed, since the tables are read-only`);
    }
    const names = new Set<string>();
    const ctes: IsCte = (name) => names.has(name) || outer(name);
    for (const { key, value } of node.cte_map.map) {
      visit(value, ctes);
      names.add(folded(key));
    }
    // A recursive CTE can name itself only after its UNION.
    const withItself: IsCte = (name) => name === folded(node.cte_name!) || ctes(name);
    for (const child of childrenOf(node)) {
      if (child !== node.cte_map) visit(child, node.cte_name && child === node.right ? withItself : ctes);
    }
  }

  function checkReference(node: TableReference, ctes: IsCte): void {
    if (node.type === 'TABLE_FUNCTION') {
      const name = node.function?.function_name ?? '';
      if (TABLE_FUNCTIONS.has(folded(name))) return;
      const help = `these are: ${[...TABLE_FUNCTIONS].join(', ')}`;
      refuse(`the table function ${name} is not allowed`, node, help);
    } else if (node.type === 'SHOW_REF') {
      if (node.show_type === 'SHOW_SPECIAL' || node.show_type === 'SHOW_FROM') catalog = true;
      else if (!node.query) checkTable(node, ctes);
    } else if (node.type === 'BASE_TABLE') {
      checkTable(node, ctes);
    } else if (!COMPOSITE_REFERENCES.has(node.type)) {
      refuse(`${node.type} is not allowed in FROM`, node);
    }
  }

  function checkTable(node: TableReference, ctes: IsCte): void {
    const written = (node.qualified_name?.path ?? []).join('.');
    const name = written.replace(QUALIFIERS, '');
    // DuckDB takes an unknown name with a dot for a file, so such a name must be a table even if it matches a CTE.
    if (!written.includes('.') && ctes(folded(written))) return;
    if (CATALOG_VIEWS.has(folded(name))) catalog = true;
    else if (!tables.has(name)) tables.set(name, { name, position: positionOf(text, node) });
  }

  visit(root, () => false);
  return { tables: [...tables.values()], catalog, seeds };
}
