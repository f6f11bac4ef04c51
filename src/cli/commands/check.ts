import type { Command } from 'commander';
import { published } from '../../compiler/diagnostics/published.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { counted } from '../../model/counted.ts';
import type { CompiledProject } from '../../project/compile-project.ts';
import { EXIT, formatOption, setting, settingsOf } from '../settings.ts';

export function register(program: Command): void {
  program
    .command('check')
    .description('check the mappings against the schemas, and report every mistake')
    .addOption(setting('--strict', 'fail on warnings too'))
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', '\nExample:\n  eventfold check --strict')
    .action(async (options: { strict?: boolean; format: 'text' | 'json' }, command: Command) => {
      const { compileProject } = await import('../../project/compile-project.ts');
      const project = compileProject(settingsOf(command).projectDir);
      const { diagnostics } = project;
      console.log(options.format === 'json' ? asJson(diagnostics) : await asText(project));
      const failed = diagnostics.some(({ severity }) => severity === 'error' || options.strict);
      process.exitCode = failed ? EXIT.findings : EXIT.fine;
    });
}

function asJson(diagnostics: Diagnostic[]): string {
  return JSON.stringify({ diagnostics: diagnostics.map(published) }, null, 2);
}

async function asText({ plan, diagnostics, texts }: CompiledProject): Promise<string> {
  if (diagnostics.length === 0) {
    const types = plan.sources.reduce((sum, source) => sum + source.types.length, 0);
    return `No problems in ${counted(types, 'event type')} and ${counted(plan.tables.length, 'table')}.`;
  }
  const { renderDiagnostics, wantsColour } = await import('../../compiler/diagnostics/render.ts');
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const rendered = renderDiagnostics(diagnostics, texts, { colour: wantsColour(process.stdout) });
  return `${rendered}\n\n${counted(errors, 'error')}, ${counted(diagnostics.length - errors, 'warning')}.`;
}
