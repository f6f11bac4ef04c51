// Takes the events inside a message into a table's batch. Each is decoded as a message of its format would be, and the
// envelope supplies the fields that are its own.
import { getOrCompute } from '../../base/collections.ts';
import { Program } from '../../compiler/emit/program.ts';
import type { EventType, Source } from '../../model/plan.ts';
import { payloadFields, readsAcross } from '../../model/payload.ts';
import { Rejection } from '../../model/rejects.ts';
import type { ColumnBuffer } from '../../parquet/buffers/column.ts';
import type { CurrentMessage } from '../current-message.ts';
import {
  NO_NEW_FIELDS,
  type BodyDecoder,
  type DecodedEvent,
  type DecoderContext,
  type Writer,
} from '../format.ts';
import { emitRows } from '../row-code.ts';
import { inLayer } from './envelope.ts';
import type { PayloadEvent } from './event.ts';
import { PayloadOpener } from './opener.ts';

/** The source as the decoder of a payload sees it, with the fields that a payload can have. */
export function insidePayload(source: Source): Source {
  return {
    ...source,
    types: source.types.map((type) => ({ ...type, fields: payloadFields(type, source), envelopeFields: [] })),
  };
}

export class PayloadDecoder {
  /** The type of all the last message's events. Undefined if they have several. */
  type: EventType | undefined;
  newFields = NO_NEW_FIELDS;
  /** The events of the last message, if it was a list. */
  events: DecodedEvent[] | undefined;
  readonly #context: DecoderContext;
  readonly #opener: PayloadOpener;
  readonly #index: ColumnBuffer;
  readonly #decoders = new Map<Writer, BodyDecoder>();
  readonly #withoutPayload = new Map<EventType, (event: PayloadEvent) => void>();

  /** The context is of `insidePayload(source)`. */
  constructor(source: Source, context: DecoderContext) {
    const declared = new Map(source.types.map((type) => [type.fullName, type]));
    this.#context = {
      ...context,
      mappingOf(type) {
        const mapping = context.mappingOf(type);
        return (
          mapping && {
            ...mapping,
            fromEnvelope: readsAcross(declared.get(type.fullName)!, source, mapping.rules),
          }
        );
      },
    };
    this.#opener = new PayloadOpener(context.source, context.names, context.givenType);
    this.#index = context.batch.column('_index');
  }

  /** Throws a Rejection, or SchemaNeeded. One event that fails rejects the message. */
  decode(message: CurrentMessage): void {
    this.type = this.events = undefined;
    this.newFields = NO_NEW_FIELDS;
    const { events, isList } = this.#opener.open(message);
    if (isList) this.#decodeList(events);
    else this.#decodeEvent(events[0]!, undefined);
  }

  /** An event's `_index` is its place in the list. Under UNNEST an event takes a number for each of its elements. */
  #decodeList(events: PayloadEvent[]): void {
    const { batch } = this.#context;
    const decoded: DecodedEvent[] = [];
    let nextIndex = 0;
    try {
      for (const [place, event] of events.entries()) {
        const firstRow = batch.rowCount;
        try {
          this.#decodeEvent(event, place);
        } finally {
          decoded.push({ type: this.type, newFields: this.newFields, rowCount: batch.rowCount - firstRow });
        }
        for (let row = firstRow; row < batch.rowCount; row++) this.#index.i32[row]! += nextIndex;
        nextIndex = batch.rowCount > firstRow ? this.#index.i32[batch.rowCount - 1]! + 1 : nextIndex + 1;
      }
    } finally {
      this.events = decoded;
      this.newFields = NO_NEW_FIELDS;
      if (decoded.some(({ type }) => type !== this.type)) this.type = undefined;
    }
  }

  #decodeEvent(event: PayloadEvent, place: number | undefined): void {
    this.type = undefined;
    this.newFields = NO_NEW_FIELDS;
    const { writer } = event;
    let decoder = writer && this.#decoders.get(writer);
    try {
      if (!writer) return this.#decodeEnvelopeAlone(event);
      if (!decoder) this.#decoders.set(writer, (decoder = writer.decoder(this.#context)));
      decoder.decode(event, event.type);
    } catch (error) {
      // The failure of a rule names its own place.
      const isOfRule =
        error instanceof Rejection &&
        ['no_rule', 'mapping_failed', 'rejected_by_rule'].includes(error.reason);
      throw place === undefined && (isOfRule || !writer)
        ? error
        : inLayer(error, this.#opener.layerName(place));
    } finally {
      if (decoder) {
        this.type = decoder.type;
        this.newFields = decoder.newFields;
      }
    }
  }

  #absence({ absence }: PayloadEvent): string {
    return `${this.#opener.layerName()} is ${absence}`;
  }

  /** With no payload, the rules apply until one reads a field of it. So a deletion can be ignored, or be a row. */
  #decodeEnvelopeAlone(event: PayloadEvent): void {
    const type = this.#opener.typeOutside(event);
    if (!type || type instanceof Rejection)
      throw new Rejection(
        type?.reason ?? 'schema_mismatch',
        this.#absence(event) + (type ? `, and ${type.message}` : ''),
      );
    this.type = type;
    getOrCompute(this.#withoutPayload, type, () => this.#generateWithoutPayload(type))(event);
  }

  #generateWithoutPayload(type: EventType): (event: PayloadEvent) => void {
    const mapping = this.#context.mappingOf(type);
    if (!mapping) return () => {};
    const program = new Program();
    const refuse = program.constant((event: PayloadEvent): never => {
      throw new Rejection('schema_mismatch', `${this.#absence(event)}, and a rule of ${type.name} reads it`);
    });
    const either = mapping.fromEnvelope!.either.map(({ name }) => name);
    const slots = new Map(
      type.fields.map(({ name }) => [name, { value: either.includes(name) ? 'null' : `${refuse}(meta)` }]),
    );
    return program.build(`(meta) => {\n${emitRows(program, mapping, slots, this.#context.batch)}\n}`);
  }
}
