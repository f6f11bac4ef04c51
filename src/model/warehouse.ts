import { join, resolve } from 'node:path';

/** An Iceberg REST catalog. It holds secrets: show it only through `warehouseText`. */
export interface CatalogAddress {
  catalog: string;
  namespace?: string | undefined;
  /** What the catalog calls the warehouse, where it serves several. */
  warehouse?: string | undefined;
  token?: string | undefined;
  /** OAuth2 client credentials, as `id:secret`. */
  credential?: string | undefined;
  oauthUrl?: string | undefined;
  oauthScope?: string | undefined;
  /** The name of the AWS service for which each request is signed. */
  sigv4?: 'glue' | 's3tables' | undefined;
}

/**
 * Where the tables are: a folder, an `s3://` address or a catalog. It is plain data, so other processes can be given
 * it.
 */
export type Warehouse = string | CatalogAddress;

/** The warehouse given, with a folder made absolute, or else the project's own. */
export function warehouseOf(projectDir: string, given: Warehouse | undefined): Warehouse {
  if (typeof given === 'object' || given?.includes('://')) return given;
  return resolve(given || join(projectDir, '.eventfold', 'warehouse'));
}

/** Names a warehouse in a message, without its secrets. */
export function warehouseText(warehouse: Warehouse): string {
  if (typeof warehouse === 'string') return warehouse;
  return `the catalog at ${URL.parse(warehouse.catalog)?.origin ?? '--catalog'}`;
}

/** Among the processes that one has seen in its warehouse, this stands for all. */
export const EVERY_PROCESS = '*';
