// Deletes the files that neither table needs, and never one that a commit could still name.
import { basename } from 'node:path';
import { currentSnapshot, mayDeleteFiles } from '../../iceberg/spec/metadata.ts';
import type { StoredFile } from '../../iceberg/storage/storage.ts';
import { type IcebergTable, physicalPath, readNewest } from '../../iceberg/table.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import { evidenceNames } from '../deletes/unfolded.ts';
import { isSettled } from '../flink.ts';
import { isOnFlink, PROPERTY } from '../format.ts';
import { segmentNames } from '../ingested-files.ts';
import { ledgerSegmentNames } from '../ledger.ts';
import { outboxNames } from '../outbox/queue.ts';
import { queueOf } from '../rejects-queue.ts';
import { type Side, sweptBeforeMs, type TablePair, SIDES } from '../table-pair.ts';
import { findGarbage, type Garbage, storedFiles, usedNames } from './garbage.ts';

const REMOVALS_AT_ONCE = 32;

type Stored = Record<Side, StoredFile[]>;

/** The `witnesses` are the newest manifest lists of the versions that were looked at. */
type Found = Garbage & { witnesses: string[] };

async function garbageOf(pair: TablePair, stored: Stored, retainMs: number): Promise<Found> {
  const garbage: Found = { retired: [], orphans: [], notes: [], unused: [], witnesses: [] };
  let queued: string[] = [];
  // The main table is read first, because an entry leaves its queue only after the rejects table has applied it.
  for (const side of SIDES) {
    const [table, used] = await readNewest(
      pair.loader(side),
      async (table) =>
        [
          table,
          new Set([...(await usedNames(table, pair.live[side])), ...(await outboxNames(table))]),
        ] as const,
    );
    for (const name of [...queued, ...segmentNames(table), ...ledgerSegmentNames(table)]) used.add(name);
    for (const name of await evidenceNames(table)) used.add(name);
    queued = queueOf(table).entries.flatMap(({ add }) => add.map((file) => basename(file.file_path)));
    if (!mayDeleteFiles(table.metadata)) continue;
    const newest = currentSnapshot(table.metadata);
    if (newest) garbage.witnesses.push(physicalPath(table, newest['manifest-list']));
    const found = await findGarbage(table, stored[side], used, retainMs);
    // No fence stops the Flink job from committing the files that a checkpoint names.
    if (isOnFlink(pair.opened.main))
      found.orphans = found.orphans.filter((file) =>
        isSettled(table, begunAtMs(file.path) ?? file.modifiedMs),
      );
    for (const kind of ['retired', 'orphans', 'notes', 'unused'] as const)
      garbage[kind] = garbage[kind].concat(found[kind]);
  }
  return garbage;
}

/**
 * Makes sure that no later commit names these files. A new snapshot makes the attempts that wrote the manifests
 * conflict, and data files fall under the cut-off, which each attempt checks.
 */
async function fenceOrphans(pair: TablePair, orphans: StoredFile[]): Promise<void> {
  const cutOffMs = orphans.reduce((latest, { path }) => Math.max(latest, (begunAtMs(path) ?? 0) + 1), 0);
  // The cut-off always moves forward, because that is how a writer tells that there was another sweep.
  await pair.commit((main) => ({
    properties: { [PROPERTY.sweptBefore]: Math.max(cutOffMs, sweptBeforeMs(main) + 1) },
  }));
  await pair.commit(() => ({}), 'rejects');
}

/** Stops if the folder has been swapped for an older copy, which may need the files. Such a copy lacks a `witness`. */
async function remove(
  { storage }: IcebergTable,
  files: StoredFile[],
  witnesses: string[],
): Promise<StoredFile[]> {
  for (let at = 0; at < files.length; at += REMOVALS_AT_ONCE) {
    if ((await storage.hasAll?.(witnesses)) === false) return files.slice(0, at);
    const removals = files.slice(at, at + REMOVALS_AT_ONCE).map(({ path }) => storage.remove(path));
    // After a failure, no removal may outlive the sweep.
    await Promise.allSettled(removals);
    await Promise.all(removals);
    if (storage.isManaged?.(files[at]!.path)) return [];
  }
  return files;
}

/** Returns the files that it deleted. Files that were replaced or written within `retainMs` stay. */
export async function sweep(pair: TablePair, retainMs: number): Promise<StoredFile[]> {
  const main = await pair.loadMain();
  const stored = { main: await storedFiles(main), rejects: await storedFiles(await pair.loadRejects()) };
  const oldMs = Date.now() - retainMs;
  if (!SIDES.some((side) => stored[side].some(({ modifiedMs }) => modifiedMs <= oldMs))) return [];

  // Deleting these needs no commit, so it frees space even on a disk that is too full for one.
  const { retired, notes, orphans, witnesses } = await garbageOf(pair, stored, retainMs);
  const deleted = await remove(main, retired, witnesses);
  await remove(main, notes, witnesses);
  if (orphans.length === 0 || main.storage.isManaged?.(orphans[0]!.path)) return deleted;

  await fenceOrphans(pair, orphans);
  const fenced = await garbageOf(pair, stored, retainMs);
  const unnamed = new Set(fenced.orphans);
  const doomed = orphans.filter((file) => unnamed.has(file));
  return [...deleted, ...(await remove(main, doomed, fenced.witnesses))];
}

/** The files in one table's folders that nothing names. */
export async function unusedFiles(pair: TablePair, side: Side): Promise<StoredFile[]> {
  const stored = { main: [], rejects: [], [side]: await storedFiles(await pair.loader(side)()) };
  return (await garbageOf(pair, stored, Infinity)).unused;
}
