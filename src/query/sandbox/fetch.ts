// Brings what a query needs of its tables to this machine, and points their views at it.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Selection } from '../../parquet/selection.ts';
import { fetchFiles, isRemote } from '../../tables/read.ts';
import type { ChildOptions, MatchedParameters } from '../protocol.ts';
import type { TableNeeds } from '../pruning/prune.ts';
import { neededColumns } from './needed-columns.ts';
import type { ParsedQuery } from './parse.ts';
import type { Session } from './session.ts';
import type { ViewSource } from './table-view.ts';

const overflowFolder = ({ spillDir }: ChildOptions): string => join(spillDir, 'fetched');

function selectionsOf(
  { table, files, rowsOfLastFile }: TableNeeds,
  names: string[] | undefined,
): Selection[] {
  // Where files have deletes the view is a UNION, of which DuckDB reads the first column if it needs no other.
  const first = files.some(({ deletes }) => deletes) ? [table.columns[0]!.name] : [];
  const fieldIds = names && fieldIdsOf(table, [...names, ...first]);
  return files.map((file) => {
    const isCut = file === files.at(-1) && rowsOfLastFile !== undefined && rowsOfLastFile < file.rowCount;
    return { fieldIds, rowCount: isCut ? rowsOfLastFile : undefined };
  });
}

/** Undefined stands for all columns. */
function fieldIdsOf({ fieldIds }: ViewSource, names: string[]): number[] | undefined {
  const ids = fieldIds.filter(({ name }) => names.includes(name)).map(({ id }) => id);
  return ids.length < fieldIds.length ? ids : undefined;
}

export async function setUpViews(
  session: Session,
  parsed: ParsedQuery,
  parameters: MatchedParameters,
  needs: TableNeeds[],
  options: ChildOptions,
): Promise<void> {
  for (const { table, files, rowCount } of needs)
    if (files.length === 0) await session.setView(table, [], rowCount);
  const read = needs.filter(({ files }) => files.length > 0);
  if (read.length === 0) return;
  const tables = read.map(({ table }) => table);
  const columns = isRemote(options.warehouse)
    ? await neededColumns(session, parsed, parameters, tables, options)
    : [];
  const selections = read.flatMap((each, index) => selectionsOf(each, columns[index]));
  const overflow = { folder: overflowFolder(options), maxBytes: options.spillBytes };
  const copies = await fetchFiles(
    options.warehouse,
    read.flatMap(({ files }) => files),
    { selections, overflow },
  );
  for (const { table, files } of read) await session.setView(table, copies.splice(0, files.length));
}

/** Removes the copies that the cache had no room for. */
export async function removeOverflow(options: ChildOptions): Promise<void> {
  if (isRemote(options.warehouse)) await rm(overflowFolder(options), { recursive: true, force: true });
}
