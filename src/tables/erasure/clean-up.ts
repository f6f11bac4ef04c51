// The part of a round of maintenance that leaves no trace of an erasure, and records when none is left.
import { basename } from 'node:path';
import { mayDeleteFiles, settingOf } from '../../iceberg/spec/metadata.ts';
import type { StoredFile } from '../../iceberg/storage/storage.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { listRetired, readRetired } from '../../iceberg/transaction/retired.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import { PROPERTY } from '../format.ts';
import { planExpiry } from '../maintenance/expire.ts';
import { unusedFiles } from '../maintenance/sweep.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { DELETES_OLD_METADATA, logsOldMetadata, obstaclesOf } from './remains.ts';
import { isBefore, type LastErasure, uncleanErasureOf, wasBegunBefore } from './state.ts';

/** Iceberg's own default for the length of the log of metadata files. */
const MAX_LOG_LENGTH = 100;
/** The commit that records an erasure retires files too, a little after the time that it records. */
const COMMIT_MS = 60_000;

function isFromBefore(erasure: LastErasure, file: StoredFile): boolean {
  return /\.(parquet|avro|tmp)$/.test(basename(file.path)) && wasBegunBefore(erasure, file);
}

/** Whether any file that nothing names may hold erased values. One that was retired later has passed the erasure. */
async function hasOldFiles(pair: TablePair, side: Side, erasure: LastErasure): Promise<boolean> {
  const table = pair.opened[side];
  const old = (await unusedFiles(pair, side)).filter((file) => isFromBefore(erasure, file));
  const later = (await listRetired(table)).filter((note) => begunAtMs(note)! > erasure.atMs + COMMIT_MS);
  const passed = await readRetired(table, later);
  return old.some(({ path }) => !passed.has(basename(path)));
}

/**
 * Old snapshots and metadata files go only as new commits come, so an idle table gets empty ones. A metadata file holds
 * bounds of the rejects that were queued in it, and the names of undeclared fields.
 */
export async function outliveErasure(pair: TablePair, side: Side, maxSnapshotAgeMs: number): Promise<void> {
  const isDue = (table: IcebergTable): boolean => {
    const { metadata } = table;
    const erasure = uncleanErasureOf(table);
    if (!erasure || !mayDeleteFiles(metadata)) return false;
    const dropsOldMetadata = metadata.properties[DELETES_OLD_METADATA]?.toLowerCase() !== 'false';
    return (
      (dropsOldMetadata && logsOldMetadata(table, erasure)) ||
      planExpiry(table, maxSnapshotAgeMs).snapshots.some((snapshot) => isBefore(erasure, snapshot))
    );
  };
  const { metadata } = await pair.loader(side)();
  const logLength = Math.min(MAX_LOG_LENGTH, settingOf(metadata, 'write.metadata.previous-versions-max'));
  for (let count = 0; count <= logLength + 1; count++) {
    const { committed } = await pair.commit(
      (table) => (isDue(table) ? { maxSnapshotAgeMs } : undefined),
      side,
    );
    if (!committed) return;
  }
}

/** Call this after a sweep, with the files that it deleted. */
export async function recordCleanUp(pair: TablePair, side: Side, deleted: StoredFile[]): Promise<void> {
  const table = await pair.loader(side)();
  const erasure = uncleanErasureOf(table);
  if (!erasure) return;
  const isOld = (file: StoredFile): boolean => isFromBefore(erasure, file);
  const pins = new Set(
    Object.entries(table.metadata.refs).flatMap(([name, ref]) =>
      /^eventfold-(?!queued-)/.test(name) ? ref['snapshot-id'] : [],
    ),
  );
  const isClean =
    !logsOldMetadata(table, erasure) &&
    !table.metadata.snapshots.some(
      (snapshot) => isBefore(erasure, snapshot) && !pins.has(snapshot['snapshot-id']),
    ) &&
    (await obstaclesOf(table, erasure)).length === 0 &&
    !(await hasOldFiles(pair, side, erasure));
  if (!isClean && !deleted.some(isOld)) return;
  const recorded: LastErasure = { ...erasure, sweptAtMs: Date.now(), ...(isClean && { isClean }) };
  await pair.commit(
    (newest) =>
      uncleanErasureOf(newest)?.sequence === erasure.sequence
        ? { properties: { [PROPERTY.lastErasure]: recorded } }
        : undefined,
    side,
  );
}
