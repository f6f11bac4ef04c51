// Checks UNIQUE: the columns of the key, and that the rows of one message can differ in it.
import { childrenOf, type Expr } from '../../model/expr.ts';
import { namesOf } from '../../model/names.ts';
import type { Column, EmitRule, Table } from '../../model/plan.ts';
import { type Field, type SqlType, typeName } from '../../model/types.ts';
import { spellFieldPath, spellName } from '../spelling.ts';
import type { PathSyntax, TableStatement } from '../syntax/ast.ts';
import { declaredColumn } from './columns.ts';
import { isTime } from './partitioning.ts';
import type { Report } from './reporter.ts';

const INEXACT = 'equal numbers can differ in their last digits; declare it as DECIMAL, or leave it out';
const NESTED = 'put the value that identifies a row in a column of its own, and name that';
const UNFIT_TYPES: Partial<Record<SqlType['kind'], string>> = {
  float: INEXACT,
  double: INEXACT,
  json: NESTED,
  struct: NESTED,
  list: NESTED,
  map: NESTED,
};

export function checkUnique(
  { unique }: TableStatement,
  columns: Column[],
  invalid: Set<Field>,
  report: Report,
): Table['unique'] {
  if (unique === undefined) return undefined;
  const key: Column[] = [];
  for (const syntax of unique.columns) {
    const column = keyColumn(syntax, columns, invalid, report);
    if (column === undefined) continue;
    if (key.includes(column))
      report('bad-unique', syntax.at, `the key already has ${column.name}`, 'name it once');
    else key.push(column);
  }
  if (key.length < unique.columns.length) return undefined;

  // An instant narrows the search for a duplicate further than a date does.
  const times = key.filter(({ type }) => isTime(type));
  const time = times.find(({ type }) => type.kind !== 'date') ?? times[0];
  if (time !== undefined) return { columns: namesOf(key), time: time.name };
  const message = 'a key needs a time, so that a new row is compared only with the stored rows of its time';
  const candidate = columns.find(({ type, nullable }) => isTime(type) && !nullable);
  const help = candidate
    ? `add a time that a repeated message repeats: UNIQUE (${namesOf([...key, candidate])
        .map(spellName)
        .join(', ')})`
    : "declare the event's own time as TIMESTAMPTZ NOT NULL, and add it to the key";
  return report('bad-unique', unique.at, message, help);
}

function keyColumn(
  { names, at }: PathSyntax,
  columns: Column[],
  invalid: Set<Field>,
  report: Report,
): Column | undefined {
  const column = declaredColumn(names[0]!, columns, report);
  if (column === undefined || invalid.has(column)) return undefined;
  if (names.length > 1) {
    const path = spellFieldPath(names.map(({ text }) => text));
    return report('bad-unique', at, `a key is made of whole columns, and ${path} is not one`, NESTED);
  }
  const unfit = UNFIT_TYPES[column.type.kind];
  if (unfit !== undefined) {
    const what = column.role === 'block' ? 'a block' : typeName(column.type);
    return report('bad-unique', at, `${column.name} is ${what}, which cannot be in a key`, unfit);
  }
  if (column.nullable) {
    const message = `${column.name} can be NULL, so it cannot be in a key`;
    return report('bad-unique', at, message, `declare ${spellName(column.name)} NOT NULL`);
  }
  return column;
}

/** Under UNNEST, a key that is the same for every element would keep the first row and lose the others. */
export function checkKeyOfRule(
  { unique, columns }: Table,
  { unnest, fills }: EmitRule,
  report: Report,
): void {
  if (unique === undefined || unnest === undefined) return;
  const key = fills.filter((_, index) => unique.columns.includes(columns[index]!.name));
  if (key.some(({ value }) => readsVariable(value, unnest.name))) return;
  const element = spellName(unnest.name);
  report(
    'unique-ignores-element',
    unnest.list.at,
    `the key (${unique.columns.join(', ')}) does not read ${element}, so all but one of a message's rows would be duplicates`,
    `add to UNIQUE a column that is filled from ${element}, and that tells the elements apart`,
  );
}

function readsVariable(expr: Expr, name: string): boolean {
  if (expr.op === 'variable') return expr.name === name;
  if (expr.op === 'lambda' && expr.params.includes(name)) return false;
  return childrenOf(expr).some((child) => readsVariable(child, name));
}
