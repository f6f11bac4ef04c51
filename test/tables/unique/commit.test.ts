import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { statusText } from '../../../src/runtime/status/text.ts';
import { commitCorrection } from '../../../src/tables/actions/correct.ts';
import { noCounts } from '../../../src/tables/progress.ts';
import { scratch } from '../../support/cli.ts';
import { intercepted, range, stalling } from '../batches.ts';
import { planOf, rowsOf, snapshotOf } from '../maintenance/loading.ts';
import { countsIn, expectSound, findingsIn, keysIn, marksIn, order, ordersPlan, writerOf } from './orders.ts';

const isCommit = (method: string) => method === 'writeIfAbsent';
const onDay = (day: number) => ({ time: `2030-01-${String(day).padStart(2, '0')}T10:00:00Z` });
const pathsIn = async (warehouse: string) => (await snapshotOf(warehouse)).files.map(({ path }) => path);

test('a retry within a batch is counted, and costs no rewrite', async () => {
  const warehouse = scratch();
  const { store, seal } = await writerOf(warehouse);
  const batch = await seal([order(1), order(2), order(1), order(1, onDay(2))]);
  await store.commit(batch);
  expect(await keysIn(warehouse)).toEqual(['1@0:0.0', '1@0:3.0', '2@0:1.0']);
  expect(await pathsIn(warehouse)).toEqual(batch.files.map(({ path }) => path));
  expect(await countsIn(warehouse)).toMatchObject({ rows: 3, mapped: 3, duplicates: 1 });
  expect(await marksIn(warehouse)).toEqual([{ from: 2, to: 3, mark: 'duplicate' }]);
  await expectSound(warehouse);
});

test('a message keeps its other rows whole, with their numbers, whether the screen or the commit takes some', async () => {
  const warehouse = scratch();
  const { load } = await writerOf(warehouse);
  await load([order([1, 2])]);
  await load([
    order([3, 3, 1, 4], { note: 'a note that is too long for its slot' }),
    order([4, 2]),
    order(5),
  ]);
  expect(await keysIn(warehouse)).toEqual(['1@0:0.0', '2@0:0.1', '3@0:1.0', '4@0:1.3', '5@0:3.0']);
  expect((await rowsOf(warehouse))[3].more).toEqual({
    ids: [3, 3, 1, 4],
    note: 'a note that is too long for its slot',
  });
  expect(await countsIn(warehouse)).toMatchObject({ rows: 5, mapped: 3, duplicates: 1, duplicateRows: 2 });
  expect(await marksIn(warehouse)).toEqual([
    { from: 1, to: 2, mark: { duplicateRows: 2 } },
    { from: 2, to: 3, mark: 'duplicate' },
  ]);
  await expectSound(warehouse);
});

test('only the files of its times are read, and only those with duplicates are written again', async () => {
  const warehouse = scratch();
  const { store, seal, load } = await writerOf(warehouse, ordersPlan({ unique: 'UNIQUE (time, id)' }));
  await load([1, 2, 3].map((day) => order(1, onDay(day))));
  rmSync((await pathsIn(warehouse))[1]);
  const batch = await seal([order(1, onDay(1)), order(2, onDay(1)), order(2, onDay(3))], 1);
  let committed;
  await store.commit(batch, (advances) => (committed = advances));
  expect(committed).toMatchObject([{ counts: { rows: 2, mapped: 2, duplicates: 1 } }]);
  const paths = await pathsIn(warehouse);
  expect(batch.files.map(({ path }) => paths.includes(path))).toEqual([false, true]);
  await expect(store.commit(await seal([order(2, onDay(2))], 1))).rejects.toThrow(/damaged.* is missing/);
});

