// A row of cells as the JSON of an event: columns find their fields, and cells take those fields' types.
import { shown } from '../../../../functions/support/failure.ts';
import { counted } from '../../../../model/counted.ts';
import type { Source } from '../../../../model/plan.ts';
import { Rejection } from '../../../../model/rejects.ts';
import type { Field } from '../../../../model/types.ts';
import { mismatch } from '../../../decode/mismatch.ts';
import { fieldNamed, type FieldFinder } from '../record-type.ts';
import { cellJson, isPlain, isRounded } from './cells.ts';

interface Cells {
  [name: string]: Cells | string | null;
}

type Row = Record<string, string | null>;

interface Header {
  columns: string[];
  /** Where each column lies in the event. */
  paths: string[][];
  /** Each column has its field's own name. */
  isExact: boolean;
}

const folded = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
const noCells = (): Cells => Object.create(null) as Cells;

function allNames({ types, typeBy }: Source): Set<string> {
  const fields = [...types.flatMap((type) => type.fields), ...(typeBy.kind === 'expr' ? typeBy.fields : [])];
  return new Set(fields.flatMap(({ name, aliases = [] }) => [name, ...aliases]));
}

/** `Driver ID` is the field driverId, if only one field is named so. `pickup.lat` is a member of pickup. */
function pathsOf(columns: string[], known: Set<string>): string[][] {
  const fieldFor = (column: string): string => {
    const near = known.has(column) ? [] : [...known].filter((name) => folded(name) === folded(column));
    return near.length === 1 && !columns.includes(near[0]!) ? near[0]! : column;
  };
  return columns.map(fieldFor).map((column) => {
    const [first, ...rest] = known.has(column) ? [column] : column.split('.');
    return rest.length === 0 || columns.includes(first!) ? [column] : [fieldFor(first!), ...rest];
  });
}

function nested(row: Row, { columns, paths }: Header): Cells {
  const cells = noCells();
  paths.forEach((path, i) => {
    let parent = cells;
    for (const name of path.slice(0, -1)) {
      const child = parent[name];
      parent = child && typeof child === 'object' ? child : (parent[name] = noCells());
    }
    parent[path.at(-1)!] ??= row[columns[i]!]!;
  });
  return cells;
}

function valueJson(value: Cells[string], field: Field | undefined): string {
  if (value === null) return 'null';
  if (typeof value === 'object') {
    const json = objectJson(value, field?.type.kind === 'struct' ? field.type.fields : []);
    return isBlank(value) && field?.nullable !== false ? 'null' : json;
  }
  if (field && isRounded(value, field.type))
    mismatch(field.name, `is ${value}, which a spreadsheet has rounded; export the column as text`);
  return field ? cellJson(value, field.type) : JSON.stringify(value);
}

function isBlank(value: Cells[string]): boolean {
  return typeof value === 'string' ? false : value === null || Object.values(value).every(isBlank);
}

function objectJson(cells: Cells, fields: Field[]): string {
  let members = '';
  for (const name in cells) {
    const field = fieldNamed(fields, name);
    const json = valueJson(cells[name]!, field);
    // Left out, a required field takes its default.
    if (json !== 'null' || field?.nullable !== false) members += `,${JSON.stringify(name)}:${json}`;
  }
  return `{${members.slice(1)}}`;
}

function isReady(row: Row, columns: string[], fields: Field[]): boolean {
  return columns.every((name) => {
    const [cell, field] = [row[name] as string | null, fieldNamed(fields, name)];
    return !field || (cell === null ? field.nullable : isPlain(cell, field.type));
  });
}

/** The function that it gives throws a Rejection. */
export function csvEvents(source: Source, fieldsOf: FieldFinder): (record: Buffer) => string {
  const known = allNames(source);
  const headerOf = (columns: string[]): Header => {
    const paths = pathsOf(columns, known);
    if (known.size > 0 && !paths.some(([name]) => known.has(name!))) {
      const problem = `no column of the header ${shown(columns.join())} is a field of source ${source.name}`;
      throw new Rejection('schema_mismatch', `${problem}; begin the file with a row of field names`);
    }
    return { columns, paths, isExact: paths.every((path, i) => path[0] === columns[i]) };
  };
  let header: Header | undefined;
  return (record) => {
    const text = record.toString();
    const row = JSON.parse(text) as Row | [string[], string[]];
    if (Array.isArray(row)) {
      const problem = `the row has ${counted(row[1].length, 'cell')}, but the header has ${row[0].length}`;
      throw new Rejection('undecodable', problem);
    }
    const columns = Object.keys(row);
    const last = header?.columns;
    if (last?.length !== columns.length || columns.some((name, i) => name !== last[i]))
      header = headerOf(columns);
    const cells = header!.isExact ? row : nested(row, header!);
    const fields = fieldsOf(cells);
    return cells === row && isReady(row, columns, fields) ? text : objectJson(cells, fields);
  };
}
