// A correction changes what has become of messages that a table has read already: it replaces rows and rejects, and
// moves the messages from one count to another. Offsets stay as they are.
import { randomUUID } from 'node:crypto';
import type { IcebergTable } from '../../iceberg/table.ts';
import type { TransactionResult } from '../../iceberg/transaction/transaction.ts';
import { streamKey } from '../../model/message.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { mayHaveRemovals, unfoldedOf } from '../deletes/unfolded.ts';
import { jsonProperty, PROPERTY } from '../format.ts';
import { findFile, readSegments } from '../ingested-files.ts';
import type { MarkedSpan } from '../marks.ts';
import { type NewRecords, withRecords } from '../outbox/actions.ts';
import { addCounts, commitsOf, noCounts, partitionsOf, totalCounts } from '../progress.ts';
import type { Counts } from '../counts.ts';
import type { CommitOutcome, StreamProgress } from '../store.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { type Checked, KeyCheck, type NewRows } from '../unique/key-check.ts';
import { applying, type Losses } from '../unique/losses.ts';
import type { Action, ProgressChange } from './action.ts';
import { commitRewrite, fileChangesOf, type Rewrite } from './rewrite.ts';

/** What a correction changes in one partition or ingested file. */
export interface StreamChange {
  /** A topic's id or a file's identity. */
  id: string;
  partition: number;
  /** Negative for the outcomes that messages have lost. */
  change: Counts;
  marks?: MarkedSpan[];
  /** Gives any other change to the stream's progress. It runs again on each attempt to commit. */
  amend?: (stream: StreamProgress) => Partial<StreamProgress>;
}

/**
 * Rows that a correction has mapped, which must respect the table's UNIQUE key. They lose to stored rows that stay. Among
 * them, a message that had the key in a removed file wins, and otherwise the lowest origin. The commit leaves the losers
 * out, and changes `streams` to match. For that, `streams` must count and mark these messages in full.
 */
export interface MappedRows extends Pick<NewRows, 'redefines'> {
  /** Those of `main.add` that hold the rows. The others hold stored rows that stay. */
  files: WrittenFile[];
  /** Is given what the commit has added to the counts in `streams`, in all: fewer rows, and more duplicates. */
  onCommitted?: (change: Counts) => void;
}

export interface Correction extends Partial<Record<Side, Rewrite>> {
  /**
   * The version of the main table whose rows, rejects and marks the changes were worked out from. It may be left out
   * only if they follow from the removed files alone.
   */
  basis?: IcebergTable;
  streams: StreamChange[];
  newRows?: MappedRows;
  /** The records of those new rows that have never been published. A correction with no `newRows` gives its own `checked`. */
  records?: Pick<NewRecords, 'topic' | 'files'> & { checked?: Checked };
  prunesLedger?: ProgressChange['prunesLedger'];
  /** Set for the one correction that may commit while other tools' deletes wait to be folded in. */
  foldsDeletes?: boolean;
  /** Gives the rest of the commit, or undefined to fence it. It runs again on each attempt. */
  more?: (newest: IcebergTable) => MoreChanges | undefined | Promise<MoreChanges | undefined>;
  /** Is told how the commit ended, unless an error leaves that open. */
  onResult?: (result: TransactionResult<Action>) => void;
}

type MoreChanges = Pick<Action, 'properties' | 'updates' | 'unfolded'>;
type CorrectingAction = Action & { checked?: Checked };

/** The property that fences every correction which was worked out before this commit. */
export function newCorrection(): Record<string, string> {
  return { [PROPERTY.lastCorrection]: randomUUID() };
}

/** Whether the messages of `basis` may have other outcomes by now, through a correction or a restored copy. */
export function isCorrectedSince(basis: IcebergTable, newest: IcebergTable): boolean {
  const lastOf = (table: IcebergTable): string => jsonProperty(table, PROPERTY.lastCorrection, '');
  return lastOf(newest) !== lastOf(basis) || commitsOf(newest) < commitsOf(basis);
}

