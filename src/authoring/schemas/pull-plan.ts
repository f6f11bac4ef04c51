// Plans which files `schemas pull` must write to bring a folder up to date with some subjects.
import { posix, relative, resolve, sep } from 'node:path';
import { convertPathToPattern } from 'tinyglobby';
import { readTextFile } from '../../base/text-file.ts';
import { findFiles } from '../../compiler/project/files.ts';
import { UserError } from '../../model/errors.ts';
import type { Source } from '../../model/plan.ts';
import type { SchemaText } from '../../schemas/language.ts';
import { languageOfType, SCHEMA_EXTENSIONS } from '../../schemas/languages.ts';
import type { RegistryClient, VersionedSchema } from '../../schemas/registry/api.ts';
import { historyOf } from '../../schemas/registry/client.ts';
import { referencesOf, type Referenced } from '../../schemas/registry/references.ts';
import {
  extensionOf,
  fileTextOf,
  isUntitled,
  referencePath,
  versionPath,
} from '../../schemas/registry/schema-files.ts';
import { SchemaError } from '../../schemas/schema-error.ts';

export interface PulledFile extends SchemaText {
  subject: string;
  version: number;
  /** `updated` replaces an older registered version, and `edited` replaces a text that the registry never had. */
  change: 'added' | 'updated' | 'edited';
}

export interface PullRequest {
  projectDir: string;
  source?: string | undefined;
  /** Names, in which `*` is a wildcard, to pull in place of the sources' own subjects. */
  subject?: string[] | undefined;
  out?: string | undefined;
  latest?: boolean | undefined;
  force?: boolean | undefined;
  dryRun?: boolean | undefined;
}

/** The part of a glob before its first wildcard. */
function folderOf(glob: string): string {
  const folders = glob.split('/').slice(0, -1);
  const wild = folders.findIndex((name) => /(?<!\\)[*?[{]/.test(name));
  const plain = folders.slice(0, wild < 0 ? undefined : wild);
  return plain.join('/').replace(/\\(.)/g, '$1') || '.';
}

/** The folder, relative to the project, that holds the source's schemas of this extension. */
function folderFor(extension: string, { projectDir, out }: PullRequest, source: Source | undefined): string {
  if (out !== undefined) return relative(projectDir, out).replaceAll(sep, '/') || '.';
  const { schemas: globs = [], at } = source!;
  const glob = globs.find((each) => each.endsWith(extension)) ?? globs[0];
  return glob === undefined ? posix.join(posix.dirname(at.file), 'schemas') : folderOf(glob);
}

/** A form that is equal for texts that differ only in layout, comments or the order of members. */
function canonicalText(text: string): string {
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === 'object' && value && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  try {
    return JSON.stringify(JSON.parse(text), sorted);
  } catch {
    return text.replace(/("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[^]*?\*\/|\s+/g, '$1');
  }
}

/** A name that sorts after the type's own file, so that the latest version is the current one. */
function pathBeside(own: string, schema: VersionedSchema): string {
  const [, stem, mark = isUntitled(schema) ? '/' : '.'] = /^(.*?)(?:([./])v\d+)?\.\w+$/s.exec(own)!;
  return `${stem}${mark}v${Number(schema.version)}${extensionOf(schema)}`;
}

/** Without a `source`, the request must name a folder. */
export async function planPull(
  registry: RegistryClient,
  request: PullRequest,
  source: Source | undefined,
  named: string[],
): Promise<PulledFile[]> {
  const { projectDir, latest } = request;
  const paths = SCHEMA_EXTENSIONS.flatMap((extension) => {
    const folder = convertPathToPattern(folderFor(extension, request, source));
    return findFiles(projectDir, posix.join(folder, `**/*${extension}`));
  });
  const localTexts = new Map(
    paths.map((path) => [path, canonicalText(readTextFile(resolve(projectDir, path), path))]),
  );
  const pathsByText = new Map([...localTexts].map(([path, canonical]) => [canonical, path]));
  const localPathOf = ({ schema }: VersionedSchema): string | undefined =>
    pathsByText.get(canonicalText(schema));
  const inFolder = (schema: VersionedSchema, path: string): string =>
    posix.join(folderFor(extensionOf(schema), request, source), path);
  const fileOfType = (subject: string): string | undefined => {
    const type = source?.types.find(
      ({ fullName }) => subject === fullName || subject.endsWith(`-${fullName}`),
    );
    return paths.find((path) => path === type?.versions.at(-1)?.file);
  };
  const wanted = new Map<string, VersionedSchema>();
  const imports = new Map<string, Referenced>();

  const subjects = new Set(named);
  for (const subject of subjects) {
    const versions = (await historyOf(registry, subject, latest)) ?? [];
    const newestLocal = versions.findLastIndex(localPathOf);
    const own = newestLocal < 0 ? fileOfType(subject) : localPathOf(versions[newestLocal]!);
    // Beside a file with no version number, older versions are skipped, since their names would sort after it.
    const isNumbered = /(?:\.|\/)v\d+\.\w+$/.test(own ?? '');
    try {
      for (const schema of versions.slice(isNumbered ? 0 : Math.max(newestLocal, 0))) {
        for (const each of await referencesOf(registry, schema)) {
          const path = inFolder(each, referencePath(each));
          if (languageOfType(each.schemaType).refersBy === 'type-name') subjects.add(each.subject);
          else if (each.version > (imports.get(path)?.version ?? 0)) imports.set(path, each);
        }
        if (localPathOf(schema)) continue;
        const path = own === undefined ? inFolder(schema, versionPath(schema)) : pathBeside(own, schema);
        wanted.set(path, schema);
        pathsByText.set(canonicalText(schema.schema), path);
      }
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      throw new UserError(`the subject ${subject} cannot be pulled: ${error.message}`);
    }
  }

  const files: PulledFile[] = [];
  for (const [path, schema] of new Map([...wanted, ...imports])) {
    const { subject, version } = schema;
    const existing = localTexts.get(path);
    if (existing === canonicalText(schema.schema)) continue;
    const was =
      existing &&
      (await historyOf(registry, subject))?.findLast((each) => canonicalText(each.schema) === existing);
    if (was && was.version > version) continue;
    const change = existing === undefined ? 'added' : was ? 'updated' : 'edited';
    files.push({ path, text: fileTextOf(schema), subject, version, change });
  }
  return files;
}
