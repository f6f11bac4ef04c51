// Compares mapped chunks with what one version of the table stores of their messages. That gives the change to each
// stream's counts, marks and rules, and how many rows each file loses.
import { getOrCompute, groupBy } from '../../base/collections.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey } from '../../model/message.ts';
import { offsetSetOf, outside, spanAt, within } from '../../model/offsets.ts';
import { readMarks } from '../../tables/ledger.ts';
import { addMark, countMark, isGone, type MarkedSpan, overlay } from '../../tables/marks.ts';
import { addCounts, noCounts } from '../../tables/progress.ts';
import { RuleVersions, versionSpans } from '../../tables/rule-versions.ts';
import type { Counts } from '../../tables/counts.ts';
import { SIDES } from '../../tables/table-pair.ts';
import type { Losses } from '../../tables/unique/losses.ts';
import { type Basis, filesIn } from './basis.ts';
import { addOutcome, addUnreached, type Findings, noFindings } from './findings.ts';
import { hasRemovedRows, type MappedChunk, type MappedRange } from './map-chunk.ts';
import { noLabels, relabelsOf, type StreamLabels } from './relabel.ts';
import { isFiltered, keptKinds, type Selection } from './selection.ts';
import {
  isTaken,
  offsetAt,
  outcomeName,
  reasonOf,
  rejectedState,
  type SlotRange,
  slotsOf,
  STATE,
} from './slots.ts';
import type { StoredOrigins } from './stored-origins.ts';
import { findUnreached, type UnreachedSpan } from './unreached.ts';

export interface RebuiltStream extends StreamLabels {
  change: Counts;
  marks: MarkedSpan[];
}

export interface ComparisonOptions {
  basis: Basis;
  selection: Selection;
  origins: StoredOrigins;
  hasRegistry: boolean;
  /** The new rows that UNIQUE leaves out. They show in the findings, and the caller applies them to the streams. */
  losses?: Losses;
}

const STATES = 256;

export const marksIn = (basis: Basis, ranges: SlotRange[]): Promise<Map<string, MarkedSpan[]>> =>
  readMarks(
    basis.main.table,
    [...groupBy(ranges, streamKey).values()].map((own) => ({ ...own[0]!, offsets: offsetSetOf(own) })),
  );

/** Whether the chunk has records of a message to which another process, such as a replay, has given rows since. */
function repeatsRecords({ hadRows, states }: MappedChunk, before: Uint8Array): boolean {
  const repeats = (had: number, slot: number): boolean =>
    had === 0 && states[slot] === STATE.rows && before[slot] === STATE.rows;
  return hadRows?.some(repeats) ?? false;
}

export class Comparison {
  /** By `streamKey`. */
  readonly streams = new Map<string, RebuiltStream>();
  /** By path, how many of a stored file's rows or rejects are replaced. */
  readonly replacedRows = new Map<string, number>();
  readonly findings: Findings = noFindings();
  readonly #options: ComparisonOptions;
  readonly #versions: RuleVersions;

  constructor(options: ComparisonOptions) {
    this.#options = options;
    this.#versions = new RuleVersions(options.basis.main.table);
  }

