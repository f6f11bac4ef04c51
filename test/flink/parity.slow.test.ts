// The Java decoders and adapters against the Node runtime's, message by message.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { GROUPS } from '../../src/compiler/functions/catalogue.ts';
import { ABBREVIATED_OFFSETS } from '../../src/compiler/functions/support/zone-abbreviations.ts';
import { childrenOf } from '../../src/model/expr.ts';
import { groupBy } from '../../src/base/collections.ts';
import { expressionsOf } from '../../src/model/reads.ts';
import { loadPlan } from '../../src/compiler/project/load.ts';
import { registrySchemas } from '../../src/decode/writer-schemas.ts';
import { registryClient } from '../../src/schemas/registry/client.ts';
import { unmetExpectations } from '../../src/authoring/test/expectations.ts';
import { lenientSource } from '../../src/authoring/test/run.ts';
import { record } from '../compiler/check/project.ts';
import { PROBE_SCHEMA } from '../compiler/functions/inputs.ts';
import { READ_ZONES, UNREAD_ZONES, ZONES_MAP, zoneMessages } from '../compiler/functions/zones.ts';
import { SEED } from '../decode/arbitraries.ts';
import { PAYLOADS } from '../decode/payloads.ts';
import { ROOT, scratch } from '../support/cli.ts';
import { fusedRunner } from '../support/fused.ts';
import { framed, startRegistry } from '../support/registry.ts';
import { BARE_VERSIONS } from '../decode/bare-versions.ts';
import { keyMapOf, keyMessagesOf, NUMBER_KEYS } from '../decode/number-keys.ts';
import { startAdapters } from './adapters.ts';
import { damaged, FORMATS } from './formats.ts';
import { functionsMapping } from './functions.ts';
import { needJava } from './java.ts';

const dir = mkdtempSync(join(tmpdir(), 'eventfold-java-'));
let java: Awaited<ReturnType<typeof startAdapters>>;

beforeEach(async (context) => {
  if (!java) needJava(context);
  java ??= await startAdapters(dir);
}, 900_000);

afterAll(async () => {
  await java?.stop();
  rmSync(dir, { recursive: true, force: true });
});

function planOf(map: string, files = {}) {
  const texts = Object.entries({ ...files, 'a.map': map }).map(([name, content]) => [
    `mappings/${name}`,
    typeof content === 'string' ? content : JSON.stringify(content),
  ]);
  return loadPlan(scratch(Object.fromEntries(texts)));
}

/** Compares rows and reason codes. Gives the reasons that occurred, and `rows` if there were any. */
async function expectParity(
  plan,
  messages,
  registry,
  labels = messages.map(({ value }) => value.toString('hex')),
) {
  const signal = new AbortController().signal;
  const schemas = registrySchemas(registryClient({ url: registry.url, warn: () => {}, signal }));
  const node = await (await fusedRunner()).run(plan, messages, {}, { schemas });
  const expected = messages.map(() => []);
  const names = [...plan.tables[0].columns.map(({ name }) => name), '_type', '_index'];
  for (const row of node.rows)
    expected[row._offset].push(Object.fromEntries(names.map((name) => [name, row[name]])));
  for (const { _offset, _type, reason } of node.rejects) expected[_offset] = { _type, reason };

  const outcomes = await java.decode(plan, messages, registry.url);
  for (const [i, { type: _type, rows, reason, message }] of outcomes.entries()) {
    const found = rows?.map((row) => ({ _type, ...row })) ?? { _type, reason };
    if (reason) expect.soft(message, labels[i]).toMatch(/\w/);
    expect.soft(found, `${labels[i]}: ${message}`).toEqual(expected[i]);
  }
  expect(outcomes).toHaveLength(messages.length);
  return new Set(expected.map((each) => each.reason ?? (each.length > 0 ? 'rows' : 'ignored')));
}

test('every function and operator, in its examples and in generated expressions', async () => {
  const { map, cases } = await functionsMapping(SEED, { probes: 400, events: 25 });
  const plan = planOf(map, { 'probes/probe.avsc': PROBE_SCHEMA });
  const namesIn = (expr) => [expr.op === 'call' ? expr.name : [], childrenOf(expr).flatMap(namesIn)].flat();
  const used = plan.tables[0].mappings[0].rules.flatMap(expressionsOf).flatMap(namesIn);
  const withJava = GROUPS.flatMap(({ definitions }) => definitions).filter(({ java }) => java);
  expect(new Set(used)).toEqual(new Set(withJava.map(({ name }) => name)));

  const registry = await startRegistry();
  const { id } = registry.register('probe', PROBE_SCHEMA);
  const messages = cases.map(({ body, rule }) => ({
    value: framed(id, body),
    headers: [{ key: 'rule', value: Buffer.from(rule) }],
  }));
  const seen = await expectParity(
    plan,
    messages,
    registry,
    cases.map(({ text }) => text),
  );
  expect(seen).toEqual(new Set(['rows', 'mapping_failed', 'no_rule']));
}, 600_000);

