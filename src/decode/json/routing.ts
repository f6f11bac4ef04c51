// Decides which event type a JSON message is, and which part of it holds the event.
import type { MessageMeta } from '../../model/adapter.ts';
import type { JsonVariant } from '../../model/json-shape.ts';
import type { EventType, Source, TypeBy } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import type { JsonWriter, JsonWriterBranch } from '../../schemas/json-schema/writer.ts';
import { unknownType } from '../mismatch.ts';
import { typeByExpr } from '../type-by.ts';
import type { TypeNames } from '../type-names.ts';
import { chooseBranch } from './branches.ts';
import { dialectOf } from './dialects.ts';
import { isObject, soleMember, type JsonObject } from './document.ts';
import { fieldMember, memberOf } from './reader.ts';
import { describe } from './scalars.ts';

export interface Routed {
  type: EventType;
  body: JsonObject;
}

type Router = (json: JsonObject, meta: MessageMeta) => Routed;

/** The name and the body of `{"TypeName": {…}}`. */
function wrapped(json: unknown): [name: string, body: JsonObject] | undefined {
  const [name, body] = soleMember(json) ?? [];
  return isObject(body) ? [name!, body] : undefined;
}

/** The event that this member of a wrapper or an envelope holds, in a schema language's own JSON encoding. */
function heldIn(name: string, member: unknown, types: EventType[], names: TypeNames): Routed | undefined {
  const held = types.filter(({ encoding }) => encoding?.heldIn.includes(name));
  if (held.length === 0 || !isObject(member)) return undefined;
  if (dialectOf(held[0]!)!.unions === 'member')
    return held.length === 1 ? { type: held[0]!, body: member } : undefined;
  const [branch, body] = wrapped(member) ?? [];
  const type = branch === undefined ? undefined : names.ofRecord(branch);
  return type && held.includes(type) ? { type, body: body! } : undefined;
}

function asType(type: EventType, names: TypeNames): Router {
  return (json) => {
    const [name, body] = wrapped(json) ?? [];
    if (name === undefined || type.fields.some((field) => field.name === name)) return { type, body: json };
    return heldIn(name, body, [type], names) ?? { type, body: names.named(name) === type ? body! : json };
  };
}

type TypeChooser = (json: JsonObject, subject: string) => EventType;

function chooserAmong(
  types: EventType[],
  wanted: (variant: JsonVariant) => boolean = () => true,
): TypeChooser | undefined {
  const candidates = types.flatMap((type) =>
    (type.json ?? []).filter(wanted).map(({ shape }) => ({ name: type.name, target: type, shape })),
  );
  return candidates.length === 0 ? undefined : (json, subject) => chooseBranch(candidates, json, subject);
}

/**
 * Chooses among the branches of the writer's schema. A branch's name gives the type. For a branch with no name, the
 * shapes of the project's types decide.
 */
function chooserAmongWritten(branches: JsonWriterBranch[], source: Source, names: TypeNames): TypeChooser {
  const only = source.types.length === 1 ? source.types[0] : undefined;
  const byShape = chooserAmong(source.types);
  const candidates = branches.map(({ name, shape }, i) => {
    const type = name === undefined ? only : (names.onWire(name) ?? names.ofRecord(name));
    return { name: name ?? `branch ${i + 1}`, target: { name, type }, shape };
  });
  return (json, subject) => {
    const { name, type } =
      candidates.length > 1 ? chooseBranch(candidates, json, subject) : candidates[0]!.target;
    if (type) return type;
    if (name !== undefined) throw names.unknown(name);
    if (byShape) return byShape(json, subject);
    unknownType(`the message's schema has no title: give source ${source.name} a TYPE BY`);
  };
}

function inField(field: string, choose: TypeChooser): Router {
  return (json) => {
    const body = memberOf(json, field);
    if (!isObject(body)) unknownType(`field ${field} holds no object`);
    return { type: choose(body, `field ${field}`), body };
  };
}

const atTop =
  (choose: TypeChooser): Router =>
  (json) => ({ type: choose(json, 'the message'), body: json });

