// What still keeps the files that held erased values, after the table has stopped naming them.
import { basename } from 'node:path';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { historyOf, mayDeleteFiles, type Snapshot } from '../../iceberg/spec/metadata.ts';
import { type IcebergTable, metadataPath } from '../../iceberg/table.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import { isSettled } from '../flink.ts';
import { isOnFlink } from '../format.ts';
import { planExpiry } from '../maintenance/expire.ts';
import { liveHolds, RETAIN_MS } from '../maintenance/garbage.ts';
import { rollbackOf } from '../rollback.ts';
import { counterOf } from '../snapshot-summary.ts';
import { readErasures } from './list.ts';
import { hasUnsearchedCommits } from './on-flink.ts';
import { erasureStateOf, isBefore, type LastErasure, ROUNDING_MS, uncleanErasureOf } from './state.ts';

export type KeeperKind =
  | 'unfinished'
  | 'rollback'
  | 'clean-up'
  | 'tag'
  | 'branch'
  | 'history'
  | 'query'
  | 'gc'
  | 'catalog'
  | 'managed'
  | 'flink';

export interface Keeper {
  table: string;
  keptBy: KeeperKind;
  /** Of the tag or the branch. */
  name?: string;
  /** From when a clean-up deletes the files, in ISO 8601. */
  dueAt?: string;
}

export const DELETES_OLD_METADATA = 'write.metadata.delete-after-commit.enabled';
/** A query holds the files of this long before it began, for the sake of two machines' clocks. */
const HOLD_MARGIN_MS = 60_000;

/** Whether the table's log still lists a metadata file from before the erasure. */
export function logsOldMetadata({ metadata }: IcebergTable, { atMs }: LastErasure): boolean {
  return metadata['metadata-log'].some((entry) => entry['timestamp-ms'] <= atMs);
}

/** eventfold's own tags are left out: an erasure moves them past whatever held its values. */
function refKeepers(table: IcebergTable, erasure: LastErasure): Keeper[] {
  const { metadata } = table;
  const isSinceErasure = (snapshot: Snapshot): boolean =>
    !isBefore(erasure, snapshot) && counterOf(table) in snapshot.summary;
  return Object.entries(metadata.refs)
    .filter(([name]) => name !== 'main' && !name.startsWith('eventfold-'))
    .filter(([, ref]) => !historyOf(metadata, ref['snapshot-id']).some(isSinceErasure))
    .map(([name, ref]) => ({ table: table.name, keptBy: ref.type, name }));
}

/** Whether snapshots from before the erasure will outlast the shortest history, other than as the head of a ref. */
function hasLongHistory(table: IcebergTable, erasure: LastErasure): boolean {
  const heads = new Set(Object.values(table.metadata.refs).map((ref) => ref['snapshot-id']));
  const expirable = new Set(planExpiry(table, 0).snapshots);
  return table.metadata.snapshots.some(
    (snapshot) =>
      isBefore(erasure, snapshot) && !expirable.has(snapshot) && !heads.has(snapshot['snapshot-id']),
  );
}

/** Whether metadata files from before the erasure stay although the log has dropped them, or will. */
async function keepsOldMetadata(table: IcebergTable, erasure: LastErasure): Promise<boolean> {
  const { properties, 'metadata-log': log } = table.metadata;
  if (properties[DELETES_OLD_METADATA]?.toLowerCase() === 'false') return true;
  if (!table.allowsOtherWriters) return false;
  const files = (await table.storage.walk(metadataPath(table))).filter(({ path }) =>
    basename(path).includes('.metadata.json'),
  );
  return (
    files.length > log.length + 1 &&
    files
      .sort((a, b) => b.modifiedMs - a.modifiedMs)
      .slice(log.length + 1)
      .some(({ modifiedMs }) => modifiedMs <= erasure.atMs + ROUNDING_MS)
  );
}

