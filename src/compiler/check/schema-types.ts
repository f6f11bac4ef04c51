// Makes a source's event types from the records in its SCHEMAS.
import { groupBy } from '../../base/collections.ts';
import { textPositions, type TextPositions } from '../../base/text-positions.ts';
import type { EventType } from '../../model/plan.ts';
import {
  envelopedRecords,
  eventRecords,
  topRecords,
  byConstant,
  type TypedRecord,
} from '../../schemas/event-records.ts';
import { splitEnvelopes } from '../../schemas/envelopes.ts';
import { jsonEncodingOf } from '../../schemas/json-encoding.ts';
import type { SchemaFile } from '../../schemas/language.ts';
import { mergeVersions } from '../../schemas/merge-versions.ts';
import type { Name } from '../syntax/ast.ts';
import { suggest } from './advice.ts';
import type { CheckedSource, CheckContext } from './context.ts';
import { readSchemas } from './schema-files.ts';
import { pathOf, typePathsOf } from './type-by.ts';

export function addSchemaTypes(
  checked: CheckedSource,
  keyPath: string | undefined,
  context: CheckContext,
): void {
  const { schemas: globs, typeBy, format, payload } = checked.statement;
  if (globs === undefined) return;
  const schemas = readSchemas(globs, context);
  const files = schemas.files.filter((file) => file.path !== keyPath);
  const enveloped =
    payload &&
    splitEnvelopes(
      files,
      payload.names.map(({ text }) => text),
      typePathsOf(checked.statement),
    );
  const named =
    typeBy?.kind === 'union'
      ? envelopedRecords(files, typeBy.field.text)
      : (enveloped?.events ?? eventRecords(files));
  const records = byConstant(named, typeBy?.kind === 'expr' ? pathOf(typeBy.expr) : undefined);
  checked.incomplete ||= !schemas.complete;
  if (typeBy?.kind === 'union' && records.length === 0 && schemas.complete) {
    reportNoEnvelope(typeBy.field, files, context);
    checked.incomplete = true;
  }

  const positions = new Map<string, TextPositions>();
  const wrappers = topRecords(files).filter((record) => record.isWrapper);
  const declared = format?.value === 'json' ? (format.isAvro ? 'avro' : 'plain') : undefined;
  const types = records.map((record) => {
    const type = eventTypeOf(record, positions);
    const encoding = jsonEncodingOf(record, wrappers);
    if (encoding) type.encoding = declared ? { ...encoding, declared } : encoding;
    return type;
  });
  const fullNames = new Set(types.map((type) => type.fullName));
  const byName = groupBy(types, (type) => type.name);
  for (const type of types) {
    if (schemas.mayLack(type.name)) checked.invalid.add(type);
    if (byName.get(type.name)!.length > 1) type.name = type.fullName;
    type.aliases = type.aliases.filter((alias) => !fullNames.has(alias));
  }
  checked.source.types = types;
  checked.schemaFiles = files;
  checked.schemaTexts = schemas.texts;
  checked.envelopes = enveloped?.envelopes;
  checked.unionField = records[0]?.envelopes[0]?.unionField;
  checked.otherRecords = new Set(
    topRecords(files).flatMap(({ name, fullName }) => (fullNames.has(fullName) ? [] : [name, fullName])),
  );
}

function eventTypeOf(
  { versions, envelopes, constants }: TypedRecord,
  positions: Map<string, TextPositions>,
): EventType {
  const { name, fullName, path, text, range } = versions.at(-1)!;
  if (!positions.has(path)) positions.set(path, textPositions(path, text));
  const isBinary = versions.every((version) => !version.json);
  const own = mergeVersions(
    versions.map((version) => version.fields),
    isBinary,
  );
  const taken = new Set(own.map((field) => field.name));
  const outer = envelopes.map(({ record, unionField }) =>
    record.fields.filter((field) => (field.oneof ?? field.name) !== unionField && !taken.has(field.name)),
  );
  const inherited = mergeVersions(outer, isBinary);
  const json = versions.flatMap((version) => version.json ?? []);
  return {
    name,
    fullName,
    aliases: [...new Set(versions.flatMap((version) => [version.fullName, ...version.aliases]))],
    wireValues: constants,
    fields: [...own, ...inherited],
    envelopeFields: inherited.map((field) => field.name),
    versions: versions.map((version) => ({
      file: version.path,
      fields: [...version.fields, ...(outer.at(-1) ?? [])],
    })),
    ...(json.length > 0 && { json }),
    at: positions.get(path)!.spanOf(range),
  };
}

function reportNoEnvelope(field: Name, files: SchemaFile[], context: CheckContext): void {
  const unions = topRecords(files).flatMap((record) =>
    [...record.choices].flatMap(([name, choices]) => (choices.length > 0 ? [name] : [])),
  );
  context.report(
    'bad-type-by',
    field.at,
    `no record in SCHEMAS has a field ${field.text} that is a union of records`,
    ...suggest(field, [...new Set(unions)], 'union fields'),
  );
}
