import { randomUUID } from 'node:crypto';
import { cpSync, renameSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { openCatalog } from '../../../src/iceberg/catalog/open.ts';
import { markersIn, Presence } from '../../../src/tables/presence.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { startCli } from '../../support/cli.ts';
import { createTopic, withAdmin } from '../../support/kafka.ts';
import { numbers, upTo, WAIT } from '../loading.ts';

test('a process that joins takes half, with nothing read twice, and one that leaves hands its half back', async (context) => {
  const { send, start, untilLoaded, ids, options } = await numbers(context, { partitions: 4 });
  // With these times, only a rebalance makes a process commit, and a member goes only by leaving the group.
  const slow = { commitIntervalMs: 3_600_000, sessionTimeoutMs: 600_000 };
  await send(40);
  const first = start({ ...slow, workers: 2 });
  await vi.waitUntil(() => first.monitor.offsetsRead === 40 && first.monitor.rebalances > 0, WAIT);
  const second = start(slow);
  await Promise.all([first.untilHolds(2), second.untilHolds(2), untilLoaded()]);
  const { group } = await readStatus(options());
  expect(group.processes.map(({ partitions }) => partitions.length)).toEqual([2, 2]);

  await send(40);
  // A count would not tell: where the rebalance is slow, the second reads everything until it has a share.
  const hasReadAll = ({ monitor }) =>
    monitor.unread() === 0 &&
    [...monitor.assigned.values()].every((place) => place.offset + monitor.lag(place) === 20);
  await vi.waitUntil(() => [first, second].every(hasReadAll), WAIT);
  expect((await first.stop()).get('t').counts.rows).toBe(60);
  await second.untilHolds(4);
  const read = second.monitor.offsetsRead;
  await send(40);
  await vi.waitUntil(() => second.monitor.offsetsRead === read + 40, WAIT);
  expect((await second.stop()).get('t').counts.rows).toBe(60);
  expect(await ids()).toEqual(upTo(120));
});

test('a process that stalls loses its partitions, and is fenced when it wakes', async (context) => {
  const { send, start, untilLoaded, catchUp, ids, dir, brokers } = await numbers(context, { partitions: 2 });
  const flags = [
    '--brokers',
    brokers,
    '--workers',
    '1',
    '--session-timeout',
    '6s',
    '--commit-interval',
    '1h',
  ];
  // As the later to join, the stalling one gets the same partition at first as it does on waking.
  const steady = start();
  await vi.waitUntil(() => steady.monitor.rebalances > 0, WAIT);
  const stalling = startCli(dir, ['run', ...flags, '--metrics-port', '0']);
  await vi.waitUntil(() => stalling.output.stderr.includes('1 of 2 partitions'), WAIT);
  await steady.untilHolds(1);
  const metrics = async () => (await fetch(`${/http:\S+/.exec(stalling.output.stderr)[0]}/metrics`)).text();
  await send(20);
  await expect.poll(metrics, WAIT).toContain('eventfold_read_offsets_total 10\n');
  stalling.child.kill('SIGSTOP');
  await untilLoaded();
  expect(steady.monitor.assigned.size).toBe(2);

  stalling.child.kill('SIGCONT');
  await expect.poll(metrics, WAIT).toContain('eventfold_fenced_total{table="t"} 1\n');
  await steady.untilHolds(1);
  await send(20);
  await expect.poll(metrics, WAIT).toContain('eventfold_read_offsets_total 20\n');
  // A third process ends only when the others' partitions are in too.
  await catchUp();
  expect(await ids()).toEqual(upTo(40));
});

test('two warehouses each get every message, even in one group', async (context) => {
  const { send, start, dir } = await numbers(context, { partitions: 2 });
  const group = randomUUID();
  const runs = [start({ group }), start({ group, warehouse: `${dir}/other` })];
  await vi.waitUntil(() => runs.every(({ monitor }) => monitor.rebalances > 0), WAIT);
  await send(10);
  const rows = () => runs.map(({ monitor }) => monitor.table('t').tally.counts.rows);
  await expect.poll(rows, WAIT).toEqual([10, 10]);
});

test('a copy of a running warehouse gets every message, even in the same group', async (context) => {
  const { send, start, dir, warehouse, options } = await numbers(context, { partitions: 2 });
  const group = randomUUID();
  const original = start({ group, maintenance: false });
  await vi.waitUntil(() => original.monitor.rebalances > 0, WAIT);
  cpSync(warehouse, `${dir}/copy`, { recursive: true });
  const runs = [original, start({ group, warehouse: `${dir}/copy` })];
  await vi.waitUntil(() => original.monitor.rebalances > 1 && runs[1].monitor.rebalances > 0, WAIT);
  await send(10);
  await expect
    .poll(() => runs.map(({ monitor }) => monitor.table('t').tally.counts.rows), WAIT)
    .toEqual([10, 10]);
  expect(runs.map(({ monitor }) => monitor.assigned.size)).toEqual([2, 2]);
  expect((await readStatus({ ...options(), group })).group.processes).toHaveLength(1);
});

test('a marker that is not renewed lapses, and one that is withdrawn leaves nothing', async (context) => {
  const { catchUp, warehouse } = await numbers(context);
  await catchUp();
  const table = await openCatalog(warehouse).load('t');
  const [dead, live] = [new Presence([table]), new Presence([table])];
  await dead.renew();
  await live.renew();
  expect(live.seen).toEqual([dead.id, live.id].sort());
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 6 * 60_000);
  await live.renew().finally(() => clock.mockRestore());
  expect(live.seen).toEqual([live.id]);
  await live.withdraw();
  expect(await markersIn(table)).toEqual({ live: [], lapsed: [] });
});

