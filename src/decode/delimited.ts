// Reads a message of FORMAT CSV as the JSON of an event. With no header, its cells are its type's fields in order,
// beginning with those of `EVENT *`.
import { CsvError, parse } from 'csv-parse/sync';
import { getOrCompute } from '../base/collections.ts';
import { counted } from '../base/wording.ts';
import type { MessageMeta } from '../model/adapter.ts';
import { namesOf } from '../model/names.ts';
import { type EventType, type Source, UNDECLARED } from '../model/plan.ts';
import { orRejection, Rejection } from '../model/rejects.ts';
import type { Field } from '../model/types.ts';
import { cellJson, inStandardSpelling, isNullWord } from './files/csv/cells.ts';
import type { ColumnConventions } from './files/csv/conventions.ts';
import { typeByExpr } from './type-by.ts';
import { typeNamesOf } from './type-names.ts';

/** Throws a Rejection. */
export function rowsOf(text: string, delimiter: string): string[][] {
  // The parser takes twenty times as long to set up as such a line takes to decode.
  if (!/["\r\n\uFEFF]/.test(text)) return [text.split(delimiter)];
  try {
    return parse(text, {
      delimiter,
      bom: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_empty_lines: true,
    });
  } catch (error) {
    throw error instanceof CsvError ? new Rejection('undecodable', `not valid CSV: ${error.message}`) : error;
  }
}

function memberJson(cell: string, field: Field, conventions: ColumnConventions): string[] {
  // An empty cell is left out, so that its field takes its default.
  if (cell === '') return [];
  const spelled = isNullWord(cell.trim()) ? cell : inStandardSpelling(cell, field, conventions);
  return [`${JSON.stringify(field.name)}:${cellJson(spelled, field.type)}`];
}

/** Several lines give an array. The function throws a Rejection. */
export function delimitedEvents(source: Source): (text: string, meta: MessageMeta) => string {
  const { typeBy, commonFields, types, delimiter } = source;
  const typeOf = typeBy.kind === 'expr' ? typeByExpr(typeBy, typeNamesOf(source)) : () => types[0]!;
  // As in a file, only commas between the cells show that 2.500 has a decimal point.
  const conventions: ColumnConventions = delimiter === ',' ? {} : { decimalMark: 'unknown' };
  const common = namesOf(commonFields);
  const layouts = new Map<EventType, Field[]>();
  const eventJson = (cells: string[], meta: MessageMeta): string => {
    const first = Object.fromEntries(common.map((name, i) => [name, cells[i]?.trim() || null]));
    const type = orRejection(() => typeOf(first, meta));
    // The decoder meets the same problem, and can count an unknown type.
    if (type instanceof Rejection) return JSON.stringify(first);
    const fields = getOrCompute(layouts, type, () => [
      ...commonFields,
      ...type.fields.filter(({ name }) => !common.includes(name)),
    ]);
    if (cells.length !== fields.length && !(type.fullName === UNDECLARED && cells.length > fields.length)) {
      const problem = `the message has ${counted(cells.length, 'cell')}, but ${type.name} has ${counted(fields.length, 'field')}`;
      throw new Rejection(
        'schema_mismatch',
        `${problem}; check the delimiter, and declare a field for each cell`,
      );
    }
    return `{${fields.flatMap((field, i) => memberJson(cells[i]!, field, conventions)).join()}}`;
  };
  return (text, meta) => {
    const events = rowsOf(text, delimiter!).map((cells) => eventJson(cells, meta));
    return events.length === 1 ? events[0]! : `[${events.join()}]`;
  };
}
