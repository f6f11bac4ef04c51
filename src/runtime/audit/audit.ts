// Checks that a table accounts for every message exactly once. An audit changes no row, and may run beside writers.
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { shownPath } from '../../iceberg/storage/storage.ts';
import { MissingFile, readNewest } from '../../iceberg/table.ts';
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import { type Warehouse, warehouseText } from '../../model/warehouse.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { type Stream, streamKey } from '../../model/message.ts';
import { addOvermarked, type StreamRemoval } from '../../tables/deletes/removals.ts';
import { unacceptedOf } from '../../tables/deletes/unaccepted.ts';
import { isOnFlink } from '../../tables/format.ts';
import { rollbackOf } from '../../tables/rollback.ts';
import { readMarks } from '../../tables/ledger.ts';
import { type MarkedSpan, overlay } from '../../tables/marks.ts';
import { holdFiles } from '../../tables/maintenance/hold.ts';
import { allFiles, readSegments } from '../../tables/ingested-files.ts';
import { addCounts, commitsOf, partitionsOf } from '../../tables/progress.ts';
import { WarehouseReader } from '../../tables/read.ts';
import type { FileProgress, PartitionProgress } from '../../tables/store.ts';
import { chooseTables } from '../../tables/stored-pairs.ts';
import { checkCounts } from './counts.ts';
import { compareWithKafka, notCompared } from './kafka.ts';
import { findRepeatedKeys } from './keys.ts';
import { checkLedger } from './ledger.ts';
import { Origins, type StoredStream, type TableFiles } from './origins.ts';
import { auditPublishing } from './published.ts';
import {
  acceptRemoved,
  fingerprintOf,
  type PairChanges,
  readForeignChanges,
  removedFinding,
  unfoldedRemovals,
} from './removed.ts';
import type { CountedStream, AuditFinding, Offsets, StreamAudit, TableAudit } from './report.ts';

interface AuditOptions {
  warehouse: Warehouse;
  /** All tables, if the list is empty. */
  tables: string[];
  kafka: KafkaClient | undefined;
  /** First accepts what other tools have removed so far. Only this writes to a table. */
  acceptRemoved?: boolean | undefined;
}

/** A table, its rejects and its progress at one commit. */
interface TableState {
  rows: TableFiles;
  rejects: TableFiles;
  streams: CountedStream[];
  onFlink: boolean;
  rollbacks: string[];
  foreign: PairChanges | undefined;
}

const MAX_READS = 100;
const NO_FILES: TableFiles = { columns: [], fieldIds: [], files: [] };

/** A stream's report before anything is found. */
function unaudited(
  kind: StreamAudit['kind'],
  stream: Stream,
  firstOffset: number,
  nextOffset: number,
): StreamAudit {
  const origin = { kind, source: stream.name, sourceId: stream.id, partition: stream.partition };
  return {
    ...origin,
    firstOffset,
    nextOffset,
    counts: null,
    gaps: [],
    verified: 0,
    unverified: [],
    findings: [],
  };
}

function ofPartition(progress: PartitionProgress, marks: Map<string, MarkedSpan[]>): CountedStream {
  const { topic: name, topicId: id, partition, firstOffset, nextOffset, counts, leaderEpoch } = progress;
  const { closedTo, overmarked } = progress;
  const gaps = (progress.gaps ?? []).map(({ from, to }) => ({ first: from, last: to - 1 }));
  return {
    ...unaudited('partition', { id, name, partition }, firstOffset, nextOffset),
    counts,
    ledger: { marks: marks.get(streamKey({ id, partition })) ?? [], closedTo, overmarked },
    gaps,
    leaderEpoch,
  };
}

function ofFile(progress: FileProgress, marks: Map<string, MarkedSpan[]>): CountedStream {
  const { id, name, checkpoints, counts, closedTo, overmarked } = progress;
  const stream = { id, name, partition: 0 };
  const ledger = { marks: marks.get(streamKey(stream)) ?? [], closedTo, overmarked };
  return { ...unaudited('file', stream, 0, checkpoints.at(-1)!.records), counts, ledger };
}

function ofStored(stored: StoredStream): StreamAudit {
  return unaudited('partition', stored, stored.first, stored.last + 1);
}

