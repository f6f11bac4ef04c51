// Compares a stream's marks with its counts, and with what its data files hold.
import { counted } from '../../base/wording.ts';
import { type OffsetSet, offsetSetOf, outside, within } from '../../model/offsets.ts';
import { isSkip } from '../../tables/deletes/removals.ts';
import { countMark, MARKED_COUNTS } from '../../tables/marks.ts';
import { noCounts } from '../../tables/progress.ts';
import type { Origins } from './origins.ts';
import { type AuditFinding, type CountedStream, offsetsIn, offsetsOf, readRanges, spanOf } from './report.ts';

/** The messages that the ledger says have no row and no reject. */
function skippedIn({ ledger }: CountedStream): OffsetSet {
  return offsetSetOf(ledger.marks.filter(isSkip));
}

/** Below `closedTo`, and after deletes that could not be traced, a mark does not say how a message was counted. */
function miscounts({ counts, ledger }: CountedStream): string[] {
  const { marks, closedTo = 0, overmarked } = ledger;
  const marked = noCounts();
  for (const { from, to, mark } of outside(marks, [{ from: 0, to: closedTo }]))
    countMark(marked, mark!, to - from);
  return MARKED_COUNTS.flatMap((name) => {
    const found = marked[name] ?? 0;
    const expected = counts[name] ?? 0;
    if (overmarked && name.startsWith('removed')) return [];
    if (closedTo > 0 ? found <= expected : found === expected) return [];
    return `${name}: ${found} marked and ${expected} committed`;
  });
}

/** Call this only if the counts agree with the data files, since a difference there explains any here. */
export async function checkLedger(origins: Origins, stream: CountedStream): Promise<AuditFinding[]> {
  const { marks } = stream.ledger;
  const read = readRanges(stream);
  const stored: OffsetSet = [];
  if (marks.length > 0) {
    const range = { first: marks[0]!.from, last: marks.at(-1)!.to - 1 };
    for await (const run of origins.stored({ id: stream.sourceId, partition: stream.partition }, range))
      stored.push(spanOf(run));
  }
  const partial = marks.filter((span) => !isSkip(span));
  const wrong = [
    ['uncommitted', outside(marks, read.map(spanOf)), 'marked at offsets that no commit covers'],
    ['doubled', within(skippedIn(stream), stored), 'stored, and also marked as having no row or reject'],
    ['miscounted', outside(partial, stored), 'marked as having some rows, and stored with none'],
  ] as const;
  return [
    ...wrong.flatMap(([code, spans, how]) => {
      const offsets = offsetsIn(spans);
      return offsets.count > 0
        ? { code, message: `${counted(offsets.count, 'message')} ${how}`, offsets }
        : [];
    }),
    ...miscounts(stream).map((message) => ({
      code: 'miscounted' as const,
      message,
      offsets: offsetsOf(read),
    })),
  ];
}
