import { expect, onTestFinished, test, vi } from 'vitest';
import { compareDeployed } from '../../../src/authoring/check/deployed.ts';
import { compileProject } from '../../../src/compiler/project/compile-project.ts';
import { openCatalog } from '../../../src/iceberg/catalog/open.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { openTables } from '../../../src/runtime/pipeline/open-tables.ts';
import { Settlement } from '../../../src/runtime/rebuild/settle.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { rewind } from '../../../src/runtime/rewind/rewind.ts';
import { noCounts } from '../../../src/tables/progress.ts';
import { change, MODES } from '../../tables/deletes/other-tool.ts';
import { event, events, shop } from './project.ts';

const DOUBLED = { paid: 'FROM Paid EMIT id, at, amount = cents * 2;' };
const versionOf = async ({ warehouse }) =>
  (await openCatalog(warehouse).load('t')).metadata['snapshot-log'].length;

test('maps again only the type whose rules changed, and then has nothing to do', async () => {
  const project = shop({ clauses: 'PARTITION BY day(at)' });
  await project.load([...events(0, 20), 'rubbish']);
  await project.load(events(20, 40));
  expect(await project.rebuild()).toMatchObject({ messages: 0 });

  project.edit({ clauses: 'PARTITION BY day(at)', ...DOUBLED });
  await project.load(events(40, 50));
  await maintain({ warehouse: project.warehouse, tables: [] });
  expect((await project.status()).otherRules).toEqual({ messages: 20, isExact: true });
  const version = await versionOf(project);
  expect(await project.rebuild({ dryRun: true })).toMatchObject({ messages: 20, outcomes: [] });
  expect(await versionOf(project)).toBe(version);
  expect(await project.rebuild({ maxChunkOffsets: 7 })).toMatchObject({ messages: 20, unreached: [] });
  await project.expectAsFresh();
  expect(await project.rebuild()).toMatchObject({ messages: 0 });
});

test('needs --yes to take rows away, and brings back what was ignored or rejected', async () => {
  const project = shop();
  await project.load(events(0, 20));
  project.edit({
    paid: "FROM Paid WHERE id < 6 REJECT 'low'; FROM Paid EMIT id, at;",
    sent: 'FROM Sent IGNORE;',
  });
  const version = await versionOf(project);
  await expect(project.rebuild()).rejects.toThrow('13 of 20 messages would lose their rows in table t');
  expect(await versionOf(project)).toBe(version);
  expect((await project.rebuild({ yes: true })).outcomes).toEqual([
    { type: 'Sent', from: 'rows', to: 'ignored', count: 10 },
    { type: 'Paid', from: 'rows', to: 'rejected', count: 3 },
  ]);
  await project.expectAsFresh();

  project.edit({});
  await expect(project.rebuild()).rejects.toThrow('table t has moved on from these mappings');
  await project.rebuild({ yes: true });
  await project.expectAsFresh();
});

test('can be stopped, and goes on where it was', async () => {
  const project = shop();
  await project.load(events(0, 40));
  project.edit(DOUBLED);
  const stopping = new AbortController();
  const onProgress = ({ done }) => done > 20 && stopping.abort();
  await expect(
    project.rebuild({ yes: true, maxChunkOffsets: 10, signal: stopping.signal, onProgress }),
  ).rejects.toThrow('aborted');
  expect(await project.rows('SELECT count(*)::INT AS n, count(DISTINCT id)::INT AS ids FROM t')).toEqual([
    { n: 40, ids: 40 },
  ]);
  expect(await project.rebuild()).toMatchObject({ messages: 10 });
  await project.expectAsFresh();
});

test('a filter takes its messages, and leaves the rest to a later rebuild', async () => {
  const project = shop();
  await project.load(events(0, 10));
  await new Promise((resolve) => setTimeout(resolve, 2));
  const sinceMs = Date.now();
  await project.load(events(10, 30));
  project.edit({ ...DOUBLED, sent: 'FROM Sent EMIT id, at, amount = 0;' });
  expect(await project.rebuild({ type: 'sent', untilMs: sinceMs })).toMatchObject({ messages: 5 });
  expect(await project.rebuild({ sinceMs })).toMatchObject({ messages: 20 });
  expect(await project.rebuild()).toMatchObject({ messages: 5 });
  await project.expectAsFresh();

  await expect(project.rebuild({ type: 'Pait' })).rejects.toMatchObject({ help: 'did you mean Paid?' });
  await expect(project.rebuild({ tables: ['u'] })).rejects.toThrow('the mappings declare no table u');
  await expect(project.rebuild({ sinceMs, untilMs: sinceMs })).rejects.toThrow(
    '--since is not before --until',
  );
});

