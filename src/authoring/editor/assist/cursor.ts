// Works out where the cursor is from tokens alone, because the statement that is being typed seldom parses.
import type { IToken } from 'chevrotain';
import { tokenize } from '../../../../grammar/lexer.ts';
import * as T from '../../../../grammar/tokens.ts';
import { nesting, STATEMENT_KEYWORDS } from '../../../compiler/syntax/split.ts';
import { ENVELOPE } from '../../../model/plan.ts';

const { K, is } = T;

export interface CursorWord {
  start: number;
  end: number;
  /** The word's text, without its quotes. */
  text: string;
  quote: "'" | '"' | undefined;
}

export interface Cursor {
  /** The word at the cursor, which may be empty. */
  word: CursorWord;
  /** The statement's tokens before the word. */
  before: IToken[];
  /** The whole statement. */
  statement: IToken[];
  /** The file's earlier statements. */
  above: IToken[][];
}

const endOf = (token: IToken): number => token.startOffset + token.image.length;

export function nameOf({ image }: IToken): string {
  const quote = /^['"]/.exec(image)?.[0];
  if (!quote) return image;
  const isClosed = image.length > 1 && image.endsWith(quote);
  return image.slice(1, isClosed ? -1 : undefined).replaceAll(quote + quote, quote);
}

/** Splits tokens into statements. One that lacks its `;` ends where another statement begins a line. */
export function statementsOf(tokens: IToken[]): IToken[][] {
  const statements: IToken[][] = [[]];
  let depth = 0;
  tokens.forEach((token, index) => {
    const current = statements.at(-1)!;
    const isClause = is(token, K.SOURCE) && is(current[0], K.TABLE);
    const isName = (depth > 0 && token.image !== token.image.toUpperCase()) || is(tokens[index + 1], T.Equal);
    const opens = is(token, K.FROM)
      ? !is(current.at(-1), K.DISTINCT)
      : token.startColumn === 1 && is(token, ...STATEMENT_KEYWORDS) && !isClause && !isName;
    if (is(token, T.Semicolon) || (opens && current.length > 0)) {
      statements.push([]);
      depth = 0;
    }
    if (!is(token, T.Semicolon)) statements.at(-1)!.push(token);
    depth += nesting(token);
  });
  return statements;
}

function wordAt(text: string, tokens: IToken[], offset: number): CursorWord {
  const token = tokens.findLast((each) => {
    const isWord = is(each, T.Word, T.Meta, T.UnclosedQuote) || each.image === '$';
    if (isWord) return each.startOffset <= offset && offset <= endOf(each);
    return /^['"]/.test(each.image) && each.startOffset <= offset && offset < endOf(each);
  });
  if (!token) return { start: offset, end: offset, text: '', quote: undefined };
  // An open quote runs on over whatever follows it on the line.
  const end = is(token, T.UnclosedQuote) ? offset : endOf(token);
  const image = text.slice(token.startOffset, end);
  const quote = /^['"]/.exec(image)?.[0] as CursorWord['quote'];
  return { start: token.startOffset, end, text: nameOf({ ...token, image }), quote };
}

/** Returns undefined inside a comment. */
export function cursorAt(text: string, offset: number): Cursor | undefined {
  const { tokens, comments } = tokenize(text);
  const holds = (token: IToken): boolean =>
    token.startOffset < offset && offset < endOf(token) + (token.image.endsWith('*/') ? 0 : 1);
  if ([...comments, ...tokens.filter((token) => is(token, T.UnclosedComment))].some(holds)) return undefined;
  const word = wordAt(text, tokens, offset);
  // Tokenize again up to the word, since the cursor may split what is otherwise one token, such as `<>`.
  const above = statementsOf(tokenize(text.slice(0, word.start)).tokens);
  const before = above.pop()!;
  const statement = statementsOf(tokens).find(([first]) => first?.startOffset === before[0]?.startOffset);
  return { word, before, statement: statement ?? before, above };
}

export interface Pattern {
  text: string;
  quoted: boolean;
  start: number;
  end: number;
}

/** The types and patterns that follow a statement's first word, and the index of the token after them. */
export function patternsOf(tokens: IToken[], from = 1): { patterns: Pattern[]; next: number } {
  const patterns: Pattern[] = [];
  let next = from;
  while (is(tokens[next], T.PatternPart, T.QuotedName)) {
    const run = [tokens[next++]!];
    while (is(tokens[next], T.PatternPart) && T.touches(run.at(-1)!, tokens[next]!))
      run.push(tokens[next++]!);
    const text = run.map(nameOf).join('');
    const quoted = is(run[0], T.QuotedName);
    patterns.push({ text, quoted, start: run[0]!.startOffset, end: endOf(run.at(-1)!) });
    if (!is(tokens[next], T.Comma)) break;
    next++;
  }
  return { patterns, next };
}

/** The names of the `a.b[1].c` that ends just before `end`. */
export function pathBefore(tokens: IToken[], end: number): string[] {
  const path: string[] = [];
  for (let at = end - 1; ; at -= 2) {
    while (is(tokens[at], T.RightBracket)) at = openerOf(tokens, at) - 1;
    if (is(tokens[at], T.Meta))
      return tokens[at]!.image.toLowerCase() === ENVELOPE ? [ENVELOPE, ...path] : [];
    if (!is(tokens[at], T.Name)) return [];
    path.unshift(nameOf(tokens[at]!));
    if (!is(tokens[at - 1], T.Dot)) return path;
  }
}

/** The index of the bracket that is open just before `end`, or -1. */
export function openerOf(tokens: IToken[], end: number): number {
  let at = end - 1;
  for (let depth = 0; at >= 0 && (depth += nesting(tokens[at]!)) <= 0;) at--;
  return at;
}