test('a late row does not have its batch compared with all that lies between', async () => {
  const warehouse = scratch();
  const text = `SOURCE source TOPIC 'topic'; EVENT E (ids INT[] NOT NULL, time TIMESTAMPTZ NOT NULL);
    TABLE events (id INT NOT NULL, time TIMESTAMPTZ NOT NULL) UNIQUE (id, time); FROM E EMIT id = len(ids)::INT;`;
  const { load } = await writerOf(warehouse, planOf(text));
  await load([order(1, onDay(15))]);
  rmSync((await pathsIn(warehouse))[0]);
  await load([order(1, onDay(1))]);
  await load([order(1, onDay(1)), order(1, onDay(30))]);
  expect(await countsIn(warehouse)).toMatchObject({ rows: 3, duplicates: 1 });
});

test('of the batches of one commit the first wins, unless it is fenced', async () => {
  const warehouse = scratch();
  const { store, seal, seek, load } = await writerOf(warehouse);
  await load([order(0)], 2);
  seek(2, 0);
  const batches = [
    await seal([order(1)], 2),
    await seal([order(1), order(2)], 1),
    await seal([order(2), order(3)]),
  ];
  const outcomes = await Promise.all(batches.map((batch) => store.commit(batch)));
  expect(outcomes).toEqual(['fenced', 'committed', 'committed']);
  expect(await keysIn(warehouse)).toEqual(['0@2:0.0', '1@1:0.0', '2@1:1.0', '3@0:1.0']);
  await expectSound(warehouse);
});

test('a process that loses the race for a commit compares again', async () => {
  const warehouse = scratch();
  const { storage, stall, release } = stalling(isCommit);
  const quick = await writerOf(warehouse);
  const slow = await writerOf(warehouse, ordersPlan(), storage);
  await quick.load([order(1)]);
  const stalled = stall();
  const loading = slow.load([order([1, 2]), order([3, 4]), order(5)], 1);
  await stalled;
  await quick.load([order([2, 3])]);
  release();
  await loading;
  expect(await keysIn(warehouse)).toEqual(['1@0:0.0', '2@0:1.0', '3@0:1.1', '4@1:1.1', '5@1:2.0']);
  expect(await countsIn(warehouse)).toMatchObject({ mapped: 4, duplicates: 1, duplicateRows: 1 });
  await expectSound(warehouse);
});

test('a row does not lose to one that a correction has taken away before its commit', async () => {
  const warehouse = scratch();
  const { storage, stall, release } = stalling(isCommit);
  const other = await writerOf(warehouse);
  const slow = await writerOf(warehouse, ordersPlan(), storage);
  await other.load([order(1)]);
  const stalled = stall();
  const loading = slow.load([order(1), order(2)], 1);
  await stalled;
  const { pair } = other.store;
  await commitCorrection(pair, {
    main: { table: pair.opened.main, add: [], remove: await pathsIn(warehouse) },
    streams: [{ id: 'id', partition: 0, change: { ...noCounts(), rows: -1, mapped: -1, ignored: 1 } }],
  });
  release();
  await loading;
  expect(await keysIn(warehouse)).toEqual(['1@1:0.0', '2@1:1.0']);
  expect(await findingsIn(warehouse)).toEqual([]);
});

test.for(['lost', 'refused'])('a batch is handed over again after its commit was %s', async (how) => {
  const warehouse = scratch();
  let state = 'well';
  const storage = intercepted(async (call, method) => {
    if (state === 'armed' && isCommit(method)) {
      state = 'down';
      if (how === 'lost') await call();
    }
    if (state === 'down') throw new Error('down');
    return call();
  });
  const { store, seal, load } = await writerOf(warehouse, ordersPlan(), storage);
  await load([order(1)]);
  const batch = await seal([order(1), order(2)]);
  state = 'armed';
  await expect(store.commit(batch)).rejects.toThrow('down');
  state = 'well';
  expect(await store.commit(batch)).toBe(how === 'lost' ? 'fenced' : 'committed');
  expect(await store.commit(batch)).toBe('fenced');
  expect(await keysIn(warehouse)).toEqual(['1@0:0.0', '2@0:2.0']);
  expect(await findingsIn(warehouse)).toEqual([]);
});

