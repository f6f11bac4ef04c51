import type { Command } from 'commander';
import { UserError } from '../../model/errors.ts';
import type { Monitor } from '../../runtime/stream/monitor.ts';
import {
  keepOutOfGit,
  acceptMovedOption,
  duration,
  EXIT,
  nameList,
  setting,
  settingsOf,
  wholeNumber,
} from '../settings.ts';
import type { RunLog } from '../run-log.ts';
import { addServeOptions, serveOptionsOf } from '../serve-options.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
SIGTERM or Ctrl-C commits what has been read, and exits. Start the same command
several times, on any machines that reach the warehouse, to share the work.

Example:
  eventfold run --brokers localhost:9092 --registry http://localhost:8081 --serve`;

interface Flags {
  untilCaughtUp?: boolean;
  serve?: boolean;
  workers?: number;
  commitInterval: number;
  group?: string;
  sessionTimeout: number;
  acceptGaps?: boolean;
  acceptRecreated?: string[];
  acceptMoved?: string[];
  acceptResend?: boolean;
  maintenance: boolean;
  metricsPort?: number;
  metricsHost: string;
  logFormat: 'text' | 'json';
}

/**
 * Starts the SQL server and the metrics port, if the flags ask for them. Each is added to `started`, for the caller to
 * close.
 */
async function listen(
  command: Command,
  monitor: Monitor,
  log: RunLog,
  started: { close(): unknown }[],
): Promise<void> {
  const { serve, metricsPort, metricsHost } = command.opts<Flags>();
  if (!serve && metricsPort === undefined) return;
  const { runMetrics, withProcessMetrics } = await import('../../runtime/stream/metrics.ts');
  const ready = (): string | undefined => monitor.trouble();
  if (serve) {
    const { startServer } = await import('../../server/server.ts');
    const server = await startServer({ ...serveOptionsOf(command), metrics: runMetrics(monitor), ready });
    started.push(server);
    log.info(`listening on ${server.url}`);
    if (server.postgresUrl) log.info(`and on ${server.postgresUrl}`);
  }
  if (metricsPort === undefined) return;
  const { startProbeServer } = await import('../../server/probe-server.ts');
  const metrics = withProcessMetrics(runMetrics(monitor));
  const probes = await startProbeServer(metricsHost, metricsPort, { metrics, whyNotReady: ready });
  started.push(probes);
  log.info(`metrics and probes on ${probes.url}`);
}

async function stream(command: Command, monitor: Monitor, log: RunLog, signal: AbortSignal): Promise<void> {
  const flags = command.opts<Flags>();
  const settings = settingsOf(command);
  const plan = (await import('../../compiler/project/load.ts')).loadPlan(settings.projectDir);
  if (settings.brokers.length === 0) {
    throw new UserError('no Kafka broker was given', 'add --brokers host:port, or use ingest for files');
  }
  keepOutOfGit(settings);
  const { run } = await import('../../runtime/stream/run.ts');
  const started: { close(): unknown }[] = [];
  try {
    await listen(command, monitor, log, started);
    // Otherwise V8 marks a worker's whole small heap every few megabytes of input, which costs a tenth of the CPU.
    const { setFlagsFromString } = await import('node:v8');
    setFlagsFromString('--initial-old-space-size=128');
    // That comes too late for this thread, whose heap a publisher's buffers would have marked as often.
    if (plan.tables.some(({ publishTo }) => publishTo !== undefined))
      setFlagsFromString('--heap-growing-percent=300');
    const { workers, untilCaughtUp, group, acceptGaps, acceptRecreated, acceptMoved, maintenance } = flags;
    const tallies = await run({
      ...{ ...settings, plan, signal, monitor },
      ...{ workers, untilCaughtUp, group, acceptGaps, acceptRecreated, acceptMoved, maintenance },
      acceptResend: flags.acceptResend,
      commitIntervalMs: flags.commitInterval,
      sessionTimeoutMs: flags.sessionTimeout,
      log: log.info,
      warn: log.warn,
      onCommit: log.committed,
    });
    if (tallies.size === 0) log.info('no new events');
    for (const [table, tally] of tallies) log.total(table, tally);
  } finally {
    log.close();
    await Promise.all(started.map((each) => each.close()));
  }
}

export function register(command: Command): void {
  command.description("stream the sources' Kafka topics into the tables, exactly once");
  for (const option of [
    setting('--until-caught-up', 'exit once what the topics held at the start is committed'),
    setting('--workers <number>', 'how many threads read (default: one for each core)').argParser(
      wholeNumber(1, 256),
    ),
    setting('--commit-interval <time>', 'how often rows become visible')
      .argParser(duration('10ms', '1h'))
      .default(5000, '5s'),
    setting(
      '--group <name>',
      'the consumer group in which processes share partitions (default: named after the warehouse)',
    ),
    setting('--session-timeout <time>', 'how long a silent process keeps its partitions')
      .argParser(duration('10ms', '1h'))
      .default(10_000, '10s'),
    setting('--accept-gaps', 'go on after offsets that Kafka deleted before they were read, and record them'),
    setting(
      '--accept-recreated <topics>',
      'read these topics from their beginning if they were created again',
    ).argParser(nameList),
    acceptMovedOption(),
    setting('--accept-resend', 'publish records although Kafka can no longer tell whether they were sent'),
    setting('--no-maintenance', 'leave compaction and clean-up to maintain'),
    setting('--log-format <format>', 'how to write to standard error')
      .choices(['text', 'json'])
      .default('text'),
    setting('--metrics-port <number>', 'serve /metrics, /healthz and /readyz on this port').argParser(
      wholeNumber(0, 65_535),
    ),
    setting('--metrics-host <address>', 'where that port listens').default('127.0.0.1'),
    setting('--serve', 'also answer SQL over HTTP, as serve does'),
  ]) {
    command.addOption(option);
  }
  addServeOptions(command);
  command.addHelpText('after', EXAMPLE);
  command.action(async ({ logFormat }: Flags) => {
    const signal = stopSignal();
    const { jsonLog, logFailureAsJson, terminalLog, textLog } = await import('../run-log.ts');
    const monitor = new (await import('../../runtime/stream/monitor.ts')).Monitor();
    if (logFormat === 'text') {
      const isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
      return stream(command, monitor, isTerminal ? terminalLog(monitor, process.stderr) : textLog(), signal);
    }
    await stream(command, monitor, jsonLog(), signal).catch((error: Error) => {
      logFailureAsJson(error);
      process.exitCode = error.name === 'InvalidProject' ? EXIT.findings : EXIT.couldNotRun;
    });
  });
}
