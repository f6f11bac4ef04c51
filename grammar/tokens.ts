// The kinds of token. A label is what an error message calls the token.
import type { IToken, ITokenConfig, TokenType } from 'chevrotain';
import { createToken, Lexer, tokenMatcher } from './chevrotain.ts';

export const TOKENS: TokenType[] = [];

export function token(name: string, config: Omit<ITokenConfig, 'name'> = {}): TokenType {
  // Unless it is told, Chevrotain parses each pattern to learn whether it can match a line break.
  const type = createToken({ name, pattern: Lexer.NA, line_breaks: false, ...config });
  TOKENS.push(type);
  return type;
}

/** Chevrotain drops the `u` flag from a plain pattern, so one that needs it runs as a function. */
export function matching(sticky: RegExp): Pick<ITokenConfig, 'pattern'> {
  const pattern = (text: string, offset: number): RegExpExecArray | null => {
    sticky.lastIndex = offset;
    return sticky.exec(text);
  };
  return { pattern };
}

/** Whether the token is of one of the types or categories. */
export function is(candidate: IToken | undefined, ...types: TokenType[]): boolean {
  if (candidate) for (const type of types) if (tokenMatcher(candidate, type)) return true;
  return false;
}

/** Whether nothing, not even a space, is between two tokens. */
export function touches(left: IToken, right: IToken): boolean {
  return left.startOffset + left.image.length === right.startOffset;
}

/** A reserved word can begin a pattern, as in `End*` or `in.example.Paid`, but cannot be all of it. */
export function startsPattern(first: IToken | undefined, second: IToken | undefined): boolean {
  return (
    is(first, Name, Star) || (is(first, Reserved) && is(second, PatternPart) && touches(first!, second!))
  );
}

// These are categories, each of which stands for several kinds of token.
export const PatternPart = token('PatternPart', { label: 'an event type or a pattern' });
export const Name = token('Name', { label: 'a name' });
export const Word = token('Word', { categories: PatternPart });
export const Reserved = token('Reserved', { categories: Word });
export const Comparison = token('Comparison');
export const Additive = token('Additive');
export const Multiplicative = token('Multiplicative');
export const Joining = token('Joining');
export const Arrow = token('Arrow');
/** Text that no rule accepts. It is made a token so that the parser can report where it is. */
export const Invalid = token('Invalid');

