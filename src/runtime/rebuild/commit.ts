// Commits a settlement as one correction.
import { isDeepStrictEqual } from 'node:util';
import type { IcebergTable } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { type OffsetSet, outside } from '../../model/offsets.ts';
import { describeFiles } from '../../tables/actions/action.ts';
import { commitCorrection, type Correction, type StreamChange } from '../../tables/actions/correct.ts';
import type { Rewrite } from '../../tables/actions/rewrite.ts';
import { requireFieldsOf } from '../../tables/dropped-fields.ts';
import { readMarks } from '../../tables/ledger.ts';
import { isDuplicate } from '../../tables/marks.ts';
import { commitsOf, noCounts } from '../../tables/progress.ts';
import { nextGeneration, requireGenerationOf } from '../../tables/replacement.ts';
import { RuleVersions } from '../../tables/rule-versions.ts';
import type { StreamProgress } from '../../tables/store.ts';
import { type StoredStream, storedStreams } from '../../tables/stored-streams.ts';
import type { Side, TablePair } from '../../tables/table-pair.ts';
import { applying } from '../../tables/unique/losses.ts';
import type { Chunk } from './chunks.ts';
import { applyLabels, noLabels } from './relabel.ts';
import { hullOf, type Selection } from './selection.ts';
import type { Settlement } from './settle.ts';
import type { RebuildTarget } from './target.ts';

export interface CommitOptions {
  pair: TablePair;
  target: RebuildTarget;
  selection: Selection;
  /** The offsets that the rebuild has planned for. */
  planned: Chunk;
}

/** After `in doubt` the table may or may not name the files. After `overtaken` it has messages that were not planned for. */
export type RebuildOutcome = 'committed' | 'fenced' | 'overtaken' | 'in doubt';

/**
 * A duplicate that arrived during the rebuild may have lost to a row that now gives up its key. Its rules become
 * unknown, so that the next rebuild looks at it.
 */
async function lateDuplicates(
  newest: IcebergTable,
  late: (StoredStream & { offsets: OffsetSet })[],
): Promise<Map<string, OffsetSet>> {
  const marks = await readMarks(
    newest,
    late.map(({ stream, offsets }) => ({ ...stream, offsets })),
  );
  return new Map([...marks].map(([key, spans]) => [key, hullOf(spans.filter(isDuplicate))]));
}

/** The settlement's files must have been resolved. Those that it has written are deleted unless they are committed. */
export async function commitSettlement(
  settlement: Settlement,
  options: CommitOptions,
): Promise<RebuildOutcome> {
  const { pair, target, selection, planned } = options;
  const { basis, chunks, comparison } = settlement;
  const checked = settlement.checked!;
  const staged = { main: checked.files, rejects: chunks.flatMap(({ files }) => files.rejects) };
  let outcome: RebuildOutcome = 'fenced';
  const amendments = new Map<string, Partial<StreamProgress>>();

  const withLosses = applying(checked.losses);
  const changed = [...basis.streams].filter(
    ([key, { kind }]) => kind === 'partition' || comparison.streams.has(key),
  );
  const streams = changed.map(([key, { stream, progress }]): StreamChange => {
    const { change = noCounts(), marks = [] } = comparison.streams.get(key) ?? {};
    const after = withLosses(stream, { counts: change, marks });
    // A rewind may have given up messages that an archive still has, and they are counted nowhere.
    after.counts.ignored = Math.max(after.counts.ignored, -progress.counts.ignored);
    return { ...stream, change: after.counts, marks: after.marks, amend: () => amendments.get(key) ?? {} };
  });

  const more: Correction['more'] = async (newest) => {
    if (!target.newSchema) {
      requireGenerationOf(target.tables.main, newest);
      requireFieldsOf(target.tables.main, newest);
    }
    const stored = await storedStreams(newest);
    const late = stored
      .map((each) => ({ ...each, offsets: outside(each.offsets, planned.get(streamKey(each.stream)) ?? []) }))
      .filter(({ offsets }) => offsets.length > 0);
    if (target.newSchema) {
      if (late.length > 0) return void (outcome = 'overtaken');
      // No file of the old schema may stay, whoever has added it.
      if ((await pair.live.main.of(newest)).length !== basis.main.files.length) return undefined;
    }
    if (!(await pair.mayCommit(newest, [...staged.main, ...staged.rejects]))) return undefined;
    const { losses, properties } = await settlement.checkKeys(newest);
    if (!isDeepStrictEqual(losses, checked.losses)) return undefined;

    const unknown = selection.hasKey ? await lateDuplicates(newest, late) : undefined;
    const versions = new RuleVersions(newest);
    for (const { stream, progress } of stored) {
      const key = streamKey(stream);
      const labels = comparison.streams.get(key);
      if (!labels && !unknown?.has(key)) continue;
      const rebuilt = chunks.flatMap(({ offsets }) => offsets.get(key) ?? []);
      amendments.set(key, {
        ...applyLabels(versions, progress, { ...noLabels(), ...labels, unknown: unknown?.get(key) ?? [] }),
        // A rewind knows a replay by its first row, which the rebuild may take away.
        replays: progress.replays?.filter(
          ({ from }) => !rebuilt.some((span) => span.from <= from && from < span.to),
        ),
        rebuiltAt: commitsOf(newest) + 1,
      });
    }
    versions.keepOnly(
      stored.flatMap(({ stream, progress }) => (amendments.get(streamKey(stream)) ?? progress).rules ?? []),
    );
    versions.makeNewest(target.rules);
    return {
      properties: { ...properties, ...versions.properties, ...(target.newSchema && nextGeneration(newest)) },
      updates: target.newSchema ? target.updatesFor(newest, 'main') : [],
    };
  };

  const rewriteOf = (side: Side): Rewrite => {
    const table = target.tables[side];
    const specId = table.metadata['default-spec-id'];
    return {
      ...settlement.rewrites![side],
      staged: describeFiles(table, staged[side]).map((file) => ({ ...file, specId })),
    };
  };
  await commitCorrection(pair, {
    basis: basis.main.table,
    main: rewriteOf('main'),
    rejects: rewriteOf('rejects'),
    streams,
    records: { topic: target.topic, files: chunks.flatMap(({ records }) => records), checked },
    more,
    onResult({ committed, inDoubt }) {
      if (committed) outcome = 'committed';
      else if (inDoubt) outcome = 'in doubt';
    },
  });
  return outcome;
}
