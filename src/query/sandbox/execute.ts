// The steps of one query in its process: parse, check, prune, set up the views, run, and send the rows.
import { sum } from '../../base/collections.ts';
import { MissingFile } from '../../iceberg/table.ts';
import type { Field } from '../../model/types.ts';
import { QueryError } from '../errors.ts';
import type { QueryRequest, ResultSummary, OnRows } from '../protocol.ts';
import { prune, type TableNeeds } from '../pruning/prune.ts';
import { checkAllowed } from './allowlist.ts';
import { matchParameters } from './bind.ts';
import { failureOf } from './failures.ts';
import { removeOverflow, setUpViews } from './fetch.ts';
import { makeTablesEmpty, openRelations } from './relations.ts';
import type { Sandbox } from './sandbox.ts';
import { sendParquet } from './parquet.ts';
import { withViews } from './saved-views.ts';
import { sendResult } from './send-rows.ts';
import { withNameAdvice } from './name-advice.ts';
import { checkSymbols } from './symbols.ts';
import { checkTimeZones } from './time-zones.ts';
import { folded } from './tree.ts';
import { failedView, failureInView, type DefinedView } from './view-failures.ts';
import { volatilityOf } from './volatility.ts';
import { type GuardedQuery, guardTimeZones } from './zone-guard.ts';

export async function execute(
  sandbox: Sandbox,
  request: QueryRequest,
  sendRows: OnRows,
  /** The manifest that an earlier try did not find. */
  missed?: MissingFile,
): Promise<ResultSummary> {
  const { encoding } = request;
  let { sql } = request;
  let guarded: GuardedQuery | undefined;
  let defined: DefinedView[] = [];
  let columns: Field[] = [];
  let session = await sandbox.session();
  try {
    const parsed = await session.parse(sql);
    sql = parsed.sql;
    const relations = await openRelations(sandbox, checkAllowed(parsed), request.isReader);
    const { reads, tables, unwritten, views } = relations;
    columns = tables.flatMap((table) => table.columns);
    defined = relations.defined;
    // PIVOT makes types, and EXPLAIN ANALYZE keeps a profile.
    const leavesState = reads.seeds || parsed.text !== sql || encoding === 'parquet';
    session = await sandbox.session();
    await session.setTimeZone(request.timeZone);
    const whole = withViews(parsed, views);
    const parameters = matchParameters(parsed.parameterNames, request.parameters);
    checkSymbols(whole, new Map(tables.map(({ name, columns }) => [folded(name), columns])), parameters);
    const makeViewsEmpty = (): Promise<void> => makeTablesEmpty(session, tables);
    await checkTimeZones(session.connection, parsed, parameters, makeViewsEmpty);
    guarded = await guardTimeZones(session.connection, parsed, parameters, relations.shape, makeViewsEmpty);
    sql = guarded?.sql ?? sql;

    // A PIVOT with no IN list takes its columns from the rows.
    const needs: TableNeeds[] =
      request.onlyDescribes && parsed.pivotEdits.length === 0
        ? tables.map((table) => ({ table, files: [] }))
        : await prune(session, whole.root, tables, parameters);
    const plannable = parsed.text === parsed.sql ? { ...parsed, text: sql } : parsed;
    await setUpViews(session, plannable, parameters, needs, sandbox.options);
    const read = sum(needs, ({ files }) => files.length);
    const files = { read, pruned: sum(tables, (table) => table.files?.fileCount ?? 0) - read };

    let volatility = request.mayShare ? await volatilityOf(session.connection, whole) : undefined;
    // The list of tables, and the columns of one that is only declared, change without a commit.
    if (volatility === 'immutable' && (reads.catalog || unwritten.length > 0)) volatility = 'stable';

    const sent = await (encoding === 'parquet'
      ? sendParquet(session.connection, { ...request, sql }, parameters, sandbox.options, sendRows)
      : sendResult(session, { ...request, sql, encoding, parameters }, sendRows));
    if (leavesState) sandbox.endSession();
    else await session.finish();
    return {
      ...sent,
      unwritten,
      files,
      volatility,
      tables: relations.versions,
    };
  } catch (error) {
    sandbox.endSession();
    // A later commit may have cleaned up since the table was loaded. If the newest one misses it too, that is damage.
    if (error instanceof MissingFile && error.message !== missed?.message)
      return await execute(sandbox, request, sendRows, error);
    const view = failedView(error, sql, defined);
    if (view) throw failureInView(error, view, sandbox.options);
    const failure = withNameAdvice(failureOf(error, sql, sandbox.options), sql, columns);
    throw new QueryError(guarded?.restate(failure) ?? failure);
  } finally {
    await removeOverflow(sandbox.options);
  }
}
