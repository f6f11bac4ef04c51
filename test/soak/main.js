// Three runs on a real Kafka are killed and stalled while it is produced to, restarted, queried, rebuilt and erased from.
// Then `audit` and PyIceberg each count what the tables hold. See docs/guarantees.md.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { wholeNumber } from '../../dist/src/cli/settings.js';
import { parseOptions } from '../../scripts/command-line.js';
import { startKafka } from '../../scripts/kafka-broker.js';
import { installPythonTools, PYTHON } from '../runner/python-tools.js';
import { startRegistryDouble } from '../support/registry-double/server.js';
import { ensureTopic, kafkaClient, PARTITIONS } from '../../scripts/ride-topic.js';
import { correct, erasedBelow, erasedSql, writeMappings } from './corrections.js';
import { eventfold, keepQuerying, Runner, start, succeeds } from './processes.js';

const TOPIC = 'soak';
const PROCESSES = 3;
const SESSION_MS = 2000;
const ROUND_MS = 2000;
const PATIENCE_MS = 120_000;
const SCHEMA = { type: 'record', name: 'Tick', fields: [{ name: 'id', type: 'long' }] };

const { events, faults, seed } = parseOptions(
  new Command('npm run soak --')
    .option(
      '--events <n>',
      'how many are committed, of which 1% are bad',
      wholeNumber(1000, 100_000_000),
      5_000_000,
    )
    .option(
      '--faults <n>',
      'how many times a run gets kill -9 or SIGSTOP, in turn',
      wholeNumber(2, 100_000),
      100,
    )
    .option('--seed <n>', 'chooses the victims and the moments', wholeNumber(1, 2 ** 30), 1),
);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const report = {
  events,
  kills: 0,
  stalls: 0,
  commits: 0,
  fenced: 0,
  compactions: 0,
  queries: 0,
  problems: [],
};
let state = seed;
const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;

async function nextCommit() {
  const [before, startMs] = [report.commits, performance.now()];
  while (report.commits === before) {
    if (performance.now() - startMs > PATIENCE_MS)
      throw new Error(`nothing was committed for ${PATIENCE_MS / 1000} s`);
    await sleep(20);
  }
}

/** Each round sends its share of the events, and strikes while they are being loaded. */
async function abuse(kafka, runners, producer) {
  const stalls = [];
  for (let round = 1; round <= faults && report.problems.length === 0; round++) {
    producer.child.stdin.write(`${Math.round((events * round) / faults)} ${ROUND_MS / 1000}\n`);
    const roundOver = sleep(ROUND_MS);
    await nextCommit();
    await sleep((random() * ROUND_MS) / 4);
    const awake = runners.filter(({ isStalled }) => !isStalled);
    const victim = awake[Math.floor(random() * awake.length)];
    // Some stalls end within the session, and others after the partitions have gone to another.
    if (round % 2 === 0) stalls.push(victim.stall(SESSION_MS * (0.5 + 2 * random())));
    else await victim.kill(random() * 500);
    report[round % 2 === 0 ? 'stalls' : 'kills']++;
    if (round === Math.ceil(faults / 2)) await kafka.restart();
    if (round % 10 === 0)
      console.error(`${round} faults, ${report.commits} commits, ${report.fenced} fenced`);
    await roundOver;
  }
  await Promise.all(stalls);
}

async function soak(dir, kafka, registry) {
  mkdirSync(join(dir, 'mappings'));
  writeFileSync(join(dir, 'mappings/tick.avsc'), JSON.stringify(SCHEMA));
  writeMappings(dir, TOPIC, 1);
  for (const topic of [TOPIC, `${TOPIC}-out`]) await ensureTopic(kafkaClient(kafka.brokers), topic);
  const { id } = registry.register('Tick', SCHEMA);
  const settings = ['--project', dir, '--brokers', kafka.brokers, '--registry', registry.url];
  const run = ['run', ...settings, '--commit-interval', '250ms', '--session-timeout', `${SESSION_MS}ms`];

  const producer = start(PYTHON, [here('produce.py'), kafka.brokers, TOPIC, String(PARTITIONS), String(id)]);
  const runners = Array.from(
    { length: PROCESSES },
    (_, i) => new Runner([...run, '--workers', String(1 + (i % 2))], report),
  );
  const loaded = new AbortController();
  const querying = keepQuerying(settings, erasedSql(events), report, loaded.signal);
  const correcting = correct(dir, TOPIC, report, random).catch((error) =>
    report.problems.push(error.message),
  );
  await abuse(kafka, runners, producer);
  if (report.problems.length > 0) return;
  producer.child.stdin.end();
  report.abortedTransactions = Number(await succeeds('the producer', producer));
  await succeeds('the run beside the others', eventfold([...run, '--until-caught-up']));
  await correcting;
  await Promise.all(runners.map((runner) => runner.stop()));
  // The last transaction's markers may have been written only after that run looked for the end.
  await succeeds('the last run', eventfold([...run, '--until-caught-up']));
  // Runs with the old mappings went on writing after the first rebuild.
  await succeeds('the last rebuild', eventfold(['rebuild', '--project', dir]));
  loaded.abort();
  await querying;

  const env = { PYTHONPATH: here('../python') };
  const verify = start(
    PYTHON,
    [here('verify.py'), join(dir, '.eventfold/warehouse'), String(events), String(erasedBelow(events))],
    {
      env,
    },
  );
  const { rows, rejects, archived, lost, twice, strays, stale } = (report.pyiceberg = JSON.parse(
    await succeeds('PyIceberg', verify),
  ));
  if (lost + twice + strays + stale > 0 || archived !== rows + rejects)
    report.problems.push('PyIceberg reads something else than was produced');
  const audit = JSON.parse(await succeeds('audit', eventfold(['audit', ...settings, '--format', 'json'])));
  const unverified = audit.tables.flatMap(({ streams }) => streams.flatMap((stream) => stream.unverified));
  report.audit = { ok: audit.ok, unverified: unverified.length };
  // An erased row was published unless it still waited then.
  const { sent, verified } = (report.published = audit.tables.find(
    ({ table }) => table === 'soak',
  ).publishing);
  if (verified !== sent || sent < rows || sent > rows + erasedBelow(events))
    report.problems.push('the published topic does not have each row once');
  if (!audit.ok || unverified.length > 0)
    report.problems.push(`audit does not prove the table: ${JSON.stringify(audit)}`);
}

for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => process.exit(2));
installPythonTools();
const dir = mkdtempSync(join(tmpdir(), 'eventfold-soak-'));
const registry = await startRegistryDouble();
// A restarted node can register again only once its earlier session has ended.
const kafka = await startKafka({
  settings: {
    'group.min.session.timeout.ms': SESSION_MS,
    'broker.session.timeout.ms': 6000,
    'broker.heartbeat.interval.ms': 500,
  },
});
const startMs = performance.now();
await soak(dir, kafka, registry).catch((error) => report.problems.push(error.message));
await kafka.stop();
console.log(
  JSON.stringify({ seconds: Math.round((performance.now() - startMs) / 1000), ...report }, null, 2),
);
if (report.problems.length === 0) rmSync(dir, { recursive: true });
else console.error(`The soak failed. Its project and warehouse are in ${dir}`);
process.exit(report.problems.length === 0 ? 0 : 1);
