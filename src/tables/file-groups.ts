// Splits data files into groups that one statement reads, and that the cache of an object store can hold.
import { sum } from '../base/collections.ts';
import type { LiveFile } from '../iceberg/scan.ts';

const MAX_GROUP_FILES = 200;
const MAX_GROUP_BYTES = 256 * 2 ** 20;

export interface SizedFile {
  path: string;
  sizeBytes: number;
}

export const pathsOf = (files: { path: string }[]): string[] => files.map(({ path }) => path);

export const rowCountOf = (files: LiveFile[]): number => sum(files, ({ file }) => file.record_count);

export const sized = ({ path, file }: LiveFile): SizedFile => ({ path, sizeBytes: file.file_size_in_bytes });

export function inGroups<F extends SizedFile>(files: F[], maxFiles = MAX_GROUP_FILES): F[][] {
  const groups: F[][] = [];
  let bytes = Infinity;
  for (const file of files) {
    if (bytes + file.sizeBytes > MAX_GROUP_BYTES || groups.at(-1)!.length === maxFiles) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)!.push(file);
    bytes += file.sizeBytes;
  }
  return groups;
}
