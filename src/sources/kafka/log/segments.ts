// Turns fetched bytes into segments of committed messages, leaving out aborted transactions.
import type { Segment, Stream } from '../../../model/message.ts';
import {
  batchEnd,
  damaged,
  readBatch,
  scanBatchHeaders,
  type RecordBatch,
  decompress,
  loadCodecs,
} from './batch.ts';
import { RecordCursor } from './records.ts';

const ABORT_MARKER = 0;
const NO_BYTES = Buffer.alloc(0);

/** A piece of a partition's log, as a read-committed fetch returns it. */
export interface LogSlice {
  bytes: Buffer;
  /** The aborted transactions that overlap it, which may have begun before it. */
  aborted: { producerId: bigint; firstOffset: number }[];
}

/** The committed messages of a slice from `offset` on, and where the log goes on after them. */
export async function readSlice(
  stream: Stream,
  offset: number,
  slice: LogSlice,
): Promise<{ nextOffset: number; lastEpoch: number | undefined; segments: Iterable<Segment> }> {
  const { end, lastOffset, lastEpoch, codecs } = scanBatchHeaders(stream, slice.bytes);
  await loadCodecs(codecs);
  const whole = { bytes: slice.bytes.subarray(0, end), aborted: slice.aborted };
  return {
    nextOffset: Math.max(offset, lastOffset + 1),
    lastEpoch,
    segments: { [Symbol.iterator]: () => segmentsOf(stream, offset, whole) },
  };
}

/** The timestamp of the record at `offset` in the first batch, be it a message, an aborted one or a marker. */
export async function timestampAt(
  stream: Stream,
  offset: number,
  bytes: Buffer,
): Promise<number | undefined> {
  const { end, codecs } = scanBatchHeaders(stream, bytes);
  if (end === 0) return undefined;
  await loadCodecs(codecs);
  const batch = readBatch(stream, bytes, 0);
  const cursor = new RecordCursor(batch, decompress(batch), offset);
  return cursor.next() && cursor.offset === offset ? cursor.timestampMs : undefined;
}

/** One segment for each batch, which is checked and decompressed only when it is taken. */
function* segmentsOf(stream: Stream, offset: number, { bytes, aborted }: LogSlice): Generator<Segment> {
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  for (let at = 0; at < bytes.length; at = batchEnd(bytes, at)) {
    const batch = readBatch(stream, bytes, at);
    while (upcoming.length > 0 && upcoming.at(-1)!.firstOffset <= batch.lastOffset) {
      aborting.add(upcoming.pop()!.producerId);
    }
    const { transaction } = batch;
    const isAborted = transaction !== undefined && aborting.has(transaction);
    if (isAborted && batch.control && markerOf(batch) === ABORT_MARKER) aborting.delete(transaction);
    if (batch.lastOffset < offset) continue;

    const uncommittedFrom = isAborted || batch.control ? batch.baseOffset : undefined;
    const messages =
      uncommittedFrom === undefined
        ? new RecordCursor(batch, decompress(batch), offset)
        : new RecordCursor({ ...batch, recordCount: 0 }, NO_BYTES, offset);
    yield {
      stream,
      nextOffset: batch.lastOffset + 1,
      leaderEpoch: batch.leaderEpoch,
      uncommittedFrom,
      messages,
    };
  }
}

/** A marker's key is a version and a type, of two bytes each. Compaction can leave a control batch empty. */
function markerOf(batch: RecordBatch): number | undefined {
  const cursor = new RecordCursor(batch, decompress(batch), batch.baseOffset);
  if (!cursor.next()) return undefined;
  const key = cursor.key();
  if (!key || key.length < 4) throw damaged(batch, 'its transaction marker has no type');
  return (key[2]! << 8) | key[3]!;
}
