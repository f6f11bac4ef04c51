import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, recordsIn } from './project.ts';

const COLUMNS = `big BIGINT, cents DECIMAL(30,2), ratio DOUBLE, raw BYTES, text STRING, doc JSON, at TIMESTAMPTZ,
  items STRUCT(raw BYTES, ratio FLOAT)[], prices MAP(STRING, BYTES), none STRUCT(a DOUBLE), city STRING`;
const MAP = `SOURCE s; EVENT E (${COLUMNS}); TABLE t (${COLUMNS}); FROM E EMIT ...;`;
const VALUES = `SELECT 9007199254740993 AS big, 1234567890123456789012345678.91 AS cents, '-inf'::DOUBLE AS ratio,
  '\\xff'::BLOB AS raw, encode('é') AS text, '{"n":9007199254740993}' AS doc,
  TIMESTAMPTZ '2024-11-13 14:38:32.229224+00' AS "at", [{raw: 'a'::BLOB, ratio: 'nan'::FLOAT}, NULL] AS items,
  MAP {'k': 'b'::BLOB} AS prices, NULL::STRUCT(a DOUBLE) AS none`;

test('every type arrives whole, with the columns that only folders name', async () => {
  const { copy, load, rows, dir } = project(MAP);
  await copy(VALUES, 'city=New%20York/a.parquet');
  renameSync(join(dir, 'city=New%20York/a.parquet'), join(dir, 'city=New%20York/[a]*.parquet'));
  await load('city=New%20York');
  expect(await rows("COLUMNS(lambda c: c[1] != '_')::VARCHAR")).toEqual([
    [
      ...[
        '9007199254740993',
        '1234567890123456789012345678.91',
        '-inf',
        '\\xFF',
        'é',
        '{"n":9007199254740993}',
      ],
      ...['2024-11-13 14:38:32.229224+00', "[{'raw': a, 'ratio': nan}, NULL]", '{k=b}', null, 'New York'],
    ],
  ]);
});

test("a row's record keeps its spelling, since ingested files are known by it", async () => {
  const { copy, dir } = project(MAP);
  await copy(
    `${VALUES}, 0.1::FLOAT AS f, 1.50 AS d, 1e21 AS e, DATE '2024-01-31' AS day, TIME '10:00' AS clock`,
    'a.parquet',
  );
  expect(await recordsIn(readFileSync(join(dir, 'a.parquet')))).toEqual([
    '{"big":9007199254740993,"cents":1234567890123456789012345678.91,"ratio":"-Infinity","raw":"/w==","text":"w6k=",' +
      '"doc":"{\\"n\\":9007199254740993}","at":"2024-11-13 14:38:32.229224+00","items":[{"raw":"YQ==","ratio":"NaN"},null],' +
      '"prices":{"k":"Yg=="},"none":null,"f":0.10000000149011612,"d":1.5,"e":1e21,"day":"2024-01-31","clock":"10:00:00"}',
  ]);
});

test('a file that is cut, or damaged in a late row group, is refused and never short', async () => {
  const { copy, save, rows, dir } = project(MAP);
  await copy('SELECT range AS big FROM range(60000)', 'a.parquet', '(ROW_GROUP_SIZE 4096)');
  const whole = readFileSync(join(dir, 'a.parquet'));
  await expect(save('cut', whole.subarray(0, -100))).rejects.toThrow('cut short or corrupt');
  const late = Math.floor(whole.length * 0.8);
  await expect(
    save('late', whole.fill(0xff, late, late + 30_000), { commitIntervalMs: Infinity }),
  ).rejects.toThrow('cut short or corrupt');
  expect(await rows('big')).toEqual([]);
});

test('a compression bomb is refused by its footer, or as its dictionary is spelled out', async () => {
  const { copy, load } = project(MAP);
  await copy("SELECT repeat('x', 70000000) AS text", 'a.parquet', '(COMPRESSION zstd)');
  await expect(load('a.parquet')).rejects.toThrow('500 times its size');
  await copy("SELECT repeat('x', 4000) AS text FROM range(20000)", 'b.parquet', '(COMPRESSION zstd)');
  await expect(load('b.parquet', { commitIntervalMs: Infinity })).rejects.toThrow('10,000 times its size');
});
