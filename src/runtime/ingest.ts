// Files into tables, through the same pipeline as Kafka.
import { basename } from 'node:path';
import { UserError } from '../model/errors.ts';
import type { Plan, Table } from '../model/plan.ts';
import type { Warehouse } from '../model/warehouse.ts';
import { ParquetWriter } from './batch/parquet-writer.ts';
import { NO_REGISTRY } from './decode/writer-schemas.ts';
import { openTables, targetOf, type OpenTable } from './open-tables.ts';
import { Pipeline, type PipelineOptions } from './pipeline.ts';
import { chooseSource, chooseType, tablesOf } from './selection.ts';
import { BlockCursor } from './sources/files/block-cursor.ts';
import { requireFile } from './sources/files/bytes.ts';
import { identify, RunningHash } from './sources/files/identity.ts';
import { jsonLines } from './sources/files/json-lines.ts';
import { addTally, type Tally } from './tally.ts';

const COMMIT_INTERVAL_MS = 5000;

export interface IngestOptions {
  plan: Plan;
  warehouse: Warehouse;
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
}

export interface FileResult {
  path: string;
  /** `refused`: every event would be rejected, so nothing was stored. */
  status: 'stored' | 'refused' | 'interrupted';
  /** How many were read, and how many of those every table already had. */
  records: number;
  known: number;
  /** The last line breaks off with no line end, and was left for a later ingest. */
  cutShort: boolean;
  tallies: Map<string, Tally>;
}

/** Undefined if another process got ahead of it, and the file is to be looked at again. */
async function ingestOnce(
  result: FileResult,
  tables: OpenTable[],
  setup: PipelineOptions,
  { asNew = false, signal, commitIntervalMs = COMMIT_INTERVAL_MS }: IngestOptions,
): Promise<FileResult['status'] | undefined> {
  const { path, tallies } = result;
  const source = setup.sources[0]!.name;
  const newHash = (): RunningHash => new RunningHash(source, setup.givenType?.name);
  const ingested = await Promise.all(tables.map(({ store }) => store.files()));
  const identity = await identify(path, newHash, ingested.flat(), asNew);
  const stream = { id: identity?.id ?? '', name: basename(path).toWellFormed(), partition: 0 };
  const starts = ingested.map(
    (files) => files.find(({ id }) => id === stream.id)?.checkpoints.at(-1)?.records ?? 0,
  );
  const pipeline = new Pipeline(setup);
  tables.forEach(({ table }, i) => pipeline.seek(stream, source, table.name, starts[i]!));
  const hash = newHash();

  const commit = async (): Promise<boolean> => {
    let fenced = false;
    for (const { table, stretches, files, rejectFiles, tally } of await pipeline.seal()) {
      const { from, to, counts } = stretches[0]!;
      const advance = {
        kind: 'file',
        ...identity!,
        name: stream.name,
        hash: hash.value,
        from,
        to,
        counts,
      } as const;
      const { store } = tables.find((open) => open.table.name === table)!;
      if ((await store.commit({ advances: [advance], files, rejectFiles })) === 'fenced') fenced = true;
      else tallies.set(table, addTally(tallies.get(table), tally));
    }
    return !fenced;
  };

  try {
    let dueMs = performance.now() + commitIntervalMs;
    for await (const block of jsonLines(path, () => (result.cutShort = true))) {
      if (!identity || signal?.aborted) break;
      hash.add(block);
      await pipeline.consume({ stream, messages: new BlockCursor(block), nextOffset: hash.records });
      if (performance.now() < dueMs) continue;
      if (!(await commit())) return undefined;
      dueMs = performance.now() + commitIntervalMs;
    }
    if (!(await commit())) return undefined;
  } finally {
    await pipeline.abandon();
  }
  [result.records, result.known] = [hash.records, Math.min(hash.records, ...starts)];
  return signal?.aborted ? 'interrupted' : 'stored';
}

/**
 * Whether every event would be rejected. The wrong file or the wrong mappings must not fill the rejects
 * table, count as ingested, or make a table whose columns then cannot be mended. So this writes nothing,
 * and reads only until an event is accepted.
 */
async function isRefused(
  result: FileResult,
  tables: Table[],
  setup: Omit<PipelineOptions, 'targets'>,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const nowhere = { dataDir: '', fieldIds: [], partitionBy: [] };

  const pipeline = new Pipeline({
    ...setup,
    targets: tables.map((table) => ({ table, rows: nowhere, rejects: nowhere })),
    writer: { write: () => Promise.resolve([]) },
  });
  const stream = { id: '', name: basename(result.path).toWellFormed(), partition: 0 };
  for (const table of tables) pipeline.seek(stream, setup.sources[0]!.name, table.name, 0);
  for await (const block of jsonLines(result.path, () => (result.cutShort = true))) {
    result.records = block.first + block.bounds.length / 2;
    await pipeline.consume({ stream, messages: new BlockCursor(block), nextOffset: result.records });
    if (pipeline.accepted > 0 || signal?.aborted) return false;
  }
  for (const { table, tally } of await pipeline.seal()) result.tallies.set(table, tally);
  return result.records > 0;
}

/** Records that the tables already have add nothing, so it is safe to repeat after any failure. */
export async function ingest(options: IngestOptions): Promise<FileResult[]> {
  const { plan, warehouse, files, signal } = options;
  const source = chooseSource(plan, options.source);
  const givenType = options.type === undefined ? undefined : chooseType(source, options.type);
  const declared = tablesOf(plan, source);
  if (declared.length === 0) {
    throw new UserError(`source ${source.name} feeds no table`, `add SOURCE ${source.name} to a TABLE`);
  }
  for (const path of files) await requireFile(path);
  let tables: OpenTable[] | undefined;
  const writer = await ParquetWriter.open();
  const setup = { sources: [source], writer, schemas: NO_REGISTRY, givenType };
  const results: FileResult[] = [];
  try {
    for (const path of files) {
      const result: FileResult = {
        path,
        status: 'stored',
        records: 0,
        known: 0,
        cutShort: false,
        tallies: new Map(),
      };
      let status: FileResult['status'] | undefined;
      if (await isRefused(result, declared, setup, signal)) status = 'refused';
      while (!status) {
        tables ??= await openTables(warehouse, declared);
        status = await ingestOnce(result, tables, { ...setup, targets: tables.map(targetOf) }, options);
      }
      results.push({ ...result, status });
      options.onFile?.(results.at(-1)!);
      if (signal?.aborted) break;
    }
  } finally {
    writer.close();
  }
  return results;
}
