// Brings every table of a warehouse up to the list of erasures. It needs nothing but the list, so any process can finish
// what another has begun, or redo what a rollback or a restored copy has undone.
import { sum } from '../../base/collections.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { type IcebergTable, readNewest } from '../../iceberg/table.ts';
import { type StreamOffsets, unite } from '../../model/offsets.ts';
import { allFiles, readSegments } from '../ingested-files.ts';
import { readMarks } from '../ledger.ts';
import { eraseRecords } from '../outbox/actions.ts';
import { partitionsOf } from '../progress.ts';
import { rollbackOf } from '../rollback.ts';
import { storedPairs } from '../stored-pairs.ts';
import type { TablePair } from '../table-pair.ts';
import {
  addErasures,
  entryCount,
  type ErasureList,
  type Erasures,
  mergeErasures,
  newErasures,
  readErasures,
} from './list.ts';
import { beginFlinkSearch, flinkWatchOf, hasUnsearchedCommits } from './on-flink.ts';
import { type RemovalOptions, removeListed } from './remove.ts';
import { erasuresFor, erasureStateOf, withErasureState } from './state.ts';
import { findCopies, holdsMessages, storedFilesOf } from './survey.ts';

export interface FinishOptions extends RemovalOptions {
  /** Files whose copies of erased messages are all listed, for a list that has this many digests of messages. */
  searched?: { paths: Set<string>; digests: number } | undefined;
}

export const digestCount = ({ messages }: Erasures): number => sum(messages, ({ digests }) => digests.length);

/** Whether the table or its rejects may hold listed messages. */
async function isBehind(pair: TablePair, list: ErasureList): Promise<boolean> {
  const main = await pair.despiteRollback.loadMain();
  if (erasureStateOf(main).applied < list.version) return true;
  const rejects = await pair.loadRejects();
  return hasUnsearchedCommits(main, rejects) || !!(await rollbackOf(main)) || !!(await rollbackOf(rejects));
}

/**
 * The table's count of erased messages, if some of them may be missing from the list. Only this table knows a message
 * that it has erased by its key, and an archive or another table may hold it.
 */
async function uncheckedCount(main: IcebergTable, { keys }: ErasureList): Promise<number | undefined> {
  if (!keys.some(({ table }) => table === main.name)) return undefined;
  const streams = [...partitionsOf(main), ...allFiles(await readSegments(main))];
  const count = sum(streams, ({ counts }) => counts.erased ?? 0);
  return count === (erasureStateOf(main).listed ?? 0) ? undefined : count;
}

async function erasedOrigins(main: IcebergTable): Promise<StreamOffsets[]> {
  const streams = [...(await readMarks(main))].map(([key, marks]) => ({
    id: key.slice(0, key.lastIndexOf('/')),
    partition: Number(key.slice(key.lastIndexOf('/') + 1)),
    offsets: marks.filter(({ mark }) => mark === 'erased'),
  }));
  return unite(streams);
}

/** Adds to the list what the table has erased by its key. */
async function listErasedByKey(pair: TablePair, main: IcebergTable): Promise<void> {
  const list = await erasuresFor(pair.catalog, main);
  const listed = await uncheckedCount(main, list);
  if (listed === undefined) return;
  const unlisted = newErasures(mergeErasures([{ origins: await erasedOrigins(main) }]), list);
  if (entryCount(unlisted) > 0) await addErasures(pair.catalog, list.salt, unlisted);
  await pair.despiteRollback.commit((newest) => ({ properties: withErasureState(newest, { listed }) }));
}

/** After this, the table takes no row or reject that was screened by an older list. */
async function requireList(pair: TablePair, { version, salt }: ErasureList): Promise<void> {
  await pair.despiteRollback.commit((main) =>
    erasureStateOf(main).required < version
      ? { properties: withErasureState(main, { salt, required: version, ...flinkWatchOf(main) }) }
      : undefined,
  );
}

/** The copies of erased messages that were stored before the table required the list. */
async function copiesIn(
  pair: TablePair,
  list: ErasureList,
  options: FinishOptions,
): Promise<Partial<Erasures>[]> {
  const { data, searched } = options;
  const found = [];
  for (const { table, files } of (await storedFilesOf(pair)).filter(holdsMessages)) {
    const unread = files.filter(({ path }) => !searched!.paths.has(path));
    found.push(await findCopies(data, { table, files: unread }, list.salt, list));
    for (const { path } of unread) searched!.paths.add(path);
  }
  return found;
}

/**
 * Gives the number of files that held erased messages. A table that fails does not hold up the others, and
 * its error is thrown at the end.
 */
export async function finishErasures(catalog: Catalog, options: FinishOptions): Promise<number> {
  let rewritten = 0;
  if ((await readErasures(catalog)).version === 0) return rewritten;
  const failures: unknown[] = [];
  const eachOf = async (
    pairs: TablePair[],
    work: (pair: TablePair) => Promise<unknown>,
  ): Promise<TablePair[]> => {
    const succeeded = [];
    for (const pair of pairs) {
      options.signal?.throwIfAborted();
      try {
        if ((await work(pair)) !== false) succeeded.push(pair);
      } catch (error) {
        failures.push(error);
      }
    }
    return succeeded;
  };

  for (let { searched } = options, isListed = false; !isListed;) {
    await eachOf(await storedPairs(catalog), (pair) =>
      readNewest(pair.despiteRollback.loadMain, (main) => listErasedByKey(pair, main)),
    );
    // The tables are listed after the list is read. The writers of one that is made later will read that list too.
    const list = await readErasures(catalog);
    if (searched?.digests !== digestCount(list)) searched = { paths: new Set(), digests: digestCount(list) };
    const copies: Partial<Erasures>[] = [];
    let pairs = await eachOf(await storedPairs(catalog), async (pair) => {
      await erasuresFor(catalog, pair.opened.main);
      return isBehind(pair, list);
    });
    pairs = await eachOf(pairs, (pair) => requireList(pair, list));
    const endSearch = new Map<TablePair, () => Promise<unknown>>();
    pairs = await eachOf(pairs, async (pair) => {
      endSearch.set(pair, await beginFlinkSearch(pair));
      copies.push(...(await copiesIn(pair, list, { ...options, searched })));
    });
    const unlisted = newErasures(mergeErasures(copies), list);
    isListed = entryCount(unlisted) === 0;
    if (!isListed) await addErasures(catalog, list.salt, unlisted);
    await eachOf(isListed ? pairs : [], async (pair) => {
      // This goes first, since the table counts as done once its rows are.
      rewritten += await eraseRecords(pair, list.origins);
      rewritten += await removeListed(pair, list, options);
      await endSearch.get(pair)!();
    });
  }
  if (failures.length > 0) throw failures[0];
  return rewritten;
}

/** For maintenance, which looks only at its own table until that shows work to be done. */
export async function finishErasuresOf(pair: TablePair, options: FinishOptions): Promise<void> {
  const list = await readErasures(pair.catalog);
  if (list.version === 0) return;
  const unchecked = await readNewest(pair.despiteRollback.loadMain, (main) => uncheckedCount(main, list));
  if (unchecked !== undefined || (await isBehind(pair, list))) await finishErasures(pair.catalog, options);
}
