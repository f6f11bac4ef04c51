// Counts the messages that other rules than today's have mapped, from a table's metadata alone.
import { sum } from '../base/collections.ts';
import type { IcebergTable } from '../iceberg/table.ts';
import { streamKey } from '../model/message.ts';
import { type OffsetSpan, outside, sizeOf, within } from '../model/offsets.ts';
import { readMarks } from './ledger.ts';
import { isGone } from './marks.ts';
import {
  changedKinds,
  type RuleVersion,
  RuleVersions,
  type TableRules,
  versionSpans,
} from './rule-versions.ts';
import type { Counts } from './counts.ts';
import type { StoredStream } from './stored-streams.ts';

export interface OtherRules {
  messages: number;
  /** False if `messages` is only an upper limit, as when some have since been erased and their types are not known. */
  isExact: boolean;
}

/** The messages to which rules matter. */
export function liveCount({ mapped, rejected, ignored, duplicates = 0 }: Counts): number {
  return mapped + sum(Object.values(rejected), Number) + ignored + duplicates;
}

const countOf = (kinds: RuleVersion['kinds']): number => sum(kinds, ([, , messages]) => messages);

/** Messages that a rebuild has recorded as out of reach are left out. */
export async function countOtherRules(
  table: IcebergTable,
  streams: StoredStream[],
  rules: TableRules,
): Promise<OtherRules> {
  const versions = new RuleVersions(table);
  const isOther = ({ version }: { version: RuleVersion | undefined }): boolean =>
    !version || changedKinds(version, rules.hashes).length > 0;
  const stale = streams
    .map((stored) => {
      const spans = versionSpans(stored, versions).filter(isOther);
      return {
        stored,
        spans: spans.flatMap((span) =>
          span.version ? span : outside([span], stored.progress.unreached ?? []),
        ),
      };
    })
    .filter(({ spans }) => spans.length > 0);
  if (stale.length === 0) return { messages: 0, isExact: true };
  const marks = await readMarks(
    table,
    stale.map(({ stored, spans }) => ({ ...stored.stream, offsets: spans })),
  );

  const total: OtherRules = { messages: 0, isExact: true };
  const sizes = new Map<RuleVersion, { left: number; gone: number }>();
  for (const { stored, spans } of stale) {
    const gone = marks.get(streamKey(stored.stream))?.filter(isGone) ?? [];
    const leftIn = (offsets: OffsetSpan[]): number => sizeOf(outside(offsets, gone));
    const unknown = leftIn(spans.filter(({ version }) => !version));
    const live = liveCount(stored.progress.counts);
    const all = leftIn(stored.offsets);
    total.messages += Math.min(unknown, live);
    // An offset need not hold a message to which rules matter.
    if (unknown > 0 && unknown < all && live < all) total.isExact = false;
    for (const span of spans) {
      if (!span.version) continue;
      const size = sizes.get(span.version) ?? { left: 0, gone: 0 };
      sizes.set(span.version, {
        left: size.left + leftIn([span]),
        gone: size.gone + sizeOf(within(gone, [span])),
      });
    }
  }
  for (const [version, { left, gone }] of sizes) {
    const changed = countOf(changedKinds(version, rules.hashes));
    total.messages += Math.min(changed, left);
    if (changed > 0 && (gone > 0 || countOf(version.kinds) > left)) total.isExact = false;
  }
  return total;
}
