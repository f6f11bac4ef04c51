// A query may go on reading a file long after the snapshot that named it has expired. So a commit that
// removes files also lists them in a note, whose name says when that was.
import { basename } from 'node:path';
import { timedId } from './file-names.ts';
import { type IcebergTable, metadataPath } from './table.ts';

/** The underscore hides it from other tools' removal of orphans, and table buckets allow few endings. */
export const RETIRED_PREFIX = '_retired-';

export function stageRetired(table: IcebergTable, files: { path: string }[]): [path: string, bytes: Buffer] {
  const names = files.map(({ path }) => `${basename(path)}\n`);
  return [metadataPath(table, `${RETIRED_PREFIX}${timedId()}.stats`), Buffer.from(names.join(''))];
}

/** The names in a note, which a crash may have cut short or another sweep removed. */
export async function readRetired(table: IcebergTable, path: string): Promise<string[]> {
  return ((await table.storage.read(path))?.toString() ?? '').split('\n');
}
