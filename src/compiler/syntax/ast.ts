// A map file as written. No name is resolved yet.
import type { Span } from '../../model/span.ts';

export interface MapFile {
  path: string;
  text: string;
  statements: Statement[];
}

export type Statement =
  | SourceStatement
  | EventStatement
  | TableStatement
  | IntoStatement
  | FromStatement
  | ForSetStatement
  | ForIgnoreStatement
  | TestStatement
  | BrokenStatement;

/** A string literal, unescaped. */
export interface StringSyntax {
  value: string;
  at: Span;
}

/** A type name or a pattern. A quoted name is never a pattern. */
export interface TypePattern extends Name {
  wildcard: boolean;
}

export interface SourceStatement {
  kind: 'source';
  name: Name;
  topics?: StringSyntax[];
  topicMatching?: StringSyntax;
  start?: 'earliest' | 'latest' | StringSyntax;
  schemas?: StringSyntax[];
  /** `isAvro` is for FORMAT AVRO JSON, whose value is `json`. */
  format?: { value: 'json' | 'avro' | 'protobuf' | 'csv'; isAvro?: true; delimiter?: StringSyntax; at: Span };
  /** `meta` is what follows a `$`, in which case the path has no names. */
  payload?: PathSyntax & { meta?: string };
  typeBy?: { kind: 'expr'; expr: ExprSyntax } | { kind: 'union'; field: Name };
  key?: { kind: 'type'; type: TypeSyntax; binary?: { at: Span } } | { kind: 'file'; path: StringSyntax };
  archive?: { period: PeriodSyntax | undefined; at: Span };
  at: Span;
}

/** A number and its unit, as in `90 DAYS`. */
export interface PeriodSyntax {
  amount: number;
  unit: string | undefined;
  at: Span;
}

/** A column, or a member below one, as in `card.tries`. */
export interface PathSyntax {
  names: Name[];
  at: Span;
}

export interface EventStatement {
  kind: 'event';
  /** Undefined for `EVENT *`. */
  name: Name | undefined;
  wireValues: StringSyntax[];
  fields: ColumnSyntax[] | undefined;
  at: Span;
}

export interface TableStatement {
  kind: 'table';
  name: Name;
  columns: ColumnSyntax[];
  sources?: Name[];
  partitionBy?: { transform: Name | undefined; column: Name; at: Span }[];
  clusterBy?: PathSyntax[];
  unique?: { columns: PathSyntax[]; at: Span };
  retain?: { period: PeriodSyntax; at: Span };
  dropped?: PathSyntax[];
  publishTo?: StringSyntax;
  record?: StringSyntax;
  compatibility?: Name;
  owner?: StringSyntax;
  comment?: StringSyntax;
  at: Span;
}

export interface ColumnSyntax {
  name: Name;
  shape:
    | { kind: 'value'; type: TypeSyntax; notNull: boolean }
    | { kind: 'discriminator'; symbols: Name[] }
    | { kind: 'block'; columns: ColumnSyntax[]; when: { discriminator: Name; symbols: Name[]; at: Span }[] };
  was?: Name;
  comment?: StringSyntax;
  at: Span;
}

export interface IntoStatement {
  kind: 'into';
  table: Name;
  at: Span;
}

export interface FromStatement {
  kind: 'from';
  types: TypePattern[];
  unnest?: { list: ExprSyntax; name: Name };
  where?: ExprSyntax;
  action: { kind: 'emit'; items: Item[] } | { kind: 'ignore' } | { kind: 'reject'; why: StringSyntax };
  at: Span;
}

export interface ForSetStatement {
  kind: 'for-set';
  types: TypePattern[];
  items: Item[];
  at: Span;
}

export interface ForIgnoreStatement {
  kind: 'for-ignore';
  types: TypePattern[];
  paths: Name[][] | 'all';
  at: Span;
}

export type Item = { at: Span } & (
  | { kind: 'assign'; column: Name; value: ExprSyntax }
  | { kind: 'column'; column: Name }
  | { kind: 'block'; column: Name; items: Item[] }
  /** `...` has an empty path. */
  | { kind: 'spread'; path: Name[] }
);

/** Valid JSON text, with its numbers and strings as they were written. */
export interface JsonText {
  json: string;
  at: Span;
}

