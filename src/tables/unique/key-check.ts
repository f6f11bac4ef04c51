// The check that makes UNIQUE hold. Each attempt to commit new rows compares their keys with each other and with the
// version that it builds on, and commits files without the duplicates. The catalog refuses a commit that builds on
// anything but the newest version, so no row gets in unseen.
import type { LiveFiles } from '../../iceberg/scan.ts';
import { discard, type IcebergTable } from '../../iceberg/table.ts';
import type { Stream } from '../../model/message.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { pathsOf } from '../file-groups.ts';
import { FileTimes } from './file-times.ts';
import { type ComparedFile, type KeyFile, keyFileOf, KeyReader } from './key-reader.ts';
import { overlaps, rangeOf, type TimeRange, type UniqueKey, uniqueKeyOf } from './key.ts';
import type { Losses, LostRows } from './losses.ts';
import { surveyProperties } from './survey.ts';

/** What the checks of one table share in a process. */
export class StoredKeys {
  readonly live: LiveFiles;
  readonly times = new FileTimes();

  constructor(live: LiveFiles) {
    this.live = live;
  }
}

export interface NewRows {
  /** The version of the table whose schema the files follow. */
  table: IcebergTable;
  /** They hold every row of their messages. */
  files: WrittenFile[];
  /** Of two new rows with one key, that of the earlier stream wins, and then that of the lower offset. */
  streams: Pick<Stream, 'id' | 'partition'>[];
  /** The paths of the files that the same commit removes. A message that has a key in these keeps it. */
  replaced?: string[];
  /** Files that the same commit adds, with stored rows that stay. */
  carried?: WrittenFile[];
  /** Set if the commit gives the table the schema and the key of `table`. */
  redefines?: boolean | undefined;
}

export interface Checked {
  /** The files to commit in the place of the new ones. */
  files: WrittenFile[];
  losses: Losses;
  /** Table properties that go into the same commit. */
  properties: Record<string, unknown>;
}

/** What earlier attempts have found. */
interface Comparison {
  /** Names the key and the new files. */
  subject: string;
  /** The stored files that are done with, by `stateOf`. */
  compared: Set<string>;
  files: WrittenFile[];
  losses: Losses;
}

interface Attempt {
  /** The version whose schema gives the types in which keys are compared. */
  keyed: IcebergTable;
  key: UniqueKey;
  /** The stored files that no earlier attempt has been compared with. */
  unseen: StoredFile[];
  replaced: KeyFile[];
  earlier: Comparison | undefined;
}

type StoredFile = KeyFile & { times: TimeRange };

const stateOf = ({ path, live }: KeyFile): string => [path, ...pathsOf(live?.deletes ?? [])].join('\0');

function timesOf(key: UniqueKey, { columns }: WrittenFile): TimeRange {
  return rangeOf(
    key,
    columns.find(({ fieldId }) => fieldId === key.time.id),
  );
}

/** The files that hold any of these times, each with the range to look in. The ranges are in rising order. */
function holding(files: StoredFile[], ranges: TimeRange[]): ComparedFile[] {
  return files.flatMap((file) => {
    const held = ranges.filter((range) => overlaps(range, file.times));
    return held.length > 0 ? { ...file, times: { lower: held[0]!.lower, upper: held.at(-1)!.upper } } : [];
  });
}

/** What a commit of these rows would take out. Their files are on the local disk, outside the warehouse. */
export async function foreseeDuplicates(
  reader: KeyReader,
  keys: StoredKeys,
  table: IcebergTable,
  rows: Required<Pick<NewRows, 'files' | 'carried'>>,
): Promise<LostRows[]> {
  const key = uniqueKeyOf(table);
  if (!key) return [];
  const scope = { table, key };
  const times = await keys.times.of(table, key);
  const files = rows.files.map((file) => ({ ...file, isTemporary: true }));
  const candidates = [
    ...(await keys.live.of(table)).map((file) => ({ ...keyFileOf(file), times: times.get(file.path)! })),
    ...rows.carried.map((file) => ({ ...file, isTemporary: true, times: timesOf(key, file) })),
  ];
  const stored = holding(candidates, await reader.timesOf(scope, files));
  return (await reader.findDuplicates(scope, { files, stored, replaced: [], streams: [] })).messages;
}

