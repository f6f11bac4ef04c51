import { describe, expect, test } from 'vitest';
import { MAX_NESTING } from '../../../grammar/base-parser.ts';
import {
  MAX_MAP_CHARACTERS,
  MAX_STATEMENT_TOKENS,
  MAX_SYNTAX_ERRORS,
  MAX_TREE_DEPTH,
} from '../../../src/compiler/syntax/limits.ts';
import { parseMapFile } from '../../../src/compiler/syntax/parse.ts';
import { parseExpression } from './expression.ts';
import { fixed, withoutSpans } from './show.ts';

const parse = (text) => parseMapFile('a.map', text);
const codes = (text) => parse(text).diagnostics.map(({ code }) => code);

// prettier-ignore
const MENDED = [
  ['missing-comma', 'TABLE t (a INT\n b INT\n comment STRING)', 'TABLE t (a INT, b INT, comment STRING)'],
  ['missing-comma', 'FROM A B EMIT a = 1 b = 2', 'FROM A, B EMIT a = 1, b = 2'],
  ['missing-comma', `TEST 'a' GIVEN A {"a": 1 "b": 2} EXPECT a`, `TEST 'a' GIVEN A {"a": 1, "b": 2} EXPECT a`],
  ['missing-semicolon', 'FOR A SET a,\nFOR *B SET b = 2\nINTO t', 'FOR A SET a; FOR *B SET b = 2; INTO t'],
  ['missing-semicolon', "TABLE t (a INT)\nSOURCE s TOPIC 'a'", "TABLE t (a INT); SOURCE s TOPIC 'a'"],
  ['missing-token', 'FROM A a = 1', 'FROM A EMIT a = 1'],
  ['missing-token', 'FROM A WHERE a = 1 b = 2 IGNORE', 'FROM A WHERE a = 1 AND b = 2 IGNORE'],
  ['missing-token', `TEST 'a' A {"a": 1} a = 1`, `TEST 'a' GIVEN A {"a": 1} EXPECT a = 1`],
  ['misspelt-keyword', 'FORM A WEHRE a EMT b', 'FROM A WHERE a EMIT b'],
  ['misspelt-keyword', 'TABLE t (a DISCRIMINATR (A), b INT NOT NUL)', 'TABLE t (a DISCRIMINATOR (A), b INT NOT NULL)'],
  ['reserved-word', 'TABLE t (from STRING, end INT)', 'TABLE t ("from" STRING, "end" INT)'],
  ['reserved-word', 'FROM A WHERE from IS NULL EMIT a = from, from = end', 'FROM A WHERE "from" IS NULL EMIT a = "from", "from" = "end"'],
  ['needs-quotes', 'FROM order-made EMIT user-id = 1', 'FROM "order-made" EMIT "user-id" = 1'],
  ['needs-quotes', 'SOURCE s TOPIC ride-events', "SOURCE s TOPIC 'ride-events'"],
  ['needs-quotes', "TEST 'a' GIVEN A {a: b} EXPECT a", `TEST 'a' GIVEN A {"a": "b"} EXPECT a`],
  ['wrong-quotes', 'SOURCE s TOPIC "it\'s" SCHEMAS ‘b’', "SOURCE s TOPIC 'it''s' SCHEMAS 'b'"],
  ['wrong-quotes', 'FROM A EMIT `a b` = ‘c’, “d” = ""', `FROM A EMIT "a b" = 'c', "d" = ''`],
  ['wrong-quotes', "TEST 'a' GIVEN A {'a': “b”} EXPECT a", `TEST 'a' GIVEN A {"a": "b"} EXPECT a`],
  ['unclosed-bracket', 'TABLE t (a INT\nPARTITION BY day(a)', 'TABLE t (a INT) PARTITION BY day(a)'],
  ['unclosed-bracket', 'FROM A EMIT b<...;\nFROM B EMIT a = f(b;', 'FROM A EMIT b<...>; FROM B EMIT a = f(b)'],
  ['unclosed-bracket', 'FROM A EMIT a = CASE WHEN b THEN 1, c', 'FROM A EMIT a = CASE WHEN b THEN 1 END, c'],
  ['needs-parentheses', 'FROM A EMIT b<x = a > c, y = f(a, b) > 2>', 'FROM A EMIT b<x = (a > c), y = (f(a, b) > 2)>'],
  ['stray-character', 'FROM A EMIT a\u200b = 1', 'FROM A EMIT a = 1'],
  ['foreign-syntax', 'FROM A EMIT epoch_ms(t) AS a, p.*, *', 'FROM A EMIT a = epoch_ms(t), ...p, ...'],
  ['foreign-syntax', 'CREATE TABLE t (a INT, d DISCRIMINATOR (A) NOT NULL)', 'TABLE t (a INT, d DISCRIMINATOR (A))'],
  ['foreign-syntax', 'EVENT A (a INT PRIMARY KEY)', 'EVENT A (a INT)'],
  ['foreign-syntax', 'TABLE t (a INT) PRIMARY KEY (a) RETENTION 9 DAYS DROP COLUMN b', 'TABLE t (a INT) UNIQUE (a) RETAIN 9 DAYS DROPPED b'],
  ['foreign-syntax', 'TABLE t (a INT) UNIQUE KEY (a) TTL = 9 DAYS DROPPED COLUMNS b, c', 'TABLE t (a INT) UNIQUE (a) RETAIN 9 DAYS DROPPED b, c'],
  ['foreign-syntax', "TABLE t (a INT) RETAIN INTERVAL '9 days' DROP b", 'TABLE t (a INT) RETAIN 9 days DROPPED b'],
  ['foreign-syntax', 'SOURCE s ARCHIVE FOR 9 DAYS; TABLE t (a INT) RETAIN FOR 9 DAYS', 'SOURCE s ARCHIVE 9 DAYS; TABLE t (a INT) RETAIN 9 DAYS'],
  ['foreign-syntax', 'SOURCE s ARCHIVE FOREVER; TABLE t (a INT) RETAIN FOREVER', 'SOURCE s ARCHIVE; TABLE t (a INT)'],
  ['foreign-syntax', 'SOURCE s ARCHIVE RETAIN 9 DAYS', 'SOURCE s ARCHIVE 9 DAYS'],
  ['misspelt-keyword', 'SOURCE s ARCHIV; TABLE t (a INT) UNIQE (a) RETIAN 9 DAYS DROPED b', 'SOURCE s ARCHIVE; TABLE t (a INT) UNIQUE (a) RETAIN 9 DAYS DROPPED b'],
  ['foreign-syntax', 'FROM A WHERE a IS TRUE AND b NOT NULL IGNORE', 'FROM A WHERE a IS NOT DISTINCT FROM TRUE AND b IS NOT NULL IGNORE'],
  ['foreign-syntax', "# it's a note\nINTO t; // another", 'INTO t'],
  ['unexpected-token', 'FROM A WHERE a&&!b EMIT …', 'FROM A WHERE a AND NOT b EMIT ...'],
  ['unexpected-token', 'FROM A, B, EMIT a = 1,, b = <c>, d: 2', 'FROM A, B EMIT a = 1, b<c>, d = 2'],
  ['unexpected-token', 'TABLE t (a INT; b INT);\nPARTITION BY a', 'TABLE t (a INT, b INT) PARTITION BY a'],
  ['unexpected-token', 'FOR A EMIT a = f(b))', 'FOR A SET a = f(b)'],
];

