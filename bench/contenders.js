import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTable } from '../dist/src/warehouse/read.js';
import { CLI, ROOT } from '../scripts/prepare.js';

const COMMIT_INTERVAL_MS = 5000;
const TABLE = 'driver_ride_activity';

// A program sets itself up in an empty folder and gives Node's arguments; afterwards it lists the files it committed.

const eventfold = {
  setUp(dir, { brokers, registry, topic, workers }) {
    cpSync(join(ROOT, 'mappings'), join(dir, 'mappings'), { recursive: true });
    const mapFile = join(dir, 'mappings/rides.map');
    writeFileSync(mapFile, readFileSync(mapFile, 'utf8').replace("'ride-events'", `'${topic}'`));
    return [
      ...[CLI, 'run', '--until-caught-up', '--project', dir, '--warehouse', join(dir, 'warehouse')],
      ...['--brokers', brokers, '--registry', registry],
      ...['--workers', String(workers), '--commit-interval', `${COMMIT_INTERVAL_MS / 1000}s`],
    ];
  },
  async files(dir) {
    const table = await readTable(join(dir, 'warehouse'), TABLE);
    return table.files.map(({ path }) => path);
  },
};

const baseline = {
  setUp: (dir, job) => [
    join(ROOT, 'bench/baseline/main.js'),
    JSON.stringify({ ...job, outDir: dir, commitIntervalMs: COMMIT_INTERVAL_MS }),
  ],
  files: (dir) => readdirSync(dir).map((name) => join(dir, name)),
};

/** `share` is how much of the backlog is in the topic when it runs. `workers` overrides the common number. */
export const CONTENDERS = [
  { name: 'eventfold', program: eventfold, share: 1 },
  { name: 'baseline', program: baseline, share: 1 },
  { name: 'one-worker', program: eventfold, share: 1, workers: 1 },
  { name: 'one-worker-quarter', program: eventfold, share: 0.25, workers: 1 },
];
