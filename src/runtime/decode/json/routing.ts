// Decides which event type a plain JSON message is, and which part of it holds the event.
import type { MessageMeta } from '../../../model/adapter.ts';
import type { EventType, Source } from '../../../model/plan.ts';
import { Rejection } from '../../../model/rejects.ts';
import { typeByExpr } from '../type-by.ts';
import type { TypeNames } from '../type-names.ts';
import { isObject, type JsonObject } from './document.ts';
import { memberOf } from './reader.ts';
import { describe } from './scalars.ts';

export interface Routed {
  type: EventType;
  body: JsonObject;
}

type Router = (json: JsonObject, meta: MessageMeta) => Routed;

/** The two halves of `{"TypeName": {…}}`. */
function wrapped(json: unknown): [name: string, body: JsonObject] | undefined {
  if (!isObject(json)) return undefined;
  const names = Object.keys(json);
  const body = names.length === 1 ? json[names[0]!] : undefined;
  return isObject(body) ? [names[0]!, body] : undefined;
}

function asType(type: EventType, names: TypeNames): Router {
  return (json) => {
    const [name, body] = wrapped(json) ?? [];
    if (name === undefined || type.fields.some((field) => field.name === name)) return { type, body: json };
    return { type, body: names.named(name) === type ? body! : json };
  };
}

function byWrapper(source: Source, names: TypeNames): Router {
  if (source.types.length === 1) return asType(source.types[0]!, names);
  return (json) => {
    const [name, body] = wrapped(json) ?? [];
    if (name === undefined) {
      throw new Rejection(
        'unknown_type',
        `nothing says which type the message is: give source ${source.name} a TYPE BY, or send {"TypeName": {…}}`,
      );
    }
    const type = names.onWire(name);
    if (!type) throw names.unknown(name);
    return { type, body: body! };
  };
}

function byUnion(field: string, names: TypeNames): Router {
  return (json) => {
    const [name, branch] = wrapped(memberOf(json, field)) ?? [];
    if (name === undefined)
      throw new Rejection('unknown_type', `field ${field} is not of the form {"TypeName": {…}}`);
    const type = names.onWire(name);
    if (!type) throw names.unknown(name);
    const inBranch = Object.entries(branch!).filter(([key]) => !type.envelopeFields.includes(key));
    const inEnvelope = type.envelopeFields.map((key): [string, unknown] => [key, memberOf(json, key)]);
    return { type, body: Object.fromEntries([...inBranch, ...inEnvelope]) };
  };
}

function routerOf(source: Source, names: TypeNames): Router {
  const { typeBy } = source;
  if (typeBy.kind === 'schema') return byWrapper(source, names);
  if (typeBy.kind === 'union') return byUnion(typeBy.field, names);
  const typeOf = typeByExpr(typeBy, names);
  return (json, meta) => ({ type: typeOf(json, meta), body: json });
}

/** With a `given` type, every message is of that type. */
export function jsonRouter(
  source: Source,
  names: TypeNames,
  given: EventType | undefined,
): (json: unknown, meta: MessageMeta) => Routed {
  const route = given ? asType(given, names) : routerOf(source, names);
  return (json, meta) => {
    if (!isObject(json))
      throw new Rejection('schema_mismatch', `the message is ${describe(json)}, not a JSON object`);
    return route(json, meta);
  };
}
