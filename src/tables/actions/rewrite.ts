// Commits new data files in the place of others. The old files must still be in the table, so of two rewrites of one
// file only the first commits.
import { discard, type IcebergTable } from '../../iceberg/table.ts';
import type { NewFile } from '../../iceberg/transaction/manifests.ts';
import { DiskFull, type TransactionResult } from '../../iceberg/transaction/transaction.ts';
import { pathsOf } from '../file-groups.ts';
import type { CommitOutcome } from '../store.ts';
import type { Side, TablePair } from '../table-pair.ts';
import { type Action, type ActionPlan, type AddedFile, describeFiles, type FileChanges } from './action.ts';

export interface Rewrite extends Omit<FileChanges, 'add'> {
  /** The version of the table that the new files were written for. They follow its schema, and by default its spec. */
  table: IcebergTable;
  add: AddedFile[];
  /** More files to add, which outlast a fenced commit. The caller publishes them, and checks that they may be committed. */
  staged?: NewFile[];
}

export function fileChangesOf({ table, add, staged = [], specId, ...rest }: Rewrite): FileChanges {
  return {
    ...rest,
    add: [...describeFiles(table, add), ...staged],
    specId: specId ?? table.metadata['default-spec-id'],
  };
}

/** Publishes the new files and runs `commit`. If that is fenced or finds the disk full, the files are deleted. */
export async function withNewFiles(
  rewrites: Rewrite[],
  commit: () => Promise<TransactionResult<Action>>,
): Promise<CommitOutcome> {
  const abandon = async (): Promise<void> => {
    for (const rewrite of rewrites) await discard(rewrite.table, pathsOf(rewrite.add));
  };
  await rewrites[0]?.table.storage.publish(rewrites.flatMap(({ add }) => pathsOf(add)));
  const { committed, inDoubt } = await commit().catch(async (error: unknown) => {
    if (error instanceof DiskFull) await abandon();
    throw error;
  });
  if (committed) return 'committed';
  if (!inDoubt) await abandon();
  return 'fenced';
}

/**
 * Rewrites either table or both in one action. `restOf` gives the rest of it, or undefined to fence it. `onResult` is
 * told how the commit ended, unless an error leaves that open.
 */
export async function commitRewrite(
  pair: TablePair,
  { main, rejects }: Partial<Record<Side, Rewrite>>,
  restOf: ActionPlan = () => ({}),
  onResult?: (result: TransactionResult<Action>) => Promise<void>,
): Promise<CommitOutcome> {
  const rewrites = [main, rejects].filter((rewrite) => rewrite !== undefined);
  const newFiles = rewrites.flatMap(({ add }) => add);
  const plan: ActionPlan = async (newest) => {
    if (!(await pair.mayCommit(newest, newFiles))) return undefined;
    const rest = await restOf(newest);
    const needs = newFiles.map(({ path }) => path);
    return (
      rest && {
        files: main && fileChangesOf(main),
        rejects: rejects && fileChangesOf(rejects),
        needs,
        ...rest,
      }
    );
  };
  const outcome = await withNewFiles(rewrites, async () => {
    const result = await pair.commit(plan).catch(async (error: unknown) => {
      if (error instanceof DiskFull) await onResult?.({ committed: undefined, inDoubt: false });
      throw error;
    });
    await onResult?.(result);
    return result;
  });
  if (outcome === 'committed' && rejects) await pair.flushRejects();
  return outcome;
}
