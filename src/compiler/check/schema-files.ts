// Reads the schema files that the globs of a SOURCE name.
import { posix } from 'node:path';
import { getOrCompute } from '../../base/collections.ts';
import { inNaturalOrder } from '../../base/natural-order.ts';
import { textPositions } from '../../base/text-positions.ts';
import type { SchemaFailure, SchemaFile, SchemaReader, SchemaText } from '../../schemas/language.ts';
import { languageOf, SCHEMA_EXTENSIONS, SCHEMA_EXTENSIONS_TEXT } from '../../schemas/languages.ts';
import { SchemaError } from '../../schemas/schema-error.ts';
import { spellString } from '../spelling.ts';
import type { StringSyntax } from '../syntax/ast.ts';
import { suggest, type Advice } from './advice.ts';
import type { CheckContext } from './context.ts';

interface Schemas {
  files: SchemaFile[];
  /** Every file that was opened, which includes those that the others refer to. */
  texts: SchemaText[];
  /** Whether all that the globs ask for was read. */
  complete: boolean;
  /** Whether a file that could not be read may hold a version of the record with this name. */
  mayLack(name: string): boolean;
}

export function readSchemas(globs: StringSyntax[], context: CheckContext): Schemas {
  const byReader = new Map<SchemaReader, Set<string>>();
  let complete = true;
  for (const glob of globs) {
    const paths = context.files.glob(patternOf(glob));
    if (!paths.some(languageOf)) {
      const message = `'${glob.value}' matches no schema file`;
      context.report('no-schema-files', glob.at, message, ...helpWithGlob(glob, context));
      complete = false;
    }
    for (const path of paths) {
      const read = languageOf(path)?.read;
      if (read !== undefined) byReader.set(read, (byReader.get(read) ?? new Set<string>()).add(path));
    }
  }
  const texts = new Map<string, string>();
  const folder = {
    list: (extension: string) => [
      ...new Set(globs.flatMap((glob) => context.files.glob(posix.join(folderOf(glob), `**/*${extension}`)))),
    ],
    has: (path: string) => context.files.glob(asLiteral(path)).length > 0,
    read: (path: string) => getOrCompute(texts, path, () => context.files.read(path)),
  };
  const sets = [...byReader].map(([read, paths]) => read(inNaturalOrder(paths), folder));
  const failures = sets.flatMap((set) => set.failures);
  for (const failure of failures) reportFailure(failure, context);
  return {
    files: sets.flatMap((set) => set.files),
    texts: [...texts].map(([path, text]) => ({ path, text })),
    complete: complete && failures.length === 0,
    mayLack: (name) => sets.some((set) => set.mayLack(name)),
  };
}

/** Makes a glob relative to the project. The map file's own folder is escaped, since its name is no pattern. */
export function patternOf({ value, at }: StringSyntax, pattern = value): string {
  return posix.join(asLiteral(posix.dirname(at.file)), pattern);
}

/** The pattern that matches only this path. */
export function asLiteral(path: string): string {
  return path.replace(/[\\*?[\]{}()!|]/g, '\\$&');
}

/** The folder that a glob names before its first wildcard. */
function folderOf(glob: StringSyntax): string {
  const folders = glob.value.split('/').slice(0, -1);
  const wild = folders.findIndex((name) => /[*?[{]/.test(name));
  return patternOf(glob, (wild < 0 ? folders : folders.slice(0, wild)).join('/'));
}

function helpWithGlob(glob: StringSyntax, context: CheckContext): Advice {
  const here = posix.dirname(glob.at.file);
  const nearby = context.files
    .glob(patternOf(glob, `**/*{${SCHEMA_EXTENSIONS.join(',')}}`))
    .map((path) => path.slice(here === '.' ? 0 : here.length + 1));
  const folders = [
    ...new Set(nearby.map((path) => posix.join(posix.dirname(path), `*${posix.extname(path)}`))),
  ];
  const [help, fix] = suggest(
    { text: glob.value, at: glob.at },
    glob.value.includes('*') || !languageOf(glob.value) ? folders : nearby,
    'schemas nearby',
    spellString,
  );
  const rule = `a path is relative to ${here}/, has forward slashes, and ends in ${SCHEMA_EXTENSIONS_TEXT}`;
  return fix === undefined ? [nearby.length === 0 ? rule : `${rule}; ${help}`] : [help, fix];
}

function reportFailure({ path, text = '', error }: SchemaFailure, context: CheckContext): void {
  const range = (error instanceof SchemaError && error.range) || { offset: 0, length: 1 };
  // Several sources may read the same file.
  const report = context.forType('', context);
  report('bad-schema', textPositions(path, text).spanOf(range), error.message, error.help);
}
