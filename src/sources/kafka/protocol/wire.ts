// Kafka's encodings. Integers are big-endian. In "flexible" versions a length is an unsigned varint one too high (0 is null),
// and every struct ends with a list of tagged fields. In earlier ones a length is an integer (-1 is null).

export const NO_TOPIC_ID = 'AAAAAAAAAAAAAAAAAAAAAA';

const NO_TAGS = Buffer.of(0);

export function int8(value: number): Buffer {
  return Buffer.of(value);
}

export function int16(value: number): Buffer {
  return int32(value).subarray(2);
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

function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 0x80; rest >>>= 7) bytes.push(rest | 0x80);
  return Buffer.of(...bytes, rest);
}

/** Writes the fields whose form depends on the request's version. Undefined is null. */
export class Encoding {
  readonly #isFlexible: boolean;

  constructor(isFlexible: boolean) {
    this.#isFlexible = isFlexible;
  }

  #sized(length: number | undefined, content: Buffer[], fixed = int32): Buffer {
    return Buffer.concat([this.#isFlexible ? varint((length ?? -1) + 1) : fixed(length ?? -1), ...content]);
  }

  bytes(content: Buffer): Buffer {
    return this.#sized(content.length, [content]);
  }

  string(text: string | undefined): Buffer {
    return this.#sized(
      text === undefined ? undefined : Buffer.byteLength(text),
      [Buffer.from(text ?? '')],
      int16,
    );
  }

  array(items: Buffer[] | undefined): Buffer {
    return this.#sized(items?.length, items ?? []);
  }

  struct(...fields: Buffer[]): Buffer {
    return Buffer.concat(this.#isFlexible ? [...fields, NO_TAGS] : fields);
  }

  /** kafkajs writes the header up to the tags that flexible versions added. */
  body(...fields: Buffer[]): Buffer {
    return this.#isFlexible ? this.struct(NO_TAGS, ...fields) : this.struct(...fields);
  }

  reader(response: Buffer): WireReader {
    return new WireReader(response, this.#isFlexible);
  }
}

/** Reads a response. Anything past its end throws. */
export class WireReader {
  readonly #bytes: Buffer;
  readonly #isFlexible: boolean;
  #at = 0;

  constructor(bytes: Buffer, isFlexible = true) {
    this.#isFlexible = isFlexible;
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
    return this.#bytes.toString(
      'utf8',
      this.skip(this.#isFlexible ? this.#length() : Math.max(this.int16(), 0)),
      this.#at,
    );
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
    for (let left = this.#isFlexible ? this.#varint() : 0; left > 0; left--) {
      const tag = this.#varint();
      (tags ??= new Map()).set(tag, this.#bytes.subarray(this.skip(this.#varint()), this.#at));
    }
    return tags;
  }

  #length(): number {
    return Math.max(this.#isFlexible ? this.#varint() - 1 : this.int32(), 0);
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
