// A shop whose orders feed two tables, and the calls that the tests of erasure make on it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { openCatalog } from '../../../src/iceberg/catalog/open.ts';
import { originsOf } from '../../../src/model/offsets.ts';
import { audit } from '../../../src/runtime/audit/audit.ts';
import { erase } from '../../../src/runtime/erase/erase.ts';
import { ingest } from '../../../src/runtime/ingest/ingest.ts';
import { maintain } from '../../../src/runtime/maintain/maintain.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { pathsToRead, remainingSql } from '../../../src/tables/parquet-scan.ts';
import { WarehouseReader } from '../../../src/tables/read.ts';
import { duck } from '../../sources/files/project.ts';
import { scratch } from '../../support/cli.ts';

/** It sorts before the other customers, so it is in bounds. */
export const ADA = 'Ada-secret';

export function shopMap({
  topic = 'orders',
  archive = 'ARCHIVE',
  key = 'UNIQUE (id, placed)',
  more = '',
} = {}) {
  return `SOURCE shop TOPIC '${topic}' ${archive};
    EVENT Order (id BIGINT NOT NULL, placed DATE NOT NULL, customer TEXT, items TEXT[]);
    TABLE orders (id BIGINT NOT NULL, placed DATE NOT NULL, customer TEXT) PARTITION BY customer ${key};
    FROM Order EMIT id, placed, customer;
    TABLE items (id BIGINT NOT NULL, item TEXT);
    FROM Order UNNEST items AS item EMIT id, item;
    ${more}`;
}

export const order = (id: number | string, customer: string, more = {}) =>
  JSON.stringify({ id, placed: '2030-01-01', customer, items: [`${customer} tea`, 'jam'], ...more });

export function shop(map = shopMap(), given = undefined) {
  const dir = scratch({ 'mappings/shop.map': map });
  const warehouse = given ?? join(dir, '.eventfold/warehouse');
  const catalog = openCatalog(warehouse);
  const tables = async () => (await readStatus({ warehouse })).tables;
  return {
    ...{ dir, warehouse, catalog },
    remap: (text: string) => writeFileSync(join(dir, 'mappings/shop.map'), text),
    async load(name: string, lines: string[], more = {}) {
      writeFileSync(join(dir, name), lines.map((line) => `${line}\n`).join(''));
      return (await ingest({ plan: loadPlan(dir), warehouse, files: [join(dir, name)], ...more }))[0];
    },
    /** The condition is matched in this process, since the sandbox has tests of its own. */
    erase({ table = 'orders', where = undefined, ...more }) {
      const match = (name: string) => matching(catalog, name, where);
      return erase({ plan: loadPlan(dir), warehouse, where: where && { table, match }, ...more });
    },
    ids: async (table: string) => (await select(catalog, table, 'id::INT', 'true')).flat(),
    maintain: (retainMs?: number) => maintain({ warehouse, retainMs }),
    erased: async () => Object.fromEntries((await tables()).map(({ name, events }) => [name, events.erased])),
    kept: async () => (await tables()).flatMap(({ erasedValues }) => erasedValues),
    async expectSound(kafka = undefined) {
      const audits = await audit({ warehouse, tables: [], kafka });
      expect(audits.filter(({ ok }) => !ok)).toEqual([]);
    },
    snapshotId: async (name: string) => (await catalog.load(name)).metadata.refs.main['snapshot-id'],
    async setRef(name: string, id, ref = 'main') {
      const type = ref === 'main' ? 'branch' : 'tag';
      await catalog.commit(
        name,
        [],
        [{ action: 'set-snapshot-ref', 'ref-name': ref, type, 'snapshot-id': id }],
      );
    },
  };
}

async function select(catalog, name: string, columns: string, where: string) {
  const { columns: stored, fieldIds, files } = await new WarehouseReader(catalog).read(name);
  if (files.length === 0) return [];
  await catalog.storage.fetch(pathsToRead(files));
  const sql = `SELECT ${columns} FROM ${remainingSql(stored, fieldIds, files)} WHERE ${where} ORDER BY ALL`;
  return (await duck.runAndReadAll(sql)).getRowsJS();
}

export async function matching(catalog, name: string, where: string) {
  const rows = await select(catalog, name, '_sourceId, _sourcePartition, _offset::INT', where);
  return {
    rows: rows.length,
    origins: originsOf(rows.map(([id, partition, offset]) => ({ id, partition, offset }))),
  };
}
