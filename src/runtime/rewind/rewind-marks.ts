// What a rewind does to one stream's marks. A rollback leaves the ledger as it is, so that may mark messages which are to
// be read again, and messages whose rows or rejects have come back.
import type { Stream } from '../../model/message.ts';
import { type OffsetSet, type OffsetSpan, outside, within } from '../../model/offsets.ts';
import { countMark, type MarkedSpan, overlay, MARKED_COUNTS } from '../../tables/marks.ts';
import { noCounts } from '../../tables/progress.ts';
import type { Counts } from '../../tables/counts.ts';
import { messageCount } from '../pipeline/tally.ts';
import type { Survey } from './survey.ts';

export interface SurveyedMarks {
  all: MarkedSpan[];
  /** The messages that are marked as having no row or reject, and have none. */
  skipped: OffsetSet;
  /** Those that are marked so, and have one again. */
  returned: MarkedSpan[];
}

export async function surveyMarks(survey: Survey, stream: Stream, all: MarkedSpan[]): Promise<SurveyedMarks> {
  const skips = all.filter(({ mark }) => typeof mark === 'string');
  if (skips.length === 0) return { all, skipped: [], returned: [] };
  const holes = await survey.holes(stream, { from: skips[0]!.from, to: skips.at(-1)!.to });
  return { all, skipped: within(skips, holes), returned: outside(skips, holes) };
}

/**
 * Gives the marks to take away, and `held` with the counts of those that stay. `held` counts the rows and rejects among
 * the offsets that are read up to the cut, of which there are `offsetCount`.
 */
export function marksAtCut(
  { all, returned }: SurveyedMarks,
  committed: Counts,
  held: Counts,
  { cut, offsetCount }: { cut: number; offsetCount: number },
): { held: Counts; marks: MarkedSpan[] } {
  const reread: OffsetSpan[] = [{ from: cut, to: Infinity }];
  const taken = overlay(returned, within(all, reread));
  const lost = noCounts();
  for (const { from, to, mark } of taken) countMark(lost, mark!, to - from);
  // In a closed prefix a mark of `expired` may be of a message that is counted otherwise, or of none.
  const counts = { ...held };
  for (const name of MARKED_COUNTS) {
    const room = name.endsWith('Rows') ? Infinity : offsetCount - messageCount(counts);
    const left = Math.min((committed[name] ?? 0) - (lost[name] ?? 0), room);
    if (left > 0) counts[name] = left;
  }
  return { held: counts, marks: taken.map((span) => ({ ...span, mark: null })) };
}
