// `eventfold infer`: drafts a map file in steps. inputs/ gathers schemas and sample messages, and envelope/ opens
// them. source/ drafts the SOURCE, which the compiler turns into event types. table/ merges their fields and drafts the
// TABLE and its rules. Last, the draft is tried on the samples.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { quoteName } from '../../base/duckdb-sql.ts';
import { counted, listed } from '../../base/wording.ts';
import { InvalidProject } from '../../compiler/project/load.ts';
import { NO_REGISTRY, registrySchemas } from '../../decode/writer-schemas.ts';
import { isError } from '../../model/diagnostic.ts';
import { UserError } from '../../model/errors.ts';
import { formatMap } from '../editor/format/format.ts';
import { compileDraft, payloadPathOf } from './compile-draft.ts';
import { envelopeOfSamples, envelopeOfSchemas, type FoundEnvelope } from './envelope/find.ts';
import { openSamples } from './envelope/open.ts';
import type { DraftFindings } from './findings.ts';
import { gatherFiles } from './inputs/files.ts';
import { Samples, type Gathered, type InferOptions } from './inputs/gathered.ts';
import { addDelimited } from './inputs/messages.ts';
import { ambiguityNotes, emptyObserved, observe, observeDeclared } from './inputs/observed.ts';
import {
  copiesOf,
  folderOf,
  globsInPlace,
  globsOf,
  type ChosenSchemas,
  readFolder,
} from './inputs/schema-folder.ts';
import { metadataColumns } from './metadata.ts';
import { draftSource, type SourceDraft, type Studied } from './source/draft.ts';
import { MAX_TYPES, WRAPPER } from './source/type-by-samples.ts';
import { draftTable } from './table/draft.ts';
import type { TableLayout } from './table/layout.ts';
import { tryOut, type DraftTrial } from './trial.ts';

export interface Draft {
  table: string;
  /** The map file's path. It and the schemas' paths are relative to the project. */
  mapPath: string;
  text: string;
  /** The schema files to copy into the project, by path. */
  schemas: Map<string, Buffer>;
  types: string[];
  sampleCount: number;
  layout: TableLayout;
  findings: DraftFindings;
  trial: DraftTrial;
  notes: string[];
}

function checkTableName(table: string): void {
  const text = `SOURCE ${quoteName(table)} ARCHIVE; EVENT E (a INT); TABLE ${quoteName(table)} (a INT); FROM E EMIT a;`;
  // The source has the table's name, so where both are unfit, the table's mistake is the one to tell.
  const mistake = compileDraft('.', 'name.map', text).diagnostics.at(-1);
  if (mistake) throw new UserError(`--table ${table}: ${mistake.message}`, mistake.help);
}

async function pullSchemas({ kafka }: InferOptions, gathered: Gathered): Promise<void> {
  if (kafka) await (await import('./inputs/topic.ts')).pullSchemas(kafka.registry, gathered);
  gathered.schemaIds.clear();
}

async function gather(options: InferOptions): Promise<Gathered> {
  const { paths, topics, kafka, typeBy } = options;
  const gathered: Gathered = {
    schemaPaths: [],
    schemaTexts: new Map(),
    samples: new Samples(typeBy !== undefined),
    texts: [],
    dumpedTopics: new Set(),
    registrySchemas: kafka?.registry ? registrySchemas(kafka.registry) : NO_REGISTRY,
    schemaIds: new Map(),
    folderValues: emptyObserved(),
    notes: [],
  };
  await gatherFiles(options, gathered);
  if (kafka) await (await import('./inputs/topic.ts')).gatherTopics(options, kafka, gathered);
  addDelimited(gathered);
  await pullSchemas(options, gathered);
  const { schemaPaths, schemaTexts, samples, notes } = gathered;
  if (schemaPaths.length + schemaTexts.size + samples.count === 0) {
    const reason = samples.unreadable ? `: ${samples.unreadable.first}` : '';
    throw new UserError(
      `there is no schema and no event in ${[...paths, ...topics].join(', ')}${reason}`,
      'give .avsc, .proto or JSON Schema files, or events as JSON, CSV, Avro or Parquet',
    );
  }
  if (samples.unreadable) {
    notes.push(
      `Passed over ${counted(samples.unreadable.count, 'unreadable event')}, such as one in ${samples.unreadable.first}.`,
    );
  }
  if (samples.isFull)
    notes.push(`The events vary so much that only ${samples.kept.length} of them were studied.`);
  return gathered;
}

function savedIn(dir: string, texts: Map<string, string>): ChosenSchemas {
  for (const [path, text] of texts) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  return folderOf([...texts.keys()].map((path) => join(dir, path)));
}

/**
 * Schemas inside the project are read where they are, and others are copied in so that it works in any checkout.
 * `globsNow` finds the files before they are copied, and `globs` afterwards.
 */
