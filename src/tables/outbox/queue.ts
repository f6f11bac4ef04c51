// The outbox's files in the order of their commits. A table property lists them, and folds a long list into pages, so that an
// outage of any length leaves the metadata small.
import { join } from 'node:path';
import { crc32c } from '@node-rs/crc32';
import { sum } from '../../base/collections.ts';
import { dataFolder, type IcebergTable, readFileOf } from '../../iceberg/table.ts';
import type { Action } from '../actions/action.ts';
import { jsonProperty, PROPERTY } from '../format.ts';
import { outboxFileName } from './records.ts';

const PAGE_ENTRIES = 50;

export interface OutboxEntry {
  name: string;
  records: number;
  /** Set for a file of records. It is the name of the first version, which an erasure may have replaced. */
  id?: string;
  crc?: number;
  /** Set for a page: 1 if it lists files, 2 if it lists such pages, and so on. */
  depth?: number;
}

export interface Outbox {
  /** The topic of PUBLISH TO, which every writer must have. */
  topic?: string | undefined;
  entries: OutboxEntry[];
  /** For each topic, how many records it was sent, and the sum of their `originHash`. */
  sent: Record<string, { records: number; sum: number }>;
  /** The process that last sent any, which the others leave to go on while it does. */
  publisher?: string | undefined;
}

export function outboxOf(table: IcebergTable): Outbox {
  return jsonProperty(table, PROPERTY.outbox, { entries: [], sent: {} });
}

export const unsentIn = ({ entries }: Outbox): number => sum(entries, ({ records }) => records);

export function readRecords(table: IcebergTable, { name, crc }: OutboxEntry): Promise<Buffer> {
  return readFileOf(table, join(dataFolder(table), name), (bytes) => {
    if (crc32c(bytes) !== crc) throw new Error('its checksum is wrong');
    return bytes;
  });
}

const readPage = (table: IcebergTable, { name }: OutboxEntry): Promise<OutboxEntry[]> =>
  readFileOf(table, join(dataFolder(table), name), (bytes) => JSON.parse(bytes.toString()) as OutboxEntry[]);

/** A change to the outbox of one version of a table. */
export class OutboxChange {
  readonly outbox: Outbox;
  readonly #table: IcebergTable;
  readonly #writes = new Map<string, Buffer>();
  readonly #obsolete: string[] = [];

  constructor(table: IcebergTable) {
    this.#table = table;
    this.outbox = outboxOf(table);
  }

  /** The names of the pages that were unfolded, and of the files that were dropped. */
  get dropped(): readonly string[] {
    return this.#obsolete;
  }

  /** Unfolds pages until the list begins with so many files, and gives those. */
  async firstFiles(count = Infinity): Promise<OutboxEntry[]> {
    const { entries } = this.outbox;
    for (let at = 0; at < Math.min(count, entries.length);) {
      const entry = entries[at]!;
      if (entry.depth === undefined) at++;
      else {
        entries.splice(at, 1, ...(await readPage(this.#table, entry)));
        this.drop(entry);
      }
    }
    return entries.slice(0, count);
  }

  append(entry: OutboxEntry): void {
    const { entries } = this.outbox;
    entries.push(entry);
    const last = entries.slice(-PAGE_ENTRIES);
    if (last.length < PAGE_ENTRIES || last.some(({ depth }) => depth !== entry.depth)) return;
    entries.length -= PAGE_ENTRIES;
    const name = this.#write(outboxFileName('outboxpage'), Buffer.from(JSON.stringify(last)));
    this.append({ name, records: sum(last, ({ records }) => records), depth: (entry.depth ?? 0) + 1 });
  }

  /** Gives the entry of a new file that takes this one's place. */
  replace(entry: OutboxEntry, { bytes, records }: { bytes: Buffer; records: number }): OutboxEntry {
    this.drop(entry);
    return { ...entry, name: this.#write(outboxFileName(), bytes), records, crc: crc32c(bytes) };
  }

  /** Has the entry's file deleted once the change is committed. */
  drop({ name }: OutboxEntry): void {
    this.#obsolete.push(name);
  }

  #write(name: string, bytes: Buffer): string {
    this.#writes.set(join(dataFolder(this.#table), name), bytes);
    return name;
  }

  /** Gives the action with this change as well. */
  addedTo<A extends Action>(action: A): A {
    return {
      ...action,
      properties: { ...action.properties, [PROPERTY.outbox]: this.outbox },
      writes: new Map([...(action.writes ?? []), ...this.#writes]),
      obsolete: [
        ...(action.obsolete ?? []),
        ...this.#obsolete.map((name) => join(dataFolder(this.#table), name)),
      ],
    };
  }
}

/** The names of all the files and pages that the outbox needs. */
export async function outboxNames(table: IcebergTable): Promise<string[]> {
  const change = new OutboxChange(table);
  const files = await change.firstFiles();
  return [...files.map(({ name }) => name), ...change.dropped];
}
