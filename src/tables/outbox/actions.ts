// The commits that change an outbox: declaring a topic, adding a batch's records, and taking out those that are erased.
import { basename } from 'node:path';
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey } from '../../model/message.ts';
import { spansByStream, type StreamOffsets } from '../../model/offsets.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import type { Action } from '../actions/action.ts';
import { pathsOf } from '../file-groups.ts';
import { StoredData, tableScanSql } from '../stored-data.ts';
import { chooseMessages, chosenRowsSql } from '../origins.ts';
import type { TablePair } from '../table-pair.ts';
import type { Losses, LostRows } from '../unique/losses.ts';
import {
  OutboxChange,
  outboxOf,
  readRecords,
  hasWaitingFiles,
  waitingFiles,
  readUnlessLost,
} from './queue.ts';
import { filterRecords, type OutboxCursor, isAmong } from './records.ts';

export const isOutboxFile = (file: WrittenFile): boolean => file.outboxCrc !== undefined;

/** Publishing starts or ends with this commit. Returns whether it changed anything. */
export async function declareTopic(pair: TablePair, topic: string | undefined): Promise<boolean> {
  if (outboxOf(pair.opened.main).topic === topic) return false;
  await pair.commit((main) => {
    const change = new OutboxChange(main);
    change.outbox.topic = topic;
    return change.addedTo({});
  });
  return true;
}

/** The rows that are left of the messages that lost only some, each as its stream, offset and index. */
async function rowsLeftOf(
  partly: LostRows[],
  rowFiles: WrittenFile[],
  main: IcebergTable,
): Promise<Set<string>> {
  if (partly.length === 0) return new Set();
  const paths = pathsOf(rowFiles);
  await main.storage.fetch(paths);
  const data = new StoredData();
  try {
    const connection = await data.connection();
    await chooseMessages(connection, spansByStream(partly));
    const rows = await connection.runAndReadAll(
      `SELECT concat_ws('/', _sourceId, _sourcePartition, _offset, _index) FROM (${chosenRowsSql(tableScanSql(main, paths), true)})`,
    );
    return new Set(rows.getRows().map(String));
  } finally {
    await data.close();
  }
}

export interface NewRecords {
  /** The topic of the writer's own mappings. */
  topic: string | undefined;
  files: WrittenFile[];
  /** The rows that the commit leaves out as duplicates, and the files of those that it adds. */
  losses: Losses;
  rowFiles: WrittenFile[];
}

/** Adds to an action that stores new rows the records of exactly those rows. */
export async function withRecords<A extends Action>(
  action: A,
  main: IcebergTable,
  { topic, files, losses, rowFiles }: NewRecords,
): Promise<A> {
  const change = new OutboxChange(main);
  if (change.outbox.topic !== topic && rowFiles.length > 0) {
    throw new UserError(
      `PUBLISH TO of table ${main.name} has changed since this process started`,
      'start it again, with the newest mappings; nothing is lost',
    );
  }
  if (files.length === 0) return action;
  const hasLost = isAmong(spansByStream(losses.flat()));
  const left = await rowsLeftOf(
    rowFiles.length > 0 ? losses.flat().filter(({ kept }) => kept > 0) : [],
    rowFiles,
    main,
  );
  const isStored = (record: OutboxCursor): boolean =>
    !hasLost(record) || left.has(`${streamKey(record.stream)}/${record.offset}/${record.index}`);
  const added = [];
  for (const { path, sizeBytes, rowCount: records, outboxCrc } of files) {
    const file = { id: basename(path), name: basename(path), sizeBytes, records, crc: outboxCrc! };
    const fewer = losses.length > 0 ? filterRecords(await readRecords(main, file), isStored) : undefined;
    if (fewer?.records === 0) change.drop(file);
    else added.push(fewer ? change.shortened(file, fewer) : file);
  }
  if (added.length > 0) await change.append(added);
  return change.addedTo(action);
}

/** Takes these messages' records out of the outbox, a file at a time. Returns how many files held any. */
export async function eraseRecords(pair: TablePair, origins: StreamOffsets[]): Promise<number> {
  if (!hasWaitingFiles(await pair.despiteRollback.loadMain())) return 0;
  const isErased = isAmong(origins);
  let rewritten = 0;
  /** Gives the change that rewrites the first file which is not among `clean`, and has anything to lose. */
  async function nextChange(main: IcebergTable, clean: Set<string>): Promise<Action | undefined> {
    for (const file of (await waitingFiles(main)).filter(({ name }) => !clean.has(name))) {
      const bytes = await readUnlessLost(main, file, pair.despiteRollback.loadMain);
      const fewer = bytes && filterRecords(bytes, (record) => !isErased(record));
      if (!fewer) {
        clean.add(file.name);
        continue;
      }
      const change = new OutboxChange(main);
      await change.replace(change.shortened(file, fewer));
      return change.addedTo({});
    }
    return undefined;
  }
  for (const clean = new Set<string>(); ; rewritten++) {
    const { committed, inDoubt } = await pair.despiteRollback.commit((main) => nextChange(main, clean));
    if (!committed && !inDoubt) return rewritten;
  }
}
