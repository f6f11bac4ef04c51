// The step of an archive, which copies each message into one row and decodes nothing.
import { bufferOf } from '../../base/buffer.ts';
import { type CurrentMessage, messageTimeMs } from '../../decode/current-message.ts';
import { NO_NEW_FIELDS } from '../../decode/format.ts';
import { NamedSchemas } from '../../decode/named-schemas.ts';
import type { DecoderOptions } from '../../decode/table-decoder.ts';
import { MESSAGE_TIME } from '../../model/archive.ts';
import type { MessageCursor } from '../../model/message.ts';
import type { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { setValue } from '../../parquet/buffers/column-values.ts';
import type { ColumnBuffer } from '../../parquet/buffers/column.ts';
import { OriginColumns, setTimeMs } from './origin-columns.ts';

/** A dictionary column, whose rows mostly repeat the text of the row before. */
class SharedText {
  readonly #column: ColumnBuffer;
  #text: string | undefined;
  #code = 0;

  constructor(column: ColumnBuffer) {
    this.#column = column;
  }

  set(row: number, text: string | undefined): void {
    if (text === undefined) return;
    if (text !== this.#text) this.#code = this.#column.codeOf((this.#text = text));
    this.#column.i32[row] = this.#code;
    this.#column.setValid(row);
  }
}

export class ArchiveStep {
  readonly type = undefined;
  readonly events = undefined;
  readonly newFields = NO_NEW_FIELDS;
  readonly #batch: ColumnBatch;
  readonly #origin: OriginColumns;
  readonly #named: NamedSchemas;
  readonly #columns: Record<'time' | 'key' | 'value' | 'headers', ColumnBuffer>;
  readonly #texts: Record<'keySchema' | 'valueSchema' | 'reading', SharedText>;
  /** The cursor of the last message, a view of its bytes, and its file's reading. */
  #cursor: MessageCursor | undefined;
  #view: DataView = new DataView(new ArrayBuffer(0));
  #reading: string | undefined;
  #nextHeader = 0;

  constructor({ source, batch }: DecoderOptions) {
    this.#batch = batch;
    this.#origin = new OriginColumns(batch);
    this.#named = new NamedSchemas(source);
    this.#columns = {
      time: batch.column(MESSAGE_TIME),
      key: batch.column('key'),
      value: batch.column('value'),
      headers: batch.column('headers'),
    };
    this.#texts = {
      keySchema: new SharedText(batch.column('keySchema')),
      valueSchema: new SharedText(batch.column('valueSchema')),
      reading: new SharedText(batch.column('reading')),
    };
  }

  /** Adds the message's row. Throws SchemaNeeded, and adds nothing, if a schema must be loaded first. */
  take(message: CurrentMessage): 1 {
    const { cursor } = message;
    if (cursor !== this.#cursor) this.#moveTo(cursor);
    const isFromFile = this.#reading !== undefined;
    const valueSchema = isFromFile ? undefined : this.#named.ofValue(message);
    const keySchema = isFromFile ? undefined : this.#named.ofKey(message);

    const row = this.#batch.addRow();
    const { time, key, value } = this.#columns;
    setTimeMs(time, row, messageTimeMs(cursor));
    this.#copy(key, row, cursor.keyStart ?? -1, cursor.keyEnd ?? -1);
    this.#copy(value, row, cursor.valueStart, cursor.valueEnd);
    if (cursor.keyStart === undefined) setValue(key, row, cursor.key());
    if (!isFromFile && cursor.headerCount > 0) this.#copyHeaders(row, cursor);
    this.#texts.keySchema.set(row, keySchema);
    this.#texts.valueSchema.set(row, valueSchema);
    this.#texts.reading.set(row, this.#reading);
    this.#origin.write(row, message);
    return 1;
  }

  #moveTo(cursor: MessageCursor): void {
    const { bytes } = cursor;
    this.#cursor = cursor;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#reading = cursor.isFromFile ? bufferOf(cursor.headers()[0]!.value!).toString() : undefined;
  }

  #copy(column: ColumnBuffer, row: number, start: number, end: number): void {
    if (start < 0) return;
    column.setBytes(row, this.#view, start, end - start);
    column.setValid(row);
  }

  #copyHeaders(row: number, cursor: MessageCursor): void {
    const { headers } = this.#columns;
    if (!cursor.visitHeaders) {
      const entries = cursor.headers().map(({ key, value }) => ({ key, value }));
      return setValue(headers, row, entries);
    }
    this.#nextHeader = headers.setElements(row, cursor.headerCount);
    cursor.visitHeaders(this.#copyHeader);
  }

  readonly #copyHeader = (keyStart: number, keyEnd: number, valueStart: number, valueEnd: number): void => {
    const header = this.#columns.headers.children[0]!;
    const member = header.addMember(this.#nextHeader++);
    const key = header.children[0]!;
    if (!key.setUtf8(member, this.#view, keyStart, keyEnd - keyStart)) {
      key.i32.fill(0, 4 * member, 4 * member + 4);
      key.setString(member, this.#cursor!.bytes.toString('utf8', keyStart, keyEnd));
    }
    this.#copy(header.children[1]!, member, valueStart, valueEnd);
  };
}
