import { isUtf8 } from 'node:buffer';
import { Rejection } from '../../model/rejects.ts';
import type { Field, SqlType } from '../../model/types.ts';

/** A text slot is laid out as DuckDB's string_t: the length, then the text itself if it is this short. */
export const INLINE_BYTES = 12;
const TWO_32 = 2 ** 32;
const MAX_HEAP_BYTES = 256 * 2 ** 20;
const KEPT_HEAP_BYTES = 32 * 2 ** 20;
/** Below this, a loop beats the call into native code. */
const SHORT_COPY_BYTES = 128;

const scratch = new Uint8Array(SHORT_COPY_BYTES);
const scratchView = new DataView(scratch.buffer);

/** Bytes held outside the rows' own slots, shared by a batch's columns. */
export interface Overflow {
  bytes: number;
}

function slotWidth(type: SqlType): number {
  switch (type.kind) {
    case 'struct':
      return 0;
    case 'boolean':
      return 1;
    case 'int':
    case 'float':
    case 'date':
    case 'enum':
      return 4;
    case 'decimal':
      return type.precision <= 4 ? 2 : type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
    case 'string':
    case 'bytes':
    case 'json':
    case 'uuid':
      return 16;
    default:
      return 8;
  }
}

/** Four bytes at a time, the last four overlapping the ones before. Returns whether any is not ASCII. */
function copyShort(source: DataView, start: number, length: number, target: DataView, at: number): boolean {
  let seen = 0;
  if (length < 4) {
    for (let i = 0; i < length; i++) {
      const byte = source.getUint8(start + i);
      target.setUint8(at + i, byte);
      seen |= byte;
    }
  } else {
    const last = length - 4;
    for (let i = 0; i < length; i += 4) {
      const from = i < last ? i : last;
      const word = source.getInt32(start + from, true);
      target.setInt32(at + from, word, true);
      seen |= word;
    }
  }
  return (seen & 0x80808080) !== 0;
}

/** A list holds its element, and a map a list of key and value structs, as in DuckDB. */
function childFields(type: SqlType): Field[] {
  if (type.kind === 'struct') return type.fields;
  if (type.kind === 'list') return [{ name: 'element', type: type.element, nullable: type.elementNullable }];
  if (type.kind !== 'map') return [];
  const fields = [
    { name: 'key', type: type.key, nullable: false },
    { name: 'value', type: type.value, nullable: type.valueNullable },
  ];
  return [{ name: 'key_value', type: { kind: 'struct', fields }, nullable: false }];
}

/**
 * One column's values, in DuckDB's memory layout. Slots start as zero and NULL, so a row pays only
 * for the columns that it fills. One class serves every type, which keeps generated code monomorphic.
 */
export class Column {
  readonly name: string;
  readonly type: SqlType;
  /** False where no row can be NULL; `valid` is then unused. */
  readonly tracksNulls: boolean;
  readonly width: number;
  readonly children: Column[];
  /** An enum's slot is an index into these. */
  readonly symbols: string[];
  /** One bit for each row. */
  valid = new Uint8Array(0);
  bytes = new Uint8Array(0);
  i32 = new Int32Array(0);
  f64 = new Float64Array(0);
  view = new DataView(this.bytes.buffer);
  /** Text too long for its slot, which then holds a four-byte prefix and the offset in here. */
  heap = Buffer.alloc(0);
  capacity = 0;
  private heapView = new DataView(this.heap.buffer);
  private heapSize = 0;
  private elementCount = 0;
  private readonly codes: Map<string, number>;
  private readonly overflow: Overflow;

  constructor(field: Field, overflow: Overflow, underNull = false) {
    const { type } = field;
    this.name = field.name;
    this.type = type;
    this.tracksNulls = field.nullable || underNull;
    this.width = slotWidth(type);
    this.overflow = overflow;
    this.symbols = type.kind === 'enum' ? [...type.symbols] : [];
    this.codes = new Map(this.symbols.map((symbol, code) => [symbol, code]));
    const childrenUnderNull = type.kind === 'struct' && this.tracksNulls;
    this.children = childFields(type).map((child) => new Column(child, overflow, childrenUnderNull));
  }

  /** The children that have a slot for each of this column's rows. */
  private get members(): Column[] {
    return this.type.kind === 'struct' ? this.children : [];
  }

  get rowBytes(): number {
    return this.members.reduce((sum, member) => sum + member.rowBytes, this.width + 1 / 8);
  }

  /** `capacity` is a multiple of 64. */
  grow(capacity: number): void {
    const [valid, bytes] = [this.valid, this.bytes];
    this.valid = new Uint8Array(capacity / 8);
    this.valid.set(valid);
    this.bytes = new Uint8Array(capacity * this.width);
    this.bytes.set(bytes);
    this.i32 = new Int32Array(this.bytes.buffer);
    this.f64 = new Float64Array(this.bytes.buffer);
    this.view = new DataView(this.bytes.buffer);
    this.capacity = capacity;
    for (const member of this.members) member.grow(capacity);
  }

