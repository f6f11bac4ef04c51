// Gives the messages that a table has read once more: from its sources' archives, and else from Kafka.
import { getOrCompute, groupBy } from '../../base/collections.ts';
import type { Reading } from '../../decode/files/reading.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { readNewest } from '../../iceberg/table.ts';
import { archiveName } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import { type OffsetSet, type OffsetSpan, offsetSetOf, outside, within } from '../../model/offsets.ts';
import type { Source, Table } from '../../model/plan.ts';
import { type KafkaClient, logsOf } from '../../sources/kafka/client.ts';
import { archivedSource, requireEventfoldTable } from '../../tables/format.ts';
import { holdFiles } from '../../tables/maintenance/hold.ts';
import { ArchiveReader, type FindDecoding, type StoredSegment, type StreamRange } from './archive-reader.ts';
import { type Decoding, decodingOf } from './decoding.ts';
import { compactedOffsets, readKafka } from './kafka-messages.ts';

export type { StoredSegment, StreamRange } from './archive-reader.ts';

export interface WantedRange extends StreamRange {
  kind: 'partition' | 'file';
}

/** Why the archive lacks messages. */
type ArchiveCause = 'no archive' | 'not archived' | 'expired' | 'removed';
/** Why Kafka lacks them too. */
type KafkaCause = 'no brokers' | 'no topic' | 'recreated' | 'deleted' | 'truncated' | 'compacted';

/** Messages that cannot be read again. `kafka` is undefined for a file. */
export interface MissingSpan extends OffsetSpan {
  archive: ArchiveCause;
  kafka: KafkaCause | undefined;
}

/** Where the messages of a range are. Each of its offsets is in exactly one of these. */
export interface LocatedRange extends WantedRange {
  archived: { archive: ArchiveReader; offsets: OffsetSet }[];
  inKafka: OffsetSet;
  /** Erased from the archive. These are never read, from Kafka either. */
  erased: OffsetSet;
  missing: MissingSpan[];
}

export interface MessagesOptions {
  catalog: Catalog;
  sources: Source[];
  table: Table;
  kafka?: KafkaClient | undefined;
  /** The registry's schemas, for Kafka's messages and for those that were archived without theirs. */
  schemas: WriterSchemas;
}

const ARCHIVE_CAUSES: Record<ArchiveCause, string> = {
  'no archive': 'the source has no archive',
  'not archived': 'they were never archived',
  expired: 'they have expired from the archive',
  removed: 'another tool has removed them from the archive',
};
const KAFKA_CAUSES: Record<KafkaCause, string> = {
  'no brokers': 'no --brokers were given',
  'no topic': 'Kafka has no such topic',
  recreated: 'the topic was created again',
  deleted: 'Kafka has deleted them',
  truncated: "Kafka's log ends before them",
  compacted: 'Kafka has compacted them away',
};

/** Says why messages cannot be read again, as in "they were never archived, and Kafka has deleted them". */
export function whyMissing({ archive, kafka }: Pick<MissingSpan, 'archive' | 'kafka'>): string {
  return kafka ? `${ARCHIVE_CAUSES[archive]}, and ${KAFKA_CAUSES[kafka]}` : ARCHIVE_CAUSES[archive];
}

/** The archives are read as they stood when this was opened, so what `locate` finds there stays readable. */
export class StoredMessages {
  readonly archives: ArchiveReader[];
  readonly #options: MessagesOptions;
  readonly #decodings = new Map<WriterSchemas, Map<string, Decoding>>();
  readonly #releaseFiles: () => void;

  /** An archive is read even if its source has ceased to declare it. Call `close` at the end. */
  static async open(options: MessagesOptions): Promise<StoredMessages> {
    const { catalog, table, schemas } = options;
    const archives: ArchiveReader[] = [];
    for (const source of table.sources) {
      const archive = await readNewest(
        () => catalog.load(archiveName(source)),
        async (stored) => {
          if (!stored || archivedSource(stored) === undefined) return undefined;
          requireEventfoldTable(stored);
          return ArchiveReader.open(stored, schemas);
        },
      );
      if (archive) archives.push(archive);
    }
    return new StoredMessages(options, archives);
  }

  private constructor(options: MessagesOptions, archives: ArchiveReader[]) {
    this.archives = archives;
    this.#options = options;
    this.#releaseFiles = archives.length > 0 ? holdFiles(() => options.catalog) : () => {};
  }

