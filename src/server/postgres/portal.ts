// The result of a query, kept until its client has fetched it, so that no query's process waits for a client.
import { mebibytes } from '../../query/limits.ts';
import { modifierOf, POSTGRES_TYPES, postgresTypeOf } from '../../query/postgres/types.ts';
import type { ResultColumn } from '../../query/protocol.ts';
import { Spool } from '../spool.ts';
import { BINARY } from './binary.ts';
import { overLimit } from './errors.ts';
import { int16, int32, message, type Wire } from './wire.ts';

/** A result of up to this size stays in memory. */
const SMALL_BYTES = 16 * 1024;
const [TAB, LINE_FEED, BACKSLASH, NULL_MARK, DATA_ROW, SMALL_T, SMALL_N] = Buffer.from(
  '\t\n\\NDtn',
) as unknown as number[];

/** Whether the value at `index` is binary. One code stands for all the values, and none for text. */
export const isBinaryAt = (formats: number[], index: number): boolean =>
  (formats[formats.length === 1 ? 0 : index] ?? 0) !== 0;

export function rowDescription(columns: ResultColumn[], formats: number[]): Buffer {
  const fields = columns.flatMap(({ name, type }, index) => {
    const { oid, bytes } = POSTGRES_TYPES[postgresTypeOf(type)];
    return [
      name,
      int32(0),
      int16(0),
      int32(oid),
      int16(bytes),
      int32(modifierOf(type)),
      int16(Number(isBinaryAt(formats, index))),
    ];
  });
  return message('T', int16(columns.length), ...fields);
}

/** The room on disk that all connections' results share. */
export interface SpoolRoom {
  usedBytes: number;
  readonly maxBytes: number;
}

/** Rows as lines of COPY's text format. They are written whole, and then read once. */
export class StoredRows {
  columns: ResultColumn[] = [];
  readonly #room: SpoolRoom;
  #spool: Spool | undefined;
  #chunks: AsyncGenerator<Buffer> | undefined;
  /** The bytes in memory that have not been sent. */
  #held: Buffer = Buffer.alloc(0);
  #spooledBytes = 0;
  #isClosed = false;

  constructor(room: SpoolRoom) {
    this.#room = room;
  }

  async add(lines: string[]): Promise<void> {
    this.#held = Buffer.concat([this.#held, Buffer.from(`${lines.join('\n')}\n`)]);
    if (!this.#spool && this.#held.length <= SMALL_BYTES) return;
    const bytes = this.#held;
    this.#held = Buffer.alloc(0);
    this.#spool ??= await Spool.create();
    // The query may have been cancelled meanwhile.
    if (this.#isClosed) return this.#spool.close();
    this.#spooledBytes += bytes.length;
    if ((this.#room.usedBytes += bytes.length) > this.#room.maxBytes)
      throw overLimit(
        `the results that clients have yet to fetch take more than ${mebibytes(this.#room.maxBytes)}`,
        'close cursors, or ask for less',
      );
    await this.#spool.append(bytes);
  }

  close(): void {
    this.#isClosed = true;
    this.#spool?.close();
    this.#room.usedBytes -= this.#spooledBytes;
    this.#spooledBytes = 0;
  }

  /** Holds at least one whole row, unless there is none left. */
  async #hasRow(): Promise<boolean> {
    if (this.#held.includes(LINE_FEED!)) return true;
    this.#spool?.end();
    this.#chunks ??= this.#spool?.read();
    const pieces = [this.#held];
    while (this.#chunks && !pieces.at(-1)!.includes(LINE_FEED!)) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      pieces.push(next.value);
    }
    this.#held = Buffer.concat(pieces);
    return pieces.length > 1;
  }

  /** Sends up to `maxRows` rows, or with no wire passes over them. Returns how many there were. */
  async send(
    wire: Wire | undefined,
    formats: number[],
    maxRows: number,
    signal: AbortSignal,
  ): Promise<number> {
    const encoders = this.columns.map(({ type }, index) =>
      isBinaryAt(formats, index) ? BINARY[postgresTypeOf(type)]?.encode : undefined,
    );
    let count = 0;
    while (count < maxRows && (await this.#hasRow())) {
      signal.throwIfAborted();
      let end = 0;
      const first = count;
      for (let next; count < maxRows && (next = this.#held.indexOf(LINE_FEED!, end)) >= 0; count++)
        end = next + 1;
      await wire?.send(dataRows(this.#held.subarray(0, end), count - first, encoders));
      this.#held = this.#held.subarray(end);
    }
    return count;
  }
}

/** A value's binary form is at most this much longer than its text. */
const MAX_GROWTH = 16;

function dataRows(
  lines: Buffer,
  rowCount: number,
  encoders: (((text: string) => Buffer) | undefined)[],
): Buffer {
  const out = Buffer.allocUnsafe(lines.length + rowCount * (7 + encoders.length * (4 + MAX_GROWTH)));
  let to = 0;
  for (let from = 0; from < lines.length;) {
    const row = to;
    out[to] = DATA_ROW!;
    to = out.writeUInt16BE(encoders.length, to + 5);
    for (const encode of encoders) {
      if (lines[from] === BACKSLASH && lines[from + 1] === NULL_MARK) {
        to = out.writeInt32BE(-1, to);
        from += 3;
        continue;
      }
      const start = (to += 4);
      for (let byte; (byte = lines[from++]!) !== TAB && byte !== LINE_FEED;) {
        if (byte === BACKSLASH)
          byte = (byte = lines[from++]!) === SMALL_T ? TAB! : byte === SMALL_N ? LINE_FEED! : byte;
        out[to++] = byte;
      }
      if (encode) to = start + encode(out.toString('latin1', start, to)).copy(out, start);
      out.writeInt32BE(to - start, start - 4);
    }
    out.writeInt32BE(to - row - 1, row + 1);
  }
  return out.subarray(0, to);
}
