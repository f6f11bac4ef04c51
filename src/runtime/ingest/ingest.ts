// The `ingest` command's job: loads files into tables, through the same pipeline as Kafka's messages.
import { BINARY_DECODERS } from '../../decode/files/binary-values.ts';
import { archivesOf } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import type * as library from '../../model/library.ts';
import type { Plan, Source, Table } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { readErasures } from '../../tables/erasure/list.ts';
import { startMaintenance, type Maintenance } from '../../tables/maintenance/background.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { catchUpWithArchives } from '../history/catch-up.ts';
import { inspectTables, openInspected, type OpenTable } from '../pipeline/open-tables.ts';
import { withTheirArchives } from '../pipeline/table-topics.ts';
import type { Tally } from '../pipeline/tally.ts';
import { chooseSource, chooseType, tablesOf } from '../../base/plan-selection.ts';
import { columnTypes } from '../../decode/files/csv/events.ts';
import { surveyConventions } from '../../decode/files/csv/survey.ts';
import { listInputs, namesOf, saved } from '../../sources/files/inputs.ts';
import { hasAged, isRefused, loadFile, streamNameOf, type FileJob, type FileResult } from './load.ts';
import { openRecords, verifyGzip } from '../../sources/files/open.ts';
import { prepare, tellsItsType, type Reading } from '../../decode/files/reading.ts';
import { fieldFinder, typeNamedIn } from '../../decode/files/record-type.ts';
import { FileError } from '../../model/record-file.ts';
import type { Input } from '../../sources/files/records.ts';
import { loadTogether, readStart } from './small-files.ts';
import { Threads } from './threads.ts';

const COMMIT_INTERVAL_MS = 5000;
/** How many bytes of small files may wait in memory for a shared commit. */
const MAX_WAITING_BYTES = 32 * 2 ** 20;

export interface IngestProgress {
  path: string;
  /** How much of this file has been read, from 0 to 1. It starts again with each pass over the file. */
  share: number;
  /** The file's number among the files, from 0. */
  index: number;
  count: number;
}

/** Among the `files`, `-` stands for standard input. */
export interface IngestOptions extends Omit<library.IngestOptions, 'plan' | 'log'> {
  plan: Plan;
  /** Tables that may be opened although the mappings name none of the topics that they have read. */
  acceptMoved?: string[] | undefined;
  /** How many threads map a large file, the calling one included. */
  workers?: number | undefined;
  onFile?: ((result: FileResult) => void) | undefined;
  /** If this is given, a file that cannot be read is reported to it, and the other files are still loaded. */
  onUnreadable?: ((error: UserError) => void) | undefined;
  /** Is told what a table that was added later has taken from the archive. */
  onCaughtUp?: ((table: string, tally: Tally) => void) | undefined;
  onUndeclared?: FileJob['onUndeclared'];
  onProgress?: ((progress: IngestProgress) => void) | undefined;
  /** Is told of skipped files, of tables that change to follow the mappings, and of maintenance that fails. */
  notify?: ((text: string) => void) | undefined;
}

interface QueuedFile extends FileJob {
  /** The size of a small file, which is held in memory. Undefined for a large one. */
  heldBytes: number | undefined;
}

/** Opens a file and decides how to read its records. Gives undefined if it has none. */
export async function jobOf(
  input: Input,
  result: FileResult,
  source: Source,
  options: Omit<IngestOptions, 'warehouse'>,
  onProgress: QueuedFile['onProgress'],
): Promise<QueuedFile | undefined> {
  const { plan, type, signal, asNew = false, commitIntervalMs = COMMIT_INTERVAL_MS } = options;
  await verifyGzip(input, signal);
  const file = await openRecords(input, BINARY_DECODERS);
  const { first, held } = await readStart(file, () => (result.cutShort = true));
  if (!first) return undefined;
  const { format, schema, columns, folders } = file;
  const reading: Reading = { source: source.name, format, schema, columns, folders };
  const named = type === undefined ? typeNamedIn(source, namesOf(input))?.name : undefined;
  if (named && !tellsItsType(reading, source, first, streamNameOf(input))) result.namedType = named;
  const given = type ?? result.namedType;
  const recipe = { reading: { ...reading, type: given }, source, tables: tablesOf(plan, source) };
  let prepared = prepare(recipe.reading, source, recipe.tables);
  if (file.csv) {
    const typesOf = columnTypes(prepared.source, fieldFinder(prepared.source, prepared.givenType));
    const conventions = await surveyConventions(held?.file ?? file, { ...options, typesOf, onProgress });
    if (conventions) {
      recipe.reading.conventions = conventions;
      prepared = prepare(recipe.reading, source, recipe.tables);
    }
  }
  const types = named ? [given, given ? undefined : named] : [given];
  const job = { input, first, recipe, prepared, types, result, asNew, commitIntervalMs, signal, onProgress };
  return { ...job, file: held?.file ?? file, heldBytes: held?.bytes, onUndeclared: options.onUndeclared };
}

/** Opens the tables. One that was added later first takes what the archives hold, so that it has the earlier files. */
async function openAndCatchUp(declared: Table[], options: IngestOptions): Promise<OpenTable[]> {
  const { plan, warehouse, signal, notify, onCaughtUp } = options;
  const acceptMoved = withTheirArchives(options.acceptMoved, plan);
  const inspected = await inspectTables(warehouse, declared, plan.sources, acceptMoved);
  const tables = await openInspected(inspected, notify, plan.sources);
  for (const open of tables) {
    const tally = await catchUpWithArchives(open, {
      catalog: inspected.catalog,
      sources: plan.sources,
      schemas: NO_REGISTRY,
      signal,
      log: notify,
      warn: (text) => notify?.(`warning: ${text}`),
    });
    if (tally) onCaughtUp?.(open.table.name, tally);
  }
  return tables;
}

