import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { avroSchemaOf } from '../../../src/compiler/emit/avro.ts';
import { checkProject } from '../../../src/authoring/check/check.ts';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { record } from '../../compiler/check/project.ts';
import { cli, rideProject, ROOT, scratch } from '../../support/cli.ts';
import { startRegistry } from '../../support/registry.ts';
import { codesOf, COMPLETED, edit, read, renameFare, RIDES } from './project.ts';
import { listenOnLoopback } from '../../support/loopback.ts';

const NAME = 'com.example.rides.DriverRideCompletedSharedEvent';
const SUBJECT = 'com.example.rides.DriverRideActivityRecord';
const SCHEMA = read(ROOT, COMPLETED);
const exported = (dir) => avroSchemaOf(loadPlan(dir).tables[0]);

/** Checks `projectDir` against a registry that has the ride table's schema and then `entries`. */
async function checkWith(entries, projectDir = ROOT, subjects = undefined) {
  const registry = await startRegistry();
  for (const entry of [[SUBJECT, exported(ROOT)], ...entries]) registry.register(...entry);
  const report = await checkProject({
    projectDir,
    registry: { url: registry.url, subjects },
    allow: ['unused-field'],
  });
  expect(registry.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  return report;
}

const thenVersion = (from, to) =>
  checkWith([SCHEMA, SCHEMA.replace(from, to)].map((schema) => [NAME, schema]));

describe("producers' versions", () => {
  test.each([
    ['drops a mapped field', /.*"passengerCount".*\n/, '', 'passengerCount is missing', 40],
    ['renames it', '"fareAmount"', '"totalFare"', 'fareAmount is missing, and totalFare is new', 43],
    ['makes it optional', '"type": "double"', '"type": ["null", "double"]', 'fareAmount may be null', 43],
    ['widens it', '"type": "int"', '"type": "long"', 'durationMins is BIGINT, and the project has INT', 43],
  ])('one that %s would be rejected', async (_, from, to, problem, line) => {
    const { findings } = await thenVersion(from, to);
    expect(findings).toMatchObject([
      { code: 'version-rejected', file: RIDES, line, owner: '@example/rides-data' },
    ]);
    expect(findings[0].message).toContain(`version 2 of ${NAME}: ${problem}`);
    expect(new Set(findings[0].chain.map(({ kind }) => kind))).toEqual(
      new Set(['field', 'mapping', 'column', 'query']),
    );
  });

  test('one that adds a field, or renames one with an alias, passes', async () => {
    const added = await thenVersion('"fields": [', '"fields": [{ "name": "tip", "type": "int" },');
    expect(added).toMatchObject({ findings: [], changes: [{ code: 'version-added' }] });
    expect((await thenVersion('"fareAmount"', '"total", "aliases": ["fareAmount"]')).findings).toEqual([]);
  });

  test('a rename passes once the project has both versions and reads both names', async () => {
    const dir = rideProject({
      'mappings/z.map': 'FOR *CompletedSharedEvent SET fareAmount = coalesce(totalFare, fareAmount);',
    });
    renameFare(dir);
    const versions = [SCHEMA, SCHEMA.replace('"fareAmount"', '"totalFare"')].map((schema) => [NAME, schema]);
    expect(await checkWith(versions, dir)).toMatchObject({ findings: [], changes: [] });
  });

  test('an optional field that is renamed would be NULL, and one that is not registered yet is no loss', async () => {
    const withNote = (name) => record('A', { id: 'int', ...(name && { [name]: ['null', 'string'] }) });
    const dir = scratch({
      'mappings/a.map':
        "SOURCE s TOPIC 'a' SCHEMAS 'a.avsc'; TABLE t (id INT, note STRING); FROM A EMIT ...;",
      'mappings/a.avsc': JSON.stringify(withNote('note')),
    });
    const codesWith = async (...names) =>
      codesOf(
        (await checkWith([['t', exported(dir)], ...names.map((name) => ['a-value', withNote(name)])], dir))
          .findings,
      );
    expect(await codesWith('remark')).toEqual(['column-now-null']);
    expect(await codesWith('note', undefined)).toEqual(['column-now-null']);
    expect(await codesWith(undefined, 'note')).toEqual([]);
    expect(await codesWith(undefined)).toEqual([]);
  });
});

test('a Protobuf field may change its name, but not its number or its type', async () => {
  const proto = (field) => `syntax = "proto3"; message A { int32 id = 1; ${field}; }`;
  const dir = scratch({
    'mappings/a.map': "SOURCE s TOPIC 'a' SCHEMAS 'a.proto'; TABLE t (id INT, note STRING); FROM A EMIT ...;",
    'mappings/a.proto': proto('string note = 2'),
  });
  const codesWith = async (field) => {
    const entries = [
      ['t', exported(dir)],
      ['a-value', proto(field), { schemaType: 'PROTOBUF' }],
    ];
    return codesOf((await checkWith(entries, dir)).findings);
  };
  expect(await codesWith('string remark = 2')).toEqual([]);
  expect(await codesWith('string remark = 3')).toEqual(['column-now-null']);
  expect(await codesWith('double note = 2')).toEqual(['version-rejected']);
});

describe('a new event type is found', () => {
  const premium = SCHEMA.replace('CompletedShared', 'CompletedPremium');
  const premiumName = NAME.replace('Shared', 'Premium');

  test("in a topic's union of references", async () => {
    const references = [NAME, premiumName].map((name) => ({ name, subject: name, version: 1 }));
    const union = ['ride-events-value', [NAME, premiumName], { references }];
    const { findings } = await checkWith([[NAME, SCHEMA], [premiumName, premium], union]);
    expect(findings).toMatchObject([{ code: 'unknown-registered-type', line: 3 }]);
    expect(findings[0].message).toMatch(/^DriverRideCompletedPremiumEvent .* version 1 of ride-events-value/);
  });

  test.each([
    [`ride-events-${premiumName}`, ['unknown-registered-type']],
    [premiumName, ['nearby-registered-type']],
    ['other-topic-value', []],
  ])('under the subject %s', async (subject, codes) => {
    expect(
      codesOf(
        (
          await checkWith([
            [NAME, SCHEMA],
            [subject, premium],
          ])
        ).findings,
      ),
    ).toEqual(codes);
  });

  test('by the constant that a JSON Schema fixes', async () => {
    const dir = scratch({
      'mappings/a.map': `SOURCE s TOPIC 'a' TYPE BY kind; EVENT Paid AS 'paid' (n INT NOT NULL);
        TABLE t (n INT); FROM Paid EMIT ...;`,
    });
    const branch = (kind) => ({
      title: `${kind}Event`,
      type: 'object',
      properties: { kind: { const: kind }, n: { type: 'integer' } },
      required: ['kind', 'n'],
    });
    const schema = ['a-value', { oneOf: ['paid', 'lost'].map(branch) }, { schemaType: 'JSON' }];
    expect((await checkWith([['t', exported(dir)], schema], dir)).findings).toMatchObject([
      { code: 'unknown-registered-type', message: expect.stringMatching(/^lost is registered/) },
    ]);
  });

  test("among an envelope's branches", async () => {
    const envelope = (...names) =>
      record('Envelope', { at: 'long', body: names.map((name) => record(name, { n: 'int' })) });
    const dir = scratch({
      'mappings/a.map': `SOURCE s TOPIC 'a' SCHEMAS 'a.avsc' TYPE BY UNION body;
        TABLE t (at BIGINT, n INT); FROM * EMIT ...;`,
      'mappings/a.avsc': JSON.stringify(envelope('A', 'B')),
    });
    const { findings } = await checkWith(
      [
        ['t', exported(dir)],
        ['a-value', envelope('A', 'B', 'C')],
      ],
      dir,
    );
    expect(findings).toMatchObject([{ message: expect.stringMatching(/^C is registered/) }]);
  });
});

describe("a table's own subject", () => {
  const producers = [[NAME, SCHEMA]];

  test('binds it to every version, or only to the last, as its level says', async () => {
    const dir = rideProject();
    edit(dir, RIDES, 'durationMins INT', 'durationMins BIGINT');
    const entries = [...producers, [SUBJECT, exported(dir)]];
    expect((await checkWith(entries, dir)).findings).toMatchObject([
      { code: 'breaks-old-readers', line: 17, message: expect.stringContaining(`version 1 of ${SUBJECT}`) },
    ]);
    edit(dir, RIDES, 'OWNER', 'COMPATIBILITY FULL OWNER');
    expect((await checkWith(entries, dir)).findings).toEqual([]);
  });

  test('whose enum had no default refuses a new symbol', async () => {
    const old = exported(ROOT).replace(/,\s*"default": "_UNKNOWN"/g, '');
    const dir = rideProject();
    edit(dir, RIDES, 'SHARED, SCHEDULED)', 'SHARED, SCHEDULED, PREMIUM)');
    expect((await checkWith([...producers, ['old', old]], dir, ['old'])).findings).toMatchObject([
      { code: 'incompatible-schema', line: 15, message: expect.stringContaining('lacks PREMIUM') },
    ]);
  });

  test('that is mistyped does not exist', async () => {
    const { findings } = await checkWith(producers, ROOT, [`driver_ride_activity=${SUBJECT}s`]);
    expect(findings).toMatchObject([{ code: 'unknown-subject', severity: 'error' }]);
    expect(findings[0].message).toContain(`${SUBJECT}s does not exist`);
    expect(findings[0].help).toContain(`did you mean ${SUBJECT}?`);
    const dir = rideProject();
    edit(dir, RIDES, 'ActivityRecord', 'ActivtyRecord');
    expect(codesOf((await checkWith(producers, dir)).findings)).toContain('unknown-subject');
  });

  test("that was never pushed is a warning, and a source's that is missing an error", async () => {
    const dir = rideProject();
    edit(dir, RIDES, SUBJECT, 'x.Other');
    expect((await checkWith([['ride-event-value', SCHEMA]], dir)).findings).toMatchObject([
      { code: 'unknown-subject', help: 'did you mean the topic of ride-event-value?' },
      { code: 'unregistered-table', severity: 'warning' },
    ]);
  });
});

test('a registry that never answers is given up on, and --skip-registry does not ask it', async () => {
  const projectDir = scratch({
    'mappings/a.map': 'SOURCE s; EVENT A (n INT); TABLE t (n INT); FROM A EMIT ...;',
  });
  const server = createServer();
  const url = `http://${await listenOnLoopback(server)}`;
  expect((await cli(projectDir, 'check', '--registry', url, '--skip-registry')).status).toBe(0);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  server.on('request', () => vi.advanceTimersByTime(15_000));
  await expect(checkProject({ projectDir, registry: { url } })).rejects.toMatchObject({
    message: `the registry at ${url} has not answered in 15 seconds`,
    help: expect.stringContaining('--skip-registry'),
  });
});

test("a published table is held to its topic's subject, which need not exist yet", async () => {
  const dir = scratch({
    'mappings/a.map':
      "SOURCE s TOPIC 'in'; EVENT E (id INT); TABLE t (id INT) PUBLISH TO 'out'; FROM E EMIT ...;",
  });
  expect(codesOf((await checkWith([], dir)).findings)).toEqual([]);
  expect(codesOf((await checkWith([['out-value', record('t', { id: 'string' })]], dir)).findings)).toEqual([
    'breaks-old-readers',
  ]);
});
