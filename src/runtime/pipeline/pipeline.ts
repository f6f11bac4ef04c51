// segments ─▶ step (decode, map) ─▶ column batch ─▶ Parquet ─▶ sealed batch
//                     └───────────▶ rejects ─────────┘
// The pipeline knows neither Kafka nor files, and commits nothing. The job that feeds it commits what it seals.
import type { EventType, Source } from '../../model/plan.ts';
import { kindOfMessage } from '../../model/rules.ts';
import type { Counts } from '../../tables/counts.ts';
import type { KindCounts } from '../../tables/store.ts';
import type { ErasureList } from '../../tables/erasure/list.ts';
import type { WrittenFile, CreateWriter } from '../../parquet/file-writer.ts';
import type { FillCount } from '../../tables/fill-counts.ts';
import type { Undeclared } from '../../tables/undeclared.ts';
import { CurrentMessage } from '../../decode/current-message.ts';
import { SchemaNeeded, type WriterSchemas } from '../../decode/framing.ts';
import { bufferLimitAfter, OpenBatch, type WriteTarget } from './open-batch.ts';
import { parquetWriter } from '../../parquet/writer.ts';
import type { MessageCursor, Position, Segment, Stream } from '../../model/message.ts';
import { addReject, rejectOf } from './reject-row.ts';
import { Admission, type Outcome } from './admission.ts';
import { DuplicateScreen } from './duplicate-screen.ts';
import { addMark, type MarkedSpan } from '../../tables/marks.ts';
import { noCounts } from '../../tables/progress.ts';
import { addTally, countOutcome, type Tally } from './tally.ts';
import type { FillCounter } from './fill-counter.ts';
import type { UndeclaredFields } from './undeclared-fields.ts';

/** How many times as long as its last commit took a load reads for the next, if a table has a key. */
const READING_PER_COMMIT = 4;
const MAX_READING_MS = 60_000;

export interface PipelineOptions {
  targets: WriteTarget[];
  sources: Source[];
  /** The Parquet writer by default. */
  writer?: CreateWriter;
  schemas: WriterSchemas;
  /** The type of every message, whatever it says itself. */
  givenType?: EventType | undefined;
  /** A fixed limit on the buffers of all tables together. By default the limit follows the row groups. */
  maxBufferedBytes?: number;
}

/** What one table is to commit. Every message of its offset ranges is in the files or in the counts. */
export interface SealedBatch {
  table: string;
  ranges: {
    stream: Stream;
    from: number;
    to: number;
    leaderEpoch?: number | undefined;
    counts: Counts;
    marks?: MarkedSpan[];
    kinds?: KindCounts;
  }[];
  files: WrittenFile[];
  rejectFiles: WrittenFile[];
  undeclared: Undeclared[];
  fills: FillCount[];
  tally: Tally;
}

/** One stream assigned to one table. Its tally is of the unsealed offsets, from `from` up to `next`. */
interface AssignedStream extends Tally {
  stream: Stream;
  batch: OpenBatch;
  admission: Admission;
  marks: MarkedSpan[];
  /** How many messages of each type the rules have decided. */
  types: Map<EventType | undefined, { messages: number }>;
  sourceName: string;
  message: CurrentMessage;
  undeclared: UndeclaredFields;
  fills: FillCounter;
  from: number;
  next: number;
  /** The leader epochs of the segments that led to `from` and to `next`. */
  fromEpoch: number | undefined;
  nextEpoch: number | undefined;
}

export class Pipeline {
  /** How many events some table has mapped, or has skipped while none rejected them. Tombstones are no events. */
  accepted = 0;
  #limitBytes: number;
  readonly #options: PipelineOptions;
  readonly #batches: OpenBatch[];
  readonly #messages: Map<string, CurrentMessage>;
  readonly #admissions = new Map<string, Admission>();
  readonly #duplicateScreens = new Map<OpenBatch, DuplicateScreen>();
  readonly #assignments = new Map<Stream, AssignedStream[]>();