/** What would keep a clean-up from deleting all the files now. */
export async function obstaclesOf(table: IcebergTable, erasure: LastErasure): Promise<Keeper[]> {
  const holds = await liveHolds(table);
  const kinds: [KeeperKind, boolean][] = [
    ['gc', !mayDeleteFiles(table.metadata)],
    ['history', hasLongHistory(table, erasure)],
    ['query', holds.some(({ path }) => (begunAtMs(path) ?? 0) - HOLD_MARGIN_MS <= erasure.atMs)],
    ['catalog', await keepsOldMetadata(table, erasure)],
    // The listings above have found this out.
    ['managed', table.storage.isManaged?.(metadataPath(table)) === true],
  ];
  const found = kinds.filter(([, applies]) => applies).map(([keptBy]) => ({ table: table.name, keptBy }));
  return [...refKeepers(table, erasure), ...found];
}

/** Empty once no file of the table or of its rejects table holds erased values. */
export async function keepersOf(catalog: Catalog, main: IcebergTable): Promise<Keeper[]> {
  const list = await readErasures(catalog);
  if (list.version === 0) return [];
  const rejects = await catalog.load(main.name + REJECTS_SUFFIX);
  const tables = rejects ? [main, rejects] : [main];
  for (const table of tables) if (await rollbackOf(table)) return [{ table: table.name, keptBy: 'rollback' }];
  if (erasureStateOf(main).applied < list.version || hasUnsearchedCommits(main, rejects))
    return [{ table: main.name, keptBy: 'unfinished' }];
  const keepers: Keeper[] = [];
  const erasures = [];
  let waitsForFlink = false;
  for (const table of tables) {
    const erasure = uncleanErasureOf(table);
    if (!erasure) continue;
    keepers.push(...(await obstaclesOf(table, erasure)));
    erasures.push(erasure);
    waitsForFlink ||= isOnFlink(main) && !isSettled(table, erasure.atMs);
  }
  // A catalog keeps only metadata files, so the data files wait for a clean-up all the same.
  const awaitsCleanUp =
    keepers.length === 0 ||
    (keepers.every(({ keptBy }) => keptBy === 'catalog') && erasures.every(({ sweptAtMs }) => !sweptAtMs));
  if (erasures.length === 0 || !awaitsCleanUp) return keepers;
  const dueAt = new Date(Math.max(...erasures.map(({ atMs }) => atMs)) + RETAIN_MS).toISOString();
  keepers.push({ table: main.name, keptBy: 'clean-up', dueAt });
  if (waitsForFlink) keepers.push({ table: main.name, keptBy: 'flink' });
  return keepers;
}

export function keeperText({ table, keptBy, name, dueAt }: Keeper): string {
  const old = `old files of ${table} may hold erased values`;
  switch (keptBy) {
    case 'unfinished':
      return `${table} may still hold erased messages; eventfold maintain finishes the erasure`;
    case 'rollback':
      return `${table} was rolled back, so it or its old files may hold erased messages; run eventfold maintain, and eventfold rewind if that asks for it`;
    case 'clean-up':
      return `${old} until the first clean-up after ${dueAt}; eventfold maintain --retain 0s deletes them now`;
    case 'tag':
    case 'branch':
      return `${old}, and ${keptBy} ${JSON.stringify(name)} keeps them; drop it, and run eventfold maintain`;
    case 'history':
      return `${old}, and its history of snapshots keeps them; shorten that (history.expire.* in its properties), or wait`;
    case 'query':
      return `${old}, and a running query keeps them; run eventfold maintain when it has ended`;
    case 'gc':
      return `${old}, and gc.enabled=false keeps them; set it to true, or clean up with the catalog's own tool`;
    case 'flink':
      return `files that the Flink job has not committed to ${table} may hold erased values; eventfold maintain deletes them once the job has run on for a minute and three commits`;
    case 'managed':
      return `${old}, and only the catalog may delete them; have it expire snapshots and remove unreferenced files`;
    case 'catalog':
      return `old metadata files of ${table} may hold erased values, and the catalog keeps them; set ${DELETES_OLD_METADATA} to true, or remove its orphan files with another tool`;
  }
}
