// A table's ledger holds the marks of its messages. The newest lie in a property, so that a commit with a few of them
// writes no further file. They move on into segments, which are merged as they pile up. A later mark overrides an
// earlier one.
import { sum } from '../base/collections.ts';
import { type IcebergTable, metadataPath, readFileOf } from '../iceberg/table.ts';
import type { Pins } from '../iceberg/transaction/pins.ts';
import type { Change } from '../iceberg/transaction/transaction.ts';
import { streamKey } from '../model/message.ts';
import { outside, type StreamOffsets, within } from '../model/offsets.ts';
import { jsonProperty, PROPERTY, setJsonProperties } from './format.ts';
import { type Mark, type MarkedSpan, overlay, type Skip, type StreamMarks } from './marks.ts';
import { decodeSegment, encodeSegment } from './segments.ts';

export const LEDGER_TAG = 'eventfold-ledger';
const MAX_NEWEST_SPANS = 200;
/** Segments are not merged past this, which bounds the memory of a commit and of a reader. */
const MAX_SEGMENT_SPANS = 200_000;
const CODES: (Skip | null)[] = [null, 'duplicate', 'erased', 'expired', 'removed'];

/** For each span: its distance from the end of the last, its length, and its mark. */
type PackedMarks = [id: string, partition: number, spans: (number | Exclude<Mark, Skip>)[]][];

interface LedgerSegment {
  name: string;
  sizeBytes: number;
  spans: number;
}

interface Ledger {
  segments: LedgerSegment[];
  newest: PackedMarks;
}

function pack(streams: StreamMarks[]): PackedMarks {
  return streams.map(({ id, partition, marks }) => [
    id,
    partition,
    marks.flatMap(({ from, to, mark }, index) => [
      from - (marks[index - 1]?.to ?? 0),
      to - from,
      mark !== null && typeof mark === 'object' ? mark : CODES.indexOf(mark),
    ]),
  ]);
}

function unpack(packed: PackedMarks): StreamMarks[] {
  return packed.map(([id, partition, spans]) => {
    const marks: MarkedSpan[] = [];
    for (let at = 0, to = 0; at < spans.length; at += 3) {
      const from = to + (spans[at] as number);
      const mark = spans[at + 2]!;
      to = from + (spans[at + 1] as number);
      marks.push({ from, to, mark: typeof mark === 'number' ? (CODES[mark] ?? null) : mark });
    }
    return { id, partition, marks };
  });
}

function ledgerOf(table: IcebergTable): Ledger {
  return jsonProperty(table, PROPERTY.ledger, { segments: [], newest: [] });
}

export function ledgerSegmentNames(table: IcebergTable): string[] {
  return ledgerOf(table).segments.map(({ name }) => name);
}

function readSegment(table: IcebergTable, { name }: LedgerSegment): Promise<StreamMarks[]> {
  return readFileOf(table, metadataPath(table, name), (bytes) =>
    unpack(decodeSegment<PackedMarks>(bytes, PROPERTY.ledger)),
  );
}

function merged(older: StreamMarks[], newer: StreamMarks[]): StreamMarks[] {
  const streams = new Map(older.map((stream) => [streamKey(stream), stream]));
  for (const stream of newer) {
    const before = streams.get(streamKey(stream))?.marks ?? [];
    streams.set(streamKey(stream), { ...stream, marks: overlay(before, stream.marks) });
  }
  return [...streams.values()];
}

function withoutNulls(streams: StreamMarks[]): StreamMarks[] {
  return streams
    .map((stream) => ({ ...stream, marks: stream.marks.filter(({ mark }) => mark !== null) }))
    .filter(({ marks }) => marks.length > 0);
}

const spanCount = (streams: StreamMarks[]): number => sum(streams, ({ marks }) => marks.length);

