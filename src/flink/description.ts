// What the Java decoders and the job need to know of a plan, as JSON. Plan.java and Type.java read it.
import { archivesOf } from '../model/archive.ts';
import type { FlinkInputs } from '../model/java.ts';
import { payloadFields, readsAcross } from '../model/payload.ts';
import { type Plan, type Source, type Table, ENVELOPE, type EventType, type Rule } from '../model/plan.ts';
import { fieldsRead } from '../model/reads.ts';
import { fileAndLine } from '../model/span.ts';
import { REJECT_COLUMNS, storedColumns } from '../model/stored-columns.ts';
import { type Field, type SqlType, typeName, meaningOf, structFields, type Meaning } from '../model/types.ts';
import type { Struct, Value } from '../model/values.ts';
import type { WireType } from '../model/json-encoding.ts';

/** JSON has no bigint, bytes, NaN or negative zero, so every scalar is text. */
function describeValue(value: Value, type: SqlType): unknown {
  if (value === null) return null;
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex');
  if (type.kind === 'list') return (value as Value[]).map((item) => describeValue(item, type.element));
  if (type.kind === 'struct')
    return type.fields.map((field) => describeValue((value as Struct)[field.name] ?? null, field.type));
  if (type.kind !== 'map') return Object.is(value, -0) ? '-0' : `${value as string | number}`;
  return Array.from(value as Map<Value, Value>, ([key, item]) => [
    describeValue(key, type.key),
    describeValue(item, type.value),
  ]);
}

/** A struct is an array in Java, so a field that is not `read` is still listed, by its name alone. */
function describeFields(declared: readonly Field[], read = declared): object[] {
  const readByName = new Map(read.map((field) => [field.name, field]));
  return declared.map(({ name, type, nullable, aliases, tag, default: fallback }) => {
    const part = readByName.get(name);
    if (!part) return { name };
    const described = { name, type: describeType(type, part.type), nullable, aliases, tag };
    return fallback === undefined ? described : { ...described, default: describeValue(fallback, type) };
  });
}

/** As ConnectTypes.java spells what a writer's schema says. */
const spellMeaning = ({ name, scale }: Meaning): string =>
  scale === undefined ? name : `${name} of scale ${scale}`;

/** `read` is `type` with only the struct fields that the rules read. */
export function describeType(type: SqlType, read = type): object {
  const name = typeName(read);
  if (type.kind === 'struct' && read.kind === 'struct')
    return { kind: type.kind, name, fields: describeFields(type.fields, read.fields) };
  if (type.kind === 'list' && read.kind === 'list')
    return { ...type, name, element: describeType(type.element, read.element) };
  const means = meaningOf(type);
  if (means && type.kind !== 'struct') return { kind: type.kind, name, means: spellMeaning(means) };
  if (type.kind !== 'map') return name === type.kind.toUpperCase() ? type : { ...type, name };
  const key = describeType(type.key);
  const element = describeType(type.value);
  return { kind: type.kind, name, key, element, elementNullable: type.valueNullable };
}

const byName = <T extends { name: string }>(items: T[], describe: (item: T) => unknown): object =>
  Object.fromEntries(items.map((item) => [item.name, describe(item)]));