test.for([
  [
    'another type',
    {},
    { columns: 'amount TEXT', paid: "FROM Paid EMIT id, at, amount = CAST(cents AS TEXT) || ' ct';" },
  ],
  ['a new NOT NULL', {}, { columns: 'amount BIGINT NOT NULL', sent: 'FROM Sent EMIT id, at, amount = 0;' }],
  [
    'a symbol removed',
    { columns: "amount ENUM('a', 'b')", paid: "FROM Paid EMIT id, at, amount = 'b';" },
    { columns: "amount ENUM('a')", paid: "FROM Paid EMIT id, at, amount = 'a';" },
  ],
  [
    'another type and another partitioning',
    { clauses: 'PARTITION BY day(at)' },
    {
      clauses: 'PARTITION BY month(at)',
      columns: 'amount TEXT',
      paid: "FROM Paid EMIT id, at, amount = 'x';",
    },
  ],
])('makes %s in one commit, after which the old mappings cannot write', async ([, before, after]) => {
  const project = shop(before);
  await project.load(events(0, 20));
  const old = project.options();
  const [{ store }] = await openTables(project.warehouse, old.plan.tables);
  project.edit(after);
  await expect(project.load(events(20, 24))).rejects.toMatchObject({
    help: expect.stringContaining('eventfold rebuild t'),
  });

  const version = await versionOf(project);
  expect(await project.rebuild({ maxChunkOffsets: 7 })).toMatchObject({
    messages: 20,
    newSchema: expect.arrayContaining([expect.stringContaining('amount')]),
  });
  expect(await versionOf(project)).toBe(version + 1);
  await project.load(events(20, 24));
  await maintain({ warehouse: project.warehouse, tables: [] });
  await project.expectAsFresh();

  const advance = {
    kind: 'partition',
    topicId: 'x',
    topic: 'x',
    partition: 0,
    from: 0,
    to: 1,
    counts: noCounts(),
  };
  await expect(store.commit({ advances: [advance], files: [], rejectFiles: [] })).rejects.toThrow(
    'a new schema',
  );
  await expect(openTables(project.warehouse, old.plan.tables)).rejects.toThrow(
    'a rebuild has given table t a new schema',
  );
  project.edit(before);
  expect((await compareDeployed(compileProject(project.dir), project.warehouse)).findings).toMatchObject([
    { code: 'superseded-mappings' },
  ]);
  await expect(project.rebuild()).rejects.toThrow('has moved on');
  await project.rebuild({ yes: true });
  await project.expectAsFresh();
});

test('a new schema changes nothing while rows cannot be made again, unless the gaps are accepted', async () => {
  const project = shop({ source: "TOPIC 'shop'" });
  await project.load(events(0, 6));
  project.edit({});
  await project.load(events(6, 10));
  project.edit({ columns: 'amount BIGINT NOT NULL', sent: 'FROM Sent EMIT id, at, amount = 0;' });
  const version = await versionOf(project);
  await expect(project.rebuild({ yes: true })).rejects.toThrow(
    'records 1..6 of file 1.jsonl: they were never archived',
  );
  await expect(project.rebuild({ acceptGaps: true })).rejects.toThrow('cannot be');
  expect(await versionOf(project)).toBe(version);
  expect(await project.rebuild({ acceptGaps: true, yes: true })).toMatchObject({ messages: 4, stranded: 6 });
  expect((await project.status()).events).toMatchObject({ total: 10, mapped: 4, expired: 6 });
  await project.expectAudited();
});

test('refuses a missing column, and a type that a partition cannot have', async () => {
  const project = shop({ clauses: 'PARTITION BY amount' });
  await project.load(events(0, 4));
  project.edit({ columns: 'amount TEXT', paid: 'FROM Paid EMIT id, at;' });
  await expect(project.rebuild({ yes: true })).rejects.toThrow(
    'has been partitioned by amount, so that column cannot have this type',
  );
  project.edit({ columns: 'other BIGINT', paid: 'FROM Paid EMIT id, at, other = cents;' });
  await expect(project.rebuild({ yes: true })).rejects.toThrow('amount is gone');
});

test('removes the duplicates from before a key, and keeps the stored winner', async () => {
  const project = shop();
  const again = (id) => event(id).replace(/"cents":\d+/, '"cents":1000');
  await project.load([...events(0, 10), again(2)]);
  await project.load([again(4), ...events(10, 14)]);
  const clauses = 'UNIQUE (id, at)';
  project.edit({ clauses });
  await expect(project.rebuild()).rejects.toThrow('2 of 16 messages would lose their rows');
  await project.rebuild({ yes: true, maxChunkOffsets: 5 });
  await project.load([again(6), again(8)]);
  const winners = 'SELECT id, _source, _offset FROM t ORDER BY id';
  const before = await project.rows(winners);
  expect(before).toHaveLength(14);

  project.edit({ clauses, ...DOUBLED });
  await project.rebuild({ maxChunkOffsets: 5 });
  expect(await project.rows(winners)).toEqual(before);

  // The winner gives up its key, and the duplicate takes it.
  project.edit({ clauses, paid: 'FROM Paid WHERE cents = 6 IGNORE; FROM Paid EMIT id, at, amount = cents;' });
  await project.rebuild({ yes: true });
  expect(await project.rows('SELECT amount::INT AS amount FROM t WHERE id = 6')).toEqual([{ amount: 1000 }]);
  expect((await project.status()).events).toMatchObject({ mapped: 14, duplicates: 3, ignored: 1 });
  await project.expectAudited();
});

