// Finds where statements end without parsing them, so that a broken one does not take the next with it.
import type { IToken } from 'chevrotain';
import * as T from '../../../grammar/tokens.ts';

const { K, is } = T;

/** The index after the last token of the statement that begins at `start`. */
export function statementEnd(tokens: IToken[], start: number): number {
  const isQuery = /^(select|insert)$/i.test(tokens[start]!.image);
  let depth = 0;
  for (let index = start; index < tokens.length; index++) {
    const token = tokens[index]!;
    if (is(token, T.Semicolon)) return index + 1;
    if (is(token, T.LeftParen, T.LeftBracket, T.LeftBrace)) depth++;
    if (is(token, T.RightParen, T.RightBracket, T.RightBrace)) depth--;
    if (is(token, K.FROM) && index > start && !isQuery && opensRule(tokens, index, depth)) return index;
  }
  return tokens.length;
}

/** Tells the FROM of a rule from that of IS DISTINCT FROM, and from a field named `from` that lacks its quotes. */
function opensRule(tokens: IToken[], index: number, depth: number): boolean {
  const [from, previous] = [tokens[index]!, tokens[index - 1]!];
  const beforeDistinct = index - (is(tokens[index - 2], K.NOT) ? 3 : 2);
  if (is(previous, K.DISTINCT) && is(tokens[beforeDistinct], K.IS)) return false;
  if (!is(tokens[index + 1], T.Word, T.QuotedName, T.Star)) return false;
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
