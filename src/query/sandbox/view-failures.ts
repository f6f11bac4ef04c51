// Tells in which view a running query has failed. DuckDB gives an offset, and does not say into which text. So each
// view is defined after so many spaces that its offsets are neither the query's nor another view's.
import type { QueryError } from '../errors.ts';
import type { ChildOptions } from '../protocol.ts';
import { failureInside, offsetOf } from './failures.ts';
import { inView, savedViewSql, viewOpening, type SavedView } from './saved-views.ts';
import type { GuardedQuery } from './zone-guard.ts';

/** Nearly every query is shorter than this. */
const FIRST_VIEW_BYTE = 32 * 1024;

export interface DefinedView {
  view: SavedView;
  guarded: GuardedQuery | undefined;
  /** Its SQL, with any guard. */
  body: string;
  /** The range of offsets that its definition takes. */
  start: number;
  end: number;
}

/** Gives the view the offsets that follow those of `previous`. */
export function placeView(
  view: SavedView,
  guarded: GuardedQuery | undefined,
  previous: DefinedView | undefined,
): DefinedView {
  const start = previous?.end ?? FIRST_VIEW_BYTE;
  const body = guarded?.sql ?? view.parsed.sql;
  return { view, guarded, body, start, end: start + Buffer.byteLength(savedViewSql(view.name, body)) };
}

export function definitionOf(defined: DefinedView, body = defined.body): string {
  return ' '.repeat(defined.start) + savedViewSql(defined.view.name, body);
}

/** Restates an error of the view's definition for the query that names the view. */
export function failureInView(error: unknown, defined: DefinedView, options: ChildOptions): QueryError {
  const { view, guarded } = defined;
  const failure = failureInside(error, definitionOf(defined), viewOpening(view.name), options);
  return inView(view, guarded?.restate(failure) ?? failure);
}

/** The view in whose text DuckDB's error lies. In a query so long that the offset is its own too, it counts as that. */
export function failedView(error: unknown, sql: string, views: DefinedView[]): DefinedView | undefined {
  const offset = offsetOf(error);
  if (offset < Buffer.byteLength(sql)) return undefined;
  return views.find(({ start, end }) => start <= offset && offset < end);
}
