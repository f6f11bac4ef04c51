// Stops a run whose --registry is missing or wrong, before it rejects a whole topic. A stray message with an unknown
// schema id is only a reject. One batch cannot tell the two cases apart, since it may hold only the stray, so the
// topic's latest messages are sampled.
import { groupBy } from '../../base/collections.ts';
import { readsTopic } from '../../compiler/topics.ts';
import { CurrentMessage } from '../../decode/current-message.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { UserError } from '../../model/errors.ts';
import type { MessageCursor, Stream } from '../../model/message.ts';
import type { Source } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { type KafkaClient, logsOf, readRange, streamsOf } from '../../sources/kafka/client.ts';
import type { Counts } from '../../tables/counts.ts';
import type { WriteTarget } from '../pipeline/open-batch.ts';
import type { SealedBatch } from '../pipeline/pipeline.ts';
import { loadingSchemas, rowBatchOf, Step } from '../pipeline/step.ts';
import { messageCount } from '../pipeline/tally.ts';

const SAMPLED_PER_PARTITION = 200;
/**
 * Fewer unknown schemas than this may be strays on a new topic. With no registry one is enough, since the flag is easy
 * to forget.
 */
const MIN_UNKNOWN = 10;

interface GuardOptions {
  sources: Source[];
  targets: WriteTarget[];
  schemas: WriterSchemas;
  /** Opens a separate client, so that sampling does not disturb the worker's fetches. */
  connect: () => KafkaClient;
}

/** Tombstones and undecodable messages count for neither side. */
interface Evidence {
  unknown: number;
  readable: number;
  /** The message of one such reject. */
  example?: string;
}

const isMostlyUnknown = ({ unknown, readable }: Evidence): boolean => unknown > 9 * readable;

function evidenceIn(all: Counts[]): Evidence {
  const evidence = { unknown: 0, readable: 0 };
  for (const counts of all) {
    const { unknown_schema: unknown = 0, undecodable = 0 } = counts.rejected;
    evidence.unknown += unknown;
    evidence.readable += messageCount(counts) - unknown - undecodable - counts.tombstones;
  }
  return evidence;
}

/** Decodes as the table does, since a key counts only if it is read, and gives the reject if there is one. */
function dryRun(target: WriteTarget, source: Source, schemas: WriterSchemas) {
  const batch = rowBatchOf(target.table);
  const step = new Step({ source, table: target.table, batch, givenType: undefined });
  const message = new CurrentMessage(source, schemas);
  return async (stream: Stream, cursor: MessageCursor): Promise<Rejection | undefined> => {
    batch.clear();
    message.moveTo(stream, cursor);
    const outcome = await loadingSchemas(schemas, () => step.take(message));
    return outcome instanceof Rejection ? outcome : undefined;
  };
}

async function sample(topic: string, tableName: string, options: GuardOptions): Promise<Evidence> {
  const target = options.targets.find(({ table }) => table.name === tableName)!;
  const source = options.sources.find(
    (each) => target.table.sources.includes(each.name) && readsTopic(each, topic),
  )!;
  const rejectionOf = dryRun(target, source, options.schemas);
  const evidence: Evidence = { unknown: 0, readable: 0 };
  const kafka = options.connect();
  try {
    const streams = (await kafka.topics([topic])).flatMap(streamsOf);
    for (const { stream, start, end } of await logsOf(kafka, streams)) {
      const from = Math.max(start, end - SAMPLED_PER_PARTITION);
      for await (const cursor of readRange(kafka, stream, from, end)) {
        if (cursor.valueStart < 0) continue;
        const rejection = await rejectionOf(stream, cursor);
        if (rejection?.reason === 'unknown_schema') {
          evidence.unknown++;
          evidence.example = rejection.message;
        } else if (rejection?.reason !== 'undecodable') evidence.readable++;
      }
    }
  } finally {
    await kafka.close();
  }
  return evidence;
}

/** Returns the check that batches must pass before they are committed. The check throws a UserError. */
export function registryGuard(options: GuardOptions): (batches: SealedBatch[]) => Promise<void> {
  // Once a table has been seen to read a topic, the registry is the right one for as long as the process lives.
  const proven = new Set<string>();
  return async (batches) => {
    for (const { table, ranges, tally } of batches) {
      for (const [topic, ofTopic] of groupBy(ranges, ({ stream }) => stream.name)) {
        const key = JSON.stringify([table, topic]);
        if (proven.has(key)) continue;
        let evidence = evidenceIn(ofTopic.map(({ counts }) => counts));
        if (isMostlyUnknown(evidence)) {
          const sampled = await sample(topic, table, options);
          if (sampled.unknown + sampled.readable > 0) evidence = sampled;
        }
        if (!isMostlyUnknown(evidence)) {
          if (evidence.readable > 0) proven.add(key);
        } else if (options.schemas === NO_REGISTRY) {
          throw new UserError(
            `topic ${topic} holds Schema Registry messages, and no registry was given`,
            'add --registry URL; or, if the topic should hold only plain JSON, add FORMAT JSON to its SOURCE',
          );
        } else if (evidence.unknown >= MIN_UNKNOWN) {
          const example = evidence.example ?? tally.examples.unknown_schema!.message;
          throw new UserError(
            `nearly all of the latest messages of topic ${topic} name schemas that cannot be had: ${example}`,
            "check that --registry, with its context, is the one that the topic's producers use",
          );
        }
      }
    }
  };
}
