// Finds where statements end without parsing them, so that a broken one does not take the next with it.
import type { IToken } from 'chevrotain';
import * as T from '../../../grammar/tokens.ts';

const { K, is } = T;

export const STATEMENT_KEYWORDS = [K.SOURCE, K.EVENT, K.TABLE, K.INTO, K.FROM, K.FOR, K.TEST];
const CLAUSE_KEYWORD =
  /^(topic|start|schemas|format|type|payload|key|archive|partition|cluster|unique|retain|dropped|publish|record|compatibility|owner|comment|where|emit|given|expect)$/i;

/** 1 for a token that opens a bracket, -1 for one that closes it. `<` and `>` may compare, so they do not count. */
export function nesting(token: IToken): number {
  if (is(token, T.LeftParen, T.LeftBracket, T.LeftBrace)) return 1;
  return is(token, T.RightParen, T.RightBracket, T.RightBrace) ? -1 : 0;
}

/** The index after the last token of the statement that begins at `start`. */
export function statementEnd(tokens: IToken[], start: number): number {
  const isQuery = /^(select|insert|with)$/i.test(tokens[start]!.image);
  let depth = 0;
  for (let index = start; index < tokens.length; index++) {
    const token = tokens[index]!;
    depth += nesting(token);
    if (is(token, T.Semicolon) && !continues(tokens[index + 1], depth)) return index + 1;
    if (is(token, K.FROM) && index > start && !isQuery && opensRule(tokens, index, depth)) return index;
  }
  return tokens.length;
}

/** Whether the statement goes on at `next`, so that the `;` before it is a mistake. */
function continues(next: IToken | undefined, depth: number): boolean {
  if (!next || is(next, ...STATEMENT_KEYWORDS)) return false;
  return depth > 0 || CLAUSE_KEYWORD.test(next.image);
}

/** Tells the FROM of a rule from that of IS DISTINCT FROM, and from a field named `from` that lacks its quotes. */
function opensRule(tokens: IToken[], index: number, depth: number): boolean {
  const from = tokens[index]!;
  const previous = tokens[index - 1]!;
  const beforeDistinct = index - (is(tokens[index - 2], K.NOT) ? 3 : 2);
  if (is(previous, K.DISTINCT) && is(tokens[beforeDistinct], K.IS)) return false;
  if (!T.startsPattern(tokens[index + 1], tokens[index + 2])) return false;
  if (from.startColumn === 1) return true;
  const wantsValue = is(
    previous,
    T.Equal,
    T.Less,
    T.Additive,
    T.Joining,
    K.AND,
    K.OR,
    K.WHEN,
    K.THEN,
    K.ELSE,
  );
  return depth <= 0 && !wantsValue;
}
