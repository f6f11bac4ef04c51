// Sends a table's outbox to Kafka, exactly once. Each transaction holds some whole files, and a note of the last of them. The files leave
// the outbox in a commit after it, which a successor makes from the note if this process does not live to.
import { randomUUID } from 'node:crypto';
import type { IcebergTable } from '../../iceberg/table.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { RegistryClient } from '../../schemas/registry/api.ts';
import { registerAtLevel } from '../../schemas/registry/register.ts';
import type { Cluster } from '../../sources/kafka/cluster.ts';
import { Fenced, Producer } from '../../sources/kafka/producer.ts';
import { pause, throttled } from '../../sources/kafka/retry.ts';
import { OutboxChange, outboxOf, readRecords, unsentIn } from '../../tables/outbox/queue.ts';
import { OutboxCursor, type Publication } from '../../tables/outbox/records.ts';
import type { TablePair } from '../../tables/table-pair.ts';
import { batchesOf, tableHeaderOf } from './kafka-records.ts';

const TRANSACTION_FILES = 50;
/** A transaction takes no further file once it has so many bytes, or has been open so long. */
const TRANSACTION_BYTES = 64 * 2 ** 20;
const TRANSACTION_MS = 10_000;
const POLL_MS = 100;
const MAX_RETRY_MS = 10_000;
/** How often a run that is ending tries in vain before it leaves the rest to the next. */
const LAST_TRIES = 3;

/** What a transaction has sent: the files up to the one with this id. */
interface Note {
  id: string;
  topic: string;
  records: number;
  sum: number;
}

export interface PublisherOptions {
  cluster: Cluster;
  registry: RegistryClient;
  /** How long another process may leave the outbox as it is, before this one takes over. */
  takeOverMs: number;
  warn: (message: string) => void;
}

export class Publisher {
  readonly #pair: TablePair;
  readonly #options: PublisherOptions;
  readonly #id = randomUUID();
  readonly #schemaIds = new Map<string, number>();
  #producer: Producer | undefined;
  /** The file that has stood first in the outbox, and since when. */
  #first = { name: '', sinceMs: 0 };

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
        if (this.#isOwnTurn(main, isLast) && (await this.#sendSome())) waitMs = failures = 0;
        else if (isLast) return;
      } catch (error) {
        this.#producer = undefined;
        this.#first.name = '';
        if (stopped.aborted) return;
        const help = error instanceof UserError && error.help ? `; ${error.help}` : '';
        const problem = `the records of ${this.#pair.name} wait in its outbox: ${messageOf(error)}${help}`;
        if (isLast && --lastTries === 0) return this.#options.warn(problem);
        if (!(error instanceof Fenced) && ++failures > 1) warn(problem);
        waitMs = Math.min(POLL_MS * 2 ** failures, isLast ? 1000 : MAX_RETRY_MS);
      }
      await pause(waitMs, isLast ? stopped : ending).catch(() => {});
    }
  }

  /** Only the brokers' fencing is needed for safety. This keeps processes from fencing each other for ever. */
  #isOwnTurn(main: IcebergTable, isLast: boolean): boolean {
    const { entries, publisher = this.#id } = outboxOf(main);
    if (entries.length === 0) return false;
    const mark = `${entries[0]!.name} ${publisher}`;
    if (this.#first.name !== mark) this.#first = { name: mark, sinceMs: performance.now() };
    return (
      isLast || publisher === this.#id || performance.now() - this.#first.sinceMs >= this.#options.takeOverMs
    );
  }

  async #schemaIdOf({ topic, schema, compatibility }: Publication): Promise<number> {
    const key = [topic, compatibility, schema].join('\n');
    const subject = `${topic}-value`;
    const known = this.#schemaIds.get(key);
    const { id, messages } =
      known === undefined
        ? await registerAtLevel(this.#options.registry, subject, schema, compatibility)
        : { id: known, messages: [] };
    if (id === undefined)
      throw new UserError(
        `the registry finds the schema incompatible with ${subject}: ${messages.join('; ')}`,
        'let it in at a lower level, and it is sent',
      );
    this.#schemaIds.set(key, id);
    return id;
  }

  /** Returns false if the outbox is empty. */
  async #sendSome(): Promise<boolean> {
    const { cluster } = this.#options;
    const isNew = !this.#producer;
    const producer = (this.#producer ??= await Producer.start(
      cluster,
      `eventfold-publish-${this.#pair.opened.main.metadata['table-uuid']}`,
    ));
    // This version is loaded after the fencing, so it lacks at most the commit that the last note stands for.
    const main = await this.#pair.loadMain();
    const files = await new OutboxChange(main).firstFiles(TRANSACTION_FILES);
    const startMs = performance.now();
    let note: Note | undefined;
    let sentBytes = 0;
    for (const file of files) {
      const cursor = new OutboxCursor(await readRecords(main, file));
      const { topic } = cursor.footer;
      if (note && note.topic !== topic) break;
      if (!note && isNew) {
        const last = (await producer.notes([topic]))
          .map((text) => JSON.parse(text) as Note)
          .find(({ id }) => files.some((each) => each.id === id));
        if (last) return this.#markSent(last);
      }
      const schemaId = await this.#schemaIdOf(cursor.footer);
      const [found] = await cluster.refresh([topic]);
      if (!found) throw new UserError(`there is no topic ${topic}`, 'create it');
      const { batches, sum } = batchesOf(cursor, tableHeaderOf(main), schemaId, found.leaders.size);
      await producer.send(
        batches.flatMap((own, partition) =>
          own.length > 0 ? [[{ id: found.id, name: topic, partition }, own]] : [],
        ),
      );
      note = {
        id: file.id!,
        topic,
        records: (note?.records ?? 0) + file.records,
        sum: ((note?.sum ?? 0) + sum) >>> 0,
      };
      if (
        (sentBytes += cursor.bytes.length) >= TRANSACTION_BYTES ||
        performance.now() - startMs >= TRANSACTION_MS
      )
        break;
    }
    if (!note) {
      // Another process may yet leave a note that this one has not looked for.
      if (isNew) this.#producer = undefined;
      return false;
    }
    await producer.commit(note.topic, JSON.stringify(note));
    return this.#markSent(note);
  }

  async #markSent({ id, topic, records, sum }: Note): Promise<true> {
    await this.#pair.commit(async (main) => {
      const change = new OutboxChange(main);
      const { outbox } = change;
      const count = (await change.firstFiles(TRANSACTION_FILES)).findIndex((file) => file.id === id) + 1;
      if (count === 0) return undefined;
      for (const entry of outbox.entries.splice(0, count)) change.drop(entry);
      const before = Object.hasOwn(outbox.sent, topic) ? outbox.sent[topic]! : { records: 0, sum: 0 };
      outbox.sent = {
        ...outbox.sent,
        [topic]: { records: before.records + records, sum: (before.sum + sum) >>> 0 },
      };
      outbox.publisher = this.#id;
      return change.addedTo({});
    });
    return true;
  }

  /** How many records wait, at the last version that this process has seen. */
  get unsent(): number {
    return unsentIn(outboxOf(this.#pair.lastSeenMain));
  }
}
