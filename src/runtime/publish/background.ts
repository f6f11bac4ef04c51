// Runs a publisher beside the loading for each table that has PUBLISH TO, or records left from it.
import { UserError } from '../../model/errors.ts';
import { registryClient } from '../../schemas/registry/client.ts';
import { parseAddress } from '../../sources/kafka/address.ts';
import { kafkaClient } from '../../sources/kafka/client.ts';
import { Cluster } from '../../sources/kafka/cluster.ts';
import { hasWaitingFiles } from '../../tables/outbox/queue.ts';
import type { OpenTable } from '../pipeline/open-tables.ts';
import { type RunOptions, DEFAULT_SESSION_TIMEOUT_MS } from '../stream/context.ts';
import type { Monitor } from '../stream/monitor.ts';
import { Publisher } from './publisher.ts';

/** How long a run that is told to stop may go on sending. */
const STOP_GRACE_MS = 5000;

export function requireRegistryToPublish({ plan, registry }: RunOptions): void {
  const table = plan.tables.find(({ publishTo }) => publishTo !== undefined);
  if (table && registry === undefined)
    throw new UserError(
      `table ${table.name} has PUBLISH TO, whose schema needs a registry`,
      'add --registry URL',
    );
}

/** Returns the function that ends the publishing: once the outboxes are empty, or else in a hurry. */
export function startPublishing(
  tables: OpenTable[],
  options: RunOptions,
  { monitor, warn }: { monitor: Monitor; warn: (message: string) => void },
): (isHurried: boolean) => Promise<void> {
  const {
    brokers,
    kafkaAccess,
    registry: url,
    registryAccess: access,
    sessionTimeoutMs: takeOverMs = DEFAULT_SESSION_TIMEOUT_MS,
    acceptResend = false,
    acceptGaps = false,
  } = options;
  const own = tables.filter(
    ({ store }) => store.publishTo !== undefined || hasWaitingFiles(store.pair.opened.main),
  );
  for (const { table } of url === undefined ? own : [])
    warn(`the records of ${table.name} wait in its outbox; add --registry URL to send them`);
  if (own.length === 0 || url === undefined) return () => Promise.resolve();
  const [ending, stopped] = [new AbortController(), new AbortController()];
  // Its own connections keep a topic that is slow to take records from delaying the fetches.
  const cluster = new Cluster(brokers.map(parseAddress), kafkaAccess);
  const kafka = kafkaClient({ brokers, warn, signal: ending.signal }, cluster);
  const registry = registryClient({ url, access, signal: stopped.signal, maxAttempts: 1 });
  const running = own.map(({ table, store }) => {
    const publisher = new Publisher(store.pair, {
      table,
      cluster,
      kafka,
      registry,
      takeOverMs,
      acceptResend,
      acceptGaps,
      warn,
    });
    monitor.unsentRecords.set(table.name, () => publisher.unsent);
    return publisher.run(ending.signal, stopped.signal);
  });
  const stop = (): void => {
    stopped.abort();
    cluster.close();
  };
  const hurry = (): void => void setTimeout(stop, STOP_GRACE_MS).unref();
  return async (isHurried) => {
    ending.abort();
    if (isHurried) hurry();
    else options.signal?.addEventListener('abort', hurry);
    await Promise.all(running);
    stop();
  };
}
