// `npm run bench:history`: what keeping and correcting history costs, beside a plain load. See docs/performance.md.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { wholeNumber } from '../../dist/src/cli/settings.js';
import { readTable } from '../../dist/src/tables/read.js';
import { parseOptions, someOf, stopSignal } from '../../scripts/command-line.js';
import { startKafka } from '../../scripts/kafka-broker.js';
import { CLI } from '../../scripts/prepare.js';
import { ensureTopic, kafkaClient, withAdmin } from '../../scripts/ride-topic.js';
import { startRegistryDouble } from '../../test/support/registry-double/server.js';
import { measure } from '../measure.js';
import { writeProject } from '../shapes/project.js';
import { RIDE_SHAPES } from '../shapes/rides.js';
import { createTopics } from '../shapes/topics.js';
import { verify } from '../verify.js';
import { CASES } from './cases.js';
import { diffRides } from './diff.js';
import { eraseOneDriver } from './erase.js';
import { formatSummary, summarise } from './report.js';

const RIDES = RIDE_SHAPES.avro;
const NAMES = [...Object.keys(CASES), 'diff', 'erase'];
/** How full the topic is at each step. The last step loads as much as the first, into a table that is nine times as large. */
const SHARES = [0.1, 0.9, 1];
const LOAD = ['run', '--until-caught-up', '--no-maintenance', '--workers', '1'];

const options = parseOptions(
  new Command('npm run bench:history --')
    .option('--events <n>', 'the size of the backlog', wholeNumber(1000, 100_000_000), 5_000_000)
    .option(
      '--rows <n>',
      'the size of the table that a driver is erased from',
      wholeNumber(1000, 1_000_000_000),
      50_000_000,
    )
    .option(
      '--only <names>',
      'the cases to run beside the plain load, separated by commas',
      someOf(NAMES),
      NAMES,
    )
    .option('--brokers <list>', 'use this Kafka, where a topic is made and removed, instead of starting one')
    .option('--json', 'also print the figures as JSON, on the last line')
    .addHelpText('after', '\nExample:\n  npm run bench:history -- --events 2000000 --only unique'),
);
const signal = stopSignal();

/** All run at once, so that whatever else the machine does weighs on each alike. */
async function together(cases, work) {
  const results = await Promise.allSettled(cases.map(work));
  const failed = results.findIndex(({ status }) => status === 'rejected');
  if (failed >= 0) throw new Error(`${cases[failed].name}: ${results[failed].reason.message}`);
  return results.map(({ value }) => value);
}

async function runStep(cases, { brokers, registry }, expected, added) {
  const run = ({ dir, warehouse }, args) => {
    const places = [
      '--project',
      dir,
      '--warehouse',
      warehouse,
      '--brokers',
      brokers,
      '--registry',
      registry.url,
    ];
    return measure([CLI, ...args, ...places], signal);
  };
  const commands = await together(cases, async (each) => {
    if (!each.command) return LOAD;
    await run(each, LOAD);
    return each.command(each);
  });
  const usages = await together(cases, (each, index) => run(each, commands[index]));
  for (const [index, each] of cases.entries())
    each.steps.push({ ...usages[index], events: each.command ? expected.count : added });
}

async function runCases(cases, servers) {
  const topics = await createTopics([RIDES], { ...servers, totalEvents: options.events });
  const kafka = kafkaClient(servers.brokers);
  const written = cases.flatMap(({ writesTopic }) => writesTopic?.(topics.topicOf(RIDES)) ?? []);
  try {
    for (const topic of written) await ensureTopic(kafka, topic);
    for (const { dir, map } of cases) writeProject(dir, { ...RIDES, map }, topics.topicOf(RIDES));
    let expected = { count: 0 };
    for (const share of SHARES) {
      const before = expected.count;
      const events = Math.round(share * options.events);
      console.error(`Filling the topic to ${events.toLocaleString('en-US')} events`);
      expected = await topics.fillTo(events, signal);
      await runStep(cases, servers, expected, events - before);
    }
    return await together(cases, async (each) => {
      const { files } = await readTable(each.warehouse, RIDES.feed.table);
      await verify(
        files.map(({ path }) => path),
        expected,
      );
      return { ...each, note: await each.note?.({ ...each, events: expected.count }) };
    });
  } finally {
    if (written.length > 0) await withAdmin(kafka, (admin) => admin.deleteTopics({ topics: written }));
    await topics.remove();
  }
}

const root = mkdtempSync(join(tmpdir(), 'eventfold-bench-'));
let kafka, registry;
try {
  const summary = {};
  const texts = [`On ${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`];
  if (options.only.some((name) => name in CASES)) {
    if (!options.brokers) kafka = await startKafka();
    registry = await startRegistryDouble();
    const names = Object.keys(CASES).filter((name) => name === 'plain' || options.only.includes(name));
    const cases = names.map((name) => {
      const dir = join(root, name);
      return { ...CASES[name], name, dir, warehouse: join(dir, 'warehouse'), steps: [] };
    });
    Object.assign(
      summary,
      summarise(await runCases(cases, { brokers: options.brokers || kafka.brokers, registry })),
    );
    texts.push(formatSummary(summary));
  }
  if (options.only.includes('diff')) {
    summary.diff = await diffRides(join(root, 'diff'), signal);
    texts.push(summary.diff.note);
  }
  if (options.only.includes('erase')) {
    console.error(`Writing a table of ${options.rows.toLocaleString('en-US')} rows`);
    summary.erase = await eraseOneDriver(join(root, 'erase'), options.rows, signal);
    texts.push(summary.erase.note);
  }
  console.log(`\n${texts.join('\n\n')}`);
  if (options.json) console.log(JSON.stringify(summary));
} catch (error) {
  console.error(signal.aborted ? 'Stopped' : `error: ${error.message}`);
  process.exitCode = 2;
} finally {
  await Promise.all([registry?.stop(), kafka?.stop()]);
  rmSync(root, { recursive: true, force: true });
}
