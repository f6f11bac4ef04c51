import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { FastifyReply } from 'fastify';
import type { ServerLimits } from '../query/limits.ts';
import type { QueryPool } from '../query/pool.ts';
import type { ProjectLocation } from '../query/protocol.ts';
import type { ServerMetrics } from './metrics.ts';
import type * as tasks from './tasks/index.ts';
import type { UnsentReplies } from './unsent-replies.ts';

/** What the routes share. */
export interface ServerContext extends ProjectLocation {
  pool: QueryPool;
  limits: ServerLimits;
  metrics: ServerMetrics;
  unsent: UnsentReplies;
}

/**
 * How long a task may go on after its client has left. The playground abandons a request at each keystroke, and
 * killing its task would cost a new process each time.
 */
export const TASK_GRACE_MS = 5000;

/** A signal that is aborted when the client disconnects. */
export function disconnectSignal(reply: FastifyReply, graceMs = 0): AbortSignal {
  const disconnect = new AbortController();
  const abort = (): void => disconnect.abort();
  reply.raw.on('close', () => (graceMs > 0 ? void setTimeout(abort, graceMs).unref() : abort()));
  if (reply.request.socket.destroyed) disconnect.abort();
  return disconnect.signal;
}

type Tasks = typeof tasks;
type TaskResult<Name extends keyof Tasks> = Promise<Awaited<ReturnType<Tasks[Name]>>>;

/** Runs a task in a query's process and under its limits, so that the server's thread stays free. */
export function runTask<Name extends keyof Tasks>(
  { pool }: ServerContext,
  reply: FastifyReply,
  name: Name,
  input: Parameters<Tasks[Name]>[0],
): TaskResult<Name> {
  const module = pathToFileURL(createRequire(import.meta.url).resolve('#server-tasks')).href;
  return pool.runTask({ module, name, input }, disconnectSignal(reply, TASK_GRACE_MS)) as TaskResult<Name>;
}
