// Starts and stops the HTTP server and its pool of query processes.
import { isIPv6, type AddressInfo } from 'node:net';
import { codeOf, messageOf, UserError } from '../model/errors.ts';
import { SERVER_LIMITS, WHOLE_RESULT, type ServerLimits } from '../query/limits.ts';
import { QueryPool } from '../query/pool.ts';
import type { ProjectLocation } from '../query/protocol.ts';
import { locationOf } from '../query/query.ts';
import { checkAccessOptions, type AccessOptions, hasToken, isLoopback } from './access.ts';
import { createApp, type RunProbes } from './app.ts';
import { ServerMetrics } from './metrics.ts';
import type { PostgresServer } from './postgres/server.ts';
import type { Upstream } from './routes/operations.ts';
import { UnsentReplies } from './unsent-replies.ts';

export interface ServerOptions extends ProjectLocation, AccessOptions, RunProbes, Upstream {
  /** Port 0 means any free port. */
  port: number;
  pgPort?: number | undefined;
  limits?: Partial<ServerLimits>;
}

export interface Server {
  url: string;
  postgresUrl?: string | undefined;
  /** Gives running queries a few seconds, then cancels them. */
  close(): Promise<void>;
}

const CLOSE_GRACE_MS = 3000;

export async function startServer(options: ServerOptions): Promise<Server> {
  checkAccessOptions(options);
  const { host, port, pgPort } = options;
  if (pgPort !== undefined && !hasToken(options) && !isLoopback(host))
    throw new UserError(
      `on ${host}, the Postgres protocol needs a password`,
      'give --token or --reader-token',
    );
  const location = locationOf(options);
  const limits = { ...SERVER_LIMITS, ...options.limits };
  const pool = new QueryPool(location, limits);
  const metrics = new ServerMetrics(pool);
  const unsent = new UnsentReplies(limits, metrics.brokenStreams);
  const app = createApp({ ...location, pool, limits, metrics, unsent }, options);
  let postgres: PostgresServer | undefined;

  async function close(): Promise<void> {
    postgres?.close();
    const deadline = setTimeout(
      () => void pool.close().then(() => app.server.closeAllConnections()),
      CLOSE_GRACE_MS,
    );
    await app.close();
    clearTimeout(deadline);
    await pool.close();
  }

  try {
    await app.listen({ host, port });
  } catch (error) {
    await close();
    throw listenError(error, host, port, '--port');
  }
  try {
    if (pgPort !== undefined)
      postgres = await (
        await import('./postgres/server.ts')
      ).startPostgres({ pool, limits, access: options }, pgPort);
  } catch (error) {
    await close();
    throw listenError(error, host, pgPort!, '--pg-port');
  }
  // Starts a process ahead of the first client. If that fails, the client's own query will say why.
  pool
    .run(
      { sql: 'SELECT 1', parameters: new Map(), encoding: 'json', mayShare: true, ...WHOLE_RESULT },
      () => {},
    )
    .catch(() => {});
  const bound = app.server.address() as AddressInfo;
  const name = isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${name}:${bound.port}`,
    postgresUrl: postgres && `postgresql://${name}:${postgres.port}/eventfold`,
    close,
  };
}

function listenError(cause: unknown, host: string, port: number, flag: string): UserError {
  const failure = (message: string, help: string): UserError => new UserError(message, help, { cause });
  if (codeOf(cause) === 'EADDRINUSE')
    return failure(`port ${port} is in use`, `stop what listens there, or give another ${flag}`);
  if (codeOf(cause) === 'EACCES')
    return failure(`this user may not listen on port ${port}`, `give a ${flag} above 1023`);
  return failure(`cannot listen on ${host}: ${messageOf(cause)}`, 'give --host an address of this machine');
}
