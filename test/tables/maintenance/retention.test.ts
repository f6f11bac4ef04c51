import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { audit } from '../../../src/runtime/audit/audit.ts';
import { ingest } from '../../../src/runtime/ingest/ingest.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { rewind } from '../../../src/runtime/rewind/rewind.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { ledgerSegmentNames, readMarks } from '../../../src/tables/ledger.ts';
import { maintainOnce } from '../../../src/tables/maintenance/round.ts';
import { StoredData } from '../../../src/tables/stored-data.ts';
import { scratch } from '../../support/cli.ts';
import { catalogOf, range } from '../batches.ts';
import { HOUR_MS, loaderOf, pass, planOf, rowsOf, snapshotOf } from './loading.ts';

const DAY_MS = 24 * HOUR_MS;
const NOON_MS = Date.UTC(2031, 5, 1, 12);

function planWith({
  type = 'TIMESTAMPTZ',
  clauses = 'PARTITION BY day(at) RETAIN 10 DAYS',
  source = '',
} = {}) {
  return planOf(`SOURCE source TOPIC 'topic' TYPE BY type ${source};
    EVENT one (at TIMESTAMPTZ NOT NULL); EVENT many (ats TIMESTAMPTZ[] NOT NULL); EVENT noise ();
    TABLE events (at ${type} NOT NULL) ${clauses};
    FROM one EMIT at = CAST(at AS ${type});
    FROM many UNNEST ats AS item EMIT at = CAST(required(item) AS ${type});
    FROM noise IGNORE;`);
}

const ago = (days: number) => new Date(NOON_MS - days * DAY_MS).toISOString();
const sent = (daysAgo: number, body: object) => ({
  value: JSON.stringify(body),
  timestampMs: NOON_MS - daysAgo * DAY_MS,
});
const one = (daysAgo: number, sentDaysAgo = daysAgo) => sent(sentDaysAgo, { type: 'one', at: ago(daysAgo) });
const many = (days: number[], sentDaysAgo = 0) => sent(sentDaysAgo, { type: 'many', ats: days.map(ago) });

async function table(plan = planWith()) {
  pass(NOON_MS - Date.now());
  const warehouse = scratch();
  const stored = async () => (await catalogOf(warehouse).load('events'))!;
  return {
    ...(await loaderOf(warehouse, plan)),
    ...{ warehouse, stored },
    counts: async () => (await snapshotOf(warehouse)).partitions[0].counts,
    marks: async () => (await readMarks(await stored())).get('id/0'),
    offsets: async (name?: string) => (await rowsOf(warehouse, name)).map(({ _offset }) => Number(_offset)),
    /** Maintains so many days later, and checks that every message is still accounted for. */
    async maintainAfter(days: number) {
      pass(days * DAY_MS);
      const [{ expired }] = await maintain({ warehouse, tables: ['events'] });
      const [{ streams }] = await audit({ warehouse, tables: ['events'], kafka: undefined });
      expect(streams.flatMap(({ findings }) => findings)).toEqual([]);
      return expired;
    },
  };
}

test('an old row expires on arrival only if its message is old too', async () => {
  const { warehouse, load, counts, marks } = await table();
  const seconds = sent(0, { type: 'one', at: new Date(NOON_MS / 1000).toISOString() });
  await load(one(9), one(11), one(11, 9), seconds, many([1, 12], 11), many([1, 12], 0));
  expect(await counts()).toMatchObject({ rows: 2, expired: 1, expiredRows: 1, rejected: { too_old: 3 } });
  expect(await marks()).toEqual([
    { from: 1, to: 2, mark: 'expired' },
    { from: 4, to: 5, mark: { expiredRows: 1 } },
  ]);
  expect((await rowsOf(warehouse, 'events_rejects')).map(({ message }) => message)).toMatchObject([
    'at is 2031-05-21T12:00:00Z, and the table retains only 10 days; either the event came that late, or its time is wrong',
    expect.stringMatching(/^at is 1970-01-23.* seconds that were read as milliseconds$/),
    expect.stringContaining('2031-05-20'),
  ]);
});

test.for([
  ['TIMESTAMPTZ', 'day(at)'],
  ['TIMESTAMP', 'hour(at)'],
  ['DATE', 'at'],
])('files of a %s column go once all their rows are past the period', async ([type, by]) => {
  const { load, offsets, counts, maintainAfter, warehouse } = await table(
    planWith({ type, clauses: `PARTITION BY ${by} RETAIN 10 DAYS` }),
  );
  await load(one(9), one(1), one(9), one(8));
  expect(await maintainAfter(0.9)).toEqual({ rows: 0, files: 0, rejects: 0 });
  // By now noon of that day is past the period, and its evening is not.
  expect((await maintainAfter(0.2)).rows).toBe(type === 'DATE' ? 0 : 2);
  await maintainAfter(0.5);
  expect(await offsets()).toEqual([1, 3]);
  expect(await counts()).toMatchObject({ rows: 2, mapped: 2, expired: 2 });
  expect((await readStatus({ warehouse })).tables[0].retain).toEqual({ days: 10, column: 'at' });
});

