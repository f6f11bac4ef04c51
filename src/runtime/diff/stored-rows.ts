// Compares the rows that a rebuild would write with those that the table stores. Both are in files, and may be far too
// many for memory, so DuckDB joins them by their origins. Values are equal here exactly where row-comparer.ts says so.
import type { DuckDBConnection } from '@duckdb/node-api';
import { quoteName, quoteText } from '../../base/duckdb-sql.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { ORIGIN_COLUMNS } from '../../model/stored-columns.ts';
import type { Field, SqlType } from '../../model/types.ts';
import { readDefinition } from '../../tables/definition.ts';
import { counterparts } from '../../tables/differences.ts';
import { tableScanSql } from '../../tables/stored-data.ts';
import { type ColumnPair, pairColumns } from './columns.ts';
import type { ChangeTally } from './tally.ts';

const MESSAGE = '_sourceId, _sourcePartition, _offset';
const NUMBERS: SqlType['kind'][] = ['int', 'bigint', 'float', 'double', 'decimal'];

export interface RowFiles {
  table: IcebergTable;
  paths: string[];
}

/** An expression of this type. */
type Typed = [sql: string, type: SqlType];

const memberSql = (struct: string, { name }: Field): string =>
  `struct_extract(${struct}, ${quoteText(name)})`;

/** Whether two values differ. `depth` keeps the parameters of nested lambdas apart. */
function differsSql([a, from]: Typed, [b, to]: Typed, depth = 0): string {
  const inner = (sql: string): string =>
    `CASE WHEN ${a} IS NULL OR ${b} IS NULL THEN (${a} IS NULL) <> (${b} IS NULL) ELSE ${sql} END`;
  const anyItem = (before: Typed, after: Typed): string => {
    const at = `i${depth}`;
    const item = differsSql([`${before[0]}[${at}]`, before[1]], [`${after[0]}[${at}]`, after[1]], depth + 1);
    return `(len(${before[0]}) <> len(${after[0]}) OR len(list_filter(range(1, len(${before[0]}) + 1), lambda ${at}: ${item})) > 0)`;
  };
  if (from.kind === 'list' && to.kind === 'list') return inner(anyItem([a, from.element], [b, to.element]));
  if (from.kind === 'map' && to.kind === 'map') {
    const keys = anyItem([`map_keys(${a})`, from.key], [`map_keys(${b})`, to.key]);
    return inner(`${keys} OR ${anyItem([`map_values(${a})`, from.value], [`map_values(${b})`, to.value])}`);
  }
  if (from.kind === 'struct' && to.kind === 'struct') {
    const kept = counterparts(from.fields, to.fields);
    const members = to.fields.map((now, index) => {
      const old = kept[index];
      return old
        ? differsSql([memberSql(a, old), old.type], [memberSql(b, now), now.type], depth)
        : `${memberSql(b, now)} IS NOT NULL`;
    });
    const gone = from.fields
      .filter((old) => !kept.includes(old))
      .map((old) => `${memberSql(a, old)} IS NOT NULL`);
    return inner([...members, ...gone].join(' OR '));
  }
  const isComparable = from.kind === to.kind || (NUMBERS.includes(from.kind) && NUMBERS.includes(to.kind));
  return isComparable
    ? `(${a} IS DISTINCT FROM ${b})`
    : inner(`to_json(${a})::VARCHAR <> to_json(${b})::VARCHAR`);
}

/** A condition for each column that could differ. */
function conditionsOf(pair: ColumnPair, a: string, b: string): { column: string; sql: string }[] {
  const { name, before, after, members } = pair;
  const presence = `((${a} IS NULL) <> (${b} IS NULL))`;
  if (members.length === 0)
    return [
      { column: name, sql: before && after ? differsSql([a, before.type], [b, after.type]) : presence },
    ];
  const inside = members.flatMap((member) =>
    conditionsOf(
      member,
      member.before ? memberSql(a, member.before) : 'NULL',
      member.after ? memberSql(b, member.after) : 'NULL',
    ),
  );
  return [
    ...inside,
    { column: name, sql: `(${presence} AND NOT (${inside.map(({ sql }) => sql).join(' OR ')}))` },
  ];
}

/** Counts the changes to messages that have rows on both sides. `columns` are the declared ones, with their WAS names. */
export async function compareStoredRows(
  connection: DuckDBConnection,
  stored: RowFiles,
  mapped: RowFiles,
  columns: Field[],
  tally: ChangeTally,
): Promise<void> {
  if (stored.paths.length === 0 || mapped.paths.length === 0) return;
  for (const { table, paths } of [stored, mapped]) await table.storage.fetch(paths);
  const declared = readDefinition(stored.table).columns.filter(({ name }) =>
    ORIGIN_COLUMNS.every((each) => each.name !== name),
  );
  const columnSql = (side: string, field: Field | undefined): string =>
    field ? `${side}.${quoteName(field.name)}` : 'NULL';
  const conditions = pairColumns(declared, columns).flatMap((pair) =>
    conditionsOf(pair, columnSql('_was', pair.before), columnSql('_is', pair.after)),
  );
  const [was, is] = [stored, mapped].map(({ table, paths }) => tableScanSql(table, paths));
  const shared = (own: string, other: string): string =>
    `(FROM (FROM ${own}) SEMI JOIN (SELECT ${MESSAGE} FROM ${other}) USING (${MESSAGE}))`;
  const indexes = conditions.map(({ sql }, index) => `CASE WHEN ${sql} THEN ${index} END`);
  await connection.run(`CREATE OR REPLACE TEMP TABLE differing AS FROM (
    SELECT ${MESSAGE}, coalesce(_is._type, _was._type) AS type, _was._index IS NULL AS isAdded, _is._index IS NULL AS isRemoved,
      list_filter([${indexes.join(', ')}], lambda _i: _i IS NOT NULL) AS changes
    FROM ${shared(was!, is!)} _was FULL JOIN ${shared(is!, was!)} _is USING (${MESSAGE}, _index)
  ) WHERE isAdded OR isRemoved OR len(changes) > 0`);

  const rowsOf = async <Row>(sql: string): Promise<Row[]> =>
    (await connection.runAndReadAll(sql)).getRowsJS() as Row[];
  const totals = `SELECT type, count(DISTINCT (${MESSAGE}))::DOUBLE, count_if(isAdded)::DOUBLE, count_if(isRemoved)::DOUBLE FROM differing GROUP BY type`;
  for (const [type, messages, added, removed] of await rowsOf<[string, number, number, number]>(totals)) {
    tally.changed += messages;
    if (added + removed === 0) continue;
    tally.rows(type).added += added;
    tally.rows(type).removed += removed;
  }
  const byColumn = `SELECT type, change, count(*)::DOUBLE
    FROM (SELECT type, unnest(changes) AS change FROM differing WHERE NOT (isAdded OR isRemoved)) GROUP BY ALL`;
  for (const [type, index, count] of await rowsOf<[string, number, number]>(byColumn))
    tally.column(type, conditions[index]!.column).changed += count;
  await connection.run('DROP TABLE differing');
}
