// Finds waiting records. One may outlast its row, and it holds a key that no row has.
import { readNewest } from '../../iceberg/table.ts';
import type { Origin } from '../../model/offsets.ts';
import type { TablePair } from '../table-pair.ts';
import { waitingFiles, readUnlessLost } from './queue.ts';
import { OutboxCursor } from './records.ts';

/** The origin of each record that matches. */
export async function findRecords(
  pair: TablePair,
  matches: (record: OutboxCursor) => boolean,
): Promise<Origin[]> {
  const { loadMain } = pair.despiteRollback;
  // A file goes as soon as it is sent, so the search may have to go on in a newer version.
  const searched = new Map<string, Origin[]>();
  return readNewest(loadMain, async (main) => {
    const files = await waitingFiles(main);
    // The newest go first, since they are the last to be sent.
    for (const file of files.filter(({ name }) => !searched.has(name)).reverse()) {
      const bytes = await readUnlessLost(main, file, loadMain);
      const found = [];
      for (const record = bytes && new OutboxCursor(bytes); record?.next();)
        if (matches(record))
          found.push({ id: record.stream.id, partition: record.stream.partition, offset: record.offset });
      searched.set(file.name, found);
    }
    return files.flatMap(({ name }) => searched.get(name)!);
  });
}
