// Turns a reject's key, value and headers into text that people can read.
import { isUtf8 } from 'node:buffer';
import { bufferOf } from '../../base/buffer.ts';
import { cursorAt } from '../../model/message.ts';
import { Rejection } from '../../model/rejects.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { unframe } from '../../decode/unframe.ts';
import { loadingSchemas } from '../pipeline/step.ts';
import { messageOfReject, type StoredReject } from '../pipeline/reject-row.ts';
import { fileSchemas } from '../../decode/files/reading.ts';

export interface Shown {
  /** `decoded` is JSON text, made from a binary message with its writer's schema. */
  encoding: 'text' | 'decoded' | 'base64';
  text: string;
  truncated: boolean;
}

const MAX_CHARACTERS = 4000;

function shown(encoding: Shown['encoding'], text: string): Shown {
  return {
    encoding,
    text: text.slice(0, MAX_CHARACTERS).toWellFormed(),
    truncated: text.length > MAX_CHARACTERS,
  };
}

export function showBytes(bytes: Uint8Array | null): Shown | null {
  if (bytes === null) return null;
  const buffer = bufferOf(bytes);
  const isText = isUtf8(buffer) && !/[^\P{Cc}\t\r\n]/u.test(buffer.toString());
  return isText ? shown('text', buffer.toString()) : shown('base64', buffer.toString('base64'));
}

/** Decodes a key or a value if its schema can be had and fits. Otherwise it shows the bytes as they are. */
export async function showPart(
  reject: StoredReject,
  part: 'key' | 'value',
  registry: WriterSchemas,
): Promise<Shown | null> {
  if (reject[part] === null) return null;
  const bytes = bufferOf(reject[part]);
  const schemas = fileSchemas(reject.headers) ?? registry;
  const cursor = cursorAt(messageOfReject(reject));
  const body = { bytes, start: 0, end: bytes.length };
  try {
    const writer = await loadingSchemas(schemas, () => unframe(body, cursor, part, schemas));
    if (writer) return shown('decoded', writer.asJson(body));
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
  }
  return showBytes(bytes);
}
