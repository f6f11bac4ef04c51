// Tries an edit on the newest archived messages for someone who may read the tables and the rejects, but not the archive.
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { readNewest } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey } from '../../model/message.ts';
import { type OffsetSet, offsetSetOf, outside, spanAt } from '../../model/offsets.ts';
import { type EventType, type Plan, type Source, type Table, UNDECLARED } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { hashOfRules, hashOfKind, rulesFor } from '../../model/rules.ts';
import { fileAndLine } from '../../model/span.ts';
import { readMarks } from '../../tables/ledger.ts';
import { storedStreams } from '../../tables/stored-streams.ts';
import { trySupplies } from './diff.ts';
import type { SampleSummary, TableDiff } from './report.ts';
import type { SampleSegment } from './sample.ts';
import type { SourcePair, Versions } from './sources.ts';
import { archiveSupply } from './stored-supply.ts';
import { unstoredRead } from './stored-values.ts';
import type { TableTrial } from './table-trial.ts';
import { Trial } from './trial.ts';

export interface ConfinedDiff {
  samples: SampleSummary[];
  /** `withheld` counts the messages that were not tried, because no table holds their values. */
  tables: (TableDiff & { withheld: number })[];
}

/** Is thrown for an edit whose counts could reveal what no table stores. */
export class RevealingEdit extends UserError {
  constructor(message: string) {
    super(
      `${message}, and counts could reveal it`,
      'try this edit with `eventfold diff`, where the archive can be read',
    );
  }
}

/** Any message may be tried, or else only one whose rows are in one of the named tables. */
type Permit = 'any' | string[];

const withoutPlaces = (key: string, value: unknown): unknown =>
  key === 'at' && typeof value === 'object' ? undefined : typeof value === 'bigint' ? `${value}` : value;

/** A declaration is a test of the message too: an ENUM of one symbol rejects every other value. */
function requireSameReading({ name, before, after }: SourcePair): void {
  const readingOf = (source: Source): string => {
    const { format, delimiter, schemas, bare, typeBy, payload, key, keyIsBinary, types } = source;
    const reading = [format, delimiter, schemas, bare, typeBy, payload, key, keyIsBinary, types];
    return JSON.stringify(reading, withoutPlaces);
  };
  if (before && after && readingOf(before) !== readingOf(after))
    throw new RevealingEdit(
      `the edit changes how source ${name} reads a message, which may hold more than is stored`,
    );
}

function permitOf(table: Table, source: SourcePair, type: EventType, deployed: Plan): Permit {
  const rules = rulesFor(table, source.after!.name, type.name);
  const own = source.before!;
  const readers = deployed.tables.filter(({ sources }) => sources.includes(own.name));
  const earlier = readers.find(({ name }) => name === table.name);
  const earlierType = own.types.find(({ name }) => name === type.name);
  if (
    earlier &&
    earlierType &&
    hashOfKind(earlier, own, earlierType, hashOfRules) === hashOfKind(table, source.after!, type, hashOfRules)
  )
    return 'any';
  const unread = unstoredRead(rules, []);
  if (!unread) return 'any';
  const reads = new Map(
    readers.map((each) => [each.name, unstoredRead(rules, rulesFor(each, own.name, type.name))]),
  );
  const holders = [...reads].flatMap(([name, read]) => (read ? [] : name));
  if (holders.length > 0) return holders;
  const { name, at } = reads.get(table.name) ?? unread;
  throw new RevealingEdit(
    `the edit reads ${name} of ${type.name} (${fileAndLine(at)}), which the saved mappings do not store as it is`,
  );
}

/** By stream, the offsets that the table has read and of which nothing was taken away. */
async function heldOffsets(catalog: Catalog, name: string): Promise<Map<string, OffsetSet>> {
  return readNewest(
    () => catalog.load(name),
    async (table) => {
      if (!table) return new Map<string, OffsetSet>();
      const marks = await readMarks(table);
      return new Map(
        (await storedStreams(table)).map(({ stream, offsets }) => {
          const key = streamKey(stream);
          return [key, outside(offsets, offsetSetOf(marks.get(key) ?? []))];
        }),
      );
    },
  );
}

/** `before` is the deployed mappings. Throws a UserError if there is nothing to try. */
export async function confinedDiff(
  catalog: Catalog,
  plans: Versions<Plan>,
  maxEvents: number,
): Promise<ConfinedDiff> {
  const permits = new Map<string, Permit>();
  const permitKey = (table: string, source: SourcePair, type: string | undefined): string =>
    JSON.stringify([table, source.name, type]);
  const held = new Map<string, Map<string, OffsetSet>>();
  const trial = new Trial({ plans, mayTry });

  function mayTry(table: TableTrial, source: SourcePair, all: TableTrial[], segment: SampleSegment): boolean {
    const deployed = all.flatMap(({ before }) => before ?? []);
    const known = deployed.find(({ type }) => type !== undefined)?.type;
    const type = source.before!.types.some(({ name }) => name === known) ? known : UNDECLARED;
    const permit = known === undefined ? [] : (permits.get(permitKey(table.name, source, type)) ?? 'any');
    if (permit === 'any') return true;
    const isShown = deployed.some(({ table: { name }, outcome, isPartial }) => {
      // A reject shows its whole message.
      const shows =
        outcome instanceof Rejection ||
        (permit.includes(name) && typeof outcome === 'number' && outcome > 0 && !isPartial);
      return shows && spanAt(held.get(name)!.get(streamKey(segment.stream)) ?? [], segment.messages.offset);
    });
    if (!isShown) table.withheld++;
    return isShown;
  }

  for (const source of trial.sources.filter(({ before, after }) => before && after)) {
    for (const table of plans.after.tables.filter(({ sources }) => sources.includes(source.after!.name)))
      for (const type of source.after!.types)
        permits.set(permitKey(table.name, source, type.name), permitOf(table, source, type, plans.before));
    requireSameReading(source);
  }
  for (const { name } of plans.before.tables) held.set(name, await heldOffsets(catalog, name));
  const samples = await trySupplies(trial, maxEvents, async (source) =>
    source.before?.archive ? archiveSupply(catalog, { ...source, after: undefined }, NO_REGISTRY) : undefined,
  );
  if (samples.length === 0)
    throw new UserError(
      'there are no stored messages to try',
      'declare ARCHIVE on the source, and load some',
    );
  const tables = trial
    .report()
    .map((table, index) => ({ ...table, withheld: trial.tables[index]!.withheld }));
  return { samples, tables };
}
