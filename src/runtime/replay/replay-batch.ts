// Takes stored rejects through the step again. It gathers the new rows, the rejects that remain, and the change
// to each stream's counts, for one commit.
import { readingOf } from '../../decode/files/reading.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey, type Stream, cursorAt } from '../../model/message.ts';
import type { Source } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { kindOfMessage } from '../../model/rules.ts';
import type { CreateWriter } from '../../parquet/file-writer.ts';
import type { ReplayedStream } from '../../tables/actions/replay.ts';
import { type Mark, overlay } from '../../tables/marks.ts';
import { admissionOf, decodingOf } from '../history/decoding.ts';
import type { Outcome } from '../pipeline/admission.ts';
import { MAX_BUFFERED_BYTES, OpenBatch, type WriteTarget } from '../pipeline/open-batch.ts';
import { loadingSchemas } from '../pipeline/step.ts';
import { noCounts } from '../../tables/progress.ts';
import { countOutcome, type Tally } from '../pipeline/tally.ts';
import { kindOf } from '../rejects/stored-rejects.ts';
import { addReject, messageOfReject, rejectMessageOf, type StoredReject } from '../pipeline/reject-row.ts';

export interface ReplayBatchOptions {
  sources: Source[];
  schemas: WriterSchemas;
  target: WriteTarget;
  writer: CreateWriter;
  /** The ids of the topics that the table has read. */
  topicIds: Set<string>;
  /** Rejects that are not chosen stay as they are. */
  isChosen: (reject: StoredReject) => boolean;
  warn: (message: string) => void;
}

/** Takes the step for the rejects of one topic, or of files that are read alike. */
type Retry = (
  reject: StoredReject,
  stream: Stream,
) => Promise<{
  outcome: Outcome;
  mark: Mark | undefined;
  type: string | null;
  kinds: { from: string; to: string };
}>;

export class ReplayBatch {
  /** Holds the new files of the table and of its rejects table. */
  readonly batch: OpenBatch;
  /** What became of the rejects that were tried. */
  readonly tally: Tally = { counts: noCounts(), examples: {} };
  /** Whether any reject has a different outcome than the stored one. */
  changed = false;
  readonly #options: ReplayBatchOptions;
  readonly #retries = new Map<string, Retry | undefined>();
  readonly #moves = new Map<string, ReplayedStream & Required<Pick<ReplayedStream, 'marks' | 'tried'>>>();

  constructor(options: ReplayBatchOptions) {
    this.#options = options;
    this.batch = new OpenBatch(options.target, options.writer);
  }

  /** The change to the counts of each stream. */
  get moves(): ReplayedStream[] {
    // Rejects come in no order of offsets, and `overlay` sorts their marks.
    return [...this.#moves.values()].map((move) => ({ ...move, marks: overlay(move.marks, []) }));
  }

  async add(reject: StoredReject): Promise<void> {
    const retry = this.#options.isChosen(reject) ? this.#retryOf(reject) : undefined;
    const remaining = retry ? await this.#replay(reject, retry) : reject;
    if (remaining) addReject(this.batch.rejects, remaining);
    if (this.batch.sizeBytes >= MAX_BUFFERED_BYTES) await this.batch.spill();
  }

  /** Gives the new reject, if the message is rejected again. */
  async #replay(reject: StoredReject, retry: Retry): Promise<StoredReject | undefined> {
    const stream = { id: reject._sourceId, name: reject._source, partition: reject._sourcePartition };
    const offset = Number(reject._offset);
    const { outcome, mark, type, kinds } = await retry(reject, stream);
    const move = this.#moves.get(streamKey(stream)) ?? {
      ...stream,
      change: noCounts(),
      marks: [],
      tried: [],
    };
    this.#moves.set(streamKey(stream), move);
    move.change.rejected[reject.reason] = (move.change.rejected[reject.reason] ?? 0) - 1;
    countOutcome(move.change, outcome, mark);
    if (mark) move.marks.push({ from: offset, to: offset + 1, mark });
    move.tried.push({ offset, ...kinds });
    countOutcome(this.tally.counts, outcome, mark);

    if (!(outcome instanceof Rejection)) {
      this.changed = true;
      if (typeof outcome === 'number' && outcome > 0) {
        const { from = offset, to = offset } = move.mapped ?? {};
        move.mapped = { from: Math.min(from, offset), to: Math.max(to, offset + 1) };
      }
      return undefined;
    }
    const { reason } = outcome;
    // A forgotten --registry must not overwrite the reason that is stored.
    if (reason === 'unknown_schema' && reject.reason !== reason && this.#options.schemas === NO_REGISTRY) {
      throw new UserError(
        `the rejects from ${stream.name} are Schema Registry messages, and no registry was given`,
        'add --registry URL',
      );
    }
    const message = rejectMessageOf(outcome);
    this.changed ||= reason !== reject.reason || type !== reject._type;
    const origin = { source: stream.name, partition: stream.partition, offset };
    this.tally.examples[reason] ??= { kind: kindOf(reject, this.#options.topicIds), ...origin, message };
    return { ...reject, reason, message, _type: type };
  }

  /** Undefined if the mappings do not say how to read the reject's topic or file. */
  #retryOf(reject: StoredReject): Retry | undefined {
    const isTopic = this.#options.topicIds.has(reject._sourceId);
    const key = isTopic
      ? `topic ${reject._source}`
      : `file ${Buffer.from(reject.headers[0]?.value ?? []).toString()}`;
    if (!this.#retries.has(key)) {
      try {
        this.#retries.set(key, this.#newRetry(reject, isTopic));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.#options.warn(`rejects from ${reject._source} are left as they are: ${error.message}`);
        this.#retries.set(key, undefined);
      }
    }
    return this.#retries.get(key);
  }

  #newRetry({ _source, headers }: StoredReject, isTopic: boolean): Retry {
    const { sources, schemas } = this.#options;
    const origin = isTopic ? { topic: _source, schemas } : { reading: readingOf(headers) };
    const decoding = decodingOf(origin, this.batch.target.table, sources);
    const { admission, message } = admissionOf(decoding, this.batch);
    const { name: source, types } = decoding.source;
    const storedKind = (name: string | null): string =>
      kindOfMessage(
        source,
        name === null ? undefined : (types.find((type) => type.name === name) ?? { name, fullName: name }),
      );
    return async (reject, stream) => {
      message.moveTo(stream, cursorAt(messageOfReject(reject), decoding.json));
      const outcome = await loadingSchemas(decoding.schemas, () => admission.take(message));
      const { type } = admission.step;
      const kinds = { from: storedKind(reject._type), to: kindOfMessage(source, type) };
      return { outcome, mark: admission.mark, type: type?.name ?? null, kinds };
    };
  }
}
