import type { Command } from 'commander';
import { printable } from '../../base/wording.ts';
import { printJson } from '../output.ts';
import { EXIT, formatOption, setting, settingsOf } from '../settings.ts';

const EXAMPLE = `
Give it the settings of run. It leaves nothing behind, and prints no secret.

Example:
  eventfold doctor --kafka-config client.properties --warehouse s3://lake/rides`;

export function register(command: Command): void {
  command
    .description('try each thing that a run needs, and name the cause of each failure')
    .addOption(formatOption('text', 'json'))
    .addOption(setting('--group <name>', 'the consumer group, if run is given one'))
    .addHelpText('after', EXAMPLE);
  command.action(async ({ format, group }: { format: string; group?: string }) => {
    const { doctor } = await import('../../runtime/doctor/doctor.ts');
    const steps = await doctor({ ...settingsOf(command), group }, ({ name, outcome, detail, help }) => {
      if (format === 'text')
        console.log(
          `${outcome.padEnd(8)}${name}: ${printable(detail)}${help ? `\n        help: ${help}` : ''}`,
        );
    });
    const ok = steps.every(({ outcome }) => outcome !== 'failed');
    if (format === 'json') printJson({ ok, steps });
    if (!ok) process.exitCode = EXIT.findings;
  });
}
