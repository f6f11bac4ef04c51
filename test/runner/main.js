// `main.js unit|main|slow [vitest's arguments]`: sets up what the tier needs and runs it. No failure hides another.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { missingForEngines } from './engine-tools.js';
import { missingForKafka, startKafka } from '../../scripts/kafka-broker.js';
import { ROOMY_FLAGS } from '../../scripts/node-flags.js';
import { build, buildQuickly, CLI, installDependencies, prepare, ROOT } from '../../scripts/prepare.js';
import { dropOwnSettings } from './own-settings.js';
import { missingForPython } from './python-tools.js';
import { findSeaweed, SEAWEED_REMEDY } from './seaweed-install.js';

const SOURCE_CHECKS = {
  'workbench types': ['node_modules/typescript/bin/tsc', '--project', 'src/workbench'],
  lint: ['node_modules/eslint/bin/eslint.js', '--max-warnings=0', '.'],
  format: ['node_modules/prettier/bin/prettier.cjs', '--check', '.'],
  'import direction': [
    'node_modules/dependency-cruiser/bin/dependency-cruise.mjs',
    ...['--config', 'dependency-cruiser.config.js', 'src', 'grammar'],
  ],
};

const EXAMPLE_CHECKS = {
  'example: check': [CLI, 'check', '--strict'],
  'example: format': [CLI, 'fmt', '--check'],
  'example: TEST blocks': [CLI, 'test'],
};

const failed = [];
const notes = [];

async function step(name, run) {
  console.log(`\n== ${name}`);
  try {
    if (await run()) return;
  } catch (error) {
    console.error(`error: ${error.message}`);
  }
  failed.push(name);
}

async function node(args) {
  const [status] = await once(
    spawn(process.execPath, [...ROOMY_FLAGS, ...args], { cwd: ROOT, stdio: 'inherit' }),
    'close',
  );
  return status === 0;
}

/** Starts a script now, and gives a step that waits for it and prints what it said. */
function begin(args) {
  const ended = new Promise((resolve) =>
    execFile(process.execPath, [...ROOMY_FLAGS, ...args], { cwd: ROOT, maxBuffer: Infinity }, (...result) =>
      resolve(result),
    ),
  );
  return async () => {
    const [error, stdout, stderr] = await ended;
    process.stdout.write(stdout + stderr);
    return !error;
  };
}

const beginAll = (scripts) => Object.entries(scripts).map(([name, args]) => [name, begin(args)]);

/** Tests that need a missing tool are skipped, which in CI would hide them. */
function goWithout(tool, remedy) {
  if (process.env.CI === 'true')
    throw new Error(`with CI=true no test may be skipped for want of ${tool}: ${remedy}`);
  notes.push(`The tests that need ${tool} were skipped: ${remedy}`);
  return true;
}

/** `missing` says what the installer itself lacks, if anything. */
function beginInstall(tool, installer, missing) {
  return missing ? () => goWithout(tool, missing) : begin([installer]);
}

const beginPython = () => beginInstall('Python', 'test/runner/python-tools.js', missingForPython());
const beginEngines = () =>
  beginInstall('Spark, ClickHouse and Polars', 'test/runner/engine-tools.js', missingForEngines());

function beginSeaweed() {
  const finish = begin(['test/runner/seaweed-install.js']);
  return async () => (await finish()) && (Boolean(findSeaweed()) || goWithout('SeaweedFS', SEAWEED_REMEDY));
}

let kafka;
async function setUpKafka() {
  if (process.env.EVENTFOLD_TEST_BROKERS) return true;
  const missing = missingForKafka();
  if (missing) return goWithout('Kafka', missing);
  kafka = await startKafka();
  process.env.EVENTFOLD_TEST_BROKERS = kafka.brokers;
  return true;
}

dropOwnSettings();

const [command, ...vitestArgs] = process.argv.slice(2);

async function vitest(tiers) {
  process.env.EVENTFOLD_TEST_TIERS = tiers;
  await step('vitest', () => node(['node_modules/vitest/vitest.mjs', 'run', ...vitestArgs]));
  await kafka?.stop();
}

// Most steps keep one core busy or wait for the network, so each begins as soon as it can.
const COMMANDS = {
  async unit() {
    installDependencies();
    await step('build', buildQuickly);
    await vitest('unit');
  },
  async main() {
    const python = beginPython();
    installDependencies();
    // Whoever names a test file wants that file's answer, and not the linter's.
    const isWhole = vitestArgs.length === 0;
    const checks = isWhole ? beginAll(SOURCE_CHECKS) : [];
    await step('types', isWhole ? build : buildQuickly);
    if (isWhole) checks.push(...beginAll(EXAMPLE_CHECKS));
    await step('Kafka', setUpKafka);
    await step('Python tools', python);
    await vitest('unit,integration');
    for (const [name, finish] of checks) await step(name, finish);
  },
  async slow() {
    const python = beginPython();
    const engines = beginEngines();
    const seaweed = beginSeaweed();
    prepare();
    await step('Kafka', setUpKafka);
    await step('SeaweedFS', seaweed);
    await step('Python tools', python);
    await step('Spark, ClickHouse and Polars', engines);
    await vitest('slow');
  },
};
await COMMANDS[command]();

console.log(['', ...notes, failed.length > 0 ? `Failed: ${failed.join(', ')}` : 'Passed'].join('\n'));
process.exitCode = failed.length > 0 ? 1 : 0;
