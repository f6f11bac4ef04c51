// Evaluates the operands of a filter that are certain to be the same for every row.
import { quoteName, quoteText } from '../../base/duckdb-sql.ts';
import type { Value } from '../../model/values.ts';
import type { MatchedParameters, Parameter } from '../protocol.ts';
import { bindParameters } from '../sandbox/bind.ts';
import { givenValueOf } from '../sandbox/given-values.ts';
import type { Session } from '../sandbox/session.ts';
import { folded, parameterOf, type Expression } from '../sandbox/tree.ts';
import type { FilterColumn } from './filters.ts';

/** The lowest and highest value that an operand can stand for, as values of the column's type. */
export type OperandBounds = [least: Value, most: Value];

export interface PruningContext {
  session: Session;
  parameters: MatchedParameters;
  /** Whether a bare name, such as `current_date`, might be a column's. */
  mayBeColumn(name: string): boolean;
}

/** Functions whose result does not change within a transaction. */
const STABLE_FUNCTION =
  /^(now|today|current_date|get_current_timestamp|date_?trunc|date_add|time_bucket|timezone|strptime|epoch_ms|trunc|make_(date|timestamp|timestamptz)|to_(years|quarters|months|weeks|days|hours|minutes|seconds|milliseconds|microseconds|timestamp))$/;
/** The types that an operand may be cast to. None is finer than a microsecond. */
const CAST_TYPE =
  /^(date|datetime|timestamp|timestamptz|timestamp with time zone|interval|int|integer|bigint|double|varchar)$/;
const CLOCK_KEYWORDS = new Set(['current_date', 'current_timestamp']);
const MICROS_PER_DAY = 86_400_000_000;

export async function boundsOf(
  operand: Expression,
  { type, asDate }: FilterColumn,
  context: PruningContext,
): Promise<OperandBounds | undefined> {
  if (asDate) {
    const days = (await timeBounds(operand, 'date', context)) as [number, number] | undefined;
    const startOf = (day: number): bigint => BigInt(day) * BigInt(MICROS_PER_DAY);
    const bounds: [bigint, bigint] | undefined = days && [startOf(days[0]), startOf(days[1] + 1) - 1n];
    // The bounds are UTC's midnights, and the column is cast by those of the session's zone.
    return bounds && type.kind === 'timestamptz' ? widenedForZone(bounds, context) : bounds;
  }
  const given = givenValueOf(operand, context.parameters);
  switch (type.kind) {
    case 'string':
    case 'enum':
      return given?.kind === 'text' ? [given.text, given.text] : undefined;
    case 'int':
    case 'bigint':
      return given?.kind === 'integer' ? [BigInt(given.text), BigInt(given.text)] : undefined;
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return timeBounds(operand, type.kind, context);
    default:
      return undefined;
  }
}

/** No zone is more than a day from UTC, and no clocks have moved by more. */
function widenedForZone([least, most]: [bigint, bigint], { session }: PruningContext): OperandBounds {
  const margin = session.isInUtc ? 0n : BigInt(MICROS_PER_DAY);
  return [least - margin, most + margin];
}

/** Has DuckDB evaluate the operand, in the transaction in which the query will run, so that `now()` agrees. */
async function timeBounds(
  operand: Expression,
  kind: string,
  context: PruningContext,
): Promise<OperandBounds | undefined> {
  const parameters = new Map<string, Parameter>();
  const sql = constantSql(operand, context, parameters);
  if (sql === undefined) return undefined;
  // Text is read as the type of what it is compared with, which may drop its offset or its time of day.
  const types = kind === 'timestamptz' ? [kind] : [kind, 'timestamp', 'timestamptz'];
  const { session } = context;
  await session.stopClock();
  const statement = await session.prepare(
    `SELECT ${types.map((type) => `epoch_us(TRY_CAST(${sql} AS ${type}))`).join(', ')}`,
  );
  await bindParameters(session.connection, statement, parameters);
  const micros = (await statement.runAndReadAll()).getRows()[0]!;
  if (!micros.every((value) => typeof value === 'bigint')) return undefined;
  micros.sort((a, b) => Number(a - b));
  const least = micros[0]!;
  const most = micros.at(-1)!;
  if (kind === 'timestamptz') return [least, most];
  // Beside an instant, local times lose their order where the zone's clocks skip or go back.
  if (kind === 'timestamp') return widenedForZone([least, most], context);
  return [Math.floor(Number(least) / MICROS_PER_DAY), Math.ceil(Number(most) / MICROS_PER_DAY)];
}

/** Writes the operand as SQL, or returns undefined if it may not be constant. Adds its parameters to `used`. */
function constantSql(
  node: Expression,
  context: PruningContext,
  used: Map<string, Parameter>,
): string | undefined {
  switch (node.class) {
    case 'CONSTANT': {
      const { kind, text = '' } = node.literal!;
      if (kind === 'STRING') return quoteText(text);
      return /^-?[\d.]+$/.test(text) ? `(${text})` : undefined;
    }
    case 'PARAMETER': {
      const name = `p${used.size}`;
      used.set(name, parameterOf(node, context.parameters)!);
      return `$${name}`;
    }
    case 'COLUMN_REF': {
      const name = folded(node.column_names!.join('.'));
      return CLOCK_KEYWORDS.has(name) && !context.mayBeColumn(name) ? name : undefined;
    }
    case 'CAST': {
      const { type_name: name = '', children } = node.type_expr ?? {};
      const inner =
        CAST_TYPE.test(folded(name)) && !children?.length && constantSql(node.child!, context, used);
      return inner ? `${node.try_cast ? 'TRY_CAST' : 'CAST'}(${inner} AS ${name})` : undefined;
    }
    case 'FUNCTION': {
      // The whole path is matched, because `a.f(b)` means `f(a, b)` and `a` may be a column.
      const name = folded(node.qualified_name?.path?.join('.') ?? '');
      const given = node.arguments ?? [];
      const args = given.map((each) => (each.name ? undefined : constantSql(each.expression, context, used)));
      if (args.includes(undefined)) return undefined;
      if (/^[-+*]$/.test(name) && args.length === 2) return `(${args.join(` ${name} `)})`;
      return STABLE_FUNCTION.test(name) ? `${quoteName(name)}(${args.join(', ')})` : undefined;
    }
    default:
      return undefined;
  }
}
