// Fields whose Kafka Connect name says what they stand for, on their way into a column.
import { expect, test } from 'vitest';
import type { MessageMeta } from '../../../src/model/adapter.ts';
import type { Struct } from '../../../src/model/values.ts';
import { createAdapter } from '../functions/create-adapter.ts';
import { compileWith, planOf, record } from './project.ts';

const MILLIS = { type: 'long', 'connect.name': 'io.debezium.time.Timestamp' };
const SOURCE = "SOURCE shop SCHEMAS 'order.avsc';";
const SCHEMAS = {
  'order.avsc': record('Order', {
    paidAt: ['null', MILLIS],
    card: ['null', record('Card', { usedAt: MILLIS, tries: 'int' })],
  }),
};

function adapterOf(map: string) {
  const [table] = planOf(`${SOURCE} ${map}`, SCHEMAS).tables;
  const adapter = createAdapter(table!, table!.mappings[0]!);
  return (event: Struct) => adapter({ paidAt: null, card: null, ...event }, {} as MessageMeta);
}

test('required(), which check advises for a NOT NULL column, keeps what a field means', () => {
  const table = 'TABLE t (paidAt TIMESTAMP NOT NULL);';
  const { diagnostics } = compileWith(`${SOURCE} ${table} FROM Order EMIT paidAt = paidAt;`, SCHEMAS);
  expect(diagnostics.map(({ fix }) => fix?.text)).toEqual(['required(paidAt)']);

  const adapt = adapterOf(`${table} FROM Order EMIT paidAt = required(paidAt);`);
  expect(adapt({ paidAt: 5n })).toEqual([{ paidAt: 5000n }]);
  expect(() => adapt({})).toThrow('paidAt is required');
});

test('a struct that still has a dropped member keeps what the others mean', () => {
  const adapt = adapterOf('TABLE t (card STRUCT(usedAt TIMESTAMP)) DROPPED card.tries; FROM Order EMIT ...;');
  expect(adapt({ card: { usedAt: 5n, tries: 1 } })).toEqual([{ card: { usedAt: 5000n } }]);
  expect(adapt({})).toEqual([{ card: null }]);
});

test('so does a struct that fills the block of a computed discriminator', () => {
  const adapt = adapterOf(`
    TABLE t (method DISCRIMINATOR (CASH, CARD), card <usedAt TIMESTAMP, tries INT> WHEN method = CARD);
    FROM Order EMIT method = if(paidAt IS NULL, 'CASH', 'CARD'), card;`);
  expect(adapt({ paidAt: 1n, card: { usedAt: 5n, tries: 1 } })).toEqual([
    { method: 'CARD', card: { usedAt: 5000n, tries: 1 } },
  ]);
  expect(() => adapt({ paidAt: 1n })).toThrow('card is required');
});

test('a choice between fields has no meaning, since each could have another', () => {
  const rule = 'FROM Order EMIT paidAt = required(coalesce(paidAt, 0));';
  const { diagnostics } = compileWith(`${SOURCE} TABLE t (paidAt TIMESTAMP); ${rule}`, SCHEMAS);
  expect(diagnostics.map(({ code }) => code)).toEqual(['type-mismatch']);
});
