import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { messageOf } from '../model/errors.ts';
import { QueryError } from '../query/errors.ts';
import type { Location } from '../query/pool.ts';
import {
  findSavedQuery,
  readSavedQuery,
  savedQueryFiles,
  withArguments,
  type SavedQueryFile,
} from '../query/saved.ts';
import { listTables } from '../warehouse/read.ts';
import { RequestError } from './problems.ts';
import { statementFrom } from './query-body.ts';
import { chooseFormat, sendResult, type Engine, type FormatName } from './results.ts';

/** These tell nothing of the tables, and whatever probes them seldom has a token. */
export const PROBES = new Set(['/healthz', '/readyz']);

const INDEX = {
  name: 'eventfold',
  routes: {
    'POST /v1/query': 'Runs SQL: {"sql": …, "params": …}, or plain text. Try SHOW TABLES.',
    'GET /v1/queries': 'Lists the saved queries.',
    'GET /v1/queries/NAME?param=value': 'Runs a saved query.',
    'GET /healthz': 'The server is up.',
    'GET /readyz': 'The warehouse can be read.',
  },
  formats: 'Results are JSON. For the others add ?_format=csv or ?_format=ndjson.',
};

export function addRoutes(app: FastifyInstance, { projectDir, warehouse }: Location, engine: Engine): void {
  app.get('/', () => INDEX);

  app.get('/healthz', () => ({ status: 'ok' }));

  app.get('/readyz', async () => {
    await listTables(warehouse).catch((error: unknown) => {
      console.error(`not ready: ${messageOf(error)}`);
      throw new RequestError(503, 'not-ready', 'the warehouse cannot be read');
    });
    return { status: 'ready' };
  });

  app.post<{ Body: Buffer | undefined }>('/v1/query', (request, reply) => {
    const { format, others } = urlOptions(request);
    if (others[0]) {
      const message = `this route takes no ${others[0][0]} in its URL`;
      throw new RequestError(400, 'invalid-request', message, 'put parameters in the body, under "params"');
    }
    return sendResult(reply, engine, statementFrom(request.body, request.headers['content-type']), format);
  });

  app.get('/v1/queries', () => ({
    queries: savedQueryFiles(projectDir).map((found) => describe(projectDir, found)),
  }));

  app.get<{ Params: { '*': string } }>('/v1/queries/*', (request, reply) => {
    const saved = readSavedQuery(projectDir, findSavedQuery(projectDir, request.params['*']));
    const { format, others } = urlOptions(request);
    return sendResult(reply, engine, withArguments(saved, others), format);
  });

  app.setNotFoundHandler((request, reply) => refuseRoute(app, request, reply));
}

function urlOptions(request: FastifyRequest): { format: FormatName; others: [string, string][] } {
  const options = new URLSearchParams(/\?.*/.exec(request.url)?.[0]);
  const format = chooseFormat(options.get('_format'), request.headers.accept);
  return { format, others: [...options].filter(([name]) => name !== '_format') };
}

/** A broken file is listed with its error. */
function describe(projectDir: string, found: SavedQueryFile): object {
  const { name } = found;
  const url = `/v1/queries/${name.split('/').map(encodeURIComponent).join('/')}`;
  try {
    const { description, parameters, sql } = readSavedQuery(projectDir, found);
    const params = parameters.map((parameter) => ({
      name: parameter.name,
      type: parameter.type,
      required: parameter.fallback === undefined,
      default: parameter.fallback,
      description: parameter.description,
    }));
    return { name, url, description, params, sql };
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return { name, url, error: error.message };
  }
}

function refuseRoute(app: FastifyInstance, request: FastifyRequest, reply: FastifyReply): never {
  const path = request.url.replace(/\?.*/, '');
  const allowed = (['GET', 'POST'] as const).find((method) => app.findRoute({ method, url: path }));
  if (!allowed)
    throw new RequestError(404, 'unknown-route', `there is nothing at ${path}`, 'GET / lists the routes');
  reply.header('allow', allowed);
  throw new RequestError(405, 'wrong-method', `${path} takes ${allowed}, not ${request.method}`);
}
