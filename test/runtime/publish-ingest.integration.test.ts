import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRecords, waitingFiles } from '../../src/tables/outbox/queue.ts';
import { OutboxCursor } from '../../src/tables/outbox/records.ts';
import { cli, scratch } from '../support/cli.ts';
import { catalogOf, range } from '../tables/batches.ts';

test('the records of a file that is large enough for several threads wait in its order', async () => {
  const dir = scratch({
    'mappings/a.map':
      "SOURCE s TOPIC 'in'; EVENT E (id INT); TABLE t (id INT) PUBLISH TO 'out'; FROM E EMIT ...;",
    'a.jsonl': `{"id": 1, "padding": "${'x'.repeat(1000)}"}\n`.repeat(80_000),
  });
  expect(await cli(dir, 'ingest', 'a.jsonl', '--workers', '2')).toMatchObject({ status: 0 });
  const main = await catalogOf(join(dir, '.eventfold/warehouse')).load('t');
  const offsets = [];
  for (const file of await waitingFiles(main))
    for (const record = new OutboxCursor(await readRecords(main, file)); record.next();)
      offsets.push(record.offset);
  expect(offsets.join()).toBe(range(0, 80_000).join());
});