/** The marks of these messages, or of all, by `streamKey`. None of them is null. */
export async function readMarks(
  table: IcebergTable,
  wanted?: StreamOffsets[],
): Promise<Map<string, MarkedSpan[]>> {
  const offsets = wanted && new Map(wanted.map((stream) => [streamKey(stream), stream.offsets]));
  const chosen = (streams: StreamMarks[]): StreamMarks[] =>
    offsets
      ? streams.map((each) => ({ ...each, marks: within(each.marks, offsets.get(streamKey(each)) ?? []) }))
      : streams;
  const { segments, newest } = ledgerOf(table);
  let streams: StreamMarks[] = [];
  for (const segment of segments) streams = merged(streams, chosen(await readSegment(table, segment)));
  streams = withoutNulls(merged(streams, chosen(unpack(newest))));
  return new Map(streams.map((stream) => [streamKey(stream), stream.marks]));
}

/** The pin that keeps the segments from other tools' clean-ups. */
export function pinLedger(table: IcebergTable, segments = ledgerOf(table).segments): Pins {
  if (segments.length === 0) return { [LEDGER_TAG]: undefined };
  const manifests = segments.map(({ name, sizeBytes }) => ({ path: metadataPath(table, name), sizeBytes }));
  return { [LEDGER_TAG]: { specId: table.metadata['default-spec-id'], manifests } };
}

function writeSegment(
  table: IcebergTable,
  streams: StreamMarks[],
  writes: Map<string, Buffer>,
): LedgerSegment {
  const { name, bytes } = encodeSegment(table, PROPERTY.ledger, pack(streams));
  writes.set(metadataPath(table, name), bytes);
  return { name, sizeBytes: bytes.length, spans: spanCount(streams) };
}

/** The segments without the marks that `newer` overrides. */
async function pruned(
  table: IcebergTable,
  segments: LedgerSegment[],
  newer: StreamMarks[],
  writes: Map<string, Buffer>,
): Promise<LedgerSegment[]> {
  const overriding = new Map(newer.map((stream) => [streamKey(stream), stream.marks]));
  const kept = [];
  for (const segment of segments) {
    const left = (await readSegment(table, segment))
      .map((stream) => ({ ...stream, marks: outside(stream.marks, overriding.get(streamKey(stream)) ?? []) }))
      .filter(({ marks }) => marks.length > 0);
    if (spanCount(left) >= segment.spans) kept.push(segment);
    else if (left.length > 0) kept.push(writeSegment(table, left, writes));
  }
  return kept;
}

/**
 * The part of a commit that adds these marks. Of two entries for one stream, the later holds. `prunes` reads every
 * segment, to take out what the new marks override.
 */
export async function storeMarks(
  table: IcebergTable,
  changed: StreamMarks[],
  prunes = false,
): Promise<Pick<Change, 'updates' | 'writes' | 'obsolete' | 'pins'>> {
  const before = ledgerOf(table);
  const writes = new Map<string, Buffer>();
  let streams = merged(unpack(before.newest), changed);
  const segments = prunes ? await pruned(table, before.segments, streams, writes) : [...before.segments];
  if (!prunes && spanCount(streams) > MAX_NEWEST_SPANS) {
    for (let last; (last = segments.at(-1)); segments.pop()) {
      const count = spanCount(streams);
      if (last.spans > 2 * count || last.spans + count > MAX_SEGMENT_SPANS) break;
      streams = merged(await readSegment(table, last), streams);
    }
  }
  if (segments.length === 0) streams = withoutNulls(streams);
  if (spanCount(streams) > MAX_NEWEST_SPANS) {
    segments.push(writeSegment(table, streams, writes));
    streams = [];
  }

  const updates = [setJsonProperties({ [PROPERTY.ledger]: { segments, newest: pack(streams) } })];
  const obsolete = before.segments
    .filter((segment) => !segments.includes(segment))
    .map(({ name }) => metadataPath(table, name));
  if (writes.size === 0 && obsolete.length === 0) return { updates };
  return { updates, writes, obsolete, pins: pinLedger(table, segments) };
}
