// Finds each place where a query reads a table, and which of the table's rows can matter there.
import { groupBy } from '../../base/collections.ts';
import type { MatchedParameters } from '../protocol.ts';
import { givenValueOf } from '../sandbox/given-values.ts';
import {
  childrenOf,
  findAll,
  folded,
  isExpression,
  isQueryNode,
  isTableReference,
  schemaNameOf,
  type Expression,
  type QueryNode,
  type TableReference,
} from '../sandbox/tree.ts';
import type { ViewSource } from '../sandbox/table-view.ts';
import { conditionOf, type FilterColumn } from './filters.ts';
import {
  type Columns,
  type FromItem,
  originOf,
  type Scan,
  selectedColumns,
  UNKNOWN_COLUMNS,
} from './relation.ts';

interface Relation extends Columns {
  /** The scan whose rows the relation has, all of them and in their order. */
  whole?: Scan | undefined;
}

/** A CTE is followed from each place that names it. Past this many, which nesting can reach, all files are read. */
const MAX_CTE_USES = 1000;

export function scansOf(
  root: QueryNode,
  tables: readonly ViewSource[],
  parameters: MatchedParameters,
): Scan[] {
  const scans: Scan[] = [];
  const tablesByName = new Map(tables.map((table) => [folded(table.name), table]));
  const ctes = findAll(root, isQueryNode).flatMap((node) => node.cte_map.map);
  const ctesByName = groupBy(ctes, ({ key }) => folded(key));
  const followed = new Set<object>();
  const following = new Set<object>();
  let cteUses = 0;

  /** Visits a part of the query that no filter from outside can reach into. */
  function visit(node: object): void {
    if (isQueryNode(node)) visitQuery(node);
    else if (isTableReference(node)) visitReference(node);
    else childrenOf(node).forEach(visit);
  }

  function visitQuery(node: QueryNode): Relation {
    for (const child of childrenOf(node))
      if (child !== node.cte_map && child !== node.from_table) visit(child);
    if (!node.from_table) return UNKNOWN_COLUMNS;
    const from = visitFrom(node.from_table, []);
    // A sample is drawn before WHERE applies.
    if (node.sample) return UNKNOWN_COLUMNS;
    if (node.where_clause) addFilters(node.where_clause, from);

    const whole = from.length === 1 && readsAllRowsAlike(node) ? from[0]!.whole : undefined;
    if (whole && isPlainCount(node)) whole.isOnlyCounted = true;
    const passed = node.select_list!.every(isPlainColumn) ? whole : undefined;
    if (passed) passed.limit = limitOf(node, parameters);
    if (!letsFiltersThrough(node)) return UNKNOWN_COLUMNS;
    return {
      ...selectedColumns(node.select_list!, from),
      whole: node.modifiers.length === 0 ? passed : undefined,
    };
  }

  function addFilters(where: Expression, from: FromItem[]): void {
    const reached = new Set(
      from.flatMap(({ known }) => [...known.values()].flatMap((origin) => origin?.scan ?? [])),
    );
    for (const scan of reached) {
      const resolve = (node: Expression | undefined): FilterColumn | undefined => {
        const origin = originOf(node, from);
        if (origin?.scan !== scan) return undefined;
        return { fieldId: origin.ids.id, type: origin.field.type, asDate: origin.asDate };
      };
      scan.filters.push(conditionOf(where, resolve, parameters));
    }
  }

  /** Outer joins are safe: they may put NULLs in place of a pruned row, and no range holds NULL. */
  function visitFrom(from: TableReference, merged: string[]): (FromItem & Relation)[] {
    if (isPlainJoin(from)) {
      if (from.condition) visit(from.condition);
      const names = [...merged, ...from.using_columns!.map(folded)];
      return [...visitFrom(from.left!, names), ...visitFrom(from.right!, names)];
    }
    const relation = visitReference(from);
    const alias = folded(from.alias || (from.qualified_name?.path?.at(-1) ?? ''));
    return [
      {
        ...(from.sample || from.column_name_alias?.length ? UNKNOWN_COLUMNS : relation),
        alias,
        merged,
        schemaName: schemaNameOf(from),
      },
    ];
  }

  function visitReference(node: TableReference): Relation {
    if (node.type === 'SUBQUERY') return visitQuery(node.subquery!.node);
    const described = node.show_type === 'DESCRIBE' ? node.query : undefined;
    if (described?.from_table?.type === 'BASE_TABLE' && ctes.length === 0) {
      for (const child of childrenOf(described)) if (child !== described.from_table) visit(child);
      return UNKNOWN_COLUMNS;
    }
    childrenOf(node).forEach(visit);
    const path = node.qualified_name?.path ?? [];
    const name = folded(path.at(-1) ?? '');
    const table = tablesByName.get(name);
    const namesakes = ctesByName.get(name) ?? [];
    const isPlain = node.type === 'BASE_TABLE';
    if (!table) {
      if (namesakes.length !== 1) return UNKNOWN_COLUMNS;
      const relation = followCte(namesakes[0]!.value);
      return isPlain && (path.length === 1 || folded(path.at(-2)!) === 'main') ? relation : UNKNOWN_COLUMNS;
    }
    const scan: Scan = { table, filters: [] };
    scans.push(scan);
    if (!isPlain) return UNKNOWN_COLUMNS;
    const known: Columns['known'] = new Map();
    for (const field of table.columns) {
      const ids = table.fieldIds.find((each) => each.name === field.name);
      known.set(folded(field.name), ids && { scan, field, ids });
    }
    // If the name means a CTE here, this scan only keeps more files, but the CTE's columns may be others.
    return { known, isComplete: namesakes.length === 0, whole: scan };
  }

  function followCte(cte: (typeof ctes)[number]['value']): Relation {
    if (following.has(cte) || ++cteUses > MAX_CTE_USES) return UNKNOWN_COLUMNS;
    followed.add(cte);
    following.add(cte);
    const relation = visitQuery(cte.query_node);
    following.delete(cte);
    return cte.aliases.length > 0 ? UNKNOWN_COLUMNS : relation;
  }

  visitQuery(root);
  // What is left shares its name with a table or another CTE, or is never named.
  for (const { value } of ctes) if (!followed.has(value)) visit(value);
  return cteUses > MAX_CTE_USES ? tables.map((table) => ({ table, filters: [] })) : scans;
}

