// Hands tables over to the Flink job. Afterwards eventfold maps no messages into them.
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type { Update } from '../../iceberg/spec/updates.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { commitAction } from '../../tables/actions/commit.ts';
import { readDefinition } from '../../tables/definition.ts';
import { hasFormat1Files, rewriteFormat1Files } from '../../tables/maintenance/format-1-files.ts';
import { StoredData } from '../../tables/stored-data.ts';
import { FLINK, FLINK_TOPICS, isOnFlink, PROPERTY, reloader } from '../../tables/format.ts';
import { declareTopic } from '../../tables/outbox/actions.ts';
import { hasWaitingFiles } from '../../tables/outbox/queue.ts';
import { partitionsOf } from '../../tables/progress.ts';
import { applyPending } from '../../tables/actions/apply-rejects.ts';
import { TablePair } from '../../tables/table-pair.ts';
import { writtenTables } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan, Table } from '../../model/plan.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { inspectTables, openInspected } from '../pipeline/open-tables.ts';
import { declaredTopics, withTheirArchives } from '../pipeline/table-topics.ts';
import { acceptRollback } from '../../tables/actions/accept-rollback.ts';
import { storedPairs } from '../../tables/stored-pairs.ts';
import { loadUnlessRolledBack } from '../../tables/rollback.ts';

interface Ownership {
  table: string;
  isOnFlink: boolean;
  /** How many Kafka partitions the table has an offset for. */
  partitions: number;
}

/** Says which runtime owns each table, and writes nothing. */
export async function ownershipOf(warehouse: Warehouse, tables: Table[]): Promise<Ownership[]> {
  const catalog = openCatalog(warehouse);
  const found = [];
  for (const { name } of tables) {
    const stored = await catalog.load(name);
    const partitions = stored ? partitionsOf(stored).length : 0;
    found.push({ table: name, isOnFlink: stored !== undefined && isOnFlink(stored), partitions });
  }
  return found;
}

/** Gives the names of Flink's tables, rejects tables included, that were rolled back and now count as sound. */
export async function acceptRollbacks(warehouse: Warehouse, plan: Plan): Promise<string[]> {
  const catalog = openCatalog(warehouse);
  const accepted = [];
  for (const { table, isOnFlink } of await ownershipOf(warehouse, writtenTables(plan))) {
    const [pair] = isOnFlink ? await storedPairs(catalog, [table]) : [];
    if (pair) accepted.push(...(await acceptRollback(catalog, pair.opened)));
  }
  return accepted;
}

const COMMIT_RETRIES = 'commit.retry.num-retries';

/** Iceberg's sink gives up after four conflicts, which the quick commits of one round of maintenance can cause. */
async function allowMoreRetries(catalog: Catalog, load: () => Promise<IcebergTable>): Promise<void> {
  const updates: Update[] = [{ action: 'set-properties', updates: { [COMMIT_RETRIES]: '10' } }];
  await commitAction({ catalog, load: () => loadUnlessRolledBack(load) }, ({ metadata }) =>
    COMMIT_RETRIES in metadata.properties ? undefined : { updates },
  );
}

/** The mark is a commit like any other, so each batch of a run lands whole before it or is refused after it. */
async function mark(catalog: Catalog, name: string, topics: string): Promise<void> {
  const loadMain = reloader(catalog, (await catalog.load(name))!);
  const loadRejects = reloader(catalog, (await catalog.load(name + REJECTS_SUFFIX))!);
  // A table on Flink cannot be rewound, so each attempt at the commit checks both tables for a rollback.
  const load = async (): Promise<IcebergTable> => {
    await loadUnlessRolledBack(loadRejects);
    return loadUnlessRolledBack(loadMain);
  };
  const updates: Update[] = [
    { action: 'set-properties', updates: { [PROPERTY.runtime]: FLINK, [FLINK_TOPICS]: topics } },
  ];
  await commitAction({ catalog, load }, (table) => {
    if (isOnFlink(table) && table.metadata.properties[FLINK_TOPICS] === topics) return undefined;
    // The job reads only unpacked partitions.
    return { updates, properties: { [PROPERTY.partitions]: partitionsOf(table) } };
  });
  await allowMoreRetries(catalog, loadMain);
  await allowMoreRetries(catalog, loadRejects);
  // No later batch will apply the rejects that the last one queued.
  await applyPending(catalog, await loadMain(), loadRejects);
}

/** Rewrites format 1's data files. Nothing maintains a table on Flink unless that is scheduled. */
async function finishMigration(pair: TablePair): Promise<void> {
  if (!hasFormat1Files(pair.opened.main) || isOnFlink(pair.opened.main)) return;
  const merger = new StoredData();
  await rewriteFormat1Files(pair, { merger }).finally(() => merger.close());
}

/** The mappings have no UNIQUE, or they would not compile for Flink, but a table that has moved on from them may. */
function requireNoKey(table: IcebergTable): void {
  if (readDefinition(table).unique === undefined) return;
  throw new UserError(
    `table ${table.name} has a UNIQUE key from newer mappings, and the Flink job would store duplicates in it`,
    'bring in the newer mappings; to hand the table over, remove UNIQUE from those',
  );
}

/** A table that once had a UNIQUE key keeps erased keys out even without it. The job knows only origins and bytes. */
function requireNoErasedKeys({ name, erasures }: TablePair): void {
  if (!erasures.keys.some(({ table }) => table === name)) return;
  throw new UserError(
    `table ${name} has erased values of a UNIQUE key, which the Flink job cannot keep out`,
    'leave it with eventfold run, or give it a new name',
  );
}

function requireEmptyOutbox(table: IcebergTable): void {
  if (!hasWaitingFiles(table)) return;
  throw new UserError(
    `table ${table.name} has records that wait to be published, and the Flink job would never send them`,
    'send them first, with eventfold run --until-caught-up and a --registry',
  );
}

/** Creates the tables and archives or brings them up to the mappings, and then marks each as Flink's and records its topics. */
export async function handOver(
  warehouse: Warehouse,
  plan: Plan,
  notify?: (text: string) => void,
  acceptMoved?: string[],
): Promise<Ownership[]> {
  const { sources } = plan;
  const tables = writtenTables(plan);
  const moved = withTheirArchives(acceptMoved, plan);
  const opened = await openInspected(await inspectTables(warehouse, tables, sources, moved), notify);
  for (const { store } of opened) requireNoKey(store.pair.opened.main);
  for (const { store } of opened) requireNoErasedKeys(store.pair);
  for (const { store } of opened) requireEmptyOutbox(await store.pair.loadMain());
  for (const { store } of opened) await declareTopic(store.pair, undefined);
  for (const { store } of opened) await finishMigration(store.pair);
  const catalog = openCatalog(warehouse);
  for (const table of tables) await mark(catalog, table.name, JSON.stringify(declaredTopics(table, sources)));
  return ownershipOf(warehouse, tables);
}
