// Rollbacks by PyIceberg, and the way on from them, with real files and a real Kafka.
import { cpSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openCatalog } from '../../src/iceberg/catalog/open.ts';
import { audit } from '../../src/runtime/audit/audit.ts';
import { maintain } from '../../src/runtime/maintain/maintain.ts';
import { replay } from '../../src/runtime/replay/replay.ts';
import { rewind } from '../../src/runtime/rewind/rewind.ts';
import { readStatus } from '../../src/runtime/status/status.ts';
import { loadPlan } from '../../src/compiler/project/load.ts';
import { ingest } from '../../src/runtime/ingest/ingest.ts';
import { run } from '../../src/runtime/stream/run.ts';
import { connectKafka } from '../../src/sources/kafka/client.ts';
import { cli, scratch } from '../support/cli.ts';
import { createTopic, deleteBefore, kafkaBrokers, produce, withAdmin } from '../support/kafka.ts';
import { needPython, pythonCode } from '../support/python.ts';
import { storedRows } from '../support/query-rows.ts';
import { numbers, upTo, WAIT } from './loading.ts';

beforeEach(needPython);

/** Of every five events two are rows, one is ignored, one is rejected, and one is rejected until `Late` is mapped. */
const TYPES = ['Row', 'Noise', 'Late', 'Row', 'Unknown'];
const eventOf = (id: number) => JSON.stringify({ type: TYPES[id % 5], id });
const idsOf = (end: number, ...types: string[]) => upTo(end).filter((id) => types.includes(TYPES[id % 5]));

const STEPS = `
  import sys
  from folder_catalog import open_to_write
  for name, step, argument in zip(sys.argv[2::3], sys.argv[3::3], sys.argv[4::3]):
      table = open_to_write(sys.argv[1] + "/" + name)
      if step == "rollback":
          table.manage_snapshots().rollback_to_snapshot(int(argument)).commit()
      elif step == "delete":
          table.delete(argument)
      elif step == "rewrite":
          table.overwrite(table.scan().to_arrow())
          kept = {ref.snapshot_id for ref in table.refs().values()}
          table.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in table.snapshots() if s.snapshot_id not in kept]).commit()`;

async function project(context, { isUnique = false } = {}) {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers);
  const mapOf = (late: string) => `SOURCE s TOPIC '${topic}' TYPE BY type;
    EVENT Row (id BIGINT NOT NULL); EVENT Noise (); EVENT Late (id BIGINT NOT NULL);
    TABLE t (id BIGINT NOT NULL, day DATE NOT NULL) ${isUnique ? 'PARTITION BY day(day) UNIQUE (id, day)' : ''};
    FOR * SET day = DATE '2030-01-01'; FROM Row EMIT id; FROM Noise IGNORE; FROM Late ${late};`;
  const dir = scratch({ 'mappings/t.map': mapOf("REJECT 'not yet'") });
  const warehouse = join(dir, '.eventfold/warehouse');
  const options = () => ({
    plan: loadPlan(dir),
    warehouse,
    brokers: [brokers],
    workers: 1,
    maintenance: false,
  });
  const kafka = await connectKafka({ brokers: [brokers], warn: () => {} });
  onTestFinished(() => kafka.close());
  const catchUp = () => run({ ...options(), untilCaughtUp: true });
  const remap = (late: string) => writeFileSync(join(dir, 'mappings/t.map'), mapOf(late));
  let sent = 0;
  return {
    ...{ brokers, topic, dir, warehouse, catchUp, remap },
    /** Ten events, and then a tombstone. */
    async load() {
      const events = upTo(10).map(() => ({ value: eventOf(sent++) }));
      await produce(brokers, topic, [...events, { key: 'k', value: null }]);
      await catchUp();
    },
    ingest(name: string, from: number, to: number) {
      writeFileSync(join(dir, name), upTo(to).slice(from).map(eventOf).join('\n') + '\n');
      return ingest({ ...options(), files: [join(dir, name)] });
    },
    replay(late = 'EMIT id') {
      remap(late);
      return replay(options());
    },
    snapshot: async (name = 't') =>
      String((await openCatalog(warehouse).load(name)).metadata['current-snapshot-id']),
    /** Rolls back without starting Python, and expires the snapshots that came later. */
    async rollBackAndExpire(name: string, snapshot: string) {
      const catalog = openCatalog(warehouse);
      const ids = (await catalog.load(name)).metadata.snapshots.map((each) => each['snapshot-id']);
      const at = ids.map(String).indexOf(snapshot);
      await catalog.commit(
        name,
        [],
        [
          { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': ids[at] },
          { action: 'remove-snapshots', 'snapshot-ids': ids.slice(at + 1) },
        ],
      );
    },
    pyIceberg: (...steps: string[][]) =>
      pythonCode(context, STEPS, {
        args: [warehouse, ...steps.flatMap(([name, step, argument = '-']) => [name, step, argument])],
      }),
    rewind: (more = {}) => rewind({ warehouse, kafka, ...more }),
    ids: async () => (await storedRows(dir, 'SELECT id FROM t ORDER BY id')).map(({ id }) => id),
    status: async () => (await readStatus(options())).tables[0],
    async expectSound() {
      const [{ ok, streams }] = await audit({ warehouse, tables: [], kafka });
      expect({ ok, findings: streams.flatMap(({ findings }) => findings) }).toEqual({
        ok: true,
        findings: [],
      });
    },
  };
}

