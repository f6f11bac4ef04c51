// What other tools delete stays deleted, and is accounted for.
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deleteFilesOf } from '../../../src/iceberg/scan.ts';
import { audit } from '../../../src/runtime/audit/audit.ts';
import { auditText } from '../../../src/runtime/audit/text.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { commitCorrection } from '../../../src/tables/actions/correct.ts';
import { readMarks } from '../../../src/tables/ledger.ts';
import { foldDeletes } from '../../../src/tables/maintenance/fold-deletes.ts';
import { compact } from '../../../src/tables/maintenance/compact.ts';
import { StoredData } from '../../../src/tables/stored-data.ts';
import { sweep } from '../../../src/tables/maintenance/sweep.ts';
import { tidy } from '../../../src/tables/maintenance/tidy.ts';
import { remainingRows } from '../../../src/tables/snapshot-files.ts';
import { scratch } from '../../support/cli.ts';
import { catalogOf, range } from '../batches.ts';
import { HOUR_MS, loaderOf, pass, planOf, rowsOf, snapshotOf } from '../maintenance/loading.ts';
import { change, MODES } from './other-tool.ts';

const mapText = (type = 'INT') => `SOURCE source TOPIC 'topic' TYPE BY type;
  EVENT sale (n BIGINT NOT NULL, items INT[] NOT NULL);
  EVENT noise ();
  TABLE events (n ${type} NOT NULL, filename INT NOT NULL) PARTITION BY filename;
  FROM sale UNNEST items AS item EMIT n = CAST(n AS ${type}), filename = required(item);
  FROM noise IGNORE;`;

const sale = (n: number, items = [0]) => JSON.stringify({ type: 'sale', n, items });
const NOISE = JSON.stringify({ type: 'noise' });
const TOO_LARGE = 2 ** 40;

/** Offsets 0 to 9 have one row each, in two files. 10 and 11 have three rows each. 12 to 14 are rejects. */
async function loaded() {
  const warehouse = scratch();
  const catalog = catalogOf(warehouse);
  const { store, load } = await loaderOf(warehouse, planOf(mapText()));
  const { pair } = store;
  await load(...range(0, 5).map((n) => sale(n)));
  await load(...range(5, 10).map((n) => sale(n)));
  await load(sale(10, [0, 1, 2]), sale(11, [0, 1, 2]), ...range(12, 15).map((n) => sale(TOO_LARGE + n)));
  await pair.flushRejects();
  const data = new StoredData();
  onTestFinished(() => data.close());
  const audited = async (acceptRemoved = false) => (await audit({ warehouse, tables: [], acceptRemoved }))[0];
  return {
    ...{ warehouse, catalog, pair, load, data, audited },
    offsets: async (name = 'events') => (await rowsOf(warehouse, name)).map((row) => Number(row._offset)),
    counts: async () => (await store.partitions())[0].counts,
    marks: async () => [...(await readMarks(await pair.loadMain())).values()].flat(),
    codes: async () => (await audited()).streams.flatMap(({ findings }) => findings.map(({ code }) => code)),
  };
}

const ALL = [...range(0, 10), 10, 10, 10, 11, 11, 11];
const except = (...gone: number[]) => ALL.filter((offset) => !gone.includes(offset));
const removed = (from: number, to = from + 1) => ({ from, to, mark: 'removed' });

/** Deletes a copy-on-write delete's old files, as the other tool's clean-up would. */
async function withoutEvidence({ warehouse, catalog }, where: string, name = 'events') {
  const before = (await snapshotOf(warehouse, name)).files;
  await change(catalog, name, 'copy-on-write', where);
  const after = (await snapshotOf(warehouse, name)).files.map(({ path }) => path);
  for (const { path } of before) if (!after.includes(path)) rmSync(path);
}

