// Runs today's saved queries over what each version has made of a sample, and compares their answers.
import { createHash } from 'node:crypto';
import { reachable } from '../../base/collections.ts';
import type { Plan } from '../../model/plan.ts';
import { QueryError } from '../../query/errors.ts';
import { LOCAL_LIMITS, WHOLE_RESULT } from '../../query/limits.ts';
import type { SqlStatement } from '../../query/protocol.ts';
import type { Sandbox } from '../../query/sandbox/sandbox.ts';
import { readSavedQuery, type SavedQuery, savedQueryFiles, withArguments } from '../../query/saved.ts';
import type { DiffReport } from '../../runtime/diff/report.ts';
import { type Version, type Versions } from '../../runtime/diff/sources.ts';
import type { Trial } from '../../runtime/diff/trial.ts';
import type { SampleWarehouses } from './sample-warehouses.ts';

/** A sum of doubles depends on the order of its terms, so answers are compared to this many digits. */
const SIGNIFICANT_DIGITS = 12;
const FAILED = 'failed';

type QueryChanges = Pick<DiffReport, 'queries' | 'uncomparedQueries'>;

/** Reporting a file that cannot be read is the job of `check`. */
export function savedQueriesOf(projectDir: string): SavedQuery[] {
  return savedQueryFiles(projectDir).flatMap((file) => {
    try {
      return readSavedQuery(projectDir, file);
    } catch (error) {
      if (error instanceof QueryError) return [];
      throw error;
    }
  });
}

/** A table that a query reads is named in its text, or in that of a view which it names. A false match only costs time. */
function names(query: SavedQuery, table: string, all: SavedQuery[]): boolean {
  const has = ({ sql }: SavedQuery, name: string): boolean => sql.toLowerCase().includes(name.toLowerCase());
  return reachable([query], (each) => all.filter(({ name }) => has(each, name))).some((each) =>
    has(each, table),
  );
}

export function tablesNamedIn(queries: SavedQuery[], { before, after }: Versions<Plan>): string[] {
  return [...before.tables, ...after.tables]
    .map(({ name }) => name)
    .filter((name) => queries.some((query) => names(query, name, queries)));
}

function rounded(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'number') return value instanceof Map ? [...value] : value;
  return Number.isInteger(value) ? String(value) : value.toPrecision(SIGNIFICANT_DIGITS);
}

/** A digest of the answer's rows, in which their order does not count. */
async function answerOf(sandbox: Sandbox, statement: SqlStatement): Promise<string> {
  const { execute } = await import('../../query/sandbox/execute.ts');
  let total = 0n;
  try {
    const { rowCount } = await execute(
      sandbox,
      { ...statement, ...WHOLE_RESULT, encoding: 'values' },
      ({ rows }) => {
        for (const row of rows)
          total += createHash('sha1').update(JSON.stringify(row, rounded)).digest().readBigUInt64LE();
      },
    );
    return `${rowCount} ${total}`;
  } catch (error) {
    if (error instanceof QueryError) return FAILED;
    throw error;
  }
}

/** Only the queries that name a table which differs are run. */
export async function compareQueries(
  all: SavedQuery[],
  trial: Trial,
  warehouses: SampleWarehouses,
  projectDir: string,
): Promise<QueryChanges> {
  const changes: QueryChanges = { queries: [], uncomparedQueries: [] };
  const differing = trial.tables.filter(({ tally }) => tally.changed > 0);
  const queries = all.filter((query) => differing.some(({ name }) => names(query, name, all)));
  if (queries.length === 0) return changes;

  await warehouses.commit(trial);
  const { Sandbox } = await import('../../query/sandbox/sandbox.ts');
  const sandboxOf = (version: Version): Sandbox =>
    new Sandbox({
      ...LOCAL_LIMITS,
      projectDir,
      warehouse: warehouses.pathOf(version),
      spillDir: warehouses.pathOf('spill'),
    });
  const before = sandboxOf('before');
  const after = sandboxOf('after');
  for (const query of queries) {
    const skip = (why: string): void => void changes.uncomparedQueries.push({ query: query.name, why });
    if (query.parameters.some(({ defaultValue }) => defaultValue === undefined)) {
      skip('it has a parameter with no default');
      continue;
    }
    const statement = withArguments(query, []);
    const was = await answerOf(before, statement);
    const is = await answerOf(after, statement);
    if (was === FAILED && is === FAILED) skip('it fails in both versions');
    else if (was === is) continue;
    else if ((await answerOf(before, statement)) !== was) skip('it answers differently each time');
    else changes.queries.push(query.name);
  }
  before.endSession();
  after.endSession();
  return changes;
}
