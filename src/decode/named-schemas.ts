// Finds the registry's schemas that a message names, for the archive. It does so whether or not any mapping reads the
// key or the value, since a later mapping may.
import { bufferOf } from '../base/buffer.ts';
import { getOrCompute } from '../base/collections.ts';
import { BINARY_KEYS, type Source } from '../model/plan.ts';
import { Rejection, orRejection } from '../model/rejects.ts';
import type { SchemaId } from '../schemas/registry/ids.ts';
import type { CurrentMessage } from './current-message.ts';
import type { Body } from './format.ts';
import type { MessagePart } from './framing.ts';
import { PayloadOpener } from './payload/opener.ts';
import { typeNamesOf } from './type-names.ts';
import { hasSchemaHeader, isLikelyId, namedSchemaId } from './unframe.ts';
import { NO_REGISTRY } from './writer-schemas.ts';

const MAX_JOINED = 1000;

/** Both methods give a schema's `registered` text, or undefined if there is none. They throw SchemaNeeded. */
export class NamedSchemas {
  readonly #source: Source;
  /** The length of a key that is a binary number, and so only looks framed. */
  readonly #binaryKeyBytes: number | undefined;
  /** One object serves every message, which saves an allocation. */
  readonly #body: Body = { bytes: Buffer.alloc(0), start: 0, end: 0 };
  /** Set if a payload may be framed. */
  readonly #opener: PayloadOpener | undefined;
  /** The texts of an envelope's schema together with those of its payloads, by their ids. */
  readonly #joined = new Map<string | undefined, Map<string, string>>();
  #hasSeenGuid = false;

  constructor(source: Source) {
    this.#source = source;
    this.#opener = source.payload ? new PayloadOpener(source, typeNamesOf(source)) : undefined;
    this.#binaryKeyBytes = source.keyIsBinary ? BINARY_KEYS[source.key!.kind]!.byteCount : undefined;
  }

  ofValue(message: CurrentMessage): string | undefined {
    const { bytes, valueStart, valueEnd } = message.cursor;
    if (valueStart < 0) return undefined;
    const isFramed = this.#source.format === undefined;
    const id = isFramed ? this.#idOf(message, 'value', bytes, valueStart, valueEnd) : undefined;
    if (typeof id === 'string') this.#hasSeenGuid = true;
    const own = textOf(message, id);
    return this.#opener && message.schemas !== NO_REGISTRY
      ? this.#withPayloads(own, message, this.#opener)
      : own;
  }

  #withPayloads(own: string | undefined, message: CurrentMessage, opener: PayloadOpener): string | undefined {
    const opened = orRejection(() => opener.open(message));
    const ids = opened instanceof Rejection ? [] : opened.schemaIds;
    if (ids.length === 0) return own;
    const key = ids.join();
    const byIds = getOrCompute(this.#joined, own, () => new Map<string, string>());
    if (byIds.size >= MAX_JOINED) byIds.clear();
    return getOrCompute(byIds, key, () => {
      const payloads = ids.map((id) => JSON.parse(textOf(message, id)!) as unknown);
      return JSON.stringify({ ...(JSON.parse(own ?? '{}') as object), payloads });
    });
  }

  ofKey(message: CurrentMessage): string | undefined {
    const { cursor } = message;
    const { key: type, bare } = this.#source;
    if (type?.kind === 'bytes' || bare?.key) return undefined;
    let { bytes, keyStart = -1, keyEnd = -1 } = cursor;
    const key = cursor.keyStart === undefined && cursor.key();
    if (key) [bytes, keyStart, keyEnd] = [bufferOf(key), 0, key.length];
    if (keyStart < 0) return undefined;
    const id = this.#idOf(message, 'key', bytes, keyStart, keyEnd);
    if (id === undefined) return undefined;
    // A binary key, such as a hash, may look like a prefix, and each such key would cost a call to the registry.
    const isLikely = typeof id === 'string' ? this.#hasSeenGuid || type !== undefined : isLikelyId(id);
    const isPrefixed = isLikely && keyEnd - keyStart !== this.#binaryKeyBytes;
    return isPrefixed || hasSchemaHeader(cursor, 'key') ? textOf(message, id) : undefined;
  }

  #idOf(
    { cursor, schemas }: CurrentMessage,
    part: MessagePart,
    bytes: Buffer,
    start: number,
    end: number,
  ): SchemaId | undefined {
    if (schemas === NO_REGISTRY) return undefined;
    const body = this.#body;
    if (body.bytes !== bytes) body.bytes = bytes;
    body.start = start;
    body.end = end;
    try {
      return namedSchemaId(body, cursor, part);
    } catch (error) {
      if (error instanceof Rejection) return undefined;
      throw error;
    }
  }
}

function textOf({ schemas }: CurrentMessage, id: SchemaId | undefined): string | undefined {
  try {
    return id === undefined ? undefined : schemas.get(id).registered;
  } catch (error) {
    if (error instanceof Rejection) return undefined;
    throw error;
  }
}