test('a rewind takes offsets, counts, rejects and files back to the snapshot', async (context) => {
  const it = await project(context);
  await it.load();
  await it.ingest('a.jsonl', 20, 25);
  const [snapshot, before] = [await it.snapshot(), await it.status()];
  await it.load();
  await it.ingest('a.jsonl', 20, 30);
  await it.ingest('b.jsonl', 30, 35);
  await it.replay();
  await it.pyIceberg(['t', 'rollback', snapshot]);
  await expect(it.catchUp()).rejects.toMatchObject({ help: expect.stringContaining('eventfold rewind t') });

  await expect(it.rewind({ kafka: undefined })).rejects.toMatchObject({ help: 'add --brokers host:port' });
  expect(await it.rewind({ dryRun: true })).toHaveLength(1);
  const { status, stdout } = await cli(it.dir, 'rewind', '--brokers', it.brokers);
  expect({ status, lines: stdout.split('\n') }).toEqual({
    status: 0,
    lines: [
      't: rewound',
      `  run reads topic ${it.topic}, partition 0 again from offset 11 (it stood at 22)`,
      '  ingest a.jsonl again: the table has 5 of its 10 records',
      '  ingest b.jsonl again: the table has 0 of its 5 records',
      '  1 reject fewer',
      '',
    ],
  });
  const { events, openRejects, rows, ingestedFiles } = before;
  expect(await it.status()).toMatchObject({ events, openRejects, rows, ingestedFiles, problems: [] });
  await it.expectSound();
  expect(await it.rewind()).toEqual([]);

  await it.catchUp();
  await it.ingest('a.jsonl', 20, 30);
  await it.ingest('b.jsonl', 30, 35);
  await it.replay();
  await maintain({ warehouse: it.warehouse, retainMs: 0 });
  expect(await it.ids()).toEqual(idsOf(35, 'Row', 'Late'));
  await it.expectSound();
});

test('a rollback shows after both tables are rewritten and expired, and the rows tell where to go on', async (context) => {
  const it = await project(context);
  await it.load();
  await it.ingest('a.jsonl', 20, 25);
  await it.replay();
  const snapshot = await it.snapshot();
  await it.load();
  await it.ingest('a.jsonl', 20, 30);
  await it.pyIceberg(['t', 'rollback', snapshot], ['t', 'rewrite'], ['t_rejects', 'rewrite']);
  await expect(it.catchUp()).rejects.toThrow('has 9 rows where eventfold left 18');
  await expect(maintain({ warehouse: it.warehouse })).rejects.toThrow('rolled back');

  expect(await it.rewind()).toMatchObject([
    { partitions: [{ from: 10, to: 22 }], files: [{ name: 'a.jsonl', from: 5, to: 10 }], losses: [] },
  ]);
  await it.expectSound();
  await it.catchUp();
  await it.ingest('a.jsonl', 20, 30);
  expect(await it.ids()).toEqual(idsOf(30, 'Row', 'Late'));
  expect(await it.status()).toMatchObject({
    events: { total: 32, ignored: 6, tombstones: 2 },
    openRejects: 6,
  });
  await it.expectSound();
});

