// The row that a rejects table stores for a message, and the way back from that row to the message.
import { hasTimestamp, messageTimeMs } from '../../decode/current-message.ts';
import type { Header, MessageCursor, Stream, SingleMessage } from '../../model/message.ts';
import type { RejectReason } from '../../model/rejects.ts';
import type { Struct } from '../../model/values.ts';
import type { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { setValue } from '../../parquet/buffers/column-values.ts';

const MAX_MESSAGE_LENGTH = 2000;

/** Times are in microseconds. */
export interface StoredReject {
  reason: RejectReason;
  message: string;
  rejectedAt: bigint;
  key: Uint8Array | null;
  value: Uint8Array | null;
  headers: Header[];
  _type: string | null;
  _source: string;
  _sourceId: string;
  _sourcePartition: number;
  _offset: bigint;
  _index: number;
  _timestamp: bigint | null;
}

type Cause = Pick<StoredReject, 'reason' | 'message'>;

/** A rejection's message as the rejects table stores it. */
export function rejectMessageOf({ message }: Cause): string {
  return message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
}

/** The reject for the cursor's message. Its bytes are valid only until the cursor moves. */
export function rejectOf(stream: Stream, cursor: MessageCursor, cause: Cause, type?: string): StoredReject {
  return {
    reason: cause.reason,
    message: rejectMessageOf(cause),
    // A message with no timestamp ages by this, so a rebuild must not make it newer.
    rejectedAt: BigInt(hasTimestamp(cursor) ? Date.now() : messageTimeMs(cursor)) * 1000n,
    key: cursor.key(),
    value: cursor.bytes.subarray(cursor.valueStart, cursor.valueEnd),
    headers: cursor.headers(),
    _type: type ?? null,
    _source: stream.name,
    _sourceId: stream.id,
    _sourcePartition: stream.partition,
    _offset: BigInt(cursor.offset),
    _index: 0,
    _timestamp: hasTimestamp(cursor) ? BigInt(cursor.timestampMs) * 1000n : null,
  };
}

/** Copies the reject into a batch of REJECT_COLUMNS. */
export function addReject(batch: ColumnBatch, reject: StoredReject): void {
  const row = batch.addRow();
  for (const column of batch.columns) setValue(column, row, (reject as unknown as Struct)[column.name]!);
}

/** The message that was rejected. */
export function messageOfReject(reject: StoredReject): SingleMessage {
  const { value, key, headers, rejectedAt, _offset, _timestamp } = reject;
  return {
    value: value ?? new Uint8Array(),
    key: () => key,
    headers,
    offset: Number(_offset),
    timestampMs: _timestamp === null ? -1 : Number(_timestamp / 1000n),
    archivedTimeMs: Number((_timestamp ?? rejectedAt) / 1000n),
  };
}
