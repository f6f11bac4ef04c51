// Writes a record for each row that a batch takes, into files that are committed with the rows.
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32c } from '@node-rs/crc32';
import { getOrCompute } from '../../base/collections.ts';
import { GrowingBytes, viewOf } from '../../base/growing-bytes.ts';
import { avroSchemaOf } from '../../compiler/emit/avro.ts';
import type { CurrentMessage } from '../../decode/current-message.ts';
import type { Stream } from '../../model/message.ts';
import type { Table } from '../../model/plan.ts';
import { ORIGIN_COLUMNS } from '../../model/stored-columns.ts';
import type { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { removeFiles, type WrittenFile } from '../../parquet/file-writer.ts';
import { footerBytes, outboxFileName, RECORD, type Publication } from '../../tables/outbox/records.ts';
import { avroRowWriter } from './avro-rows.ts';

export function publicationOf(table: Table, topic: string | undefined): Publication | undefined {
  return topic === undefined
    ? undefined
    : { topic, schema: avroSchemaOf(table), compatibility: table.compatibility };
}

export class OutboxWriter {
  /** While it is set, rows get no records. */
  isPaused = false;
  readonly #publication: Publication;
  readonly #folder: string;
  readonly #rows: ColumnBatch;
  readonly #writeRow: ReturnType<typeof avroRowWriter>;
  readonly #indexes: ReturnType<ColumnBatch['column']>;
  readonly #out = new GrowingBytes();
  readonly #streams = new Map<Stream, number>();
  /** The bytes that the last message was in. */
  #read: { bytes: Uint8Array; view: DataView } = { bytes: this.#out.bytes, view: this.#out.view };
  #records = 0;
  #files: WrittenFile[] = [];

  constructor(publication: Publication, folder: string, rows: ColumnBatch) {
    this.#publication = publication;
    this.#folder = folder;
    this.#rows = rows;
    this.#writeRow = avroRowWriter(rows.columns.slice(0, -ORIGIN_COLUMNS.length));
    this.#indexes = rows.column('_index');
  }

  get sizeBytes(): number {
    return this.#out.length;
  }

  /** The message's rows are the batch's last. */
  onStored(rowCount: number, { stream, cursor }: CurrentMessage): void {
    if (this.isPaused) return;
    const out = this.#out;
    const place = this.#streams.get(stream) ?? getOrCompute(this.#streams, stream, () => this.#streams.size);
    const key = cursor.keyStart === undefined ? cursor.key() : undefined;
    const { keyStart = -1, keyEnd = -1, bytes } = cursor;
    const keyLength = key?.length ?? (keyStart < 0 ? -1 : keyEnd - keyStart);
    if (bytes !== this.#read.bytes) this.#read = { bytes, view: viewOf(bytes) };
    for (let row = this.#rows.rowCount - rowCount; row < this.#rows.rowCount; row++) {
      const start = out.length;
      out.reserve(RECORD.key);
      out.length += RECORD.key;
      if (key) out.put(key);
      else if (keyLength > 0) out.copy(this.#read.view, keyStart, keyEnd);
      this.#writeRow(out, row);
      const { view } = out;
      view.setUint32(start + RECORD.size, out.length - start, true);
      view.setUint32(start + RECORD.stream, place, true);
      view.setFloat64(start + RECORD.offset, cursor.offset, true);
      view.setInt32(start + RECORD.index, this.#indexes.i32[row]!, true);
      view.setInt32(start + RECORD.keyLength, keyLength, true);
      this.#records++;
    }
  }

  /** Each spill is one file, which the publisher can hold in memory. */
  async spill(): Promise<void> {
    if (this.#records === 0) return;
    const streams = [...this.#streams.keys()].map(({ id, name, partition }) => ({ id, name, partition }));
    const footer = footerBytes({ ...this.#publication, streams });
    this.#out.put(footer);
    const { written } = this.#out;
    const path = join(this.#folder, outboxFileName());
    this.#files.push({
      path,
      rowCount: this.#records,
      sizeBytes: written.length,
      partition: [],
      columns: [],
      outboxCrc: crc32c(written),
    });
    const file = await open(path, 'wx');
    try {
      await file.writeFile(written);
      await file.sync();
    } finally {
      await file.close();
    }
    this.#clear();
  }

  /** The files since the last call, in the order of their records. Spill first. */
  finish(): WrittenFile[] {
    return this.#files.splice(0);
  }

  async discard(): Promise<void> {
    this.#clear();
    await removeFiles(this.finish());
  }

  #clear(): void {
    this.#out.length = this.#records = 0;
    this.#streams.clear();
  }
}
