// What `status --format json` prints. Scripts depend on it: add to it, and change nothing.
import type { KafkaAccess } from '../../model/access.ts';
import type { Plan } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import type { Keeper } from '../../tables/erasure/remains.ts';
import type { EventCounts } from '../pipeline/count-report.ts';
import type { RuleStatus } from '../rebuild/rule-status.ts';
import type { StoppedColumn } from './stopped-columns.ts';

export interface StatusOptions {
  warehouse: Warehouse;
  /** Given a plan, the types and fields that it declares are not listed as new. */
  plan?: Plan | undefined;
  /** The lag is known only if brokers are given. */
  brokers?: string[] | undefined;
  kafkaAccess?: KafkaAccess | undefined;
  group?: string | undefined;
}

export interface Status {
  tables: TableStatus[];
  /** The `run` processes that Kafka knows of. */
  group: { name: string; processes: Process[] } | null;
  /** Tables that could not be read, and so are missing from `tables`. */
  unreadable: { name: string; error: string; help: string | undefined }[];
  /** Anything else that could not be checked. */
  warnings: string[];
}

/** Times are ISO 8601. Null means that a value is not known. */
export interface TableStatus extends RuleStatus {
  name: string;
  /** The source whose archive this is. Its `mapped` events are the messages that it holds, one in each row. */
  archiveOf: string | null;
  runtime: 'eventfold' | 'flink';
  rows: number;
  files: number;
  bytes: number;
  /** The period of RETAIN, or of an archive, and the column that it goes by. */
  retain: { days: number; column: string } | null;
  lastCommitAt: string | null;
  /** The newest Kafka timestamp among the rows. */
  newestEventAt: string | null;
  lag: number | null;
  /** The consumer group that `run` copies its offsets to, for dashboards. Null if `run` does not feed it. */
  lagGroup: string | null;
  /** Both rates are over the last minute. Events are counted by Kafka offsets, so files' records are left out. */
  eventsPerSecond: number;
  rowsPerSecond: number;
  /** What became of every message that the table has read. */
  events: EventCounts;
  /** Rows from before the table got its UNIQUE key that repeat the key of another. `rebuild` removes them. */
  storedDuplicates: number;
  openRejects: number;
  /** Null unless the table is published, or has records left to send. `lag` counts those that wait. */
  publishing: { topic: string | null; sent: number; lag: number } | null;
  ingestedFiles: number;
  partitions: PartitionStatus[];
  newTypes: { source: string; type: string; count: number; lastSeenAt: string }[];
  newFields: { source: string; type: string; field: string; count: number; lastSeenAt: string }[];
  stoppedColumns: StoppedColumn[];
  /** What keeps files that may hold erased values. It is empty once they are all gone. */
  erasedValues: Keeper[];
  /** What would stop `run`. */
  problems: string[];
}

export interface PartitionStatus {
  topic: string;
  topicId: string;
  partition: number;
  /** Null for a partition that the table has not read yet. */
  nextOffset: number | null;
  endOffset: number | null;
  lag: number | null;
  /** The accepted gaps, each from `from` up to but not including `to`. */
  gaps: { from: number; to: number }[];
}

interface Process {
  clientId: string;
  host: string;
  partitions: { topic: string; partition: number }[];
}
