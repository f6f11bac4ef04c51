// Finds all that must go with some messages: their copies, whatever has their keys, and the copies of those in turn.
import { getOrCompute } from '../../base/collections.ts';
import { streamKey } from '../../model/message.ts';
import { type Origin, originsOf, type StreamOffsets, subtract, unite, within } from '../../model/offsets.ts';
import { logsOf } from '../../sources/kafka/client.ts';
import {
  type MessageDigests,
  messageDigestOf,
  messageMatcher,
  type Part,
} from '../../tables/erasure/digests.ts';
import { type ErasureList, type Erasures, mergeErasures, newErasures } from '../../tables/erasure/list.ts';
import { findKeys } from '../../tables/erasure/stored-keys.ts';
import type { FoundMessage, MessageFilter } from '../../tables/erasure/stored-messages.ts';
import { findCopies, holdsMessages, type StoredFiles } from '../../tables/erasure/survey.ts';
import { inGroups, pathsOf } from '../../tables/file-groups.ts';
import type { StoredData } from '../../tables/stored-data.ts';
import { findRecords } from '../../tables/outbox/search.ts';
import { partitionsOf } from '../../tables/progress.ts';
import { readKafka } from '../history/kafka-messages.ts';
import { topicsOf } from '../stream/subscriptions.ts';
import { candidatesFor, holdsText, holds } from './containing.ts';
import { type DuplicatesOptions, findDuplicates } from './duplicates.ts';

export interface SearchOptions extends DuplicatesOptions {
  data: StoredData;
  /** Every table's files, and those of its rejects. */
  stored: StoredFiles[];
  /** The list as it stands. A list that is yet to be made has its salt already. */
  list: ErasureList;
  partsOf: (message: FoundMessage) => Part[];
  signal?: AbortSignal | undefined;
  onProgress?: ((task: string, share: number) => void) | undefined;
}

export interface Found extends Erasures {
  /** Those of the origins whose bytes could not be read, so that there is no digest of them. */
  withoutBytes: StreamOffsets[];
  /** Duplicates that may have an erased key, and cannot be read again. */
  unreadDuplicates: StreamOffsets[];
  /** By table: the duplicates that were looked at. */
  seenDuplicates: Map<string, StreamOffsets[]>;
}

const originOf = ({ id, partition, offset }: Origin): Origin => ({ id, partition, offset });

async function* storedMessages(options: SearchOptions, filter: MessageFilter): AsyncGenerator<FoundMessage> {
  const { data, stored, signal, onProgress } = options;
  for (const { table, files } of stored.filter(holdsMessages)) {
    const groups = inGroups(files);
    for (const [index, group] of groups.entries()) {
      signal?.throwIfAborted();
      onProgress?.(`searching ${table.name}`, index / groups.length);
      yield* data.messages(table, pathsOf(group), filter);
    }
  }
}

/** Those of the messages that Kafka still holds. */
async function* kafkaMessages(options: SearchOptions, wanted: StreamOffsets[]): AsyncGenerator<FoundMessage> {
  const { kafka, plan, stored } = options;
  if (!kafka || wanted.length === 0) return;
  // Flink's job records no topics, and the mappings may have ceased to name one that was read.
  const read = new Set(stored.flatMap(({ table }) => partitionsOf(table).map(({ topic }) => topic)));
  const topics = [...(await topicsOf(kafka, plan.sources)), ...(await kafka.topics([...read]))];
  const streams = wanted.flatMap(({ id, partition }) => {
    const topic = topics.find((each) => each.id === id && each.partitions.includes(partition));
    return topic ? { id, name: topic.name, partition } : [];
  });
  const offsets = new Map(wanted.map((each) => [streamKey(each), each.offsets]));
  const ranges = (await logsOf(kafka, streams)).map(({ stream, start, end }) => ({
    stream,
    offsets: within(offsets.get(streamKey(stream))!, [{ from: start, to: end }]),
  }));
  for await (const { stream, messages } of readKafka(kafka, ranges)) {
    while (messages.next()) {
      const { offset, bytes, valueStart, valueEnd } = messages;
      const value = valueStart < 0 ? null : bytes.subarray(valueStart, valueEnd);
      yield { ...stream, offset, key: messages.key(), value, headers: messages.headers() };
    }
  }
}

