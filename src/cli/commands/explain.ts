import type { Command } from 'commander';
import { printJson } from '../output.ts';
import { formatOption, settingsOf } from '../settings.ts';

const WIDTH_WITHOUT_TERMINAL = 120;

const EXAMPLES = `
Examples:
  eventfold explain                                 which event types fill which columns
  eventfold explain DriverRideAcceptedSharedEvent   where each column of that type's rows comes from
  eventfold explain fareAmount                      which fields feed that column`;

export function register(command: Command): void {
  command
    .description('show where columns come from')
    .argument('[name]', 'an event type, a column or a table')
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', EXAMPLES)
    .action(async (name: string | undefined, options: { format: 'text' | 'json' }) => {
      const { loadProject } = await import('../../compiler/project/load.ts');
      const { lineageOf } = await import('../../authoring/explain/table-lineage.ts');
      const { selectExplanations } = await import('../../authoring/explain/select.ts');
      const { explanationText } = await import('../../authoring/explain/text.ts');

      const { plan, texts } = loadProject(settingsOf(command).projectDir);
      const explanations = selectExplanations(lineageOf(plan, texts), name);
      if (options.format === 'json') return printJson({ tables: explanations.map(({ lineage }) => lineage) });
      const width = process.stdout.columns || WIDTH_WITHOUT_TERMINAL;
      console.log(explanationText(explanations, width) || 'The project has no tables.');
    });
}
