import type { Table } from '../model/plan.ts';
import type { Warehouse } from '../model/warehouse.ts';
import { openTableStore } from '../warehouse/open.ts';
import type { TableStore } from '../warehouse/store.ts';
import type { Target } from './open-batch.ts';

export interface OpenTable {
  table: Table;
  store: TableStore;
}

export async function openTables(warehouse: Warehouse, tables: Table[]): Promise<OpenTable[]> {
  const opened: OpenTable[] = [];
  for (const table of tables) opened.push({ table, store: await openTableStore(warehouse, table) });
  return opened;
}

export function targetOf({ table, store }: OpenTable): Target {
  return { table, rows: store.rows, rejects: store.rejects };
}
