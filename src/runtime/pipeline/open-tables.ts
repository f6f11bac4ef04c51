// Opens the tables that a job writes to, and brings them up to the mappings.
import { lineageToRecord } from '../../tables/lineage-property.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import type { Source, Table } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { type InspectedPair, inspect, openInCatalog } from '../../tables/open.ts';
import { declareTopic } from '../../tables/outbox/actions.ts';
import { retainedDays } from '../../tables/period.ts';
import { rulesOf } from '../../tables/rule-versions.ts';
import { publicationOf } from '../publish/outbox-writer.ts';
import { fingerprintsOf, recordSecrets } from './secrets.ts';
import type { TableStore } from '../../tables/table-store.ts';
import { uniqueKeyOf } from '../../tables/unique/key.ts';
import { noticeOf } from './change-notice.ts';
import type { WriteTarget } from './open-batch.ts';
import { requireKnownTopic } from './table-topics.ts';

export interface OpenTable {
  table: Table;
  store: TableStore;
}

export interface InspectedTables {
  catalog: Catalog;
  tables: { table: Table; found: InspectedPair }[];
}

/**
 * Checks that every table can be opened, and writes nothing. Given the plan's `sources`, it checks their topics too.
 */
export async function inspectTables(
  warehouse: Warehouse,
  tables: Table[],
  sources?: Source[],
  acceptMoved?: string[],
): Promise<InspectedTables> {
  const catalog = openCatalog(warehouse);
  const found = new Map<Table, InspectedPair>();
  // Archives come last, so that a refusal names the table: accepting its move accepts its archive's too.
  const archives = tables.filter((table) => table.archives !== undefined);
  for (const table of [...tables.filter((table) => table.archives === undefined), ...archives]) {
    const requireTopic = (stored: IcebergTable): void =>
      sources && requireKnownTopic(table, sources, stored, acceptMoved);
    found.set(table, await inspect(catalog, table, requireTopic));
  }
  return { catalog, tables: tables.map((table) => ({ table, found: found.get(table)! })) };
}

/**
 * Creates the tables, or brings them up to the mappings. `notify` is called for each table that differed. Given the
 * plan's `sources`, each table records its columns' lineage, and the rules that map its messages.
 */
export async function openInspected(
  { catalog, tables }: InspectedTables,
  notify?: (text: string) => void,
  sources?: Source[],
): Promise<OpenTable[]> {
  const opened: OpenTable[] = [];
  if (sources) for (const { table, found } of tables) fingerprintsOf(table, sources, found.main);
  for (const { table, found } of tables) {
    const store = await openInCatalog(catalog, table, sources && lineageToRecord(table, sources), found);
    if (sources && table.archives === undefined) {
      store.rules = rulesOf(table, sources, store.pair.opened.main);
      store.publishTo = table.publishTo;
      await recordSecrets(store.pair, table, sources);
      if (await declareTopic(store.pair, table.publishTo))
        notify?.(
          `${table.name}: new rows are ${table.publishTo === undefined ? 'no longer published' : `published to ${table.publishTo}`}`,
        );
    }
    opened.push({ table, store });
    const notice = found.comparison && noticeOf(table, found.comparison);
    if (notice) notify?.(notice);
  }
  return opened;
}

/** Inspects and then opens the tables, so that none is created or changed unless all of them can be. */
export async function openTables(
  warehouse: Warehouse,
  tables: Table[],
  notify?: (text: string) => void,
  sources?: Source[],
  acceptMoved?: string[],
): Promise<OpenTable[]> {
  return openInspected(await inspectTables(warehouse, tables, sources, acceptMoved), notify, sources);
}

export function targetOf({ table, store }: OpenTable): WriteTarget {
  const uniqueKey = uniqueKeyOf(store.pair.opened.main)?.fields.map(({ name }) => name);
  return {
    table,
    rows: store.rows,
    rejects: store.rejects,
    uniqueKey,
    publication: publicationOf(table, store.publishTo),
    retainedDays: retainedDays(store.pair.opened.main, table.retain?.column),
    erasures: store.pair.erasures,
  };
}