test.for([
  ['a replay', 't'],
  ['the rejects table', 't_rejects'],
])(
  'messages that a rollback of %s leaves nowhere come back from Kafka as rejects',
  async ([, name], context) => {
    const it = await project(context);
    await it.load();
    if (name === 't') await it.load();
    const snapshot = await it.snapshot(name);
    await (name === 't' ? it.replay() : it.load());
    await it.pyIceberg([name, 'rollback', snapshot], ['t', 'rewrite'], ['t_rejects', 'rewrite']);
    await expect(it.catchUp()).rejects.toThrow(`table ${name} has`);

    expect(await it.rewind()).toMatchObject([{ losses: [] }]);
    expect((await it.status()).events.rejected.rolled_back).toBeGreaterThanOrEqual(4);
    await it.expectSound();
    await it.catchUp();
    await it.replay();
    expect(await it.ids()).toEqual(idsOf(20, 'Row', 'Late'));
    expect((await it.status()).events).toMatchObject({
      total: 22,
      ignored: 4,
      rejected: { unknown_type: 4 },
    });
    await it.expectSound();
  },
);

test.for([
  ['EMIT id', ['t', 't_rejects']],
  ['IGNORE', ['t_rejects']],
])(
  'rejects that a rollback brings back after a replay with %s count as rejects',
  async ([late, names], context) => {
    const it = await project(context);
    await it.load();
    const snapshots = { t: await it.snapshot(), t_rejects: await it.snapshot('t_rejects') };
    const { events, openRejects } = await it.status();
    await it.replay(late);
    for (const name of names) await it.rollBackAndExpire(name, snapshots[name]);

    expect(await it.rewind()).toMatchObject([{ rejectsChange: 2, losses: [] }]);
    expect(await it.status()).toMatchObject({ events, openRejects, problems: [] });
    await it.expectSound();
  },
);

async function expectWholeAfterRollback(it, snapshot: string, rejectsSnapshot: string) {
  await it.rollBackAndExpire('t', snapshot);
  await it.rollBackAndExpire('t_rejects', rejectsSnapshot);
  expect(await it.rewind()).toMatchObject([{ losses: [] }]);
  await it.expectSound();
}

test("where a rollback brings back only some of a replay's rejects, the rest come from Kafka", async (context) => {
  const it = await project(context);
  await it.load();
  const rejectsSnapshot = await it.snapshot('t_rejects');
  await produce(it.brokers, it.topic, [{ value: eventOf(10) }, { value: eventOf(12) }]);
  await it.catchUp();
  const snapshot = await it.snapshot();
  await it.replay();
  await expectWholeAfterRollback(it, snapshot, rejectsSnapshot);
  await it.replay();
  expect(await it.ids()).toEqual(idsOf(13, 'Row', 'Late'));
  expect((await it.status()).events).toMatchObject({ total: 13, ignored: 2, rejected: { unknown_type: 2 } });
});

test.for([
  ['nothing', 0],
  ['later messages', 10],
] as const)(
  'a replay that began and ended with duplicates is rolled back with %s, and its middle comes from Kafka',
  async ([, later], context) => {
    const it = await project(context, { isUnique: true });
    const send = async (...events: [type: string, id: number][]) => {
      await produce(
        it.brokers,
        it.topic,
        events.map(([type, id]) => ({ value: JSON.stringify({ type, id }) })),
      );
      await it.catchUp();
    };
    await send(['Row', 0], ['Unknown', 0]);
    const rejectsSnapshot = await it.snapshot('t_rejects');
    await send(['Row', 1], ['Late', 0], ['Late', 2], ['Noise', 0], ['Late', 1]);
    const snapshot = await it.snapshot();
    await it.replay();
    // The counts alone cannot tell these from a lost message below the cut.
    if (later > 0) await send(...upTo(later).map((id): [string, number] => ['Noise', id]));
    await expectWholeAfterRollback(it, snapshot, rejectsSnapshot);
    await it.catchUp();
    await it.replay();
    expect(await it.ids()).toEqual([0, 1, 2]);
    expect((await it.status()).events).toMatchObject({ total: 7 + later, ignored: 1 + later, duplicates: 2 });
  },
);

