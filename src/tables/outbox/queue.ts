// The outbox's files in the order of their commits. A table property lists segments, which list the files and are merged as they pile
// up, so an outage of any length leaves the metadata small. A segment is a manifest, so that a tag can keep all from other tools' clean-up.
import { randomUUID } from 'node:crypto';
import { basename, join, relative } from 'node:path';
import { crc32c } from '@node-rs/crc32';
import { sum } from '../../base/collections.ts';
import { counted } from '../../base/wording.ts';
import { shownPath } from '../../iceberg/storage/storage.ts';
import {
  dataFolder,
  type IcebergTable,
  metadataPath,
  readFileOf,
  manifestFolder,
  MissingFile,
} from '../../iceberg/table.ts';
import { encodeOtherFiles, type Pins } from '../../iceberg/transaction/pins.ts';
import { UserError } from '../../model/errors.ts';
import type { Action } from '../actions/action.ts';
import { jsonProperty, PROPERTY } from '../format.ts';
import { decodeSegment } from '../segments.ts';
import { outboxFileName } from './records.ts';

export const OUTBOX_TAG = 'eventfold-outbox';
/** Segments are not merged past this, since sending a segment's first files writes the rest again. */
const MAX_SEGMENT_FILES = 2048;

export interface OutboxFile {
  /** The name of the file's first version, which an erasure may have replaced. */
  id: string;
  name: string;
  sizeBytes: number;
  records: number;
  crc: number;
}

interface Segment {
  /** Within the table's metadata folder. */
  path: string;
  sizeBytes: number;
  specId: number;
  files: number;
  records: number;
}

/** Says that a process may be sending, and where in the topic its next transaction would lie. */
export interface Claim {
  process: string;
  topicId: string;
  /** By partition, an offset that is not past the transaction's first record. */
  from: number[];
}

/** A count of records, and the sum of their `originHash`. */
export interface Sent {
  records: number;
  sum: number;
}

export interface Outbox {
  /** The topic of PUBLISH TO, which every writer must have. */
  topic?: string | undefined;
  segments: Segment[];
  /** By topic. */
  sent: Record<string, Sent>;
  claim?: Claim | undefined;
}

export function outboxOf(table: IcebergTable): Outbox {
  return jsonProperty(table, PROPERTY.outbox, { segments: [], sent: {} });
}

export const sentTo = ({ sent }: Outbox, topic: string): Sent =>
  Object.hasOwn(sent, topic) ? sent[topic]! : { records: 0, sum: 0 };

export const addedUp = (a: Sent, b: Sent): Sent => ({
  records: a.records + b.records,
  sum: (a.sum + b.sum) >>> 0,
});

export const unsentIn = ({ segments }: Outbox): number => sum(segments, ({ records }) => records);

export const hasWaitingFiles = (table: IcebergTable): boolean => outboxOf(table).segments.length > 0;

const pathOf = (table: IcebergTable, { name }: { name: string }): string => join(dataFolder(table), name);

export async function readRecords(table: IcebergTable, file: OutboxFile): Promise<Buffer> {
  const path = pathOf(table, file);
  const bytes = await readFileOf(table, path, (read) => read);
  if (crc32c(bytes) === file.crc) return bytes;
  throw new UserError(
    `the outbox of ${table.name} is damaged: ${shownPath(table.storage, path)} has the wrong checksum`,
    `restore that file from a copy; or delete it, and start run once with --accept-gaps to go on without its ${counted(file.records, 'record')}`,
  );
}

/** Undefined if the file is gone although the newest version lists it, as in a copy that was made while it was sent. */
export function readUnlessLost(
  table: IcebergTable,
  file: OutboxFile,
  load: () => Promise<IcebergTable>,
): Promise<Buffer | undefined> {
  return readRecords(table, file).catch(async (error: unknown) => {
    const isLost = error instanceof MissingFile && (await outboxNames(await load())).includes(file.name);
    if (!isLost) throw error;
    return undefined;
  });
}

function readSegment(table: IcebergTable, { path }: Segment): Promise<OutboxFile[]> {
  return readFileOf(table, metadataPath(table, path), (bytes) =>
    decodeSegment<OutboxFile[]>(bytes, PROPERTY.outbox),
  );
}

