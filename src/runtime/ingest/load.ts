// Takes one file's records through the pipeline, and commits them at intervals.
import { basename } from 'node:path';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type * as library from '../../model/library.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { allFiles, readSegments } from '../../tables/ingested-files.ts';
import type { ErasureList } from '../../tables/erasure/list.ts';
import type { FileProgress } from '../../tables/store.ts';
import type { Undeclared } from '../../tables/undeclared.ts';
import { writeNothing } from '../../parquet/file-writer.ts';
import { targetOf, type OpenTable } from '../pipeline/open-tables.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import { addTally, type Tally } from '../pipeline/tally.ts';
import type { Input } from '../../sources/files/records.ts';
import { hasherOf, headOf, identify, RunningHash, seedOf, type CandidateFile } from './identity.ts';
import type { Prepared } from '../../decode/files/reading.ts';
import { endOf, FileError, type RecordBlock, type RecordFile } from '../../model/record-file.ts';
import { dryRunTarget, type WriteTarget } from '../pipeline/open-batch.ts';
import { type Recipe, segmentOf } from './lane.ts';
import { Lanes } from './lanes.ts';
import type { Threads } from './threads.ts';

export interface FileResult extends library.FileResult {
  /** The type that the name of the file or a folder gave its records. */
  namedType?: string | undefined;
  /** How many records were added to the source's archive. */
  archived?: number;
  tallies: Map<string, Tally>;
}

export interface FileJob {
  input: Input;
  file: RecordFile;
  first: RecordBlock;
  recipe: Recipe;
  prepared: Prepared;
  /** The type that is part of the file's identity, and then any type that other mappings would have given it. */
  types: (string | undefined)[];
  result: FileResult;
  asNew: boolean;
  commitIntervalMs: number;
  signal: AbortSignal | undefined;
  onProgress: (share: number) => void;
  /** Is told of the undeclared types and fields in each committed batch. */
  onUndeclared: ((seen: Undeclared[]) => void) | undefined;
  /** For a dry run. Open tables have their own. */
  erasures?: ErasureList;
}

export const streamNameOf = ({ path }: Input): string => basename(path).toWellFormed();

function blocksOf({ file, result, onProgress }: FileJob): AsyncGenerator<RecordBlock> {
  return file.blocks({ onProgress, onCutShort: () => (result.cutShort = true) });
}

function targetsOf(prepared: Prepared, tables: OpenTable[]): WriteTarget[] {
  return tables.map((open) => ({
    ...targetOf(open),
    table: prepared.tables.find(({ name }) => name === open.table.name) ?? open.table,
  }));
}

/** A pipeline for files that are read as this one is. Given no tables, it is for a dry run and writes nothing. */
export function pipelineOf({ prepared, erasures }: FileJob, tables?: OpenTable[]): Pipeline {
  const { source, schemas, givenType } = prepared;
  const decoding = { sources: [source], schemas, givenType };
  if (!tables)
    return new Pipeline({
      ...decoding,
      targets: prepared.tables.map((table) => dryRunTarget(table, erasures)),
      writer: writeNothing,
    });
  return new Pipeline({ ...decoding, targets: targetsOf(prepared, tables) });
}

/**
 * Gives what would become of the file's events, and writes nothing. Stops and gives undefined once `enough` returns
 * true.
 */
export async function dryRun(
  job: FileJob,
  enough: (accepted: number) => boolean,
): Promise<Map<string, Tally> | undefined> {
  const { prepared, result, first } = job;
  const pipeline = pipelineOf(job);
  const stream = { id: '', name: streamNameOf(job.input), partition: 0 };
  for (const table of prepared.tables) pipeline.seek(stream, prepared.source.name, table.name, 0);
  const isEnoughAfter = async (block: RecordBlock): Promise<boolean> => {
    result.records = endOf(block);
    await pipeline.consume(segmentOf(prepared, stream, block));
    return enough(pipeline.accepted);
  };
  if (await isEnoughAfter({ ...first, bounds: first.bounds.slice(0, 2) })) return undefined;
  for await (const block of blocksOf(job)) if (await isEnoughAfter(block)) return undefined;
  return new Map((await pipeline.seal()).map(({ table, tally }) => [table, tally]));
}

/**
 * Whether every event would be rejected. The wrong file or the wrong mappings must not fill the rejects
 * table, count as ingested, or make a table whose columns then cannot be mended. So this writes nothing,
 * and reads only until an event is accepted.
 */
export async function isRefused(job: FileJob): Promise<boolean> {
  const tallies = await dryRun(job, (accepted) => accepted > 0 || job.signal?.aborted === true);
  if (tallies) job.result.tallies = tallies;
  return tallies !== undefined;
}

/**
 * The file's first block as format 1 read it. Undefined if format 1 could not read the file, and so never recorded
 * it.
 */
