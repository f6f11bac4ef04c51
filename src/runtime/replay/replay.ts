// The `replay` command's job: takes each table's open rejects through the mappings as they are today.
import { sum } from '../../base/collections.ts';
import { namedTopics } from '../../compiler/topics.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan, Table } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { parquetWriter } from '../../parquet/writer.ts';
import { changeOf } from '../../tables/actions/correct.ts';
import { commitReplay } from '../../tables/actions/replay.ts';
import { pathsOf } from '../../tables/file-groups.ts';
import { foldDeletes } from '../../tables/maintenance/fold-deletes.ts';
import { REJECTS_MEMORY, StoredData } from '../../tables/stored-data.ts';
import { addCounts, partitionsOf, noCounts } from '../../tables/progress.ts';
import type { TableRules } from '../../tables/rule-versions.ts';
import { storedPairs, withoutArchives, writablePairs } from '../../tables/stored-pairs.ts';
import { TablePair } from '../../tables/table-pair.ts';
import { inspectTables, openTables, targetOf } from '../pipeline/open-tables.ts';
import { writerSchemasOf, type RegistrySettings } from '../pipeline/registry.ts';
import { fingerprintsOf } from '../pipeline/secrets.ts';
import { type Tally, addTally } from '../pipeline/tally.ts';
import { rejectMatcher, type RejectFilter } from '../rejects/filter.ts';
import { rejectReader, type RejectReader } from '../rejects/stored-rejects.ts';
import { ReplayPreview } from './preview.ts';
import { ReplayBatch, type ReplayBatchOptions } from './replay-batch.ts';

interface ReplayOptions extends RejectFilter, Partial<RegistrySettings> {
  plan: Plan;
  warehouse: Warehouse;
  /** All tables by default. */
  tables?: string[] | undefined;
  /** Tables that may be opened although the mappings name none of the topics that they have read. */
  acceptMoved?: string[] | undefined;
  /** Reports what would happen, and changes no rows. */
  dryRun?: boolean | undefined;
  /** Stops the replay after the commit that is under way. */
  signal?: AbortSignal | undefined;
  /** Is called when a table is changed to follow the mappings. */
  notify?: ((message: string) => void) | undefined;
  /** A commit takes whole files of rejects, and at least one. */
  maxRejectsPerCommit?: number | undefined;
}

/** Gives, by table, what became of the rejects that were tried. */
export async function replay(options: ReplayOptions): Promise<Map<string, Tally>> {
  const { plan, warehouse, tables = [], dryRun, signal } = options;
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (!warned.has(message)) options.warn?.(message);
    warned.add(message);
  };
  const isChosen = rejectMatcher(options);
  const schemas = writerSchemasOf({ ...options, warn }, namedTopics(plan.sources));
  const pairs = writablePairs(
    withoutArchives(await storedPairs(openCatalog(warehouse), tables), tables),
    tables,
    warn,
  );

  const data = new StoredData(REJECTS_MEMORY);
  const setup = {
    sources: plan.sources,
    schemas,
    isChosen,
    warn,
    data,
    read: rejectReader(data),
    signal,
    maxRejectsPerCommit: options.maxRejectsPerCommit,
  };
  const foresee = async (pair: TablePair, table: Table): Promise<Tally> => {
    // These two refuse what opening the table would.
    await inspectTables(warehouse, [table], plan.sources, options.acceptMoved);
    fingerprintsOf(table, plan.sources, pair.opened.main);
    const preview = await ReplayPreview.open(pair.catalog, pair.opened.main, table);
    try {
      return await replayTable(pair, { ...setup, target: preview.target, writer: preview.writer, preview });
    } finally {
      await preview.close();
    }
  };
  const perform = async (table: Table): Promise<Tally> => {
    const [opened] = await openTables(warehouse, [table], options.notify, plan.sources, options.acceptMoved);
    const { pair, rules } = opened!.store;
    return replayTable(pair, { ...setup, target: targetOf(opened!), writer: parquetWriter, rules });
  };

  const tallies = new Map<string, Tally>();
  try {
    for (const pair of pairs) {
      const table = plan.tables.find(({ name }) => name === pair.name);
      if (table) tallies.set(pair.name, await (dryRun ? foresee(pair, table) : perform(table)));
      else if (tables.length > 0)
        throw new UserError(`the mappings declare no table ${pair.name}`, 'check --project');
    }
  } catch (error) {
    if (error !== signal?.reason) throw error;
  } finally {
    await data.close();
  }
  return tallies;
}

