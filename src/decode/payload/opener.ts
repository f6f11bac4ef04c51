// Opens a message under PAYLOAD, layer by layer, until each of its events has a body and a writer.
import { isUtf8 } from 'node:buffer';
import { shown } from '../../compiler/functions/support/failure.ts';
import { spellFieldPath } from '../../compiler/spelling.ts';
import { readsMeta } from '../../model/expr.ts';
import { type EventType, type Source, UNDECLARED } from '../../model/plan.ts';
import { orRejection, Rejection } from '../../model/rejects.ts';
import type { SchemaId } from '../../schemas/registry/ids.ts';
import type { CurrentMessage } from '../current-message.ts';
import type { Body, Writer, Part } from '../format.ts';
import { ownWriters } from '../formats.ts';
import { NO_HEADERS, type WriterSchemas } from '../framing.ts';
import { CONFLUENT_PREFIX_BYTES } from '../framings/confluent.ts';
import { isFingerprint, withFingerprints } from '../framings/single-object.ts';
import { JsonDocument, type JsonView } from '../json/document.ts';
import { documentOf, PLAIN_JSON } from '../json/format.ts';
import { findInJson, itemsOf } from '../json/parts.ts';
import { fromBase64, wellFormed } from '../json/scalars.ts';
import { MAX_MESSAGE_BYTES, tooLarge, unknownType } from '../mismatch.ts';
import { Parts, requireFewEvents } from '../parts.ts';
import { typeByExpr } from '../type-by.ts';
import type { TypeNames } from '../type-names.ts';
import { hasSchemaHeader, isLikelyId, prefixedSchemaId, unframe } from '../unframe.ts';
import { attributesOf, CLOUD_EVENT_DATA } from './cloud-events.ts';
import { EnvelopeReader, inLayer, THE_ENVELOPE, type Envelope } from './envelope.ts';
import { PayloadEvent } from './event.ts';

