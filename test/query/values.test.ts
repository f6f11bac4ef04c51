import fc from 'fast-check';
import { parse } from 'lossless-json';
import { afterAll, describe, expect, test } from 'vitest';
import { query } from '../../src/query/query.ts';
import { append, openPool, sharedProject, tableOf } from './tables.ts';

const project = sharedProject();
const { rows, json, csv, close } = openPool(project);
afterAll(close);

describe('JSON', () => {
  test.each([
    ['count(*)', '1'],
    ['9007199254740993', '9007199254740993'],
    ['-9223372036854775808', '-9223372036854775808'],
    ['170141183460469231731687303715884105727', '170141183460469231731687303715884105727'],
    ['12345678901234567890.123456789012345678', '12345678901234567890.123456789012345678'],
    ['[-0.05::DECIMAL(2,2), 0::DECIMAL(2,2)]', '[-0.05,0.00]'],
    ['7::DECIMAL(4,0)', '7'],
    ["['NaN'::DOUBLE, 'inf', '-inf', '-0', 1e300, 0.1]", '["NaN","Infinity","-Infinity",-0.0,1e+300,0.1]'],
    ["[1.1::FLOAT, 16777216, 'NaN']", '[1.1,16777216,"NaN"]'],
    ["'\\x00\\xFF'::BLOB", '"AP8="'],
    ["chr(65279) || 'a\"\n😀 and some more text'", '"\uFEFFa\\"\\n😀 and some more text"'],
    ['make_timestamp(1731508712229224)', '"2024-11-13T14:38:32.229224Z"'],
    ["TIMESTAMPTZ '2024-01-01 00:00:00+02'", '"2023-12-31T22:00:00.000000Z"'],
    ['make_timestamp(-1)', '"1969-12-31T23:59:59.999999Z"'],
    ['make_timestamp_ns(1000000001)', '"1970-01-01T00:00:01.000000001Z"'],
    ["'2024-01-01 00:00:00.012'::TIMESTAMP_MS", '"2024-01-01T00:00:00.012000Z"'],
    ["'2024-01-01 00:00:01'::TIMESTAMP_S", '"2024-01-01T00:00:01.000000Z"'],
    ["['infinity'::TIMESTAMP, '-infinity']", '["infinity","-infinity"]'],
    [
      "[DATE '0001-01-01', '0002-01-01 (BC)', '5000000-02-29', 'infinity']",
      '["0001-01-01","-000001-01-01","+5000000-02-29","infinity"]',
    ],
    ["[TIME '01:02:03.000004', '24:00:00']", '["01:02:03.000004","24:00:00.000000"]'],
    ["TIMETZ '01:00:00+02'", '"23:00:00.000000Z"'],
    ["[INTERVAL '14 months 3 days 01:00:10.5', '0 s', '-90 s']", '["P1Y2M3DT1H10.5S","PT0S","PT-1M-30S"]'],
    ["'FFFFFFFF-0000-4000-8000-000000000001'::UUID", '"ffffffff-0000-4000-8000-000000000001"'],
    [
      `'{"a b": [9007199254740993, NaN, -Infinity, "nan, ]",],\n"c": null}'::JSON`,
      '{"a b":[9007199254740993,"NaN","-Infinity","nan, ]"],"c":null}',
    ],
    ["{'__proto__': 1, b: [NULL, {c: '[1]'::JSON}]}", '{"__proto__":1,"b":[null,{"c":[1]}]}'],
    ["[MAP {1: 'a'}, MAP {}, NULL]", '[{"1":"a"},{},null]'],
    ["[(1, 'a')]", '[[1,"a"]]'],
    ['[1, NULL]::INT[2]', '[1,null]'],
    ["'x'::UNION(n INT, s VARCHAR)", '{"s":"x"}'],
    ["'b'::ENUM('a', 'b')", '"b"'],
    ["{a: [9007199254740993], d: DATE '2024-01-02'}::VARIANT", '{"a":[9007199254740993],"d":"2024-01-02"}'],
    ['NULL', 'null'],
  ])('spells %s', async (expression, text) => {
    expect(await json(`SELECT ${expression} AS v`)).toBe(`{"v":${text}}`);
  });

  test('spells times as DuckDB does', async () => {
    const micros = fc.sample(fc.bigInt(-62_135_596_800_000_000n, 253_402_300_799_999_999n), {
      seed: 1,
      numRuns: 3000,
    });
    const found = await rows(
      `SELECT t, strftime(t, '%Y-%m-%dT%H:%M:%S.%fZ') AS expected FROM (SELECT make_timestamp(unnest(?)) AS t)`,
      [micros],
    );
    expect(found).toHaveLength(3000);
    expect(found.map(({ t }) => t)).toEqual(found.map(({ expected }) => expected));
  });

  test('spells nested values as DuckDB does, across chunks and NULLs', async () => {
    const text = await json(`
      SELECT v, to_json(v) AS expected FROM (
        SELECT CASE WHEN i % 7 > 0 THEN {
          text: CASE WHEN i % 3 > 0 THEN repeat('é', i % 15) END,
          items: list_transform(range(i % 4), lambda n: CASE WHEN n <> 1 THEN {big: hash(i, n)} END),
          names: CASE WHEN i % 5 > 0 THEN MAP {'k' || i: [i]} END
        } END AS v FROM range(5000) t(i) WHERE i % 11 > 0)`);
    const found = text.split('\n').map((line) => parse(line) as { v: unknown; expected: unknown });
    expect(found).toHaveLength(4545);
    expect(found.map(({ v }) => v)).toEqual(found.map(({ expected }) => expected));
  });

  test('keeps every column that shares a name', async () => {
    expect(await json('SELECT 1 a, 2 a, 3 a_1, 4 a')).toBe('{"a":1,"a_2":2,"a_1":3,"a_3":4}');
  });
});

