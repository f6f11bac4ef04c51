// Turns a WHERE clause into a filter on one table's columns. A condition that is not understood keeps every row.
import type { SqlType } from '../../model/types.ts';
import type { MatchedParameters } from '../protocol.ts';
import { givenValueOf } from '../sandbox/given-values.ts';
import type { Expression } from '../sandbox/tree.ts';

export interface FilterColumn {
  fieldId: number;
  type: SqlType;
  /** Whether the column holds timestamps that are cast to DATE. */
  asDate?: boolean;
}

/** A column between two operands, either of which may be absent. NULL is in no range. */
export interface ColumnRange {
  kind: 'range';
  column: FilterColumn;
  from?: Expression;
  to?: Expression;
  /** Everything that the column is compared with in one operation, since together they decide its type. */
  operands: Expression[];
}

/** A condition that holds for every row that can affect the query's result. */
export type Filter = ColumnRange | { kind: 'all' | 'any'; of: Filter[] };

const EVERY_ROW: Filter = { kind: 'all', of: [] };
const NO_ROW: Filter = { kind: 'any', of: [] };

/** Which ends of a range the right side gives, for a column on the left. */
const ENDS: Record<string, ('from' | 'to')[] | undefined> = {
  COMPARE_EQUAL: ['from', 'to'],
  COMPARE_GREATERTHAN: ['from'],
  COMPARE_GREATERTHANOREQUALTO: ['from'],
  COMPARE_LESSTHAN: ['to'],
  COMPARE_LESSTHANOREQUALTO: ['to'],
};

type ResolveColumn = (expression: Expression | undefined) => FilterColumn | undefined;

export function conditionOf(node: Expression, resolve: ResolveColumn, parameters: MatchedParameters): Filter {
  const { type, children = [] } = node;

  if (type === 'CONJUNCTION_AND' || type === 'CONJUNCTION_OR') {
    const of = children.map((child) => conditionOf(child, resolve, parameters));
    return { kind: type === 'CONJUNCTION_AND' ? 'all' : 'any', of };
  }
  if (type === 'COMPARE_IN') {
    const column = resolve(children[0]);
    if (!column) return EVERY_ROW;
    const operands = children.slice(1);
    return {
      kind: 'any',
      of: operands.map((each) => ({ kind: 'range', column, from: each, to: each, operands })),
    };
  }
  // The half of `$kind IS NULL OR rideType = $kind` that makes a filter optional.
  if (type === 'OPERATOR_IS_NULL') return givenValueOf(children[0], parameters) ? NO_ROW : EVERY_ROW;
  if (type === 'COMPARE_BETWEEN') {
    const column = resolve(node.input);
    const from = node.lower!;
    const to = node.upper!;
    return column ? { kind: 'range', column, from, to, operands: [from, to] } : EVERY_ROW;
  }
  const ends = node.class === 'COMPARISON' && ENDS[type];
  if (!ends) return EVERY_ROW;
  const left = resolve(node.left);
  const column = left ?? resolve(node.right);
  const operand = left ? node.right! : node.left!;
  if (!column) return EVERY_ROW;
  const range: ColumnRange = { kind: 'range', column, operands: [operand] };
  for (const end of ends) range[left ? end : end === 'from' ? 'to' : 'from'] = operand;
  return range;
}
