// The manifests of a new snapshot: one for what it adds, and old ones merged or rewritten without what it removes.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { groupBy, sum } from '../../base/collections.ts';
import { UserError } from '../../model/errors.ts';
import type { Value } from '../../model/values.ts';
import { liveEntries } from '../scan.ts';
import { hasAgreedOrder } from '../spec/bounds.ts';
import { listsData, liveFileCount, type ManifestFile } from '../spec/manifest-list.ts';
import {
  DATA_CONTENT,
  type DataFile,
  encodeManifest,
  isDeleteEntry,
  type ManifestEntry,
  partitionTuple,
  POSITION_DELETES,
  STATUS,
} from '../spec/manifest.ts';
import { currentSchema, settingOf, type Snapshot, specOf } from '../spec/metadata.ts';
import { type FieldSummary, summarize, type TupleField, tupleFields, tupleValue } from '../spec/partition.ts';
import { type IcebergTable, manifestFolder, recordedPath } from '../table.ts';

export interface NewFile extends DataFile {
  /** One value for each field of the partition spec. */
  partition: Value[];
  /** The file's partition spec, where that is not the one of its change. */
  specId?: number | undefined;
}

/** A snapshot that is being built in memory. */
export interface Staging {
  table: IcebergTable;
  snapshot: Snapshot;
  /** The files to write before the commit, as bytes by physical path. */
  files: Map<string, Buffer>;
}

/** A manifest of this many files is never merged. */
const FULL_MANIFEST_FILES = 2048;
const OUR_MANIFEST = /\/[\da-f-]{36}\.avro$/;
export const NO_METRICS = {
  column_sizes: null,
  value_counts: null,
  null_value_counts: null,
  nan_value_counts: null,
  lower_bounds: null,
  upper_bounds: null,
};

function findTuple({ metadata }: IcebergTable, specId: number): TupleField[] | undefined {
  const spec = metadata['partition-specs'].find((each) => each['spec-id'] === specId);
  return spec && tupleFields(spec, currentSchema(metadata));
}

export function isOurManifest(manifest: ManifestFile): boolean {
  return OUR_MANIFEST.test(manifest.manifest_path);
}

/** Gives a test of whether a manifest can be written again. It cannot if another tool has dropped its spec's column. */
export function rewritable(table: IcebergTable): (manifest: ManifestFile) => boolean {
  const specIds = table.metadata['partition-specs'].map((spec) => spec['spec-id']);
  const whole = new Set(specIds.filter((id) => findTuple(table, id)));
  return (manifest) => whole.has(manifest.partition_spec_id);
}

export function tupleOf(table: IcebergTable, specId: number): TupleField[] {
  const tuple = findTuple(table, specId);
  if (tuple) return tuple;
  throw new UserError(
    `another tool has removed the partitioning by which eventfold was writing to table ${table.name}`,
    'start again, which brings the table up to the mappings',
  );
}

/** Stages a manifest of these files, each with this status. */
export function stageFiles(staging: Staging, specId: number, files: NewFile[], status: number): ManifestFile {
  const tuple = tupleOf(staging.table, specId);
  // Only an added file inherits the sequence number of its manifest.
  const sequence = status === STATUS.added ? null : staging.snapshot['sequence-number'];
  const entries = files.map((file) => ({
    status,
    snapshot_id: BigInt(staging.snapshot['snapshot-id']),
    sequence_number: sequence,
    file_sequence_number: sequence,
    data_file: { ...file, partition: partitionTuple(tuple, file.partition) },
  }));
  const valuesOf = (index: number): Value[] => files.map((file) => file.partition[index]!);
  return stageManifest(staging, specId, entries, (field, index) => summarize(field, valuesOf(index)));
}

/** The manifests that may be merged, by spec. Other writers' manifests stay as they laid them out. */
function mergeable(table: IcebergTable, manifests: ManifestFile[]): ManifestFile[][] {
  const open = manifests
    .filter(listsData)
    .filter(isOurManifest)
    .filter(rewritable(table))
    .filter((each) => liveFileCount(each) < FULL_MANIFEST_FILES);
  return [...groupBy(open, (manifest) => manifest.partition_spec_id).values()];
}

/**
 * Chooses manifests of like size, once there are enough of them. So an entry is rewritten only a few times, and the
 * manifest list stays short.
 */
export function dueMerges(table: IcebergTable, manifests: ManifestFile[]): ManifestFile[][] {
  const enough = Math.max(2, settingOf(table.metadata, 'commit.manifest.min-count-to-merge'));
  for (const ofSpec of mergeable(table, manifests)) {
    for (let from = 1; from < FULL_MANIFEST_FILES; from *= enough) {
      const alike = ofSpec.filter(
        (each) => liveFileCount(each) >= from && liveFileCount(each) < from * enough,
      );
      if (alike.length >= enough) return [alike];
    }
  }
  return [];
}