/** Serves all the attempts of one commit. */
export class KeyCheck {
  readonly #keys: StoredKeys;
  readonly #written: WrittenFile[] = [];
  #last: Comparison | undefined;

  constructor(keys: StoredKeys) {
    this.#keys = keys;
  }

  /** Leaves the given files as they are. Files that it writes are published. */
  async against(newest: IcebergTable, rows: NewRows): Promise<Checked> {
    const keyed = rows.redefines ? rows.table : newest;
    const key = uniqueKeyOf(keyed);
    if (rows.files.length === 0) return { files: [], losses: [], properties: {} };
    if (!key) return { files: rows.files, losses: [], properties: surveyProperties(newest, key, false) };

    const replacedPaths = new Set(rows.replaced);
    const live = (await this.#keys.live.of(newest)).map(keyFileOf);
    const staying = live.filter(({ path }) => !replacedPaths.has(path));
    const times = staying.length > 0 ? await this.#keys.times.of(newest, key) : undefined;
    const stored = [
      ...staying.map((file) => ({ ...file, times: times!.get(file.path)! })),
      ...(rows.carried ?? []).map((file) => ({ ...file, times: timesOf(key, file) })),
    ];

    const subject = [key.identity, ...pathsOf(rows.files)].join('\0');
    const present = new Set(stored.map(stateOf));
    const last = this.#last?.subject === subject ? this.#last : undefined;
    // A row must not lose to one that has gone since.
    const isValid =
      last?.losses.length === 0 || [...(last?.compared ?? [])].every((each) => present.has(each));
    const earlier = isValid ? last : undefined;
    const unseen = stored.filter((file) => !earlier?.compared.has(stateOf(file)));
    const replaced = live.filter(({ path }) => replacedPaths.has(path));
    const { files, losses } = await this.#compare(rows, { keyed, key, unseen, replaced, earlier });
    this.#last = { subject, compared: present, files, losses };
    return { files, losses, properties: surveyProperties(newest, key, stored.length === 0) };
  }

  /**
   * Deletes the files that the check wrote and any of the `given` ones, except those that were committed. Call this only
   * if no other attempt can take effect.
   */
  async discardUnused(committed: WrittenFile[], given: Pick<NewRows, 'table' | 'files'>): Promise<void> {
    const kept = new Set(pathsOf(committed));
    const all = pathsOf([...this.#written.splice(0), ...given.files]);
    await discard(
      given.table,
      all.filter((path) => !kept.has(path)),
    );
  }

  async #compare(
    rows: NewRows,
    { keyed, key, unseen, replaced, earlier }: Attempt,
  ): Promise<Pick<Checked, 'files' | 'losses'>> {
    const { files, losses } = earlier ?? { files: rows.files, losses: [] };
    const bounds = files.map((file) => timesOf(key, file));
    const near = unseen.filter(({ times }) => bounds.some((each) => overlaps(each, times)));
    if (earlier && near.length === 0) return earlier;

    const reader = new KeyReader();
    const written: WrittenFile[] = [];
    try {
      const scope = { table: keyed, key };
      // One late row stretches its file's bounds over much that the batch has nothing to do with.
      const stored = near.length > 0 ? holding(near, await reader.timesOf(scope, files)) : [];
      const found = await reader.findDuplicates(scope, { files, stored, replaced, streams: rows.streams });
      if (found.messages.length === 0) return { files, losses };
      const after: WrittenFile[] = [];
      for (const file of files) {
        const lost = found.rowsByPath.get(file.path) ?? 0;
        if (lost === 0) after.push(file);
        if (lost === 0 || lost === file.rowCount) continue;
        written.push({ ...file, ...(await reader.withoutDuplicates(rows.table, file.path)) });
        after.push(written.at(-1)!);
      }
      await rows.table.storage.publish(pathsOf(written));
      this.#written.push(...written.splice(0));
      return { files: after, losses: [...losses, found.messages] };
    } finally {
      await discard(rows.table, pathsOf(written));
      await reader.close();
    }
  }
}
