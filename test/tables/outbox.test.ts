import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32c } from '@node-rs/crc32';
import { expect, test } from 'vitest';
import { declareTopic, withRecords } from '../../src/tables/outbox/actions.ts';
import { OutboxChange, outboxNames, outboxOf, readRecords, unsentIn } from '../../src/tables/outbox/queue.ts';
import { append, RIDE_ROWS, RIDES } from '../query/tables.ts';
import { scratch } from '../support/cli.ts';
import { openTableStore } from './batches.ts';

test('a long outbox keeps its order, in a property that stays small', async () => {
  const { pair } = await openTableStore(scratch(), RIDES);
  const names = Array.from({ length: 2620 }, (_, i) => `file-${i}`);
  for (const some of [names.slice(0, 70), names.slice(70)]) {
    const files = some.map((path) => ({ path, rowCount: 2, outboxCrc: 0 }));
    await pair.commit((main) => withRecords({}, main, { topic: undefined, files, losses: [], rowFiles: [] }));
  }
  const main = await pair.loadMain();
  expect([outboxOf(main).entries.length, unsentIn(outboxOf(main))]).toEqual([1 + 2 + 20, 5240]);
  expect((await new OutboxChange(main).firstFiles()).map(({ id }) => id)).toEqual(names);
  expect(await outboxNames(main)).toHaveLength(2620 + 52 + 1);
});

test('a damaged file is never sent', async () => {
  const { pair, rows } = await openTableStore(scratch(), RIDES);
  writeFileSync(join(rows.dataDir, 'a'), 'damaged');
  await expect(
    readRecords(pair.opened.main, { name: 'a', records: 1, crc: crc32c('whole') }),
  ).rejects.toThrow('checksum');
});

test('once a topic is declared, a writer without it can commit no row', async () => {
  const warehouse = scratch();
  await declareTopic((await openTableStore(warehouse, RIDES)).pair, 'out');
  await expect(append(warehouse, RIDES, RIDE_ROWS)).rejects.toThrow('PUBLISH TO of table rides has changed');
});
