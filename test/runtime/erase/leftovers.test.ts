import { expect, test } from 'vitest';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { setProperties } from '../../tables/batches.ts';
import { ADA, order, shop, shopMap } from './shop.ts';
import { tracesOf } from './traces.ts';

test('a tag from before gc was switched off keeps no erased record of the outbox', async () => {
  const project = shop(shopMap({ key: "PUBLISH TO 'out'" }));
  await project.load('a.jsonl', [order(1, ADA), order(2, 'Bo')]);
  await setProperties(project.warehouse, { 'gc.enabled': 'false' }, 'orders');
  await project.erase({ where: 'id = 1' });
  await setProperties(project.warehouse, { 'gc.enabled': 'true' }, 'orders');
  await project.maintain(0);
  expect(await tracesOf(ADA, project.warehouse)).toEqual([]);
  expect((await project.catalog.load('orders')).metadata.refs).toHaveProperty('eventfold-outbox');
});

test('one round of maintenance clears an archive of what a later table has erased by its key', async () => {
  const mapOf = (rule) => `SOURCE a ARCHIVE; EVENT E (id INT NOT NULL, placed DATE NOT NULL, customer TEXT);
    TABLE z (id INT NOT NULL, placed DATE NOT NULL) UNIQUE (id, placed); ${rule} FROM E EMIT ...;`;
  const project = shop(mapOf(`FROM E WHERE length(customer) > 2 REJECT 'not yet';`));
  await project.load('a.jsonl', [order(1, 'Bo'), order(1, ADA)]);
  await project.erase({ table: 'z', where: 'id = 1' });
  project.remap(mapOf(''));
  await replay({ plan: loadPlan(project.dir), warehouse: project.warehouse });
  await project.maintain(0);
  expect(await tracesOf(ADA, project.warehouse)).toEqual([]);
});
