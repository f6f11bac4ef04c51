// A connection on kafkajs's internals, since its public API cannot hand over raw record batches.
// test/sources/kafka/connection.integration.test.ts holds the pinned version to what is assumed here.
import type { Socket } from 'node:net';
import type { AssignerProtocol, ISocketFactory, Logger } from 'kafkajs';
import { tlsOptions } from '../../base/tls-options.ts';
import type { KafkaAccess } from '../../model/access.ts';
import type { Address } from './address.ts';
import { bearerMechanism } from './bearer.ts';
import { internal } from './kafkajs.ts';
import type { Versions } from './protocol/versions.ts';

const CONNECT_TIMEOUT_MS = 8000;
const REQUEST_TIMEOUT_MS = 30_000;
/** With kafkajs's ten seconds, a short-lived token would be sent again before every request, which a broker refuses. */
const REAUTHENTICATE_BEFORE_MS = 1000;

/** A request in Kafka's flexible encoding, and how to read its response. Both start at the header's tags. */
export interface Request<Response extends { throttleMs: number }> {
  apiName: string;
  apiKey: number;
  apiVersion: number;
  body: Buffer;
  /** How long the broker may hold the request on purpose. */
  waitMs: number;
  decode(bytes: Buffer): Response;
}

/** Makes a request in a version that this broker has. */
export type Negotiated<Response extends { throttleMs: number }> = (broker: Versions) => Request<Response>;

type ByTopic<Partition> = { topic: string; partitions: ({ partition: number } & Partition)[] }[];

export interface Transacting {
  transactionalId: string;
  producerId: string;
  producerEpoch: number;
}

/** Requests that kafkajs encodes well enough. A broker's error code is thrown as the error's `code`. */
interface KafkajsRequests {
  listOffsets(request: {
    isolationLevel: number;
    topics: ByTopic<{ timestamp: number }>;
  }): Promise<{ responses: ByTopic<{ offset: string }> }>;
  findGroupCoordinator(request: {
    groupId: string;
    coordinatorType: 0 | 1;
  }): Promise<{ coordinator: Address }>;
  initProducerId(request: {
    transactionalId: string;
    transactionTimeout: number;
  }): Promise<Omit<Transacting, 'transactionalId'>>;
  addPartitionsToTxn(
    request: Transacting & { topics: { topic: string; partitions: number[] }[] },
  ): Promise<unknown>;
  addOffsetsToTxn(request: Transacting & { groupId: string }): Promise<unknown>;
  txnOffsetCommit(
    request: Transacting & { groupId: string; topics: ByTopic<{ offset: number; metadata: string }> },
  ): Promise<unknown>;
  endTxn(request: Transacting & { transactionResult: boolean }): Promise<unknown>;
  describeConfigs(request: {
    resources: { type: 2; name: string; configNames: string[] }[];
    includeSynonyms: false;
  }): Promise<{ resources: { configEntries: { configValue: string }[] }[] }>;
  offsetCommit(request: {
    groupId: string;
    groupGenerationId: number;
    memberId: string;
    topics: ByTopic<{ offset: number }>;
  }): Promise<unknown>;
}

interface KafkajsBroker extends KafkajsRequests {
  versions: Partial<Record<number, { maxVersion: number }>>;
  connect(): Promise<void>;
}

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
}

interface KafkajsConnection {
  requestQueue: RequestQueue;
  /** The parts of a response that has not fully arrived. */
  chunks: Buffer[];
  bytesBuffered: number;
  connect(): Promise<unknown>;
  processData(chunk: Buffer): void;
}

interface KafkajsPool {
  pool: KafkajsConnection[];
  send(request: object): Promise<unknown>;
}

const Broker = internal('broker') as new (options: object) => KafkajsBroker;
const ConnectionPool = internal('network/connectionPool') as new (options: object) => KafkajsPool;
const Encoder = internal('protocol/encoder') as new (size: number) => object;
const openSocket = (internal('network/socketFactory') as () => ISocketFactory)();
const { createLogger } = internal('loggers') as { createLogger: (options: object) => Logger };

export const ASSIGNER_PROTOCOL = internal('consumer/assignerProtocol') as typeof AssignerProtocol;

/**
 * The two sockets to one broker: fetches have their own, so that a long poll delays nothing else. A connection is never
 * reopened, because kafkajs would keep the bytes of a response that was cut short.
 */
export class Connection {
  readonly #sockets: Socket[] = [];
  readonly #pool: KafkajsPool;
  readonly #broker: KafkajsBroker;
  #closed = false;

