// Answers queries of PostgreSQL's catalog, in a locked database of its own that holds names and types and no row of any table.
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { quoteText } from '../../base/duckdb-sql.ts';
import { QueryError } from '../errors.ts';
import type { OnRows, QueryRequest, Relation, ResultSummary } from '../protocol.ts';
import { checkAllowed } from '../sandbox/allowlist.ts';
import { matchParameters } from '../sandbox/bind.ts';
import { openLockedDatabase } from '../sandbox/database.ts';
import { failureOf } from '../sandbox/failures.ts';
import { listRelations } from '../sandbox/relations.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { sendResult, type RowsRequest } from '../sandbox/send-rows.ts';
import { Session } from '../sandbox/session.ts';
import { DATABASE, folded } from '../sandbox/tree.ts';
import {
  CATALOG_FUNCTIONS,
  CATALOG_OID,
  CATALOG_TABLES,
  CATALOG_TYPES,
  OWNER_OID,
  SCHEMA_OID,
} from './catalog-schema.ts';
import { inDuckDbDialect } from './catalog-sql.ts';
import { modifierOf, POSTGRES_TYPES, postgresTypeOf } from './types.ts';

type Row = (string | number | boolean | null)[];

const FIRST_USER_OID = 16_384;
/** A query that names none of these needs no list of the tables, which may take requests to a store. */
const NEEDS_RELATIONS =
  /pg_(?:class|attribute|description|tables|views)\b|regclass|_description|information/i;

const columnsOf = (table: string): { name: string; type: string; fallback: string }[] =>
  CATALOG_TABLES[table]!.split(/\s+/).map((column) => {
    const [, name, type = 'text', fallback = 'NULL'] = /^(\w+)(?::([^=]+))?(?:=(.*))?$/.exec(column)!;
    return { name: name!, type, fallback };
  });

/** A table keeps its number while others come and go, since a tool asks for its columns in a later query. */
function oidsOf(relations: Relation[]): number[] {
  const taken = new Set<number>();
  return relations.map(({ name }) => {
    let oid =
      FIRST_USER_OID + [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)!) % 2 ** 30, 0);
    while (taken.has(oid)) oid++;
    taken.add(oid);
    return oid;
  });
}

/** Each row has the first few columns of its table. */
function rowsOf(relations: Relation[]): Record<string, Row[]> {
  const oids = oidsOf(relations);
  const columns = relations.flatMap(({ name: table, columns: own }, index) =>
    own.map((column, at) => {
      const typeName = postgresTypeOf(column.type);
      return {
        ...column,
        table,
        oid: oids[index]!,
        number: at + 1,
        typeName,
        postgres: POSTGRES_TYPES[typeName],
        modifier: modifierOf(column.type),
      };
    }),
  );
  const named = (isView: boolean): Row[] =>
    relations.filter((each) => each.isView === isView).map(({ name }) => [name]);
  return {
    pg_class: relations.map(({ name, isView, columns: own }, index) => [
      oids[index]!,
      name,
      isView ? 'v' : 'r',
      own.length,
    ]),
    pg_attribute: columns.map(({ oid, name, postgres, number, modifier, nullable }) => [
      oid,
      name,
      postgres.oid,
      number,
      postgres.bytes,
      modifier,
      !nullable,
    ]),
    pg_description: [
      ...relations.map(({ comment }, index) => [oids[index]!, 0, comment]),
      ...columns.map(({ oid, number, comment }) => [oid, number, comment]),
    ].filter(([, , comment]) => comment !== null),
    pg_tables: named(false),
    pg_views: named(true),
    'information.tables': relations.map(({ name, isView }) => [name, isView ? 'VIEW' : 'BASE TABLE']),
    'information.views': named(true),
    'information.columns': columns.map(({ table, name, number, nullable, postgres, typeName, modifier }) => [
      ...[table, name, number, nullable ? 'YES' : 'NO', postgres.sql, typeName],
      ...(modifier < 0 ? [null, null] : [(modifier - 4) >> 16, (modifier - 4) & 0xffff]),
    ]),
  };
}

