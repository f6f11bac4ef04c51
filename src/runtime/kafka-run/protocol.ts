// What the coordinator, on the main thread, and its workers say to each other.
import type { Source } from '../../model/plan.ts';
import type { Target } from '../open-batch.ts';
import type { SealedBatch } from '../pipeline.ts';
import type { Stream } from '../sources/message.ts';

export interface WorkerSetup {
  sources: Source[];
  targets: Target[];
  brokers: string[];
  registry: string | undefined;
  commitIntervalMs: number;
}

/** Where a table stands in a partition, and through which source it reads it. */
export interface Place {
  stream: Stream;
  source: string;
  table: string;
  offset: number;
}

export type ToWorker =
  /** With `until`, the worker ends once it has read each place up to that offset. */
  | { kind: 'assign'; places: (Place & { until: number | undefined })[] }
  /** The places of the tables that were fenced, to read again from. */
  | { kind: 'committed'; reseek: Place[] }
  | { kind: 'stop' };

export type FromWorker =
  | { kind: 'commit'; batches: SealedBatch[] }
  | { kind: 'warn'; message: string }
  /** A UserError, whose class would not survive the crossing. */
  | { kind: 'failed'; message: string; help: string | undefined };