test.each(MENDED)('%s: the fixes of one run mend %j', (code, broken, meant) => {
  const { diagnostics } = parse(broken);
  expect(new Set(diagnostics.map((diagnostic) => diagnostic.code))).toEqual(new Set([code]));
  const mended = parse(diagnostics.reduceRight((text, { fix }) => fixed(text, fix), broken));
  expect(mended.diagnostics).toEqual([]);
  expect(withoutSpans(mended.file.statements)).toEqual(withoutSpans(parse(meant).file.statements));
});

// prettier-ignore
test.each([
  ["FROM A REJECT 'no;\nFROM B REJECT 'yes';", 'unclosed-quote', '1:15', 'never closed'],
  ["TABLE t (a INT COMMENT 'driver's id',\n b INT COMMENT 'x');", 'unclosed-quote', '1:24', "'driver''s'"],
  ['INTO t; /* a\nFROM A IGNORE;', 'unclosed-comment', '1:9', '*/'],
  ['SELECT a, b FROM c;', 'foreign-syntax', '1:1', 'not queries'],
  ['FROM A EMIT a = 1 WHERE b;', 'foreign-syntax', '1:19', 'WHERE comes before'],
  ['FOR A WHERE b SET a = 1;', 'foreign-syntax', '1:7', 'has no WHERE'],
  ['FROM A EMIT a GROUP BY a;', 'foreign-syntax', '1:15', 'no GROUP BY'],
  ['TABLE t (a ARRAY<INT>);', 'foreign-syntax', '1:17', 'STRING[]'],
  ['TABLE t (a INT DEFAULT 0);', 'foreign-syntax', '1:16', 'coalesce'],
  ['TABLE t (a DATE) PARTITION BY (day(a));', 'foreign-syntax', '1:31', 'no parentheses'],
  ["FROM A EMIT a = b AT TIME ZONE 'UTC';", 'foreign-syntax', '1:19', 'in UTC'],
  ['FROM A EMIT a = extract(year FROM b);', 'foreign-syntax', '1:30', 'date_trunc'],
  ['FROM A EMIT a = count(*);', 'foreign-syntax', '1:23', 'in a query'],
  ['TABLE t (a <b INT> WHEN k = A OR k = B);', 'foreign-syntax', '1:31', 'IN (A, B)'],
  ["TABLE t (a INT COMMENT 'x' NOT NULL);", 'foreign-syntax', '1:28', 'before COMMENT'],
  [`TEST 'a' GIVEN A {} EXPECT REJECTED 'why';`, 'foreign-syntax', '1:37', 'no reason'],
  ['FROM A INTO t EMIT a;', 'foreign-syntax', '1:8', 'INTO t; above'],
  ['FROM A EMIT a = b[1:2];', 'foreign-syntax', '1:20', 'substring'],
  ["FROM A EMIT a = MAP {'a': 1};", 'foreign-syntax', '1:21', 'write a struct'],
  ['TABLE t (a <b INT>);', 'missing-token', '1:18', 'STRUCT'],
  ['FROM A WHERE 1 < a < 3 IGNORE;', 'needs-parentheses', '1:20', 'AND'],
  ['FROM A EMIT a = list_filter(l, x -> x > 1);', 'needs-parentheses', '1:39', 'lambda x:'],
  ['FROM A EMIT a = b ? 1 : 2;', 'stray-character', '1:19', 'U+003F'],
  ["SOURCE s TOPIC 'a' TOPIC 'b';", 'repeated-clause', '1:20', 'commas'],
  ['SOURCE s FORMAT XML;', 'unexpected-token', '1:17', 'JSON, AVRO, PROTOBUF or CSV'],
  ['FROM A EMIT a = ;', 'unexpected-token', '1:17', 'expected a value after `=`'],
  [`TEST 'a' GIVEN A {"a": 01} EXPECT a;`, 'invalid-test-json', '1:24', 'not a JSON number'],
  [`TEST 'a' GIVEN A {"a": "\\q"} EXPECT a;`, 'invalid-test-json', '1:24', 'escape'],
  [`TEST 'a' GIVEN A {"a": 1, "a": 2} EXPECT a;`, 'invalid-test-json', '1:27', 'twice'],
])('%j is one %s', (text, code, position, words) => {
  const { diagnostics } = parse(text);
  expect(diagnostics.map((found) => `${found.code} ${found.line}:${found.column}`)).toEqual([`${code} ${position}`]);
  expect(`${diagnostics[0].message} ${diagnostics[0].help}`).toContain(words);
});

