// A result that was made with views depends on the project's files as it does on a table's snapshot.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { findFiles, PROJECT_MAPS } from '../compiler/project/files.ts';
import { savedQueryFiles } from './saved.ts';

/** Stands for those files among a result's tables. No table can have this name. */
export const PROJECT_FILES = '/project';

/** Changes whenever a saved query does, or a map file, whose tables go before views of the same name. */
export function projectVersion(projectDir: string): string {
  const hash = createHash('sha256');
  for (const path of [
    ...findFiles(projectDir, PROJECT_MAPS),
    ...savedQueryFiles(projectDir).map(({ file }) => file),
  ]) {
    const stats = statSync(join(projectDir, path), { bigint: true, throwIfNoEntry: false });
    hash.update(`${path} ${stats?.ino} ${stats?.size} ${stats?.ctimeNs}\n`);
  }
  return hash.digest('base64');
}
