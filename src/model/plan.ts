// The compiler's output. It is plain data, so it crosses to a worker and feeds every back end.
import type { Expr } from './expr.ts';
import type { JsonEncoding } from './json-encoding.ts';
import type { JsonVariant } from './json-shape.ts';
import type { Span } from './span.ts';
import type { Field, SqlType } from './types.ts';

export interface Plan {
  sources: Source[];
  tables: Table[];
  tests: Test[];
}

export interface Source {
  name: string;
  topics: { names: string[] } | { matching: string } | undefined;
  start: 'earliest' | 'latest' | { epochMs: number };
  /** Undefined means registry-framed or else plain JSON. */
  format: 'json' | 'avro' | 'protobuf' | 'csv' | undefined;
  /** Set for the format `csv`. */
  delimiter?: string;
  /** The globs of `SCHEMAS`, relative to the project. */
  schemas?: string[];
  /** Set for the formats `avro` and `protobuf`. */
  bare?: BareSchemas;
  /** The Avro and Protobuf schemas of each type, for a payload that is bare and for Avro's single-object encoding. */
  ownSchemas?: Partial<Record<BinaryFormat, BareSchemas>>;
  typeBy: TypeBy;
  payload?: Payload;
  /** Set while a JSON file is read, whose records may be messages of the source's topics as `kcat -J` prints them. */
  readsDumps?: boolean;
  key: SqlType | undefined;
  /** Set by `KEY … BINARY`, for a key that is a number in big-endian bytes and not text. */
  keyIsBinary?: boolean;
  /** Set by `ARCHIVE`. With no `days`, messages are kept for ever. */
  archive?: { days: number | undefined };
  types: EventType[];
  /** The fields of `EVENT * (…)`. Each type's `fields` already include them. */
  commonFields: Field[];
  at: Span;
}

export type BinaryFormat = 'avro' | 'protobuf';

export interface Payload {
  /** Empty for `PAYLOAD $message`. */
  path: string[];
  /** The full names of the records in SCHEMAS that are envelopes. */
  envelopes: string[];
  /** The fields of `EVENT *`. Each is the payload's where that has it, and else the envelope's. */
  eitherFields: string[];
}

/** The field that holds all of an envelope's fields, so that a rule can reach one that the payload hides. */
export const ENVELOPE = '$envelope';

/** The project's schemas as text, for bodies that name no schema of their own. */
export interface BareSchemas {
  /** The schema files that the source names. `files` also has the files that these refer to. */
  paths: string[];
  files: { path: string; text: string }[];
  /** The schemas that a body is read with: one for each type if TYPE BY tells them apart, else one for all. */
  roots: (BareRoot & { type: string | undefined })[];
  key: BareRoot | undefined;
}

export interface BareRoot {
  path: string;
  /** Undefined for a file that is no record, such as a union. */
  fullName: string | undefined;
}

export type TypeBy =
  | { kind: 'schema' }
  | { kind: 'union'; field: string }
  /** A STRING expression. `fields` are the message's paths that it reads, as nullable strings and structs. */
  | { kind: 'expr'; expr: Expr; fields: Field[] };

/** The name of the type that stands for all the undeclared types that `EVENT *` lets through. */
export const UNDECLARED = '*';

export interface EventType {
  /** The short name, or the full name if two types of the source share one. It is stored as `_type`. */
  name: string;
  fullName: string;
  /** Other full names that a writer's schema may give it. */
  aliases: string[];
  /** The values of `AS`, by which a message names the type. `*` in one is a wildcard. */
  wireValues: string[];
  /** The union of its versions' fields. */
  fields: Field[];
  /** Under `TYPE BY UNION` or `PAYLOAD`, those of `fields` that the envelope holds and the event does not. */
  envelopeFields: string[];
  /** Set if the envelope has earlier versions too: the fields that its producers write now. */
  currentEnvelope?: Field[] | undefined;
  /** The type's schema files, oldest first. Empty for a type that an EVENT declares. */
  versions: { file: string; fields: Field[] }[];
  /** Set if JSON Schema describes the type, with an entry for each version. */
  json?: JsonVariant[];
  /** Set if Avro or Protobuf describes the type. */
  encoding?: JsonEncoding;
  at: Span;
}

