// The main table commits a rewrite of rejects before the rejects table does, and another tool may delete rejects between
// the two. The rewrite cannot be fenced any more, so its new files are written once more, without those rejects.
import { groupBy, sum } from '../../base/collections.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { type IcebergTable, physicalPath } from '../../iceberg/table.ts';
import type { NewFile } from '../../iceberg/transaction/manifests.ts';
import { streamKey } from '../../model/message.ts';
import { offsetSetOf } from '../../model/offsets.ts';
import { describeFiles } from '../actions/action.ts';
import { REJECTS_MEMORY, StoredData } from '../stored-data.ts';
import { type Unfolded, unfoldedOf } from './unfolded.ts';

/** Gives the files to add instead, and a note by which the next fold finds the rejects that they leave out. */
export async function withoutLateDeletes(
  rejects: IcebergTable,
  removed: LiveFile[],
  added: NewFile[],
): Promise<{ add: NewFile[]; unfolded?: Unfolded }> {
  if (added.length === 0) return { add: [] };
  const data = new StoredData(REJECTS_MEMORY);
  try {
    const deletes = await data.deletedRows(rejects, removed);
    const files = removed.map(({ path }) => ({
      path,
      deletes: deletes.get(path),
      offsets: { from: 0, to: Infinity },
    }));
    const { whole } = await data.missingRows(rejects, [], files);
    const messages = [...groupBy(whole, streamKey).values()].map((spans) => ({
      ...spans[0]!,
      offsets: offsetSetOf(spans),
    }));
    const paths = added.map((file) => file.file_path);
    const file = await data.without(
      rejects,
      paths.map((path) => physicalPath(rejects, path)),
      messages,
    );
    if (file) await rejects.storage.publish([file.path]);

    const before = await unfoldedOf(rejects);
    const rows = before.rows + sum(added, (each) => each.record_count) - (file?.rowCount ?? 0);
    return {
      add: file ? describeFiles(rejects, [{ ...file, partition: [] }]) : [],
      unfolded: { ...before, rows, files: [...before.files, ...paths] },
    };
  } finally {
    await data.close();
  }
}
