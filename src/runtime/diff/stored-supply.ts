// The messages that a sample is taken from where no files are given: those of the source's archive, or of its topics.
import { getOrCompute } from '../../base/collections.ts';
import { readsTopic } from '../../compiler/topics.ts';
import type { Reading } from '../../decode/files/reading.ts';
import { READING_HEADER } from '../../model/record-file.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { isFolderName } from '../../compiler/check/table-names.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { readNewest } from '../../iceberg/table.ts';
import { archiveName } from '../../model/archive.ts';
import type { Header, Stream } from '../../model/message.ts';
import { offsetSetOf } from '../../model/offsets.ts';
import { type KafkaClient, logsOf, streamsOf } from '../../sources/kafka/client.ts';
import { archivedSource, requireEventfoldTable } from '../../tables/format.ts';
import { ArchiveReader, type StreamRange } from '../history/archive-reader.ts';
import type { MessageOrigin } from '../history/decoding.ts';
import { readKafka } from '../history/kafka-messages.ts';
import type { Supply } from './sample.ts';
import { type SourcePair, sourcesOf } from './sources.ts';

/** Each version converts a file's records itself, so the cursor gets no `json`. */
interface RawDecoding {
  origin: MessageOrigin;
  headers: Header[];
  json: undefined;
}

function rawDecoding(stream: Stream, reading: string | null, schemas: WriterSchemas): RawDecoding {
  if (reading === null) return { origin: { topic: stream.name, schemas }, headers: [], json: undefined };
  const headers = [{ key: READING_HEADER, value: Buffer.from(reading) }];
  return { origin: { reading: JSON.parse(reading) as Reading }, headers, json: undefined };
}

function supplyOf(archive: ArchiveReader): Supply {
  const held = (stream: Stream): StreamRange => ({
    stream,
    offsets: archive.survey({ stream, offsets: [{ from: 0, to: Infinity }] }).held,
  });
  const partitions = archive.partitions.map(({ topicId, topic, partition }) =>
    held({ id: topicId, name: topic, partition }),
  );
  const files = archive.files.toSorted(
    (a, b) => (a.checkpoints.at(-1)!.commit ?? 0) - (b.checkpoints.at(-1)!.commit ?? 0),
  );
  const decodings = new Map<string, RawDecoding>();
  return {
    from: 'archive',
    // Beside a topic, files are backfills, and so are older.
    groups: [partitions, ...files.reverse().map(({ id, name }) => [held({ id, name, partition: 0 })])],
    async *read(ranges) {
      const segments = archive.read(ranges, (stream, reading, schemas) =>
        getOrCompute(decodings, reading ?? stream.name, () => rawDecoding(stream, reading, schemas)),
      );
      for await (const { stream, messages, decoding } of segments)
        yield { stream, messages, origin: decoding.origin, isStored: true };
    },
    close: () => archive.close(),
  };
}

/** Undefined if the source has no archive, or one that holds nothing. */
export async function archiveSupply(
  catalog: Catalog,
  source: SourcePair,
  schemas: WriterSchemas,
): Promise<Supply | undefined> {
  for (const name of new Set(sourcesOf(source).map((each) => archiveName(each.name)))) {
    if (!isFolderName(name)) continue;
    const archive = await readNewest(
      () => catalog.load(name),
      async (stored) => {
        if (!stored || archivedSource(stored) === undefined) return undefined;
        requireEventfoldTable(stored);
        return ArchiveReader.open(stored, schemas);
      },
    );
    const supply = archive && supplyOf(archive);
    if (supply?.groups.flat().some(({ offsets }) => offsets.length > 0)) return supply;
    await supply?.close();
  }
  return undefined;
}

/** Has the topics that either version names. */
export async function kafkaSupply(
  kafka: KafkaClient,
  source: SourcePair,
  schemas: WriterSchemas,
): Promise<Supply> {
  const versions = sourcesOf(source);
  const names = versions.flatMap(({ topics }) => (topics && 'names' in topics ? topics.names : []));
  const hasPattern = versions.some(({ topics }) => topics && 'matching' in topics);
  const listed = hasPattern ? await kafka.topics() : names.length > 0 ? await kafka.topics(names) : [];
  const streams = listed
    .filter(({ name }) => versions.some((each) => readsTopic(each, name)))
    .flatMap(streamsOf);
  const logs = streams.length > 0 ? await logsOf(kafka, streams) : [];
  const origins = new Map(listed.map(({ name }) => [name, { topic: name, schemas }]));
  return {
    from: 'kafka',
    groups: [
      logs.map(({ stream, start, end }) => ({ stream, offsets: offsetSetOf([{ from: start, to: end }]) })),
    ],
    async *read(ranges) {
      for await (const { stream, messages } of readKafka(kafka, ranges))
        yield { stream, messages, origin: origins.get(stream.name)!, isStored: true };
    },
    close: () => Promise.resolve(),
  };
}
