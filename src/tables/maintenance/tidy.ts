// Merges manifests and expires snapshots. Every commit does some of that; this finishes it on an idle table.
import { liveManifests, manifestsOf } from '../../iceberg/scan.ts';
import { currentSnapshot, mayDeleteFiles } from '../../iceberg/spec/metadata.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { allMerges } from '../../iceberg/transaction/manifests.ts';
import type { Pins } from '../../iceberg/transaction/pins.ts';
import type { ActionPlan } from '../actions/action.ts';
import { uncleanErasureOf } from '../erasure/state.ts';
import { INGESTED_TAG, pinSegments, readSegments, segmentNames } from '../ingested-files.ts';
import { LEDGER_TAG, ledgerSegmentNames, pinLedger } from '../ledger.ts';
import { OUTBOX_TAG, outboxOf, pinOutbox } from '../outbox/queue.ts';
import { pendingEntries, QUEUED_TAG_PREFIX, queuedTagOf, queueOf } from '../rejects-queue.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { planExpiry } from './expire.ts';
import { MIN_ORPHAN_AGE_MS } from './garbage.ts';

async function isUntidy(table: IcebergTable, maxSnapshotAgeMs: number): Promise<boolean> {
  const snapshot = currentSnapshot(table.metadata);
  if (!snapshot) return false;
  const live = await liveManifests(table);
  if (allMerges(table, live).length > 0 || live.length < (await manifestsOf(table, snapshot)).length)
    return true;
  // The commit itself adds a snapshot, so expiring only one would gain nothing and never end.
  return planExpiry(table, maxSnapshotAgeMs).snapshots.length > 1;
}

/** The pins, made before that time, of rejects that were never queued: their batch was fenced, or its writer crashed. */
function abandonedPins(main: IcebergTable, rejects: IcebergTable, beforeMs: number): Pins {
  const queued = new Set(pendingEntries(main, rejects).map(({ add }) => queuedTagOf(add)));
  const { refs, snapshots } = rejects.metadata;
  const old = new Set(
    snapshots.filter((each) => each['timestamp-ms'] <= beforeMs).map((each) => each['snapshot-id']),
  );
  const abandoned = Object.keys(refs).filter(
    (tag) => tag.startsWith(QUEUED_TAG_PREFIX) && !queued.has(tag) && old.has(refs[tag]!['snapshot-id']),
  );
  return Object.fromEntries(abandoned.map((tag) => [tag, undefined]));
}

/** The changes that remove abandoned pins, and put back those that another tool has dropped. */
async function pinsToMend(pair: TablePair, side: Side, table: IcebergTable, retainMs: number): Promise<Pins> {
  if (!mayDeleteFiles(table.metadata)) return {};
  if (side === 'rejects') {
    // A pin from before an erasure may lead to its values.
    const erasedAtMs = Math.min(uncleanErasureOf(table)?.atMs ?? 0, Date.now() - retainMs);
    const oldMs = Date.now() - Math.max(retainMs, MIN_ORPHAN_AGE_MS);
    return abandonedPins(await pair.loadMain(), table, Math.max(oldMs, erasedAtMs));
  }
  const lacks = (tag: string, kept: unknown[]): boolean => kept.length > 0 && !(tag in table.metadata.refs);
  return {
    ...(lacks(INGESTED_TAG, segmentNames(table)) && pinSegments(table, await readSegments(table))),
    ...(lacks(LEDGER_TAG, ledgerSegmentNames(table)) && pinLedger(table)),
    ...(lacks(OUTBOX_TAG, outboxOf(table).segments) && pinOutbox(table)),
  };
}

export async function tidy(pair: TablePair, side: Side, maxSnapshotAgeMs: number): Promise<void> {
  const plan: ActionPlan = async (table) => {
    const pins = await pinsToMend(pair, side, table, maxSnapshotAgeMs);
    const hasQueue = queueOf(table).entries.length > 0;
    const isDue = hasQueue || Object.keys(pins).length > 0 || (await isUntidy(table, maxSnapshotAgeMs));
    if (!isDue) return undefined;
    return {
      rejects: hasQueue ? { add: [], remove: [] } : undefined,
      pins,
      mergeAll: true,
      maxSnapshotAgeMs,
    };
  };
  const { committed } = await pair.commit(plan, side);
  // A commit cannot expire the snapshot that it replaces, so keeping none takes a second commit.
  if (committed && maxSnapshotAgeMs === 0) await pair.commit(() => ({ maxSnapshotAgeMs }), side);
}
