import { duckdbType, quoteName, quoteText } from '../../model/duckdb-sql.ts';
import type { Field, SqlType } from '../../model/types.ts';
import type { FieldIds } from '../../warehouse/store.ts';

/** What a view needs of a table's snapshot. */
export interface ViewSource {
  name: string;
  columns: readonly Field[];
  fieldIds: readonly FieldIds[];
  files: readonly { path: string }[];
}

/** Columns are found by field id, so files written before a rename or a new column still read right. */
export function createViewSql({ name, columns, fieldIds, files }: ViewSource): string {
  const create = `CREATE OR REPLACE VIEW ${quoteName(name)} AS`;
  if (files.length === 0) {
    const nulls = columns.map(
      (column) => `NULL::${duckdbType(queried(column.type))} AS ${quoteName(column.name)}`,
    );
    return `${create} SELECT ${nulls.join(', ')} WHERE false`;
  }
  // A bare string would be taken for a pattern, and a folder may have [ or * in its name.
  const paths = files.map(({ path }) => `{filename: ${quoteText(path)}}`).join(', ');
  return `${create} FROM read_parquet([${paths}], schema = ${schemaSql(columns, fieldIds)}, hive_partitioning = false)`;
}

/** Enums stay the strings that the files hold, so that DuckDB can skip row groups by their statistics. */
function queried(type: SqlType): SqlType {
  switch (type.kind) {
    case 'enum':
      return { kind: 'string' };
    case 'struct':
      return { ...type, fields: type.fields.map((field) => ({ ...field, type: queried(field.type) })) };
    case 'list':
      return { ...type, element: queried(type.element) };
    case 'map':
      return { ...type, key: queried(type.key), value: queried(type.value) };
    default:
      return type;
  }
}

type Member = Pick<Field, 'name' | 'type'>;

function membersOf(type: SqlType): Member[] {
  switch (type.kind) {
    case 'struct':
      return type.fields;
    case 'list':
      return [{ name: 'element', type: type.element }];
    case 'map':
      return [
        { name: 'key', type: type.key },
        { name: 'value', type: type.value },
      ];
    default:
      return [];
  }
}

function schemaSql(members: readonly Member[], fieldIds: readonly FieldIds[]): string {
  const idsByName = new Map(fieldIds.map((ids) => [ids.name, ids]));
  const entries = members.map(({ name, type }) => {
    const { id, children } = idsByName.get(name)!;
    const nested = children.length > 0 ? `, children: ${schemaSql(membersOf(type), children)}` : '';
    return `${id}: {name: ${quoteText(name)}, type: ${quoteText(duckdbType(queried(type)))}, default_value: NULL${nested}}`;
  });
  return `MAP {${entries.join(', ')}}`;
}
