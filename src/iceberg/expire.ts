// Keeps the snapshot history short. Data files are never removed here.
import { manifestsOf } from './scan.ts';
import { historyOf, settingOf, SETTINGS, type Snapshot } from './spec/metadata.ts';
import { type IcebergTable, physicalPath } from './table.ts';

export interface Expiry {
  snapshots: Snapshot[];
  /** Physical paths of the manifest lists and manifests that only those snapshots use. */
  files: string[];
}

const MAX_AGE = 'history.expire.max-snapshot-age-ms';
/** Every commit rewrites the list of snapshots, so quick commits must not lengthen it without bound. */
const MAX_RECENT = 100;

/** `maxAgeMs` can shorten the default history. */
export async function planExpiry(table: IcebergTable, maxAgeMs = Infinity): Promise<Expiry> {
  const { metadata } = table;
  const history = historyOf(metadata);
  const ageMs = settingOf(metadata, MAX_AGE);
  // Whoever has asked for a longer history gets all of it.
  const isDefault = ageMs <= SETTINGS[MAX_AGE];
  const most = Math.min(history.length, isDefault ? MAX_RECENT : Infinity);
  const cutOffMs = Date.now() - (isDefault ? Math.min(ageMs, maxAgeMs) : ageMs);
  // A snapshot's age counts from when the next replaced it: until then a reader could still start on it.
  let recent = Math.max(1, settingOf(metadata, 'history.expire.min-snapshots-to-keep'));
  while (recent < most && history[recent - 1]!['timestamp-ms'] > cutOffMs) recent++;
  // To resume from a savepoint, Flink's sink walks back from the current snapshot to its own last.
  recent = Math.max(recent, history.findIndex(({ summary }) => 'flink.job-id' in summary) + 1);
  if (recent >= history.length) return { snapshots: [], files: [] };

  const named = new Set(Object.values(metadata.refs).map((ref) => ref['snapshot-id']));
  const snapshots = history.slice(recent).filter((snapshot) => !named.has(snapshot['snapshot-id']));

  // What a recent snapshot has from an expired one, it has through the oldest recent one.
  const needNoLook = new Set([...history.slice(0, recent - 1), ...snapshots]);
  const unused = await manifestPaths(table, snapshots);
  const kept = metadata.snapshots.filter((snapshot) => !needNoLook.has(snapshot));
  for (const path of await manifestPaths(table, kept)) unused.delete(path);
  const lists = snapshots.map((snapshot) => physicalPath(table, snapshot['manifest-list']));
  return { snapshots, files: [...lists, ...unused] };
}

async function manifestPaths(table: IcebergTable, snapshots: Snapshot[]): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const snapshot of snapshots) {
    for (const manifest of await manifestsOf(table, snapshot))
      paths.add(physicalPath(table, manifest.manifest_path));
  }
  return paths;
}
