// The job on Flink's own JobManager and TaskManager processes, with OAuth before Kafka and SigV4 before the catalog.
import { execFile, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePorts } from '../../scripts/free-ports.js';
import { SHORT_LIVED } from '../../scripts/java-program.js';
import { proxyTo } from '../support/http-proxy.ts';
import { numbered } from '../support/numbered.ts';
import { allowUrl, startOAuthKafka } from '../support/oauth-kafka.ts';
import { needSeaweed, startSeaweed } from '../support/seaweed.ts';
import { needJava, OPENS, packageJob } from './java.ts';

const WAIT = { timeout: 200_000, interval: 250 };

function settingsOf(dir: string, restPort: number, rpcPort: number) {
  const hosts = [
    'rest.address',
    'rest.bind-address',
    'jobmanager.rpc.address',
    'jobmanager.bind-host',
    'taskmanager.host',
    'taskmanager.bind-host',
  ];
  // Flink's start-up scripts would work these out.
  const memory = [
    'task.heap.size',
    'task.off-heap.size',
    'framework.heap.size',
    'framework.off-heap.size',
    'network.min',
    'network.max',
    'managed.size',
    'jvm-metaspace.size',
    'jvm-overhead.min',
    'jvm-overhead.max',
  ];
  return [
    ...hosts.map((key) => `${key}: 127.0.0.1`),
    ...memory.map((key) => `taskmanager.memory.${key}: 64m`),
    ...[
      `rest.port: ${restPort}`,
      `jobmanager.rpc.port: ${rpcPort}`,
      'taskmanager.cpu.cores: 1',
      'taskmanager.numberOfTaskSlots: 2',
    ],
    ...[
      `io.tmp.dirs: ${dir}`,
      `web.tmpdir: ${dir}`,
      `execution.checkpointing.dir: ${pathToFileURL(join(dir, 'checkpoints'))}`,
    ],
    // A killed process is noticed by its closed port, and a loaded machine must not pass for one.
    ...[
      'heartbeat.interval: 1s',
      'heartbeat.timeout: 5min',
      'pekko.ask.timeout: 5min',
      'client.timeout: 5min',
    ],
  ].join('\n');
}

test('the job outlives a killed TaskManager, and resumes from a savepoint', async (context) => {
  needJava(context);
  needSeaweed(context);
  const [{ brokers, issuer, config }, seaweed] = await Promise.all([startOAuthKafka(3600), startSeaweed()]);
  onTestFinished(seaweed.stop);
  seaweed.makeTableBucket('warehouse');
  // SeaweedFS's catalog loses commits that overlap.
  let last;
  const catalog = await proxyTo(seaweed.catalog, ({ headers }, forward) =>
    headers.authorization?.includes('/s3tables/aws4_request')
      ? (last = Promise.resolve(last).then(forward))
      : { status: 403 },
  );
  const flags = [
    '--kafka-config',
    config(),
    '--catalog',
    catalog,
    '--warehouse',
    's3://warehouse',
    '--catalog-sigv4',
    's3tables',
  ];
  const { dir, succeed, send, loaded } = await numbered(brokers, flags, seaweed.env);
  await succeed('compile', '--target', 'flink', '--out', 'job');
  const classPath = await packageJob(join(dir, 'job'));
  await succeed('handover', '--yes');

  const home = join(dir, 'flink');
  mkdirSync(home);
  const [restPort, rpcPort] = await freePorts([0, 0]);
  writeFileSync(join(home, 'config.yaml'), settingsOf(home, restPort, rpcPort));
  const options = { env: { ...process.env, ...seaweed.env, FLINK_CONF_DIR: home } };
  const java = (main: string) => [
    ...SHORT_LIVED,
    '-Xmx1g',
    '-Djava.net.preferIPv4Stack=true',
    allowUrl(issuer.url),
    ...OPENS,
    '-cp',
    classPath,
    `org.apache.flink.${main}`,
  ];
  function start(main: string) {
    const child = spawn('java', [...java(main), '--configDir', home], { ...options, stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }
  const taskManager = () => start('runtime.taskexecutor.TaskManagerRunner');
  const flink = async (...args: string[]) =>
    (await promisify(execFile)('java', [...java('client.cli.CliFrontend'), ...args], options)).stdout;
  const rest = async (path: string) => (await fetch(`http://127.0.0.1:${restPort}/${path}`)).json();
  async function submit(...from: string[]) {
    const printed = await flink(
      'run',
      '-d',
      ...from,
      join(dir, 'job/target/eventfold-job.jar'),
      ...flags,
      '--parallelism',
      '2',
      '--checkpoint-interval',
      '1s',
    );
    return /JobID (\w+)/.exec(printed)[1];
  }

  start('runtime.entrypoint.StandaloneSessionClusterEntrypoint');
  const first = taskManager();
  await vi.waitFor(async () => expect(await rest('overview')).toMatchObject({ taskmanagers: 1 }), WAIT);
  const job = await submit();
  await send(300);
  await loaded();

  await send(300);
  first.kill('SIGKILL');
  taskManager();
  await send(300);
  await loaded();
  expect((await rest(`jobs/${job}/checkpoints`)).counts.restored).toBeGreaterThan(0);

  const [savepoint] = /file:\S+/.exec(await flink('stop', '--savepointPath', join(home, 'savepoints'), job));
  await send(300);
  await submit('-s', savepoint);
  await loaded();
}, 1_200_000);
