// `eventfold fmt`: formats map files on disk.
import {
  accessSync,
  chmodSync,
  constants,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { readTextAsSaved } from '../../../base/text-file.ts';
import { findFiles, findMaps, MAP_FILES } from '../../../compiler/project/files.ts';
import type { Diagnostic } from '../../../model/diagnostic.ts';
import { messageOf, UserError } from '../../../model/errors.ts';
import { formatMap } from './format.ts';

interface Formatting {
  total: number;
  /** Paths of the files that were not in the house style. */
  changed: string[];
  diagnostics: Diagnostic[];
  texts: Map<string, string>;
}

/** Formats `given` files and folders, or with none the project's map files. Changes them only if `write` is set. */
export function formatFiles(projectDir: string, given: string[], write: boolean): Formatting {
  const files =
    given.length > 0 ? given.flatMap(mapsAt) : findMaps(projectDir).map((path) => join(projectDir, path));
  // Read every file first, so that an unreadable one stops the run before any has changed.
  const texts = new Map(
    files.map((file) => {
      const path = relative(projectDir, file).replaceAll(sep, '/');
      return [path, readTextAsSaved(file, path)];
    }),
  );
  const result: Formatting = { total: texts.size, changed: [], diagnostics: [], texts };
  for (const [path, saved] of texts) {
    const { text, diagnostics } = formatMap(path, saved);
    result.diagnostics.push(...diagnostics);
    if (text === saved) continue;
    result.changed.push(path);
    if (write) save(resolve(projectDir, path), path, text);
  }
  return result;
}

function mapsAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${path} does not exist`);
  const found = stats.isDirectory() ? findFiles(path, MAP_FILES) : /\.map$/i.test(path) ? [''] : [];
  if (found.length === 0) throw new UserError(`${path} is not a .map file or a folder that holds one`);
  return found.map((file) => resolve(path, file));
}

/** Writes a temporary file and renames it, so that a full disk cannot truncate the original. */
function save(file: string, shownAs: string, text: string): void {
  const target = realpathSync(file);
  const draft = `${target}.${process.pid}.tmp`;
  try {
    accessSync(target, constants.W_OK);
    const { mode } = statSync(target);
    writeFileSync(draft, text, { mode });
    // The umask takes bits off a new file's mode.
    chmodSync(draft, mode);
    renameSync(draft, target);
  } catch (cause) {
    rmSync(draft, { force: true });
    throw new UserError(`cannot write ${shownAs}: ${messageOf(cause)}`, undefined, { cause });
  }
}
