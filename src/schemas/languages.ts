// The schema languages. To add one, give it a folder that exports a SchemaLanguage, and list that here.
import { AVRO } from './avro/read-files.ts';
import { JSON_SCHEMA } from './json-schema/read-files.ts';
import type { SchemaLanguage } from './language.ts';
import { PROTOBUF } from './protobuf/read-files.ts';
import { SchemaError } from './schema-error.ts';

const LANGUAGES: readonly SchemaLanguage[] = [AVRO, PROTOBUF, JSON_SCHEMA];

const extensionsOf = ({ extension, otherExtensions = [] }: SchemaLanguage): string[] => [
  extension,
  ...otherExtensions,
];

export const SCHEMA_EXTENSIONS = LANGUAGES.flatMap(extensionsOf);

const eitherOf = (names: string[]): string => `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;

/** The extensions as a help text lists them. */
export const SCHEMA_EXTENSIONS_TEXT = eitherOf(SCHEMA_EXTENSIONS);

export function languageOf(path: string): SchemaLanguage | undefined {
  return LANGUAGES.find((language) =>
    extensionsOf(language).some((extension) => path.toLowerCase().endsWith(extension)),
  );
}

/** Finds a language by a registry's name for it. Throws SchemaError if there is none. */
export function languageOfType(schemaType: string): SchemaLanguage {
  const language = LANGUAGES.find((each) => each.schemaType === schemaType);
  if (language) return language;
  const known = LANGUAGES.map((each) => each.schemaType).sort();
  throw new SchemaError(`its type ${schemaType} is not ${eitherOf(known)}`);
}
