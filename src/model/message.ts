/** A topic's partition, or a file. */
export interface Stream {
  /** The topic's id or the file's identity. */
  id: string;
  /** The topic's or the file's name. */
  name: string;
  partition: number;
}

export function streamKey({ id, partition }: Pick<Stream, 'id' | 'partition'>): string {
  return `${id}/${partition}`;
}

/** How far a stream has been read. `offset` is the next one to read. */
export interface Position {
  stream: Stream;
  offset: number;
  /** The epoch of the Kafka leader that wrote the batch before `offset`, where it is known. */
  leaderEpoch?: number | undefined;
}

export interface Header {
  key: string;
  value: Uint8Array | null;
}

/**
 * A cursor over consecutive messages of one stream. Its members describe the current message and point into the fetched
 * bytes, so that a message costs no allocation. Those bytes may be reused, so copy whatever you keep.
 */
export interface MessageCursor {
  /** Moves to the next message, or at the start to the first. Returns false when there is none. */
  next(): boolean;
  readonly offset: number;
  /** Kafka's timestamp, or -1 if the message has none. */
  readonly timestampMs: number;
  /** Holds the value from `valueStart` to `valueEnd`. */
  readonly bytes: Buffer;
  /** The value's start in `bytes`, or -1 for a tombstone. */
  readonly valueStart: number;
  readonly valueEnd: number;
  readonly headerCount: number;
  /** Where the key is in `bytes`, if the cursor can tell. The start is -1 if there is no key. */
  readonly keyStart?: number;
  readonly keyEnd?: number;
  /** Set for the records of a file, whose one header says how they are read. */
  readonly isFromFile?: boolean;
  /** The time that the archive, or a reject, has for the message. `messageTimeMs` gives any message's time. */
  readonly archivedTimeMs?: number;
  key(): Uint8Array | null;
  headers(): Header[];
  /** The value of the last header of that name, found without allocating the others. */
  lastHeader?(name: Uint8Array): Uint8Array | null;
  /** Gives where each header's name and value are in `bytes`. A value that is null starts at -1. */
  visitHeaders?(
    visit: (keyStart: number, keyEnd: number, valueStart: number, valueEnd: number) => void,
  ): void;
  /** The JSON to decode instead of the value. A reject still stores the value itself. May throw a Rejection. */
  json?(): string | undefined;
}

/** Consecutive messages of one stream, as one fetch or one block of a file gives them. */
export interface Segment {
  stream: Stream;
  /** The offset to read next. Offsets below it that gave no message were aborted, compacted or transaction markers. */
  nextOffset: number;
  /** The epoch of the Kafka leader that wrote these messages. */
  leaderEpoch?: number | undefined;
  /** Set for an aborted batch or a transaction marker, which takes up the offsets from here and has no message. */
  uncommittedFrom?: number | undefined;
  messages: MessageCursor;
}

/** A message that is not part of a fetched segment. */
export interface SingleMessage {
  value: Uint8Array;
  key: () => Uint8Array | null;
  headers: Header[];
  offset: number;
  /** -1 where there is none. */
  timestampMs: number;
  /** The message's time, if it was stored before. */
  archivedTimeMs?: number;
}

/** A cursor that stands at the message. `toJson` converts the record of a CSV or Parquet file. */
export function cursorAt(message: SingleMessage, toJson?: (record: Buffer) => string): MessageCursor {
  const { key, headers, offset, timestampMs, archivedTimeMs } = message;
  const bytes = Buffer.from(message.value.buffer, message.value.byteOffset, message.value.length);
  return {
    next: () => false,
    offset,
    timestampMs,
    archivedTimeMs,
    bytes,
    valueStart: 0,
    valueEnd: bytes.length,
    headerCount: headers.length,
    key,
    headers: () => headers,
    json: () => toJson?.(bytes),
  };
}