/** The merges that leave as few manifests as can be. */
export function allMerges(table: IcebergTable, manifests: ManifestFile[]): ManifestFile[][] {
  const merges = mergeable(table, manifests).flatMap((ofSpec) => {
    const bins: ManifestFile[][] = [];
    let filled = Infinity;
    for (const manifest of ofSpec) {
      if (filled >= FULL_MANIFEST_FILES) filled = 0;
      if (filled === 0) bins.push([]);
      bins.at(-1)!.push(manifest);
      filled += liveFileCount(manifest);
    }
    return bins;
  });
  return merges.filter((merge) => merge.length > 1);
}

/**
 * Replaces each group of manifests, which share a spec and a content, by one in the place of its first. The files whose
 * recorded paths are `gone` are removed.
 */
export async function stageRewrites(
  staging: Staging,
  manifests: ManifestFile[],
  groups: ManifestFile[][],
  gone: Set<string>,
): Promise<ManifestFile[]> {
  const replacements = new Map<string, ManifestFile[]>();
  for (const group of groups) {
    for (const { manifest_path } of group) replacements.set(manifest_path, []);
    replacements.set(group[0]!.manifest_path, await stageRewrite(staging, group, gone));
  }
  return manifests.flatMap((manifest) => replacements.get(manifest.manifest_path) ?? [manifest]);
}

async function stageRewrite(
  staging: Staging,
  group: ManifestFile[],
  gone: Set<string>,
): Promise<ManifestFile[]> {
  const kept: ManifestEntry[] = [];
  const deleted: ManifestEntry[] = [];
  const read = await Promise.all(group.map((manifest) => liveEntries(staging.table, manifest)));
  for (const [index, manifest] of group.entries()) {
    for (const entry of read[index]!) {
      const existing = {
        ...entry,
        status: STATUS.existing,
        snapshot_id: entry.snapshot_id ?? manifest.added_snapshot_id,
        sequence_number: entry.sequence_number ?? manifest.sequence_number,
        file_sequence_number: entry.file_sequence_number ?? manifest.sequence_number,
      };
      if (!gone.has(entry.data_file.file_path)) kept.push(existing);
      else {
        const data_file = { ...entry.data_file, ...NO_METRICS };
        const snapshot_id = BigInt(staging.snapshot['snapshot-id']);
        deleted.push({ ...existing, status: STATUS.deleted, snapshot_id, data_file });
      }
    }
  }
  // The deleted entries get a manifest to themselves, which the next commit drops.
  return [kept, deleted]
    .filter((entries) => entries.length > 0)
    .map((entries) =>
      // The old summaries would keep the partition values of removed files, which may have been erased.
      stageManifest(staging, group[0]!.partition_spec_id, entries, (field) =>
        summarize(
          field,
          entries.map(({ data_file }) => tupleValue(field, data_file.partition)),
        ),
      ),
    );
}

function stageManifest(
  staging: Staging,
  specId: number,
  entries: ManifestEntry[],
  summaryOf: (field: TupleField, index: number) => FieldSummary,
): ManifestFile {
  const { table, files } = staging;
  const tuple = tupleOf(table, specId);
  const path = join(manifestFolder(table), `${randomUUID()}.avro`);
  const bytes = encodeManifest(currentSchema(table.metadata), specOf(table.metadata, specId), entries);
  files.set(path, bytes);
  return {
    ...describeManifest(staging, specId, { path, sizeBytes: bytes.length }, entries),
    partitions: tuple.every((field) => hasAgreedOrder(field.type)) ? tuple.map(summaryOf) : null,
  };
}

/** Describes a manifest as a manifest list names it. */
export function describeManifest(
  { table, snapshot }: Staging,
  specId: number,
  { path, sizeBytes }: { path: string; sizeBytes: number },
  entries: ManifestEntry[],
): ManifestFile {
  const sequence = snapshot['sequence-number'];
  const withStatus = (status: number): ManifestEntry[] => entries.filter((entry) => entry.status === status);
  const rowsOf = (status: number): number => sum(withStatus(status), (entry) => entry.data_file.record_count);
  const existing = withStatus(STATUS.existing);
  return {
    manifest_path: recordedPath(table, path),
    manifest_length: sizeBytes,
    partition_spec_id: specId,
    content: entries.some(isDeleteEntry) ? POSITION_DELETES : DATA_CONTENT,
    sequence_number: sequence,
    min_sequence_number: existing.reduce((least, entry) => Math.min(least, entry.sequence_number!), sequence),
    added_snapshot_id: BigInt(snapshot['snapshot-id']),
    added_files_count: withStatus(STATUS.added).length,
    existing_files_count: existing.length,
    deleted_files_count: withStatus(STATUS.deleted).length,
    added_rows_count: rowsOf(STATUS.added),
    existing_rows_count: rowsOf(STATUS.existing),
    deleted_rows_count: rowsOf(STATUS.deleted),
    partitions: null,
  };
}