test('each broken statement is stood in for, and the sound ones are kept', () => {
  const { file, diagnostics } = parse(`TABLE t (a, b INT, c 5, d INT)
FOR A SET a = 1;
FORM B EMIT a;
FROM C EMIT a = (1 +
FROM D IGNORE;
nonsense here;
TEST 'a' GIVEN A {"a": ;
FROM "E" IGNORE;`);
  expect(diagnostics.map(({ line }) => line)).toEqual([1, 1, 1, 3, 4, 6, 7]);
  expect(
    file.statements.map(({ kind, keyword }) => (kind === 'broken' ? `broken ${keyword}` : kind)),
  ).toEqual([
    'broken table',
    'for-set',
    'broken from',
    'broken from',
    'from',
    'broken undefined',
    'broken test',
    'from',
  ]);
});

test.each(['', 'a +', 'a b', '(a'])('%j is not an expression', (text) => {
  expect(parseExpression(text)).toMatchObject({ expr: undefined, diagnostics: [{ severity: 'error' }] });
});

describe('limits', () => {
  const emit = (value) => `FROM A EMIT a = ${value};`;
  test.each([
    ['parentheses', MAX_NESTING, (n) => emit(`${'f('.repeat(n)}1${')'.repeat(n)}`)],
    ['CASE', MAX_NESTING, (n) => emit(`${'CASE WHEN a THEN '.repeat(n)}1${' END'.repeat(n)}`)],
    ['blocks', MAX_NESTING, (n) => `FROM A EMIT ${'a<'.repeat(n)}b${'>'.repeat(n)}`],
    ['JSON', MAX_NESTING, (n) => `TEST 'a' GIVEN A ${'{"a":'.repeat(n)}1${'}'.repeat(n)} EXPECT a`],
    ['operators', MAX_TREE_DEPTH - 2, (n) => emit(`1${' + 1'.repeat(n)}`)],
    ['NOT', MAX_TREE_DEPTH - 2, (n) => emit(`${'NOT '.repeat(n)}a`)],
    ['fields', MAX_TREE_DEPTH - 2, (n) => emit(`a${'.b'.repeat(n)}`)],
    ['list types', MAX_TREE_DEPTH - 1, (n) => `TABLE t (a INT${'[]'.repeat(n)})`],
  ])('%s nest %i deep and no more', (_, limit, nested) => {
    expect(codes(nested(limit))).toEqual([]);
    expect(codes(nested(limit + 1))).toEqual(['nested-too-deeply']);
    expect(codes(nested(5000))).toEqual(['nested-too-deeply']);
  });

  test('a file has a greatest length', () => {
    expect(codes(' '.repeat(MAX_MAP_CHARACTERS))).toEqual([]);
    expect(codes(' '.repeat(MAX_MAP_CHARACTERS + 1))).toEqual(['map-too-large']);
  });

  test('a statement has a greatest length', () => {
    const ignoring = (tokens) => `FOR * IGNORE ${'a,'.repeat((tokens - 4) / 2)};`;
    expect(codes(ignoring(MAX_STATEMENT_TOKENS))).toEqual([]);
    expect(codes(ignoring(MAX_STATEMENT_TOKENS + 2))).toEqual(['statement-too-long']);
  });

  test('reading stops after many errors', () => {
    const found = codes('INTO;\n'.repeat(5000));
    expect(found).toHaveLength(MAX_SYNTAX_ERRORS + 1);
    expect(found.at(-1)).toBe('too-many-syntax-errors');
  });
});

