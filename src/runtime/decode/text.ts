import { isUtf8 } from 'node:buffer';
import { badUtf8 } from './mismatch.ts';

/** Only text that holds a replacement character can have been invalid, so only that is checked. */
export function textAt(bytes: Buffer, start: number, length: number, path: string): string {
  const text = bytes.toString('utf8', start, start + length);
  return !text.includes('\uFFFD') || isUtf8(bytes.subarray(start, start + length)) ? text : badUtf8(path);
}
