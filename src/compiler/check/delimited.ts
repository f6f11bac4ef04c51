// Checks FORMAT CSV, under which a message's cells fill its type's fields by their place.
import { findByName } from '../../model/names.ts';
import type { CheckedSource, CheckContext } from './context.ts';

/** Returns the delimiter. Undefined for any other format. */
export function checkDelimited(
  { source, statement }: CheckedSource,
  { report }: CheckContext,
): string | undefined {
  const { format } = statement;
  if (format?.value !== 'csv') return undefined;
  const { value: written = ',', at } = format.delimiter ?? { value: undefined, at: format.at };
  const delimiter = written === '\\t' ? '\t' : written;
  if (!/^[^"\r\n]+$/.test(delimiter))
    report(
      'bad-csv-format',
      at,
      'a delimiter cannot be empty, a quote or a line end',
      "write one like ';', or '\\t' for a tab",
    );
  const { typeBy, commonFields, types, payload } = source;
  const isPlaced = ({ name }: { name: string }): boolean =>
    findByName(commonFields, name, (each) => each.name) !== undefined;
  const unplaced = typeBy.kind === 'expr' ? typeBy.fields.find((field) => !isPlaced(field)) : undefined;
  const help =
    'declare the cells that every message begins with, up to the type, in EVENT * (…), and name one in TYPE BY';
  if (unplaced) report('bad-csv-format', format.at, `nothing says which cell is ${unplaced.name}`, help);
  else if (typeBy.kind !== 'expr' && types.length > 1)
    report('bad-csv-format', format.at, "nothing says which of several types a message's cells are", help);
  if (payload?.path.length)
    report(
      'bad-csv-format',
      format.at,
      'cells cannot be an envelope',
      'remove PAYLOAD; only PAYLOAD $message, for several lines, goes with FORMAT CSV',
    );
  return delimiter;
}