test('a message with rows in several files counts as rows until the last of them goes', async () => {
  const { load, counts, marks, maintainAfter } = await table();
  await load(many([9, 9, 7, 5, 20], 11), many([9, 9]), many([7, 1]));
  await maintainAfter(2);
  expect(await counts()).toMatchObject({ rows: 4, mapped: 2, expired: 1, expiredRows: 3 });
  await maintainAfter(2);
  expect(await marks()).toEqual([
    { from: 0, to: 1, mark: { expiredRows: 4 } },
    { from: 1, to: 2, mark: 'expired' },
    { from: 2, to: 3, mark: { expiredRows: 1 } },
  ]);
  await maintainAfter(20);
  expect(await counts()).toEqual({ rows: 0, mapped: 0, expired: 3, rejected: {}, ignored: 0, tombstones: 0 });
  expect(await marks()).toEqual([{ from: 0, to: 3, mark: 'expired' }]);
});

test('the files that hold further rows of expiring messages are read in groups, so a cache need not hold them all', async () => {
  const { load, counts, marks, maintainAfter } = await table(
    planWith({ clauses: 'PARTITION BY hour(at) RETAIN 10 DAYS' }),
  );
  // Each message has a row in the file that is due, and another in a file of its own. A group has up to 200 files.
  const count = 210;
  await load(...range(0, count).map((hours) => many([9.9, hours / 24])));
  const origins = vi.spyOn(StoredData.prototype, 'origins');
  onTestFinished(() => origins.mockRestore());
  expect(await maintainAfter(0.5)).toEqual({ rows: count, files: 1, rejects: 0 });
  expect(origins.mock.calls.map(([, paths]) => paths.length)).toEqual([1, 200, 10]);
  expect(await counts()).toMatchObject({ rows: count, mapped: count, expiredRows: count });
  expect(await marks()).toEqual([{ from: 0, to: count, mark: { expiredRows: 1 } }]);
});

test('compaction keeps old files apart from new ones, under an earlier partitioning too', async () => {
  const { warehouse, load, offsets, maintainAfter } = await table(planWith({ clauses: '' }));
  for (const days of [9, 1, 9.1, 1.1]) await load(one(days));
  await loaderOf(warehouse, planWith());
  await maintainAfter(0);
  expect(await maintainAfter(2)).toEqual({ rows: 2, files: 1, rejects: 0 });
  expect(await offsets()).toEqual([1, 3]);
});

test("rejects go by their message's time, or else by when they were read", async () => {
  const { load, offsets, counts, maintainAfter } = await table();
  await load(sent(9, {}), sent(1, {}), { value: 'not JSON' }, one(30, 9));
  expect(await maintainAfter(2)).toMatchObject({ rejects: 2 });
  expect(await offsets('events_rejects')).toEqual([1, 2]);
  expect(await maintainAfter(7.5)).toMatchObject({ rejects: 1 });
  expect(await maintainAfter(1)).toMatchObject({ rejects: 1 });
  expect(await counts()).toEqual(expect.objectContaining({ expired: 4, rejected: {} }));
});

test('a round with nothing due reads no data file and commits nothing', async () => {
  const { load, store, stored } = await table();
  await load(one(9), sent(9, {}));
  await store.pair.flushRejects();
  const { version } = await stored();
  const { failures } = await maintainOnce(store.pair, { merger: undefined, minFiles: 16, onlyCompact: true });
  expect(failures).toEqual([]);
  expect((await stored()).version).toBe(version);
});

test('an expiry is fenced if the period is lengthened meanwhile', async () => {
  const { warehouse, load, offsets, maintainAfter } = await table();
  await load(one(9));
  const origins = vi.spyOn(StoredData.prototype, 'origins');
  onTestFinished(() => origins.mockRestore());
  origins.mockImplementationOnce(async function (...args) {
    await loaderOf(warehouse, planWith({ clauses: 'PARTITION BY day(at) RETAIN 99 DAYS' }));
    return this.origins(...args);
  });
  await maintainAfter(2);
  expect(origins).toHaveBeenCalled();
  expect(await offsets()).toEqual([0]);
});

