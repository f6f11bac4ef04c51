// Finds the processes that write to the same tables. A copy of a warehouse has the same ids and may have the same path,
// so nothing stored tells it from the original. But a file that is written to one never appears in the other. So each
// process keeps a marker file in its tables, and two processes are peers if each finds the other's marker.
import { randomUUID } from 'node:crypto';
import { discard, type IcebergTable, metadataPath } from '../iceberg/table.ts';
import { EVERY_PROCESS } from '../model/warehouse.ts';

const PREFIX = '_run-';
const SUFFIX = '.stats';
export const RENEW_PRESENCE_MS = 2 * 60_000;
/** An older marker is a dead process's, or came with a copy. The limit allows for clocks that differ by a minute. */
const LAPSES_MS = 5 * 60_000;

const markerPath = (table: IcebergTable, id: string): string => metadataPath(table, PREFIX + id + SUFFIX);

/** Reads the ids of the processes whose markers are in the table. The marker of `ownId` need not be read. */
export async function markersIn(
  table: IcebergTable,
  ownId?: string,
): Promise<{ live: string[]; lapsed: string[] }> {
  const names = await table.storage.list(metadataPath(table), PREFIX);
  const ids = names
    .filter((name) => name.startsWith(PREFIX) && name.endsWith(SUFFIX))
    .map((name) => name.slice(PREFIX.length, -SUFFIX.length));
  const isLive = async (id: string): Promise<boolean> =>
    id === ownId ||
    Date.now() - Number((await table.storage.read(markerPath(table, id)))?.toString()) < LAPSES_MS;
  const areLive = await Promise.all(ids.map(isLive));
  const live = ids.filter((_, index) => areLive[index]);
  return { live, lapsed: ids.filter((id) => !live.includes(id)) };
}

export class Presence {
  readonly id = randomUUID();
  /** The sorted ids of the processes whose markers the last renewal found, this one included. */
  seen: string[] = [];
  readonly #tables: IcebergTable[];
  #lastTurn: Promise<unknown> = Promise.resolve();
  #isWithdrawn = false;

  constructor(tables: IcebergTable[]) {
    this.#tables = tables;
  }

  /** Writes this process's markers, and looks for the others'. */
  renew(): Promise<void> {
    const turn = this.#lastTurn.then(async () => {
      if (this.#isWithdrawn) return;
      const found = await Promise.all(this.#tables.map((table) => this.#renewIn(table)));
      this.seen = [...new Set(found.flat())].sort();
    });
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  async withdraw(): Promise<void> {
    this.#isWithdrawn = true;
    await this.#lastTurn;
    await Promise.all(this.#tables.map((table) => discard(table, [markerPath(table, this.id)])));
  }

  async #renewIn(table: IcebergTable): Promise<string[]> {
    await table.storage.replace(markerPath(table, this.id), Buffer.from(`${Date.now()}\n`));
    const { live, lapsed } = await markersIn(table, this.id);
    const stale = lapsed.map((id) => markerPath(table, id));
    await discard(table, stale);
    // A catalog's table is never a copy, so where markers cannot be listed, all who use the catalog are peers.
    return table.storage.isManaged?.(metadataPath(table)) ? [...live, EVERY_PROCESS] : live;
  }
}
