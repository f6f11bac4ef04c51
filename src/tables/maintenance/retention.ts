// Removes what is past a table's RETAIN: each data file once all its rows are, and each reject whose message is.
// The manifests say which files are due, so no data file is read while none is.
import { groupBy, sum } from '../../base/collections.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { discard, type IcebergTable, readNewest } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { sizeOf, type StreamOffsets, unite } from '../../model/offsets.ts';
import { cutOffOf, DAY_MS, lastMsOfDate } from '../../model/retention.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import { commitCorrection, type Correction } from '../actions/correct.ts';
import type { Rewrite } from '../actions/rewrite.ts';
import { readDefinition, type TableDefinition } from '../definition.ts';
import { type BoundedFile, boundsOver, mayShare, withBounds } from '../file-bounds.ts';
import { pathsOf, inGroups, sized } from '../file-groups.ts';
import { isOnFlink, PROPERTY } from '../format.ts';
import { readMarks } from '../ledger.ts';
import type { StoredSpan } from '../origins.ts';
import type { TablePair } from '../table-pair.ts';
import { closeOldPrefixes, countedStreams } from './close-prefixes.ts';
import { expiryChanges, offsetsOf } from './expiry-changes.ts';
import { foldDeletes } from './fold-deletes.ts';
import { type StoredData, TooLargeToMerge } from '../stored-data.ts';

export interface Expired {
  rows: number;
  /** The data files that held those rows. */
  files: number;
  rejects: number;
}

export interface RetentionOptions {
  merger: StoredData;
  signal?: AbortSignal | undefined;
  /** Set for a frequent round, which puts off the work that is cheaper when more of it is due. */
  onlyCompact?: boolean | undefined;
  /** Called after each commit. */
  onExpired: (expired: Expired) => void;
}

type Retention = NonNullable<TableDefinition['retain']>;

interface Expiry {
  correction: Correction;
  expired: Expired;
}

/** What a commit is worked out from. */
interface Basis {
  pair: TablePair;
  main: IcebergTable;
  retention: Retention;
  cutOffMs: number;
  data: StoredData;
}

/** Files share a commit up to these limits, which bound its memory. */
const ROWS_IN_A_COMMIT = 500_000;
const FILES_IN_A_COMMIT = 500;
const MAX_FENCED_COMMITS = 10;
/** A file of rejects is written again to lose its oldest, so frequent rounds let that many gather. */
const REJECTS_WAIT_MS = 3_600_000;
/** The first of these that is not NULL is the time of a reject's message. */
const REJECT_TIME = ['_timestamp', 'rejectedAt'];
/** Compaction keeps a row for at most this share of the period longer, or for a day. */
const MERGED_SHARE = 0.1;

/** The times in the files whose manifests do not settle whether they are due. */
const measured = new WeakMap<LiveFile['file'], { lower: number; upper: number }>();

async function measure(
  data: StoredData,
  table: IcebergTable,
  { file, path }: LiveFile,
  columns: string[],
): Promise<{ lower: number; upper: number }> {
  if (!measured.has(file)) measured.set(file, await data.timeRange(table, path, columns));
  return measured.get(file)!;
}

/** Splits a table's files into groups that expire at about the same time. Compaction merges only within a group. */
export async function byExpiry(table: IcebergTable, files: LiveFile[]): Promise<LiveFile[][]> {
  const { retain } = readDefinition(table);
  if (!retain) return [files];
  const widthMs = Math.max(1, Math.floor(retain.days * MERGED_SHARE)) * DAY_MS;
  const groupOf = (file: BoundedFile): number => Math.floor(file.bounds(retain.column).upper / widthMs);
  return [...groupBy(await withBounds(table, files), groupOf).values()];
}

function forOneCommit(files: BoundedFile[]): BoundedFile[] {
  let rows = 0;
  const fits = ({ file }: LiveFile, index: number): boolean =>
    (rows += file.record_count) <= ROWS_IN_A_COMMIT || index === 0;
  return files.slice(0, FILES_IN_A_COMMIT).filter(fits);
}

/** The files whose rows are all past the period, oldest first. */
async function dueRowFiles(basis: Basis, files: BoundedFile[]): Promise<BoundedFile[]> {
  const { main, retention, cutOffMs, data } = basis;
  const { column } = retention;
  const isDate = readDefinition(main).columns.find(({ name }) => name === column)?.type.kind === 'date';
  const due = [];
  for (const file of files) {
    let { upper } = file.bounds(column);
    if (upper === Infinity) {
      ({ upper } = await measure(data, main, file, [column]));
      if (isDate) upper = lastMsOfDate(upper / DAY_MS);
    }
    if (upper < cutOffMs) due.push({ file, upper });
  }
  return due.sort((a, b) => a.upper - b.upper).map(({ file }) => file);
}

/** No message with a row in these files is newer than this. One without a timestamp came before its data file did. */
function newestMessageMs(files: BoundedFile[]): number {
  const times = files.map((file) => {
    const { upper, mayBeNull } = file.bounds('_timestamp');
    return mayBeNull ? Math.max(upper, begunAtMs(file.path) ?? Infinity) : upper;
  });
  return Math.min(Date.now(), Math.max(...times));
}

