/* eslint-disable @typescript-eslint/no-require-imports -- VS Code loads extensions as CommonJS. */
const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { workspace } = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');

let client;

/** The project's own version comes first, since it is the one that its CI checks with. */
function serverCommand() {
  const [command, ...args] = workspace.getConfiguration('eventfold').get('command', []);
  if (command) return { command, args: [...args, 'lsp'] };
  const local = (workspace.workspaceFolders ?? [])
    .map(({ uri }) => join(uri.fsPath, 'node_modules/eventfold/dist/src/cli/bin.cjs'))
    .find(existsSync);
  if (local) return { command: 'node', args: [local, 'lsp'] };
  // On Windows, npm installs a command as a batch file.
  return { command: 'eventfold', args: ['lsp'], options: { shell: process.platform === 'win32' } };
}

exports.activate = () => {
  client = new LanguageClient('eventfold', serverCommand(), {
    documentSelector: ['file', 'untitled'].map((scheme) => ({ scheme, language: 'eventfold' })),
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
