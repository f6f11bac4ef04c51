// The statements of a map file. The parser takes one at a time, so that a mistake stays within its statement.
import type { IOrAlt, TokenType } from 'chevrotain';
import type { ParserRule } from './base-parser.ts';
import { EOF } from './chevrotain.ts';
import { ExpressionParser } from './expression-parser.ts';
import * as T from './tokens.ts';

const { K } = T;
const KEYWORD = { LABEL: 'keyword' };
const VALUE = { LABEL: 'value' };

export class MapParser extends ExpressionParser {
  constructor({ validate } = { validate: false }) {
    super(validate);
    this.performSelfAnalysis();
  }

  statement = this.RULE('statement', () => {
    const kinds = [this.source, this.event, this.table, this.into, this.from, this.for, this.test];
    this.OR({
      DEF: kinds.map((kind) => ({ ALT: () => this.SUBRULE(kind, { LABEL: 'body' }) })),
      ERR_MSG: 'SOURCE, EVENT, TABLE, INTO, FROM, FOR or TEST',
    });
    this.OPTION(() => this.CONSUME(T.Semicolon));
  });

  source = this.RULE('source', () => {
    this.CONSUME(K.SOURCE);
    this.SUBRULE(this.name);
    this.MANY(() => this.SUBRULE(this.sourceClause));
  });

