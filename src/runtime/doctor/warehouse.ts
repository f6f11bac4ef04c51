// The steps of `doctor` that ask the catalog and the store. What they write, they remove.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { counted } from '../../base/wording.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { localStorage, temporaryBeside } from '../../iceberg/storage/local.ts';
import type { Storage } from '../../iceberg/storage/storage.ts';
import { metadataPath } from '../../iceberg/table.ts';
import { writtenTables } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan } from '../../model/plan.ts';
import { warehouseText, type Warehouse } from '../../model/warehouse.ts';
import { timedId } from '../../parquet/file-names.ts';
import { fingerprintsOf } from '../pipeline/secrets.ts';
import { inspectTables, type InspectedTables } from '../pipeline/open-tables.ts';
import type { Examination } from './examination.ts';

const PROBE = Buffer.from('eventfold doctor\n');

/** Deleting comes first, so that a store which forbids it is left with nothing. */
async function tryStore(storage: Storage, path: string, needsCondition: boolean): Promise<string> {
  await storage.list(dirname(path), basename(path));
  await storage.remove(path);
  if (storage.isManaged?.(path))
    return 'the catalog keeps the files, and lets nobody list or delete them, so nothing was written';
  try {
    await (needsCondition ? storage.writeIfAbsent(path, PROBE) : storage.write(path, PROBE));
    if (!(await storage.read(path))?.equals(PROBE))
      throw new UserError(
        'the store does not give back what it was just given',
        'use one that reads its own writes',
      );
  } finally {
    await storage.remove(path);
  }
  return `files can be listed, written${needsCondition ? ' only if absent' : ''}, read and deleted`;
}

/** A folder that is not there yet is not made: its nearest parent is tried. */
function placeIn({ storage, localRoot }: Catalog): string {
  let folder = localRoot;
  while (storage === localStorage && !existsSync(folder)) folder = dirname(folder);
  return temporaryBeside(join(folder, 'doctor'));
}

export async function warehouseSteps(
  examination: Examination,
  plan: Plan,
  warehouse: Warehouse,
): Promise<void> {
  const isCatalog = typeof warehouse === 'object';
  const isOpen = await examination.try(isCatalog ? 'catalog' : 'store', async () => {
    const catalog = openCatalog(warehouse);
    if (isCatalog)
      return `${warehouseText(warehouse)} lists ${counted((await catalog.list()).length, 'table')}`;
    return tryStore(catalog.storage, placeIn(catalog), true);
  });
  if (!isOpen) return examination.skip('tables', 'they need the warehouse');
  let inspected: InspectedTables | undefined;
  await examination.try('tables', async () => {
    inspected = await inspectTables(warehouse, writtenTables(plan), plan.sources);
    for (const { table, found } of inspected.tables) fingerprintsOf(table, plan.sources, found.main);
    const stored = inspected.tables.filter(({ found }) => found.main).length;
    return `${stored} stored and fit for the mappings, and ${inspected.tables.length - stored} to be made`;
  });
  if (!isCatalog) return;
  const table = inspected?.tables.find(({ found }) => found.main)?.found.main;
  if (!table)
    return examination.skip(
      'store',
      'a catalog names the store only for a table that it has, and none is made here',
    );
  // A table bucket allows only a few endings.
  await examination.try('store', () =>
    tryStore(table.storage, metadataPath(table, `_doctor-${timedId()}.stats`), false),
  );
}
