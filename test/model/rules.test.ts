import { expect, test } from 'vitest';
import { compile } from '../../src/compiler/compile.ts';
import { ruleHashes } from '../../src/model/rules.ts';

const MAP = `SOURCE s TOPIC 'orders' TYPE BY type;
  EVENT * (id BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL);
  EVENT Paid (cents BIGINT, tries INT, unread STRING);
  EVENT Shipped (carrier STRING);
  EVENT Noise ();
  TABLE orders (id BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL, step DISCRIMINATOR (PAID, SHIPPED),
    payment <amount DOUBLE, tries INT> WHEN step = PAID, carrier ENUM(DHL, UPS));
  FROM Paid EMIT step = PAID, payment<amount = cents / 10, tries>;
  FROM Shipped EMIT step = SHIPPED, carrier;
  FROM Noise IGNORE;`;

function hashesOf(text, schema = '') {
  const { plan, diagnostics } = compile({
    maps: [{ path: 'a.map', text }],
    glob: () => (schema ? ['E.avsc'] : []),
    read: () => schema,
  });
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return ruleHashes(plan.tables[0], plan.sources);
}

const differing = (before, after) => Object.keys(before).filter((kind) => before[kind] !== after[kind]);
const ALL = ['s/', 's/Noise', 's/Paid', 's/Shipped'];

test.for([
  ['layout and comments', 'FROM Paid', '\n\n-- a note\nFROM   Paid', []],
  ['a comment on a column', 'ENUM(DHL, UPS)', "ENUM(DHL, UPS) COMMENT 'who'", []],
  ['topics, START and ARCHIVE', "TOPIC 'orders'", "TOPIC 'a', 'b' START LATEST ARCHIVE 3 DAYS", []],
  ['a column that nothing fills', 'TABLE orders (', 'TABLE orders (extra STRING, ', []],
  ['a member that nothing fills', '<amount DOUBLE', '<extra STRING, amount DOUBLE', []],
  ['a symbol that nothing gives', '(PAID, SHIPPED)', '(LOST, PAID, SHIPPED)', []],
  ['a field that nothing reads', 'unread STRING', 'unread INT', []],
  ['a key that nothing reads', 'TYPE BY type', 'TYPE BY type KEY INT', []],
  ['another type', 'EVENT Noise', 'EVENT More (); FROM More IGNORE; EVENT Noise', ['s/']],
  ['an expression', '/ 10', '/ 100', ['s/Paid']],
  ['a condition', 'FROM Shipped', 'FROM Shipped WHERE id < 0 IGNORE; FROM Shipped', ['s/Shipped']],
  ['a field that is read', 'cents BIGINT', 'cents BIGINT NOT NULL', ['s/Paid']],
  ['a column that one type fills', 'TABLE orders (', 'TABLE orders (unread STRING, ', ['s/Paid']],
  ["a filled column's type", 'tries INT>', 'tries BIGINT>', ['s/Paid']],
  ['a symbol that text may become', 'DHL, UPS', 'DHL, UPS, GLS', ['s/Shipped']],
  ['an action', 'Noise IGNORE', "Noise REJECT 'no'", ['s/Noise']],
  ['the name on the wire', 'EVENT Noise ()', "EVENT Noise AS 'n' ()", ['s/', 's/Noise']],
  ['UNIQUE', 'UPS))', 'UPS)) UNIQUE (id, at)', ['s/Paid', 's/Shipped']],
  ['TYPE BY', 'TYPE BY type', 'TYPE BY kind', ALL],
])('a change of %s changes only the hashes that it concerns', ([, from, to, kinds]) => {
  expect(MAP).toContain(from);
  expect(differing(hashesOf(MAP), hashesOf(MAP.replace(from, to)))).toEqual(kinds);
});

test("a producer's schema counts where it is read, and whole where bodies name no schema", () => {
  const schemaOf = (...fields) => JSON.stringify({ type: 'record', name: 'E', fields });
  const id = { name: 'id', type: 'int' };
  const changes = (format, ...fields) => {
    const map = `SOURCE s TOPIC 't' ${format} SCHEMAS 'E.avsc'; TABLE t (id BIGINT); FROM E EMIT id;`;
    return differing(hashesOf(map, schemaOf(id)), hashesOf(map, schemaOf(...fields)));
  };
  const unread = { name: 'unread', type: 'string' };
  expect(changes('', unread, { ...id, doc: 'a note' })).toEqual([]);
  expect(changes('', { ...id, default: 0 })).toEqual(['s/E']);
  expect(changes('FORMAT AVRO', { ...id, doc: 'a note' })).toEqual([]);
  expect(changes('FORMAT AVRO', unread, id)).toEqual(['s/', 's/E']);
});

test('a bare envelope may hold types that only an EVENT declares', () => {
  const schema = JSON.stringify({
    type: 'record',
    name: 'Envelope',
    fields: [{ name: 'body', type: 'string' }],
  });
  const map = `SOURCE s TOPIC 't' FORMAT AVRO SCHEMAS 'E.avsc' PAYLOAD body; EVENT Paid (id BIGINT);
    TABLE t (id BIGINT); FROM Paid EMIT id;`;
  expect(Object.keys(hashesOf(map, schema)).sort()).toEqual(['s/', 's/Paid']);
});
