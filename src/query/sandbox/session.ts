import type { DuckDBConnection, DuckDBPreparedStatement } from '@duckdb/node-api';
import { quoteName, quoteText } from '../../base/duckdb-sql.ts';
import { deletePairsOf, deletePairsSql, joinedFilesSql, schemaSql } from '../../tables/parquet-scan.ts';
import type { SnapshotFile } from '../../tables/snapshot-files.ts';
import { parseQuery, type ParsedQuery } from './parse.ts';
import { folded } from './tree.ts';
import {
  blankViewSql,
  createViewSql,
  deleteFilesVariable,
  deletePairsVariable,
  filesVariable,
  filesWithDeletesVariable,
  schemaVariable,
  type ViewSource,
} from './table-view.ts';

const CACHED_QUERIES = 64;
const MAX_CACHED_CHARACTERS = 16 * 1024;

/** A connection that outlives its queries, since parsing and binding take longer than a small query does. */
export class Session {
  readonly connection: DuckDBConnection;
  readonly #trees = new Map<string, ParsedQuery>();
  readonly #statements = new Map<string, DuckDBPreparedStatement>();
  readonly #variables = new Map<string, string>();
  readonly #viewNames: Set<string>;
  readonly #views = new Map<string, string>();
  #inTransaction = false;
  #timeZone = 'UTC';

  constructor(connection: DuckDBConnection, viewNames: Set<string>) {
    this.#viewNames = viewNames;
    this.connection = connection;
  }

  get isInUtc(): boolean {
    return this.#timeZone === 'UTC';
  }

  /** Each query must call this, since the zone of the one before stays. */
  async setTimeZone(zone = 'UTC'): Promise<void> {
    if (zone !== this.#timeZone) await this.#changeCatalog(`SET SESSION TimeZone = ${quoteText(zone)}`);
    this.#timeZone = zone;
  }

  async parse(sql: string): Promise<ParsedQuery> {
    const parsed = this.#trees.get(sql) ?? (await parseQuery(this.connection, sql));
    this.#trees.set(sql, parsed);
    return parsed;
  }

  /** The statement may be one from an earlier query, so all of its parameters must be bound again. */
  async prepare(sql: string): Promise<DuckDBPreparedStatement> {
    const statement = this.#statements.get(sql) ?? (await this.connection.prepare(sql));
    this.#statements.set(sql, statement);
    return statement;
  }

  /** Points the table's view at these of its files. Without files, it has `blankRows` rows of NULL. */
  async setView(table: ViewSource, files: readonly SnapshotFile[], blankRows = 0): Promise<void> {
    const { name, columns, fieldIds } = table;
    if (files.length === 0) return this.defineView(name, blankViewSql(table, blankRows));
    const whole = files.flatMap(({ path, deletes }) => (deletes ? [] : path));
    const pairs = deletePairsOf(files);
    if (whole.length > 0) await this.#setFiles(filesVariable(name), whole);
    if (pairs.length > 0) {
      await this.#setFiles(filesWithDeletesVariable(name), [...new Set(pairs.map(({ path }) => path))]);
      await this.#setFiles(deleteFilesVariable(name), [
        ...new Set(pairs.map(({ deleteFile }) => deleteFile)),
      ]);
      await this.#setVariable(deletePairsVariable(name), deletePairsSql('$1'), [JSON.stringify(pairs)]);
    }
    const schema = schemaSql(columns, fieldIds);
    await this.#setVariable(schemaVariable(name), schema);
    const sql = createViewSql(table, files);
    await this.defineView(name, sql, sql + schema);
  }

  /** DuckDB remembers a view's columns, so `identity` must differ when they may, even where the SQL is the same. */
  async defineView(name: string, sql: string, identity = sql): Promise<void> {
    this.#viewNames.add(name);
    if (!this.hasView(name, identity)) await this.#changeCatalog(sql);
    this.#views.set(folded(name), identity);
  }

  hasView(name: string, identity: string): boolean {
    return this.#views.get(folded(name)) === identity;
  }

  async dropViews(isUnwanted: (name: string) => boolean): Promise<void> {
    for (const name of this.#viewNames) {
      if (!isUnwanted(name)) continue;
      await this.#changeCatalog(`DROP VIEW IF EXISTS ${quoteName(name)}`);
      this.#viewNames.delete(name);
      this.#views.delete(folded(name));
    }
  }

  /** Begins a transaction, so that `now()` keeps its value until `finish`. */
  async stopClock(): Promise<void> {
    if (this.#inTransaction) return;
    await (await this.prepare('BEGIN')).run();
    this.#inTransaction = true;
  }

  /** Ends a query: commits its transaction, and trims the caches. */
  async finish(): Promise<void> {
    if (this.#inTransaction) await (await this.prepare('COMMIT')).run();
    this.#inTransaction = false;
    trim(this.#trees, () => {});
    trim(this.#statements, (statement) => statement.destroySync());
  }

  /** Changes a view, a variable or the zone. Prepared statements are dropped, because they would still see the old one. */
  async #changeCatalog(sql: string, values: string[] = []): Promise<void> {
    for (const statement of this.#statements.values()) statement.destroySync();
    this.#statements.clear();
    await this.connection.run(sql, values);
  }

  #setFiles(name: string, paths: string[]): Promise<void> {
    // The paths go in one parameter, which for 2,000 files is twenty times faster than a list in SQL.
    return this.#setVariable(name, joinedFilesSql('$1'), [paths.join('\0')]);
  }

  async #setVariable(name: string, sql: string, values: string[] = []): Promise<void> {
    const value = sql + values.join();
    if (this.#variables.get(name) === value) return;
    await this.#changeCatalog(`SET VARIABLE ${quoteName(name)} = ${sql}`, values);
    this.#variables.set(name, value);
  }
}

/** Evicts very long queries, and the oldest ones beyond the cache's size. */
function trim<T>(cache: Map<string, T>, release: (value: T) => void): void {
  for (const [sql, value] of cache) {
    if (cache.size <= CACHED_QUERIES && sql.length <= MAX_CACHED_CHARACTERS) continue;
    release(value);
    cache.delete(sql);
  }
}
