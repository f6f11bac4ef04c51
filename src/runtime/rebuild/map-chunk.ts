// Takes a chunk's stored messages through today's mappings, into files that no commit names yet.
import { getOrCompute, groupBy } from '../../base/collections.ts';
import { type CurrentMessage, messageTimeMs } from '../../decode/current-message.ts';
import { SchemaNeeded } from '../../decode/framing.ts';
import { type MessageCursor, streamKey } from '../../model/message.ts';
import { type OffsetSet, offsetSetOf, outside, spanAt, within } from '../../model/offsets.ts';
import type { EventType } from '../../model/plan.ts';
import { kindOfMessage } from '../../model/rules.ts';
import { addMark, isGone, type MarkedSpan, isDuplicate } from '../../tables/marks.ts';
import { noCounts } from '../../tables/progress.ts';
import type { Counts } from '../../tables/counts.ts';
import { admissionOf, type Decoding } from '../history/decoding.ts';
import type { MissingSpan, StoredMessages, StoredSegment } from '../history/messages.ts';
import type { Admission, Outcome } from '../pipeline/admission.ts';
import { bufferLimitAfter, type OpenBatch } from '../pipeline/open-batch.ts';
import { addReject, rejectOf } from '../pipeline/reject-row.ts';
import { countOutcome } from '../pipeline/tally.ts';
import { hasTimeFilter, isWithinTimes, keptKinds, type Piece, type Selection } from './selection.ts';
import { rejectedState, slotCountOf, type SlotRange, slotsOf, STATE } from './slots.ts';

export interface MappedRange extends SlotRange, Pick<Piece, 'onlyDuplicates'> {
  /** The kinds whose messages were not taken. */
  kept: string[];
  missing: MissingSpan[];
  /** The counts and marks of the messages that were taken. */
  counts: Counts;
  marks: MarkedSpan[];
}

/** Plain data, so that it can wait on a shelf. */
export interface MappedChunk {
  ranges: MappedRange[];
  states: Uint8Array;
  /** For each slot, an index into `kinds`, or 0 if the message was not decoded. */
  kindIndexes: Uint16Array;
  /** For each slot, how many rows the message has now. */
  rowCounts: Int32Array;
  /** Set if the table is published: for each slot, 1 if the message had rows, and so gets no records. */
  hadRows: Uint8Array | undefined;
  kinds: { kind: string; type: string | null }[];
  /** How many messages were taken for their own sake, and not only because they are duplicates. */
  selected: number;
  /** How many messages were not taken, because that could restore what another tool has removed. */
  leftAlone: number;
}

export interface ChunkInput extends Pick<MappedChunk, 'hadRows'> {
  pieces: Piece[];
  ranges: SlotRange[];
  /** The stored marks, by `streamKey`. */
  marks: Map<string, MarkedSpan[]>;
  /** By slot, the most rows that a message may have. It is -1 for one that must stay without a reject too. */
  rowLimits: Int32Array | undefined;
  messages: Pick<StoredMessages, 'locate' | 'read'>;
  /** Is called after each segment, and may throw to stop. */
  onRead: (messages: number) => void;
}

/** A step that maps only the kinds that are taken. Those that are kept cost no more than finding their type. */
interface Taker {
  admission: Admission;
  message: CurrentMessage;
  kindOf: (type: EventType | undefined) => { index: number; isKept: boolean };
}

/** What the segments of one range share. */
interface Reading {
  range: MappedRange;
  /** The duplicates, which are taken whatever their kind and their time. */
  duplicates: OffsetSet;
}

function stateOf(outcome: Exclude<Outcome, 'tombstone'>): number {
  if (typeof outcome === 'number') return outcome > 0 ? STATE.rows : STATE.ignored;
  return typeof outcome === 'string' ? STATE[outcome] : rejectedState(outcome.reason);
}

export const hasRemovedRows = ({ mark }: MarkedSpan): boolean =>
  typeof mark === 'object' && (mark?.removedRows ?? 0) > 0;

