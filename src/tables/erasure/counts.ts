// What an erasure changes in a table's counts and ledger.
import { groupBy } from '../../base/collections.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import {
  type OffsetSet,
  offsetsByStream,
  offsetSetOf,
  outside,
  sizeOf,
  spansByStream,
  within,
} from '../../model/offsets.ts';
import type { StreamChange } from '../actions/correct.ts';
import { isOnFlink } from '../format.ts';
import { readMarks } from '../ledger.ts';
import { countMark, type MarkedSpan } from '../marks.ts';
import { rowsIn, type StoredSpan } from '../origins.ts';
import { noCounts } from '../progress.ts';
import type { Counts } from '../counts.ts';
import { storedStreams } from '../stored-streams.ts';
import type { Erasures } from './list.ts';

const erasedMarks = (offsets: OffsetSet): MarkedSpan[] =>
  offsets.map((span) => ({ ...span, mark: 'erased' }));

/** The counts of Flink's tables stay as they were at the handover. */
const unlessFrozen = (main: IcebergTable, change: Counts): Counts => (isOnFlink(main) ? noCounts() : change);

/**
 * The changes that go with removing these rows or rejects. A message that is marked as skipped is counted so already.
 * Its rows are then some that a rollback has brought back, or else the rest of those that an earlier commit removed.
 */
export async function removalChanges(
  main: IcebergTable,
  spans: StoredSpan[],
  isRolledBack: boolean,
): Promise<StreamChange[]> {
  const streams = spansByStream(spans);
  const allMarks = await readMarks(main, streams);
  const byStream = groupBy(spans, streamKey);
  return streams.map(({ id, partition, offsets }) => {
    const stored = byStream.get(streamKey({ id, partition }))!;
    const marks = allMarks.get(streamKey({ id, partition })) ?? [];
    const skipped = marks.filter(({ mark }) => (isRolledBack ? typeof mark === 'string' : mark === 'erased'));
    const counted = outside(stored, skipped);
    const change = noCounts();
    const rows = (isRolledBack ? counted : stored).filter(({ reason }) => reason === null);
    change.rows -= rowsIn(rows);
    change.mapped -= sizeOf(offsetSetOf(counted.filter(({ reason }) => reason === null)));
    for (const { reason, from, to } of counted)
      if (reason !== null) change.rejected[reason] = (change.rejected[reason] ?? 0) - (to - from);
    for (const { mark, from, to } of marks) if (typeof mark === 'object') countMark(change, mark!, from - to);
    const erased = outside(offsets, skipped);
    countMark(change, 'erased', sizeOf(erased));
    return { id, partition, change: unlessFrozen(main, change), marks: erasedMarks(erased) };
  });
}

/** The offsets that the table has read of each stream, and what it has counted there. */
async function streamsRead(
  main: IcebergTable,
): Promise<{ id: string; partition: number; read: OffsetSet; counts: Counts }[]> {
  return (await storedStreams(main)).map(({ stream, offsets, progress }) => ({
    ...stream,
    read: offsets,
    counts: progress.counts,
  }));
}

/**
 * The changes that count as erased the listed messages which the table had skipped. It must hold no row or reject of any
 * listed message, so that one without a mark is known to be a tombstone or ignored. Expired and removed ones stay so.
 */
export async function skipChanges(main: IcebergTable, list: Erasures): Promise<StreamChange[]> {
  const origins = offsetsByStream(list.origins);
  const tombstones = offsetsByStream(list.tombstones);
  const allMarks = await readMarks(main, list.origins);
  return (await streamsRead(main)).flatMap(({ id, partition, read, counts }) => {
    const key = streamKey({ id, partition });
    const marks = within(allMarks.get(key) ?? [], read);
    const change = noCounts();
    const erased: OffsetSet = marks.filter(({ mark }) => mark === 'duplicate');
    for (const { mark, from, to } of erased as MarkedSpan[]) countMark(change, mark!, from - to);

    const unmarked = outside(within(origins.get(key) ?? [], read), marks);
    const ofTombstones = tombstones.get(key) ?? [];
    const kinds = { tombstones: within(unmarked, ofTombstones), ignored: outside(unmarked, ofTombstones) };
    for (const kind of ['tombstones', 'ignored'] as const) {
      // The count is lower if Kafka compacted a message away before this table could read it.
      if (sizeOf(kinds[kind]) > counts[kind]) continue;
      change[kind] -= sizeOf(kinds[kind]);
      for (const span of kinds[kind]) erased.push(span);
    }
    if (erased.length === 0) return [];
    countMark(change, 'erased', sizeOf(erased));
    return { id, partition, change: unlessFrozen(main, change), marks: erasedMarks(offsetSetOf(erased)) };
  });
}
