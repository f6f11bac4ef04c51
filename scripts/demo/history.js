// Remembers how far the generated series has been sent, so that a second start carries on and repeats nothing.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rideEvents } from '../ride-events.js';

const EVENTS_PER_SECOND = 5;
const HOUR_MS = 3_600_000;
/** How much of the past a new series begins with. */
const BACKFILL_MS = 1.5 * HOUR_MS;
/** Carrying on means generating a series again from its start, so an old one is not carried on. */
const OLDEST_SERIES_MS = 24 * HOUR_MS;

export function openHistory(dir) {
  const file = join(dir, 'history.json');
  const saved = read(file);
  if (saved.pid && saved.pid !== process.pid && isRunning(saved.pid)) {
    throw new Error(
      `npm start is already feeding this table, as process ${saved.pid}: stop it first. If it is not, remove ${file}`,
    );
  }
  let { startMs = 0, sentUntilMs = 0 } = saved;
  if (Date.now() - sentUntilMs > BACKFILL_MS || Date.now() - startMs > OLDEST_SERIES_MS) {
    startMs = Math.max(sentUntilMs, Date.now() - BACKFILL_MS);
  }
  const save = (pid) => {
    writeFileSync(`${file}.new`, JSON.stringify({ startMs, sentUntilMs, pid }));
    renameSync(`${file}.new`, file);
  };
  save(process.pid);

  const events = rideEvents({ seed: startMs, startMs, eventsPerSecond: EVENTS_PER_SECOND });
  let next = events.next().value;
  let latest;
  return {
    /** The events up to now that have not been taken. A crash before they are sent loses them, and doubles none. */
    takeDue() {
      const due = [];
      const now = Date.now();
      for (; next.fields.timestamp < now; next = events.next().value) {
        if (next.fields.timestamp >= sentUntilMs) due.push(next);
      }
      latest = due.findLast(({ type }) => type.includes('Completed')) ?? due.at(-1) ?? next;
      sentUntilMs = Math.max(sentUntilMs, now);
      save(process.pid);
      return due;
    },
    /** A driver with something to show for the last hour. */
    latestDriverId: () => latest.fields.driverId,
    close: () => save(undefined),
  };
}

function read(file) {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (cause) {
    if (cause.code === 'ENOENT') return {};
    throw new Error(`cannot read ${file} (${cause.message}): remove it`, { cause });
  }
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