export class ChunkMapper {
  readonly #batch: OpenBatch;
  readonly #selection: Selection;
  readonly #kinds: MappedChunk['kinds'] = [{ kind: '', type: null }];
  #limitBytes = bufferLimitAfter(0);
  readonly #takers = new WeakMap<Decoding, Map<string, Taker>>();

  constructor(batch: OpenBatch, selection: Selection) {
    this.#batch = batch;
    this.#selection = selection;
  }

  /** Afterwards the batch's `files` and `rejectFiles` hold the new rows and rejects. */
  async map(input: ChunkInput): Promise<MappedChunk> {
    const slotCount = slotCountOf(input.ranges);
    const chunk: MappedChunk = {
      ranges: [],
      states: new Uint8Array(slotCount),
      kindIndexes: new Uint16Array(slotCount),
      rowCounts: new Int32Array(slotCount),
      hadRows: input.hadRows,
      kinds: this.#kinds,
      selected: 0,
      leftAlone: 0,
    };
    const readings = input.pieces.map((piece, index) =>
      this.#prepare(chunk, piece, input.ranges[index]!, input),
    );
    const byStream = groupBy(readings, ({ range }) => streamKey(range));
    const located = await input.messages.locate(
      [...byStream.values()].map((each) => ({
        ...each[0]!.stored,
        offsets: offsetSetOf(each.flatMap(({ wanted }) => wanted)),
      })),
    );
    for (const { stream, erased, missing } of located) {
      for (const { range } of byStream.get(streamKey(stream))!) {
        range.missing = within(missing, [range]).sort((a, b) => a.from - b.from);
        for (const span of within(erased, [range])) chunk.states.fill(STATE.closed, ...slotsOf(range, span));
      }
    }
    for await (const segment of input.messages.read(located))
      input.onRead(
        await this.#consume(chunk, segment, byStream.get(streamKey(segment.stream))!, input.rowLimits),
      );
    await this.#batch.finish();
    return chunk;
  }

