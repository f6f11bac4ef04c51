// What can come next in SOURCE, EVENT and TABLE.
import type { IToken } from 'chevrotain';
import * as T from '../../../../grammar/tokens.ts';
import { kindNamed } from '../../../compiler/check/expr/resolve-type.ts';
import { spanOf } from '../../../compiler/syntax/cst.ts';
import { BINARY_KEYS, COMPATIBILITY_LEVELS } from '../../../model/plan.ts';
import { metaEntities, SQL_TYPES } from './built-ins.ts';
import { nameOf, openerOf, pathBefore, type Cursor } from './cursor.ts';
import { keywords, type Entity, type StatementContext } from './entity.ts';
import { endsOperand, resolvePath, inExpression, membersOf, symbolsOf } from './in-expression.ts';
import { eventEntities, typesOf } from './in-rule.ts';
import { fieldEntities, sourceEntity, columnEntities, tableEntity } from './plan-entities.ts';

const { K, is } = T;
const SOURCE_CLAUSES =
  'TOPIC, TOPIC MATCHING, SCHEMAS, START, FORMAT, TYPE BY, TYPE BY UNION, PAYLOAD, KEY, ARCHIVE';
const TABLE_CLAUSES =
  'PARTITION BY, CLUSTER BY, UNIQUE, RETAIN, DROPPED, PUBLISH TO, SOURCE, RECORD, COMPATIBILITY, OWNER, COMMENT';
/** The strictest comes first, since it is the default. */
const LEVELS = COMPATIBILITY_LEVELS.toReversed().join(', ');

const fieldsOf = (context: StatementContext): Entity[] => fieldEntities(context.project, typesOf(context));

export function inSource({ before }: Cursor, context: StatementContext): Entity[] {
  const last = before.at(-1);
  if (before.length === 1) return [];
  const by = before.findLastIndex((token, at) => is(token, K.BY) && is(before[at - 1], K.TYPE));
  const tokens = before.slice(by + 1);
  const ends = (token: IToken, at: number): boolean =>
    is(token, K.TOPIC, K.START, K.SCHEMAS, K.FORMAT, K.PAYLOAD, K.KEY, K.ARCHIVE) &&
    endsOperand(tokens[at - 1]);
  if (by >= 0 && !tokens.some(ends) && !is(tokens[0], K.UNION)) {
    const scope = [...fieldsOf(context), ...metaEntities(context.sources[0])];
    return [
      ...inExpression({ tokens, scope, then: SOURCE_CLAUSES }),
      ...(tokens.length > 0 ? [] : keywords('UNION')),
    ];
  }
  if (before.length === 2) return keywords(SOURCE_CLAUSES);
  if (is(last, T.NumberLiteral) && is(before.at(-2), K.ARCHIVE)) return keywords('DAYS');
  if (is(last, K.START)) return keywords('EARLIEST, LATEST');
  if (is(last, K.FORMAT)) return keywords('JSON, AVRO, AVRO JSON, PROTOBUF, CSV');
  if (is(last, K.PAYLOAD) && !is(before.at(-2), K.PAYLOAD, T.Dot)) return keywords('$message');
  if (is(last, K.TYPE)) return keywords('BY');
  if (is(last, K.TOPIC)) return keywords('MATCHING');
  if (is(last, K.KEY)) return SQL_TYPES;
  const keyType = is(before.at(-2), K.KEY) ? last!.image : '';
  if (is(last, K.PRECISION) || BINARY_KEYS[kindNamed(keyType) ?? 'null'])
    return keywords(`BINARY, ${SOURCE_CLAUSES}`);
  return is(last, K.SCHEMAS, K.MATCHING, K.UNION, T.Comma) ? [] : keywords(SOURCE_CLAUSES);
}

/** The tokens so far of the statement, of its unfinished column, and of each unfinished member inside that. */
function openMembers(tokens: IToken[]): IToken[][] {
  const members: IToken[][] = [[]];
  for (const token of tokens) {
    if (is(token, T.RightParen, T.Greater) && members.length > 1) members.pop();
    if (is(token, T.Comma) && members.length > 1) members.at(-1)!.length = 0;
    else members.at(-1)!.push(token);
    if (is(token, T.LeftParen, T.Less)) members.push([]);
  }
  return members;
}

/** Reads a table's columns from its tokens, since a table that is being typed is not in the plan. */
function writtenColumns(statement: IToken[], { file, project, table }: StatementContext): Entity[] {
  const known = table ? columnEntities(project, table) : [];
  const entity = (kind: Entity['kind'], token: IToken): Entity => ({
    kind,
    name: nameOf(token),
    spelling: token.image,
    locate: () => [spanOf(file, token)],
  });
  let depth = 0;
  return statement.flatMap((token, at) => {
    depth += Number(is(token, T.LeftParen, T.Less)) - Number(is(token, T.RightParen, T.Greater));
    const isColumn = depth === 1 && is(token, T.Name) && (at === 3 || is(statement[at - 1], T.Comma));
    if (!isColumn) return [];
    const column = { ...resolvePath(known, [nameOf(token)]), ...entity('column', token) };
    if (!is(statement[at + 1], K.DISCRIMINATOR)) return [column];
    const end = statement.findIndex((each, index) => index > at && is(each, T.RightParen));
    const symbols = statement.slice(at + 2, end).filter((each) => is(each, T.Name));
    const members = (): Entity[] =>
      symbols.map((each) => ({
        ...resolvePath(symbolsOf(column), [nameOf(each)]),
        ...entity('symbol', each),
      }));
    return [
      { ...column, detail: 'DISCRIMINATOR', type: { kind: 'enum', symbols: symbols.map(nameOf) }, members },
    ];
  });
}

