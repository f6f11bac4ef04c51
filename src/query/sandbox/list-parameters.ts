// DuckDB reads `column IN $text` as a search within the text, which would give wrong rows for a list that came as text.
import { invalidParameter } from '../parameters.ts';
import type { Parameter } from '../protocol.ts';
import type { ParsedQuery } from './parse.ts';
import { findAll, isExpression } from './tree.ts';

export const mayBeList = (parameter: Parameter | undefined): boolean =>
  parameter?.kind === 'list' || (parameter?.kind === 'value' && parameter.value === null);

/** `isList` is asked of each parameter that follows IN. */
export function requireLists({ root, text }: ParsedQuery, isList: (name: string) => boolean): void {
  for (const call of findAll(root, isExpression).filter((node) => node.function_name === 'contains')) {
    const { identifier, query_location: at } = call.arguments?.[0]?.expression ?? {};
    if (identifier === undefined || isList(identifier)) continue;
    if (!/\bin\s*$/i.test(Buffer.from(text).toString('utf8', Math.max(at! - 200, 0), at))) continue;
    throw invalidParameter(
      `$${identifier} follows IN, and is not a list`,
      `give a JSON array or, for text with commas, write IN string_split($${identifier}, ',')`,
    );
  }
}
