// Decides which of the messages that cannot be read again a rebuild would have taken. It goes by what is stored of them.
import { getOrCompute, groupBy } from '../../base/collections.ts';
import { streamKey } from '../../model/message.ts';
import {
  addSpan,
  type OffsetSet,
  offsetSetOf,
  type OffsetSpan,
  outside,
  spanAt,
  within,
} from '../../model/offsets.ts';
import type { MarkedSpan } from '../../tables/marks.ts';
import { SIDES } from '../../tables/table-pair.ts';
import { whyMissing } from '../history/messages.ts';
import { type Basis, filesIn } from './basis.ts';
import { indexOfKind, type MappedChunk, type MappedRange } from './map-chunk.ts';
import { hasTimeFilter, hullOf, isWithinTimes, type Selection } from './selection.ts';
import { offsetAt, slotsOf, STATE } from './slots.ts';
import type { StoredOrigins } from './stored-origins.ts';

export interface UnreachedSpan extends OffsetSpan {
  why: string;
  /** Set if the messages may well be in Kafka, which was not asked. */
  lacksBrokers: boolean;
}

const MAX_SPANS = 8;

/** At most a few spans that hold all of these, parted at the longest gaps. */
export function coarsened(set: OffsetSet): OffsetSet {
  const gaps = outside(hullOf(set), set).sort((a, b) => b.to - b.from - (a.to - a.from));
  return outside(hullOf(set), offsetSetOf(gaps.slice(0, MAX_SPANS - 1)));
}

/** The offsets within each span as one range, since types that need no work would cut it into many. */
function hullsIn(spans: OffsetSpan[], offsets: OffsetSet): OffsetSet {
  const bySpan = groupBy(within(offsets, spans), ({ from }) => spanAt(spans, from));
  return offsetSetOf([...bySpan.values()].flatMap(hullOf));
}

export interface UnreachedInput {
  basis: Basis;
  chunk: MappedChunk;
  /** By slot, the outcome that is stored. */
  before: Uint8Array;
  marks: Map<string, MarkedSpan[]>;
  selection: Selection;
  origins: StoredOrigins;
}

/** Gives each unread slot that needs no work another state, and the kind of its rows. */
async function dismissStored(
  { basis, chunk, selection, origins }: UnreachedInput,
  ranges: MappedRange[],
): Promise<void> {
  const { states, kindIndexes, kinds } = chunk;
  const bySlot = ranges.map((range) => ({
    from: range.firstSlot,
    to: slotsOf(range)[1],
    range,
    known: new Map<string | null, number>(),
  }));
  const keptIndex = ({ kept }: MappedRange, type: string | null): number => {
    const named = Object.keys(selection.rules.hashes).filter((kind) => kind.endsWith(`/${type ?? ''}`));
    return named.length > 0 && named.every((kind) => kept.includes(kind))
      ? indexOfKind(kinds, named[0]!, type)
      : 0;
  };
  for (const side of SIDES) {
    await origins.describe(basis[side].table, filesIn(basis[side], ranges), ranges, (slot, type, timeMs) => {
      if (states[slot] !== STATE.unread) return;
      const { range, known } = spanAt(bySlot, slot)!;
      kindIndexes[slot] = getOrCompute(known, type, () => keptIndex(range, type));
      if (timeMs !== null && !isWithinTimes(selection.filter, timeMs)) states[slot] = STATE.outsideTimes;
      else if (kindIndexes[slot] > 0) states[slot] = STATE.kept;
    });
  }
}

/** The offsets at which no message came, although there is one, or may be one that was ignored. */
function unreadOffsets(
  { basis, chunk, before, marks, selection }: UnreachedInput,
  range: MappedRange,
): OffsetSet {
  const { states } = chunk;
  const [start, end] = slotsOf(range);
  const { counts } = basis.streams.get(streamKey(range))!.progress;
  // What was ignored among expired messages would have expired too.
  const expiredTo = marks.get(streamKey(range))?.findLast(({ mark }) => mark === 'expired')?.to ?? 0;
  const offsets: OffsetSet = [];
  for (let slot = states.indexOf(STATE.unread, start); slot >= 0 && slot < end; slot++) {
    if (states[slot] !== STATE.unread) continue;
    const offset = offsetAt(range, slot);
    if (before[slot] !== STATE.ignored) addSpan(offsets, offset, offset + 1);
    else if (counts.ignored > 0 && offset >= expiredTo && spanAt(range.missing, offset)) {
      if (hasTimeFilter(selection.filter)) states[slot] = STATE.outsideTimes;
      else addSpan(offsets, offset, offset + 1);
    }
  }
  return offsets;
}

export async function findUnreached(input: UnreachedInput): Promise<Map<MappedRange, UnreachedSpan[]>> {
  const ranges = input.chunk.ranges.filter(
    (range) => !range.onlyDuplicates && unreadOffsets(input, range).length > 0,
  );
  await dismissStored(input, ranges);
  return new Map(
    ranges.map((range) => {
      const offsets = unreadOffsets(input, range);
      const causes = [...groupBy(range.missing, whyMissing)].flatMap(([why, spans]) =>
        coarsened(hullsIn(spans, offsets)).map((span) => ({
          ...span,
          why,
          lacksBrokers: spans[0]!.kafka === 'no brokers',
        })),
      );
      const others = coarsened(outside(offsets, range.missing)).map((span) => ({
        ...span,
        why: 'they are not where they should be in the archive or in Kafka',
        lacksBrokers: false,
      }));
      return [range, [...causes, ...others].sort((a, b) => a.from - b.from)];
    }),
  );
}
