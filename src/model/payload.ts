// Under PAYLOAD, which of a type's fields are read from the payload, and which from the envelope.
import type { EventType, Rule, Source } from './plan.ts';
import { fieldsRead } from './reads.ts';
import type { Field } from './types.ts';

function isEither({ name }: Field, type: EventType, { payload }: Source): boolean {
  return type.envelopeFields.includes(name) && payload!.eitherFields.includes(name);
}

/** The fields that a payload can have. It need not have one that the envelope may supply. */
export function payloadFields(type: EventType, source: Source): Field[] {
  return type.fields.flatMap((field) => {
    if (isEither(field, type, source)) return [{ ...field, nullable: true, default: null }];
    return type.envelopeFields.includes(field.name) ? [] : [field];
  });
}

/** What the rules read of the envelope: `fields` always, and `either` where the payload has no value. */
export function readsAcross(
  type: EventType,
  source: Source,
  rules: Rule[],
): { fields: Field[]; either: Field[] } {
  const read = fieldsRead(type.fields, rules).filter(({ name }) => type.envelopeFields.includes(name));
  return {
    fields: read.filter((field) => !isEither(field, type, source)),
    either: read.filter((field) => isEither(field, type, source)),
  };
}
