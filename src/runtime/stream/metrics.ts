// A run's Prometheus metrics. They are read from its monitor when scraped, so loading pays nothing for them.
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { REJECT_REASONS } from '../../model/rejects.ts';
import { rejectedCount } from '../pipeline/tally.ts';
import { type Monitor, PEERS, type TableActivity } from './monitor.ts';
import type { TablePosition } from './worker-protocol.ts';

type Sample = [labels: Record<string, string | number>, value: number | undefined];
type Measure<T> = (subject: T) => number | undefined;

function outcomes([table, { tally }]: [string, TableActivity]): Sample[] {
  const { mapped, ignored, tombstones, duplicates = 0, erased = 0, expired = 0 } = tally.counts;
  const rejected = rejectedCount(tally.counts);
  const counts = { mapped, rejected, ignored, tombstone: tombstones, duplicate: duplicates, erased, expired };
  return Object.entries(counts).map(([outcome, count]) => [{ table, outcome }, count]);
}

export function runMetrics(monitor: Monitor): Registry {
  const registry = new Registry();
  const metric = (name: string, help: string, labelNames: string[], samples: () => Sample[]): void => {
    const options = {
      name: `eventfold_${name}`,
      help,
      labelNames,
      registers: [],
      collect(): void {
        made.reset();
        for (const [labels, value] of samples()) if (value !== undefined) made.inc(labels, value);
      },
    };
    const made: Counter | Gauge = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    registry.registerMetric(made);
  };
  const byTable = (name: string, help: string, valueOf: Measure<TableActivity>): void =>
    metric(name, help, ['table'], () =>
      [...monitor.tables].map(([table, activity]) => [{ table }, valueOf(activity)]),
    );
  const byPartition = (name: string, help: string, valueOf: Measure<TablePosition>): void =>
    metric(name, help, ['table', 'topic', 'partition'], () =>
      [...monitor.assigned.values()].map((position) => [
        { table: position.table, topic: position.stream.name, partition: position.stream.partition },
        valueOf(position),
      ]),
    );

  metric('events_total', 'Messages committed, by what became of them', ['table', 'outcome'], () =>
    [...monitor.tables].flatMap(outcomes),
  );
  metric('rejects_total', 'Rejects committed', ['table', 'reason'], () =>
    [...monitor.tables].flatMap(([table, { tally }]) =>
      REJECT_REASONS.map((reason): Sample => [{ table, reason }, tally.counts.rejected[reason] ?? 0]),
    ),
  );
  byTable('rows_total', 'Rows committed', ({ tally }) => tally.counts.rows);
  metric('skipped_rows_total', 'Rows left out of messages that have others', ['table', 'outcome'], () =>
    [...monitor.tables].flatMap(([table, { tally }]): Sample[] => [
      [{ table, outcome: 'duplicate' }, tally.counts.duplicateRows ?? 0],
      [{ table, outcome: 'expired' }, tally.counts.expiredRows ?? 0],
    ]),
  );
  metric(
    'stopped_column_events',
    'Events in a row that have left a column NULL, which their type used to fill',
    ['table', 'source', 'type', 'column', 'new_field'],
    () =>
      [...monitor.stoppedColumns].flatMap(([table, find]) =>
        find().map(({ source, type, column, newField, events }): Sample => [
          { table, source, type, column, new_field: newField ?? '' },
          events,
        ]),
      ),
  );
  metric('unsent_records', 'Committed rows that wait in the outbox to be published', ['table'], () =>
    [...monitor.unsentRecords].map(([table, count]): Sample => [{ table }, count()]),
  );
  byTable('commits_total', 'Batches committed', ({ commits }) => commits);
  byTable('commit_seconds_total', 'Time spent on those commits', ({ commitSeconds }) => commitSeconds);
  byTable('fenced_total', 'Batches dropped because another process was first', ({ fenced }) => fenced);
  byTable(
    'last_commit_timestamp_seconds',
    'When this process last committed',
    ({ committedAtMs }) => committedAtMs && committedAtMs / 1000,
  );
  byPartition(
    'committed_offset',
    "The table's next offset, in this process's partitions",
    ({ offset }) => offset,
  );
  byPartition('lag_offsets', "Offsets not yet committed, in this process's partitions", (position) =>
    monitor.lag(position),
  );
  metric('read_offsets_total', 'Offsets read, committed or not', [], () => [[{}, monitor.offsetsRead]]);
  metric('rebalances_total', 'Shares that the group has given this process', [], () => [
    [{}, monitor.rebalances],
  ]);
  metric('waiting_seconds', 'The age of the oldest unanswered call', ['peer'], () =>
    PEERS.map((peer) => [{ peer }, monitor.waitingMs(peer) / 1000]),
  );
  return registry;
}

export function withProcessMetrics(registry: Registry): Registry {
  collectDefaultMetrics({ register: registry });
  return registry;
}
