import type { Command } from 'commander';
import { MIB, SERVER_LIMITS } from '../query/limits.ts';
import type { ServerOptions } from '../server/server.ts';
import { duration, nameList, setting, settingsOf, wholeNumber } from './settings.ts';

/** Adds the flags of the commands that serve queries. */
export function addServeOptions(command: Command): void {
  const { timeoutMs, memoryBytes, processes } = SERVER_LIMITS;
  for (const option of [
    setting('--host <address>', 'where to listen; any but loopback needs --token or --no-auth').default(
      '127.0.0.1',
    ),
    setting('--port <number>', 'the HTTP port; 0 takes a free one')
      .argParser(wholeNumber(0, 65_535))
      .default(8080),
    setting(
      '--pg-port <number>',
      'also speak the Postgres protocol on this port; 0 takes a free one',
    ).argParser(wholeNumber(0, 65_535)),
    setting('--token <secret>', 'the bearer token, or Postgres password, that clients must send'),
    setting(
      '--reader-token <secret>',
      'a token for tables, views and saved queries, without rejects or mappings',
    ),
    setting('--no-auth', 'let anyone who can reach --host read the tables'),
    setting(
      '--cors <origins>',
      'sites whose pages may call the API, as https://a.example,https://b.example',
    ).argParser(nameList),
    setting('--query-timeout <time>', 'the longest that a query may run')
      .argParser(duration('1s', '24h'))
      .default(timeoutMs, `${timeoutMs / 1000}s`),
    setting('--query-memory <MiB>', 'the most memory that a query may use')
      .argParser(wholeNumber(512, 16 * MIB))
      .default(memoryBytes / MIB),
    setting('--query-processes <number>', 'how many queries run at once')
      .argParser(wholeNumber(1, 256))
      .default(processes),
  ]) {
    command.addOption(option.helpGroup('Serving:'));
  }
}

/** Builds the options of `startServer` from a command that has those flags. */
export function serveOptionsOf(command: Command): ServerOptions {
  const given = command.opts<{
    host: string;
    port: number;
    pgPort?: number;
    token?: string;
    readerToken?: string;
    auth: boolean;
    cors?: string[];
    queryTimeout: number;
    queryMemory: number;
    queryProcesses: number;
  }>();
  return {
    ...settingsOf(command),
    host: given.host,
    port: given.port,
    pgPort: given.pgPort,
    token: given.token,
    readerToken: given.readerToken,
    noAuth: !given.auth,
    cors: given.cors?.map((origin) => origin.toLowerCase().replace(/\/$/, '')),
    limits: {
      timeoutMs: given.queryTimeout,
      memoryBytes: given.queryMemory * MIB,
      processes: given.queryProcesses,
    },
  };
}