test('letter case and spaces, for every character', async () => {
  const plan = planOf(`SOURCE s; EVENT E (s STRING NOT NULL); TABLE t (up STRING, low STRING, trimmed BIGINT);
    FROM E EMIT up = upper(s), low = lower(s), trimmed = length(trim(s));`);
  // DuckDB's client drops a leading byte-order mark.
  const codes = Array.from({ length: 0x1f000 }, (_, code) => code).filter(
    (code) => code >> 11 !== 0x1b && code !== 0xfeff,
  );
  const texts = codes.flatMap((code, i) => [
    ...(i % 256 === 0 ? [String.fromCodePoint(...codes.slice(i, i + 256))] : []),
    ...(/[\p{Z}\p{Cc}\p{Cf}]/u.test(String.fromCodePoint(code)) ? [String.fromCodePoint(code, 97)] : []),
  ]);
  const messages = texts.map((s) => ({ value: Buffer.from(JSON.stringify({ s })) }));
  expect(await expectParity(plan, messages, await startRegistry())).toEqual(new Set(['rows']));
});

test('offsets, names and abbreviations of time zones', async () => {
  const abbreviations = [...ABBREVIATED_OFFSETS.keys()].map((name) => ` ${name}`);
  const messages = zoneMessages([...Object.keys({ ...READ_ZONES, ...UNREAD_ZONES }), ...abbreviations]);
  const seen = await expectParity(planOf(ZONES_MAP), messages, await startRegistry());
  expect(seen).toEqual(new Set(['rows', 'schema_mismatch', 'mapping_failed']));
});

