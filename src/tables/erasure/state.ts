// What a table records of the warehouse's list of erasures, and the fence that keeps writers up with that list.
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import type { Snapshot } from '../../iceberg/spec/metadata.ts';
import type { StoredFile } from '../../iceberg/storage/storage.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { ERASURES_TABLE } from '../../model/stored-columns.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { jsonProperty, PROPERTY } from '../format.ts';
import { type ErasureList, readErasures } from './list.ts';

/** A run of a counter's values, from `since` up to `until`, in which only erasures advanced it. */
export interface ErasureRun {
  since: number;
  until: number;
}

export interface ErasureState {
  /** The list's salt, which tells it from another warehouse's. */
  salt?: string;
  /** New rows and rejects must have been screened by this version of the list. */
  required: number;
  /** The table and its rejects hold no message of this version. */
  applied: number;
  /** How many erased messages the table counted when they were last compared with the list. */
  listed?: number;
  /** The last erasures among the table's commits, and among the entries of its rejects queue. */
  commits?: ErasureRun | undefined;
  entries?: ErasureRun | undefined;
  /**
   * On Flink: since when the list is required, and up to which of the job's checkpoints the table and its rejects were
   * searched. Null stands for a table whose later commits are sure to follow the list.
   */
  flink?: { sinceMs: number; searched: (number | null)[] };
}

/** On either table: the last erasure, after which files that hold its values may remain. */
export interface LastErasure {
  atMs: number;
  /** Snapshots up to this sequence number may name such files. */
  sequence: number;
  /** When a sweep last deleted some of them, which tells caches to look at their copies. */
  sweptAtMs?: number;
  /** None of them is left. */
  isClean?: true;
}

export const isBefore = ({ sequence }: LastErasure, snapshot: Snapshot): boolean =>
  snapshot['sequence-number'] <= sequence;

export function erasureStateOf(main: IcebergTable): ErasureState {
  return jsonProperty(main, PROPERTY.erasures, { required: 0, applied: 0 });
}

/** The properties that change these members of the state. */
export function withErasureState(
  main: IcebergTable,
  changes: Partial<ErasureState>,
): Record<string, ErasureState> {
  return { [PROPERTY.erasures]: { ...erasureStateOf(main), ...changes } };
}

/** The property of a new table. Its writers read the list after it is made, so they know this version at least. */
export function firstErasureState({ version, salt }: ErasureList): Record<string, string> {
  const state: ErasureState = { salt, required: version, applied: version };
  return version === 0 ? {} : { [PROPERTY.erasures]: JSON.stringify(state) };
}

/** The last erasure, unless every file that held its values is gone. */
export function uncleanErasureOf(table: IcebergTable): LastErasure | undefined {
  const last = jsonProperty<LastErasure | undefined>(table, PROPERTY.lastErasure, undefined);
  return last?.isClean ? undefined : last;
}

/** The erasure fence: whether any of the files may hold a message that was erased after it was screened. */
export function isScreenedTooEarly(main: IcebergTable, files: Pick<WrittenFile, 'screenedBy'>[]): boolean {
  const { required } = erasureStateOf(main);
  return files.some(({ screenedBy = required }) => screenedBy < required);
}

/** Reads the list that a writer of this table must screen by. Load the table first, so that it is never ahead. */
export async function erasuresFor(catalog: Catalog, main: IcebergTable): Promise<ErasureList> {
  const list = await readErasures(catalog);
  const { salt = list.salt, required } = erasureStateOf(main);
  if (salt === list.salt && required <= list.version) return list;
  const how = list.version === 0 ? 'is missing' : salt === list.salt ? 'is older' : "is another warehouse's";
  throw new UserError(
    `table ${main.name} has had erasures, and their list ${ERASURES_TABLE} ${how}, so erased messages could come back`,
    `copy and restore ${ERASURES_TABLE} together with the tables; if it is lost for good, remove the table property ${PROPERTY.erasures} with another tool, and erase again`,
  );
}

/** An object store gives a file's time rounded up to a second. */
export const ROUNDING_MS = 1000;

export function wasBegunBefore({ atMs }: LastErasure, { path, modifiedMs }: StoredFile): boolean {
  return (begunAtMs(path) ?? modifiedMs - ROUNDING_MS) <= atMs;
}