export interface Table {
  name: string;
  /** The declared columns. `storedColumns` adds the origin columns. */
  columns: Column[];
  sources: string[];
  partitionBy: PartitionField[];
  /** The columns of `CLUSTER BY`. */
  clusterBy?: string[];
  /** The columns of `UNIQUE`, and the one of them that is a time. */
  unique?: { columns: string[]; time: string };
  /** The period of `RETAIN`, and the time column of `PARTITION BY` that it goes by. */
  retain?: { days: number; column: string };
  /** The paths of `DROPPED`, each from a column down. */
  dropped?: string[][];
  /** The topic of `PUBLISH TO`. */
  publishTo?: string;
  /** Set only on the table that `archiveOf` makes for a source, which is not among the plan's tables. */
  archives?: string;
  record: string | undefined;
  compatibility: CompatibilityLevel;
  owner: string | undefined;
  comment: string | undefined;
  /** One for each type that the table names. Any other type is skipped. */
  mappings: Mapping[];
  at: Span;
}

export interface Column extends Field {
  role: 'value' | 'discriminator' | 'block';
  /** A block is filled exactly when all of these hold. Empty for other roles. */
  when: { discriminator: string; symbols: string[] }[];
  at: Span;
}

export interface PartitionField {
  column: string;
  transform: 'identity' | 'hour' | 'day' | 'month' | 'year';
}

export const COMPATIBILITY_LEVELS = [
  'NONE',
  'BACKWARD',
  'BACKWARD_TRANSITIVE',
  'FORWARD',
  'FORWARD_TRANSITIVE',
  'FULL',
  'FULL_TRANSITIVE',
] as const;

export type CompatibilityLevel = (typeof COMPATIBILITY_LEVELS)[number];

/** How one table takes one event type. */
export interface Mapping {
  source: string;
  type: string;
  /** The first rule that applies is taken. If none does, the event is rejected as `no_rule`. */
  rules: Rule[];
}

export type Rule = { where: Expr | undefined; at: Span } & (
  | {
      action: 'emit';
      /** A rule with UNNEST always applies, and its `where` filters the elements. */
      unnest: { list: Expr; name: string } | undefined;
      /** One for each of the table's columns, in order. */
      fills: Fill[];
    }
  | { action: 'ignore' }
  | { action: 'reject'; why: string }
);

export type EmitRule = Rule & { action: 'emit' };

/** The value that a rule gives one column. */
export interface Fill {
  /** Has exactly the column's type, and is nullable only if the column is. It is a NULL literal when `unset`. */
  value: Expr;
  /** What gave the value: the EMIT, a FOR … SET, a field of the same name, a `...path`, or nothing. */
  by: 'emit' | 'set' | 'name' | 'spread' | 'unset';
}

export interface Test {
  title: string;
  table: string;
  source: string;
  /** Undefined for `GIVEN MESSAGE`. */
  type: string | undefined;
  /** The event or message as JSON text. */
  body: string;
  headers: [name: string, value: string][];
  /** The key as JSON text. */
  key: string | undefined;
  expect: Expectation[];
  at: Span;
}

export type Expectation = { at: Span } & (
  | {
      kind: 'condition';
      /** Its `field` nodes name columns of the first row. */
      condition: Expr;
      text: string;
    }
  | { kind: 'rows'; count: number }
  | { kind: 'ignored' }
  | { kind: 'rejected' }
);

/** The types that `KEY … BINARY` takes, with Kafka's serializer of each and how many bytes it writes. */
export const BINARY_KEYS: Partial<Record<SqlType['kind'], { serializer: string; byteCount: number }>> = {
  int: { serializer: 'IntegerSerializer', byteCount: 4 },
  bigint: { serializer: 'LongSerializer', byteCount: 8 },
  float: { serializer: 'FloatSerializer', byteCount: 4 },
  double: { serializer: 'DoubleSerializer', byteCount: 8 },
};
