import { once } from 'node:events';
import type { Command } from 'commander';
import { addServeOptions, serveOptionsOf } from '../serve-options.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
Examples:
  eventfold serve --port 8080
  curl localhost:8080/v1/query -d 'SHOW TABLES'`;

export function register(command: Command): void {
  addServeOptions(command);
  command
    .description('answer SQL and saved queries over HTTP and the Postgres protocol')
    .addHelpText('after', EXAMPLE);
  command.action(async () => {
    const stopped = once(stopSignal(), 'abort');
    const { startServer } = await import('../../server/server.ts');
    const server = await startServer(serveOptionsOf(command));
    console.error(`listening on ${server.url}`);
    if (server.postgresUrl) console.error(`and on ${server.postgresUrl}`);
    await stopped;
    await server.close();
  });
}
