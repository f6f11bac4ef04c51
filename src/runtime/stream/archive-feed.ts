// Lets a table of a run read its sources' archives, and reports that as the run's own commits.
import { namedTopics } from '../../compiler/topics.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { catchUpWithArchives } from '../history/catch-up.ts';
import type { OpenTable } from '../pipeline/open-tables.ts';
import { writerSchemasOf } from '../pipeline/registry.ts';
import { addTally, type Tally } from '../pipeline/tally.ts';
import type { RunContext } from './context.ts';
import type { RetryOnOutage } from './storage-retry.ts';

/** Calls take turns, since several workers may find at once that the table has fallen behind. */
export function archiveFeed(
  open: OpenTable,
  catalog: Catalog,
  { options, kafka, monitor, signal, log, warn }: Omit<RunContext, 'tables' | 'erasures'>,
  retryOnOutage: RetryOnOutage,
): () => Promise<void> {
  const { name } = open.table;
  const onCommit = (tally: Tally): void => {
    const activity = monitor.table(name);
    activity.commits++;
    activity.committedAtMs = Date.now();
    activity.tally = addTally(activity.tally, tally);
    options.onCommit?.(name, tally);
  };
  const read = async (): Promise<void> => {
    await catchUpWithArchives(open, {
      ...{ catalog, kafka, signal, onCommit, log, warn },
      sources: options.plan.sources,
      schemas: writerSchemasOf({ ...options, warn, signal }, namedTopics(options.plan.sources)),
      acceptGaps: options.acceptGaps,
    });
    signal.throwIfAborted();
  };
  let lastTurn = Promise.resolve();
  return () => (lastTurn = lastTurn.then(() => retryOnOutage(read)));
}