test('an old prefix becomes one run, around a row that stays, once its messages are past the period', async () => {
  const { load, counts, marks, stored, maintainAfter } = await table();
  const late = range(0, 300).flatMap(() => [one(9, 5), sent(5, { type: 'noise' })]);
  await load(sent(5, { type: 'noise' }), one(-100, 5), ...late, one(0));
  await maintainAfter(2);
  expect(await marks()).toHaveLength(300);
  await maintainAfter(4);
  expect(await marks()).toEqual([
    { from: 0, to: 1, mark: 'expired' },
    { from: 2, to: 601, mark: 'expired' },
  ]);
  expect(ledgerSegmentNames(await stored())).toEqual([]);
  expect((await stored()).metadata.refs).not.toHaveProperty('eventfold-ledger');
  expect(await counts()).toMatchObject({ mapped: 2, expired: 300, ignored: 301 });
});

test('a file has the time when it was ingested, in a replay and in an archive too', async () => {
  pass(NOON_MS - Date.now());
  const [dir, plan] = [scratch(), planWith({ source: 'ARCHIVE 20 DAYS' })];
  const warehouse = join(dir, 'warehouse');
  const load = async (name, ...messages) => {
    writeFileSync(join(dir, name), messages.map(({ value }) => `${value}\n`).join(''));
    return (await ingest({ plan, warehouse, files: [join(dir, name)] }))[0];
  };
  const replayed = async () => (await replay({ plan, warehouse })).get('events').counts;
  expect(await load('old.jsonl', one(11))).toMatchObject({ status: 'refused' });
  await load('mixed.jsonl', one(1), one(11));
  expect(await replayed()).toMatchObject({ rejected: { too_old: 1 } });

  pass(11 * DAY_MS);
  expect(await replayed()).toMatchObject({ expired: 1 });
  expect(await load('mixed.jsonl', one(1), one(11))).toMatchObject({ status: 'stored', known: 2 });
  expect(await rowsOf(warehouse)).toEqual([]);
  expect((await snapshotOf(warehouse, 'source_archive')).files).toHaveLength(1);
  pass(10 * DAY_MS);
  await maintain({ warehouse });
  expect((await snapshotOf(warehouse, 'source_archive')).files).toEqual([]);
});

test.for([
  ['before the expiry', 0, { mapped: 2 }],
  ['after it', 1, { mapped: 1, expired: 1 }],
])('a rewind mends the counts and marks after a rollback to %s', async ([, kept, rewound]) => {
  const { warehouse, stored, maintainAfter } = await table();
  const [plan, dir] = [planWith(), scratch()];
  const load = async (name, ...messages) => {
    writeFileSync(join(dir, name), messages.map(({ value }) => `${value}\n`).join(''));
    await ingest({ plan, warehouse, files: [join(dir, name)] });
  };
  const snapshotId = async () => (await stored()).metadata['current-snapshot-id'];
  const events = async () => (await readStatus({ warehouse })).tables[0].events;
  await catalogOf(warehouse).commit(
    'events',
    [],
    [{ action: 'set-properties', updates: { 'history.expire.min-snapshots-to-keep': '99' } }],
  );
  await load('a.jsonl', one(9), many([9, 0]), sent(0, { type: 'noise' }));
  const snapshots = [await snapshotId()];
  await maintainAfter(2);
  snapshots.push(await snapshotId());
  await load('b.jsonl', one(7), one(0));
  await maintainAfter(2);
  const before = await events();
  expect(before).toMatchObject({ mapped: 2, expired: 2, expiredRows: 1, ignored: 1 });

  const ref = { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch' };
  await catalogOf(warehouse).commit('events', [], [{ ...ref, 'snapshot-id': snapshots[kept] }]);
  expect(await rewind({ warehouse })).toMatchObject([{ files: [{ name: 'b.jsonl', from: 0 }], losses: [] }]);
  expect(await events()).toMatchObject({ total: 3, ignored: 1, expired: 0, ...rewound });
  await maintainAfter(0);
  expect([...(await readMarks(await stored())).values()]).toMatchObject([[{ mark: 'expired' }, { from: 1 }]]);
  await maintainAfter(20);
  expect(await events()).toMatchObject({ total: 3, expired: 2, expiredRows: 0, ignored: 1 });
});

test('mappings with a shorter period than the table has expire nothing on arrival', async () => {
  const { warehouse, load, offsets } = await table();
  await loaderOf(warehouse, planWith({ clauses: 'PARTITION BY day(at) RETAIN 30 DAYS' }));
  await load(one(1));
  await expect(load(one(20))).rejects.toThrow('the period for which table events keeps rows has changed');
  await (await loaderOf(warehouse, planWith())).load(one(20), one(20, 0), one(40));
  expect(await offsets()).toEqual([0, 1, 2]);
});
