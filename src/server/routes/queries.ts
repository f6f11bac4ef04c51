// The routes that run SQL, and that list and run saved queries.
import type { FastifyInstance } from 'fastify';
import { QueryError } from '../../query/errors.ts';
import { findSavedQuery, readSavedQuery, savedQueryFiles, withArguments } from '../../query/saved.ts';
import { FOR_READERS } from '../access.ts';
import { disconnectSignal, TASK_GRACE_MS, type ServerContext } from '../context.ts';
import { invalidRequest } from '../problems.ts';
import { statementFrom } from '../query-body.ts';
import { chooseFormat, sendResult } from '../results.ts';
import { countOption, onlyUrlOptions, urlOptions } from '../url-options.ts';

export interface SavedQueryDescription {
  name: string;
  url: string;
  description?: string;
  params?: { name: string; type: string; required: boolean; default?: string | null; description?: string }[];
  sql?: string;
  error?: string;
}

export function addQueryRoutes(app: FastifyInstance, context: ServerContext): void {
  const { projectDir } = context;

  app.post<{ Body: Buffer | undefined }>('/v1/query', FOR_READERS, (request, reply) => {
    const help = 'put parameters in the body, under "params"';
    const options = onlyUrlOptions(request, ['_format', '_limit'], help);
    const statement = statementFrom(request.body, request.headers['content-type']);
    const format = chooseFormat(options._format, request.headers.accept);
    return sendResult(reply, context, statement, format, documentLimit(options._limit, format));
  });

  app.get('/v1/queries', FOR_READERS, () => ({ queries: describeSavedQueries(projectDir) }));

  app.get('/v1/views', FOR_READERS, async ({ isReader }, reply) => {
    const relations = await context.pool.listRelations(isReader, disconnectSignal(reply, TASK_GRACE_MS));
    return {
      views: relations
        .filter(({ isView }) => isView)
        .map(({ name, comment, columns }) => ({ name, comment, columns })),
    };
  });

  app.get<{ Params: { '*': string } }>('/v1/queries/*', FOR_READERS, (request, reply) => {
    const saved = readSavedQuery(projectDir, findSavedQuery(projectDir, request.params['*']));
    const { options, others } = urlOptions(request, '_format', '_limit');
    const format = chooseFormat(options._format, request.headers.accept);
    const statement = withArguments(saved, others);
    return sendResult(reply, context, statement, format, documentLimit(options._limit, format));
  });
}

function documentLimit(text: string | undefined, format: string): number | undefined {
  if (text === undefined || format === 'json') return countOption('_limit', text);
  throw invalidRequest(`${format} cannot say that _limit cut it short`, 'put LIMIT in the SQL');
}

/** A broken file is listed with its error. */
export function describeSavedQueries(projectDir: string): SavedQueryDescription[] {
  return savedQueryFiles(projectDir).map((found) => {
    const { name } = found;
    const url = `/v1/queries/${name.split('/').map(encodeURIComponent).join('/')}`;
    try {
      const { description, parameters, sql } = readSavedQuery(projectDir, found);
      const params = parameters.map(({ name, type, defaultValue, description }) => {
        return { name, type, required: defaultValue === undefined, default: defaultValue, description };
      });
      return { name, url, description, params, sql };
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      return { name, url, error: error.message };
    }
  });
}
