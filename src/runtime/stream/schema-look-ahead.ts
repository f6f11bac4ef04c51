// Decoding stops for each schema id that it has not met, until the registry has answered. That is right for a topic's
// few schemas. But thousands of stray ids, asked for one by one, would hold up the messages behind them for minutes.
import { bufferOf } from '../../base/buffer.ts';
import { type MessagePart, SchemaNeeded, type WriterSchemas } from '../../decode/framing.ts';
import { namedSchemaId } from '../../decode/unframe.ts';
import type { MessageCursor, Segment } from '../../model/message.ts';
import { Rejection } from '../../model/rejects.ts';
import type { SchemaId } from '../../schemas/registry/ids.ts';
import { UnreadableBatch } from '../../sources/kafka/log/batch.ts';

/** Looking ahead decompresses a fetch a second time, which is worth it only after this many ids. */
const LOADS_BEFORE_LOOKING = 8;
/** The ids of one look are few enough to be used before the registry's answers expire. */
const IDS_IN_A_LOOK = 256;
const REQUESTS_AT_ONCE = 32;

function idIn(cursor: MessageCursor, part: MessagePart): SchemaId | undefined {
  const { bytes, valueStart: start, valueEnd: end } = cursor;
  try {
    if (part === 'value') return start < 0 ? undefined : namedSchemaId({ bytes, start, end }, cursor, part);
    const key = cursor.key();
    return key ? namedSchemaId({ bytes: bufferOf(key), start: 0, end: key.length }, cursor, part) : undefined;
  } catch (error) {
    if (error instanceof Rejection) return undefined;
    throw error;
  }
}

/** The ids that the values name and those that the keys name, each in the order in which decoding meets them. */
function idsIn(slices: Iterable<Segment>[]): SchemaId[][] {
  const found = { value: new Set<SchemaId | undefined>(), key: new Set<SchemaId | undefined>() };
  try {
    for (const segments of slices) {
      for (const { messages } of segments) {
        while (messages.next()) {
          found.value.add(idIn(messages, 'value'));
          found.key.add(idIn(messages, 'key'));
        }
      }
    }
  } catch (error) {
    // Decoding stops at the same batch, and reports it.
    if (!(error instanceof UnreadableBatch)) throw error;
  }
  return [found.value, found.key].map((ids) => [...ids].filter((id) => id !== undefined));
}

/** Where a fetch names many schemas, loads those that come next together with the one that is needed now. */
export class SchemaLookAhead implements WriterSchemas {
  readonly get: WriterSchemas['get'];
  readonly #schemas: WriterSchemas;
  #slices: Iterable<Segment>[] = [];
  #ids: SchemaId[][] | undefined;
  #loads = 0;

  constructor(schemas: WriterSchemas) {
    this.#schemas = schemas;
    this.get = schemas.get.bind(schemas);
  }

  /** Takes the segments that are about to be decoded, and none once they have been. They are iterated a second time. */
  lookAt(slices: Iterable<Segment>[]): void {
    this.#slices = slices;
    this.#ids = undefined;
    this.#loads = 0;
  }

  async load(id: SchemaId): Promise<void> {
    if (++this.#loads <= LOADS_BEFORE_LOOKING) return this.#schemas.load(id);
    // A key that nothing reads may only look framed, so keys' ids are loaded only if one of them is needed.
    const ids = (this.#ids ??= idsIn(this.#slices)).find((each) => each.includes(id)) ?? [id];
    const from = ids.indexOf(id);
    const waiting = ids.slice(from, from + IDS_IN_A_LOOK).filter((each) => this.#isNeeded(each));
    const loadWaiting = async (): Promise<void> => {
      for (let next; (next = waiting.shift()) !== undefined;) {
        // If a later id is needed after all, its own load reports the failure.
        await this.#schemas.load(next).catch((error: unknown) => {
          waiting.length = 0;
          if (next === id) throw error;
        });
      }
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, loadWaiting));
  }

  #isNeeded(id: SchemaId): boolean {
    try {
      this.get(id);
      return false;
    } catch (error) {
      return error instanceof SchemaNeeded;
    }
  }
}
