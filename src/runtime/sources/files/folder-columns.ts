import { dirname, resolve, sep } from 'node:path';
import { unescape } from 'node:querystring';
import type { Input } from './records.ts';

const HIVE_NULL = '__HIVE_DEFAULT_PARTITION__';

/** Hive and Spark keep a partition's columns only in folder names, such as city=NYC. `own` are the file's. */
export function folderColumns({ path, piped }: Input, own: string[]): [name: string, value: string | null][] {
  const columns = new Map<string, [string, string | null]>();
  for (const folder of piped ? [] : dirname(resolve(path)).split(sep)) {
    const [, name, value] = /^([\p{L}_][\p{L}\p{N}_]*)=(.*)$/u.exec(folder) ?? [];
    if (name) columns.set(name.toLowerCase(), [name, value === HIVE_NULL ? null : unescape(value!)]);
  }
  for (const name of own) columns.delete(name.toLowerCase());
  return [...columns.values()];
}
