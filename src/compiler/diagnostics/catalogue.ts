// Every diagnostic, as docs/diagnostics.md lists them. A code keeps its meaning for good, and is never reused.
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Span } from '../../model/span.ts';

const error = (summary: string) => ({ severity: 'error', summary }) as const;
const warning = (summary: string) => ({ severity: 'warning', summary }) as const;

export const SYNTAX_CODES = {
  'unexpected-token': error('A word or sign stands where the language has no place for it.'),
  'missing-comma': error('Two entries of a list have no comma between them.'),
  'missing-semicolon': error('A statement runs into the next one without a `;`.'),
  'missing-token': error('A keyword or sign that the statement needs is left out.'),
  'misspelt-keyword': error('A word is close to the keyword that belongs there.'),
  'reserved-word': error('A reserved word is used as a name without double quotes.'),
  'needs-quotes': error('A string, or a name with unusual characters, is written without quotes.'),
  'wrong-quotes': error('A string or a name is in the wrong kind of quotes.'),
  'unclosed-quote': error('A string or a quoted name has no closing quote.'),
  'unclosed-comment': error('A comment opened with `/*` is never closed.'),
  'unclosed-bracket': error('A bracket, a block or a `CASE` is never closed.'),
  'stray-character': error(
    'A character that the language does not use stands outside any string or comment.',
  ),
  'foreign-syntax': error(
    'Something is written as in a SQL query or another language, and mappings spell it differently.',
  ),
  'needs-parentheses': error('An operator needs parentheses here, such as `>` directly inside a block.'),
  'repeated-clause': error('A statement has the same clause twice.'),
  'invalid-test-json': error('The JSON of a `TEST` has a bad number, a bad escape or a repeated key.'),
  'nested-too-deeply': error('Brackets or operators are nested beyond the limit.'),
  'statement-too-long': error('A statement is longer than the limit.'),
  'map-too-large': error('A map file is longer than the limit.'),
  'too-many-syntax-errors': error('A file has so many syntax errors that the rest of it was not read.'),
  'empty-project': error('The map files declare no table.'),
  'unreadable-map': error('A map file cannot be read as UTF-8, or as UTF-16 with a byte-order mark.'),
} as const;

export type SyntaxCode = keyof typeof SYNTAX_CODES;

export const STATEMENT_CODES = {
  // SOURCE and EVENT
  'duplicate-source': error('Two sources have the same name.'),
  'bad-topic': error(
    'A topic name is not one that Kafka allows, or a topic pattern is not a regular expression.',
  ),
  'bad-start': error('START is not EARLIEST, LATEST or a time.'),
  'no-schema-files': error('A path in SCHEMAS or KEY leads to no schema file.'),
  'unsupported-schema': error("A FORMAT for bare bodies lacks its schemas, or a way to tell a body's type."),
  'bad-schema': error('A schema file cannot be read, is malformed, or is past a limit.'),
  'no-event-types': error('A source has neither a record in its SCHEMAS nor an EVENT.'),
  'bad-type-by': error('TYPE BY does not give a string, or names no union field.'),
  'bad-payload': error('PAYLOAD names no field that can hold an event, or stands beside TYPE BY UNION.'),
  'bad-csv-format': error(
    'FORMAT CSV has a delimiter that cannot be used, or cannot find the cell of TYPE BY.',
  ),
  'event-without-source': error('An EVENT has no SOURCE above it in its file.'),
  'duplicate-event': error('An EVENT declares a type that its source already has.'),
  'duplicate-wire-value': error('Two event types claim the same AS value.'),

  // TABLE
  'duplicate-table': error('Two tables have the same name, letter case aside.'),
  'bad-table-name': error("A table's name cannot be the name of a folder."),
  'reserved-name': error('A table, column or symbol has a name that eventfold keeps for itself.'),
  'duplicate-name': error('Two columns, fields or symbols have the same name, letter case aside.'),
  'clashing-path': error('Two columns or members have the same path once their names are joined with dots.'),
  'misplaced-shape': error('A discriminator or a block is declared anywhere but directly in a TABLE.'),
  'bad-block-condition': error(
    "A block's WHEN tests something other than a discriminator, or tests one twice.",
  ),
  'bad-partition': error('PARTITION BY has an unknown transform, or a column that it cannot use.'),
  'bad-publish': error(
    'PUBLISH TO names a topic that a source reads or another table has, or the table cannot be sent as Avro.',
  ),
  'published-key': warning('The mappings store `$key` only transformed, and PUBLISH TO sends it as it came.'),
  'bad-cluster': error('CLUSTER BY names a column twice, or one that rows cannot be sorted by.'),
  'bad-unique': error('UNIQUE has a column that cannot be in a key, or has no time.'),
  'unique-ignores-element': error('A rule with UNNEST gives all the rows of a message the same UNIQUE key.'),
  'bad-period': error('The period of RETAIN or ARCHIVE is not a whole number of days from 1 to 36,500.'),
  'bad-retain': error('RETAIN needs exactly one time in PARTITION BY, which is NOT NULL.'),
  'bad-dropped': error('DROPPED names something that is declared, or that cannot be dropped.'),
  'bad-record-name': error('RECORD is not a valid Avro name.'),
  'unknown-compatibility': error('COMPATIBILITY is not a Schema Registry level.'),
  'unknown-source': error('A table names a source that is not declared.'),
  'undecided-source': error('It is not clear which source a table or a test reads.'),
  'topic-read-twice': error('Two sources of one table read the same topic.'),
  'unread-source': error('No table reads a source.'),

  // Rules
  'unknown-table': error('INTO names a table that is not declared.'),
  'undecided-table': error('It is not clear which table a statement belongs to.'),
  'unknown-event-type': error('A statement names an event type that its sources lack.'),
  'ambiguous-event-type': error('A name fits several event types.'),
  'unmatched-pattern': error('A pattern matches no event type.'),
  'unreachable-rule': error('No event can reach a FROM.'),
  'unmapped-event-type': error('No FROM of any table names an event type.'),
  'unknown-column': error('A statement names a column that the table, block or struct lacks.'),
  'column-set-twice': error('One list of items sets a column twice.'),
  'conflicting-sets': error('Two FOR statements set one column of one event type.'),
  'unset-column': error('Nothing fills a NOT NULL column.'),
  'unset-discriminator': error('Nothing sets a discriminator.'),
  'missing-block': error('A block is not set although its WHEN holds.'),
  'block-against-when': error('A block is set although its WHEN does not hold.'),
  'not-a-block': error('Items in < > are given for a column that is neither a block nor a struct.'),
  'spread-not-struct': error('The path after ... is not a struct.'),
  'unnest-not-list': error('UNNEST is given something other than a list.'),
  'unnest-without-emit': error('A rule has UNNEST, and IGNORE or REJECT in place of EMIT.'),
  'unknown-ignored-field': error('FOR … IGNORE names a field that none of its types has.'),

  // TEST
  'unknown-given-field': error("A test's event has a field that its type lacks."),
  'bad-test-header': error("A test's header is not a string."),

  'unused-field': warning('A source field is neither used nor ignored.'),
  'unfilled-column': warning('No rule fills a column, so it is always NULL.'),
  'dropped-field': warning("A column is fed only by a field that its type's current version has dropped."),
} as const;