test('a reject that a rebuild made, in the middle of a lost replay, comes from Kafka', async (context) => {
  const it = await project(context);
  it.remap("WHERE id = 7 EMIT id; FROM Late REJECT 'not yet'");
  await it.load();
  await it.load();
  const rejectsSnapshot = await it.snapshot('t_rejects');
  it.remap("REJECT 'not yet'");
  expect(await cli(it.dir, 'rebuild', '--yes', '--brokers', it.brokers)).toMatchObject({ status: 0 });
  const snapshot = await it.snapshot();
  await it.replay();
  await expectWholeAfterRollback(it, snapshot, rejectsSnapshot);
  await it.replay();
  expect(await it.ids()).toEqual(idsOf(20, 'Row', 'Late'));
});

test('offsets that Kafka no longer holds take consent, and become a gap', async (context) => {
  const it = await project(context);
  await it.load();
  const snapshot = await it.snapshot();
  await it.load();
  await it.pyIceberg(['t', 'rollback', snapshot]);
  await deleteBefore(it.brokers, it.topic, 16);
  await expect(it.rewind()).rejects.toThrow('Kafka no longer holds offsets 11..15');
  expect((await it.status()).problems).toEqual([expect.stringContaining('rolled back')]);

  await it.rewind({ acceptGaps: true });
  await it.catchUp();
  expect(await it.ids()).toEqual([0, 3, 5, 8, 15, 18]);
  expect((await it.status()).partitions).toMatchObject([{ gaps: [{ from: 11, to: 16 }] }]);
  await it.expectSound();
});

test("another tool's compaction and deletes are no rollback, and deleted rows stay deleted", async (context) => {
  const it = await project(context);
  await it.load();
  await it.pyIceberg(['t', 'delete', 'id = 3']);
  await it.load();
  await it.pyIceberg(['t', 'rewrite'], ['t_rejects', 'rewrite']);
  await it.load();
  // With no snapshot left from before this delete, only the rows can tell.
  await it.pyIceberg(['t', 'delete', 'id = 28'], ['t', 'rewrite']);
  expect(await it.rewind()).toEqual([
    { table: 't', partitions: [], files: [], rejectsChange: 0, losses: [] },
  ]);
  await it.load();
  expect(await it.ids()).toEqual(idsOf(40, 'Row').filter((id) => id !== 3 && id !== 28));
});

test.for([
  ['more messages', 2],
  ['no more messages', 0],
] as const)(
  'a copy that lacks a partition is put back under a live run, with %s',
  async ([, more], context) => {
    const { brokers, topic, warehouse, send, start, untilLoaded, rowCount, ids } = await numbers(context);
    await send(2);
    const first = start({ maintenance: false });
    await untilLoaded();
    await first.stop();
    cpSync(warehouse, `${warehouse}.copy`, { recursive: true });

    await withAdmin(brokers, (admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 2 }] }));
    const sendToNew = (some: number[]) =>
      produce(
        brokers,
        topic,
        some.map((id) => ({ partition: 1, value: `{"id": ${id}}` })),
      );
    await vi.waitFor(() => sendToNew([2, 3, 4]), WAIT);
    const running = start({ maintenance: false });
    await vi.waitUntil(() => running.monitor.table('t').tally.counts.rows === 3, WAIT);

    // Nothing else in this process runs between the two.
    renameSync(warehouse, `${warehouse}.old`);
    renameSync(`${warehouse}.copy`, warehouse);
    if (more > 0) await sendToNew([5, 6]);
    await Promise.race([running.ended, vi.waitUntil(async () => (await rowCount()) === 5 + more, WAIT)]);
    expect(await ids()).toEqual(upTo(5 + more));
    expect(await audit({ warehouse, tables: [], kafka: undefined })).toMatchObject([{ ok: true }]);
  },
);