test('a reject names its cause and its fix', async () => {
  const { url } = await startRegistry();
  const expectAdvice = async (plan, messages, advice: RegExp) => {
    const said = (await java.decode(plan, messages, url)).map(({ message }) => message);
    expect.soft(said).toEqual(messages.map(() => expect.stringMatching(advice)));
  };
  const json = (body) => [{ value: Buffer.from(JSON.stringify(body)) }];

  await expectAdvice(planOf(ZONES_MAP), zoneMessages([' BST']), /abbreviation BST .*replace\(text, 'BST'/);
  const keys = NUMBER_KEYS.BIGINT.filter(([, outcome]) => outcome instanceof RegExp);
  await expectAdvice(planOf(keyMapOf('BIGINT')), keyMessagesOf(keys), /big-endian.*KEY BIGINT BINARY/);
  const plain = planOf('SOURCE s; EVENT E (n INT); TABLE t (n INT); FROM E EMIT n;');
  await expectAdvice(plain, json({ payload: { n: 1 } }), /payload has some; .*PAYLOAD payload/);
  const avro = planOf("SOURCE s SCHEMAS 'e.avsc'; TABLE t (b BYTES); FROM E EMIT b;", {
    'e.avsc': record('E', { b: 'bytes' }),
  });
  await expectAdvice(avro, json({ b: 'abcd' }), /read differently.*FORMAT JSON or FORMAT AVRO JSON/);
});

test('names and text that mean something in Java stay text', async () => {
  const odd = String.raw`*/ \u000a " \ ''; class {`;
  const plan =
    planOf(`SOURCE s; EVENT "1 class\\u000a" (class INT, toString INT, "a*/b" STRING, "a-/b" STRUCT("*/" INT), fields INT[]);
    TABLE "int" (v STRING, "*/" INT);
    FROM * UNNEST fields AS event EMIT v = concat('${odd}\n😀', class, toString, "a*/b", $type, event), "*/" = "a-/b"."*/";`);
  const value = Buffer.from(
    '{"class": 1, "toString": 2, "a*/b": "x", "a-/b": {"*/": 3}, "fields": [4, null]}',
  );
  expect(await expectParity(plan, [{ value }], await startRegistry())).toEqual(new Set(['rows']));
});

test('a variable may be named like a class, and text may be longer than a Java constant', async () => {
  const plan = planOf(`SOURCE s; EVENT E (words STRING[]); TABLE t (n BIGINT, all STRING[]);
    FROM E UNNEST words AS Text
    EMIT n = length(Text || '${'é😀'.repeat(12_000)}'), all = list_transform(words, lambda LetterCase: upper(LetterCase));`);
  const value = Buffer.from('{"words": ["a", "bc"]}');
  expect(await expectParity(plan, [{ value }], await startRegistry())).toEqual(new Set(['rows']));
});

test('the next address takes over from one that fails, and a registry that knows no GUIDs lacks the schema', async () => {
  const plan = planOf('SOURCE s; EVENT E (n INT); TABLE t (n INT); FROM E EMIT n;');
  const [down, registry] = [await startRegistry(), await startRegistry()];
  const { id } = registry.register('E', record('E', { n: 'int' }));
  down.fail(`/schemas/ids/${id}`, 503, 503);
  registry.fail('/schemas/guids/01010101-0101-0101-0101-010101010101', 404, 404);
  const messages = [{ value: framed(id, Buffer.of(2)) }, { value: Buffer.alloc(18, 1) }];
  const seen = await expectParity(plan, messages, { url: `${down.url}, ${registry.url}` });
  expect(seen).toEqual(new Set(['rows', 'unknown_schema']));
});

test.for(FORMATS)('%s, whole and damaged', async ([, format]) => {
  const registry = await startRegistry();
  const whole = format.messages(registry.register);
  const intact = format.intact?.().map((text) => ({ value: Buffer.from(text) })) ?? [];
  const plan = planOf(`SOURCE s ${format.map}`, format.files);
  const seen = await expectParity(plan, [...whole, ...intact, ...damaged(whole)], registry);
  expect([...seen]).toEqual(expect.arrayContaining(['rows', 'undecodable']));
});

test.for(Object.entries(PAYLOADS))('%s, whole and damaged', async ([, { map, files, messages }]) => {
  const registry = await startRegistry();
  const whole = messages(registry.register).map(([message]) => message);
  const seen = await expectParity(planOf(`SOURCE s ${map}`, files), [...whole, ...damaged(whole)], registry);
  expect([...seen]).toEqual(expect.arrayContaining(['rows', 'undecodable']));
});

test.for(Object.entries(NUMBER_KEYS))('keys under KEY %s', async ([clause, keys]) => {
  const registry = await startRegistry();
  registry.register('key', '"long"');
  expect(await expectParity(planOf(keyMapOf(clause)), keyMessagesOf(keys), registry)).toContain('rows');
});

test.for(Object.entries(BARE_VERSIONS))('bare Avro with %s', async ([, { map, files, messages }]) => {
  const given = messages.map(([message]) => message);
  expect(await expectParity(planOf(map, files), given, await startRegistry())).toContain('rows');
});

test.for(['.', 'templates/starter', 'test/release/fixtures/language-1'])(
  'the TEST statements in %s pass against the Java adapters',
  async (project) => {
    const plan = loadPlan(join(ROOT, project));
    const { url } = await startRegistry();
    expect(plan.tests.length).toBeGreaterThan(1);
    const groups = groupBy(
      plan.tests,
      ({ table, source, type }) => `${table} ${source} ${type === undefined}`,
    );
    for (const tests of groups.values()) {
      const source = plan.sources.find(({ name }) => name === tests[0].source);
      const table = plan.tables.find(({ name }) => name === tests[0].table);
      const part = {
        sources: [tests[0].type === undefined ? source : lenientSource(source)],
        tables: [{ ...table, mappings: table.mappings.filter((each) => each.source === source.name) }],
      };
      const messages = tests.map(({ body, type, key, headers }) => ({
        ...{ value: body, type, topic: source.topics.names?.[0], timestampMs: 0 },
        // A TEST writes a key of text in JSON's quotes.
        key: key?.startsWith('"') ? JSON.parse(key) : key,
        headers: headers.map(([key, value]) => ({ key, value: Buffer.from(value) })),
      }));
      for (const [i, outcome] of (await java.decode(part, messages, url)).entries()) {
        const kind = outcome.reason ? 'rejected' : outcome.rows.length > 0 ? 'rows' : 'ignored';
        expect.soft(unmetExpectations(tests[i].expect, { ...outcome, kind }), tests[i].title).toEqual([]);
      }
    }
  },
);
