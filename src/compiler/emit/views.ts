// Writes a view for each event type, in the shape that a table of that type alone would have. It undoes the mapping.
import { groupBy } from '../../base/collections.ts';
import { duckdbType, quoteName, quoteText } from '../../base/duckdb-sql.ts';
import type { Expr } from '../../model/expr.ts';
import {
  ENVELOPE,
  UNDECLARED,
  type EmitRule,
  type EventType,
  type Plan,
  type Table,
} from '../../model/plan.ts';
import { rulesFor } from '../../model/rules.ts';
import { isNested } from '../../model/sql-types.ts';
import { structFields, type Field } from '../../model/types.ts';

export const VIEW_MARK =
  '-- Written by `eventfold compile --target views`, which overwrites or removes it. To keep an edit, delete this line.';

/** For each path of the event's fields, the SQL that gives its value back. */
type Recovered = Map<string, string[]>;

/** The functions that lose nothing of a whole number, each with its inverse. */
const INVERSES = new Map([
  ['epoch_ms', 'epoch_ms'],
  ['make_timestamp', 'epoch_us'],
  ['to_timestamp', 'epoch'],
]);

function pathOf(expr: Expr): string[] | undefined {
  if (expr.op === 'field') return [expr.name];
  if (expr.op !== 'member') return undefined;
  const parent = pathOf(expr.of);
  return parent && [...parent, expr.name];
}

/** Notes which field `value` is, given the `sql` that reads it from a row. */
function recover(value: Expr, sql: string, found: Recovered): void {
  const path = pathOf(value)?.join('\0');
  if (path !== undefined) return void found.set(path, [...(found.get(path) ?? []), sql]);
  if (value.op === 'struct')
    for (const [index, { name }] of structFields(value.type).entries())
      recover(value.values[index]!, `${sql}.${quoteName(name)}`, found);
  const castBack = (inner: Expr, stored: string, storedType: string): void => {
    const type = duckdbType(inner.type);
    recover(inner, type === storedType ? stored : `CAST(${stored} AS ${type})`, found);
  };
  if (value.op === 'cast' && value.mode === 'assign') {
    const isRounded = value.of.type.kind === 'bigint' && value.type.kind === 'double';
    const isSame = duckdbType(value.of.type) === duckdbType(value.type);
    if (isSame || !(isRounded || isNested(value.type) || value.type.kind === 'json'))
      castBack(value.of, sql, duckdbType(value.type));
  }
  if (value.op !== 'call') return;
  let argument = value.args[0];
  if (value.onNull === 'reject') return recover(argument!, sql, found);
  if (argument?.op === 'cast' && argument.mode === 'assign') argument = argument.of;
  const inverse = value.args.length === 1 ? INVERSES.get(value.name) : undefined;
  if (inverse && ['int', 'bigint'].includes(argument!.type.kind))
    castBack(argument!, `${inverse}(${sql})`, inverse === 'epoch' ? 'DOUBLE' : 'BIGINT');
}

/** The SQL of a field, if every rule stores it in the same way. */
function fieldSql(field: Field, path: string[], byRule: Recovered[]): string | undefined {
  const [first = [], ...others] = byRule.map((found) => found.get(path.join('\0')) ?? []);
  const whole = first.find((sql) => others.every((candidates) => candidates.includes(sql)));
  if (whole !== undefined || field.type.kind !== 'struct') return whole;
  const { fields } = field.type;
  const members = fields.map((member) => fieldSql(member, [...path, member.name], byRule));
  if (members.includes(undefined)) return undefined;
  const struct = `struct_pack(${fields.map(({ name }, index) => `${quoteName(name)} := ${members[index]}`).join(', ')})`;
  // Only a required member tells a NULL struct from one of NULLs.
  const required = members[fields.findIndex(({ nullable }) => !nullable)];
  return field.nullable ? required && `CASE WHEN ${required} IS NOT NULL THEN ${struct} END` : struct;
}

