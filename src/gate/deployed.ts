// The declared tables against the live ones. It writes nothing.
import { change, finding, keywordOf, together, type Drift } from '../drift/finding.ts';
import { compareShapes } from '../drift/shape.ts';
import { openCatalog } from '../iceberg/catalog/open.ts';
import type { IcebergTable } from '../iceberg/table.ts';
import type { Column, Table } from '../model/plan.ts';
import { ORIGIN_COLUMNS } from '../model/stored-columns.ts';
import { warehouseText, type Warehouse } from '../model/warehouse.ts';
import { readDefinition } from '../warehouse/definition.ts';
import { standingOf } from '../warehouse/evolve.ts';
import { requireOurs } from '../warehouse/format.ts';
import { definitionOf } from '../warehouse/open.ts';

export async function compareDeployed(tables: Table[], warehouse: Warehouse): Promise<Drift> {
  const catalog = openCatalog(warehouse);
  const stored = await Promise.all(tables.map(({ name }) => catalog.load(name)));
  if (stored.some(Boolean)) return together(tables.map((table, index) => compareLive(table, stored[index])));
  // A mistyped warehouse must not pass in silence.
  const nothing = finding('not-deployed', tables[0], keywordOf(tables[0]!.at, 'TABLE'), {
    message: `${warehouseText(warehouse)} holds none of the project's tables, so nothing is compared`,
    help: 'unless this is the first deployment, check --warehouse or --catalog',
  });
  return { findings: [nothing], changes: [] };
}

function compareLive(table: Table, stored: IcebergTable | undefined): Partial<Drift> {
  const at = keywordOf(table.at, 'TABLE');
  if (!stored)
    return { changes: [change('table-added', table, at, `the table ${table.name} is not deployed yet`)] };
  requireOurs(stored);
  const { superseded, differences } = standingOf(stored, definitionOf(table));
  if (superseded) {
    const details = {
      message: `the live table ${table.name} has moved on from these mappings: ${differences.map(({ text }) => text).join('; ')}`,
      help: '`run` would write the old shape and change nothing; bring in the newer mappings or, for a rollback, pass --allow superseded-mappings',
    };
    return { findings: [finding('superseded-mappings', table, at, details)] };
  }
  const { columns, partitionBy } = readDefinition(stored);
  const declared = columns
    .filter((column) => !ORIGIN_COLUMNS.some(({ name }) => name === column.name))
    .map((column): Column => ({ role: 'value', when: [], ...column, at }));
  return compareShapes({ ...table, columns: declared, partitionBy }, table, "the live table's schema");
}
