// What rules mean, shown by the rows that their adapters make.
import { describe, expect, test } from 'vitest';
import type { MessageMeta } from '../../../src/model/adapter.ts';
import type { Struct } from '../../../src/model/values.ts';
import { planOf } from './project.ts';
import { createAdapter } from '../functions/create-adapter.ts';

function adapterOf(map: string) {
  const [table] = planOf(`SOURCE shop; ${map}`).tables;
  const adapter = createAdapter(table!, table!.mappings[0]!);
  return (event: Struct) => adapter(event, {} as MessageMeta);
}

describe('a column', () => {
  test('comes from the EMIT, a SET, a spread, its own name, or is NULL, in that order', () => {
    const adapt = adapterOf(`
      EVENT Order (a INT, b INT, c INT, d INT, extra STRUCT(a INT, b INT, c INT));
      TABLE t (a INT, b INT, c INT, d INT, e INT);
      FOR * SET a = 2, b = 2;
      FROM Order EMIT ...extra, a = 1;`);
    const event = { a: 4, b: 4, c: 4, d: 4, extra: { a: 3, b: 3, c: 3 } };
    expect(adapt(event)).toEqual([{ a: 1, b: 2, c: 3, d: 4, e: null }]);
    expect(adapt({ ...event, extra: null })).toEqual([{ a: 1, b: 2, c: null, d: 4, e: null }]);
  });

  test('of JSON parses a choice between literals, as it does one, unless some are plain text', () => {
    const adapt = adapterOf(`
      EVENT Order (n INT);
      TABLE t (one JSON, chosen JSON, nested JSON, words JSON);
      FROM Order EMIT one = '{}', chosen = if(n = 1, '{}', '[]'), words = if(n = 1, '{}', 'none'),
        nested = CASE WHEN n < 3 THEN if(n = 1, '1', '"two"') END;`);
    expect([1, 2, 3].flatMap((n) => adapt({ n }))).toEqual([
      { one: '{}', chosen: '{}', nested: '1', words: '"{}"' },
      { one: '{}', chosen: '[]', nested: '"two"', words: '"none"' },
      { one: '{}', chosen: '[]', nested: null, words: '"none"' },
    ]);
  });

  test('prefers the field of its new name to that of its old one', () => {
    const adapt = adapterOf(`
      EVENT Order (total INT, ref INT, code INT);
      TABLE t (amount BIGINT WAS total, ref INT WAS code);
      FROM Order EMIT ...;`);
    expect(adapt({ total: 1, ref: 2, code: 3 })).toEqual([{ amount: 1n, ref: 2 }]);
  });

  test('that is a STRUCT can be built from items', () => {
    const adapt = adapterOf(`
      EVENT Order (city STRING, lat INT);
      TABLE t (place STRUCT(city STRING, point STRUCT(lat INT, lon INT)));
      FROM Order EMIT place<point<lon = 2, ...>, city>;`);
    expect(adapt({ city: 'Oslo', lat: 1 })).toEqual([{ place: { city: 'Oslo', point: { lat: 1, lon: 2 } } }]);
  });
});

