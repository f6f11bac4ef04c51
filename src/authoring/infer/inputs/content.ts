// Tells schemas from events by a file's content, where its name does not say.
import { statSync } from 'node:fs';
import { parse, type ParseError, getNodeValue } from 'jsonc-parser';
import { readTextFile } from '../../../base/text-file.ts';
import { isObject, type JsonObject } from '../../../decode/json/document.ts';
import { UserError } from '../../../model/errors.ts';
import { MAX_SCHEMA_CHARACTERS } from '../../../schemas/json-tree.ts';
import { languageOf } from '../../../schemas/languages.ts';
import { isYaml, parseYamlTree } from '../../../schemas/yaml-tree.ts';

const SCHEMA_MARK = /"\$schema"\s*:\s*"[^"]*json-schema\.org/;

function describesObjects(json: JsonObject): boolean {
  const { type = 'object', properties, $defs, definitions, oneOf, anyOf, allOf } = json;
  const holdsSchemas = (value: unknown): boolean =>
    typeof value === 'object' &&
    value !== null &&
    Object.values(value).some(isObject) &&
    Object.values(value).every((each) => isObject(each) || typeof each === 'boolean');
  return type === 'object' && [properties, $defs, definitions, oneOf, anyOf, allOf].some(holdsSchemas);
}

/** A broken file counts if it has a schema's marks, so that the compiler says what is wrong with it. */
function isYamlSchema(path: string): boolean {
  const text = readTextFile(path);
  try {
    const json: unknown = getNodeValue(parseYamlTree(text));
    return (
      isObject(json) &&
      (describesObjects(json) ||
        (typeof json.$schema === 'string' && json.$schema.includes('json-schema.org')))
    );
  } catch (error) {
    if (error instanceof UserError) return /^(?:\$schema|properties):/m.test(text);
    throw error;
  }
}

/** A `.json` file may be a JSON Schema, an Avro schema, events, or some other document with an `$id`. */
export function contentOf(path: string): 'schema' | 'avro' | 'events' | 'other' {
  if (isYaml(path)) return isYamlSchema(path) ? 'schema' : 'other';
  if (!/\.json$/i.test(path)) return languageOf(path) ? 'schema' : 'events';
  let text: string;
  let json: unknown;
  const errors: ParseError[] = [];
  try {
    if (statSync(path).size > MAX_SCHEMA_CHARACTERS) return 'events';
    text = readTextFile(path);
    json = parse(text, errors);
  } catch (error) {
    // The reader of events reports what is wrong with the file.
    if (error instanceof UserError || error instanceof RangeError) return 'events';
    throw error;
  }
  if (!isObject(json)) return 'events';
  if (json.type === 'record' && Array.isArray(json.fields)) return 'avro';
  if (describesObjects(json) || SCHEMA_MARK.test(text.slice(0, 4096))) return 'schema';
  return typeof json.$id === 'string' && errors.length === 0 ? 'other' : 'events';
}
