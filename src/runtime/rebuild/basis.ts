// One version of a table and its rejects, as a rebuild needs to know it.
import { groupBy } from '../../base/collections.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { within } from '../../model/offsets.ts';
import { readMarks } from '../../tables/ledger.ts';
import { countMark, type MarkedSpan } from '../../tables/marks.ts';
import { noCounts } from '../../tables/progress.ts';
import { type StoredStream, storedStreams } from '../../tables/stored-streams.ts';
import { type Side, type TablePair, SIDES } from '../../tables/table-pair.ts';
import { rejectedCount } from '../pipeline/tally.ts';
import type { Extent } from './chunks.ts';
import { slotCountOf, type SlotRange, slotsOf, STATE } from './slots.ts';
import type { StoredOrigins } from './stored-origins.ts';

export interface StoredFiles {
  table: IcebergTable;
  files: LiveFile[];
  /** Those of each file. */
  extents: Extent[][];
}

export interface Basis extends Record<Side, StoredFiles> {
  /** By `streamKey`. */
  streams: Map<string, StoredStream>;
  /**
   * The streams from which another tool has removed rows or rejects that the ledger does not name. There a message with
   * neither may have been ignored or removed, and nothing tells which.
   */
  doubted: Set<string>;
}

function rowsByStream({ extents }: StoredFiles): Map<string, number> {
  const rows = new Map<string, number>();
  for (const extent of extents.flat())
    rows.set(streamKey(extent), (rows.get(streamKey(extent)) ?? 0) + extent.rows);
  return rows;
}

async function hasUnmarkedRemovals(
  main: IcebergTable,
  { stream, offsets, progress }: StoredStream,
): Promise<boolean> {
  const { removed = 0, removedRows = 0 } = progress.counts;
  if (removed + removedRows === 0) return false;
  const marked = noCounts();
  const marks = (await readMarks(main, [{ ...stream, offsets }])).get(streamKey(stream)) ?? [];
  for (const { from, to, mark } of marks) countMark(marked, mark!, to - from);
  return (marked.removed ?? 0) < removed || (marked.removedRows ?? 0) < removedRows;
}

export async function loadBasis(pair: TablePair, origins: StoredOrigins): Promise<Basis> {
  const { table, files } = await pair.files('main');
  // With the queue applied, the rejects table has all that this version counts. What it has besides lies beyond this
  // version's offsets, or comes from a correction, which fences any commit that rests on this one.
  await pair.applyRejects(table);
  const ofRejects = await pair.files('rejects');
  const main = { table, files, extents: await origins.extents(table, files) };
  const rejects = { ...ofRejects, extents: await origins.extents(ofRejects.table, ofRejects.files) };

  const streams = new Map((await storedStreams(table)).map((each) => [streamKey(each.stream), each]));
  const held = { rows: rowsByStream(main), rejects: rowsByStream(rejects) };
  const doubted = new Set<string>();
  for (const [key, stored] of streams) {
    const { counts } = stored.progress;
    const lacksAny =
      (held.rows.get(key) ?? 0) < counts.rows || (held.rejects.get(key) ?? 0) < rejectedCount(counts);
    if (lacksAny || (await hasUnmarkedRemovals(table, stored))) doubted.add(key);
  }
  return { main, rejects, streams, doubted };
}

/** The files that may have rows in these ranges. */
export function filesIn({ files, extents }: StoredFiles, ranges: SlotRange[]): LiveFile[] {
  const byStream = groupBy(ranges, streamKey);
  const overlaps = (extent: Extent): boolean =>
    byStream.get(streamKey(extent))?.some(({ from, to }) => from < extent.to && extent.from < to) ?? false;
  return files.filter((_, index) => extents[index]!.some(overlaps));
}

/** By slot, 1 for a message that has rows. */
export async function slotsWithRows(
  { main }: Basis,
  ranges: SlotRange[],
  origins: StoredOrigins,
): Promise<Uint8Array> {
  const hasRows = new Uint8Array(slotCountOf(ranges));
  await origins.visit(main.table, filesIn(main, ranges), ranges, (slot) => void (hasRows[slot] = 1));
  return hasRows;
}

const NO_LIMIT = 2 ** 31 - 1;

/** In a doubted stream no message may get more rows than it has, unless it is known to be a reject or a duplicate. */
export async function rowLimitsOf(
  basis: Basis,
  ranges: SlotRange[],
  marks: Map<string, MarkedSpan[]>,
  origins: StoredOrigins,
): Promise<Int32Array | undefined> {
  const doubted = ranges.filter((range) => basis.doubted.has(streamKey(range)));
  if (doubted.length === 0) return undefined;
  const limits = new Int32Array(slotCountOf(ranges)).fill(NO_LIMIT);
  for (const range of doubted) limits.fill(-1, ...slotsOf(range));
  for (const side of SIDES) {
    await origins.visit(basis[side].table, filesIn(basis[side], doubted), doubted, (slot, state) => {
      limits[slot] = state === STATE.rows ? Math.max(limits[slot]!, 0) + 1 : NO_LIMIT;
    });
  }
  for (const range of doubted) {
    const duplicates = marks.get(streamKey(range))?.filter(({ mark }) => mark === 'duplicate') ?? [];
    for (const span of within(duplicates, [range])) limits.fill(NO_LIMIT, ...slotsOf(range, span));
  }
  return limits;
}
