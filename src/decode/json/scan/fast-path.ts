// The fast path for JSON. It learns the type of each kind of message from jsonRouter, and then needs no JSON.parse.
import { getOrCompute } from '../../../base/collections.ts';
import { readsMeta } from '../../../model/expr.ts';
import type { EventType } from '../../../model/plan.ts';
import { Rejection } from '../../../model/rejects.ts';
import type { JsonWriter } from '../../../schemas/json-schema/writer.ts';
import { NO_NEW_FIELDS, type DecoderContext, type OpenMessage } from '../../format.ts';
import { CONNECT_PAYLOAD } from '../connect.ts';
import type { JsonObject } from '../document.ts';
import { eventSpelling } from '../dialects.ts';
import { knownFields } from '../new-fields.ts';
import type { Routed } from '../routing.ts';
import { generateScannedDecoder, type ScannedDecoder } from './decoder-code.ts';
import { type ObjectMembers, KIND } from './members.ts';
import { canSearch, newMembers } from './new-members.ts';
import { JsonScanner } from './scanner.ts';
import { decideByFields, decideByShape, Signatures } from './signatures.ts';

interface ScannedRoute {
  type: EventType;
  decode: ScannedDecoder;
  /** Undefined for a message that has to be parsed. */
  newFields(): readonly string[] | undefined;
}

export class JsonFastPath {
  readonly #context: DecoderContext;
  readonly #scanner = new JsonScanner();
  readonly #signatures = new Signatures<ScannedRoute>();
  readonly #routes = new Map<ObjectMembers, Map<EventType, ScannedRoute>>();
  /** Whether TYPE BY reads metadata alone, so that the type is known without the router. */
  readonly #isTypedByMeta: boolean;
  /** The fields in which a oneOf is decided. Undefined stands for the message itself. */
  readonly #choices = new Set<string | undefined>();
  readonly #isDisabled: boolean;
  #canLearn = false;

  constructor(context: DecoderContext, writer: JsonWriter | undefined) {
    this.#context = context;
    const { source, givenType } = context;
    const { typeBy, types } = source;
    const byExpr = typeBy.kind === 'expr' && !givenType ? typeBy : undefined;
    this.#isTypedByMeta = byExpr?.fields.length === 0;
    const isWrappedUnion = typeBy.kind === 'union' && !givenType && !types.some(({ json }) => json);
    this.#isDisabled =
      isWrappedUnion || (byExpr !== undefined && !this.#isTypedByMeta && readsMeta(byExpr.expr));
    if (byExpr) decideByFields(this.#scanner.root, byExpr.fields);
    else if (!givenType) this.#decideByShapes(writer);
  }

  /** Scans the message and finds its type. Undefined for a message that has to be parsed. */
  routeOf(message: OpenMessage): ScannedRoute | undefined {
    this.#canLearn = false;
    const typeValuesId = message.envelope?.typeValuesId ?? 0;
    if (this.#isDisabled || typeValuesId < 0 || message.isConverted) return undefined;
    if (!this.#scanner.scan(message.bytes, message.start, message.end)) return undefined;
    if (!this.#isTypedByMeta) {
      const route = this.#signatures.find(this.#scanner, typeValuesId);
      this.#canLearn = route === undefined;
      return route;
    }
    try {
      const type = this.#context.typeOutsideBody(message)!;
      // A new route's members were not looked for during this scan, so it serves from the next message on.
      return this.#routes.get(this.#scanner.root)?.get(type) ?? void this.#route(type, this.#scanner.root);
    } catch (error) {
      if (error instanceof Rejection) return undefined;
      throw error;
    }
  }

  /** Remembers what jsonRouter made of the last message, for later messages with the same signature. */
  learn(json: JsonObject, { type, body }: Routed): void {
    if (!this.#canLearn) return;
    this.#canLearn = false;
    const { source, givenType } = this.#context;
    const { root } = this.#scanner;
    const union = source.typeBy.kind === 'union' && !givenType ? source.typeBy.field : undefined;
    const field =
      body === json ? undefined : (union ?? Object.keys(json).find((name) => json[name] === body));
    if (body !== json && (field === undefined || !Object.hasOwn(json, field))) return;
    if (this.#choices.size > 0 && !this.#choices.has(field)) return;
    this.#signatures.remember(() =>
      this.#route(type, field === undefined ? root : root.need(field).inner(), union !== undefined),
    );
  }

  #decideByShapes(writer: JsonWriter | undefined): void {
    const { typeBy, types } = this.#context.source;
    const variants = types.flatMap(({ json = [] }) => json);
    const [only, ...others] = writer?.branches ?? [];
    if (typeBy.kind === 'union') this.#choices.add(typeBy.field);
    else if (!only)
      for (const { chosenAt } of variants) for (const [field] of chosenAt) this.#choices.add(field);
    else if (others.length > 0 || (only.name === undefined && types.length > 1))
      this.#choices.add(writer!.wrapperField);

    const { root } = this.#scanner;
    const written = [...(writer?.branches ?? []), ...(writer?.unions.values() ?? [])].flat();
    for (const field of this.#choices) {
      root.decides = true;
      const parent = field === undefined ? root : root.need(field).inner();
      for (const { shape } of [...variants, ...written]) decideByShape(parent, shape);
    }
  }

  #route(type: EventType, body: ObjectMembers, hasEnvelope = false): ScannedRoute {
    const routes = getOrCompute(this.#routes, body, () => new Map<EventType, ScannedRoute>());
    return getOrCompute(routes, type, () => this.#newRoute(type, body, hasEnvelope));
  }

  #newRoute(type: EventType, body: ObjectMembers, hasEnvelope: boolean): ScannedRoute {
    const { source, mappingOf, batch } = this.#context;
    const scanner = this.#scanner;
    const mapping = mappingOf(type);
    if (!mapping) return { type, decode: () => undefined, newFields: () => NO_NEW_FIELDS };
    if (!canSearch(type.fields)) return { type, decode: () => false, newFields: () => NO_NEW_FIELDS };
    const parentOf = ({ name }: { name: string }): ObjectMembers =>
      hasEnvelope && type.envelopeFields.includes(name) ? scanner.root : body;
    const search = newMembers(body, knownFields(source, type), eventSpelling(type), '', parentOf);
    const declared = type.fields.map((field) => parentOf(field).need(field.name));
    // An event with none of its fields is parsed, since it may have them inside an envelope.
    // So is one that reads the `payload` of Kafka Connect's envelope, whose schema says what the values stand for.
    const schema = type.fields.some(({ name }) => name === CONNECT_PAYLOAD) ? body.need('schema') : undefined;
    const hasAnyField = (): boolean => {
      if (schema?.lastSeenIn === scanner.messageNumber && schema.kind === KIND.object) return false;
      for (let i = 0; i < declared.length; i++)
        if (declared[i]!.lastSeenIn === scanner.messageNumber) return true;
      return declared.length === 0;
    };
    return {
      type,
      decode: generateScannedDecoder(scanner, parentOf, type, mapping, batch),
      newFields: () => (hasAnyField() ? search(scanner.messageNumber, NO_NEW_FIELDS) : undefined),
    };
  }
}
