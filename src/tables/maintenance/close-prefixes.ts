// Ignored messages and transaction markers lie between a stream's expired messages, so its marks would stay scattered
// for ever. Once a prefix of the stream is past the period, it is closed: all of it that is not stored becomes one
// run of `expired`. The counts stay as they are.
import { readNewest, type IcebergTable } from '../../iceberg/table.ts';
import { type Stream, streamKey } from '../../model/message.ts';
import { offsetSetOf, type OffsetSpan, outside } from '../../model/offsets.ts';
import { cutOffOf } from '../../model/retention.ts';
import { commitCorrection, type Correction, type StreamChange } from '../actions/correct.ts';
import { readDefinition } from '../definition.ts';
import { withBounds } from '../file-bounds.ts';
import { inGroups, pathsOf, sized } from '../file-groups.ts';
import { isOnFlink } from '../format.ts';
import { ledgerSegmentNames } from '../ledger.ts';
import type { StreamPrefix } from '../origins.ts';
import { noCounts } from '../progress.ts';
import type { PrefixAge, StreamProgress } from '../store.ts';
import { storedStreams } from '../stored-streams.ts';
import type { TablePair } from '../table-pair.ts';
import type { StoredData } from '../stored-data.ts';

const MAX_AGES = 4;
const STREAMS_IN_A_COMMIT = 500;
/** A prefix is closed around this many stored rows, such as those whose time lies far ahead. It ends at the next. */
const MAX_STRAGGLERS = 1000;

interface CountedStream extends Pick<Stream, 'id' | 'partition'> {
  progress: StreamProgress & { firstOffset?: number; gaps?: OffsetSpan[] | undefined };
}

/** Every partition and ingested file of the table. */
export async function countedStreams(main: IcebergTable): Promise<CountedStream[]> {
  return (await storedStreams(main)).map(({ stream, progress }) => ({ ...stream, progress }));
}

/** Notes the age of one more prefix. The oldest notes are kept, so that some always come due, and so is the newest. */
export function withAge({ ages = [] }: StreamProgress, age: PrefixAge): Pick<StreamProgress, 'ages'> {
  const covers = (a: PrefixAge, b: PrefixAge): boolean => a.offset >= b.offset && a.timeMs <= b.timeMs;
  if (ages.some((each) => covers(each, age))) return {};
  const sorted = [...ages.filter((each) => !covers(age, each)), age].sort((a, b) => a.timeMs - b.timeMs);
  return { ages: sorted.filter((_, index) => index < MAX_AGES - 1 || index === sorted.length - 1) };
}

/** The change that closes a stream up to `end`, given the lowest offsets that its rows and its rejects have there. */
function closing(stream: CountedStream & StreamPrefix, cutOffMs: number, stored: number[][]): StreamChange {
  const { id, partition, progress, end } = stream;
  const to = Math.min(end, ...stored.map((offsets) => offsets[MAX_STRAGGLERS] ?? Infinity));
  const stragglers = stored.flat().map((offset) => ({ from: offset, to: offset + 1 }));
  const left = offsetSetOf([...stragglers, ...(progress.gaps ?? [])]);
  return {
    id,
    partition,
    change: noCounts(),
    marks: outside([{ from: progress.firstOffset ?? 0, to, mark: 'expired' as const }], left),
    amend({ ages = [], closedTo = 0 }) {
      const later = ages.filter(({ timeMs }) => timeMs >= cutOffMs);
      return { ages: later.length > 0 ? later : undefined, closedTo: Math.max(closedTo, to) };
    },
  };
}

async function planClosing(
  pair: TablePair,
  main: IcebergTable,
  data: StoredData,
): Promise<Correction | undefined> {
  const { retain } = readDefinition(main);
  // A ledger that fits in its property is not worth reading any data file for.
  if (!retain || isOnFlink(main) || ledgerSegmentNames(main).length === 0) return undefined;
  const cutOffMs = cutOffOf(retain, Date.now());
  const due = (await countedStreams(main))
    .flatMap((stream) => {
      const { ages, closedTo = 0 } = stream.progress;
      const age = ages?.findLast(({ timeMs }) => timeMs < cutOffMs);
      return age ? { ...stream, end: Math.max(age.offset, closedTo) } : [];
    })
    .slice(0, STREAMS_IN_A_COMMIT);
  if (due.length === 0) return undefined;

  const highest = Math.max(...due.map(({ end }) => end));
  await pair.applyRejects(main);
  const stored: Map<string, number[]>[] = [];
  for (const { table, files } of [
    { table: main, files: await pair.live.main.of(main) },
    await pair.files('rejects'),
  ]) {
    const reaching = (await withBounds(table, files)).filter(
      (file) => file.bounds('_offset').lower < highest,
    );
    const lowest = new Map<string, number[]>();
    for (const group of inGroups(reaching.map(sized))) {
      for (const [key, offsets] of await data.lowestOffsets(table, pathsOf(group), due, MAX_STRAGGLERS + 1))
        lowest.set(
          key,
          [...(lowest.get(key) ?? []), ...offsets].sort((a, b) => a - b).slice(0, MAX_STRAGGLERS + 1),
        );
    }
    stored.push(lowest);
  }
  const storedOf = (stream: CountedStream): number[][] =>
    stored.map((side) => side.get(streamKey(stream)) ?? []);
  const streams = due.map((stream) => closing(stream, cutOffMs, storedOf(stream)));
  return { basis: main, streams, prunesLedger: true };
}

/** Whatever is fenced waits for the next call. */
export async function closeOldPrefixes(pair: TablePair, data: StoredData): Promise<void> {
  for (;;) {
    const correction = await readNewest(pair.loadMain, (main) => planClosing(pair, main, data));
    if (!correction || (await commitCorrection(pair, correction)) === 'fenced') return;
  }
}
