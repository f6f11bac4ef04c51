// The compression codecs of Kafka, Avro and Parquet. Native add-ons are loaded on first use, because most commands
// need none.
import zlib from 'node:zlib';
import { codeOf } from '../../model/errors.ts';
import { lz4Frames, snappyBlocks, zstdFrames, type Frame } from './frames.ts';

/** Returns undefined if the result would exceed `maxBytes`, and throws if the bytes are not valid for the codec. */
export type Decompressor = (bytes: Buffer, maxBytes: number) => Buffer | undefined;

function byZlib(method: 'gunzipSync' | 'inflateSync' | 'inflateRawSync'): Decompressor {
  return (bytes, maxBytes) => {
    try {
      // A chunk that is large enough for the usual ratio saves joining many small ones.
      const chunkSize = Math.min(1024 + 6 * bytes.length, 2 ** 22);
      return zlib[method](bytes, { chunkSize, maxOutputLength: maxBytes });
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
      throw error;
    }
  };
}

function byFrames(split: (bytes: Buffer) => Frame[], unpack: (bytes: Buffer) => Buffer): Decompressor {
  return (bytes, maxBytes) => {
    const frames = split(bytes);
    if (frames.reduce((sum, frame) => sum + frame.maxBytes, 0) > maxBytes) return undefined;
    const parts = frames.map((frame) => unpack(frame.bytes));
    return parts.length === 1 ? parts[0] : Buffer.concat(parts);
  };
}

export const gunzip = byZlib('gunzipSync');
export const inflate = byZlib('inflateSync');
const inflateRaw = byZlib('inflateRawSync');

export async function loadSnappy(): Promise<Decompressor> {
  const { uncompressSync } = await import('snappy');
  // A copy belongs to V8, which frees it without waiting for a turn of the event loop.
  const options = { asBuffer: true, copyOutputData: true };
  return byFrames(snappyBlocks, (block) => uncompressSync(block, options) as Buffer);
}

export async function loadLz4(): Promise<Decompressor> {
  return byFrames(lz4Frames, (await import('lz4-napi')).decompressFrameSync);
}

export async function loadZstd(): Promise<Decompressor> {
  const decoder = new (await import('@toondepauw/node-zstd')).Decoder();
  return byFrames(zstdFrames, (frame) => decoder.decodeSync(frame));
}

export type Compressor = (bytes: Buffer) => Buffer;

/** Higher levels cost far more time than they save space. */
const ZSTD_LEVEL = 1;

let zstdCompressor: Promise<Compressor> | undefined;

export function loadZstdCompressor(): Promise<Compressor> {
  return (zstdCompressor ??= import('@toondepauw/node-zstd').then(({ Encoder }) => {
    const encoder = new Encoder(ZSTD_LEVEL);
    return (bytes) => encoder.encodeSync(bytes);
  }));
}

/** In an Avro file, each snappy block is followed by the CRC-32 of its uncompressed bytes. */
async function loadCheckedSnappy(): Promise<Decompressor> {
  const [unpack, { crc32 }] = await Promise.all([loadSnappy(), import('@node-rs/crc32')]);
  return (block, maxBytes) => {
    const bytes = unpack(block.subarray(0, -4), maxBytes);
    if (bytes && crc32(bytes) !== block.readUInt32BE(block.length - 4))
      throw new Error('its checksum is wrong');
    return bytes;
  };
}

/** Loads the codec that an Avro container's header names. Returns undefined for an unknown name. */
export async function loadAvroCodec(name: string): Promise<Decompressor | undefined> {
  if (name === 'null') return (block, maxBytes) => (block.length > maxBytes ? undefined : block);
  if (name === 'deflate') return inflateRaw;
  if (name === 'snappy') return loadCheckedSnappy();
  return name === 'zstandard' ? loadZstd() : undefined;
}
