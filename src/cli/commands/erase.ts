import type { Command } from 'commander';
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan } from '../../model/plan.ts';
import { QueryError } from '../../query/errors.ts';
import type { EraseOptions, Findings } from '../../runtime/erase/erase.ts';
import { printJson, warn } from '../output.ts';
import { EXIT, formatOption, settingsOf } from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
A message goes from every table that it fed, from the rejects and from the archive, and never comes back.
Rejects and archived messages have no columns to match, so --containing searches their bytes.

Examples:
  eventfold erase orders --where "customerId = 4821" --dry-run
  eventfold erase orders --where "email = 'ada@example.com'" --containing ada@example.com --yes
  eventfold erase --containing ada@example.com --yes`;

interface Flags {
  where?: string;
  containing?: string;
  dryRun?: boolean;
  yes?: boolean;
  format: string;
}

/** A second value would silently take the place of the first, whose messages would then stay. */
function once(flag: string): (value: string, earlier: string | undefined) => string {
  return (value, earlier) => {
    if (earlier === undefined) return value;
    throw new UserError(`${flag} is given twice`, 'give it once, or erase twice');
  };
}

function checkFlags(table: string | undefined, { where, containing, dryRun, yes }: Flags): void {
  for (const [flag, text] of Object.entries({ '--where': where, '--containing': containing })) {
    if (text?.trim() === '')
      throw new UserError(`${flag} is empty`, 'if it comes from a shell variable, check that it is set');
  }
  if (table === undefined && where !== undefined)
    throw new UserError(
      '--where needs the table whose rows it matches',
      'write it as in eventfold erase orders --where …',
    );
  if (table !== undefined && where === undefined) {
    const help =
      containing === undefined
        ? 'add a condition, as in --where "customerId = 4821"'
        : '--containing searches the whole warehouse; leave the table out, or add --where';
    throw new UserError(`nothing says which rows of ${table} to erase`, help);
  }
  if (where === undefined && containing === undefined)
    throw new UserError(
      'nothing says what to erase',
      'give a table and --where CONDITION, or --containing TEXT',
    );
  if (dryRun && yes) throw new UserError('--dry-run and --yes contradict each other', 'give one of them');
  if (!dryRun && !yes)
    throw new UserError(
      'an erasure cannot be undone, so nothing was changed',
      'add --dry-run to see what would go, or --yes to erase it',
    );
}

function warningsOf(
  { withoutBytes, unreadDuplicates }: Findings,
  { where, containing }: Flags,
  plan: Plan,
  hasKafka: boolean,
): string[] {
  const warnings = [];
  const remedy =
    !hasKafka && plan.sources.some(({ topics }) => topics)
      ? '; with --brokers, those that Kafka still holds are read there'
      : '';
  if (withoutBytes > 0)
    warnings.push(
      `no archive has the bytes of ${counted(withoutBytes, 'message')}, so a copy that is sent again or is in another file counts as new, unless it has an erased UNIQUE key${remedy}`,
    );
  if (unreadDuplicates > 0)
    warnings.push(
      `no archive has ${counted(unreadDuplicates, 'duplicate')}, so any with an erased key keep their rows in other tables${remedy}`,
    );
  if (containing !== undefined && where === undefined && plan.sources.some(({ archive }) => !archive))
    warnings.push(
      '--containing does not search the rows of a source that has no archive; match those with TABLE --where',
    );
  return warnings;
}

async function eraseAndReport(
  command: Command,
  table: string | undefined,
  flags: Flags,
  signal: AbortSignal,
): Promise<void> {
  const { where, containing, dryRun = false, format } = flags;
  const { projectDir, warehouse, brokers, kafkaAccess, registry, registryAccess } = settingsOf(command);
  const plan = (await import('../../compiler/project/load.ts')).loadPlan(projectDir);
  const { erase } = await import('../../runtime/erase/erase.ts');
  const { findingsText, OUT_OF_REACH, outcomeLines } = await import('../../runtime/erase/text.ts');
  const { matchCondition } = await import('../../query/condition.ts');
  const { connectKafka } = await import('../../sources/kafka/client.ts');
  const progress = (await import('../progress-bar.ts')).taskProgress();
  const kafka = brokers.length > 0 ? await connectKafka({ brokers, kafkaAccess, warn, signal }) : undefined;
  const match = (name: string) =>
    matchCondition({ projectDir, warehouse, withArchives: true }, name, where!, signal);
  const options: EraseOptions = {
    ...{ plan, warehouse, kafka, registry, registryAccess, containing, dryRun, signal, warn },
    where: table === undefined ? undefined : { table, match },
    onProgress: progress.show,
    onFound(findings) {
      progress.hide();
      if (format === 'text') console.log(findingsText(findings, dryRun));
      for (const warning of warningsOf(findings, flags, plan, kafka !== undefined)) warn(warning);
    },
  };
  const report = await erase(options).finally(() => {
    progress.hide();
    return kafka?.close();
  });
  if (format === 'json') printJson({ ...report, outOfReach: OUT_OF_REACH });
  else for (const line of outcomeLines(report)) console.log(line);
}

export function register(command: Command): void {
  command
    .description('erase messages for good, from every table, its rejects and the archive')
    .argument('[table]', 'the table whose rows --where matches')
    .option(
      '--where <condition>',
      'erase the messages behind the rows that match this SQL condition',
      once('--where'),
    )
    .option(
      '--containing <text>',
      'erase the rejects, archived messages and unsent records that hold this text',
      once('--containing'),
    )
    .option('--dry-run', 'say what would go, and change nothing')
    .option('--yes', 'erase')
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', EXAMPLE);
  command.action(async (table: string | undefined, flags: Flags) => {
    checkFlags(table, flags);
    const signal = stopSignal();
    try {
      await eraseAndReport(command, table, flags, signal);
    } catch (error) {
      if (signal.aborted) throw new UserError('stopped early', 'run the same command again to finish');
      const { isFinding, renderQueryError } = await import('../print-query.ts');
      if (!(error instanceof QueryError && isFinding(error))) throw error;
      console.error(renderQueryError(error, flags.where!, '--where'));
      process.exitCode = EXIT.findings;
    }
  });
}
