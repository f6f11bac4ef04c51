// Nothing in a JSON message says which branch of a oneOf it is, so its members have to.

export type JsonScalar = string | number | boolean | null;

/** As much of a JSON Schema as tells one branch from another. */
export interface JsonShape {
  /** From `const` or `enum`. */
  values?: JsonScalar[];
  /** JSON Schema's names of the types that are allowed. */
  types?: string[];
  members: [name: string, shape: JsonShape][];
  required: string[];
  /** Whether other members than these are forbidden. */
  closed: boolean;
}

/** One version of an event type that a JSON Schema describes. */
export interface JsonVariant {
  shape: JsonShape;
  /** Where a oneOf chooses it: at the top of a message (no name), or in a wrapper's only field. */
  chosenAt: string[][];
}
