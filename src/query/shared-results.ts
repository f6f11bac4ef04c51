// Lets equal queries share one result. A query gets either the result of a run that began after it arrived, or one that
// depends on nothing but snapshots that are still the newest. So it never sees less than a run of its own would.
import { createHash } from 'node:crypto';
import { sum } from '../base/collections.ts';
import { QueryError } from './errors.ts';
import type { OnRows, QueryRequest, ResultSummary, RowBatch, TableVersion } from './protocol.ts';

/** No one result may take more than this share of the room. */
const MAX_SHARE = 1 / 16;
/** What a row and an entry take beside their text. */
const ROW_BYTES = 32;
const ENTRY_BYTES = 1024;
/** This bounds how long erased values stay in a server that nobody asks. */
const KEPT_MS = 60_000;

interface Result {
  batches: RowBatch[];
  /** This names the tables that were read, and their versions. */
  summary: ResultSummary;
}

interface Entry {
  /** Undefined for a query whose last result was too large or volatile, so that its equals do not wait for it. */
  result: Result | undefined;
  sizeBytes: number;
  expiry: NodeJS.Timeout;
}

/** A run that equal queries may wait for. */
interface Flight {
  /** The number of the last query that had arrived when the run began. */
  lastArrival: number;
  /** Settles as soon as it is known what the run leaves for others, which may be nothing. */
  outcome: Promise<Result | QueryError | undefined>;
}

/** What sharing needs of the pool, for one query. */
export interface Runner {
  /** `onStart` must be called before the query looks at any table or at the clock. */
  run(onRows: OnRows, onStart: () => void): Promise<ResultSummary>;
  /** Waits as one of the pool's queue, and fails if that is full or the client leaves. */
  wait<T>(outcome: Promise<T>): Promise<T>;
}

/** A reader's query never shares with another's, so it gets only results for which its own access was checked. */
function keyOf(request: QueryRequest): string {
  const { sql, parameters, encoding, maxRows, maxBytes, isReader, timeZone } = request;
  const text = JSON.stringify([sql, [...parameters], encoding, maxRows, maxBytes, isReader, timeZone]);
  return createHash('sha256').update(text).digest('base64');
}

/** Rows that are objects are never shared, because their readers may change them. */
function sizeOf({ rows }: RowBatch): number {
  return sum(rows, (row) => {
    if (typeof row === 'string') return Buffer.byteLength(row) + ROW_BYTES;
    return row instanceof Uint8Array ? row.buffer.byteLength : Infinity;
  });
}

export class SharedResults {
  readonly #maxBytes: number;
  readonly #versionOf: (table: string) => Promise<string | undefined>;
  /** The entries, with those that were used longest ago first. */
  readonly #entries = new Map<string, Entry>();
  readonly #flights = new Map<string, Flight>();
  #bytes = 0;
  #arrivals = 0;

  /** `versionOf` asks the catalog for a table's newest version. */
  constructor(maxBytes: number, versionOf: (table: string) => Promise<string | undefined>) {
    this.#maxBytes = maxBytes;
    this.#versionOf = versionOf;
  }

  /** The size of the results that are kept. */
  get sizeBytes(): number {
    return this.#bytes;
  }

  async answer(request: QueryRequest, onRows: OnRows, runner: Runner): Promise<ResultSummary> {
    const key = keyOf(request);
    const arrival = ++this.#arrivals;
    for (;;) {
      const entry = this.#entries.get(key);
      if (entry?.result && (await this.#areNewest(entry.result.summary.tables))) {
        if (this.#entries.get(key) === entry) this.#keep(key, entry.result, entry.sizeBytes);
        return replay(entry.result, onRows);
      }
      const flight = this.#flights.get(key);
      if (!flight || (entry && !entry.result)) return this.#run(key, onRows, runner);
      const outcome = await runner.wait(flight.outcome);
      if (!outcome || arrival > flight.lastArrival) continue;
      if (outcome instanceof QueryError) throw outcome;
      return replay(outcome, onRows);
    }
  }

  /** Drops the results of other versions of these tables. */
  noteVersions(tables: TableVersion[]): void {
    const isOutdated = (own: TableVersion): boolean =>
      tables.some(({ name, version }) => name === own.name && version !== own.version);
    for (const [key, { result }] of this.#entries)
      if (result?.summary.tables.some(isOutdated)) this.#drop(key);
  }

  clear(): void {
    for (const key of this.#entries.keys()) this.#drop(key);
  }

  async #run(key: string, onRows: OnRows, runner: Runner): Promise<ResultSummary> {
    let resolve!: (outcome: Result | QueryError | undefined) => void;
    const flight: Flight = { lastArrival: Infinity, outcome: new Promise((each) => (resolve = each)) };
    if (!this.#flights.has(key)) this.#flights.set(key, flight);
    const settle: typeof resolve = (outcome) => {
      if (this.#flights.get(key) === flight) this.#flights.delete(key);
      resolve(outcome);
    };
    let batches: RowBatch[] | undefined = [];
    let sizeBytes = ENTRY_BYTES;
    const giveUp = (): void => {
      batches = undefined;
      this.#keep(key, undefined, ENTRY_BYTES);
      settle(undefined);
    };
    const record: OnRows = (batch) => {
      if (batches && (sizeBytes += sizeOf(batch)) > this.#maxBytes * MAX_SHARE) giveUp();
      batches?.push(batch);
      return onRows(batch);
    };

    try {
      const summary = await runner.run(record, () => (flight.lastArrival = this.#arrivals));
      if (!batches || summary.volatility === 'volatile') giveUp();
      else if (summary.volatility === 'stable') this.#drop(key);
      else {
        this.#keep(key, { batches, summary }, sizeBytes);
        // A commit during the run may have erased rows, and been seen before this result was there to drop.
        void this.#areNewest(summary.tables);
      }
      settle(batches && { batches, summary });
      return summary;
    } catch (error) {
      // That its client left, or that it found the queue full, says nothing about the query.
      settle(error instanceof QueryError && !['cancelled', 'busy'].includes(error.code) ? error : undefined);
      throw error;
    }
  }

  async #areNewest(tables: TableVersion[]): Promise<boolean> {
    // If a table cannot be loaded, the query's own run will say why.
    const newest = await Promise.all(
      tables.map(async ({ name }) => ({ name, version: await this.#versionOf(name).catch(() => undefined) })),
    );
    const areSame = newest.every(({ version }, index) => version === tables[index]!.version);
    if (!areSame) this.noteVersions(newest);
    return areSame;
  }

  #keep(key: string, result: Result | undefined, sizeBytes: number): void {
    this.#drop(key);
    this.#entries.set(key, { result, sizeBytes, expiry: setTimeout(() => this.#drop(key), KEPT_MS).unref() });
    this.#bytes += sizeBytes;
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= this.#maxBytes) break;
      this.#drop(oldest);
    }
  }

  #drop(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    clearTimeout(entry.expiry);
    this.#entries.delete(key);
    this.#bytes -= entry.sizeBytes;
  }
}

async function replay({ batches, summary }: Result, onRows: OnRows): Promise<ResultSummary> {
  for (const batch of batches) await onRows(batch);
  return { ...summary, isShared: true, files: { read: 0, pruned: 0 } };
}