/** `declared` are the columns or fields that the statement has, and `proposed` those that it might be given. */
function inColumns(members: IToken[][], isTable: boolean, declared: Entity[], proposed: Entity[]): Entity[] {
  const member = members.at(-1)!;
  const parent = members.at(-2)!;
  const last = member.at(-1);
  const opens = parent.at(-2);
  const symbolsAfter = (name: IToken | undefined): Entity[] =>
    name ? symbolsOf(resolvePath(declared, [nameOf(name)])) : [];
  if (is(opens, K.IN)) return symbolsAfter(parent.at(-3));
  if (is(parent.at(-1), T.LeftParen) && members.length > 2 && !is(opens, K.STRUCT))
    return is(opens, K.MAP) && !last ? SQL_TYPES : [];
  if (!last) {
    const path = members.slice(1, -1).flatMap(([name]) => (name ? [nameOf(name)] : []));
    const own = path.length > 0 ? membersOf(resolvePath(declared, path)) : declared;
    return [
      ...own.map((each) => ({ ...each, spelling: '' })),
      ...proposed.filter(({ name }) => !resolvePath(own, [name])),
    ];
  }
  if (member.length === 1)
    return [...SQL_TYPES, ...(isTable && members.length === 2 ? keywords('DISCRIMINATOR') : [])];
  if (is(last, K.WHEN, K.AND)) return declared.filter(({ detail }) => detail === 'DISCRIMINATOR');
  if (is(last, T.Equal)) return symbolsAfter(member.at(-2));
  if (is(last, T.Greater)) return keywords('WHEN');
  if (is(last, K.NOT)) return keywords('NULL');
  if (is(last, K.WAS, K.COMMENT)) return [];
  return keywords(
    is(member[1], T.Less) ? 'AND, IN, WAS, COMMENT' : isTable ? 'NOT NULL, WAS, COMMENT' : 'NOT NULL',
  );
}

export function inEvent({ before, statement }: Cursor, context: StatementContext): Entity[] {
  if (before.length === 1) return eventEntities(context);
  const members = openMembers(before);
  if (members.length === 1) return before.length === 2 ? keywords('AS') : [];
  const own = typesOf(context).filter(({ type }) => type.name === nameOf(statement[1]!));
  return inColumns(members, false, fieldEntities(context.project, own), []);
}

export function inTable({ before, statement }: Cursor, context: StatementContext): Entity[] {
  if (before.length <= 2)
    return before.length === 1 && context.table ? [{ ...tableEntity(context.table), spelling: '' }] : [];
  const columns = writtenColumns(statement, context);
  const members = openMembers(before);
  if (members.length > 1 && members[0]!.length === 3)
    return inColumns(members, true, columns, fieldsOf(context));
  const last = before.at(-1);
  const opener = openerOf(before, before.length);
  if (opener >= 0)
    return is(last, T.LeftParen) || (is(last, T.Comma) && is(before[opener - 1], K.UNIQUE)) ? columns : [];
  // After a comma or a clause's first words comes a name, even one that is spelled like a keyword.
  const startsClause = (token: IToken, at: number, tokens: IToken[]): boolean =>
    is(token, K.SOURCE, K.BY, K.DROPPED) && !is(tokens[at - 1], T.Comma, K.BY);
  const clause = members[0]!.slice(2).findLast(startsClause);
  if (is(clause, K.DROPPED)) {
    // What is dropped is not declared, so only the columns that hold members can be offered.
    const holders = (entities: Entity[]): Entity[] => entities.filter((each) => membersOf(each).length > 0);
    if (last === clause || is(last, T.Comma)) return holders(columns);
    if (is(last, T.Dot))
      return holders(membersOf(resolvePath(columns, pathBefore(before, before.length - 1))));
  }
  if (last === clause || is(last, T.Comma)) {
    if (clause && is(before[before.indexOf(clause) - 1], K.CLUSTER)) return columns;
    return is(clause, K.SOURCE)
      ? context.project.plan.sources.map(sourceEntity)
      : [...columns, ...keywords('day, hour, month, year')];
  }
  if (is(last, K.PARTITION, K.CLUSTER)) return keywords('BY');
  if (is(last, K.PUBLISH)) return keywords('TO');
  if (is(last, K.COMPATIBILITY)) return keywords(LEVELS);
  if (is(last, T.NumberLiteral)) return keywords('DAYS');
  return is(last, K.TO, K.UNIQUE, K.RETAIN, K.RECORD, K.OWNER, K.COMMENT) ? [] : keywords(TABLE_CLAUSES);
}
