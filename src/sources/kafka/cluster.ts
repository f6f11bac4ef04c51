import { setTimeout as sleep } from 'node:timers/promises';
import type { KafkaAccess } from '../../model/access.ts';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';
import type { Stream, Position } from '../../model/message.ts';
import { formatAddress, type Address } from './address.ts';
import { Connection, type Negotiated } from './connection.ts';
import { connectionFailure } from './failures.ts';
import { type FetchPosition, fetchRequest, type FetchLimits, type FetchResponse } from './protocol/fetch.ts';
import { hasTopicId, metadataRequest, type Metadata, type TopicMetadata } from './protocol/metadata.ts';
import { ERROR_CODE, Outage, brokerError } from './retry.ts';

const RECHECK_EVERY_MS = 30_000;
const SILENT_BROKER_MS = 2000;

/** The connections to a cluster's brokers, and who leads each partition. Nothing here retries. */
export class Cluster {
  readonly #bootstrapServers: Address[];
  readonly #access: KafkaAccess;
  readonly #connections = new Map<string, { connection: Connection; opened: Promise<void> }>();
  readonly #topics = new Map<string, TopicMetadata>();
  #brokers: Address[] = [];
  #lastAnswered: Address | undefined;
  #recheckedAtMs = performance.now();
  #rechecks = 0;
  #closed = false;

  constructor(bootstrapServers: Address[], access: KafkaAccess = {}) {
    this.#access = access;
    this.#bootstrapServers = bootstrapServers;
  }

