// A transactional producer. After any failure it is dropped, and its successor's start aborts what it left open. So no request is
// ever sent twice, and a process that has been replaced is fenced by the brokers.
import { crc32c } from '@node-rs/crc32';
import { setTimeout as sleep } from 'node:timers/promises';
import { compressSync } from 'snappy';
import { groupBy } from '../../base/collections.ts';
import { GrowingBytes } from '../../base/growing-bytes.ts';
import { codeOf, UserError } from '../../model/errors.ts';
import type { Stream } from '../../model/message.ts';
import type { Address } from './address.ts';
import type { Cluster } from './cluster.ts';
import type { Connection, Transacting } from './connection.ts';
import { coordinatorOf } from './group/member.ts';
import { offsetFetchRequest } from './protocol/offset-fetch.ts';
import { produceRequest } from './protocol/produce.ts';
import { brokerError, Outage } from './retry.ts';

/** A consumer of the topic waits this long for a transaction that a dead process left open, unless another takes over. */
const TRANSACTION_TIMEOUT_MS = 60_000;
const HEADER_BYTES = 61;
const TRANSACTIONAL = 0x10;
const SNAPPY = 2;
/** The coordinator is loading, is not there yet, or is still ending the transaction before. */
const PASSING = [14, 15, 51, 88];
const REFUSALS = new Map<number, Refusal>([
  [10, 'size'],
  [18, 'size'],
  [87, 'content'],
]);
const FENCED = [47, 90];
const MAX_WAITS = 100;
const MAX_SPARE_BATCHES = 48;

/** Another producer has started under the same id. */
export class Fenced extends UserError {}

type Refusal = 'size' | 'content';

/** The topic does not take this batch, however often it is sent. */
export class RecordsRefused extends UserError {
  readonly refusal: Refusal;
  /** How many records the batch had, and their bytes before compression. */
  readonly batch: { count: number; length: number };

  constructor(message: string, refusal: Refusal, batch: RecordsRefused['batch']) {
    super(message);
    this.refusal = refusal;
    this.batch = batch;
  }
}

/** The records of one batch. */
export class OutgoingBatch extends GrowingBytes {
  /** New buffers for each batch would cost more in collections than all the rest of sending it. */
  static readonly #spare: OutgoingBatch[] = [];
  count = 0;

  static empty(): OutgoingBatch {
    return Object.assign(OutgoingBatch.#spare.pop() ?? new OutgoingBatch(), { length: 0, count: 0 });
  }

  release(): void {
    if (OutgoingBatch.#spare.length < MAX_SPARE_BATCHES && this.bytes.length <= 2 ** 20)
      OutgoingBatch.#spare.push(this);
  }
}

export class Producer {
  readonly #cluster: Cluster;
  readonly #coordinator: Address;
  readonly #identity: Transacting;
  readonly #sequences = new Map<string, number>();
  /** The partitions of the open transaction. */
  readonly #joined = new Set<string>();
  /** By partition: the offset after the transaction's last record and the marker that will follow it. */
  #ends = new Map<number, number>();

  private constructor(cluster: Cluster, coordinator: Address, identity: Transacting) {
    this.#cluster = cluster;
    this.#coordinator = coordinator;
    this.#identity = identity;
  }

  /** Fences every earlier producer of this id, and waits until its last transaction has ended one way or the other. */
  static async start(cluster: Cluster, transactionalId: string): Promise<Producer> {
    const subject = `transactional id ${transactionalId}`;
    const { coordinator } = await cluster.requestAny(subject, (connection) =>
      retryWhileBusy(connection, (kafkajs) =>
        kafkajs.findGroupCoordinator({ groupId: transactionalId, coordinatorType: 1 }),
      ),
    );
    const { producerId, producerEpoch } = await cluster.request(coordinator, subject, (connection) =>
      retryWhileBusy(connection, (kafkajs) =>
        kafkajs.initProducerId({ transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS }),
      ),
    );
    return new Producer(cluster, coordinator, { transactionalId, producerId, producerEpoch });
  }

  #ask<T>(address: Address, call: (kafkajs: Connection['kafkajs']) => Promise<T>): Promise<T> {
    return this.#cluster.request(
      address,
      `transactional id ${this.#identity.transactionalId}`,
      (connection) => retryWhileBusy(connection, call),
    );
  }