test('a large batch screens the next, but not its own messages when they are read again', async () => {
  const warehouse = scratch();
  const { store, seal, seek, load } = await writerOf(warehouse);
  const messages = range(0, 1000).map((n) => order(range(10 * n, 10 * n + 10)));
  await seal(messages);
  seek(0, 0);
  await load(messages);
  const next = await seal([messages[999]]);
  expect(next).toMatchObject({ files: [], advances: [{ counts: { duplicates: 1 } }] });
  await store.commit(next);
  expect(await countsIn(warehouse)).toMatchObject({ rows: 10_000, duplicates: 1 });
});

test('the key holds after a compaction, and for a column that was widened since', async () => {
  const warehouse = scratch();
  const first = await writerOf(warehouse);
  for (const id of [1, 2, 3]) await first.load([order(id)]);
  await maintain({ warehouse, tables: [], retainMs: 0, warn: expect.unreachable });
  expect(await pathsIn(warehouse)).toHaveLength(1);
  const wide = await writerOf(warehouse, ordersPlan({ id: 'BIGINT' }));
  await wide.load([order([2, 4])], 1);
  await (await writerOf(warehouse)).load([order([4, 5])]);
  expect(await keysIn(warehouse)).toEqual(['1@0:0.0', '2@0:1.0', '3@0:2.0', '4@1:0.1', '5@0:3.1']);
});

test('the stored key binds a process with older mappings', async () => {
  const warehouse = scratch();
  const old = await writerOf(warehouse, ordersPlan({ unique: '' }));
  await (await writerOf(warehouse, ordersPlan({ id: 'BIGINT' }))).load([order(1)], 1);
  await old.load([order(1), order(2), order(2)]);
  await (await writerOf(warehouse, ordersPlan({ unique: '' }))).load([order(2), order(3), order(3)], 2);
  expect(await keysIn(warehouse)).toEqual(['1@1:0.0', '2@0:1.0', '3@2:1.0']);
  await expectSound(warehouse);
});

test('a process stops before it drops a row by a key that the table has given up', async () => {
  const warehouse = scratch();
  const old = await writerOf(warehouse);
  await writerOf(warehouse, ordersPlan({ unique: '' }));
  await old.load([order(1)]);
  await expect(old.load([order(2), order(2)])).rejects.toThrow('the UNIQUE key of table events has changed');
  expect(await keysIn(warehouse)).toEqual(['1@0:0.0']);
});

test('a replayed reject loses to a stored row, and to a reject of a lower offset', async () => {
  const warehouse = scratch();
  const rules = "FROM Order WHERE note = 'bad' REJECT 'bad';";
  const bad = (id) => order(id, { note: 'bad' });
  await (await writerOf(warehouse, ordersPlan({ rules }))).load([bad(1), order(1), bad(2), bad([2, 3])]);
  const { counts } = (await replay({ plan: ordersPlan(), warehouse })).get('events');
  expect(counts).toEqual({ ...noCounts(), rows: 2, mapped: 2, duplicates: 1, duplicateRows: 1 });
  expect(await keysIn(warehouse)).toEqual(['1@0:1.0', '2@0:2.0', '3@0:3.1']);
  await expectSound(warehouse);
});

test('in a correction, the message that had a key keeps it, and rows that stay win over all', async () => {
  const warehouse = scratch();
  const { store, seal, seek, load } = await writerOf(warehouse);
  await load([order(9), order(1)]);
  const remove = await pathsIn(warehouse);
  await load([order(2)]);
  const files = [];
  for (const [offset, ids] of [[1], [1, 2]].entries()) {
    seek(0, offset);
    files.push(...(await seal([order(ids)])).files);
  }
  await commitCorrection(store.pair, {
    main: { table: store.pair.opened.main, add: files, remove },
    newRows: { files },
    streams: [{ id: 'id', partition: 0, change: { ...noCounts(), rows: 1 } }],
  });
  expect(await keysIn(warehouse)).toEqual(['1@0:1.0', '2@0:2.0']);
  expect(await countsIn(warehouse)).toMatchObject({ rows: 2, duplicates: 1, duplicateRows: 1 });
  expect(await findingsIn(warehouse)).toEqual([]);
});