  /** Tells, for each range, where its messages are and which cannot be read again. */
  async locate(ranges: WantedRange[]): Promise<LocatedRange[]> {
    const located = ranges.map((range) => this.#locateInArchives(range));
    const rest = located.filter(({ kind, missing }) => kind === 'partition' && missing.length > 0);
    for (const [topic, ofTopic] of groupBy(rest, ({ stream }) => stream.name))
      await this.#locateInKafka(topic, ofTopic);
    return located;
  }

  /**
   * Gives the messages that can be read, each stream's in offset order. Those of different streams may alternate.
   * A segment is valid until the next is taken, and one read must end before the next begins. To read a range in
   * parts, pass it with fewer `offsets`.
   */
  async *read(ranges: LocatedRange[]): AsyncGenerator<StoredSegment> {
    const { kafka, schemas } = this.#options;
    const queues = ranges.map(runsOf);
    while (queues.some((queue) => queue.length > 0)) {
      const runs = queues.flatMap((queue) => queue.shift() ?? []);
      for (const [archive, parts] of groupBy(runs, (run) => run.archive)) {
        if (archive) yield* archive.read(parts, this.#findDecoding);
        else {
          for await (const segment of readKafka(kafka!, parts))
            yield { ...segment, decoding: this.#findDecoding(segment.stream, null, schemas) };
        }
      }
    }
  }

  async close(): Promise<void> {
    this.#releaseFiles();
    for (const archive of this.archives) await archive.close();
  }

  #locateInArchives(range: WantedRange): LocatedRange {
    const surveys = this.archives.map((archive) => ({ archive, ...archive.survey(range) }));
    const marked = (skip: string): OffsetSet =>
      offsetSetOf(surveys.flatMap(({ marks }) => marks.filter(({ mark }) => mark === skip)));
    const erased = marked('erased');
    let rest = outside(range.offsets, erased);
    const take = (offsets: OffsetSet): OffsetSet => {
      const taken = within(rest, offsets);
      rest = outside(rest, offsets);
      return taken;
    };
    const archived = surveys.map(({ archive, held }) => ({ archive, offsets: take(held) }));
    const lacking = (archive: ArchiveCause, offsets: OffsetSet): MissingSpan[] =>
      take(offsets).map(({ from, to }) => ({ from, to, archive, kafka: undefined }));
    const missing = [
      ...lacking('expired', marked('expired')),
      ...lacking('removed', marked('removed')),
      ...lacking(surveys.length > 0 ? 'not archived' : 'no archive', rest),
    ].sort((a, b) => a.from - b.from);
    return { ...range, archived, inKafka: [], erased, missing };
  }

  /** Moves what Kafka holds from each range's `missing` to its `inKafka`. */
  async #locateInKafka(name: string, ranges: LocatedRange[]): Promise<void> {
    const { kafka } = this.#options;
    const [topic] = (await kafka?.topics([name])) ?? [];
    const isThere = ({ stream }: LocatedRange): boolean =>
      stream.id === topic?.id && topic.partitions.includes(stream.partition);
    for (const range of ranges.filter((each) => !isThere(each))) {
      const cause = !kafka ? 'no brokers' : topic ? 'recreated' : 'no topic';
      range.missing = range.missing.map((span) => ({ ...span, kafka: cause }));
    }
    const there = ranges.filter(isThere);
    if (!kafka || there.length === 0) return;
    const logs = await logsOf(
      kafka,
      there.map(({ stream }) => stream),
    );
    const mayBeCompacted = (await kafka.isCompacted(name)) !== false;
    for (const [index, range] of there.entries()) {
      const { stream, start, end } = logs[index]!;
      const inLog = offsetSetOf(within(range.missing, [{ from: start, to: end }]));
      const compacted = mayBeCompacted ? await compactedOffsets(kafka, { stream, offsets: inLog }) : [];
      const lacking = (cause: KafkaCause, offsets: OffsetSet): MissingSpan[] =>
        within(range.missing, offsets).map((span) => ({ ...span, kafka: cause }));
      range.inKafka = outside(inLog, compacted);
      range.missing = [
        ...lacking('deleted', [{ from: -1, to: start }]),
        ...lacking('compacted', compacted),
        ...lacking('truncated', [{ from: end, to: Infinity }]),
      ];
    }
  }

  readonly #findDecoding: FindDecoding = (stream, reading, schemas) => {
    const { table, sources } = this.#options;
    const known = getOrCompute(this.#decodings, schemas, () => new Map<string, Decoding>());
    return getOrCompute(known, reading ?? stream.name, () => {
      const origin =
        reading === null ? { topic: stream.name, schemas } : { reading: JSON.parse(reading) as Reading };
      try {
        return decodingOf(origin, table, sources);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        throw new UserError(
          `the messages of ${stream.name} cannot be read again: ${error.message}`,
          error.help,
        );
      }
    });
  };
}

/** Cuts a range, in offset order, into the longest runs that come from one place. `archive` is undefined for Kafka. */
function runsOf(range: LocatedRange): (StreamRange & { archive: ArchiveReader | undefined })[] {
  const places = [...range.archived, { archive: undefined, offsets: range.inKafka }];
  const spans = places
    .flatMap(({ archive, offsets }) => within(offsets, range.offsets).map((span) => ({ archive, span })))
    .sort((a, b) => a.span.from - b.span.from);
  const runs: ReturnType<typeof runsOf> = [];
  for (const { archive, span } of spans) {
    const last = runs.at(-1);
    if (last && last.archive === archive) last.offsets.push(span);
    else runs.push({ stream: range.stream, archive, offsets: [span] });
  }
  return runs;
}