test('CSV tells NULL from empty text, and no cell is a formula', async () => {
  expect(
    await csv(`SELECT NULL, '', 'null', 'a,"b"', -1.5, [1, 2], '=1+1', ' @x', '-5', '-5+cmd', '\t'`),
  ).toBe(`,"",null,"a,""b""",-1.5,"[1,2]",'=1+1,' @x,-5,'-5+cmd,"'\t"`);
});

describe('parameters', () => {
  test('keep every digit', async () => {
    const params = parse(
      '[9007199254740993, 1, 0.1, 1234567890.12345678901234567890, [1, null, 9007199254740993]]',
    );
    expect(await json('SELECT ? a, to_minutes(?) b, ? c, ? d, ? e', params as object)).toBe(
      '{"a":9007199254740993,"b":"PT1M","c":0.1,"d":1234567890.12345678901234567890,"e":[1,null,9007199254740993]}',
    );
  });

  test('are data, by name in any case', async () => {
    const text = "'; DROP TABLE x; --\0";
    const params = {
      TEXT: text,
      no: null,
      ids: ['a'],
      none: [],
      at: new Date(1),
      bytes: new Uint8Array([1]),
    };
    expect(
      await rows(`SELECT $text a, $no b, 'a' IN $ids c, 'a' IN $none d, $at e, $bytes f`, params),
    ).toEqual([
      { a: text, b: null, c: true, d: false, e: '1970-01-01T00:00:00.001000Z', f: new Uint8Array([1]) },
    ]);
  });

  test.each([
    ['SELECT $a, $b', { a: 1 }, 'no value was given for $b'],
    ['SELECT ?', [1, 2], 'the query has no parameter $2'],
    ['SELECT $driver', { drivr: 1 }, 'the query has no parameter $drivr'],
    ['SELECT ?', [[1, 'a']], 'the items of $1 are not all of one type'],
    ['SELECT ?', [{ a: 1 }], '$1 must be a string'],
    ['SELECT ?', [10n ** 50n + 1n], 'no SQL number holds $1 exactly'],
    ['SELECT ?', [new Date(NaN)], '$1 must be a string'],
  ])('are refused when they do not fit: %s %#', async (sql, params, message) => {
    await expect(rows(sql, params)).rejects.toThrow(message);
  });
});

test('a program gets stored values exactly', async () => {
  const json = { kind: 'json' } as const;
  const table = tableOf('kinds', {
    big: { kind: 'bigint' },
    at: { kind: 'timestamptz' },
    price: { kind: 'decimal', precision: 20, scale: 2 },
    uuid: { kind: 'uuid' },
    extra: json,
    tags: {
      kind: 'map',
      key: { kind: 'string' },
      value: { kind: 'list', element: json, elementNullable: true },
      valueNullable: true,
    },
  });
  const uuid = '00000000-0000-4000-8000-000000000001';
  await append(
    project.warehouse,
    table,
    `SELECT 9223372036854775807 AS big, make_timestamptz(1731508712229224) AS "at", 123456789012345678.90::DECIMAL(20,2) AS price,
      '${uuid}'::UUID AS uuid, '{"a":1}' AS extra, MAP {'k': ['[2]']} AS tags`,
  );
  const result = await query({
    projectDir: project.projectDir,
    sql: `SELECT COLUMNS('^[a-z]') FROM kinds WHERE big = $big`,
    params: { big: 9223372036854775807n },
  });
  expect(result.columns.map(({ type }) => type)).toEqual([
    'BIGINT',
    'TIMESTAMP WITH TIME ZONE',
    'DECIMAL(20,2)',
    'UUID',
    'JSON',
    'MAP(VARCHAR, JSON[])',
  ]);
  expect(result.rows).toEqual([
    {
      big: 9223372036854775807n,
      at: '2024-11-13T14:38:32.229224Z',
      price: '123456789012345678.90',
      uuid,
      extra: '{"a":1}',
      tags: new Map([['k', ['[2]']]]),
    },
  ]);
});
