import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, UserError } from '../model/errors.ts';
import { findFiles, MAP_FILES } from './files.ts';

const ELSEWHERE = 'name a new folder, as in `eventfold init my-project`';

/** Copies the starter project into `dir`, and returns the paths that it wrote. Overwrites nothing. */
export function initProject(dir: string): string[] {
  if (findFiles(dir, `mappings/${MAP_FILES}`).length > 0)
    throw new UserError(`${dir} is already a project`, ELSEWHERE);
  const starter = join(packageRoot(), 'templates', 'starter');
  const copies = findFiles(starter, '**')
    // npm leaves a file named .gitignore out of a package, and a glob every hidden one.
    .map((from) => ({ from, to: from.replace(/^git(ignore$|hub\/)/, '.$&') }))
    .filter(({ to }) => !to.startsWith('.') || !existsSync(join(dir, to)));
  const taken = copies.find(({ to }) => existsSync(join(dir, to)));
  if (taken) throw new UserError(`${join(dir, taken.to)} already exists`, ELSEWHERE);
  try {
    for (const { to } of copies) mkdirSync(dirname(join(dir, to)), { recursive: true });
    // Written afresh, because an installed package's files may be read-only and a copy would be too.
    for (const { from, to } of copies)
      writeFileSync(join(dir, to), readFileSync(join(starter, from)), { flag: 'wx' });
  } catch (cause) {
    throw new UserError(`cannot make a project in ${dir}: ${messageOf(cause)}`, ELSEWHERE, { cause });
  }
  return copies.map(({ to }) => to);
}

/** This file is one level deeper once it is built. */
function packageRoot(): string {
  const twoUp = fileURLToPath(new URL('../..', import.meta.url));
  return existsSync(join(twoUp, 'package.json')) ? twoUp : dirname(twoUp);
}
