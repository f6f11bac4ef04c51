// Finds which offsets of each stream a table and its rejects really hold, from the origin columns of their data files.
import type { DuckDBConnection } from '@duckdb/node-api';
import { currentSchema } from '../../iceberg/spec/metadata.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { quoteText } from '../../base/duckdb-sql.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { fieldIdsOf, readDefinition } from '../../tables/definition.ts';
import { scanSql } from '../../tables/parquet-scan.ts';
import type { OffsetSpan } from '../../model/offsets.ts';
import type { Counts } from '../../tables/counts.ts';
import type { Side } from '../../tables/table-pair.ts';
import type { StoredData } from '../../tables/stored-data.ts';
import { rejectReader } from '../rejects/stored-rejects.ts';
import { type Stream, streamKey } from '../../model/message.ts';
import type { StoredReject } from '../pipeline/reject-row.ts';

export type StreamId = Pick<Stream, 'id' | 'partition'>;
type StoredCounts = Pick<Counts, 'rows' | 'mapped' | 'rejected'>;

export interface SurveyFiles {
  tables: Record<Side, IcebergTable>;
  rows: string[];
  rejects: string[];
  /**
   * The files of the rejects table's other snapshots, newest first. They still hold the rejects that a replay
   * removed.
   */
  formerRejects: string[];
}

export interface SurveyedStream extends StreamId {
  mapped: number;
  /** The highest offset that has a row, or -1 if there is none. */
  lastRow: number;
  /** The lowest offset whose reject must be removed as surplus, or restored from a former file. */
  firstMisplacedReject: number | null;
}

/** Every answer counts one reject for a message that has no row, if any current or former file holds a reject of it. */
export interface Survey {
  streams: SurveyedStream[];
  hasRow(stream: StreamId, span: OffsetSpan): Promise<boolean>;
  /** The runs of offsets that have neither a row nor a reject, in rising order. */
  holes(stream: StreamId, span: OffsetSpan): Promise<OffsetSpan[]>;
  countsBelow(stream: StreamId, offset: number): Promise<StoredCounts>;
  /**
   * The files to remove and the rejects to add, so that for each of these streams the rejects table holds exactly the
   * rejects below the given offset.
   */
  rejectChanges(
    ends: (StreamId & { offset: number })[],
  ): Promise<{ remove: string[]; add: AsyncIterable<StoredReject> }>;
}

const FILES_AT_ONCE = 200;
const ORIGIN = ['_sourceId', '_sourcePartition', '_offset'];

const CREATE = `
  CREATE OR REPLACE TABLE mapped (id TEXT, part INT, pos BIGINT);
  CREATE OR REPLACE TABLE found (id TEXT, part INT, pos BIGINT, reason TEXT, file INT);`;
// Files are numbered with the live ones first, so a live reject is chosen before a former one.
const CHOOSE = `
  CREATE OR REPLACE TABLE chosen AS
    SELECT id, part, pos, arg_min(reason, file) AS reason, min(file) AS file
    FROM found ANTI JOIN mapped USING (id, part, pos) GROUP BY id, part, pos`;

const ofStream = ({ id, partition }: StreamId): string => `id = ${quoteText(id)} AND part = ${partition}`;
const within = (stream: StreamId, { from, to }: OffsetSpan): string =>
  `${ofStream(stream)} AND pos >= ${from} AND pos < ${to}`;

async function loadOrigins(
  connection: DuckDBConnection,
  files: SurveyFiles,
  rejects: string[],
): Promise<void> {
  const insert = async (side: Side, paths: string[], into: string, more: string): Promise<void> => {
    const table = files.tables[side];
    const wanted = side === 'main' ? ORIGIN : [...ORIGIN, 'reason'];
    const columns = readDefinition(table).columns.filter(({ name }) => wanted.includes(name));
    await table.storage.fetch(paths);
    const scan = scanSql(columns, fieldIdsOf(currentSchema(table.metadata)), paths);
    try {
      await connection.run(`INSERT INTO ${into} SELECT ${wanted.join(', ')}${more} FROM ${scan}`);
    } catch (cause) {
      const help = 'the table is unchanged; run eventfold audit to find what is damaged';
      throw new UserError(`cannot read ${table.name}: ${messageOf(cause).split('\n')[0]}`, help, { cause });
    }
  };
  await connection.run(CREATE);
  for (let at = 0; at < files.rows.length; at += FILES_AT_ONCE)
    await insert('main', files.rows.slice(at, at + FILES_AT_ONCE), 'mapped', '');
  for (const [number, path] of rejects.entries()) await insert('rejects', [path], 'found', `, ${number}`);
  await connection.run(CHOOSE);
}

