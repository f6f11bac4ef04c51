// Two tables cannot commit together. So the main commit queues a numbered entry, and the rejects table
// takes the entries in order and stores the last number that it took.
import { join, relative, sep } from 'node:path';
import type { NewFile } from '../iceberg/append.ts';
import type { Catalog } from '../iceberg/catalog/catalog.ts';
import type { ByFieldId, DataFile } from '../iceberg/spec/manifest.ts';
import { type IcebergTable, physicalPath, recordedPath } from '../iceberg/table.ts';
import { transact } from '../iceberg/transaction.ts';
import { UserError } from '../model/errors.ts';
import { jsonProperty, PROPERTY, setJsonProperties } from './format.ts';

/** Its path is relative to the rejects table, and its bounds are in base64. */
interface QueuedFile extends Omit<DataFile, 'lower_bounds' | 'upper_bounds'> {
  lower_bounds: ByFieldId<string>;
  upper_bounds: ByFieldId<string>;
}

export interface RejectsEntry {
  number: number;
  add: QueuedFile[];
}

export interface RejectsQueue {
  /** The highest number given out. */
  last: number;
  entries: RejectsEntry[];
}

/** The spec that a rejects table is made with, which has no fields. */
const UNPARTITIONED = 0;

export function queueOf(main: IcebergTable): RejectsQueue {
  return jsonProperty(main, PROPERTY.rejectsQueue, { last: 0, entries: [] });
}

export function appliedBy(rejects: IcebergTable): number {
  return jsonProperty(rejects, PROPERTY.rejectsApplied, 0);
}

export function belongsTo(rejects: IcebergTable, main: IcebergTable): boolean {
  return rejects.metadata.properties[PROPERTY.rejectsOf] === main.metadata['table-uuid'];
}

export function pendingEntries(main: IcebergTable, rejects: IcebergTable): RejectsEntry[] {
  const applied = appliedBy(rejects);
  return queueOf(main).entries.filter((entry) => entry.number > applied);
}

function mapBounds<From, To>(
  file: { lower_bounds: ByFieldId<From>; upper_bounds: ByFieldId<From> },
  convert: (bound: From) => To,
): { lower_bounds: ByFieldId<To>; upper_bounds: ByFieldId<To> } {
  const each = (bounds: ByFieldId<From>): ByFieldId<To> =>
    bounds && bounds.map(({ key, value }) => ({ key, value: convert(value) }));
  return { lower_bounds: each(file.lower_bounds), upper_bounds: each(file.upper_bounds) };
}

/** The queue without what `rejects` has taken, and with an entry for `files` if there are any. */
export function enqueue(main: IcebergTable, rejects: IcebergTable, files: DataFile[]): RejectsQueue {
  const { last } = queueOf(main);
  const entries = pendingEntries(main, rejects);
  if (files.length === 0) return { last, entries };
  const add = files.map((file) => ({
    ...file,
    ...mapBounds(file, (bound) => bound.toString('base64')),
    file_path: relative(rejects.root, physicalPath(rejects, file.file_path)).replaceAll(sep, '/'),
  }));
  return { last: last + 1, entries: [...entries, { number: last + 1, add }] };
}

export function filesOfEntry(entry: RejectsEntry, rejects: IcebergTable): NewFile[] {
  return entry.add.map((file) => ({
    ...file,
    ...mapBounds(file, (bound) => Buffer.from(bound, 'base64')),
    file_path: recordedPath(rejects, join(rejects.root, file.file_path)),
    partition: [],
  }));
}

/** Anyone may call this at any time, with any version of the main table that was read before the call. */
export async function applyPending(
  catalog: Catalog,
  main: IcebergTable,
  loadRejects: () => Promise<IcebergTable>,
): Promise<void> {
  const { last } = queueOf(main);
  await transact(catalog, {
    load: loadRejects,
    plan: async (rejects) => {
      const applied = appliedBy(rejects);
      if (applied >= last) return undefined;
      const entries = pendingEntries(main, rejects);
      if (entries[0]?.number !== applied + 1) throw outOfStep(rejects, `is older than table ${main.name}`);
      // Its writer may not have made the main commit durable yet, and that must not be lost once this is kept.
      await main.storage.syncFolder(join(main.root, 'metadata'));
      return {
        files: entries.flatMap((entry) => filesOfEntry(entry, rejects)),
        specId: UNPARTITIONED,
        summary: { [PROPERTY.rejectsApplied]: String(last) },
        updates: [setJsonProperties({ [PROPERTY.rejectsApplied]: last })],
      };
    },
  });
}

export function outOfStep(rejects: IcebergTable, how: string): UserError {
  return new UserError(
    `Table ${rejects.name} ${how}`,
    `The two must be copied, restored and deleted together. To go on with no stored rejects, move ${rejects.root} away.`,
  );
}
