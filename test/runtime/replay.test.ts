import avro from 'avsc';
import { expect, test } from 'vitest';
import { maintain } from '../../src/runtime/maintain/maintain.ts';
import { writerSchemasOf } from '../../src/runtime/pipeline/registry.ts';
import { summarizeRejects } from '../../src/runtime/rejects/rejects.ts';
import { replay } from '../../src/runtime/replay/replay.ts';
import { scratch } from '../support/cli.ts';
import { framed, startRegistry } from '../support/registry.ts';
import { filesIn, range, setProperties } from '../tables/batches.ts';
import {
  dataFilesOf,
  event,
  HOUR_MS,
  loaderOf,
  mapText,
  pass,
  planOf,
  rowsOf,
  snapshotOf,
} from '../tables/maintenance/loading.ts';

const SIDEWAYS = "EVENT sideways (); FROM sideways EMIT way = UP, note = concat($key, header('h'));";
const mended = (more = '') => planOf(mapText({ columns: ', note STRING', more: SIDEWAYS + more }));
const countsIn = async (warehouse: string) => (await snapshotOf(warehouse)).partitions[0].counts;

test.for(['in turn', 'at once'])(
  'a reject whose type now has a rule becomes one row, replayed twice %s',
  async (how) => {
    const warehouse = scratch();
    const headers = [{ key: 'h', value: Buffer.from('!') }];
    const message = { value: event(1, 'sideways'), key: Buffer.from('key'), headers, timestampMs: 1500 };
    await (await loaderOf(warehouse)).load(event(0), message);

    const once = () => replay({ plan: mended(), warehouse });
    const results = how === 'in turn' ? [await once(), await once()] : await Promise.all([once(), once()]);
    expect(results.map((result) => result.get('events')!.counts.rows).sort()).toEqual([0, 1]);
    expect(await rowsOf(warehouse)).toMatchObject([
      { n: 0 },
      {
        n: 1,
        note: 'key!',
        _type: 'sideways',
        _source: 'topic',
        _offset: '1',
        _timestamp: expect.stringContaining(':01.5'),
      },
    ]);
    expect(await rowsOf(warehouse, 'events_rejects')).toEqual([]);
    expect(await countsIn(warehouse)).toEqual({
      rows: 2,
      mapped: 2,
      rejected: {},
      ignored: 0,
      tombstones: 0,
    });
    expect(dataFilesOf(warehouse)).toHaveLength(2);
  },
);

test('each reject moves to its new count, and one that remains keeps its bytes and its time', async () => {
  const warehouse = scratch();
  const broken = { value: Buffer.of(255, 0), key: Buffer.of(), headers: [{ key: 'a', value: null }] };
  await (await loaderOf(warehouse)).load(event(0, 'sideways'), event(1, 'noise'), event(2, 'never'), broken);
  const before = await rowsOf(warehouse, 'events_rejects');
  pass(HOUR_MS);
  const plan = mended("EVENT noise (); FROM noise IGNORE; EVENT never (); FROM never REJECT 'no';");

  const untouched = filesIn(warehouse);
  const foreseen = await replay({ plan, warehouse, dryRun: true });
  expect(filesIn(warehouse)).toEqual(untouched);
  expect(await replay({ plan, warehouse })).toEqual(foreseen);
  const rejected = { rejected_by_rule: 1, undecodable: 1 };
  expect(await countsIn(warehouse)).toEqual({ rows: 1, mapped: 1, rejected, ignored: 1, tombstones: 0 });
  expect(await rowsOf(warehouse, 'events_rejects')).toEqual([
    { ...before[2], reason: 'rejected_by_rule', message: expect.stringContaining('no'), _type: 'never' },
    before[3],
  ]);

  const settled = filesIn(warehouse);
  await replay({ plan, warehouse });
  expect(filesIn(warehouse)).toEqual(settled);
});

test('a filter leaves the other rejects as they are', async () => {
  const warehouse = scratch();
  const old = planOf(mapText({ more: "EVENT sideways (); FROM sideways REJECT 'not yet';" }));
  await (await loaderOf(warehouse, old)).load(event(0, 'sideways'), event(1, 'noise'));
  const [, noise] = await rowsOf(warehouse, 'events_rejects');
  await replay({
    plan: mended('EVENT noise (); FROM noise IGNORE;'),
    warehouse,
    type: 'SideWays',
    reason: 'REJECTED_BY_RULE',
  });
  expect(await rowsOf(warehouse, 'events_rejects')).toEqual([noise]);
  expect(await rowsOf(warehouse)).toHaveLength(1);
});

