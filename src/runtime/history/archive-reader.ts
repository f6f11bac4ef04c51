// Reads one version of an archive.
import { addTo, getOrCompute, groupBy } from '../../base/collections.ts';
import { quoteText } from '../../base/duckdb-sql.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { dataManifests, liveFiles } from '../../iceberg/scan.ts';
import { decodeStats } from '../../iceberg/spec/column-stats.ts';
import { currentSchema } from '../../iceberg/spec/metadata.ts';
import { leavesOf } from '../../iceberg/spec/schema.ts';
import { type IcebergTable, physicalPath } from '../../iceberg/table.ts';
import { MESSAGE_TIME } from '../../model/archive.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { type Segment, type Stream, streamKey } from '../../model/message.ts';
import { type OffsetSet, offsetSetOf, outside, spanAt, within } from '../../model/offsets.ts';
import { compareValues, type Value } from '../../model/values.ts';
import { begunAtMs } from '../../parquet/file-names.ts';
import type { ColumnStats } from '../../parquet/file-writer.ts';
import { isOnFlink } from '../../tables/format.ts';
import { allFiles, readSegments } from '../../tables/ingested-files.ts';
import { readMarks } from '../../tables/ledger.ts';
import { REJECTS_MEMORY, StoredData, tableScanSql } from '../../tables/stored-data.ts';
import type { MarkedSpan } from '../../tables/marks.ts';
import { noCounts, partitionsOf, partitionKey } from '../../tables/progress.ts';
import type { FileProgress, PartitionProgress } from '../../tables/store.ts';
import type { ArchiveChunk, CursorDecoding } from './archive-chunk.ts';
import { ArchivedSchemas } from './archived-schemas.ts';
import type { Decoding } from './decoding.ts';
import { type FileSpan, planScans, type Scan } from './read-order.ts';

const FILES_IN_A_SURVEY = 200;
/** What DuckDB holds for a row besides its key, value and headers. */
const ROW_BYTES = 128;

/** Texts are compared by their hashes, so that no row needs a copy of its schema. 53 bits are exact in a double. */
const hashSql = (column: string): string => `(hash(${column}) >> 11)::DOUBLE`;

/** The columns of an ArchiveChunk. */
const CHUNK_SQL = `${hashSql('_sourceId')}, _sourcePartition::DOUBLE, _offset::DOUBLE,
  (epoch_us(${MESSAGE_TIME}) // 1000)::DOUBLE, coalesce(epoch_us(_timestamp) // 1000, -1)::DOUBLE,
  ${hashSql('keySchema')}, ${hashSql('valueSchema')}, key, value, headers`;

/** Some messages of a stream. */
export interface StreamRange {
  stream: Stream;
  offsets: OffsetSet;
}

export interface StoredSegment<D = Decoding> extends Segment {
  /** The same object for all segments that are read alike. */
  decoding: D;
}

/** Gives the decoding of a stream's messages. `reading` is set for those of a file. */
export type FindDecoding<D = Decoding> = (
  stream: Stream,
  reading: string | null,
  schemas: WriterSchemas,
) => D;

interface ArchivedSpan extends FileSpan {
  sourceHash: number;
  reading: string | null;
}

interface UnsurveyedFile {
  path: string;
  bounds: Record<'id' | 'partition' | 'offset', ColumnStats | undefined>;
}

function mayHold({ bounds }: UnsurveyedFile, { stream, offsets }: StreamRange): boolean {
  const overlaps = (stats: ColumnStats | undefined, least: Value, greatest = least): boolean =>
    compareValues(stats?.lower ?? greatest, greatest) <= 0 &&
    compareValues(stats?.upper ?? least, least) >= 0;
  return (
    offsets.length > 0 &&
    overlaps(bounds.partition, stream.partition) &&
    overlaps(bounds.offset, BigInt(offsets[0]!.from), BigInt(offsets.at(-1)!.to - 1)) &&
    overlaps(bounds.id, stream.id)
  );
}

async function filesOf(table: IcebergTable): Promise<UnsurveyedFile[]> {
  const schema = currentSchema(table.metadata);
  const leaves = leavesOf(schema);
  const files: UnsurveyedFile[] = [];
  for (const manifest of await dataManifests(table)) {
    for (const file of await liveFiles(table, manifest)) {
      const stats = decodeStats(file, leaves);
      const [id, partition, offset] = ['_sourceId', '_sourcePartition', '_offset'].map((column) => {
        const field = schema.fields.find(({ name }) => name === column);
        return stats.find(({ fieldId }) => fieldId === field?.id);
      });
      files.push({ path: physicalPath(table, file.file_path), bounds: { id, partition, offset } });
    }
  }
  return files;
}

