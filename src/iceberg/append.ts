// Writes the manifests and the manifest list of a snapshot that adds files.
import { randomInt, randomUUID } from 'node:crypto';
import type { Value } from '../model/values.ts';
import { dataManifests, liveEntries } from './scan.ts';
import { hasAgreedOrder } from './spec/bounds.ts';
import { encodeManifestList, liveFileCount, type ManifestFile } from './spec/manifest-list.ts';
import {
  DATA_CONTENT,
  type DataFile,
  encodeManifest,
  type ManifestEntry,
  partitionTuple,
  STATUS,
} from './spec/manifest.ts';
import { currentSchema, currentSnapshot, settingOf, type Snapshot, specOf } from './spec/metadata.ts';
import {
  type FieldSummary,
  mergeSummaries,
  summarize,
  type TupleField,
  tupleFields,
} from './spec/partition.ts';
import { type IcebergTable, metadataPath, recordedPath } from './table.ts';

export interface NewFile extends DataFile {
  /** One value for each field of the partition spec. */
  partition: Value[];
}

export interface Append {
  files: NewFile[];
  /** The partition spec that the files follow. */
  specId: number;
  summary: Record<string, string>;
}

/** Nothing in it is written yet. */
export interface StagedSnapshot {
  snapshot: Snapshot;
  /** Bytes by physical path. */
  files: Map<string, Buffer>;
}

interface Staging extends StagedSnapshot {
  table: IcebergTable;
  specId: number;
  tuple: TupleField[];
}

/** A manifest of this many files is never rewritten. */
const FULL_MANIFEST_FILES = 2048;
/** Other writers' manifests may hold what ours cannot, so only those named like this are merged. */
const OUR_MANIFEST = /\/eventfold-[^/]+\.avro$/;

export async function stageAppend(table: IcebergTable, append: Append): Promise<StagedSnapshot> {
  const { metadata } = table;
  const { specId } = append;
  const parent = currentSnapshot(metadata);
  const id = randomInt(1, 2 ** 48);
  const listPath = metadataPath(table, `snap-${id}-1-${randomUUID()}.avro`);
  const snapshot: Snapshot = {
    'snapshot-id': id,
    ...(parent && { 'parent-snapshot-id': parent['snapshot-id'] }),
    'sequence-number': metadata['last-sequence-number'] + 1,
    'timestamp-ms': Math.max(Date.now(), metadata['last-updated-ms']),
    'manifest-list': recordedPath(table, listPath),
    summary: { operation: 'append', ...totals(parent, append.files), ...append.summary },
    'schema-id': metadata['current-schema-id'],
  };
  const tuple = tupleFields(specOf(metadata, specId), currentSchema(metadata));
  const staging = { table, specId, tuple, snapshot, files: new Map<string, Buffer>() };

  const manifests = await mergeSmall(staging, await dataManifests(table));
  if (append.files.length > 0) manifests.push(stageAdded(staging, append.files));
  staging.files.set(listPath, encodeManifestList(snapshot, manifests));
  return staging;
}

function sum<T>(items: T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

function totals(parent: Snapshot | undefined, files: NewFile[]): Record<string, string> {
  const added = {
    'data-files': files.length,
    records: sum(files, (file) => file.record_count),
    'files-size': sum(files, (file) => file.file_size_in_bytes),
    'delete-files': 0,
    'position-deletes': 0,
    'equality-deletes': 0,
  };
  const summary: Record<string, string> = {};
  for (const [name, amount] of Object.entries(added)) {
    if (amount > 0) summary[`added-${name}`] = String(amount);
    const before = parent ? parent.summary[`total-${name}`] : 0;
    if (before !== undefined) summary[`total-${name}`] = String(Number(before) + amount);
  }
  return summary;
}

function stageAdded(staging: Staging, files: NewFile[]): ManifestFile {
  const entries = files.map((file) => ({
    status: STATUS.added,
    snapshot_id: BigInt(staging.snapshot['snapshot-id']),
    sequence_number: null,
    file_sequence_number: null,
    data_file: { ...file, content: DATA_CONTENT, partition: partitionTuple(staging.tuple, file.partition) },
  }));
  const valuesOf = (index: number): Value[] => files.map((file) => file.partition[index]!);
  return stageManifest(staging, entries, (field, index) => summarize(field, valuesOf(index)));
}

/**
 * Merges manifests of like size once there are enough of them. So an entry is rewritten only a few times
 * in its life, and the list stays short.
 */
async function mergeSmall(staging: Staging, manifests: ManifestFile[]): Promise<ManifestFile[]> {
  const enough = Math.max(2, settingOf(staging.table.metadata, 'commit.manifest.min-count-to-merge'));
  const ours = manifests.filter(
    (manifest) => manifest.partition_spec_id === staging.specId && OUR_MANIFEST.test(manifest.manifest_path),
  );
  for (let from = 1; from < FULL_MANIFEST_FILES; from *= enough) {
    const below = Math.min(from * enough, FULL_MANIFEST_FILES);
    const alike = ours.filter((each) => liveFileCount(each) >= from && liveFileCount(each) < below);
    if (alike.length < enough) continue;
    const merged = await stageMerged(staging, alike);
    return manifests.flatMap((each) => (each === alike[0] ? [merged] : alike.includes(each) ? [] : [each]));
  }
  return manifests;
}

async function stageMerged(staging: Staging, manifests: ManifestFile[]): Promise<ManifestFile> {
  const entries = await Promise.all(
    manifests.map(async (manifest) =>
      (await liveEntries(staging.table, manifest)).map((entry) => ({
        ...entry,
        status: STATUS.existing,
        sequence_number: entry.sequence_number ?? manifest.sequence_number,
        file_sequence_number: entry.file_sequence_number ?? manifest.sequence_number,
      })),
    ),
  );
  const summariesOf = (index: number): FieldSummary[] => manifests.map((each) => each.partitions![index]!);
  return stageManifest(staging, entries.flat(), (field, index) => mergeSummaries(field, summariesOf(index)));
}

function stageManifest(
  staging: Staging,
  entries: ManifestEntry[],
  summaryOf: (field: TupleField, index: number) => FieldSummary,
): ManifestFile {
  const { table, snapshot, specId, tuple } = staging;
  const path = metadataPath(table, `eventfold-${randomUUID()}.avro`);
  const bytes = encodeManifest(currentSchema(table.metadata), specOf(table.metadata, specId), entries);
  staging.files.set(path, bytes);

  const sequence = snapshot['sequence-number'];
  const added = entries.filter((entry) => entry.status === STATUS.added);
  const existing = entries.filter((entry) => entry.status === STATUS.existing);
  return {
    manifest_path: recordedPath(table, path),
    manifest_length: bytes.length,
    partition_spec_id: specId,
    content: DATA_CONTENT,
    sequence_number: sequence,
    min_sequence_number: existing.reduce((least, entry) => Math.min(least, entry.sequence_number!), sequence),
    added_snapshot_id: BigInt(snapshot['snapshot-id']),
    added_files_count: added.length,
    existing_files_count: existing.length,
    deleted_files_count: 0,
    added_rows_count: sum(added, (entry) => entry.data_file.record_count),
    existing_rows_count: sum(existing, (entry) => entry.data_file.record_count),
    deleted_rows_count: 0,
    partitions: tuple.every((field) => hasAgreedOrder(field.type)) ? tuple.map(summaryOf) : null,
  };
}