describe.for(MODES)('%s', (mode) => {
  test('deletes are read, carried through commits, folded in, and reported until accepted', async () => {
    const { warehouse, catalog, pair, load, offsets, counts, marks, audited } = await loaded();
    await change(catalog, 'events', mode, 'n IN (1, 2, 11) OR (n = 10 AND filename = 1)');
    await change(catalog, 'events_rejects', mode, '_offset = 13');
    await load(sale(15));
    const left = [0, ...range(3, 10), 10, 10, 15];
    const expectReported = async () => {
      expect(await offsets()).toEqual(left);
      expect(await offsets('events_rejects')).toEqual([12, 14]);
      expect(remainingRows((await snapshotOf(warehouse)).files)).toBe(left.length);
      const report = await audited();
      expect(report).toMatchObject({ ok: false, removed: { rows: 6, rejects: 1 } });
      expect(report.streams[0].findings).toMatchObject([{ code: 'removed', offsets: { count: 5 } }]);
      expect(auditText(report)).toContain(
        'another tool removed 6 rows and 1 reject: offsets 1..2, 10..11, 13',
      );
    };
    await expectReported();
    await maintain({ warehouse, retainMs: 0 });
    await expectReported();
    for (const table of [await pair.loadMain(), await pair.loadRejects()]) {
      expect(await deleteFilesOf(table)).toEqual([]);
      expect(table.metadata.properties).not.toHaveProperty(['eventfold.unfolded']);
    }
    expect(await counts()).toMatchObject({ rows: 11, mapped: 10, removed: 4, removedRows: 1 });
    const partly = { from: 10, to: 11, mark: { removedRows: 1 } };
    expect(await marks()).toEqual([removed(1, 3), partly, removed(11), removed(13)]);

    expect(await audited(true)).toMatchObject({ ok: true, accepted: { rows: 6, rejects: 1 } });
    expect(await audited()).toMatchObject({ ok: true });
    await change(catalog, 'events', mode, 'n = 10');
    expect(await audited()).toMatchObject({ ok: false, removed: { rows: 2, rejects: 0 } });
    expect(await audited(true)).toMatchObject({ ok: true });
    expect((await counts()).removedRows ?? 0).toBe(0);
  });

  test('an update is no removal, and a row that is updated and then deleted counts once', async () => {
    const { catalog, pair, data, audited, marks, warehouse, counts } = await loaded();
    await change(catalog, 'events', mode, 'n IN (3, 4)', 'n + 100 AS n');
    expect(await audited()).toMatchObject({ ok: true });
    await change(catalog, 'events', mode, 'n = 104');
    await foldDeletes(pair, data);
    expect(await marks()).toEqual([removed(4)]);
    expect(await counts()).toMatchObject({ rows: 15, removed: 1 });
    expect((await rowsOf(warehouse)).slice(2, 5).map(({ n }) => n)).toEqual([2, 103, 5]);
  });

  test.for([
    ['main', 'events', 1, except(1)],
    ['rejects', 'events_rejects', 12, [13, 14, 15]],
  ])(
    'a compaction of the %s table does not undo a delete that it did not see',
    async ([side, name, offset, left]) => {
      const { catalog, pair, load, data, offsets } = await loaded();
      await load(sale(TOO_LARGE));
      await pair.flushRejects();
      let deleted;
      const merger = {
        async merge(...args) {
          const file = await data.merge(...args);
          await (deleted ??= change(catalog, name, mode, `_offset = ${offset}`));
          return file;
        },
      };
      await compact(pair, side, { merger, onMerged() {}, onFailure: (error) => expect.fail(error) });
      expect(deleted).toBeDefined();
      expect(await offsets(name)).toEqual(left);
    },
  );

  test('a compaction of rejects that is already queued gives way to a delete', async () => {
    const { catalog, pair, load, data, offsets, marks } = await loaded();
    await load(sale(TOO_LARGE));
    await pair.flushRejects();
    pair.flushRejects = () => change(catalog, 'events_rejects', mode, '_offset = 12');
    await compact(pair, 'rejects', {
      merger: data,
      onMerged: () => void (pair.flushRejects = async () => {}),
    });
    expect(await offsets('events_rejects')).toEqual([13, 14, 15]);
    await foldDeletes(pair, data);
    expect(await offsets('events_rejects')).toEqual([13, 14, 15]);
    expect(await marks()).toEqual([removed(12)]);
  });

  test('a replay leaves deleted rejects alone', async () => {
    const { warehouse, catalog, offsets, codes } = await loaded();
    await change(catalog, 'events_rejects', mode, '_offset = 13');
    const plan = planOf(mapText('BIGINT'));
    for (const dryRun of [true, false])
      expect((await replay({ plan, warehouse, dryRun })).get('events').counts.mapped).toBe(2);
    expect(await offsets()).toEqual([...ALL, 12, 14]);
    expect(await codes()).toEqual(['removed']);
  });

  test('expiry and a sweep leave what shows which rows went', async () => {
    const { catalog, pair, load, data, marks } = await loaded();
    await change(catalog, 'events', mode, 'n = 1');
    await load(NOISE);
    pass(100 * HOUR_MS);
    await tidy(pair, 'main', 0);
    await sweep(pair, 0);
    await foldDeletes(pair, data);
    expect(await marks()).toEqual([removed(1)]);
  });

  test('a copy of the warehouse has the deletes too', async () => {
    const { warehouse, catalog } = await loaded();
    await change(catalog, 'events', mode, 'n = 1');
    const copy = scratch();
    cpSync(warehouse, copy, { recursive: true });
    rmSync(join(warehouse, 'events'), { recursive: true });
    const offsets = async () => (await rowsOf(copy)).map((row) => Number(row._offset));
    expect(await offsets()).toEqual(except(1));
    expect(await audit({ warehouse: copy, tables: [], acceptRemoved: true })).toMatchObject([{ ok: true }]);
    expect(await offsets()).toEqual(except(1));
    expect(existsSync(join(warehouse, 'events'))).toBe(false);
  });

  test('a missing file is a loss, also beside a delete', async () => {
    const { warehouse, catalog, audited } = await loaded();
    await change(catalog, 'events', mode, 'n = 1');
    await audited(true);
    rmSync((await snapshotOf(warehouse)).files.find(({ rowCount }) => rowCount === 5).path);
    const report = await audited(true);
    expect(report).toMatchObject({ ok: false, damagedFiles: [{}] });
    expect(report.streams[0].findings.map(({ code }) => code)).toEqual(['lost']);
  });
});

