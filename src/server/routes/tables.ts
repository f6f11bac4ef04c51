import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { UserError } from '../../model/errors.ts';
import { findByName } from '../../model/names.ts';
import { spellingHelp } from '../../base/nearest-name.ts';
import { rejectedFrom } from '../../model/stored-columns.ts';
import { QueryError, forbiddenToReaders } from '../../query/errors.ts';
import { eventCounts } from '../../runtime/pipeline/count-report.ts';
import { listTables, readCounts, readTable } from '../../tables/read.ts';
import { FOR_READERS } from '../access.ts';
import { runTask, type ServerContext } from '../context.ts';
import { RequestError } from '../problems.ts';
import { chooseFormat, sendResult } from '../results.ts';
import { ROW_OPTIONS, rowsStatement } from '../row-filters.ts';
import { describeTable, type KnownTable } from '../table-description.ts';
import { countOption, urlOptions } from '../url-options.ts';

export const DEFAULT_ROW_LIMIT = 100;

export type TableRequest = FastifyRequest<{ Params: { name: string } }>;

const mayRead = ({ isReader }: FastifyRequest, table: string): boolean =>
  !isReader || rejectedFrom(table) === undefined;

/** Finds a stored table, or else one that the mappings declare. */
export async function findTable(
  context: ServerContext,
  reply: FastifyReply,
  wanted: string,
): Promise<KnownTable> {
  const { warehouse, projectDir } = context;
  if (!mayRead(reply.request, wanted)) throw forbiddenToReaders(wanted);
  const alike = await listTables(warehouse, {}, (each) => each.toLowerCase() === wanted.toLowerCase());
  const name = findByName(alike, wanted, (each) => each);
  const stored = name === undefined ? undefined : await readTable(warehouse, name);
  if (stored) return stored;
  const declared = (await runTask(context, reply, 'declaredTables', projectDir)) ?? [];
  const found = findByName(declared, wanted, (each) => each.name);
  if (found) return found;
  const names = [...(await listTables(warehouse)), ...declared.map((each) => each.name)];
  const readable = names.filter((each) => mayRead(reply.request, each));
  const help = spellingHelp(wanted, readable) ?? 'GET /v1/tables lists them';
  throw new RequestError(404, 'unknown-table', `there is no table ${wanted}`, help);
}

export function addTableRoutes(app: FastifyInstance, context: ServerContext): void {
  const { warehouse, projectDir, limits } = context;

  /** A table that cannot be read is listed with its error. */
  async function listEntries(name: string): Promise<object[]> {
    try {
      const table = await readTable(warehouse, name);
      return table ? [describeTable(table)] : [];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return [{ name, url: `/v1/tables/${encodeURIComponent(name)}`, error: error.message }];
    }
  }

  app.get('/v1/tables', FOR_READERS, async (request, reply) => {
    const written = (await listTables(warehouse)).filter((name) => mayRead(request, name));
    const declared = (await runTask(context, reply, 'declaredTables', projectDir)) ?? [];
    const unwritten = declared.filter(
      ({ name }) => mayRead(request, name) && !findByName(written, name, (each) => each),
    );
    return {
      tables: [...(await Promise.all(written.map(listEntries))).flat(), ...unwritten.map(describeTable)],
      isReader: request.isReader,
    };
  });

  app.get('/v1/tables/:name', FOR_READERS, async (request: TableRequest, reply) => {
    const table = await findTable(context, reply, request.params.name);
    // The lineage quotes the mappings.
    const lineage = request.isReader
      ? null
      : await runTask(context, reply, 'lineage', { projectDir, table: table.name });
    const description = describeTable(table);
    const counts = description.rejectsOf === null ? await readCounts(warehouse, table.name) : undefined;
    const rules =
      counts && !request.isReader
        ? await runTask(context, reply, 'ruleStatus', { projectDir, warehouse, table: table.name })
        : undefined;
    const { otherRules = null, unreached = [], stoppedColumns = [] } = rules ?? {};
    return {
      ...description,
      events: counts ? eventCounts(counts) : null,
      otherRules,
      unreached,
      stoppedColumns,
      lineage,
    };
  });

  app.get('/v1/tables/:name/rows', FOR_READERS, async (request: TableRequest, reply) => {
    const { options, others: filters } = urlOptions(request, ...ROW_OPTIONS);
    const format = chooseFormat(options._format, request.headers.accept);
    const limit = countOption('_limit', options._limit);
    const maxRows = Math.min(limit ?? DEFAULT_ROW_LIMIT, limits.document.maxRows);
    const statement = rowsStatement(await findTable(context, reply, request.params.name), {
      filters,
      columns: options._columns,
      sort: options._sort,
      // One extra row shows whether the result is truncated.
      limit: format === 'json' ? maxRows + 1 : limit,
      skip: countOption('_skip', options._skip),
    });
    return sendResult(reply, context, statement, format, maxRows).catch((error: unknown) => {
      if (!(error instanceof QueryError)) throw error;
      // The client has not seen the SQL, so a position in it would mean nothing.
      throw new QueryError({ code: error.code, message: error.message, help: error.help });
    });
  });
}
