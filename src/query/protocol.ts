// The messages between the pool and a query process.
import type { ResultValue } from '../model/library.ts';
import type { Warehouse } from '../model/warehouse.ts';
import type { QueryFailure } from './errors.ts';
import type { ResultLimits } from './limits.ts';

export interface ProjectLocation {
  projectDir: string;
  warehouse: Warehouse;
  /** Set only for a caller who could read the warehouse's files anyway. The server never sets it. */
  withArchives?: boolean | undefined;
}

export interface ChildOptions extends ProjectLocation {
  spillDir: string;
  memoryBytes: number;
  spillBytes: number;
}

export type Parameter =
  | { kind: 'value'; value: null | boolean | string | Uint8Array }
  /** A number as JSON text, so that no digit is lost on the way. */
  | { kind: 'number'; text: string }
  | { kind: 'list'; items: Parameter[] }
  /** A value with a declared type, which `type` names as DuckDB does. `label` is the parameter's name in errors. */
  | { kind: 'declared'; type: string; text: string | null; label?: string };

/** A query's parameters, by their case-folded names. */
export type MatchedParameters = ReadonlyMap<string, Parameter>;

export interface SqlStatement {
  sql: string;
  /** The parameters by name. Positional parameters are named 1, 2 and so on. */
  parameters: Map<string, Parameter>;
}

export interface ResultColumn {
  /** No two columns of a result have the same name. */
  name: string;
  type: string;
}

export type ResultRow = Record<string, ResultValue>;

/** What one row is in each encoding. */
export interface EncodedRow {
  /** The text of a JSON object. */
  json: string;
  /** A line without its line ending. */
  csv: string;
  /** Each cell's JSON text. */
  cells: string[];
  values: ResultRow;
  /** The cells in PostgreSQL's text format, as a line of its COPY without the line ending. */
  postgres: string;
  /** A piece of the Parquet file, and not a row. */
  parquet: Uint8Array;
}

export type Encoding = keyof EncodedRow;

export interface QueryRequest<E extends Encoding = Encoding> extends SqlStatement, ResultLimits {
  encoding: E;
  /** Whether the result may come from, and serve, an equal query. */
  mayShare?: boolean;
  /** Set for a client with the reader's token, which gives no rejects. */
  isReader?: boolean | undefined;
  /** The zone in which days begin and times without an offset are read, as DuckDB names it. By default it is UTC. */
  timeZone?: string | undefined;
  /** Set for a query of PostgreSQL's catalog, with the connection's settings. */
  postgresSettings?: Record<string, string> | undefined;
  /** Asks only for the columns, and for the types of the parameters. Those that are given must be NULLs of their type. */
  onlyDescribes?: boolean | undefined;
}

/** A table or a view. */
export interface Relation {
  name: string;
  isView: boolean;
  comment: string | null;
  columns: (ResultColumn & { nullable: boolean; comment: string | null })[];
}

/**
 * What a result depends on beside its tables' snapshots, in PostgreSQL's words: nothing, the moment at which the query
 * runs, or chance.
 */
export type Volatility = 'immutable' | 'stable' | 'volatile';

export interface TableVersion {
  name: string;
  /** Undefined for a table that nothing has written. */
  version: string | undefined;
}

export interface ResultSummary {
  columns: ResultColumn[];
  rowCount: number;
  /** Whether a limit of the request left rows out. */
  truncated: boolean;
  /** Tables of the query that the mappings declare and nothing has written. They were read as empty. */
  unwritten: string[];
  /** How many files of the queried tables were read, and how many were skipped. */
  files: { read: number; pruned: number };
  /** Every table that the query read. */
  tables: TableVersion[];
  /** This is worked out only for a request that `mayShare`. */
  volatility?: Volatility | undefined;
  /** By the parameters' names, for a request that `onlyDescribes`. */
  parameterTypes?: Map<string, string>;
  /** Set if the result is that of an equal query's run. */
  isShared?: true;
}

export interface RowBatch<E extends Encoding = Encoding> {
  columns: ResultColumn[];
  rows: EncodedRow[E][];
}

export type SentRows = Pick<ResultSummary, 'columns' | 'rowCount' | 'truncated' | 'parameterTypes'>;

export type OnRows<E extends Encoding = Encoding> = (batch: RowBatch<E>) => void | Promise<void>;

/**
 * A call of the export `name` of `module`. It is for work other than SQL that a client could make endless, and that
 * therefore needs a query's limits.
 */
export interface Task {
  module: string;
  name: string;
  input: unknown;
}

export type Job =
  | { kind: 'query'; request: QueryRequest }
  | { kind: 'relations'; isReader: boolean }
  | { kind: 'task'; task: Task };

/** `options` comes first. The process sends no batch until the one before is `taken`. */
export type ToChild = { kind: 'options'; options: ChildOptions } | Job | { kind: 'taken' };

export type FromChild =
  | { kind: 'started' }
  | { kind: 'rows'; batch: RowBatch }
  | { kind: 'done'; result: unknown; reusable: boolean }
  | { kind: 'failed'; failure: QueryFailure; reusable: boolean };
