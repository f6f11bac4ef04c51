// The framing of PostgreSQL's protocol, version 3.
import type { Socket } from 'node:net';

/** The client has sent what is not the protocol, or has left. */
export class BrokenStream extends Error {}

export function int16(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(2);
  bytes.writeUInt16BE(value & 0xffff);
  return bytes;
}

export function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** A message to the client. A string is ended by a zero byte, and so cannot hold one. */
export function message(type: string, ...parts: (string | Buffer)[]): Buffer {
  const body = Buffer.concat(
    parts.map((part) => (typeof part === 'string' ? Buffer.from(`${part.replaceAll('\0', ' ')}\0`) : part)),
  );
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

/** Reads the fields of one message in order. */
export class Fields {
  readonly #body: Buffer;
  #at = 0;

  constructor(body: Buffer) {
    this.#body = body;
  }

  bytes(count = this.#body.length - this.#at): Buffer {
    if (count < 0 || this.#at + count > this.#body.length) throw new BrokenStream('a message ends too soon');
    return this.#body.subarray(this.#at, (this.#at += count));
  }

  int16(): number {
    return this.bytes(2).readUInt16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  string(): string {
    const text = this.bytes(this.#body.indexOf(0, this.#at) - this.#at).toString();
    this.#at++;
    return text;
  }

  /** Bytes after their length, which is -1 for NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length);
  }

  /** Items after their count. */
  list<T>(read: () => T): T[] {
    return Array.from({ length: this.int16() }, read);
  }
}

const FLUSH_BYTES = 64 * 1024;

/** One client's socket. It is read only as fast as its messages are handled, and written only as fast as the client reads. */
export class Wire {
  readonly #socket: Socket;
  readonly #stallMs: number;
  #unsent: Buffer[] = [];
  #unsentBytes = 0;
  #isClosed = false;
  #wake = (): void => {};

  constructor(socket: Socket, stallMs: number) {
    this.#socket = socket;
    this.#stallMs = stallMs;
    // A new listener is told at once of what is buffered, so one for each wait would spin on half a message.
    for (const event of ['readable', 'drain', 'close']) socket.on(event, () => this.#wake());
  }

  async #take(count: number): Promise<Buffer> {
    for (;;) {
      const bytes = count === 0 ? Buffer.alloc(0) : (this.#socket.read(count) as Buffer | null);
      if (bytes?.length === count) return bytes;
      if (bytes) throw new BrokenStream('the client has left');
      await this.#change();
    }
  }

  async #change(): Promise<void> {
    if (this.#socket.destroyed || this.#isClosed) throw new BrokenStream('the client has left');
    await new Promise<void>((resolve) => (this.#wake = resolve));
  }

  /** The first messages of a connection have no type. */
  async readBody(maxBytes: number): Promise<Fields> {
    const length = (await this.#take(4)).readInt32BE() - 4;
    if (length < 0 || length > maxBytes)
      throw new BrokenStream(`a message is larger than the limit of ${maxBytes} bytes`);
    return new Fields(await this.#take(length));
  }

  async read(maxBytes: number): Promise<{ type: string; fields: Fields }> {
    const type = (await this.#take(1)).toString('latin1');
    return { type, fields: await this.readBody(maxBytes) };
  }

  /** The messages wait for `flush`, unless there are many. */
  async send(...messages: Buffer[]): Promise<void> {
    for (const each of messages) this.#unsentBytes += each.length;
    this.#unsent.push(...messages);
    if (this.#unsentBytes >= FLUSH_BYTES) await this.flush();
  }

  async flush(): Promise<void> {
    const bytes = Buffer.concat(this.#unsent);
    this.#unsent = [];
    this.#unsentBytes = 0;
    if (this.#socket.write(bytes)) return;
    const stalled = Number.isFinite(this.#stallMs)
      ? setTimeout(() => this.#socket.resetAndDestroy(), this.#stallMs)
      : undefined;
    try {
      do await this.#change();
      while (!this.#socket.writable || this.#socket.writableNeedDrain);
    } finally {
      clearTimeout(stalled);
    }
  }

  /** Sends what the socket takes at once, and closes it. */
  close(last?: Buffer): void {
    if (this.#socket.destroyed || this.#isClosed) return;
    this.#isClosed = true;
    this.#socket.write(Buffer.concat([...this.#unsent, ...(last ? [last] : [])]));
    // Closing with unread input would reset the connection, and the client might lose the reason.
    this.#socket.end().removeAllListeners('readable').resume();
    setTimeout(() => this.#socket.destroy(), 1000).unref();
  }
}
