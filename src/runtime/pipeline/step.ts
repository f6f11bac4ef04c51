// The one step from a message to its outcome in a table. The pipeline takes it for `run` and `ingest`, `replay` for
// stored rejects, and the message adapter for TEST, the playground and the library.
import type { CurrentMessage } from '../../decode/current-message.ts';
import type { DecodedEvent } from '../../decode/format.ts';
import { SchemaNeeded, type WriterSchemas } from '../../decode/framing.ts';
import { TableDecoder, type DecoderOptions } from '../../decode/table-decoder.ts';
import { withFileCause } from '../../decode/files/reading.ts';
import { OPAQUE_COLUMNS, SHARED_TEXT_COLUMNS } from '../../model/archive.ts';
import type { EventType, Table } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { storedColumns } from '../../model/stored-columns.ts';
import type { Field } from '../../model/types.ts';
import { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { OriginColumns } from './origin-columns.ts';

/** These strings have few distinct values, so a batch holds them as dictionaries. */
const DICTIONARY_COLUMNS = ['_type', '_source', '_sourceId'];

/**
 * A number says how many rows were added, and is 0 for an ignored message. An object here would cost an allocation
 * for each message.
 */
export type StepOutcome = number | 'tombstone' | Rejection;

/** An empty batch for a Step to fill: the table's columns, and then the origin columns. */
export function rowBatchOf(table: Table): ColumnBatch {
  const asDictionary = (field: Field): Field => ({ ...field, type: { kind: 'enum', symbols: [] } });
  const shared = table.archives === undefined ? [] : SHARED_TEXT_COLUMNS;
  const dictionaries = [...DICTIONARY_COLUMNS, ...shared];
  const batch = new ColumnBatch(
    storedColumns(table).map((field) => (dictionaries.includes(field.name) ? asDictionary(field) : field)),
  );
  if (table.archives !== undefined) for (const name of OPAQUE_COLUMNS) batch.column(name).isOpaque = true;
  return batch;
}

/** Takes one source's messages into one table's batch of rows. */
export class Step {
  readonly #decoder: TableDecoder;
  readonly #batch: ColumnBatch;
  readonly #origin: OriginColumns;

  constructor(options: DecoderOptions) {
    this.#decoder = new TableDecoder(options);
    this.#batch = options.batch;
    this.#origin = new OriginColumns(options.batch);
  }

  /** The last event's type. Undefined if it was rejected before its type was known. */
  get type(): EventType | undefined {
    return this.#decoder.type;
  }

  /** The paths that the last event has and its type does not declare. */
  get newFields(): readonly string[] {
    return this.#decoder.newFields;
  }

  /** The events of the last message, if it held a list of them. Its type is then theirs only if they all have one. */
  get events(): readonly DecodedEvent[] | undefined {
    return this.#decoder.events;
  }

  /** Adds all of the message's rows to the batch, or none. Throws SchemaNeeded if a schema must be loaded first. */
  take(message: CurrentMessage): StepOutcome {
    if (message.cursor.valueStart < 0) return 'tombstone';
    const batch = this.#batch;
    const firstRow = batch.rowCount;
    try {
      this.#decoder.decode(message);
    } catch (error) {
      batch.truncate(firstRow);
      if (error instanceof Rejection) return withFileCause(error, message.cursor);
      throw error;
    }
    this.#origin.write(firstRow, message);
    return batch.rowCount - firstRow;
  }
}

/** Calls `decode` again after loading each schema that it asks for. */
export async function loadingSchemas<T>(schemas: WriterSchemas, decode: () => T): Promise<T> {
  for (;;) {
    try {
      return decode();
    } catch (error) {
      if (!(error instanceof SchemaNeeded)) throw error;
      await schemas.load(error.id);
    }
  }
}
