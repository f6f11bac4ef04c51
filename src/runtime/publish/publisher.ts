// Sends a table's outbox to Kafka, exactly once. Each transaction holds some whole files, and a note of the last of them. The files leave
// the outbox in a commit after it, which a successor makes from the note if this process does not live to.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { counted } from '../../base/wording.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { Table } from '../../model/plan.ts';
import type { RegistryClient } from '../../schemas/registry/api.ts';
import { registerAtLevel } from '../../schemas/registry/register.ts';
import { valueSubject } from '../../schemas/registry/subjects.ts';
import { streamsOf, type Topic } from '../../sources/kafka/client.ts';
import { Fenced, RecordsRefused } from '../../sources/kafka/producer.ts';
import { pause, throttled } from '../../sources/kafka/retry.ts';
import {
  type Claim,
  OutboxChange,
  outboxOf,
  unsentIn,
  waitingFiles,
  addedUp,
  sentTo,
  type OutboxFile,
  readUnlessLost,
} from '../../tables/outbox/queue.ts';
import { OutboxCursor, type Publication } from '../../tables/outbox/records.ts';
import type { TablePair } from '../../tables/table-pair.ts';
import { tableHeaderOf } from './headers.ts';
import { BATCH_BYTES, batchesOf } from './kafka-records.ts';
import { explainRefused, RefusedFile } from './refusal.ts';
import { type Note } from './sent-records.ts';
import { recordProgress, takeTurn, TRANSACTION_FILES, type Turn, type TurnOptions } from './turn.ts';

/** A transaction takes no further file once it has so many bytes, or has been open so long. */
const TRANSACTION_BYTES = 64 * 2 ** 20;
const TRANSACTION_MS = 10_000;
const POLL_MS = 100;
const MAX_RETRY_MS = 10_000;
/** Each try at a refused file leaves aborted copies of its other records in the topic. */
const MAX_REFUSED_RETRY_MS = 300_000;
/** How often a run that is ending tries in vain before it leaves the rest to the next. */
const LAST_TRIES = 3;

export interface PublisherOptions extends TurnOptions {
  /** The table as this process's mappings declare it. */
  table: Pick<Table, 'publishTo' | 'compatibility'>;
  registry: RegistryClient;
  /** How long another process may leave the outbox as it is, before this one takes over. */
  takeOverMs: number;
  /** Whether to go on past a file that is gone. */
  acceptGaps: boolean;
}

export class Publisher {
  readonly #pair: TablePair;
  readonly #options: PublisherOptions;
  readonly #id = randomUUID();
  readonly #schemaIds = new Map<string, number>();
  #batchBytes = BATCH_BYTES;
  #turn: Turn | undefined;
  /** Another process's claim, and since when records have waited under it. */
  #watched: { claim: Claim; sinceMs: number } | undefined;

  constructor(pair: TablePair, options: PublisherOptions) {
    this.#pair = pair;
    this.#options = options;
  }

