// The coordinator: finds partitions, deals them out to workers, and makes every commit, so that the
// workers of one process never race each other for a table.
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';
import { nearestName } from '../../model/names.ts';
import type { Plan, Source } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { registryAddress } from '../../schemas/registry/client.ts';
import { openTables, targetOf, type OpenTable } from '../open-tables.ts';
import type { SealedBatch } from '../pipeline.ts';
import { tablesOf } from '../selection.ts';
import { connectKafka, type KafkaClient, type Topic } from '../sources/kafka/client.ts';
import { streamKey } from '../sources/message.ts';
import { addTally, type Tally } from '../tally.ts';
import { commitBatch } from './committer.ts';
import type { Place } from './protocol.ts';
import { placesOf, readsTopic, storedPlaces, topicsOf } from './subscriptions.ts';
import { WorkerPool } from './worker-pool.ts';

const DISCOVERY_INTERVAL_MS = 5000;

export interface RunOptions {
  plan: Plan;
  warehouse: Warehouse;
  brokers: string[];
  registry?: string | undefined;
  /** One for each core by default, and never more than there are partitions. */
  workers?: number | undefined;
  commitIntervalMs?: number | undefined;
  /** Ends once everything that the topics held at the start is committed. */
  untilCaughtUp?: boolean | undefined;
  /** Commits what has been read, and ends. */
  signal?: AbortSignal | undefined;
  log?: ((message: string) => void) | undefined;
  onCommit?: ((table: string, tally: Tally) => void) | undefined;
}

function streamedSources(plan: Plan): Source[] {
  const sources = plan.sources.filter((source) => source.topics && tablesOf(plan, source).length > 0);
  if (sources.length === 0) {
    throw new UserError(
      'no table has a source with a topic',
      "add TOPIC 'name' to a SOURCE, or use ingest for files",
    );
  }
  return sources;
}

async function missingTopics(kafka: KafkaClient, sources: Source[], found: Topic[]): Promise<string[]> {
  const missing = sources.flatMap((source) => {
    const topics = source.topics!;
    if ('names' in topics) return topics.names.filter((name) => !found.some((topic) => topic.name === name));
    return found.some(({ name }) => readsTopic(source, name)) ? [] : [`matching ${topics.matching}`];
  });
  const others = missing.length > 0 ? (await kafka.topics()).map(({ name }) => name) : [];
  return missing.map((name) => {
    const near = nearestName(name, others);
    return `Kafka has no topic ${name}${near === undefined ? '' : ` (did you mean ${near}?)`}`;
  });
}

/** Streams the sources' topics into their tables. Returns what was committed, by table. */
export async function run(options: RunOptions): Promise<Map<string, Tally>> {
  const { plan, warehouse, brokers, registry, untilCaughtUp, log = () => {} } = options;
  const sources = streamedSources(plan);
  if (registry !== undefined) registryAddress(registry);

  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(options.signal ? [options.signal] : [])]);
  const warn = (message: string): void => log(`warning: ${message}`);
  const tallies = new Map<string, Tally>();
  const assigned = new Map<string, Place>();
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    if (error !== signal.reason) failures.push(error);
    stopping.abort();
  };

  async function commit(kafka: KafkaClient, tables: OpenTable[], batch: SealedBatch): Promise<Place[]> {
    const open = tables.find(({ table }) => table.name === batch.table)!;
    if ((await commitBatch(kafka, open, batch)) === 'committed') {
      tallies.set(batch.table, addTally(tallies.get(batch.table), batch.tally));
      options.onCommit?.(batch.table, batch.tally);
      return [];
    }
    warn(
      `another process has written to ${batch.table} from the same partitions; going on from where it got to`,
    );
    return storedPlaces(
      open.store,
      batch.stretches.map(({ stream }) => assigned.get(`${streamKey(stream)} ${batch.table}`)!),
    );
  }

  async function discover(
    kafka: KafkaClient,
    tables: OpenTable[],
    pool: WorkerPool,
    isFirst: boolean,
  ): Promise<void> {
    const topics = await topicsOf(kafka, sources);
    for (const missing of isFirst ? await missingTopics(kafka, sources, topics) : []) {
      if (untilCaughtUp) throw new UserError(missing, 'create it, or mend TOPIC or --brokers');
      warn(`${missing}; waiting for it`);
    }
    const fresh: Place[] = [];
    for (const table of tables) {
      for (const place of await placesOf(kafka, table, sources, topics, isFirst)) {
        const key = `${streamKey(place.stream)} ${place.table}`;
        if (!assigned.has(key)) fresh.push(place);
        assigned.set(key, place);
      }
    }
    const streams = [...new Map(fresh.map(({ stream }) => [streamKey(stream), stream])).values()];
    if (streams.length === 0) return;
    const ends = untilCaughtUp ? await kafka.offsets(streams, 'latest') : [];
    const until = new Map(streams.map((stream, i) => [streamKey(stream), ends[i]]));
    signal.throwIfAborted();
    log(
      `reading ${[...new Set(streams.map(({ name }) => name))].join(', ')}: ${streams.length} partition(s)`,
    );
    // A table that is past the end has not caught up: the log has lost its tail, which a fetch will say.
    const untilOf = ({ stream, offset }: Place): number | undefined => {
      const end = until.get(streamKey(stream));
      return end !== undefined && offset > end ? offset + 1 : end;
    };
    pool.assign(fresh.map((place) => ({ ...place, until: untilOf(place) })));
  }

  async function coordinate(kafka: KafkaClient): Promise<void> {
    const tables = await openTables(warehouse, [
      ...new Set(sources.flatMap((source) => tablesOf(plan, source))),
    ]);
    const commitIntervalMs = options.commitIntervalMs ?? 5000;
    const pool = new WorkerPool({
      setup: { sources, targets: tables.map(targetOf), brokers, registry, commitIntervalMs },
      size: options.workers ?? availableParallelism(),
      commit: async (batches) =>
        (await Promise.all(batches.map((batch) => commit(kafka, tables, batch)))).flat(),
      warn,
      fail,
    });
    signal.addEventListener('abort', () => pool.stop());
    try {
      await discover(kafka, tables, pool, true);
      while (!untilCaughtUp) {
        await sleep(DISCOVERY_INTERVAL_MS, undefined, { signal }).catch(() => signal.throwIfAborted());
        await discover(kafka, tables, pool, false);
      }
    } catch (error) {
      fail(error);
    }
    await pool.exited();
  }

  await connectKafka({ brokers, warn, signal })
    .then((kafka) => coordinate(kafka).finally(() => kafka.close()))
    .catch(fail);
  if (failures.length > 0) throw failures[0];
  return tallies;
}
