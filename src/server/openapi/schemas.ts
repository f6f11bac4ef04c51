// The bodies of requests and responses, as JSON Schema.
export type Schema = Record<string, unknown>;

export const ref = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });
export const text = (description?: string): Schema => ({ type: 'string', description });
export const listOf = (items: Schema): Schema => ({ type: 'array', items });
export const COUNT: Schema = { type: 'integer', minimum: 0 };

const BOOLEAN = { type: 'boolean' };
export const oneOf = (...values: string[]): Schema => ({ type: 'string', enum: values });
const orNull = (schema: Schema): Schema => ({ anyOf: [schema, { type: 'null' }] });
const TEXT = text();
export const TEXTS = { type: 'object', additionalProperties: TEXT };
const INSTANT = orNull(text('ISO 8601, in UTC'));
const ANY_OBJECT = { type: 'object', additionalProperties: true };
const ROWS = listOf({
  ...ANY_OBJECT,
  description:
    'Integers and decimals have every digit. NaN and infinities are strings, and bytes are base64.',
});

/** A name that ends in `?` is optional. */
export function object(members: Record<string, Schema>, description?: string): Schema {
  const entries = Object.entries(members);
  return {
    type: 'object',
    description,
    required: entries.map(([name]) => name).filter((name) => !name.endsWith('?')),
    properties: Object.fromEntries(entries.map(([name, schema]) => [name.replace(/\?$/, ''), schema])),
  };
}

const objects = (members: Record<string, Schema>): Schema => listOf(object(members));

const POSITION = { line: COUNT, column: COUNT, endLine: COUNT, endColumn: COUNT };
const SHOWN = orNull(
  object({ encoding: oneOf('text', 'decoded', 'base64'), text: TEXT, truncated: BOOLEAN }),
);
const SCALAR = { anyOf: ['string', 'number', 'boolean', 'null'].map((type) => ({ type })) };
const PARAMETER = { anyOf: [SCALAR, listOf(SCALAR)] };

const EDITS = { ...TEXTS, description: "By path. Each replaces the project's file, or is added." };
const CHANGE = { type: orNull(TEXT), 'at?': object({ file: TEXT, ...POSITION }) };