  /** Gives false, which spoils the comparison, if the table has changed so that the chunk must be mapped again. */
  async add(chunk: MappedChunk): Promise<boolean> {
    const { basis, selection, origins } = this.#options;
    const marks = await marksIn(basis, chunk.ranges);
    const marksOf = (range: MappedRange): MarkedSpan[] => within(marks.get(streamKey(range)) ?? [], [range]);
    if (!chunk.ranges.every((range) => this.#stillHolds(chunk, range, marksOf(range)))) return false;

    const before = await this.#storedOutcomes(chunk);
    if (repeatsRecords(chunk, before)) return false;
    for (const range of chunk.ranges)
      for (const span of marksOf(range))
        if (span.mark === 'duplicate') before.fill(STATE.duplicate, ...slotsOf(range, span));
    const unreached = await findUnreached({ basis, chunk, before, marks, selection, origins });
    for (const range of chunk.ranges) {
      this.#requireSchemas(chunk, range, before);
      if (!range.onlyDuplicates) this.#label(chunk, range, unreached.get(range) ?? []);
      if (selection.takesAll) this.#strand(chunk, range, before);
      this.#replaceMarks(chunk, range, marksOf(range));
      this.#replaceOutcomes(chunk, range, before);
    }
    this.findings.messages += chunk.selected;
    this.findings.leftAlone += chunk.leftAlone;
    return true;
  }

  #streamOf(range: MappedRange): RebuiltStream {
    return getOrCompute(this.streams, streamKey(range), () => ({
      change: noCounts(),
      marks: [],
      ...noLabels(),
    }));
  }

  /** Whether the table still has the messages, none that was taken has gone since, and those that were kept may be. */
  #stillHolds({ states }: MappedChunk, range: MappedRange, marks: MarkedSpan[]): boolean {
    const { basis, selection } = this.#options;
    const stored = basis.streams.get(streamKey(range));
    if (!stored || outside([range], stored.offsets).length > 0) return false;
    const barred = marks.filter((span) => isGone(span) || hasRemovedRows(span));
    for (const span of barred) {
      if (states.subarray(...slotsOf(range, span)).some(isTaken)) return false;
      if (isGone(span)) states.fill(STATE.closed, ...slotsOf(range, span));
    }
    if (range.onlyDuplicates) return true;
    return within(versionSpans(stored, this.#versions), [range]).every(({ version }) => {
      const kept = keptKinds(selection, version);
      return range.kept.every((kind) => kept.includes(kind));
    });
  }