async function format1Start({ file, first }: FileJob): Promise<RecordBlock | undefined> {
  if (!file.format1Blocks) return first;
  try {
    for await (const block of file.format1Blocks()) return block;
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
  }
  return undefined;
}

/**
 * The identity under which the file was ingested, or else a new one. A change of mappings can decide whether the
 * file's name gives its type, and the file must be recognised either way.
 */
export async function candidateOf(job: FileJob, ingested: FileProgress[]): Promise<CandidateFile> {
  const { input, file, prepared } = job;
  const candidates = (format: 1 | 2, first: RecordBlock): CandidateFile[] =>
    job.types.map((type) => {
      const context = { source: prepared.source.name, type, shape: file.shape, folders: file.folders ?? [] };
      const newHash = (): RunningHash => new RunningHash(seedOf(context, format));
      const respelled = format === 1 ? file.format1Blocks : undefined;
      const blocks = respelled ?? (() => blocksOf(job));
      const head = headOf(first, newHash());
      return { shownAs: input.shownAs, head, blocks, newHash, isRespelled: respelled !== undefined };
    });
  const wasIngested = ({ head }: CandidateFile, i: number): boolean =>
    ingested.some((each) => each.head === head && (i === 0 || each.name === streamNameOf(input)));
  const current = candidates(2, job.first);
  const known = current.find(wasIngested);
  if (known || ingested.length === 0) return known ?? current[0]!;
  const start = await format1Start(job);
  return (start && candidates(1, start).find(wasIngested)) ?? current[0]!;
}

/**
 * Whether a refused file was ingested before, and its records have since grown too old. Ingesting it again is then no
 * mistake, so this takes the refusal's tallies back.
 */
export async function hasAged(job: FileJob, warehouse: Warehouse): Promise<boolean> {
  const { tallies } = job.result;
  for (const [name, { counts }] of tallies) {
    const table = counts.rejected.too_old ? await openCatalog(warehouse).load(name) : undefined;
    if (!table) continue;
    const ingested = allFiles(await readSegments(table));
    const { head } = await candidateOf(job, ingested);
    if (!ingested.some((file) => file.head === head)) continue;
    tallies.clear();
    return true;
  }
  return false;
}

/** Gives undefined if another process committed records of the file first. The caller then tries again. */
export async function loadFile(
  job: FileJob,
  tables: OpenTable[],
  threads: Threads,
): Promise<FileResult['status'] | undefined> {
  const { recipe, prepared, result, signal, commitIntervalMs } = job;
  const ingested = await Promise.all(tables.map(({ store }) => store.files()));
  const candidate = await candidateOf(job, ingested.flat());
  const identity = await identify(candidate, ingested.flat(), job.asNew);
  const stream = { id: identity.id, name: streamNameOf(job.input), partition: 0 };
  const starts = ingested.map(
    (files) => files.find(({ id }) => id === stream.id)?.checkpoints.at(-1)?.records ?? 0,
  );
  const lanes = new Lanes(
    { recipe, stream, targets: targetsOf(prepared, tables), starts },
    prepared,
    threads,
  );
  const file = { kind: 'file', ...identity, name: stream.name } as const;
  const hash = candidate.newHash();
  const hasher = hasherOf(candidate, hash);

  const commit = async (): Promise<boolean> => {
    let fenced = false;
    for (const { table, ranges, files, rejectFiles, undeclared, fills, tally } of await lanes.seal()) {
      const { from, to, counts, marks, kinds } = ranges[0]!;
      const advance = { ...file, hash: hash.value, from, to, counts, marks, kinds };
      const {
        store,
        table: { archives },
      } = tables.find((open) => open.table.name === table)!;
      const batch = { advances: [advance], files, rejectFiles, undeclared, fills };
      const outcome = await store.commit(batch, (advances) => (tally.counts = advances[0]!.counts));
      if (outcome === 'fenced') {
        fenced = true;
        continue;
      }
      job.onUndeclared?.(undeclared);
      if (archives !== undefined) result.archived = (result.archived ?? 0) + counts.rows;
      else result.tallies.set(table, addTally(result.tallies.get(table), tally));
    }
    return !fenced;
  };

  let status: FileResult['status'] = 'stored';
  try {
    let dueMs = performance.now() + commitIntervalMs;
    for await (const block of blocksOf(job)) {
      if (signal?.aborted) {
        status = 'interrupted';
        break;
      }
      await hasher.add(block);
      await lanes.consume(block);
      if (performance.now() < dueMs) continue;
      const sealedMs = performance.now();
      if (!(await commit())) return undefined;
      const nowMs = performance.now();
      dueMs = nowMs + Math.max(commitIntervalMs, lanes.own.pipeline.readingMsAfter(nowMs - sealedMs));
    }
    if (!(await commit())) return undefined;
  } finally {
    await hasher.close();
    await lanes.abandon();
  }
  result.records = hash.records;
  result.known = Math.min(hash.records, ...starts.filter((_, i) => tables[i]!.table.archives === undefined));
  return status;
}
