// Recognises envelopes: CloudEvents, Kafka Connect's, an outbox, a batch, and a message that is a list or a string.
import { connectSchemaOf, CONNECT_PAYLOAD } from '../../../decode/json/connect.ts';
import { isObject, type JsonObject } from '../../../decode/json/document.ts';
import { CLOUD_EVENT_DATA } from '../../../decode/payload/cloud-events.ts';
import { tryParseJson } from '../../../base/json.ts';
import { namesOf } from '../../../model/names.ts';
import { structFields, type Field } from '../../../model/types.ts';
import { eventRecords } from '../../../schemas/event-records.ts';
import type { SchemaFile } from '../../../schemas/language.ts';
import type { MessageSample } from '../inputs/gathered.ts';
import { typeNameRank, wordsOf } from '../words.ts';

export interface FoundEnvelope {
  /** Empty for `PAYLOAD $message`. */
  path: string[];
  /** The field of the envelope that is named most like a type. */
  typePath?: string[] | undefined;
  /** Set for Debezium's changes to an outbox: where the operation is, by which a deletion is told. */
  operationPath?: string[] | undefined;
  /** The members beside the payload in a list's items, which no rule can read. */
  unreached?: string[] | undefined;
}

/** The share of messages that must be alike. It is below 1 so that a few stray ones do not hide an envelope. */
const MIN_COVERAGE = 0.9;
const MAX_STEPS = 6;
/** Words that end the name of a field which holds an event: always, or only beside a field that names its type. */
const SURE_HOLDER = /^(?:payload|body|message)$/;
const HOLDER = /^(?:payload|body|message|data|event|detail|content|value|json)$/;
const BATCH = /^(?:batch|events|records|messages)$/i;
/** How the JSON of an Avro or Protobuf message spells bytes that begin with a registry's prefix. */
const FRAMED = /^\\x00\\x00/;
const BASE64 = /^[\w+/-]*={0,2}$/;

const nearlyAll = <T>(items: T[], holds: (item: T) => boolean): boolean =>
  items.length > 0 && items.filter(holds).length >= items.length * MIN_COVERAGE;

const lastWord = (name: string): string => wordsOf(name).at(-1) ?? '';

export function isChangeEvent(json: JsonObject): boolean {
  return typeof json.op === 'string' && isObject(json.source) && ('after' in json || 'before' in json);
}

function isCloudEvent({ json, headers }: MessageSample): boolean {
  const data = json[CLOUD_EVENT_DATA] ?? {};
  const isStructured = ['specversion', 'type', 'source', 'id'].every(
    (name) => typeof json[name] === 'string',
  );
  return isStructured
    ? isObject(data) || objectsIn(data).length > 0
    : headers.some(([name]) => name === 'ce_type');
}

