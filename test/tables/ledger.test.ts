import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addSpan } from '../../src/model/offsets.ts';
import { commitCorrection } from '../../src/tables/actions/correct.ts';
import { LEDGER_TAG, ledgerSegmentNames, readMarks } from '../../src/tables/ledger.ts';
import { StoredData } from '../../src/tables/stored-data.ts';
import { sweep } from '../../src/tables/maintenance/sweep.ts';
import { addMark } from '../../src/tables/marks.ts';
import { chooseMessages, chosenRowsSql, readOrigins } from '../../src/tables/origins.ts';
import { noCounts } from '../../src/tables/progress.ts';
import { scratch } from '../support/cli.ts';
import { consume, openWith } from './batches.ts';

const STREAM = { id: 'id', partition: 0 };
const MARKS = [null, 'duplicate', 'erased', 'expired', 'removed', { duplicateRows: 2 }];

/** Gives a function that draws whole numbers below its argument. */
function seeded(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 20_000 });
  return (end) => numbers.pop() % end;
}

async function loaded() {
  const store = await openWith(scratch(), undefined);
  await consume(store, 6);
  return store.pair;
}

const marking = (marks) => [{ ...STREAM, change: noCounts(), marks }];

test('the ledger gives the last mark of each message, however its segments were merged', async () => {
  const below = seeded(1);
  const pair = await loaded();
  const expected = new Array(3000).fill(null);
  for (let commit = 0; commit < 20; commit++) {
    const marks = [];
    const maxStep = commit % 3 === 0 ? 10 : 200;
    for (let offset = below(maxStep); offset < 2990; offset += 3 + below(maxStep)) {
      const [to, mark] = [offset + 1 + below(3), MARKS[below(MARKS.length)]];
      addMark(marks, offset, to, mark);
      expected.fill(mark, offset, to);
    }
    expect(await commitCorrection(pair, { streams: marking(marks) })).toBe('committed');
  }
  await sweep(pair, 0);

  const table = await pair.loadMain();
  expect(ledgerSegmentNames(table).length).toBeGreaterThan(0);
  expect(table.metadata.refs).toHaveProperty(LEDGER_TAG);
  const read = async (wanted) => {
    const found = new Array(3000).fill(null);
    for (const { from, to, mark } of (await readMarks(table, wanted)).get('id/0')) found.fill(mark, from, to);
    return found;
  };
  expect(await read(undefined)).toEqual(expected);
  expect(await read([{ ...STREAM, offsets: [{ from: 100, to: 900 }] }])).toEqual(
    expected.map((mark, offset) => (offset >= 100 && offset < 900 ? mark : null)),
  );
});

test('a correction is fenced by another that committed after it was worked out, and not by an append', async () => {
  const store = await openWith(scratch(), undefined);
  await consume(store, 3);
  const basis = await store.pair.loadMain();
  await consume(store, 6);
  const correction = { basis, streams: marking([{ from: 0, to: 1, mark: 'erased' }]) };
  expect(await commitCorrection(store.pair, correction)).toBe('committed');
  expect(await commitCorrection(store.pair, correction)).toBe('fenced');
});

test('rows are told apart by any set of offsets', async () => {
  const below = seeded(2);
  const offsets = [];
  for (let from = 0; from < 900; from += 1 + below(40)) {
    const to = from + 1 + below(70);
    addSpan(offsets, from, to);
    from = to;
  }
  const data = new StoredData();
  const connection = await data.connection();
  await chooseMessages(connection, [{ ...STREAM, offsets }]);
  const rows = `(SELECT 'id' AS _sourceId, (range % 2)::INT AS _sourcePartition, range // 2 AS _offset FROM range(2000))`;
  const chosen = await readOrigins(connection, `(${chosenRowsSql(rows, true)})`, false);
  const others = await readOrigins(connection, `(${chosenRowsSql(rows, false)})`, false);
  await data.close();
  expect(chosen).toEqual(offsets.map((span) => ({ ...STREAM, ...span, rows: 1, reason: null })));
  expect(others[0]).toMatchObject({ partition: 0, from: offsets[0].to, to: offsets[1].from });
  expect(others.at(-1)).toMatchObject({ partition: 1, from: 0, to: 1000 });
});
