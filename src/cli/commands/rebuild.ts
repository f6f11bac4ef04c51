import { type Command, InvalidArgumentError } from 'commander';
import { parseTimestampTz } from '../../compiler/functions/support/time-text.ts';
import { withoutPlaces } from '../../runtime/diff/report.ts';
import type { TableReport } from '../../runtime/rebuild/report.ts';
import { warn } from '../output.ts';
import { acceptMovedOption, EXIT, formatOption, settingsOf } from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
With no filter it takes the messages that other rules mapped. It reads the archive, and else Kafka.
It runs beside run and queries, and can be stopped and started again. It exits 1 if some messages
cannot be read again; those keep their rows.

Examples:
  eventfold rebuild --dry-run
  eventfold rebuild rides --since 2026-03-01 --type RideCompleted
  eventfold rebuild --yes --brokers localhost:9092`;

interface Flags {
  since?: number;
  until?: number;
  type?: string;
  dryRun?: boolean;
  yes?: boolean;
  acceptGaps?: boolean;
  acceptMoved?: string[];
  format: string;
}

function timeMs(text: string): number {
  const micros = parseTimestampTz(text);
  if (micros !== null) return Number(micros) / 1000;
  throw new InvalidArgumentError('give a date or a time, such as 2026-03-01 or 2026-03-01T12:00:00+01:00');
}

export function register(command: Command): void {
  command
    .description("map stored messages again with today's mappings, and replace their rows and rejects")
    .argument('[table...]', 'only these tables')
    .option('--since <time>', 'only messages from this time on, in UTC unless it has an offset', timeMs)
    .option('--until <time>', 'only messages before this time', timeMs)
    .option('--type <name>', 'only messages of this event type')
    .option('--dry-run', 'say what would change, and change nothing')
    .option(
      '--yes',
      'go ahead although messages lose their rows, or the table has moved on from these mappings',
    )
    .option('--accept-gaps', 'with --yes: make a new schema although some rows cannot be made again')
    .addOption(acceptMovedOption())
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', EXAMPLE);
  command.action(async (tables: string[], { format, since, until, ...flags }: Flags) => {
    const signal = stopSignal();
    // With a small heap, the buffers of each chunk that is read would set off a full collection.
    (await import('node:v8')).setFlagsFromString('--initial-old-space-size=128');
    const { projectDir, warehouse, brokers, kafkaAccess, registry, registryAccess } = settingsOf(command);
    const plan = (await import('../../compiler/project/load.ts')).loadPlan(projectDir);
    const { rebuild } = await import('../../runtime/rebuild/rebuild.ts');
    const { reportText } = await import('../../runtime/rebuild/text.ts');
    const progress = (await import('../progress-bar.ts')).taskProgress();
    const kafka =
      brokers.length > 0
        ? await (await import('../../sources/kafka/client.ts')).connectKafka({ brokers, kafkaAccess, warn })
        : undefined;
    const dryRun = flags.dryRun ?? false;
    const aside = (print: (text: string) => void) => (text: string) => {
      progress.hide();
      print(text);
    };

    const reports: TableReport[] = [];
    try {
      await rebuild({
        ...flags,
        ...{
          plan,
          warehouse,
          tables,
          kafka,
          registry,
          registryAccess,
          signal,
          sinceMs: since,
          untilMs: until,
        },
        warn: aside(warn),
        notify: aside(console.error),
        onProgress: ({ table, done, total }) => progress.show(`rebuilding ${table}`, done / total),
        onReport(report) {
          reports.push(report);
          const isFiltered = (since ?? until ?? flags.type) !== undefined;
          if (format === 'text') aside(console.log)(reportText(report, dryRun, isFiltered));
        },
      });
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) throw error;
      aside(console.error)('stopped early; rebuild again to go on');
      process.exitCode = EXIT.couldNotRun;
      return;
    } finally {
      progress.hide();
      await kafka?.close();
    }
    if (format === 'json') console.log(JSON.stringify({ dryRun, tables: reports }, withoutPlaces, 2));
    const isAccepted = ({ newSchema }: TableReport): boolean =>
      newSchema.length > 0 && flags.acceptGaps === true;
    const fails = (report: TableReport): boolean =>
      !isAccepted(report) && report.unreached.some(({ isKnown }) => !isKnown);
    if (!dryRun && reports.some(fails)) process.exitCode = EXIT.findings;
  });
}
