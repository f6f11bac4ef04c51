import type { EventType, Table } from '../model/plan.ts';
import { Rejection } from '../model/rejects.ts';
import type { CurrentMessage } from './current-message.ts';
import {
  NO_NEW_FIELDS,
  type BodyDecoder,
  type DecoderContext,
  type Writer,
  type DecodedEvent,
} from './format.ts';
import type { BareWriters } from './formats.ts';
import { MAX_MESSAGE_BYTES, tooLarge } from './mismatch.ts';
import { insidePayload, PayloadDecoder } from './payload/decoder.ts';
import { typeByExpr } from './type-by.ts';
import { mappingFinder, typeNamesOf } from './type-names.ts';
import { framingAdvice } from './unframe.ts';

export interface DecoderOptions extends Pick<DecoderContext, 'source' | 'batch' | 'givenType'> {
  table: Table;
  /** The messages of such a type are only told from the others, and give no rows. */
  passesOver?: ((type: EventType | undefined) => boolean) | undefined;
}

/** Takes one source's messages into one table's batch. Code is generated when a type or schema is first met. */
export class TableDecoder {
  readonly #context: DecoderContext;
  readonly #decoders = new Map<Writer, BodyDecoder>();
  readonly #payloads: PayloadDecoder | undefined;
  readonly #passesOver: DecoderOptions['passesOver'];
  /** The decoder of the last message. Undefined if that was rejected before its writer was known. */
  #last: Pick<BodyDecoder, 'type' | 'newFields'> | undefined;

  constructor({ source: declared, table, batch, givenType: given, passesOver }: DecoderOptions) {
    const source = declared.payload ? insidePayload(declared) : declared;
    const givenType = given && declared.payload ? source.types[declared.types.indexOf(given)] : given;
    const mappingOf = mappingFinder(table, source);
    const names = typeNamesOf(source);
    const { typeBy } = source;
    // A TYPE BY that reads fields applies only to bodies that can be read before their type is known.
    const readsOnlyMeta = typeBy.kind === 'expr' && typeBy.fields.length === 0;
    const typeByMeta = readsOnlyMeta ? typeByExpr(typeBy, names) : undefined;
    this.#context = {
      source,
      names,
      batch,
      givenType,
      // A list may hold such a type beside others, and then needs its rows too.
      mappingOf: (type) => (passesOver?.(type) && !source.payload ? undefined : mappingOf(type)),
      typeOutsideBody: (meta) => givenType ?? typeByMeta?.(undefined, meta),
    };
    this.#payloads = declared.payload && new PayloadDecoder(declared, this.#context);
    this.#passesOver = passesOver;
  }

  /** The last message's type, if decoding came far enough to know it. */
  get type(): EventType | undefined {
    return this.#last?.type;
  }

  /** The paths that the last message has and its type does not declare. */
  get newFields(): readonly string[] {
    return this.#last?.newFields ?? NO_NEW_FIELDS;
  }

  /** The events of the last message, if it held a list of them. */
  get events(): readonly DecodedEvent[] | undefined {
    return this.#last && this.#payloads?.events;
  }

  /** Adds the message's rows, which are none if it is ignored. Throws a Rejection, or SchemaNeeded. */
  decode(current: CurrentMessage): void {
    this.#last = undefined;
    if (current.cursor.valueEnd - current.cursor.valueStart > MAX_MESSAGE_BYTES) tooLarge('the message');
    const message = this.#context.source.readsDumps ? current.undumped() : current;
    if (!message) return;
    if (this.#payloads) this.#decodePayloads(message, this.#payloads);
    else if (message.bare) this.#decodeBare(message, message.bare);
    else this.#decoderFor(message.open()).decode(message);
  }

  #decodePayloads(message: CurrentMessage, payloads: PayloadDecoder): void {
    const { batch } = this.#context;
    const firstRow = batch.rowCount;
    this.#last = payloads;
    payloads.decode(message);
    if (this.#passesOver?.(payloads.type)) batch.truncate(firstRow);
  }

  #decodeBare(message: CurrentMessage, writers: BareWriters): void {
    const knownType = this.#context.typeOutsideBody(message);
    try {
      message.writer = writers.ofValue(knownType);
      this.#decoderFor(message.writer).decode(message, knownType);
    } catch (error) {
      if (!(error instanceof Rejection && error.reason === 'undecodable')) throw error;
      const advice = framingAdvice(message);
      throw advice ? new Rejection('undecodable', `${error.message}; ${advice}`) : error;
    }
  }

  #decoderFor(writer: Writer): BodyDecoder {
    let decoder = this.#decoders.get(writer);
    if (!decoder) this.#decoders.set(writer, (decoder = writer.decoder(this.#context)));
    return (this.#last = decoder);
  }
}