  /**
   * Reads the files' origins, and takes back the rows that go, which leaves in `rowCounts` how many each message gains.
   * A message with no row or reject counts as ignored.
   */
  async #storedOutcomes({ ranges, states, rowCounts }: MappedChunk): Promise<Uint8Array> {
    const { basis, selection, origins } = this.#options;
    const before = new Uint8Array(states.length).fill(STATE.ignored);
    const bySlot = ranges.map((range) => ({ from: range.firstSlot, to: slotsOf(range)[1], range, rows: 0 }));
    for (const side of SIDES) {
      const files = filesIn(basis[side], ranges);
      const replaced = new Map(files.map((file) => [file, { rows: 0 }]));
      const takesAll = selection.takesAll && side === 'main';
      let own = bySlot[0]!;
      await origins.visit(basis[side].table, files, ranges, (slot, state, file) => {
        before[slot] = state;
        if (!takesAll && !isTaken(states[slot]!)) return;
        replaced.get(file)!.rows++;
        if (slot < own.from || slot >= own.to) own = spanAt(bySlot, slot)!;
        if (state !== STATE.rows) return;
        own.rows++;
        rowCounts[slot]!--;
      });
      for (const [{ path }, { rows }] of replaced)
        this.replacedRows.set(path, (this.replacedRows.get(path) ?? 0) + rows);
    }
    for (const { range, rows } of bySlot) this.#streamOf(range).change.rows -= rows;
    return before;
  }

  /** A forgotten --registry must not overwrite what the table made of a message when it had one. */
  #requireSchemas({ states }: MappedChunk, range: MappedRange, before: Uint8Array): void {
    const { basis, hasRegistry } = this.#options;
    const unknownSchema = rejectedState('unknown_schema');
    const [start, end] = slotsOf(range);
    for (let slot = start; slot < end && !hasRegistry; slot++) {
      if (
        (states[slot] !== unknownSchema && states[slot] !== STATE.undecided) ||
        before[slot] === unknownSchema
      )
        continue;
      const { name } = basis.streams.get(streamKey(range))!.stream;
      throw new UserError(
        `the messages of ${name} are Schema Registry messages, and no registry was given`,
        'add --registry URL',
      );
    }
  }

  #label(chunk: MappedChunk, range: MappedRange, unreached: UnreachedSpan[]): void {
    const { basis, selection } = this.#options;
    const stored = basis.streams.get(streamKey(range))!;
    const stream = this.#streamOf(range);
    // Offsets for which Kafka was not asked keep their rules, and are sought again.
    const unasked = offsetSetOf(unreached.filter(({ lacksBrokers }) => lacksBrokers));
    for (const span of outside(within(versionSpans(stored, this.#versions), [range]), unasked))
      stream.relabels.push(...relabelsOf(chunk, range, span, selection));
    const lacking = outside(offsetSetOf(unreached), unasked);
    stream.unreached = offsetSetOf([...stream.unreached, ...lacking]);
    // A filter may have passed over a recorded range, which then stays recorded.
    const sought = isFiltered(selection.filter) ? [] : outside([range], unasked);
    stream.sought = offsetSetOf([...stream.sought, ...sought]);

    const recorded = stored.progress.unreached ?? [];
    const origin = { kind: stored.kind, source: stored.stream.name, partition: range.partition };
    for (const { from, to, why } of unreached)
      addUnreached(this.findings, {
        ...origin,
        from,
        to,
        why,
        isKnown: outside([{ from, to }], recorded).length === 0,
      });
  }

  /** No row of the old schema can stay. Its message has expired, unless an erasure that is under way has taken it. */
  #strand({ states }: MappedChunk, range: MappedRange, before: Uint8Array): void {
    const marks: MarkedSpan[] = [];
    const [start, end] = slotsOf(range);
    for (let slot = start; slot < end; slot++) {
      if (before[slot] !== STATE.rows || isTaken(states[slot]!)) continue;
      const mark = states[slot] === STATE.closed ? 'erased' : 'expired';
      if (mark === 'expired') this.findings.stranded++;
      states[slot] = STATE[mark];
      countMark(range.counts, mark);
      addMark(marks, offsetAt(range, slot), offsetAt(range, slot + 1), mark);
    }
    range.marks = overlay(range.marks, marks);
  }

  #replaceMarks({ states }: MappedChunk, range: MappedRange, stored: MarkedSpan[]): void {
    const stream = this.#streamOf(range);
    const cleared: MarkedSpan[] = [];
    for (const { from, to, mark } of stored.filter((span) => !isGone(span))) {
      for (let offset = from; offset < to; offset++) {
        if (!isTaken(states[range.firstSlot + offset - range.from]!)) continue;
        countMark(stream.change, mark!, -1);
        addMark(cleared, offset, offset + 1, null);
      }
    }
    stream.marks = overlay(stream.marks, overlay(cleared, range.marks));
  }

  #replaceOutcomes(
    { states, rowCounts, kindIndexes, kinds }: MappedChunk,
    range: MappedRange,
    before: Uint8Array,
  ): void {
    for (const round of this.#options.losses ?? []) {
      const own = round.filter((span) => streamKey(span) === streamKey(range));
      for (const span of within(own, [range])) {
        const [start, end] = slotsOf(range, span);
        if (span.kept === 0) states.fill(STATE.duplicate, start, end);
        for (let slot = start; slot < end; slot++) rowCounts[slot]! -= span.lost;
      }
    }
    const takenBack = new Float64Array(STATES);
    const changes = new Map<number, number>();
    const [start, end] = slotsOf(range);
    for (let slot = start; slot < end; slot++) {
      const state = states[slot]!;
      if (!isTaken(state)) continue;
      takenBack[before[slot]!]!++;
      if (state === STATE.rows && rowCounts[slot]! < 0) this.findings.fewerRows -= rowCounts[slot]!;
      if (state === before[slot]) continue;
      const key = (kindIndexes[slot]! * STATES + before[slot]!) * STATES + state;
      changes.set(key, (changes.get(key) ?? 0) + 1);
    }
    for (const [key, count] of changes) {
      const from = outcomeName(Math.floor(key / STATES) % STATES);
      const to = outcomeName(key % STATES);
      if (from !== to)
        addOutcome(this.findings, { type: kinds[Math.floor(key / STATES ** 2)]!.type, from, to, count });
    }

    const less = { ...noCounts(), mapped: -takenBack[STATE.rows]!, ignored: -takenBack[STATE.ignored]! };
    for (let state = STATE.rejected; state < STATES; state++)
      if (takenBack[state]! > 0) less.rejected[reasonOf(state)] = -takenBack[state]!;
    const stream = this.#streamOf(range);
    stream.change = addCounts(addCounts(stream.change, range.counts), less);
  }
}
