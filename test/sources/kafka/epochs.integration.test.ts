import { expect, onTestFinished, test, vi } from 'vitest';
import { parseAddress } from '../../../src/sources/kafka/address.ts';
import { Cluster } from '../../../src/sources/kafka/cluster.ts';
import { Connection } from '../../../src/sources/kafka/connection.ts';
import { fetchRequest } from '../../../src/sources/kafka/protocol/fetch.ts';
import { uuid } from '../../../src/sources/kafka/protocol/wire.ts';
import { createTopic, kafkaBrokers, produce } from '../../support/kafka.ts';
import { connect, LIMITS, messagesOf, readToEnd, streamsOf, valued } from './reading.ts';

/** Changes each fetch on its way to the real broker. */
function alterFetches(alter) {
  const { send } = Connection.prototype;
  const spy = vi.spyOn(Connection.prototype, 'send').mockImplementation(function (negotiated) {
    const request = negotiated(this);
    return send.call(this, () => (request.apiName === 'Fetch' ? alter(request) : request));
  });
  onTestFinished(() => spy.mockRestore());
}

async function topicWith(context, ...batches: string[]) {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers);
  for (const values of batches) await produce(brokers, topic, valued(...values));
  const { client } = await connect(brokers);
  return { client, stream: (await streamsOf(client, topic))[0] };
}

test('stops when the leader says that its log parts from what was read', async (context) => {
  const { client, stream } = await topicWith(context, 'abcde');
  const shorter = (await topicWith(context, 'ab')).stream;
  const { offset } = await readToEnd(client, stream);
  const swap = (bytes: Buffer, from, to) => (uuid(to.id).copy(bytes, bytes.indexOf(uuid(from.id))), bytes);
  alterFetches((request) => ({
    ...request,
    body: swap(request.body, stream, shorter),
    decode: (bytes) => request.decode(swap(bytes, shorter, stream)),
  }));
  await expect(client.fetch([{ stream, offset, leaderEpoch: 0 }], LIMITS)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringMatching(/^offsets 2\.\.4 .* were read before, but its leader no longer has them$/),
  });
});

test('does without epochs where the broker cannot place them', async (context) => {
  const { client, stream } = await topicWith(context, ...'abcd');
  const named: number[] = [];
  alterFetches((request) => {
    const at = request.body.indexOf(uuid(stream.id)) + 33;
    named.push(request.body.readInt32BE(at));
    if (named.at(-1) >= 0) request.body.writeInt32BE(99, at);
    return request;
  });
  const values = [];
  for (let offset = 0, leaderEpoch; offset < 4; offset++) {
    const [fetched] = await client.fetch([{ stream, offset, leaderEpoch }], { maxWaitMs: 1, maxBytes: 1 });
    values.push(messagesOf(fetched.segments)[0].value);
    leaderEpoch = fetched.leaderEpoch;
  }
  expect(values).toEqual([...'abcd']);
  expect(named.filter((epoch) => epoch >= 0)).toEqual([0]);
});

test('leaves a leader that has not heard of its successor, and does not go back', async () => {
  const brokers = ['127.0.0.1:1', '127.0.0.1:2'].map(parseAddress);
  const cluster = new Cluster([brokers[0]]);
  // Each broker believes that it leads.
  vi.spyOn(cluster, 'request').mockImplementation(async (address) => {
    const leaders = new Map([[0, { address, epoch: address.port }]]);
    return { brokers, topics: [{ errorCode: 0, name: 't', id: 'id', leaders }] };
  });
  await cluster.refresh(['t']);
  const ports = [];
  for (const minutes of [0, 1, 1, 2, 3]) {
    await cluster.recheckLeaders(performance.now() + minutes * 60_000);
    ports.push(cluster.leaderOf({ name: 't', id: 'id', partition: 0 }).port);
  }
  expect(ports).toEqual([1, 1, 1, 2, 2]);
});

test('reports a cluster whose leader is older than what was read, as after a restore', async (context) => {
  const { client, stream } = await topicWith(context, 'abcde');
  await expect(client.fetch([{ stream, offset: 3, leaderEpoch: 4 }], LIMITS)).rejects.toThrow(
    /were read before, but its leader is at epoch 0, from before they were written in epoch 4$/,
  );
});

test('names a broker whose Fetch is too old', () => {
  expect(() => fetchRequest([], { ...LIMITS, maxPartitionBytes: 1 })({ maxVersion: () => 3 })).toThrow(
    /version 4 is needed/,
  );
});
