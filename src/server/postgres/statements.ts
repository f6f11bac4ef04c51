// Splits a client's text into statements, and tells the queries from the commands that the connection itself answers.
import { readsCatalog } from '../../query/postgres/catalog-sql.ts';
import { withTimeLiterals } from '../../query/postgres/time-literals.ts';
import { tokensOf, type SqlToken } from '../../query/postgres/tokens.ts';
import { unsupported } from './errors.ts';

const MAX_PARAMETERS = 65_535;

export interface Query {
  kind: 'query';
  sql: string;
  /** The client's text, and where in it `sql` starts. */
  text: string;
  start: number;
  readsCatalog: boolean;
}

export type Command =
  | Query
  | { kind: 'empty' }
  | { kind: 'begin'; isolation: string | undefined }
  | { kind: 'end'; tag: 'COMMIT' | 'ROLLBACK' }
  | { kind: 'savepoint'; tag: 'SAVEPOINT' | 'RELEASE' | 'ROLLBACK' }
  /** RESET ALL has no name. */
  | {
      kind: 'set';
      tag: 'SET' | 'RESET';
      name: string | undefined;
      value: string | undefined;
      isLocal?: boolean;
    }
  | { kind: 'show'; name: string }
  | { kind: 'declare'; name: string; query: Query; isHeld: boolean; isBinary: boolean }
  | { kind: 'fetch'; tag: 'FETCH' | 'MOVE'; name: string; count: number }
  /** With no name, these are of all. */
  | { kind: 'close' | 'deallocate'; name: string | undefined }
  | { kind: 'discard' }
  /** This lets go of what no connection here can have, such as plans or channels. */
  | { kind: 'nothing'; tag: 'DISCARD' | 'UNLISTEN' };

export interface Statement {
  command: Command;
  /** The numbers of the parameters that it uses. */
  parameters: number[];
  /** Those of them that stand where only a list can. */
  lists: number[];
}

const valueOf = ({ text, word }: SqlToken): string =>
  word || text.replace(/^e?'|'$/gi, '').replaceAll("''", "'");

function isolationIn(words: string[]): string | undefined {
  return /isolation level (serializable|\w+ \w+)/.exec(words.join(' '))?.[1];
}

function settingOf(tokens: SqlToken[]): Command {
  const own = tokens.slice(['session', 'local'].includes(tokens[1]?.word ?? '') ? 2 : 1);
  const words = own.map(({ word }) => word);
  if (words.includes('transaction'))
    return { kind: 'set', tag: 'SET', name: 'transaction_isolation', value: isolationIn(words) };
  const isZone = words[0] === 'time' && words[1] === 'zone';
  const sign = isZone ? 1 : words.findIndex((word) => word === '=' || word === 'to');
  if (sign < 1) throw unsupported('only SET name = value is understood');
  const value = own
    .slice(sign + 1)
    .map(valueOf)
    .join('');
  return {
    kind: 'set',
    tag: 'SET',
    name: isZone ? 'timezone' : words.slice(0, sign).join('').toLowerCase(),
    value: value === 'default' || (isZone && value === 'local') ? undefined : value,
    isLocal: tokens[1]?.word === 'local',
  };
}

function fetchOf([verb, ...words]: string[]): Command {
  const how = words
    .slice(0, -1)
    .filter((word) => word !== 'from' && word !== 'in')
    .join(' ');
  const [found, count = '1'] = /^(?:next|(?:forward ?)?(\d+|all)?)$/.exec(how) ?? [];
  if (found === undefined || count === '0')
    throw unsupported('a cursor only moves forward', 'write FETCH FORWARD 100 FROM name');
  return {
    kind: 'fetch',
    tag: verb === 'move' ? 'MOVE' : 'FETCH',
    name: words.at(-1) ?? '',
    count: count === 'all' ? Infinity : Number(count),
  };
}