async function rollbacksOf(catalog: Catalog, name: string): Promise<string[]> {
  const found = [];
  for (const table of [await catalog.load(name), await catalog.load(name + REJECTS_SUFFIX)]) {
    const rollback = table && (await rollbackOf(table));
    if (rollback) found.push(`${rollback.message}. ${rollback.help}`);
  }
  return found;
}

/** Reads again whenever a commit lands meanwhile, so that the files and the progress belong together. */
async function readState(catalog: Catalog, reader: WarehouseReader, name: string): Promise<TableState> {
  for (let reads = 0; reads < MAX_READS; reads++) {
    const before = await catalog.load(name);
    if (before === undefined) break;
    const hasMoved = async (): Promise<boolean> =>
      commitsOf((await catalog.load(name)) ?? before) !== commitsOf(before);
    try {
      const foreign = await readForeignChanges(catalog, before);
      const rows = await reader.read(name);
      const rejects = await reader.read(name + REJECTS_SUFFIX);
      const files = allFiles(await readSegments(before, []));
      const marks = await readMarks(before);
      if (await hasMoved()) continue;
      const after = await readForeignChanges(catalog, (await catalog.load(name)) ?? before);
      if (fingerprintOf(after) !== fingerprintOf(foreign)) continue;
      const streams = [
        ...partitionsOf(before).map((each) => ofPartition(each, marks)),
        ...files.map((each) => ofFile(each, marks)),
      ];
      return {
        rows: rows ?? NO_FILES,
        rejects: rejects ?? NO_FILES,
        streams,
        onFlink: isOnFlink(before),
        rollbacks: isOnFlink(before) ? await rollbacksOf(catalog, name) : [],
        foreign,
      };
    } catch (error) {
      if (!(error instanceof MissingFile && (await hasMoved()))) throw error;
    }
  }
  throw new UserError(`table ${name} changed each time that it was read`, 'try again');
}

function keyOf({ sourceId, partition }: StreamAudit): string {
  return streamKey({ id: sourceId, partition });
}

function withRemovals(state: TableState, removals: StreamRemoval[]): TableState {
  const byStream = new Map(removals.map((removal) => [streamKey(removal), removal]));
  const streams = state.streams.map((stream) => {
    const removal = byStream.get(keyOf(stream));
    if (!removal) return stream;
    const { marks, closedTo, overmarked } = stream.ledger;
    const ledger = {
      marks: overlay(marks, removal.marks),
      closedTo,
      overmarked: addOvermarked(overmarked, removal.overmarked),
    };
    return { ...stream, counts: addCounts(stream.counts, removal.change), ledger };
  });
  return { ...state, streams };
}

function doubledIn(stored: StoredStream | undefined): AuditFinding[] {
  if (!stored?.doubled.count) return [];
  const message = `${counted(stored.doubled.count, 'message')} stored more than once`;
  return [{ code: 'doubled', message, offsets: stored.doubled }];
}

async function auditStream(
  origins: Origins,
  committed: CountedStream,
  stored: StoredStream | undefined,
  kafka: KafkaClient | undefined,
): Promise<StreamAudit> {
  const { leaderEpoch: _epoch, ledger: _ledger, ...stream } = committed;
  const doubled = doubledIn(stored);
  const checkCommitted = async (unstored?: Offsets): Promise<AuditFinding[]> => {
    const findings = await checkCounts(origins, committed, stored, unstored);
    return findings.length > 0 || doubled.length > 0 ? findings : checkLedger(origins, committed);
  };
  if (stream.kind === 'file') return { ...stream, findings: [...doubled, ...(await checkCommitted())] };
  const { unstored, findings, ...compared } = kafka
    ? await compareWithKafka(kafka, origins, committed)
    : notCompared(committed, 'no --brokers was given');
  const byCounts = await checkCommitted(unstored);
  // A loss that both the counts and Kafka show is reported once.
  const byKafka = findings.filter(({ offsets }) => !byCounts.some((each) => each.offsets === offsets));
  return { ...stream, ...compared, findings: [...doubled, ...byCounts, ...byKafka] };
}

