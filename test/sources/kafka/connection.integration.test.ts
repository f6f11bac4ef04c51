import { createHook } from 'node:async_hooks';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../scripts/free-ports.js';
import { parseAddress } from '../../../src/sources/kafka/address.ts';
import { Connection } from '../../../src/sources/kafka/connection.ts';
import { errorName } from '../../../src/sources/kafka/kafkajs.ts';
import { metadataRequest } from '../../../src/sources/kafka/protocol/metadata.ts';
import { kafkaBrokers } from '../../support/kafka.ts';
import { connect } from './reading.ts';
import { listenOnLoopback } from '../../support/loopback.ts';

async function listen(onSocket) {
  const server = createServer((socket) => onSocket(socket.on('error', () => {})));
  return { address: await listenOnLoopback(server) };
}

describe("what is assumed of kafkajs's insides", () => {
  async function open(context) {
    const address = parseAddress(kafkaBrokers(context).split(',')[0]);
    const connection = new Connection(address);
    onTestFinished(() => connection.close());
    await connection.open();
    return { connection, address };
  }

  test('is assumed of one version', () => {
    const require = createRequire(import.meta.url);
    expect(require('kafkajs/package.json').version).toBe('2.2.4');
    expect(require('../../../package.json').dependencies.kafkajs).toBe('2.2.4');
    expect([errorName(1), errorName(9999)]).toEqual(['OFFSET_OUT_OF_RANGE', 'error 9999']);
  });

  test('it sends our request and hands back the raw response', async (context) => {
    const { connection, address } = await open(context);
    expect(connection.maxVersion(3)).toBeGreaterThanOrEqual(10);
    expect(connection.maxVersion(9999)).toBe(-1);
    expect((await connection.send(metadataRequest([]))).brokers).toContainEqual(address);
  });

  test("it throws a broker's error with its number", async (context) => {
    const { connection } = await open(context);
    const topics = [{ topic: 'no-such-topic', partitions: [{ partition: 0, timestamp: -1 }] }];
    await expect(connection.kafkajs.listOffsets({ isolationLevel: 1, topics })).rejects.toMatchObject({
      code: 3,
    });
  });

  test('it waits out a throttle', async (context) => {
    const { connection } = await open(context);
    const throttled = (throttleMs) => (broker) => ({
      ...metadataRequest([])(broker),
      decode: () => ({ throttleMs }),
    });
    await connection.send(throttled(50));
    await connection.send(throttled(600_000));
    expect(await Promise.race([connection.send(metadataRequest([])), sleep(200, 'held')])).toBe('held');
  });

  test('an idle connection sets no timers', async (context) => {
    await open(context);
    let timers = 0;
    const idle = sleep(300);
    const hook = createHook({
      init(_, type) {
        if (type === 'Timeout' && new Error().stack.includes('kafkajs')) timers++;
      },
    }).enable();
    await idle;
    hook.disable();
    expect(timers).toBe(0);
  });

  test('a closed connection stays closed', async (context) => {
    const { connection } = await open(context);
    connection.close();
    await expect(connection.send(metadataRequest([]))).rejects.toThrow('closed');
    await expect(connection.send(metadataRequest([]))).rejects.toThrow('closed');
  });
});

describe('at the start', () => {
  const refusal = (address) => ({
    name: 'UserError',
    message: expect.stringContaining(`no Kafka broker answers at ${address} (`),
    help: expect.stringContaining('--brokers'),
  });

  test('a port with nothing on it is named', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    await expect(connect(address)).rejects.toMatchObject(refusal(address));
  });

  test.each([
    ['hangs up', (socket) => socket.destroy()],
    ['speaks HTTP', (socket) => socket.resume().end('HTTP/1.1 400 Bad Request\r\n\r\n')],
    ['sends a negative length', (socket) => socket.resume().write(Buffer.alloc(16, 0xff))],
    ['sends an empty response', (socket) => socket.resume().write(Buffer.alloc(4))],
    ['says nothing', (socket) => socket.resume()],
  ])('a server that %s is named', async (_, onSocket) => {
    const { address } = await listen(onSocket);
    await expect(connect(address)).rejects.toMatchObject(refusal(address));
  });

  test('one broker that answers is enough', async (context) => {
    const { address } = await listen((socket) => socket.resume());
    const { client } = await connect(`${address},${kafkaBrokers(context)}`);
    expect(await client.topics([])).toEqual([]);
  });

  test('the signal ends the attempt', async () => {
    const stop = new AbortController();
    const { address } = await listen(() => stop.abort(new Error('stopped')));
    await expect(connect(address, stop.signal)).rejects.toThrow('stopped');
  });
});

test('an address is host:port', () => {
  expect(parseAddress('PLAINTEXT://kafka_1.local:9092')).toEqual({ host: 'kafka_1.local', port: 9092 });
  expect(parseAddress('[::1]:9092')).toEqual({ host: '::1', port: 9092 });
  for (const wrong of ['localhost', ':9092', 'localhost:0', 'localhost:70000', 'http://localhost:9092']) {
    expect(() => parseAddress(wrong)).toThrow("is not a Kafka broker's address");
  }
});
