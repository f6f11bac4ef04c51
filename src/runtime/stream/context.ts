// The options of a run, and the state that its parts share.
import type * as library from '../../model/library.ts';
import type { Source, Table, Plan } from '../../model/plan.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import type { ErasureList } from '../../tables/erasure/list.ts';
import type { Monitor } from './monitor.ts';
import type { RunStore } from './storage-retry.ts';

export const DEFAULT_COMMIT_INTERVAL_MS = 5000;
export const DEFAULT_SESSION_TIMEOUT_MS = 10_000;

export interface RunTable {
  table: Table;
  store: RunStore;
  /** The consumer group that the table's offsets are copied to. */
  lagGroup: string;
  /** Loads what the table lacks and Kafka cannot give it from its sources' archives. */
  readArchives: () => Promise<void>;
}

/** What the parts of the coordinator share. */
export interface RunContext {
  options: RunOptions;
  kafka: KafkaClient;
  sources: Source[];
  tables: RunTable[];
  /** The newest list of erasures that any table's commit has needed. */
  erasures: () => ErasureList;
  monitor: Monitor;
  signal: AbortSignal;
  log: (message: string) => void;
  warn: (message: string) => void;
  /** Stops the run, which then throws the first error that was passed here. */
  fail: (error: unknown) => void;
}

export interface RunOptions extends Omit<library.RunOptions, 'plan'> {
  plan: Plan;
  /** Tables that may begin to read other topics than any that they have read. */
  acceptMoved?: string[] | undefined;
  /** Whether to publish records of which Kafka can no longer tell if they were sent. */
  acceptResend?: boolean | undefined;
  /** The run keeps this up to date, for metrics and the progress line. */
  monitor?: Monitor | undefined;
}
