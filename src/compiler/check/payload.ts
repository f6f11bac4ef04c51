// Checks PAYLOAD, and gives each of the source's types the fields of its envelope.
import { findByName, namesOf } from '../../model/names.ts';
import { ENVELOPE, type EventType, type Payload } from '../../model/plan.ts';
import { structFields, typeName, type Field } from '../../model/types.ts';
import { fieldsAround, fieldsAtPath } from '../../schemas/envelopes.ts';
import { topRecords } from '../../schemas/event-records.ts';
import { mergeVersions } from '../../schemas/merge-versions.ts';
import { spellFieldPath } from '../spelling.ts';
import type { Name, SourceStatement } from '../syntax/ast.ts';
import { suggestNearest } from './advice.ts';
import type { CheckedSource, CheckContext } from './context.ts';
import { typePathsOf } from './type-by.ts';

const HOLDERS = ['string', 'bytes', 'json', 'struct', 'list', 'map'];

type PayloadSyntax = NonNullable<SourceStatement['payload']>;

/** An envelope needs no schema, so a path that no record has is an error only if one has something like it. */
function reportMisspelling(fields: Field[], [name, ...rest]: Name[], context: CheckContext): boolean {
  const found = fields.filter((field) => findByName([field], name!.text, (each) => each.name));
  const members = found.flatMap(({ type }) => structFields(type));
  if (found.length > 0) return rest.length > 0 && reportMisspelling(members, rest, context);
  const advice = suggestNearest(name!, [...new Set(namesOf(fields))]);
  if (advice)
    context.report('bad-payload', name!.at, `no record in SCHEMAS has a field ${name!.text}`, ...advice);
  return advice !== undefined;
}

/** Returns whether it has reported a mistake. */
function reportMistake(checked: CheckedSource, syntax: PayloadSyntax, context: CheckContext): boolean {
  const { statement, envelopes = [], schemaFiles = [], source } = checked;
  const { names, meta, at } = syntax;
  const path = names.map(({ text }) => text);
  const refuse = (message: string, help: string): true => (
    context.report('bad-payload', at, message, help),
    true
  );
  if (meta !== undefined && meta.toLowerCase() !== 'message')
    return refuse(`an event cannot be inside $${meta}`, "write a field's path, or $message");
  if (statement.typeBy?.kind === 'union')
    return refuse(
      'TYPE BY UNION and PAYLOAD both say where the event is',
      'remove TYPE BY UNION: a payload that is a union goes by its branch',
    );
  if (path.length === 0) return false;
  if (envelopes.length === 0)
    return reportMisspelling(
      topRecords(schemaFiles).flatMap(({ fields }) => fields),
      names,
      context,
    );

  const current = envelopes.at(-1)!;
  const holders = fieldsAtPath(current.fields, path);
  if (!holders.some(({ type }) => HOLDERS.includes(type.kind))) {
    const message = `${spellFieldPath(path)} of ${current.name} is ${typeName(holders[0]!.type)}, which cannot hold an event`;
    return refuse(message, 'name a field of text, bytes, a record or a list');
  }
  const known = [...envelopes, ...source.types].map(({ fields }) => fields);
  const isKnown = (each: string[]): boolean => known.some((fields) => fieldsAtPath(fields, each).length > 0);
  // A JSON payload may have members that no type declares, so there an unknown path is a mistake only if it starts at a
  // field of the envelope.
  const isInEnvelope = ([name]: string[]): boolean => fieldsAtPath(current.fields, [name!]).length > 0;
  const areBinary = source.types.every(({ encoding }) => encoding);
  const unknown = typePathsOf(statement).find((each) => !isKnown(each) && (areBinary || isInEnvelope(each)));
  if (!unknown || statement.typeBy?.kind !== 'expr') return false;
  const message = `neither ${current.name} nor any event type has a field ${spellFieldPath(unknown)}`;
  context.report(
    'bad-type-by',
    statement.typeBy.expr.at,
    message,
    'name a field of the envelope or of the payload',
  );
  return true;
}

function addEnvelope(type: EventType, described: Field[], whole: Field[]): void {
  // A field that both a schema and `EVENT *` declare is the schema's.
  const own = type.fields.filter(
    ({ name }) => !(type.envelopeFields.includes(name) && namesOf(described).includes(name)),
  );
  const taken = new Set(namesOf(own));
  const added = described.filter(({ name }) => !taken.has(name));
  if (whole.length > 0)
    added.push({ name: ENVELOPE, type: { kind: 'struct', fields: whole }, nullable: false });
  type.fields = [...own, ...added];
  type.envelopeFields = [...new Set([...type.envelopeFields, ...namesOf(added)])];
  for (const version of type.versions)
    version.fields = [...version.fields.filter(({ name }) => !namesOf(added).includes(name)), ...added];
}

export function checkPayload(checked: CheckedSource, context: CheckContext): Payload | undefined {
  const { source, statement, envelopes = [] } = checked;
  if (!statement.payload) return undefined;
  if (reportMistake(checked, statement.payload, context)) {
    checked.incomplete = true;
    for (const type of source.types) checked.invalid.add(type);
  }
  const path = statement.payload.names.map(({ text }) => text);
  if (path.length === 0) return { path, envelopes: [], eitherFields: [] };
  const fieldsOf = (records: typeof envelopes): Field[] =>
    mergeVersions(
      records.map(({ fields }) => fieldsAround(fields, path)),
      envelopes.every(({ json }) => !json),
    );
  const described = fieldsOf(envelopes);
  const newest = [...new Map(envelopes.map((each) => [each.fullName, each])).values()];
  const either = source.commonFields.filter(({ name }) => !namesOf(described).includes(name));
  const current = newest.length < envelopes.length ? [...fieldsOf(newest), ...either] : undefined;
  for (const type of source.types) {
    addEnvelope(type, described, [...described, ...either]);
    if (current) type.currentEnvelope = current;
  }
  return {
    path,
    envelopes: newest.map(({ fullName }) => fullName),
    eitherFields: namesOf(either),
  };
}
