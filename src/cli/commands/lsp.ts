import { Option, type Command } from 'commander';
import { standInForSecrets } from '../../compiler/functions/support/secrets.ts';

const EXAMPLE = `
An editor starts it, and talks to it over standard input and output.
It finds each file's project by the mappings folder above the file.

Example:
  eventfold lsp   the command to give your editor for .map files`;

export function register(command: Command): void {
  command
    .description('run the language server for .map files')
    // Many editors pass these flags without being asked.
    .addOption(new Option('--stdio').hideHelp())
    .addOption(new Option('--clientProcessId <pid>').hideHelp())
    .addHelpText('after', EXAMPLE)
    .action(async () => {
      standInForSecrets();
      const { createConnection } = await import('vscode-languageserver/node');
      const { serve } = await import('../../authoring/editor/lsp/server.ts');
      serve(createConnection(process.stdin, process.stdout));
    });
}