export class ArchiveReader {
  readonly table: IcebergTable;
  partitions: PartitionProgress[] = [];
  readonly files: FileProgress[];
  /** By `streamKey`: the offsets that the archive has read, and the marks among them. */
  readonly #read = new Map<string, OffsetSet>();
  readonly #marks: Map<string, MarkedSpan[]>;
  readonly #schemas: ArchivedSchemas;
  /** A result that is being streamed needs its connection to itself. */
  readonly #data = new StoredData(REJECTS_MEMORY);
  readonly #spans = new Map<string, ArchivedSpan[]>();
  #unsurveyed: UnsurveyedFile[] | undefined;

  static async open(table: IcebergTable, registry: WriterSchemas): Promise<ArchiveReader> {
    const ingested = allFiles(await readSegments(table));
    const reader = new ArchiveReader(table, ingested, await readMarks(table), registry);
    try {
      reader.#setPartitions(isOnFlink(table) ? await reader.#storedPartitions() : partitionsOf(table));
    } catch (error) {
      await reader.close();
      throw error;
    }
    return reader;
  }

  private constructor(
    table: IcebergTable,
    ingested: FileProgress[],
    marks: Map<string, MarkedSpan[]>,
    registry: WriterSchemas,
  ) {
    this.table = table;
    this.files = ingested;
    this.#marks = marks;
    this.#schemas = new ArchivedSchemas(registry);
    for (const { id, checkpoints } of ingested)
      this.#read.set(streamKey({ id, partition: 0 }), [{ from: 0, to: checkpoints.at(-1)!.records }]);
  }