const asComment = (text: string): string => `-- ${text.replace(/[\r\n]/g, ' ')}`;

interface TypeView {
  type: EventType;
  columnCount: number;
  sql: string;
}

function viewIn(table: Table, source: string, type: EventType, { sources }: Plan): TypeView | undefined {
  const rules = rulesFor(table, source, type.name);
  const emits = rules.filter((rule): rule is EmitRule => rule.action === 'emit');
  // Under UNNEST the rows are not the events.
  if (emits.length === 0 || emits.some(({ unnest }) => unnest)) return undefined;
  const byRule = emits.map(({ fills }) => {
    const found: Recovered = new Map();
    for (const [index, { name }] of table.columns.entries())
      recover(fills[index]!.value, quoteName(name), found);
    return found;
  });
  // An envelope's field can be read in two ways, unless the payload has one of its name.
  for (const found of byRule)
    for (const [path, sql] of [...found]) {
      const [head, ...rest] = path.split('\0');
      if (head === ENVELOPE && type.envelopeFields.includes(rest[0]!))
        found.set(rest.join('\0'), [...(found.get(rest.join('\0')) ?? []), ...sql]);
    }
  const fields = type.fields.filter(({ name }) => name !== ENVELOPE);
  const columns = fields.map((field) => ({ name: field.name, sql: fieldSql(field, [field.name], byRule) }));
  const selected = columns.flatMap(({ name, sql }) =>
    sql === undefined ? [] : sql === quoteName(name) ? sql : `${sql} AS ${quoteName(name)}`,
  );
  if (selected.length === 0) return undefined;

  const lost = columns.flatMap(({ name, sql }) => (sql === undefined ? name : []));
  const namesakes = sources.filter(
    (each) => each.name !== source && rulesFor(table, each.name, type.name).length > 0,
  );
  const notes = [
    `The ${type.name} events in ${table.name}.`,
    ...(lost.length > 0
      ? [`The table does not keep these fields as they came, so the view lacks them: ${lost.join(', ')}.`]
      : []),
    ...(emits.length < rules.length || emits.at(-1)!.where
      ? ['Events that the rules ignore or reject are not in it.']
      : []),
    ...namesakes.map(({ name }) => `Those of the source ${name} are in it too.`),
  ];
  const sql = `${VIEW_MARK}\n${notes.map(asComment).join('\n')}\nSELECT\n  ${selected.join(',\n  ')}\nFROM ${quoteName(table.name)}\nWHERE _type = ${quoteText(type.name)};\n`;
  return { type, columnCount: selected.length, sql };
}

/** Each type's view reads the table that keeps most of its fields. */
export function viewFiles(plan: Plan, warn: (message: string) => void = () => {}): Map<string, string> {
  const views = plan.sources.flatMap(({ name, types }) =>
    types
      .filter(({ fullName }) => fullName !== UNDECLARED)
      .flatMap(
        (type) =>
          plan.tables
            .flatMap((table) => viewIn(table, name, type, plan) ?? [])
            .sort((a, b) => b.columnCount - a.columnCount)[0] ?? [],
      ),
  );
  const safe = (name: string): string => name.replace(/[^\p{L}\p{N}_-]/gu, '_');
  const byName = groupBy(views, ({ type }) => safe(type.name).toLowerCase());
  const files = new Map<string, string>();
  for (const [name, namesakes] of byName) {
    const isTable = plan.tables.some((table) => table.name.toLowerCase() === name);
    for (const [index, { type, sql }] of namesakes.entries()) {
      const number = index + (isTable ? 2 : 1);
      const view = `${safe(type.name)}${number > 1 ? `_${number}` : ''}`;
      if (number > 1)
        warn(
          `the view of ${type.name} is ${view}, since ${isTable ? 'a table' : 'another view'} has its name; change the queries that read the old table`,
        );
      files.set(`${view}.sql`, sql);
    }
  }
  return files;
}
