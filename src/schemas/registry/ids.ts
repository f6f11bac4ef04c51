// Confluent's ids are numbers and GUIDs. Any other id is text that begins with its kind. An archive stores these.

/** A number, a GUID in lower case with hyphens, or what `namedId` gives. */
export type SchemaId = number | string;

/** `id` is Apicurio's after a zero byte, which does not say whether it is a global id or a content id. */
export type IdKind = 'globalId' | 'contentId' | 'id' | 'glue' | 'fingerprint';

export function namedId(kind: IdKind, value: string | bigint): string {
  return `${kind}:${value}`;
}

/** The kind is undefined for one of Confluent's ids. */
export function partsOfId(id: SchemaId): { kind: IdKind | undefined; value: string } {
  const [first, second] = String(id).split(':');
  return second === undefined ? { kind: undefined, value: first! } : { kind: first as IdKind, value: second };
}
