// For a longer run: EVENTFOLD_TEST_RUNS=50 EVENTFOLD_TEST_SEED=7 npx vitest run against-duckdb
import { inspect, isDeepStrictEqual } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { Rejection } from '../../../src/model/rejects.ts';
import { typeName, type StructType } from '../../../src/model/types.ts';
import type { Struct, Value } from '../../../src/model/values.ts';
import { fusedRunner } from '../../support/fused.ts';
import { openDuckDb } from './duckdb.ts';
import { check, evaluator, META } from './evaluate.ts';
import { signatureCalls } from './generate.ts';
import { PROBE_SCHEMA } from './inputs.ts';
import { encodeEvents, generateEvents, generateProbes, probesOf } from './probes.ts';
import { createAdapter } from './create-adapter.ts';

const FIRST_SEED = Number(process.env.EVENTFOLD_TEST_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.EVENTFOLD_TEST_RUNS ?? 1) }, (_, i) => FIRST_SEED + i);
const EXPRESSIONS = 300;
const EVENTS = 50;

// DuckDB's client drops a leading byte-order mark.
const CHARACTERS =
  'chr(i::INT) FROM range(1, 131072) t(i) WHERE i NOT BETWEEN 55296 AND 57343 AND i <> 65279';

// Random times seldom fall at the end of a month.
const CALENDAR_STEPS = [
  "x + INTERVAL '1 month 1 day 7 hours'",
  "x - INTERVAL '1 year 1 month 7 hours'",
  "x + INTERVAL '1 month -1 day 7 hours'",
  "concat(date_trunc('week', x), date_trunc('quarter', x), date_diff('week', x, DATE '1969-01-01'))",
];

const FAILS = Symbol('fails');
type Outcome = Value | typeof FAILS;

const db = await openDuckDb();
afterAll(() => db.close());

/** Undefined where DuckDB fails before it reads a row, on a constant such as 1 // 0. */
async function askDuckDb(text: string) {
  try {
    const { types, rows } = await db.read(`SELECT TRY({v: ${text}}) FROM probe`);
    const outcomes = rows.map(([row]): Outcome => (row === null ? FAILS : (row as Struct).v!));
    return { type: typeName((types[0] as StructType).fields[0]!.type), outcomes };
  } catch (error) {
    if (/^(Out of Range|Conversion|Invalid Input) Error/.test((error as Error).message)) return undefined;
    throw new Error(text, { cause: error });
  }
}

/** SQL leaves open whether a part that fails is evaluated once the result is settled, as in `false AND …`. */
async function partFails(parts: string[], row: number) {
  for (const part of parts) {
    if (((await askDuckDb(part))?.outcomes[row] ?? null) === FAILS) return true;
  }
  return false;
}

function outcomeOf(run: () => Struct[]): Outcome {
  try {
    return run()[0]!.v!;
  } catch (error) {
    if (error instanceof Rejection && error.reason === 'mapping_failed') return FAILS;
    throw error;
  }
}

function outcomesOf({ rows, rejects }: { rows: Struct[]; rejects: Struct[] }) {
  const outcomes: Outcome[] = [];
  for (const { _offset, v } of rows) outcomes[Number(_offset)] = v!;
  for (const { _offset, reason, message } of rejects)
    outcomes[Number(_offset)] = reason === 'mapping_failed' ? FAILS : message!;
  return outcomes;
}

