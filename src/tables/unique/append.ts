// Takes the duplicates out of an append.
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { type Action, describeFiles } from '../actions/action.ts';
import { type AppendBase, type DescribedBatch, planAppend } from '../actions/append.ts';
import { requirePeriodOf } from '../period.ts';
import { streamOf } from '../progress.ts';
import type { Advance } from '../store.ts';
import type { KeyCheck } from './key-check.ts';
import { uniqueKeyOf } from './key.ts';
import { advancesAfter, type Losses } from './losses.ts';

export interface CheckedAppend<T> {
  /** Each accepted batch, with its advances as they are committed. */
  accepted: Map<T, Advance[]>;
  /** The files of rows that the action adds. */
  files: WrittenFile[];
  losses: Losses;
  action: Action | undefined;
}

/** A pipeline takes out duplicates by the key that the table had when it was opened. Under another, they may be none. */
function requireKeyOf(opened: IcebergTable, newest: IcebergTable, advances: Advance[]): void {
  if (!advances.some(({ counts }) => counts.duplicates ?? counts.duplicateRows)) return;
  const screened = uniqueKeyOf(opened)?.fields ?? [];
  if (uniqueKeyOf(newest)?.fields.every(({ id }) => screened.some((field) => field.id === id))) return;
  throw new UserError(
    `the UNIQUE key of table ${newest.name} has changed since this process started`,
    'start it again, with the newest mappings; nothing is lost',
  );
}

/** Like `planAppend`. `opened` is the version of the table that the batches were made for. */
export async function planCheckedAppend<T extends DescribedBatch>(
  base: AppendBase,
  candidates: T[],
  { opened, check }: { opened: IcebergTable; check: KeyCheck },
): Promise<CheckedAppend<T>> {
  const planned = planAppend(base, candidates);
  const advances = planned.accepted.flatMap(({ batch }) => batch.advances);
  requireKeyOf(opened, base.main, advances);
  requirePeriodOf(
    opened,
    base.main,
    advances.map(({ counts }) => counts),
  );
  const { files, losses, properties } = await check.against(base.main, {
    table: opened,
    files: planned.accepted.flatMap(({ batch }) => batch.files),
    streams: advances.map(streamOf),
  });

  const after = losses.length > 0 ? advancesAfter(losses) : (unchanged: Advance[]) => unchanged;
  const accepted = new Map(planned.accepted.map((each) => [each, after(each.batch.advances)]));
  let { action } = planned;
  if (losses.length > 0) {
    const batches = [...accepted].map(([each, own]) => ({
      ...each,
      batch: { ...each.batch, advances: own },
    }));
    action = planAppend(base, batches).action!;
    action.files = { ...action.files!, add: describeFiles(opened, files) };
  }
  return {
    accepted,
    files,
    losses,
    action: action && { ...action, properties: { ...action.properties, ...properties } },
  };
}
