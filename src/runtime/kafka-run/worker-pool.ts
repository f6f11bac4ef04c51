import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { UserError } from '../../model/errors.ts';
import type { SealedBatch } from '../pipeline.ts';
import { streamKey } from '../sources/message.ts';
import type { FromWorker, Place, ToWorker, WorkerSetup } from './protocol.ts';

export interface PoolOptions {
  setup: WorkerSetup;
  size: number;
  commit: (batches: SealedBatch[]) => Promise<Place[]>;
  warn: (message: string) => void;
  fail: (error: unknown) => void;
}

/** Deals partitions out to worker threads, and starts each worker when it first gets one. */
export class WorkerPool {
  private readonly options: PoolOptions;
  private readonly workers: { thread: Worker; exited: Promise<unknown> }[] = [];
  private readonly owners = new Map<string, number>();

  constructor(options: PoolOptions) {
    this.options = options;
  }

  assign(places: (Place & { until: number | undefined })[]): void {
    const shares = new Map<number, typeof places>();
    for (const place of places) {
      const key = streamKey(place.stream);
      const owner = this.owners.get(key) ?? this.owners.size % this.options.size;
      this.owners.set(key, owner);
      if (!shares.has(owner)) shares.set(owner, []);
      shares.get(owner)!.push(place);
    }
    for (const [owner, share] of shares) {
      const { thread } = (this.workers[owner] ??= this.start());
      thread.postMessage({ kind: 'assign', places: share } satisfies ToWorker);
    }
  }

  /** Each worker commits what it has, and exits. */
  stop(): void {
    for (const { thread } of this.workers) thread.postMessage({ kind: 'stop' } satisfies ToWorker);
  }

  async exited(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.exited));
  }

  private start(): WorkerPool['workers'][number] {
    const { setup, commit, warn, fail } = this.options;
    const thread = new Worker(createRequire(import.meta.url).resolve('#kafka-worker'), { workerData: setup });
    thread.on('error', fail).on('message', (message: FromWorker) => {
      if (message.kind === 'warn') return warn(message.message);
      if (message.kind === 'failed') return fail(new UserError(message.message, message.help));
      commit(message.batches).then(
        (reseek) => thread.postMessage({ kind: 'committed', reseek } satisfies ToWorker),
        (error) => {
          // It is ahead of the table now, so it is told to stop before it is let go on.
          thread.postMessage({ kind: 'stop' } satisfies ToWorker);
          thread.postMessage({ kind: 'committed', reseek: [] } satisfies ToWorker);
          fail(error);
        },
      );
    });
    return { thread, exited: new Promise((resolve) => thread.once('exit', resolve)) };
  }
}
