// Generated expressions as a project: a table for each, with its result in the column v.
import { typeName } from '../../src/model/types.ts';
import type { Struct } from '../../src/model/values.ts';
import type { DuckDb } from './duckdb.ts';
import { check } from './evaluate.ts';
import { generateExpressions } from './generate.ts';
import { PROBE_SCHEMA, probeTableSql } from './inputs.ts';
import { planOf } from './project.ts';

const SOURCE = "SOURCE probes SCHEMAS 'schemas/*.avsc';\n";

export function generateProbes(seed: number, count: number) {
  const { fields } = planOf(`${SOURCE}TABLE t (i1 INT); FROM Probe EMIT ...;`, [PROBE_SCHEMA]).sources[0]!
    .types[0]!;
  const checked = generateExpressions(seed, count).map((generated) => ({
    ...generated,
    ...check(generated.text, fields),
  }));
  const probes = checked.flatMap(({ expr, text, parts }) =>
    expr ? [{ text, parts, type: expr.type, nullable: expr.nullable }] : [],
  );
  const tables = probes.map(({ text, type, nullable }, i) => {
    return `TABLE t${i} (v ${typeName(type)}${nullable ? '' : ' NOT NULL'}); FROM Probe EMIT v = ${text};`;
  });
  const map = SOURCE + tables.join('\n');
  return {
    probes,
    map,
    plan: planOf(map, [PROBE_SCHEMA]),
    refusals: checked.flatMap(({ problems }) => problems),
  };
}

/** Fills DuckDB's table `probe`, and gives the same rows as events. */
export async function generateEvents(db: DuckDb, seed: number, count: number): Promise<Struct[]> {
  await db.run(probeTableSql(seed, count));
  const { rows } = await db.read('SELECT probe FROM probe');
  return rows.map(([event]) => event as Struct);
}
