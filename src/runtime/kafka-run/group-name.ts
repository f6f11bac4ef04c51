import { createHash } from 'node:crypto';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type { Plan, Table } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';

export function streamedTables({ sources, tables }: Plan): Table[] {
  return tables.filter((table) => sources.some(({ name, topics }) => topics && table.sources.includes(name)));
}

const digest = (parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);

/**
 * The default group of the processes that write these tables, and what tells them from others in any group.
 * Staging and production may share names and a cluster, and a copy of a warehouse keeps its tables' ids,
 * so both the ids and the place go into the name.
 */
export async function groupOf(
  warehouse: Warehouse,
  tables: Table[],
): Promise<{ groupId: string; tables: string }> {
  const catalog = openCatalog(warehouse);
  const names = tables.map(({ name }) => name).sort();
  const ids = await Promise.all(
    names.map(async (name) => (await catalog.load(name))?.metadata['table-uuid']),
  );
  const place = typeof warehouse === 'string' ? warehouse.replace(/\/+$/, '') : '';
  return { groupId: `eventfold-${names[0]}-${digest([place, ...ids])}`, tables: digest(ids) };
}
