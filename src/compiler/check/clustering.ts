// Checks CLUSTER BY against the types that rows can be sorted by.
import type { Column, Table } from '../../model/plan.ts';
import { type Field, type SqlType, typeName } from '../../model/types.ts';
import type { TableStatement } from '../syntax/ast.ts';
import { declaredColumn } from './columns.ts';
import type { Report } from './reporter.ts';

const UNSORTED: SqlType['kind'][] = ['float', 'double', 'json', 'struct', 'list', 'map'];

export function checkClustering(
  { clusterBy = [] }: TableStatement,
  columns: Column[],
  invalid: Set<Field>,
  report: Report,
): Table['clusterBy'] {
  const chosen: string[] = [];
  for (const { names, at } of clusterBy) {
    const column = declaredColumn(names[0]!, columns, report);
    if (column === undefined || invalid.has(column)) continue;
    if (names.length > 1) {
      const help = 'put the value in a column of its own, and name that';
      report('bad-cluster', at, 'a table is clustered by whole columns, and not by their members', help);
    } else if (UNSORTED.includes(column.type.kind)) {
      const message = `a table cannot be clustered by ${column.name}, which is ${typeName(column.type)}`;
      report('bad-cluster', at, message, 'choose a column that queries look one value up in, such as an id');
    } else if (chosen.includes(column.name))
      report('bad-cluster', at, `the table is already clustered by ${column.name}`, 'name it once');
    else chosen.push(column.name);
  }
  return chosen.length > 0 ? chosen : undefined;
}
