// Storage format 1, as its first release wrote it. The fixture is frozen: see fixtures/README.md.
import { appendFileSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'lossless-json';
import { expect, onTestFinished, test } from 'vitest';
import { currentSchema } from '../../src/iceberg/spec/metadata.ts';
import { loadPlan } from '../../src/index.ts';
import { handOver } from '../../src/runtime/handover/handover.ts';
import { readTable } from '../../src/tables/read.ts';
import { tracesOf } from '../runtime/erase/traces.ts';
import { cli, outputOf, ROOT, scratch } from '../support/cli.ts';
import { kafkaBrokers } from '../support/kafka.ts';
import { startRegistry } from '../support/registry.ts';
import { compareWithStored, filesIn, metadataOf } from '../tables/batches.ts';
import { frozenTopic } from './frozen-topic.js';

const FIXTURE = join(ROOT, 'test/release/fixtures/warehouse-1');

const read = (path) => readFileSync(join(FIXTURE, path), 'utf8');
const recorded = (query) => parse(read(`answers/${query}.json`));

/** A copy of the project with its warehouse, and commands that must succeed there. */
function openCopy() {
  const dir = scratch();
  cpSync(join(FIXTURE, 'project'), dir, { recursive: true });
  cpSync(join(FIXTURE, 'events'), join(dir, 'events'), { recursive: true });
  cpSync(join(FIXTURE, 'warehouse'), join(dir, '.eventfold/warehouse'), { recursive: true });
  const eventfold = (...args) => outputOf(dir, args);
  return {
    ...{ dir, eventfold },
    query: async (name) => parse(await eventfold('query', name, '--format', 'json')),
    report: async (...args) => JSON.parse(await eventfold(...args, '--format', 'json')),
  };
}

/** Checks that every recorded row is there once and unchanged, and gives the others. */
function rowsAdded(rows) {
  const originOf = (row) => `${row._sourceId} ${row._sourcePartition} ${row._offset}`;
  const old = new Set(recorded('rows').map(originOf));
  expect(rows.filter((row) => old.has(originOf(row)))).toEqual(recorded('rows'));
  return rows.filter((row) => !old.has(originOf(row)));
}

test('it answers as it did, audits, and has not drifted from its mappings', async () => {
  const { eventfold, query, report } = openCopy();
  for (const name of ['rows', 'rejects', 'pruned']) expect(await query(name), name).toEqual(recorded(name));
  expect(recorded('rows')).toHaveLength(9);

  const { ok, tables } = await report('audit');
  expect(ok).toBe(true);
  const streams = tables[0].streams.map(({ source, partition, nextOffset }) => [
    source,
    partition,
    nextOffset,
  ]);
  expect(streams.sort()).toEqual([
    ['april.jsonl', 0, 3],
    ['march.jsonl', 0, 4],
    ['warehouse-1-orders', 0, 8],
    ['warehouse-1-orders', 1, 5],
  ]);
  await eventfold('check', '--deployed');
});

test('erase takes rows and rejects out of it, and a clean-up leaves no trace', async () => {
  const { dir, eventfold, query, report } = openCopy();
  const erased = await report(
    'erase',
    'orders',
    '--where',
    "orderId = 'k-1'",
    '--containing',
    'k-1',
    '--yes',
  );
  expect(erased.tables.map(({ table }) => table)).toEqual(['orders', 'orders_rejects']);
  expect(await query('rows')).toEqual(recorded('rows').filter(({ orderId }) => orderId !== 'k-1'));
  await eventfold('maintain', '--retain', '0s');
  await eventfold('audit');
  expect(await tracesOf('k-1', join(dir, '.eventfold/warehouse'))).toEqual([]);
});

test('a reader leaves it as it is, and a writer brings it to format 2 with nothing lost', async () => {
  const { dir, eventfold, query } = openCopy();
  const warehouse = join(dir, '.eventfold/warehouse');
  const before = await readTable(warehouse, 'orders');
  expect(filesIn(warehouse)).toEqual(filesIn(join(FIXTURE, 'warehouse')));

  await eventfold('maintain');
  const after = await readTable(warehouse, 'orders');
  expect(after.columns).toEqual(before.columns);
  expect(after.files.filter(({ path }) => before.files.some((old) => old.path === path))).toEqual([]);
  for (const name of ['rows', 'rejects', 'pruned']) expect(await query(name), name).toEqual(recorded(name));
  await eventfold('check', '--deployed');

  const metadata = await metadataOf(warehouse, 'orders');
  const shipment = currentSchema(metadata).fields.find(({ name }) => name === 'shipment');
  expect(shipment.type.fields).toMatchObject([{ name: 'courier', required: false }, { required: false }]);
  expect(Object.keys(metadata.refs).sort()).toEqual(['eventfold-ingested', 'main']);
  expect(filesIn(warehouse).filter((path) => path.includes('_ingested'))).toEqual([]);
  for (const { properties } of [metadata, await metadataOf(warehouse, 'orders_rejects')]) {
    expect(properties['eventfold.format-version']).toBe('2');
    expect(Object.keys(properties).filter((name) => /rewrite-up-to|snapshot-age/.test(name))).toEqual([]);
  }
});

test('handover rewrites its files, which nothing would do afterwards', async () => {
  const { dir, query } = openCopy();
  const warehouse = join(dir, '.eventfold/warehouse');
  const pathsNow = async () => (await readTable(warehouse, 'orders')).files.map(({ path }) => path);
  const before = await pathsNow();
  await handOver(warehouse, loadPlan(dir));
  expect((await pathsNow()).filter((path) => before.includes(path))).toEqual([]);
  expect(await query('rows')).toEqual(recorded('rows'));
});

test('after its migration it still knows the mappings that it has moved on from', async () => {
  const { dir, eventfold } = openCopy();
  await eventfold('maintain');
  cpSync(join(FIXTURE, 'first.map'), join(dir, 'mappings/orders.map'));
  const comparison = await compareWithStored(join(dir, '.eventfold/warehouse'), loadPlan(dir).tables[0]);
  expect(comparison.superseded).toBe(true);
});

test('run resumes at its offsets, past its gap', async (context) => {
  const topic = await frozenTopic(kafkaBrokers(context));
  onTestFinished(topic.close);
  await topic.produce('first', 'lost', 'second', 'later');
  const { eventfold, query, report } = openCopy();

  await eventfold('run', '--brokers', topic.brokers, ...topic.runFlags);
  expect(rowsAdded(await query('rows'))).toMatchObject([
    { orderId: 'k-5', step: 'PLACED' },
    { orderId: 'k-5', shipment: { courier: 'bike' } },
  ]);
  const { tables } = await report('audit', '--brokers', topic.brokers);
  expect(tables[0].streams.filter(({ source }) => source === 'warehouse-1-orders')).toMatchObject([
    { partition: 0, nextOffset: 9, verified: 9 },
    { partition: 1, nextOffset: 6, gaps: [{ first: 2, last: 3 }] },
  ]);
});

test('its rows count as mapped by other rules, and a rebuild takes those that Kafka has', async (context) => {
  const topic = await frozenTopic(kafkaBrokers(context));
  onTestFinished(topic.close);
  await topic.produce('first', 'lost', 'second');
  const { dir, eventfold, query, report } = openCopy();
  const registry = await startRegistry();
  registry.register('refunds', read('project/mappings/refunded.avsc'));
  expect((await report('status')).tables[0].otherRules.messages).toBeGreaterThan(9);

  const { status, stdout, stderr } = await cli(
    dir,
    'rebuild',
    '--brokers',
    topic.brokers,
    '--registry',
    registry.url,
  );
  expect({ status, stderr }).toMatchObject({ status: 1 });
  expect(stdout).toContain('records 1..4 of file march.jsonl: the source has no archive');
  const fromFiles = (rows) => rows.filter(({ _source }) => _source.endsWith('.jsonl'));
  expect(fromFiles(await query('rows'))).toEqual(fromFiles(recorded('rows')));
  expect((await report('status')).tables[0].otherRules.messages).toBe(0);
  await eventfold('audit', '--brokers', topic.brokers);
});

test('ingest knows its files, and adds only what one has gained', async () => {
  const { dir, eventfold, query } = openCopy();
  appendFileSync(
    join(dir, 'events/march.jsonl'),
    '{"type": "Placed", "orderId": "f-4", "atMs": 1772359200000}\n',
  );
  await eventfold('ingest', 'events/march.jsonl', 'events/april.jsonl');
  expect(rowsAdded(await query('rows'))).toMatchObject([{ orderId: 'f-4', _source: 'march.jsonl' }]);
  await eventfold('audit');
});

test('its rejects are replayed with the bytes, keys and headers that they kept', async () => {
  const { dir, eventfold, query, report } = openCopy();
  appendFileSync(join(dir, 'mappings/orders.map'), read('mended.map'));
  const registry = await startRegistry();
  registry.register('refunds', read('project/mappings/refunded.avsc'));

  expect((await report('replay', '--registry', registry.url)).tables).toMatchObject([
    { tried: 6, mapped: 3, rejected: { rejected_by_rule: 1, schema_mismatch: 1, undecodable: 1 } },
  ]);
  expect(rowsAdded(await query('rows'))).toMatchObject([
    { _type: 'Returned', orderId: 'f-1', customer: null },
    { _type: 'Returned', orderId: 'k-1', customer: 'desk-7', channel: 'damaged' },
    { _type: 'Refunded', orderId: 'k-1', eventTime: '2026-04-04T10:00:00.000000Z' },
  ]);
  await eventfold('audit');
});

test('maintain deletes only what it does not need', async () => {
  const { dir, eventfold, query } = openCopy();
  const fileCount = () =>
    readdirSync(join(dir, '.eventfold/warehouse/orders/data'), { recursive: true }).length;
  const before = fileCount();
  await eventfold('maintain', '--retain', '0s');
  expect(fileCount()).toBeLessThan(before);
  for (const name of ['rows', 'rejects']) expect(await query(name), name).toEqual(recorded(name));
  await eventfold('audit');
});
