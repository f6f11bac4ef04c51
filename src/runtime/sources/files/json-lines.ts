import { UserError } from '../../../model/errors.ts';
import { utf8Chunks } from './bytes.ts';

const MAX_LINE_BYTES = 64 * 2 ** 20;
const [LF, CR, SPACE, TAB] = [10, 13, 32, 9];
const BOM = Buffer.from('\uFEFF');

/** Consecutive records of a file, each without the blanks around it. */
export interface RecordBlock {
  bytes: Buffer;
  /** The start and the end of each record. */
  bounds: number[];
  /** The number in the file of the first. */
  first: number;
}

const isBlank = (byte: number | undefined): boolean => byte === SPACE || byte === TAB;

/** Lines end in LF, CRLF or CR, and blank ones are no records. */
function boundsOf(bytes: Buffer): number[] {
  const bounds: number[] = [];
  const find = (byte: number, from: number): number => {
    const at = bytes.indexOf(byte, from);
    return at < 0 ? bytes.length : at;
  };
  for (let start = 0, lf = -1, cr = -1; start < bytes.length;) {
    if (lf < start) lf = find(LF, start);
    if (cr < start) cr = find(CR, start);
    const lineEnd = Math.min(lf, cr);
    let end = lineEnd;
    // On any line, since files get joined with their marks.
    while (bytes[start] === BOM[0] && BOM.equals(bytes.subarray(start, start + 3))) start += 3;
    while (start < end && isBlank(bytes[start])) start++;
    while (end > start && isBlank(bytes[end - 1])) end--;
    if (end > start) bounds.push(start, end);
    start = lineEnd + 1;
  }
  return bounds;
}

function requireLines(path: string, firstRecord: Buffer): void {
  const start = firstRecord.toString('latin1', 0, 100);
  const isArray = /^\[\s*(?:[{\]]|$)/.test(start);
  if (!isArray && start !== '{') return;
  throw new UserError(
    `${path} holds ${isArray ? 'a JSON array' : 'JSON spread over several lines'}, not one event on each line`,
    `convert it with: jq -c '${isArray ? '.[]' : '.'}' FILE > events.jsonl`,
  );
}

function isCutShort(line: Buffer): boolean {
  const text = line.toString().trim();
  try {
    JSON.parse(text);
    return false;
  } catch {
    return text.startsWith('{');
  }
}

/**
 * A last line that has no line end and breaks off may still be being written. As a reject it would
 * keep the whole event out for good, so it is left unread, and `onCutShort` is called.
 */
export async function* jsonLines(
  path: string,
  onCutShort: () => void = () => {},
): AsyncGenerator<RecordBlock> {
  let count = 0;
  const blockOf = (bytes: Buffer): RecordBlock[] => {
    const block = { bytes, bounds: boundsOf(bytes), first: count };
    if (block.bounds.length === 0) return [];
    if (count === 0) requireLines(path, bytes.subarray(block.bounds[0], block.bounds[1]));
    count += block.bounds.length / 2;
    return [block];
  };

  let unended: Buffer[] = [];
  let unendedBytes = 0;
  for await (const chunk of utf8Chunks(path)) {
    const end = Math.max(chunk.lastIndexOf(LF), chunk.lastIndexOf(CR)) + 1;
    if (end > 0) {
      yield* blockOf(Buffer.concat([...unended, chunk.subarray(0, end)]));
      [unended, unendedBytes] = [[], 0];
    }
    unended.push(chunk.subarray(end));
    if ((unendedBytes += chunk.length - end) > MAX_LINE_BYTES) {
      throw new UserError(
        `record ${count + 1} of ${path} is longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB`,
        'put one event on each line',
      );
    }
  }
  const last = Buffer.concat(unended);
  if (isCutShort(last)) onCutShort();
  else yield* blockOf(last);
}
