// `npm run bench`: Kafka to committed files, eventfold beside the plain baseline. See docs/performance.md.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { wholeNumber } from '../dist/src/cli/settings.js';
import { parseOptions, stopSignal } from '../scripts/command-line.js';
import { startKafka } from '../scripts/kafka-broker.js';
import { startRegistryDouble } from '../scripts/registry-double.js';
import { PARTITIONS } from '../scripts/ride-topic.js';
import { createBacklog } from './backlog.js';
import { CONTENDERS } from './contenders.js';
import { measure } from './measure.js';
import { formatSummary, summarise } from './report.js';
import { verify } from './verify.js';

const NAMES = CONTENDERS.map(({ name }) => name);

function contenderNames(list) {
  const names = list.split(',');
  if (names.every((name) => NAMES.includes(name))) return names;
  throw new InvalidArgumentError(`Choose from ${NAMES.join(', ')}.`);
}

const options = parseOptions(
  new Command('npm run bench --')
    .option('--events <n>', 'the size of the backlog', wholeNumber(1000, 100_000_000), 5_000_000)
    .option('--runs <n>', 'runs of each contender, whose median is reported', wholeNumber(1, 100), 3)
    .option(
      '--workers <n>',
      'workers of each',
      wholeNumber(1, PARTITIONS),
      Math.min(availableParallelism(), PARTITIONS),
    )
    .option('--only <names>', 'the contenders to run, separated by commas', contenderNames, NAMES)
    .option('--brokers <list>', 'use this Kafka, where a topic is made and removed, instead of starting one')
    .option('--json', 'also print the figures as JSON, on the last line')
    .addHelpText(
      'after',
      '\nExample:\n  npm run bench -- --events 1000000 --runs 1 --only eventfold,baseline',
    ),
);
const signal = stopSignal();

async function runOnce({ name, program, workers = options.workers }, job, expected) {
  const dir = mkdtempSync(join(tmpdir(), 'eventfold-bench-'));
  try {
    const usage = await measure(program.setUp(dir, { ...job, workers }), signal);
    const bytes = await verify(await program.files(dir), expected);
    const [seconds, cpuSeconds] = [usage.seconds.toFixed(1), usage.cpuSeconds.toFixed(1)];
    console.error(
      `${name}: ${seconds} s, ${cpuSeconds} CPU-s, ${usage.peakRssMb.toFixed()} MB, output verified`,
    );
    return { ...usage, bytes, workers, events: expected.count };
  } catch (cause) {
    throw new Error(`${name}: ${cause.message}`, { cause });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function runContenders(backlog, job) {
  const chosen = CONTENDERS.filter(({ name }) => options.only.includes(name));
  const runsByName = new Map(chosen.map(({ name }) => [name, []]));
  for (const share of new Set(chosen.map(({ share }) => share).sort((a, b) => a - b))) {
    const events = Math.round(share * options.events);
    console.error(`Filling the topic to ${events.toLocaleString('en-US')} events`);
    const expected = await backlog.fillTo(events, signal);
    // Taking turns spreads any drift in the machine's speed over all of them.
    for (let run = 0; run < options.runs; run++) {
      for (const contender of chosen.filter((contender) => contender.share === share)) {
        runsByName.get(contender.name).push(await runOnce(contender, job, expected));
      }
    }
  }
  return runsByName;
}

let kafka, registry, backlog;
try {
  if (!options.brokers) kafka = await startKafka();
  registry = await startRegistryDouble();
  const servers = { brokers: options.brokers || kafka.brokers, registry: registry.url };
  backlog = await createBacklog({ ...servers, totalEvents: options.events });
  const summary = summarise(await runContenders(backlog, { ...servers, topic: backlog.topic }));

  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
  console.log(`\nMedians of ${options.runs} on ${machine}\n\n${formatSummary(summary)}`);
  if (options.json) console.log(JSON.stringify(summary));
} catch (error) {
  console.error(signal.aborted ? 'Stopped' : `error: ${error.message}`);
  process.exitCode = 2;
} finally {
  await backlog
    ?.remove()
    .catch((error) => console.error(`${backlog.topic} was not removed: ${error.message}`));
  await Promise.all([registry?.stop(), kafka?.stop()]);
}
