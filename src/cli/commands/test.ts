import type { Command } from 'commander';
import { standInForSecrets } from '../../compiler/functions/support/secrets.ts';
import { isError } from '../../model/diagnostic.ts';
import { EXIT, formatOption, settingsOf } from '../settings.ts';

export function register(command: Command): void {
  command
    .description('run the TEST blocks of the mappings, with no Kafka')
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', '\nExample:\n  eventfold test --format json')
    .action(async (options: { format: 'text' | 'json' }) => {
      standInForSecrets();
      const { compileProject } = await import('../../compiler/project/compile-project.ts');
      const { wantsColour } = await import('../../compiler/diagnostics/render.ts');
      const { runTests } = await import('../../authoring/test/run.ts');
      const { reportAsJson, reportAsText } = await import('../../authoring/test/report.ts');

      const { plan, diagnostics, texts } = compileProject(settingsOf(command).projectDir);
      const errors = diagnostics.filter(isError);
      const report = { errors, results: errors.length > 0 ? [] : runTests(plan) };
      const colour = wantsColour(process.stdout);
      console.log(options.format === 'json' ? reportAsJson(report) : reportAsText(report, texts, { colour }));
      const failed = errors.length > 0 || report.results.some(({ failures }) => failures.length > 0);
      process.exitCode = failed ? EXIT.findings : EXIT.fine;
    });
}
