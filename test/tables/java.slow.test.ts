// Apache Iceberg's own library reads what eventfold writes.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { MAVEN_ENV } from '../../scripts/java-program.js';
import { JAVA_FLAGS } from '../../scripts/kafka-broker.js';
import { ingest, loadPlan } from '../../src/index.ts';
import { maintain } from '../../src/runtime/maintain/maintain.ts';
import { cli, ROOT, scratch } from '../support/cli.ts';
import { big, evolvedRides } from './evolved.ts';
import { needJava } from '../flink/java.ts';

const run = promisify(execFile);

const COLUMNS = `flag BOOLEAN NOT NULL, big BIGINT, price DECIMAL(4,2), huge DECIMAL(38,10), word STRING, raw BYTES,
  born DATE, clock TIME, wall TIMESTAMP, instant TIMESTAMPTZ NOT NULL, id UUID, extra JSON, scores MAP(STRING, INT)`;
const MAP = `SOURCE s TYPE BY type; EVENT A (${COLUMNS});
  TABLE things (${COLUMNS}, kind DISCRIMINATOR (A)) PARTITION BY day(instant), kind; FROM A EMIT kind = A;`;
const FULL =
  `{"type": "A", "flag": true, "big": 9007199254740993, "price": -1.23, "huge": 1.5, "word": "né", "raw": "AP8=",
  "born": "1969-12-31", "clock": "23:59:59.999999", "wall": "2024-11-13T14:38:32.229224", "extra": [1], "scores": {"a": 1},
  "instant": "2024-11-13T14:38:32.229224Z", "id": "ffffffff-0000-4000-8000-000000000001"}`.replaceAll(
    '\n',
    '',
  );
const BARE = '{"type": "A", "flag": false, "instant": "1969-12-31T23:00:00Z"}';
// Java orders UUIDs as signed numbers, so to it the last of these is the least.
const IDS = ['2', '7', 'c'].map((digit) => `${digit}0000000-0000-4000-8000-000000000000`);
const ID_COLUMNS = 'at DATE, tags STRING[], id UUID, owner STRUCT(id UUID)';
const ID_MAP = `SOURCE s; EVENT A (${ID_COLUMNS}); TABLE ids (${ID_COLUMNS}); FROM A EMIT ...;`;

/** The folder of a table whose one file was merged from two, each with ids of both signs. */
async function mergedIds(): Promise<string> {
  const lines = (ids) => ids.map((id) => `${JSON.stringify({ id, owner: { id } })}\n`).join('');
  const dir = scratch({
    'mappings/a.map': ID_MAP,
    'a.jsonl': lines([IDS[0], IDS[2]]),
    'b.jsonl': lines([IDS[1], IDS[2], null]),
  });
  for (const file of ['a.jsonl', 'b.jsonl'])
    await ingest({ plan: loadPlan(dir), warehouse: dir, files: [join(dir, file)] });
  expect(await maintain({ warehouse: dir })).toMatchObject([{ before: { files: 2 }, after: { files: 1 } }]);
  return join(dir, 'ids');
}

test('Java reads every type, rejects and an evolved table, before and after maintenance', async (context) => {
  needJava(context);
  const dir = scratch({ 'mappings/a.map': MAP, 'a.jsonl': `${FULL}\n${BARE}\n{"type":"B"}\n` });
  const listing = join(dir, 'class-path');
  const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath';
  await run(
    'mvn',
    ['--batch-mode', '--quiet', '--file', join(ROOT, 'test/java'), goal, `-Dmdep.outputFile=${listing}`],
    { env: MAVEN_ENV },
  );

  await ingest({ plan: loadPlan(dir), warehouse: dir, files: [join(dir, 'a.jsonl')] });
  const [evolved, maintained] = [await evolvedRides(), await evolvedRides()];
  const maintenance = await cli(maintained.dir, 'maintain', '--warehouse', maintained.warehouse);
  expect(maintenance.status, maintenance.stderr).toBe(0);

  const ids = await mergedIds();

  const equal = (term: string, value) => JSON.stringify({ type: 'eq', term, value });
  const scans = [
    ...['true', equal('instant', '1969-12-31T23:00:00+00:00')].map((filter) => [join(dir, 'things'), filter]),
    [join(dir, 'things_rejects'), equal('reason', 'unknown_type')],
    ...[
      ...IDS.map((id) => equal('id', id)),
      equal('owner.id', IDS[0]),
      JSON.stringify({ type: 'is-null', term: 'id' }),
    ].map((filter) => [ids, filter]),
    ...[evolved, maintained].flatMap(({ warehouse }) =>
      ['true', equal('area', 7)].map((filter) => [join(warehouse, 'rides'), filter]),
    ),
  ];
  const program = [
    '-Dfile.encoding=UTF-8',
    '-cp',
    readFileSync(listing, 'utf8'),
    join(ROOT, 'test/java/ReadTable.java'),
  ];
  const { stdout } = await run('java', [...JAVA_FLAGS, ...program, ...scans.flat()]);
  const [things, filtered, rejects, ...rest] = stdout
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t'));

  const bare = '{flag=false instant=1969-12-31T23:00Z kind=A}';
  expect(things).toEqual([
    bare,
    '{flag=true big=9007199254740993 price=-1.23 huge=1.5000000000 word=né raw=00ff born=1969-12-31 ' +
      'clock=23:59:59.999999 wall=2024-11-13T14:38:32.229224 instant=2024-11-13T14:38:32.229224Z ' +
      'id=ffffffff-0000-4000-8000-000000000001 extra=[1] scores={a=1} kind=A}',
  ]);
  expect(filtered).toEqual([bare]);
  expect(rejects).toEqual([expect.stringContaining(`value=${Buffer.from('{"type":"B"}').toString('hex')}`)]);

  const [low, middle, high] = IDS.map((id) => `{id=${id} owner={id=${id}}}`);
  expect(rest.slice(0, 5)).toEqual([[low], [middle], [high, high], [low], ['{owner={}}']]);

  const at = 'at=2026-03-01T10:00Z';
  const old = (id: number) =>
    `{rideId=${id} ${at} area=7 ratio=0.5 price=1.25 rideType=SHARED pooled={passengers=2 stops=[{name=Bank wait=3}]}}`;
  const all = [
    `{city=Leeds rideId=${big} ${at} area=${big} ratio=0.5 price=123456.50 rideType=SHARED ` +
      `pooled={pool=P stops=[{door=1 name=Oval wait=${big}}]}}`,
    old(1),
    `{rideId=${big + 1} ${at} rideType=PREMIUM premium={car=Saloon}}`,
    old(2),
  ];
  expect(rest.slice(5)).toEqual([all, [old(1), old(2)], all, [old(1), old(2)]]);
}, 300_000);