test('no other correction commits before a copy-on-write delete is folded in', async () => {
  const { catalog, pair, data } = await loaded();
  for (const name of ['events', 'events_rejects']) {
    await change(catalog, name, 'copy-on-write', '_offset IN (1, 12)');
    expect(await commitCorrection(pair, { streams: [] })).toBe('fenced');
    await foldDeletes(pair, data);
    expect(await commitCorrection(pair, { streams: [] })).toBe('committed');
  }
});

test('a correction of rejects that is already queued leaves out those that were deleted meanwhile', async () => {
  const { catalog, pair, data, offsets, marks, codes } = await loaded();
  const { table, files } = await pair.files('rejects');
  const remove = files.map(({ path }) => path);
  const add = [{ ...(await data.merge(table, remove)), partition: [] }];
  pair.flushRejects = () => change(catalog, 'events_rejects', 'merge-on-read', '_offset = 13');
  await commitCorrection(pair, { rejects: { table, add, remove }, streams: [] });
  pair.flushRejects = async () => {};
  await pair.applyRejects(await pair.loadMain());
  expect(await offsets('events_rejects')).toEqual([12, 14]);
  await foldDeletes(pair, data);
  expect(await marks()).toEqual([removed(13)]);
  expect(await codes()).toEqual(['removed']);
});

describe('once the other tool has cleaned up', () => {
  test('the counts show what it removed', async () => {
    const table = await loaded();
    await withoutEvidence(table, 'n IN (1, 6)');
    await withoutEvidence(table, '_offset = 13', 'events_rejects');
    expect(await table.codes()).toEqual(['removed']);
    expect(await table.audited(true)).toMatchObject({ ok: true, accepted: { rows: 2, rejects: 1 } });
    expect(await table.marks()).toEqual([removed(1), removed(6), removed(13)]);
  });

  test('every message that may have lost a row is marked, and only the real ones are counted', async () => {
    const table = await loaded();
    await table.load(NOISE);
    await withoutEvidence(table, 'n = 1 OR (n = 10 AND filename = 2)');
    expect(await table.audited(true)).toMatchObject({ ok: true, accepted: { rows: 2 } });
    const partly = (from, to) => ({ from, to, mark: { removedRows: 1 } });
    expect(await table.marks()).toEqual([partly(0, 1), removed(1), partly(2, 12), removed(15)]);
    expect(await table.counts()).toMatchObject({ rows: 14, mapped: 11, removed: 1, ignored: 1 });
  });

  test('rows that a commit of eventfold lost do not pass as removed', async () => {
    const table = await loaded();
    const { files } = await table.pair.files('main');
    const lost = files.findLast(({ file }) => file.record_count === 5);
    await table.pair.commit(() => ({ files: { add: [], remove: [lost.path] } }));
    await withoutEvidence(table, 'n = 11');
    expect(await table.audited(true)).toMatchObject({ ok: false });
    expect(await table.codes()).toEqual(['lost']);
    expect(await table.marks()).toEqual([]);
  });
});