test('a time that is now too old makes a reject, which a later rebuild takes back', async () => {
  const clauses = 'PARTITION BY day(at) RETAIN 30 DAYS';
  const project = shop({ clauses });
  await project.load(events(0, 10));
  project.edit({ clauses, sent: "FROM Sent EMIT id, at = CAST('1970-01-20' AS TIMESTAMPTZ);" });
  await project.rebuild({ yes: true });
  expect((await project.status()).events).toMatchObject({ mapped: 5, rejected: { too_old: 5 } });
  project.edit({ clauses });
  await project.rebuild({ yes: true });
  await project.expectAsFresh();
});

test('knows the rules of what a replay has mapped', async () => {
  const strict = { sent: "FROM Sent REJECT 'no';" };
  const project = shop(strict);
  await project.load(events(0, 10));
  project.edit({});
  await replay(project.options());
  expect(await project.rebuild()).toMatchObject({ messages: 0 });
  project.edit(strict);
  expect(await project.rebuild({ yes: true })).toMatchObject({ messages: 5 });
  await project.expectAsFresh();
});

test('queues no record of a reject that a replay has taken since it was mapped', async () => {
  const clauses = "PUBLISH TO 'out'";
  const project = shop({ clauses, sent: "FROM Sent WHERE id < 4 REJECT 'no'; FROM Sent IGNORE;" });
  await project.load(events(0, 10));
  project.edit({ clauses });
  const { of } = Settlement;
  const spy = vi.spyOn(Settlement, 'of').mockImplementationOnce(async (...args) => {
    await replay(project.options());
    return of(...args);
  });
  onTestFinished(() => spy.mockRestore());
  await project.rebuild();
  expect((await project.status()).publishing).toMatchObject({ lag: 10 });
  await project.expectAsFresh();
});

test.for(MODES)('does not restore rows that another tool has deleted by %s', async (mode) => {
  const project = shop();
  await project.load(events(0, 8));
  await change(openCatalog(project.warehouse), 't', mode, 'id = 2');
  project.edit(DOUBLED);
  await project.rebuild();
  expect(await project.rows('SELECT list(amount ORDER BY id) AS amounts FROM t WHERE amount >= 0')).toEqual([
    { amounts: [0, 8, 12] },
  ]);
});

test('is made again after a rollback has undone it', async () => {
  const project = shop({ sent: 'FROM Sent WHERE id = 1 IGNORE; FROM Sent EMIT id, at;' });
  await project.load(events(0, 10));
  const catalog = openCatalog(project.warehouse);
  const id = (await catalog.load('t')).metadata['current-snapshot-id'];
  project.edit({ paid: "FROM Paid WHERE id = 2 REJECT 'no'; FROM Paid EMIT id, at, amount = 1;" });
  await project.rebuild({ yes: true });
  await catalog.commit(
    't',
    [],
    [{ action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': id }],
  );
  await expect(project.rebuild()).rejects.toThrow('was rolled back');

  await rewind({ warehouse: project.warehouse, acceptGaps: true });
  await project.expectAudited();
  expect((await project.status()).otherRules.messages).toBe(10);
  await project.rebuild({ yes: true });
  await project.expectAsFresh();
});

test('needs --yes to take only some of the rows of a message', async () => {
  const project = shop({ paid: 'FROM Paid UNNEST [1, 2, 3] AS part EMIT id, at, amount = part;' });
  await project.load(events(0, 4));
  project.edit({ paid: 'FROM Paid UNNEST [1] AS part EMIT id, at, amount = part;' });
  await expect(project.rebuild()).rejects.toThrow('4 rows fewer from messages that keep others');
  expect(await project.rebuild({ yes: true })).toMatchObject({ outcomes: [], fewerRows: 4 });
  await project.expectAudited();
});

test("earlier mappings with a shorter RETAIN rebuild by the table's own", async () => {
  const retaining = (days) => ({ clauses: `PARTITION BY day(at) RETAIN ${days} DAYS` });
  const project = shop(retaining(1));
  await project.load([event(0)]);
  project.edit({ ...retaining(100), columns: 'amount BIGINT, more INT' });
  await project.load(events(1, 7));
  project.edit(retaining(1));
  await project.rebuild({ sinceMs: 0, yes: true });
  expect(await project.rows()).toHaveLength(7);
});
