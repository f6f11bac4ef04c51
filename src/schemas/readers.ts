import { readAvroFiles } from './avro/read-files.ts';
import { readJsonSchemaFiles } from './json-schema/read-files.ts';
import type { SchemaReader } from './reader.ts';

export interface SchemaLanguage {
  name: string;
  extension: string;
  /** Undefined for a language that is recognised but cannot be read. */
  read: SchemaReader | undefined;
}

const LANGUAGES: readonly SchemaLanguage[] = [
  { name: 'Avro', extension: '.avsc', read: readAvroFiles },
  { name: 'Protobuf', extension: '.proto', read: undefined },
  { name: 'JSON Schema', extension: '.json', read: readJsonSchemaFiles },
];

export function languageOf(path: string): SchemaLanguage | undefined {
  return LANGUAGES.find(({ extension }) => path.toLowerCase().endsWith(extension));
}