/** The oldest files, or all of them. */
export async function waitingFiles(table: IcebergTable, count = Infinity): Promise<OutboxFile[]> {
  const files = [];
  for (const segment of outboxOf(table).segments) {
    if (files.length >= count) break;
    files.push(...(await readSegment(table, segment)));
  }
  return files.slice(0, count);
}

/** The names of all the files and segments that the outbox needs. */
export async function outboxNames(table: IcebergTable): Promise<string[]> {
  const segments = outboxOf(table).segments.map(({ path }) => basename(path));
  return [...segments, ...(await waitingFiles(table)).map(({ name }) => name)];
}

/** The pin that keeps the segments and their files from other tools' clean-ups. */
export function pinOutbox(table: IcebergTable, segments = outboxOf(table).segments): Pins {
  const manifests = segments.map(({ path, sizeBytes, specId, files }) => ({
    path: metadataPath(table, path),
    sizeBytes,
    otherFiles: { specId, files },
  }));
  return { [OUTBOX_TAG]: { specId: table.metadata['default-spec-id'], manifests, isShortLived: true } };
}

/** A change to the outbox of one version of a table. Segments that it replaces are left to a sweep. */
export class OutboxChange {
  readonly outbox: Outbox;
  readonly #table: IcebergTable;
  readonly #writes = new Map<string, Buffer>();
  readonly #obsolete: string[] = [];

  constructor(table: IcebergTable) {
    this.#table = table;
    this.outbox = outboxOf(table);
  }

  /** The new segment takes in those before it that are no larger, so a file is listed anew only a few times. */
  async append(added: OutboxFile[]): Promise<void> {
    const { segments } = this.outbox;
    let files = added;
    for (let last; (last = segments.at(-1)); segments.pop()) {
      if (last.files > files.length || last.files + files.length > MAX_SEGMENT_FILES) break;
      files = [...(await readSegment(this.#table, last)), ...files];
    }
    segments.push(this.#writeSegment(files));
  }

  async removeFirst(count: number): Promise<void> {
    const { segments } = this.outbox;
    for (let left = count; left > 0;) {
      const files = await readSegment(this.#table, segments.shift()!);
      const removed = files.splice(0, left);
      for (const file of removed) this.drop(file);
      left -= removed.length;
      if (files.length > 0) segments.unshift(this.#writeSegment(files));
    }
  }

  /** Gives the file that has only these of its records. The old one is deleted once the change is committed. */
  shortened(file: OutboxFile, { bytes, records }: { bytes: Buffer; records: number }): OutboxFile {
    const shorter = { ...file, name: outboxFileName(), sizeBytes: bytes.length, records, crc: crc32c(bytes) };
    this.#writes.set(pathOf(this.#table, shorter), bytes);
    this.drop(file);
    return shorter;
  }

  /** Has the file deleted once the change is committed. */
  drop(file: OutboxFile): void {
    this.#obsolete.push(pathOf(this.#table, file));
  }

  /** Lists a file in the place of its earlier version. */
  async replace(file: OutboxFile): Promise<void> {
    const { segments } = this.outbox;
    for (const [index, segment] of segments.entries()) {
      const files = await readSegment(this.#table, segment);
      const place = files.findIndex(({ id }) => id === file.id);
      if (place < 0) continue;
      segments[index] = this.#writeSegment(files.with(place, file));
      return;
    }
  }

  #writeSegment(files: OutboxFile[]): Segment {
    const table = this.#table;
    const kept = files.map((file) => ({ path: pathOf(table, file), sizeBytes: file.sizeBytes }));
    const { bytes, specId } = encodeOtherFiles(table, kept, { [PROPERTY.outbox]: JSON.stringify(files) });
    const path = join(manifestFolder(table), `${randomUUID()}.avro`);
    this.#writes.set(path, bytes);
    const records = sum(files, (file) => file.records);
    return {
      path: relative(metadataPath(table), path),
      sizeBytes: bytes.length,
      specId,
      files: files.length,
      records,
    };
  }

  /** Gives the action with this change as well. */
  addedTo<A extends Action>(action: A): A {
    const changesSegments = this.#writes.size + this.#obsolete.length > 0;
    return {
      ...action,
      properties: { ...action.properties, [PROPERTY.outbox]: this.outbox },
      writes: new Map([...(action.writes ?? []), ...this.#writes]),
      obsolete: [...(action.obsolete ?? []), ...this.#obsolete],
      pins: { ...action.pins, ...(changesSegments && pinOutbox(this.#table, this.outbox.segments)) },
    };
  }
}
