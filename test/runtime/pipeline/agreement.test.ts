// `ingest`, `replay`, TEST, the playground and the library give a file's record the same outcome.
import { expect, test, vi } from 'vitest';
import { JsonDocument } from '../../../src/decode/json/document.ts';
import { ingest, messageAdapter } from '../../../src/index.ts';
import { summarizeRejects } from '../../../src/runtime/rejects/rejects.ts';
import { replay } from '../../../src/runtime/replay/replay.ts';
import { eventOfReject, trialEventOf } from '../../../src/workbench/playground/trial.ts';
import { container, project } from '../../sources/files/project.ts';
import {
  expectPlaygroundToShow,
  firstOutcome,
  saveMappings,
  storedOutcomes,
  testFailures,
} from './outcomes.ts';

// Only a file's own reading takes a time for `at`, a decimal comma for `price`, or a folder's name for `region`.
const mappingsOf = (topic: string) => ({
  head: `SOURCE s ${topic}; EVENT Order (id BIGINT NOT NULL, "at" BIGINT, price DECIMAL(9, 2), region STRING);`,
  columns: 'id BIGINT, orderedAt TIMESTAMP, price DECIMAL(9, 2), region STRING, sentAt TIMESTAMPTZ',
  rules: `FROM Order WHERE id = 2 IGNORE; FROM Order WHERE id = 3 REJECT 'three';
    FROM Order EMIT id, orderedAt = epoch_ms("at"), price, region, sentAt = $timestamp;`,
});
const IDS = [1, 2, 3, 4];
const AT = '2026-01-02T03:04:05';
const AT_MS = Date.parse(`${AT}Z`);
const AVRO_ORDER = {
  type: 'record',
  name: 'Order',
  fields: [
    { name: 'id', type: 'long' },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-micros' } },
    { name: 'price', type: 'string' },
  ],
};
const FILES = {
  csv: () => `id;at;price\n${IDS.map((id) => `${id};${AT};1.234,5\n`).join('')}`,
  json: () => IDS.map((id) => `{"id": ${id}, "at": "${AT}", "price": 1234.5}\n`).join(''),
  avro: () =>
    container(
      AVRO_ORDER,
      IDS.map((id) => ({ id, at: AT_MS * 1000, price: '1234.5' })),
    ),
};

test.for(['csv', 'json', 'avro', 'parquet'])('the records and the rejects of a %s file', async (format) => {
  const path = `region=eu/orders.${format}`;
  const { dir, warehouse, copy } = project('', format in FILES ? { [path]: await FILES[format]() } : {});
  if (format === 'parquet')
    await copy(`SELECT unnest([${IDS}]) AS id, TIMESTAMP '${AT}' AS "at", 1234.5 AS price`, path);
  const mappings = mappingsOf("TOPIC 'orders'");
  const rejecting = saveMappings(dir, mappings, "FROM Order REJECT 'later';");
  await ingest({ plan: rejecting, warehouse, files: [`${dir}/${path}`] });
  const [{ groups }] = await summarizeRejects({ warehouse, tables: ['replayed'], samples: IDS.length });
  const plan = saveMappings(dir, mappings);
  await replay({ plan, warehouse, tables: ['replayed'] });

  const [direct, replayed] = plan.tables;
  const stored = await storedOutcomes(warehouse, direct, IDS.length);
  expect(stored.map(({ kind }) => kind)).toEqual(['rows', 'ignored', 'rejected', 'rows']);
  expect(stored[0].rows).toEqual([
    { id: 1n, orderedAt: BigInt(AT_MS) * 1000n, price: 123450n, region: 'eu', sentAt: null },
  ]);
  expect(await storedOutcomes(warehouse, replayed, IDS.length)).toEqual(stored);

  const adapt = messageAdapter(plan);
  expect(groups[0].samples).toHaveLength(IDS.length);
  for (const sample of groups[0].samples) {
    const outcomes = adapt({ value: sample.value.text, headers: [['eventfold.file', sample.reading]] });
    expect(firstOutcome(outcomes)).toEqual(stored[sample.offset]);
    await expectPlaygroundToShow(
      dir,
      direct,
      trialEventOf(eventOfReject('replayed', groups[0], sample)),
      stored[sample.offset],
    );
  }
});

test('a TEST is read as a file if its source has no topic, and else as a message', () => {
  const { dir } = project('');
  const event = `{"id": 1, "at": "${AT}"}`;
  const tests = ['MESSAGE', 'Order'].map(
    (given) => `GIVEN ${given} ${event} EXPECT orderedAt = TIMESTAMP '${AT}'`,
  );
  expect(testFailures(dir, mappingsOf(''), tests)).toEqual([]);
  expect(testFailures(dir, mappingsOf("TOPIC 'orders'"), [`GIVEN MESSAGE ${event} EXPECT REJECTED`])).toEqual(
    [],
  );
});

test("a header does not make a topic's message a file's record, and a damaged one is refused", () => {
  const adapt = messageAdapter(saveMappings(project('').dir, mappingsOf("TOPIC 'orders'")));
  const value = `{"id": 1, "at": "${AT}"}`;
  const headers = (more) => [['eventfold.file', JSON.stringify({ source: 's', format: 'json', ...more })]];
  expect(adapt({ value, headers: headers({}) })[0].kind).toBe('rows');
  expect(adapt({ value, headers: headers({}), topic: 'orders' })[0].kind).toBe('rejected');
  expect(() => adapt({ value, headers: headers({ folders: 1 }) })).toThrow('does not describe a file');
});

test("the rows of an adapter's very first message come from the JSON scanner", () => {
  const plan = saveMappings(project('').dir, mappingsOf("TOPIC 'orders'"));
  // The scanner reads the bytes. Only the plain reader sees the parsed document, which here has another id.
  const parse = vi.spyOn(JsonDocument, 'of').mockReturnValue(new JsonDocument('{"id": 9}'));
  const [outcome] = messageAdapter(plan)({ value: '{"id": 1}' });
  parse.mockRestore();
  expect(outcome.rows).toMatchObject([{ id: 1n }]);
});
