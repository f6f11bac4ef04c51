// What stands between a stored table and the one that the mappings declare.
import type { PartitionField } from '../model/plan.ts';
import { type SqlType, typeName } from '../model/types.ts';
import type { Definition, StoredColumn } from './definition.ts';

/** Stored discriminators' symbols, by name. */
type Symbols = Map<string, string[]>;

/** One line for each difference that cannot be applied. Comments, owner, earlier names and new symbols can. */
export function blockingDifferences(stored: Definition, wanted: Definition): string[] {
  const lines = compareColumns(stored.columns, wanted.columns, '');
  const [before, after] = [partitionText(stored.partitionBy), partitionText(wanted.partitionBy)];
  if (before !== after) lines.push(`the table was ${before} and is now ${after}`);
  return lines;
}

function partitionText(fields: PartitionField[]): string {
  const texts = fields.map(({ column, transform }) =>
    transform === 'identity' ? column : `${transform}(${column})`,
  );
  return texts.length > 0 ? `partitioned by ${texts.join(', ')}` : 'not partitioned';
}

function compareColumns(stored: StoredColumn[], wanted: StoredColumn[], prefix: string): string[] {
  const symbols = new Map<string, string[]>();
  for (const { name, type } of stored) if (type.kind === 'enum') symbols.set(name, type.symbols);
  const unmatched = new Map(stored.map((column) => [column.name, column]));
  const wantedNames = new Set(wanted.map((column) => column.name));

  const lines = wanted.flatMap((column) => {
    const path = prefix + column.name;
    const oldName = column.aliases?.find((alias) => unmatched.has(alias) && !wantedNames.has(alias));
    const old = unmatched.get(column.name) ?? (oldName === undefined ? undefined : unmatched.get(oldName));
    if (old === undefined) return [`${path} is new`];
    unmatched.delete(old.name);
    const renamed = old.name === column.name ? [] : [`${prefix}${old.name} is renamed to ${column.name}`];
    return [...renamed, ...compareColumn(old, column, path, symbols)];
  });
  lines.push(...[...unmatched.keys()].map((name) => `${prefix}${name} is gone`));

  const storedNames = new Set(stored.map((column) => column.name));
  const before = [...storedNames].filter((name) => wantedNames.has(name));
  const after = [...wantedNames].filter((name) => storedNames.has(name));
  const moved = after.findIndex((name, index) => name !== before[index]);
  if (moved >= 0) lines.push(`${prefix}${after[moved]} has moved before ${before[moved]}`);
  return lines;
}

function compareColumn(stored: StoredColumn, wanted: StoredColumn, path: string, symbols: Symbols): string[] {
  const lines = [
    ...compareNullable(stored.nullable, wanted.nullable, path),
    ...compareTypes(stored.type, wanted.type, path),
  ];
  const [before, after] = [roleText(stored, symbols), roleText(wanted, symbols)];
  if (before !== after) lines.push(`${path} was ${before} and is now ${after}`);
  return lines;
}

/** New symbols are left out of a condition: no stored row has them. */
function roleText({ role = 'value', when = [] }: StoredColumn, stored: Symbols): string {
  if (role !== 'block') return role === 'value' ? 'an ordinary column' : 'a discriminator';
  const conditions = when.map(({ discriminator, symbols }) => {
    const known = stored.get(discriminator)?.filter((symbol) => symbols.includes(symbol)) ?? symbols;
    return `${discriminator} IN (${known.join(', ')})`;
  });
  return `a block WHEN ${conditions.sort().join(' AND ')}`;
}

function compareNullable(stored: boolean, wanted: boolean, path: string): string[] {
  return stored === wanted ? [] : [`${path} is ${wanted ? 'no longer' : 'now'} NOT NULL`];
}

function compareTypes(stored: SqlType, wanted: SqlType, path: string): string[] {
  if (stored.kind === 'struct' && wanted.kind === 'struct') {
    return compareColumns(stored.fields, wanted.fields, `${path}.`);
  }
  if (stored.kind === 'list' && wanted.kind === 'list') {
    return [
      ...compareNullable(stored.elementNullable, wanted.elementNullable, `${path}.element`),
      ...compareTypes(stored.element, wanted.element, `${path}.element`),
    ];
  }
  if (stored.kind === 'map' && wanted.kind === 'map') {
    return [
      ...compareTypes(stored.key, wanted.key, `${path}.key`),
      ...compareNullable(stored.valueNullable, wanted.valueNullable, `${path}.value`),
      ...compareTypes(stored.value, wanted.value, `${path}.value`),
    ];
  }
  if (stored.kind === 'enum' && wanted.kind === 'enum') {
    const kept = new Set(wanted.symbols);
    const lost = stored.symbols.filter((symbol) => !kept.has(symbol));
    return lost.length > 0 ? [`${path} no longer has ${lost.join(', ')}`] : [];
  }
  const [before, after] = [typeName(stored), typeName(wanted)];
  return before === after ? [] : [`${path} was ${before} and is now ${after}`];
}
