// Checks again whenever a project's files change.
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findFiles } from '../project/files.ts';

const POLL_MS = 200;

/** Polled, because change events miss an editor's save by rename, and never arrive through many a container's mount. */
function stampsOf(projectDir: string, read: Iterable<string>): Map<string, string> {
  // A folder's own time shows a file that is new in it.
  const elsewhere = [...read].filter((path) => !/^(mappings|queries)\//.test(path));
  const own = findFiles(projectDir, '{mappings,queries}/**');
  return new Map(
    [...own, ...elsewhere, ...elsewhere.map(dirname)].map((path) => {
      const stats = statSync(resolve(projectDir, path), { throwIfNoEntry: false });
      return [path, `${stats?.mtimeMs} ${stats?.size}`];
    }),
  );
}

/** `check` gives the paths that it read, which may lie outside the project. */
export async function watchProject(
  projectDir: string,
  check: () => Promise<string[] | undefined>,
  signal: AbortSignal,
): Promise<void> {
  let read: string[] = [];
  const same = (a: Map<string, string>, b: Map<string, string>): boolean =>
    a.size === b.size && [...a].every(([path, stamp]) => b.get(path) === stamp);
  while (!signal.aborted) {
    // Taken first, so that a save during the check starts another.
    const [watched, before] = [read, stampsOf(projectDir, read)];
    read = (await check()) ?? read;
    const checked = stampsOf(projectDir, read);
    if (!same(before, stampsOf(projectDir, watched))) continue;
    do await sleep(POLL_MS);
    while (!signal.aborted && same(checked, stampsOf(projectDir, read)));
  }
}