test('staging, production and a copy at the same path each have groups of their own', async (context) => {
  const { send, catchUp, dir, warehouse, options, brokers, topic } = await numbers(context);
  const groups = async (more = {}) => {
    await send(1);
    await catchUp(more);
    const { group, tables } = await readStatus({ ...options(), ...more });
    return { name: group.name, lagGroup: tables[0].lagGroup };
  };
  const production = await groups();
  expect(await groups()).toEqual(production);
  const staging = await groups({ warehouse: `${dir}/staging` });
  renameSync(warehouse, `${dir}/original`);
  cpSync(`${dir}/original`, warehouse, { recursive: true });
  const all = [production, staging, await groups()];

  expect(new Set(all.map(({ name }) => name)).size).toBe(3);
  const offsets = await withAdmin(brokers, (admin) =>
    Promise.all(all.map(({ lagGroup }) => admin.fetchOffsets({ groupId: lagGroup, topics: [topic] }))),
  );
  expect(offsets.map(([{ partitions }]) => partitions[0].offset)).toEqual(['2', '3', '4']);
});

test('a deploy that adds a table feeds both tables from every partition, and fences nothing', async (context) => {
  const { send, start, planWith } = await numbers(context, { partitions: 4 });
  const plan = planWith({ more: 'TABLE a (id BIGINT NOT NULL); FROM E EMIT id;' });
  const old = start();
  await vi.waitUntil(() => old.monitor.rebalances > 0, WAIT);
  const runs = [old, start({ plan }), start({ plan })];
  const held = () => runs.flatMap(({ monitor }) => [...monitor.assigned.keys()]);
  await vi.waitUntil(() => runs.every(({ monitor }) => monitor.rebalances > 0) && held().length === 8, WAIT);
  expect(new Set(held()).size).toBe(8);

  const total = (table, of) => runs.reduce((sum, { monitor }) => sum + of(monitor.table(table)), 0);
  const rows = () => ['t', 'a'].map((table) => total(table, ({ tally }) => tally.counts.rows));
  await send(40);
  await expect.poll(rows, WAIT).toEqual([40, 40]);
  expect(['t', 'a'].map((table) => total(table, ({ fenced }) => fenced))).toEqual([0, 0]);

  await old.stop();
  await send(40);
  await expect.poll(rows, WAIT).toEqual([80, 80]);
});

test('topics and partitions that appear later are shared out and read whole, whatever START says', async (context) => {
  const { send, start, untilLoaded, ids, brokers, topic } = await numbers(context, {
    source: (name) => `TOPIC MATCHING '${name}.*' START LATEST`,
  });
  const runs = [start(), start()];
  const held = () => runs.map(({ monitor }) => monitor.assigned.size).sort();
  await vi.waitUntil(() => runs.every(({ monitor }) => monitor.rebalances > 0), WAIT);
  await withAdmin(brokers, (admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 3 }] }));
  await send(3, await createTopic(brokers, { name: `${topic}-later` }));
  await untilLoaded();
  await expect.poll(held, WAIT).toEqual([2, 2]);
  expect(await ids()).toEqual(upTo(3));
});
