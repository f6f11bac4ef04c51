// Runs the TEST statements of a plan.
import { stringify } from 'lossless-json';
import { getOrCompute } from '../../base/collections.ts';
import { type TestCode, diagnosticOf } from '../../compiler/diagnostics/catalogue.ts';
import { JsonDocument, type JsonObject } from '../../decode/json/document.ts';
import { eventReader } from '../../decode/json/event-reader.ts';
import { valueReader } from '../../decode/json/reader.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { type Plan, type Source, type Test, ENVELOPE } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import type { Span } from '../../model/span.ts';
import { zeroOf } from '../../model/sql-types.ts';
import type { Field, SqlType } from '../../model/types.ts';
import { preparedSourceOf, messageAdapter } from '../../runtime/pipeline/message-adapter.ts';
import { unmetExpectations } from './expectations.ts';

export interface TestResult {
  test: Test;
  /** Empty if the test passed. */
  failures: Diagnostic[];
}

/** What a test runs against: its source as the step reads it, and the adapter for its table. */
interface Subject {
  source: Source;
  adapt: ReturnType<typeof messageAdapter>;
}

/** Takes each TEST's message through the same step as `run` does. */
export function runTests(plan: Plan): TestResult[] {
  const subjects = new Map<string, Subject>();
  return plan.tests.map((test) => {
    const key = JSON.stringify([test.source, test.table, test.type === undefined]);
    const subject = getOrCompute(subjects, key, () => subjectOf(test, plan));
    return { test, failures: failuresOf(test, subject) };
  });
}

function subjectOf(test: Test, plan: Plan): Subject {
  const declared = plan.sources.find(({ name }) => name === test.source)!;
  const source = test.type === undefined ? declared : lenientSource(declared);
  const tables = plan.tables.filter(({ name }) => name === test.table);
  return {
    source: preparedSourceOf(source, tables).source,
    adapt: messageAdapter({ sources: [source], tables, tests: [] }),
  };
}

function failuresOf(test: Test, { source, adapt }: Subject): Diagnostic[] {
  const failure = (code: TestCode, at: Span, message: string, help?: string): Diagnostic =>
    diagnosticOf(code, at, `${test.title}: ${message}`, help);
  const mistake = test.type === undefined ? undefined : mistakeInGiven(test, source);
  if (mistake !== undefined) {
    const help = 'mend the value or, to see what becomes of a bad message, write GIVEN MESSAGE';
    return [failure('invalid-given', test.at, `this is not a valid ${test.type}: ${mistake}`, help)];
  }
  const { type, key, headers } = test;
  const value = type !== undefined && source.payload ? withEnvelope(test, source) : test.body;
  // Kafka stamps every message, and a mapping may rely on that. A file has no time.
  const timestamp = source.topics && new Date(0);
  const [outcome] = adapt({ value, type, key, headers, timestamp });
  return unmetExpectations(test.expect, outcome!).map(({ at, message }) =>
    failure('test-failed', at, message),
  );
}

// After `GIVEN Type`, a test writes only the fields that matter. Each of the others gets a default.

/**
 * The source with a default for every field of its events. A test is in plain JSON, unless the source declares an
 * encoding.
 */
export function lenientSource(source: Source): Source {
  return {
    ...source,
    types: source.types.map((type) => ({
      ...type,
      fields: type.fields.map(lenientField),
      ...(type.encoding && { encoding: { declared: 'plain', ...type.encoding } }),
    })),
  };
}

/**
 * Says what is wrong with the event or key of a `GIVEN Type`. Unlike a run, this also checks the fields that no
 * mapping reads, so that a test cannot rest on an event that no producer could send.
 */
function mistakeInGiven(test: Test, lenient: Source): string | undefined {
  const type = lenient.types.find(({ name }) => name === test.type)!;
  const keyType = lenient.key ?? { kind: 'string' };
  try {
    new JsonDocument(test.body).read(eventReader(type.fields, type));
    new JsonDocument(test.key ?? 'null').read(valueReader(keyType, true, '$key'));
    return undefined;
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return error.message;
  }
}

/** An envelope's fields are given beside the event's own, and a rule may read them through `$envelope` too. */
function withEnvelope({ body, type }: Test, { types }: Source): string {
  const { envelopeFields } = types.find(({ name }) => name === type)!;
  const given = new JsonDocument(body).withEveryDigit() as JsonObject;
  const envelope = Object.entries(given).filter(([name]) => envelopeFields.includes(name));
  return stringify({ [ENVELOPE]: Object.fromEntries(envelope), ...given })!;
}

function lenientField(field: Field): Field {
  const type = lenientType(field.type);
  if (field.default !== undefined) return { ...field, type };
  return { ...field, type, default: field.nullable ? null : zeroOf(type) };
}

function lenientType(type: SqlType): SqlType {
  if (type.kind === 'struct') return { ...type, fields: type.fields.map(lenientField) };
  if (type.kind === 'list') return { ...type, element: lenientType(type.element) };
  return type.kind === 'map' ? { ...type, value: lenientType(type.value) } : type;
}
