import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { codeOf, UserError } from '../model/errors.ts';
import * as check from './commands/check.ts';
import * as compile from './commands/compile.ts';
import * as explain from './commands/explain.ts';
import * as fmt from './commands/fmt.ts';
import * as ingest from './commands/ingest.ts';
import * as init from './commands/init.ts';
import * as query from './commands/query.ts';
import * as run from './commands/run.ts';
import * as serve from './commands/serve.ts';
import * as test from './commands/test.ts';
import { addSettings, EXIT } from './settings.ts';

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
for (const command of [init, check, test, fmt, explain, compile, run, ingest, query, serve])
  command.register(program);

// A reader that leaves early, such as head, is no failure.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
