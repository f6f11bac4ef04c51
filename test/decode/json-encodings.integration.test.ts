import { describe, expect, test, vi } from 'vitest';
import { messageAdapter } from '../../src/runtime/pipeline/message-adapter.ts';
import { JsonDecoder } from '../../src/decode/json/decoder.ts';
import { prepare } from '../../src/decode/files/reading.ts';
import { examplesOf } from '../../src/server/tasks/examples.ts';
import { compileWith, planOf, record } from '../compiler/check/project.ts';
import { fusedRunner } from '../support/fused.ts';
import { pythonScript } from '../support/python.ts';
import { SEED } from './arbitraries.ts';
import {
  any,
  AVRO_CASES,
  avroEvent,
  avroProject,
  CONNECT,
  decimal,
  ENVELOPE_CASES,
  ENVELOPE_MAP,
  JOB_CASES,
  JOB_FIELDS,
  JOB_MAP,
  JOB_PROTO,
  JOB_TEXTS,
  ONEOF_PROTO,
  PAYMENT_CASES,
  PAYMENT_MAP,
  PAYMENT_PROTO,
  STATES,
} from './json-encodings.ts';
import { hex, proto3, protoRunner } from './proto-writer.ts';

const avroPlan = (...given) => {
  const { map, schema } = avroProject(...given);
  return planOf(`SOURCE s ${map}`, { 'change.avsc': schema });
};
const jobPlan = () => planOf(`SOURCE s ${JOB_MAP}`, { 'job.proto': JOB_PROTO });

/** For each message, its row's own columns or its reject's message. */
function outcomesOf({ rows, rejects }) {
  const outcomes = [];
  for (const row of rows)
    outcomes[row._offset] = Object.fromEntries(Object.entries(row).filter(([name]) => !name.startsWith('_')));
  for (const { _offset, message } of rejects) outcomes[_offset] = message;
  return outcomes;
}

/** The second time round, the scanner has met each kind of message. */
async function read(plan, texts: string[]) {
  const { run } = await fusedRunner();
  const outcomes = outcomesOf(
    await run(
      plan,
      [...texts, ...texts].map((value) => ({ value })),
    ),
  );
  expect(outcomes.slice(texts.length)).toEqual(outcomes.slice(0, texts.length));
  const adapt = messageAdapter(plan);
  const adapted = texts
    .map((value) => adapt({ value })[0])
    .map(({ rows, message }) => message ?? rows.length);
  expect(adapted).toEqual(outcomes.slice(texts.length).map((each) => (typeof each === 'string' ? each : 1)));
  return outcomes.slice(texts.length);
}

async function expectCases(plan, cases, textOf = JSON.stringify) {
  const texts = cases.map(([members]) => textOf(members));
  const outcomes = await read(plan, texts);
  for (const [i, [, expected]] of cases.entries()) {
    if (expected instanceof RegExp)
      expect.soft(outcomes[i], texts[i]).toEqual(expect.stringMatching(expected));
    else expect.soft(outcomes[i], texts[i]).toMatchObject(expected);
  }
}

const written = async (context, language, request) =>
  JSON.parse(
    await pythonScript(context, 'write_json_encodings.py', {
      args: [language],
      input: JSON.stringify(request),
    }),
  );

