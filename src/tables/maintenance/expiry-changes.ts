// Works out what an expiry changes in each stream's counts and marks.
import { groupBy } from '../../base/collections.ts';
import { streamKey } from '../../model/message.ts';
import {
  offsetSetOf,
  outside,
  sizeOf,
  spanAt,
  type StreamOffsets,
  within,
  type OffsetSet,
  offsetsByStream,
} from '../../model/offsets.ts';
import type { StreamChange } from '../actions/correct.ts';
import { countMark, type MarkedSpan, overlay } from '../marks.ts';
import type { StoredSpan } from '../origins.ts';
import { noCounts } from '../progress.ts';
import { withAge } from './close-prefixes.ts';

export interface ExpiringMessages {
  /** The messages whose rejects or rows go. */
  going: StoredSpan[];
  /** Those of them that have further rows, which stay. */
  staying: StreamOffsets[];
  /** Their marks so far, by `streamKey`. */
  marks: Map<string, MarkedSpan[]>;
  /** None of the messages is newer than this. */
  newestMs: number;
}

export function offsetsOf(spans: StoredSpan[]): StreamOffsets[] {
  return [...groupBy(spans, streamKey).values()].map((ofStream) => {
    const { id, partition } = ofStream[0]!;
    return { id, partition, offsets: offsetSetOf(ofStream) };
  });
}

function changeOf(
  going: StoredSpan[],
  staying: OffsetSet,
  before: MarkedSpan[],
): Pick<StreamChange, 'change' | 'marks'> {
  const change = noCounts();
  const marks: MarkedSpan[] = [];
  // A stored message's mark counts its missing rows. Each is taken back, and a new one is counted.
  for (const { from, to, mark } of before)
    if (typeof mark === 'object' && mark) countMark(change, mark, from - to);

  for (const { from, to, rows, reason } of outside(going, staying)) {
    const messages = to - from;
    if (reason) change.rejected[reason] = (change.rejected[reason] ?? 0) - messages;
    else {
      change.mapped -= messages;
      change.rows -= rows * messages;
    }
    marks.push({ from, to, mark: 'expired' });
  }

  for (const span of within(going, staying)) {
    change.rows -= span.rows * sizeOf([span]);
    const marked = within([span], before);
    for (const { from, to } of [...marked, ...outside([span], marked)]) {
      const earlier = spanAt(before, from)?.mark;
      const missing = typeof earlier === 'object' ? earlier : undefined;
      marks.push({ from, to, mark: { ...missing, expiredRows: (missing?.expiredRows ?? 0) + span.rows } });
    }
  }

  for (const { from, to, mark } of marks) countMark(change, mark!, to - from);
  return { change, marks: overlay(marks, []) };
}

export function expiryChanges({ going, staying, marks, newestMs }: ExpiringMessages): StreamChange[] {
  const stayingOf = offsetsByStream(staying);
  return [...groupBy(going, streamKey)].map(([key, spans]) => {
    const { id, partition } = spans[0]!;
    const age = { offset: spans.reduce((end, { to }) => Math.max(end, to), 0), timeMs: Math.ceil(newestMs) };
    return {
      id,
      partition,
      ...changeOf(spans, stayingOf.get(key) ?? [], marks.get(key) ?? []),
      amend: (stream) => withAge(stream, age),
    };
  });
}
