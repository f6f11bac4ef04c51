// Chooses the offsets that a rebuild reads, and the kinds of message that it takes among them.
import type { IcebergTable } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { type OffsetSet, type OffsetSpan, within } from '../../model/offsets.ts';
import { readMarks } from '../../tables/ledger.ts';
import { isDuplicate } from '../../tables/marks.ts';
import {
  changedKinds,
  type RuleVersion,
  RuleVersions,
  type TableRules,
  versionSpans,
} from '../../tables/rule-versions.ts';
import { type StoredStream, storedStreams } from '../../tables/stored-streams.ts';

/** A filter takes the messages that match it, whichever rules mapped them. */
export interface RebuildFilter {
  sinceMs?: number | undefined;
  untilMs?: number | undefined;
  /** The kinds of the type that was asked for. */
  kinds?: string[] | undefined;
}

export interface Selection {
  rules: TableRules;
  filter: RebuildFilter;
  /** Every message is taken, as for a new schema. */
  takesAll: boolean;
  hasKey: boolean;
}

/** Offsets of one stream that one version of the rules mapped. */
export interface Piece extends OffsetSpan {
  stored: StoredStream;
  /** Undefined for unknown rules. */
  version: RuleVersion | undefined;
  /** Only duplicates are taken here. The row that they lost to may be about to give up its key. */
  onlyDuplicates: boolean;
}

export const hasTimeFilter = ({ sinceMs, untilMs }: RebuildFilter): boolean =>
  sinceMs !== undefined || untilMs !== undefined;

export const isFiltered = (filter: RebuildFilter): boolean =>
  hasTimeFilter(filter) || filter.kinds !== undefined;

export function isWithinTimes(
  { sinceMs = -Infinity, untilMs = Infinity }: RebuildFilter,
  timeMs: number,
): boolean {
  return timeMs >= sinceMs && timeMs < untilMs;
}

/** The kinds whose messages stay as they are, among those that the version mapped. */
export function keptKinds(
  { rules, filter, takesAll }: Selection,
  version: RuleVersion | undefined,
): string[] {
  if (takesAll) return [];
  if (filter.kinds) return Object.keys(rules.hashes).filter((kind) => !filter.kinds!.includes(kind));
  if (!version || isFiltered(filter)) return [];
  const changed = changedKinds(version, rules.hashes).map(([kind]) => kind);
  return version.kinds.map(([kind]) => kind).filter((kind) => !changed.includes(kind));
}

function isWanted({ rules, filter, takesAll }: Selection, version: RuleVersion | undefined): boolean {
  if (takesAll || !version) return true;
  const hasChanged = changedKinds(version, rules.hashes).length > 0;
  if (filter.kinds) return hasChanged || version.kinds.some(([kind]) => filter.kinds!.includes(kind));
  return hasChanged || isFiltered(filter);
}

/** The span from the first of these offsets to the last, if there are any. */
export function hullOf(spans: OffsetSpan[]): OffsetSet {
  return spans.length > 0 ? [{ from: spans[0]!.from, to: spans.at(-1)!.to }] : [];
}

/**
 * The pieces to read, in offset order within each stream. `narrow` gives the part of a stream's offsets that is of
 * interest.
 */
export async function selectPieces(
  table: IcebergTable,
  selection: Selection,
  narrow: (stored: StoredStream) => OffsetSet,
): Promise<Piece[]> {
  const versions = new RuleVersions(table);
  const streams = (await storedStreams(table)).map((stored) => ({ stored, offsets: narrow(stored) }));
  const wanted = streams.map(({ stored, offsets }) => ({ ...stored.stream, offsets }));
  const marks = selection.hasKey ? await readMarks(table, wanted) : undefined;
  return streams.flatMap(({ stored, offsets }) => {
    const duplicates = marks?.get(streamKey(stored.stream))?.filter(isDuplicate) ?? [];
    return within(versionSpans(stored, versions), offsets).flatMap((span): Piece[] => {
      if (isWanted(selection, span.version)) return [{ ...span, stored, onlyDuplicates: false }];
      return hullOf(within(duplicates, [span])).map((hull) => ({
        ...span,
        ...hull,
        stored,
        onlyDuplicates: true,
      }));
    });
  });
}