  /** Runs requests on one broker. Whatever fails is thrown as an Outage or a UserError. */
  async request<T>(
    address: Address,
    subject: string,
    use: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    if (this.#closed) throw new Outage('the Kafka client is closed');
    const name = formatAddress(address);
    let entry = this.#connections.get(name);
    if (!entry || entry.connection.closed) {
      const connection = new Connection(address, this.#access);
      entry = { connection, opened: connection.open() };
      this.#connections.set(name, entry);
    }
    try {
      await entry.opened;
      return await use(entry.connection);
    } catch (error) {
      if (error instanceof UserError) throw error;
      const failure = connectionFailure(error, name, this.#access);
      if (!failure) throw brokerError(codeOf(error) as number, subject);
      entry.connection.close();
      throw failure;
    }
  }

  send<T extends { throttleMs: number }>(
    address: Address,
    subject: string,
    request: Negotiated<T>,
  ): Promise<T> {
    return this.request(address, subject, (connection) => connection.send(request));
  }

  /** Sends to the broker that answered last, or else to all at once, so that a silent one costs no time. */
  async requestAny<T>(subject: string, use: (connection: Connection) => Promise<T>): Promise<T> {
    const everyone = new Map(
      [...this.#bootstrapServers, ...this.#brokers].map((one) => [formatAddress(one), one]),
    );
    const attempts = (this.#lastAnswered ? [this.#lastAnswered] : [...everyone.values()]).map(
      async (address) => ({ address, answer: await this.request(address, subject, use) }),
    );
    try {
      const { address, answer } = await Promise.any(attempts);
      this.#lastAnswered = address;
      return answer;
    } catch (error) {
      this.#lastAnswered = undefined;
      const errors = (error as AggregateError).errors as Error[];
      throw (
        errors.find((one) => !(one instanceof Outage) || one.fatalError) ??
        new Outage(errors.map(messageOf).join('; '))
      );
    }
  }

  /**
   * Reads the metadata of the named topics, or of all, and returns those that exist. If the response is older than the
   * cached metadata, as from a broker that is cut off from the controller, every broker is asked.
   */
  async refresh(names: string[] | undefined): Promise<TopicMetadata[]> {
    const metadata = await this.#metadataFrom(undefined, names);
    const topics = metadata.topics.filter(exists);
    if (isBehind(topics, this.#known(names))) await this.refreshFromAll(names);
    else {
      this.#brokers = metadata.brokers;
      this.#replace(names, topics);
    }
    return this.#known(names);
  }

  /**
   * Asks every broker, and keeps each partition's leader with the highest epoch. Returns whether all answered. Only
   * then may the cache go back, as it must when a topic is deleted or the cluster is restored from a backup.
   */
  async refreshFromAll(names: string[] | undefined): Promise<boolean> {
    if (this.#brokers.length === 0) await this.refresh([]);
    const asked = this.#brokers;
    const answers: (Metadata & { address: Address })[] = [];
    const requests = asked.map(async (address) => {
      const metadata = await this.#metadataFrom(address, names);
      answers.push({ ...metadata, topics: metadata.topics.filter(exists), address });
    });
    await Promise.race([Promise.allSettled(requests), sleep(SILENT_BROKER_MS, undefined, { ref: false })]);
    await Promise.any(requests).catch((error: AggregateError) => {
      // The brokers may all have moved, so the next request goes to the bootstrap servers.
      this.#lastAnswered = undefined;
      this.#brokers = [];
      throw error.errors[0] ?? new Outage('Kafka names no broker');
    });

    const allAnswered = answers.length === asked.length;
    const newest = newestOf([allAnswered ? [] : this.#known(names), ...answers.map(({ topics }) => topics)]);
    this.#replace(names, newest);
    const upToDate = answers.find(({ topics }) => !isBehind(topics, newest));
    this.#lastAnswered = upToDate?.address;
    this.#brokers = upToDate?.brokers ?? asked;
    return allAnswered;
  }

  /** Fetches partitions that all have this leader. */
  fetch(leader: Address, positions: FetchPosition[], limits: FetchLimits): Promise<FetchResponse> {
    return this.send(leader, 'a fetch', fetchRequest(positions, limits));
  }

  /** Makes the next refresh ask this broker. */
  preferBroker(address: Address): void {
    this.#lastAnswered = address;
  }

  /** With no address, any broker may answer. */
  #metadataFrom(address: Address | undefined, names: string[] | undefined): Promise<Metadata> {
    const ask = (connection: Connection): Promise<Metadata> =>
      connection.send(metadataRequest(names, this.#access.ignoresTopicIds));
    return address ? this.request(address, 'the cluster', ask) : this.requestAny('the cluster', ask);
  }

  #known(names: string[] | undefined): TopicMetadata[] {
    return names ? names.flatMap((name) => this.#topics.get(name) ?? []) : [...this.#topics.values()];
  }

  #replace(names: string[] | undefined, topics: TopicMetadata[]): void {
    for (const { name } of this.#known(names)) this.#topics.delete(name);
    for (const topic of topics) this.#topics.set(topic.name, topic);
  }

  /**
   * A leader that is cut off from the controller keeps answering fetches with no records, and still names itself as the
   * leader. So each broker in turn is asked for a newer leader, at intervals. A failure is ignored.
   */
  async recheckLeaders(nowMs = performance.now()): Promise<void> {
    if (this.#brokers.length < 2 || nowMs - this.#recheckedAtMs < RECHECK_EVERY_MS) return;
    this.#recheckedAtMs = nowMs;
    const address = this.#brokers[this.#rechecks++ % this.#brokers.length]!;
    const metadata = await this.#metadataFrom(address, [...this.#topics.keys()]).catch(() => undefined);
    for (const { name, id, leaders } of metadata?.topics ?? []) {
      const known = this.#topics.get(name);
      if (known?.id !== id) continue;
      for (const [partition, leader] of leaders) {
        if (leader.epoch <= (known.leaders.get(partition)?.epoch ?? Infinity) || !leader.address) continue;
        known.leaders.set(partition, leader);
        this.#lastAnswered = address;
      }
    }
  }

  /** The partition's leader, according to the cached metadata. */
  leaderOf(stream: Stream): Address {
    const topic = this.#topics.get(stream.name);
    if (this.knows(stream)) {
      const leader = topic?.leaders.get(stream.partition)?.address;
      if (!leader) throw new Outage(`${describeStream(stream)} has no leader`);
      return leader;
    }
    const fatalError = missingTopicError(stream, topic);
    // The broker that was asked may only be behind the others.
    this.#lastAnswered = undefined;
    throw new Outage(fatalError.message, fatalError);
  }

  /** The leader's epoch according to the cached metadata, or -1. */
  epochOf(stream: Stream): number {
    return this.#topics.get(stream.name)?.leaders.get(stream.partition)?.epoch ?? -1;
  }

  /** A position's own epoch proves an election too, which the metadata may not show yet. */
  withLeaderEpoch(position: Position): FetchPosition {
    const known = this.epochOf(position.stream);
    return { ...position, currentLeaderEpoch: known < 0 ? -1 : Math.max(known, position.leaderEpoch ?? -1) };
  }

  knows(stream: Stream): boolean {
    const topic = this.#topics.get(stream.name);
    return topic?.id === stream.id && topic.leaders.has(stream.partition);
  }

  close(): void {
    this.#closed = true;
    for (const { connection } of this.#connections.values()) connection.close();
  }
}

export function describeStream(stream: Stream): string {
  return `topic ${stream.name}, partition ${stream.partition}`;
}

export function topicNames(streams: Stream[]): string[] {
  return [...new Set(streams.map((stream) => stream.name))];
}

/** Whether a response lacks a topic, a partition or a leader epoch that is already known. */
function isBehind(answer: TopicMetadata[], known: TopicMetadata[]): boolean {
  const byName = new Map(answer.map((topic) => [topic.name, topic]));
  return known.some(({ name, id, leaders }) => {
    const topic = byName.get(name);
    if (topic?.id !== id) return topic === undefined;
    return [...leaders].some(
      ([partition, { epoch }]) => (topic.leaders.get(partition)?.epoch ?? -Infinity) < epoch,
    );
  });
}

/** Takes each partition's leader with the highest epoch. On a tie, or if topic ids differ, the later response wins. */
function newestOf(answers: TopicMetadata[][]): TopicMetadata[] {
  const newest = new Map<string, TopicMetadata>();
  for (const topic of answers.flat()) {
    const earlier = newest.get(topic.name);
    const leaders = new Map(topic.leaders);
    for (const [partition, leader] of earlier?.id === topic.id ? earlier.leaders : []) {
      if (leader.epoch > (leaders.get(partition)?.epoch ?? -Infinity)) leaders.set(partition, leader);
    }
    newest.set(topic.name, { ...topic, leaders });
  }
  return [...newest.values()];
}

function exists({ errorCode, name }: TopicMetadata): boolean {
  if (errorCode === ERROR_CODE.unknownTopic || errorCode === ERROR_CODE.invalidTopic) return false;
  if (errorCode !== 0) throw brokerError(errorCode, `topic ${name}`);
  return true;
}

/** Reading such a topic from its beginning, as if it had been created again, would store each message twice. */
export function gainedIdError(topic: string): UserError {
  return new UserError(
    `topic ${topic} was first read without an id, and now has one, as after an upgrade of the brokers`,
    'to go on where the table stands, set eventfold.topic.ids=false in --kafka-config',
  );
}

function missingTopicError(stream: Stream, topic: TopicMetadata | undefined): UserError {
  if (topic && topic.id !== stream.id && !hasTopicId(stream)) return gainedIdError(stream.name);
  if (topic && topic.id !== stream.id) {
    return new UserError(
      `topic ${stream.name} was deleted and created again: its id was ${stream.id} and is now ${topic.id}`,
      `offsets in the old topic mean nothing in the new one; to read it from its beginning, start again with --accept-recreated ${stream.name}`,
    );
  }
  return new UserError(
    `${topic ? describeStream(stream) : `topic ${stream.name}`} no longer exists`,
    'if that was meant, start again: run reads the other topics, and waits for this one',
  );
}
