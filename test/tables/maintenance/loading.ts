// Real Parquet and real commits, from messages in memory.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, onTestFinished, vi } from 'vitest';
import { compile } from '../../../src/compiler/compile.ts';
import { NO_REGISTRY } from '../../../src/decode/writer-schemas.ts';
import { targetOf } from '../../../src/runtime/pipeline/open-tables.ts';
import { Pipeline } from '../../../src/runtime/pipeline/pipeline.ts';
import { openInCatalog } from '../../../src/tables/open.ts';
import { remainingSql } from '../../../src/tables/parquet-scan.ts';
import { WarehouseReader } from '../../../src/tables/read.ts';
import { catalogOf } from '../batches.ts';

export const HOUR_MS = 3_600_000;

export function mapText({ columns = '', n = 'INT', ways = 'UP, DOWN', partitionBy = '', more = '' } = {}) {
  return `SOURCE source TOPIC 'topic' TYPE BY type;
    EVENT * (n INT NOT NULL, day DATE NOT NULL);
    EVENT up (); EVENT down ();
    TABLE events (n ${n} NOT NULL, day DATE NOT NULL, way DISCRIMINATOR (${ways}) ${columns}) ${partitionBy};
    FROM up EMIT way = UP; FROM down EMIT way = DOWN; ${more}`;
}

export function planOf(text = mapText()) {
  const { plan, diagnostics } = compile({ maps: [{ path: 'a.map', text }], glob: () => [], read: () => '' });
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return plan;
}

export const event = (n: number, type = n % 2 ? 'down' : 'up', day = '2030-01-01') =>
  JSON.stringify({ type, n, day });

/** A message is its value, or `{ value, key, headers, timestampMs }`. */
export function cursorOver(messages, from: number) {
  const left = messages.map((message) => (message.value ? message : { value: message }));
  const cursor = {
    offset: from - 1,
    valueStart: 0,
    next() {
      if (left.length === 0) return false;
      const { value, key = null, headers = [], timestampMs = -1 } = left.shift();
      const bytes = Buffer.from(value);
      Object.assign(cursor, { offset: cursor.offset + 1, bytes, valueEnd: bytes.length, timestampMs });
      Object.assign(cursor, { headerCount: headers.length, key: () => key, headers: () => headers });
      return true;
    },
  };
  return cursor;
}

export async function loaderOf(
  warehouse: string,
  plan = planOf(),
  { storage = undefined, catalog = catalogOf(warehouse, storage), schemas = NO_REGISTRY } = {},
) {
  const [table] = plan.tables;
  const store = await openInCatalog(catalog, table);
  const pipeline = new Pipeline({
    targets: [targetOf({ table, store })],
    sources: plan.sources,
    schemas,
  });
  const stream = { id: 'id', name: 'topic', partition: 0 };

  /** A batch that goes on from where the table stands. */
  async function seal(messages) {
    const from = (await store.partitions())[0]?.nextOffset ?? 0;
    pipeline.seek(stream, 'source', table.name, from);
    await pipeline.consume({
      stream,
      messages: cursorOver(messages, from),
      nextOffset: from + messages.length,
    });
    const [{ ranges, files, rejectFiles }] = await pipeline.seal();
    const [{ to, counts, marks }] = ranges;
    const advance = {
      kind: 'partition',
      topicId: 'id',
      topic: 'topic',
      partition: 0,
      from,
      to,
      counts,
      marks,
    };
    return { advances: [advance], files, rejectFiles };
  }
  const load = async (...messages) => expect(await store.commit(await seal(messages))).toBe('committed');
  return { table, store, seal, load };
}

export const snapshotOf = async (warehouse: string, name = 'events') =>
  (await new WarehouseReader(catalogOf(warehouse)).read(name))!;

let database;

export async function connectTo(snapshot) {
  const connection = await (
    await (database ??= DuckDBInstance.create(':memory:', {
      threads: '1',
      autoinstall_known_extensions: 'false',
    }))
  ).connect();
  onTestFinished(() => connection.closeSync());
  await connection.run(
    `CREATE TEMP VIEW ${snapshot.name} AS FROM ${remainingSql(snapshot.columns, snapshot.fieldIds, snapshot.files)}`,
  );
  return connection;
}

export async function rowsIn(snapshot, order = 'ORDER BY _offset, _index') {
  if (snapshot.files.length === 0) return [];
  const reading = await (await connectTo(snapshot)).runAndReadAll(`FROM ${snapshot.name} ${order}`);
  return reading.getRowObjectsJson();
}

export const rowsOf = async (warehouse: string, name = 'events') => rowsIn(await snapshotOf(warehouse, name));

export const dataFilesOf = (warehouse: string, name = 'events') => readdirSync(join(warehouse, name, 'data'));

/** Moves the clock, and leaves the timers alone. */
export function pass(ms: number) {
  const nowMs = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: nowMs + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}
