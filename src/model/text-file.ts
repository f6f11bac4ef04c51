// The one reader of a project's text files: mappings, schemas and saved queries.
import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { codeOf, messageOf, UserError } from './errors.ts';

export const MAX_TEXT_FILE_BYTES = 16 * 1024 * 1024;

const SAVE_AS_UTF8 = 'save the file with the encoding UTF-8';

/** The text of a UTF-8 or UTF-16 file, with no byte-order mark and with `\n` for every line end. Errors call it `shownAs`. */
export function readTextFile(path: string, shownAs: string = path): string {
  return readTextAsSaved(path, shownAs).replace(/\r\n?/g, '\n');
}

/** Like readTextFile, but line ends stay as they are. */
export function readTextAsSaved(path: string, shownAs: string = path): string {
  return textOfBytes(readBytes(path, shownAs), shownAs);
}

/** Like readTextAsSaved, for a file that is not on disk. */
export function textOfBytes(bytes: Buffer, shownAs: string): string {
  const text = decode(bytes, shownAs);
  if (text.includes('\0')) throw new UserError(`${shownAs} is not text: it holds zero bytes`, SAVE_AS_UTF8);
  return text.replace(/^\uFEFF+/, '');
}

function readBytes(path: string, shownAs: string): Buffer {
  let stats;
  try {
    stats = statSync(path);
    if (stats.isFile() && stats.size <= MAX_TEXT_FILE_BYTES) return readFileSync(path);
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT') throw new UserError(`${shownAs} does not exist`, undefined, { cause });
    throw new UserError(`cannot read ${shownAs}: ${messageOf(cause)}`, undefined, { cause });
  }
  if (!stats.isFile()) throw new UserError(`${shownAs} is not a file`);
  throw new UserError(
    `${shownAs} is larger than the limit of ${MAX_TEXT_FILE_BYTES / 1024 / 1024} MiB`,
    'split it into several files',
  );
}

function decode(bytes: Buffer, shownAs: string): string {
  const utf16 = utf16Of(bytes);
  if (utf16) {
    try {
      return new TextDecoder(utf16, { fatal: true }).decode(bytes);
    } catch (cause) {
      throw new UserError(`${shownAs} starts as UTF-16 but is not valid UTF-16`, SAVE_AS_UTF8, { cause });
    }
  }
  if (isUtf8(bytes)) return bytes.toString('utf8');
  const lines = bytes.toString('latin1').split(/\r\n?|\n/);
  const line = lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1'))) + 1;
  throw new UserError(
    `${shownAs}:${line} is not valid UTF-8; it may be Windows-1252 or Latin-1`,
    SAVE_AS_UTF8,
  );
}

/** Without a byte-order mark, UTF-16 shows in the zero byte beside its first ASCII character. */
export function utf16Of([first, second]: Buffer): 'utf-16le' | 'utf-16be' | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return undefined;
}
