// Follows a table's columns by name, from FROM through the select list to the query around it.
import type { Field } from '../../model/types.ts';
import type { FieldIds } from '../../parquet/file-writer.ts';
import { findAll, folded, isExpression, withoutSchema, type Expression } from '../sandbox/tree.ts';
import type { ViewSource } from '../sandbox/table-view.ts';
import type { Filter } from './filters.ts';

export interface Scan {
  table: ViewSource;
  /** Each of these holds for every row that can affect the result. */
  filters: Filter[];
  /** Set if only the number of rows matters. */
  isOnlyCounted?: boolean;
  /** Set if only this many of the first rows matter. */
  limit?: number | undefined;
}

/** A table's column, or a field of one, whose values reach a relation unchanged but for a cast to DATE. */
export interface Origin {
  scan: Scan;
  field: Field;
  ids: FieldIds;
  asDate?: boolean;
}

/** What is certain about the columns of a table, a subquery or a join. */
export interface Columns {
  /** The first columns, by folded name. A computed one has no origin. */
  known: Map<string, Origin | undefined>;
  /** False if further columns may follow, under any names. */
  isComplete: boolean;
}

/** One table or subquery of a FROM clause. */
export interface FromItem extends Columns {
  alias: string;
  schemaName: string | undefined;
  /** The columns of USING, whose bare names may mean the other side's column. */
  merged: string[];
}

export const UNKNOWN_COLUMNS: Columns = { known: new Map(), isComplete: false };

export function originOf(node: Expression | undefined, from: FromItem[]): Origin | undefined {
  if (node?.class === 'CAST' && folded(node.type_expr?.type_name ?? '') === 'date') {
    const origin = originOf(node.child, from);
    const kind = origin?.field.type.kind;
    if (kind === 'date') return origin;
    return kind === 'timestamp' || kind === 'timestamptz' ? { ...origin!, asDate: true } : undefined;
  }
  const path = node?.column_names && withoutSchema(node.column_names, from).map(folded);
  if (!path) return undefined;
  const named = path.length > 1 ? from.filter(({ alias }) => alias === path[0]) : [];
  const [name, ...members] = named.length > 0 ? path.slice(1) : path;
  // Beside other tables, `a.b` may be a column of one of them.
  if (members.length > 0 && from.length > 1) return undefined;
  const items = named.length > 0 ? named : from.filter(({ merged }) => !merged.includes(name!));
  // DuckDB refuses a name that two of them have.
  let origin = items.find(({ known }) => known.has(name!))?.known.get(name!);
  for (const member of members) origin &&= memberOf(origin, member);
  return origin;
}

function memberOf({ scan, field: { type }, ids: { children } }: Origin, name: string): Origin | undefined {
  const field = type.kind === 'struct' ? type.fields.find((each) => folded(each.name) === name) : undefined;
  const ids = children.find((each) => each.name === field?.name);
  return field && ids && { scan, field, ids };
}

/** The columns of a select list, up to the first whose name is not certain. */
export function selectedColumns(list: Expression[], from: FromItem[]): Columns {
  const known: Columns['known'] = new Map();
  for (const item of list) {
    for (const columns of item.class === 'STAR' ? starColumns(item, from) : [itemColumn(item, from)]) {
      for (const [name, origin] of columns.known) {
        // DuckDB gives a repeated name a suffix, which may make it the name of a later column.
        if (known.has(name)) return { known, isComplete: false };
        known.set(name, origin);
      }
      if (!columns.isComplete) return { known, isComplete: false };
    }
  }
  return { known, isComplete: true };
}

function itemColumn(item: Expression, from: FromItem[]): Columns {
  const name = item.alias || item.column_names?.at(-1);
  const mayExpand = (node: Expression): boolean =>
    node.class === 'STAR' || /^un(nest|list)$/i.test(node.function_name ?? '');
  if (!name || findAll(item, isExpression).some(mayExpand)) return UNKNOWN_COLUMNS;
  return { known: new Map([[folded(name), originOf(item, from)]]), isComplete: true };
}

function starColumns(star: Expression, from: FromItem[]): Columns[] {
  const items = from.filter(({ alias }) => !star.relation_name || alias === folded(star.relation_name));
  const isPlain =
    !star.columns && !star.expr && !star.rename_list?.length && !star.qualified_exclude_list?.length;
  if (!isPlain || star.alias || items.length === 0) return [UNKNOWN_COLUMNS];
  const excluded = star.exclude_list!.map(folded);
  const replaced = star.replace_list!.map(({ key }) => folded(key));
  return items.map(({ known, isComplete, merged }) => {
    const kept = [...known].filter(([name]) => !excluded.includes(name));
    const isChanged = (name: string): boolean => replaced.includes(name) || merged.includes(name);
    return {
      known: new Map(kept.map(([name, origin]) => [name, isChanged(name) ? undefined : origin])),
      isComplete,
    };
  });
}