  constructor(options: PipelineOptions) {
    this.#options = options;
    this.#limitBytes = options.maxBufferedBytes ?? bufferLimitAfter(0);
    this.#batches = options.targets.map((target) => new OpenBatch(target, options.writer ?? parquetWriter));
    for (const batch of this.#batches) {
      if (!batch.target.uniqueKey) continue;
      const screen = new DuplicateScreen(batch.rows, batch.target.uniqueKey);
      batch.screens.push(screen);
      this.#duplicateScreens.set(batch, screen);
    }
    this.#messages = new Map(
      options.sources.map((source) => [source.name, new CurrentMessage(source, options.schemas)]),
    );
  }

  /** Assigns the stream to the table from `offset` on. Seal before seeking in the same stream again. */
  seek(stream: Stream, sourceName: string, tableName: string, offset: number, leaderEpoch?: number): void {
    const { sources, givenType } = this.#options;
    const batch = this.#batches.find(({ target }) => target.table.name === tableName)!;
    const source = sources.find(({ name }) => name === sourceName)!;
    const key = JSON.stringify([sourceName, tableName]);
    const admission =
      this.#admissions.get(key) ??
      new Admission({ source, table: batch.target.table, batch: batch.rows, givenType }, batch.screens);
    this.#admissions.set(key, admission);
    const assignment: AssignedStream = {
      stream,
      batch,
      admission,
      marks: [],
      types: new Map(),
      sourceName,
      message: this.#messages.get(sourceName)!,
      undeclared: batch.undeclaredOf(sourceName),
      fills: batch.fillsOf(source),
      from: offset,
      next: offset,
      fromEpoch: leaderEpoch,
      nextEpoch: leaderEpoch,
      counts: noCounts(),
      examples: {},
    };
    // A message that is read again must not be taken for a duplicate of itself.
    if (this.sealedAt(stream, tableName) !== undefined) this.#duplicateScreens.get(batch)?.forget();
    const others = (this.#assignments.get(stream) ?? []).filter((other) => other.batch !== batch);
    // A table with a key takes each message first, so that the others learn of one that it finds to be erased.
    this.#assignments.set(stream, batch.target.uniqueKey ? [assignment, ...others] : [...others, assignment]);
  }

  /** Call this only while nothing is unsealed. */
  screenBy(list: ErasureList): void {
    for (const batch of this.#batches) batch.screenBy(list);
  }

  /** Where to read each stream from: the lowest offset among its tables. A table that is ahead skips what it has. */
  positions(): Position[] {
    return [...this.#assignments.keys()].map((stream) =>
      this.tablePositions(stream).reduce((lowest, each) => (each.offset < lowest.offset ? each : lowest)),
    );
  }

  /** The next offset of each table that reads the stream. */
  tablePositions(stream: Stream): Position[] {
    return this.#assignments
      .get(stream)!
      .map((assignment) => ({ stream, offset: assignment.next, leaderEpoch: assignment.nextEpoch }));
  }

  /** Takes a segment's messages. After an error, those before the failing one can still be sealed. */
  async consume({ stream, messages, nextOffset, leaderEpoch }: Segment): Promise<void> {
    const assignments = this.#assignments.get(stream)!;
    const before = assignments.map((assignment) => assignment.next);
    try {
      for (let more = messages.next(); more;) {
        try {
          more = this.#takeUntilFull(assignments, messages);
        } catch (error) {
          if (!(error instanceof SchemaNeeded)) throw error;
          await this.#options.schemas.load(error.id);
          continue;
        }
        if (this.#isFull()) await this.#spill();
      }
      for (const assignment of assignments) assignment.next = Math.max(assignment.next, nextOffset);
    } finally {
      for (const [index, assignment] of assignments.entries())
        if (assignment.next > before[index]!) assignment.nextEpoch = leaderEpoch;
    }
  }

  /** Completes the open files, and gives one batch for each table whose offsets have advanced. */
  async seal(): Promise<SealedBatch[]> {
    for (const batch of this.#batches) await batch.finish();
    for (const screen of this.#duplicateScreens.values()) screen.onSeal();
    const moved = [...this.#assignments.values()].flat().filter(hasMoved);
    return this.#batches.flatMap((batch) => {
      const assignments = moved.filter((assignment) => assignment.batch === batch);
      if (assignments.length === 0) return [];
      const sealed: SealedBatch = {
        table: batch.target.table.name,
        ranges: assignments.map(({ stream, from, next, nextEpoch, counts, marks, types, sourceName }) => ({
          stream,
          from,
          to: next,
          leaderEpoch: nextEpoch,
          counts,
          ...(marks.length > 0 && { marks }),
          kinds: kindCountsOf(sourceName, types),
        })),
        files: batch.files.splice(0),
        rejectFiles: batch.rejectFiles.splice(0),
        ...batch.takeObserved(),
        tally: assignments.reduce<Tally | undefined>(addTally, undefined)!,
      };
      for (const assignment of assignments) restartAt(assignment, assignment.next, assignment.nextEpoch);
      return [sealed];
    });
  }

  /**
   * How long a backlog should be read before the next commit. Under a UNIQUE key each commit reads the stored rows of its
   * times, however few it adds, so where those are many the batches must grow to keep the rate.
   */
  readingMsAfter(commitMs: number): number {
    return this.#duplicateScreens.size > 0 ? Math.min(READING_PER_COMMIT * commitMs, MAX_READING_MS) : 0;
  }

  /** Where the table's next batch from this stream would begin. Undefined if the table is not assigned the stream. */
  sealedAt(stream: Stream, tableName: string): number | undefined {
    return this.#assignments.get(stream)?.find(({ batch }) => batch.target.table.name === tableName)?.from;
  }

  /** Gives up these streams. Their rows are mixed with the others', so every stream goes back to the last seal. */
  async release(streams: Stream[]): Promise<void> {
    const hasUnsealed = streams.some((stream) => this.#assignments.get(stream)?.some(hasMoved));
    for (const stream of streams) this.#assignments.delete(stream);
    for (const screen of this.#duplicateScreens.values()) screen.forget();
    if (!hasUnsealed) return;
    for (const assignment of [...this.#assignments.values()].flat())
      restartAt(assignment, assignment.from, assignment.fromEpoch);
    await this.abandon();
  }

  /** Forgets what was never sealed, and deletes its files. */
  async abandon(): Promise<void> {
    for (const screen of this.#duplicateScreens.values()) screen.forget();
    for (const batch of this.#batches) await batch.discard();
  }

  async #spill(): Promise<void> {
    let rowGroups = 0;
    for (const batch of this.#batches) rowGroups += await batch.spill();
    this.#limitBytes = this.#options.maxBufferedBytes ?? bufferLimitAfter(rowGroups);
  }

  #isFull(): boolean {
    let bytes = 0;
    for (const batch of this.#batches) bytes += batch.sizeBytes;
    return bytes >= this.#limitBytes;
  }

  /** The hot loop. Returns whether the cursor is at a message that is still to be taken. */
  #takeUntilFull(assignments: AssignedStream[], cursor: MessageCursor): boolean {
    do {
      let mapped = false;
      let ignored = false;
      let rejected = false;
      for (const assignment of assignments) assignment.message.moveTo(assignment.stream, cursor);
      for (const assignment of assignments) {
        if (cursor.offset < assignment.next) continue;
        const outcome = take(assignment);
        if (typeof outcome === 'number') {
          if (outcome > 0) mapped = true;
          else ignored = true;
        } else if (typeof outcome === 'object') rejected = true;
        else if (outcome !== 'tombstone') ignored = true;
        assignment.next = cursor.offset + 1;
      }
      if (mapped || (ignored && !rejected)) this.accepted++;
      if (!cursor.next()) return false;
    } while (!this.#isFull());
    return true;
  }
}

const hasMoved = ({ from, next }: AssignedStream): boolean => next > from;

function kindCountsOf(sourceName: string, types: AssignedStream['types']): KindCounts {
  const counts: KindCounts = {};
  for (const [type, { messages }] of types) {
    const kind = kindOfMessage(sourceName, type);
    counts[kind] = (counts[kind] ?? 0) + messages;
  }
  return counts;
}

/** Begins the assignment's next offset range. */
function restartAt(assignment: AssignedStream, offset: number, leaderEpoch: number | undefined): void {
  assignment.from = assignment.next = offset;
  assignment.fromEpoch = assignment.nextEpoch = leaderEpoch;
  assignment.counts = noCounts();
  assignment.examples = {};
  assignment.marks = [];
  assignment.types = new Map();
}

/** Takes the current message through the step, counts its outcome, and stores it if it is rejected. */
function take({
  admission,
  message,
  batch,
  undeclared,
  fills,
  counts,
  marks,
  types,
  examples,
}: AssignedStream): Outcome {
  const outcome = admission.take(message);
  const { step, mark } = admission;
  const { stream, cursor } = message;
  countOutcome(counts, outcome, mark);
  if (mark) addMark(marks, cursor.offset, cursor.offset + 1, mark);
  if (typeof outcome === 'string' && outcome !== 'duplicate') return outcome;
  const ofType = types.get(step.type);
  if (ofType) ofType.messages++;
  else types.set(step.type, { messages: 1 });
  if (outcome === 'duplicate') return outcome;
  undeclared.note(step, outcome);
  if (typeof outcome === 'number') {
    if (step.events) fills.noteEach(step.events, outcome);
    else if (outcome > 0 && step.type) fills.note(step.type, outcome);
    return outcome;
  }
  addReject(batch.rejects, rejectOf(stream, cursor, outcome, step.type?.name));
  examples[outcome.reason] ??= {
    source: stream.name,
    partition: stream.partition,
    offset: cursor.offset,
    message: outcome.message,
  };
  return outcome;
}
