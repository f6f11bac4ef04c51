import { join, resolve } from 'node:path';
import { UserError } from './errors.ts';

/** The folder of a project's tables: the one given, or the default. */
export function warehouseFolder(projectDir: string, given: string | undefined): string {
  if (given?.includes('://'))
    throw new UserError(`the warehouse ${given} is a URL`, 'give --warehouse a local folder');
  return resolve(given || join(projectDir, '.eventfold', 'warehouse'));
}
