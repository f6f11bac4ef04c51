// Checks EVENT statements, which declare types, give them wire values, or add fields to all of a source's types.
import { UNDECLARED, type EventType } from '../../model/plan.ts';
import { fileAndLine } from '../../model/span.ts';
import type { Field } from '../../model/types.ts';
import { spellType } from '../spelling.ts';
import type { BrokenStatement, EventStatement } from '../syntax/ast.ts';
import { textOf, type CheckedSource, type CheckContext } from './context.ts';
import { checkFields } from './fields.ts';
import { resolveName } from './patterns.ts';
import { indexTypes } from './type-index.ts';

/** Adds what a source's EVENT statements say to the types from its schemas. */
export function checkEvents(
  checked: CheckedSource,
  statements: (EventStatement | BrokenStatement)[],
  context: CheckContext,
): void {
  const { source } = checked;
  const events = statements.filter((statement) => statement.kind === 'event');
  const broken = statements.filter((statement) => statement.kind === 'broken');
  checked.incomplete ||= broken.length > 0;

  const byName = new Map<string, EventType>();
  for (const type of source.types) byName.set(type.name, type).set(type.fullName, type);
  const declared = new Map<EventStatement, EventType>();
  for (const event of events) {
    if (event.name === undefined || event.fields === undefined) continue;
    const { fields, failed } = checkFields(event.fields, 'field', context.report);
    const earlier = byName.get(event.name.text);
    if (earlier !== undefined) {
      const message = `${earlier.name} is already declared, at ${fileAndLine(earlier.at)}`;
      const help = `to give it another wire value, leave out the fields: EVENT ${spellType(earlier.name)} AS 'value';`;
      context.report('duplicate-event', event.name.at, message, help);
      checked.invalid.add(earlier);
      continue;
    }
    const type = declaredType(event.name.text, fields, event);
    if (failed) checked.invalid.add(type);
    source.types.push(type);
    byName.set(type.name, type);
    declared.set(event, type);
  }
  addWireValues(checked, events, declared, context);

  const stars = events.filter((event) => event.name === undefined);
  const starFields = stars.flatMap(({ fields }) => fields ?? []);
  const common = checkFields(starFields, 'field', context.report);
  source.commonFields = common.fields;
  // A type for undeclared messages needs a TYPE BY to tell them from the declared ones, unless none is declared.
  const canTellApart = checked.statement.typeBy?.kind === 'expr' || source.types.length === 0;
  if (stars[0] && canTellApart && !byName.has(UNDECLARED)) {
    checked.undeclared = declaredType(UNDECLARED, [], stars[0]);
    source.types.push(checked.undeclared);
  }
  for (const type of source.types) addCommonFields(type, checked);
  if (common.failed || broken.some(({ at }) => /^\w+\s*\*/.test(textOf(context, at)))) {
    for (const type of source.types) checked.invalid.add(type);
  }
}

function declaredType(name: string, fields: Field[], event: EventStatement): EventType {
  return {
    name,
    fullName: name,
    aliases: [],
    wireValues: [],
    fields,
    envelopeFields: [],
    versions: [],
    at: event.name?.at ?? event.at,
  };
}

function addWireValues(
  checked: CheckedSource,
  events: EventStatement[],
  declared: Map<EventStatement, EventType>,
  context: CheckContext,
): void {
  const index = indexTypes([checked], false);
  const owners = new Map(
    checked.source.types.flatMap((type) => type.wireValues.map((value) => [value, type])),
  );
  for (const event of events) {
    if (event.name === undefined) continue;
    const type = event.fields
      ? declared.get(event)
      : resolveName(event.name, index, context.report).found[0]?.type;
    if (type === undefined) continue;
    for (const { value, at } of event.wireValues) {
      const owner = owners.get(value);
      if (owner === undefined) {
        owners.set(value, type);
        type.wireValues.push(value);
      } else if (owner !== type) {
        context.report(
          'duplicate-wire-value',
          at,
          `'${value}' already stands for ${owner.name}`,
          'a message has one type: remove the value from one of the two',
        );
      }
    }
  }
}

function addCommonFields(type: EventType, { source, statement }: CheckedSource): void {
  const own = new Set(type.fields.map((field) => field.name));
  const added = source.commonFields.filter((field) => !own.has(field.name));
  type.fields = [...type.fields, ...added];
  for (const version of type.versions) version.fields.push(...added);
  if (statement.typeBy?.kind === 'union' || statement.payload?.names.length)
    type.envelopeFields.push(...added.map((field) => field.name));
}