describe("Avro's JSON encoding", () => {
  test('is read beside plain JSON, and what could be either is a reject', () =>
    expectCases(avroPlan(), AVRO_CASES, avroEvent));

  test.for([
    ['with unions', undefined],
    ['with no union', { price: ['DECIMAL(20,3)', decimal(20, 3)], blob: ['BYTES', 'bytes'] }],
  ])('from fastavro gives the rows of its binary, %s', async ([, fields], context) => {
    const { schema } = avroProject(fields);
    const events = await written(context, 'avro', { schema, seed: SEED, count: 100 });
    const texts = events.map(([, [text]]) => text);
    const { runAvro } = await fusedRunner();
    const rows = outcomesOf(
      await runAvro(
        avroPlan(fields),
        schema,
        events.map(([body]) => hex(body)),
      ),
    );
    expect(rows.filter((row) => typeof row === 'string')).toEqual([]);
    expect(await read(avroPlan(fields, 'FORMAT AVRO JSON'), texts)).toEqual(rows);

    const untold = await read(avroPlan(fields), texts);
    const isRefused = (i) => !!fields && /read differently/.test(untold[i]);
    expect(untold.map((each, i) => (isRefused(i) ? rows[i] : each))).toEqual(rows);
    expect(untold.filter((each) => typeof each !== 'string').length).toBeGreaterThan(10);
  });

  test("is settled by the source's FORMAT", async () => {
    const fields = { blob: ['BYTES', 'bytes'] };
    const lengthUnder = async (format) =>
      (await read(avroPlan(fields, format), ['{"blob": "abcd"}']))[0].blob.length;
    expect([await lengthUnder('FORMAT JSON'), await lengthUnder('FORMAT AVRO JSON')]).toEqual([3, 4]);
    const { diagnostics } = compileWith(
      'SOURCE s FORMAT AVRO JSON; EVENT E (a INT); TABLE t (a INT); FROM E EMIT a;',
    );
    expect(diagnostics).toMatchObject([{ message: 'FORMAT AVRO JSON needs a .avsc file' }]);
  });

  test('is not looked for in the cells of a CSV file', () => {
    const { sources, tables } = avroPlan({ price: ['DECIMAL(20,3)', decimal(20, 3)] }, 'FORMAT AVRO JSON');
    const { source } = prepare({ source: 's', format: 'csv' }, sources[0], tables);
    const adapt = messageAdapter({ sources: [source], tables, tests: [] });
    expect(adapt({ value: '{"price": "09"}' })).toMatchObject([{ rows: [{ price: 9000n }] }]);
  });

  test("does not guess a decimal's scale among versions, and reads a recursive record", async () => {
    const version = (scale) => record('E', { total: ['null', decimal(9, scale)], next: ['null', 'E'] });
    const plan = planOf(
      `SOURCE s SCHEMAS '*.avsc'; TABLE t (total DECIMAL(12,3), next JSON); FROM E EMIT ...;`,
      {
        'e.v1.avsc': version(2),
        'e.v2.avsc': version(3),
      },
    );
    await expectCases(plan, [
      [{ total: { bytes: '09' } }, /scale differs/],
      [{ next: { E: { total: { bytes: '09' } } } }, /scale differs/],
      [
        { next: { E: { total: null, next: { E: { total: null, next: null } } } } },
        { next: '{"total":null,"next":{"total":null,"next":null}}' },
      ],
    ]);
  });

  test('finds the event in a wrapper', async () => {
    const it = ['A', 'B'].map((name) => record(name, { [name.toLowerCase()]: 'int' }));
    const plan = planOf(`SOURCE s SCHEMAS '*.avsc'; TABLE t (a INT, b INT); FROM * EMIT ...;`, {
      'any.avsc': record('Any', { it }),
    });
    await expectCases(plan, [
      [{ it: { A: { a: 1 } } }, { a: 1 }],
      [{ it: { B: { b: 2 } } }, { b: 2 }],
    ]);
  });
});

