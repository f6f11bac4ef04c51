// Leaves out the files whose statistics show that no row of theirs can affect the answer.
import { compareValues } from '../../model/values.ts';
import type { MayMatch, SnapshotFile, SnapshotFiles } from '../../tables/snapshot-files.ts';
import { QueryError } from '../errors.ts';
import type { MatchedParameters } from '../protocol.ts';
import { duckdbErrorOf } from '../sandbox/failures.ts';
import type { Session } from '../sandbox/session.ts';
import { folded, type Expression, type QueryNode } from '../sandbox/tree.ts';
import type { ViewSource } from '../sandbox/table-view.ts';
import { boundsOf, type OperandBounds, type PruningContext } from './constants.ts';
import type { Filter, ColumnRange } from './filters.ts';
import type { Scan } from './relation.ts';
import { scansOf } from './scans.ts';

type BoundsByOperand = Map<Expression, OperandBounds>;

/** What a query needs of one table. */
export interface TableNeeds {
  table: ViewSource;
  files: SnapshotFile[];
  /** The table's number of rows, if the query needs nothing else. */
  rowCount?: number;
  /** How many rows of the last file are needed, if the query stops within it. */
  rowsOfLastFile?: number;
}

/** Returns what the query needs of each table. */
export async function prune(
  session: Session,
  root: QueryNode,
  tables: readonly ViewSource[],
  parameters: MatchedParameters,
): Promise<TableNeeds[]> {
  let tree: string | undefined;
  const context: PruningContext = {
    session,
    parameters,
    // A name that occurs anywhere in the tree other than as a bare column reference might be an alias.
    mayBeColumn: (name) =>
      tables.some(({ columns }) => columns.some((column) => folded(column.name) === name)) ||
      (tree ??= folded(JSON.stringify(root))).replaceAll(`"column_names":["${name}"]`, '').includes(name),
  };
  const known = new Map<Expression[], BoundsByOperand | undefined>();

  async function boundsOfOperands({ operands, column }: ColumnRange): Promise<BoundsByOperand | undefined> {
    const boundsByOperand = new Map<Expression, OperandBounds>();
    for (const operand of operands) {
      const bounds = await boundsOf(operand, column, context);
      if (!bounds) return undefined;
      boundsByOperand.set(operand, bounds);
    }
    return boundsByOperand;
  }

  async function testOf(filter: Filter): Promise<MayMatch> {
    if (filter.kind === 'range') {
      if (!known.has(filter.operands)) known.set(filter.operands, await boundsOfOperands(filter));
      const boundsByOperand = known.get(filter.operands);
      return boundsByOperand ? rangeTest(filter, boundsByOperand) : () => true;
    }
    const tests: MayMatch[] = [];
    for (const part of filter.of) tests.push(await testOf(part));
    if (filter.kind === 'all') return (file) => tests.every((test) => test(file));
    return (file) => tests.some((test) => test(file));
  }

  const scans = scansOf(root, tables, parameters);
  const scansByTable = tables.map((table) => scans.filter((scan) => scan.table === table));
  let tests: MayMatch[] = [];
  try {
    for (const [index, own] of scansByTable.entries()) {
      // A table that is named twice needs the rows of both.
      const of = tables[index]!.files ? own.map(({ filters }): Filter => ({ kind: 'all', of: filters })) : [];
      tests.push(await testOf({ kind: 'any', of }));
    }
  } catch (error) {
    if (!isMistakeInOperand(error)) throw error;
    // The query itself will report the mistake, with its position.
    await session.finish();
    tests = tables.map(() => () => true);
  }
  const needs: TableNeeds[] = [];
  for (const [index, table] of tables.entries())
    needs.push({
      table,
      files: [],
      ...(table.files && (await needsOf(table.files, scansByTable[index]!, tests[index]!))),
    });
  return needs;
}

async function needsOf(
  files: SnapshotFiles,
  scans: Scan[],
  mayMatch: MayMatch,
): Promise<Omit<TableNeeds, 'table'>> {
  if (scans.every(({ limit }) => limit === 0)) return { files: [] };
  if (scans.every(({ isOnlyCounted }) => isOnlyCounted))
    return { files: [], rowCount: await files.rowCount() };
  const limit = scans.reduce((most, scan) => Math.max(most, scan.limit ?? Infinity), 0);
  const kept: SnapshotFile[] = [];
  let rows = 0;
  for await (const some of files.matching(mayMatch)) {
    for (const file of some) {
      kept.push(file);
      // The view gives the files that have deletes last.
      if (file.deletes) continue;
      if (rows + file.rowCount >= limit)
        return { files: kept.filter(({ deletes }) => !deletes), rowsOfLastFile: limit - rows };
      rows += file.rowCount;
    }
  }
  return { files: kept };
}

/** A parser error would be in the SQL that pruning generates, because the query has already been parsed. */
function isMistakeInOperand(error: unknown): boolean {
  if (error instanceof QueryError) return error.code === 'invalid-parameter';
  const type = duckdbErrorOf(error)?.exception_type;
  return type !== undefined && !['Parser', 'INTERNAL', 'FATAL'].includes(type);
}

/** Treats every comparison as inclusive, because the statistics of long text are truncated. */
function rangeTest({ column, from, to }: ColumnRange, boundsByOperand: BoundsByOperand): MayMatch {
  const least = from && boundsByOperand.get(from)![0];
  const most = to && boundsByOperand.get(to)![1];
  return ({ columns, rowCount }) => {
    const { lower, upper, nullCount } = columns.find(({ fieldId }) => fieldId === column.fieldId) ?? {};
    if (nullCount === rowCount) return false;
    if (least !== undefined && upper !== undefined && compareValues(upper, least) < 0) return false;
    return most === undefined || lower === undefined || compareValues(lower, most) <= 0;
  };
}
