import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { FastifyReply } from 'fastify';
import type { ServerLimits } from '../query/limits.ts';
import type { Location, QueryPool } from '../query/pool.ts';
import type { Metrics } from './metrics.ts';
import type * as tasks from './tasks/index.ts';

/** What the routes share. */
export interface Context extends Location {
  pool: QueryPool;
  limits: ServerLimits;
  metrics: Metrics;
}

/** Aborted when the client leaves. */
export function departureOf(reply: FastifyReply): AbortSignal {
  const departure = new AbortController();
  reply.raw.on('close', () => departure.abort());
  if (reply.request.socket.destroyed) departure.abort();
  return departure.signal;
}

type Tasks = typeof tasks;

/** Runs a task in a query's process and under its limits, so that the server's thread stays free. */
export function perform<Name extends keyof Tasks>(
  { pool }: Context,
  reply: FastifyReply,
  name: Name,
  input: Parameters<Tasks[Name]>[0],
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  const module = pathToFileURL(createRequire(import.meta.url).resolve('#server-tasks')).href;
  return pool.perform({ module, name, input }, departureOf(reply)) as Promise<
    Awaited<ReturnType<Tasks[Name]>>
  >;
}
