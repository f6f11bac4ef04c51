// What a rebuild asks of data files: which messages they hold, and a copy without some of those.
import type { DuckDBConnection } from '@duckdb/node-api';
import { addTo } from '../../base/collections.ts';
import { quoteText } from '../../base/duckdb-sql.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { currentSchema } from '../../iceberg/spec/metadata.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { REJECT_REASONS } from '../../model/rejects.ts';
import { ORIGIN_COLUMNS, REJECT_COLUMNS } from '../../model/stored-columns.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { fieldIdsOf } from '../../tables/definition.ts';
import { inGroups, sized } from '../../tables/file-groups.ts';
import { isRejectsTable } from '../../tables/format.ts';
import { REJECTS_MEMORY, StoredData } from '../../tables/stored-data.ts';
import { chosenRowsSql, WORD_BITS } from '../../tables/origins.ts';
import { scanSql } from '../../tables/parquet-scan.ts';
import type { Extent } from './chunks.ts';
import { isTaken, type SlotRange, STATE } from './slots.ts';

const groupsOf = (files: LiveFile[]): LiveFile[][] =>
  inGroups(files.map((live) => ({ live, ...sized(live) }))).map((group) => group.map(({ live }) => live));

/** The files as a relation of origins, with the reason if they hold rejects. */
function originsSql(table: IcebergTable, files: LiveFile[]): string {
  const reason = isRejectsTable(table) ? REJECT_COLUMNS.filter(({ name }) => name === 'reason') : [];
  const paths = files.map(({ path }) => path);
  return scanSql([...ORIGIN_COLUMNS, ...reason], fieldIdsOf(currentSchema(table.metadata)), paths);
}

/** The simulation has its own in this place, since its files are not Parquet. */
export class StoredOrigins {
  readonly data = new StoredData(REJECTS_MEMORY);
  readonly #extents = new Map<string, Extent[]>();

