// Many clients that ask without a pause, while `eventfold ingest` commits file after file.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CLI } from '../../scripts/prepare.js';
import { TABLE, writeEvents } from './data.js';
import { askServer, QUESTIONS } from './latency.js';

const EVENTS_PER_FILE = 5000;
/** One request in this many reads the whole table. */
const HEAVY_EVERY = 10;

export async function crowd({ url, dir, data, clients, seconds, signal }) {
  const deadline = performance.now() + seconds * 1000;
  const goesOn = () => performance.now() < deadline && !signal.aborted;
  const [times, errors] = [[], []];
  let ingested = 0;

  async function client(index) {
    for (let turn = index; goesOn(); turn++) {
      const started = performance.now();
      await askServer(url, QUESTIONS[turn % HEAVY_EVERY === 0 ? 1 : 0]).catch((error) =>
        errors.push(error.message),
      );
      times.push(performance.now() - started);
    }
  }
  async function loader() {
    for (let seed = 2; goesOn(); seed++) {
      const file = join(dir, `more-${seed}.jsonl`);
      writeEvents(file, EVENTS_PER_FILE, { seed, eventsPerSecond: 5, startMs: Date.now() - 1_800_000 });
      await promisify(execFile)(process.execPath, [CLI, 'ingest', file, '--project', dir]);
      ingested += EVENTS_PER_FILE;
    }
  }
  await Promise.all([...Array.from({ length: clients }, (_, index) => client(index)), loader()]);

  const response = await fetch(`${url}/v1/query`, {
    method: 'POST',
    body: `SELECT count(*) AS n FROM ${TABLE}`,
  });
  const { n } = (await response.json()).rows[0];
  if (n !== data.rows + ingested) errors.push(`the table has ${n} rows, not ${data.rows + ingested}`);
  times.sort((a, b) => a - b);
  const quantile = (share) => Math.round(times[Math.floor(share * (times.length - 1))]);
  return {
    clients,
    seconds,
    requests: times.length,
    errors,
    medianMs: quantile(0.5),
    p99Ms: quantile(0.99),
    ingested,
  };
}
