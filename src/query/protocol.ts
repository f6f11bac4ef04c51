// What passes between the pool and a query process.
import type { Warehouse } from '../model/warehouse.ts';
import type { QueryFailure } from './errors.ts';
import type { ResultLimits } from './limits.ts';

export interface ChildOptions {
  projectDir: string;
  warehouse: Warehouse;
  spillDir: string;
  memoryBytes: number;
  spillBytes: number;
}

export type Parameter =
  | { kind: 'value'; value: null | boolean | string | Uint8Array }
  /** As JSON writes it, so that no digit is lost on the way. */
  | { kind: 'number'; text: string }
  | { kind: 'list'; items: Parameter[] }
  /** Of a saved query. `type` is in DuckDB's spelling, and `label` is its name in errors. */
  | { kind: 'declared'; type: string; text: string | null; label?: string };

export interface Statement {
  sql: string;
  /** By name. Positional parameters are named 1, 2 and so on. */
  parameters: Map<string, Parameter>;
}

export interface ResultColumn {
  /** Unique in its result. */
  name: string;
  type: string;
}

/**
 * Integers of 64 bits and more are bigints. Decimals, times, UUIDs and JSON are strings, spelled as over HTTP.
 * A struct is an object, and a MAP a Map.
 */
export type ResultValue =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | ResultValue[]
  | Map<ResultValue, ResultValue>
  | ResultRow;

export interface ResultRow {
  [column: string]: ResultValue;
}

/** What one row is in each encoding. */
export interface EncodedRow {
  /** An object's text. */
  json: string;
  /** A line without its end. */
  csv: string;
  /** Each cell's JSON text. */
  cells: string[];
  values: ResultRow;
  /** No row, but a stretch of the file. */
  parquet: Uint8Array;
}

export type Encoding = keyof EncodedRow;

export interface QueryRequest<E extends Encoding = Encoding> extends Statement, ResultLimits {
  encoding: E;
}

export interface ResultSummary {
  columns: ResultColumn[];
  rowCount: number;
  /** Whether a limit of the request left rows out. */
  truncated: boolean;
  /** Tables of the query that the mappings declare and nothing has written. They were read as empty. */
  unwritten: string[];
  /** Of the tables that it named. */
  files: { read: number; pruned: number };
}

export interface RowBatch<E extends Encoding = Encoding> {
  columns: ResultColumn[];
  rows: EncodedRow[E][];
}

export type Sent = Pick<ResultSummary, 'columns' | 'rowCount' | 'truncated'>;

export type SendRows = (batch: RowBatch) => Promise<void>;

/** Other work that a client can make endless, and that so needs a query's limits: `module`'s export `name`. */
export interface Task {
  module: string;
  name: string;
  input: unknown;
}

export type Job = { kind: 'query'; request: QueryRequest } | { kind: 'task'; task: Task };

/** `options` comes first. The process sends no batch until the one before is `taken`. */
export type ToChild = { kind: 'options'; options: ChildOptions } | Job | { kind: 'taken' };

export type FromChild =
  | { kind: 'started' }
  | { kind: 'rows'; batch: RowBatch }
  | { kind: 'done'; result: unknown; reusable: boolean }
  | { kind: 'failed'; failure: QueryFailure; reusable: boolean };