  /** Which of these offsets the archive holds, and which it has lost. It never read the others. */
  survey({ stream, offsets }: StreamRange): { held: OffsetSet; marks: MarkedSpan[] } {
    const read = within(offsets, this.#read.get(streamKey(stream)) ?? []);
    const marks = within(this.#marks.get(streamKey(stream)) ?? [], read);
    return { held: outside(read, marks), marks };
  }

  /** Each stream's messages come in offset order. Those of different streams may alternate. */
  async *read<D extends CursorDecoding>(
    ranges: StreamRange[],
    findDecoding: FindDecoding<D>,
  ): AsyncGenerator<StoredSegment<D>> {
    await this.#surveyFiles(ranges);
    const streams = ranges.map(({ stream, offsets }) => ({
      stream,
      wanted: offsets,
      files: this.#spans.get(streamKey(stream)) ?? [],
    }));
    for (const scan of planScans(streams)) {
      const split = this.#splitter(scan, findDecoding);
      for await (const chunk of this.#chunks(scan)) yield* split(chunk);
    }
  }

  close(): Promise<void> {
    return this.#data.close();
  }

  #setPartitions(partitions: PartitionProgress[]): void {
    this.partitions = partitions;
    for (const { topicId: id, partition, firstOffset: from, nextOffset: to, gaps = [] } of partitions)
      this.#read.set(streamKey({ id, partition }), outside([{ from, to }], offsetSetOf(gaps)));
  }

  /** The Flink job records no progress, so its archive reaches from the first message that it holds to the last. */
  async #storedPartitions(): Promise<PartitionProgress[]> {
    const handedOver = new Map(partitionsOf(this.table).map((each) => [partitionKey(each), each]));
    const found = new Map<string, PartitionProgress>();
    const left = (this.#unsurveyed = await filesOf(this.table)).map(({ path }) => path);
    while (left.length > 0) {
      const paths = left.splice(0, FILES_IN_A_SURVEY);
      await this.table.storage.fetch(paths);
      const spans = await this.#rows<[string, string, number, number, number]>(
        `SELECT _sourceId, any_value(_source), _sourcePartition, min(_offset)::DOUBLE, max(_offset)::DOUBLE + 1
         FROM ${tableScanSql(this.table, paths)} WHERE reading IS NULL GROUP BY _sourceId, _sourcePartition`,
      );
      for (const [topicId, topic, partition, from, to] of spans) {
        const key = streamKey({ id: topicId, partition });
        const { firstOffset = from, nextOffset = to } = found.get(key) ?? {};
        const offsets = { firstOffset: Math.min(firstOffset, from), nextOffset: Math.max(nextOffset, to) };
        const { gaps } = handedOver.get(key) ?? {};
        found.set(key, { topicId, topic, partition, ...offsets, counts: noCounts(), ...(gaps && { gaps }) });
      }
    }
    return [...found.values()];
  }

  /** Finds where the files that may hold these messages have each stream, and loads their schemas. */
  async #surveyFiles(ranges: StreamRange[]): Promise<void> {
    const byNeed = groupBy((this.#unsurveyed ??= await filesOf(this.table)), (file) =>
      ranges.some((range) => mayHold(file, range)),
    );
    const needed = (byNeed.get(true) ?? []).map(({ path }) => path);
    const found: [string, ArchivedSpan][] = [];
    while (needed.length > 0) {
      const paths = needed.splice(0, FILES_IN_A_SURVEY);
      await this.table.storage.fetch(paths);
      const scan = tableScanSql(this.table, paths);
      const sizes = await this.#rows<[string, number]>(
        `SELECT file_name, max(row_group_bytes / row_group_num_rows)
         FROM parquet_metadata([${paths.map((path) => `{filename: ${quoteText(path)}}`).join(', ')}]) GROUP BY ALL`,
      );
      const rowBytes = new Map(sizes);
      const spans = await this.#rows<[string, string, number, string | null, number, number, number]>(
        `SELECT filename, any_value(_sourceId), _sourcePartition, any_value(reading), ${hashSql('_sourceId')} AS sourceHash,
           min(_offset)::DOUBLE, max(_offset)::DOUBLE + 1
         FROM ${scan} GROUP BY filename, sourceHash, _sourcePartition, hash(reading)`,
      );
      for (const [path, id, partition, reading, sourceHash, from, to] of spans) {
        const file = {
          path,
          isInOrder: begunAtMs(path) !== undefined,
          rowBytes: ROW_BYTES + rowBytes.get(path)!,
        };
        found.push([streamKey({ id, partition }), { ...file, from, to, sourceHash, reading }]);
      }
      for (const column of ['keySchema', 'valueSchema']) {
        const sql = `SELECT ${hashSql(column)} AS hash, any_value(${column}) FROM ${scan} WHERE ${column} IS NOT NULL GROUP BY hash`;
        for (const [hash, text] of await this.#rows<[number, string]>(sql)) this.#schemas.add(hash, text);
      }
    }
    for (const [key, span] of found) addTo(this.#spans, key, span);
    this.#unsurveyed = byNeed.get(false) ?? [];
  }

  async #rows<Row>(sql: string): Promise<Row[]> {
    try {
      return (await (await this.#data.connection()).runAndReadAll(sql)).getRowsJS() as Row[];
    } catch (cause) {
      throw this.#unreadable(cause);
    }
  }

  /** The query may give more rows than are wanted. */
  async *#chunks({ paths, needsSort, parts }: Scan<Stream>): AsyncGenerator<ArchiveChunk> {
    const { ArchiveChunk } = await import('./archive-chunk.ts');
    const distinct = (texts: string[]): string => [...new Set(texts)].join(', ');
    const from = parts.reduce((least, { offsets }) => Math.min(least, offsets[0]!.from), Infinity);
    const to = parts.reduce((most, { offsets }) => Math.max(most, offsets.at(-1)!.to), 0);
    const sql = `SELECT ${CHUNK_SQL} FROM ${tableScanSql(this.table, paths)}
      WHERE _sourceId IN (${distinct(parts.map(({ stream }) => quoteText(stream.id)))})
        AND _sourcePartition IN (${distinct(parts.map(({ stream }) => String(stream.partition)))})
        AND _offset >= ${from} AND _offset < ${to} ${needsSort ? 'ORDER BY _offset' : ''}`;
    await this.table.storage.fetch(paths);
    try {
      const result = await (await this.#data.connection()).stream(sql);
      for await (const chunk of result) yield new ArchiveChunk(chunk);
    } catch (cause) {
      throw this.#unreadable(cause);
    }
  }

  /** Gives a function that cuts a chunk of the scan into runs of wanted messages that are read alike. */
  #splitter<D extends CursorDecoding>(
    { paths, parts }: Scan<Stream>,
    findDecoding: FindDecoding<D>,
  ): (chunk: ArchiveChunk) => Generator<StoredSegment<D>> {
    const scanned = new Set(paths);
    const bySource = new Map<number, Map<number, StreamRange & { spans: ArchivedSpan[] }>>();
    for (const part of parts) {
      const spans = this.#spans.get(streamKey(part.stream))!.filter(({ path }) => scanned.has(path));
      getOrCompute(bySource, spans[0]!.sourceHash, () => new Map()).set(part.stream.partition, {
        ...part,
        spans,
      });
    }
    const schemas = this.#schemas;
    return function* (chunk) {
      const { rowCount, sourceHashes, partitions, offsets } = chunk;
      for (let first = 0, end = 1; first < rowCount; first = end++) {
        const offset = offsets[first]!;
        const part = bySource.get(sourceHashes[first]!)?.get(partitions[first]!);
        const wanted = part && spanAt(part.offsets, offset);
        if (!wanted) continue;
        const { to, reading } = part.spans.find((span) => span.from <= offset && offset < span.to)!;
        const limit = Math.min(to, wanted.to);
        while (
          end < rowCount &&
          offsets[end]! < limit &&
          partitions[end] === partitions[first] &&
          sourceHashes[end] === sourceHashes[first]
        )
          end++;
        const decoding = findDecoding(part.stream, reading, schemas);
        const messages = chunk.cursor(first, end, decoding, schemas);
        yield { stream: part.stream, nextOffset: offsets[end - 1]! + 1, messages, decoding };
      }
    };
  }

  #unreadable(cause: unknown): UserError {
    return new UserError(
      `cannot read ${this.table.name}: ${messageOf(cause).split('\n')[0]}`,
      'try again, or run eventfold audit to find what is damaged',
      { cause },
    );
  }
}
