// One version of one table, which takes a sample's messages as a run would, into a batch that no warehouse sees.
import { getOrCompute } from '../../base/collections.ts';
import type { CurrentMessage } from '../../decode/current-message.ts';
import { UserError } from '../../model/errors.ts';
import { type MessageCursor, cursorAt } from '../../model/message.ts';
import type { Source, Table } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { writeNothing } from '../../parquet/file-writer.ts';
import { parquetWriter } from '../../parquet/writer.ts';
import { admissionOf, decodingOf, type MessageOrigin } from '../history/decoding.ts';
import type { Admission, Outcome } from '../pipeline/admission.ts';
import { DuplicateScreen } from '../pipeline/duplicate-screen.ts';
import { dryRunTarget, OpenBatch, type WriteTarget } from '../pipeline/open-batch.ts';
import { addReject, rejectOf } from '../pipeline/reject-row.ts';
import { TooOldScreen } from '../pipeline/too-old.ts';
import type { OutcomeName } from './report.ts';
import type { SampleSegment } from './sample.ts';

/** The buffers are emptied at this size, or at the smaller one if their rows go nowhere. */
const WRITTEN_BYTES = 4 * 2 ** 20;
const UNWRITTEN_BYTES = 2 ** 18;

interface Taker {
  admission: Admission;
  message: CurrentMessage;
  json: ((record: Buffer) => string) | undefined;
}

export function outcomeName(outcome: Exclude<Outcome, 'tombstone'>): OutcomeName {
  if (typeof outcome === 'number') return outcome > 0 ? 'rows' : 'ignored';
  return typeof outcome === 'string' ? outcome : 'rejected';
}

/** Each version converts the records of a CSV or Parquet file by its own declarations. */
function convertedBy(json: (record: Buffer) => string, cursor: MessageCursor): MessageCursor {
  const { bytes, valueStart, valueEnd, offset, timestampMs, archivedTimeMs } = cursor;
  const message = {
    value: bytes.subarray(valueStart, valueEnd),
    key: () => null,
    headers: cursor.headers(),
    offset,
    timestampMs,
  };
  return {
    ...cursorAt({ ...message, ...(archivedTimeMs !== undefined && { archivedTimeMs }) }, json),
    isFromFile: true,
  };
}

export class Side {
  readonly table: Table;
  readonly batch: OpenBatch;
  /** What became of the last message. Its rows are the batch's last. */
  outcome: Exclude<Outcome, 'tombstone'> = 0;
  type: string | undefined;
  /** Whether the last message lost some of its rows, as duplicates or as expired. */
  isPartial = false;
  /** Unless this is set, a row that is too old is kept, and only noted in `wasTooOld`. */
  enforcesRetention = true;
  wasTooOld = false;
  readonly #isWritten: boolean;
  readonly #takers = new WeakMap<MessageOrigin, Taker | Rejection>();
  #taker: Taker | Rejection | undefined;
  #segment!: SampleSegment;

  /** Given a `target`, the rows and rejects are written to its files. */
  constructor(table: Table, target?: WriteTarget) {
    const { retain, ...timeless } = table;
    this.table = table;
    this.#isWritten = target !== undefined;
    this.batch = new OpenBatch(
      { ...(target ?? dryRunTarget(table)), table: timeless },
      target ? parquetWriter : writeNothing,
    );
    const { rows, screens } = this.batch;
    if (retain) {
      const screen = new TooOldScreen(retain, rows);
      screens.push({
        judge: (row, message) => {
          const verdict = screen.judge(row, message);
          if (verdict) this.wasTooOld = true;
          return this.enforcesRetention ? verdict : undefined;
        },
      });
    }
    if (table.unique) screens.push(new DuplicateScreen(rows, table.unique.columns));
  }

  get isFull(): boolean {
    return this.batch.sizeBytes >= (this.#isWritten ? WRITTEN_BYTES : UNWRITTEN_BYTES);
  }

  /** Begins a segment. With no `source`, this version does not read it, and its messages count as ignored. */
  begin(segment: SampleSegment, source: Source | undefined): void {
    this.#segment = segment;
    this.#taker =
      source && getOrCompute(this.#takers, segment.origin, () => this.#takerOf(segment.origin, source));
  }

  /** Takes the message that the segment's cursor is at. Throws SchemaNeeded if a schema must be loaded first. */
  take(): void {
    const taker = this.#taker;
    this.wasTooOld = this.isPartial = false;
    if (!taker || taker instanceof Rejection) {
      this.outcome = taker ?? 0;
      this.type = undefined;
      return;
    }
    const { stream, messages } = this.#segment;
    const { admission, message, json } = taker;
    message.moveTo(stream, json ? convertedBy(json, messages) : messages);
    const outcome = (this.outcome = admission.take(message) as Exclude<Outcome, 'tombstone'>);
    this.type = outcome === 'erased' ? undefined : admission.step.type?.name;
    this.isPartial = admission.mark !== undefined;
    // The time of a reject is left out, or a query of the rejects would answer differently each time.
    if (this.#isWritten && outcome instanceof Rejection)
      addReject(this.batch.rejects, { ...rejectOf(stream, messages, outcome, this.type), rejectedAt: 0n });
  }

  #takerOf(origin: MessageOrigin, source: Source): Taker | Rejection {
    try {
      const decoding = decodingOf(origin, this.table, [source]);
      return { ...admissionOf(decoding, this.batch), json: decoding.json };
    } catch (error) {
      // This version cannot read the file at all, as when it lacks the type that the file's name gives.
      if (error instanceof UserError) return new Rejection('unknown_type', error.message);
      throw error;
    }
  }
}
