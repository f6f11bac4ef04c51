// Lists the files that an erasure must look at, whether or not their tables were rolled back, and finds copies of erased
// messages in them.
import { type IcebergTable, physicalPath } from '../../iceberg/table.ts';
import { originsOf } from '../../model/offsets.ts';
import { inGroups, pathsOf, sized, type SizedFile } from '../file-groups.ts';
import { archivedSource } from '../format.ts';
import type { StoredData } from '../stored-data.ts';
import { filesOfEntry, pendingEntries, removedBy } from '../rejects-queue.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { messageMatcher } from './digests.ts';
import type { Erasures } from './list.ts';
import type { FoundMessage } from './stored-messages.ts';

/** One table's data files. */
export interface StoredFiles {
  pair: TablePair;
  side: Side;
  table: IcebergTable;
  files: SizedFile[];
}

/** The files of a table and of its rejects table. Rejects that are still queued count as stored. Nothing is written. */
export async function storedFilesOf(pair: TablePair): Promise<StoredFiles[]> {
  // The main table is read first, because an entry leaves its queue only after the rejects table has applied it.
  const main = await pair.despiteRollback.files('main');
  const rejects = await pair.despiteRollback.files('rejects');
  const pending = pendingEntries(main.table, rejects.table);
  const removed = removedBy(pending, rejects.table);
  const queued = pending
    .flatMap((entry) => filesOfEntry(entry, rejects.table))
    .map((file) => ({
      path: physicalPath(rejects.table, file.file_path),
      sizeBytes: file.file_size_in_bytes,
    }));
  const rejectFiles = [...rejects.files.map(sized), ...queued].filter(({ path }) => !removed.has(path));
  return [
    { pair, side: 'main', table: main.table, files: main.files.map(sized) },
    { pair, side: 'rejects', table: rejects.table, files: rejectFiles },
  ];
}

/** Whether the files hold messages as they came, as an archive's and a rejects table's do. */
export function holdsMessages({ side, table }: StoredFiles): boolean {
  return side === 'rejects' || archivedSource(table) !== undefined;
}

/** The origins of the stored messages that have the digest of an erased one. */
export async function findCopies(
  data: StoredData,
  { table, files }: Pick<StoredFiles, 'table' | 'files'>,
  salt: string,
  { messages }: Pick<Erasures, 'messages'>,
): Promise<Pick<Erasures, 'origins' | 'tombstones'>> {
  const digests = messages.flatMap((group) => group.digests);
  const matches = messageMatcher(Buffer.from(salt, 'hex'), messages);
  const found: (Pick<FoundMessage, 'id' | 'partition' | 'offset'> & { isTombstone: boolean })[] = [];
  for (const group of digests.length > 0 ? inGroups(files) : []) {
    for await (const message of data.messages(table, pathsOf(group), { kind: 'values', salt, digests })) {
      const { id, partition, offset, value } = message;
      if (matches(message)) found.push({ id, partition, offset, isTombstone: value === null });
    }
  }
  return { origins: originsOf(found), tombstones: originsOf(found.filter(({ isTombstone }) => isTombstone)) };
}
