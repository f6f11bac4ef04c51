import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { codeOf, UserError } from '../model/errors.ts';
import { addSettings, EXIT } from './settings.ts';

const COMMANDS = [
  ...['init', 'infer', 'check', 'test', 'fmt', 'explain', 'lsp', 'compile', 'schemas'],
  ...['run', 'ingest', 'query', 'serve'],
  ...['status', 'audit', 'rejects', 'replay', 'maintain', 'handover'],
];

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.couldNotRun;
  // By name, because the class comes with the compiler, which not every command loads.
  if (error instanceof UserError && error.name === 'InvalidProject') {
    console.error(error.message);
    return EXIT.findings;
  }
  if (error instanceof UserError)
    console.error(`error: ${error.message}${error.help ? `\nhelp: ${error.help}` : ''}`);
  else if (error instanceof Error && 'syscall' in error) console.error(`error: ${error.message}`);
  else console.error('error: this is a bug in eventfold\n', error);
  return EXIT.couldNotRun;
}

const manifest = readFileSync(new URL('../../../package.json', import.meta.url), 'utf8');
const program = new Command('eventfold')
  .description('Folds many Kafka event types into one Iceberg table, and serves SQL over it.')
  .version((JSON.parse(manifest) as { version: string }).version)
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', '\nExample:\n  eventfold init shop && eventfold --project shop check')
  .exitOverride();
addSettings(program);
// Where the first word names the command, the others need not be loaded.
const named = COMMANDS.filter((name) => name === process.argv[2]);
for (const name of named.length > 0 ? named : COMMANDS) {
  const { register } = (await import(`./commands/${name}.js`)) as { register: (program: Command) => void };
  register(program);
}

// A reader that leaves early, such as head, is no failure.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
