import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts } from './free-ports.js';
import { javaProgram, SHORT_LIVED, UNVERIFIED } from './java-program.js';
import { installKafka, missingForKafka } from './kafka-install.js';

export { installKafka, missingForKafka };

const HOST = '127.0.0.1';
const START_TIMEOUT_MS = 150_000;
const KEPT_LOG_CHARS = 8000;

/** A JVM that starts quickly, leaves the cores to what is being tested, and prints only errors. */
export const JAVA_FLAGS = [
  '-Xmx512m',
  ...SHORT_LIVED,
  '-Djava.net.preferIPv4Stack=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=error',
];

/**
 * Runs one KRaft node on loopback with fresh data. It ends with this process at the latest.
 * `settings` are added to its server.properties. Given another node's `cluster`, it is that cluster's broker 2.
 * `listeners` are further ones, as security protocols by name, and `formatArgs` go to Kafka's storage tool.
 * In the result, `brokers` is its address, and `exited` gives the end of its log once it has gone.
 * `restart` kills it, and starts it again on the same data, whose folder `meanwhile` is given in between.
 */
export async function startKafka({
  port = 0,
  settings = {},
  cluster: existing,
  listeners = {},
  formatArgs = [],
  javaFlags = [],
} = {}) {
  const missing = missingForKafka();
  if (missing) throw new Error(missing);
  const source = new URL('kafka-node.java', import.meta.url);
  const program = await javaProgram(source, 'KafkaNode', await installKafka());
  const names = Object.keys(listeners);
  const ports = await freePorts([port, 0, ...names.map(() => 0)]);
  const [brokers, controller, ...others] = ports.map((each) => `${HOST}:${each}`);
  const addresses = Object.fromEntries(names.map((name, index) => [name, others[index]]));
  const dir = mkdtempSync(join(tmpdir(), 'eventfold-kafka-'));
  const cluster = existing ?? { id: randomBytes(16).toString('base64url'), controller };
  const listening = { PLAINTEXT: brokers, ...addresses, ...(!existing && { CONTROLLER: controller }) };
  const protocols = { PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...listeners };
  const properties = {
    ...nodeSettings(dir, cluster.controller),
    listeners: joined(listening, '://', ','),
    'listener.security.protocol.map': joined(protocols, ':', ','),
    ...(existing && { 'node.id': 2, 'process.roles': 'broker' }),
    ...settings,
  };
  writeFileSync(join(dir, 'server.properties'), joined(properties, '=', '\n'));

  const args = [...JAVA_FLAGS, ...javaFlags, ...UNVERIFIED, ...program, dir, cluster.id, ...formatArgs];
  let node;
  let onExit;
  const exited = new Promise((resolve) => (onExit = resolve)).finally(() =>
    rmSync(dir, { recursive: true, force: true }),
  );
  async function start() {
    const started = (node = launch(args));
    void started.exited.then((log) => started.isRestarting || onExit(log));
    if (!(await started.ready)) throw new Error(`Kafka did not start:\n${await exited}`);
  }
  await start();
  return {
    ...{ brokers, addresses, cluster, exited },
    async stop() {
      node.kill();
      await exited;
    },
    async restart(meanwhile = () => {}) {
      node.isRestarting = true;
      node.kill();
      await node.exited;
      meanwhile(join(dir, 'data'));
      await start();
    },
  };
}

function joined(pairs, within, between) {
  return Object.entries(pairs)
    .map((pair) => pair.join(within))
    .join(between);
}

function launch(args) {
  // In its own process group, Ctrl-C reaches it only as a closed pipe, and it removes its data.
  const child = spawn('java', args, { detached: true });
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log = (log + text).slice(-KEPT_LOG_CHARS)));
  const exited = once(child, 'close').then(() => log);
  const kill = () => child.kill('SIGKILL');
  const timer = setTimeout(kill, START_TIMEOUT_MS);
  const saysReady = new Promise((resolve) =>
    child.stdout.setEncoding('utf8').on('data', (text) => /^ready/m.test(text) && resolve(true)),
  );
  const ready = Promise.race([saysReady, exited.then(() => false)]).finally(() => clearTimeout(timer));
  return { kill, exited, ready };
}

function nodeSettings(dir, controller) {
  return {
    'node.id': 1,
    'process.roles': 'broker,controller',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@${controller}`,
    'log.dirs': join(dir, 'data').replaceAll('\\', '/'),
    'group.initial.rebalance.delay.ms': 0,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'share.coordinator.state.topic.replication.factor': 1,
    'share.coordinator.state.topic.min.isr': 1,
    // Sample events carry old timestamps, which a time limit would expire at once.
    'log.retention.ms': -1,
    'log.cleaner.backoff.ms': 500,
    'log.cleaner.dedupe.buffer.size': 8 * 2 ** 20,
    // On a busy machine the node must not fence itself for a late heartbeat.
    'broker.session.timeout.ms': 120_000,
  };
}
