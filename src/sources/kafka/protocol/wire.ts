// Kafka's "flexible" encoding: big-endian integers, lengths as an unsigned varint one too high (0 is null),
// and a list of tagged fields at the end of every struct.

export const NO_TOPIC_ID = 'AAAAAAAAAAAAAAAAAAAAAA';

export const NO_TAGS = Buffer.of(0);
export const NULL = Buffer.of(0);

export function int8(value: number): Buffer {
  return Buffer.of(value);
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export function int64(value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(value));
  return bytes;
}

/** Kafka prints a UUID in URL-safe base64. */
export function uuid(id: string): Buffer {
  return Buffer.from(id, 'base64url');
}

export function bytes(content: Buffer): Buffer {
  return Buffer.concat([length(content.length), content]);
}

export function string(text: string): Buffer {
  return bytes(Buffer.from(text));
}

export function array(items: Buffer[]): Buffer {
  return Buffer.concat([length(items.length), ...items]);
}

export function struct(...fields: Buffer[]): Buffer {
  return Buffer.concat([...fields, NO_TAGS]);
}

/** kafkajs writes the header up to the tags that flexible versions added. */
export function requestBody(...fields: Buffer[]): Buffer {
  return struct(NO_TAGS, ...fields);
}

export function length(count: number): Buffer {
  const bytes: number[] = [];
  let rest = count + 1;
  for (; rest >= 0x80; rest >>>= 7) bytes.push(rest | 0x80);
  return Buffer.of(...bytes, rest);
}

/** Reads a response. Anything past its end throws. */
export class WireReader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.tags();
  }

  /** Returns where the skipped bytes start. */
  skip(count: number): number {
    if (count > this.#bytes.length - this.#at) throw new Error("the broker's response is cut short");
    this.#at += count;
    return this.#at - count;
  }

  boolean(): boolean {
    return this.#bytes[this.skip(1)] !== 0;
  }

  int16(): number {
    return this.#bytes.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.#bytes.readInt32BE(this.skip(4));
  }

  int64(): bigint {
    return this.#bytes.readBigInt64BE(this.skip(8));
  }

  uuid(): string {
    return this.#bytes.toString('base64url', this.skip(16), this.#at);
  }

  /** Null reads as empty, here and in `string` and `array`. */
  bytes(): Buffer {
    return this.#bytes.subarray(this.skip(this.#length()), this.#at);
  }

  string(): string {
    return this.bytes().toString();
  }

  array<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let left = this.#length(); left > 0; left--) items.push(readItem());
    return items;
  }

  structs<T>(readFields: () => T): T[] {
    return this.array(() => {
      const fields = readFields();
      this.tags();
      return fields;
    });
  }

  /** The tagged fields that end a struct, by their numbers. Most structs have none. */
  tags(): Map<number, Buffer> | undefined {
    let tags: Map<number, Buffer> | undefined;
    for (let left = this.#varint(); left > 0; left--) {
      const tag = this.#varint();
      (tags ??= new Map()).set(tag, this.#bytes.subarray(this.skip(this.#varint()), this.#at));
    }
    return tags;
  }

  #length(): number {
    return Math.max(this.#varint() - 1, 0);
  }

  #varint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 35; scale *= 0x80) {
      const byte = this.#bytes[this.skip(1)]!;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new Error("the broker's response has a length of more than five bytes");
  }
}
