// Finds the tables and views that a query reads, holds them to the caller's access, and defines the views.
import { duckdbType } from '../../base/duckdb-sql.ts';
import { rejectedFrom } from '../../model/stored-columns.ts';
import { queried } from '../../tables/parquet-scan.ts';
import { forbiddenToReaders, QueryError } from '../errors.ts';
import { PROJECT_FILES, projectVersion } from '../project-version.ts';
import type { Relation, TableVersion } from '../protocol.ts';
import { savedQueryFiles } from '../saved.ts';
import type { SqlReads } from './allowlist.ts';
import { failureOf } from './failures.ts';
import { withoutSemicolons } from './parse.ts';
import type { Sandbox } from './sandbox.ts';
import { checkSymbolsOfViews, expandViews, inView, type SavedView, type ViewFinder } from './saved-views.ts';
import type { Session } from './session.ts';
import { checkTimeZones } from './time-zones.ts';
import { folded } from './tree.ts';
import type { ViewSource } from './table-view.ts';
import { definitionOf, failedView, failureInView, placeView, type DefinedView } from './view-failures.ts';
import { guardTimeZones } from './zone-guard.ts';

export interface OpenRelations {
  reads: SqlReads;
  tables: ViewSource[];
  unwritten: string[];
  views: SavedView[];
  /** All the views that work, if the query lists the tables. */
  listed: SavedView[];
  /** What a result depends on. */
  versions: TableVersion[];
  /** Where each of `views` stands, by which a failure is traced to it. */
  defined: DefinedView[];
  /** Changes when the columns of a table or a view may have. */
  shape: string;
}

const isRejects = (name: string): boolean => rejectedFrom(name) !== undefined;

export async function makeTablesEmpty(session: Session, tables: ViewSource[]): Promise<void> {
  for (const table of tables) await session.setView(table, []);
}

/** Defines the views in order. */
async function defineViews(
  sandbox: Sandbox,
  views: SavedView[],
  tables: ViewSource[],
): Promise<DefinedView[]> {
  const { options } = sandbox;
  const session = await sandbox.session();
  const { connection } = session;
  const makeEmpty = (): Promise<void> => makeTablesEmpty(session, tables);
  const all: DefinedView[] = [];
  for (const [index, view] of views.entries()) {
    const shape = shapeOf(tables, views.slice(0, index));
    const { name, parsed } = view;
    try {
      await checkTimeZones(connection, parsed, new Map(), makeEmpty);
      const guarded = await guardTimeZones(connection, parsed, new Map(), shape, makeEmpty);
      const defined = placeView(view, guarded, all.at(-1));
      all.push(defined);
      // Looking for semicolons takes a call to DuckDB, so the view is known by its text as it was.
      const { start, body } = defined;
      const identity = `${start} ${body}${shape}`;
      if (session.hasView(name, identity)) continue;
      await makeEmpty();
      await session.defineView(
        name,
        definitionOf(defined, await withoutSemicolons(connection, body)),
        identity,
      );
    } catch (error) {
      const failed = failedView(error, '', all);
      throw failed
        ? failureInView(error, failed, options)
        : inView(view, failureOf(error, parsed.sql, options));
    }
  }
  return all;
}

function shapeOf(tables: ViewSource[], views: SavedView[]): string {
  return JSON.stringify([tables.map(({ columns }) => columns), views.map(({ parsed }) => parsed.sql)]);
}

/** Defines every view that works and reads only these tables. The others are left out of the listing. */
async function defineAllViews(
  sandbox: Sandbox,
  finder: ViewFinder,
  tables: ViewSource[],
): Promise<SavedView[]> {
  const listed: SavedView[] = [];
  const names = new Set(tables.map(({ name }) => folded(name)));
  for (const { name } of savedQueryFiles(sandbox.options.projectDir)) {
    try {
      const { views, reads } = await expandViews(
        { tables: [{ name, position: undefined }], catalog: false, seeds: false },
        finder,
      );
      if (views.length === 0 || !reads.tables.every((table) => names.has(folded(table.name)))) continue;
      await defineViews(
        sandbox,
        views,
        tables.filter((table) => reads.tables.some((read) => folded(read.name) === folded(table.name))),
      );
      listed.push(views.at(-1)!);
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
    }
  }
  return listed;
}

export async function openRelations(
  sandbox: Sandbox,
  own: SqlReads,
  isReader = false,
): Promise<OpenRelations> {
  const { options } = sandbox;
  // This is taken before any of those files is read.
  let version: string | undefined;
  const finderOf = (isListed: boolean): ViewFinder => ({
    find: sandbox.viewFinder(() => (version ??= projectVersion(options.projectDir)), isListed),
    parse: async (sql) => (await sandbox.session()).parse(sql),
    failureOf: (error, sql) => failureOf(error, sql, options),
  });
  const { views, reads } = await expandViews(own, finderOf(false));
  const mayRead = (name: string): boolean => !isReader || !isRejects(name);
  const forbidden = reads.tables.find(({ name }) => !mayRead(name));
  if (forbidden) throw forbiddenToReaders(forbidden.name, forbidden.position);

  const { tables: all, unwritten } = await sandbox.refresh(reads, mayRead);
  const tables = all.filter(({ name }) => mayRead(name));
  const session = await sandbox.session();
  // An earlier query's views outlast it. The allowlist keeps this one from them, but should not have to alone.
  if (isReader) await session.dropViews((name) => isRejects(name));
  const listed = reads.catalog ? await defineAllViews(sandbox, finderOf(true), tables) : [];
  const kept = new Set([...tables, ...views, ...listed].map(({ name }) => name));
  if (reads.catalog) await session.dropViews((name) => !kept.has(name));
  if (views.length > 0)
    checkSymbolsOfViews(views, new Map(tables.map(({ name, columns }) => [folded(name), columns])));
  const defined = await defineViews(sandbox, views, tables);

  const versions: TableVersion[] = [
    ...tables.map(({ name, version: own }) => ({ name, version: own })),
    // A table of a view's name would take its place.
    ...views.map(({ name }) => ({ name, version: undefined })),
    ...(views.length > 0 ? [{ name: PROJECT_FILES, version }] : []),
  ];
  return { reads, tables, unwritten, views, listed, versions, defined, shape: shapeOf(tables, views) };
}

/** Every table and view that the caller may read, with its columns. */
export async function listRelations(sandbox: Sandbox, isReader: boolean): Promise<Relation[]> {
  const { tables, listed } = await openRelations(
    sandbox,
    { tables: [], catalog: true, seeds: false },
    isReader,
  );
  const { connection } = await sandbox.session();
  const result = await connection.runAndReadAll(
    'SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal ORDER BY column_index',
  );
  const rows = result.getRows() as [view: string, name: string, type: string][];
  return [
    ...tables.map(({ name, comment, columns }) => ({
      name,
      isView: false,
      comment: comment ?? null,
      columns: columns.map(({ name, type, nullable, doc }) => ({
        name,
        type: duckdbType(queried(type)),
        nullable,
        comment: doc ?? null,
      })),
    })),
    ...listed.map(({ name: view, saved }) => ({
      name: view,
      isView: true,
      comment: saved.description || null,
      columns: rows
        .filter(([of]) => of === view)
        .map(([, name, type]) => ({ name, type, nullable: true, comment: null })),
    })),
  ];
}
