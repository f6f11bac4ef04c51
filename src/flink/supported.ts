// Which part of a plan the Flink job runs, and what in that part it cannot run as the Node runtime does.
import type { Diagnostic } from '../model/diagnostic.ts';
import { childrenOf, type Expr } from '../model/expr.ts';
import type { FlinkInputs } from '../model/java.ts';
import type { Plan } from '../model/plan.ts';
import { everyExpressionOf } from '../model/rules.ts';
import type { Span } from '../model/span.ts';
import type { SqlType } from '../model/types.ts';

/** The values of FORMAT that TableDecoder.java reads. */
const FORMATS: readonly string[] = ['json', 'avro', 'protobuf'];

const RUN_WITHOUT_FLINK = 'run this table with `eventfold run`';

/** Keeps only the sources that have a topic and either a table or an archive, and the tables that read them. */
export function kafkaPart(plan: Plan): Plan {
  const names = plan.sources.filter(({ topics }) => topics).map(({ name }) => name);
  const tables = plan.tables
    .map((table) => ({
      ...table,
      sources: table.sources.filter((source) => names.includes(source)),
      mappings: table.mappings.filter(({ source }) => names.includes(source)),
    }))
    .filter(({ sources }) => sources.length > 0);
  const sources = plan.sources.filter(
    ({ name, topics, archive }) =>
      topics && (archive ?? tables.some((table) => table.sources.includes(name))),
  );
  return { sources, tables, tests: [] };
}

function unsupported(at: Span, message: string, help: string | undefined): Diagnostic {
  return { ...at, code: 'flink-unsupported', severity: 'error', message, help };
}

function holdsTime(type: SqlType): boolean {
  if (type.kind === 'struct') return type.fields.some((field) => holdsTime(field.type));
  if (type.kind === 'map') return holdsTime(type.key) || holdsTime(type.value);
  return type.kind === 'list' ? holdsTime(type.element) : type.kind === 'time';
}

function inCall(call: Expr & { op: 'call' }, inputs: FlinkInputs): Diagnostic[] {
  const { code, refusal } = inputs.functionOf(call);
  const help = `do without it, or ${RUN_WITHOUT_FLINK}`;
  if (!code) return [unsupported(call.at, `the Flink job has no ${call.name}`, help)];
  return refusal ? [unsupported((refusal.arg ?? call).at, refusal.message, refusal.help)] : [];
}

function inExpression(expr: Expr, inputs: FlinkInputs): Diagnostic[] {
  const own = expr.op === 'call' ? inCall(expr, inputs) : [];
  return [...own, ...childrenOf(expr).flatMap((child) => inExpression(child, inputs))];
}

/** An error for each format, column and call that the job lacks, or in which it would give other rows. */
export function unsupportedOnFlink({ sources, tables }: Plan, inputs: FlinkInputs): Diagnostic[] {
  const columns = tables.flatMap((table) => table.columns).filter(({ type }) => holdsTime(type));
  const rules = tables.flatMap(({ mappings }) => mappings.flatMap((mapping) => mapping.rules));
  const found = [
    ...sources
      .filter(({ format }) => format !== undefined && !FORMATS.includes(format))
      .map(({ format, at }) =>
        unsupported(at, `the Flink job does not read FORMAT ${format!.toUpperCase()}`, RUN_WITHOUT_FLINK),
      ),
    ...tables
      .filter(({ unique }) => unique)
      .map(({ name, at }) =>
        unsupported(
          at,
          `the Flink job has no UNIQUE, so it would store duplicates in ${name}`,
          `remove UNIQUE, or ${RUN_WITHOUT_FLINK}`,
        ),
      ),
    ...tables
      .filter(({ publishTo }) => publishTo !== undefined)
      .map(({ at }) =>
        unsupported(at, 'the Flink job has no PUBLISH TO', `remove it, or ${RUN_WITHOUT_FLINK}`),
      ),
    ...columns.map(({ name, at }) =>
      unsupported(
        at,
        `Flink stores a TIME in milliseconds, so column ${name} would lose its microseconds`,
        'store it as a STRING, with CAST(… AS STRING), or as part of a TIMESTAMP',
      ),
    ),
    ...[
      ...sources.flatMap(({ typeBy }) => (typeBy.kind === 'expr' ? [typeBy.expr] : [])),
      ...rules.flatMap(everyExpressionOf),
    ].flatMap((expr) => inExpression(expr, inputs)),
  ];
  // A rule for several event types occurs once for each, but is reported once.
  return [...new Map(found.map((each) => [JSON.stringify(each), each])).values()];
}
