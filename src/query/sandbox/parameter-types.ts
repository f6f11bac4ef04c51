// Works out the types of a statement's parameters, for a client that asks before it has any values.
import type { DuckDBPreparedStatement } from '@duckdb/node-api';
import { tokensOf } from '../postgres/tokens.ts';
import type { Parameter, SqlStatement } from '../protocol.ts';
import { duckdbErrorOf } from './failures.ts';
import type { Session } from './session.ts';
import { folded } from './tree.ts';

type Declared = Parameter & { kind: 'declared' };

/** A value for each type that a parameter can be given. NULL would not do, since DuckDB forgets its type. Any other is text. */
const SAMPLES: [types: RegExp, text: string][] = [
  [/^(?:BOOLEAN|(?:TINY|SMALL|BIG|HUGE)INT|INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)|BLOB)$/, '0'],
  [/^(?:DATE|TIMESTAMP(?:TZ| WITH TIME ZONE)?)$/, '2000-01-01'],
  [/^(?:TIME|INTERVAL)$/, '01:00:00'],
  [/^UUID$/, '0'.repeat(32)],
];

function sampleOf(type: string): string | null {
  if (!type.endsWith('[]')) return SAMPLES.find(([types]) => types.test(type))?.[1] ?? null;
  const item = type.slice(0, -'[]'.length);
  return item === 'VARCHAR' || SAMPLES.some(([types]) => types.test(item)) ? '[]' : null;
}

/** The type that each parameter's place asks for, where that is known and can be given. */
function typesIn(statement: DuckDBPreparedStatement): Map<string, string | undefined> {
  const typeAt = (index: number): string | undefined => {
    try {
      const type = String(statement.parameterType(index));
      return sampleOf(type) === null ? undefined : type;
    } catch {
      // DuckDB's client throws for a parameter that could be of any type.
      return undefined;
    }
  };
  return new Map(
    Array.from({ length: statement.parameterCount }, (_, at) => [
      folded(statement.parameterName(at + 1)),
      typeAt(at + 1),
    ]),
  );
}

/** Turns `= ANY($1)` into `= ($1)` and `IN $1` into `IN ($1)`, since DuckDB infers the type of an item and not of a list. */
function withItemsForLists(sql: string): string {
  const tokens = tokensOf(sql);
  const isParameter = (at: number): boolean => /^\$\d+$/.test(tokens[at]?.text ?? '');
  const texts = tokens.map(({ text, word, end }, at) => {
    const gap = sql.slice(end, tokens[at + 1]?.start);
    if (/^(?:any|all|some)$/.test(word) && isParameter(at + 2) && tokens[at + 3]?.text === ')') return gap;
    const isAfterIn = isParameter(at) && tokens[at - 1]?.word === 'in' && tokens[at + 1]?.text !== '::';
    return (isAfterIn ? `(${text})` : text) + gap;
  });
  return texts.join('');
}

async function itemTypesIn(session: Session, sql: string): Promise<Map<string, string | undefined>> {
  try {
    return typesIn(await session.prepare(withItemsForLists(sql)));
  } catch (error) {
    // The statement itself has been prepared, so this is no mistake of the client's. Its lists are then of text.
    if (!duckdbErrorOf(error)) throw error;
    return new Map();
  }
}

/** Gives each parameter that has no type the one that its place in the query asks for, and gives all of them a value. */
export async function withInferredTypes(
  session: Session,
  { sql, parameters }: SqlStatement,
): Promise<Map<string, Declared>> {
  const own = typesIn(await session.prepare(sql));
  const hasList = [...parameters.values()].some(({ kind }) => kind === 'list');
  const items = hasList ? await itemTypesIn(session, sql) : own;
  const entries = [...own.keys()].map((name): [string, Declared] => {
    const given = parameters.get(name);
    const inferred = own.get(name) ?? items.get(name) ?? 'VARCHAR';
    const lacksList = given?.kind === 'list' && !inferred.endsWith('[]');
    const type = given?.kind === 'declared' ? given.type : lacksList ? `${inferred}[]` : inferred;
    return [name, { kind: 'declared', type, text: sampleOf(type) }];
  });
  return new Map(entries);
}