  /** The note that the last committed transaction left beside this topic, unless the group's offsets have expired. */
  async note(topic: string): Promise<string | undefined> {
    const groupId = this.#identity.transactionalId;
    const coordinator = await coordinatorOf(this.#cluster, groupId);
    for (let waits = 1; ; waits++) {
      const request = offsetFetchRequest(groupId, topic, 0);
      const { errorCode, metadata } = await this.#cluster.send(coordinator, `group ${groupId}`, request);
      if (errorCode === 0) return metadata || undefined;
      if (!PASSING.includes(errorCode) || waits > MAX_WAITS) throw brokerError(errorCode, `group ${groupId}`);
      await sleep(2 * waits);
    }
  }

  /** Sends each partition's batches in order, as part of the open transaction. The streams are of one topic. */
  async send(batches: [Stream, OutgoingBatch[]][]): Promise<void> {
    const keyOf = ({ id, partition }: Stream): string => `${id}/${partition}`;
    const added = batches.map(([stream]) => stream).filter((stream) => !this.#joined.has(keyOf(stream)));
    const topics = [...groupBy(added, ({ name }) => name)].map(([topic, own]) => ({
      topic,
      partitions: own.map(({ partition }) => partition),
    }));
    if (added.length > 0)
      await this.#ask(this.#coordinator, (kafkajs) =>
        kafkajs.addPartitionsToTxn({ ...this.#identity, topics }),
      );
    for (const stream of added) this.#joined.add(keyOf(stream));

    const sends = batches.map(async ([stream, own]) => {
      for (const batch of own) {
        const { count, length } = batch;
        const sequence = this.#sequences.get(keyOf(stream)) ?? 0;
        this.#sequences.set(keyOf(stream), (sequence + count) % 2 ** 31);
        const request = produceRequest(this.#identity.transactionalId, stream, this.#sealed(batch, sequence));
        batch.release();
        const { errorCode, baseOffset } = await this.#cluster.send(
          this.#cluster.leaderOf(stream),
          `topic ${stream.name}`,
          request,
        );
        if (FENCED.includes(errorCode)) throw new Fenced('another process has taken over');
        if (errorCode !== 0) {
          const { message } = brokerError(errorCode, `topic ${stream.name}`);
          throw REFUSALS.has(errorCode)
            ? new RecordsRefused(message, REFUSALS.get(errorCode)!, { count, length })
            : new Outage(message);
        }
        this.#ends.set(stream.partition, baseOffset + count + 1);
      }
    });
    await Promise.allSettled(sends);
    await Promise.all(sends);
  }

  /**
   * Commits what was sent together with a note, as an offset of the group that has the producer's id as its name.
   * Gives, for each partition that it wrote to, the least offset that a later transaction can have.
   */
  async commit(topic: string, note: string): Promise<Map<number, number>> {
    const inGroup = { ...this.#identity, groupId: this.#identity.transactionalId };
    await this.#ask(this.#coordinator, (kafkajs) => kafkajs.addOffsetsToTxn(inGroup));
    const topics = [{ topic, partitions: [{ partition: 0, offset: 0, metadata: note }] }];
    await this.#ask(await coordinatorOf(this.#cluster, inGroup.groupId), (kafkajs) =>
      kafkajs.txnOffsetCommit({ ...inGroup, topics }),
    );
    await this.#ask(this.#coordinator, (kafkajs) =>
      kafkajs.endTxn({ ...this.#identity, transactionResult: true }),
    );
    this.#joined.clear();
    const ends = this.#ends;
    this.#ends = new Map();
    return ends;
  }

  /** Gives the batch's header and its records. Snappy takes half the time of LZ4's frames here, for a few bytes more. */
  #sealed({ written, count }: OutgoingBatch, sequence: number): Buffer[] {
    const [bytes, records] = [Buffer.alloc(HEADER_BYTES), compressSync(written, { copyOutputData: true })];
    const now = BigInt(Date.now());
    let at = bytes.writeBigInt64BE(0n);
    at = bytes.writeInt32BE(HEADER_BYTES + records.length - 12, at);
    at = bytes.writeInt32BE(-1, at); // the leader's epoch
    const crcAt = bytes.writeInt8(2, at);
    at = bytes.writeInt16BE(TRANSACTIONAL | SNAPPY, crcAt + 4);
    at = bytes.writeInt32BE(count - 1, at);
    at = bytes.writeBigInt64BE(now, bytes.writeBigInt64BE(now, at));
    at = bytes.writeBigInt64BE(BigInt(this.#identity.producerId), at);
    at = bytes.writeInt16BE(this.#identity.producerEpoch, at);
    bytes.writeInt32BE(count, bytes.writeInt32BE(sequence, at));
    bytes.writeUInt32BE(crc32c(records, crc32c(bytes.subarray(crcAt + 4))), crcAt);
    return [bytes, records];
  }
}

/** Asks again while the coordinator says that it is busy, which it does at the start of most transactions. */
async function retryWhileBusy<T>(
  connection: Connection,
  call: (kafkajs: Connection['kafkajs']) => Promise<T>,
): Promise<T> {
  for (let waits = 1; ; waits++) {
    try {
      return await call(connection.kafkajs);
    } catch (error) {
      const code = codeOf(error) as number;
      if (FENCED.includes(code)) throw new Fenced('another process has taken over');
      if (!PASSING.includes(code) || waits > MAX_WAITS) throw error;
      await sleep(2 * waits);
    }
  }
}
