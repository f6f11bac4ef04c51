// Gives each parameter a DuckDB type, and binds it to a prepared statement.
import * as api from '@duckdb/node-api';
import type { DuckDBConnection, DuckDBPreparedStatement, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import { isSafeNumber } from 'lossless-json';
import { parseTimestampTz, timestampTzText } from '../../compiler/functions/support/time-text.ts';
import { abbreviationProblem } from '../../compiler/functions/support/zone-abbreviations.ts';
import { quoteText } from '../../base/duckdb-sql.ts';
import { spellingHelp } from '../../base/nearest-name.ts';
import { TIME_EXAMPLES } from '../../base/wording.ts';
import { invalidParameter } from '../parameters.ts';
import type { MatchedParameters, Parameter } from '../protocol.ts';
import { folded } from './tree.ts';

type TypedValue = [value: DuckDBValue, type: DuckDBType];

const MAX_DECIMAL_DIGITS = 38;

const INTEGER_TYPES = [
  [32, api.INTEGER],
  [64, api.BIGINT],
  [128, api.HUGEINT],
] as const;

/** Checks that the given parameters are those that the SQL uses, and returns them by case-folded name. */
export function matchParameters(wanted: string[], given: Map<string, Parameter>): Map<string, Parameter> {
  const byName = new Map([...given].map(([name, parameter]) => [folded(name), parameter]));
  if (byName.size < given.size) throw invalidParameter('two parameters differ in letter case alone');
  const used = new Set(wanted.map(folded));
  // DuckDB's client cannot bind a statement whose numbers have a gap.
  const afterGap = wanted.find(
    (name) => /^\d+$/.test(name) && Number(name) > 1 && !used.has(String(Number(name) - 1)),
  );
  if (afterGap !== undefined)
    throw invalidParameter(
      `the query has $${afterGap} but no $${Number(afterGap) - 1}`,
      'number the parameters from $1, and leave none out',
    );
  // A saved query may declare more than it uses.
  const unused = [...given].find(([name, { kind }]) => !used.has(folded(name)) && kind !== 'declared')?.[0];
  if (unused !== undefined) {
    const nearest = /^\d+$/.test(unused) ? undefined : spellingHelp(unused, wanted);
    const known = wanted.length > 0 ? `it has $${wanted.toSorted().join(', $')}` : undefined;
    throw invalidParameter(`the query has no parameter $${unused}`, nearest ?? known);
  }
  const missing = wanted.filter((name) => !byName.has(folded(name))).sort();
  if (missing.length > 0) throw invalidParameter(`no value was given for $${missing.join(', $')}`);
  return byName;
}

export async function bindParameters(
  connection: DuckDBConnection,
  statement: DuckDBPreparedStatement,
  parameters: MatchedParameters,
): Promise<void> {
  for (let index = 1; index <= statement.parameterCount; index++) {
    const name = statement.parameterName(index);
    statement.bindValue(index, ...(await typedValue(connection, name, parameters.get(folded(name))!)));
  }
}

async function typedValue(
  connection: DuckDBConnection,
  name: string,
  parameter: Parameter,
): Promise<TypedValue> {
  switch (parameter.kind) {
    case 'value': {
      const { value } = parameter;
      if (value instanceof Uint8Array) return [api.blobValue(value), api.BLOB];
      return [value, value === null ? api.SQLNULL : typeof value === 'string' ? api.VARCHAR : api.BOOLEAN];
    }
    case 'number':
      return typedNumbersOf(name, [parameter.text])[0]!;
    case 'declared':
      return castToDeclaredType(
        connection,
        parameter.label ?? name.replace(/^\d/, '$$$&'),
        parameter.type,
        parameter.text,
      );
    case 'list': {
      // Numbers are typed together, so that all get the widest one's type.
      const texts = parameter.items.flatMap((item) => (item.kind === 'number' ? [item.text] : []));
      const typedNumbers = typedNumbersOf(name, texts).reverse();
      const items: TypedValue[] = [];
      for (const item of parameter.items) {
        items.push(item.kind === 'number' ? typedNumbers.pop()! : await typedValue(connection, name, item));
      }
      const types = items.filter(([value]) => value !== null).map(([, type]) => type);
      if (types.some((type) => type.typeId !== types[0]!.typeId)) {
        throw invalidParameter(`the items of $${name} are not all of one type`);
      }
      return [api.listValue(items.map(([value]) => value)), api.LIST(types[0] ?? api.SQLNULL)];
    }
  }
}

/** Converts numbers to the narrowest type that holds them all with no digit lost. */
function typedNumbersOf(name: string, texts: string[]): TypedValue[] {
  if (texts.every((text) => /^-?\d{1,39}$/.test(text))) {
    const integers = texts.map(BigInt);
    const [bits, type] =
      INTEGER_TYPES.find(([bits]) => integers.every((n) => BigInt.asIntN(bits, n) === n)) ?? [];
    if (type) return integers.map((integer) => [bits === 32 ? Number(integer) : integer, type]);
  }
  if (texts.every((text) => /^(NaN|-?Infinity)$/.test(text) || isSafeNumber(text))) {
    return texts.map((text) => [Number(text), api.DOUBLE]);
  }
  const parts = texts.map((text) => /^(-?\d{1,38})(?:\.(\d{1,38}))?$/.exec(text));
  if (parts.every((part) => part !== null)) {
    const scale = parts.reduce((most, [, , fraction = '']) => Math.max(most, fraction.length), 0);
    const unscaled = parts.map(([, whole, fraction = '']) => BigInt(whole + fraction.padEnd(scale, '0')));
    const bound = 10n ** BigInt(MAX_DECIMAL_DIGITS);
    if (unscaled.every((value) => -bound < value && value < bound)) {
      const type = api.DECIMAL(MAX_DECIMAL_DIGITS, scale);
      return unscaled.map((value) => [api.decimalValue(value, MAX_DECIMAL_DIGITS, scale), type]);
    }
  }
  throw invalidParameter(`no SQL number holds $${name} exactly`, 'pass it as a string, and CAST it');
}

async function castToDeclaredType(
  connection: DuckDBConnection,
  name: string,
  type: string,
  text: string | null,
): Promise<TypedValue> {
  if (type === 'VARCHAR') return [text, api.VARCHAR];
  if (type === 'INTEGER' && /^-?\d{1,9}$/.test(text ?? '')) return [Number(text), api.INTEGER];
  // A list may have thousands of these, and asking DuckDB takes a query for each.
  if (type === 'SMALLINT' && /^-?\d{1,4}$/.test(text ?? '')) return [Number(text), api.SMALLINT];
  if (type === 'BIGINT' && /^-?\d{1,18}$/.test(text ?? '')) return [BigInt(text!), api.BIGINT];
  const source = needsUtc(text, type)
    ? "timezone('UTC', TRY_CAST($1::VARCHAR AS TIMESTAMPTZ))"
    : '$1::VARCHAR';
  const given = text !== null && type.startsWith('TIMESTAMP') ? withoutAbbreviation(name, text) : text;
  const result = await connection.runAndReadAll(`SELECT TRY_CAST(${source} AS ${type})`, [given]);
  const value = result.value(0, 0);
  if (text !== null && (value === null || wouldRound(text, type))) {
    throw invalidParameter(
      `${name} must be of type ${type}, which ${quoteText(text)} is not`,
      /T\S+ \d/.test(text)
        ? 'in a URL, write + as %2B'
        : TIME_EXAMPLES[type] && `write it like ${TIME_EXAMPLES[type]}`,
    );
  }
  return [value, result.columnType(0)];
}

/** Whether this is a TIMESTAMP with a zone after its clock, such as +02:00, which a direct cast would drop. */
export function needsUtc(text: string | null, type: string): boolean {
  return type === 'TIMESTAMP' && /:[\d.]+\s*[a-z+-]/i.test(text ?? '');
}

/** DuckDB would guess what a time zone's abbreviation means, so it is read as a mapping reads it. */
export function withoutAbbreviation(name: string, text: string): string {
  const problem = abbreviationProblem(text);
  if (problem)
    throw invalidParameter(`in ${name}, ${problem}`, 'give the offset that is meant, such as +01:00');
  const instant = / [a-z]{3,4}\s*$/i.test(text) ? parseTimestampTz(text) : null;
  return instant === null ? text : timestampTzText(instant);
}

/** DuckDB casts '1.5' to the integer 2. */
export function wouldRound(text: string, type: string): boolean {
  const scale = /^(?:INTEGER|BIGINT|DECIMAL\(\d+,(\d+)\))$/.exec(type);
  return scale !== null && !new RegExp(`^[+-]?\\d*(\\.\\d{0,${scale[1] ?? 0}}0*)?$`).test(text.trim());
}