async function auditStreams(
  origins: Origins,
  state: TableState,
  kafka: KafkaClient | undefined,
): Promise<StreamAudit[]> {
  const found = await origins.load(state.rows, state.rejects);
  if (state.onFlink) {
    const why = "Flink's checkpoints hold the progress";
    return found.map((stored) => ({
      ...ofStored(stored),
      unverified: [{ first: stored.first, last: stored.last, why }],
      findings: doubledIn(stored),
    }));
  }
  const unmatched = new Map(found.map((stored) => [streamKey(stored), stored]));
  const audits: StreamAudit[] = [];
  for (const stream of state.streams) {
    const key = keyOf(stream);
    audits.push(await auditStream(origins, stream, unmatched.get(key), kafka));
    unmatched.delete(key);
  }
  for (const stored of unmatched.values()) {
    const offsets = await origins.offsets(stored, [stored]);
    const message = `${counted(offsets.count, 'message')} stored from a source that no commit names`;
    const uncommitted: AuditFinding = { code: 'uncommitted', message, offsets };
    audits.push({ ...ofStored(stored), findings: [...doubledIn(stored), uncommitted] });
  }
  return audits.sort((a, b) => a.source.localeCompare(b.source, 'en') || a.partition - b.partition);
}

async function auditTable(
  catalog: Catalog,
  table: string,
  kafka: KafkaClient | undefined,
): Promise<TableAudit> {
  const reader = new WarehouseReader(catalog);
  for (let state = await readState(catalog, reader, table); ;) {
    let failure: Error | undefined;
    const removals = await unfoldedRemovals(state.foreign).catch((error: Error) => ((failure = error), []));
    const origins = await Origins.open(catalog.storage);
    const streams = await auditStreams(origins, withRemovals(state, removals), kafka).finally(origins.close);
    const { damagedFiles } = origins;
    // A damaged file is reported as that, although it also keeps deletes from being traced.
    if (failure && damagedFiles.length === 0) throw failure;
    const unaccepted = state.foreign && unacceptedOf(state.foreign.main.table, removals);
    if (damagedFiles.length > 0) {
      // Maintenance may have replaced and deleted the file meanwhile. That is no damage, so the audit starts again.
      state = await readState(catalog, reader, table);
      const live = new Set(
        [...state.rows.files, ...state.rejects.files].map(({ path }) => shownPath(catalog.storage, path)),
      );
      if (damagedFiles.some(({ path }) => !live.has(path))) continue;
    }
    for (const each of unaccepted?.streams ?? [])
      streams.find((stream) => keyOf(stream) === streamKey(each))?.findings.push(removedFinding(each));
    // A message that is stored twice repeats its key too, and is reported once.
    if (damagedFiles.length === 0) {
      const repeated = await readNewest(() => catalog.load(table), findRepeatedKeys);
      for (const stream of streams) {
        const finding = repeated.get(keyOf(stream));
        if (finding && !stream.findings.some(({ code }) => code === 'doubled')) stream.findings.push(finding);
      }
    }
    const removed = unaccepted && { rows: unaccepted.rows, rejects: unaccepted.rejects };
    const { onFlink, rollbacks } = state;
    const isWhole = !removed && damagedFiles.length === 0 && rollbacks.length === 0;
    const ok = isWhole && streams.every(({ findings }) => findings.length === 0);
    return { table, ok, onFlink, ...(onFlink && { rollbacks }), damagedFiles, removed, streams };
  }
}

export async function audit(options: AuditOptions): Promise<TableAudit[]> {
  const { warehouse, tables, kafka } = options;
  const catalog = openCatalog(warehouse);
  const stored = (await new WarehouseReader(catalog).list({ withArchives: true })).filter(
    (name) => !name.endsWith(REJECTS_SUFFIX),
  );
  const chosen = chooseTables(stored, tables);
  if (chosen.length === 0) {
    throw new UserError(
      `${warehouseText(warehouse)} has no tables to audit`,
      'check --warehouse, or load one with run or ingest',
    );
  }
  const audits: TableAudit[] = [];
  const release = holdFiles(() => catalog);
  try {
    for (const table of chosen) {
      const accepted = options.acceptRemoved ? await acceptRemoved(catalog, table) : undefined;
      const own = await auditTable(catalog, table, kafka);
      const publishing = await auditPublishing(catalog, table, kafka);
      audits.push({ ...own, ok: own.ok && !publishing?.problems.length, publishing, accepted });
    }
  } finally {
    release();
  }
  return audits;
}