/** Runs the probes on random events. `values` counts the results that agree and are neither NULL nor a failure. */
async function compare({ probes, plan }: ReturnType<typeof probesOf>, seed: number) {
  const events = await generateEvents(db, seed, EVENTS);
  const bodies = encodeEvents(events, plan.sources[0]!.types[0]!.fields);
  const { runAvro } = await fusedRunner();
  const differences: string[] = [];
  let values = 0;

  for (const [i, { text, parts, type, nullable }] of probes.entries()) {
    const table = plan.tables[i]!;
    const adapter = createAdapter(table, table.mappings[0]!);
    const plain = events.map((event) => outcomeOf(() => adapter(event, META)));
    const fused = outcomesOf(await runAvro({ ...plan, tables: [table] }, PROBE_SCHEMA, bodies));
    const differs = plain.findIndex((outcome, row) => !isDeepStrictEqual(outcome, fused[row]));
    if (differs >= 0)
      differences.push(`${text} fused gives ${inspect(fused[differs])}, not ${inspect(plain[differs])}`);

    const duck = await askDuckDb(text);
    if (!duck) continue;
    if (duck.type !== typeName(type)) differences.push(`${text} is ${typeName(type)}, not ${duck.type}`);
    if (!nullable && plain.includes(null)) differences.push(`${text} can be NULL`);

    for (const [row, expected] of duck.outcomes.entries()) {
      const found = plain[row];
      if (isDeepStrictEqual(found, expected)) values += Number(found !== null && found !== FAILS);
      else if ((found !== FAILS && expected !== FAILS) || !(await partFails(parts, row))) {
        const read = Object.entries(events[row]!).filter(([name]) => text.includes(name));
        differences.push(`${text} gives ${inspect(found)}, not ${inspect(expected)}, for ${inspect(read)}`);
        break;
      }
    }
  }
  return { differences, values };
}

test.each(SEEDS)("each function's signatures give DuckDB's types and results, seed %i", async (seed) => {
  const calls = probesOf(signatureCalls());
  const { differences, values } = await compare(calls, seed);
  // DuckDB lets the least BIGINT through, although it is outside the range of its timestamps, and makes infinity of the greatest INT.
  expect(
    differences.filter(
      (text) =>
        !/^make_timestamp\(b2\).* not -9223372036854775808n|^make_date\(i2\).* not -?214748364[78],/.test(
          text,
        ),
    ),
  ).toEqual([]);
  expect(calls.refusals.filter((problem) => !/must be a constant/.test(problem))).toEqual([]);
  expect(values).toBeGreaterThan((calls.probes.length * EVENTS) / 2);
});

test.each(SEEDS)("plain and fused adapters give DuckDB's types and results, seed %i", async (seed) => {
  const generated = generateProbes(seed, EXPRESSIONS);
  const { refusals } = generated;
  const { differences, values } = await compare(generated, seed);
  expect(differences).toEqual([]);
  expect(
    refusals.filter((problem) => !/rounds every|counts from 1|over 38 digits|invalid-literal/.test(problem)),
  ).toEqual([]);
  // Agreeing on NULLs and failures alone would prove little.
  expect(values).toBeGreaterThan((EXPRESSIONS * EVENTS) / 2);
});

test.each([
  ['upper(x)', CHARACTERS],
  ['lower(x) || trim(x)', CHARACTERS],
  ['CAST(x AS STRING)', '(sin(i) * pow(10, i % 30 - 10))::FLOAT FROM range(20000) t(i)'],
  ['CAST(x AS STRING) || to_json(x)', 'sin(i) * pow(10, i % 40 - 12) FROM range(5000) t(i)'],
  [
    'CAST(x AS DOUBLE)',
    '((hash(i)::HUGEINT - hash(-i)) * (hash(i + 1) >> (2 + i % 62)))::DECIMAL(38,0) FROM range(5000) t(i)',
  ],
  ['CAST(x AS DOUBLE)', '((hash(i) >> (5 + i % 59))::DECIMAL(19,0) * 0.000000001) FROM range(5000) t(i)'],
  [
    'CAST(x AS FLOAT)',
    '(1::BIGINT << (54 + i % 9)) + (1::BIGINT << (30 + i % 9)) + i % 3 - 1 + i // 27 FROM range(99) t(i)',
  ],
  [
    'CAST(CAST(x AS STRING) AS DATE) || x',
    "DATE '1970-01-01' + (sin(i) * pow(10, i % 10))::INT FROM range(5000) t(i)",
  ],
  ...['TIMESTAMP', 'TIMESTAMPTZ'].flatMap((type) =>
    CALENDAR_STEPS.map((text) => [text, `${type} '1967-12-01' + to_minutes(i * 307) FROM range(4000) t(i)`]),
  ),
])("%s has DuckDB's result for each of %s", async (text, inputs) => {
  const { types, rows } = await db.read(`SELECT x, ${text} FROM (SELECT ${inputs}) t(x)`);
  const run = evaluator(check(text, [{ name: 'x', type: types[0]!, nullable: false }]).expr!);
  expect(rows.filter(([x, expected]) => run({ x: x! }) !== expected).slice(0, 5)).toEqual([]);
});
