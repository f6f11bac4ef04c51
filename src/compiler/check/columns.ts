// Checks a TABLE's columns: their names and types, and the WHEN of each block.
import { clashingPaths, nestedFields } from '../../model/iceberg-paths.ts';
import { UNKNOWN_SYMBOL, findByName, namesOf } from '../../model/names.ts';
import type { Column } from '../../model/plan.ts';
import type { Field, SqlType } from '../../model/types.ts';
import { spellFieldPath, spellName } from '../spelling.ts';
import type { ColumnSyntax, TableStatement, Name } from '../syntax/ast.ts';
import { suggest } from './advice.ts';
import { checkField, checkFields, labelsOf, withoutDuplicates } from './fields.ts';
import type { Report } from './reporter.ts';

type Condition = (ColumnSyntax['shape'] & { kind: 'block' })['when'][number];

/**
 * DuckDB's time to open a file doubles with each nested list. The limit also keeps Parquet's levels within one byte.
 */
const MAX_NESTED_LISTS = 16;

export function checkColumns(
  table: TableStatement,
  report: Report,
): { columns: Column[]; invalid: Set<Field> } {
  const invalid = new Set<Field>();
  const declared = withoutDuplicates(table.columns, 'column', true, report).map((syntax) => {
    const shape = shapeOf(syntax, report);
    const role = syntax.shape.kind;
    const column: Column = {
      ...labelsOf(syntax),
      type: { kind: 'json' },
      nullable: true,
      ...shape,
      role,
      when: [],
      at: syntax.at,
    };
    if (shape === undefined) invalid.add(column);
    checkColumnName(syntax.name, report);
    checkType(column.type, syntax, report);
    return { syntax, column };
  });

  const columns = declared.map(({ column }) => column);
  checkPaths(declared, report);
  for (const { syntax, column } of declared) {
    if (syntax.shape.kind !== 'block') continue;
    for (const condition of syntax.shape.when) {
      const checked = checkWhen(condition, column, columns, invalid, report);
      if (checked === undefined) invalid.add(column);
      else column.when.push(checked);
    }
  }
  return { columns, invalid };
}

/** The column that a clause of its TABLE names. */
export function declaredColumn(name: Name, columns: Column[], report: Report): Column | undefined {
  const column = findByName(columns, name.text, (each) => each.name);
  if (column !== undefined) return column;
  const advice = suggest(name, namesOf(columns), 'columns');
  return report('unknown-column', name.at, `the table declares no column ${name.text}`, ...advice);
}

function checkColumnName({ text, at }: Name, report: Report): void {
  if (!text.startsWith('_')) return;
  const plain = spellName(text.replace(/^_+/, '') || 'name');
  const help = `call it ${plain}; to fill it from a field ${spellName(text)}, write ${plain} = ${spellName(text)}`;
  report(
    'reserved-name',
    at,
    "a column's name cannot start with _, which marks the columns that hold a row's origin",
    help,
  );
}

function checkPaths(declared: { syntax: ColumnSyntax; column: Column }[], report: Report): void {
  for (const [earlier, later] of clashingPaths(declared.map(({ column }) => column))) {
    // Where the two paths part, the longer name has a dot in it.
    const fork = later.findIndex((name, i) => name !== earlier[i]);
    const path = earlier[fork]!.length > later[fork]!.length ? earlier : later;
    const dotted = path[fork]!;
    const plain = spellName(dotted.replaceAll('.', '_'));
    report(
      'clashing-path',
      declared.find(({ column }) => column.name === path[0])!.syntax.name.at,
      `${spellFieldPath(earlier)} and ${spellFieldPath(later)} are one path in Iceberg, so other engines could not open the table`,
      `call ${spellName(dotted)} ${plain}, and set it in the rules; if the table exists, add WAS ${spellName(dotted)}`,
    );
  }
}

function shapeOf(syntax: ColumnSyntax, report: Report): Pick<Field, 'type' | 'nullable'> | undefined {
  const { shape } = syntax;
  if (shape.kind === 'value') return checkField(syntax, report);
  if (shape.kind === 'block') {
    const { fields, failed } = checkFields(shape.columns, 'member', report);
    return failed ? undefined : { type: { kind: 'struct', fields }, nullable: true };
  }
  const declarations = shape.symbols.map((name) => ({ name }));
  const symbols = withoutDuplicates(declarations, 'symbol', false, report).map(({ name }) => name.text);
  return { type: { kind: 'enum', symbols }, nullable: false };
}

function checkType(type: SqlType, { name, at }: ColumnSyntax, report: Report): void {
  if (hasReservedSymbol(type))
    report(
      'reserved-name',
      at,
      `the symbol ${UNKNOWN_SYMBOL} is reserved`,
      'choose another, such as UNKNOWN',
    );
  if (listDepth(type) > MAX_NESTED_LISTS) {
    const message = `a column can have ${MAX_NESTED_LISTS} lists and maps inside one another`;
    report('invalid-data-type', name.at, message, 'store the inner ones as JSON');
  }
}

function hasReservedSymbol(type: SqlType): boolean {
  if (type.kind === 'enum') return type.symbols.includes(UNKNOWN_SYMBOL);
  return nestedFields(type).some((field) => hasReservedSymbol(field.type));
}

function listDepth(type: SqlType): number {
  const inner = Math.max(0, ...nestedFields(type).map((field) => listDepth(field.type)));
  return type.kind === 'list' || type.kind === 'map' ? inner + 1 : inner;
}

function checkWhen(
  { discriminator: name, symbols, at }: Condition,
  block: Column,
  columns: Column[],
  invalid: Set<Field>,
  report: Report,
): Column['when'][number] | undefined {
  const column = findByName(columns, name.text, (each) => each.name);
  if (column === undefined) {
    const discriminators = namesOf(columns.filter(({ role }) => role === 'discriminator'));
    const advice = suggest(name, discriminators, 'discriminators');
    return report('unknown-column', name.at, `the table has no column ${name.text}`, ...advice);
  }
  if (invalid.has(column)) return undefined;
  if (column.role !== 'discriminator' || column.type.kind !== 'enum') {
    const message = `a block's WHEN tests discriminators, and ${column.name} is not one`;
    const help = `declare it as ${spellName(column.name)} DISCRIMINATOR (${symbols.map(({ text }) => spellName(text)).join(', ')}, …)`;
    return report('bad-block-condition', name.at, message, help);
  }
  if (block.when.some(({ discriminator }) => discriminator === column.name)) {
    const help = `for several symbols, write ${spellName(column.name)} IN (A, B)`;
    return report('bad-block-condition', at, `this WHEN tests ${column.name} twice`, help);
  }
  const known = column.type.symbols;
  const found = symbols.map((symbol) => {
    const match = findByName(known, symbol.text, (each) => each);
    const message = `${column.name} has no symbol ${symbol.text}`;
    return match ?? report('unknown-symbol', symbol.at, message, ...suggest(symbol, known, 'symbols'));
  });
  if (!found.every((symbol) => symbol !== undefined)) return undefined;
  return { discriminator: column.name, symbols: [...new Set(found)] };
}