  /** Makes these rows zero and NULL again. What they left in heaps and lists is never referred to. */
  erase(from: number, to: number): void {
    this.bytes.fill(0, from * this.width, to * this.width);
    this.valid[from >> 3]! &= (1 << (from & 7)) - 1;
    this.valid.fill(0, (from >> 3) + 1, (to >> 3) + 1);
    for (const member of this.members) member.erase(from, to);
  }

  /** Forgets what lies outside the slots, once every row is erased. */
  release(): void {
    this.heapSize = 0;
    if (this.heap.length > KEPT_HEAP_BYTES) this.resizeHeap(0, 0);
    if (this.elementCount > 0) this.children[0]!.erase(0, this.elementCount);
    this.elementCount = 0;
    for (const child of this.children) child.release();
  }

  setValid(row: number): void {
    this.valid[row >> 3]! |= 1 << (row & 7);
  }

  isValid(row: number): boolean {
    return !this.tracksNulls || (this.valid[row >> 3]! & (1 << (row & 7))) !== 0;
  }

  /** A safe integer, without the cost of a BigInt. */
  setSafeLong(row: number, value: number): void {
    const high = Math.floor(value / TWO_32);
    this.i32[row * 2] = value - high * TWO_32;
    this.i32[row * 2 + 1] = high;
  }

  setLong(row: number, value: number | bigint): void {
    if (typeof value === 'number') this.setSafeLong(row, value);
    else this.view.setBigInt64(row * 8, value, true);
  }

  /** Adds the symbol if it is new, so an enum column also serves as a dictionary. */
  codeOf(symbol: string): number {
    let code = this.codes.get(symbol);
    if (code === undefined) {
      code = this.symbols.push(symbol) - 1;
      this.codes.set(symbol, code);
    }
    return code;
  }

  /** Returns false if the bytes are sure to be ASCII. */
  setBytes(row: number, source: DataView, start: number, length: number): boolean {
    const { i32 } = this;
    i32[row * 4] = length;
    if (length <= INLINE_BYTES) return copyShort(source, start, length, this.view, row * 16 + 4);
    const at = this.allocate(length);
    i32[row * 4 + 1] = source.getInt32(start, true);
    i32[row * 4 + 2] = at;
    if (length <= SHORT_COPY_BYTES) return copyShort(source, start, length, this.heapView, at);
    this.heap.set(new Uint8Array(source.buffer, source.byteOffset + start, length), at);
    return true;
  }

  /** Copies UTF-8 without making a string. Returns false, and leaves the heap clean, if it is not valid. */
  setUtf8(row: number, source: DataView, start: number, length: number): boolean {
    if (!this.setBytes(row, source, start, length) || isUtf8(this.bytesAt(row))) return true;
    if (length > INLINE_BYTES) this.heapSize -= length;
    return false;
  }

  setString(row: number, text: string): void {
    const { length } = text;
    let ascii = length <= SHORT_COPY_BYTES;
    for (let i = 0; ascii && i < length; i++) ascii = (scratch[i] = text.charCodeAt(i)) < 128;
    if (ascii) this.setBytes(row, scratchView, 0, length);
    else this.setBlob(row, Buffer.from(text));
  }

  setBlob(row: number, bytes: Uint8Array): void {
    this.setBytes(row, new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0, bytes.length);
  }

  bytesAt(row: number): Uint8Array {
    const length = this.i32[row * 4]!;
    const start = length <= INLINE_BYTES ? row * 16 + 4 : this.i32[row * 4 + 2]!;
    return (length <= INLINE_BYTES ? this.bytes : this.heap).subarray(start, start + length);
  }

  /** Gives a list or a map `count` rows of its child, and returns the first. */
  setElements(row: number, count: number): number {
    const element = this.children[0]!;
    const first = this.elementCount;
    this.charge(count * element.rowBytes);
    if (first + count > element.capacity) element.grow(Math.ceil(((first + count) * 2) / 64) * 64);
    this.elementCount += count;
    this.i32[row * 2] = first;
    this.i32[row * 2 + 1] = count;
    return first;
  }

  private allocate(length: number): number {
    this.charge(length);
    const at = this.heapSize;
    this.heapSize += length;
    if (this.heapSize > this.heap.length) this.resizeHeap(Math.max(4096, this.heapSize * 2), at);
    return at;
  }

  private resizeHeap(size: number, keptBytes: number): void {
    const heap = Buffer.allocUnsafeSlow(size);
    this.heap.copy(heap, 0, 0, keptBytes);
    this.heap = heap;
    this.heapView = new DataView(heap.buffer);
  }

  // A batch is written out long before this, so only one message's rows can get here.
  private charge(bytes: number): void {
    if ((this.overflow.bytes += bytes) > MAX_HEAP_BYTES) {
      throw new Rejection('too_large', `the message makes more than ${MAX_HEAP_BYTES / 2 ** 20} MiB of rows`);
    }
  }
}
