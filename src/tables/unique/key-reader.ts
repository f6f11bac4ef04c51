// Finds duplicate keys in data files, with DuckDB. Hashes only narrow the search, and the keys themselves decide.
// Each join holds its right side in memory, which is never the stored rows, so memory follows the new rows alone.
import type { DuckDBConnection } from '@duckdb/node-api';
import { quoteText } from '../../base/duckdb-sql.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { currentSchema } from '../../iceberg/spec/metadata.ts';
import { MissingObject, shownPath } from '../../iceberg/storage/storage.ts';
import { type IcebergTable, MissingFile } from '../../iceberg/table.ts';
import { groupBy } from '../../base/collections.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { Stream } from '../../model/message.ts';
import { ORIGIN_COLUMNS } from '../../model/stored-columns.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { inGroups } from '../file-groups.ts';
import { REJECTS_MEMORY, StoredData } from '../stored-data.ts';
import { pathsToRead, remainingSql, scanSql, type ScannedFile } from '../parquet-scan.ts';
import { findDeletedRows } from '../deletes/position-deletes.ts';
import { type KeyField, timeLimitOf, type TimeRange, type UniqueKey } from './key.ts';
import type { LostRows } from './losses.ts';

export interface KeyFile {
  path: string;
  sizeBytes: number;
  /** Set for a file that the table has, since another tool may have deleted rows of it. */
  live?: LiveFile;
  /** Set for a file on the local disk that the table's storage does not know. */
  isTemporary?: boolean;
}

/** A stored file, and the times at which it may hold one of the new keys. */
export type ComparedFile = KeyFile & { times: TimeRange };

export interface KeyScope {
  table: IcebergTable;
  key: UniqueKey;
}

export interface KeySearch {
  /** The files in which duplicates are looked for. */
  files: KeyFile[];
  /** Their rows win over all of those in `files`. */
  stored: ComparedFile[];
  /** A message that has a key in these wins over other messages in `files`. */
  replaced: KeyFile[];
  /** These win in their order, before the others, which go by their ids. */
  streams: Pick<Stream, 'id' | 'partition'>[];
}

export interface Duplicates {
  /** By stream, and in rising order of offsets. */
  messages: LostRows[];
  /** How many rows each file loses. */
  rowsByPath: Map<string, number>;
}

/** More than this goes through temporary files. */
const SEARCH_MEMORY = '256MiB';
/** One statement reads no more, so that the cache of an object store can hold its files. */
const GROUP_FILES = 1000;
const MAX_TIME_RANGES = 32;
/** Times within one minute are not told apart when ranges are made. */
const MINUTE_MICROS = 60_000_000;
const ORIGIN = { id: '_sourceId', part: '_sourcePartition', pos: '_offset', idx: '_index' };

export function keyFileOf(live: LiveFile): KeyFile {
  return { path: live.path, sizeBytes: live.file.file_size_in_bytes, live };
}

/** A search for the duplicates among a table's own rows. */
export function searchWithin(files: LiveFile[]): KeySearch {
  return { files: files.map(keyFileOf), stored: [], replaced: [], streams: [] };
}

/** The statements name a key's columns by their field ids, so a user's names cannot clash with the others. */
const nameOf = ({ id }: KeyField): string => `k${id}`;
const keysSql = ({ key }: KeyScope): string => key.fields.map(nameOf).join(', ');

/** The arguments with which a scan gives the key, and the origin as `id`, `part`, `pos` and `idx`. */
function columnsOf({ table, key }: KeyScope): [Parameters<typeof scanSql>[0], Parameters<typeof scanSql>[1]] {
  const origins = Object.entries(ORIGIN).map(([name, column]) => ({
    name,
    id: currentSchema(table.metadata).fields.find((field) => field.name === column)!.id,
    type: ORIGIN_COLUMNS.find((field) => field.name === column)!.type,
  }));
  const columns = [...key.fields.map((field) => ({ ...field, name: nameOf(field) })), ...origins].map(
    (column) => ({ ...column, nullable: true, children: [] }),
  );
  return [columns, columns];
}

function timeSql({ time }: UniqueKey, count: number): string {
  if (time.type.kind === 'date') return `(DATE '1970-01-01' + ${count})`;
  return `make_${time.type.kind}(${count}::BIGINT)`;
}

function withinSql(key: UniqueKey, { lower, upper }: TimeRange): string {
  const limit = timeLimitOf(key);
  const above = lower > -limit ? `${nameOf(key.time)} >= ${timeSql(key, lower)}` : 'true';
  const below = upper < limit ? `${nameOf(key.time)} <= ${timeSql(key, upper)}` : 'true';
  return `${above} AND ${below}`;
}

export class KeyReader {
  readonly #data = new StoredData(SEARCH_MEMORY);
  readonly #signal: AbortSignal | undefined;
  #connection: DuckDBConnection | undefined;

