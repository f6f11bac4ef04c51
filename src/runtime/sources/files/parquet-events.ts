// Many writers do not say that a column of bytes is text, or that a column of text is JSON.
import { isUtf8 } from 'node:buffer';
import { parse, stringify } from 'lossless-json';
import { parseJson } from '../../../functions/support/json-text.ts';
import type { Source } from '../../../model/plan.ts';
import type { Field } from '../../../model/types.ts';
import type { JsonObject } from '../../decode/json/document.ts';
import { badUtf8 } from '../../decode/mismatch.ts';
import { fieldNamed, type FieldFinder } from './record-type.ts';

/** Undefined where the source's fields take the rows as they are. */
export function parquetEvents(
  source: Source,
  binary: string[],
  fieldsOf: FieldFinder,
): ((record: Buffer) => string) | undefined {
  const isText = (name: string, field: Field | undefined): boolean =>
    field !== undefined && field.type.kind !== 'bytes' && binary.includes(name);
  const differs = source.types.some(
    ({ fields }) =>
      fields.some(({ type }) => type.kind === 'json') ||
      binary.some((name) => isText(name, fieldNamed(fields, name))),
  );
  if (!differs) return undefined;

  const textOf = (base64: string, name: string): string => {
    const bytes = Buffer.from(base64, 'base64');
    return isUtf8(bytes) ? bytes.toString() : badUtf8(name);
  };
  return (record) => {
    const row = parse(record.toString(), null, { onDuplicateKey: ({ newValue }) => newValue }) as JsonObject;
    const fields = fieldsOf(row);
    const members = Object.entries(row).map(([name, value]) => {
      const field = fieldNamed(fields, name);
      const text = typeof value === 'string' && isText(name, field) ? textOf(value, name) : value;
      const json = typeof text === 'string' && field?.type.kind === 'json' ? parseJson(text) : null;
      return `${JSON.stringify(name)}:${json ?? stringify(text)}`;
    });
    return `{${members.join()}}`;
  };
}
