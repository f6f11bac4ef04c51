import { connect as dial, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startKafka } from '../../../scripts/kafka-broker.js';
import { kafkaBrokers, produceWithJava, withAdmin } from '../../support/kafka.ts';
import { connect, LIMITS, messagesOf, readToEnd, streamsOf } from './reading.ts';
import { listenOnLoopback } from '../../support/loopback.ts';

/** Stands before a broker. Once cut, it drops each connection that has carried `allowance` bytes more. */
async function startProxy() {
  const proxy = { target: 0, address: '', allowance: Infinity };
  const server = createServer((client) => {
    const broker = dial(proxy.target, '127.0.0.1');
    const drop = () => [client, broker].forEach((socket) => socket.destroy());
    for (const socket of [client, broker]) socket.on('error', drop).on('close', drop);
    client.pipe(broker);
    broker.on('data', (bytes) => {
      client.write(bytes.subarray(0, proxy.allowance));
      proxy.allowance = Math.max(0, proxy.allowance - bytes.length);
      if (proxy.allowance === 0) client.end();
    });
  });
  proxy.address = await listenOnLoopback(server);
  return proxy;
}

test(
  'rides out a broken connection, a lost broker and a change of leader',
  { timeout: 300_000 },
  async (context) => {
    kafkaBrokers(context);
    const proxy = await startProxy();
    const first = await startKafka();
    onTestFinished(first.stop);
    const second = await startKafka({
      cluster: first.cluster,
      settings: { 'advertised.listeners': `PLAINTEXT://${proxy.address}` },
    });
    onTestFinished(second.stop);
    proxy.target = Number(second.brokers.split(':')[1]);

    const topic = 'rides';
    const replicaAssignment = [1, 2].map((node, partition) => ({ partition, replicas: [node] }));
    await withAdmin(first.brokers, (admin) =>
      admin.createTopics({ topics: [{ topic, replicaAssignment }], waitForLeaders: false }),
    );
    const values = ['a', 'b'].map((letter) => letter.repeat(100_000));
    await produceWithJava(first.brokers, topic, [
      { messages: values.map((value, partition) => ({ value, partition })) },
    ]);
    const stop = new AbortController();
    const { client, warnings } = await connect(first.brokers, stop.signal);
    const streams = await streamsOf(client, topic);
    const fetchBoth = async () => {
      const fetched = await client.fetch(
        streams.map((stream) => ({ stream, offset: 0 })),
        LIMITS,
      );
      return fetched.flatMap(({ segments }) => messagesOf(segments).map(({ value }) => value));
    };
    expect(await client.offsets(streams, 'latest')).toEqual([1, 1]);
    expect(await fetchBoth()).toEqual(values);

    // The second broker goes away in the middle of a response, and the first one's partition flows on.
    proxy.allowance = 50_000;
    expect(await fetchBoth()).toEqual([values[0]]);
    const waiting = readToEnd(client, streams[1]);
    await vi.waitFor(() => expect(warnings).toEqual([expect.stringContaining(proxy.address)]), 60_000);
    proxy.allowance = Infinity;
    expect((await waiting).values).toEqual([values[1]]);

    // The first partition moves to the second broker, behind the client's back.
    await withAdmin(first.brokers, async (admin) => {
      const partitionAssignment = [{ partition: 0, replicas: [2] }];
      await admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment }] });
      const leaders = async () =>
        (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions.map(
          ({ leader }) => leader,
        );
      await expect.poll(leaders, { timeout: 60_000 }).toEqual([2, 2]);
    });
    expect((await readToEnd(client, streams[0])).values).toEqual([values[0]]);

    // The signal ends the waiting, and leaves the client fit for a last commit.
    await second.stop();
    const hopeless = fetchBoth();
    stop.abort(new Error('stopped'));
    await expect(hopeless).rejects.toThrow('stopped');
    await vi.waitFor(async () => expect(await client.topics([topic])).toHaveLength(1), 60_000);

    await first.stop();
    await client.commitGroupOffsets('dashboards', [{ stream: streams[0], offset: 1 }]);
    expect(warnings.at(-1)).toContain('the lag of group dashboards will read too high');
  },
);
