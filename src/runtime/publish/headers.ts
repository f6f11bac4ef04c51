// The headers by which a published record names its table and its origin.
import { GrowingBytes } from '../../base/growing-bytes.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import type { Stream } from '../../model/message.ts';

export const HEADERS = {
  table: 'eventfold.table',
  source: 'eventfold.source',
  partition: 'eventfold.partition',
  index: 'eventfold.index',
  offset: 'eventfold.offset',
};

/** A table's name, and the start of its UUID, which tells it from an earlier table of that name. */
export const tableHeaderOf = ({ name, metadata }: IcebergTable): string =>
  `${name}@${metadata['table-uuid'].slice(0, 8)}`;

/** A number in a header. It can be overwritten with another that is as long, and differs only in its last three digits. */
class Digits {
  readonly #count: number;
  readonly #base: number;
  readonly #least: number;
  readonly #bound: number;
  readonly #end: number;

  constructor(number: number, end: number) {
    this.#count = Math.min(String(number).length, 3);
    this.#base = number - (number % 1000);
    this.#least = Math.max(this.#base, this.#count > 1 ? 10 ** (this.#count - 1) : 0);
    this.#bound = this.#base + 10 ** this.#count;
    this.#end = end;
  }

  /** Returns false if the number does not fit. */
  set(bytes: Buffer, number: number): boolean {
    if (number < this.#least || number >= this.#bound) return false;
    for (
      let place = 1, rest = (number - this.#base) | 0;
      place <= this.#count;
      place++, rest = (rest / 10) | 0
    )
      bytes[this.#end - place] = 48 + (rest % 10);
    return true;
  }
}

/** Encodes the headers of one stream's records. They differ in a few digits, so most are the last with those changed. */
export class HeaderEncoder {
  readonly #out = new GrowingBytes();
  readonly #fixed: string[];
  #last: { bytes: Buffer; index: Digits; offset: Digits } | undefined;

  constructor(table: string, { name, partition }: Stream) {
    this.#fixed = [HEADERS.table, table, HEADERS.source, name, HEADERS.partition, String(partition)];
  }

  /** The bytes hold until the next call. */
  encode(offset: number, index: number): Buffer {
    const last = this.#last;
    if (last?.index.set(last.bytes, index) && last.offset.set(last.bytes, offset)) return last.bytes;
    this.#out.length = 0;
    this.#out.zigzag(Object.keys(HEADERS).length);
    const indexEnd = this.#put(...this.#fixed, HEADERS.index, String(index));
    const offsetEnd = this.#put(HEADERS.offset, String(offset));
    const bytes = this.#out.written;
    this.#last = { bytes, index: new Digits(index, indexEnd), offset: new Digits(offset, offsetEnd) };
    return bytes;
  }

  #put(...texts: string[]): number {
    for (const bytes of texts.map((text) => Buffer.from(text))) {
      this.#out.zigzag(bytes.length);
      this.#out.put(bytes);
    }
    return this.#out.length;
  }
}
