// Reads each table's status from the warehouse and, where brokers are given, from Kafka. Nothing is written.
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { readNewest, type IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import { sum } from '../../base/collections.ts';
import { outboxOf, sentTo, unsentIn } from '../../tables/outbox/queue.ts';
import { lagGroupOf } from '../stream/consumer-group.ts';
import { eventCounts } from '../pipeline/count-report.ts';
import { ruleStatusOf } from '../rebuild/rule-status.ts';
import { keepersOf } from '../../tables/erasure/remains.ts';
import { archivedSource, isOnFlink, PROPERTY } from '../../tables/format.ts';
import { allFiles, readSegments } from '../../tables/ingested-files.ts';
import { partitionsOf, totalCounts } from '../../tables/progress.ts';
import { rollbackOf } from '../../tables/rollback.ts';
import { listTables, readTable, type TableSnapshot } from '../../tables/read.ts';
import { remainingRows } from '../../tables/snapshot-files.ts';
import { lastCounted, loadedAtMs, offsetsIn } from '../../tables/snapshot-summary.ts';
import type { Status, StatusOptions, TableStatus } from './report.ts';
import { historyOf } from '../../iceberg/spec/metadata.ts';
import { stillUndeclared } from './still-undeclared.ts';
import { stoppedColumnsOf } from './stopped-columns.ts';

const RATE_WINDOW_MS = 60_000;

const iso = (ms: number): string => new Date(ms).toISOString();
const rowsOf = (snapshot: TableSnapshot | undefined): number => remainingRows(snapshot?.files ?? []);

function newestEventAt({ files, fieldIds }: TableSnapshot): string | null {
  const id = fieldIds.find(({ name }) => name === '_timestamp')?.id;
  const micros = files.map((file) =>
    Number(file.columns.find(({ fieldId }) => fieldId === id)?.upper ?? -1000),
  );
  const newest = new Date(micros.reduce((a, b) => Math.max(a, b), -1000) / 1000);
  return newest.getTime() >= 0 ? newest.toISOString() : null;
}

/** The rates over the last minute, or over as much of it as the snapshots cover. */
async function ratesOf(
  table: IcebergTable,
  nowMs: number,
): Promise<Pick<TableStatus, 'eventsPerSecond' | 'rowsPerSecond'>> {
  const history = historyOf(table.metadata);
  const base = history.find((each) => each['timestamp-ms'] <= nowMs - RATE_WINDOW_MS) ?? history.at(-1);
  if (!base) return { eventsPerSecond: 0, rowsPerSecond: 0 };
  const seconds = Math.min(RATE_WINDOW_MS, Math.max(1000, nowMs - base['timestamp-ms'])) / 1000;
  const ours = lastCounted(table, base);
  const before = ours && (await offsetsIn(table, ours));
  const events = before
    ? partitionsOf(table).map(
        ({ topicId, partition, firstOffset, nextOffset }) =>
          nextOffset - (before[topicId]?.[partition] ?? firstOffset),
      )
    : [];
  const rows = history
    .slice(0, history.indexOf(base))
    .map(({ summary }) => (summary.operation === 'replace' ? 0 : Number(summary['added-records'] ?? 0)));
  const perSecond = (counts: number[]): number =>
    Math.round((sum(counts, (count) => count) / seconds) * 10) / 10;
  return { eventsPerSecond: perSecond(events), rowsPerSecond: perSecond(rows) };
}

/** An error's help, with what a reload would lose. The Kafka client is loaded only if the help advises a reload. */
async function helpOf(error: UserError, options: StatusOptions): Promise<string | undefined> {
  if (error.reloadedTable === undefined) return error.help;
  const { withReloadLosses } = await import('../history/reload-losses.ts');
  return ((await withReloadLosses(error, options)) as UserError).help;
}

/** Writers refuse a table if it or its rejects table was rolled back. */
async function rollbackProblems(
  options: StatusOptions,
  catalog: Catalog,
  main: IcebergTable,
): Promise<string[]> {
  const loadRejects = (): Promise<IcebergTable | undefined> => catalog.load(main.name + REJECTS_SUFFIX);
  const rollbacks = [
    await rollbackOf(main),
    await readNewest(loadRejects, async (rejects) => rejects && rollbackOf(rejects)),
  ];
  const problems = [];
  for (const error of rollbacks)
    if (error) problems.push(`${error.message}. ${await helpOf(error, options)}`);
  return problems;
}

/** DuckDB is loaded only for a table that has a key. */
async function duplicatesIn(table: IcebergTable): Promise<number> {
  if (!(PROPERTY.unique in table.metadata.properties)) return 0;
  const { storedDuplicates } = await import('../../tables/unique/stored-duplicates.ts');
  return storedDuplicates(table);
}

async function tableStatus(
  options: StatusOptions,
  catalog: Catalog,
  table: IcebergTable,
): Promise<TableStatus> {
  const { warehouse, plan, group } = options;
  const { name } = table;
  const snapshot = (await readTable(warehouse, name, { withArchives: true }))!;
  const partitions = partitionsOf(table);
  const ingested = allFiles(await readSegments(table, []));
  const undeclared = stillUndeclared(table, plan)
    .sort((a, b) => b.count - a.count)
    .map(({ firstSeenMs: _, lastSeenMs, ...each }) => ({ ...each, lastSeenAt: iso(lastSeenMs) }));
  const committedAtMs = loadedAtMs(table);
  const outbox = outboxOf(table);
  return {
    name,
    archiveOf: archivedSource(table) ?? null,
    runtime: isOnFlink(table) ? 'flink' : 'eventfold',
    rows: rowsOf(snapshot),
    files: snapshot.files.length,
    bytes: sum(snapshot.files, (file) => file.sizeBytes),
    retain: snapshot.retain ?? null,
    lastCommitAt: committedAtMs === undefined ? null : iso(committedAtMs),
    newestEventAt: newestEventAt(snapshot),
    lag: null,
    lagGroup: partitions.length > 0 && !isOnFlink(table) ? await lagGroupOf(table, group) : null,
    ...(await ratesOf(table, Date.now())),
    events: eventCounts(totalCounts([...partitions, ...ingested])),
    storedDuplicates: await duplicatesIn(table),
    ...(await ruleStatusOf(table, plan)),
    openRejects: rowsOf(await readTable(warehouse, name + REJECTS_SUFFIX)),
    publishing:
      outbox.topic === undefined && outbox.segments.length === 0
        ? null
        : {
            topic: outbox.topic ?? null,
            sent:
              outbox.topic === undefined
                ? sum(Object.values(outbox.sent), ({ records }) => records)
                : sentTo(outbox, outbox.topic).records,
            lag: unsentIn(outbox),
          },
    ingestedFiles: ingested.length,
    partitions: partitions.map(({ topic, topicId, partition, nextOffset, gaps = [] }) => ({
      topic,
      topicId,
      partition,
      nextOffset,
      endOffset: null,
      lag: null,
      gaps,
    })),
    newTypes: undeclared.filter(({ field }) => field === undefined),
    newFields: undeclared.flatMap(({ field, ...each }) => (field === undefined ? [] : [{ ...each, field }])),
    stoppedColumns: stoppedColumnsOf(table, plan),
    erasedValues: await keepersOf(catalog, table),
    problems: await rollbackProblems(options, catalog, table),
  };
}

export async function readStatus(options: StatusOptions): Promise<Status> {
  const catalog = openCatalog(options.warehouse);
  const status: Status = { tables: [], group: null, unreadable: [], warnings: [] };
  const stored = new Map<string, IcebergTable>();
  const add = async (table: IcebergTable | undefined): Promise<void> => {
    if (!table || PROPERTY.rejectsOf in table.metadata.properties) return;
    status.tables.push(await tableStatus(options, catalog, table));
    stored.set(table.name, table);
  };
  for (const name of await listTables(options.warehouse, { withArchives: true })) {
    await readNewest(() => catalog.load(name), add).catch(async (error: unknown) => {
      // One damaged table does not hide the others.
      if (!(error instanceof UserError)) throw error;
      status.unreadable.push({ name, error: error.message, help: await helpOf(error, options) });
    });
  }
  status.tables.sort((a, b) => Number(a.archiveOf !== null) - Number(b.archiveOf !== null));
  if (options.brokers?.length) await (await import('./kafka.ts')).askKafka(options, status, stored);
  return status;
}