/** Until they are folded in, messages that another tool has deleted look like ignored ones, which a rebuild maps again. */
async function hasUnfoldedRemovals(pair: TablePair, main: IcebergTable): Promise<boolean> {
  return (
    mayHaveRemovals(await unfoldedOf(main)) || mayHaveRemovals(await unfoldedOf(await pair.loadRejects()))
  );
}

function corrected<T extends StreamProgress>(stream: T, { change, amend }: StreamChange): T {
  return { ...stream, ...amend?.(stream), counts: addCounts(stream.counts, change) };
}

/** A stream that the table does not list is passed over: Flink's job adds rows and records no progress. */
async function progressAfter(main: IcebergTable, streams: StreamChange[]): Promise<ProgressChange> {
  const changes = new Map(streams.map((stream) => [streamKey(stream), stream]));
  const partitions = partitionsOf(main).map((stored) => {
    const key = streamKey({ id: stored.topicId, partition: stored.partition });
    const change = changes.get(key);
    changes.delete(key);
    return change ? corrected(stored, change) : stored;
  });
  const segments = changes.size > 0 ? await readSegments(main) : [];
  const files = [...changes.values()].flatMap((change) => {
    const file = findFile(segments, change.id);
    return file ? corrected(file, change) : [];
  });
  const marks = streams.flatMap(({ id, partition, marks }) =>
    marks?.length ? { id, partition, marks } : [],
  );
  return { partitions, files, segments, marks };
}

function streamsAfter(losses: Losses, streams: StreamChange[]): StreamChange[] {
  const apply = applying(losses);
  return streams.map((stream) => {
    const { counts, marks } = apply(stream, { counts: stream.change, marks: stream.marks ?? [] });
    return { ...stream, change: counts, marks };
  });
}

/** What the losses add to the counts of these streams, in all. */
export function changeOf(losses: Losses, streams: StreamChange[]): Counts {
  const uncounted = streams.map((stream) => ({ ...stream, change: noCounts() }));
  return totalCounts(streamsAfter(losses, uncounted).map(({ change }) => ({ counts: change })));
}

/** `streams` has one entry for each stream at most. The new files are deleted if the correction is fenced. */
export function commitCorrection(pair: TablePair, correction: Correction): Promise<CommitOutcome> {
  const { basis, main, newRows, more = (): MoreChanges => ({}) } = correction;
  const check = new KeyCheck(pair.keys);
  const newFiles = newRows?.files ?? [];
  const carried = main?.add.filter((file) => !newFiles.some(({ path }) => path === file.path)) ?? [];

  const plan = async (newest: IcebergTable): Promise<CorrectingAction | undefined> => {
    if (basis && isCorrectedSince(basis, newest)) return undefined;
    if (!correction.foldsDeletes && (await hasUnfoldedRemovals(pair, newest))) return undefined;
    if (correction.records && !(await pair.mayCommit(newest, correction.records.files))) return undefined;
    const rest = await more(newest);
    if (!rest) return undefined;
    const rows = main &&
      newRows && { ...newRows, table: main.table, replaced: main.remove, carried, streams: [] };
    const checked = rows && (await check.against(newest, rows));
    const streams = streamsAfter(checked?.losses ?? [], correction.streams);
    const action = {
      ...rest,
      ...(checked && { files: fileChangesOf({ ...main, add: [...carried, ...checked.files] }), checked }),
      properties: { ...checked?.properties, ...rest.properties, ...newCorrection() },
      progress: { ...(await progressAfter(newest, streams)), prunesLedger: correction.prunesLedger },
    };
    const { records } = correction;
    const stored = checked ?? records?.checked;
    return records && stored
      ? withRecords(action, newest, { ...records, losses: stored.losses, rowFiles: stored.files })
      : action;
  };
  return commitRewrite(pair, correction, plan, async ({ committed, inDoubt }) => {
    correction.onResult?.({ committed, inDoubt });
    const correcting: CorrectingAction | undefined = committed;
    const { files = [], losses = [] } = correcting?.checked ?? {};
    if (committed) newRows?.onCommitted?.(changeOf(losses, correction.streams));
    if (!inDoubt && main) await check.discardUnused(files, { table: main.table, files: newFiles });
  });
}
