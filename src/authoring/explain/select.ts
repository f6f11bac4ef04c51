// Selects the part of the lineage that `eventfold explain NAME` asks for.
import { nearestName } from '../../base/nearest-name.ts';
import { UserError } from '../../model/errors.ts';
import { shortName } from '../../model/names.ts';
import type { ColumnSummary, TableLineage, TypeLineage } from './table-lineage.ts';

export interface Explanation {
  kind: 'table' | 'type' | 'column';
  lineage: TableLineage;
}

/** Selects every table, event type, column, block and member of that name. With no name, selects every table. */
export function selectExplanations(tables: TableLineage[], name: string | undefined): Explanation[] {
  if (name === undefined) return tables.map((lineage) => ({ kind: 'table', lineage }));
  const lower = name.toLowerCase();
  for (const matches of [(each: string) => each === name, (each: string) => each.toLowerCase() === lower]) {
    const explanations = tables.flatMap((table) => explanationsOf(table, matches));
    if (explanations.length > 0) return explanations;
  }
  const names = tables.flatMap((table) => [
    table.table,
    ...table.types.flatMap(typeNames),
    ...table.columns.flatMap((column) => columnNames(table, column)),
  ]);
  const near = nearestName(name, names) ?? names.find((each) => each.toLowerCase().includes(lower));
  throw new UserError(
    `there is no event type, column or table ${name}`,
    near === undefined ? 'run `eventfold explain` to see them all' : `did you mean ${near}?`,
  );
}

function explanationsOf(table: TableLineage, matches: (name: string) => boolean): Explanation[] {
  const explanations: Explanation[] = [];
  if (matches(table.table)) explanations.push({ kind: 'table', lineage: table });
  const types = table.types.filter((type) => typeNames(type).some(matches));
  if (types.length > 0) explanations.push({ kind: 'type', lineage: { ...table, types } });
  const columns = table.columns.filter((column) => columnNames(table, column).some(matches));
  if (columns.length > 0) explanations.push({ kind: 'column', lineage: withColumns(table, columns) });
  return explanations;
}

function typeNames({ type, fullName }: TypeLineage): string[] {
  return [type, fullName, shortName(fullName)];
}

function columnNames({ table }: TableLineage, { name, block }: ColumnSummary): string[] {
  const names = block === null ? [name] : [name, block, name.slice(block.length + 1)];
  return names.flatMap((each) => [each, `${table}.${each}`]);
}

function withColumns(table: TableLineage, columns: ColumnSummary[]): TableLineage {
  const kept = new Set(columns.map(({ name }) => name));
  const types = table.types.map((type) => ({
    ...type,
    rules: type.rules.map((rule) => ({
      ...rule,
      feeds: rule.feeds.filter(({ column }) => kept.has(column)),
    })),
  }));
  return { ...table, columns, types };
}