interface ReplayTableOptions
  extends Omit<ReplayBatchOptions, 'topicIds'>, Pick<ReplayOptions, 'maxRejectsPerCommit'> {
  read: RejectReader;
  rules?: TableRules | undefined;
  /** Used only where another tool has deleted rows. */
  data: StoredData;
  /** Set for a dry run, which commits nothing. */
  preview?: ReplayPreview | undefined;
  /** Stops the replay after the commit that is under way. */
  signal?: AbortSignal | undefined;
}

const MAX_FILES_PER_COMMIT = 500;
const MAX_REJECTS_PER_COMMIT = 250_000;
const MAX_FENCED_COMMITS = 100;

/** The first files, as many as one commit takes. */
function firstGroup(files: LiveFile[], maxRejects = MAX_REJECTS_PER_COMMIT): LiveFile[] {
  let rows = 0;
  return files.slice(0, MAX_FILES_PER_COMMIT).filter(({ file }, index) => {
    rows += file.record_count;
    return index === 0 || rows <= maxRejects;
  });
}

/** Replays the files and commits. Gives undefined if another replay or a compaction replaced them first. */
async function replayFiles(
  pair: TablePair,
  files: LiveFile[],
  options: ReplayTableOptions,
): Promise<{ tally: Tally; remaining: WrittenFile[] } | undefined> {
  const { rejects } = pair.opened;
  const topicIds = new Set(partitionsOf(await pair.loadMain()).map(({ topicId }) => topicId));
  const target = { ...options.target, erasures: await pair.readErasures() };
  const attempt = new ReplayBatch({ ...options, target, topicIds });
  const { batch, tally } = attempt;
  try {
    // A dry run has folded no deletes in. Any other replay of such files is fenced.
    const deletes = files.some((each) => each.deletes)
      ? await options.data.deletedRows(rejects, files)
      : undefined;
    let left = sum(files, ({ path, file }) => file.record_count - (deletes?.get(path)?.rowCount ?? 0));
    for await (const chunk of options.read(rejects, pathsOf(files), deletes)) {
      for (const reject of chunk) await attempt.add(reject);
      left -= chunk.length;
    }
    if (left !== 0) {
      const help = 'run eventfold audit to find what is damaged';
      throw new UserError(`the files of ${rejects.name} do not hold the rows that its manifests count`, help);
    }
    if (attempt.changed) await batch.finish();
  } catch (error) {
    await batch.discard();
    const known = files.flatMap(({ deletes = [] }) => pathsOf(deletes));
    if (await pair.holds('rejects', pathsOf(files), known)) throw error;
    return undefined;
  }
  if (!attempt.changed) {
    await batch.discard();
    return { tally, remaining: [] };
  }
  if (options.preview) {
    const losses = await options.preview.lossesOf(batch.files);
    tally.counts = addCounts(tally.counts, changeOf([losses], attempt.moves));
    return { tally, remaining: [] };
  }
  const outcome = await commitReplay(pair, {
    rows: batch.files,
    publishTo: batch.target.publication?.topic,
    replayed: pathsOf(files),
    remaining: batch.rejectFiles,
    moves: attempt.moves,
    rules: options.rules,
    onCommitted: (change) => (tally.counts = addCounts(tally.counts, change)),
  });
  return outcome === 'committed' ? { tally, remaining: batch.rejectFiles } : undefined;
}

/**
 * Tries every reject that is open at the start, a group of files at a time, and gives what became of them. A group's new
 * rows, counts and replaced reject files are one commit, which is fenced if another process has replaced those files first.
 */
export async function replayTable(pair: TablePair, options: ReplayTableOptions): Promise<Tally> {
  let total: Tally = { counts: noCounts(), examples: {} };
  const seen = new Set<string>();
  const unseen = async (): Promise<LiveFile[]> => {
    if (!options.preview) await foldDeletes(pair, options.data);
    await pair.applyRejects(await pair.loadMain());
    return (await pair.files('rejects')).files.filter(({ path }) => !seen.has(path));
  };

  // The files are listed again only after a fenced commit. Otherwise a run that keeps rejecting messages would keep
  // the replay from ending.
  for (let files = await unseen(), fenced = 0; files.length > 0 && !options.signal?.aborted;) {
    const group = firstGroup(files, options.maxRejectsPerCommit);
    const result = await replayFiles(pair, group, options);
    if (result) {
      total = addTally(total, result.tally);
      for (const path of pathsOf([...group, ...result.remaining])) seen.add(path);
    } else if (++fenced === MAX_FENCED_COMMITS) {
      throw new UserError(
        `other processes changed the rejects of ${pair.name} under this replay ${MAX_FENCED_COMMITS} times`,
        'nothing is lost; replay again when they have finished',
      );
    }
    files = result ? files.slice(group.length) : await unseen();
  }
  return total;
}
