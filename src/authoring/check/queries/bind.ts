// Binds the saved queries against empty views of the declared tables, in the sandbox that would run them.
import { join } from 'node:path';
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { spellingHelp } from '../../../base/nearest-name.ts';
import { readTextFile } from '../../../base/text-file.ts';
import { type QueryCode, diagnosticOf } from '../../../compiler/diagnostics/catalogue.ts';
import { archiveName } from '../../../model/archive.ts';
import { UserError } from '../../../model/errors.ts';
import type { Table } from '../../../model/plan.ts';
import type { Span } from '../../../model/span.ts';
import { REJECT_COLUMNS, REJECTS_SUFFIX, storedColumns } from '../../../model/stored-columns.ts';
import { type Field, membersWithin } from '../../../model/types.ts';
import { QueryError, type QueryFailure } from '../../../query/errors.ts';
import { checkAllowed, type SqlReads } from '../../../query/sandbox/allowlist.ts';
import { bindParameters } from '../../../query/sandbox/bind.ts';
import { openLockedDatabase } from '../../../query/sandbox/database.ts';
import { failureOf } from '../../../query/sandbox/failures.ts';
import { parseQuery, type ParsedQuery, withoutSemicolons } from '../../../query/sandbox/parse.ts';
import {
  checkSymbolsOfViews,
  expandViews,
  inView,
  savedViewSql,
  withViews,
  type SavedView,
  type ViewFinder,
} from '../../../query/sandbox/saved-views.ts';
import { checkSymbols } from '../../../query/sandbox/symbols.ts';
import { checkTimeZones } from '../../../query/sandbox/time-zones.ts';
import { folded } from '../../../query/sandbox/tree.ts';
import { blankViewSql } from '../../../query/sandbox/table-view.ts';
import { parseHeader } from '../../../query/saved-header.ts';
import {
  readSavedQuery,
  savedQueryFiles,
  type SavedQuery,
  type SavedQueryFile,
} from '../../../query/saved.ts';
import type { Finding } from '../finding.ts';
import { readsOf, lineIn, spanIn, readsThrough } from './mentions.ts';
import { checkUses, sampleArguments, usesOf } from './parameters.ts';
import type { BoundQuery } from './process.ts';
import type { QueryReads } from './readers.ts';

type Views = Map<string, readonly Field[]>;

/** The views have no rows, so there is nothing to spill. */
const LIMITS = { memoryBytes: 2 ** 30, spillDir: '', spillBytes: 0 };

export function openEmptyDatabase(): Promise<DuckDBInstance> {
  return openLockedDatabase([], LIMITS);
}

/** Without `tables`, a query is only parsed. `limited` rejects work that takes too much time or memory. */
export async function queryBinder(
  database: DuckDBInstance,
  projectDir: string,
  tables: Table[] | undefined,
  limited: <T>(work: Promise<T>) => Promise<T>,
): Promise<(file: SavedQueryFile) => Promise<BoundQuery>> {
  const connection = await database.connect();
  const views = tables && (await createViews(connection, tables));
  const files = savedQueryFiles(projectDir);
  const finder: ViewFinder = {
    find(name) {
      const file = views?.has(folded(name))
        ? undefined
        : files.find((each) => folded(each.name) === folded(name));
      return file && readSavedQuery(projectDir, file);
    },
    parse: (sql) => parseQuery(connection, sql),
    failureOf: failureIn,
  };
  return async ({ name, file }) => {
    const bound: BoundQuery = { file };
    let sql = '';
    let saved: SavedQuery | undefined;
    try {
      bound.text = readTextFile(join(projectDir, file), file);
      sql = bound.text;
      saved = { name, file, sql, ...parseHeader(sql, file) };
      const parsed = await limited(parseQuery(connection, sql));
      sql = parsed.sql;
      const allowed = checkAllowed(parsed);
      bound.reads = readsOf(saved, parsed, allowed);
      if (!views) return bound;
      const expanded = await limited(expandViews(allowed, finder, name));
      bound.reads = readsThrough(saved, bound.reads, expanded);
      requireTables(expanded.reads, views, tables);
      await limited(defineViews(connection, expanded.views, views));
      await limited(bind(connection, saved, parsed, views, expanded.views));
    } catch (error) {
      if (!saved && !(error instanceof UserError)) throw error;
      const failure = failureIn(error, sql);
      bound.finding = saved
        ? queryFinding(saved, failure, bound.reads, tables ?? [])
        : headerFinding({ file, sql }, failure);
    }
    return bound;
  };
}

function failureIn(error: unknown, sql: string): QueryFailure {
  return failureOf(error, sql, { ...LIMITS, projectDir: '', warehouse: '\0' });
}

async function createViews(connection: DuckDBConnection, tables: Table[]): Promise<Views> {
  const views = tables.flatMap((table) => [
    { name: table.name, columns: storedColumns(table) },
    { name: table.name + REJECTS_SUFFIX, columns: REJECT_COLUMNS },
  ]);
  await connection.run(views.map((view) => blankViewSql(view)).join(';\n'));
  return new Map(views.map(({ name, columns }) => [folded(name), columns]));
}

function requireTables({ tables }: SqlReads, views: Views, declared: Table[]): void {
  const unknown = tables.find(({ name }) => !views.has(folded(name)));
  if (unknown === undefined) return;
  if (
    declared.some(({ sources }) =>
      sources.some((source) => folded(archiveName(source)) === folded(unknown.name)),
    )
  ) {
    throw new QueryError({
      code: 'unknown-table',
      message: `a saved query cannot read ${unknown.name}, since the server never offers an archive`,
      help: 'map what the query needs into a table, or give the SQL itself to eventfold query',
      position: unknown.position,
    });
  }
  throw new QueryError({
    code: 'unknown-table',
    message: `the mappings declare no table ${unknown.name}`,
    help: spellingHelp(unknown.name, views.keys()) ?? `the tables are ${[...views.keys()].join(', ')}`,
    position: unknown.position,
  });
}

