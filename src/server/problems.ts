// Sends errors as RFC 9457 problem details.
import { STATUS_CODES } from 'node:http';
import type { FastifyReply } from 'fastify';
import { Unavailable } from '../iceberg/storage/storage.ts';
import { UserError } from '../model/errors.ts';
import { QueryError, type SqlPosition, type QueryErrorCode } from '../query/errors.ts';

/** A request that is refused before any query runs. */
export class RequestError extends UserError {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string, help?: string) {
    super(message, help);
    this.status = status;
    this.code = code;
  }
}

export function invalidRequest(message: string, help?: string): RequestError {
  return new RequestError(400, 'invalid-request', message, help);
}

const QUERY_STATUSES: Record<QueryErrorCode, number> = {
  'invalid-sql': 400,
  'not-allowed': 400,
  'unknown-table': 400,
  'unknown-symbol': 400,
  'invalid-parameter': 400,
  'invalid-saved-query': 400,
  'out-of-memory': 400,
  'result-too-large': 400,
  forbidden: 403,
  'unknown-query': 404,
  busy: 429,
  'unreadable-table': 500,
  'engine-failed': 500,
  cancelled: 503,
  unavailable: 503,
  timeout: 504,
};

interface Problem {
  status: number;
  code: string;
  detail: string;
  help?: string | undefined;
  position?: SqlPosition | undefined;
}

function problemOf(error: unknown): Problem {
  if (error instanceof UserError) {
    const text = { detail: error.message, help: error.help };
    if (error instanceof RequestError) return { status: error.status, code: error.code, ...text };
    if (error instanceof QueryError)
      return { status: QUERY_STATUSES[error.code], code: error.code, ...text, position: error.position };
    const code = error instanceof Unavailable ? 'unavailable' : 'unreadable-table';
    return { status: QUERY_STATUSES[code], code, ...text };
  }
  // Fastify's own errors, such as that for a malformed URL.
  if (error instanceof Error && 'statusCode' in error && Number(error.statusCode) < 500) {
    return { status: Number(error.statusCode), code: 'invalid-request', detail: error.message };
  }
  return { status: 500, code: 'internal', detail: 'the server failed; its log says why' };
}

export function sendProblem(reply: FastifyReply, error: unknown): void {
  const { status, ...rest } = problemOf(error);
  if (status === 500) console.error(error instanceof UserError ? `error: ${error.message}` : error);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429) reply.header('retry-after', '1');
  void reply
    .code(status)
    .type('application/problem+json')
    .send(`${JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, ...rest })}\n`);
}
