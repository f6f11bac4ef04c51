import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32c } from '@node-rs/crc32';
import { expect, test } from 'vitest';
import { usedNames } from '../../src/tables/maintenance/garbage.ts';
import { declareTopic, withRecords } from '../../src/tables/outbox/actions.ts';
import {
  OutboxChange,
  outboxNames,
  outboxOf,
  readRecords,
  unsentIn,
  waitingFiles,
} from '../../src/tables/outbox/queue.ts';
import { append, RIDE_ROWS, RIDES } from '../query/tables.ts';
import { scratch } from '../support/cli.ts';
import { openTableStore } from './batches.ts';

test('a long outbox keeps its order, in a property that stays small', async () => {
  const { pair } = await openTableStore(scratch(), RIDES);
  const names = Array.from({ length: 5000 }, (_, i) => `file-${i}`);
  for (let at = 0; at < names.length; at += 40) {
    const files = names.slice(at, at + 40).map((path) => ({ path, sizeBytes: 1, rowCount: 2, outboxCrc: 0 }));
    await pair.commit((main) => withRecords({}, main, { topic: undefined, files, losses: [], rowFiles: [] }));
  }
  const removeFirst = (count) =>
    pair.commit(async (main) => {
      const change = new OutboxChange(main);
      await change.removeFirst(count);
      return change.addedTo({});
    });
  await removeFirst(1300);
  const main = await pair.loadMain();
  expect(outboxOf(main).segments.map(({ files }) => files)).toEqual([1260, 1280, 640, 320, 160, 40]);
  expect(unsentIn(outboxOf(main))).toBe(7400);
  expect((await waitingFiles(main)).map(({ id }) => id)).toEqual(names.slice(1300));
  // What Iceberg's own metadata leads to is all that another tool's clean-up spares.
  const reachable = await usedNames(main, pair.live.main);
  expect((await outboxNames(main)).filter((name) => !reachable.has(name))).toEqual([]);

  await removeFirst(3700);
  expect(Object.keys((await pair.loadMain()).metadata.refs)).toEqual(['main']);
});

test('a damaged file is never sent, and need not cost the table', async () => {
  const { pair, rows } = await openTableStore(scratch(), RIDES);
  writeFileSync(join(rows.dataDir, 'a'), 'damaged');
  await expect(
    readRecords(pair.opened.main, { name: 'a', records: 1, crc: crc32c('whole') }),
  ).rejects.toMatchObject({
    message: expect.stringContaining('checksum'),
    help: expect.stringContaining('--accept-gaps'),
  });
});

test('once a topic is declared, a writer without it can commit no row', async () => {
  const warehouse = scratch();
  await declareTopic((await openTableStore(warehouse, RIDES)).pair, 'out');
  await expect(append(warehouse, RIDES, RIDE_ROWS)).rejects.toThrow('PUBLISH TO of table rides has changed');
});
