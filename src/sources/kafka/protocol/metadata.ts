// The Metadata request and its response.
import type { Address } from '../address.ts';
import { createHash } from 'node:crypto';
import type { Negotiated } from '../connection.ts';
import { negotiate } from './versions.ts';
import { int8, NO_TOPIC_ID, uuid, type WireReader } from './wire.ts';

/** Version 10, from Kafka 2.8, gives topic ids, and version 7 leader epochs. */
const METADATA = { apiName: 'Metadata', apiKey: 3, versions: [10, 7, 4], flexibleFrom: 9 };

/** What stands for the id of a topic that has none. */
export function idOfName(name: string): string {
  return `name-${createHash('sha256').update(name).digest('base64url').slice(0, 17)}`;
}

export const hasTopicId = ({ id, name }: { id: string; name: string }): boolean =>
  !id.startsWith('name-') || id !== idOfName(name);

export interface Leader {
  /** Undefined while the partition has none. */
  address: Address | undefined;
  /** Grows with each election. It is -1 if the broker gives none. */
  epoch: number;
}

export interface TopicMetadata {
  errorCode: number;
  name: string;
  id: string;
  internal: boolean;
  /** Each partition's leader. */
  leaders: Map<number, Leader>;
}

export interface Metadata {
  throttleMs: number;
  brokers: Address[];
  topics: TopicMetadata[];
}

/** Asks about the named topics, or about all. */
export function metadataRequest(names: string[] | undefined, ignoresIds = false): Negotiated<Metadata> {
  return (broker) => {
    const { head, version, wire } = negotiate(METADATA, broker);
    const topics = names?.map((name) =>
      wire.struct(...(version >= 10 ? [uuid(NO_TOPIC_ID)] : []), wire.string(name)),
    );
    // Nothing is created, and no list of the operations allowed on the cluster or the topics is wanted.
    const body = wire.body(wire.array(topics), int8(0), ...(version >= 10 ? [int8(0), int8(0)] : []));
    return { ...head, body, waitMs: 0, decode: (bytes) => decode(wire.reader(bytes), version, ignoresIds) };
  };
}

function decode(reader: WireReader, version: number, ignoresIds: boolean): Metadata {
  const throttleMs = reader.int32();
  const brokers = new Map(
    reader.structs(() => {
      const nodeId = reader.int32();
      const address = { host: reader.string(), port: reader.int32() };
      reader.string(); // rack
      return [nodeId, address];
    }),
  );
  reader.string(); // cluster id
  reader.int32(); // controller
  const topics = reader.structs(() => {
    const topic = {
      errorCode: reader.int16(),
      name: reader.string(),
      id: version >= 10 ? reader.uuid() : NO_TOPIC_ID,
      internal: reader.boolean(),
      leaders: new Map(reader.structs(() => readLeader(reader, brokers, version))),
    };
    if (version >= 10) reader.int32(); // allowed operations
    return ignoresIds || topic.id === NO_TOPIC_ID ? { ...topic, id: idOfName(topic.name) } : topic;
  });
  return { throttleMs, brokers: [...brokers.values()], topics };
}

function readLeader(reader: WireReader, brokers: Map<number, Address>, version: number): [number, Leader] {
  reader.int16(); // an error code, which matters only when there is no leader
  const partition = reader.int32();
  const leader = { address: brokers.get(reader.int32()), epoch: version >= 7 ? reader.int32() : -1 };
  for (let list = 0; list < (version >= 7 ? 3 : 2); list++) reader.array(() => reader.int32()); // all, in-sync and offline replicas
  return [partition, leader];
}
