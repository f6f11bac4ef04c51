// The list of formats, and the two ways to a format's writers: from a registry's schema, or from the project's files.
import { getOrCompute } from '../base/collections.ts';
import type { EventType, Source, BareRoot, BinaryFormat } from '../model/plan.ts';
import { languageOfType } from '../schemas/languages.ts';
import type { RegisteredSchema } from '../schemas/registry/api.ts';
import { SchemaError } from '../schemas/schema-error.ts';
import { AVRO } from './avro/format.ts';
import type { Format, SchemaReference, Writer, WriterSchema } from './format.ts';
import { JSON_FORMAT } from './json/format.ts';
import { unknownType } from './mismatch.ts';
import { PROTOBUF } from './protobuf/format.ts';

/** The word that follows FORMAT, which is also a registry's `schemaType` in lower case. */
type FormatName = BinaryFormat | 'json';

const FORMATS: Record<FormatName, Format> = {
  avro: AVRO,
  json: JSON_FORMAT,
  protobuf: PROTOBUF,
};

/** Throws SchemaError. */
export function parseWriterSchema(
  { schema, schemaType, ruleSet }: Omit<RegisteredSchema, 'references'>,
  references: readonly SchemaReference[],
): WriterSchema {
  if (ruleSet?.encodingRules?.length) throw new SchemaError('its rules transform or encrypt the whole body');
  const name = languageOfType(schemaType).schemaType.toLowerCase() as FormatName;
  return FORMATS[name].parseSchema(schema, references);
}

/** A bare body names no schema, so it is taken to be written with one of the project's. */
export interface BareWriters {
  /** Throws a Rejection. */
  ofValue(type: EventType | undefined): Writer;
  key: Writer | undefined;
}

/** Undefined for a source whose messages name their schema or need none. */
export function bareWriters({ format, bare }: Source): BareWriters | undefined {
  const writerAt = format && format !== 'csv' && bare && FORMATS[format].bareWriters?.(bare);
  if (!writerAt) return undefined;
  const writers = new Map(bare.roots.map((root) => [root.type, writerAt(root)]));
  const forAllTypes = writers.get(undefined);
  return {
    ofValue(type) {
      const writer = forAllTypes ?? writers.get(type?.name);
      if (writer) return writer;
      unknownType(`no schema describes a bare body of type ${type?.name}`);
    },
    key: bare.key && writerAt(bare.key),
  };
}

/** Finds the writer of a type's bare payloads. Undefined for a type that no Avro or Protobuf schema describes. */
export function ownWriters({ ownSchemas = {} }: Source): (type: EventType) => Writer | undefined {
  const writers = new Map<string, Writer | undefined>();
  const linkers = new Map<BinaryFormat, (root: BareRoot) => Writer>();
  return ({ name, encoding }) =>
    getOrCompute(writers, name, () => {
      const schemas = encoding && ownSchemas[encoding.language];
      const root = schemas?.roots.find(({ type }) => type === name);
      if (!encoding || !schemas || !root) return undefined;
      return getOrCompute(linkers, encoding.language, () => FORMATS[encoding.language].bareWriters!(schemas))(
        root,
      );
    });
}
