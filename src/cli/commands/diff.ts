import type { Command } from 'commander';
import type { DiffOptions } from '../../authoring/diff/diff.ts';
import { standInForSecrets } from '../../compiler/functions/support/secrets.ts';
import { UserError } from '../../model/errors.ts';
import { warn } from '../output.ts';
import { addTextOptions, EXIT, formatOption, setting, settingsOf, wholeNumber } from '../settings.ts';

const EXAMPLE = `
The messages come from the given files, else from the archive, else from Kafka: the newest, with
every type among them. Nothing is stored. It exits 2 if there is nothing to compare.

Examples:
  eventfold diff --against main events/
  eventfold diff --against HEAD --examples 3
  eventfold diff --against origin/main --format markdown >> "$GITHUB_STEP_SUMMARY"`;

interface Flags extends Pick<
  DiffOptions,
  'maxEvents' | 'examples' | 'source' | 'type' | 'encoding' | 'decimalMark' | 'dateOrder'
> {
  against?: string;
  strict?: boolean;
  format: 'text' | 'json' | 'markdown';
}

export function register(command: Command): void {
  command
    .description('run real messages through two versions of the mappings, and report what changes')
    .argument('[path...]', 'files or folders of events, or - for standard input')
    .addOption(setting('--against <ref-or-dir>', 'the earlier version, at a git ref or in a folder'))
    .option('--max-events <count>', 'how many messages of each source to try', wholeNumber(1, 1e9), 100_000)
    .option(
      '--examples <count>',
      'show this many examples of each change, with their values',
      wholeNumber(0, 100),
    )
    .addOption(setting('--strict', 'exit 1 if anything differs'))
    .option('--source <name>', 'the source whose events the files hold, if there are several')
    .option('--type <name>', 'the event type of every record in the files')
    .addOption(formatOption('text', 'json', 'markdown'))
    .addHelpText('after', EXAMPLE);
  addTextOptions(command);
  command.action(async (files: string[], { against, strict, format, ...flags }: Flags) => {
    standInForSecrets();
    if (against === undefined)
      throw new UserError(
        'diff needs an earlier version',
        'add --against with a branch, a commit or a folder, such as --against HEAD',
      );
    if (files.length === 0 && (flags.source ?? flags.type) !== undefined)
      throw new UserError(
        '--source and --type describe files, and none were given',
        'name the files, or leave those flags out',
      );
    const { projectDir, warehouse, brokers, kafkaAccess, registry, registryAccess } = settingsOf(command);
    const { diffProject } = await import('../../authoring/diff/diff.ts');
    const { differs, withoutPlaces } = await import('../../runtime/diff/report.ts');
    const { asMarkdown, asText } = await import('../../runtime/diff/text.ts');
    const connectKafka: DiffOptions['connectKafka'] = async () =>
      (await import('../../sources/kafka/client.ts')).connectKafka({ brokers, kafkaAccess, warn });

    const report = await diffProject({
      ...flags,
      ...{ projectDir, against, files, warehouse, registry, registryAccess, warn },
      // A job in CI must end, so an outage of the registry is not waited out.
      maxAttempts: 5,
      notify: console.error,
      connectKafka: brokers.length > 0 ? connectKafka : undefined,
    });
    if (format === 'json') console.log(JSON.stringify(report, withoutPlaces, 2));
    else console.log(format === 'text' ? asText(report) : asMarkdown(report));
    if (strict && differs(report)) process.exitCode = EXIT.findings;
  });
}
