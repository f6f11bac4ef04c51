import type { DuckDBInstance } from '@duckdb/node-api';
import { quoteText } from '../../base/duckdb-sql.ts';
import { openDuckDb } from '../../base/duckdb.ts';
import type { ChildOptions } from '../protocol.ts';
import { DATABASE } from './tree.ts';

/** The rest of the process's memory is for Node, results, and what DuckDB does not count. */
const DUCKDB_SHARE_OF_MEMORY = 0.6;

/** Opens an empty database that cannot read files outside `folders`, use the network or change a setting but its time zone. */
export async function openLockedDatabase(
  folders: readonly string[],
  { memoryBytes, spillDir, spillBytes }: Pick<ChildOptions, 'memoryBytes' | 'spillDir' | 'spillBytes'>,
): Promise<DuckDBInstance> {
  const database = await openDuckDb({
    memory_limit: `${Math.floor(memoryBytes * DUCKDB_SHARE_OF_MEMORY)}B`,
    temp_directory: spillDir,
    max_temp_directory_size: `${spillBytes}B`,
  });
  const connection = await database.connect();
  await connection.run(`
    ATTACH ':memory:' AS ${DATABASE};
    USE ${DATABASE};
    DETACH memory;
    SET GLOBAL TimeZone = 'UTC';
    SET GLOBAL Calendar = 'gregorian';
    SET GLOBAL errors_as_json = true;
    SET GLOBAL parquet_metadata_cache = true;
    SET GLOBAL allowed_directories = [${folders.map(quoteText).join(', ')}];
    SET GLOBAL enable_external_access = false;
    SET GLOBAL allowed_configs = ['TimeZone'];
    SET GLOBAL lock_configuration = true;
  `);
  connection.closeSync();
  return database;
}
