/** What an old reader sees in place of a symbol that was added later. */
export const UNKNOWN_SYMBOL = '_UNKNOWN';

/** A name that Avro accepts. What it does not is escaped as Iceberg's writers do: `user-id` is `user_x2Did`. */
export function avroName(name: string): string {
  const escaped = (unit: string): string => `_x${unit.charCodeAt(0).toString(16).toUpperCase()}`;
  return name.replace(/\W/g, escaped).replace(/^\d|^$/, '_$&');
}
