// Another tool's clean-up deletes every file that no snapshot leads to. A pin is a tag whose snapshot leads to
// files that the table needs and that its main branch does not name. To other engines it is an ordinary tag.
import { manifestsOf } from '../scan.ts';
import { STATUS, encodeManifest, partitionTuple, POSITION_DELETES } from '../spec/manifest.ts';
import { mayDeleteFiles, currentSchema, specOf } from '../spec/metadata.ts';
import type { Update } from '../spec/updates.ts';
import { type IcebergTable, physicalPath, recordedPath } from '../table.ts';
import { describeManifest, type NewFile, stageFiles, NO_METRICS, tupleOf } from './manifests.ts';
import { beginSnapshot, stageManifestList } from './snapshot.ts';

export interface Pin {
  /** The partition spec of the files and the manifests. */
  specId: number;
  dataFiles?: NewFile[];
  /** Manifests that are kept for what their headers hold. They list no files, unless they come from `encodeOtherFiles`. */
  manifests?: { path: string; sizeBytes: number; otherFiles?: { specId: number; files: number } }[];
  /**
   * Most commits replace this pin. Its earlier versions' files are then left to a sweep, since another tool's
   * clean-up would never get to read them in time.
   */
  isShortLived?: boolean;
}

/** Pins by the name of their tag. Undefined removes a pin, and so does a pin of nothing. */
export type Pins = Record<string, Pin | undefined>;

export interface StagedPins {
  /** The table, with its last sequence number moved past those that the pins have taken. */
  table: IcebergTable;
  updates: Update[];
  files: Map<string, Buffer>;
  /** The manifest lists and manifests that only earlier pins used. */
  obsolete: string[];
}

/** A pin's own retention, which overrides any age that the table sets for its tags. */
const MAX_REF_AGE_MS = 100 * 365 * 86_400_000;

/**
 * Encodes a manifest that keeps files which are not Iceberg's. It lists them as position deletes, because a clean-up
 * spares those, and no engine opens one in a snapshot without data files.
 */
export function encodeOtherFiles(
  table: IcebergTable,
  files: { path: string; sizeBytes: number }[],
  header: Record<string, string>,
): { bytes: Buffer; specId: number } {
  const { metadata } = table;
  const specId = metadata['default-spec-id'];
  const tuple = tupleOf(table, specId);
  const partition = partitionTuple(
    tuple,
    tuple.map(() => null),
  );
  const entries = files.map(({ path, sizeBytes }) => ({
    status: STATUS.existing,
    snapshot_id: 0n,
    sequence_number: 0,
    file_sequence_number: 0,
    data_file: {
      content: POSITION_DELETES,
      file_path: recordedPath(table, path),
      file_format: 'AVRO',
      partition,
      record_count: 0,
      file_size_in_bytes: sizeBytes,
      ...NO_METRICS,
    },
  }));
  return { bytes: encodeManifest(currentSchema(metadata), specOf(metadata), entries, header), specId };
}

const isEmpty = ({ dataFiles = [], manifests = [] }: Pin): boolean =>
  dataFiles.length + manifests.length === 0;

function addPin(staged: StagedPins, tag: string, { specId, dataFiles = [], manifests = [] }: Pin): void {
  const { table } = staged;
  const staging = beginSnapshot(table, { operation: 'overwrite' });
  const listed = manifests.map(({ otherFiles, ...manifest }) => ({
    ...describeManifest(staging, otherFiles?.specId ?? specId, manifest, []),
    ...(otherFiles && {
      content: POSITION_DELETES,
      existing_files_count: otherFiles.files,
      min_sequence_number: 0,
    }),
  }));
  // The files are listed as existing, because a tool that expires this snapshot may delete the files that it added.
  if (dataFiles.length > 0) listed.push(stageFiles(staging, specId, dataFiles, STATUS.existing));
  stageManifestList(staging, listed);

  const { snapshot, files } = staging;
  for (const [path, bytes] of files) staged.files.set(path, bytes);
  staged.table = {
    ...table,
    metadata: { ...table.metadata, 'last-sequence-number': snapshot['sequence-number'] },
  };
  staged.updates.push(
    { action: 'add-snapshot', snapshot },
    {
      action: 'set-snapshot-ref',
      'ref-name': tag,
      type: 'tag',
      'snapshot-id': snapshot['snapshot-id'],
      'max-ref-age-ms': MAX_REF_AGE_MS,
    },
  );
}

/** Expires the snapshot of a pin that is replaced or removed, unless another ref leads to it too. */
async function expirePin(staged: StagedPins, tag: string, successor: Pin | undefined): Promise<void> {
  const { table } = staged;
  const { refs, snapshots } = table.metadata;
  const id = refs[tag]?.['snapshot-id'];
  const snapshot = snapshots.find((each) => each['snapshot-id'] === id);
  if (!snapshot || Object.values(refs).filter((ref) => ref['snapshot-id'] === id).length > 1) return;
  staged.updates.push({ action: 'remove-snapshots', 'snapshot-ids': [snapshot['snapshot-id']] });
  if (successor?.isShortLived) return;
  const manifests = (await manifestsOf(table, snapshot)).map(({ manifest_path }) =>
    physicalPath(table, manifest_path),
  );
  const isKept = (path: string): boolean => successor?.manifests?.some((each) => each.path === path) ?? false;
  staged.obsolete.push(
    physicalPath(table, snapshot['manifest-list']),
    ...manifests.filter((path) => !isKept(path)),
  );
}

/** Builds the pins' snapshots and updates in memory. */
export async function stagePins(table: IcebergTable, pins: Pins = {}): Promise<StagedPins> {
  const staged: StagedPins = { table, updates: [], files: new Map(), obsolete: [] };
  // No tool cleans up a table with gc.enabled=false. Nessie sets that on its tables, and has no tags. A tag from before
  // goes, since it would be out of date if the setting were changed back.
  const isNeeded = mayDeleteFiles(table.metadata);
  for (const [tag, pin] of Object.entries(pins)) {
    if (pin && isNeeded && !isEmpty(pin)) addPin(staged, tag, pin);
    else if (tag in table.metadata.refs)
      staged.updates.push({ action: 'remove-snapshot-ref', 'ref-name': tag });
    await expirePin(staged, tag, pin);
  }
  return staged;
}
