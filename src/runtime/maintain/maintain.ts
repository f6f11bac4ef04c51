// The `maintain` command's job: one round of expiry, compaction and clean-up for each table.
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { dataManifests } from '../../iceberg/scan.ts';
import { liveFileCount } from '../../iceberg/spec/manifest-list.ts';
import { readNewest } from '../../iceberg/table.ts';
import { sum } from '../../base/collections.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { finishErasuresOf } from '../../tables/erasure/finish.ts';
import { isRejectsTable } from '../../tables/format.ts';
import type { Expired } from '../../tables/maintenance/retention.ts';
import { maintainOnce } from '../../tables/maintenance/round.ts';
import { StoredData } from '../../tables/stored-data.ts';
import type { Side, TablePair } from '../../tables/table-pair.ts';
import { storedPairs, lacksRejects, unpairedTables } from '../../tables/stored-pairs.ts';

interface MaintainOptions {
  warehouse: Warehouse;
  /** All tables by default. */
  tables?: string[] | undefined;
  /** How long to keep files that were replaced or never committed. Two hours by default. */
  retainMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

export interface TableSize {
  files: number;
  manifests: number;
  snapshots: number;
}

export interface Maintained {
  table: string;
  before: TableSize;
  after: TableSize;
  rejects: { before: TableSize; after: TableSize };
  /** What was removed for being past the table's RETAIN. */
  expired: Expired;
  /** What was deleted from the folders of the table and of its rejects table. */
  deleted: { files: number; bytes: number };
}

function sizeOf(pair: TablePair, side: Side): Promise<TableSize> {
  return readNewest(pair.loader(side), async (table) => {
    const manifests = await dataManifests(table);
    const snapshots = table.metadata.snapshots.length;
    return { files: sum(manifests, liveFileCount), manifests: manifests.length, snapshots };
  });
}

/** Merges small files and cleans up. After a failure it goes on with the other tables, and throws at the end. */
export async function maintain(options: MaintainOptions): Promise<Maintained[]> {
  const { warehouse, tables, retainMs, signal } = options;
  const catalog = openCatalog(warehouse);
  const pairs = await storedPairs(catalog, tables);
  const merger = new StoredData();
  signal?.addEventListener('abort', () => merger.interrupt());
  const results: Maintained[] = [];
  const failures: unknown[] = [];
  const maintainPair = async (pair: TablePair): Promise<void> => {
    const before = await sizeOf(pair, 'main');
    const rejectsBefore = await sizeOf(pair, 'rejects');
    const { expired, deleted, failures: own } = await maintainOnce(pair, { merger, retainMs, signal });
    failures.push(...own);
    const rejects = { before: rejectsBefore, after: await sizeOf(pair, 'rejects') };
    results.push({ table: pair.name, before, after: await sizeOf(pair, 'main'), rejects, expired, deleted });
  };
  // This comes first: one table's erasure may rewrite another's files, and it mends a rollback that undid nothing else.
  for (const pair of pairs)
    await finishErasuresOf(pair, { data: merger, signal }).catch((error) => failures.push(error));
  for (const pair of pairs) await maintainPair(pair).catch((error) => failures.push(error));
  await merger.close();
  // Such a table would silently keep its rows past their period.
  for (const table of tables?.length ? [] : await unpairedTables(catalog, pairs))
    if (!isRejectsTable(table)) failures.push(lacksRejects(table.name));
  if (failures.length > 0) throw failures[0];
  return results;
}