export const EXPRESSION_CODES = {
  'unknown-field': error('An expression names a field that the event or the struct does not have.'),
  'unknown-symbol': error('A name or a string stands where an enum is expected, and is none of its symbols.'),
  'ambiguous-name': error('A name could mean two things: a symbol and a field, or two fields.'),
  'unknown-function': error('The mapping language has no function of that name.'),
  'unknown-metadata': error('A `$name` does not exist, or cannot be used in that place.'),
  'unknown-data-type': error('A type is misspelled, or is not one that a table can store.'),
  'invalid-data-type': error(
    'A type has impossible arguments, repeats a field or a symbol, or cannot be BINARY.',
  ),
  'invalid-literal': error('A literal is not a value of the type that it must have.'),
  'wrong-arguments': error(
    'A function or an operator does not take this number or these types of arguments.',
  ),
  'invalid-argument': error('An argument that must be a constant, such as a pattern, is not a valid one.'),
  'type-mismatch': error('A value has a type that cannot be used there, or mixed with the one beside it.'),
  'unsupported-cast': error('There is no CAST between the two types.'),
  'lossy-conversion': error('Storing the value in the column could lose information.'),
  'nullable-value': error('A value that can be NULL fills something that is NOT NULL.'),
  'expression-too-large': error(
    'A CASE has over 2,000 arms, or an expression over 50,000 parts, counting those that `CASE x` and `nullif` repeat.',
  ),
  'null-comparison': error('A comparison with NULL is never true.'),
} as const;

/** What `eventfold test` finds by running a TEST that compiles. */
export const TEST_CODES = {
  'test-failed': error('From `eventfold test`: an EXPECT does not hold.'),
  'invalid-given': error(
    "From `eventfold test`: a GIVEN's event or key has a value that its type does not allow.",
  ),
} as const;

export type TestCode = keyof typeof TEST_CODES;

