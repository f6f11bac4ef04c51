// The part of an audit that is about rows which other tools have removed.
import { counted } from '../../base/wording.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { type IcebergTable, readNewest } from '../../iceberg/table.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import type { StreamRemoval } from '../../tables/deletes/removals.ts';
import {
  type ForeignChanges,
  foreignChangesOf,
  hasDeletes,
  traceRemovals,
} from '../../tables/deletes/trace.ts';
import { type RemovedFromStream, type RemovedRows, unacceptedOf } from '../../tables/deletes/unaccepted.ts';
import { isOnFlink } from '../../tables/format.ts';
import { acceptRemovals } from '../../tables/maintenance/fold-deletes.ts';
import { StoredData } from '../../tables/stored-data.ts';
import { storedPairs } from '../../tables/stored-pairs.ts';
import type { Side } from '../../tables/table-pair.ts';
import type { AuditFinding } from './report.ts';

export type PairChanges = Record<Side, ForeignChanges>;

/** Undefined if there are no counts for deletes to change, or no rejects table. */
export async function readForeignChanges(
  catalog: Catalog,
  main: IcebergTable,
): Promise<PairChanges | undefined> {
  const rejects = await catalog.load(main.name + REJECTS_SUFFIX);
  if (!rejects || isOnFlink(main)) return undefined;
  return { main: await foreignChangesOf(main), rejects: await foreignChangesOf(rejects) };
}

/** Differs whenever another tool has deleted rows between two readings. */
export function fingerprintOf(changes: PairChanges | undefined): string {
  const sides = changes ? [changes.main, changes.rejects] : [];
  return JSON.stringify(
    sides.map(({ unfolded, deleteFiles }) => [unfolded, deleteFiles.map(({ path }) => path)]),
  );
}

/** The removals that maintenance has not folded in yet. The audit counts them as if it had. */
export async function unfoldedRemovals(changes: PairChanges | undefined): Promise<StreamRemoval[]> {
  if (!changes) return [];
  const data = new StoredData();
  return (await traceRemovals(changes, data).finally(() => data.close())).removals;
}

/** Gives what was accepted. A table with nothing to accept is not written to. */
export async function acceptRemoved(catalog: Catalog, name: string): Promise<RemovedRows | undefined> {
  const isDue = await readNewest(
    () => catalog.load(name),
    async (main) => {
      const changes = main && (await readForeignChanges(catalog, main));
      return changes && (hasDeletes(changes.main) || hasDeletes(changes.rejects) || unacceptedOf(main));
    },
  );
  if (!isDue) return undefined;
  const [pair] = await storedPairs(catalog, [name]);
  const data = new StoredData();
  const accepted = await acceptRemovals(pair!, data).finally(() => data.close());
  return accepted && { rows: accepted.rows, rejects: accepted.rejects };
}

export function removedText({ rows, rejects }: RemovedRows): string {
  const parts = [rows > 0 && counted(rows, 'row'), rejects > 0 && counted(rejects, 'reject')];
  return parts.filter(Boolean).join(' and ');
}

export function removedFinding(removed: RemovedFromStream): AuditFinding {
  const among = removed.isInferred
    ? ', whose files are gone, so every message that may have had one is marked'
    : '';
  const ranges = removed.offsets.map(({ from, to }) => ({ first: from, last: to - 1 }));
  return {
    code: 'removed',
    message: `another tool removed ${removedText(removed)}${among}`,
    offsets: { count: removed.marked, ranges },
  };
}
