import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { textPositions } from '../../../src/base/text-positions.ts';
import { completionsAt, entityAt } from '../../../src/authoring/editor/assist/assist.ts';
import { matchesWildcard } from '../../../src/base/wildcard.ts';
import { compileFiles, compileProject } from '../../../src/compiler/project/compile-project.ts';
import { ROOT } from '../../support/cli.ts';

const SCHEMAS = {
  'Paid.avsc': `{"type": "record", "name": "Paid", "namespace": "shop", "fields": [
    {"name": "card", "type": {"type": "record", "name": "Card", "fields": [{"name": "id", "type": "int"}]}},
    {"name": "id", "type": "long", "doc": "The order's [number](x)"},
    {"name": "payer", "type": "shop.Person"},
    {"name": "method", "type": {"type": "enum", "name": "Method", "symbols": ["CASH", "CARD"]}}]}`,
  'Person.avsc':
    '{"type": "record", "name": "shop.Person",\n"fields": [{"name": "email", "type": "string"}]}',
  'Sent.json': '{"title": "Sent", "type": "object", "properties": {\n"id": {"type": "integer"}}}',
  'left.proto':
    'syntax = "proto3";\nmessage Came { int64 id = 1; }\nmessage Left {\n  // id = 0\n  int64 id = 1;\n}',
};
const DECLARATIONS = `SOURCE shop SCHEMAS '*.avsc', '*.json', '*.proto';
EVENT Placed (id BIGINT, "user-id" STRING, items STRUCT(sku STRING, n INT)[]);
TABLE orders (
  id BIGINT COMMENT 'Never reused',
  kind DISCRIMINATOR (PLACED, PAID),
  pay <cents INT, how ENUM(NOW, LATER)> WHEN kind = PAID
);
`;

/** The project with `rest` after the declarations, and the offset of its `¦`. */
function at(rest: string, declarations = DECLARATIONS) {
  const files = { ...SCHEMAS, 'a.map': (declarations + rest).replace('¦', '') };
  const glob = (pattern) => Object.keys(files).filter(matchesWildcard(posix.basename(pattern)));
  const project = compileFiles(['a.map'], { glob, read: (path) => files[path] });
  return [project, 'a.map', (declarations + rest).indexOf('¦')] as const;
}

const offered = (text: string) =>
  (completionsAt(...at(text))?.entities ?? [])
    .filter(({ kind }) => !['function', 'meta', 'keyword'].includes(kind))
    .map(({ spelling }) => spelling)
    .join(' ');

test.each([
  ['FROM Placed, shop.P¦', 'Paid Sent Came Left Placed'],
  ['FROM Placed EMIT ¦', 'id kind pay'],
  ['FROM Placed EMIT id = 1, k¦\nFROM Paid IGNORE;', 'kind pay'],
  ['FROM Placed EMIT id = ¦', 'id "user-id" items'],
  ['FROM Placed EMIT id = coalesce(id, "us¦', 'id "user-id" items'],
  ['FOR P* SET id = 1 + ¦', 'id card payer method "user-id" items'],
  ['FROM Placed EMIT kind = ¦', 'PLACED PAID id "user-id" items'],
  ["FROM Placed EMIT kind = CASE WHEN id > 1 THEN 'P¦", "'PLACED' 'PAID'"],
  ['FROM Paid EMIT pay<¦>', 'cents how'],
  ['FROM Paid EMIT pay<cents = card.¦', 'id'],
  ["FROM Paid EMIT pay<how = '¦'", "'NOW' 'LATER'"],
  ['FROM Paid EMIT pay<...>, ¦', 'id kind'],
  ['FROM Paid EMIT ...¦', 'card payer'],
  ["FROM Paid WHERE method NOT IN (CASH, '¦", "'CASH' 'CARD'"],
  ["FROM Paid EMIT id = CASE method WHEN CASH THEN 1 WHEN '¦", "'CASH' 'CARD'"],
  ['FROM Placed UNNEST items AS item WHERE item.n > 0 EMIT id = item.¦', 'sku n'],
  ['FROM Placed EMIT id = items[1].¦', 'sku n'],
  ['FROM Placed EMIT id = len(list_filter(items, lambda x: abs(x.¦', 'sku n'],
  ['FOR Paid IGNORE id, payer.¦', 'email'],
  ['FROM Paid EMIT id =\nINTO ¦', 'orders'],
  ['TEST \'t\' GIVEN Paid {"id": 1, "payer": {"¦', '"email"'],
  ['TEST \'t\' GIVEN Paid {"method": ¦', '"CASH" "CARD"'],
  ["TEST 't' GIVEN Paid {} EXPECT pay.how = ¦", 'NOW LATER id kind pay'],
  ['TABLE u (a INT, b DATE) UNIQUE (a, ¦', 'a b'],
  ['TABLE u (a INT, b DATE) CLUSTER BY a, ¦', 'a b'],
  ['TABLE u (a INT, b DATE) PARTITION BY b RETAIN ¦', ''],
  ['TABLE u (a DISCRIMINATOR (X, Y), b INT, c <d INT> WHEN ¦', 'a'],
  ['TABLE u (a DISCRIMINATOR (X, Y), c <d INT> WHEN a IN (X, ¦', 'X Y'],
  ['TABLE u (a DATE, b DECIMAL(9, 2)) PARTITION BY day(¦', 'a b'],
  ['TABLE u (a DATE) SOURCE ¦', 'shop'],
  ['FROM Paid EMIT -- ¦', ''],
])('completes %j', (text, expected) => {
  expect(offered(text).split(' ').sort()).toEqual(expected.split(' ').sort());
});

