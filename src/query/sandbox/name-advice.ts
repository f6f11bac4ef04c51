// Better advice than DuckDB's for a name that it cannot find, from what the tables know of symbols and blocks.
import { quoteText } from '../../base/duckdb-sql.ts';
import { spellingHelp } from '../../base/nearest-name.ts';
import type { Field } from '../../model/types.ts';
import { positionIn, type QueryFailure } from '../errors.ts';
import { folded } from './tree.ts';

const membersOf = ({ type }: Field): Field[] => (type.kind === 'struct' ? type.fields : []);

export function withNameAdvice(failure: QueryFailure, sql: string, columns: readonly Field[]): QueryFailure {
  const [, column, member] =
    /^(?:Referenced column "(.+)" not found|Could not find key "(.+)" in struct)/.exec(failure.message) ?? [];
  if (member !== undefined) {
    const written = [...sql.matchAll(/(?<=\."?)[\p{L}\p{N}_]+/gu)].find(
      ([name]) => folded(name) === folded(member),
    );
    const position =
      written && positionIn(sql, Buffer.byteLength(sql.slice(0, written.index)), Buffer.byteLength(member));
    const nearest = spellingHelp(member, failure.help?.match(/(?<=")[^",]+(?=")/g) ?? []);
    return { ...failure, position: failure.position ?? position, help: nearest ?? failure.help };
  }
  if (column === undefined) return failure;
  const isWanted = (name: string): boolean => folded(name) === folded(column);
  const paths = columns.flatMap((block) =>
    membersOf(block).flatMap(({ name }) => (isWanted(name) ? [`${block.name}.${name}`] : [])),
  );
  if (paths.length > 0)
    return { ...failure, help: `it is inside another column: write ${paths.slice(0, 3).join(' or ')}` };
  const symbol = columns.flatMap(({ type }) => (type.kind === 'enum' ? type.symbols : [])).find(isWanted);
  return symbol === undefined
    ? failure
    : { ...failure, help: `a symbol is text in SQL: write ${quoteText(symbol)}` };
}