  #prepare(
    chunk: MappedChunk,
    { stored, version, onlyDuplicates }: Piece,
    slots: SlotRange,
    input: ChunkInput,
  ): Reading & Pick<Piece, 'stored'> & { wanted: OffsetSet } {
    const kept = keptKinds(this.#selection, version);
    const range: MappedRange = { ...slots, onlyDuplicates, kept, missing: [], counts: noCounts(), marks: [] };
    chunk.ranges.push(range);
    const marks = within(input.marks.get(streamKey(range)) ?? [], [range]);
    const barred = marks.filter((span) => isGone(span) || hasRemovedRows(span));
    for (const span of barred) {
      chunk.states.fill(isGone(span) ? STATE.closed : STATE.kept, ...slotsOf(range, span));
      if (!isGone(span) && !onlyDuplicates) chunk.leftAlone += span.to - span.from;
    }
    const duplicates = this.#selection.hasKey ? offsetSetOf(marks.filter(isDuplicate)) : [];
    return {
      range,
      duplicates,
      stored,
      wanted: outside(onlyDuplicates ? duplicates : offsetSetOf([range]), barred),
    };
  }

  /** The hot loop. Gives the number of messages. */
  async #consume(
    chunk: MappedChunk,
    { stream, messages: cursor, decoding }: StoredSegment,
    readings: Reading[],
    rowLimits: Int32Array | undefined,
  ): Promise<number> {
    const { filter } = this.#selection;
    const filtersTimes = hasTimeFilter(filter);
    const { outbox } = this.#batch;
    let count = 0;
    let reading: Reading | undefined;
    let ofRange: Taker | undefined;
    for (; cursor.next(); count++) {
      const { offset } = cursor;
      if (!reading || offset >= reading.range.to) {
        reading = readings.find(({ range }) => offset < range.to)!;
        ofRange = this.#takerOf(decoding, reading.range.kept);
      }
      const { range, duplicates } = reading;
      const slot = range.firstSlot + offset - range.from;
      const isInTime = !filtersTimes || isWithinTimes(filter, messageTimeMs(cursor));
      const isForced = duplicates.length > 0 && spanAt(duplicates, offset) !== undefined;
      if (cursor.valueStart < 0 || !(isInTime || isForced)) {
        chunk.states[slot] = cursor.valueStart < 0 ? STATE.closed : STATE.outsideTimes;
        continue;
      }

      const { admission, message, kindOf } = isForced ? this.#takerOf(decoding, []) : ofRange!;
      message.moveTo(stream, cursor);
      // A message whose limit allows no rows has them taken back below, which its records could not be.
      if (outbox) outbox.isPaused = chunk.hadRows![slot] === 1 || rowLimits?.[slot] === -1;
      let outcome = tryTaking(admission, message);
      for (; outcome instanceof SchemaNeeded; outcome = tryTaking(admission, message))
        await message.schemas.load(outcome.id);

      // An erased message may not have been decoded.
      const type = outcome === 'erased' ? undefined : admission.step.type;
      const { index, isKept } = kindOf(type);
      if (outcome !== 'erased') chunk.kindIndexes[slot] = index;
      // Without its schema a message may be of any type.
      const mayBeOther = typeof outcome === 'object' && outcome.reason === 'unknown_schema';
      if (isKept && outcome !== 'erased' && !(mayBeOther && !filter.kinds)) {
        chunk.states[slot] = mayBeOther ? STATE.undecided : STATE.kept;
      } else if (rowLimits && exceeds(outcome, rowLimits[slot]!)) {
        if (typeof outcome === 'number') this.#batch.rows.truncate(this.#batch.rows.rowCount - outcome);
        chunk.states[slot] = STATE.kept;
        chunk.leftAlone++;
      } else {
        chunk.states[slot] = stateOf(outcome);
        if (typeof outcome === 'number') chunk.rowCounts[slot] = outcome;
        if (isInTime && !range.onlyDuplicates && !(isForced && ofRange!.kindOf(type).isKept))
          chunk.selected++;
        this.#store(range, cursor, outcome, admission, message);
        if (this.#batch.sizeBytes >= this.#limitBytes)
          this.#limitBytes = bufferLimitAfter(await this.#batch.spill());
      }
    }
    return count;
  }

  #store(
    range: MappedRange,
    cursor: MessageCursor,
    outcome: Outcome,
    { mark, step }: Admission,
    message: CurrentMessage,
  ): void {
    countOutcome(range.counts, outcome, mark);
    if (mark) addMark(range.marks, cursor.offset, cursor.offset + 1, mark);
    if (typeof outcome === 'object')
      addReject(this.#batch.rejects, rejectOf(message.stream, cursor, outcome, step.type?.name));
  }

  #takerOf(decoding: Decoding, kept: string[]): Taker {
    const takers = getOrCompute(this.#takers, decoding, () => new Map<string, Taker>());
    return getOrCompute(takers, kept.join('\0'), () => {
      const known = new Map<EventType | undefined, ReturnType<Taker['kindOf']>>();
      const learn = (type: EventType | undefined): ReturnType<Taker['kindOf']> => {
        const kind = kindOfMessage(decoding.source.name, type);
        const found = {
          index: indexOfKind(this.#kinds, kind, type?.name ?? null),
          isKept: kept.includes(kind),
        };
        known.set(type, found);
        return found;
      };
      const passesOver = (type: EventType | undefined): boolean =>
        kept.includes(kindOfMessage(decoding.source.name, type));
      return {
        ...admissionOf(decoding, this.#batch, passesOver),
        kindOf: (type) => known.get(type) ?? learn(type),
      };
    });
  }
}

export function indexOfKind(kinds: MappedChunk['kinds'], kind: string, type: string | null): number {
  const index = kinds.findIndex((each) => each.kind === kind && each.type === type);
  return index >= 0 ? index : kinds.push({ kind, type }) - 1;
}

function tryTaking(
  admission: Admission,
  message: CurrentMessage,
): Exclude<Outcome, 'tombstone'> | SchemaNeeded {
  try {
    return admission.take(message) as Exclude<Outcome, 'tombstone'>;
  } catch (error) {
    if (error instanceof SchemaNeeded) return error;
    throw error;
  }
}

function exceeds(outcome: Outcome, rowLimit: number): boolean {
  return rowLimit < 0 ? outcome !== 0 : typeof outcome === 'number' && outcome > rowLimit;
}