describe("Protobuf's JSON mapping", () => {
  test("gives the rows of the binary form that Python's json_format makes of it", async (context) => {
    const fields = JOB_FIELDS.map((field) => field.slice(0, 3));
    const events = await written(context, 'protobuf', { fields, states: STATES, texts: JOB_TEXTS });
    const plan = jobPlan();
    const rows = outcomesOf(
      await (
        await protoRunner()
      )(
        plan,
        JOB_PROTO,
        events.map(([body]) => hex(body)),
      ),
    );
    expect(rows.filter((row) => typeof row === 'string')).toEqual([]);
    const texts = events.flatMap(([, texts]) => texts);
    for (const [i, found] of (await read(plan, texts)).entries())
      expect.soft(found, texts[i]).toEqual(rows[Math.floor(i / 3)]);
  });

  test('loses nothing that has no binary form, and rejects what is invalid', async () => {
    await expectCases(jobPlan(), JOB_CASES);
    const [long, newer] = await read(jobPlan(), [
      '{"extra": {"n": 9007199254740993}}',
      '{"next": {"state": 7, "later": 1}}',
    ]);
    expect(long.extra).toBe('{"n":9007199254740993}');
    expect(JSON.parse(newer.next)).toMatchObject({ id: 0, state: 7, later: 1 });
  });

  test("writes an Any's groups and unpacked numbers as proto2 does", () => {
    const proto = `syntax = "proto2"; message E { optional google.protobuf.Any a = 1; repeated int32 n = 2;
      repeated int32 p = 3 [packed = true]; optional group G = 4 { optional int32 x = 1; } }`;
    const plan = planOf(`SOURCE s SCHEMAS '*.proto'; TABLE t (v BYTES); FROM E EMIT v = a.value;`, {
      'e.proto': proto,
    });
    const [{ rows }] = messageAdapter(plan)({
      value: JSON.stringify({ a: any('E', { g: { x: 0 }, p: [1, 2], n: [1, 2] }) }),
    });
    expect(rows[0].v).toEqual(hex('1001 1002 1a020102 23 0800 24'));
  });

  test('rejects two members of one oneof, at any depth', () =>
    expectCases(planOf(`SOURCE s ${PAYMENT_MAP}`, { 'payment.proto': PAYMENT_PROTO }), PAYMENT_CASES));

  test("the playground's example sets one member of each oneof", () => {
    const plan = planOf(`SOURCE s ${PAYMENT_MAP}`, { 'payment.proto': PAYMENT_PROTO });
    const { value } = examplesOf(plan).find(({ type }) => type === 'Payment');
    return expectCases(plan, [[JSON.parse(value), { iban: null, firm: null }]]);
  });

  test('reads two members of a oneof that an older version had apart', () =>
    expectCases(
      planOf(`SOURCE s SCHEMAS '*.proto'; TABLE t (a STRING, b STRING); FROM E EMIT ...;`, {
        'e.v1.proto': proto3('message E { string a = 1; string b = 2; }'),
        'e.v2.proto': proto3('message E { oneof o { string a = 1; string b = 2; string c = 3; } }'),
      }),
      [
        [
          { a: 'a', b: 'b' },
          { a: 'a', b: 'b' },
        ],
        [{ b: 'b', c: 'c' }, /has both b and c/],
      ],
    ));

  test('finds the event in the oneof of an envelope or a wrapper', async () => {
    const rules = 'TABLE t (id INT, kind STRING, org_id STRING); FROM * EMIT kind = $type';
    await expectCases(
      planOf(`SOURCE s SCHEMAS '*.proto' TYPE BY UNION payload; ${rules};`, { 'e.proto': ONEOF_PROTO }),
      [
        [
          { orgId: 'o', firstKind: { id: 1 } },
          { id: 1, kind: 'A', org_id: 'o' },
        ],
        [
          { first_kind: null, second: {} },
          { id: 0, kind: 'B', org_id: '' },
        ],
        [{ firstKind: {}, second: {} }, /several members of the oneof payload/],
      ],
    );
    const wrapper = ONEOF_PROTO.replace('string org_id = 1;', '');
    await expectCases(
      planOf(`SOURCE s SCHEMAS '*.proto'; ${rules}, org_id = NULL;`, { 'e.proto': wrapper }),
      [
        [{ firstKind: { id: 1 } }, { id: 1, kind: 'A' }],
        [{ second: { id: 2 } }, { id: 2, kind: 'B' }],
      ],
    );
  });
});

test("a branch's name and an Any's members are no new fields", async ({ onTestFinished }) => {
  const found = [];
  const { decode } = JsonDecoder.prototype;
  const spy = vi.spyOn(JsonDecoder.prototype, 'decode').mockImplementation(function (...args) {
    decode.apply(this, args);
    found.push(...this.newFields);
  });
  onTestFinished(() => spy.mockRestore());
  await read(avroPlan(), [avroEvent({ after: { 'shop.Value': { city: null, more: 1 } } })]);
  await read(jobPlan(), [
    JSON.stringify({ detail: any('shop.Job', { id: 1 }), details: [any('a.B', { c: 1 })] }),
  ]);
  // The pipeline and the adapter each decode it twice: with the plain reader, and then with the scanner.
  expect(found).toEqual(Array(4).fill('after.more'));
});

describe('an event inside an envelope', () => {
  test('is a reject that says where its fields are, and a sparse one is a row', () =>
    expectCases(planOf(`SOURCE s ${ENVELOPE_MAP}`), ENVELOPE_CASES));

  test('is found by the JSON names of its fields', () =>
    expectCases(
      planOf(`SOURCE s SCHEMAS '*.proto'; TABLE t (org_id STRING); FROM E EMIT ...;`, {
        'e.proto': proto3('message E { string org_id = 1; }'),
      }),
      [
        [{ data: { orgId: 'o' } }, /inside data/],
        [{ orgId: 'o', data: { orgId: 'p' } }, { org_id: 'o' }],
      ],
    ));

  test.for([
    ['payload', CONNECT],
    ['payload', { payload: '{"id": 1}' }],
    ['records', { records: [{ id: 1 }] }],
    ['payload.payload.after', { payload: JSON.stringify({ payload: { after: { id: 1 } } }) }],
  ])('is read as the reject advises, with PAYLOAD %s', ([path, message]) => {
    const plan = planOf(
      `SOURCE s PAYLOAD ${path}; EVENT Order (id INT); TABLE t (id INT); FROM Order EMIT ...;`,
    );
    expect(messageAdapter(plan)({ value: JSON.stringify(message) })).toMatchObject([{ rows: [{ id: 1 }] }]);
  });
});
