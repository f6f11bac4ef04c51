// What `replay --dry-run` and the playground say of rejects is what the replay then gives.
import { expect, test } from 'vitest';
import { erase } from '../../src/runtime/erase/erase.ts';
import { summarizeRejects } from '../../src/runtime/rejects/rejects.ts';
import { replay } from '../../src/runtime/replay/replay.ts';
import { tryMappings } from '../../src/server/tasks/playground.ts';
import { scratch } from '../support/cli.ts';
import { catalogOf, filesIn } from '../tables/batches.ts';
import { planOf } from '../tables/maintenance/loading.ts';
import { order, ordersPlan, ordersText, writerOf } from '../tables/unique/orders.ts';
import { matching } from './erase/shop.ts';

const rules = "FROM Order WHERE note = 'bad' REJECT 'bad';";
const bad = (ids: number | number[], time?: string) => order(ids, { note: 'bad', time });

async function loaded(batches: string[][], options = {}) {
  const warehouse = scratch();
  const { load, store } = await writerOf(warehouse, ordersPlan({ rules, ...options }));
  for (const batch of batches) await load(batch);
  await store.pair.flushRejects();
  return warehouse;
}

/** Gives the counts on which the dry run and the replay agree. */
async function agreedCounts(warehouse: string, plan = ordersPlan(), maxRejectsPerCommit?: number) {
  const untouched = filesIn(warehouse);
  const foreseen = await replay({ plan, warehouse, maxRejectsPerCommit, dryRun: true });
  expect(filesIn(warehouse)).toEqual(untouched);
  expect(foreseen).toEqual(await replay({ plan, warehouse, maxRejectsPerCommit }));
  return foreseen.get('events').counts;
}

/** The playground's outcome of each reject, in the order of their offsets. */
async function outcomesIn(warehouse: string, text = ordersText(), maps = {}) {
  const [{ groups }] = await summarizeRejects({ warehouse, samples: 100 });
  const projectDir = scratch({ 'mappings/t.map': text });
  const outcomes = [];
  for (const sample of groups[0].samples.toSorted((a, b) => a.offset - b.offset)) {
    const reject = { table: 'events', ...sample };
    const answer = JSON.parse(await tryMappings({ projectDir, warehouse, maps, reject, maxBytes: 1e6 }));
    expect(answer).toMatchObject({ diagnostics: [], eventError: null });
    outcomes.push(...answer.outcomes);
  }
  return outcomes;
}

test('a dry run finds the duplicates of stored rows, and those among the rejects', async () => {
  const warehouse = await loaded([[bad(1), order(1), bad(2), bad([2, 3]), bad(1, '2030-02-01T00:00:00Z')]]);
  expect(await agreedCounts(warehouse)).toMatchObject({
    rows: 3,
    mapped: 3,
    duplicates: 1,
    duplicateRows: 1,
  });
});

test("a dry run's later commits lose to the rows of its earlier ones", async () => {
  const warehouse = await loaded([[bad(1), bad(2)], [bad(2), bad(3)], [bad(1)]]);
  expect(await agreedCounts(warehouse, ordersPlan(), 1)).toMatchObject({ rows: 3, duplicates: 2 });
});

test.for([
  ['new', { unique: '' }, {}, 1],
  ['gone', {}, { unique: '' }, 0],
  ['widened', {}, { id: 'BIGINT' }, 1],
] as const)(
  'a dry run goes by the key of the mappings, where that is %s',
  async ([, before, after, duplicates]) => {
    const warehouse = await loaded([[order(1), bad(1), bad(2)]], before);
    expect((await agreedCounts(warehouse, ordersPlan(after))).rows).toBe(2 - duplicates);
  },
);

test('a dry run refuses the mappings that the replay refuses', async () => {
  const warehouse = await loaded([[order(1), bad(2)]]);
  const plan = planOf(ordersText({ id: 'STRING' }).replace('required(one)', 'required(one)::STRING'));
  for (const dryRun of [true, false])
    await expect(replay({ plan, warehouse, dryRun })).rejects.toThrow('cannot follow the mappings');
});

test('the playground leaves out the rows whose keys are stored', async () => {
  const warehouse = await loaded([[order(1), bad(1), bad([2, 1, 2, 3]), bad(4)]]);
  const untouched = filesIn(warehouse);
  expect(await outcomesIn(warehouse)).toMatchObject([
    { kind: 'duplicate', type: 'Order' },
    { kind: 'rows', rows: [{ id: 2 }, { id: 3 }], duplicateRows: 2 },
    { kind: 'rows', rows: [{ id: 4 }] },
  ]);
  expect(filesIn(warehouse)).toEqual(untouched);
  expect(await agreedCounts(warehouse)).toMatchObject({ rows: 3, duplicates: 1, duplicateRows: 2 });
});

test('the playground shows no row of a reject whose key was erased', async () => {
  const warehouse = await loaded([[order(1), bad(1), bad(2)]]);
  const match = (name: string) => matching(catalogOf(warehouse), name, 'id = 1');
  await erase({ plan: ordersPlan({ rules }), warehouse, where: { table: 'events', match } });
  expect(await outcomesIn(warehouse)).toMatchObject([{ kind: 'erased' }, { kind: 'rows' }]);
  expect(await agreedCounts(warehouse)).toMatchObject({ rows: 1, erased: 1 });
});

test('an edit cannot make up a key to learn whether it was erased', async () => {
  const warehouse = await loaded([[order(1), bad(2)]]);
  const match = (name: string) => matching(catalogOf(warehouse), name, 'id = 1');
  await erase({ plan: ordersPlan({ rules }), warehouse, where: { table: 'events', match } });
  for (const id of [1, 3]) {
    const maps = { 'mappings/t.map': ordersText().replace('required(one)', `required(one) * 0 + ${id}`) };
    expect(await outcomesIn(warehouse, ordersText(), maps)).toMatchObject([{ kind: 'rows', rows: [{ id }] }]);
  }
});

test('the playground tells a reject that has expired from one that is ignored', async () => {
  const warehouse = scratch();
  const { load } = await writerOf(warehouse, ordersPlan({ rules }));
  const time = '2001-01-01T00:00:00Z';
  await load([{ value: bad(1, time), timestampMs: Date.parse(time) }, bad([])]);
  const text = ordersText({ unique: 'UNIQUE (id, time) RETAIN 9 DAYS' });
  expect(await outcomesIn(warehouse, text)).toMatchObject([{ kind: 'expired' }, { kind: 'ignored' }]);
  expect(await agreedCounts(warehouse, planOf(text))).toMatchObject({ expired: 1, ignored: 1 });
});
