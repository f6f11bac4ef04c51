import { sum } from '../../base/collections.ts';
import type { DecodedEvent } from '../../decode/format.ts';
import { type Flow, flowsInto } from '../../model/lineage/flows.ts';
import { watchedColumns } from '../../model/lineage/watched.ts';
import type { EventType, Source, Table } from '../../model/plan.ts';
import { kindOfMessage } from '../../model/rules.ts';
import type { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import type { ColumnBuffer } from '../../parquet/buffers/column.ts';
import type { FillCount } from '../../tables/fill-counts.ts';

interface Watch {
  /** The structs on the way to the column, outermost first. */
  parents: ColumnBuffer[];
  column: ColumnBuffer;
  count: Omit<FillCount, 'sinceMs'>;
}

/** Undefined where the struct around the column is NULL, which says nothing about the column. */
function isFilled({ parents, column }: Watch, row: number): boolean | undefined {
  for (let i = 0; i < parents.length; i++) {
    if (!parents[i]!.isValid(row)) return undefined;
    row = parents[i]!.memberAt(row);
  }
  return column.isValid(row);
}

/** Counts which nullable columns one source's events have filled since a table's last commit. */
export class FillCounter {
  readonly #batch: ColumnBatch;
  readonly #flows: Map<string, Flow>;
  /** By the type's full name, which all undeclared types share. */
  readonly #watches = new Map<string, Watch[]>();

  constructor(source: Source, table: Table, batch: ColumnBatch) {
    this.#batch = batch;
    this.#flows = new Map(flowsInto(table, { sources: [source] }).map((flow) => [flow.type.fullName, flow]));
  }

  /** Counts the events that made the batch's last rows, unless a screen has taken some of those out. */
  noteEach(events: readonly DecodedEvent[], rowCount: number): void {
    if (sum(events, (event) => event.rowCount) !== rowCount) return;
    let end = this.#batch.rowCount - rowCount;
    for (const event of events)
      if (event.rowCount > 0) this.note(event.type!, event.rowCount, (end += event.rowCount));
  }

  /** Counts the event that made the rows before `end`. It fills a column if any of those rows does. */
  note({ fullName }: EventType, rowCount: number, end = this.#batch.rowCount): void {
    const watches = this.#watches.get(fullName) ?? this.#watch(fullName);
    for (let i = 0; i < watches.length; i++) {
      const watch = watches[i]!;
      let filled: boolean | undefined;
      for (let row = end - rowCount; row < end && !filled; row++) filled = isFilled(watch, row) ?? filled;
      const { count } = watch;
      if (filled) {
        count.filled++;
        count.emptyBefore += count.emptySince;
        count.emptySince = 0;
      } else if (filled === false) count.emptySince++;
    }
  }

  /** Gives the counts, and resets them. */
  take(): FillCount[] {
    const sinceMs = Date.now();
    return [...this.#watches.values()].flat().flatMap(({ count }) => {
      const taken = { ...count, sinceMs };
      count.filled = count.emptyBefore = count.emptySince = 0;
      return taken.filled + taken.emptySince > 0 ? taken : [];
    });
  }

  #watch(fullName: string): Watch[] {
    const flow = this.#flows.get(fullName);
    const watches = (flow ? watchedColumns(flow) : []).map(({ path, inputs }): Watch => {
      const parents = [this.#batch.column(path[0]!)];
      for (const name of path.slice(1))
        parents.push(parents.at(-1)!.children.find((child) => child.name === name)!);
      const kind = kindOfMessage(flow!.source.name, flow!.type);
      const count = { kind, path, inputs, filled: 0, emptyBefore: 0, emptySince: 0 };
      return { column: parents.pop()!, parents, count };
    });
    this.#watches.set(fullName, watches);
    return watches;
  }
}
