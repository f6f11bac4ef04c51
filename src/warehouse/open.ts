import type { Catalog } from '../iceberg/catalog/catalog.ts';
import { requireFolderName } from '../iceberg/catalog/folder.ts';
import { openCatalog } from '../iceberg/catalog/open.ts';
import { dataManifests } from '../iceberg/scan.ts';
import { currentSchema, SETTINGS } from '../iceberg/spec/metadata.ts';
import type { Update } from '../iceberg/spec/updates.ts';
import { dataFolder, type IcebergTable, readNewest } from '../iceberg/table.ts';
import { type Change, transact } from '../iceberg/transaction.ts';
import { UserError } from '../model/errors.ts';
import type { Table } from '../model/plan.ts';
import { REJECT_COLUMNS, REJECTS_SUFFIX, storedColumns } from '../model/stored-columns.ts';
import type { Warehouse } from '../model/warehouse.ts';
import { type Definition, fieldIdsOf, freshFieldIds, readDefinition, toIceberg } from './definition.ts';
import { blockingDifferences } from './differences.ts';
import { FORMAT_VERSION, PROPERTY, reloader, requireOurs } from './format.ts';
import { requireNoRollback } from './progress.ts';
import { appliedBy, applyPending, belongsTo, outOfStep, queueOf } from './rejects-queue.ts';
import type { TableStore } from './store.ts';
import { IcebergTableStore } from './table-store.ts';

/** Opens `<warehouse>/<table>` and its rejects table for writing, and makes them if they are missing. */
export async function openTableStore(warehouse: Warehouse, table: Table): Promise<TableStore> {
  requireFolderName(table.name);
  requireFolderName(table.name + REJECTS_SUFFIX);
  return openInCatalog(openCatalog(warehouse), table);
}

export async function openInCatalog(catalog: Catalog, table: Table): Promise<TableStore> {
  const { name, partitionBy, owner, comment } = table;
  const mainDefinition = { columns: storedColumns(table), partitionBy, owner, comment };
  const rejectsDefinition = {
    columns: [...REJECT_COLUMNS],
    partitionBy: [],
    owner,
    comment: `Messages that ${name} rejected`,
  };

  // The rejects table is made and changed after the main one, so when it is read first it is never ahead.
  let rejects = await catalog.load(name + REJECTS_SUFFIX);
  let main = await catalog.load(name);
  if (main) await requireUsable(catalog, main, mainDefinition);
  if (rejects) {
    requireOurs(rejects);
    if (!main || !belongsTo(rejects, main)) throw outOfStep(rejects, `is left from an earlier table ${name}`);
    if (appliedBy(rejects) > queueOf(main).last) throw outOfStep(rejects, `is newer than table ${name}`);
    await requireUsable(catalog, rejects, rejectsDefinition);
  }

  main ??= await create(catalog, name, mainDefinition, {});
  main = await bringUpToDate(catalog, main, mainDefinition);
  rejects ??= await create(catalog, name + REJECTS_SUFFIX, rejectsDefinition, {
    [PROPERTY.rejectsOf]: main.metadata['table-uuid'],
    // Above 0 only if an earlier rejects table was deleted, and the queued files with it.
    [PROPERTY.rejectsApplied]: String(queueOf(main).last),
  });
  rejects = await bringUpToDate(catalog, rejects, rejectsDefinition);
  await applyPending(catalog, main, reloader(catalog, rejects));
  return new IcebergTableStore(catalog, main, rejects);
}

async function requireUsable(catalog: Catalog, table: IcebergTable, definition: Definition): Promise<void> {
  requireOurs(table);
  requireSameShape(table, definition);
  requireNoRollback(table);
  await readNewest(reloader(catalog, table), dataManifests);
}

function requireSameShape(table: IcebergTable, definition: Definition): void {
  const differences = blockingDifferences(readDefinition(table), definition);
  if (differences.length === 0) return;
  throw new UserError(
    [`The mappings declare table ${table.name} differently from how it is stored:`, ...differences].join(
      '\n  - ',
    ),
    'A stored table can take new symbols, comments and an owner. For any other change give the table a new name, ' +
      `or move ${table.root} and ${table.root}${REJECTS_SUFFIX} away; either way it is loaded again from the start.`,
  );
}

async function create(
  catalog: Catalog,
  name: string,
  definition: Definition,
  more: Record<string, string>,
): Promise<IcebergTable> {
  const table = toIceberg(definition, freshFieldIds(definition.columns));
  const properties = {
    [PROPERTY.formatVersion]: String(FORMAT_VERSION),
    ...table.properties,
    ...more,
    ...Object.fromEntries(Object.entries(SETTINGS).map(([setting, value]) => [setting, String(value)])),
    'write.metadata.delete-after-commit.enabled': 'true',
  };
  await catalog.create(name, { ...table, properties });
  const created = await catalog.load(name);
  if (created === undefined)
    throw new UserError(`Table ${name} was deleted as it was being made`, 'Start again.');
  return created;
}

async function bringUpToDate(
  catalog: Catalog,
  table: IcebergTable,
  definition: Definition,
): Promise<IcebergTable> {
  const load = reloader(catalog, table);
  await transact(catalog, { load, plan: (newest) => Promise.resolve(redefine(newest, definition)) });
  await table.storage.makeFolder(dataFolder(table));
  return load();
}

function redefine(table: IcebergTable, definition: Definition): Change | undefined {
  // Again, because someone else may have made or changed the table meanwhile.
  requireSameShape(table, definition);
  const { metadata } = table;
  const ids = fieldIdsOf(currentSchema(metadata));
  const stored = toIceberg(readDefinition(table), ids);
  const { schema, properties } = toIceberg(definition, ids);

  const updates: Update[] = [];
  if (JSON.stringify(schema) !== JSON.stringify(stored.schema)) {
    const id = Math.max(...metadata.schemas.map((each) => each['schema-id'])) + 1;
    updates.push(
      { action: 'add-schema', schema: { ...schema, 'schema-id': id } },
      { action: 'set-current-schema', 'schema-id': id },
    );
  }
  if (JSON.stringify(properties) !== JSON.stringify(stored.properties)) {
    const removals = Object.keys(stored.properties).filter((name) => !(name in properties));
    updates.push(
      { action: 'set-properties', updates: properties },
      { action: 'remove-properties', removals },
    );
  }
  return updates.length > 0
    ? { files: [], specId: metadata['default-spec-id'], summary: {}, updates }
    : undefined;
}
