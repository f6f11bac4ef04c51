// Merges small files into large ones, sorted so that a query can skip most row groups.
import { basename } from 'node:path';
import { getOrCompute } from '../../base/collections.ts';
import { liveEntries, type LiveFile, manifestsOf } from '../../iceberg/scan.ts';
import { dataFolder, type IcebergTable } from '../../iceberg/table.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import type { RowOrder } from '../../parquet/merge/merge.ts';
import { commitCompaction, writeMerged } from '../actions/compact.ts';
import type { Rewrite } from '../actions/rewrite.ts';
import { discriminatorsOf, readDefinition } from '../definition.ts';
import { counterOf } from '../snapshot-summary.ts';
import { clusteredOrderId, sortColumnsOf } from '../sort-order.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { SHARED_HISTORY } from './expire.ts';
import { pathsOf } from '../file-groups.ts';
import { inCommits, type Merge, planMerges } from './plan-merges.ts';
import { byExpiry } from './retention.ts';
import { type StoredData, TooLargeToMerge } from '../stored-data.ts';

export interface CompactOptions {
  merger: StoredData;
  /** How many files of like size are worth merging. By default any two small ones are. */
  minFiles?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Called after each commit. */
  onMerged: (side: Side, from: number, into: number) => void;
  /** Called for a merge that failed. The other merges go on. */
  onFailure: (error: unknown) => void;
}

/** The most rows in a merged file. A replay rewrites every file that it takes a reject from, so those stay smaller. */
const MAX_ROWS = { main: 4_000_000, rejects: 250_000 };
/** DuckDB's own size of a row group, which is also what it gives each thread at a time. */
const GROUP_ROWS = 122_880;
/** A look-up reads one row group of each variant in each file, so these are smaller. */
const CLUSTERED_GROUP_ROWS = 16_384;
const MAX_PASSES = 5;
const ORIGIN = ['_sourceId', '_sourcePartition', '_offset', '_index'];

/** Files that proved too large to merge further, so that no later round spends time on them. */
const tooLargeToMerge = new WeakMap<TablePair, Set<string>>();

/**
 * Rows are sorted as CLUSTER BY says, or else by variant, within which they stay in the order of their arrival. A table
 * with neither is sorted by the time that it is partitioned by, or else by its first time column.
 */
function orderOf(table: IcebergTable, side: Side): RowOrder {
  if (side === 'rejects')
    return { by: ['reason', '_type', 'rejectedAt', ...ORIGIN], maxGroupRows: GROUP_ROWS };
  const definition = readDefinition(table);
  if (clusteredOrderId(table) !== undefined)
    return { by: sortColumnsOf(definition), maxGroupRows: CLUSTERED_GROUP_ROWS };
  const { columns, partitionBy } = definition;
  const time =
    partitionBy.find(({ transform }) => transform !== 'identity')?.column ??
    columns.find(({ type }) => ['timestamptz', 'timestamp', 'date'].includes(type.kind))!.name;
  const discriminators = discriminatorsOf(definition);
  return { by: discriminators.length > 0 ? discriminators : [time], maxGroupRows: GROUP_ROWS };
}

function halvesOf(merge: Merge): Merge[] {
  const middle = merge.files.length >> 1;
  const halves = [merge.files.slice(0, middle), merge.files.slice(middle)];
  return halves.filter((files) => files.length > 1).map((files) => ({ ...merge, files }));
}

export async function compact(pair: TablePair, side: Side, options: CompactOptions): Promise<void> {
  const { merger, minFiles, signal, onMerged, onFailure } = options;
  const leftAlone = getOrCompute(tooLargeToMerge, pair, () => new Set<string>());

  // A pass's files may themselves be worth merging, and merges that were fenced are planned again.
  for (let pass = 0, failed = false; pass < MAX_PASSES && !failed; pass++) {
    const { table, files } = await pair.files(side);
    const maxRows = MAX_ROWS[side];
    const sortOrderId = clusteredOrderId(table);
    const candidates = files.filter(({ path }) => !leftAlone.has(path));
    const merges = (await byExpiry(table, candidates)).flatMap((alike) =>
      planMerges(table, alike, { minFiles, maxRows, sortOrderId }),
    );
    if (merges.length === 0 || (await isAnotherEngineWriting(table, files))) return;
    for (const together of inCommits(merges)) {
      const compaction: Rewrite = { table, add: [], remove: [], specId: together[0]!.specId };
      for (const merge of together) {
        if (signal?.aborted) break;
        try {
          const file = await writeMerged(table, merge, orderOf(table, side), merger);
          compaction.add.push({ ...file, sortOrderId });
          compaction.remove.push(...pathsOf(merge.files));
          if (leftAlone.has(merge.files[0]!.path)) leftAlone.add(compaction.add.at(-1)!.path);
        } catch (error) {
          if (error instanceof TooLargeToMerge) {
            for (const path of pathsOf(merge.files)) leftAlone.add(path);
            together.push(...halvesOf(merge));
            continue;
          }
          if (signal?.aborted || !(await pair.holds(side, pathsOf(merge.files)))) continue;
          failed = true;
          onFailure(error);
        }
      }
      if (compaction.add.length > 0) {
        // Another process is compacting too, so the rest of this plan is likely to be stale.
        if ((await commitCompaction(pair, side, compaction)) === 'fenced') break;
        onMerged(side, compaction.remove.length, compaction.add.length);
      }
      if (signal?.aborted) return;
    }
  }
}

/**
 * Of two compactions that replace one file, the later fails. eventfold's take seconds and another engine's may take
 * half an hour, so eventfold waits. The only sign of that engine's work is a recent data file that it has not
 * committed.
 */
export async function isAnotherEngineWriting(table: IcebergTable, live: LiveFile[]): Promise<boolean> {
  if (!table.allowsOtherWriters) return false;
  const committed = new Set(live.map(({ path }) => basename(path)));
  const sinceMs = Date.now() - SHARED_HISTORY.ageMs;
  const recent = (await table.storage.walk(dataFolder(table))).filter(
    ({ path, modifiedMs }) =>
      modifiedMs > sinceMs &&
      path.endsWith('.parquet') &&
      begunAtMs(path) === undefined &&
      !committed.has(basename(path)),
  );
  if (recent.length === 0) return false;
  const finished = await namesAddedByOthers(table, sinceMs);
  return recent.some(({ path }) => !finished.has(basename(path)));
}

/** The files that other engines have committed since then: their delete files, and those that are replaced already. */
async function namesAddedByOthers(table: IcebergTable, sinceMs: number): Promise<Set<string>> {
  const names = new Set<string>();
  for (const snapshot of table.metadata.snapshots) {
    if (snapshot['timestamp-ms'] < sinceMs || counterOf(table) in snapshot.summary) continue;
    for (const manifest of await manifestsOf(table, snapshot)) {
      if (manifest.added_snapshot_id !== BigInt(snapshot['snapshot-id'])) continue;
      for (const { data_file } of await liveEntries(table, manifest))
        names.add(basename(data_file.file_path));
    }
  }
  return names;
}
