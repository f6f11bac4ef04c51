// What a draft is made from: the user's options, schemas and sample events.
import { isUtf8 } from 'node:buffer';
import type { Reading } from '../../../decode/files/reading.ts';
import type { WriterSchemas } from '../../../decode/framing.ts';
import { isObject, JsonDocument, type JsonObject } from '../../../decode/json/document.ts';
import type { Header } from '../../../model/message.ts';
import { orRejection, Rejection } from '../../../model/rejects.ts';
import type { Field } from '../../../model/types.ts';
import type { RegistryClient } from '../../../schemas/registry/api.ts';
import type { SchemaId } from '../../../schemas/registry/ids.ts';
import type { KafkaOptions } from '../../../sources/kafka/client.ts';
import { typeNameRank } from '../words.ts';
import type { SampleOptions } from './file-events.ts';
import { kindOf, type Observed } from './observed.ts';

export type LayoutName = 'consolidated' | 'nested';

export interface TopicAccess extends KafkaOptions {
  registry: RegistryClient | undefined;
}

export interface InferOptions extends SampleOptions {
  projectDir: string;
  /** Schemas, sample events, and folders of either. */
  paths: string[];
  topics: string[];
  /** Without access to Kafka, the topics are not read and are only named in the draft. */
  kafka: TopicAccess | undefined;
  typeBy: string | undefined;
  /** What follows PAYLOAD, or `none`. By default an envelope is looked for. */
  payload?: string | undefined;
  layout: LayoutName;
  table: string;
  /** The most events to read from each file or topic. */
  maxEvents: number;
}

/** A message as it came, so that a draft can be tried on it. */
export interface RawSample {
  /** Its topic, or the name of its file. */
  from: string;
  value: Uint8Array;
  key: Uint8Array | null;
  headers: Header[];
  /** Set for the record of a file. */
  file?: { reading: Omit<Reading, 'source'>; names: string[] };
}

export interface SampleOrigin {
  /** The file or topic that the event was read from. */
  from: string;
  /** What the file's name or folder would call its type. */
  name: string | undefined;
  format: string;
  headers: [name: string, value: string][];
  hasKey?: boolean;
  /** Whether one of the gathered schemas describes it. */
  isDescribed?: boolean;
  /** The types that came with it, in a Parquet file or in Kafka Connect's envelope. */
  declared?: Field[] | undefined;
}

export interface Sample extends SampleOrigin {
  /** Under PAYLOAD, the envelope is its member `$envelope`. */
  json: JsonObject;
  /** Set for a payload that is not JSON, or is absent. Only its envelope is known. */
  isOpaque?: boolean;
}

export interface MessageSample extends Sample {
  raw: RawSample;
  /** Set if it is a list, JSON inside a string, or several lines. `json` is then the first object inside. */
  isWrapped: boolean;
}

const MAX_KEPT_PER_SHAPE = 100;
const MAX_KEPT = 50_000;
const MAX_KEPT_CHARACTERS = 64 * 2 ** 20;

/** A key that is equal for events with the same fields and kinds, and the same values in fields named like a type. */
function shapeKeyOf(json: unknown, isText: boolean, name = ''): string {
  if (Array.isArray(json)) return `[${[...new Set(json.map((each) => shapeKeyOf(each, isText)))].join()}]`;
  if (isObject(json))
    return `{${Object.entries(json)
      .map(([key, value]) => key + shapeKeyOf(value, isText, key))
      .join()}}`;
  return typeof json === 'string' && typeNameRank(name) > 0 ? `=${json}` : `:${kindOf(json, isText)}`;
}

const parsed = (text: string): unknown => orRejection(() => new JsonDocument(text).withEveryDigit());

function firstObjectIn(json: unknown): JsonObject | undefined {
  if (json instanceof Rejection) return undefined;
  if (typeof json === 'string') return firstObjectIn(parsed(json));
  if (Array.isArray(json)) return firstObjectIn(json[0]);
  return isObject(json) ? json : undefined;
}

