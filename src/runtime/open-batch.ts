import type { Table } from '../model/plan.ts';
import type { Rejection } from '../model/rejects.ts';
import { REJECT_COLUMNS, storedColumns } from '../model/stored-columns.ts';
import type { Field } from '../model/types.ts';
import type { Struct } from '../model/values.ts';
import type { FileLayout, WrittenFile } from '../warehouse/store.ts';
import type { Undeclared } from '../warehouse/undeclared.ts';
import { ColumnBatch } from './batch/column-batch.ts';
import { setValue } from './batch/column-values.ts';
import type { Column } from './batch/column.ts';
import type { ParquetWriter } from './batch/parquet-writer.ts';
import { hasTimestamp, type CurrentMessage } from './decode/current-message.ts';
import { Sightings } from './sightings.ts';
import type { MessageCursor, Stream } from './sources/message.ts';

export const MAX_REJECT_MESSAGE_LENGTH = 2000;
const FEW_VALUES = ['_type', '_source', '_sourceId'];

/** A table, and where its files go. */
export interface Target {
  table: Table;
  rows: FileLayout;
  rejects: FileLayout;
}

/** Holds a string that has few values as a dictionary. */
function asDictionary(field: Field): Field {
  return FEW_VALUES.includes(field.name) ? { ...field, type: { kind: 'enum', symbols: [] } } : field;
}

/** A table's rows and rejects since its last commit: in memory, or in files that no commit names yet. */
export class OpenBatch {
  readonly target: Target;
  readonly rows: ColumnBatch;
  files: WrittenFile[] = [];
  rejectFiles: WrittenFile[] = [];
  private readonly rejects = new ColumnBatch(REJECT_COLUMNS);
  private readonly sightings = new Map<string, Sightings>();
  private readonly origin: Record<'source' | 'id' | 'partition' | 'offset' | 'timestamp', Column>;

  constructor(target: Target) {
    this.target = target;
    this.rows = new ColumnBatch(storedColumns(target.table).map(asDictionary));
    this.origin = {
      source: this.rows.column('_source'),
      id: this.rows.column('_sourceId'),
      partition: this.rows.column('_sourcePartition'),
      offset: this.rows.column('_offset'),
      timestamp: this.rows.column('_timestamp'),
    };
  }

  get sizeBytes(): number {
    return this.rows.sizeBytes + this.rejects.sizeBytes;
  }

  /** A function that says of the rows from `firstRow` on which of the stream's messages made them. */
  originWriter(stream: Stream): (firstRow: number, message: MessageCursor) => void {
    const { source, id, partition, offset, timestamp } = this.origin;
    const [sourceCode, idCode] = [source.codeOf(stream.name), id.codeOf(stream.id)];
    return (firstRow, message) => {
      for (let row = firstRow; row < this.rows.rowCount; row++) {
        source.i32[row] = sourceCode;
        id.i32[row] = idCode;
        partition.i32[row] = stream.partition;
        offset.setSafeLong(row, message.offset);
        if (!hasTimestamp(message)) continue;
        const micros = message.timestampMs * 1000;
        timestamp.setLong(
          row,
          micros <= Number.MAX_SAFE_INTEGER ? micros : BigInt(message.timestampMs) * 1000n,
        );
        timestamp.setValid(row);
      }
    };
  }

  addReject(rejection: Rejection, type: string | undefined, message: CurrentMessage): void {
    const { cursor, stream } = message;
    const reject: Struct = {
      reason: rejection.reason,
      message: rejection.message.slice(0, MAX_REJECT_MESSAGE_LENGTH).toWellFormed(),
      rejectedAt: BigInt(Date.now()) * 1000n,
      key: cursor.key(),
      value: cursor.bytes.subarray(cursor.valueStart, cursor.valueEnd),
      headers: cursor.headers().map(({ key, value }) => ({ key, value })),
      _type: type ?? null,
      _source: stream.name,
      _sourceId: stream.id,
      _sourcePartition: stream.partition,
      _offset: message.offset(),
      _index: 0,
      _timestamp: message.timestamp(),
    };
    const row = this.rejects.addRow();
    for (const column of this.rejects.columns) setValue(column, row, reject[column.name]!);
  }

  sightingsOf(source: string): Sightings {
    if (!this.sightings.has(source)) this.sightings.set(source, new Sightings(source));
    return this.sightings.get(source)!;
  }

  takeUndeclared(): Undeclared[] {
    return [...this.sightings.values()].flatMap((each) => each.take());
  }

  /** Empties it. Returns the files that are now to be deleted. */
  discard(): WrittenFile[] {
    this.rows.clear();
    this.rejects.clear();
    this.takeUndeclared();
    return [...this.files.splice(0), ...this.rejectFiles.splice(0)];
  }

  /** Moves what is in memory into files. */
  async spill(writer: Pick<ParquetWriter, 'write'>): Promise<void> {
    this.files = this.files.concat(await writer.write(this.rows, this.target.rows));
    this.rows.clear();
    this.rejectFiles = this.rejectFiles.concat(await writer.write(this.rejects, this.target.rejects));
    this.rejects.clear();
  }
}