/** Whether a file whose events would all be rejected has erased ones. Those are no mistake, and must not be shown. */
async function hasErased(job: FileJob, warehouse: Warehouse): Promise<boolean> {
  const erasures = await readErasures(openCatalog(warehouse));
  if (erasures.version === 0 || (await isRefused({ ...job, erasures }))) return false;
  job.result.tallies = new Map();
  return true;
}

/** Records that the tables already have are skipped, so an ingest is safe to repeat after any failure. */
export async function ingest(options: IngestOptions): Promise<FileResult[]> {
  const { plan, warehouse, signal, notify, onUnreadable } = options;
  const source = chooseSource(plan, options.source);
  const type = options.type === undefined ? undefined : chooseType(source, options.type).name;
  const declared = tablesOf(plan, source);
  if (declared.length === 0) {
    throw new UserError(`source ${source.name} feeds no table`, `add SOURCE ${source.name} to a TABLE`);
  }
  const inputs = await listInputs(options.files, notify);
  let tables: OpenTable[] | undefined;
  let maintenance: Maintenance | undefined;
  const threads = new Threads(options.workers);
  const flushes: (() => Promise<void>)[] = [];

  const results: FileResult[] = [];
  const isInterrupted = (): boolean =>
    signal?.aborted === true && results.some(({ status }) => status === 'interrupted');
  /** The files that wait for a commit, in their order. A file that is empty or refused has no job. */
  const waiting: { result: FileResult; job?: QueuedFile }[] = [];
  /** The size of the waiting files, and when their commit is due. */
  let pendingCommit: { bytes: number; dueMs: number } | undefined;

  const reportUnreadable = (error: unknown): void => {
    if (!onUnreadable || !(error instanceof FileError)) throw error;
    onUnreadable(error);
  };

  const open = async (): Promise<OpenTable[]> => {
    const opened = await openAndCatchUp([...archivesOf([source]), ...declared], options);
    const warn = (text: string): void => notify?.(`warning: ${text}`);
    maintenance = startMaintenance(opened, { warn });
    for (const { store } of opened) {
      store.warnOfSmallFiles(warn);
      flushes.push(store.deferRejects(2 * COMMIT_INTERVAL_MS));
    }
    return opened;
  };
  const flushRejects = (): Promise<unknown> => Promise.all(flushes.splice(0).map((flush) => flush()));

  const storeWaiting = async (): Promise<void> => {
    const entries = waiting.splice(0);
    pendingCommit = undefined;
    const jobs = entries.flatMap(({ job }) => job ?? []);
    if (jobs.length > 0) tables ??= await open();
    const stored = jobs.length > 1 ? await loadTogether(jobs, tables!) : undefined;
    for (const { result, job } of entries) {
      const isLeft = job && !stored?.has(job);
      if (isLeft && isInterrupted()) continue;
      try {
        let status = isLeft ? undefined : result.status;
        while (!status) status = await loadFile(job!, tables!, threads);
        results.push({ ...result, status });
        options.onFile?.(results.at(-1)!);
      } catch (error) {
        reportUnreadable(error);
      }
    }
  };

  const take = async (input: Input, index: number): Promise<void> => {
    const path = input.shownAs;
    const result: FileResult = {
      path,
      status: 'stored',
      records: 0,
      known: 0,
      cutShort: false,
      tallies: new Map(),
    };
    const onProgress = (share: number): void =>
      options.onProgress?.({ path, share, index, count: inputs.length });
    onProgress(0);
    const job = await jobOf(input, result, source, { ...options, type }, onProgress);
    if (
      job &&
      (await isRefused(job)) &&
      !(await hasAged(job, warehouse)) &&
      !(await hasErased(job, warehouse))
    )
      result.status = 'refused';
    if (!job || result.status === 'refused') {
      waiting.push({ result });
      if (!pendingCommit) await storeWaiting();
      return;
    }
    const bytes = signal?.aborted ? Infinity : (job.heldBytes ?? Infinity);
    if (pendingCommit && pendingCommit.bytes + bytes > MAX_WAITING_BYTES) await storeWaiting();
    pendingCommit ??= { bytes: 0, dueMs: performance.now() + job.commitIntervalMs };
    pendingCommit.bytes += bytes;
    waiting.push({ result, job });
    if (pendingCommit.bytes > MAX_WAITING_BYTES || performance.now() >= pendingCommit.dueMs)
      await storeWaiting();
  };

  try {
    for (const [index, listed] of inputs.entries()) {
      // A pipe may take long to end, or fail, so the waiting files are stored first.
      if (listed.piped) await storeWaiting();
      const { input, remove } = await saved({ ...listed, encoding: options.encoding }, signal);
      try {
        await take(input, index);
      } catch (error) {
        await storeWaiting();
        reportUnreadable(error);
      } finally {
        await remove();
      }
      if (isInterrupted()) break;
    }
    await storeWaiting();
    await threads.close();
    await flushRejects();
    if (!signal?.aborted) await maintenance?.finish();
  } finally {
    await threads.close();
    await flushRejects();
    await maintenance?.stop();
  }
  return results;
}
