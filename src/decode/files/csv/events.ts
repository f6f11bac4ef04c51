// A row of cells as the JSON of an event: columns find their fields, and cells take those fields' types.
import { counted } from '../../../base/wording.ts';
import { shown } from '../../../compiler/functions/support/failure.ts';
import type { Source } from '../../../model/plan.ts';
import { Rejection } from '../../../model/rejects.ts';
import type { Field, SqlType } from '../../../model/types.ts';
import { namesOf } from '../../mismatch.ts';
import { fieldNamed, type FieldFinder } from '../record-type.ts';
import { cellJson, inStandardSpelling, isPlain, chosenReading } from './cells.ts';
import { type ColumnConventions, type Conventions, dateReadings, numberReadings } from './conventions.ts';

interface Cells {
  [name: string]: Cells | string | null;
}

export type Row = Record<string, string | null>;

/** The type that each column has in a row, if the row's event declares it. */
export type ColumnTypes = (row: Row) => (column: string) => SqlType | undefined;

interface CsvHeader {
  columns: string[];
  /** Each column's path in the event. */
  paths: string[][];
  /** Whether every column has exactly its field's name. */
  isExact: boolean;
  /** False if the source has fields and no column names one of them. */
  isKnown: boolean;
  conventions: ColumnConventions[];
}

const folded = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
const noCells = (): Cells => Object.create(null) as Cells;

function allNames({ types, typeBy, payload }: Source): Set<string> {
  const fields = [...types.flatMap((type) => type.fields), ...(typeBy.kind === 'expr' ? typeBy.fields : [])];
  return new Set([...fields.flatMap(namesOf), ...(payload?.path.slice(0, 1) ?? [])]);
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

function nested(row: Row, { columns, paths }: CsvHeader): Cells {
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
    if (isBlank(value) && field?.nullable !== false) return 'null';
    return objectJson(value, field?.type.kind === 'struct' ? field.type.fields : []);
  }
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
    // A required field is left out instead of being null, so that it takes its default.
    if (json !== 'null' || field?.nullable !== false) members += `,${JSON.stringify(name)}:${json}`;
  }
  return `{${members.slice(1)}}`;
}

function isReady(row: Row, { columns, conventions }: CsvHeader, fields: Field[]): boolean {
  return columns.every((name, i) => {
    const cell = row[name] as string | null;
    const field = fieldNamed(fields, name);
    return !field || (cell === null ? field.nullable : isPlain(cell, field.type, conventions[i]!));
  });
}

function fieldAt(fields: Field[], path: string[]): Field | undefined {
  let field = fieldNamed(fields, path[0]!);
  for (let i = 1; i < path.length; i++)
    field = field?.type.kind === 'struct' ? fieldNamed(field.type.fields, path[i]!) : undefined;
  return field;
}

const cellsOf = (row: Row, header: CsvHeader): Cells => (header.isExact ? row : nested(row, header));

/** Caches the last header. A file has only one, but the rejects of several files are replayed together. */
function csvHeaderFinder(source: Source, conventions: Conventions): (row: Row) => CsvHeader {
  const known = allNames(source);
  let header: CsvHeader | undefined;
  return (row) => {
    const columns = Object.keys(row);
    const last = header?.columns;
    if (last?.length === columns.length && columns.every((name, i) => name === last[i])) return header!;
    const paths = pathsOf(columns, known);
    header = {
      columns,
      paths,
      isExact: paths.every((path, i) => path[0] === columns[i]),
      isKnown: known.size === 0 || paths.some(([name]) => known.has(name!)),
      conventions: columns.map((name) => (Object.hasOwn(conventions, name) ? conventions[name]! : {})),
    };
    return header;
  };
}

export function columnTypes(source: Source, fieldsOf: FieldFinder): ColumnTypes {
  const headerOf = csvHeaderFinder(source, {});
  return (row) => {
    const header = headerOf(row);
    const fields = fieldsOf(cellsOf(row, header));
    return (column) => fieldAt(fields, header.paths[header.columns.indexOf(column)]!)?.type;
  };
}

/** The cell that marks the file's row of totals, if it has one. */
function totalsCellOf(conventions: Conventions): { column: string; label: string } | undefined {
  return Object.entries(conventions).flatMap(([column, { totalsLabel: label }]) =>
    label === undefined ? [] : [{ column, label }],
  )[0];
}

/** Converts records to the JSON of events. The function that is returned throws a Rejection. */
export function csvEvents(
  source: Source,
  fieldsOf: FieldFinder,
  conventions: Conventions = {},
): (record: Buffer) => string {
  const headerOf = csvHeaderFinder(source, conventions);
  const totals = totalsCellOf(conventions);
  return (record) => {
    const text = record.toString();
    const row = JSON.parse(text) as Row | [string[], string[]];
    if (Array.isArray(row)) {
      const problem = `the row has ${counted(row[1].length, 'cell')}, but the header has ${row[0].length}`;
      throw new Rejection('undecodable', problem);
    }
    const header = headerOf(row);
    if (!header.isKnown) {
      const problem = `no column of the header ${shown(header.columns.join())} is a field of source ${source.name}`;
      throw new Rejection('schema_mismatch', `${problem}; begin the file with a row of field names`);
    }
    if (totals && row[totals.column] === totals.label) {
      const problem = `the row ${shown(totals.label)} holds the totals of the rows above it, and is no event`;
      throw new Rejection('schema_mismatch', problem);
    }
    const fields = fieldsOf(cellsOf(row, header));
    if (header.isExact && isReady(row, header, fields)) return text;
    header.columns.forEach((column, i) => {
      const cell = row[column];
      const field = fieldAt(fields, header.paths[i]!);
      if (cell && field && !isPlain(cell, field.type, header.conventions[i]!))
        row[column] = inStandardSpelling(cell, field, header.conventions[i]!);
    });
    return objectJson(cellsOf(row, header), fields);
  };
}

/** Excludes text that may be a code, such as +49 171 234, (030), 007,5 or 192.168.100.200. */
const IS_QUANTITY = /^(?!\d+(?:\.\d+){3}$)(?![+(]?0\d|\+).*[.,]/;

function respelled(cell: string, conventions: ColumnConventions): string {
  const text = cell.trim();
  const readings = dateReadings(text) ?? (IS_QUANTITY.test(text) ? numberReadings(text) : undefined);
  return (readings && chosenReading(readings, text, conventions)) ?? cell;
}

/**
 * Converts records for `infer`, before columns have types. Numbers and dates get the spelling that ingest would give
 * them. The row of totals is no sample, and gives undefined.
 */
export function csvSamples(conventions: Conventions = {}): (record: Buffer) => string | undefined {
  const totals = totalsCellOf(conventions);
  const byColumn = new Map(Object.entries(conventions));
  return (record) => {
    const row = JSON.parse(record.toString()) as Row | unknown[];
    if (Array.isArray(row)) return record.toString();
    if (totals && row[totals.column] === totals.label) return undefined;
    for (const [column, cell] of Object.entries(row))
      if (cell) row[column] = respelled(cell, byColumn.get(column) ?? {});
    return JSON.stringify(row);
  };
}
