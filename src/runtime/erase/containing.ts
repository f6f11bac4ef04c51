// Whether a stored message holds a text, however JSON or a Parquet file's record spells it.
import { bufferOf } from '../../base/buffer.ts';
import { tryParseJson } from '../../base/json.ts';
import { type Reading, readingOf } from '../../decode/files/reading.ts';
import type { ColumnContent } from '../../model/record-file.ts';
import type { RawMessage } from '../../tables/erasure/digests.ts';
import type { MessageFilter } from '../../tables/erasure/stored-messages.ts';

const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
/** JSON may lie in a string of other JSON, which escapes it again. */
const MAX_NESTING = 4;

export function holds(bytes: Uint8Array | null, text: string): boolean {
  if (bytes === null) return false;
  if (bufferOf(bytes).includes(text)) return true;
  // Avro's JSON writes each byte of a text as one character.
  const spellings = [text, Buffer.from(text).toString('latin1')];
  let plain = bufferOf(bytes).toString();
  for (let depth = 0; depth < MAX_NESTING && plain.includes('\\'); depth++) {
    plain = plain.replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);
    if (spellings.some((spelling) => plain.includes(spelling))) return true;
  }
  return false;
}

/** The values of a Parquet record's columns of bytes, which the record has in base64. */
function bytesIn(value: unknown, content: ColumnContent | undefined): Buffer[] {
  if (content === 'bytes') return typeof value === 'string' ? [Buffer.from(value, 'base64')] : [];
  if (typeof content !== 'object' || typeof value !== 'object' || value === null) return [];
  const members = new Map(content.members);
  return Object.entries(value).flatMap(([name, member]) => [
    ...(Array.isArray(value) ? [] : bytesIn(name, content.keys)),
    ...bytesIn(member, members.get(name) ?? content.items),
  ]);
}

function recordHolds({ value }: RawMessage, reading: Reading, text: string): boolean {
  if (reading.folders?.some(([, folder]) => folder?.includes(text))) return true;
  if (reading.format !== 'parquet' || value === null) return false;
  const members =
    reading.columns ?? reading.binary?.map((name): [string, ColumnContent] => [name, 'bytes']) ?? [];
  return bytesIn(tryParseJson(bufferOf(value).toString()), { members }).some((bytes) => holds(bytes, text));
}

/** The names of the headers that hold the text. The header of a file's record is eventfold's own, and does not count. */
export function headersHolding({ headers }: RawMessage, text: string): string[] {
  if (readingOf(headers)) return [];
  return headers.filter(({ key, value }) => key.includes(text) || holds(value, text)).map(({ key }) => key);
}

export function holdsText(message: RawMessage, text: string): boolean {
  if (holds(message.key, text) || holds(message.value, text)) return true;
  const reading = readingOf(message.headers);
  return reading ? recordHolds(message, reading, text) : headersHolding(message, text).length > 0;
}

/** A filter that lets through every message which may hold the text, and few others. */
export function candidatesFor(text: string): MessageFilter {
  const hasShortEscape = /["\\/\p{Cc}]/u.test(text);
  return {
    kind: 'pieces',
    pieces: [text, hasShortEscape ? '\\' : '\\u'],
    inReading: ['"bytes"', '"binary"'],
  };
}
