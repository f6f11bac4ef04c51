import { inflateRawSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { codeOf } from '../../../../model/errors.ts';
import { loadSnappy, loadZstd, MAX_BATCH_BYTES } from '../../kafka/log/codecs.ts';
import { FileError, type Input } from '../records.ts';

export const MAX_AVRO_BLOCK_BYTES = MAX_BATCH_BYTES;

/** Gives undefined instead of more than MAX_AVRO_BLOCK_BYTES. */
export type Codec = (block: Buffer) => Buffer | undefined;

function inflate(block: Buffer): Buffer | undefined {
  try {
    return inflateRawSync(block, { maxOutputLength: MAX_AVRO_BLOCK_BYTES });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}

/** Avro follows a snappy block with the checksum of what it holds. */
function withChecksum(unpack: Codec): Codec {
  return (block) => {
    const bytes = unpack(block.subarray(0, -4));
    if (bytes && crc32(bytes) !== block.readUInt32BE(block.length - 4))
      throw new Error('its checksum is wrong');
    return bytes;
  };
}

export async function loadCodec(name: string, { shownAs }: Input): Promise<Codec> {
  if (name === 'null') return (block) => block;
  if (name === 'deflate') return inflate;
  if (name === 'snappy') return withChecksum(await loadSnappy());
  if (name === 'zstandard') return loadZstd();
  throw new FileError(
    `${shownAs} is compressed with the Avro codec ${JSON.stringify(name.slice(0, 40))}`,
    'write it with deflate, snappy, zstandard or no codec',
  );
}