export const Identifier = token('Identifier', {
  ...matching(/[\p{L}_][\p{L}\p{M}\p{N}_]*/uy),
  categories: [Word, Name],
});
export const QuotedName = token('QuotedName', {
  pattern: /"[^"\r\n]+(?:""[^"\r\n]*)*"|"(?:""[^"\r\n]*)+"/,
  categories: Name,
});
export const Meta = token('Meta', matching(/\$[\p{L}_][\p{L}\p{M}\p{N}_]*/uy));
export const NumberLiteral = token('NumberLiteral', {
  pattern: /(?:\d+(?:_\d+)*(?:\.(?!\.)(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:[eE][+-]?\d+)?/,
  label: 'a number',
  categories: PatternPart,
});
export const StringLiteral = token('StringLiteral', {
  // A string of several lines has to end before a space or punctuation. Otherwise the quote that seems to
  // close it more likely opens the next string, and the mistake is a missing quote on the first line.
  pattern: /'[^'\r\n]*(?:''[^'\r\n]*)*'(?!')|'[^']*(?:''[^']*)*'(?![^\s,;:)\]}>|])/,
  line_breaks: true,
  label: 'a string in single quotes',
});
export const JsonString = token('JsonString', {
  pattern: /"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"/,
  label: 'a string in double quotes',
});

function symbol(name: string, text: string, ...categories: TokenType[]): TokenType {
  return token(name, { pattern: text, label: `\`${text}\``, categories });
}

export const Ellipsis = symbol('Ellipsis', '...');
export const Dot = symbol('Dot', '.', PatternPart);
export const Comma = symbol('Comma', ',');
export const Semicolon = symbol('Semicolon', ';');
export const DoubleColon = symbol('DoubleColon', '::');
export const Colon = symbol('Colon', ':');
export const LeftParen = symbol('LeftParen', '(');
export const RightParen = symbol('RightParen', ')');
export const LeftBracket = symbol('LeftBracket', '[');
export const RightBracket = symbol('RightBracket', ']');
export const LeftBrace = symbol('LeftBrace', '{');
export const RightBrace = symbol('RightBrace', '}');
symbol('TextArrow', '->>', Joining, Arrow);
export const JsonArrow = symbol('JsonArrow', '->', Arrow);
symbol('Concat', '||', Joining);
export const NotEqual = symbol('NotEqual', '<>', Comparison);
symbol('BangEqual', '!=', Comparison);
symbol('DoubleEqual', '==', Comparison);
symbol('LessOrEqual', '<=', Comparison);
symbol('GreaterOrEqual', '>=', Comparison);
export const Equal = symbol('Equal', '=', Comparison);
export const Less = symbol('Less', '<', Comparison);
export const Greater = symbol('Greater', '>', Comparison);
symbol('Plus', '+', Additive);
export const Minus = symbol('Minus', '-', Additive);
export const Star = symbol('Star', '*', Multiplicative, PatternPart);
symbol('DoubleSlash', '//', Multiplicative);
export const Slash = symbol('Slash', '/', Multiplicative);
symbol('Percent', '%', Multiplicative);

/** The signs, in the order in which the lexer tries them: `<=` comes before `<`. */
export const SYMBOLS = TOKENS.slice(TOKENS.indexOf(Ellipsis));

export const UnclosedComment = token('UnclosedComment', {
  pattern: /\/\*[\s\S]*/,
  line_breaks: true,
  categories: Invalid,
});
export const WrongQuotes = token('WrongQuotes', {
  pattern:
    /[‘’‚][^‘’'\r\n]{0,1000}[‘’']|'[^‘’'\r\n]*[‘’]|[“”„][^“”"\r\n]{0,1000}[“”"]|"[^“”"\r\n]*[“”]|`[^`\r\n]*`|""/,
  categories: Invalid,
});
export const UnclosedQuote = token('UnclosedQuote', { pattern: /['"][^\r\n;]*/, categories: Invalid });
export const StrayCharacter = token('StrayCharacter', { ...matching(/&&|./suy), categories: Invalid });

const RESERVED = 'FROM CASE WHEN THEN ELSE END NOT NULL TRUE FALSE AND OR IS IN';

/** These words are keywords only where the grammar asks for one, and ordinary names everywhere else. */
// prettier-ignore
const SOFT = [
  'SOURCE', 'TOPIC', 'MATCHING', 'START', 'EARLIEST', 'LATEST', 'SCHEMAS', 'FORMAT', 'JSON', 'AVRO', 'PROTOBUF',
  'TYPE', 'BY', 'UNION', 'KEY', 'EVENT', 'AS', 'TABLE', 'PARTITION', 'RECORD', 'COMPATIBILITY', 'OWNER', 'COMMENT',
  'WAS', 'DISCRIMINATOR', 'INTO', 'UNNEST', 'WHERE', 'EMIT', 'IGNORE', 'REJECT', 'FOR', 'SET', 'TEST', 'GIVEN',
  'MESSAGE', 'WITH', 'HEADERS', 'EXPECT', 'ROW', 'ROWS', 'IGNORED', 'REJECTED', 'DISTINCT', 'BETWEEN', 'LIKE', 'ILIKE',
  'ESCAPE', 'CAST', 'TRY_CAST', 'INTERVAL', 'LAMBDA', 'ENUM', 'STRUCT', 'MAP', 'WITHOUT', 'TIME', 'ZONE', 'PRECISION',
  'VARYING', 'BINARY', 'ARCHIVE', 'UNIQUE', 'RETAIN', 'DROPPED', 'CLUSTER', 'PAYLOAD', 'CSV', 'PUBLISH', 'TO',
] as const;

type Words<Text> = Text extends `${infer First} ${infer Rest}` ? First | Words<Rest> : Text;
export type Keyword = Words<typeof RESERVED> | (typeof SOFT)[number];

export const KEYWORDS = new Map<string, TokenType>([
  ...RESERVED.split(' ').map((word) => [word, token(word, { label: word, categories: Reserved })] as const),
  ...SOFT.map((word) => [word, token(word, { label: word, categories: [Word, Name] })] as const),
]);

/** The token type of each keyword, as in `K.FROM`. */
export const K = Object.fromEntries(KEYWORDS) as Record<Keyword, TokenType>;
