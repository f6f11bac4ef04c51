import { isUtf8 } from 'node:buffer';
import { LosslessNumber, parse } from 'lossless-json';
import { messageOf } from '../../../model/errors.ts';
import { Rejection } from '../../../model/rejects.ts';

export const MAX_JSON_DEPTH = 200;

export type JsonObject = Record<string, unknown>;

/** Thrown by a reader that meets a number which JSON.parse may have rounded. */
export const NEEDS_EVERY_DIGIT = new Error('a JSON number needs every digit');

export function isObject(json: unknown): json is JsonObject {
  return (
    typeof json === 'object' && json !== null && !Array.isArray(json) && !(json instanceof LosslessNumber)
  );
}

function requireShallow(json: unknown, depth: number): void {
  if (typeof json !== 'object' || json === null) return;
  if (depth > MAX_JSON_DEPTH) {
    throw new Rejection('too_large', `the JSON is nested deeper than the limit of ${MAX_JSON_DEPTH} levels`);
  }
  for (const member of Object.values(json)) requireShallow(member, depth + 1);
}

/** A JSON text, parsed by the engine, and again with every digit only if a reader asks. */
export class JsonDocument {
  readonly text: string;
  private readonly rounded: unknown;
  private exact: unknown;

  constructor(text: string) {
    this.text = text;
    try {
      this.rounded = JSON.parse(text);
    } catch (error) {
      throw new Rejection('undecodable', `not valid JSON: ${messageOf(error)}`);
    }
  }

  static of(bytes: Buffer, start = 0, end = bytes.length): JsonDocument {
    if (start === end) throw new Rejection('undecodable', 'the message is empty');
    const text = bytes.toString('utf8', start, end);
    if (text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end))) {
      const first = bytes.subarray(start, Math.min(end, start + 4)).toString('hex');
      throw new Rejection('undecodable', `not JSON: the bytes, which begin ${first}, are not valid UTF-8`);
    }
    return new JsonDocument(text.startsWith('\uFEFF') ? text.slice(1) : text);
  }

  /** `reader` may run twice. */
  read<T>(reader: (json: unknown) => T): T {
    if (this.exact === undefined) {
      try {
        return reader(this.rounded);
      } catch (error) {
        if (error !== NEEDS_EVERY_DIGIT) throw error;
      }
      this.requireShallow();
      this.exact = parse(this.text, null, { onDuplicateKey: ({ newValue }) => newValue });
    }
    return reader(this.exact);
  }

  /** For whatever goes on to walk the whole document by recursion. */
  requireShallow(): void {
    requireShallow(this.rounded, 1);
  }
}
