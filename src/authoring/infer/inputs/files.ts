// Sorts the paths that a user gives into schemas and sample events, and reads the samples.
import { statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { parse } from 'jsonc-parser';
import { bufferOf } from '../../../base/buffer.ts';
import { readTextFile } from '../../../base/text-file.ts';
import { counted } from '../../../base/wording.ts';
import { findFiles } from '../../../compiler/project/files.ts';
import { isNullWord } from '../../../decode/files/csv/cells.ts';
import { beginsLikeDump, isKcatDump, messageInDump } from '../../../decode/files/kcat.ts';
import { isObject, JsonDocument } from '../../../decode/json/document.ts';
import { UserError } from '../../../model/errors.ts';
import { findByName } from '../../../model/names.ts';
import type { FolderColumn } from '../../../model/record-file.ts';
import { orRejection } from '../../../model/rejects.ts';
import { SCHEMA_EXTENSIONS_TEXT, SCHEMA_EXTENSIONS } from '../../../schemas/languages.ts';
import { sampleEvents } from './file-events.ts';
import { listInputs } from '../../../sources/files/inputs.ts';
import { canSpell } from '../spelling.ts';
import { contentOf } from './content.ts';
import type { Gathered, InferOptions, RawSample } from './gathered.ts';
import { addPlainMessage } from './messages.ts';
import { observe } from './observed.ts';

/** An Avro container's schema gives the types, so its records only have to show units, and what a payload holds. */
const MAX_CONTAINER_RECORDS = 10_000;
/** Names of files and folders that say nothing about the events in them. */
const GENERIC_NAME = /^(?:\P{L}*|\d.*|part|data|events?|export|output|[\da-f-]{16,})$/iu;

/** The type name that a file suggests: its own name without a date or number, or else the nearest folder's. */
function typeNameOf(path: string, [stem]: string[]): string | undefined {
  const folders = dirname(resolve(path))
    .split(sep)
    .filter((folder) => !folder.includes('='));
  return (stem === undefined ? [] : [stem, ...folders.reverse()])
    .map((name) => name.replace(/[-_. ]+(?:part[-_]?)?\(?\d.*/is, ''))
    .find((name) => !GENERIC_NAME.test(name) && canSpell(name));
}

function addAvroSchema({ schemaTexts }: Gathered, schema: string): void {
  const json: unknown = parse(schema);
  const declared = isObject(json) && typeof json.name === 'string' ? json.name : 'events';
  const name = declared.replace(/[^\p{L}\p{N}_.]/gu, '_');
  const text = `${schema.trim()}\n`;
  let path = `${name}.avsc`;
  for (let version = 2; (schemaTexts.get(path) ?? text) !== text; version++)
    path = `${name}.v${version}.avsc`;
  schemaTexts.set(path, text);
}

/** Names that differ only in letter case are one column, as they are to `ingest`. */
function observeFolders({ folderValues }: Gathered, columns: FolderColumn[]): void {
  const known = [...folderValues.members.keys()];
  const entries = columns.map(([name, value]) => [findByName(known, name, String) ?? name, value] as const);
  observe(folderValues, Object.fromEntries(entries), true);
  // Unlike a CSV file's cell, a value from one of these folders is never read as a word for NULL.
  for (const [name, value] of entries)
    if (value !== null && isNullWord(value)) folderValues.members.get(name)!.kinds.add('string');
}

async function readEvents(path: string, options: InferOptions, gathered: Gathered): Promise<void> {
  let count = 0;
  for await (const { path: from, names, reading, fields, record, json } of sampleEvents(path, options)) {
    const { format, schema, folders = [] } = reading;
    if (count === 0) observeFolders(gathered, folders);
    if (++count > options.maxEvents) {
      const first = counted(options.maxEvents, 'event');
      gathered.notes.push(`Only the first ${first} of ${from} were read; --max-events reads more.`);
      return;
    }
    if (count === 1 && schema !== undefined) addAvroSchema(gathered, schema);
    const raw: RawSample = { from, value: record, key: null, headers: [], file: { reading, names } };
    if (format === 'json' && addDumped(gathered, raw)) continue;
    const origin = { from, name: typeNameOf(from, names), format, headers: [] };
    gathered.samples.add(json, { ...origin, isDescribed: schema !== undefined, declared: fields }, raw);
    if (schema !== undefined && count === MAX_CONTAINER_RECORDS) return;
  }
}

/** Returns whether the record is a line of `kcat -J`. */
function addDumped(gathered: Gathered, raw: RawSample): boolean {
  const bytes = bufferOf(raw.value);
  if (!beginsLikeDump({ bytes, start: 0, end: bytes.length })) return false;
  const isAdded = orRejection(() =>
    JsonDocument.of(bytes).read((json) => {
      if (!isKcatDump(json)) return false;
      const message = messageInDump(json);
      gathered.dumpedTopics.add(json.topic);
      if (message) addPlainMessage(gathered, json.topic, message, raw);
      return true;
    }),
  );
  return isAdded === true;
}

async function filesAt(path: string): Promise<string[]> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const isWanted = (file: string): boolean => !file.split(/[\\/]/).includes('node_modules');
  const schemas = findFiles(path, `**/*{${SCHEMA_EXTENSIONS.join(',')}}`).filter(isWanted);
  const data = await listInputs([path]).catch((error) => {
    if (!(error instanceof UserError)) throw error;
    if (schemas.length > 0) return [];
    throw new UserError(error.message, error.help ?? `schemas end in ${SCHEMA_EXTENSIONS_TEXT}`);
  });
  const found = data.map((input) => input.path).filter((file) => isWanted(file.slice(path.length)));
  return [...schemas.map((file) => join(path, file)), ...found];
}

export async function gatherFiles(options: InferOptions, gathered: Gathered): Promise<void> {
  const { paths } = options;
  const files = new Set<string>();
  for (const path of paths) for (const file of await filesAt(path)) files.add(file);
  for (const file of files) {
    const isFile = file !== '-' && statSync(file, { throwIfNoEntry: false })?.isFile();
    const content = isFile ? contentOf(file) : 'events';
    if (content === 'schema') gathered.schemaPaths.push(resolve(file));
    else if (content === 'avro') addAvroSchema(gathered, readTextFile(file));
    else if (content === 'events' || paths.includes(file)) await readEvents(file, options, gathered);
  }
}
