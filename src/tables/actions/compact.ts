// A compaction puts the same rows in other files. maintenance/ chooses the files.
import { discard, type IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import type { RowOrder } from '../../parquet/merge/merge.ts';
import { pathsOf, rowCountOf } from '../file-groups.ts';
import type { Merge } from '../maintenance/plan-merges.ts';
import type { StoredData } from '../stored-data.ts';
import type { CommitOutcome } from '../store.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { commitRewrite, type Rewrite } from './rewrite.ts';

/** Writes the rows of a merge's files as one file, sorted if there is an `order`, and checks that none is lost. */
export async function writeMerged(
  table: IcebergTable,
  merge: Merge,
  order: RowOrder | undefined,
  merger: StoredData,
): Promise<WrittenFile> {
  const file = await merger.merge(table, pathsOf(merge.files), order);
  const expectedRows = rowCountOf(merge.files);
  if (file.rowCount === expectedRows) return { ...file, partition: merge.partition };
  await discard(table, [file.path]);
  throw new UserError(
    `cannot compact ${table.name}: some files hold ${file.rowCount} rows, and its manifests say ${expectedRows}`,
    'the table is unchanged; run eventfold audit to find what is damaged',
  );
}

export function commitCompaction(pair: TablePair, side: Side, compaction: Rewrite): Promise<CommitOutcome> {
  return commitRewrite(pair, { [side]: { ...compaction, keepsRows: true } });
}
