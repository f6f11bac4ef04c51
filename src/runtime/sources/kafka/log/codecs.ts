import zlib from 'node:zlib';
import { codeOf, messageOf, UserError } from '../../../../model/errors.ts';
import { damaged, describeBatch, type Batch } from './batch.ts';
import { lz4SizeBound, snappyBlocks, snappySize, zstdSizeBound } from './frames.ts';

/** Producers batch a megabyte or so, and brokers by default take no more than that once compressed. */
export const MAX_BATCH_BYTES = 256 * 2 ** 20;

/** Gives undefined instead of more than MAX_BATCH_BYTES. */
type Decompressor = (bytes: Buffer) => Buffer | undefined;

/** By the number in a batch's attributes; 0 is no compression. */
const CODECS = new Map<number, { name: string; load(): Promise<Decompressor> | Decompressor }>([
  [1, { name: 'gzip', load: () => capped(zlib.gunzipSync) }],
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

type Unzip = (bytes: Buffer, options: zlib.ZlibOptions) => Buffer;

function capped(unzip: Unzip): Decompressor {
  return (bytes) => {
    // Room for the usual ratio saves joining many small chunks.
    const chunkSize = Math.min(1024 + 6 * bytes.length, 2 ** 22);
    try {
      return unzip(bytes, { maxOutputLength: MAX_BATCH_BYTES, chunkSize });
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
      throw error;
    }
  };
}

async function loadSnappy(): Promise<Decompressor> {
  const { uncompressSync } = await import('snappy');
  // A copy is V8's own, and is freed without waiting for the event loop.
  const options = { asBuffer: true, copyOutputData: true };
  return (bytes) => {
    const blocks = snappyBlocks(bytes);
    if (blocks.reduce((sum, block) => sum + snappySize(block), 0) > MAX_BATCH_BYTES) return undefined;
    const parts = blocks.map((block) => uncompressSync(block, options) as Buffer);
    return parts.length === 1 ? parts[0] : Buffer.concat(parts);
  };
}

async function loadLz4(): Promise<Decompressor> {
  const { decompressFrameSync } = await import('lz4-napi');
  return (bytes) => (lz4SizeBound(bytes) > MAX_BATCH_BYTES ? undefined : decompressFrameSync(bytes));
}

async function loadZstd(): Promise<Decompressor> {
  // Node has had it since 22.15.
  if ('zstdDecompressSync' in zlib) return capped(zlib.zstdDecompressSync as Unzip);
  const { Decoder } = await import('@toondepauw/node-zstd');
  const decoder = new Decoder();
  return (bytes) => (zstdSizeBound(bytes) > MAX_BATCH_BYTES ? undefined : decoder.decodeSync(bytes));
}