  constructor({ host, port }: Address, { tls, sasl, clientId = 'eventfold' }: KafkaAccess = {}) {
    const logger = createLogger({ level: 0, logCreator: () => () => {} });
    const socketFactory: ISocketFactory = (options) => {
      if (this.#closed) throw new Error('the connection is closed');
      const socket = openSocket(options).setNoDelay();
      this.#sockets.push(socket);
      return socket.on('close', () => this.close('the broker closed the connection'));
    };
    this.#pool = new ConnectionPool({
      host,
      port,
      logger,
      socketFactory,
      clientId,
      ssl: tls && tlsOptions(tls),
      // kafkajs adds functions to the object that it is given.
      sasl: sasl?.mechanism === 'OAUTHBEARER' ? bearerMechanism(sasl, host) : sasl && { ...sasl },
      reauthenticationThreshold: REAUTHENTICATE_BEFORE_MS,
      connectionTimeout: REQUEST_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
    });
    for (const connection of this.#pool.pool) {
      stopIdlePolling(connection.requestQueue);
      gatherResponses(connection);
      onMalformedResponse(connection, () => this.close("the answer is not in Kafka's protocol"));
    }
    this.#broker = new Broker({ connectionPool: this.#pool, logger });
  }

  get closed(): boolean {
    return this.#closed;
  }

  get kafkajs(): KafkajsRequests {
    return this.#broker;
  }

  async open(): Promise<void> {
    const timer = setTimeout(() => this.close(`no answer in ${CONNECT_TIMEOUT_MS} ms`), CONNECT_TIMEOUT_MS);
    try {
      await this.#broker.connect();
      // Left to kafkajs, two first fetches at once would each open the second socket.
      await Promise.all(this.#pool.pool.map((connection) => connection.connect()));
    } finally {
      clearTimeout(timer);
    }
  }

  /** -1 when the broker does not know the request. */
  maxVersion(apiKey: number): number {
    return this.#broker.versions[apiKey]?.maxVersion ?? -1;
  }

  async send<Response extends { throttleMs: number }>(negotiated: Negotiated<Response>): Promise<Response> {
    const request = negotiated(this);
    const { apiName, apiKey, apiVersion } = request;
    const sent = this.#pool.send({
      request: {
        apiName,
        apiKey,
        apiVersion,
        encode: () => Object.assign(new Encoder(0), { buf: request.body, offset: request.body.length }),
      },
      requestTimeout: request.waitMs + REQUEST_TIMEOUT_MS,
      response: {
        decode(bytes: Buffer) {
          const response = request.decode(bytes);
          return { response, clientSideThrottleTime: response.throttleMs };
        },
        parse: ({ response }: { response: Response }) => response,
      },
    });
    return (await sent) as Response;
  }

  /** Fails whatever is in flight, at once: kafkajs's own disconnect would wait for it. */
  close(reason = 'the connection is closed'): void {
    this.#closed = true;
    for (const socket of this.#sockets) socket.destroy(new Error(reason));
  }
}

/** kafkajs would keep a large response's pieces until it is whole, and then copy them into a new buffer. */
function gatherResponses(connection: KafkajsConnection): void {
  const processData = connection.processData.bind(connection);
  let response: Buffer | undefined;
  let filled = 0;
  connection.processData = function gather(chunk) {
    if (!response && connection.bytesBuffered === 0 && chunk.length >= 4)
      response = bufferFor(4 + chunk.readInt32BE(0));
    if (!response) return processData(chunk);
    const taken = chunk.copy(response, filled);
    if ((filled += taken) < response.length) return;
    const whole = response;
    response = undefined;
    filled = 0;
    connection.chunks = [];
    processData(whole);
    if (taken < chunk.length) gather(chunk.subarray(taken));
  };
}

/** kafkajs throws out of the socket's event when a response has an impossible length, ending the process. */
function onMalformedResponse(connection: KafkajsConnection, handle: () => void): void {
  const processData = connection.processData.bind(connection);
  connection.processData = (chunk) => {
    try {
      processData(chunk);
    } catch {
      handle();
    }
  };
}

/** kafkajs 2.2.4 re-arms this timer with a negative delay, and so wakes every millisecond for ever. */
function stopIdlePolling(queue: RequestQueue): void {
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) schedule();
  };
}

// A fetch response lives long enough to reach V8's old generation, where tens of megabytes pile up before a collection.
// So a reader may release a response that it has finished, and the buffer is used for the next.

/** The size of a worker's fetch. A worker decodes one response while the next is in flight. */
export const FETCH_BYTES = 2 * 2 ** 20;
const MIN_POOLED_BYTES = 2 ** 16;
const POOLED_BUFFER_BYTES = FETCH_BYTES + 2 ** 16;
const MAX_SPARE_BUFFERS = 4;

const lent = new WeakSet<ArrayBufferLike>();
const spare: ArrayBufferLike[] = [];

/** A pooled buffer, unless the response is too small to matter or unusually large. */
function bufferFor(byteCount: number): Buffer | undefined {
  if (byteCount < MIN_POOLED_BYTES || byteCount > POOLED_BUFFER_BYTES) return undefined;
  const memory = spare.pop() ?? Buffer.allocUnsafeSlow(POOLED_BUFFER_BYTES).buffer;
  lent.add(memory);
  return Buffer.from(memory, 0, byteCount);
}

/** Returns the responses' buffers to the pool. Nothing in them may be read afterwards. */
export function releaseResponses(fetched: { memory?: ArrayBufferLike }[]): void {
  for (const { memory } of fetched)
    if (memory && lent.delete(memory) && spare.length < MAX_SPARE_BUFFERS) spare.push(memory);
}