test.each([
  ['TABLE t (a INT NOT NULL UNIQUE, b INT)', 'UNIQUE does not go on a column'],
  ['TABLE t (a INT PRIMARY KEY)', 'PRIMARY KEY does not go on a column'],
  ['TABLE t (a INT, b INT, UNIQUE (a, b))', 'UNIQUE does not go among the columns'],
  ['TABLE t (a INT, PRIMARY KEY (a))', 'PRIMARY KEY does not go among the columns'],
  ['TABLE t (a INT, CONSTRAINT k UNIQUE (a))', 'UNIQUE does not go among the columns'],
  ['TABLE t (a INT) UNIQUE a', 'UNIQUE takes its columns in parentheses'],
  ['TABLE t (a INT) UNIQUE (a) UNIQUE (b)', 'UNIQUE is already given on line 1'],
  ['TABLE t (a INT) RETAIN -9 DAYS', 'a period cannot be negative'],
  ['TABLE t (a INT) RETAIN', 'a period is written as in RETAIN 90 DAYS'],
  ['TABLE t (a INT) DROPPED (b)', 'as in DROPPED note, card.tries'],
  ['TABLE t (a INT) ARCHIVE', 'no clause of a TABLE'],
  ['SOURCE s ARCHIVE -9 DAYS', 'a period cannot be negative'],
  ['SOURCE s RETAIN 9 DAYS', 'a SOURCE has no RETAIN'],
  ['ALTER TABLE t DROP COLUMN a', 'there is no ALTER'],
])('%s is told that %s', (text, message) => {
  expect(parse(text).diagnostics).toMatchObject([{ message: expect.stringContaining(message) }]);
});
