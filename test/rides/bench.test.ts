import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { adapterFor } from '../../bench/baseline/adapter.js';
import { openParquetSink } from '../../bench/baseline/parquet-sink.js';
import { addToChecksum } from '../../bench/checksum.js';
import { measure } from '../../bench/measure.js';
import { summarise } from '../../bench/report.js';
import { verify } from '../../bench/verify.js';
import { someRideEvents } from '../../scripts/ride-events.js';
import { ROOT, scratch } from '../support/cli.ts';
import { kafkaBrokers } from '../support/kafka.ts';

test('the benchmark verifies both programs and ends with its figures as JSON', async (context) => {
  const args = ['--brokers', kafkaBrokers(context), '--events', '20000', '--runs', '1', '--json'];
  const only = ['--only', 'eventfold,baseline,one-worker-quarter'];
  const { stdout } = await promisify(execFile)(process.execPath, [
    join(ROOT, 'bench/main.js'),
    ...args,
    ...only,
  ]);
  const figures = JSON.parse(stdout.trim().split('\n').at(-1)!);
  expect(figures.events).toEqual({ eventfold: 20_000, baseline: 20_000, 'one-worker-quarter': 5000 });
  for (const name of ['eventfold', 'baseline']) {
    expect(figures.eventsPerCpuSecond[name]).toBeGreaterThan(0);
    expect(figures.peakRssMb[name]).toBeGreaterThan(0);
  }
});

test('an output with a row missing, doubled or changed does not count', async () => {
  const events = [...someRideEvents(200, { eventsPerSecond: 0.01 })].map((event, offset) => ({
    ...event,
    offset,
  }));
  const checksum = events.reduce((sum, event) => addToChecksum(sum, event, 0, event.offset), 0);
  async function verifyRows(written) {
    const dir = scratch();
    const sink = await openParquetSink(dir, 'rides');
    for (const { type, fields, offset } of written) {
      sink.add(adapterFor(type)(fields, 0, { offset, timestamp: fields.timestamp }));
    }
    await sink.writeFile();
    sink.close();
    return verify(
      readdirSync(dir).map((name) => join(dir, name)),
      { count: 200, checksum },
    );
  }
  const [first, ...rest] = events;
  const changed = { ...first, fields: { ...first.fields, cityId: 'elsewhere' } };
  await expect(verifyRows(events)).resolves.toBeGreaterThan(0);
  await expect(verifyRows(rest)).rejects.toThrow('has 199 rows');
  await expect(verifyRows([rest[0], ...rest])).rejects.toThrow('has 200 rows, 199 distinct');
  await expect(verifyRows([changed, ...rest])).rejects.toThrow('has 200 rows, 200 distinct');
});

test("a measurement counts a child process's CPU time and the peak of memory, and refuses a failed run", async () => {
  const spin = 'while (process.cpuUsage().user < 500_000) Math.hypot(...Array(1000).fill(1));';
  const program = `Buffer.alloc(2e8, 1); child_process.execFileSync(process.execPath, ['-e', '${spin}'])`;
  const usage = await measure(['-e', program]);
  expect(usage.cpuSeconds).toBeGreaterThan(0.49);
  expect(usage.peakRssMb).toBeGreaterThan(200);
  await expect(measure(['-e', 'throw new Error("broken")'])).rejects.toThrow('broken');
});

test('a figure is the median of its runs', () => {
  const runs = (...cpu) =>
    cpu.map((cpuSeconds) => ({ events: 120, cpuSeconds, seconds: 1, workers: 2, peakRssMb: 9, bytes: 1 }));
  const summary = summarise(new Map(Object.entries({ eventfold: runs(1, 60, 2), baseline: runs(4, 12) })));
  expect(summary).toMatchObject({ eventsPerCpuSecond: { eventfold: 60, baseline: 20 }, ratio: 3 });
});
