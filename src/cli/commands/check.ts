import type { Command } from 'commander';
import type { CheckOptions } from '../../authoring/check/check.ts';
import type { Report } from '../../authoring/check/report.ts';
import { standInForSecrets } from '../../compiler/functions/support/secrets.ts';
import { UserError } from '../../model/errors.ts';
import { errorText } from '../output.ts';
import { EXIT, formatOption, nameList, setting, settingsOf } from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

interface Flags {
  against?: string;
  deployed?: boolean;
  allow?: string[];
  subject?: string[];
  skipRegistry?: boolean;
  strict?: boolean;
  watch?: boolean;
  format: 'text' | 'json' | 'github' | 'sarif';
}

const EXAMPLES = `
Examples:
  eventfold check --strict
  eventfold check --against origin/main --allow breaks-old-readers
  eventfold check --registry http://localhost:8081 --deployed`;

export function register(command: Command): void {
  command
    .description('check the mappings and the saved queries, and report every mistake and all drift')
    .addOption(setting('--against <ref-or-dir>', 'compare with the project at a git ref or in a folder'))
    .addOption(setting('--deployed', 'compare with the live tables'))
    .addOption(
      setting('--allow <code>', 'accept the findings of this code; may be repeated').argParser(nameList),
    )
    .option(
      '--subject <[table=]name>',
      "with --registry, the subject of a table's schema (default: its RECORD)",
      (text, earlier: string[] = []) => [...earlier, text],
    )
    .addOption(
      setting('--skip-registry', 'leave out the registry, which is otherwise read whenever one is set'),
    )
    .addOption(setting('--strict', 'fail on warnings too'))
    .option('--watch', 'check again whenever a file changes')
    .addOption(formatOption('text', 'json', 'github', 'sarif'))
    .addHelpText('after', EXAMPLES)
    .action(async (options: Flags) => {
      standInForSecrets();
      const { checkProject } = await import('../../authoring/check/check.ts');
      const { fails } = await import('../../authoring/check/report.ts');
      const wanted = checkOptionsOf(command);
      const check = async (): Promise<Report> => {
        const report = await checkProject(wanted);
        console.log(await reportText(report, command));
        return report;
      };
      if (options.watch) return watch(wanted.projectDir, check);
      process.exitCode = fails(await check(), options.strict ?? false) ? EXIT.findings : EXIT.fine;
    });
}

function checkOptionsOf(command: Command): CheckOptions {
  const { against, deployed, allow, subject, skipRegistry } = command.opts<Flags>();
  const settings = settingsOf(command);
  const { projectDir } = settings;
  const url = skipRegistry ? undefined : settings.registry;
  if (subject && url === undefined && !skipRegistry)
    throw new UserError('--subject needs a registry', 'add --registry URL');
  return {
    projectDir,
    against,
    allow,
    registry: url === undefined ? undefined : { url, access: settings.registryAccess, subjects: subject },
    deployed: deployed ? settings.warehouse : undefined,
  };
}

async function reportText(report: Report, command: Command): Promise<string> {
  const { format } = command.opts<Flags>();
  if (format === 'json') return (await import('../../authoring/check/output/json.ts')).asJson(report);
  if (format === 'text') {
    const { wantsColour } = await import('../../compiler/diagnostics/render.ts');
    return (await import('../../authoring/check/output/text.ts')).asText(report, wantsColour(process.stdout));
  }
  const { asAnnotations, repositoryPaths } = await import('../../authoring/check/output/github.ts');
  const pathOf = repositoryPaths(settingsOf(command).projectDir);
  if (format === 'github') return asAnnotations(report, pathOf);
  const { asSarif } = await import('../../authoring/check/output/sarif.ts');
  return asSarif(report, pathOf, command.parent!.version());
}

async function watch(projectDir: string, check: () => Promise<Report>): Promise<void> {
  const { watchProject } = await import('../../authoring/check/watch.ts');
  let isFirst = true;
  const checkAndAnnounce = async (): Promise<string[] | undefined> => {
    console.clear();
    const report = await check().catch((error: unknown) => {
      // After the first check, a project that vanishes for a moment, as when branches are switched, does not end the
      // watch.
      if (isFirst || !(error instanceof UserError)) throw error;
      console.error(errorText(error));
      return undefined;
    });
    isFirst = false;
    console.error(`[${new Date().toLocaleTimeString()}] Watching for changes. Press Ctrl-C to stop.`);
    return report && [...report.texts.keys()];
  };
  await watchProject(projectDir, checkAndAnnounce, stopSignal());
}
