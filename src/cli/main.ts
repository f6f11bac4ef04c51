// Runs the command line, and turns every failure into a message and an exit status.
import { readFileSync } from 'node:fs';
import { type Command, CommanderError } from 'commander';
import { packagePath } from '../base/package-path.ts';
import { codeOf, UserError } from '../model/errors.ts';
import { withHelpAsFlag } from './help.ts';
import { errorText } from './output.ts';
import { createProgram, type CommandModule } from './program.ts';
import { EXIT, settingsOf } from './settings.ts';

/** Prints the error, and returns the exit status. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.couldNotRun;
  // The class is matched by name because importing it would load the compiler, which not every command needs.
  if (error instanceof UserError && error.name === 'InvalidProject') {
    console.error(error.message);
    return EXIT.findings;
  }
  if (
    error instanceof UserError ||
    (error instanceof Error && ('syscall' in error || error.name === 'MissingSecret'))
  )
    console.error(errorText(error));
  else console.error('error: this is a bug in eventfold\n', error);
  return EXIT.couldNotRun;
}

// Node would exit with status 1, which a script would take for findings.
process.on('uncaughtException', (error) => process.exit(report(error)));

process.stdout.on('error', (error: Error) => {
  // A reader that leaves early, such as head, is no failure.
  if (codeOf(error) === 'EPIPE') return;
  const why = codeOf(error) === 'ENOSPC' ? 'the disk is full' : error.message;
  process.exit(report(new UserError(`cannot write the result: ${why}`)));
});

/** If an error advises loading a table again, adds what that would lose. */
async function withLosses(error: unknown, command: Command): Promise<unknown> {
  if (!(error instanceof UserError) || error.reloadedTable === undefined) return error;
  return (await import('../runtime/history/reload-losses.ts')).withReloadLosses(error, settingsOf(command));
}

try {
  const manifest = readFileSync(packagePath('package.json'), 'utf8');
  const load = (name: string) => import(`./commands/${name}.js`) as Promise<CommandModule>;
  const program = await createProgram(load, process.argv[2]);
  const { version } = JSON.parse(manifest) as { version: string };
  program.version(version, '-V, --version', 'print the version');
  const args = withHelpAsFlag(program, process.argv.slice(2));
  await program.parseAsync(args, { from: 'user' }).catch(async (error: unknown) => {
    throw await withLosses(error, program);
  });
} catch (error) {
  process.exitCode = report(error);
}
