import { join } from 'node:path';
import type { DuckDBInstance } from '@duckdb/node-api';
import { spellingHelp } from '../../base/nearest-name.ts';
import type { Field } from '../../model/types.ts';
import { warehouseText } from '../../model/warehouse.ts';
import { listTables, localRoot, openTable } from '../../tables/read.ts';
import { QueryError } from '../errors.ts';
import type { ChildOptions } from '../protocol.ts';
import { readSavedQuery, savedQueryFiles, type SavedQuery, type SavedQueryFile } from '../saved.ts';
import type { SqlReads } from './allowlist.ts';
import { openLockedDatabase } from './database.ts';
import { declaredTables } from './declared-tables.ts';
import { mayNameView } from './saved-views.ts';
import { Session } from './session.ts';
import { folded } from './tree.ts';
import type { ViewSource } from './table-view.ts';

const UNREADABLE: Field = { name: 'unreadable', type: { kind: 'string' }, nullable: true };

interface QueriedTables {
  tables: ViewSource[];
  unwritten: string[];
}

/** The locked database of one process, and the tables that it may read. */
export class Sandbox {
  readonly options: ChildOptions;
  #database: DuckDBInstance | undefined;
  #session: Session | undefined;
  #written: string[] = [];
  /** Views belong to the database, and so outlast a session. */
  readonly #viewNames = new Set<string>();

  #declaredNames: { version: string; names: string[] } | undefined;

  constructor(options: ChildOptions) {
    this.options = options;
  }