/** What `check` finds by comparing a project with something else. `--allow` accepts any of them. */
export const DRIFT_CODES = {
  'column-now-null': error('A column that an event type filled would no longer get its value.'),
  'column-dropped': error(
    'A column, or a member of a block or struct, is gone without DROPPED, or was partitioned by.',
  ),
  'column-renamed': error('A column seems to be renamed, but has no WAS.'),
  'column-narrowed': error('A column is now NOT NULL, or has a type that stored values cannot take.'),
  'required-column-added': error('A new column is NOT NULL or a discriminator, and stored rows lack it.'),
  'symbol-removed': error('A discriminator or an enum has lost a symbol.'),
  'symbol-not-made': error('A symbol that some rule made is still declared, and no rule makes it.'),
  'topic-dropped': error(
    'A source no longer gives a table one of its topics, or has another pattern for them.',
  ),
  'type-not-emitted': error('An event type that made rows in a table makes none.'),
  'table-dropped': error('A table is gone, or has another name.'),
  'retention-shortened': error(
    'The period of a RETAIN or an ARCHIVE is new or shorter, so stored data would expire.',
  ),
  'breaks-old-readers': error(
    'A widening, a relaxed NOT NULL or a WAS is safe for the table, but not for readers of its older Avro schema.',
  ),
  'incompatible-schema': error("The table's Avro schema breaches its COMPATIBILITY in some other way."),
  'unknown-registered-type': error('The registry has an event type on a topic whose source lacks it.'),
  'version-rejected': error('Messages written with a registered version would be rejected.'),
  'unknown-subject': error(
    'The registry has no subject for a source, or the subject of a table is mistyped.',
  ),
  'superseded-mappings': error('The live table had these mappings once, and has moved on.'),
  'key-encoding-changed': warning(
    'A table reads `$key`, and its source has gained or lost BINARY, so the same keys are read in another way.',
  ),
  'topics-moved': error('The mappings name none of the topics that the live table has read.'),
  'unregistered-table': warning("The registry has no subject for a table's own schema."),
  'nearby-registered-type': warning(
    "A subject that no source reads is named after a record in the namespace of a source's types.",
  ),
  'not-deployed': warning("The warehouse holds none of the project's tables."),
  'incomplete-comparison': warning(
    'Part of what `check` compares with has errors or cannot be read, and is left out.',
  ),
} as const;

export type DriftCode = keyof typeof DRIFT_CODES;

/** What `check` finds by binding the saved queries. */
export const QUERY_CODES = {
  'invalid-query': error('A saved query cannot be read, is not one query, or is not valid SQL.'),
  'query-unknown-table': error('A saved query reads a table that the mappings do not declare.'),
  'query-unknown-column': error('A saved query names a column or a member that its tables lack.'),
  'query-unknown-symbol': error(
    'A saved query compares a discriminator or an enum with a value that it cannot have.',
  ),
  'query-parameter': error("A saved query's parameter is undeclared, or has the wrong type or default."),
} as const;

export type QueryCode = keyof typeof QUERY_CODES;

/** Changes after which the same messages may give other rows. `eventfold diff` shows whether they do. */
export const VALUE_CHANGE_CODES = {
  'expression-changed': 'An event type fills a column from another expression.',
  'rule-changed': "An event type's rules differ in their number, their actions, a WHERE or an UNNEST.",
  'reading-changed':
    'Messages get their type in another way, or a field that is read has another declaration.',
  'source-changed':
    'A table has gained or lost a source, or a source has gained a topic or has another START.',
} as const;

/** Changes that `check` lists and never fails on. */
export const CHANGE_CODES = {
  ...VALUE_CHANGE_CODES,
  'table-added': 'A table is new.',
  'column-added': 'A column, a block or a member is new, and can be NULL.',
  'column-renamed-with-was': 'A column has a new name, and keeps its data.',
  'column-dropped-on-purpose': 'A column or a member is gone, and DROPPED names it.',
  'column-widened': 'A column has a wider type.',
  'column-relaxed': 'A column is no longer NOT NULL.',
  'column-moved': 'Columns are in another order.',
  'column-role-changed':
    "A block's WHEN has changed, or a column has become or ceased to be a discriminator or a block.",
  'column-filled': 'An event type fills a column that it left NULL.',
  'symbol-added': 'A discriminator or an enum has a new symbol.',
  'partitioning-changed': 'New rows are partitioned in another way.',
  'clustering-changed': 'Maintenance sorts the rows in another way.',
  'unique-changed': 'A table has gained or lost UNIQUE, or has another key.',
  'retention-lengthened': 'A table or an archive keeps its data for longer.',
  'archive-added': 'A source has gained ARCHIVE.',
  'archive-removed': 'A source has lost ARCHIVE, so its new messages are not kept.',
  'publishing-changed': 'A table has gained or lost PUBLISH TO, or has another topic.',
  'compatibility-changed': "The table's COMPATIBILITY is another level.",
  'type-added': 'An event type makes rows that made none.',
  'version-added': 'An event type has a new schema file, or a registered version that the project lacks.',
} as const;

export type ChangeCode = keyof typeof CHANGE_CODES;

const FLINK_CODES = {
  'flink-unsupported': error(
    'From `compile --target flink` and `handover`: on Flink this would give another result.',
  ),
} as const;

export const CATALOGUE = {
  ...SYNTAX_CODES,
  ...STATEMENT_CODES,
  ...EXPRESSION_CODES,
  ...TEST_CODES,
  ...QUERY_CODES,
  ...DRIFT_CODES,
  ...FLINK_CODES,
} as const satisfies Record<string, { severity: Diagnostic['severity']; summary: string }>;

export type Code = keyof typeof CATALOGUE;

export function diagnosticOf(
  code: Code,
  at: Span,
  message: string,
  help?: string,
  fix?: Diagnostic['fix'],
): Diagnostic {
  const { file, line, column, endLine, endColumn } = at;
  const { severity } = CATALOGUE[code];
  return { code, severity, message, file, line, column, endLine, endColumn, help, ...(fix && { fix }) };
}
