// The real broker, asked only in the versions that an older one has.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { run } from '../../../src/index.ts';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { Connection } from '../../../src/sources/kafka/connection.ts';
import { createTopic, deleteBefore, deleteTopic, kafkaBrokers, produce } from '../../support/kafka.ts';
import { numbered } from '../../support/numbered.ts';
import { connect, LIMITS, readToEnd, streamsOf, valued } from './reading.ts';

const KEYS = {
  Fetch: 1,
  Metadata: 3,
  OffsetCommit: 8,
  FindCoordinator: 10,
  JoinGroup: 11,
  Heartbeat: 12,
  LeaveGroup: 13,
  SyncGroup: 14,
};
const BROKERS = {
  'Kafka 2.7': { Fetch: 12, Metadata: 9 },
  'Redpanda with no topic ids': {
    Fetch: 11,
    Metadata: 7,
    JoinGroup: 5,
    SyncGroup: 3,
    Heartbeat: 3,
    LeaveGroup: 3,
    OffsetCommit: 7,
  },
  'Kafka 1.0, as Event Hubs': {
    Fetch: 6,
    Metadata: 5,
    OffsetCommit: 3,
    FindCoordinator: 1,
    JoinGroup: 2,
    Heartbeat: 1,
    LeaveGroup: 1,
    SyncGroup: 1,
  },
};

async function makeAgain(brokers, name, partitions) {
  await deleteTopic(brokers, name);
  await createTopic(brokers, { name, partitions });
}

/** Moves the process's clock a minute on. */
function stall() {
  const aheadMs = performance.now() + 60_000 - Date.now();
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => Date.now() + aheadMs);
  onTestFinished(() => spy.mockRestore());
}

describe.for(Object.entries(BROKERS))('%s', ([, newest]) => {
  function older(context) {
    const limits = new Map(Object.entries(newest).map(([name, version]) => [KEYS[name], version]));
    const { maxVersion } = Connection.prototype;
    const spy = vi.spyOn(Connection.prototype, 'maxVersion').mockImplementation(function (key) {
      return limits.get(key) ?? maxVersion.call(this, key);
    });
    onTestFinished(() => spy.mockRestore());
    return kafkaBrokers(context);
  }

  test('a run joins its group and resumes, and an upgrade of the brokers is not taken for a new topic', async (context) => {
    const brokers = older(context);
    const { dir, start, send, loaded } = await numbered(brokers);
    const warnings = [];
    // The worker's thread sees the broker as it is.
    const kafkaAccess = { ignoresTopicIds: true };
    for (const count of [10, 20]) {
      await send(count);
      await run({
        plan: loadPlan(dir),
        warehouse: `${dir}/.eventfold/warehouse`,
        brokers: [brokers],
        kafkaAccess,
        untilCaughtUp: true,
        workers: 1,
        warn: (text) => warnings.push(text),
      });
    }
    await loaded();
    expect(warnings).toEqual([]);
    expect((await start('run', '--brokers', brokers).exited).stderr).toContain('eventfold.topic.ids=false');
  });

  test('a topic that is made again, and has grown past what was read, stops the run at its start', async (context) => {
    const brokers = older(context);
    const { dir, topic, send } = await numbered(brokers);
    const options = {
      brokers: [brokers],
      kafkaAccess: { ignoresTopicIds: true },
      untilCaughtUp: true,
      workers: 1,
    };
    const load = () => run({ ...options, plan: loadPlan(dir), warehouse: `${dir}/.eventfold/warehouse` });
    await send(3);
    await load();
    await makeAgain(brokers, topic, 3);
    await send(9);
    await expect(load()).rejects.toThrow('as when a topic is created again');
  });

  test.for(['has read the old one', 'has only waited at its end'])(
    'a topic that is made again, and has grown past a stalled reader that %s, stops it',
    async (history, context) => {
      const brokers = older(context);
      const topic = await createTopic(brokers);
      await produce(brokers, topic, valued(...'abc'));
      const { client } = await connect(brokers);
      const [stream] = await streamsOf(client, topic);
      await readToEnd(client, stream, history === 'has read the old one' ? 0 : 3);
      await makeAgain(brokers, topic, 1);
      await produce(brokers, topic, valued(...'vwxyz'));
      stall();
      await expect(readToEnd(client, stream, 3)).rejects.toThrow('as when a topic is created again');
    },
  );

  test('a stalled reader goes on in the same topic, also when its last message has expired', async (context) => {
    const brokers = older(context);
    const topic = await createTopic(brokers);
    await produce(brokers, topic, valued(...'abc'));
    const { client } = await connect(brokers);
    const [stream] = await streamsOf(client, topic);
    await readToEnd(client, stream);
    await produce(brokers, topic, valued('d'));
    stall();
    expect((await readToEnd(client, stream, 3)).values).toEqual(['d']);
    await produce(brokers, topic, valued('e'));
    await deleteBefore(brokers, topic, 4);
    stall();
    expect((await readToEnd(client, stream, 4)).values).toEqual(['e']);
  });

  test('a topic that is made again, and is shorter than what was read, stops the reader', async (context) => {
    const brokers = older(context);
    const topic = await createTopic(brokers);
    await produce(brokers, topic, valued(...'abcde'));
    const { client } = await connect(brokers);
    const [stream] = await streamsOf(client, topic);
    const { offset, values } = await readToEnd(client, stream);
    expect(values).toEqual([...'abcde']);
    await makeAgain(brokers, topic, 1);
    await produce(brokers, topic, valued('x'));
    await expect(
      vi.waitUntil(() => client.fetch([{ stream, offset }], LIMITS).then(() => false), { timeout: 30_000 }),
    ).rejects.toThrow('were read before');
  });
});
