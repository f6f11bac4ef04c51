import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf, UserError } from '../../../model/errors.ts';
import { utf16Of } from '../../../model/text-file.ts';

const CHUNK_BYTES = 2 ** 20;
const GZIP = '\x1f\x8b';
const OTHER_FORMATS = {
  'Obj\x01': 'an Avro container',
  PAR1: 'Parquet',
  'PK\x03\x04': 'a zip archive',
  '\x28\xb5\x2f\xfd': 'compressed with zstd',
  '\xfd7zX': 'compressed with xz',
  BZh: 'compressed with bzip2',
};

export async function requireFile(path: string): Promise<void> {
  const stats = await stat(path).catch((cause) => {
    throw new UserError(
      codeOf(cause) === 'ENOENT' ? `${path} does not exist` : `cannot read ${path}: ${messageOf(cause)}`,
    );
  });
  if (stats.isDirectory())
    throw new UserError(`${path} is a folder`, `name its files, as in ${path}/*.jsonl`);
  if (!stats.isFile())
    throw new UserError(`${path} is not a regular file`, 'save the events to a file first');
}

async function unzipped(path: string): Promise<AsyncIterable<Buffer>> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
  const magic = buffer.toString('latin1');
  const other = Object.entries(OTHER_FORMATS).find(([start]) => magic.startsWith(start));
  if (other)
    throw new UserError(
      `${path} is ${other[1]}`,
      'give JSON Lines, plain or gzipped, with one event on each line',
    );
  const stream = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  // A failure reaches whoever reads the last stream.
  return magic.startsWith(GZIP)
    ? pipeline(stream, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
    : stream;
}

/** A text file's bytes as UTF-8, whether it is gzipped or saved as UTF-16. */
export async function* utf8Chunks(path: string): AsyncGenerator<Buffer> {
  let utf16: InstanceType<typeof TextDecoder> | null | undefined;
  try {
    for await (const chunk of await unzipped(path)) {
      const encoding = utf16 === undefined ? utf16Of(chunk) : undefined;
      utf16 ??= encoding ? new TextDecoder(encoding, { fatal: true }) : null;
      yield utf16 ? Buffer.from(utf16.decode(chunk, { stream: true })) : chunk;
    }
    utf16?.decode();
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(`cannot read ${path}: ${messageOf(cause)}`, undefined, { cause });
  }
}
