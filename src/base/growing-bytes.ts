export const viewOf = ({ buffer, byteOffset, length }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, length);

/** A buffer that is written from its start, with the variable-length integers that Avro and Kafka share. */
export class GrowingBytes {
  bytes = Buffer.allocUnsafe(4096);
  view = viewOf(this.bytes);
  length = 0;

  /** Makes room for so many more bytes. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + count));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = viewOf(larger);
  }

  put(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** For short pieces of a larger buffer, of which `put` would need a subarray. */
  copy(from: DataView, start: number, end: number): void {
    this.reserve(end - start);
    const { view } = this;
    let to = this.length;
    let at = start;
    for (; at + 4 <= end; at += 4, to += 4) view.setInt32(to, from.getInt32(at, true), true);
    while (at < end) view.setUint8(to++, from.getUint8(at++));
    this.length = to;
  }

  /** For a 32-bit integer. */
  zigzag(value: number): void {
    if (value >>> 6 === 0 && this.length < this.bytes.length) this.bytes[this.length++] = value << 1;
    else this.zigzag64(value, value >> 31);
  }

  zigzag64(lowBits: number, highBits: number): void {
    this.reserve(10);
    const sign = highBits >> 31;
    let low = ((lowBits << 1) ^ sign) >>> 0;
    let high = (((highBits << 1) | (lowBits >>> 31)) ^ sign) >>> 0;
    for (; high > 0 || low > 0x7f; high >>>= 7) {
      this.bytes[this.length++] = low | 0x80;
      low = ((low >>> 7) | (high << 25)) >>> 0;
    }
    this.bytes[this.length++] = low;
  }

  /** What has been written. It is overwritten if the buffer is used again. */
  get written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

export function zigzagSize(value: number): number {
  return ((38 - Math.clz32(((value << 1) ^ (value >> 31)) | 1)) / 7) | 0;
}
