// Random programs that are valid in syntax, as lists of words, and ways to write them out.
import fc from 'fast-check';

const { constantFrom: anyOf, oneof } = fc;

/** Plain strings are split at spaces; what an arbitrary makes is kept as it is. */
const seq = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part.split(' ')) : part)))
    .map((words) => words.flat(Infinity));
const maybe = (...parts) => oneof(fc.constant([]), seq(...parts));
const list = (item) =>
  fc
    .array(item, { minLength: 1, maxLength: 3 })
    .map((items) => items.flatMap((one, i) => (i ? [',', one] : [one])));
const closedList = (open, item, close) => seq(open, list(item), maybe(','), close);

const name = anyOf(
  'a',
  'type',
  'timestamp',
  'größe',
  '"from"',
  '"a ""b"""',
  'aNameThatIsLongEnoughToFillLinesQuickly',
);
const string = anyOf(
  "'a'",
  "'it''s'",
  "'-- /* no comment'",
  "'two\nlines'",
  "'a string that takes up a good part of a line'",
);
const pattern = anyOf('A', '*', 'Ride*', '*Event', 'a.b.*', 'in.x.End*', '"a-b"');
const shallow = { maxDepth: 3, depthSize: 'medium' } as const;

const grammar = fc.letrec((tie) => {
  const expr = tie('expr');
  const value = tie('value');
  return {
    type: oneof(
      shallow,
      seq(anyOf('INT', 'string')),
      seq(anyOf('timestamp'), 'with time zone'),
      seq('decimal ( 9 , 2 )'),
      seq(tie('type'), '[ ]'),
      seq('enum', closedList('(', name, ')')),
      seq('map (', tie('type'), ',', tie('type'), ')'),
      seq('struct', closedList('(', seq(name, tie('type'), maybe('not null')), ')')),
    ),
    column: seq(
      name,
      oneof(
        shallow,
        seq(tie('type'), maybe('NOT NULL')),
        seq('discriminator', closedList('(', name, ')')),
        seq(closedList('<', tie('column'), '>'), 'when', name, '= A', maybe('and b in ( A , B )')),
      ),
      maybe('was', name),
      maybe('comment', string),
    ),
    value: oneof(
      shallow,
      seq(oneof(name, string, anyOf('1', '2.5', '1e3', 'null', 'TRUE', '$topic'))),
      seq(value, anyOf('+', '-', '*', '/', '//', '%', '||', '->>'), value),
      seq(anyOf('a', '1'), '* - -', name),
      seq(
        oneof(name, string, anyOf('1')),
        oneof(seq('.', name), seq('[', expr, ']'), seq('::', tie('type'))),
      ),
      seq('(', expr, ')'),
      seq('f', oneof(seq('( )'), closedList('(', expr, ')'), seq('( a , lambda x :', expr, ')'))),
      seq('case', maybe(expr), 'when', expr, 'then', expr, maybe('else', expr), 'end'),
      seq('try_cast (', expr, 'as', tie('type'), ')'),
      closedList('[', expr, ']'),
      closedList('{', seq(name, ':', expr), '}'),
      oneof(seq('interval 5 minutes'), seq('date', string)),
    ),
    expr: oneof(
      shallow,
      value,
      seq(value, anyOf('=', '<>', '<', '>', '>='), value),
      seq(maybe('not'), value, oneof(seq('is not null'), seq('is distinct from', value))),
      seq(
        value,
        maybe('not'),
        oneof(seq('in', closedList('(', expr, ')')), seq('between 1 and', value), seq('like', value)),
      ),
      seq(expr, anyOf('and', 'OR'), expr),
    ),
    item: oneof(
      shallow,
      seq(name, '=', value),
      seq(name),
      seq('...', maybe(name)),
      seq(name, '< >'),
      seq(name, closedList('<', tie('item'), '>')),
    ),
    json: oneof(
      shallow,
      seq(anyOf('1', '-2.5e3', 'null', 'true', '"a\\"; EXPECT"')),
      closedList('[', tie('json'), ']'),
      tie('object'),
    ),
    object: oneof(seq('{ }'), seq('{ "a" :', tie('json'), maybe(', "b" :', tie('json')), '}')),
  };
});

const { expr, column, item, object, json, type } = grammar;

const statement = oneof(
  seq(
    'source',
    name,
    maybe('topic', list(string)),
    maybe('start latest'),
    maybe('archive', maybe('400 days')),
    maybe('format csv', maybe(string)),
    maybe('type by', expr),
    maybe('payload', oneof(seq('$message'), seq(name, maybe('.', name)))),
    maybe('key', type, maybe('binary')),
  ),
  seq('event', name, maybe('as', list(string)), closedList('(', column, ')')),
  seq(
    'table',
    name,
    closedList('(', column, ')'),
    maybe('partition by day ( a ) , b'),
    maybe('cluster by', list(name)),
    maybe("publish to 'out'"),
    maybe('unique', closedList('(', name, ')')),
    maybe('retain 90 days'),
    maybe('dropped', list(seq(name, maybe('. b')))),
    maybe('owner', string),
  ),
  seq('into', name),
  seq(
    'from',
    list(pattern),
    maybe('unnest', expr, 'as', name),
    maybe('where', expr),
    oneof(seq('emit', list(item), maybe(',')), seq('ignore'), seq('reject', string)),
  ),
  seq(
    'for',
    list(pattern),
    oneof(seq('set', list(item)), seq('ignore *'), seq('ignore', list(seq(name, maybe('. b'))))),
  ),
  seq(
    'test',
    string,
    'given',
    anyOf('message', 'a.B'),
    object,
    maybe('with headers', object),
    maybe('with key', oneof(json, string)),
    'expect',
    list(oneof(expr, seq('2 rows'), seq('ignored'))),
  ),
);

export const programWords = fc
  .array(seq(statement, ';'), { minLength: 1, maxLength: 4 })
  .map((all) => all.flat());

const gap = oneof(
  { weight: 24, arbitrary: fc.constant(' ') },
  { weight: 3, arbitrary: anyOf('\n', '\n\n\n', '\t', '\n   ') },
  {
    weight: 1,
    arbitrary: anyOf(' -- c\n', '\n-- c\n', ' /* c */ ', '\n/* c */ ', ' /* c\n d */ ', ' /* c */ -- d\n\n'),
  },
);

/** A program with any spacing and comments between its words. */
export const programText = fc
  .tuple(programWords, oneof(fc.constant([' ']), fc.array(gap, { minLength: 40, maxLength: 80 })))
  .map(([words, gaps]) => words.map((word, index) => gaps[index % gaps.length] + word).join(''));
