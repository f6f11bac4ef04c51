import { InvalidArgumentError, type Command } from 'commander';
import { UserError } from '../../model/errors.ts';
import { addServeOptions, serveOptionsOf } from '../serve-options.ts';
import { setting, settingsOf, wholeNumber } from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
SIGTERM or Ctrl-C commits what has been read, and exits.

Example:
  eventfold run --brokers localhost:9092 --registry http://localhost:8081 --serve`;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

interface Flags {
  untilCaughtUp?: boolean;
  serve?: boolean;
  workers?: number;
  commitInterval: number;
}

function intervalMs(text: string): number {
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)$/.exec(text.toLowerCase()) ?? [];
  const ms = Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  if (ms >= 10 && ms <= UNIT_MS.h) return ms;
  throw new InvalidArgumentError('Give a time from 10ms to 1h, with its unit, such as 500ms, 5s or 1m.');
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .description("stream the sources' Kafka topics into the tables, exactly once")
    .addOption(setting('--until-caught-up', 'exit once what the topics held at the start is committed'))
    .addOption(
      setting('--workers <number>', 'how many threads read (default: one for each core)').argParser(
        wholeNumber(1, 256),
      ),
    )
    .addOption(
      setting('--commit-interval <time>', 'how often rows become visible')
        .argParser(intervalMs)
        .default(5000, '5s'),
    )
    .addOption(setting('--serve', 'also answer SQL over HTTP, as serve does'));
  addServeOptions(command).addHelpText('after', EXAMPLE);
  command.action(async (flags: Flags) => {
    const signal = stopSignal();
    const { projectDir, warehouse, brokers, registry } = settingsOf(command);
    const { loadPlan } = await import('../../project/load.ts');
    const plan = loadPlan(projectDir);
    if (brokers.length === 0) {
      throw new UserError('no Kafka broker was given', 'add --brokers host:port, or use ingest for files');
    }
    const { run } = await import('../../runtime/kafka-run/run.ts');
    const { countsText, reasonLines, rejectsHint } = await import('../tally-text.ts');
    const server = flags.serve
      ? await (await import('../../server/server.ts')).startServer(serveOptionsOf(command))
      : undefined;
    if (server) console.error(`listening on ${server.url}`);

    // V8 would else mark a worker's whole small heap every few megabytes of input, for a tenth of the CPU.
    (await import('node:v8')).setFlagsFromString('--initial-old-space-size=128');
    const tallies = await run({
      plan,
      warehouse,
      brokers,
      registry,
      workers: flags.workers,
      commitIntervalMs: flags.commitInterval,
      untilCaughtUp: flags.untilCaughtUp,
      signal,
      log: console.error,
      onCommit: (table, tally) => console.error(`committed ${countsText(table, tally)}`),
    }).finally(() => server?.close());

    if (tallies.size === 0) console.error('no new events');
    for (const [table, tally] of tallies) {
      const reasons = reasonLines(
        tally,
        ({ source, partition, offset }) => `${source} partition ${partition} offset ${offset}`,
      );
      console.error(
        [`in all, ${countsText(table, tally)}`, ...reasons, ...rejectsHint(table, tally)].join('\n'),
      );
    }
  });
}
