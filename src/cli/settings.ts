import { resolve } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { type Warehouse, warehouseOf } from '../model/warehouse.ts';

export const EXIT = { fine: 0, findings: 1, couldNotRun: 2 } as const;

export interface Settings {
  projectDir: string;
  warehouse: Warehouse;
  brokers: string[];
  registry: string | undefined;
}

/** A flag that an EVENTFOLD_* variable can also set. An empty variable is unset. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `EVENTFOLD_${option.name().toUpperCase().replaceAll('-', '_')}`;
  const value = process.env[variable];
  // Commander would switch a flag on for any value, even "false".
  const isOff = option.required ? value === '' : value !== undefined && !/^(1|true|yes|on)$/i.test(value);
  return isOff ? option : option.env(variable);
}

/** `--format`, whose first choice is the default. It has no variable, since each command has other choices. */
export function formatOption(...choices: string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(choices).default(choices[0]);
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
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
  return {
    projectDir,
    warehouse: warehouseOf(projectDir, given.warehouse),
    brokers: (given.brokers ?? '').split(/[\s,]+/).filter(Boolean),
    registry: given.registry || undefined,
  };
}
