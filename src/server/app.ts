// Builds the Fastify application: its hooks, its error handling and all of its routes.
import cors from '@fastify/cors';
import { fastify, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { Registry } from 'prom-client';
import { codeOf, messageOf } from '../model/errors.ts';
import { mebibytes } from '../query/limits.ts';
import { listTables } from '../tables/read.ts';
import { checkAccess, type AccessOptions, FOR_READERS, hasToken } from './access.ts';
import type { ServerContext } from './context.ts';
import { openApiDocument } from './openapi/document.ts';
import { RequestError, sendProblem } from './problems.ts';
import { addOperationRoutes, type Upstream } from './routes/operations.ts';
import { addPlaygroundRoutes } from './routes/playground.ts';
import { addProbeRoutes } from './routes/probes.ts';
import { addQueryRoutes, describeSavedQueries } from './routes/queries.ts';
import { addTableRoutes } from './routes/tables.ts';
import { addWorkbenchRoutes } from './routes/workbench.ts';
import { SMALL_BODY_BYTES, spooled } from './unsent-replies.ts';

/** How long a client may take to send a whole request. */
const REQUEST_TIMEOUT_MS = 60_000;
/** The longest table name, with every byte percent-encoded. */
const MAX_NAME_CHARACTERS = 3 * 255;

/** What a `run` in the same process adds to the server's probes. */
export interface RunProbes {
  /** Served at /metrics after the server's own. */
  metrics?: Registry | undefined;
  /** Returns the reason when the run is not ready. */
  ready?: (() => string | undefined) | undefined;
}

export function createApp(
  context: ServerContext,
  options: AccessOptions & RunProbes & Upstream,
): FastifyInstance {
  const { bodyBytes } = context.limits;
  const app = fastify({
    bodyLimit: bodyBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: MAX_NAME_CHARACTERS },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, error),
  });
  if (options.cors?.length) {
    const origin = options.cors.includes('*') ? '*' : options.cors;
    app.register(cors, {
      origin,
      methods: ['GET', 'POST'],
      exposedHeaders: ['retry-after'],
      maxAge: 600,
      strictPreflight: false,
    });
  }
  // Bodies stay bytes, because JSON.parse would round a large parameter.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.decorateRequest('isReader', false);
  app.addHook('onRequest', (request, reply, done) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const { access } = request.routeOptions.config;
    // A route that does not exist is no secret.
    if (access !== 'anyone')
      request.isReader = checkAccess(request.headers, options, request.is404 ? 'reader' : access);
    done();
  });
  app.addHook('onSend', (_request, reply, payload, done) => {
    if (typeof payload !== 'string' || payload.length <= SMALL_BODY_BYTES) return done(null, payload);
    spooled(payload, reply, context.unsent).then((body) => done(null, body), done);
  });
  app.addHook('onResponse', (request, reply, done) => {
    const labels = { route: request.routeOptions.url ?? 'unknown', status: reply.statusCode };
    context.metrics.requests.observe(labels, reply.elapsedTime / 1000);
    done();
  });
  app.setErrorHandler((error, _request, reply) => {
    if (codeOf(error) !== 'FST_ERR_CTP_BODY_TOO_LARGE') return sendProblem(reply, error);
    const message = `the body is larger than ${mebibytes(bodyBytes)}`;
    sendProblem(reply, new RequestError(413, 'body-too-large', message));
  });
  app.setNotFoundHandler((request, reply) => refuseRoute(app, request, reply));

  addQueryRoutes(app, context);
  addTableRoutes(app, context);
  addOperationRoutes(app, context, options);
  addPlaygroundRoutes(app, context, options);
  addWorkbenchRoutes(app);
  addProbeRoutes(app, {
    metrics: Registry.merge([context.metrics.registry, ...(options.metrics ? [options.metrics] : [])]),
    whyNotReady: () => options.ready?.() ?? whyUnreadable(context),
    success: (status) => ({ status }),
  });
  app.get('/openapi.json', FOR_READERS, () =>
    openApiDocument(describeSavedQueries(context.projectDir), hasToken(options)),
  );
  return app;
}

/** The cause goes to the log and not into the reply, because anyone can call /readyz. */
async function whyUnreadable({ warehouse }: ServerContext): Promise<string | undefined> {
  try {
    await listTables(warehouse, {}, () => false);
    return undefined;
  } catch (error) {
    console.error(`not ready: ${messageOf(error)}`);
    return 'the warehouse cannot be read';
  }
}

function refuseRoute(app: FastifyInstance, request: FastifyRequest, reply: FastifyReply): never {
  const path = request.url.replace(/\?.*/, '');
  const allowed = (['GET', 'POST'] as const).find((method) => app.findRoute({ method, url: path }));
  if (!allowed) {
    const help = 'GET /openapi.json lists the routes';
    throw new RequestError(404, 'unknown-route', `there is nothing at ${path}`, help);
  }
  reply.header('allow', allowed);
  throw new RequestError(405, 'wrong-method', `${path} takes ${allowed}, not ${request.method}`);
}