test.each([
  ['¦', 'FROM'],
  ['FROM P* ¦', 'EMIT'],
  ['FROM Paid WHERE id > 1 ¦', 'REJECT'],
  ['FROM Paid EMIT id = ¦', 'epoch_ms'],
  ['FROM Paid EMIT id = $¦', '$offset'],
  ['FROM Paid EMIT id = CAST(id AS ¦', 'BIGINT'],
  ['EVENT E (a STRUCT(b ¦', 'TIMESTAMPTZ'],
  ['SOURCE other FORMAT ¦', 'AVRO'],
  ['SOURCE other KEY long ¦', 'BINARY'],
])('offers a built-in word in %j', (text, word) => {
  expect(completionsAt(...at(text)).entities.map(({ name }) => name)).toContain(word);
});

test.each([
  ['FROM Pa¦id IGNORE;', /^Paid.avsc:1 /],
  ['FROM Paid EMIT id = i¦d;', /^Paid.avsc:3 "id"$/],
  ['FROM Paid EMIT id = card.i¦d;', /^Paid.avsc:2 "id"$/],
  ['FROM Paid WHERE payer.ema¦il', /^Person.avsc:2 "email"$/],
  ['FROM Sent, Left WHERE ¦id', /^Sent.json:2 "id", left.proto:5 id$/],
  ['FROM Placed WHERE items[1].¦n', /^a.map:2 n$/],
  ['FROM Paid EMIT ¦id = id;', /^a.map:4 id/],
  ['FROM Paid EMIT kind = PA¦ID;', /^a.map:5 PAID$/],
  ['FROM Paid EMIT pay<h¦ow = NOW>;', /^a.map:6 how$/],
  ['INTO ord¦ers;', /^a.map:3 TABLE/],
])('finds the definition in %j', (text, expected) => {
  const where = at(text);
  const places = entityAt(...where)
    .entity.locate()
    .map((span) => {
      const written = textPositions(span.file, where[0].texts.get(span.file)).textOf(span);
      return `${span.file}:${span.line} ${written}`;
    });
  expect(places.join(', ')).toMatch(expected);
});

test.each([
  ['FROM Paid WHERE ¦id', /id BIGINT NOT NULL[^]*order's \\\[number\\\]/],
  ['FROM P*¦ IGNORE;', /Matches 2 types/],
  ['FROM Placed EMIT kind = PLACED, ¦id = id + 1;', /Never reused[^]*id \+ 1, for Placed/],
  ['FROM Paid WHERE epo¦ch_ms(id)', /milliseconds after 1970/],
])('describes %j', (text, expected) => {
  expect(entityAt(...at(text)).entity.describe()).toMatch(expected);
});

test('every prefix of a real mapping, typed a token at a time, gets an answer', () => {
  const project = compileProject(ROOT);
  const file = 'mappings/rides.map';
  const text = readFileSync(join(ROOT, file), 'utf8');
  const missed: string[] = [];
  for (const { 0: word, index } of text.matchAll(/--.*|'.*?'|\w+|\S/g)) {
    const typed = { ...project, texts: new Map([...project.texts, [file, text.slice(0, index)]]) };
    const names = completionsAt(typed, file, index)?.entities.map(({ name }) => name) ?? [];
    const isUse = index > text.indexOf('FOR *') && /^[a-z]+[A-Z_]\w+$|^[A-Z]{5,}$/.test(word);
    if (isUse && !names.includes(word)) missed.push(word);
    entityAt(project, file, index)?.entity.describe?.();
  }
  // A typed literal begins with its type, which is not offered.
  expect([...new Set(missed)]).toEqual(['TIMESTAMPTZ']);
});

test('the clauses that decide what is kept are offered and explained', () => {
  const words = (text: string) => completionsAt(...at(text)).entities.map(({ spelling }) => spelling);
  const hover = (text: string) => entityAt(...at(text)).entity.describe();
  expect(words('TABLE u (a DATE) ¦')).toEqual(expect.arrayContaining(['UNIQUE', 'RETAIN', 'DROPPED']));
  expect(words('TABLE u (a DATE) RETAIN 9 ¦')).toEqual(['DAYS']);
  expect(words('SOURCE u TYPE BY kind ARCHIVE 9 ¦')).toEqual(['DAYS']);
  expect(words('TABLE u (a DATE, b STRUCT(c INT)) DROPPED old, b¦;')).toEqual(['b']);
  expect(hover('SOURCE u ARCH¦IVE;')).toContain('Keeps each message as it came');
  expect(hover('TABLE u¦ (a DATE NOT NULL) PARTITION BY a RETAIN 1 DAY UNIQUE (a);')).toContain(
    'UNIQUE (a)\nRETAIN 1 DAY',
  );
});

test("an envelope's fields are offered, and a keyword of two words has its text", () => {
  const declarations =
    'SOURCE s PAYLOAD body; EVENT * (trace STRING); EVENT E (n INT); TABLE t (n INT, id STRING)';
  const { entities } = completionsAt(...at('; FROM E EMIT id = $envelope.¦', declarations));
  expect(entities.map(({ name }) => name)).toEqual(['trace']);
  expect(entityAt(...at(' CLUS¦TER BY id; FROM E EMIT ...;', declarations)).entity.name).toBe('CLUSTER BY');
});