function placeSchemas({ projectDir, table }: InferOptions, { folders }: SourceDraft) {
  const isOutside = ({ dir }: ChosenSchemas): boolean =>
    /^\.\.([\\/]|$)/.test(relative(projectDir, dir)) || isAbsolute(relative(projectDir, dir));
  const inside = folders.filter((folder) => !isOutside(folder));
  const outside = folders.filter(isOutside);
  const copies = new Map(outside.flatMap(copiesOf));
  const copied = outside.flatMap(({ chosen }) => chosen);
  const present = (extension: string): string[] =>
    [...copies.keys()].filter((path) => path.endsWith(extension));
  return {
    schemas: new Map([...copies].map(([path, content]) => [`mappings/schemas/${table}/${path}`, content])),
    globsNow: globsInPlace(folders, projectDir),
    globs: [...globsInPlace(inside, projectDir), ...globsOf(`schemas/${table}`, copied, present)],
  };
}

function conventionOf(
  { payload, typeBy }: InferOptions,
  { samples, delimiter }: Gathered,
  folders: ChosenSchemas[],
): FoundEnvelope | undefined {
  if (payload === 'none' || /^\s*UNION\s/i.test(typeBy ?? '')) return undefined;
  const files = folders.flatMap((folder) => readFolder(folder).files);
  if (delimiter !== undefined)
    return samples.kept.some(({ isWrapped }) => isWrapped) ? { path: [] } : undefined;
  const areAllPlain = samples.kept.every(({ isDescribed }) => !isDescribed);
  const found =
    envelopeOfSamples(samples.kept, areAllPlain && files.some(({ record }) => record?.wire)) ??
    envelopeOfSchemas(files);
  if (payload === undefined) return found;
  const path = payloadPathOf(payload);
  return found?.path.join('\n') === path.join('\n') ? found : { path };
}

async function draftFrom(gathered: Gathered, studied: Studied, options: InferOptions): Promise<Draft> {
  const { projectDir, table } = options;
  const { samples, notes } = gathered;
  const mapPath = `mappings/${table}.map`;
  const drafted = draftSource(options, gathered, studied, mapPath);
  const { types } = drafted.source;
  if (types.length > MAX_TYPES) {
    throw new UserError(
      `there are ${counted(types.length, 'event type')}, over the limit of ${MAX_TYPES} for one draft`,
      'check that --type-by gives a type and not an id, or draft a table for each part of them',
    );
  }
  const values = emptyObserved();
  for (const { json, format } of studied.samples)
    observe(values, drafted.selector === WRAPPER ? Object.values(json)[0] : json, format === 'csv');
  for (const fields of new Set(studied.samples.map(({ declared }) => declared)))
    if (fields) observeDeclared(values, { kind: 'struct', fields });
  const hasCsv = samples.kept.some(({ raw }) => raw.file?.reading.format === 'csv');
  if (types.every(({ versions }) => versions.length === 0)) notes.push(...ambiguityNotes(values, hasCsv));
  const metadata = metadataColumns(gathered, drafted);
  const { text: body, layout, findings } = draftTable(table, drafted, options.layout, values, metadata);
  const { schemas, globs, globsNow } = placeSchemas(options, drafted);
  const textWith = (some: string[]): string =>
    formatMap(mapPath, `${drafted.textWith(some)}\n\n${body}\n`).text;

  const { plan, diagnostics, texts } = compileDraft(projectDir, mapPath, textWith(globsNow));
  const errors = diagnostics.filter(isError);
  if (errors.length > 0) throw new InvalidProject(errors, texts);
  for (const { message } of diagnostics) notes.push(`check will warn that ${message}.`);
  return {
    table,
    mapPath,
    schemas,
    layout,
    findings,
    notes,
    text: textWith(globs),
    types: types.map(({ name }) => name),
    sampleCount: samples.count,
    trial: await tryOut(plan, gathered),
  };
}

/** Drafts mappings that compile, without writing anything in the project. */
export async function infer(options: InferOptions): Promise<Draft> {
  checkTableName(options.table);
  const gathered = await gather(options);
  const { schemaPaths, schemaTexts } = gathered;
  const given = schemaPaths.length > 0 ? [folderOf(schemaPaths)] : [];
  const scratch = mkdtempSync(join(tmpdir(), 'eventfold-'));
  const allFolders = (): ChosenSchemas[] =>
    schemaTexts.size > 0 ? [...given, savedIn(scratch, schemaTexts)] : given;
  try {
    const envelope = conventionOf(options, gathered, allFolders());
    if (envelope?.unreached?.length)
      gathered.notes.push(
        `${listed(envelope.unreached)} beside ${envelope.path.join('.')} can reach no column. To keep each whole item, draft with --payload ${envelope.path[0]}`,
      );
    const samples = envelope
      ? await openSamples(gathered, envelope.path, options.projectDir)
      : gathered.samples.kept;
    // The payloads may name schemas of their own.
    await pullSchemas(options, gathered);
    return await draftFrom(gathered, { folders: allFolders(), envelope, samples }, options);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
