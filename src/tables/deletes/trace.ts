// Finds the messages that other tools have deleted from a table and its rejects, and that the ledger does not have yet.
// It changes nothing, so an audit uses it too.
import { groupBy, sum } from '../../base/collections.ts';
import type { DeleteFile } from '../../iceberg/delete-index.ts';
import { deleteFilesOf, type LiveFile, LiveFiles } from '../../iceberg/scan.ts';
import { type IcebergTable, physicalPath } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { withBounds } from '../file-bounds.ts';
import { isOnFlink } from '../format.ts';
import { readMarks } from '../ledger.ts';
import type { StoredData } from '../stored-data.ts';
import { overlay } from '../marks.ts';
import type { Deletes } from '../parquet-scan.ts';
import { addCounts } from '../progress.ts';
import { filesOfEntry, pendingChanges, type RejectsEntry, removedBy } from '../rejects-queue.ts';
import { storedStreams } from '../stored-streams.ts';
import type { Side } from '../table-pair.ts';
import type { FileWithOffsets, MissingMessages } from './missing-rows.ts';
import {
  afterRemoval,
  type CommittedStream,
  exactRemoval,
  inferredRemoval,
  removedRowsOf,
  type StreamRemoval,
} from './removals.ts';
import { mayHaveRemovals, removedFiles, type Unfolded, unfoldedOf } from './unfolded.ts';

/** What other tools have done to one table of a pair. */
export interface ForeignChanges {
  table: IcebergTable;
  unfolded: Unfolded;
  deleteFiles: DeleteFile[];
}

export interface Trace {
  removals: StreamRemoval[];
  /** The data files that delete files take rows from. */
  affected: Record<Side, { live: LiveFile; deletes: Deletes }[]>;
}

export async function foreignChangesOf(table: IcebergTable): Promise<ForeignChanges> {
  return { table, unfolded: await unfoldedOf(table), deleteFiles: await deleteFilesOf(table) };
}

export function hasDeletes({ unfolded, deleteFiles }: ForeignChanges): boolean {
  return mayHaveRemovals(unfolded) || deleteFiles.length > 0;
}

async function committedStreams(main: IcebergTable): Promise<CommittedStream[]> {
  const marks = await readMarks(main);
  return (await storedStreams(main)).map(({ stream, offsets, progress }) => ({
    ...progress,
    ...stream,
    read: offsets,
    marks: marks.get(streamKey(stream)) ?? [],
  }));
}

/** The table's data files once the `pending` entries are applied. */
async function filesWithOffsets(
  table: IcebergTable,
  live: LiveFile[],
  pending: RejectsEntry[],
  deletes: Map<string, Deletes>,
): Promise<FileWithOffsets[]> {
  const stored = (await withBounds(table, live)).map((file) => {
    const { lower, upper } = file.bounds('_offset');
    return { path: file.path, offsets: { from: lower, to: upper + 1 }, deletes: deletes.get(file.path) };
  });
  const queued = pending
    .flatMap((entry) => filesOfEntry(entry, table))
    .map((file) => ({ path: physicalPath(table, file.file_path), offsets: { from: 0, to: Infinity } }));
  const removed = removedBy(pending, table);
  return [...stored, ...queued].filter(({ path }) => !removed.has(path));
}

interface TracedSide extends MissingMessages {
  files: FileWithOffsets[];
  /** How many rows other tools took away that can no longer be read. */
  untraced: number;
  affected: Trace['affected'][Side];
}

async function traceSide(
  changes: ForeignChanges,
  pending: RejectsEntry[],
  data: StoredData,
): Promise<TracedSide> {
  const { table, unfolded } = changes;
  const live = await new LiveFiles().of(table);
  const deletes = await data.deletedRows(table, live);
  const files = await filesWithOffsets(table, live, pending, deletes);
  const { whole, partly } = hasDeletes(changes)
    ? await data.missingRows(table, await removedFiles(table, unfolded), files)
    : { whole: [], partly: [] };
  const deleted = unfolded.rows + sum([...deletes.values()], ({ rowCount }) => rowCount);
  return {
    files,
    whole,
    partly,
    untraced: Math.max(0, deleted - sum([...whole, ...partly], ({ from, to, rows }) => (to - from) * rows)),
    affected: live.flatMap((each) =>
      deletes.has(each.path) ? { live: each, deletes: deletes.get(each.path)! } : [],
    ),
  };
}

function combined(exact: StreamRemoval, inferred: StreamRemoval): StreamRemoval {
  const change = addCounts(exact.change, inferred.change);
  return { ...inferred, change, marks: overlay(exact.marks, inferred.marks) };
}

/** The rejects table must be no older than the main one has it, less the entries that are still queued. */
export async function traceRemovals(changes: Record<Side, ForeignChanges>, data: StoredData): Promise<Trace> {
  if (!hasDeletes(changes.main) && !hasDeletes(changes.rejects))
    return { removals: [], affected: { main: [], rejects: [] } };
  const main = await traceSide(changes.main, [], data);
  const rejects = await traceSide(
    changes.rejects,
    pendingChanges(changes.main.table, changes.rejects.table),
    data,
  );
  // The counts of a table on Flink ended at the handover, so they say nothing of what is missing.
  const streams = isOnFlink(changes.main.table) ? [] : await committedStreams(changes.main.table);
  const byStream = <T extends { id: string; partition: number }>(
    spans: T[],
  ): ((at: CommittedStream) => T[]) => {
    const groups = groupBy(spans, streamKey);
    return (stream) => groups.get(streamKey(stream)) ?? [];
  };
  const whole = byStream([...main.whole, ...rejects.whole]);
  const partly = byStream(main.partly);
  let removals = streams.map((stream) => exactRemoval(stream, whole(stream), partly(stream)));

  if (main.untraced + rejects.untraced > 0) {
    const rows = byStream(await data.remainingOrigins(changes.main.table, main.files));
    const rejected = byStream(await data.remainingOrigins(changes.rejects.table, rejects.files));
    const inferred = streams.map((stream, index) =>
      inferredRemoval(afterRemoval(stream, removals[index]!), rows(stream), rejected(stream)),
    );
    // If more is missing than other tools took, then some of it is a real loss, and nothing tells which.
    const lost = inferred.map(removedRowsOf);
    const isExplained =
      sum(lost, (each) => each.rows) <= main.untraced &&
      sum(lost, (each) => each.rejects) <= rejects.untraced;
    if (isExplained) removals = removals.map((exact, index) => combined(exact, inferred[index]!));
  }
  return {
    removals: removals.filter(({ marks }) => marks.length > 0),
    affected: { main: main.affected, rejects: rejects.affected },
  };
}