describe('a block', () => {
  const TABLE =
    'TABLE t (kind DISCRIMINATOR (CARD, CASH, GIFT), card <a INT, b INT> WHEN kind IN (CARD, GIFT));';

  test("in an EMIT replaces the SET's whole, and takes nothing by name without ...", () => {
    const adapt = adapterOf(
      `EVENT Paid (b INT); ${TABLE} FOR * SET card<b = 9>; FROM Paid EMIT kind = CARD, card<a = 1>;`,
    );
    expect(adapt({ b: 2 })).toEqual([{ kind: 'CARD', card: { a: 1, b: null } }]);
  });

  test("prefers the event's struct of its own name", () => {
    const adapt = adapterOf(
      `EVENT Paid (a INT, b INT, card STRUCT(a INT)); ${TABLE} FROM Paid EMIT kind = GIFT, card<...>;`,
    );
    expect(adapt({ a: 1, b: 2, card: { a: 3 } })).toEqual([{ kind: 'GIFT', card: { a: 3, b: null } }]);
  });

  test('can be taken back out of a SET with NULL', () => {
    const adapt = adapterOf(
      `EVENT Paid (a INT); ${TABLE} FOR * SET card<...>; FROM Paid EMIT kind = CASH, card = NULL;`,
    );
    expect(adapt({ a: 1 })).toEqual([{ kind: 'CASH', card: null }]);
  });

  test('is evaluated only where a computed discriminator asks for it', () => {
    const adapt = adapterOf(
      `EVENT Paid (kind STRING NOT NULL, n INT); ${TABLE} FROM Paid EMIT card<a = required(n)>;`,
    );
    expect(adapt({ kind: 'CASH', n: null })).toEqual([{ kind: 'CASH', card: null }]);
    expect(adapt({ kind: 'GIFT', n: 1 })).toEqual([{ kind: 'GIFT', card: { a: 1, b: null } }]);
    expect(() => adapt({ kind: 'CARD', n: null })).toThrow(/main\.map:1/);
    expect(() => adapt({ kind: 'CHEQUE', n: 1 })).toThrow(/CHEQUE/);
  });

  test('that is left unset rejects the events that need it', () => {
    const adapt = adapterOf(`EVENT Paid (kind STRING NOT NULL); ${TABLE} FROM Paid EMIT ...;`);
    expect(adapt({ kind: 'CASH' })).toEqual([{ kind: 'CASH', card: null }]);
    expect(() => adapt({ kind: 'CARD' })).toThrow('card must be filled when kind IN (CARD, GIFT)');
  });

  test.each(['card<...>', 'card = card', 'card'])(
    'written %s needs its struct only where it holds',
    (item) => {
      const adapt = adapterOf(
        `EVENT Paid (kind STRING NOT NULL, card STRUCT(a INT, b INT)); ${TABLE} FROM Paid EMIT ${item};`,
      );
      expect(adapt({ kind: 'CASH', card: null })).toEqual([{ kind: 'CASH', card: null }]);
      expect(adapt({ kind: 'CARD', card: { a: 1, b: 2 } })).toEqual([{ kind: 'CARD', card: { a: 1, b: 2 } }]);
      expect(() => adapt({ kind: 'CARD', card: null })).toThrow(/NULL/);
    },
  );

  test('needs all the conditions of its WHEN', () => {
    const adapt = adapterOf(`
      EVENT Paid (x STRING NOT NULL, y STRING NOT NULL);
      TABLE t (x DISCRIMINATOR (A, B), y DISCRIMINATOR (A, B), z DISCRIMINATOR (A, B),
        all <n INT> WHEN x = A AND y = A AND z = A, never <n INT> WHEN x = A AND z = B);
      FROM Paid EMIT z = A, all<n = 1>;`);
    const blocks = ['AA', 'AB', 'BA'].map(([x, y]) => adapt({ x: x!, y: y! })[0]!.all);
    expect(blocks).toEqual([{ n: 1 }, null, null]);
  });
});

test('an event takes the first rule that fits', () => {
  const adapt = adapterOf(`
    EVENT Order (n INT);
    TABLE t (n INT);
    FROM Order WHERE n < 0 REJECT 'negative';
    FROM * WHERE n < 1 IGNORE;
    FROM Order WHERE n < 10 EMIT ...;`);
  expect(() => adapt({ n: -1 })).toThrow(/negative/);
  expect(adapt({ n: 0 })).toEqual([]);
  expect(adapt({ n: 1 })).toEqual([{ n: 1 }]);
  expect(() => adapt({ n: 10 })).toThrow(expect.objectContaining({ reason: 'no_rule' }));
});

test('UNNEST makes a row for each element that its WHERE keeps, and a SET sees the element', () => {
  const adapt = adapterOf(`
    EVENT Order (id INT, lines STRUCT(id INT, count INT)[]);
    TABLE t (orderId INT, id INT, twice INT NOT NULL);
    FOR * SET twice = line.count * 2;
    FROM Order UNNEST lines AS line WHERE line.count > 0 EMIT orderId = id, ...line;`);
  const lines = [{ id: 1, count: 0 }, { id: 2, count: 3 }, null];
  expect(adapt({ id: 7, lines })).toEqual([{ orderId: 7, id: 2, twice: 6 }]);
  expect(adapt({ id: 7, lines: null })).toEqual([]);
});
