// Works out which rules a rebuilt range counts as mapped by.
import { type OffsetSet, offsetSetOf, type OffsetSpan, outside } from '../../model/offsets.ts';
import type { RuleHashes } from '../../model/rules.ts';
import { type RuleVersion, type RuleVersions, withRuleSpans } from '../../tables/rule-versions.ts';
import type { KindCounts, RuleSpan, StreamProgress } from '../../tables/store.ts';
import type { MappedChunk, MappedRange } from './map-chunk.ts';
import type { Selection } from './selection.ts';
import { offsetAt, slotsOf, STATE } from './slots.ts';
import { coarsened } from './unreached.ts';

/** Offsets that leave a version of the rules. */
export interface Relabel extends OffsetSpan {
  version: number | undefined;
  counts: KindCounts;
  /** Undefined where rebuilt messages and others are mixed, so that the rules become unknown. */
  hashes: RuleHashes | undefined;
  /** The only kinds that were mapped again, after a filter by type. */
  newer: string[] | undefined;
}

/** With more runs than this, the short ones are not told apart. */
const MAX_RUNS = 8;

/** After a filter by type, the other types are still as the version mapped them. */
function hashesAfter({ rules, filter }: Selection, version: RuleVersion | undefined): RuleHashes {
  if (!filter.kinds) return rules.hashes;
  const hashes: RuleHashes = {};
  for (const [kind, hash] of version?.kinds ?? []) hashes[kind] = kind in hashes ? '' : hash;
  for (const kind of filter.kinds) hashes[kind] = rules.hashes[kind]!;
  return hashes;
}

function countKinds({ kindIndexes, kinds }: MappedChunk, [start, end]: [number, number]): KindCounts {
  const byIndex = new Float64Array(kinds.length);
  for (let slot = start; slot < end; slot++) byIndex[kindIndexes[slot]!]!++;
  const counts: KindCounts = {};
  for (const [index, { kind }] of kinds.entries())
    if (index > 0 && byIndex[index]! > 0) counts[kind] = (counts[kind] ?? 0) + byIndex[index]!;
  return counts;
}

/** The runs of messages that the filter has passed over, or has not. An offset with no message joins its neighbours. */
function* runsOf(
  { states }: MappedChunk,
  range: MappedRange,
  span: OffsetSpan,
): Generator<OffsetSpan & { isLeft: boolean }> {
  const [start, end] = slotsOf(range, span);
  let { from } = span;
  let isLeft: boolean | undefined;
  for (let slot = start; slot < end; slot++) {
    const state = states[slot]!;
    if (state <= STATE.closed) continue;
    const isSlotLeft = state < STATE.kept;
    if (isLeft === !isSlotLeft) {
      yield { from, to: offsetAt(range, slot), isLeft };
      from = offsetAt(range, slot);
    }
    isLeft = isSlotLeft;
  }
  yield { from, to: span.to, isLeft: isLeft ?? false };
}

export function relabelsOf(
  chunk: MappedChunk,
  range: MappedRange,
  { version, ...span }: OffsetSpan & { version: RuleVersion | undefined },
  selection: Selection,
): Relabel[] {
  const hashes = hashesAfter(selection, version);
  const relabel = ({ from, to }: OffsetSpan, after?: RuleHashes): Relabel => {
    return {
      from,
      to,
      version: version?.id,
      counts: countKinds(chunk, slotsOf(range, { from, to })),
      hashes: after,
      newer: selection.filter.kinds,
    };
  };
  const isLong = ({ from, to }: OffsetSpan): boolean => (to - from) * MAX_RUNS >= span.to - span.from;
  let runs = [];
  let count = 0;
  for (const run of runsOf(chunk, range, span)) if (++count <= MAX_RUNS || isLong(run)) runs.push(run);
  // Where the version has these hashes already, nothing is mixed, and the messages that were left are right too.
  if (count > 1 && version?.kinds.every(([kind, hash]) => hashes[kind] === hash)) return [];
  if (count > MAX_RUNS) runs = runs.filter(isLong);
  return [
    ...runs.filter(({ isLeft }) => !isLeft).map((run) => relabel(run, hashes)),
    ...outside([span], runs).map((mixed) => relabel(mixed)),
  ];
}

export interface StreamLabels {
  relabels: Relabel[];
  /** Offsets whose rules become unknown, whatever `relabels` says. */
  unknown: OffsetSet;
  /** The offsets that the rebuild has looked for, and those of them that cannot be read again. */
  sought: OffsetSet;
  unreached: OffsetSet;
}

export const noLabels = (): StreamLabels => ({ relabels: [], unknown: [], sought: [], unreached: [] });

/** Moves the messages between the versions, and gives the stream's part of the record. */
export function applyLabels(
  versions: RuleVersions,
  stream: StreamProgress,
  { relabels, unknown, sought, unreached }: StreamLabels,
): Pick<StreamProgress, 'rules' | 'unreached'> {
  const spans: RuleSpan[] = [];
  for (const { from, to, version, counts, hashes, newer } of relabels) {
    versions.takeBack(version, counts);
    if (hashes) spans.push({ from, to, version: versions.add(hashes, counts, newer) });
  }
  const cleared = offsetSetOf([...unknown, ...unreached]);
  const staying = outside(stream.rules ?? [], offsetSetOf([...relabels, ...cleared]));
  const rules = withRuleSpans(
    staying,
    outside(
      spans.sort((a, b) => a.from - b.from),
      cleared,
    ),
  );
  const lacking = coarsened(offsetSetOf([...outside(stream.unreached ?? [], sought), ...unreached]));
  return { rules, unreached: lacking.length > 0 ? lacking : undefined };
}
