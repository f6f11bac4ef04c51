// Lines up the fields of all types, so that one field gets one column however each type spells or nests it.
import { groupBy } from '../../../base/collections.ts';
import { meantType } from '../../../compiler/check/expr/meanings.ts';
import { spellFieldPath } from '../../../compiler/spelling.ts';
import { type EventType, ENVELOPE } from '../../../model/plan.ts';
import { isTimestamp, typeName, type Field, type SqlType } from '../../../model/types.ts';
import { canSpell, declarable } from '../spelling.ts';
import { CONVERSIONS, eventTimeRank, type EpochUnit } from '../times.ts';
import { folded } from '../words.ts';

/** One event type's field. */
interface TypeField {
  owner: EventType;
  path: string[];
  /** The field as the producer declares it. */
  field: Field;
  nullable: boolean;
  /** The field's names in earlier versions of the type. */
  oldNames: string[];
}

/** A field that gets a column, with the expression that gives the column's value and that expression's type. */
export type Leaf = TypeField & { expr: string; type: SqlType };

/** The same field in each type that has it. */
export type MergedField = Leaf[];

export interface FieldEvidence {
  /** The path that TYPE BY reads, if its expression is a plain path. */
  typePath: string[] | undefined;
  unitOf(path: string[], field: Field): EpochUnit | undefined;
}

/** Below this share of members in common, structs of one name are different payloads and not one type. */
const MIN_SHARED_MEMBERS = 0.6;

function membersOf({ owner, path, field: { type }, nullable }: TypeField): TypeField[] {
  return (type.kind === 'struct' ? type.fields : []).map((field) => ({
    owner,
    path: [...path, field.name],
    field,
    nullable: nullable || field.nullable,
    oldNames: [],
  }));
}

/** The fields of a PAYLOAD's envelope. They are named through `$envelope`, so that no payload's field can take their place. */
function envelopeFields(owner: EventType): TypeField[] {
  const field = owner.fields.find(({ name }) => name === ENVELOPE);
  return field
    ? membersOf({ owner, path: [ENVELOPE], field, nullable: false, oldNames: [] }).filter((each) =>
        canSpell(each.field.name),
      )
    : [];
}

/** A type's top-level fields. One that a later version respells or lists as an alias is merged into its successor. */
function ownFields(owner: EventType): TypeField[] {
  const current = new Set((owner.versions.at(-1) ?? owner).fields.map(({ name }) => name));
  const aliases = new Set(owner.fields.flatMap((field) => field.aliases ?? []));
  const inEnvelope = owner.envelopeFields.includes(ENVELOPE) ? owner.envelopeFields : [];
  const fields = owner.fields.filter(
    ({ name }) => canSpell(name) && (current.has(name) || !aliases.has(name)) && !inEnvelope.includes(name),
  );
  return [...groupBy(fields, ({ name }) => folded(name)).values()].flatMap((alike) => {
    const isRename =
      alike.every(({ type }) => typeName(type) === typeName(alike[0]!.type)) &&
      owner.versions.length > 1 &&
      owner.versions.every(
        (each) => each.fields.filter(({ name }) => alike.some((f) => f.name === name)).length < 2,
      );
    return (isRename ? alike.slice(0, 1) : alike).map((field) => ({
      owner,
      path: [field.name],
      field,
      nullable: field.nullable,
      oldNames: isRename ? alike.slice(1).map(({ name }) => name) : [],
    }));
  });
}

/** Spellings of one name go together, unless a single type has two of them. */
function linedUp(members: TypeField[]): TypeField[][] {
  return [...groupBy(members, ({ field }) => folded(field.name)).values()].flatMap((alike) =>
    new Set(alike.map(({ owner }) => owner)).size === alike.length
      ? [alike]
      : [...groupBy(alike, ({ path }) => spellFieldPath(path)).values()],
  );
}

export function mergeFields(types: EventType[], evidence: FieldEvidence): MergedField[] {
  const canOpen = (member: TypeField): boolean =>
    member.oldNames.length === 0 &&
    member.field.type.kind === 'struct' &&
    !member.field.type.means &&
    declarable(member.field.type).kind === 'struct';

  /** Whether most types have a struct here, each with different members. */
  const isPayload = (structs: TypeField[]): boolean => {
    if (structs.length < 2 || structs.length * 2 <= types.length) return false;
    const inner = linedUp(structs.flatMap(membersOf));
    const shared = inner.filter((members) => members.length === structs.length);
    return (
      shared.length < inner.length * MIN_SHARED_MEMBERS ||
      inner.some((each) => isPayload(each.filter(canOpen)))
    );
  };
  const top = types.flatMap((type) => [...envelopeFields(type), ...ownFields(type)]);
  const isEventTime = (member: TypeField): boolean =>
    eventTimeRank(member.field.name) > 1 && isTimestamp(leafOf(member, evidence).type);
  const hasTime = top.some(isEventTime);
  /** Whether the struct holds the event's type or time, which belong in columns of their own. */
  const isHeader = (structs: TypeField[]): boolean =>
    structs.length > 0 &&
    (structs[0]!.path.every((name, i) => name === evidence.typePath?.[i]) ||
      (!hasTime && structs.length === types.length && membersOf(structs[0]!).some(isEventTime)));

  const collect = (members: TypeField[]): MergedField[] =>
    linedUp(members).flatMap((alike) => {
      const structs = alike.filter(canOpen);
      if (!isPayload(structs) && !isHeader(structs)) return [alike.map((member) => leafOf(member, evidence))];
      const others = alike.filter((member) => !canOpen(member)).map((member) => leafOf(member, evidence));
      return [...collect(structs.flatMap(membersOf)), ...(others.length > 0 ? [others] : [])];
    });
  return collect(top);
}

function leafOf(member: TypeField, evidence: FieldEvidence): Leaf {
  const { path, field, oldNames } = member;
  const spellings = [path, ...oldNames.map((name) => [name])].map(spellFieldPath);
  const expr = spellings.length > 1 ? `coalesce(${spellings.join(', ')})` : spellings[0]!;
  const { kind } = field.type;
  // The compiler converts such a field on its way into a column of the type that it stands for.
  const type = meantType(field.type);
  const unit =
    type.kind === kind && (kind === 'bigint' || kind === 'double') ? evidence.unitOf(path, field) : undefined;
  if (unit === undefined || (kind === 'double' && unit !== 'seconds'))
    return {
      ...member,
      expr,
      type: oldNames.length === 0 && typeName(type) !== typeName(field.type) ? type : field.type,
    };
  return { ...member, expr: CONVERSIONS[unit](expr), type: { kind: 'timestamptz' } };
}