/** The rejects, archived messages and unsent records that hold the text. */
export async function findContaining(options: SearchOptions, text: string): Promise<StreamOffsets[]> {
  let found: Origin[] = [];
  for await (const message of storedMessages(options, candidatesFor(text)))
    if (holdsText(message, text)) found.push(originOf(message));
  for (const { pair } of options.stored.filter(({ side }) => side === 'main'))
    found = found.concat(await findRecords(pair, ({ content }) => holds(content, text)));
  return originsOf(found);
}

async function digestsOf(
  options: SearchOptions,
  origins: StreamOffsets[],
): Promise<Pick<Found, 'messages' | 'tombstones' | 'withoutBytes'>> {
  const salt = Buffer.from(options.list.salt, 'hex');
  const groups = new Map<string, MessageDigests>();
  const read: Origin[] = [];
  const tombstones: Origin[] = [];
  const take = (message: FoundMessage): void => {
    const parts = options.partsOf(message);
    const { digests } = getOrCompute(groups, JSON.stringify(parts), () => ({ parts, digests: [] }));
    digests.push(messageDigestOf(salt, message, parts));
    read.push(originOf(message));
    if (message.value === null) tombstones.push(read.at(-1)!);
  };
  for await (const message of storedMessages(options, { kind: 'origins', origins })) take(message);
  for await (const message of kafkaMessages(options, subtract(origins, originsOf(read)))) take(message);
  return {
    messages: [...groups.values()],
    tombstones: originsOf(tombstones),
    withoutBytes: subtract(origins, originsOf(read)),
  };
}

/** Follows digests and keys from these messages until they lead to no other. */
export async function search(options: SearchOptions, origins: StreamOffsets[]): Promise<Found> {
  const { data, stored, list, signal, onProgress } = options;
  let found = mergeErasures([]);
  let withoutBytes: StreamOffsets[] = [];
  let unread: StreamOffsets[] = [];
  const seenDuplicates = new Map<string, StreamOffsets[]>();
  for (let next = origins; next.length > 0;) {
    const digests = await digestsOf(options, next);
    withoutBytes = unite([...withoutBytes, ...digests.withoutBytes]);
    const fresh = newErasures(mergeErasures([digests]), found);
    const reached: Partial<Erasures>[] = [];
    for (const [index, files] of stored.entries()) {
      signal?.throwIfAborted();
      onProgress?.(`looking for copies in ${files.table.name}`, index / stored.length);
      if (holdsMessages(files)) {
        reached.push(await findCopies(data, files, list.salt, fresh));
        continue;
      }
      const ofRows = await findKeys(data, files, list.salt, next);
      const { keys } = newErasures(mergeErasures([ofRows]), found);
      const duplicates = await findDuplicates(options, files.pair, { ...list, keys }, next);
      reached.push(ofRows, { origins: duplicates.matching });
      unread = unite([...unread, ...duplicates.unread]);
      // Those that the first look sees are compared with every key, since the later looks see them too.
      if (keys.length > 0 && !seenDuplicates.has(files.table.name))
        seenDuplicates.set(files.table.name, duplicates.seen);
    }
    const done = unite([...found.origins, ...next]);
    found = mergeErasures([found, { origins: next }, digests, ...reached]);
    next = subtract(found.origins, done);
  }
  return { ...found, withoutBytes, unreadDuplicates: subtract(unread, found.origins), seenDuplicates };
}

/** Those of these messages that Kafka shows to be copies of the found ones. */
export async function copiesAmong(
  options: SearchOptions,
  origins: StreamOffsets[],
  found: Found,
): Promise<StreamOffsets[]> {
  const isCopy = messageMatcher(Buffer.from(options.list.salt, 'hex'), found.messages);
  const copies: Origin[] = [];
  for await (const message of kafkaMessages(options, origins))
    if (isCopy(message)) copies.push(originOf(message));
  return originsOf(copies);
}