export function copyOf({ value, key, headers, ...rest }: RawSample): RawSample {
  const copies = headers.map((header) => ({
    key: header.key,
    value: header.value && Buffer.from(header.value),
  }));
  return { ...rest, value: Buffer.from(value), key: key && Buffer.from(key), headers: copies };
}

/** The headers that are text. */
export function textHeaders(headers: Header[]): Sample['headers'] {
  return headers.flatMap(({ key, value }): Sample['headers'] =>
    value && isUtf8(value) ? [[key, Buffer.from(value).toString()]] : [],
  );
}

/** Sample events. Only a few of each shape are kept, so that many can be read in little memory. */
export class Samples {
  readonly kept: MessageSample[] = [];
  /** How many events were read, whether kept or not. */
  count = 0;
  /** How many events were not JSON objects, and what was wrong with the first. */
  unreadable: { count: number; first: string } | undefined;
  /** Whether an event of a new shape was dropped for lack of room. */
  isFull = false;
  readonly #keptByShape = new Map<string, number>();
  readonly #keepsEvery: boolean;
  #characters = 0;

  /** `keepsEvery` is for `--type-by`, which may read any field, so that no two events are known to be alike. */
  constructor(keepsEvery: boolean) {
    this.#keepsEvery = keepsEvery;
  }

  /** The bytes of `raw` are copied if the sample is kept. Returns whether the text holds an event. */
  add(text: string, origin: SampleOrigin, raw: RawSample): boolean {
    const whole = parsed(text);
    const json = firstObjectIn(whole instanceof Rejection ? parsed(text.split('\n', 1)[0]!) : whole);
    if (!json) {
      const problem = whole instanceof Rejection ? whole.message : 'not a JSON object';
      (this.unreadable ??= { count: 0, first: `${origin.from}: ${problem}` }).count++;
      return false;
    }
    this.count++;
    const isWrapped = json !== whole;
    const named = origin.headers.filter(([name]) => typeNameRank(name) > 0);
    const shapeKey = [
      origin.name,
      isWrapped,
      ...named,
      shapeKeyOf(isWrapped ? [json, whole] : json, origin.format === 'csv'),
    ].join('\n');
    const alike = this.#keptByShape.get(shapeKey) ?? 0;
    const room = 1 - Math.max(this.kept.length / MAX_KEPT, this.#characters / MAX_KEPT_CHARACTERS);
    this.isFull ||= room <= 0 && (alike === 0 || this.#keepsEvery);
    // The second half of the room is reserved for new shapes.
    if (room <= 0 || (alike > 0 && !this.#keepsEvery && (alike >= MAX_KEPT_PER_SHAPE || room < 0.5)))
      return true;
    this.#keptByShape.set(shapeKey, alike + 1);
    this.#characters += text.length;
    this.kept.push({ ...origin, json, isWrapped, raw: copyOf(raw) });
    return true;
  }
}

/** All that a draft is made from. */
export interface Gathered {
  /** Schema files on disk, by absolute path. */
  schemaPaths: string[];
  /** Schemas from a registry or inside data files, by the path that each is to have. */
  schemaTexts: Map<string, string>;
  samples: Samples;
  /** Messages of text that is not JSON, which may be delimited. */
  texts: { origin: SampleOrigin; text: string; raw: RawSample }[];
  /** Set once those are found to be so. */
  delimiter?: string;
  /** The topics that the dumps of `kcat -J` are of. */
  dumpedTopics: Set<string>;
  /** The writers' schemas of the messages that are framed. */
  registrySchemas: WriterSchemas;
  /** The topic on which each of a registry's schemas was met. */
  schemaIds: Map<SchemaId, string>;
  /** The values in the names of `name=value` folders, which `ingest` gives to the records below them. */
  folderValues: Observed;
  notes: string[];
}