  /** The extents of each file, in order. A file is read only once. */
  async extents(table: IcebergTable, files: LiveFile[]): Promise<Extent[][]> {
    for (const group of groupsOf(files.filter(({ path }) => !this.#extents.has(path)))) {
      const result = await this.#reading(table, group, (connection) =>
        connection.runAndReadAll(`
          SELECT file_index::INT AS file, _sourceId AS id, _sourcePartition AS "partition",
            min(_offset)::DOUBLE AS "from", max(_offset)::DOUBLE + 1 AS "to", count(*)::DOUBLE AS "rows"
          FROM ${originsSql(table, group)} GROUP BY 1, 2, 3`),
      );
      for (const { file, ...extent } of result.getRowObjects() as unknown as (Extent & { file: number })[])
        addTo(this.#extents, group[file]!.path, extent);
    }
    return files.map(({ path }) => this.#extents.get(path) ?? []);
  }

  /** Visits each row or reject that the files have in these ranges. `state` is what it shows of its message. */
  async visit(
    table: IcebergTable,
    files: LiveFile[],
    ranges: SlotRange[],
    visit: (slot: number, state: number, file: LiveFile) => void,
  ): Promise<void> {
    const reasons = `[${REJECT_REASONS.map(quoteText).join(', ')}]`;
    const state = isRejectsTable(table)
      ? `${STATE.rejected - 1} + list_position(${reasons}, reason)`
      : STATE.rows;
    await this.#scan(table, files, ranges, `(${state})::INT, file_index::INT`, (slot, value, index, group) =>
      visit(slot, value as number, group[index as number]!),
    );
  }

  /** Like `visit`, but slower, and gives each message's type and Kafka timestamp. */
  async describe(
    table: IcebergTable,
    files: LiveFile[],
    ranges: SlotRange[],
    visit: (slot: number, type: string | null, timeMs: number | null) => void,
  ): Promise<void> {
    await this.#scan(table, files, ranges, '_type, epoch_ms(_timestamp)::DOUBLE', (slot, type, timeMs) =>
      visit(slot, type as string | null, timeMs as number | null),
    );
  }

  /** Notes the messages that these chunks take, for `withoutChosen`. */
  async choose(chunks: AsyncIterable<{ ranges: SlotRange[]; states: Uint8Array }>): Promise<void> {
    const connection = await this.data.connection();
    await connection.run(
      'CREATE OR REPLACE TABLE chosen_words (id TEXT, part INT, word DOUBLE, bits DOUBLE)',
    );
    const appender = await connection.createAppender('chosen_words');
    for await (const { ranges, states } of chunks) {
      for (const { id, partition, from, to, firstSlot } of ranges) {
        for (let offset = from; offset < to;) {
          const word = Math.floor(offset / WORD_BITS);
          const start = word * WORD_BITS;
          let bits = 0;
          for (; offset < Math.min(to, start + WORD_BITS); offset++)
            if (isTaken(states[firstSlot + offset - from]!)) bits |= 1 << (offset - start);
          if (bits === 0) continue;
          appender.appendVarchar(id);
          appender.appendInteger(partition);
          appender.appendDouble(word);
          appender.appendDouble(bits >>> 0);
          appender.endRow();
        }
      }
    }
    appender.closeSync();
    await connection.run(`
      CREATE OR REPLACE TABLE chosen AS
        SELECT id, part, word::BIGINT AS word, bit_or(bits::BIGINT) AS bits FROM chosen_words GROUP BY ALL;
      DROP TABLE chosen_words`);
  }

  /** Writes the files' rows as one file, without those of the chosen messages. */
  withoutChosen(table: IcebergTable, paths: string[]): Promise<Omit<WrittenFile, 'partition'>> {
    return this.data.copy(table, paths, (scan) => chosenRowsSql(scan, false));
  }

  close(): Promise<void> {
    return this.data.close();
  }

  /** `columns` selects two values for each row, beside its slot. */
  async #scan(
    table: IcebergTable,
    files: LiveFile[],
    ranges: SlotRange[],
    columns: string,
    visit: (slot: number, first: unknown, second: unknown, group: LiveFile[]) => void,
  ): Promise<void> {
    if (ranges.length === 0) return;
    const values = ranges.map(
      ({ id, partition, from, to, firstSlot }) =>
        `(${quoteText(id)}, ${partition}, ${from}::BIGINT, ${to}::BIGINT, ${firstSlot})`,
    );
    for (const group of groupsOf(files)) {
      await this.#reading(table, group, async (connection) => {
        const result = await connection.stream(`
          SELECT (_offset - low + first_slot)::INT, ${columns}
          FROM ${originsSql(table, group)} JOIN (VALUES ${values.join(', ')}) AS ranges (id, part, low, high, first_slot)
            ON _sourceId = id AND _sourcePartition = part AND _offset >= low AND _offset < high`);
        for await (const chunk of result) {
          const [slots, firsts, seconds] = [0, 1, 2].map((column) => chunk.getColumnVector(column));
          for (let row = 0, count = chunk.rowCount; row < count; row++)
            visit(slots!.getItem(row) as number, firsts!.getItem(row), seconds!.getItem(row), group);
        }
      });
    }
  }

  async #reading<T>(
    table: IcebergTable,
    files: LiveFile[],
    read: (connection: DuckDBConnection) => Promise<T>,
  ): Promise<T> {
    await table.storage.fetch(files.map(({ path }) => path));
    try {
      const connection = await this.data.connection();
      // DuckDB cannot tell how many rows the files have, and would build a join's hash table of them.
      await connection.run("SET disabled_optimizers = 'join_order,build_side_probe_side'");
      return await read(connection);
    } catch (cause) {
      const help = 'rebuild again, or run eventfold audit to find what is damaged';
      throw new UserError(`cannot read ${table.name}: ${messageOf(cause).split('\n')[0]}`, help, { cause });
    }
  }
}