/** How often JSON may be text inside other JSON, or base64. */
const MAX_LAYERS = 8;
const [LINE_FEED, QUOTE, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('\n"{}[]');

export interface OpenedMessage {
  events: PayloadEvent[];
  /** Whether the events came from a list, or from several lines. */
  isList: boolean;
  /** The registry's schemas that the payloads name. */
  schemaIds: SchemaId[];
  /** How many bytes the framings of the payloads were unpacked to. */
  unpackedBytes: number;
}

/** Where a part lies: in which message and envelope, inside how many layers of text, and how deeply in all. */
interface Place {
  opened: OpenedMessage;
  message: CurrentMessage;
  envelope: Envelope;
  layers: number;
  depth: number;
}

const bodyOf = (bytes: Buffer): Body => ({ bytes, start: 0, end: bytes.length });

const viewed = (view: JsonView): Body => ({
  ...bodyOf(Buffer.alloc(0)),
  document: () => view,
  isConverted: true,
});

function trimmed({ bytes, start, end }: Body): Body {
  if (bytes[start] === 0xef && bytes[start + 1] === 0xbb && bytes[start + 2] === 0xbf) start += 3;
  const isBlank = (byte: number | undefined): boolean =>
    byte === 32 || byte === 10 || byte === 13 || byte === 9;
  while (start < end && isBlank(bytes[start])) start++;
  while (start < end && isBlank(bytes[end - 1])) end--;
  return { bytes, start, end };
}

function hasLineFeed({ bytes, start, end }: Body): boolean {
  if (end === bytes.length) return bytes.indexOf(LINE_FEED!, start) >= 0;
  return bytes.subarray(start, end).includes(LINE_FEED!);
}

/** A binary body may begin with a brace too, but hardly ends with one and is UTF-8 as well. */
function looksLikeJson(body: Body): boolean {
  const { bytes, start } = body;
  if (bytes[start] !== OPEN_BRACE && bytes[start] !== OPEN_BRACKET) return false;
  const last = bytes[trimmed(body).end - 1];
  const isPaired =
    bytes[start] === OPEN_BRACE
      ? last === CLOSE_BRACE
      : bytes[start] === OPEN_BRACKET && last === CLOSE_BRACKET;
  return isPaired && isUtf8(bytes.subarray(start, body.end));
}

export class PayloadOpener {
  readonly #source: Source;
  readonly #path: string[];
  readonly #names: TypeNames;
  readonly #envelopes: EnvelopeReader;
  readonly #ownWriterOf: (type: EventType) => Writer | undefined;
  readonly #givenType: EventType | undefined;
  /** The given type, or the only one of a source with no TYPE BY. */
  readonly #onlyType: EventType | undefined;
  readonly #typeBy: ReturnType<typeof typeByExpr> | undefined;
  /** What TYPE BY makes of each envelope's values. Undefined if it reads metadata too. */
  readonly #typesByValues: (EventType | Rejection)[] | undefined;
  /** The ids that a payload has named which could not have been bare. */
  readonly #framedIds = new Set<SchemaId>();
  #schemas: { of: WriterSchemas; own: WriterSchemas } | undefined;

  constructor(source: Source, names: TypeNames, givenType?: EventType) {
    const { typeBy, types, payload } = source;
    this.#source = source;
    this.#path = payload!.path;
    this.#names = names;
    this.#envelopes = new EnvelopeReader(source);
    this.#ownWriterOf = ownWriters(source);
    this.#givenType = givenType;
    this.#onlyType = givenType ?? (typeBy.kind === 'schema' && types.length === 1 ? types[0] : undefined);
    this.#typeBy = typeBy.kind === 'expr' && !givenType ? typeByExpr(typeBy, names) : undefined;
    this.#typesByValues = typeBy.kind === 'expr' && !readsMeta(typeBy.expr) ? [] : undefined;
  }

  /** What a reject calls the payload, or one event of a list. */
  layerName(index?: number): string {
    const whole = this.#path.length > 0 ? `the payload ${spellFieldPath(this.#path)}` : 'the message';
    return index === undefined ? whole : `event ${index + 1} of ${whole}`;
  }

  /** Throws a Rejection, or SchemaNeeded. */
  open(message: CurrentMessage): OpenedMessage {
    const opened: OpenedMessage = { events: [], isList: false, schemaIds: [], unpackedBytes: 0 };
    let found: { envelope: Envelope; parts: Parts }[];
    try {
      found = this.#payloadsIn(message, opened);
    } catch (error) {
      throw this.#path.length > 0 ? inLayer(error, THE_ENVELOPE) : error;
    }
    try {
      for (const { envelope, parts } of found)
        this.#openParts(parts, { opened, message, envelope, layers: 0, depth: this.#path.length });
    } catch (error) {
      throw inLayer(error, this.layerName(opened.isList ? opened.events.length : undefined));
    }
    return opened;
  }

  /** The type that the envelope and the metadata give an event, or why they give none. */
  typeOutside(event: PayloadEvent): EventType | Rejection | undefined {
    const typeBy = this.#typeBy;
    if (!typeBy) return this.#onlyType;
    const id = event.envelope.typeValuesId;
    const known = id >= 0 ? this.#typesByValues : undefined;
    if (known?.[id]) return known[id];
    const type = orRejection(() => typeBy(undefined, event));
    if (known) known[id] = type;
    return type;
  }

  #payloadsIn(message: CurrentMessage, opened: OpenedMessage): { envelope: Envelope; parts: Parts }[] {
    const path = this.#path;
    const attributes =
      path.length === 1 && path[0] === CLOUD_EVENT_DATA ? attributesOf(message.cursor) : undefined;
    if (attributes)
      return [
        { envelope: this.#envelopes.open(PLAIN_JSON, viewed(attributes)), parts: valueAsPart(message) },
      ];
    const writer = message.bare
      ? (message.writer = message.bare.ofValue(this.#bareType(message)))
      : message.open();
    const items = path.length > 0 && writer.isJson ? itemsOf(message.document()) : undefined;
    opened.isList = items !== undefined;
    return items?.map((item) => this.#payloadIn(writer, viewed(item))) ?? [this.#payloadIn(writer, message)];
  }

  #payloadIn(writer: Writer, body: Body): { envelope: Envelope; parts: Parts } {
    const envelope = this.#envelopes.open(writer, body);
    return { envelope, parts: envelope.findPayload() };
  }

  /** Under PAYLOAD $message, a bare message is read with the schema of the type that its metadata names. */
  #bareType(message: CurrentMessage): EventType | undefined {
    return this.#path.length === 0 ? (this.#typeBy?.(undefined, message) ?? this.#onlyType) : undefined;
  }

  #add(place: Place, body: Body | undefined, writer: Writer | undefined): PayloadEvent {
    const event = new PayloadEvent(place.message, place.envelope, place.depth);
    if (body) {
      event.bytes = body.bytes;
      event.start = body.start;
      event.end = body.end;
    }
    event.writer = writer;
    if (place.opened.events.length === 0) place.opened.events = [event];
    else requireFewEvents(place.opened.events.push(event));
    return event;
  }

  #openParts({ all, isList }: Parts, place: Place): void {
    place.opened.isList ||= isList;
    for (let i = 0; i < all.length; i++) this.#openPart(all[i]!, place);
  }

  #openPart(part: Part, place: Place): void {
    switch (part.kind) {
      case 'none':
        this.#add(place, undefined, undefined).absence = part.why;
        return;
      case 'json':
        return this.#add(place, undefined, PLAIN_JSON).setView(part.view);
      case 'string':
        return this.#openText(bodyOf(Buffer.from(wellFormed(part.text, ''))), part.steps, place);
      case 'text':
        return this.#openText(part, part.steps, place);
      case 'bytes':
        return this.#openBytes(part, part.steps, place);
      case 'record':
        return this.#addRecord(part, part.writer, place);
      case 'any':
        return this.#openAny(part, place);
    }
  }

  /** A record names its own type, so TYPE BY counts only where it gives one. */
  #addRecord(body: Body, writer: Writer, place: Place): void {
    const event = this.#add(place, body, writer);
    const type = writer.isJson ? undefined : this.#typeBy ? this.typeOutside(event) : this.#givenType;
    if (!(type instanceof Rejection)) event.type = type;
  }

  #openAny(part: Part & { kind: 'any' }, place: Place): void {
    const type = this.#names.ofRecord(part.fullName);
    const writer = type?.encoding?.language === 'protobuf' ? this.#ownWriterOf(type) : undefined;
    if (!type || !writer) throw this.#names.unknown(part.fullName);
    const said = this.typeOutside(new PayloadEvent(place.message, place.envelope, 0));
    if (said && !(said instanceof Rejection) && said !== type && said.fullName !== UNDECLARED)
      unknownType(`TYPE BY gives ${said.name}, but the Any holds ${part.fullName}`);
    this.#add(place, part, writer).type = type;
  }

  #inside(place: Place, depth = place.depth): Place {
    if (place.layers >= MAX_LAYERS)
      throw new Rejection('too_large', `the text is wrapped more than the limit of ${MAX_LAYERS} times`);
    return { ...place, layers: place.layers + 1, depth };
  }

  #openParsed(view: JsonView, steps: number, place: Place): void {
    const parts = new Parts();
    findInJson(view, this.#path, steps, parts);
    this.#openParts(parts, this.#inside(place, place.depth + 1));
  }

  #openText(whole: Body, steps: number, place: Place): void {
    const text = trimmed(whole);
    const { bytes, start, end } = text;
    // Proto3 has no other way to leave a field out.
    if (start === end && this.#path.length > 0)
      return void (this.#add(place, undefined, undefined).absence = 'empty');
    if (start === end) throw new Rejection('undecodable', 'it is empty');
    const first = bytes[start];
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET && first !== QUOTE)
      return this.#openOtherText(text, steps, place);
    const isOneLine = !hasLineFeed(text);
    if (isOneLine && first === OPEN_BRACE && steps === this.#path.length)
      return void this.#add(place, text, PLAIN_JSON);
    const parsed = orRejection(() => JsonDocument.of(bytes, start, end, place.depth));
    if (!(parsed instanceof Rejection)) return this.#openParsed(parsed, steps, place);
    if (isOneLine) throw parsed;
    this.#openLines(text, steps, place, parsed);
  }

  /** `whyNotOne` is the better reason if the first line is no JSON by itself, as in broken JSON that is indented. */
  #openLines({ bytes, start, end }: Body, steps: number, place: Place, whyNotOne: Rejection): void {
    const text = bytes.subarray(start, end);
    if (orRejection(() => JsonDocument.of(text, 0, text.indexOf(LINE_FEED!))) instanceof Rejection)
      throw whyNotOne;
    place.opened.isList = true;
    for (let from = 0, to; from < text.length; from = to + 1) {
      to = text.indexOf(LINE_FEED!, from);
      if (to < 0) to = text.length;
      const line = trimmed({ bytes: text, start: from, end: to });
      if (line.start < line.end) this.#openText(line, steps, place);
    }
  }

  #openOtherText({ bytes, start, end }: Body, steps: number, place: Place): void {
    const text = bytes.toString('utf8', start, end);
    if (text === 'null') return void this.#add(place, undefined, undefined);
    // The message's own bytes are not base64 by any convention.
    const decoded = this.#path.length > 0 ? fromBase64(text) : undefined;
    const mayBeBinary = this.#source.ownSchemas !== undefined;
    if (
      !decoded ||
      !(
        mayBeBinary ||
        looksLikeJson(trimmed(bodyOf(decoded))) ||
        isLikelyId(prefixedSchemaId(bodyOf(decoded)))
      )
    )
      throw new Rejection(
        'undecodable',
        `the text ${shown(text)} is neither a JSON object nor a list of them`,
      );
    this.#openBytes(bodyOf(decoded), steps, this.#inside(place));
  }

  #openBytes(body: Body, steps: number, place: Place): void {
    if (looksLikeJson(body)) return this.#openText(body, steps, place);
    const id = prefixedSchemaId(body);
    if (id !== undefined && this.#framedIds.has(id)) return this.#openFramed(body, id, steps, place);
    const said = this.typeOutside(new PayloadEvent(place.message, place.envelope, 0));
    const type = said instanceof Rejection ? undefined : said;
    const bare = type && steps === this.#path.length ? this.#ownWriterOf(type) : undefined;
    if (id !== undefined && !(bare && this.#isBare(body, id, bare)))
      return this.#openFramed(body, id, steps, place);
    if (bare) this.#add(place, body, bare).type = type;
    else if (type || !this.#source.ownSchemas || looksLikeJson(trimmed(body)))
      this.#openText(body, steps, place);
    else if (said instanceof Rejection) throw said;
    else unknownType(`nothing says which type these bytes are: give source ${this.#source.name} a TYPE BY`);
  }

  /** A bare Avro body begins like a prefix if its first fields are NULL or 0, so the rest of it has to tell. */
  #isBare(body: Body, id: SchemaId, bare: Writer): boolean {
    if (!bare.fits) return false;
    if (!bare.fits(body)) return !isLikelyId(id) && typeof id === 'number';
    if (isLikelyId(id) && bare.fits({ ...body, start: body.start + CONFLUENT_PREFIX_BYTES }))
      throw new Rejection(
        'undecodable',
        `the bytes fit both as a bare body and as one that is framed with schema ${id}`,
      );
    return true;
  }

  #openFramed({ bytes, start, end }: Body, id: SchemaId, steps: number, place: Place): void {
    const { message, opened } = place;
    const of = message.schemas.ofPayloads ?? message.schemas;
    if (this.#schemas?.of !== of) this.#schemas = { of, own: withFingerprints(of, this.#source) };
    const body = { bytes, start, end };
    const writer = unframe(body, NO_HEADERS, 'value', this.#schemas.own)!;
    this.#framedIds.add(id);
    if (!isFingerprint(id) && !opened.schemaIds.includes(id))
      opened.schemaIds = opened.schemaIds.length === 0 ? [id] : [...opened.schemaIds, id];
    if (body.bytes !== bytes && (opened.unpackedBytes += body.bytes.length) > MAX_MESSAGE_BYTES)
      tooLarge('the unpacked message');
    if (steps === this.#path.length) return this.#addRecord(body, writer, place);
    if (writer.isJson) return this.#openParsed(documentOf(body), steps, place);
    this.#openParsed(new JsonDocument(writer.asJson(body), place.depth), steps, place);
  }
}

/** The message's value, as the `data` of a CloudEvent. */
function valueAsPart(message: CurrentMessage): Parts {
  const parts = new Parts();
  const writer = hasSchemaHeader(message.cursor, 'value') ? message.open() : undefined;
  const { bytes, start, end } = message;
  parts.add(
    writer
      ? { kind: 'record', writer, bytes, start, end, steps: 1 }
      : { kind: 'bytes', bytes, start, end, steps: 1 },
  );
  return parts;
}
