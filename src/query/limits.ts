import { totalmem } from 'node:os';

export const MIB = 1024 * 1024;

/** What one query may use. */
export interface QueryLimits {
  /** The longest that a query may run. The wait for a process, and for the client to read, each get as long again. */
  timeoutMs: number;
  /** The resident memory of the query's whole process. */
  memoryBytes: number;
  /** Room for temporary files, for sorts and joins that outgrow memory. */
  spillBytes: number;
  /** How many queries run at once. */
  processes: number;
  /** How many queries may wait for a process. */
  queueLength: number;
  /** Room for the results that equal queries share. */
  sharedBytes: number;
}

/** The size at which a result is truncated. */
export interface ResultLimits {
  maxRows: number;
  maxBytes: number;
}

export interface ServerLimits extends QueryLimits {
  bodyBytes: number;
  /** For a JSON result, which is sent only when it is complete and can say that it was truncated. */
  document: ResultLimits;
  /** For CSV, NDJSON and Parquet, which are streamed. */
  stream: ResultLimits;
  /** Complete replies that wait on disk for their clients to read them. */
  unsent: { maxReplies: number; maxBytes: number };
  /** `loginMs` is how long a Postgres client may take to log in, and `idleMs` how long it may then be silent. */
  postgres: { maxConnections: number; loginMs: number; idleMs: number };
}

/** The machine's memory or, in a container, the container's share. */
const machineBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);

export const SERVER_LIMITS: ServerLimits = {
  timeoutMs: 30_000,
  memoryBytes: 2048 * MIB,
  spillBytes: 4096 * MIB,
  processes: 4,
  queueLength: 200,
  sharedBytes: 64 * MIB,
  bodyBytes: MIB,
  document: { maxRows: 100_000, maxBytes: 64 * MIB },
  stream: { maxRows: Infinity, maxBytes: 1024 * MIB },
  unsent: { maxReplies: 200, maxBytes: 2048 * MIB },
  postgres: { maxConnections: 100, loginMs: 10_000, idleMs: 3_600_000 },
};

/** For one user's own query, which they can stop. Only the machine needs protecting. */
export const LOCAL_LIMITS: QueryLimits = {
  timeoutMs: Infinity,
  memoryBytes: Math.floor(machineBytes * 0.75),
  spillBytes: 65_536 * MIB,
  processes: 1,
  queueLength: 0,
  sharedBytes: 0,
};

export const WHOLE_RESULT: ResultLimits = { maxRows: Infinity, maxBytes: Infinity };

export function mebibytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MiB`;
}
