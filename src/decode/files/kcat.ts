// The lines that `kcat -J` prints. Each is a message of a topic, with its key and its headers.
import type { Header, SingleMessage } from '../../model/message.ts';
import type { Body } from '../format.ts';
import { isObject, type JsonObject } from '../json/document.ts';
import { jsonText, bigintOf, wellFormed } from '../json/scalars.ts';

export type KcatDump = JsonObject & { topic: string };

const DUMP_START = Buffer.from('{"topic"');

/** This runs for every record of a JSON file, so it looks only at the first bytes. */
export function beginsLikeDump({ bytes, start }: Body): boolean {
  let same = 0;
  while (same < DUMP_START.length && bytes[start + same] === DUMP_START[same]) same++;
  return same === DUMP_START.length;
}

export function isKcatDump(json: unknown): json is KcatDump {
  return (
    isObject(json) &&
    typeof json.topic === 'string' &&
    ['partition', 'offset', 'payload'].every((name) => Object.hasOwn(json, name))
  );
}

/** With `-s`, kcat prints what it has decoded as JSON, and not as text. Throws NEEDS_EVERY_DIGIT. */
function bytesOf(json: unknown, name: string): Buffer | null {
  if (json === null || json === undefined) return null;
  return Buffer.from(typeof json === 'string' ? wellFormed(json, name) : jsonText(json, name, 0));
}

/** Some versions print an object, and others one list in which names and values alternate. */
function headersOf(json: unknown): Header[] {
  const flat: unknown[] = isObject(json) ? Object.entries(json).flat() : Array.isArray(json) ? json : [];
  return flat.flatMap((key, i) =>
    i % 2 === 0 ? { key: String(key), value: bytesOf(flat[i + 1], 'headers') } : [],
  );
}

/** Undefined for a tombstone. */
export function messageInDump({ payload, key, headers, offset, ts }: KcatDump): SingleMessage | undefined {
  const value = bytesOf(payload, 'payload');
  const keyBytes = bytesOf(key, 'key');
  if (!value) return undefined;
  return {
    value,
    key: () => keyBytes,
    headers: headersOf(headers),
    offset: intIn(offset),
    timestampMs: intIn(ts),
  };
}

/** Gives -1 for anything but a whole number. */
export function intIn(json: unknown): number {
  return Number(bigintOf(json) ?? -1);
}
