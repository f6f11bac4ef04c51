// Drafts an EVENT for each type that no schema describes, from what its samples show.
import { groupBy, sum } from '../../../base/collections.ts';
import { spellName, spellString } from '../../../compiler/spelling.ts';
import { isObject, type JsonObject } from '../../../decode/json/document.ts';
import { ENVELOPE, type EventType } from '../../../model/plan.ts';
import { isNested } from '../../../model/sql-types.ts';
import { leafPaths, structFields, type Field } from '../../../model/types.ts';
import { isChangeEvent } from '../envelope/find.ts';
import { emptyObserved, fieldsOf, observe, observeDeclared, type Observed } from '../inputs/observed.ts';
import { canSpell, spellField, spellList, wrapList } from '../spelling.ts';
import { isVersion, pascalCase, wordsOf, type Namer } from '../words.ts';

export interface TypedSample {
  /** What the message, or its file, calls its type. */
  value: string;
  body: JsonObject;
  isText: boolean;
  declared: Field[] | undefined;
  isOpaque: boolean;
}

interface Declared {
  statements: string[];
  /** The same statements, with the fields that all types have moved into one `EVENT *`. */
  shortened: string[];
  /** Why the draft should keep each whole event, if it should. */
  openness: 'unnamed' | 'open' | 'large' | undefined;
}

const REVERSED_DOMAIN = /^(?:com|org|net|io|dev)\.[^.]+\.(?=.)/;

/** Objects in which each sender puts what it likes, so that no samples show all their members. */
const OPEN_OBJECT =
  /^(?:properties|traits|metadata|attributes|params|parameters|object|\w+_properties|custom\w*)$/i;
/** Past both of these numbers of fields, for each type and in all, only the commonest fields are declared. */
const MAX_MEAN_FIELDS = 30;
const MAX_FIELDS = 200;
const KEPT_FIELDS = 40;

function observeAll(samples: TypedSample[]): Observed {
  const seen = emptyObserved();
  for (const { body, isText } of samples) {
    observe(seen, body, isText);
    // A row is the same before and after, and either may be missing or hold only the key.
    if (isChangeEvent(body)) observe(seen, { before: body.after, after: body.before }, isText);
  }
  for (const fields of new Set(samples.map(({ declared }) => declared)))
    if (fields) observeDeclared(seen, { kind: 'struct', fields });
  if (samples.some(({ body }) => isChangeEvent(body)))
    for (const member of seen.members.values()) allowNulls(member);
  return seen;
}

function allowNulls(seen: Observed): void {
  seen.isOptional = true;
  for (const member of seen.members.values()) allowNulls(member);
}

function hasOpenObject(json: JsonObject, depth: number): boolean {
  return Object.entries(json).some(
    ([name, value]) =>
      name !== ENVELOPE &&
      isObject(value) &&
      (OPEN_OBJECT.test(name) || (depth > 1 && hasOpenObject(value, depth - 1))),
  );
}

/** The scalars that most events have, shallow ones first, in the structs that hold them. */
function commonestFields(fields: Field[], overall: Observed): Field[] {
  const scalarsIn = (
    own: Field[],
    seen: Observed,
    depth: number,
  ): { field: Field; count: number; depth: number }[] =>
    own.flatMap((field) => {
      const member = seen.members.get(field.name)!;
      if (field.type.kind === 'struct') return scalarsIn(field.type.fields, member, depth + 1);
      return isNested(field.type) || field.type.kind === 'json'
        ? []
        : [{ field, count: member.count, depth }];
    });
  const ranked = scalarsIn(fields, overall, 0).sort((a, b) => b.count - a.count || a.depth - b.depth);
  const kept = new Set(ranked.slice(0, KEPT_FIELDS).map(({ field }) => field));
  const pruned = (own: Field[]): Field[] =>
    own.flatMap((field) => {
      const members = field.type.kind === 'struct' ? pruned(field.type.fields) : [];
      return members.length > 0
        ? [{ ...field, type: { kind: 'struct', fields: members } }]
        : kept.has(field)
          ? [field]
          : [];
    });
  return pruned(fields);
}

