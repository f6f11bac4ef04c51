// Deals a file's blocks out to lanes, and joins what they seal into one batch for each table.
import { groupBy } from '../../base/collections.ts';
import type { Prepared } from '../../decode/files/reading.ts';
import type { RecordBlock } from '../../model/record-file.ts';
import { removeFiles } from '../../parquet/file-writer.ts';
import { overlay } from '../../tables/marks.ts';
import { totalCounts, totalKinds } from '../../tables/progress.ts';
import type { SealedBatch } from '../pipeline/pipeline.ts';
import type { Tally } from '../pipeline/tally.ts';
import { Lane, type LaneSetup } from './lane.ts';
import type { Request, Thread, Threads } from './threads.ts';

/** A thread needs blocks in hand while this one takes a block itself, or writes a row group. */
const MAX_BACKLOG = 6;

function firstExamples(batches: SealedBatch[]): Tally['examples'] {
  const all = batches.flatMap(({ tally }) => Object.entries(tally.examples));
  return Object.fromEntries(all.sort(([, a], [, b]) => b.offset - a.offset));
}

/** The batches are of one table, and together have every record from `from` up to the furthest that they reach. */
function joined(unordered: SealedBatch[], from: number): SealedBatch {
  const batches = unordered.toSorted((a, b) => a.ranges[0]!.to - b.ranges[0]!.to);
  const ranges = batches.flatMap((batch) => batch.ranges);
  const counts = totalCounts(ranges);
  const marks = ranges.map((range) => range.marks ?? []).reduce(overlay);
  return {
    table: batches[0]!.table,
    ranges: [
      { ...ranges.at(-1)!, from, counts, kinds: totalKinds(ranges), ...(marks.length > 0 && { marks }) },
    ],
    files: batches.flatMap(({ files }) => files),
    rejectFiles: batches.flatMap(({ rejectFiles }) => rejectFiles),
    undeclared: batches.flatMap(({ undeclared }) => undeclared),
    fills: batches.flatMap(({ fills }) => fills),
    tally: { counts, examples: firstExamples(batches) },
  };
}

export class Lanes {
  readonly own: Lane;
  readonly #setup: LaneSetup;
  readonly #threads: Threads | undefined;
  /** The threads that were told of this file. */
  readonly #begun: Thread[] = [];
  /** By table, the first record that is not yet sealed. */
  readonly #sealedTo: Map<string, number>;
  #failure: Error | undefined;

  constructor(setup: LaneSetup, prepared: Prepared, threads: Threads) {
    this.#setup = setup;
    this.own = new Lane(setup, prepared);
    // Of a file's records with one key, the first must win, and records are published in their order.
    this.#threads = setup.targets.some(({ uniqueKey, publication }) => uniqueKey ?? publication)
      ? undefined
      : threads;
    this.#sealedTo = new Map(setup.targets.map(({ table }, i) => [table.name, setup.starts[i]!]));
  }

  async consume(block: RecordBlock): Promise<void> {
    if (this.#failure) throw this.#failure;
    const isKnown = this.#setup.starts.every((start) => start > block.first);
    for (const thread of (!isKnown && this.#threads?.after(block.bytes.length)) || []) {
      if (this.#begun.includes(thread)) continue;
      this.#begun.push(thread);
      this.#send(thread, { kind: 'begin', setup: this.#setup });
    }
    const thread = this.#begun.find(({ backlog }) => backlog < MAX_BACKLOG);
    if (!thread) return this.own.consume(block);
    const bytes = new Uint8Array(block.bytes);
    this.#send(thread, { kind: 'block', block: { ...block, bytes } }, [bytes.buffer]);
  }

  async seal(): Promise<SealedBatch[]> {
    const results = await Promise.allSettled([
      ...this.#begun.map((thread) => thread.ask({ kind: 'seal' })),
      this.own.pipeline.seal(),
    ]);
    const sealed = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    for (const result of results) if (result.status === 'rejected') this.#failure ??= result.reason as Error;
    if (this.#failure) {
      await removeFiles(sealed.flatMap(({ files, rejectFiles }) => [...files, ...rejectFiles]));
      throw this.#failure;
    }
    const byTable = groupBy(sealed, ({ table }) => table);
    return [...this.#sealedTo].flatMap(([table, from]) => {
      if (!byTable.has(table)) return [];
      const batch = joined(byTable.get(table)!, from);
      this.#sealedTo.set(table, batch.ranges[0]!.to);
      return batch;
    });
  }

  /** Forgets what was never sealed, and deletes its files. */
  async abandon(): Promise<void> {
    await Promise.allSettled(this.#begun.map((thread) => thread.ask({ kind: 'abandon' })));
    await this.own.pipeline.abandon();
  }

  /** A thread answers in order, so a failure is known before the answer to a later seal. */
  #send(thread: Thread, request: Request, transfer?: ArrayBuffer[]): void {
    thread.ask(request, transfer).catch((error: Error) => (this.#failure ??= error));
  }
}
