import { statSync } from 'node:fs';
import { UserError } from '../model/errors.ts';

/** A project needs no mappings to be queried, but a mistyped folder must not pass for one with no tables. */
export function requireProject(dir: string): void {
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new UserError(`the folder ${dir} does not exist`, 'check the path given to --project');
}