  /** Sends until `ending` aborts, and then what is left unless `stopped` has. Never rejects, since loading goes on without it. */
  async run(ending: AbortSignal, stopped: AbortSignal): Promise<void> {
    const warn = throttled(this.#options.warn);
    for (let failures = 0, lastTries = LAST_TRIES; !stopped.aborted;) {
      const isLast = ending.aborted;
      let waitMs = POLL_MS;
      try {
        const main = await (isLast ? this.#pair.loadMain() : this.#pair.recentMain());
        // After a failure the files go one at a time, so that one which the topic refuses holds up none before it.
        const done =
          this.#maySend(main, isLast) && (await this.#sendSome(failures > 0 ? 1 : TRANSACTION_FILES));
        if (done === 'sent') [failures, lastTries] = [0, LAST_TRIES];
        if (done) waitMs = 0;
        else if (isLast) break;
      } catch (error) {
        this.#turn = this.#watched = undefined;
        if (stopped.aborted) return;
        const help = error instanceof UserError && error.help ? `; ${error.help}` : '';
        const problem = `the records of ${this.#pair.name} wait in its outbox: ${messageOf(error)}${help}`;
        if (isLast && --lastTries === 0) return this.#options.warn(problem);
        if (!(error instanceof Fenced) && ++failures > 1 && !isLast) warn(problem);
        const longestMs = error instanceof RefusedFile ? MAX_REFUSED_RETRY_MS : MAX_RETRY_MS;
        waitMs = Math.min(POLL_MS * 2 ** failures, isLast ? 1000 : longestMs);
      }
      await pause(waitMs, isLast ? stopped : ending).catch(() => {});
    }
    // With no claim, the next process need neither wait nor look for a transaction. One that stays only costs it that.
    const turn = this.#turn;
    if (turn) await recordProgress(this.#pair, turn.topic, undefined, turn.claim, undefined).catch(() => {});
  }

  /** Only the brokers' fencing is needed for safety. This keeps processes from fencing each other for ever. */
  #maySend(main: IcebergTable, isLast: boolean): boolean {
    const { segments, claim } = outboxOf(main);
    if (segments.length === 0 || !isDeepStrictEqual(claim, this.#watched?.claim)) this.#watched = undefined;
    if (segments.length === 0) return false;
    if (isLast || claim === undefined || claim.process === this.#id) return true;
    this.#watched ??= { claim, sinceMs: performance.now() };
    return performance.now() - this.#watched.sinceMs >= this.#options.takeOverMs;
  }

  async #schemaIdOf(publication: Publication): Promise<number> {
    const { topic, schema } = publication;
    const { table } = this.#options;
    // Today's level counts, or nothing could ever free a file that was queued at a level which refuses its schema.
    const { compatibility } = topic === table.publishTo ? table : publication;
    const key = [topic, compatibility, schema].join('\n');
    const subject = valueSubject(topic);
    const known = this.#schemaIds.get(key);
    const { id, messages } =
      known === undefined
        ? await registerAtLevel(this.#options.registry, subject, schema, compatibility)
        : { id: known, messages: [] };
    if (id === undefined)
      throw new UserError(
        `the registry finds the schema incompatible with ${subject} at ${compatibility}: ${messages.join('; ')}`,
        "once the topic's consumers are ready for it, give the table a lower COMPATIBILITY, and start again",
      );
    this.#schemaIds.set(key, id);
    return id;
  }

  async #topicNamed(name: string): Promise<Topic> {
    const [found] = await this.#options.cluster.refresh([name]);
    if (!found) throw new UserError(`there is no topic ${name}`, 'create it');
    return {
      id: found.id,
      name,
      partitions: Array.from({ length: found.leaders.size }, (_, index) => index),
    };
  }

  /** Returns false if the outbox is empty. */
  async #sendSome(maxFiles: number): Promise<'sent' | 'prepared' | false> {
    const main = await this.#pair.loadMain();
    const turn = this.#turn;
    const startMs = performance.now();
    let note: Note | undefined;
    let sentBytes = 0;
    for (const file of await waitingFiles(main, maxFiles)) {
      const bytes = await readUnlessLost(main, file, this.#pair.loadMain);
      if (!bytes && note) break;
      if (!bytes) return this.#passOver(file);
      const cursor = new OutboxCursor(bytes);
      if (note && cursor.footer.topic !== turn?.topic) break;
      const schemaId = await this.#schemaIdOf(cursor.footer);
      const topic = await this.#topicNamed(cursor.footer.topic);
      const isOwn = topic.name === turn?.topic && topic.id === turn.claim.topicId;
      if (!isOwn || !isDeepStrictEqual(outboxOf(main).claim, turn.claim)) {
        this.#turn = await takeTurn(this.#pair, topic, this.#id, this.#options);
        return 'prepared';
      }

      const { batches, sum } = batchesOf(cursor, {
        table: tableHeaderOf(main),
        schemaId,
        partitionCount: topic.partitions.length,
        batchBytes: this.#batchBytes,
      });
      const sending = turn.producer.send(
        streamsOf(topic).flatMap((stream, index) =>
          batches[index]!.length > 0 ? [[stream, batches[index]!]] : [],
        ),
      );
      try {
        await sending;
      } catch (error) {
        if (!(error instanceof RecordsRefused)) throw error;
        if (error.refusal !== 'size' || error.batch.count === 1) throw explainRefused(error, cursor.bytes);
        return this.#startOverWithSmallerBatches(error);
      }
      note = {
        id: file.id,
        ...addedUp(note ?? sentTo(outboxOf(main), topic.name), { records: file.records, sum }),
      };
      sentBytes += cursor.bytes.length;
      if (sentBytes >= TRANSACTION_BYTES || performance.now() - startMs >= TRANSACTION_MS) break;
    }
    if (!note || !turn) return false;

    const from = [...turn.claim.from];
    for (const [partition, end] of await turn.producer.commit(turn.topic, JSON.stringify(note)))
      from[partition] = end;
    const claim = { ...turn.claim, from: Array.from(from, (offset) => offset ?? 0) };
    await recordProgress(this.#pair, turn.topic, note, turn.claim, claim);
    turn.claim = claim;
    return 'sent';
  }

  /** Kafka's limit is on a whole batch, so it may refuse one although each of its records would fit. */
  #startOverWithSmallerBatches({ batch }: RecordsRefused): 'prepared' {
    this.#batchBytes = Math.floor(Math.min(this.#batchBytes, batch.length) / 2);
    // The next turn aborts the open transaction.
    this.#turn = undefined;
    return 'prepared';
  }

  async #passOver({ name, records }: OutboxFile): Promise<'prepared'> {
    const { acceptGaps, warn } = this.#options;
    const what = `the outbox of ${this.#pair.name} lacks a file of ${counted(records, 'record')}`;
    if (!acceptGaps)
      throw new UserError(
        what,
        'in a copy of a running table they were sent already; --accept-gaps goes on without them',
      );
    const { committed } = await this.#pair.commit(async (main) => {
      if ((await waitingFiles(main, 1))[0]?.name !== name) return undefined;
      const change = new OutboxChange(main);
      await change.removeFirst(1);
      return change.addedTo({});
    });
    if (committed) warn(`${what}; going on without it`);
    return 'prepared';
  }

  /** How many records wait, at the last version that this process has seen. */
  get unsent(): number {
    return unsentIn(outboxOf(this.#pair.lastSeenMain));
  }
}