export const SCHEMAS: Record<string, Schema> = {
  Problem: object(
    {
      type: TEXT,
      title: TEXT,
      status: COUNT,
      code: text('Stays the same between versions, so a client can branch on it'),
      detail: TEXT,
      'help?': text('What to do about it'),
      'position?': object(POSITION, 'In the SQL, from 1'),
    },
    'RFC 9457 problem details',
  ),
  Query: object({
    sql: TEXT,
    'params?': {
      description: 'An array for ? and $1, or an object for $name',
      anyOf: [listOf(PARAMETER), { type: 'object', additionalProperties: PARAMETER }],
    },
  }),
  Result: object({
    columns: objects({ name: TEXT, type: text("In DuckDB's spelling") }),
    rows: ROWS,
    truncated: { ...BOOLEAN, description: 'Whether a limit left rows out' },
    elapsedMs: { type: 'number' },
  }),
  SavedQuery: object({
    name: TEXT,
    url: TEXT,
    'description?': TEXT,
    'params?': objects({
      name: TEXT,
      type: TEXT,
      required: BOOLEAN,
      'default?': orNull(TEXT),
      'description?': TEXT,
    }),
    'sql?': TEXT,
    'error?': text('Why its file cannot be used'),
  }),
  Column: object({
    name: TEXT,
    type: TEXT,
    nullable: BOOLEAN,
    comment: orNull(TEXT),
    'role?': oneOf('value', 'discriminator', 'block', 'origin'),
    'symbols?': listOf(TEXT),
    'fields?': listOf(ref('Column')),
  }),
  Table: object({
    name: TEXT,
    url: TEXT,
    owner: orNull(TEXT),
    comment: orNull(TEXT),
    rejectsOf: orNull(text('The table whose rejects it holds')),
    written: { ...BOOLEAN, description: 'False while only the mappings declare it' },
    rows: COUNT,
    files: COUNT,
    sizeBytes: COUNT,
    freshness: object(
      { committedAt: INSTANT, timeColumn: orNull(TEXT), oldest: INSTANT, newest: INSTANT },
      "The last load, and the time column's least and greatest value",
    ),
    retain: orNull(object({ days: COUNT, column: TEXT }, 'How long rows are kept, by which column')),
    columns: listOf(ref('Column')),
    discriminators: objects({ name: TEXT, symbols: listOf(TEXT) }),
    blocks: objects({
      name: TEXT,
      when: objects({ discriminator: TEXT, symbols: listOf(TEXT) }),
      fields: listOf(ref('Column')),
    }),
    'events?': orNull(ref('EventCounts')),
    'otherRules?': orNull(
      object(
        { messages: COUNT, isExact: BOOLEAN },
        "How many messages other rules than the project's have mapped, or at most",
      ),
    ),
    'stoppedColumns?': objects({
      source: TEXT,
      type: TEXT,
      column: TEXT,
      events: COUNT,
      since: text('ISO 8601, in UTC'),
      newField: orNull(TEXT),
      steps: listOf(TEXT),
    }),
    'unreached?': objects({
      kind: oneOf('partition', 'file'),
      source: TEXT,
      partition: COUNT,
      from: COUNT,
      to: COUNT,
    }),
    'lineage?': orNull(listOf(ref('Lineage'))),
  }),
  EventCounts: object(
    {
      total: COUNT,
      mapped: COUNT,
      rejected: { type: 'object', additionalProperties: COUNT, description: 'By reason' },
      ignored: COUNT,
      tombstones: COUNT,
      duplicates: COUNT,
      erased: COUNT,
      expired: COUNT,
      removed: { ...COUNT, description: 'Messages whose rows another tool has deleted' },
      duplicateRows: COUNT,
      expiredRows: COUNT,
      removedRows: COUNT,
    },
    'What became of every message. The last three count the rows that are missing from mapped messages.',
  ),
  UnreadableTable: object({ name: TEXT, url: TEXT, error: TEXT }),
  Lineage: object(
    {
      source: TEXT,
      type: TEXT,
      fullName: TEXT,
      rules: objects({
        action: oneOf('emit', 'ignore', 'reject'),
        unnest: orNull(TEXT),
        where: orNull(TEXT),
        why: orNull(TEXT),
        at: TEXT,
        feeds: objects({
          column: TEXT,
          kind: oneOf('copied', 'computed', 'constant'),
          expression: TEXT,
          inputs: listOf(TEXT),
          by: TEXT,
          at: TEXT,
        }),
      }),
    },
    'The columns that one event type feeds',
  ),
  Rejects: object({
    table: TEXT,
    total: COUNT,
    groups: objects({
      reason: TEXT,
      type: orNull(TEXT),
      count: COUNT,
      firstAt: INSTANT,
      lastAt: INSTANT,
      samples: objects({
        kind: oneOf('partition', 'file'),
        source: TEXT,
        partition: COUNT,
        offset: COUNT,
        rejectedAt: INSTANT,
        message: TEXT,
        key: SHOWN,
        value: SHOWN,
        headers: objects({ key: TEXT, value: SHOWN }),
        'reading?': text(
          "For a file's record, the value of the header `eventfold.file` to give the playground",
        ),
      }),
    }),
    warnings: listOf(TEXT),
  }),
  Status: { ...ANY_OBJECT, description: 'As `eventfold status --format json` prints it' },
  Mappings: object({
    maps: TEXTS,
    examples: objects({ source: TEXT, type: TEXT, value: text('JSON') }),
  }),
  StoredTrial: object({ maps: EDITS }),
  StoredTrialResult: object({
    samples: objects({ source: TEXT, from: TEXT, messages: COUNT }),
    tables: objects({
      table: TEXT,
      messages: COUNT,
      changed: COUNT,
      withheld: {
        ...COUNT,
        description: 'The messages that were not tried, since no table holds their values',
      },
      columns: objects({ ...CHANGE, column: TEXT, changed: COUNT }),
      outcomes: objects({ ...CHANGE, from: TEXT, to: TEXT, count: COUNT }),
      rows: objects({ ...CHANGE, added: COUNT, removed: COUNT }),
      missingTypes: listOf(TEXT),
      untriedTypes: listOf(TEXT),
    }),
  }),
  Trial: object({
    'maps?': EDITS,
    'event?': object({
      value: text('JSON'),
      'source?': TEXT,
      'type?': TEXT,
      'key?': text('JSON, unless keyEncoding says otherwise'),
      'keyEncoding?': oneOf('json', 'text', 'base64'),
      'topic?': TEXT,
      'headers?': TEXTS,
    }),
    'reject?': object({ table: TEXT, source: TEXT, partition: COUNT, offset: COUNT, rejectedAt: TEXT }),
  }),
  TrialResult: object({
    diagnostics: objects({
      code: TEXT,
      severity: TEXT,
      message: TEXT,
      file: TEXT,
      ...POSITION,
      help: orNull(TEXT),
    }),
    sources: objects({ name: TEXT, types: listOf(TEXT) }),
    outcomes: orNull(
      objects({
        table: TEXT,
        type: orNull(TEXT),
        kind: oneOf('rows', 'ignored', 'rejected', 'duplicate', 'erased', 'expired'),
        'rows?': ROWS,
        'duplicateRows?': COUNT,
        'expiredRows?': COUNT,
        'reason?': TEXT,
        'message?': TEXT,
      }),
    ),
    eventError: orNull(object({ message: TEXT, help: orNull(TEXT) })),
  }),
};