function bySchema(source: Source, names: TypeNames): Router {
  const { types } = source;
  const chosenAt = (field: string | undefined): TypeChooser | undefined =>
    chooserAmong(types, (variant) => variant.chosenAt.some(([name]) => name === field));
  const choiceFields = types.flatMap(({ json = [] }) => json.flatMap((variant) => variant.chosenAt.flat()));
  const wrappers = new Map(
    [...new Set(choiceFields)].map((field) => [field, inField(field, chosenAt(field)!)]),
  );
  if (types.length === 1 && wrappers.size === 0) return asType(types[0]!, names);
  const choose = chosenAt(undefined);
  const oneOf = choose && atTop(choose);
  const fieldNames = new Set(oneOf ? types.flatMap(({ fields }) => fields.map(({ name }) => name)) : []);
  return (json, meta) => {
    for (const [field, route] of wrappers) if (Object.hasOwn(json, field)) return route(json, meta);
    const [name, body] = wrapped(json) ?? [];
    const held = name === undefined ? undefined : heldIn(name, body, types, names);
    if (held) return held;
    const type = name === undefined || fieldNames.has(name) ? undefined : names.onWire(name);
    if (type) return { type, body: body! };
    if (oneOf) return oneOf(json, meta);
    if (name !== undefined) throw names.unknown(name);
    unknownType(
      `nothing says which type the message is: give source ${source.name} a TYPE BY, or send {"TypeName": {…}}`,
    );
  };
}

function byUnion(field: string, source: Source, names: TypeNames, writer: JsonWriter | undefined): Router {
  const written = writer?.unions.get(field);
  const choose = written ? chooserAmongWritten(written, source, names) : chooserAmong(source.types);
  const branchesAreMembers = source.types.some((type) => dialectOf(type)?.unions === 'member');
  const byName: Router = (json) => {
    const held = branchesAreMembers
      ? Object.keys(json).flatMap((key) => heldIn(key, json[key], source.types, names) ?? [])
      : [];
    if (held.length > 1) unknownType(`several members of the oneof ${field} are set`);
    if (held[0]) return held[0];
    const [name, body] = wrapped(memberOf(json, field)) ?? [];
    if (name === undefined) unknownType(`field ${field} is not of the form {"TypeName": {…}}`);
    const type = names.onWire(name);
    if (!type) throw names.unknown(name);
    return { type, body: body! };
  };
  const route = choose ? inField(field, choose) : byName;
  return (json, meta) => {
    const { type, body } = route(json, meta);
    const inBranch = Object.entries(body).filter(([key]) => !type.envelopeFields.includes(key));
    const inEnvelope = type.fields
      .filter(({ name }) => type.envelopeFields.includes(name))
      .map((each): [string, unknown] => [each.name, fieldMember(json, each)]);
    return { type, body: Object.fromEntries([...inBranch, ...inEnvelope]) };
  };
}

/** A framed message that lacks TYPE BY's fields is typed by its schema's title, as a binary record is by its name. */
function byExpr(typeBy: TypeBy & { kind: 'expr' }, names: TypeNames, writer: JsonWriter | undefined): Router {
  const typeOf = typeByExpr(typeBy, names);
  const [only, ...others] = writer?.branches ?? [];
  const titled =
    only?.name && others.length === 0 && typeBy.fields.length > 0 ? names.ofRecord(only.name) : undefined;
  const lacksFields = (json: JsonObject): boolean =>
    typeBy.fields.every(({ name }) => memberOf(json, name) === undefined);
  return (json, meta) => ({ type: titled && lacksFields(json) ? titled : typeOf(json, meta), body: json });
}

function routerOf(source: Source, names: TypeNames, writer: JsonWriter | undefined): Router {
  const { typeBy } = source;
  if (typeBy.kind === 'union') return byUnion(typeBy.field, source, names, writer);
  if (typeBy.kind === 'expr') return byExpr(typeBy, names, writer);
  if (!writer?.branches.length) return bySchema(source, names);
  const choose = chooserAmongWritten(writer.branches, source, names);
  return writer.wrapperField === undefined ? atTop(choose) : inField(writer.wrapperField, choose);
}

const OPEN_IT = '; to read the events inside it, give the source PAYLOAD $message';

const holdsEvents = (json: unknown): boolean =>
  Array.isArray(json) ? isObject(json[0]) : typeof json === 'string' && /^\s*[{[]/.test(json);

/** With a `given` type, every message is of that type. `writer` is the schema that a framed message names. */
export function jsonRouter(
  source: Source,
  names: TypeNames,
  given: EventType | undefined,
  writer?: JsonWriter,
): (json: unknown, meta: MessageMeta) => Routed {
  const route = given ? asType(given, names) : routerOf(source, names, writer);
  return (json, meta) => {
    if (!isObject(json))
      throw new Rejection(
        'schema_mismatch',
        `the message is ${describe(json)}, not a JSON object${holdsEvents(json) ? OPEN_IT : ''}`,
      );
    return route(json, meta);
  };
}
