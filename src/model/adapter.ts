import type { Struct, Value } from './values.ts';

/** What an expression can ask of a message besides its fields. */
export interface MessageMeta {
  topic(): string;
  partition(): number;
  offset(): bigint;
  /** Microseconds since 1970. Null for a file. */
  timestamp(): bigint | null;
  /** A value of the source's KEY type, or a STRING if the source declares none. */
  key(): Value;
  header(name: string): string | null;
  /** The whole message as JSON text. */
  message(): string;
  /** Under PAYLOAD, the event as JSON text. By default it is the whole message. */
  payload?(): string;
}

/**
 * Runs one mapping on one event, which needs only the fields that the mapping reads. It returns no rows for an event
 * that is ignored, and throws a Rejection for one that is rejected.
 */
export type Adapter = (event: Struct, meta: MessageMeta) => Struct[];
