// Takes other tools' deletes into a table's own files, counts and ledger.
import { sum } from '../../base/collections.ts';
import { discard, readNewest } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import { hasFieldIds } from '../../parquet/footer.ts';
import { commitCorrection, type StreamChange } from '../actions/correct.ts';
import type { Rewrite } from '../actions/rewrite.ts';
import { addOvermarked, type StreamRemoval } from '../deletes/removals.ts';
import {
  type ForeignChanges,
  foreignChangesOf,
  hasDeletes,
  type Trace,
  traceRemovals,
} from '../deletes/trace.ts';
import { unacceptedOf } from '../deletes/unaccepted.ts';
import { isSameUnfolded, NOTHING_UNFOLDED, unfoldedOf } from '../deletes/unfolded.ts';
import { PROPERTY } from '../format.ts';
import type { CommitOutcome } from '../store.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { mergeOf } from './plan-merges.ts';
import type { StoredData } from '../stored-data.ts';

const MAX_FENCED_COMMITS = 20;

/** Writes each affected file again without its deleted rows. Every delete file goes, those that name no live row too. */
async function rewriteOf(
  { table, deleteFiles }: ForeignChanges,
  affected: Trace['affected'][Side],
  data: StoredData,
): Promise<Rewrite> {
  const remove = affected.map(({ live }) => live.path);
  const rewrite: Rewrite = { table, add: [], remove, removeDeletes: deleteFiles.map(({ path }) => path) };
  try {
    for (const { live, deletes } of affected) {
      const { path, file } = live;
      if (deletes.rowCount === file.record_count) continue;
      await table.storage.fetch([path]);
      // Columns are found by id, so such a file would be written again as all NULL.
      if (begunAtMs(path) === undefined && !(await hasFieldIds(path))) {
        const help = 'rewrite the data files with the tool that added it';
        throw new UserError(
          `${file.file_path} has deleted rows and no field ids, which eventfold needs`,
          help,
        );
      }
      const { specId, partition } = mergeOf(table, [live]);
      rewrite.add.push({ ...(await data.withoutDeleted(table, { path, deletes })), specId, partition });
    }
    const left = sum(affected, ({ live, deletes }) => live.file.record_count - deletes.rowCount);
    if (sum(rewrite.add, ({ rowCount }) => rowCount) !== left) {
      const help = 'the table is unchanged; run eventfold audit to find what is damaged';
      throw new UserError(`the files of ${table.name} do not hold the rows that its manifests count`, help);
    }
  } catch (error) {
    await discard(
      table,
      rewrite.add.map(({ path }) => path),
    );
    throw error;
  }
  // Readers saw the rows go with the other tool's commit, and see none go with this one.
  return { ...rewrite, keepsRows: true };
}

function changeOf({ overmarked, ...removal }: StreamRemoval): StreamChange {
  if (!overmarked) return removal;
  return { ...removal, amend: (stream) => ({ overmarked: addOvermarked(stream.overmarked, overmarked) }) };
}

async function fold(
  pair: TablePair,
  changes: Record<Side, ForeignChanges>,
  data: StoredData,
): Promise<CommitOutcome> {
  const { removals, affected } = await traceRemovals(changes, data);
  const hasRejectDeletes = changes.rejects.deleteFiles.length > 0;
  return commitCorrection(pair, {
    main: await rewriteOf(changes.main, affected.main, data),
    ...(hasRejectDeletes && { rejects: await rewriteOf(changes.rejects, affected.rejects, data) }),
    basis: changes.main.table,
    streams: removals.map(changeOf),
    foldsDeletes: true,
    async more(newest) {
      if (!isSameUnfolded(await unfoldedOf(newest), changes.main.unfolded)) return undefined;
      const unaccepted = unacceptedOf(newest, removals);
      return {
        unfolded: NOTHING_UNFOLDED,
        properties: unaccepted ? { [PROPERTY.unaccepted]: unaccepted } : {},
      };
    },
  });
}

/** Drops a table's note, unless more has been deleted since it was read. */
async function dropNote(pair: TablePair, side: Side, { unfolded }: ForeignChanges): Promise<void> {
  if (isSameUnfolded(unfolded, NOTHING_UNFOLDED)) return;
  await pair.commit(
    async (table) =>
      isSameUnfolded(await unfoldedOf(table), unfolded) ? { unfolded: NOTHING_UNFOLDED } : undefined,
    side,
  );
}

async function changesOf(pair: TablePair): Promise<Record<Side, ForeignChanges>> {
  const main = await readNewest(pair.loader('main'), foreignChangesOf);
  const rejects = await readNewest(pair.loader('rejects'), foreignChangesOf);
  if (!hasDeletes(main) && !hasDeletes(rejects)) return { main, rejects };
  // A queued entry may hold an earlier fold, or replace files that have deletes.
  await pair.applyRejects(main.table);
  return { main, rejects: await readNewest(pair.loader('rejects'), foreignChangesOf) };
}

/**
 * Call this before working out a correction, and again each time that one is fenced: a correction that could undo
 * another tool's delete does not commit. It costs a table without deletes only the loading of its metadata.
 */
export async function foldDeletes(pair: TablePair, data: StoredData): Promise<void> {
  for (let fenced = 0; fenced < MAX_FENCED_COMMITS; fenced++) {
    const changes = await changesOf(pair);
    // Inserts alone leave only a number of rows in the note.
    if (!hasDeletes(changes.main) && !hasDeletes(changes.rejects)) await dropNote(pair, 'main', changes.main);
    else if ((await fold(pair, changes, data)) === 'fenced') continue;
    // After a crash just here the rejects are traced again, and found to be marked already.
    return dropNote(pair, 'rejects', changes.rejects);
  }
  throw new UserError(
    `other processes changed table ${pair.name} ${MAX_FENCED_COMMITS} times while its deletes were being folded in`,
    'nothing is lost; try again when they have finished',
  );
}

/** Folds the deletes in, and takes the removals off the audit's list. */
export async function acceptRemovals(
  pair: TablePair,
  data: StoredData,
): Promise<ReturnType<typeof unacceptedOf>> {
  await foldDeletes(pair, data);
  let accepted;
  await pair.commit((main) => {
    const unaccepted = unacceptedOf(main);
    if (!unaccepted) return undefined;
    accepted = unaccepted;
    return { updates: [{ action: 'remove-properties', removals: [PROPERTY.unaccepted] }] };
  });
  return accepted;
}
