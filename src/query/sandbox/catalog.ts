import { join } from 'node:path';
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { quoteName } from '../../model/duckdb-sql.ts';
import { nearestName } from '../../model/names.ts';
import type { Field } from '../../model/types.ts';
import { warehouseText } from '../../model/warehouse.ts';
import { listTables, localRoot, readTable } from '../../warehouse/read.ts';
import { QueryError } from '../errors.ts';
import type { ChildOptions } from '../protocol.ts';
import type { Reads } from './allowlist.ts';
import { openLockedDatabase } from './database.ts';
import { declaredTables } from './declared-tables.ts';
import { folded } from './tree.ts';
import { createViewSql, type ViewSource } from './view.ts';

const UNREADABLE: Field = { name: 'unreadable', type: { kind: 'string' }, nullable: true };

export interface QueriedTables {
  /** By folded name. */
  columns: Map<string, readonly Field[]>;
  unwritten: string[];
}

/** The locked database of one process, with a view for each table that its queries have read. */
export class Catalog {
  readonly #options: ChildOptions;
  #database: DuckDBInstance | undefined;
  #written: string[] = [];
  /** The SQL that made each view. */
  readonly #views = new Map<string, string>();

  constructor(options: ChildOptions) {
    this.#options = options;
  }

  /** Each query has a connection of its own, so that nothing carries over to the next. */
  async connect(): Promise<DuckDBConnection> {
    const { warehouse } = this.#options;
    const written = await listTables(warehouse);
    // The allowed folders cannot change once locked, so a new table takes a new database.
    if (!this.#database || written.join('/') !== this.#written.join('/')) {
      const folders = written.map((name) => join(localRoot(warehouse), name));
      const database = await openLockedDatabase(folders, this.#options);
      this.#database?.closeSync();
      this.#database = database;
      this.#written = written;
      this.#views.clear();
    }
    return this.#database.connect();
  }

  /** Points the views that a query reads at their tables' newest snapshots. */
  async refresh(connection: DuckDBConnection, reads: Reads): Promise<QueriedTables> {
    const { projectDir, warehouse } = this.#options;
    const written = new Map(this.#written.map((name) => [folded(name), name]));
    const wanted = new Set(reads.tables.map(({ name }) => folded(name)));
    const needsMappings = reads.catalog || [...wanted].some((name) => !written.has(name));
    const declared = needsMappings ? await declaredTables(projectDir) : [];
    const unwritten = (declared ?? []).filter(({ name }) => !written.has(folded(name)));
    const known = [...this.#written, ...unwritten.map(({ name }) => name)];

    const unknown = reads.tables.find((table) => !known.some((name) => folded(name) === folded(table.name)));
    if (unknown) {
      throw new QueryError({
        code: 'unknown-table',
        message: `there is no table ${unknown.name}`,
        help: unknownTableHelp(unknown.name, known, declared === undefined, warehouseText(warehouse)),
        position: unknown.position,
      });
    }

    const isRead = (name: string): boolean => reads.catalog || wanted.has(folded(name));
    const read = (name: string): Promise<ViewSource | undefined> =>
      readTable(warehouse, name).catch((error: unknown) => {
        if (wanted.has(folded(name))) throw error;
        // It is only being listed, and must not hide the others.
        return { name, columns: [UNREADABLE], fieldIds: [], files: [] };
      });
    const snapshots = await Promise.all(this.#written.filter(isRead).map(read));
    const tables = [
      ...snapshots.filter((table) => table !== undefined),
      ...unwritten.filter(({ name }) => isRead(name)),
    ];
    if (reads.catalog) await this.#dropViews(connection);
    for (const table of tables) await this.#setView(connection, table);
    return {
      columns: new Map(tables.map(({ name, columns }) => [folded(name), columns])),
      unwritten: unwritten.map(({ name }) => name).filter((name) => wanted.has(folded(name))),
    };
  }

  async #setView(connection: DuckDBConnection, table: ViewSource): Promise<void> {
    const sql = createViewSql(table);
    if (this.#views.get(table.name) === sql) return;
    await connection.run(sql);
    this.#views.set(table.name, sql);
  }

  /** A table that has left the mappings must leave the listing too. */
  async #dropViews(connection: DuckDBConnection): Promise<void> {
    for (const name of this.#views.keys()) {
      if (this.#written.includes(name)) continue;
      await connection.run(`DROP VIEW IF EXISTS ${quoteName(name)}`);
      this.#views.delete(name);
    }
  }
}

function unknownTableHelp(name: string, known: string[], mappingsBroken: boolean, warehouse: string): string {
  if (/[/\\]|\.(csv|tsv|json|jsonl|ndjson|parquet|gz)$/i.test(name)) {
    return 'SQL cannot read files here; `eventfold ingest` loads events into the tables';
  }
  const nearest = nearestName(name, known);
  if (nearest) return `did you mean ${nearest}?`;
  const found =
    known.length > 0 ? `the tables are ${known.join(', ')}` : `nothing has been written to ${warehouse}`;
  if (mappingsBroken)
    return `${found}; see \`eventfold check\`, then write it with \`eventfold ingest\` or \`eventfold run\``;
  return found;
}