const FIXED_ROWS: Record<string, Row[]> = {
  pg_namespace: [
    [CATALOG_OID, 'pg_catalog'],
    [SCHEMA_OID, 'main'],
  ],
  pg_database: [[1, DATABASE]],
  pg_roles: [[OWNER_OID, DATABASE]],
  pg_type: Object.entries(POSTGRES_TYPES).flatMap(([name, { oid, arrayOid, bytes, category, sql }]) => [
    [oid, name, bytes, category, arrayOid, 0, `${name}in`, sql],
    [arrayOid, `_${name}`, -1, 'A', 0, oid, 'array_in', `${sql}[]`],
  ]),
  'information.schemata': [['main'], ['pg_catalog']],
};

let database: DuckDBInstance | undefined;
/** The SQL that last filled each table. */
const filledBy = new Map<string, string>();

async function fill(connection: DuckDBConnection, tables: Record<string, Row[]>): Promise<void> {
  for (const [table, rows] of Object.entries(tables)) {
    const names = columnsOf(table)
      .slice(0, rows[0]?.length)
      .map(({ name }) => name);
    const values = rows.map(
      (row) =>
        `(${row.map((value) => (typeof value === 'string' ? quoteText(value.replaceAll('\0', '')) : String(value))).join()})`,
    );
    const sql = `DELETE FROM ${table};${rows.length > 0 ? `INSERT INTO ${table} (${names.join()}) VALUES ${values.join()}` : ''}`;
    if (filledBy.get(table) === sql) continue;
    filledBy.delete(table);
    await connection.run(sql);
    filledBy.set(table, sql);
  }
}

async function create({ options }: Sandbox): Promise<DuckDBInstance> {
  const created = await openLockedDatabase([], { ...options, spillDir: '', spillBytes: 0 });
  const connection = await created.connect();
  const definitionOf = (table: string): string =>
    columnsOf(table)
      .map(({ name, type, fallback }) => `"${name}" ${type} DEFAULT ${fallback}`)
      .join();
  const statements = [
    'CREATE SCHEMA information',
    ...Object.entries(CATALOG_TYPES).map(([name, type]) => `CREATE TYPE "${name}" AS ${type}`),
    ...Object.keys(CATALOG_TABLES).map((table) => `CREATE TABLE ${table} (${definitionOf(table)})`),
    ...CATALOG_FUNCTIONS.map((definition) => `CREATE MACRO ${definition}`),
  ];
  await connection.run(statements.join(';\n'));
  await fill(connection, FIXED_ROWS);
  connection.closeSync();
  return created;
}

export async function queryCatalog(
  sandbox: Sandbox,
  request: QueryRequest,
  sendRows: OnRows,
): Promise<ResultSummary> {
  const sql = inDuckDbDialect(request.sql);
  const relations = NEEDS_RELATIONS.test(sql)
    ? await listRelations(sandbox, request.isReader ?? false)
    : undefined;
  const session = new Session(await (database ??= await create(sandbox)).connect(), new Set());
  try {
    await session.setTimeZone(request.timeZone);
    await fill(session.connection, {
      ...(relations && rowsOf(relations)),
      pg_settings: Object.entries(request.postgresSettings!),
    });
    const parsed = await session.parse(sql);
    const unknown = checkAllowed(parsed).tables.find(
      ({ name }) => !Object.hasOwn(CATALOG_TABLES, folded(name)),
    );
    if (unknown) {
      const help = "a query reads either PostgreSQL's catalog, of which only a part is here, or the tables";
      throw new QueryError({
        code: 'unknown-table',
        message: `the catalog has no table ${unknown.name.replace(/^information\./, 'information_schema.')}`,
        help,
      });
    }
    const parameters = matchParameters(parsed.parameterNames, request.parameters);
    const sent = await sendResult(session, { ...request, sql, parameters } as RowsRequest, sendRows);
    return { ...sent, unwritten: [], files: { read: 0, pruned: 0 }, tables: [] };
  } catch (error) {
    // A position would be in the respelled text.
    throw new QueryError({ ...failureOf(error, sql, sandbox.options), position: undefined });
  } finally {
    session.connection.closeSync();
  }
}