  sourceClause = this.RULE('sourceClause', () => {
    this.OR([
      this.#clause(K.TOPIC, () =>
        this.OR2({
          DEF: [
            { ALT: () => [this.CONSUME(K.MATCHING), this.SUBRULE(this.string)] },
            { ALT: () => this.commaList(this.string) },
          ],
          ERR_MSG: 'a string in single quotes',
        }),
      ),
      this.#clause(K.START, () =>
        this.OR3({
          DEF: this.#anyOf(K.EARLIEST, K.LATEST, T.StringLiteral),
          ERR_MSG: 'EARLIEST, LATEST or a time in single quotes',
        }),
      ),
      this.#clause(K.SCHEMAS, () => this.commaList(this.string, 12)),
      this.#clause(K.FORMAT, () => {
        const formats = this.#anyOf(K.JSON, K.AVRO, K.PROTOBUF, K.CSV);
        this.OR4({ DEF: formats, ERR_MSG: 'JSON, AVRO, PROTOBUF or CSV' });
        this.OPTION6({ GATE: () => this.sees(0, K.CSV), DEF: () => this.SUBRULE3(this.string) });
        this.OPTION8({
          GATE: () => this.sees(0, K.AVRO),
          DEF: () => this.CONSUME8(K.JSON, { LABEL: 'encoding' }),
        });
      }),
      this.#clause(K.TYPE, () => {
        this.CONSUME(K.BY);
        this.OR5({
          DEF: [
            { GATE: () => this.sees(2, T.Name), ALT: () => [this.CONSUME(K.UNION), this.SUBRULE(this.name)] },
            { ALT: () => this.SUBRULE(this.expression) },
          ],
          ERR_MSG: 'a value',
        });
      }),
      this.#clause(K.KEY, () =>
        this.OR6({
          DEF: [
            { ALT: () => this.SUBRULE2(this.string) },
            { ALT: () => [this.SUBRULE(this.type), this.OPTION7(() => this.CONSUME(K.BINARY))] },
          ],
          ERR_MSG: 'a type or a schema file in single quotes',
        }),
      ),
      this.#clause(K.PAYLOAD, () =>
        this.OR7({
          DEF: [{ ALT: () => this.CONSUME(T.Meta) }, { ALT: () => this.SUBRULE(this.path) }],
          ERR_MSG: "a field's path or $message",
        }),
      ),
      this.#clause(K.ARCHIVE, () => this.OPTION9(() => this.SUBRULE(this.period))),
    ]);
  });

  /** Any number and any unit are taken, so that the checker can say what they come to in days. */
  period = this.RULE('period', () => {
    this.CONSUME(T.NumberLiteral);
    this.OPTION(() => this.CONSUME(T.Identifier, { LABEL: 'unit' }));
  });

  event = this.RULE('event', () => {
    this.CONSUME(K.EVENT);
    this.OR({
      DEF: [
        { ALT: () => [this.CONSUME(T.Star), this.SUBRULE(this.fields)] },
        { ALT: () => [this.SUBRULE(this.path), this.#eventBody()] },
      ],
      ERR_MSG: 'a name',
    });
  });

  #eventBody(): void {
    this.OR2({
      DEF: [
        {
          ALT: () => [
            this.CONSUME(K.AS),
            this.commaList(this.string),
            this.OPTION(() => this.SUBRULE2(this.fields)),
          ],
        },
        { ALT: () => this.SUBRULE3(this.fields) },
      ],
      ERR_MSG: 'AS or `(`',
    });
  }

  fields = this.RULE('fields', () => this.enclosedList(T.LeftParen, T.RightParen, this.column));

  table = this.RULE('table', () => {
    this.CONSUME(K.TABLE);
    this.SUBRULE(this.name);
    this.parenthesized(() => this.commaList(this.column));
    this.MANY(() => this.SUBRULE(this.tableClause));
  });

  tableClause = this.RULE('tableClause', () => {
    this.OR([
      this.#clause(K.SOURCE, () => this.commaList(this.name)),
      this.#clause(K.PARTITION, () => [this.CONSUME(K.BY), this.commaList(this.partition, 12)]),
      this.#clause(K.CLUSTER, () => [this.CONSUME2(K.BY), this.commaList(this.path, 18)]),
      this.#clause(K.UNIQUE, () => this.parenthesized(() => this.commaList(this.path, 14))),
      this.#clause(K.RETAIN, () => this.SUBRULE(this.period)),
      this.#clause(K.DROPPED, () => this.commaList(this.path, 16)),
      this.#clause(K.PUBLISH, () => [this.CONSUME(K.TO), this.SUBRULE4(this.string)]),
      this.#clause(K.RECORD, () => this.SUBRULE(this.string)),
      this.#clause(K.COMPATIBILITY, () => this.SUBRULE(this.name)),
      this.#clause(K.OWNER, () => this.SUBRULE2(this.string)),
      this.#clause(K.COMMENT, () => this.SUBRULE3(this.string)),
    ]);
  });

  partition = this.RULE('partition', () => {
    this.SUBRULE(this.name);
    this.OPTION(() => this.parenthesized(() => this.SUBRULE2(this.name)));
  });

  into = this.RULE('into', () => {
    this.CONSUME(K.INTO);
    this.SUBRULE(this.name);
  });

  from = this.RULE('from', () => {
    this.CONSUME(K.FROM);
    this.commaList(this.pattern);
    this.OPTION(() => {
      this.CONSUME(K.UNNEST);
      this.SUBRULE(this.expression, { LABEL: 'list' });
      this.CONSUME(K.AS);
      this.SUBRULE(this.name);
    });
    this.OPTION2(() => [this.CONSUME(K.WHERE), this.SUBRULE2(this.expression, { LABEL: 'where' })]);
    this.OR({
      DEF: [
        this.#clause(K.EMIT, () => this.commaList(this.item, 12)),
        this.#clause(K.IGNORE, () => undefined),
        this.#clause(K.REJECT, () => this.SUBRULE(this.string)),
      ],
      ERR_MSG: 'EMIT, IGNORE or REJECT',
    });
  });

  for = this.RULE('for', () => {
    this.CONSUME(K.FOR);
    this.commaList(this.pattern);
    this.OR({
      DEF: [
        this.#clause(K.SET, () => this.commaList(this.item, 12)),
        this.#clause(K.IGNORE, () =>
          this.OR2({
            DEF: [{ ALT: () => this.CONSUME(T.Star) }, { ALT: () => this.commaList(this.path, 14) }],
            ERR_MSG: 'a name or `*`',
          }),
        ),
      ],
      ERR_MSG: 'SET or IGNORE',
    });
  });

  /** The lexer reads `a.b*C` as five tokens, as in an expression. They are one pattern if no space is between them. */
  pattern = this.RULE('pattern', () => {
    const part = { LABEL: 'part' };
    this.OR({
      DEF: [
        { ALT: () => this.CONSUME(T.QuotedName) },
        {
          GATE: () => T.startsPattern(this.LA(1), this.LA(2)),
          ALT: () => {
            this.CONSUME(T.PatternPart, part);
            this.MANY({
              GATE: () => T.touches(this.LA(0), this.LA(1)),
              DEF: () => this.CONSUME2(T.PatternPart, part),
            });
          },
        },
      ],
      ERR_MSG: 'an event type or a pattern',
    });
  });

  item: ParserRule = this.RULE('item', () => {
    this.OR({
      DEF: [
        { ALT: () => [this.CONSUME(T.Ellipsis), this.OPTION(() => this.SUBRULE(this.path))] },
        { ALT: () => [this.SUBRULE(this.name), this.OPTION2(() => this.#itemValue())] },
      ],
      ERR_MSG: 'a column or `...`',
    });
  });

  #itemValue(): void {
    this.OR2([
      { ALT: () => [this.CONSUME(T.Equal), this.SUBRULE(this.expression)] },
      { ALT: () => this.enclosedList(T.Less, T.Greater, this.item) },
      // An empty block, which the lexer takes for the operator.
      { ALT: () => this.CONSUME(T.NotEqual) },
    ]);
  }

  test = this.RULE('test', () => {
    this.CONSUME(K.TEST);
    this.SUBRULE(this.string);
    this.CONSUME(K.GIVEN);
    this.OR({
      DEF: [
        { GATE: () => !this.sees(2, T.Dot), ALT: () => this.CONSUME(K.MESSAGE) },
        { ALT: () => this.SUBRULE(this.pattern) },
      ],
      ERR_MSG: 'an event type or MESSAGE',
    });
    this.SUBRULE(this.jsonObject);
    this.MANY(() => this.SUBRULE(this.testClause));
    this.CONSUME(K.EXPECT);
    this.commaList(this.expectation);
  });

  testClause = this.RULE('testClause', () => {
    this.CONSUME(K.WITH);
    this.OR({
      DEF: [
        this.#clause(K.HEADERS, () => this.SUBRULE(this.jsonObject, VALUE)),
        this.#clause(K.KEY, () =>
          this.OR2({
            DEF: [{ ALT: () => this.SUBRULE(this.string) }, { ALT: () => this.SUBRULE(this.json, VALUE) }],
            ERR_MSG: 'a JSON value',
          }),
        ),
      ],
      ERR_MSG: 'HEADERS or KEY',
    });
  });

  expectation = this.RULE('expectation', () => {
    this.OR({
      DEF: [
        {
          GATE: () => this.sees(2, K.ROWS, K.ROW),
          ALT: () => [this.SUBRULE(this.wholeNumber), this.OR2(this.#anyOf(K.ROWS, K.ROW))],
        },
        {
          GATE: () => this.sees(2, T.Comma, T.Semicolon, EOF),
          ALT: () => this.OR3(this.#anyOf(K.IGNORED, K.REJECTED)),
        },
        { ALT: () => this.SUBRULE(this.expression) },
      ],
      ERR_MSG: 'a condition, `n ROWS`, IGNORED or REJECTED',
    });
  });

  json: ParserRule = this.RULE('json', () => {
    this.OR({
      DEF: [
        { ALT: () => this.SUBRULE(this.jsonObject) },
        { ALT: () => this.enclosedList(T.LeftBracket, T.RightBracket, this.json) },
        { ALT: () => [this.OPTION(() => this.CONSUME(T.Minus)), this.CONSUME(T.NumberLiteral, VALUE)] },
        ...this.#anyOf(T.JsonString, K.TRUE, K.FALSE, K.NULL),
      ],
      ERR_MSG: 'a JSON value',
    });
  });

  jsonObject = this.RULE('jsonObject', () => this.enclosedList(T.LeftBrace, T.RightBrace, this.jsonMember));

  jsonMember = this.RULE('jsonMember', () => {
    this.CONSUME(T.JsonString);
    this.CONSUME(T.Colon);
    this.SUBRULE(this.json);
  });

  /** An alternative that starts with a keyword. */
  #clause(keyword: TokenType, rest: () => unknown): IOrAlt<unknown> {
    return { ALT: () => [this.CONSUME(keyword, KEYWORD), rest()] };
  }

  /** An alternative for each of the token types. */
  #anyOf(...types: TokenType[]): IOrAlt<unknown>[] {
    return types.map((type) => ({ ALT: () => this.CONSUME(type, VALUE) }));
  }
}
