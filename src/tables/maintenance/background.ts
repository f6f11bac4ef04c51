// Maintenance beside a run or an ingest. Nothing that goes wrong here stops the loading.
import { setTimeout as sleep } from 'node:timers/promises';
import { counted } from '../../base/wording.ts';
import { messageOf } from '../../model/errors.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import type { TablePair } from '../table-pair.ts';
import type { TableStore } from '../table-store.ts';
import { maintainOnce, type RoundOptions } from './round.ts';
import { StoredData } from '../stored-data.ts';
import { hasChangedEnough, needsLastRound } from './when-due.ts';

export interface MaintenanceOptions {
  warn: (message: string) => void;
  log?: ((message: string) => void) | undefined;
  /** The average time between two rounds. */
  intervalMs?: number | undefined;
}

export interface Maintenance {
  /** Stops after one last round. Call this when the loading has ended by itself. */
  finish(): Promise<void>;
  /** Stops as soon as possible. */
  stop(): Promise<void>;
}

const INTERVAL_MS = 10_000;
/** Tidying and sweeping list every file, so only one round in this many does them. */
const ROUNDS_FOR_A_SWEEP = 60;
const FIRST_SWEEP = 3;
/** A round that fails may have written much for nothing, so the next comes later. */
const MAX_SLOWDOWN = 32;
/** How many files of like size are worth a merge. */
const MIN_FILES = 16;
/** The files of a large migrated table take hours, and compaction must go on meanwhile. */
const REWRITE_FOR_MS = 30_000;
/** Someone is waiting for the last round, so it takes more small files to be worth a merge. */
const MIN_FILES_AT_THE_END = 32;

export function startMaintenance(tables: { store: TableStore }[], options: MaintenanceOptions): Maintenance {
  const { warn, log, intervalMs = INTERVAL_MS } = options;
  const merger = new StoredData();
  const waking = new AbortController();
  const stopping = new AbortController();
  const lastWarning = new Map<string, string | undefined>();
  const pairs = tables.map(({ store }) => store.pair);

  /** After a failure a round is always due, since it is the round that reports one. */
  async function isDue(pair: TablePair): Promise<boolean> {
    return lastWarning.get(pair.name) !== undefined || hasChangedEnough(pair).catch(() => true);
  }

  async function round(
    kind: Pick<RoundOptions, 'minFiles' | 'onlyCompact' | 'rewriteForMs'>,
    chosen = pairs,
  ): Promise<void> {
    for (const pair of chosen) {
      if (stopping.signal.aborted) break;
      if (kind.onlyCompact && !(await isDue(pair))) continue;
      const { merged, expired, failures } = await maintainOnce(pair, {
        ...kind,
        merger,
        signal: stopping.signal,
      }).catch((error: unknown) => ({ merged: {}, expired: undefined, failures: [error] }));
      if (expired?.rows) log?.(`expired ${counted(expired.rows, 'row')} of ${pair.name}`);
      if (expired?.rejects) log?.(`expired ${counted(expired.rejects, 'reject')} of ${pair.name}`);
      for (const [side, { from, into }] of Object.entries<{ from: number; into: number }>(merged)) {
        const name = side === 'main' ? pair.name : pair.name + REJECTS_SUFFIX;
        if (from > 0) log?.(`compacted ${name}: ${counted(from, 'file')} into ${into}`);
      }
      // File names are left out of the comparison, because each attempt names a new file for the same problem.
      const problem = failures.length > 0 ? messageOf(failures[0]) : undefined;
      const gist = problem?.replace(/[\da-f-]{8,}/g, '');
      if (gist && gist !== lastWarning.get(pair.name))
        warn(`maintenance of ${pair.name} is put off: ${problem}`);
      lastWarning.set(pair.name, gist);
    }
    await merger.close().catch(() => {});
  }

  async function loop(): Promise<void> {
    for (let count = 1, slowdown = 1; ; count++) {
      // The wait is random, so that processes which share a table seldom do the same work at once.
      const waitMs = intervalMs * slowdown * (0.5 + Math.random());
      await sleep(waitMs, undefined, { signal: waking.signal, ref: false }).catch(() => {});
      if (waking.signal.aborted) return;
      const onlyCompact = count % ROUNDS_FOR_A_SWEEP !== FIRST_SWEEP;
      await round({ minFiles: MIN_FILES, onlyCompact, rewriteForMs: REWRITE_FOR_MS });
      slowdown = [...lastWarning.values()].some(Boolean) ? Math.min(2 * slowdown, MAX_SLOWDOWN) : 1;
    }
  }

  let ended = loop();
  return {
    finish() {
      waking.abort();
      return (ended = ended.then(() =>
        round({ minFiles: MIN_FILES_AT_THE_END }, pairs.filter(needsLastRound)),
      ));
    },
    stop() {
      waking.abort();
      stopping.abort();
      merger.interrupt();
      return ended;
    },
  };
}