function isPlainJoin(from: TableReference): boolean {
  return (
    from.type === 'JOIN' &&
    !from.alias &&
    !from.sample &&
    !from.column_name_alias?.length &&
    ['REGULAR', 'CROSS'].includes(from.ref_type!) &&
    ['INNER', 'LEFT', 'RIGHT', 'FULL', 'OUTER'].includes(from.join_type!)
  );
}

/**
 * Whether a filter on the query's columns gives the same rows if it is applied to its tables first. That holds for
 * GROUP BY, where a bare column is a key, unless a collation puts different values in one group.
 */
function letsFiltersThrough(node: QueryNode): boolean {
  const own = [node.select_list, node.group_expressions, node.modifiers];
  return (
    !node.qualify &&
    node.modifiers.every(
      ({ type, distinct_on_targets: targets }) => type === 'ORDER_MODIFIER' || targets?.length === 0,
    ) &&
    !findAll(own, isExpression).some((each) => each.class === 'WINDOW' || each.class === 'COLLATE')
  );
}

function readsAllRowsAlike(node: QueryNode): boolean {
  const isGrouped = Boolean(node.group_sets?.length) || node.aggregate_handling !== 'STANDARD_HANDLING';
  return !node.where_clause && !node.having && !node.qualify && !isGrouped;
}

/** Whether the query names no column, as `SELECT count(*)` does not. */
function isPlainCount({ select_list: list, modifiers }: QueryNode): boolean {
  const nodes = findAll([list, modifiers], isExpression);
  // `a.f()` means `f(a)`.
  const namesNoColumn = (node: Expression): boolean =>
    node.class === 'FUNCTION'
      ? node.qualified_name?.path?.length === 1
      : ['CONSTANT', 'PARAMETER', 'CAST', 'TYPE'].includes(node.class);
  return (
    nodes.some((node) => /^count(_star)?$/i.test(node.function_name ?? '')) && nodes.every(namesNoColumn)
  );
}

function isPlainColumn(item: Expression): boolean {
  return item.class === 'COLUMN_REF' || (item.class === 'STAR' && !item.expr && !item.replace_list?.length);
}

/** The LIMIT plus the OFFSET, unless the rows are first sorted or made distinct. */
function limitOf({ modifiers }: QueryNode, parameters: MatchedParameters): number | undefined {
  const [first] = modifiers;
  if (first?.limit_type !== 'ROW_COUNT' || !first.limit) return undefined;
  const texts = [first.limit, first.offset].map((node) =>
    node ? (givenValueOf(node, parameters)?.text ?? '') : '0',
  );
  return texts.every((text) => /^\d{1,15}$/.test(text)) ? Number(texts[0]) + Number(texts[1]) : undefined;
}
