// Reads what producers have registered for a source, and finds each version's event types.
import { addTo, groupBy } from '../../../base/collections.ts';
import { nearestName } from '../../../base/nearest-name.ts';
import { listed } from '../../../base/wording.ts';
import type { DriftCode } from '../../../compiler/diagnostics/catalogue.ts';
import { typeNamesOf, type TypeNames } from '../../../decode/type-names.ts';
import { UNDECLARED, type EventType, type Plan, type Source, ENVELOPE } from '../../../model/plan.ts';
import type { Field } from '../../../model/types.ts';
import { fieldsAround, splitEnvelopes } from '../../../schemas/envelopes.ts';
import {
  envelopedRecords,
  eventRecords,
  type EventRecord,
  valuesAt,
  topRecords,
} from '../../../schemas/event-records.ts';
import type { RecordSchema, SchemaFile } from '../../../schemas/language.ts';
import type { RegistryClient, VersionedSchema } from '../../../schemas/registry/api.ts';
import { historyOf } from '../../../schemas/registry/client.ts';
import { readRegistered } from '../../../schemas/registry/schema-files.ts';
import { subjectsOf, tableSubject, valueSubject } from '../../../schemas/registry/subjects.ts';
import { SchemaError } from '../../../schemas/schema-error.ts';
import { finding, keywordSpan, type Finding } from '../finding.ts';
import { labelOf, type RegisteredVersion } from './versions.ts';

const SUBJECTS_AT_ONCE = 8;

export async function readSource(
  registry: RegistryClient,
  source: Source,
  plan: Plan,
  allSubjects: string[],
): Promise<{ versions: RegisteredVersion[]; findings: Finding[] }> {
  const table = plan.tables.find(({ sources }) => sources.includes(source.name));
  const findings: Finding[] = [];
  const report = (code: DriftCode, message: string, help: string | undefined): void =>
    void findings.push(finding(code, table, keywordSpan(source), { message, help }));

  const subjects = subjectsOf(source, allSubjects);
  const schemas: VersionedSchema[] = [];
  for (let start = 0; start < subjects.length; start += SUBJECTS_AT_ONCE) {
    const some = subjects
      .slice(start, start + SUBJECTS_AT_ONCE)
      .map((subject) => historyOf(registry, subject));
    schemas.push(...(await Promise.all(some)).flatMap((history) => history ?? []));
  }

  const names = typeNamesOf(source);
  const versions: RegisteredVersion[] = [];
  const unknown = new Map<string, string[]>();
  for (const schema of schemas) {
    try {
      const { subject, version } = schema;
      const { envelope, events } = eventsIn(await readRegistered(registry, schema), source);
      if (envelope) {
        const around = fieldsAround(envelope.fields, source.payload!.path);
        const isJson = envelope.json !== undefined;
        const held = new Set(
          events.flatMap(({ record }) => typesOf(record, source, names).map(([, type]) => type)),
        );
        for (const type of source.types.filter((each) => !held.has(each)))
          versions.push({
            type,
            subject,
            version,
            fields: inEnvelope(type, source, undefined, around),
            isJson,
          });
      }
      for (const { record, fields: own } of events) {
        for (const [name, type] of typesOf(record, source, names)) {
          const around = envelope && fieldsAround(envelope.fields, source.payload!.path);
          const fields = type && source.payload ? inEnvelope(type, source, own, around) : own;
          if (type) versions.push({ type, subject, version, fields, isJson: record.json !== undefined });
          else addTo(unknown, name, labelOf(schema));
        }
      }
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      report('version-rejected', `${labelOf(schema)} cannot be used: ${error.message}`, error.help);
    }
  }

  for (const [name, labels] of unknown) {
    const message = `${name} is registered in ${listed(labels)}, but the source ${source.name} lacks it, so its messages would be rejected`;
    report('unknown-registered-type', message, 'run `eventfold schemas pull`, then EMIT or IGNORE it');
  }
  const neighbours = neighboursOf(source, plan, allSubjects, schemas);
  if (neighbours.length > 0) {
    const message = `the registry has ${listed(neighbours)} beside the types of ${source.name}, and no source reads that`;
    const help = "if it is sent to this source's topics, add its schema and a rule";
    report('nearby-registered-type', message, help);
  }
  // Plain JSON and bare bodies need no registry.
  const isFramed =
    source.format === undefined && source.types.some((type) => type.versions.length > 0 && !type.json);
  if (subjects.length === 0 && source.topics && isFramed) {
    const wanted = 'names' in source.topics ? valueSubject(source.topics.names[0]!) : undefined;
    const near = wanted && nearestName(wanted, allSubjects);
    const message = `${wanted ? `the subject ${wanted} does not exist, nor any other` : 'no subject exists'} for the topics or the types of ${source.name}`;
    const help = near ? `did you mean the topic of ${near}?` : 'check the TOPIC and --registry';
    report('unknown-subject', message, help);
  }
  return { versions, findings };
}