  /** The signal ends a search between two of its statements. */
  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  /** A few ranges that hold all the times of these files, in rising order. They are parted at the longest gaps. */
  async timesOf(scope: KeyScope, files: KeyFile[]): Promise<TimeRange[]> {
    const { key } = scope;
    const limit = timeLimitOf(key);
    const time = `greatest(least(${nameOf(key.time)}, ${timeSql(key, limit)}), ${timeSql(key, -limit)})`;
    const isDate = key.time.type.kind === 'date';
    const count = isDate ? `${time} - DATE '1970-01-01'` : `epoch_us(${time})`;
    await this.#collect(scope, 'times', files, (group) => {
      return `SELECT min(t) AS low, max(t) AS high FROM (SELECT ${count} AS t FROM ${scanOf(scope, group)})
        GROUP BY t // ${isDate ? 1 : MINUTE_MICROS}`;
    });
    return this.#all<TimeRange>(`
      WITH gaps AS (
          SELECT low, high, low - max(high) OVER (ORDER BY low ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS gap
          FROM times),
        starts AS (SELECT low FROM gaps WHERE gap IS NULL OR gap > 0 ORDER BY gap DESC NULLS FIRST LIMIT ${MAX_TIME_RANGES})
      SELECT starts.low::DOUBLE AS lower, max(high)::DOUBLE AS upper
      FROM times ASOF JOIN starts ON times.low >= starts.low GROUP BY starts.low ORDER BY lower`);
  }

  /** A reader serves one search. `withoutDuplicates` then leaves out the rows that it found. */
  async findDuplicates(scope: KeyScope, search: KeySearch): Promise<Duplicates> {
    if (!(await this.#findSuspects(scope, search))) return { messages: [], rowsByPath: new Map() };
    await this.#chooseLosers(scope, search);
    return this.#losses(scope, search.files);
  }

  /** How many rows `findDuplicates` would find. */
  async countDuplicates(scope: KeyScope, search: KeySearch): Promise<number> {
    if (!(await this.#findSuspects(scope, search))) return 0;
    await this.#chooseLosers(scope, search);
    return (await this.#all<{ n: number }>('SELECT count(*)::DOUBLE AS n FROM losers'))[0]!.n;
  }

  /** The `_index` of each row that `findDuplicates` has found, if it found any. */
  async lostIndexes(): Promise<number[]> {
    return (await this.#all<{ idx: number }>('SELECT idx FROM losers')).map(({ idx }) => idx);
  }

  /** Writes the file again without its duplicates. `table` has the schema that the file follows. */
  async withoutDuplicates(table: IcebergTable, path: string): Promise<Omit<WrittenFile, 'partition'>> {
    // A row can be as large as a reject, and cannot go through temporary files.
    await this.#all(`SET memory_limit = '${REJECTS_MEMORY}'`);
    const sameOrigin = Object.entries(ORIGIN).map(([name, column]) => `lost.${name} = stored.${column}`);
    return this.#data.copy(
      table,
      [path],
      (scan) => `SELECT stored.* FROM ${scan} AS stored
        ANTI JOIN (FROM losers WHERE path = ${quoteText(path)}) AS lost ON ${sameOrigin.join(' AND ')}`,
    );
  }

  close(): Promise<void> {
    return this.#data.close();
  }

  /** Whether any row's key has the hash of another's. */
  async #findSuspects(scope: KeyScope, { files, stored }: KeySearch): Promise<boolean> {
    const keys = keysSql(scope);
    await this.#collect(scope, 'hashes', files, (group) => {
      return `SELECT hash(${keys}) AS h FROM ${scanOf(scope, group)}`;
    });
    await this.#collect(scope, 'taken', stored, (group) => {
      const alike = [...groupBy(group, ({ times }) => withinSql(scope.key, times))];
      const scans = alike.map(
        ([within, each]) => `SELECT ${keys} FROM ${scanOf(scope, each)} WHERE ${within}`,
      );
      return `SELECT DISTINCT ${keys} FROM (${scans.join(' UNION ALL ')}) SEMI JOIN hashes ON hash(${keys}) = h`;
    });
    await this.#all(`
      CREATE TABLE suspects AS SELECT h FROM hashes GROUP BY h HAVING count(*) > 1
      ${stored.length > 0 ? `UNION ALL SELECT hash(${keys}) FROM taken` : ''}; DROP TABLE hashes`);
    return (await this.#all('FROM suspects LIMIT 1')).length > 0;
  }

  async #chooseLosers(scope: KeyScope, { files, stored, replaced, streams }: KeySearch): Promise<void> {
    const keys = keysSql(scope);
    const isSuspect = `SEMI JOIN suspects ON hash(${keys}) = h`;
    await this.#collect(scope, 'rivals', files, (group) => {
      const scans = group.map(
        (file) => `SELECT *, ${quoteText(file.path)} AS path FROM ${scanOf(scope, [file])}`,
      );
      return `FROM (${scans.join(' UNION ALL ')}) ${isSuspect}`;
    });
    await this.#collect(scope, 'holders', replaced, (group) => {
      return `SELECT DISTINCT ${keys}, id, part, pos FROM ${scanOf(scope, group)} ${isSuspect}`;
    });
    const ranks = streams.map(({ id, partition }, rank) => `(${quoteText(id)}, ${partition}, ${rank})`);
    await this.#all(`
      CREATE TABLE ranks (id TEXT, part INT, rank INT);
      ${ranks.length > 0 ? `INSERT INTO ranks VALUES ${ranks.join(', ')};` : ''}
      ${stored.length > 0 ? '' : `CREATE TABLE taken AS SELECT ${keys} FROM rivals LIMIT 0;`}
      ${replaced.length > 0 ? '' : `CREATE TABLE holders AS SELECT ${keys}, id, part, pos FROM rivals LIMIT 0;`}
      CREATE TABLE losers AS
        SELECT path, id, part, pos, idx FROM rivals SEMI JOIN taken USING (${keys})
        UNION ALL
        SELECT path, id, part, pos, idx FROM rivals ANTI JOIN taken USING (${keys})
          LEFT JOIN (SELECT DISTINCT *, true AS holds FROM holders) USING (${keys}, id, part, pos)
          LEFT JOIN (SELECT id, part, min(rank) AS rank FROM ranks GROUP BY id, part) USING (id, part)
        QUALIFY row_number() OVER (PARTITION BY ${keys} ORDER BY holds NULLS LAST, rank NULLS LAST, id, part, pos, idx) > 1;
      DROP TABLE rivals; DROP TABLE taken; DROP TABLE holders`);
  }

  async #losses(scope: KeyScope, files: KeyFile[]): Promise<Duplicates> {
    await this.#all(
      'CREATE TABLE lost AS SELECT id, part, pos, count(*)::INT AS lost FROM losers GROUP BY ALL',
    );
    await this.#collect(scope, 'siblings', files, (group) => {
      return `SELECT id, part, pos, lost FROM ${scanOf(scope, group)} JOIN lost USING (id, part, pos)`;
    });
    const messages = await this.#all<LostRows>(`
      WITH messages AS (SELECT id, part, pos, lost, (count(*) - lost)::INT AS kept FROM siblings GROUP BY id, part, pos, lost)
      SELECT id, part AS "partition", min(pos)::DOUBLE AS "from", (max(pos) + 1)::DOUBLE AS "to", lost, kept
      FROM (SELECT *, pos - row_number() OVER (PARTITION BY id, part, lost, kept ORDER BY pos) AS run FROM messages)
      GROUP BY id, part, lost, kept, run ORDER BY id, part, "from"`);
    const byFile = await this.#all<{ path: string; lost: number }>(
      'SELECT path, count(*)::DOUBLE AS lost FROM losers GROUP BY path',
    );
    return { messages, rowsByPath: new Map(byFile.map(({ path, lost }) => [path, lost])) };
  }

  /** Puts the results of a query on each group of the files in a new table. With no files, it makes no table. */
  async #collect<T extends KeyFile>(
    { table }: KeyScope,
    into: string,
    files: T[],
    queryOf: (group: (T & ScannedFile)[]) => string,
  ): Promise<void> {
    for (const [index, group] of inGroups(files, GROUP_FILES).entries()) {
      this.#signal?.throwIfAborted();
      const live = group.flatMap((file) => file.live ?? []);
      try {
        const deleted = await findDeletedRows(await this.#connect(), table, live);
        const scanned = group.map((file) => ({ ...file, deletes: deleted.get(file.path) }));
        await table.storage.fetch(pathsToRead(scanned.filter(({ isTemporary }) => !isTemporary)));
        await this.#all(
          `${index === 0 ? `CREATE TABLE ${into} AS` : `INSERT INTO ${into}`} ${queryOf(scanned)}`,
        );
      } catch (error) {
        throw await failureOf(table, group, error);
      }
    }
  }

  async #connect(): Promise<DuckDBConnection> {
    if (this.#connection) return this.#connection;
    this.#connection = await this.#data.connection();
    await this.#connection.run("SET disabled_optimizers = 'join_order,build_side_probe_side'");
    return this.#connection;
  }

  async #all<Row>(sql: string): Promise<Row[]> {
    return (await (await this.#connect()).runAndReadAll(sql)).getRowObjects() as Row[];
  }
}

function scanOf(scope: KeyScope, files: ScannedFile[]): string {
  return remainingSql(...columnsOf(scope), files);
}

/** A missing file is reported as such, because a newer version of the table may do without it. */
async function failureOf(table: IcebergTable, files: KeyFile[], cause: unknown): Promise<unknown> {
  const { storage } = table;
  for (const { path } of files) {
    const isMissing =
      cause instanceof MissingObject
        ? cause.message.includes(shownPath(storage, path))
        : (await storage.hasAll?.([path])) === false;
    if (isMissing) return new MissingFile(table.name, shownPath(storage, path));
  }
  if (cause instanceof UserError) return cause;
  return new UserError(
    `cannot compare the keys of ${table.name}: ${messageOf(cause).split('\n')[0]}`,
    'the table is unchanged; check the free space of the temporary folder, and run eventfold audit to find what is damaged',
    { cause },
  );
}
