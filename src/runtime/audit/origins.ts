// Reads the origin columns of a table's rows and rejects into a scratch database, to find which offsets are really
// stored.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { MissingObject, shownPath, type Storage, Unavailable } from '../../iceberg/storage/storage.ts';
import { quoteText } from '../../base/duckdb-sql.ts';
import { openDuckDb } from '../../base/duckdb.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { inGroups } from '../../tables/file-groups.ts';
import { pathsToRead, remainingSql } from '../../tables/parquet-scan.ts';
import type { TableSnapshot } from '../../tables/read.ts';
import type { SnapshotFile } from '../../tables/snapshot-files.ts';
import type { Counts } from '../../tables/counts.ts';
import { addOffsets, noOffsets, type OffsetRange, type Offsets, type TableAudit } from './report.ts';

/** What the files hold of one stream. */
export interface StoredStream extends OffsetRange {
  id: string;
  name: string;
  partition: number;
  rows: number;
  mapped: number;
  rejected: Counts['rejected'];
  doubled: Offsets;
}

export type TableFiles = Pick<TableSnapshot, 'columns' | 'fieldIds' | 'files'>;

const GROUP_FILES = 1000;
const PAGE_ROWS = 100_000;

// A message is doubled if two of its rows have the same `_index`, or if it has a reject and also a row or another
// reject.
const SUMMARISE = `
  CREATE TABLE messages AS
    SELECT id, part, pos, any_value(name) AS name, any_value(reason) AS reason,
      coalesce(sum(copies) FILTER (reason IS NULL), 0) AS "rows",
      max(copies) > 1 OR (count(reason) > 0 AND count(*) > 1) AS doubled
    FROM (SELECT id, part, pos, reason, any_value(name) AS name, count(*) AS copies
          FROM origins GROUP BY id, part, pos, idx, reason)
    GROUP BY id, part, pos;
  DROP TABLE origins;
  CREATE MACRO runs_of(only_doubled) AS TABLE
    SELECT id, part, min(pos)::DOUBLE AS first, max(pos)::DOUBLE AS last
    FROM (SELECT id, part, pos, pos - row_number() OVER (PARTITION BY id, part ORDER BY pos) AS run
          FROM messages WHERE doubled OR NOT only_doubled)
    GROUP BY id, part, run ORDER BY id, part, first;
  CREATE TABLE runs AS FROM runs_of(false);
  CREATE TABLE doubles AS FROM runs_of(true);`;

type StreamId = Pick<StoredStream, 'id' | 'partition'>;
type OffsetTable = 'runs' | 'doubles';

export class Origins {
  readonly damagedFiles: TableAudit['damagedFiles'] = [];
  readonly #storage: Storage;
  readonly #connection: DuckDBConnection;
  readonly close: () => Promise<void>;

  static async open(storage: Storage): Promise<Origins> {
    const spillDir = await mkdtemp(join(tmpdir(), 'eventfold-audit-'));
    const database = await openDuckDb({
      preserve_insertion_order: 'false',
      memory_limit: '2GB',
      temp_directory: spillDir,
    });
    const connection = await database.connect();
    await connection.run(
      'CREATE TABLE origins (id TEXT, name TEXT, part INT, pos BIGINT, idx INT, reason TEXT)',
    );
    return new Origins(storage, connection, () => {
      connection.closeSync();
      database.closeSync();
      return rm(spillDir, { recursive: true, force: true });
    });
  }

  constructor(storage: Storage, connection: DuckDBConnection, close: () => Promise<void>) {
    this.#storage = storage;
    this.#connection = connection;
    this.close = close;
  }

  /** Reads the files, and may be called only once. A file that cannot be read is added to `damagedFiles`. */
  async load(rows: TableFiles, rejects: TableFiles): Promise<StoredStream[]> {
    for (const group of inGroups(rows.files, GROUP_FILES)) await this.#insert(rows, group, 'NULL');
    for (const group of inGroups(rejects.files, GROUP_FILES)) await this.#insert(rejects, group, 'reason');
    await this.#connection.run(SUMMARISE);
    const found = await this.#all<
      Omit<StoredStream, 'rejected' | 'doubled'> & { reasons: string; twice: boolean }
    >(`
      SELECT id, any_value(name) AS name, part AS partition, min(pos)::DOUBLE AS first, max(pos)::DOUBLE AS last,
        sum("rows")::DOUBLE AS "rows", count(*) FILTER ("rows" > 0)::DOUBLE AS mapped,
        coalesce(to_json(histogram(reason))::TEXT, '{}') AS reasons, bool_or(doubled) AS twice
      FROM messages GROUP BY id, part ORDER BY name, id, part`);
    const streams: StoredStream[] = [];
    for (const { reasons, twice, ...stream } of found) {
      const doubled = twice ? await this.offsets(stream, [stream], 'doubles') : noOffsets();
      streams.push({ ...stream, doubled, rejected: JSON.parse(reasons) as StoredStream['rejected'] });
    }
    return streams;
  }

  /** The offsets in these ranges that are stored or, with `doubles`, that are stored more than once. */
  async offsets(stream: StreamId, ranges: OffsetRange[], table: OffsetTable = 'runs'): Promise<Offsets> {
    const offsets = noOffsets();
    for (const range of ranges)
      for await (const run of this.stored(stream, range, table)) addOffsets(offsets, run.first, run.last);
    return offsets;
  }

  /** The runs of offsets in the range that have a row or a reject, in rising order. */
  async *stored(
    { id, partition }: StreamId,
    { first, last }: OffsetRange,
    table: OffsetTable = 'runs',
  ): AsyncGenerator<OffsetRange> {
    while (first <= last) {
      const page = await this.#all<OffsetRange>(`
        SELECT greatest(first, ${first}) AS first, least(last, ${last}) AS last FROM ${table} AS run
        WHERE id = ${quoteText(id)} AND part = ${partition} AND run.last >= ${first} AND run.first <= ${last}
        ORDER BY run.first LIMIT ${PAGE_ROWS}`);
      yield* page;
      if (page.length < PAGE_ROWS) return;
      first = page.at(-1)!.last + 1;
    }
  }

  async #all<Row>(sql: string): Promise<Row[]> {
    return (await this.#connection.runAndReadAll(sql)).getRowObjects() as Row[];
  }

  async #insert(table: TableFiles, files: SnapshotFile[], reason: string): Promise<void> {
    const list = files.map(({ path }) => `{filename: ${quoteText(path)}}`).join(', ');
    const scan = files.some(({ deletes }) => deletes)
      ? remainingSql(table.columns, table.fieldIds, files)
      : `read_parquet([${list}], hive_partitioning = false)`;
    try {
      await this.#storage.fetch(pathsToRead(files));
      await this.#connection.run(`
        INSERT INTO origins SELECT _sourceId, _source, _sourcePartition, _offset, _index, ${reason}
        FROM ${scan}`);
    } catch (error) {
      if (error instanceof Unavailable || /^Out of Memory|No space left/.test(messageOf(error))) throw error;
      if (files.length > 1) for (const file of files) await this.#insert(table, [file], reason);
      // Refused credentials or a full cache do not mean that the file is damaged.
      else if (error instanceof UserError && !(error instanceof MissingObject)) throw error;
      else {
        const message = messageOf(error).split('\n')[0]!;
        this.damagedFiles.push({ path: shownPath(this.#storage, files[0]!.path), message });
      }
    }
  }
}