/** A type's name for a wire value. `com.shop.order.paid.v2` gives OrderPaid, and so does its first version. */
function typeNameFor(value: string): string {
  if (/^\p{Lu}\p{Ll}[\p{L}\p{N}]*$/u.test(value)) return value;
  const words = wordsOf(value.replace(REVERSED_DOMAIN, '').replace(/^[\w.]+\.(?=\p{Lu}\p{Ll}\w*$)/u, ''));
  const isDotted = /\d\.\d+$/.test(value);
  const kept = words.filter((word) => !(isVersion(word) && (isDotted || word.startsWith('v'))));
  const name = pascalCase(kept.length > 0 ? kept : words);
  return /^\p{L}/u.test(name) ? name : `Event${name}`;
}

/** With `cellsInCommon`, the fields are cells in order, and so many go into `EVENT *`. */
export function declareEvents(samples: TypedSample[], namer: Namer, cellsInCommon?: number): Declared {
  const overall = observeAll(samples);
  const isOwn = ({ name }: Field): boolean => canSpell(name) && name !== ENVELOPE;
  const types = [...groupBy(samples, ({ value }) => typeNameFor(value))].sort(([a], [b]) => (a < b ? -1 : 1));
  const found = types.map(([preferred, own]) => {
    const name = namer.take(preferred);
    const values = [...new Set(own.map(({ value }) => value))].sort();
    const wire = values.join() === name ? '' : ` AS ${wrapList(values.map(spellString))}`;
    return { head: spellName(name) + wire, fields: fieldsOf(observeAll(own), overall).filter(isOwn) };
  });
  const fieldCount = sum(found, ({ fields }) => leafPaths(fields).length);
  const isTyped = samples.some(({ declared, isText, body }) => declared ?? (isText || isChangeEvent(body)));
  const isLarge = !isTyped && fieldCount > Math.max(MAX_FIELDS, MAX_MEAN_FIELDS * found.length);
  const kept = isLarge ? commonestFields(fieldsOf(overall, overall).filter(isOwn), overall) : undefined;
  const events = found.map(({ head, fields }) => ({ head, fields: (kept ?? fields).map(spellField) }));

  const statementOf = ({ head, fields }: (typeof events)[number]): string =>
    `EVENT ${head} (${spellList(fields)});`;
  const inAll =
    events[0]?.fields.filter((field) => events.every(({ fields }) => fields.includes(field))) ?? [];
  const common = cellsInCommon === undefined ? inAll : events[0]!.fields.slice(0, cellsInCommon);
  const own = events.map(({ head, fields }) => ({
    head,
    fields:
      cellsInCommon === undefined
        ? fields.filter((field) => !common.includes(field))
        : fields.slice(cellsInCommon),
  }));
  const isWorthIt = common.length > 0 && (events.length > 1 || cellsInCommon !== undefined);
  const isOpen = !isTyped && samples.some(({ body }) => hasOpenObject(body, 2));
  const hasUnnamed = ![...overall.members.keys()].every(canSpell);
  return {
    statements: events.map(statementOf),
    shortened: (isWorthIt ? [{ head: '*', fields: common }, ...own] : events).map(statementOf),
    openness: isLarge ? 'large' : hasUnnamed ? 'unnamed' : isOpen ? 'open' : undefined,
  };
}

/** An `EVENT *` for the fields of an envelope that no schema describes. */
export function declareEnvelope(samples: TypedSample[], mayLackAny: boolean): string[] {
  const overall = observeAll(samples);
  const envelope = overall.members.get(ENVELOPE);
  if (envelope && mayLackAny) allowNulls(envelope);
  const whole = fieldsOf(overall, overall).find(({ name }) => name === ENVELOPE);
  const fields = whole ? structFields(whole.type) : [];
  return fields.length > 0 ? [`-- The envelope.\nEVENT * (${spellList(fields.map(spellField))});`] : [];
}

/**
 * An `EVENT *` for the `name=value` folders that are not fields of the `types` already. The fields are nullable,
 * because the same events have no folders when they come from a topic.
 */
export function declareFolderFields(folderValues: Observed, types: EventType[]): string[] {
  const taken = new Set(types.flatMap(({ fields }) => fields.map(({ name }) => name.toLowerCase())));
  const fields = fieldsOf(folderValues, folderValues, Infinity).filter(
    ({ name }) => canSpell(name) && !taken.has(name.toLowerCase()),
  );
  if (fields.length === 0) return [];
  return [`-- From the names of the files' folders.\nEVENT * (${spellList(fields.map(spellField))});`];
}
