import type { Struct, Value } from './values.ts';

/** What an expression can ask of a message besides its fields. */
export interface MessageMeta {
  topic(): string;
  partition(): number;
  offset(): bigint;
  /** Microseconds since 1970. Null for a file. */
  timestamp(): bigint | null;
  /** Of the source's KEY type; a STRING without one. */
  key(): Value;
  header(name: string): string | null;
  /** JSON text. */
  message(): string;
}

/**
 * Runs one mapping on one event, which needs only the fields that the mapping reads.
 * No rows means ignored. It throws a Rejection to reject.
 */
export type Adapter = (event: Struct, meta: MessageMeta) => Struct[];
