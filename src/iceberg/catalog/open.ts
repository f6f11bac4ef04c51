import { resolve } from 'node:path';
import { UserError } from '../../model/errors.ts';
import { type Warehouse, warehouseText } from '../../model/warehouse.ts';
import { localStorage } from '../storage/local.ts';
import type { Catalog } from './catalog.ts';
import { FolderCatalog } from './folder.ts';

export function openCatalog(warehouse: Warehouse): Catalog {
  if (typeof warehouse !== 'string' || warehouse.includes('://'))
    throw new UserError(`${warehouseText(warehouse)} is not a folder`, 'give --warehouse a local folder');
  return new FolderCatalog(localStorage, resolve(warehouse));
}
