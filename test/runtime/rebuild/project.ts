import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { audit } from '../../../src/runtime/audit/audit.ts';
import { ingest } from '../../../src/runtime/ingest/ingest.ts';
import { rebuild } from '../../../src/runtime/rebuild/rebuild.ts';
import { readStatus } from '../../../src/runtime/status/status.ts';
import { scratch } from '../../support/cli.ts';
import { storedRows } from '../../support/query-rows.ts';

/** Mappings of two event types into table `t`, with any part replaced. */
export function mappings({
  source = "TOPIC 'shop' ARCHIVE",
  columns = 'amount BIGINT',
  clauses = '',
  paid = 'FROM Paid EMIT id, at, amount = cents;',
  sent = 'FROM Sent EMIT id, at;',
} = {}) {
  return `SOURCE s ${source} TYPE BY kind;
    EVENT Paid (id BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL, cents BIGINT NOT NULL);
    EVENT Sent (id BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL);
    TABLE t (id BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL, ${columns}) ${clauses};
    ${paid} ${sent}`;
}

const START_MS = Date.now();

/** Even ids are payments. The times lie in the last three days. */
export function event(id: number) {
  const at = new Date(START_MS - (id % 3) * 86_400_000).toISOString();
  return JSON.stringify(id % 2 === 0 ? { kind: 'Paid', id, at, cents: id } : { kind: 'Sent', id, at });
}

export const events = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, index) => event(from + index));

export function shop(parts = {}, elsewhere = undefined) {
  const dir = scratch({ 'mappings/t.map': mappings(parts) });
  const warehouse = elsewhere ?? join(dir, '.eventfold/warehouse');
  const options = () => ({ plan: loadPlan(dir), warehouse });
  const loaded: string[][] = [];
  const project = {
    dir,
    warehouse,
    options,
    edit(more = {}) {
      parts = more;
      writeFileSync(join(dir, 'mappings/t.map'), mappings(parts));
    },
    async load(lines: string[]) {
      const path = join(dir, `${loaded.length + 1}.jsonl`);
      writeFileSync(path, lines.join('\n') + '\n');
      await ingest({ ...options(), files: [path] });
      loaded.push(lines);
    },
    rebuild: async (more = {}) => (await rebuild({ ...options(), ...more }))[0],
    status: async () => (await readStatus(options())).tables[0],
    rows: (sql = "SELECT COLUMNS('^([^_]|_offset|_source$)') FROM t ORDER BY ALL") => storedRows(dir, sql),
    async expectAudited() {
      for (const found of await audit({ warehouse, tables: [] }))
        expect(found, JSON.stringify(found)).toMatchObject({ ok: true });
    },
    /** Compares the table with a load of the same files under today's mappings. */
    async expectAsFresh() {
      const fresh = shop(parts);
      for (const lines of loaded) await fresh.load(lines);
      expect(await project.rows()).toEqual(await fresh.rows());
      const rejects = 'SELECT _source, _offset, reason FROM t_rejects ORDER BY ALL';
      expect(await project.rows(rejects)).toEqual(await fresh.rows(rejects));
      expect((await project.status()).events).toEqual((await fresh.status()).events);
      expect((await project.status()).otherRules.messages).toBe(0);
      await project.expectAudited();
    },
  };
  return project;
}
