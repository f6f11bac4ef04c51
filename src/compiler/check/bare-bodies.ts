// Checks FORMAT AVRO and FORMAT PROTOBUF, whose messages name no schema, and finds the project's schema to read them
// with.
import {
  UNDECLARED,
  type BareSchemas,
  type BinaryFormat,
  type EventType,
  type Source,
} from '../../model/plan.ts';
import type { Span } from '../../model/span.ts';
import type { RecordSchema, SchemaFile } from '../../schemas/language.ts';
import { languageOf, languageOfType } from '../../schemas/languages.ts';
import type { CheckedSource, CheckContext } from './context.ts';
import { readSchemas } from './schema-files.ts';

const currentFileOf = ({ versions }: EventType): string | undefined => versions.at(-1)?.file;

function rootOf(type: EventType): BareSchemas['roots'][number] {
  return { type: type.name, path: currentFileOf(type)!, fullName: type.fullName };
}

/** The full names of the records that a body of this schema can turn out to be. */
function reachedBy({ record, choices }: SchemaFile, unionField: string | undefined): Set<string> {
  const top = record ? [record] : choices;
  if (unionField !== undefined)
    return new Set(record?.choices.get(unionField)?.map(({ fullName }) => fullName));
  const all = new Set<RecordSchema>(top);
  for (const each of all)
    if (each.isWrapper) for (const choice of [...each.choices.values()].flat()) all.add(choice);
  return new Set([...all].map(({ fullName }) => fullName));
}

/** The last schema that can hold every type. A wrapper is preferred to the only record that it wraps. */
function soleRoot(files: SchemaFile[], { source, unionField }: CheckedSource): SchemaFile | undefined {
  const candidates = files.filter((file) => {
    const reached = reachedBy(file, unionField);
    return source.types.every(({ fullName }) => reached.has(fullName));
  });
  return candidates.findLast(({ record }) => record?.isWrapper ?? true) ?? candidates.at(-1);
}

/** FORMAT AVRO JSON has a meaning only if an Avro schema describes the events. */
function requireAvroTypes(types: EventType[], at: Span, { report }: CheckContext): undefined {
  if (types.some(({ encoding }) => encoding?.language === 'avro')) return;
  const help =
    "give the producer's schemas with SCHEMAS 'schemas/*.avsc'; or write FORMAT JSON, for plain JSON";
  report('unsupported-schema', at, 'FORMAT AVRO JSON needs a .avsc file', help);
}

export function checkBareBodies(
  checked: CheckedSource,
  keyFile: SchemaFile | undefined,
  context: CheckContext,
): BareSchemas | undefined {
  const { source, statement, schemaFiles = [] } = checked;
  const { format, schemas = [] } = statement;
  if (format === undefined || format.value === 'csv' || checked.incomplete) return undefined;
  if (format.value === 'json') return format.isAvro && requireAvroTypes(source.types, format.at, context);
  const { extension } = languageOfType(format.value.toUpperCase());
  const clause = `FORMAT ${format.value.toUpperCase()}`;
  const refuse = (problem: string, help: string): undefined => {
    checked.incomplete = true;
    const orFramed = 'or leave FORMAT out, if a Schema Registry frames the messages';
    return context.report('unsupported-schema', format.at, `${clause} ${problem}`, `${help}; ${orFramed}`);
  };
  const isInFormat = (path = ''): boolean => languageOf(path)?.extension === extension;

  const roots = source.payload?.path.length ? envelopeRoots() : eventRoots();
  if (!roots) return undefined;

  // The decoder needs the files that the key's schema refers to as well, and reading them again shows which those are.
  const key = isInFormat(keyFile?.path) ? keyFile : undefined;
  const globs = key && statement.key?.kind !== 'type' ? [statement.key!.path, ...schemas] : schemas;
  const { files, texts } = readSchemas(globs, context);
  return {
    paths: [...new Set(files.map(({ path }) => path))].filter(isInFormat),
    files: texts,
    roots,
    key: key && { path: key.path, fullName: key.record?.fullName },
  };

  function envelopeRoots(): BareSchemas['roots'] | undefined {
    const envelope = checked.envelopes?.at(-1);
    if (envelope && isInFormat(envelope.path))
      return [{ type: undefined, path: envelope.path, fullName: envelope.fullName }];
    return refuse(
      `needs a ${extension} file for the envelope`,
      'add the one that has the field of PAYLOAD to SCHEMAS',
    );
  }

  function eventRoots(): BareSchemas['roots'] | undefined {
    const stray = source.types.find((type) => !isInFormat(currentFileOf(type)));
    if (stray || source.types.length === 0) {
      const name = !stray || stray.name === UNDECLARED ? 'each type' : stray.name;
      return refuse(
        `needs a ${extension} file for ${name}`,
        `give the producer's schemas with SCHEMAS 'schemas/*${extension}'`,
      );
    }
    const { typeBy } = source;
    if (typeBy.kind === 'expr' && typeBy.fields.length > 0) {
      return refuse(
        `cannot read ${typeBy.fields[0]!.name} before it knows the type`,
        "tell the type by metadata, as in TYPE BY header('type'), or by TYPE BY UNION",
      );
    }
    const sole = soleRoot(schemaFiles, checked);
    if (typeBy.kind !== 'expr' && sole === undefined) {
      return refuse(
        'cannot tell the type of a body, since no one schema chooses between all the types',
        "say where the type is, as in TYPE BY header('type')",
      );
    }

    return typeBy.kind === 'expr'
      ? source.types.map(rootOf)
      : [{ type: undefined, path: sole!.path, fullName: sole!.record?.fullName }];
  }
}

/** Avro's schemas are always kept, since any message may name one by its fingerprint. */
export function ownSchemasOf({
  source,
  schemaFiles = [],
  schemaTexts = [],
}: CheckedSource): Source['ownSchemas'] {
  const formats: BinaryFormat[] = source.payload ? ['avro', 'protobuf'] : source.format ? [] : ['avro'];
  const entries = formats.flatMap((format): [BinaryFormat, BareSchemas][] => {
    const isInFormat = (path = ''): boolean => languageOf(path)?.schemaType === format.toUpperCase();
    const paths = [...new Set(schemaFiles.map(({ path }) => path))].filter(isInFormat);
    const files = schemaTexts.filter(({ path }) => isInFormat(path));
    const roots = source.types.filter((type) => isInFormat(currentFileOf(type))).map(rootOf);
    return paths.length > 0 ? [[format, { paths, files, roots, key: undefined }]] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
