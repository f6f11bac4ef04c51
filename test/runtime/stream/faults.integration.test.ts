import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCatalog } from '../../../src/iceberg/catalog/open.ts';
import { Unavailable } from '../../../src/iceberg/storage/storage.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { TableStore } from '../../../src/tables/table-store.ts';
import { connect as connectClient, readToEnd, streamsOf } from '../../sources/kafka/reading.ts';
import { cli } from '../../support/cli.ts';
import { createTopic, deleteBefore, deleteTopic, produce } from '../../support/kafka.ts';
import { numbers, upTo, WAIT } from '../loading.ts';
import { listenOnLoopback } from '../../support/loopback.ts';

test('offsets that expired unread stop the run, until the gap is accepted and recorded', async (context) => {
  const { send, catchUp, ids, brokers, topic, options, dir } = await numbers(context);
  await send(5);
  await catchUp();
  await send(7);
  await deleteBefore(brokers, topic, 10);
  await expect(catchUp()).rejects.toMatchObject({
    message: expect.stringContaining('offsets 5..9 of topic'),
    help: expect.stringContaining('--accept-gaps'),
  });
  expect((await readStatus(options())).tables[0].problems).toEqual([expect.stringContaining('offsets 5..9')]);

  expect(await cli(dir, 'run', '--until-caught-up', '--accept-gaps', '--brokers', brokers)).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/warning: offsets 5\.\.9 .* records the gap/),
  });
  expect(await ids()).toEqual([0, 1, 2, 3, 4, 10, 11]);
  expect((await readStatus(options())).tables).toMatchObject([
    { problems: [], lag: 0, events: { total: 7 }, partitions: [{ gaps: [{ from: 5, to: 10 }] }] },
  ]);
});

test('a topic that was created again stops the run, and once accepted is read whole', async (context) => {
  const { send, start, untilLoaded, catchUp, ids, brokers, topic, options, dir } = await numbers(context);
  await send(5);
  const running = start();
  await untilLoaded();
  await deleteTopic(brokers, topic);
  await createTopic(brokers, { name: topic });
  expect(await readStatus(options())).toMatchObject({
    tables: [{ problems: [expect.stringContaining('created again')] }],
  });
  await send(8);
  // A run waits only some seconds for a topic that has gone, and the new one may come later than that.
  await expect(running.ended).rejects.toThrow(/created again|no longer exists/);
  await expect(catchUp({ acceptRecreated: ['another'] })).rejects.toMatchObject({
    message: expect.stringContaining('created again'),
    help: expect.stringContaining(`--accept-recreated ${topic}`),
  });

  expect(
    await cli(dir, 'run', '--until-caught-up', '--accept-recreated', topic, '--brokers', brokers),
  ).toMatchObject({ status: 0 });
  expect((await catchUp()).size).toBe(0);
  expect(await ids()).toEqual(upTo(13));
});

test('offsets that compaction removed are no gap', async (context) => {
  const config = { 'cleanup.policy': 'compact', 'segment.ms': '1000', 'min.cleanable.dirty.ratio': '0' };
  const { catchUp, ids, brokers, topic } = await numbers(context, { config });
  const send = (timestamp, keyOf, ...sent) =>
    produce(
      brokers,
      topic,
      sent.map((id) => ({ key: keyOf(id), value: `{"id": ${id}}`, timestamp })),
    );
  await send('1', String, 0, 1);
  await catchUp();
  await send('1', () => 'x', ...upTo(14).slice(2));
  await send('60000', String, 14);
  const { client } = await connectClient(brokers);
  const [stream] = await streamsOf(client, topic);
  await vi.waitUntil(async () => (await readToEnd(client, stream)).values.length === 4, {
    ...WAIT,
    interval: 200,
  });
  const warnings = [];
  await catchUp({ warn: (text) => warnings.push(text) });
  expect([await ids(), warnings]).toEqual([[0, 1, 13, 14], []]);
  expect(await client.isCompacted(topic)).toBe(true);
});

test('a table that is rolled back stops a live run, which names the snapshot to go back to', async (context) => {
  const { send, start, untilLoaded, catchUp, ids, warehouse } = await numbers(context);
  await send(2);
  const running = start({ maintenance: false });
  await untilLoaded();
  const catalog = openCatalog(warehouse);
  const { snapshots } = (await catalog.load('t')).metadata;
  const [older, newest] = snapshots.slice(-2).map((snapshot) => snapshot['snapshot-id']);
  const goTo = (id) =>
    catalog.commit(
      't',
      [],
      [{ action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': id }],
    );
  await goTo(older);
  await send(1);
  await expect(running.ended).rejects.toMatchObject({ help: expect.stringContaining(`snapshot ${newest}`) });
  await goTo(newest);
  await catchUp();
  expect(await ids()).toEqual(upTo(3));
});

test('while the warehouse is away a run holds one batch and waits, and a lost reply doubles nothing', async (context) => {
  const { send, start, untilLoaded, ids } = await numbers(context);
  // After a session's time without the warehouse, it would give its partition up.
  const { monitor, log, untilHolds } = start({ sessionTimeoutMs: 600_000 });
  await untilHolds(1);
  const commit = vi.spyOn(TableStore.prototype, 'commit');
  onTestFinished(() => commit.mockRestore());
  commit.mockRejectedValue(new Unavailable('the store answers 503'));
  await send(3);
  await vi.waitUntil(() => commit.mock.calls.length > 0, WAIT);
  await send(3);
  await vi.waitUntil(() => monitor.trouble() === 'waiting for the warehouse', WAIT);
  expect(log).toContain('warning: the store answers 503; trying again');
  expect([monitor.offsetsRead, new Set(commit.mock.calls.map(([batch]) => batch)).size]).toEqual([3, 1]);
  expect(commit.mock.calls.length).toBeLessThan(15);
  await expect.poll(() => monitor.lag([...monitor.assigned.values()][0]), WAIT).toBe(6);

  commit.mockReset().mockImplementationOnce(async function (batch) {
    await this.commit(batch);
    throw new Unavailable('the reply was lost');
  });
  await untilLoaded();
  expect(await ids()).toEqual(upTo(6));
  await expect.poll(() => monitor.trouble(), WAIT).toBeUndefined();
  expect(log.join('\n')).toContain('a commit to t got no reply');
  expect(log.join('\n')).not.toContain('another process');
  expect(monitor.table('t').fenced).toBe(0);
});

test('no broker at the start stops a first run, and is waited out by a later one', async (context) => {
  const { send, start, catchUp, untilLoaded, brokers } = await numbers(context);
  let isUp = false;
  const door = createServer((socket) => {
    const [host, port] = brokers.split(':');
    if (isUp)
      socket
        .pipe(connect(Number(port), host).on('error', () => {}))
        .pipe(socket)
        .on('error', () => {});
    else socket.destroy();
  });
  const behindDoor = { brokers: [await listenOnLoopback(door)] };
  await expect(start(behindDoor).ended).rejects.toThrow('no Kafka broker answers');

  await catchUp();
  await send(1);
  const { log } = start(behindDoor);
  await vi.waitUntil(() => log.some((line) => line.endsWith('trying again')), WAIT);
  isUp = true;
  await untilLoaded();
});
