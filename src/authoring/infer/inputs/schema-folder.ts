// Finds where a draft's schemas are, and writes the SCHEMAS globs that match them.
import { readFileSync, existsSync } from 'node:fs';
import { dirname, join, posix, relative, sep, parse } from 'node:path';
import { groupBy } from '../../../base/collections.ts';
import { inNaturalOrder } from '../../../base/natural-order.ts';
import { readTextFile } from '../../../base/text-file.ts';
import { asLiteral } from '../../../compiler/check/schema-files.ts';
import { findFiles } from '../../../compiler/project/files.ts';
import type { SchemaFile } from '../../../schemas/language.ts';
import { languageOf } from '../../../schemas/languages.ts';
import { commonStart } from '../words.ts';
import { contentOf } from './content.ts';

/** A folder and some of the files below it, as relative paths with forward slashes. */
export interface ChosenSchemas {
  dir: string;
  chosen: string[];
}

/** A folder as near the root as /home is not searched. */
const MIN_SEARCHED_DEPTH = 2;

const slashed = (path: string): string => path.split(sep).join('/');

const commonFolder = (paths: string[]): string =>
  commonStart(paths.map((path) => dirname(path).split(sep))).join(sep) || sep;

function chosenIn(dir: string, paths: string[]): ChosenSchemas {
  return { dir, chosen: inNaturalOrder(new Set(paths.map((path) => slashed(relative(dir, path))))) };
}

/** The nearest folder that holds the files, and those that they import from further up. */
export function folderOf(paths: string[]): ChosenSchemas {
  if (!paths.some((path) => path.endsWith('.proto'))) return chosenIn(commonFolder(paths), paths);
  const fromRoot = chosenIn(parse(paths[0]!).root, paths);
  return chosenIn(commonFolder(readFolder(fromRoot).needed.map((path) => join(fromRoot.dir, path))), paths);
}

/** The files with this extension in or below the chosen files' folders, which is where references are looked up. */
function nearby({ dir, chosen }: ChosenSchemas, extension: string): string[] {
  const folders = [...new Set(chosen.map((path) => posix.dirname(path)))];
  const paths = folders.flatMap((folder) =>
    findFiles(join(dir, folder), `**/*${extension}`).map((path) => posix.join(folder, path)),
  );
  return [...new Set(paths)];
}

/** Reads the chosen files, leaving errors to the compiler. `needed` also lists the schemas that they refer to. */
export function readFolder(folder: ChosenSchemas): { files: SchemaFile[]; needed: string[] } {
  const opened = new Set(folder.chosen);
  const access = {
    list: (extension: string) => nearby(folder, extension),
    has: (path: string) => existsSync(join(folder.dir, path)),
    read(path: string): string {
      opened.add(path);
      return readTextFile(join(folder.dir, path));
    },
  };
  const files = [...groupBy(folder.chosen, languageOf)].flatMap(
    ([language, paths]) => language!.read(paths, access).files,
  );
  const isSchema = (path: string): boolean => contentOf(join(folder.dir, path)) !== 'events';
  return { files, needed: [...opened].filter((path) => folder.chosen.includes(path) || isSchema(path)) };
}

/** The fewest globs below `prefix` that match the chosen files and none of the others that are `present`. */
export function globsOf(
  prefix: string,
  chosen: string[],
  present: (extension: string) => string[],
): string[] {
  const literal = (path: string): string => asLiteral(posix.join(prefix, path));
  const wanted = new Set(chosen);
  return [...groupBy(chosen, (path) => posix.extname(path))].flatMap(([extension, paths]) => {
    const others = new Set(
      present(extension).flatMap((path) => (wanted.has(path) ? [] : posix.dirname(path))),
    );
    const folders = groupBy(paths, (path) => posix.dirname(path));
    const top = commonStart([...folders.keys()].map((folder) => folder.split('/'))).join('/') || '.';
    const isClean = ![...others].some((folder) => top === '.' || `${folder}/`.startsWith(`${top}/`));
    if (isClean && folders.size > 1) return [posix.join(literal(top), `**/*${extension}`)];
    return [...folders].flatMap(([folder, own]) =>
      others.has(folder) ? own.map(literal) : [posix.join(literal(folder), `*${extension}`)],
    );
  });
}

/** The globs with which a map file in the project's mappings/ reads the files where they are. */
export function globsInPlace(folders: ChosenSchemas[], projectDir: string): string[] {
  return folders.flatMap((folder) => {
    const prefix = slashed(relative(join(projectDir, 'mappings'), folder.dir));
    // A glob with ** would also take the files of any folder between the chosen ones.
    const top =
      slashed(relative(folder.dir, commonFolder(folder.chosen.map((path) => join(folder.dir, path))))) || '.';
    const isSearchable = join(folder.dir, top).split(sep).length > MIN_SEARCHED_DEPTH;
    const present = (extension: string): string[] =>
      isSearchable
        ? nearby({ ...folder, chosen: [posix.join(top, '*')] }, extension)
        : [posix.join(top, '?', '*'), ...nearby(folder, extension)];
    return globsOf(prefix, folder.chosen, present);
  });
}

/** The bytes of each needed file, by its path below the folder. */
export function copiesOf(folder: ChosenSchemas): [path: string, content: Buffer][] {
  return readFolder(folder).needed.map((path) => [path, readFileSync(join(folder.dir, path))]);
}