test('beside a writer and maintenance, every message ends as one row', async () => {
  const warehouse = scratch();
  const { load } = await loaderOf(warehouse);
  let done = false;
  const repeat = async (work) => {
    while (!done) await work();
  };
  const others = [repeat(() => replay({ plan: mended(), warehouse })), repeat(() => maintain({ warehouse }))];
  for (const n of range(0, 10)) await load(event(2 * n, 'up'), event(2 * n + 1, 'sideways'));
  done = true;
  await Promise.all(others);
  await replay({ plan: mended(), warehouse });
  expect((await rowsOf(warehouse)).map(({ n }) => n)).toEqual(range(0, 20));
  expect(await rowsOf(warehouse, 'events_rejects')).toEqual([]);
  expect(await countsIn(warehouse)).toMatchObject({ rows: 20, mapped: 20 });
});

test('Avro rejects are shown and replayed with the registry, and left alone without it', async () => {
  const [warehouse, registry] = [scratch(), await startRegistry()];
  const fields = [
    { name: 'n', type: 'int' },
    { name: 'day', type: { type: 'int', logicalType: 'date' } },
  ];
  const schema = { type: 'record', name: 'sideways', fields };
  const response = await fetch(`${registry.url}/subjects/s/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ schema: JSON.stringify(schema) }),
  });
  const value = framed((await response.json()).id, avro.Type.forSchema(schema).toBuffer({ n: 7, day: 1 }));
  const schemas = writerSchemasOf({ registry: registry.url, warn: () => {} }, []);
  await (await loaderOf(warehouse, planOf(), { schemas })).load({ value });

  const shown = async (more) =>
    (await summarizeRejects({ warehouse, ...more }))[0].groups[0].samples[0].value;
  expect(await shown({ registry: registry.url })).toMatchObject({
    encoding: 'decoded',
    text: '{"n":7,"day":"1970-01-02"}',
  });
  expect(await shown({})).toMatchObject({ encoding: 'base64', text: value.toString('base64') });
  await expect(replay({ plan: mended(), warehouse })).rejects.toThrow('no registry was given');
  await replay({ plan: mended(), warehouse, registry: registry.url });
  expect(await rowsOf(warehouse)).toMatchObject([{ n: 7, day: '1970-01-02' }]);
});

test('the summary counts by reason and type, and samples the commonest messages first', async () => {
  const warehouse = scratch();
  const { load } = await loaderOf(warehouse);
  await load(event(0, 'rare'), ...range(1, 4).map((n) => event(n, 'common')), '{"type": "up"}');
  await load({
    value: '{"type": "down"}',
    key: Buffer.of(1, 2),
    headers: [{ key: 'eventfold.file', value: Buffer.from('{') }],
  });
  const [{ total, groups }] = await summarizeRejects({ warehouse, samples: 3 });
  expect(total).toBe(6);
  expect(
    groups.map(({ reason, type, count, samples }) => [
      reason,
      type,
      count,
      samples.map(({ offset }) => offset),
    ]),
  ).toEqual([
    ['unknown_type', null, 4, [3, 0, 2]],
    ['schema_mismatch', 'down', 1, [5]],
    ['schema_mismatch', 'up', 1, [4]],
  ]);
  expect(groups[1].samples[0]).toMatchObject({
    kind: 'partition',
    key: { encoding: 'base64', text: 'AQI=' },
    value: { text: '{"type": "down"}' },
  });
  expect((await summarizeRejects({ warehouse, type: 'UP', tables: ['events_rejects'] }))[0].total).toBe(1);
});

test('on a table that was handed to Flink, there is a summary and no replay', async () => {
  const warehouse = scratch();
  const { store, seal, load } = await loaderOf(warehouse);
  for (const n of range(0, 2)) await load(event(n), event(n, 'sideways'));
  const open = await seal([event(2)]);
  await setProperties(warehouse, { 'eventfold.runtime': 'flink' });
  const before = filesIn(warehouse);
  for (const attempt of [() => store.commit(open), () => replay({ plan: mended(), warehouse })])
    await expect(attempt()).rejects.toThrow('was handed over to Flink');
  expect(filesIn(warehouse)).toEqual(before);
  expect((await summarizeRejects({ warehouse }))[0].total).toBe(2);
});
