import { isIPv6, type AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { fastify, type FastifyInstance } from 'fastify';
import { codeOf, messageOf, UserError } from '../model/errors.ts';
import { warehouseOf } from '../model/warehouse.ts';
import { mebibytes, SERVER_LIMITS, WHOLE_RESULT, type ServerLimits } from '../query/limits.ts';
import { QueryPool, type Location } from '../query/pool.ts';
import { requireProject } from '../query/project.ts';
import { checkAccess, checkAccessOptions, type AccessOptions } from './access.ts';
import { RequestError, sendProblem } from './problems.ts';
import type { Engine } from './results.ts';
import { addRoutes, PROBES } from './routes.ts';

export interface ServerOptions extends Location, AccessOptions {
  /** 0 takes any free port. */
  port: number;
  limits?: Partial<ServerLimits>;
}

export interface Server {
  url: string;
  /** Gives running queries a few seconds, then cancels them. */
  close(): Promise<void>;
}

const CLOSE_GRACE_MS = 3000;
/** To send a whole request. */
const REQUEST_TIMEOUT_MS = 60_000;

export async function startServer(options: ServerOptions): Promise<Server> {
  checkAccessOptions(options);
  requireProject(options.projectDir);
  const { host, port } = options;
  const location = {
    projectDir: resolve(options.projectDir),
    warehouse: warehouseOf(options.projectDir, options.warehouse),
  };
  const limits = { ...SERVER_LIMITS, ...options.limits };
  const pool = new QueryPool(location, limits);
  const app = createApp(location, options, { pool, limits });

  async function close(): Promise<void> {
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
    throw listenError(error, host, port);
  }
  // Starts a process ahead of the first client. If that fails, the client's own query will say why.
  pool
    .run({ sql: 'SELECT 1', parameters: new Map(), encoding: 'json', ...WHOLE_RESULT }, () => {})
    .catch(() => {});
  const bound = app.server.address() as AddressInfo;
  return { url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound.port}`, close };
}

function createApp(location: Location, access: AccessOptions, engine: Engine): FastifyInstance {
  const { bodyBytes } = engine.limits;
  const app = fastify({
    bodyLimit: bodyBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { ignoreTrailingSlash: true },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, error),
  });
  // Bodies stay bytes, because JSON.parse would round a large parameter.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.addHook('onRequest', (request, reply, done) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    if (!PROBES.has(request.routeOptions.url ?? '')) checkAccess(request.headers, access);
    done();
  });
  app.setErrorHandler((error, _request, reply) => {
    const tooLarge = codeOf(error) === 'FST_ERR_CTP_BODY_TOO_LARGE';
    sendProblem(
      reply,
      tooLarge
        ? new RequestError(413, 'body-too-large', `the body is larger than ${mebibytes(bodyBytes)}`)
        : error,
    );
  });
  addRoutes(app, location, engine);
  return app;
}

function listenError(cause: unknown, host: string, port: number): UserError {
  switch (codeOf(cause)) {
    case 'EADDRINUSE':
      return new UserError(`port ${port} is in use`, 'stop what listens there, or give another --port', {
        cause,
      });
    case 'EACCES':
      return new UserError(`this user may not listen on port ${port}`, 'give a --port above 1023', { cause });
    default:
      return new UserError(
        `cannot listen on ${host}: ${messageOf(cause)}`,
        'give --host an address of this machine',
        { cause },
      );
  }
}