function describeSource(source: Source, wireLists: WireType[][], inputs: FlinkInputs): object {
  const {
    name,
    topics,
    start,
    format,
    typeBy,
    key,
    keyIsBinary,
    types,
    bare,
    payload,
    ownSchemas = {},
  } = source;
  return {
    name,
    topics: topics && 'names' in topics ? topics.names : [],
    topicsMatching: topics && 'matching' in topics ? topics.matching : undefined,
    start: typeof start === 'string' ? start : String(start.epochMs),
    format,
    typeBy: {
      ...(typeBy.kind === 'union' && { union: typeBy.field }),
      ...(typeBy.kind === 'expr' && {
        at: fileAndLine(typeBy.expr.at),
        fields: describeFields(typeBy.fields),
      }),
    },
    key: describeType(key ?? { kind: 'string' }),
    declaresKey: key !== undefined,
    keyIsBinary,
    types: types.map((type) => ({
      name: type.name,
      fullName: type.fullName,
      aliases: type.aliases,
      wireValues: type.wireValues,
      fieldNames: byName(payload ? payloadFields(type, source) : type.fields, ({ name, aliases = [] }) => [
        name,
        ...aliases,
      ]),
      envelopeFields: payload ? [] : type.envelopeFields,
      encoding: type.encoding && { ...type.encoding, types: wireLists.indexOf(type.encoding.types) },
      variants: type.json,
    })),
    bare: bare && inputs.standaloneSchemas(bare),
    payload: payload && {
      path: payload.path,
      hasSchemas: source.ownSchemas !== undefined,
      writers: Object.values(ownSchemas).map((schemas) => inputs.standaloneSchemas(schemas)),
    },
    fingerprints: ownSchemas.avro && inputs.fingerprints(ownSchemas.avro),
  };
}

/** Under PAYLOAD, the fields of the envelope are not read from the payload, or need not be there. */
function describeReads(type: EventType, source: Source, rules: Rule[]): object[] {
  if (!source.payload) return describeFields(type.fields, fieldsRead(type.fields, rules));
  const own = payloadFields(type, source);
  const declared = type.fields.map((field) => own.find(({ name }) => name === field.name) ?? field);
  return describeFields(declared, fieldsRead(own, rules));
}

/** Each entry is one reading of the envelope: which fields, and the places among the event's that they go to. */
function describeEnvelopeReads(type: EventType, source: Source, rules: Rule[]): object[] {
  const { fields, either } = readsAcross(type, source, rules);
  const placeOf = ({ name }: Field): number => type.fields.findIndex((field) => field.name === name);
  const declaredAs = (field: Field): Field => type.fields[placeOf(field)]!;
  const reading = (read: Field[]): object => ({
    places: read.map(placeOf),
    fields: describeFields(read.map(declaredAs), read),
  });
  const plain = fields.filter(({ name }) => name !== ENVELOPE);
  const wholes = fields
    .filter(({ name }) => name === ENVELOPE)
    .map((field) => ({
      places: [placeOf(field)],
      fields: describeFields(structFields(declaredAs(field).type), structFields(field.type)),
      isWhole: true,
    }));
  return [
    ...(plain.length > 0 ? [reading(plain)] : []),
    ...wholes,
    ...either.map((field) => ({ ...reading([field]), isFallback: true })),
  ];
}

function describeTable(table: Table, sources: Source[]): object {
  const forEachType = (among: Source[], describe: typeof describeReads): object =>
    byName(among, (source) => {
      const mappings = table.mappings.filter((mapping) => mapping.source === source.name);
      const typeNamed = (type: string): EventType => source.types.find(({ name }) => name === type)!;
      return Object.fromEntries(
        mappings.map(({ type, rules }) => [type, describe(typeNamed(type), source, rules)]),
      );
    });
  const columns = describeFields(storedColumns(table));
  return {
    name: table.name,
    isArchive: table.archives !== undefined,
    sources: table.sources,
    columns,
    reads: forEachType(sources, describeReads),
    envelopeReads: forEachType(
      sources.filter(({ payload }) => payload),
      describeEnvelopeReads,
    ),
  };
}

export function describePlan({ sources, tables }: Plan, inputs: FlinkInputs): object {
  // Event types share these lists, so each is written once.
  const types = sources.flatMap((source) => source.types);
  const wireLists = [...new Set(types.flatMap(({ encoding }) => (encoding ? [encoding.types] : [])))];
  return {
    sources: byName(sources, (source) => describeSource(source, wireLists, inputs)),
    tables: byName([...tables, ...archivesOf(sources)], (table) => describeTable(table, sources)),
    wireTypes: wireLists.map((list) =>
      list.map((wire) => ({ ...wire, scalar: wire.scalar && describeType(wire.scalar) })),
    ),
    rejectColumns: describeFields(REJECT_COLUMNS),
    builtInProtos: inputs.builtInProtos(),
  };
}
