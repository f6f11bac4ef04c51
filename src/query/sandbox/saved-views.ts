// A saved query that needs no parameter is a view. This finds the views that a query reads, and the tables behind them.
import { quoteName, quoteText } from '../../base/duckdb-sql.ts';
import type { Field } from '../../model/types.ts';
import { QueryError, type QueryFailure, type SqlPosition } from '../errors.ts';
import type { DeclaredParameter } from '../saved-header.ts';
import type { SavedQuery } from '../saved.ts';
import { checkAllowed, type SqlReads } from './allowlist.ts';
import { needsUtc, withoutAbbreviation, wouldRound } from './bind.ts';
import { applyEdits, rangeOf } from './edits.ts';
import { requireLists } from './list-parameters.ts';
import type { ParsedQuery } from './parse.ts';
import { checkSymbols } from './symbols.ts';
import { findAll, folded, isExpression } from './tree.ts';

const MAX_DEPTH = 50;

export interface SavedView {
  saved: SavedQuery;
  name: string;
  /** The saved query with its parameters' defaults written in. */
  parsed: ParsedQuery;
  /** Where the outermost query names this view, or one that leads to it. */
  position: SqlPosition | undefined;
}

export interface ViewFinder {
  /** Undefined if the name is a table's, or no saved query's. */
  find: (name: string) => Promise<SavedQuery | undefined> | SavedQuery | undefined;
  parse: (sql: string) => Promise<ParsedQuery>;
  failureOf: (error: unknown, sql: string) => QueryFailure;
}

export interface Expanded {
  /** Each comes after those that it reads. */
  views: SavedView[];
  /** What the query finally reads. */
  reads: SqlReads;
}

/** DuckDB would take a name with a dot for a file's. */
export const mayNameView = (name: string): boolean => !name.includes('.');

function placeIn({ name, file }: SavedQuery, position: SqlPosition | undefined): string {
  return `in the view ${name} (${position ? `${file}:${position.line}` : file}): `;
}

/** The failure of a view's own SQL, restated for the query that names it. */
export function inView(
  { saved, position }: Pick<SavedView, 'saved' | 'position'>,
  failure: QueryFailure,
): QueryError {
  return new QueryError({
    ...failure,
    message: placeIn(saved, failure.position) + failure.message,
    position,
  });
}

/** Even a number is cast, since a bare one would take its type from its neighbour, or name a column in ORDER BY. */
function defaultSql({ name, duckdbType: type, defaultValue }: DeclaredParameter): string {
  if (defaultValue === null || defaultValue === undefined) return `CAST(NULL AS ${type})`;
  const text = quoteText(
    type.startsWith('TIMESTAMP') ? withoutAbbreviation(name, defaultValue) : defaultValue,
  );
  if (type === 'VARCHAR') return text;
  return needsUtc(defaultValue, type) ? `timezone('UTC', ${text}::TIMESTAMPTZ)` : `CAST(${text} AS ${type})`;
}

async function parseView({ sql, parameters }: SavedQuery, parse: ViewFinder['parse']): Promise<ParsedQuery> {
  const parsed = await parse(sql);
  const refuse = (message: string, help: string): never => {
    throw new QueryError({ code: 'invalid-sql', message, help });
  };
  if (parsed.text !== parsed.sql)
    refuse('its columns are not known until it runs', 'give each PIVOT an IN list, and leave EXPLAIN out');
  requireLists(parsed, () => false);
  const uses = findAll(parsed.root, isExpression).filter((node) => node.class === 'PARAMETER');
  const edits = uses.map((node) => {
    const declared = parameters.find(({ name }) => folded(name) === folded(node.identifier!));
    if (declared?.defaultValue === undefined)
      refuse(
        `it needs the parameter ${node.identifier}`,
        'a view has a default for each: -- @param name TYPE = value',
      );
    if (declared!.defaultValue && wouldRound(declared!.defaultValue, declared!.duckdbType))
      refuse(
        `the default of ${node.identifier} is not of type ${declared!.duckdbType}`,
        'give one that needs no rounding',
      );
    return { ...rangeOf(node), text: ` ${defaultSql(declared!)} ` };
  });
  // The parser copies some nodes.
  const distinct = [...new Map(edits.map((edit) => [edit.start, edit])).values()].sort(
    (a, b) => a.start - b.start,
  );
  return edits.length === 0 ? parsed : parse(applyEdits(parsed.sql, distinct));
}

/** `within` is the saved query whose reads these are, so that a cycle can be told from its start. */
export async function expandViews(own: SqlReads, finder: ViewFinder, within?: string): Promise<Expanded> {
  const views = new Map<string, SavedView>();
  const reads: SqlReads = { ...own, tables: [] };

  async function follow(read: SqlReads['tables'][number], path: string[]): Promise<void> {
    const { name, position } = read;
    if (views.has(folded(name)) || reads.tables.some((table) => table.name === name)) return;
    let saved;
    try {
      saved = mayNameView(name) ? await finder.find(name) : undefined;
    } catch (error) {
      throw error instanceof QueryError
        ? new QueryError({ ...error, message: error.message, position })
        : error;
    }
    if (!saved) return void reads.tables.push(read);
    const chain = [...path, saved.name];
    if (path.includes(saved.name) || path.length > MAX_DEPTH) {
      const message = path.includes(saved.name)
        ? `the view ${saved.name} reads itself: ${chain.slice(path.indexOf(saved.name)).join(' reads ')}`
        : `views read each other more than ${MAX_DEPTH} deep`;
      throw new QueryError({ code: 'invalid-sql', message, help: 'let one of them read a table', position });
    }
    let parsed, inner;
    try {
      parsed = await parseView(saved, finder.parse);
      inner = checkAllowed(parsed);
    } catch (error) {
      throw inView({ saved, position }, finder.failureOf(error, saved.sql));
    }
    reads.catalog ||= inner.catalog;
    reads.seeds ||= inner.seeds;
    for (const table of inner.tables)
      await follow({ name: table.name, position, viewPlace: placeIn(saved, table.position) }, chain);
    views.set(folded(name), { saved, name: saved.name, parsed, position });
  }

  for (const read of own.tables) await follow(read, within === undefined ? [] : [within]);
  return { views: [...views.values()], reads };
}

/** The query with its views as common table expressions, which the checks and the pruning can follow. It is never run. */
export function withViews(parsed: ParsedQuery, views: SavedView[]): ParsedQuery {
  if (views.length === 0) return parsed;
  const ctes = views.map(({ name, parsed: { root } }) => ({
    key: name,
    value: { aliases: [], query_node: root },
  }));
  return { ...parsed, root: { ...parsed.root, cte_map: { map: [...ctes, ...parsed.root.cte_map.map] } } };
}

/** Do this before the query's own symbols are checked, so that a mistake in a view is placed there. */
export function checkSymbolsOfViews(views: SavedView[], tables: ReadonlyMap<string, readonly Field[]>): void {
  for (const [index, view] of views.entries()) {
    try {
      checkSymbols(withViews(view.parsed, views.slice(0, index)), tables, new Map());
    } catch (error) {
      throw error instanceof QueryError ? inView(view, { ...error, message: error.message }) : error;
    }
  }
}

export const viewOpening = (name: string): string => `CREATE OR REPLACE VIEW ${quoteName(name)} AS FROM (\n`;

/** `body` must have passed as one query, and have no semicolon, so that it cannot close the brackets. */
export const savedViewSql = (name: string, body: string): string => `${viewOpening(name)}${body}\n)`;