async function defineViews(connection: DuckDBConnection, saved: SavedView[], tables: Views): Promise<void> {
  checkSymbolsOfViews(saved, tables);
  for (const view of saved) {
    const sql = savedViewSql(view.name, await withoutSemicolons(connection, view.parsed.sql));
    await connection.run(sql).catch((error: unknown) => {
      throw inView(view, { ...failureIn(error, sql), position: undefined });
    });
  }
}

async function bind(
  connection: DuckDBConnection,
  saved: SavedQuery,
  parsed: ParsedQuery,
  views: Views,
  savedViews: SavedView[],
): Promise<void> {
  const uses = usesOf(parsed, saved.parameters);
  const samples = sampleArguments(saved.parameters);
  const defaults = saved.parameters.filter(({ defaultValue }) => defaultValue !== undefined);
  checkSymbols(withViews(parsed, savedViews), views, sampleArguments(defaults));
  await checkTimeZones(connection, parsed, samples);
  try {
    await connection.prepare(parsed.text);
  } catch (error) {
    // A PIVOT with no IN list takes its columns from the rows, which are not here.
    const hasOpenPivot = parsed.text.length > saved.sql.length;
    if (hasOpenPivot && missingName(failureIn(error, parsed.text)) !== undefined) return;
    throw error;
  }
  if (uses.length === 0) return;
  await checkUses(connection, parsed.text, uses);

  // DuckDB chooses the functions around a parameter only once it has a value, so explain the query with samples.
  const explain = `EXPLAIN\n${parsed.text}`;
  try {
    const statement = await connection.prepare(explain);
    await bindParameters(connection, statement, samples);
    await statement.run();
  } catch (error) {
    const { position: at, ...failure } = failureIn(error, explain);
    const position = at && { ...at, line: at.line - 1, endLine: at.endLine - 1 };
    const code = missingName(failure) === undefined ? 'invalid-parameter' : failure.code;
    throw new QueryError({ ...failure, code, position });
  }
}

const CODES: Partial<Record<QueryFailure['code'], QueryCode>> = {
  'unknown-table': 'query-unknown-table',
  'unknown-symbol': 'query-unknown-symbol',
  'invalid-parameter': 'query-parameter',
};

/** The ways in which DuckDB says that a name is not there. */
const MISSING_NAME =
  /^(?:Referenced column|Could not find key|Column|.* does not have a column named) "(.*?)"(?: not found| in struct| in \w+ list| does not exist|$)/;

function missingName({ code, message }: QueryFailure): string | undefined {
  return code === 'invalid-sql' ? MISSING_NAME.exec(message)?.[1] : undefined;
}

/** The finding for a file that cannot be read or has a bad header. A header's message starts with its file and line. */
function headerFinding(source: Pick<SavedQuery, 'file' | 'sql'>, failure: QueryFailure): Finding {
  const [, line, rest] = /^:(\d+): (.*)$/s.exec(failure.message.slice(source.file.length)) ?? [];
  const code = rest === undefined ? 'invalid-query' : 'query-parameter';
  return diagnosticOf(code, lineIn(source, Number(line ?? 1)), rest ?? failure.message, failure.help);
}

const within = (fields: Field[]): Field[] =>
  fields.flatMap((each) => [each, ...within(membersWithin(each.type))]);

function queryFinding(
  saved: SavedQuery,
  failure: QueryFailure,
  reads: QueryReads | undefined,
  tables: Table[],
): Finding {
  const read = tables.filter((table) => reads?.tables.some(({ name }) => name === table.name.toLowerCase()));
  const about = read.length === 1 && { table: read[0]!.name, owner: read[0]!.owner };
  const name = missingName(failure);
  if (name === undefined) {
    const { code, position, message, help } = failure;
    const declaration = code === 'invalid-parameter' && !position ? declarationOf(saved, message) : undefined;
    const at = declaration ?? spanIn(saved, position);
    return {
      ...diagnosticOf(CODES[code] ?? 'invalid-query', at, message, help?.replace(/^\t/gm, '')),
      ...about,
    };
  }

  // DuckDB gives no position for a struct's member, so look for it among the query's mentions.
  const mention = reads?.columns.find(({ path }) => path.includes(name.toLowerCase()))?.at;
  const at = failure.position || !mention ? spanIn(saved, failure.position) : mention;
  const fields = within(read.flatMap(({ columns }) => columns));
  const renamed = fields.find(({ aliases }) =>
    aliases?.some((old) => old.toLowerCase() === name.toLowerCase()),
  );
  const others = fields
    .map((field) => field.name)
    .filter((each) => each.toLowerCase() !== name.toLowerCase());
  const help = renamed ? `it has been renamed: write ${renamed.name}` : spellingHelp(name, others);
  const message = `${saved.name} reads ${name}, which is not a column there`;
  return { ...diagnosticOf('query-unknown-column', at, message, help ?? failure.help), ...about };
}

/** The `@param` line of the parameter that a message starts with. */
function declarationOf(saved: SavedQuery, message: string): Span | undefined {
  const name = message.split(' ')[0]!.toLowerCase();
  const index = saved.sql
    .split('\n')
    .findIndex((line) => /@param\s+\$?(\S+)/i.exec(line)?.[1]?.toLowerCase() === name);
  return index < 0 ? undefined : lineIn(saved, index + 1);
}
