import { join, resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { UserError } from '../model/errors.ts';

export const EXIT = { fine: 0, findings: 1, couldNotRun: 2 } as const;

export interface Settings {
  projectDir: string;
  warehouse: string;
  brokers: string[];
  registry: string | undefined;
}

/** A flag that an EVENTFOLD_* variable can also set. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`EVENTFOLD_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function addSettings(program: Command): void {
  program
    .addOption(setting('--project <dir>', 'the folder that holds mappings/ and queries/').default('.'))
    .addOption(setting('--warehouse <dir>', 'where tables live (default: <project>/.eventfold/warehouse)'))
    .addOption(setting('--brokers <list>', 'Kafka brokers, as host:port,host:port'))
    .addOption(setting('--registry <url>', 'a Confluent-compatible Schema Registry'));
}

export function settingsOf(command: Command): Settings {
  const given = command.optsWithGlobals<{
    project: string;
    warehouse?: string;
    brokers?: string;
    registry?: string;
  }>();
  const projectDir = resolve(given.project);
  if (given.warehouse?.includes('://')) {
    throw new UserError(`the warehouse ${given.warehouse} is a URL`, 'give --warehouse a local folder');
  }
  return {
    projectDir,
    warehouse: resolve(given.warehouse || join(projectDir, '.eventfold', 'warehouse')),
    brokers: (given.brokers ?? '').split(/[\s,]+/).filter(Boolean),
    registry: given.registry || undefined,
  };
}
