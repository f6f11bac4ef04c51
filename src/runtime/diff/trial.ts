// Runs messages through two versions of a project side by side. Only the current message's rows are compared, so memory
// does not grow with the sample.
import { getOrCompute } from '../../base/collections.ts';
import { readsTopic } from '../../compiler/topics.ts';
import { SchemaNeeded } from '../../decode/framing.ts';
import { type Plan, type Source, type Table, UNDECLARED } from '../../model/plan.ts';
import type { RejectReason } from '../../model/rejects.ts';
import { hashOfKind } from '../../model/rules.ts';
import type { WriteTarget } from '../pipeline/open-batch.ts';
import { loadingSchemas } from '../pipeline/step.ts';
import { addPlaces } from './places.ts';
import type { TableDiff } from './report.ts';
import type { SampleSegment } from './sample.ts';
import { Side } from './side.ts';
import { pairSources, type SourcePair, sourcesOf, type Version, type Versions } from './sources.ts';
import { TableTrial } from './table-trial.ts';

const MAX_TYPES = 100_000;

export interface TrialOptions {
  plans: Versions<Plan>;
  /** How many examples to keep of each change. They hold values, so there are none by default. */
  maxExamples?: number | undefined;
  /** Where to write a table's rows, if they are wanted afterwards. */
  targetOf?: ((version: Version, table: Table) => WriteTarget | undefined) | undefined;
  /** Is asked once the older versions have taken a message. If it gives false, the newer one of this table never sees it. */
  mayTry?:
    | ((table: TableTrial, source: SourcePair, all: TableTrial[], segment: SampleSegment) => boolean)
    | undefined;
}

/** Chooses among a segment's messages. It is called with the cursor at each, and may throw SchemaNeeded. */
export type MessageFilter = () => boolean;

/** Takes the step again after loading each schema that it asks for. */
async function afterLoading<T>({ origin }: SampleSegment, error: unknown, step: () => T): Promise<T> {
  if (!(error instanceof SchemaNeeded && 'schemas' in origin)) throw error;
  return loadingSchemas(origin.schemas, step);
}

export class Trial {
  readonly plans: Versions<Plan>;
  readonly sources: SourcePair[];
  readonly tables: TableTrial[];
  /** Whether either version has done anything but reject, and otherwise why the last message was rejected. */
  hasAccepted = false;
  lastReason: RejectReason | undefined;
  readonly #options: TrialOptions;
  readonly #typesMet = new Map<SourcePair, Set<string | undefined>>();

  constructor(options: TrialOptions) {
    const { plans, targetOf, maxExamples = 0 } = options;
    const sideOf = (version: Version, name: string): Side | undefined => {
      const table = plans[version].tables.find((each) => each.name === name);
      return table && new Side(table, targetOf?.(version, table));
    };
    const names = new Set([...plans.after.tables, ...plans.before.tables].map(({ name }) => name));
    this.#options = options;
    this.plans = plans;
    this.sources = pairSources(plans);
    this.tables = [...names].map(
      (name) => new TableTrial(sideOf('before', name), sideOf('after', name), maxExamples),
    );
  }

  tablesOf(source: SourcePair): TableTrial[] {
    const reads = (side: Side | undefined, version: Source | undefined): boolean =>
      version !== undefined && side?.table.sources.includes(version.name) === true;
    return this.tables.filter(
      ({ before, after }) => reads(before, source.before) || reads(after, source.after),
    );
  }

  /** The types that either version declares, and no message has had so far. */
  missingTypes(source: SourcePair): string[] {
    const declared = new Set(sourcesOf(source).flatMap(({ types }) => types.map(({ name }) => name)));
    return [...declared].filter((name) => name !== UNDECLARED && !this.#typesMet.get(source)?.has(name));
  }

  /** Gives how many messages were tried. Tombstones are not among them. */
  async consume(source: SourcePair, segment: SampleSegment, filter?: MessageFilter): Promise<number> {
    const tables = this.tablesOf(source);
    const met = getOrCompute(this.#typesMet, source, () => new Set<string | undefined>());
    for (const { before, after } of tables) {
      before?.begin(segment, readerOf(before, source.before, source.after, segment));
      after?.begin(segment, readerOf(after, source.after, source.before, segment));
    }
    // A file of samples gets older, and must not then hide every change behind `too_old` in both versions.
    const forgivesAge = tables.map(
      ({ before, after }) => !segment.isStored && before?.table.retain?.days === after?.table.retain?.days,
    );
    const { messages: cursor } = segment;
    const { mayTry } = this.#options;
    let count = 0;
    while (cursor.next()) {
      if (cursor.valueStart < 0) continue;
      try {
        if (filter && !filter()) continue;
      } catch (error) {
        if (!(await afterLoading(segment, error, filter!))) continue;
      }
      count++;
      for (let i = 0; i < tables.length; i++) {
        const { before } = tables[i]!;
        if (!before) continue;
        before.enforcesRetention = !forgivesAge[i];
        try {
          before.take();
        } catch (error) {
          await afterLoading(segment, error, () => before.take());
        }
        this.#note(before, met);
      }
      for (let i = 0; i < tables.length; i++) {
        const table = tables[i]!;
        const { before, after } = table;
        table.messages++;
        if (mayTry && !mayTry(table, source, tables, segment)) continue;
        if (after) {
          after.enforcesRetention = !(forgivesAge[i] && before?.wasTooOld);
          try {
            after.take();
          } catch (error) {
            await afterLoading(segment, error, () => after.take());
          }
          this.#note(after, met);
        }
        table.compare(segment);
      }
      for (const { before, after } of tables) {
        if (before?.isFull) await before.batch.spill();
        if (after?.isFull) await after.batch.spill();
      }
    }
    return count;
  }

  report(): TableDiff[] {
    const { plans } = this;
    return this.tables.map((trial) => {
      const { name, messages, before, after, tally } = trial;
      const { changes } = tally;
      if (after)
        addPlaces(changes, before && { table: before.table, sources: plans.before.sources }, {
          table: after.table,
          sources: plans.after.sources,
        });
      const missing = this.sources
        .filter((source) => this.tablesOf(source).includes(trial))
        .flatMap((source) => this.missingTypes(source).map((type) => ({ source, type })));
      const untried = missing.filter(
        ({ source, type }) => hashOf(before, source.before, type) !== hashOf(after, source.after, type),
      );
      return {
        table: name,
        messages,
        ...changes,
        missingTypes: missing.map(({ type }) => type),
        untriedTypes: untried.map(({ type }) => type),
      };
    });
  }

  #note({ outcome, type }: Side, met: Set<string | undefined>): void {
    if (typeof outcome === 'object') this.lastReason = outcome.reason;
    else if (type !== undefined) this.hasAccepted = true;
    // The names of undeclared types come from the messages, so they need a limit.
    if (met.size < MAX_TYPES) met.add(type);
  }
}

/** The source by which this side reads the segment. It has none if only the other version names the topic. */
function readerOf(
  { table }: Side,
  own: Source | undefined,
  other: Source | undefined,
  { origin }: SampleSegment,
): Source | undefined {
  if (!own || !table.sources.includes(own.name)) return undefined;
  return 'topic' in origin && other && readsTopic(other, origin.topic) && !readsTopic(own, origin.topic)
    ? undefined
    : own;
}

function hashOf(side: Side | undefined, source: Source | undefined, typeName: string): string | undefined {
  const type = source?.types.find(({ name }) => name === typeName);
  return side && type && hashOfKind(side.table, source!, type, (path) => JSON.stringify(path));
}
