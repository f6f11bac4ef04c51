// Files into tables, through the same pipeline as Kafka.
import { UserError } from '../model/errors.ts';
import type { Plan, Source } from '../model/plan.ts';
import type { Warehouse } from '../model/warehouse.ts';
import { ParquetWriter } from './batch/parquet-writer.ts';
import { startMaintenance, type Maintenance } from './maintenance/background.ts';
import { openTables, type OpenTable } from './open-tables.ts';
import { chooseSource, chooseType, tablesOf } from './selection.ts';
import { listInputs, namesOf, saved } from './sources/files/inputs.ts';
import { isRefused, loadFile, streamNameOf, type FileJob, type FileResult } from './sources/files/load.ts';
import { openRecords, verifyGzip } from './sources/files/open.ts';
import { prepare, tellsItsType, type Reading } from './sources/files/reading.ts';
import { typeNamedIn } from './sources/files/record-type.ts';
import { FileError, type Input, type RecordBlock, type RecordFile } from './sources/files/records.ts';

export type { FileResult };

const COMMIT_INTERVAL_MS = 5000;

export interface IngestProgress {
  path: string;
  /** How much of this file has been read, from 0 to 1. It starts again with each pass over the file. */
  share: number;
  /** Its place among the files, from 0. */
  index: number;
  count: number;
}

export interface IngestOptions {
  plan: Plan;
  warehouse: Warehouse;
  /** Files, folders, or `-` for standard input. */
  files: string[];
  /** Needed where the project has several. */
  source?: string | undefined;
  /** The event type of every record. */
  type?: string | undefined;
  /** Takes a file that begins like an ingested one, and then differs, for another file. */
  asNew?: boolean | undefined;
  commitIntervalMs?: number | undefined;
  /** Commits what has been read, and ends. */
  signal?: AbortSignal | undefined;
  onFile?: ((result: FileResult) => void) | undefined;
  /** With it, a file that cannot be read does not keep the others from being loaded. */
  onUnreadable?: ((error: UserError) => void) | undefined;
  onProgress?: ((progress: IngestProgress) => void) | undefined;
  /** Hears of files passed over, tables that change to follow the mappings, and maintenance that fails. */
  notify?: ((text: string) => void) | undefined;
}

async function firstBlock(file: RecordFile, result: FileResult): Promise<RecordBlock | undefined> {
  for await (const block of file.blocks({ onCutShort: () => (result.cutShort = true) })) return block;
  return undefined;
}

/** Undefined for a file with no records. */
async function jobOf(
  input: Input,
  result: FileResult,
  source: Source,
  { plan, type, signal, asNew = false, commitIntervalMs = COMMIT_INTERVAL_MS }: IngestOptions,
): Promise<Omit<FileJob, 'onProgress'> | undefined> {
  await verifyGzip(input, signal);
  const file = await openRecords(input);
  const first = await firstBlock(file, result);
  if (!first) return undefined;
  const reading: Reading = {
    source: source.name,
    format: file.format,
    schema: file.schema,
    binary: file.binary,
  };
  const named = type === undefined ? typeNamedIn(source, namesOf(input))?.name : undefined;
  if (named && !tellsItsType(reading, source, first, streamNameOf(input))) result.namedType = named;
  const given = type ?? result.namedType;
  const prepared = prepare({ ...reading, type: given }, source, tablesOf(plan, source));
  const types = named ? [given, given ? undefined : named] : [given];
  return { input, file, first, prepared, types, result, asNew, commitIntervalMs, signal };
}

/** Records that the tables already have add nothing, so it is safe to repeat after any failure. */
export async function ingest(options: IngestOptions): Promise<FileResult[]> {
  const { plan, warehouse, signal, notify, onUnreadable } = options;
  const source = chooseSource(plan, options.source);
  const type = options.type === undefined ? undefined : chooseType(source, options.type).name;
  const declared = tablesOf(plan, source);
  if (declared.length === 0) {
    throw new UserError(`source ${source.name} feeds no table`, `add SOURCE ${source.name} to a TABLE`);
  }
  const inputs = await listInputs(options.files, notify);
  const writer = await ParquetWriter.open();
  let tables: OpenTable[] | undefined;
  let upkeep: Maintenance | undefined;

  const take = async (input: Input, index: number): Promise<FileResult> => {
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
    const found = await jobOf(input, result, source, { ...options, type });
    if (!found) return result;
    const job = { ...found, onProgress };
    let status: FileResult['status'] | undefined = (await isRefused(job)) ? 'refused' : undefined;
    while (!status) {
      tables ??= await openTables(warehouse, declared, notify, plan.sources);
      upkeep ??= startMaintenance(tables, { warn: (text) => notify?.(`warning: ${text}`) });
      status = await loadFile(job, tables, writer);
    }
    return { ...result, status };
  };

  const results: FileResult[] = [];
  try {
    for (const [index, listed] of inputs.entries()) {
      const { input, remove } = await saved(listed, signal);
      try {
        results.push(await take(input, index));
        options.onFile?.(results.at(-1)!);
      } catch (error) {
        if (!onUnreadable || !(error instanceof FileError)) throw error;
        onUnreadable(error);
      } finally {
        await remove();
      }
      if (results.at(-1)?.status === 'interrupted') break;
    }
    if (!signal?.aborted) await upkeep?.finish();
  } finally {
    await upkeep?.stop();
    writer.close();
  }
  return results;
}
