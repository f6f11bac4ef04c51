// Finds the tables that a warehouse holds, whatever the mappings declare.
import { nearestName } from '../base/nearest-name.ts';
import type { Catalog } from '../iceberg/catalog/catalog.ts';
import type { IcebergTable } from '../iceberg/table.ts';
import { UserError } from '../model/errors.ts';
import { findByName } from '../model/names.ts';
import { REJECTS_SUFFIX } from '../model/stored-columns.ts';
import {
  archivedSource,
  isEventfoldTable,
  isOnFlink,
  requireEventfoldTable,
  requireNotOnFlink,
} from './format.ts';
import { belongsTo, outOfStep } from './rejects-queue.ts';
import { TablePair } from './table-pair.ts';

/** The `names` that are wanted, by their own name or their rejects table's. All of them if none is given. */
export function chooseTables(names: string[], wanted: string[]): string[] {
  const choose = (given: string): string => {
    const found =
      findByName(names, given, String) ?? findByName(names, given, (name) => name + REJECTS_SUFFIX);
    if (found !== undefined) return found;
    const near = nearestName(given, names);
    const others =
      names.length > 0 ? `it has ${names.join(', ')}` : 'check --warehouse, or load it with run or ingest';
    throw new UserError(`the warehouse has no table ${given}`, near ? `did you mean ${near}?` : others);
  };
  return wanted.length > 0 ? [...new Set(wanted.map(choose))] : names;
}

export const lacksRejects = (name: string): UserError =>
  new UserError(`table ${name} has no rejects table`, 'run or ingest makes it again');

/** Loads the wanted tables, or all of eventfold's, each with its rejects table. */
export async function storedPairs(catalog: Catalog, wanted: string[] = []): Promise<TablePair[]> {
  const listed = await catalog.list();
  const names = listed.filter((name) => listed.includes(name + REJECTS_SUFFIX));

  const alone = wanted.find(
    (name) => listed.includes(name) && !names.includes(name) && !name.endsWith(REJECTS_SUFFIX),
  );
  if (alone !== undefined) throw lacksRejects(alone);

  const pairs = [];
  for (const name of chooseTables(names, wanted)) {
    const rejects = await catalog.load(name + REJECTS_SUFFIX);
    const main = await catalog.load(name);
    if (!main || !rejects || (wanted.length === 0 && !isEventfoldTable(main))) continue;
    requireEventfoldTable(main);
    if (!belongsTo(rejects, main)) throw outOfStep(rejects, `is left from an earlier table ${name}`);
    pairs.push(new TablePair(catalog, main, rejects));
  }
  return pairs;
}

/** eventfold's tables that have lost their other half. `pairs` are all of the warehouse's. */
export async function unpairedTables(catalog: Catalog, pairs: TablePair[]): Promise<IcebergTable[]> {
  const paired = new Set(pairs.flatMap(({ name }) => [name, name + REJECTS_SUFFIX]));
  const found = [];
  for (const name of (await catalog.list()).filter((each) => !paired.has(each))) {
    const table = await catalog.load(name);
    if (table && isEventfoldTable(table) && table.metadata.snapshots.length > 0) found.push(table);
  }
  return found;
}

/** Leaves out the archives, for a command that works on rejects. That is an error if one was asked for. */
export function withoutArchives(pairs: TablePair[], wanted: string[] = []): TablePair[] {
  const archive = pairs.find(({ opened }) => archivedSource(opened.main) !== undefined);
  if (archive && wanted.length > 0)
    throw new UserError(
      `${archive.name} is an archive, which keeps every message and rejects none`,
      'name a table',
    );
  return pairs.filter(({ opened }) => archivedSource(opened.main) === undefined);
}

/** Leaves out the tables that Flink writes. That is an error if one was asked for, or if there are no others. */
export function writablePairs(
  pairs: TablePair[],
  wanted: string[] = [],
  warn?: (message: string) => void,
): TablePair[] {
  const ours = pairs.filter(({ opened }) => !isOnFlink(opened.main));
  for (const { name, opened } of pairs.filter((pair) => !ours.includes(pair))) {
    if (wanted.length > 0 || ours.length === 0) requireNotOnFlink(opened.main);
    warn?.(`table ${name} was handed over to Flink, and is left out`);
  }
  return ours;
}
