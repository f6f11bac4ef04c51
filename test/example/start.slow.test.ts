import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { choosePort } from '../../scripts/demo/port.js';
import { openHistory } from '../../scripts/demo/history.js';
import { cli, rideProject, ROOT, scratch } from '../support/cli.ts';
import { kafkaBrokers } from '../support/kafka.ts';
import { startRegistry } from '../support/registry.ts';
import { listenOnLoopback } from '../support/loopback.ts';

const PATIENCE = { timeout: 90_000, interval: 250 };
const COUNTS = `SELECT count(*) AS events, count(DISTINCT (rideId, eventType)) AS different, count(DISTINCT _type) AS types,
  (SELECT count(*) FROM driver_ride_activity_rejects) AS rejects FROM driver_ride_activity`;

/** What `npm start` runs once it has built, in a process group of its own as under a terminal. */
function start(project, ...args) {
  const program = join(ROOT, 'scripts/demo/main.js');
  const child = spawn(process.execPath, [program, '--project', project, '--port', '0', ...args], {
    detached: true,
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (text) => (output.stdout += text));
  child.stderr.on('data', (text) => (output.stderr += text));
  let running = true;
  const exited = once(child, 'close').then(([status]) => {
    running = false;
    return { status, ...output };
  });
  onTestFinished(() => void (running && process.kill(-child.pid!, 'SIGKILL')));

  async function curlUrl() {
    await vi.waitUntil(() => !running || output.stdout.includes('Ctrl-C'), PATIENCE);
    expect(output.stdout, output.stderr).toContain('curl');
    return /curl '(.+)'/.exec(output.stdout)![1];
  }
  return { child, exited, curlUrl };
}

/** Checks that the printed URL has rows and that more arrive, and gives the table's counts. */
async function watchItGrow(url) {
  expect((await (await fetch(url)).json()).rows.length).toBeGreaterThan(0);
  const counts = async () =>
    (await (await fetch(new URL('/v1/query', url), { method: 'POST', body: COUNTS })).json()).rows[0];
  const before = await counts();
  await vi.waitUntil(async () => (await counts()).events > before.events, PATIENCE);
  return counts();
}

const sound = ({ events }) => ({ events, different: events, types: 12, rejects: 0 });

test('it streams and serves until Ctrl-C, and a second start carries on', async () => {
  const project = rideProject();
  const first = start(project);
  const url = await first.curlUrl();
  const firstCounts = await watchItGrow(url);
  expect(firstCounts).toEqual(sound(firstCounts));

  const rival = await start(project).exited;
  expect(rival).toMatchObject({ status: 2, stderr: expect.stringContaining(`process ${first.child.pid}`) });

  process.kill(-first.child.pid!, 'SIGINT');
  expect(await first.exited).toMatchObject({ status: 0, stderr: expect.not.stringContaining('error') });
  await expect(fetch(url)).rejects.toThrow();
  // The first 90 minutes of rides take several megabytes, and their file must not be kept.
  const spool = join(project, '.eventfold/warehouse/.demo');
  for (const file of readdirSync(spool)) expect(statSync(join(spool, file)).size).toBeLessThan(1_000_000);

  const second = start(project);
  await second.curlUrl();
  second.child.kill('SIGTERM');
  expect((await second.exited).status).toBe(0);
  const [counts] = JSON.parse((await cli(project, 'query', COUNTS, '--format', 'json')).stdout);
  expect(counts).toEqual(sound(counts));
  expect(counts.events).toBeGreaterThan(firstCounts.events);
  expect(counts.events).toBeLessThan(1.5 * firstCounts.events);
});

test.for(['JSON', 'Avro'])(
  'with --brokers it creates the topic and streams %s through it',
  async (format, context) => {
    const args = ['--brokers', kafkaBrokers(context)];
    const registry = await startRegistry();
    if (format === 'Avro') args.push('--registry', registry.url);
    const project = rideProject();
    const mapFile = join(project, 'mappings/rides.map');
    writeFileSync(mapFile, readFileSync(mapFile, 'utf8').replace('ride-events', `rides-${randomUUID()}`));

    const demo = start(project, ...args);
    const counts = await watchItGrow(await demo.curlUrl());
    expect(counts).toEqual(sound(counts));
    expect(registry.requests.some(({ path }) => path.startsWith('/schemas/ids/'))).toBe(format === 'Avro');
    process.kill(-demo.child.pid!, 'SIGINT');
    expect(await demo.exited).toMatchObject({ status: 0, stderr: expect.not.stringContaining('error') });
  },
);

test('a busy port is refused when it was asked for, and replaced when it was not', async () => {
  const port = Number((await listenOnLoopback(createServer())).split(':')[1]);
  expect(await start(rideProject(), '--port', String(port)).exited).toMatchObject({
    status: 2,
    stderr: `error: port ${port} is already in use: choose another with --port\n`,
  });
  expect(await choosePort(undefined, port)).not.toBe(port);
});

test.for([
  [['--port', 'http'], 'give a whole number from 0 to 65535'],
  [['--registry', 'http://127.0.0.1:1'], '--registry needs --brokers'],
])('%j is refused', async ([args, message]) => {
  expect(await start(rideProject(), ...args).exited).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test.for([1, 600, 3000])(
  'after %i minutes away, only later events are sent, and at most 90 minutes of them',
  (minutes) => {
    vi.useFakeTimers({ now: Date.UTC(2026, 0, 1) });
    onTestFinished(() => void vi.useRealTimers());
    const dir = scratch();
    const lastMs = openHistory(dir).takeDue().at(-1).fields.timestamp;
    vi.advanceTimersByTime(minutes * 60_000);
    const times = openHistory(dir)
      .takeDue()
      .map(({ fields }) => fields.timestamp);
    expect(times[0]).toBeGreaterThan(lastMs);
    expect((times.at(-1) - times[0]) / 60_000).toBeCloseTo(Math.min(minutes, 90), 0);
  },
);
