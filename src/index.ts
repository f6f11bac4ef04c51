// The library. DuckDB and the Kafka client are loaded by the first call that needs them.
import type { FileResult, IngestOptions } from './runtime/ingest.ts';
import type { RunOptions } from './runtime/kafka-run/run.ts';
import type { Tally } from './runtime/tally.ts';

export type { Diagnostic } from './model/diagnostic.ts';
export { UserError } from './model/errors.ts';
export type { Plan } from './model/plan.ts';
export type { RejectReason } from './model/rejects.ts';
export type { Struct, Value } from './model/values.ts';
export { compileProject, InvalidProject, loadPlan, type CompiledProject } from './project/load.ts';
export { QueryError } from './query/errors.ts';
export { query, type QueryOptions, type QueryResult } from './query/query.ts';
export { messageAdapter, type JsonMessage, type Outcome } from './runtime/adapt.ts';
export type { FileResult, IngestOptions, RunOptions, Tally };

/** Loads JSON Lines files into the tables. Records that they already have add nothing. */
export async function ingest(options: IngestOptions): Promise<FileResult[]> {
  return (await import('./runtime/ingest.ts')).ingest(options);
}

/** Streams the sources' Kafka topics into their tables. Returns what was committed, by table. */
export async function run(options: RunOptions): Promise<Map<string, Tally>> {
  return (await import('./runtime/kafka-run/run.ts')).run(options);
}