export async function surveyOf(data: StoredData, files: SurveyFiles): Promise<Survey> {
  const connection = await data.connection();
  const all = async <Row>(sql: string): Promise<Row[]> =>
    (await connection.runAndReadAll(sql)).getRowObjects() as Row[];
  const rejects = [...files.rejects, ...files.formerRejects];
  const isLive = `file < ${files.rejects.length}`;
  await loadOrigins(connection, files, rejects);

  const keyOf = (id: string, partition: number, offset: bigint): string =>
    `${offset} ${streamKey({ id, partition })}`;
  async function* keptOf(numbers: number[]): AsyncGenerator<StoredReject> {
    for (const number of numbers) {
      const kept = await all<{ id: string; part: number; pos: bigint }>(`FROM kept WHERE file = ${number}`);
      const keys = new Set(kept.map(({ id, part, pos }) => keyOf(id, part, pos)));
      if (keys.size === 0) continue;
      for await (const chunk of rejectReader(data)(files.tables.rejects, [rejects[number]!]))
        yield* chunk.filter((each) =>
          keys.delete(keyOf(each._sourceId, each._sourcePartition, each._offset)),
        );
    }
  }

  return {
    streams: await all<SurveyedStream>(`
      WITH of_rows AS (SELECT id, part, count(DISTINCT pos) AS messages, max(pos) AS last FROM mapped GROUP BY ALL),
        misplaced AS (SELECT id, part, min(pos) AS first FROM (
          SELECT id, part, pos FROM found ANTI JOIN chosen USING (id, part, pos, file) WHERE ${isLive}
          UNION ALL SELECT id, part, pos FROM chosen WHERE NOT ${isLive}) GROUP BY ALL)
      SELECT id, part AS partition, coalesce(messages, 0)::DOUBLE AS mapped, coalesce(last, -1)::DOUBLE AS lastRow,
        first::DOUBLE AS firstMisplacedReject
      FROM of_rows FULL JOIN misplaced USING (id, part)`),

    hasRow: async (stream, span) =>
      (await all(`FROM mapped WHERE ${within(stream, span)} LIMIT 1`)).length > 0,

    holes: (stream, span) =>
      all<OffsetSpan>(`
        SELECT (lag(pos, 1, ${span.from - 1}) OVER (ORDER BY pos) + 1)::DOUBLE AS "from", pos::DOUBLE AS "to"
        FROM (SELECT pos FROM mapped WHERE ${within(stream, span)}
          UNION SELECT pos FROM chosen WHERE ${within(stream, span)} UNION SELECT ${span.to})
        QUALIFY "from" < "to" ORDER BY pos`),

    async countsBelow(stream, offset) {
      const below = within(stream, { from: 0, to: offset });
      const [ofRows] = await all<{ rows: number; mapped: number }>(
        `SELECT count(*)::DOUBLE AS "rows", count(DISTINCT pos)::DOUBLE AS mapped FROM mapped WHERE ${below}`,
      );
      const reasons = await all<{ reason: string; count: number }>(
        `SELECT reason, count(*)::DOUBLE AS count FROM chosen WHERE ${below} GROUP BY reason`,
      );
      return {
        ...ofRows!,
        rejected: Object.fromEntries(reasons.map(({ reason, count }) => [reason, count])),
      };
    },

    async rejectChanges(ends) {
      const values = ends.map(({ id, partition, offset }) => `(${quoteText(id)}, ${partition}, ${offset})`);
      await connection.run(`
        CREATE OR REPLACE TABLE ends (id TEXT, part INT, stop BIGINT);
        ${values.length > 0 ? `INSERT INTO ends VALUES ${values.join(', ')};` : ''}
        CREATE OR REPLACE TABLE kept AS
          SELECT id, part, pos, file FROM chosen LEFT JOIN ends USING (id, part)
          WHERE pos < stop OR (stop IS NULL AND ${isLive}) ORDER BY file`);
      const changed = await all<{ file: number }>(`
        SELECT file FROM found ANTI JOIN kept USING (id, part, pos, file) WHERE ${isLive}
        UNION SELECT file FROM kept WHERE NOT ${isLive} ORDER BY file`);
      const numbers = changed.map(({ file }) => file);
      return { remove: numbers.flatMap((number) => files.rejects[number] ?? []), add: keptOf(numbers) };
    },
  };
}
