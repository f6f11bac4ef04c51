// The batches and the progress that the runtime and a table exchange. They are plain data, so they can cross to workers.
import type { OffsetSpan } from '../model/offsets.ts';
import type { WrittenFile } from '../parquet/file-writer.ts';
import type { Counts } from './counts.ts';
import type { FillCount } from './fill-counts.ts';
import type { MarkedSpan } from './marks.ts';
import type { Undeclared } from './undeclared.ts';

/** Says that the messages of a stream below `offset` are no newer than `timeMs`. */
export interface PrefixAge {
  offset: number;
  timeMs: number;
}

/** How many messages there are of each kind, by `kindOfMessage`. */
export type KindCounts = Record<string, number>;

/** Offsets that one version of the rules has mapped. */
export interface RuleSpan extends OffsetSpan {
  version: number;
}

/** What a table keeps of a partition and of an ingested file alike. */
export interface StreamProgress {
  /** For each of the last replay commits, the offsets among which it made rows. A range's first offset has a row. */
  replays?: OffsetSpan[] | undefined;
  /** Prefixes that expiry has reached, and that are closed once they are past the period. The oldest comes first. */
  ages?: PrefixAge[] | undefined;
  /** Below this offset, a mark of `expired` covers whatever is not stored, however it was counted. */
  closedTo?: number | undefined;
  /** How many marks exceed the counts, because the rows that another tool deleted could not be told from others. */
  overmarked?: { removed: number; removedRows: number } | undefined;
  /** Which rules mapped which offsets. Those of any other offset are not known. */
  rules?: RuleSpan[] | undefined;
  /** Offsets that a rebuild has looked for, and that cannot be read again. */
  unreached?: OffsetSpan[] | undefined;
  /** The table's count of commits when the stream was last rebuilt, by which a rewind knows if that was undone. */
  rebuiltAt?: number | undefined;
  counts: Counts;
}

/** Offsets from which a commit made rows. `id` is a topic's id or a file's identity. */
export interface NewestRows extends OffsetSpan {
  id: string;
  partition: number;
}

export interface PartitionProgress extends StreamProgress {
  topicId: string;
  topic: string;
  partition: number;
  firstOffset: number;
  nextOffset: number;
  /**
   * The leader epoch of the record batch that holds the offset before `nextOffset`, by which Kafka can tell whether
   * its log is still the one that was read. Absent after a start or a gap, and in progress written as format 1.
   */
  leaderEpoch?: number | undefined;
  /** Offsets from `from` up to `to` that expired unread, and were accepted as lost. The counts leave them out. */
  gaps?: OffsetSpan[] | undefined;
}

export interface FileProgress extends StreamProgress {
  id: string;
  /** A hash of the source, the given type and the first record. Files that begin alike share it. */
  head: string;
  name: string;
  /**
   * One for each commit that advanced the file: how many records were read, their running hash, and the table's count
   * of commits (absent in format 1). A file that a rewind has taken back to its start has none.
   */
  checkpoints: { records: number; hash: string; commit?: number }[];
}

/**
 * Moves a partition or a file from offset `from` to `to`, and is fenced unless the table stands at `from`. A stream
 * that the table has never seen stands at 0, and `from` = `to` records that a partition starts elsewhere.
 */
export type Advance = {
  from: number;
  to: number;
  counts: Counts;
  marks?: MarkedSpan[];
  kinds?: KindCounts;
} & (
  | {
      kind: 'partition';
      topicId: string;
      topic: string;
      partition: number;
      isGap?: boolean;
      /** The leader epoch of the record batch that holds the offset before `to`. */
      leaderEpoch?: number | undefined;
    }
  | { kind: 'file'; id: string; head: string; name: string; hash: string }
);

/** A batch commits whole or not at all. Its advances keep its files from being added twice. */
export interface Batch {
  advances: Advance[];
  files: WrittenFile[];
  rejectFiles: WrittenFile[];
  undeclared?: Undeclared[];
  fills?: FillCount[];
}

/** After `fenced`, read the progress again and go on from there. */
export type CommitOutcome = 'committed' | 'fenced';
