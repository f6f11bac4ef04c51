// The interface that each kind of storage implements, and how calls to a remote store or catalog are retried.
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';
import type { Selection } from '../../parquet/selection.ts';

/** A store or a catalog is down, so waiting may help. The call may have taken effect. */
export class Unavailable extends UserError {}

/** A file that was to be fetched is not in the store. */
export class MissingObject extends UserError {}

/**
 * How long each try may go unanswered, and the pause after it. The first limit is short, because a new connection
 * usually cures a stalled one. The later ones let a store that is merely slow finish.
 */
const TRIES = [
  { silenceMs: 4000, pauseMs: 50 },
  { silenceMs: 10_000, pauseMs: 500 },
  { silenceMs: 20_000, pauseMs: 2000 },
];
const LAST_TRY_SILENCE_MS = 30_000;

/**
 * The time limit of a call that must not be repeated, such as a commit, whose outcome is unknown once it is given up.
 */
export const SINGLE_TRY_SILENCE_MS = 10_000;

/** Repeats a call to a store or a catalog while it fails as unavailable, or gives a result that `isTransient`. */
export async function withRetries<T>(
  call: (silenceMs: number) => Promise<T>,
  isTransient: (result: T) => boolean = () => false,
): Promise<T> {
  for (const { silenceMs, pauseMs } of TRIES) {
    try {
      const result = await call(silenceMs);
      if (!isTransient(result)) return result;
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
    }
    await sleep(pauseMs);
  }
  return call(LAST_TRY_SILENCE_MS);
}

/** A Parquet file, and what a reader needs of it. */
export interface SelectedFile {
  path: string;
  sizeBytes: number;
  selection: Selection;
}

/** A folder for the copies that a cache has no room for. Whoever gives it removes it. */
export interface Overflow {
  folder: string;
  maxBytes: number;
}

export interface StoredFile {
  path: string;
  sizeBytes: number;
  modifiedMs: number;
}

/** A reason for a cache to look for its copies of deleted files. */
export interface CacheCheck {
  /** Any text. A cache looks once for each. */
  occasion: string;
  /** Only the files that were begun by this time matter. */
  beforeMs: number;
}

/**
 * Where a table's files are kept. Paths are absolute and of this machine; an object store maps them to its keys.
 * A call that fails may still have taken effect.
 */
export interface Storage {
  /** Undefined if there is no such file. */
  read(path: string): Promise<Buffer | undefined>;
  /** The names in a folder, or none if there is no such folder. Those without `prefix` may be left out. */
  list(folder: string, prefix?: string): Promise<string[]>;
  /** As `list`, with a tag for each file that changes whenever its bytes do. Only a store that lists those has this. */
  listTagged?(folder: string, prefix: string): Promise<Map<string, string | undefined>>;
  /** Every file at or below the folder. */
  walk(folder: string): Promise<StoredFile[]>;
  /** Writes durably, under a name that nobody else uses or knows yet. */
  write(path: string, bytes: Uint8Array): Promise<void>;
  /**
   * Writes durably and atomically. False if the file exists. A folder that is swapped for a copy meanwhile gets the
   * file only if it has those that it `needs`; if not, the call gives false or fails.
   */
  writeIfAbsent(path: string, bytes: Uint8Array, needs?: string[]): Promise<boolean>;
  /** Writes atomically, but a power cut may undo the write. */
  replace(path: string, bytes: Uint8Array): Promise<void>;
  /** A missing file is no error. */
  remove(path: string): Promise<void>;
  /** Whether a catalog has refused to let this table's files be listed or deleted. Lists are then empty, and nothing is removed. */
  isManaged?(path: string): boolean;
  makeFolder(folder: string): Promise<void>;
  /** Makes durable the names of files that others put in the folder. */
  syncFolder(folder: string): Promise<void>;
  /** Stores data files that were written and synced locally at these paths. Call this before a commit names them. */
  publish(paths: string[]): Promise<void>;
  /**
   * Whether published files are still there. A folder that is restored from a copy loses the files that were
   * being written in it. An object store needs no such check, since it gets them only when they are published.
   */
  hasAll?(paths: string[]): Promise<boolean>;
  /** How much more the folder's disk can take. An object store has no such limit. */
  freeBytes?(folder: string): Promise<number>;
  /** Gives for each file the path of a copy with which DuckDB can read the selection. A disk needs no copies. */
  fetchSelections?(files: SelectedFile[], overflow: Overflow): Promise<string[]>;
  /** Makes the files readable by DuckDB at these paths. */
  fetch(paths: string[]): Promise<void>;
  /** Removes the local copies of the folder's files that an object store no longer has. */
  dropDeletedCopies?(folder: string, check: CacheCheck): Promise<void>;
  /** How other Iceberg tools name the path. */
  uriOf(path: string): string;
}

/** The path as a message names it. */
export function shownPath(storage: Storage, path: string): string {
  return storage.uriOf(path).replace(/^file:\/\//, '');
}