export interface TestStatement {
  kind: 'test';
  title: StringSyntax;
  /** Undefined for `GIVEN MESSAGE`. A full name keeps its dots. */
  type: Name | undefined;
  body: JsonText;
  headers?: JsonText;
  /** The key as JSON, even if it was written as a SQL string. */
  key?: JsonText;
  expect: ExpectSyntax[];
  at: Span;
}

export type ExpectSyntax = { at: Span } & (
  | { kind: 'condition'; condition: ExprSyntax }
  | { kind: 'rows'; count: number }
  | { kind: 'ignored' }
  | { kind: 'rejected' }
);

/** Stands for a statement with a syntax error, so that the checker reports nothing that only follows from it. */
export interface BrokenStatement {
  kind: 'broken';
  keyword: 'source' | 'event' | 'table' | 'into' | 'from' | 'for' | 'test' | undefined;
  at: Span;
}

export interface Name {
  /** The name without its quotes. */
  text: string;
  quoted: boolean;
  at: Span;
}

export type TypeSyntax = { at: Span } &
  /** `name` is upper case, with one space between words (`DOUBLE PRECISION`); `args` as in DECIMAL(9,2). */
  (
    | { kind: 'named'; name: string; args: number[] }
    | { kind: 'enum'; symbols: Name[] }
    | {
        kind: 'struct';
        fields: { name: Name; type: TypeSyntax; notNull: boolean; was?: Name; comment?: string }[];
      }
    | { kind: 'list'; element: TypeSyntax }
    | { kind: 'map'; key: TypeSyntax; value: TypeSyntax }
  );

/** `!=` is read as `<>`, and `==` as `=`. */
export type BinaryOperator =
  | '+'
  | '-'
  | '*'
  | '/'
  | '//'
  | '%'
  | '||'
  | '='
  | '<>'
  | '<'
  | '<='
  | '>'
  | '>='
  | 'and'
  | 'or'
  | '->'
  | '->>';

export type ExprSyntax = { at: Span } & (
  | { kind: 'null' }
  | { kind: 'boolean'; value: boolean }
  /** The text has no sign and no underscores. */
  | { kind: 'number'; text: string }
  | { kind: 'string'; value: string }
  /** `DATE '2024-01-01'`. */
  | { kind: 'typed-string'; type: TypeSyntax; value: string }
  /** `INTERVAL '5 minutes'`, `INTERVAL 5 MINUTE`, `INTERVAL (n) DAY`. */
  | { kind: 'interval'; value: ExprSyntax; unit: Name | undefined }
  | { kind: 'name'; name: Name }
  /** `$topic`, without the dollar. */
  | { kind: 'meta'; name: string }
  | { kind: 'member'; of: ExprSyntax; name: Name }
  | { kind: 'index'; of: ExprSyntax; index: ExprSyntax }
  | { kind: 'unary'; operator: '-' | '+' | 'not'; operand: ExprSyntax }
  | { kind: 'binary'; operator: BinaryOperator; left: ExprSyntax; right: ExprSyntax }
  | { kind: 'is-null'; operand: ExprSyntax; negated: boolean }
  /** With `negated`, this is IS NOT DISTINCT FROM. */
  | { kind: 'is-distinct'; left: ExprSyntax; right: ExprSyntax; negated: boolean }
  | { kind: 'in'; operand: ExprSyntax; items: ExprSyntax[]; negated: boolean }
  | { kind: 'between'; operand: ExprSyntax; low: ExprSyntax; high: ExprSyntax; negated: boolean }
  | {
      kind: 'like';
      operand: ExprSyntax;
      pattern: ExprSyntax;
      escape?: ExprSyntax;
      ignoreCase: boolean;
      negated: boolean;
    }
  | {
      kind: 'case';
      operand?: ExprSyntax;
      arms: { when: ExprSyntax; then: ExprSyntax }[];
      otherwise?: ExprSyntax;
    }
  | { kind: 'cast'; operand: ExprSyntax; type: TypeSyntax; orNull: boolean }
  | { kind: 'call'; name: Name; args: ExprSyntax[] }
  | { kind: 'struct'; fields: { name: Name; value: ExprSyntax }[] }
  | { kind: 'list'; items: ExprSyntax[] }
  | { kind: 'lambda'; params: Name[]; body: ExprSyntax }
);

export type SyntaxOf<Kind extends ExprSyntax['kind']> = Extract<ExprSyntax, { kind: Kind }>;
