import zlib from 'node:zlib';
import { codeOf, messageOf, UserError } from '../../../../model/errors.ts';
import { damaged, describeBatch, type Batch } from './batch.ts';
import { lz4Frames, snappyBlocks, zstdFrames, type Piece } from './frames.ts';

/** Producers batch a megabyte or so, and brokers by default take no more than that once compressed. */
export const MAX_BATCH_BYTES = 256 * 2 ** 20;

/** Gives undefined instead of more than MAX_BATCH_BYTES. */
type Decompressor = (bytes: Buffer) => Buffer | undefined;

/** By the number in a batch's attributes; 0 is no compression. */
const CODECS = new Map<number, { name: string; load(): Promise<Decompressor> | Decompressor }>([
  [1, { name: 'gzip', load: () => gunzip }],
  [2, { name: 'snappy', load: loadSnappy }],
  [3, { name: 'lz4', load: loadLz4 }],
  [4, { name: 'zstd', load: loadZstd }],
]);

const loaded = new Map<number, Decompressor>();

export async function loadCodecs(numbers: Iterable<number>): Promise<void> {
  for (const number of numbers) {
    const codec = CODECS.get(number);
    if (codec && !loaded.has(number)) loaded.set(number, await codec.load());
  }
}

/**
 * The batch's records; its codec must have been loaded. Node frees what the lz4 and zstd add-ons return
 * only on a turn of the event loop, so a reader should allow one every few megabytes.
 */
export function decompress(batch: Batch): Buffer {
  if (batch.codec === 0 || batch.records.length === 0) return batch.records;
  const codec = CODECS.get(batch.codec);
  if (!codec) throw damaged(batch, `it names compression codec ${batch.codec}, which Kafka does not have`);
  let records: Buffer | undefined;
  try {
    records = loaded.get(batch.codec)!(batch.records);
  } catch (error) {
    throw damaged(batch, `it is not valid ${codec.name} (${messageOf(error)})`);
  }
  if (records) return records;
  throw new UserError(
    `${describeBatch(batch)} unpacks to more than the limit of ${MAX_BATCH_BYTES / 2 ** 20} MiB`,
    "lower the producer's batch.size, and give the SOURCE a START after this batch",
  );
}

function gunzip(bytes: Buffer): Buffer | undefined {
  try {
    return zlib.gunzipSync(bytes, { ...roomFor(bytes), maxOutputLength: MAX_BATCH_BYTES });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}

/** Room for the usual ratio saves node:zlib joining many small chunks. */
function roomFor(bytes: Buffer): zlib.ZlibOptions {
  return { chunkSize: Math.min(1024 + 6 * bytes.length, 2 ** 22) };
}

function byPieces(split: (bytes: Buffer) => Piece[], unpack: (bytes: Buffer) => Buffer): Decompressor {
  return (bytes) => {
    const pieces = split(bytes);
    if (pieces.reduce((sum, piece) => sum + piece.maxBytes, 0) > MAX_BATCH_BYTES) return undefined;
    const parts = pieces.map((piece) => unpack(piece.bytes));
    return parts.length === 1 ? parts[0] : Buffer.concat(parts);
  };
}

export async function loadSnappy(): Promise<Decompressor> {
  const { uncompressSync } = await import('snappy');
  // A copy is V8's own, and is freed without waiting for the event loop.
  const options = { asBuffer: true, copyOutputData: true };
  return byPieces(snappyBlocks, (block) => uncompressSync(block, options) as Buffer);
}

async function loadLz4(): Promise<Decompressor> {
  return byPieces(lz4Frames, (await import('lz4-napi')).decompressFrameSync);
}

export async function loadZstd(): Promise<Decompressor> {
  // Node has had it since 22.15.
  if ('zstdDecompressSync' in zlib) {
    const unpack = zlib.zstdDecompressSync as typeof zlib.gunzipSync;
    return byPieces(zstdFrames, (frame) => unpack(frame, roomFor(frame)));
  }
  const decoder = new (await import('@toondepauw/node-zstd')).Decoder();
  return byPieces(zstdFrames, (frame) => decoder.decodeSync(frame));
}
