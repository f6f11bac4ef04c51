import { isUtf8 } from 'node:buffer';
import { LosslessNumber, parse, type ParseOptions } from 'lossless-json';
import { isJson, tryParseJson } from '../../base/json.ts';
import { parseJson } from '../../compiler/functions/support/json-text.ts';
import { messageOf } from '../../model/errors.ts';
import { Rejection } from '../../model/rejects.ts';
import { MAX_DEPTH, tooDeep, mismatch } from '../mismatch.ts';
import { hidesFraction } from './digits.ts';

export const HALF_A_PAIR = 'holds half of a surrogate pair, which is not text';
const SURROGATE_ESCAPE = /\\u[dD][89a-fA-F]/;

const LAST_KEY_WINS: ParseOptions = { onDuplicateKey: ({ newValue }) => newValue };

export type JsonObject = Record<string, unknown>;

/** Thrown by a reader that meets a number which JSON.parse may have rounded. */
export const NEEDS_EVERY_DIGIT = new Error('a JSON number needs every digit');

export function isObject(json: unknown): json is JsonObject {
  return (
    typeof json === 'object' && json !== null && !Array.isArray(json) && !(json instanceof LosslessNumber)
  );
}

/** The name and the value of an object's member, if it has exactly one. */
export function soleMember(json: unknown): [string, unknown] | undefined {
  if (!isObject(json)) return undefined;
  const names = Object.keys(json);
  return names.length === 1 ? [names[0]!, json[names[0]!]] : undefined;
}

/** The text, if it is JSON that can be read and stored. SQL's parser alone would take NaN and a trailing comma. */
export function strictJson(text: string): string | undefined {
  return parseJson(text) !== null && isJson(text) ? text : undefined;
}

function requireShallow(json: unknown, depth: number): void {
  if (typeof json !== 'object' || json === null) return;
  if (depth > MAX_DEPTH) tooDeep('the JSON');
  for (const member of Object.values(json)) requireShallow(member, depth + 1);
}

/** A JSON value, which may be a part of a document. */
export interface JsonView {
  /** The value as SQL's JSON. */
  readonly text: string;
  /** How many levels lie around it, in its own document and in those that hold that. */
  readonly depth: number;
  /** The schema that Kafka Connect sent with it. */
  readonly connectSchema?: unknown;
  /** Runs `reader`, and runs it again with exact numbers if it throws NEEDS_EVERY_DIGIT. */
  read<T>(reader: (json: unknown) => T): T;
}

const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|(?<![\w.-])(NaN|-?Infinity)\b/g;
/** Numbers that no writer spells so, which stand for those that JSON lacks while a text is parsed. */
const STAND_INS = new Map(['NaN', 'Infinity', '-Infinity'].map((word, i) => [word, `0.0e-00000000000${i}`]));
const STOOD_FOR = new Map([...STAND_INS].map(([word, number]) => [number, word]));

function respelled(text: string, spell: (word: string) => string): string {
  return text.replace(STRING_OR_NOT_FINITE, (match, word?: string) => (word ? spell(word) : match));
}

function numberOrNotFinite(text: string): LosslessNumber {
  return Object.assign(new LosslessNumber(text), { value: STOOD_FOR.get(text) ?? text });
}

/** A JSON text. It is parsed by JSON.parse, and again with every digit of its numbers only if a reader asks. */
export class JsonDocument implements JsonView {
  readonly depth: number;
  #source: string;
  #rounded: unknown;
  #exact: unknown;
  #hidesFraction: boolean | undefined;

  constructor(text: string, depth = 0) {
    this.depth = depth;
    this.#source = text;
    try {
      this.#rounded = JSON.parse(text);
    } catch (error) {
      if (!this.#takeNotFinite()) throw new Rejection('undecodable', `not valid JSON: ${messageOf(error)}`);
    }
  }

  /** Python writes NaN and Infinity as bare words. They are read as numbers, and are strings in the document's text. */
  #takeNotFinite(): boolean {
    const written = this.#source;
    if (!/NaN|Infinity/.test(written)) return false;
    const withNumbers = respelled(written, (word) => STAND_INS.get(word)!);
    this.#rounded = tryParseJson(withNumbers);
    if (this.#rounded === undefined) return false;
    this.requireShallow();
    this.#exact = parse(withNumbers, null, { ...LAST_KEY_WINS, parseNumber: numberOrNotFinite });
    this.#source = respelled(written, (word) => `"${word}"`);
    return true;
  }

  static of(bytes: Buffer, start = 0, end = bytes.length, depth = 0): JsonDocument {
    if (start === end) throw new Rejection('undecodable', 'the message is empty');
    const text = bytes.toString('utf8', start, end);
    if (text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end))) {
      const first = bytes.subarray(start, Math.min(end, start + 4)).toString('hex');
      throw new Rejection('undecodable', `not JSON: the bytes, which begin ${first}, are not valid UTF-8`);
    }
    return new JsonDocument(text.startsWith('\uFEFF') ? text.slice(1) : text, depth);
  }

  /**
   * The text as a SQL JSON value. JSON.parse accepts half of a surrogate pair, but once stored that would fail every
   * query of its column.
   */
  get text(): string {
    const source = this.#source;
    return SURROGATE_ESCAPE.test(source) ? (parseJson(source) ?? mismatch('', HALF_A_PAIR)) : source;
  }

  read<T>(reader: (json: unknown) => T): T {
    if (this.#exact === undefined && !(this.#hidesFraction ??= hidesFraction(this.#source))) {
      try {
        return reader(this.#rounded);
      } catch (error) {
        if (error !== NEEDS_EVERY_DIGIT) throw error;
      }
    }
    return reader(this.withEveryDigit());
  }

  /** The document with every number as a LosslessNumber. */
  withEveryDigit(): unknown {
    if (this.#exact === undefined) {
      this.requireShallow();
      this.#exact = parse(this.#source, null, LAST_KEY_WINS);
    }
    return this.#exact;
  }

  /** Rejects deep nesting. Call it before walking the whole document by recursion. */
  requireShallow(): void {
    requireShallow(this.#rounded, this.depth + 1);
  }
}