async function expireRows(basis: Basis): Promise<Expiry | undefined> {
  const { pair, main, data } = basis;
  const files = await withBounds(main, await pair.live.main.of(main));
  const due = forOneCommit(await dueRowFiles(basis, files));
  if (due.length === 0) return undefined;
  const expired = { rows: sum(due, ({ file }) => file.record_count), files: due.length, rejects: 0 };
  const correction: Correction = { main: { table: main, add: [], remove: pathsOf(due) }, streams: [] };
  if (isOnFlink(main)) return { correction, expired };

  const going = await data.origins(main, pathsOf(due));
  const messages = offsetsOf(going);
  let staying: StreamOffsets[] = [];
  if (await mayHaveSeveralRows(main, messages)) {
    // A message's rows all have its offset and its timestamp.
    const shared = ['_offset', '_timestamp'].map((column) => ({ column, bounds: boundsOver(due, column) }));
    const isDue = new Set(due);
    const others = files.filter(
      (file) =>
        !isDue.has(file) && shared.every(({ column, bounds }) => mayShare(file.bounds(column), bounds)),
    );
    for (const group of inGroups(others.map(sized)))
      staying = unite([...staying, ...offsetsOf(await data.origins(main, pathsOf(group), messages))]);
  }
  const marks = await readMarks(main, messages);
  correction.streams = expiryChanges({ going, staying, marks, newestMs: newestMessageMs(due) });
  return { correction, expired };
}

/** False if the counts show that each message of these streams has one row at most. */
async function mayHaveSeveralRows(main: IcebergTable, streams: StreamOffsets[]): Promise<boolean> {
  const wanted = new Set(streams.map(streamKey));
  return (await countedStreams(main)).some(
    (stream) =>
      wanted.has(streamKey(stream)) && stream.progress.counts.rows !== stream.progress.counts.mapped,
  );
}

/** The files that hold a reject from before `beforeMs`, or only rejects that are past the period. */
async function dueRejectFiles(
  { data, cutOffMs }: Basis,
  table: IcebergTable,
  files: BoundedFile[],
  beforeMs: number,
): Promise<BoundedFile[]> {
  const due = [];
  for (const file of files) {
    const stamped = file.bounds('_timestamp');
    const lower = Math.min(stamped.lower, stamped.mayBeNull ? file.bounds('rejectedAt').lower : Infinity);
    if (lower >= cutOffMs) continue;
    const times = await measure(data, table, file, REJECT_TIME);
    if (times.lower < beforeMs || times.upper < cutOffMs) due.push(file);
  }
  return due;
}

async function expireRejects(basis: Basis, waitMs: number): Promise<Expiry | undefined> {
  const { pair, main, cutOffMs, data } = basis;
  const { table, files } = await pair.files('rejects');
  const due = await dueRejectFiles(basis, table, await withBounds(table, files), cutOffMs - waitMs);
  const rewrite: Rewrite = { table, add: [], remove: [] };
  let going: StoredSpan[] = [];
  try {
    for (const { path, file } of due) {
      if (going.length > ROWS_IN_A_COMMIT || rewrite.remove.length === FILES_IN_A_COMMIT) break;
      const old = await data.originsBefore(table, path, REJECT_TIME, cutOffMs);
      if (sizeOf(old) < file.record_count) {
        const rest = await data.without(table, [path], offsetsOf(old)).catch((error: unknown) => {
          if (!(error instanceof TooLargeToMerge)) throw error;
        });
        // A file whose rejects are too large to copy goes whole, once they are all due.
        if (!rest) continue;
        rewrite.add.push({ ...rest, partition: [] });
      }
      rewrite.remove.push(path);
      going = going.concat(old);
    }
  } catch (error) {
    await discard(table, pathsOf(rewrite.add));
    throw error;
  }
  if (rewrite.remove.length === 0) return undefined;
  // A reject's own time says little about the messages around it, which were read by now in any case.
  const streams = isOnFlink(main)
    ? []
    : expiryChanges({ going, staying: [], marks: new Map(), newestMs: Date.now() });
  return {
    correction: { rejects: rewrite, streams },
    expired: { rows: 0, files: 0, rejects: sizeOf(going) },
  };
}

/** Does nothing to a table without RETAIN. What stays fenced by other corrections is left to the next round. */
export async function expireOld(pair: TablePair, options: RetentionOptions): Promise<void> {
  const { merger: data, signal, onlyCompact, onExpired } = options;
  const nowMs = Date.now();
  const plan = async (main: IcebergTable): Promise<(Expiry & { main: IcebergTable }) | undefined> => {
    const retention = readDefinition(main).retain;
    if (!retention) return undefined;
    const basis = { pair, main, retention, cutOffMs: cutOffOf(retention, nowMs), data };
    const expiry =
      (await expireRows(basis)) ?? (await expireRejects(basis, onlyCompact ? REJECTS_WAIT_MS : 0));
    return expiry && { ...expiry, main };
  };

  for (let fenced = 0; fenced < MAX_FENCED_COMMITS && !signal?.aborted;) {
    await foldDeletes(pair, data);
    const expiry = await readNewest(pair.loadMain, plan);
    if (!expiry) break;
    const { main, correction, expired } = expiry;
    const periodOf = (table: IcebergTable): string | undefined => table.metadata.properties[PROPERTY.retain];
    const more: Correction['more'] = (newest) => (periodOf(newest) === periodOf(main) ? {} : undefined);
    if ((await commitCorrection(pair, { ...correction, basis: main, more })) === 'fenced') {
      fenced++;
      continue;
    }
    onExpired(expired);
    await closeOldPrefixes(pair, data);
  }
  if (!onlyCompact && !signal?.aborted) await closeOldPrefixes(pair, data);
}