/** The objects that JSON text holds: itself, the items of its list, or its first line. */
function objectsIn(text: unknown): JsonObject[] {
  if (typeof text !== 'string' || !/^\s*[{[]/.test(text)) return [];
  // In the JSON of an Avro or Protobuf message, bytes have their quotes escaped.
  const plain = text
    .replaceAll('\\x22', '"')
    .replaceAll('\\x5C', '\\')
    .replace(/\\x0A/g, '\n')
    .replace(/\\x[\dA-F]{2}/g, ' ');
  return [tryParseJson(plain) ?? tryParseJson(plain.split('\n', 1)[0]!)].flat().filter(isObject);
}

function typeNameAmong(names: string[]): string | undefined {
  return names.filter((name) => typeNameRank(name) >= 2).sort((a, b) => typeNameRank(b) - typeNameRank(a))[0];
}

/** With `mayBeBinary`, there are schemas that bytes could be of. */
function holderAmong(
  objects: JsonObject[],
  mayBeBinary: boolean,
  needsType: boolean,
): FoundEnvelope | undefined {
  const names = [...new Set(objects.flatMap((json) => Object.keys(json)))];
  const isText = (name: string): boolean => nearlyAll(objects, (json) => typeof json[name] === 'string');
  const type = typeNameAmong(
    names.filter((name) => isText(name) && !nearlyAll(objects, (json) => objectsIn(json[name]).length > 0)),
  );
  const holdsEvent = (value: unknown): boolean =>
    objectsIn(value).length > 0 ||
    (typeof value === 'string' && type !== undefined && FRAMED.test(value)) ||
    (typeof value === 'string' &&
      BASE64.test(value) &&
      ((mayBeBinary && type !== undefined) || objectsIn(Buffer.from(value, 'base64').toString()).length > 0));
  const holder = names.find(
    (name) =>
      name !== type &&
      (type === undefined ? !needsType && SURE_HOLDER.test(lastWord(name)) : HOLDER.test(lastWord(name))) &&
      nearlyAll(objects, (json) => holdsEvent(json[name])),
  );
  return holder === undefined
    ? undefined
    : { path: [holder], typePath: type === undefined ? undefined : [type] };
}

function below(name: string, { path, typePath, operationPath, unreached }: FoundEnvelope): FoundEnvelope {
  return {
    unreached,
    path: [name, ...path],
    typePath: typePath && [name, ...typePath],
    operationPath: operationPath && [name, ...operationPath],
  };
}

function findInObjects(
  objects: JsonObject[],
  mayBeBinary: boolean,
  steps: number,
): FoundEnvelope | undefined {
  if (steps > MAX_STEPS) return undefined;
  const inside = (name: string, inner: JsonObject[]): FoundEnvelope =>
    below(name, findInObjects(inner, mayBeBinary, steps + 1) ?? { path: [] });
  if (nearlyAll(objects, (json) => connectSchemaOf(json) !== undefined))
    return inside(CONNECT_PAYLOAD, objects.map((json) => json[CONNECT_PAYLOAD]).filter(isObject));
  if (nearlyAll(objects, isChangeEvent)) {
    // An outbox's rows are only inserted and deleted.
    if (objects.some(({ op }) => op === 'u')) return undefined;
    const outbox = holderAmong(objects.map(({ after }) => after).filter(isObject), mayBeBinary, true);
    return outbox && { ...below('after', outbox), operationPath: ['op'] };
  }
  const found = holderAmong(objects, mayBeBinary, false);
  if (found) {
    const [name] = found.path as [string];
    const deeper = inside(
      name,
      objects.flatMap((json) => objectsIn(json[name])),
    );
    return { ...deeper, typePath: deeper.typePath ?? found.typePath };
  }
  const names = Object.keys(objects[0] ?? {});
  const isBatch = (name: string): boolean =>
    BATCH.test(name) && nearlyAll(objects, (json) => Array.isArray(json[name]) && json[name].every(isObject));
  const batch = typeNameAmong(names) === undefined ? names.find(isBatch) : undefined;
  if (batch === undefined) return undefined;
  const items = objects.flatMap((json) => json[batch] ?? []).filter(isObject);
  const { path, typePath } = findInObjects(items, mayBeBinary, steps + 1) ?? { path: [] };
  // What is beside the payload in a list's item is no part of the envelope, so an item that names its type is the event.
  if (path.length === 0 || typePath?.length === 1) return { path: [batch] };
  const beside = new Set(items.flatMap((item) => Object.keys(item)).filter((name) => name !== path[0]));
  return { path: [batch, ...path], unreached: [...beside] };
}

export function envelopeOfSamples(samples: MessageSample[], mayBeBinary: boolean): FoundEnvelope | undefined {
  if (nearlyAll(samples, isCloudEvent)) return { path: [CLOUD_EVENT_DATA], typePath: ['type'] };
  const found = findInObjects(
    samples.map(({ json }) => json),
    mayBeBinary,
    0,
  );
  return found ?? (samples.some(({ isWrapped }) => isWrapped) ? { path: [] } : undefined);
}

const isAny = ({ type }: Field): boolean => namesOf(structFields(type)).join() === 'type_url,value';

function holderIn(fields: Field[]): FoundEnvelope | undefined {
  const type = typeNameAmong(
    fields.filter((field) => ['string', 'enum'].includes(field.type.kind)).map(({ name }) => name),
  );
  const holdsBytes = ({ type: own }: Field): boolean =>
    (own.kind === 'list' ? own.element : own).kind === 'bytes';
  // Avro's union of bytes and other types is JSON.
  const isUnion = (field: Field): boolean => field.name === CLOUD_EVENT_DATA && field.type.kind === 'json';
  const holder = fields.find((field) => {
    const isNamed = HOLDER.test(lastWord(field.oneof ?? field.name)) || BATCH.test(field.name);
    return isNamed && (isAny(field) || (type !== undefined && (holdsBytes(field) || isUnion(field))));
  });
  return holder && { path: [holder.oneof ?? holder.name], typePath: type === undefined ? undefined : [type] };
}

/** A record with a field of bytes or an Any is an envelope, if there are other records for that to hold. */
export function envelopeOfSchemas(files: SchemaFile[]): FoundEnvelope | undefined {
  const records = eventRecords(files).map(({ versions }) => versions.at(-1)!);
  const found = records.flatMap(({ fields }) => {
    const after = fields.some(({ name }) => name === 'op')
      ? fields.find(({ name }) => name === 'after')
      : undefined;
    const outbox = after && holderIn(structFields(after.type));
    return outbox ? { ...below('after', outbox), operationPath: ['op'] } : (holderIn(fields) ?? []);
  });
  return found.length === 1 && records.length > 1 ? found[0] : undefined;
}