  /** The current session. Ask again after `refresh`, which may replace the database. */
  async session(): Promise<Session> {
    if (!this.#database) await this.#listTables(this.#isRemote ? [] : undefined);
    return (this.#session ??= new Session(await this.#database!.connect(), this.#viewNames));
  }

  /** Call this after a query that may have left state on the connection for the next one to find. */
  endSession(): void {
    this.#session?.connection.closeSync();
    this.#session = undefined;
  }

  /** Returns the newest snapshots of the tables that a query reads. An error suggests only tables that `mayRead`. */
  async refresh(reads: SqlReads, mayRead: (table: string) => boolean): Promise<QueriedTables> {
    // Listing an object store takes requests for each table. So there the list has only the tables that queries have
    // named, and it is reused until a table is missing from it.
    if (this.#isRemote && !reads.catalog && firstMissing(reads, this.#written))
      await this.#listTables(reads.tables.map(({ name }) => name));
    if (!reads.catalog && !firstMissing(reads, this.#written)) {
      const found = await this.#readSnapshots(reads, mayRead);
      const names = found.tables.map(({ name }) => name);
      if (!firstMissing(reads, names)) return found;
    }
    await this.#listTables();
    return this.#readSnapshots(reads, mayRead);
  }

  /** Finds the saved query that a name stands for, for one query. A table of that name goes first, stored or declared. */
  viewFinder(
    projectVersion: () => string,
    isListed: boolean,
  ): (name: string) => Promise<SavedQuery | undefined> {
    const { projectDir } = this.options;
    let files: SavedQueryFile[] | undefined;
    return async (name) => {
      const isAmong = (names: string[]): boolean => names.some((each) => folded(each) === folded(name));
      if (isAmong(this.#written)) return undefined;
      const [file, other] = (files ??= savedQueryFiles(projectDir)).filter(
        (each) => folded(each.name) === folded(name),
      );
      if (!file) return undefined;
      if (other) {
        const message = `the saved queries ${file.name} and ${other.name} differ in letter case alone, so SQL cannot tell them apart`;
        throw new QueryError({ code: 'invalid-sql', message, help: 'rename one' });
      }
      const version = projectVersion();
      if (!isListed) await this.#listTables([name]);
      if (this.#declaredNames?.version !== version) {
        const declared = (await declaredTables(projectDir, this.options)) ?? [];
        this.#declaredNames = { version, names: declared.map((table) => table.name) };
      }
      return isAmong([...this.#written, ...this.#declaredNames.names])
        ? undefined
        : readSavedQuery(projectDir, file);
    };
  }

  get #isRemote(): boolean {
    const { warehouse } = this.options;
    return typeof warehouse === 'object' || warehouse.includes('://');
  }

  /** With `only`, this looks for those tables alone, and keeps the others that it knows. */
  async #listTables(only?: string[]): Promise<void> {
    const { warehouse } = this.options;
    const isWanted = (name: string): boolean => only?.some((each) => folded(each) === folded(name)) ?? true;
    const found = await listTables(warehouse, this.options, isWanted);
    const written = [...this.#written.filter((name) => !isWanted(name)), ...found].sort();
    if (this.#database && written.join('/') === this.#written.join('/')) return;
    // The allowed folders cannot change once locked, so a new table takes a new database.
    const root = localRoot(warehouse);
    // A REST catalog chooses where each table is. In a folder, a table may be a link to elsewhere.
    const folders = typeof warehouse === 'object' ? [root] : written.map((name) => join(root, name));
    const database = await openLockedDatabase(folders, this.options);
    this.endSession();
    this.#database?.closeSync();
    this.#database = database;
    this.#written = written;
  }

  async #readSnapshots(reads: SqlReads, mayRead: (table: string) => boolean): Promise<QueriedTables> {
    const { projectDir, warehouse } = this.options;
    const written = new Map(this.#written.map((name) => [folded(name), name]));
    const wanted = new Set(reads.tables.map(({ name }) => folded(name)));
    const needsMappings = reads.catalog || [...wanted].some((name) => !written.has(name));
    const declared = needsMappings ? await declaredTables(projectDir, this.options) : [];
    const unwritten = (declared ?? []).filter(({ name }) => !written.has(folded(name)));
    const known = [...this.#written, ...unwritten.map(({ name }) => name)];

    const unknown = firstMissing(reads, known);
    if (unknown) {
      const misplaced =
        known.length === 0 && (await import('../../compiler/project/files.ts')).helpWithSubfolder(projectDir);
      const { name, position, viewPlace = '' } = unknown;
      const views = savedQueryFiles(projectDir)
        .map((each) => each.name)
        .filter(mayNameView);
      const help =
        misplaced ||
        unknownTableHelp(name, known.filter(mayRead), views, !declared, warehouseText(warehouse));
      throw new QueryError({
        code: 'unknown-table',
        message: `${viewPlace}there is no table ${name}`,
        help,
        position,
      });
    }

    const isRead = (name: string): boolean => reads.catalog || wanted.has(folded(name));
    const read = (name: string): Promise<ViewSource | undefined> =>
      openTable(warehouse, name, this.options).catch((error: unknown) => {
        if (wanted.has(folded(name))) throw error;
        // The query only lists this table, so its failure must not hide the other tables.
        return { name, columns: [UNREADABLE], fieldIds: [] };
      });
    const snapshots = await Promise.all(this.#written.filter(isRead).map(read));
    const tables = [
      ...snapshots.filter((table) => table !== undefined),
      ...unwritten.filter(({ name }) => isRead(name)),
    ];
    return {
      tables,
      unwritten: unwritten.map(({ name }) => name).filter((name) => wanted.has(folded(name))),
    };
  }
}

/** The first table of the query that is not among `names`. */
function firstMissing({ tables }: SqlReads, names: string[]): SqlReads['tables'][number] | undefined {
  return tables.find((table) => !names.some((name) => folded(name) === folded(table.name)));
}

function unknownTableHelp(
  name: string,
  known: string[],
  views: string[],
  mappingsBroken: boolean,
  warehouse: string,
): string {
  if (/[/\\]|\.(csv|tsv|json|jsonl|ndjson|parquet|gz)$/i.test(name)) {
    return 'SQL cannot read files here; `eventfold ingest` loads events into the tables';
  }
  const nearest = spellingHelp(name, [...known, ...views]);
  if (nearest) return nearest;
  const found =
    known.length > 0 ? `the tables are ${known.join(', ')}` : `nothing has been written to ${warehouse}`;
  if (mappingsBroken)
    return `${found}; see \`eventfold check\`, then write it with \`eventfold ingest\` or \`eventfold run\``;
  return found;
}
