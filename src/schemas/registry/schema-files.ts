// Turns registered schemas into files, named so that the readers can resolve the references between them.
import { applyEdits, format } from 'jsonc-parser';
import { memberOf, parseJsonTree } from '../json-tree.ts';
import { memoryFolder, type SchemaText, type SchemaFile } from '../language.ts';
import { languageOfType } from '../languages.ts';
import { SchemaError } from '../schema-error.ts';
import type { RegisteredSchema, RegistryClient, SubjectVersion, VersionedSchema } from './api.ts';
import { referencesOf, type Referenced } from './references.ts';

const MAX_STEM_LENGTH = 200;

/** Makes a name from a registry safe as a file name: it cannot leave its folder, be hidden or be too long. */
function safeName(name: string): string {
  return name.replace(/[^\w.@+-]|^\./g, '_').slice(-MAX_STEM_LENGTH);
}

export const extensionOf = (schema: RegisteredSchema): string => languageOfType(schema.schemaType).extension;

/** A JSON Schema with no title takes its name from its file or, where that is a version, from its folder. */
export function isUntitled({ schema, schemaType }: RegisteredSchema): boolean {
  const root = schemaType === 'JSON' ? parseJsonTree(schema) : undefined;
  return root !== undefined && memberOf(root, 'properties') !== undefined && !memberOf(root, 'title');
}

/** The file name of one version. Versions sort by name, so the last file is the current one. */
export function versionPath(schema: VersionedSchema): string {
  const stem = safeName(schema.subject.replace(/(?<=.)\.(?:avsc|proto|json)$/, ''));
  return `${stem}${isUntitled(schema) ? '/' : '.'}v${Number(schema.version)}${extensionOf(schema)}`;
}

/** The file name of a referenced schema. If the language refers by path, it must be the path that was written. */
export function referencePath(schema: Referenced): string {
  if (languageOfType(schema.schemaType).refersBy === 'type-name') return versionPath(schema);
  const parts = schema.name
    .replace(/#.*/, '')
    .split('/')
    .filter((part) => !/^\.*$/.test(part));
  const path = (URL.canParse(schema.name) ? parts.slice(-1) : parts).map(safeName).join('/');
  return path.endsWith(extensionOf(schema)) ? path : `${path || 'schema'}${extensionOf(schema)}`;
}

/** Indents JSON, which a registry keeps on one line. Only white space changes, so numbers keep their digits. */
export function fileTextOf(registered: RegisteredSchema): string {
  const { schema } = registered;
  if (!languageOfType(registered.schemaType).isJsonText) return `${schema.trimEnd()}\n`;
  return `${applyEdits(schema, format(schema, undefined, { insertSpaces: true, tabSize: 2 })).trim()}\n`;
}

/** The files of a schema and of its references, with the schema's own file first. Throws SchemaError. */
export async function filesOf(
  registry: RegistryClient,
  root: RegisteredSchema,
  stem: string,
): Promise<SchemaText[]> {
  const { subject, version } = root as Partial<SubjectVersion>;
  const own = subject && version ? versionPath(root as VersionedSchema) : stem + extensionOf(root);
  const texts = new Map([[own, fileTextOf(root)]]);
  for (const each of await referencesOf(registry, root)) {
    if (referencePath(each) !== own) texts.set(referencePath(each), fileTextOf(each));
  }
  return [...texts].map(([path, text]) => ({ path, text }));
}

/** Reads a registered schema and its references as the compiler would read their files. Throws SchemaError. */
export async function readRegistered(
  registry: RegistryClient,
  root: RegisteredSchema,
): Promise<SchemaFile[]> {
  const texts = await filesOf(registry, root, 'schema');
  const { path } = texts[0]!;
  const { files, failures } = languageOfType(root.schemaType).read([path], memoryFolder(texts));
  if (failures[0]) throw new SchemaError(failures[0].error.message, failures[0].error.help);
  return files;
}