test.for([
  ['DATE', '2030-01-01', '2030-01-02'],
  ['DATE', '9999-12-31', '0001-01-01'],
  ['TIMESTAMP', '2030-01-01T00:00:00.000001', '2030-01-01T00:00:00.000002'],
  ['TIMESTAMPTZ', '9999-12-31T00:00:00Z', '0001-01-01T00:00:00Z'],
])(
  'keys of every type are told apart exactly, with a time of type %s from %s',
  async ([timeType, ...times]) => {
    const types = [
      [timeType, ...times],
      ['STRING', 'a long text, é', 'a long text, É'],
      ['BIGINT', '9007199254740992', '9007199254740993'],
      ['DECIMAL(38,2)', '-1.00', '1.00'],
      ['UUID', 'f0000000-0000-0000-0000-000000000001', '70000000-0000-0000-0000-000000000001'],
      ['BYTES', 'AAAA', 'AAAB'],
      ['BOOLEAN', true, false],
      ['TIME', '10:00:00', '10:00:00.000001'],
      ['ENUM(A, B)', 'A', 'B'],
    ];
    // These names are also those of DuckDB's own columns, and of the statements' that compare keys.
    const names = ['pos', 'filename', 'h', 'id', 'path', 'k1', 'stored', 'file_row_number', 'lost'];
    const columns = types.map(([type], i) => `${names[i]} ${type} NOT NULL`).join(', ');
    const plan = planOf(`SOURCE source TOPIC 'topic'; EVENT E (${columns});
    TABLE events (${columns}) UNIQUE (${names}); FROM E EMIT pos;`);
    const differingIn = (column: number) =>
      JSON.stringify(
        Object.fromEntries(types.map(([, same, other], i) => [names[i], i === column ? other : same])),
      );
    const all = range(-1, types.length).map(differingIn);

    const warehouse = scratch();
    const { load } = await writerOf(warehouse, plan);
    await load([all[0], all[1]]);
    await load([...all, ...all]);
    expect(await countsIn(warehouse)).toEqual(
      expect.objectContaining({ rows: 10, duplicates: 12, rejected: {} }),
    );
    await load(all, 1);
    expect(await countsIn(warehouse)).toMatchObject({ rows: 10, duplicates: 22 });
    await expectSound(warehouse);
  },
);

test('status and audit tell of duplicates from before the key, which maintenance counts once', async () => {
  const warehouse = scratch();
  await (
    await writerOf(warehouse, ordersPlan({ unique: '' }))
  ).load([order([1, 2]), order([1, 2]), order(3)]);
  await (await writerOf(warehouse)).load([order([3, 4])]);
  const line = /unique +not yet: 2 stored duplicates from before the key; run eventfold rebuild events/;
  expect(statusText(await readStatus({ warehouse }), 0)).toMatch(line);
  expect(await findingsIn(warehouse)).toMatchObject([
    { code: 'duplicate-key', offsets: { ranges: [{ first: 1, last: 1 }] } },
  ]);
  await maintain({ warehouse, tables: [], warn: expect.unreachable });
  for (const path of await pathsIn(warehouse)) rmSync(path);
  expect(statusText(await readStatus({ warehouse }), 0)).toMatch(line);
});

test.for([
  [{ from: 0, to: 1, mark: 'expired' }, ['doubled', 'miscounted']],
  [{ from: 7, to: 8, mark: 'duplicate' }, ['uncommitted', 'miscounted']],
  [{ from: 1, to: 2, mark: { duplicateRows: 1 } }, ['miscounted', 'miscounted', 'miscounted']],
  [{ from: 1, to: 2, mark: null }, ['miscounted']],
])('an audit finds the wrong mark %j', async ([mark, codes]) => {
  const warehouse = scratch();
  const { store, load } = await writerOf(warehouse);
  await load([order(1), order(1)]);
  await commitCorrection(store.pair, {
    streams: [{ id: 'id', partition: 0, change: noCounts(), marks: [mark] }],
  });
  expect((await findingsIn(warehouse)).map(({ code }) => code)).toEqual(codes);
});
