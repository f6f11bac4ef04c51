// How far a table has read each Kafka partition and file, and the check that a batch begins exactly there.
import type { IcebergTable } from '../iceberg/table.ts';
import { type Position, streamKey } from '../model/message.ts';
import type { RejectReason } from '../model/rejects.ts';
import { jsonProperty, PROPERTY } from './format.ts';
import { MISSING_ROWS, type StreamMarks } from './marks.ts';
import { unpackPartitions } from './packed-partitions.ts';
import type { RuleRecorder } from './rule-versions.ts';
import type { Counts } from './counts.ts';
import type { Advance, FileProgress, KindCounts, NewestRows, PartitionProgress } from './store.ts';

const MAX_NEWEST_ROWS = 4;

export function partitionsOf(table: IcebergTable): PartitionProgress[] {
  return unpackPartitions(jsonProperty(table, PROPERTY.partitions, []));
}

/** The counts that are left out while they are 0, since most tables never have them. */
const RARE_COUNTS = ['duplicates', 'erased', 'expired', 'removed', ...MISSING_ROWS] as const;

export function noCounts(): Counts {
  return { rows: 0, mapped: 0, rejected: {}, ignored: 0, tombstones: 0 };
}

/** Whether one of the tables has read the stream from `from` up to the position, with no gap. */
export function haveRead(tables: IcebergTable[], from: number, { stream, offset: to }: Position): boolean {
  return tables
    .flatMap(partitionsOf)
    .some(
      ({ topicId, partition, firstOffset, nextOffset, gaps = [] }) =>
        topicId === stream.id &&
        partition === stream.partition &&
        firstOffset <= from &&
        nextOffset >= to &&
        !gaps.some((gap) => gap.from < to && gap.to > from),
    );
}

export function addCounts(before: Counts | undefined, more: Counts): Counts {
  const rejected = { ...before?.rejected };
  for (const [reason, count] of Object.entries(more.rejected) as [RejectReason, number][]) {
    rejected[reason] = (rejected[reason] ?? 0) + count;
    if (rejected[reason] === 0) delete rejected[reason];
  }
  const total = (name: Exclude<keyof Counts, 'rejected'>): number =>
    (before?.[name] ?? 0) + (more[name] ?? 0);
  const counts: Counts = {
    rows: total('rows'),
    mapped: total('mapped'),
    rejected,
    ignored: total('ignored'),
    tombstones: total('tombstones'),
  };
  for (const name of RARE_COUNTS) if (total(name) !== 0) counts[name] = total(name);
  return counts;
}

export function totalCounts(streams: { counts: Counts }[]): Counts {
  return streams.reduce((all, { counts }) => addCounts(all, counts), noCounts());
}

export function totalKinds(ranges: { kinds?: KindCounts | undefined }[]): KindCounts {
  const total: KindCounts = {};
  for (const { kinds = {} } of ranges)
    for (const [kind, messages] of Object.entries(kinds)) total[kind] = (total[kind] ?? 0) + messages;
  return total;
}

export const partitionKey = (at: { topicId: string; partition: number }): string =>
  streamKey({ id: at.topicId, partition: at.partition });

/** The partition as it stood before its first message. */
export function startOf({ topicId, topic, partition, firstOffset }: PartitionProgress): PartitionProgress {
  return { topicId, topic, partition, firstOffset, nextOffset: firstOffset, counts: noCounts() };
}

export function streamOf(advance: Advance): { id: string; partition: number } {
  return advance.kind === 'file'
    ? { id: advance.id, partition: 0 }
    : { id: advance.topicId, partition: advance.partition };
}

/** The table's progress, with the batches accepted so far on top. */
export class Progress {
  /** The ingested files that the accepted batches have moved. */
  readonly files = new Map<string, FileProgress>();
  readonly marks: StreamMarks[] = [];
  /** Whether the accepted batches have changed any offset. */
  moved = false;
  readonly #partitions: Map<string, PartitionProgress>;
  readonly #storedFile: (id: string) => FileProgress | undefined;
  readonly #commit: number;
  readonly #rules: RuleRecorder | undefined;

  /** `commit` is the number that the commit of these batches will have. */
  constructor(
    partitions: PartitionProgress[],
    storedFile: (id: string) => FileProgress | undefined,
    commit: number,
    rules?: RuleRecorder,
  ) {
    this.#rules = rules;
    this.#commit = commit;
    this.#partitions = new Map(partitions.map((each) => [partitionKey(each), each]));
    this.#storedFile = storedFile;
  }

  get partitions(): PartitionProgress[] {
    return [...this.#partitions.values()];
  }

  /** Accepts all of a batch's advances, or none if any does not begin where its stream stands. */
  accept(advances: Advance[]): boolean {
    const reached = new Map<string, number>();
    for (const advance of advances) {
      const key = advance.kind === 'file' ? `file ${advance.id}` : partitionKey(advance);
      if ((reached.get(key) ?? this.#position(advance)) !== advance.from) return false;
      reached.set(key, advance.to);
    }
    for (const advance of advances) {
      if (advance.kind === 'file') this.#advanceFile(advance);
      else this.#advancePartition(advance);
      if (advance.marks?.length) this.marks.push({ ...streamOf(advance), marks: advance.marks });
    }
    return true;
  }

  #file(id: string): FileProgress | undefined {
    return this.files.get(id) ?? this.#storedFile(id);
  }

  #position(advance: Advance): number {
    if (advance.kind === 'file') return this.#file(advance.id)?.checkpoints.at(-1)?.records ?? 0;
    // Only an empty advance may choose where an unknown partition begins. A batch that begins past 0 rests on earlier
    // commits, which a table that was restored from a copy may not have.
    const isStart = advance.from === advance.to;
    return this.#partitions.get(partitionKey(advance))?.nextOffset ?? (isStart ? advance.from : 0);
  }

  #advancePartition(advance: Advance & { kind: 'partition' }): void {
    const { topicId, topic, partition, from, to, counts, isGap, leaderEpoch } = advance;
    const before = this.#partitions.get(partitionKey(advance));
    if (before && from === to) return;
    this.moved = true;
    this.#partitions.set(partitionKey(advance), {
      ...(before ?? { topicId, topic, partition, firstOffset: from }),
      nextOffset: to,
      leaderEpoch,
      ...(isGap && { gaps: [...(before?.gaps ?? []), { from, to }] }),
      ...this.#rules?.record(before, advance),
      counts: addCounts(before?.counts, counts),
    });
  }

  #advanceFile(advance: Advance & { kind: 'file' }): void {
    const { id, head, name, hash, from, to, counts } = advance;
    if (from === to) return;
    const before = this.#file(id);
    this.moved = true;
    this.files.set(id, {
      ...(before?.checkpoints.length ? before : { id, head, name }),
      checkpoints: [...(before?.checkpoints ?? []), { records: to, hash, commit: this.#commit }],
      ...this.#rules?.record(before, advance),
      counts: addCounts(before?.counts, counts),
    });
  }
}

/** A few of the ranges from which a commit made rows. A rollback takes away all of them, and a delete seldom does. */
export function newestRowsOf(advances: Advance[]): NewestRows[] {
  return advances
    .filter(({ counts }) => counts.rows > 0)
    .slice(0, MAX_NEWEST_ROWS)
    .map((advance) => ({ ...streamOf(advance), from: advance.from, to: advance.to }));
}

export function commitsOf(table: IcebergTable): number {
  return jsonProperty(table, PROPERTY.commits, 0);
}
