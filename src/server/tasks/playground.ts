// The playground: compiles a client's edits of the mappings, and maps one event with them. Nothing is written.
import { isUtf8 } from 'node:buffer';
import { join, posix } from 'node:path';
import { chooseSource } from '../../base/plan-selection.ts';
import { readTextFile } from '../../base/text-file.ts';
import { diagnosticJson } from '../../compiler/diagnostics/render.ts';
import { compileFiles, type ProjectReader } from '../../compiler/project/compile-project.ts';
import { findFiles } from '../../compiler/project/files.ts';
import { keyReader } from '../../decode/keys.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { isError } from '../../model/diagnostic.ts';
import { UserError } from '../../model/errors.ts';
import { cursorAt } from '../../model/message.ts';
import { namesOf } from '../../model/names.ts';
import { UNDECLARED, type Plan, type Source } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { QueryError } from '../../query/errors.ts';
import { mebibytes, type ResultLimits } from '../../query/limits.ts';
import { invalidParameter } from '../../query/parameters.ts';
import { JSON_TEXT } from '../../query/results/value-encoders.ts';
import { messageAdapter } from '../../runtime/pipeline/message-adapter.ts';
import { READING_HEADER } from '../../model/record-file.ts';
import type { Outcome } from '../../model/library.ts';
import type { RejectAddress } from '../../runtime/rejects/stored-rejects.ts';
import type { RejectOutcome } from '../../runtime/replay/one-reject.ts';
import type { RejectPlace } from './try-reject.ts';
import { mapPaths } from './project.ts';
import { valueJson } from './value-json.ts';

export interface TrialEvent {
  /** JSON text. */
  value: string;
  source?: string;
  type?: string;
  key?: string;
  keyEncoding?: KeyEncoding;
  topic?: string;
  headers?: Record<string, string>;
}

export interface Trial {
  /** Map files by path. Each replaces the project's file of that path, or is added to the project. */
  maps: Record<string, string>;
  event?: TrialEvent | undefined;
  /** A stored reject, in place of an event. */
  reject?: RejectAddress | undefined;
}

const isInMappings = (path: string): boolean =>
  path.startsWith('mappings/') && posix.normalize(path) === path;

/** The paths and patterns that the saved mappings read. */
function askedBySaved(projectDir: string, disk: ProjectReader): Set<string> {
  const asked = new Set<string>();
  const noted = (text: string): string => (asked.add(text), text);
  const noting: ProjectReader = {
    glob: (pattern) => disk.glob(noted(pattern)),
    read: (path) => disk.read(noted(path)),
  };
  const paths = mapPaths(projectDir);
  if (paths.length > 0) compileFiles(paths, noting);
  return asked;
}

/**
 * Reads only mappings/ and what the saved mappings read, so that an edited SCHEMAS cannot show the client other
 * files.
 */
