// Chooses which small files to merge, and which merges share a commit.
import { groupBy } from '../../base/collections.ts';
import { partitionKeyOf } from '../../iceberg/delete-index.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { tupleValue } from '../../iceberg/spec/partition.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { isOurManifest, rewritable, tupleOf } from '../../iceberg/transaction/manifests.ts';
import type { Value } from '../../model/values.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import { rowCountOf } from '../file-groups.ts';
import { isFromEarlierJob } from '../flink.ts';

export interface CompactionPolicy {
  /** How many files of like size make a merge worth its cost. Undefined merges every small file. */
  minFiles: number | undefined;
  maxRows: number;
  /** Set for a clustered table, whose files are also written again one by one, unless they have this order. */
  sortOrderId?: number | undefined;
}

/** Files of one partition of one spec, which become one file in that partition. */
export interface Merge {
  specId: number;
  partition: Value[];
  files: LiveFile[];
}

const MAX_BYTES = 64 * 2 ** 20;
const MAX_FILES = 1000;
/** Files of fewer rows than this all count as of one size. */
const TINY_ROWS = 10_000;
/** A partition that has had no file for this long is finished, and is merged whole. */
const SETTLED_MS = 3_600_000;

/** Merges share a commit until they have this many files or rows, which is the work that a fenced commit wastes. */
const FILES_IN_A_COMMIT = 500;
const ROWS_IN_A_COMMIT = 1_000_000;

/** Groups merges into commits. A commit's files all follow one partition spec. */
export function* inCommits(merges: Merge[]): Generator<Merge[]> {
  for (const ofSpec of groupBy(merges, ({ specId }) => specId).values()) {
    let commit = { merges: [] as Merge[], files: 0, rows: 0 };
    for (const merge of ofSpec) {
      commit.merges.push(merge);
      commit.files += merge.files.length;
      commit.rows += rowCountOf(merge.files);
      if (commit.files < FILES_IN_A_COMMIT && commit.rows < ROWS_IN_A_COMMIT) continue;
      yield commit.merges;
      commit = { merges: [], files: 0, rows: 0 };
    }
    if (commit.merges.length > 0) yield commit.merges;
  }
}

function partitionOf(table: IcebergTable, { file, manifest }: LiveFile): Value[] {
  return tupleOf(table, manifest.partition_spec_id).map((field) => tupleValue(field, file.partition));
}

/** Packs files into merges in the order that they were written, so that the merged files' bounds stay narrow. */
function pack(files: LiveFile[], maxRows: number): LiveFile[][] {
  const bins: LiveFile[][] = [];
  let rows = Infinity;
  let bytes = 0;
  for (const each of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const { record_count, file_size_in_bytes } = each.file;
    if (
      rows + record_count > maxRows ||
      bytes + file_size_in_bytes > MAX_BYTES ||
      bins.at(-1)!.length === MAX_FILES
    ) {
      bins.push([]);
      rows = 0;
      bytes = 0;
    }
    bins.at(-1)!.push(each);
    rows += record_count;
    bytes += file_size_in_bytes;
  }
  return bins.filter((bin) => bin.length > 1);
}

const isSettled = (files: LiveFile[]): boolean =>
  files.every(({ path }) => (begunAtMs(path) ?? 0) < Date.now() - SETTLED_MS);

/** Merging only files of like size rewrites a row once for each tenfold growth, and not in every round. */
function ofLikeSize(small: LiveFile[], minFiles: number): LiveFile[][] {
  const sizeOf = ({ file }: LiveFile): number =>
    Math.max(0, Math.ceil(Math.log10(file.record_count / TINY_ROWS)));
  return [...groupBy(small, sizeOf).values()].filter((alike) => alike.length >= minFiles);
}

/**
 * The files that eventfold wrote, since other tools' files may hold what a merge would lose. One that another tool
 * has moved to its own manifest is known by its name. A file with deletes waits until those are folded in.
 */
export function ourFiles(table: IcebergTable, files: LiveFile[]): LiveFile[] {
  const isRewritable = rewritable(table);
  const isOurs = ({ path, manifest }: LiveFile): boolean =>
    isOurManifest(manifest) || begunAtMs(path) !== undefined || isFromEarlierJob(table, path);
  return files.filter((each) => isRewritable(each.manifest) && isOurs(each) && !each.deletes);
}

/** The files must be of one partition. */
export function mergeOf(table: IcebergTable, files: LiveFile[]): Merge {
  return { specId: files[0]!.manifest.partition_spec_id, partition: partitionOf(table, files[0]!), files };
}

export function planMerges(table: IcebergTable, files: LiveFile[], policy: CompactionPolicy): Merge[] {
  const { minFiles, maxRows, sortOrderId } = policy;
  const isSmall = ({ file }: LiveFile): boolean =>
    file.file_size_in_bytes < MAX_BYTES / 2 && file.record_count < maxRows / 2;
  // The order of so few rows makes no difference, and one of a great many would not fit in memory.
  const needsSorting = ({ file }: LiveFile): boolean =>
    sortOrderId !== undefined &&
    file.sort_order_id !== sortOrderId &&
    file.record_count >= TINY_ROWS &&
    file.record_count <= 2 * maxRows;
  const partitions = groupBy(ourFiles(table, files), ({ manifest, file }) =>
    partitionKeyOf(manifest, file.partition),
  );
  return [...partitions.values()]
    .flatMap((ofPartition) => {
      const small = ofPartition.filter(isSmall);
      const mergesAll = minFiles === undefined || isSettled(small);
      const bins = (mergesAll ? [small] : ofLikeSize(small, minFiles)).flatMap((due) => pack(due, maxRows));
      const merged = new Set(bins.flat());
      const alone = ofPartition.filter(
        (each) => needsSorting(each) && !merged.has(each) && (mergesAll || !isSmall(each)),
      );
      return [...bins, ...alone.map((each) => [each])];
    })
    .map((bin) => mergeOf(table, bin));
}
