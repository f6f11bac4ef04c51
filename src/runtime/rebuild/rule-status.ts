// What is left for a rebuild to do in a table, as `status` and the server show it. No data file is read.
import { applyUpdates } from '../../iceberg/spec/updates.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan } from '../../model/plan.ts';
import { asDefined, evolutionOf } from '../../tables/evolve.ts';
import { isOnFlink } from '../../tables/format.ts';
import { readMarks } from '../../tables/ledger.ts';
import { isGone } from '../../tables/marks.ts';
import { definitionOf } from '../../tables/open.ts';
import { countOtherRules, liveCount, type OtherRules } from '../../tables/other-rules.ts';
import { totalCounts } from '../../tables/progress.ts';
import { replacingDifferences } from '../../tables/replacement.ts';
import { rulesOf } from '../../tables/rule-versions.ts';
import { type StoredStream, storedStreams } from '../../tables/stored-streams.ts';
import { streamKey } from '../../model/message.ts';
import { outside } from '../../model/offsets.ts';
import type { OriginRange } from './findings.ts';

export interface RuleStatus {
  /** The messages that other rules than the project's have mapped. Null unless the project has a table that could be rebuilt. */
  otherRules: OtherRules | null;
  /** The messages that a rebuild has looked for, and that cannot be read again. */
  unreached: OriginRange[];
}

async function otherRulesOf(
  stored: IcebergTable,
  streams: StoredStream[],
  plan: Plan | undefined,
): Promise<OtherRules | null> {
  const table = plan?.tables.find(({ name }) => name === stored.name);
  if (!plan || !table || isOnFlink(stored)) return null;
  const definition = definitionOf(table);
  if (replacingDifferences(stored, definition))
    return { messages: liveCount(totalCounts(streams.map(({ progress }) => progress))), isExact: true };
  let metadata;
  try {
    // Rules go by field id, so a renamed column must have its new name first.
    metadata = applyUpdates(stored.metadata, evolutionOf(stored, definition))!;
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
  const rules = rulesOf(table, plan.sources, asDefined({ ...stored, metadata }, definition));
  return countOtherRules(stored, streams, rules);
}

/** What has expired since, or was erased, is no longer missed. */
async function unreachedOf(stored: IcebergTable, streams: StoredStream[]): Promise<OriginRange[]> {
  const lacking = streams.flatMap(({ kind, stream, progress: { unreached } }) =>
    unreached?.length ? { kind, ...stream, offsets: unreached } : [],
  );
  if (lacking.length === 0) return [];
  const marks = await readMarks(stored, lacking);
  return lacking.flatMap(({ kind, id, name: source, partition, offsets }) => {
    const gone = marks.get(streamKey({ id, partition }))?.filter(isGone) ?? [];
    return offsets.flatMap((span) => {
      const left = outside([span], gone);
      return left.length > 0 ? { kind, source, partition, from: left[0]!.from, to: left.at(-1)!.to } : [];
    });
  });
}

export async function ruleStatusOf(stored: IcebergTable, plan: Plan | undefined): Promise<RuleStatus> {
  const streams = await storedStreams(stored);
  return {
    otherRules: await otherRulesOf(stored, streams, plan),
    unreached: await unreachedOf(stored, streams),
  };
}
