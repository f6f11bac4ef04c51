// Reads one event's JSON into the fields that a mapping uses, and rejects an event that is inside an envelope.
import { tryParseJson } from '../../base/json.ts';
import { spellFieldPath, spellString } from '../../compiler/spelling.ts';
import type { EventType } from '../../model/plan.ts';
import type { SqlType, Field } from '../../model/types.ts';
import type { Struct } from '../../model/values.ts';
import { isKcatDump } from '../files/kcat.ts';
import { lowerCaseNames, mismatch } from '../mismatch.ts';
import { countsDays, eventSpelling } from './dialects.ts';
import { isObject, type JsonObject } from './document.ts';
import { valueReader } from './reader.ts';
import type { JsonReader } from './spelling.ts';

/** Debezium's `after` inside Kafka Connect's `payload`, as `kcat -J` prints it, is three levels down. */
const MAX_ENVELOPE_DEPTH = 3;

/** An object that has some of the event's fields, and the members that lead to it from the outermost in. */
interface NestedEvent {
  members: { name: string; value: unknown }[];
  fields: string[];
}

/** The object that a member holds: the member itself, the first item of its array, or the JSON in its text. */
function objectIn(member: unknown): JsonObject | undefined {
  if (Array.isArray(member)) return isObject(member[0]) ? member[0] : undefined;
  const inner = typeof member === 'string' && /^\s*\{/.test(member) ? tryParseJson(member) : member;
  return isObject(inner) ? inner : undefined;
}

/** Of the objects at most `depth` levels inside `outer`, the one with the most of these lower-case names. */
function findNestedEvent(outer: JsonObject, names: Set<string>, depth: number): NestedEvent | undefined {
  let best: NestedEvent | undefined;
  for (const [name, value] of Object.entries(outer)) {
    const inner = objectIn(value);
    if (!inner) continue;
    let found: NestedEvent = {
      members: [],
      fields: Object.keys(inner).filter((key) => names.has(key.toLowerCase())),
    };
    const deeper = depth > 1 ? findNestedEvent(inner, names, depth - 1) : undefined;
    if (deeper && deeper.fields.length > found.fields.length) found = deeper;
    // The later member wins a tie, since Connect's `payload` follows its `schema`, and Debezium's `after` its `before`.
    if (found.fields.length >= (best?.fields.length ?? 1))
      best = { members: [{ name, value }, ...found.members], fields: found.fields };
  }
  return best;
}

const pathOf = (members: NestedEvent['members']): string => members.map(({ name }) => name).join('.');

function dumpAdvice(body: JsonObject): string {
  return isKcatDump(body) ? `, or TOPIC ${spellString(body.topic)} to read this dump as that topic` : '';
}

/** An event inside an envelope, such as Kafka Connect's, would otherwise give a row of NULLs. */
function envelopeCheck({ name: typeName, fields }: EventType): (body: JsonObject) => void {
  const names = lowerCaseNames(fields);
  return (body) => {
    for (const key in body) if (names.has(key.toLowerCase()) && body[key] !== undefined) return;
    const nested = findNestedEvent(body, names, MAX_ENVELOPE_DEPTH);
    if (!nested) return;
    mismatch(
      '',
      `has none of the fields of ${typeName}: they are inside ${pathOf(nested.members)}; ` +
        `give the source PAYLOAD ${spellFieldPath(nested.members.map(({ name }) => name))}${dumpAdvice(body)}`,
    );
  };
}

/** `read` is the type's fields, or only those that a mapping uses. */
export function eventReader(read: Field[], type: EventType): JsonReader<Struct> {
  const declared: SqlType = { kind: 'struct', fields: type.fields };
  const context = { declared, countsDays: countsDays(type), spelling: eventSpelling(type) };
  const readFields = valueReader({ kind: 'struct', fields: read }, false, '', context) as JsonReader<Struct>;
  if (read.length === 0) return readFields;
  const check = envelopeCheck(type);
  return (json) => {
    if (isObject(json)) check(json);
    return readFields(json);
  };
}