function commandOf(text: string, tokens: SqlToken[], hasSetting: (name: string) => boolean): Command {
  const queryOf = (own: SqlToken[]): Query => {
    const start = own[0]?.start ?? text.length;
    return {
      kind: 'query',
      sql: withTimeLiterals(text.slice(start, own.at(-1)?.end)),
      text,
      start,
      readsCatalog: readsCatalog(own),
    };
  };
  const words = tokens.map(({ word }) => word);
  const named = (name: string | undefined): string | undefined => (name === 'all' ? undefined : name);
  switch (words[0]) {
    case 'begin':
    case 'start':
      return { kind: 'begin', isolation: isolationIn(words) };
    case 'commit':
    case 'end':
      return { kind: 'end', tag: 'COMMIT' };
    case 'rollback':
    case 'abort':
      return { kind: words.includes('to') ? 'savepoint' : 'end', tag: 'ROLLBACK' };
    case 'savepoint':
    case 'release':
      return { kind: 'savepoint', tag: words[0] === 'release' ? 'RELEASE' : 'SAVEPOINT' };
    case 'set':
      return settingOf(tokens);
    case 'reset':
      return {
        kind: 'set',
        tag: 'RESET',
        name: named(words.slice(1).join('').toLowerCase()),
        value: undefined,
      };
    case 'show': {
      const name =
        words[1] === 'transaction' ? 'transaction_isolation' : words.slice(1).join('').toLowerCase();
      // DuckDB has SHOW TABLES, and SHOW for a table's columns.
      return hasSetting(name) ? { kind: 'show', name } : queryOf(tokens);
    }
    case 'declare': {
      const options = words.slice(2, Math.max(words.indexOf('for'), 2));
      const has = (word: string): boolean => options.includes(word);
      if (!has('cursor') || (has('scroll') && !has('no')))
        throw unsupported('a cursor only moves forward', 'write DECLARE name CURSOR FOR query');
      return {
        kind: 'declare',
        name: words[1]!,
        query: queryOf(tokens.slice(options.length + 3)),
        isHeld: has('with'),
        isBinary: has('binary'),
      };
    }
    case 'fetch':
    case 'move':
      return fetchOf(words);
    case 'close':
    case 'deallocate':
      return { kind: words[0], name: named(words.at(-1)) };
    case 'discard':
      return words[1] === 'all' ? { kind: 'discard' } : { kind: 'nothing', tag: 'DISCARD' };
    case 'unlisten':
      return { kind: 'nothing', tag: 'UNLISTEN' };
    default:
      return queryOf(tokens);
  }
}

/** A text with no statement gives one that is empty. */
export function statementsOf(text: string, hasSetting: (name: string) => boolean): Statement[] {
  const groups: SqlToken[][] = [[]];
  for (const token of tokensOf(text)) {
    if (token.text === ';') groups.push([]);
    else groups.at(-1)!.push(token);
  }
  const statements = groups
    .filter((tokens) => tokens.length > 0)
    .map((tokens) => {
      const numbers = tokens.flatMap((token) =>
        /^\$\d+$/.test(token.text) ? Number(token.text.slice(1)) : [],
      );
      // In position(a IN b), IN comes before a text.
      const hasPosition = tokens.some(({ word }) => word === 'position');
      const lists = tokens.flatMap(({ text: own }, at) => {
        const before = tokens
          .slice(Math.max(at - 2, 0), at)
          .map(({ word }) => word)
          .join(' ');
        const isList =
          /^(?:any|all|some|unnest) \($/.test(before) || (before.endsWith(' in') && !hasPosition);
        return isList && /^\$\d+$/.test(own) ? Number(own.slice(1)) : [];
      });
      return {
        lists,
        command: commandOf(text, tokens, hasSetting),
        parameters: [...new Set(numbers)].filter((number) => number <= MAX_PARAMETERS),
      };
    });
  return statements.length > 0 ? statements : [{ command: { kind: 'empty' }, parameters: [], lists: [] }];
}