/** A type's fields under PAYLOAD. The project's own stand in for the half that a registered schema does not describe. */
function inEnvelope(
  type: EventType,
  { payload }: Source,
  own: Field[] | undefined,
  around: Field[] | undefined,
): Field[] {
  const isOuter = ({ name }: Field): boolean => type.envelopeFields.includes(name);
  const inner = own ?? type.fields.filter((field) => !isOuter(field));
  const either = type.fields.filter(({ name }) => payload!.eitherFields.includes(name));
  const all = [...(around ?? []), ...either];
  const whole: Field = { name: ENVELOPE, type: { kind: 'struct', fields: all }, nullable: false };
  const outer = around
    ? [...all, ...(type.envelopeFields.includes(ENVELOPE) ? [whole] : [])]
    : type.fields.filter(isOuter);
  return [...groupBy([...inner, ...outer], ({ name }) => name).values()].map(([first]) => first!);
}

/** The event records in one registered schema, each with its own fields and those around it under TYPE BY UNION. */
function eventsIn(
  files: SchemaFile[],
  { typeBy, types, payload }: Source,
): { envelope?: RecordSchema | undefined; events: { record: RecordSchema; fields: Field[] }[] } {
  if (payload) {
    const top = topRecords(files);
    const isEvent = top.every(
      ({ fullName }) =>
        types.some((type) => type.fullName === fullName) && !payload.envelopes.includes(fullName),
    );
    const { envelopes, events } = splitEnvelopes(files, isEvent ? [] : payload.path, []);
    const lacking = top.find(
      (record) => payload.envelopes.includes(record.fullName) && !envelopes.includes(record),
    );
    if (lacking) throw new SchemaError(`its ${lacking.name} has no field ${payload.path.join('.')}`);
    const records = events.map(({ versions }) => versions.at(-1)!);
    return {
      envelope: envelopes.at(-1),
      events: records.map((record) => ({ record, fields: record.fields })),
    };
  }
  let records: EventRecord[] = eventRecords(files);
  if (typeBy.kind === 'union') {
    const enveloped = envelopedRecords(files, typeBy.field);
    const isBranch = records.some(({ versions }) =>
      types.some(({ fullName }) => fullName === versions[0]!.fullName),
    );
    // A branch with a subject of its own is written only inside an envelope, which refers to it.
    if (enveloped.length === 0 && !isBranch) throw new SchemaError(`it has no union field ${typeBy.field}`);
    records = enveloped;
  }
  const events = records.map(({ versions, envelopes }) => {
    const record = versions.at(-1)!;
    const envelope = envelopes.at(-1);
    const outer =
      envelope?.record.fields.filter(({ name, oneof }) => (oneof ?? name) !== envelope.unionField) ?? [];
    return { record, fields: [...record.fields, ...outer] };
  });
  return { events };
}

/** The type names of this record's messages, each with its type in the project. Empty if only a message can tell. */
function typesOf(
  record: RecordSchema,
  { typeBy, types }: Source,
  names: TypeNames,
): [string, EventType | undefined][] {
  const named = names.ofRecord(record.fullName);
  if (typeBy.kind !== 'expr')
    return [[record.name, named ?? (record.json && types.length === 1 ? types[0] : undefined)]];
  const path: string[] = [];
  let expr = typeBy.expr;
  while (expr.op === 'member' || expr.op === 'cast') {
    if (expr.op === 'member') path.unshift(expr.name);
    expr = expr.of;
  }
  const values = expr.op === 'field' ? valuesAt(record, [expr.name, ...path]) : [];
  if (values.length > 0) {
    return values.map((value) => {
      const type = names.onWire(value);
      return [value, type?.fullName === UNDECLARED ? types.find(({ name }) => name === UNDECLARED) : type];
    });
  }
  // If TYPE BY reads the message's fields, a record that is not JSON is identified by its own name.
  return named || (!record.json && typeBy.fields.length > 0) ? [[record.name, named]] : [];
}

/**
 * Finds unread subjects in the namespaces of the source's types. A subject that is named after its record has no tie
 * to a topic, so its namespace is the only hint.
 */
function neighboursOf(source: Source, plan: Plan, allSubjects: string[], read: VersionedSchema[]): string[] {
  const namespaceOf = (name: string): string => name.slice(0, name.lastIndexOf('.') + 1);
  const own = new Set(source.types.map(({ fullName }) => fullName));
  const namespaces = new Set(allSubjects.filter((subject) => own.has(subject)).map(namespaceOf));
  namespaces.delete('');
  const known = new Set([
    ...plan.sources.flatMap((each) => subjectsOf(each, allSubjects)),
    ...plan.tables.map(tableSubject),
    ...read.flatMap(({ references }) => references.map(({ subject }) => subject)),
  ]);
  return allSubjects.filter((subject) => namespaces.has(namespaceOf(subject)) && !known.has(subject));
}
