// The list of commands. Each has a file of its name in commands/, which exports `register`.
import { Command } from 'commander';
import { UserError } from '../model/errors.ts';
import { helpShowing, usageErrorText } from './help.ts';
import { addSettings } from './settings.ts';

export interface CommandModule {
  /** Gives the command its description, its flags and its action. */
  register: (command: Command) => void;
}

const PROJECT = ['project'];
const TABLES = ['project', 'warehouse', 'catalog'];
const KAFKA = ['brokers', 'kafka-config'];
const REGISTRY = ['registry', 'kafka-config'];

/**
 * The commands by heading, each with the settings that it reads. Every command accepts all settings, but its help
 * shows only these.
 */
const COMMANDS: Record<string, Record<string, string[]>> = {
  'Write mappings:': {
    init: [],
    infer: [...PROJECT, ...KAFKA, ...REGISTRY],
    check: [...TABLES, ...REGISTRY],
    test: PROJECT,
    diff: [...TABLES, ...KAFKA, ...REGISTRY],
    fmt: PROJECT,
    explain: PROJECT,
    schemas: [...PROJECT, ...REGISTRY],
    lsp: [],
  },
  'Load and query:': {
    run: [...TABLES, ...KAFKA, ...REGISTRY],
    ingest: TABLES,
    query: TABLES,
    serve: [...TABLES, ...KAFKA, ...REGISTRY],
  },
  'Look after the tables:': {
    doctor: [...TABLES, ...KAFKA, ...REGISTRY],
    status: [...TABLES, ...KAFKA],
    rejects: [...TABLES, ...REGISTRY],
    replay: [...TABLES, ...REGISTRY],
    rebuild: [...TABLES, ...KAFKA, ...REGISTRY],
    erase: [...TABLES, ...KAFKA, ...REGISTRY],
    audit: [...TABLES, ...KAFKA],
    maintain: TABLES,
    rewind: [...TABLES, ...KAFKA],
  },
  'Use the mappings elsewhere:': { compile: PROJECT, handover: TABLES },
};

const EXAMPLES = `
Examples:
  eventfold init shop        a small project to try
  eventfold infer schemas/   a first mapping for your own events
  eventfold run --help       more about one command`;

/** An unset shell variable gives an empty value, and `--warehouse "$LAKE"` must not quietly mean the local folder. */
function refuseEmpty(program: Command, command: Command): void {
  const flag = [program, command].flatMap((owner) =>
    owner.options.filter((option) => [owner.getOptionValue(option.attributeName())].flat().includes('')),
  )[0]?.long;
  const what = flag ?? (command.args.includes('') ? 'an argument' : undefined);
  if (what)
    throw new UserError(`${what} is empty`, 'if it comes from a shell variable, check that it is set');
}

function configure(command: Command, settings: string[]): void {
  command
    .configureHelp(helpShowing(settings))
    .configureOutput({ outputError: (text, write) => write(`${usageErrorText(command, text)}\n`) });
  for (const each of command.commands) configure(each, settings);
}

/** If `firstWord` names a command, only that command is loaded. */
export async function createProgram(
  load: (name: string) => Promise<CommandModule>,
  firstWord?: string,
): Promise<Command> {
  const program = new Command('eventfold')
    .description('Folds many Kafka event types into one Iceberg table, and serves SQL over it.')
    .helpOption('-h, --help', 'print this help')
    .addHelpText('after', EXAMPLES)
    .hook('preAction', refuseEmpty)
    .exitOverride();
  addSettings(program);
  configure(program, []);
  const all = Object.entries(COMMANDS).flatMap(([heading, commands]) =>
    Object.entries(commands).map(([name, settings]) => ({ heading, name, settings })),
  );
  const named = all.filter(({ name }) => name === firstWord);
  for (const { heading, name, settings } of named.length > 0 ? named : all) {
    const command = program.command(name).helpGroup(heading);
    (await load(name)).register(command);
    configure(command, settings);
  }
  return program;
}