function confinedReader(projectDir: string, maps: Map<string, string>): ProjectReader {
  const disk: ProjectReader = {
    glob: (pattern) => findFiles(projectDir, pattern),
    read: (path) => readTextFile(join(projectDir, path), path),
  };
  let asked: Set<string> | undefined;
  const isAskedBySaved = (pathOrPattern: string): boolean =>
    (asked ??= askedBySaved(projectDir, disk)).has(pathOrPattern);
  return {
    glob(pattern) {
      const isPlain = isInMappings(pattern) && !/\.\.|[\\{([]/.test(pattern);
      return isPlain || isAskedBySaved(pattern) ? disk.glob(pattern) : [];
    },
    read(path) {
      if (maps.has(path)) return maps.get(path)!;
      if ((isInMappings(path) && !/\/\.|\\/.test(path)) || isAskedBySaved(path)) return disk.read(path);
      throw new UserError(
        `the playground cannot read ${path}`,
        'it reads mappings/, and what the saved mappings read',
      );
    },
  };
}

export function compileEdits(projectDir: string, edits: Trial['maps']): ReturnType<typeof compileFiles> {
  const maps = new Map(Object.entries(edits));
  const misplaced = [...maps.keys()].find((path) => !isInMappings(path) || !/\.map$/i.test(path));
  if (misplaced !== undefined) throw invalidParameter(`${misplaced} is not a path like mappings/NAME.map`);
  const paths = [...new Set([...mapPaths(projectDir), ...maps.keys()])];
  if (paths.length === 0) throw invalidParameter('the project has no mappings, and "maps" gives none');

  return compileFiles(paths, confinedReader(projectDir, maps));
}

/** Gives the answer's JSON text, in which numbers have every digit. */
export async function tryMappings(
  trial: Trial & ResultLimits & RejectPlace & { projectDir: string },
): Promise<string> {
  const { projectDir, event, reject, maxBytes } = trial;
  const { plan, diagnostics } = compileEdits(projectDir, trial.maps);
  const compiles = !diagnostics.some(isError);
  const sources = plan.sources.map(({ name, types }) => ({
    name,
    types: namesOf(types).filter((each) => each !== UNDECLARED),
  }));
  let outcomes = 'null';
  let eventError = 'null';
  try {
    if (event && compiles) outcomes = outcomesJson(plan, outcomesOf(plan, event));
    if (reject && compiles) {
      const { outcomeOfReject } = await import('./try-reject.ts');
      const isEdited = Object.keys(trial.maps).length > 0;
      outcomes = outcomesJson(plan, [await outcomeOfReject(plan, reject, trial, isEdited)]);
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    eventError = JSON.stringify({ message: error.message, help: error.help ?? null });
  }
  const json = JSON_TEXT.record(['diagnostics', 'sources', 'outcomes', 'eventError'])([
    JSON.stringify(diagnostics.map(diagnosticJson)),
    JSON.stringify(sources),
    outcomes,
    eventError,
  ]);
  if (Buffer.byteLength(json) <= maxBytes) return json;
  const message = `the rows are larger than ${mebibytes(maxBytes)}`;
  throw new QueryError({ code: 'result-too-large', message });
}

function outcomesOf(plan: Plan, event: TrialEvent): Outcome[] {
  const { value, type, topic, headers = {} } = event;
  const source = chooseSource(plan, event.source);
  // Kafka stamps every message, and a mapping may rely on that. A file's records have no timestamp.
  const isFromFile = !source.topics || (READING_HEADER in headers && topic === undefined);
  const timestamp = isFromFile ? undefined : new Date();
  const key = event.key === undefined ? undefined : keyJson(source, event.key, event.keyEncoding);
  const adapt = messageAdapter(plan, source.name);
  return adapt({ value, type, topic, key, headers: Object.entries(headers), timestamp });
}

function outcomesJson(plan: Plan, outcomes: RejectOutcome[]): string {
  return JSON_TEXT.list(
    outcomes.map((outcome) => {
      const head = { ...outcome, type: outcome.type ?? null };
      if (outcome.kind !== 'rows') return JSON.stringify(head);
      const fields = plan.tables.find(({ name }) => name === outcome.table)!.columns;
      const rows = JSON_TEXT.list(outcome.rows.map((row) => valueJson(row, { kind: 'struct', fields })));
      return `${JSON.stringify({ ...head, rows: undefined }).slice(0, -1)},"rows":${rows}}`;
    }),
  );
}

// Turns the playground's key into JSON of the source's KEY type, which is what the message adapter takes.

/** `text` and `base64` give the key's bytes as Kafka holds them, whatever the source's KEY type. */
type KeyEncoding = 'json' | 'text' | 'base64';

function keyJson(source: Source, key: string, encoding: KeyEncoding = 'json'): string | undefined {
  if (encoding === 'json') return key;
  const bytes = Buffer.from(key, encoding === 'text' ? 'utf8' : 'base64');
  const type = source.key;
  if (type?.kind !== 'bytes' && !source.keyIsBinary && isUtf8(bytes))
    return type?.kind === 'json' ? bytes.toString() : JSON.stringify(bytes.toString());
  // Mappings with no KEY mostly ignore the key, so a binary one must not keep the event from being tried.
  if (!type) return undefined;
  const cursor = cursorAt({ value: bytes, key: () => bytes, headers: [], offset: 0, timestampMs: -1 });
  try {
    return valueJson(keyReader(source, NO_REGISTRY)(bytes, cursor), type);
  } catch (error) {
    throw error instanceof Rejection
      ? new UserError(error.message, 'give the key as JSON, or leave it out')
      : error;
  }
}
