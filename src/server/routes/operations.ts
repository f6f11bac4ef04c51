// The routes that give what the `status` and `rejects` commands print.
import type { FastifyInstance } from 'fastify';
import { REJECT_REASONS } from '../../model/rejects.ts';
import { rejectedFrom } from '../../model/stored-columns.ts';
import type { RegistrySettings } from '../../runtime/pipeline/registry.ts';
import type { Status, StatusOptions } from '../../runtime/status/report.ts';
import { runTask, type ServerContext } from '../context.ts';
import { invalidRequest } from '../problems.ts';
import { countOption, onlyUrlOptions } from '../url-options.ts';
import { findTable, type TableRequest } from './tables.ts';

/** The brokers are needed for the lag, and the registry for decoding rejects. */
export type Upstream = Pick<StatusOptions, 'brokers' | 'kafkaAccess'> &
  Pick<RegistrySettings, 'registry' | 'registryAccess'>;

export const MAX_SAMPLES = 100;

export function addOperationRoutes(app: FastifyInstance, context: ServerContext, upstream: Upstream): void {
  const { warehouse, projectDir } = context;
  const { brokers, kafkaAccess, registry, registryAccess } = upstream;

  // Concurrent requests share one read of the status, which asks Kafka.
  let pendingStatus: Promise<Status> | undefined;
  app.get('/v1/status', async (_request, reply) => {
    const plan = await runTask(context, reply, 'validPlan', projectDir);
    const { readStatus } = await import('../../runtime/status/status.ts');
    return (pendingStatus ??= readStatus({ warehouse, plan, brokers, kafkaAccess }).finally(
      () => (pendingStatus = undefined),
    ));
  });

  app.get('/v1/tables/:name/rejects', async (request: TableRequest, reply) => {
    const { reason, type, samples: count } = onlyUrlOptions(request, ['reason', 'type', 'samples']);
    const samples = countOption('samples', count, MAX_SAMPLES);
    if (reason !== undefined && !REJECT_REASONS.some((each) => each === reason.toLowerCase())) {
      throw invalidRequest(`there is no reason ${reason}`, `choose one of ${REJECT_REASONS.join(', ')}`);
    }
    const { name, version } = await findTable(context, reply, request.params.name);
    const table = rejectedFrom(name) ?? name;
    if (version === undefined) return { table, total: 0, groups: [], warnings: [] };
    const filter = { tables: [table], reason, type, samples };
    return runTask(context, reply, 'rejects', { warehouse, registry, registryAccess, ...filter });
  });
}
