// Starts a run: connects to Kafka, checks it against the tables, opens the tables, and hands them to the coordinator.
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { registryAddress } from '../../schemas/registry/requests.ts';
import { connectKafka, type KafkaClient, type KafkaOptions } from '../../sources/kafka/client.ts';
import { Unreachable } from '../../sources/kafka/failures.ts';
import { Backoff, Outage } from '../../sources/kafka/retry.ts';
import type { ErasureList } from '../../tables/erasure/list.ts';
import { startMaintenance } from '../../tables/maintenance/background.ts';
import { Presence } from '../../tables/presence.ts';
import { partitionsOf } from '../../tables/progress.ts';
import { inspectTables, openInspected, targetOf } from '../pipeline/open-tables.ts';
import { withTheirArchives } from '../pipeline/table-topics.ts';
import type { Tally } from '../pipeline/tally.ts';
import { requireRegistryToPublish, startPublishing } from '../publish/background.ts';
import { withReloadLosses } from '../history/reload-losses.ts';
import { archiveFeed } from './archive-feed.ts';
import { defaultGroupOf, lagGroupOf } from './consumer-group.ts';
import { DEFAULT_COMMIT_INTERVAL_MS, type RunOptions, DEFAULT_SESSION_TIMEOUT_MS } from './context.ts';
import { coordinate } from './coordinator.ts';
import { stoppedColumnsOf } from '../status/stopped-columns.ts';
import { Monitor } from './monitor.ts';
import { checkKafka, streamedSources, streamedTables } from './startup-checks.ts';
import { storageRetrier, retryingStore, type RetryOnOutage } from './storage-retry.ts';

/**
 * No answer is more likely a wrong address than an outage, so it is retried only if the tables have been loaded before.
 */
async function connect(options: RunOptions, kafka: KafkaOptions, backoff: Backoff): Promise<KafkaClient> {
  const hasRunBefore = async (): Promise<boolean> => {
    const catalog = openCatalog(options.warehouse);
    const stored = await Promise.all(streamedTables(options.plan).map(({ name }) => catalog.load(name)));
    return stored.some((table) => table && partitionsOf(table).length > 0);
  };
  return backoff.retry(() =>
    connectKafka(kafka).catch(async (error: unknown) => {
      const waits =
        error instanceof Unreachable && !options.untilCaughtUp && (await hasRunBefore().catch(() => true));
      throw waits ? new Outage(`${error.message}; ${error.help}`) : error;
    }),
  );
}

/** Streams the sources' topics into their tables. Returns what was committed, by table. */
export async function run(given: RunOptions): Promise<Map<string, Tally>> {
  const options = { ...given, acceptMoved: withTheirArchives(given.acceptMoved, given.plan) };
  const { plan, warehouse, brokers, kafkaAccess, registry } = options;
  const { log = () => {}, monitor = new Monitor() } = options;
  const { warn = (message) => log(`warning: ${message}`) } = options;
  const sources = streamedSources(plan);
  if (registry !== undefined) registryAddress(registry);
  requireRegistryToPublish(options);

  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(options.signal ? [options.signal] : [])]);
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    if (error !== signal.reason) failures.push(error);
    stopping.abort();
  };
  const backoff = new Backoff(warn, signal);
  const retryOnOutage = storageRetrier(backoff, monitor, warn);
  // With --until-caught-up, fail at once if storage cannot be reached at the start.
  const atStart: RetryOnOutage = options.untilCaughtUp ? (call) => call() : retryOnOutage;

  async function load(kafka: KafkaClient): Promise<void> {
    const context = { options, kafka, sources, monitor, signal, log, warn, fail };
    const { inspected, firstTopics } = await checkKafka(context, () =>
      atStart(() => inspectTables(warehouse, streamedTables(plan), plan.sources, options.acceptMoved)),
    );
    const opened = await atStart(() => openInspected(inspected, log, plan.sources));
    const tables = await Promise.all(
      opened.map(async ({ table, store }) => ({
        table,
        store: retryingStore(store, retryOnOutage),
        readArchives: archiveFeed({ table, store }, inspected.catalog, context, retryOnOutage),
        lagGroup: await lagGroupOf(store.pair.opened.main, options.group),
      })),
    );
    const groupId = options.group ?? (await defaultGroupOf(warehouse));
    for (const { table, store } of opened) {
      monitor.table(table.name);
      monitor.stoppedColumns.set(table.name, () => stoppedColumnsOf(store.pair.lastSeenMain, plan));
      if (table.archives !== undefined) monitor.archives.add(table.name);
    }
    const maintenance = startMaintenance(options.maintenance === false ? [] : opened, { warn, log });
    options.signal?.addEventListener('abort', () => void maintenance.stop());
    const maxRejectsDelayMs = 2 * (options.commitIntervalMs ?? DEFAULT_COMMIT_INTERVAL_MS);
    const flushes = opened.map(({ store }) => store.deferRejects(maxRejectsDelayMs));
    for (const { store } of opened) store.warnOfSmallFiles(warn);
    const targets = opened.map(targetOf);
    const presence = new Presence(opened.map(({ store }) => store.pair.opened.main));
    const group = { groupId, presence, sessionMs: options.sessionTimeoutMs ?? DEFAULT_SESSION_TIMEOUT_MS };
    const finish = (): void => stopping.abort();
    const erasures = (): ErasureList =>
      opened.map(({ store }) => store.pair.erasures).reduce((a, b) => (b.version > a.version ? b : a));
    const endPublishing = startPublishing(opened, options, { monitor, warn });
    await coordinate({ ...context, tables, erasures }, { firstTopics, targets, group, finish }).catch(fail);
    await endPublishing(failures.length > 0 || options.signal?.aborted === true);
    if (failures.length === 0) await Promise.all(flushes.map((flush) => flush()));
    await (failures.length > 0 || options.signal?.aborted ? maintenance.stop() : maintenance.finish());
  }

  await connect(options, { brokers, kafkaAccess, warn, signal }, backoff)
    .finally(monitor.calling('kafka'))
    .then((kafka) => load(kafka).finally(() => kafka.close()))
    .catch(fail);
  if (failures.length > 0) throw await withReloadLosses(failures[0], options);
  return new Map(
    [...monitor.tables].flatMap(([name, { commits, tally }]) =>
      commits > 0 && !monitor.archives.has(name) ? [[name, tally]] : [],
    ),
  );
}
