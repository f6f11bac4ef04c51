// Summarises the open rejects by reason and type, with samples. This only reads, so it also works on Flink's tables.
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { quoteText } from '../../base/duckdb-sql.ts';
import { UserError } from '../../model/errors.ts';
import type { RejectReason } from '../../model/rejects.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import { sum } from '../../base/collections.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { REJECTS_MEMORY, StoredData } from '../../tables/stored-data.ts';
import { writerSchemasOf, type RegistrySettings } from '../pipeline/registry.ts';
import { kindOf, REJECT_SQL, unreadableRejects, rejectsSql } from './stored-rejects.ts';
import { readingOf } from '../../decode/files/reading.ts';
import { READING_HEADER } from '../../model/record-file.ts';
import { partitionsOf } from '../../tables/progress.ts';
import { rejectMatcher, type RejectFilter } from './filter.ts';
import { showBytes, showPart, type Shown } from './text.ts';
import { storedPairs, withoutArchives } from '../../tables/stored-pairs.ts';
import type { StoredReject } from '../pipeline/reject-row.ts';

export interface RejectsOptions extends RejectFilter, Partial<RegistrySettings> {
  warehouse: Warehouse;
  /** All tables by default. */
  tables?: string[] | undefined;
  /** How many samples each group gets. 3 by default. */
  samples?: number | undefined;
}

export interface RejectSample {
  /** In a file, `offset` is the record's number from 0. */
  kind: 'partition' | 'file';
  source: string;
  partition: number;
  offset: number;
  rejectedAt: string;
  message: string;
  key: Shown | null;
  value: Shown | null;
  headers: { key: string; value: Shown | null }[];
  /** For a file's record: how the file is read, as the text of the header `eventfold.file`, less any Avro schema. */
  reading?: string;
}

export interface RejectGroup {
  reason: RejectReason;
  /** Null if the messages were rejected before their type was known. */
  type: string | null;
  count: number;
  firstAt: string;
  lastAt: string;
  /** The commonest error messages come first, with one sample each before any has a second. */
  samples: RejectSample[];
}

export interface RejectsSummary {
  table: string;
  total: number;
  /** The largest group comes first. */
  groups: RejectGroup[];
}

type GroupRow = Pick<StoredReject, 'reason' | '_type'> & { count: bigint; first: bigint; last: bigint };

const ORIGIN = '_sourceId, _sourcePartition, _offset';

const timeText = (micros: bigint): string => new Date(Number(micros / 1000n)).toISOString();

const groupsSql = (files: string): string => `
  SELECT reason, _type, count(*) AS count, epoch_us(min(rejectedAt)) AS first, epoch_us(max(rejectedAt)) AS last
  FROM ${files} GROUP BY ALL ORDER BY count DESC, reason, _type`;

/** Chooses the samples by the small columns, and reads the keys and values only of those chosen. */
function samplesSql(files: string, groups: GroupRow[], count: number): string {
  const keys = groups.map(({ reason, _type }) => quoteText(`${reason} ${_type ?? ''}`));
  return `
    WITH ranked AS (
      SELECT reason, _type, ${ORIGIN}, count(*) OVER alike AS weight,
        row_number() OVER (alike ORDER BY rejectedAt DESC, _offset DESC) AS turn
      FROM ${files} WHERE concat(reason, ' ', _type) IN (${keys.join(', ')})
      WINDOW alike AS (PARTITION BY reason, _type, hash(message))
    ), chosen AS (
      SELECT ${ORIGIN}, row_number() OVER (PARTITION BY reason, _type ORDER BY turn, weight DESC, _offset DESC) AS place
      FROM ranked WHERE turn <= ${count} QUALIFY place <= ${count}
    )
    SELECT ${REJECT_SQL} FROM ${files} JOIN chosen USING (${ORIGIN}) ORDER BY place`;
}

/** Gives a function that makes a sample of a reject. If the registry fails, it shows the bytes undecoded. */
function sampler(
  options: RejectsOptions,
  topics: string[],
): (reject: StoredReject, topicIds: Set<string>) => Promise<RejectSample> {
  const warn = options.warn ?? (() => {});
  let schemas: WriterSchemas = writerSchemasOf({ ...options, warn: () => {}, maxAttempts: 2 }, topics);
  const show = (reject: StoredReject, part: 'key' | 'value'): Promise<Shown | null> =>
    showPart(reject, part, schemas).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      warn(`samples are not decoded: ${error.message}`);
      schemas = NO_REGISTRY;
      return showBytes(reject[part]);
    });
  return async (reject, topicIds) => {
    const kind = kindOf(reject, topicIds);
    const reading = kind === 'file' ? readingOf(reject.headers) : undefined;
    return {
      kind,
      source: reject._source,
      partition: reject._sourcePartition,
      offset: Number(reject._offset),
      rejectedAt: timeText(reject.rejectedAt),
      message: reject.message,
      key: await show(reject, 'key'),
      value: await show(reject, 'value'),
      headers: reject.headers
        .filter(({ key }) => key !== READING_HEADER)
        .map(({ key, value }) => ({ key, value: showBytes(value) })),
      ...(reading && { reading: JSON.stringify({ ...reading, schema: undefined }) }),
    };
  };
}

export async function summarizeRejects(options: RejectsOptions): Promise<RejectsSummary[]> {
  const { samples: sampleCount = 3 } = options;
  const isChosen = rejectMatcher(options);
  const catalog = openCatalog(options.warehouse);
  const pairs = withoutArchives(await storedPairs(catalog, options.tables), options.tables);
  const topics = pairs.flatMap(({ opened }) => partitionsOf(opened.main).map(({ topic }) => topic));
  const sampleOf = sampler(options, [...new Set(topics)]);
  const data = new StoredData(REJECTS_MEMORY);

  async function groupsOf(name: string, topicIds: Set<string>): Promise<RejectGroup[]> {
    const files = await rejectsSql(catalog, name);
    if (files === undefined) return [];
    const rowsOf = async <Row>(sql: string): Promise<Row[]> => {
      const reading = (await data.connection()).runAndReadAll(sql);
      const result = await reading.catch((error) => Promise.reject(unreadableRejects(name, error)));
      return result.getRowObjectsJS() as Row[];
    };
    const rows = (await rowsOf<GroupRow>(groupsSql(files))).filter(isChosen);
    const wanted = sampleCount > 0 && rows.length > 0;
    const rejects = wanted ? await rowsOf<StoredReject>(samplesSql(files, rows, sampleCount)) : [];
    const groups = [];
    for (const { reason, _type: type, count, first, last } of rows) {
      const samples = [];
      for (const reject of rejects) {
        if (reject.reason === reason && reject._type === type) samples.push(await sampleOf(reject, topicIds));
      }
      groups.push({
        reason,
        type,
        count: Number(count),
        firstAt: timeText(first),
        lastAt: timeText(last),
        samples,
      });
    }
    return groups;
  }

  const summaries = [];
  try {
    for (const { name, opened } of pairs) {
      const topicIds = new Set(partitionsOf(opened.main).map(({ topicId }) => topicId));
      const groups = await groupsOf(name + REJECTS_SUFFIX, topicIds);
      summaries.push({ table: name, total: sum(groups, ({ count }) => count), groups });
    }
  } finally {
    await data.close();
  }
  return summaries;
}
