// Compares two versions of a project, and gives the findings and the safe changes.
import { addTo } from '../../../base/collections.ts';
import type { CompiledProject } from '../../../compiler/project/compile-project.ts';
import { archiveOf } from '../../../model/archive.ts';
import { flowsInto, lostCondition, type Flow } from '../../../model/lineage/flows.ts';
import type { Table, Plan } from '../../../model/plan.ts';
import { outlineOf } from '../../../model/rule-outline.ts';
import { everyExpressionOf, readsKey } from '../../../model/rules.ts';
import { fileAndLine, isWithin } from '../../../model/span.ts';
import {
  change,
  finding,
  keywordSpan,
  mergeDrifts,
  type Change,
  type Drift,
  type Finding,
} from '../finding.ts';
import { archiveRemoved, compareArchives } from './archives.ts';
import { earlierPath } from './columns.ts';
import { gainChanges, notEmitted, successorFinder, unmetCondition } from './flows.ts';
import { flowComparer, lossFindings, type Loss, olderFindings, olderLosses } from './losses.ts';
import { compareShapes } from './shape.ts';
import { withValueDrift } from './values.ts';

/** `after` must have compiled whole. `label` is what messages call `before`. */
export function compareVersions(before: CompiledProject, after: CompiledProject, label: string): Drift {
  const errors = before.isWhole ? [] : before.diagnostics;
  const [first] = after.plan.tables;
  const oldTables = new Map(before.plan.tables.map((table) => [table.name, table]));
  const added = after.plan.tables.filter(({ name }) => !oldTables.has(name));

  const parts = before.plan.tables.map((old): Partial<Drift> => {
    const table = after.plan.tables.find(({ name }) => name === old.name);
    if (table === undefined) return dropped(old, added[0] ?? first!, added.length > 0);
    // The compiler fills the gaps in a table that has errors with guesses, so such a table is not compared.
    if (errors.some((error) => isWithin(error, old.at))) return {};
    const outline = outlineOf(old, before.plan.sources, (path) => JSON.stringify(path));
    const identify = (path: string[]): string =>
      JSON.stringify(earlierPath(old.columns, table.columns, path));
    const drift = mergeDrifts([
      compareShapes(old, table, `the schema at ${label}`),
      compareFlows(flowsInto(old, before.plan), old, table, after),
      {
        findings: keyEncodingFindings(before.plan, after.plan, table),
        changes: [...levelChange(old, table), ...publishingChange(old.publishTo, table)],
      },
    ]);
    return withValueDrift(drift, outline, table, after.plan.sources, identify);
  });
  const changes = added.map((table) =>
    change('table-added', table, keywordSpan(table), `the table ${table.name} is new`),
  );
  const findings = errors.slice(0, 1).map((error) =>
    finding('incomplete-comparison', undefined, keywordSpan(first!), {
      message: `the mappings at ${label} have errors, so only what compiles there is compared`,
      help: `the first is at ${fileAndLine(error)}: ${error.message}`,
    }),
  );
  return mergeDrifts([...parts, { findings, changes }, ...compareSources(before, after.plan)]);
}

function compareSources({ plan, isWhole, diagnostics }: CompiledProject, after: Plan): Partial<Drift>[] {
  const gone = plan.sources.filter(
    (old) => old.archive && after.sources.every(({ name }) => name !== old.name),
  );
  const kept = after.sources.map((source) => {
    const old = plan.sources.find(({ name }) => name === source.name);
    if (old && !isWhole && diagnostics.some((error) => isWithin(error, old.at))) return {};
    return compareArchives(old?.archive && archiveOf(old), source);
  });
  return [...kept, ...gone.map((old) => archiveRemoved(old, keywordSpan(after.sources[0]!)))];
}

/** A dropped table has no position, so the finding points at `near`, a table that is still there. */
function dropped(old: Table, near: Table, mayBeRenamed: boolean): Partial<Drift> {
  const why = mayBeRenamed ? `under a new name such as ${near.name}, a table starts empty` : 'its rows stop';
  const details = {
    message: `the table ${old.name} is gone`,
    help: `${why}: declare it again, or pass --allow table-dropped`,
    harms: [[]],
  };
  return { findings: [finding('table-dropped', old, keywordSpan(near), details)] };
}

function levelChange(old: Table, table: Table): Change[] {
  if (old.compatibility === table.compatibility) return [];
  const message = `COMPATIBILITY was ${old.compatibility} and is now ${table.compatibility}`;
  return [change('compatibility-changed', table, keywordSpan(table), message)];
}

export function publishingChange(before: string | undefined, table: Table): Change[] {
  if (before === table.publishTo) return [];
  const message = `PUBLISH TO was ${before ?? 'no topic'} and is now ${table.publishTo ?? 'no topic'}`;
  const step = before === undefined ? '' : `; start \`run\` once with --accept-moved ${table.name}`;
  return [change('publishing-changed', table, keywordSpan(table), message + step)];
}

function compareFlows(oldFlows: Flow[], old: Table, table: Table, after: CompiledProject): Drift {
  const flows = flowsInto(table, after.plan);
  const successorOf = successorFinder(flows);
  const compare = flowComparer(old, table);
  const drift: Drift = { findings: [], changes: [] };
  const losses: Loss[] = [];
  const older: Loss[] = [];
  const gains = new Map<string, Flow[]>();
  const added = new Set(flows.filter(({ emits }) => emits.length > 0));

  for (const earlier of oldFlows.filter(({ emits }) => emits.length > 0)) {
    const flow = successorOf(earlier);
    if (flow === undefined || flow.emits.length === 0) {
      drift.findings.push(notEmitted(earlier, flow, table));
      continue;
    }
    added.delete(flow);
    const unmet = !lostCondition(earlier) && unmetCondition(flow, earlier.written, after.texts);
    if (unmet) {
      drift.findings.push(unmet);
      continue;
    }
    const found = compare(earlier, flow);
    losses.push(...found.losses);
    older.push(...olderLosses(earlier, flow, compare));
    for (const path of new Set(found.gains.map((each) => each.join('.')))) addTo(gains, path, flow);
    if (found.losses.length === 0 && flow.type.versions.length > earlier.type.versions.length)
      drift.changes.push(change('version-added', table, flow.type.at, `${flow.type.name} has a new version`));
  }

  drift.findings.push(...lossFindings(losses, after.texts), ...olderFindings(older, after.texts));
  drift.changes.push(...gainChanges(table, gains, [...added]));
  return drift;
}

/** Adding or removing BINARY changes how the same keys are read, although no type or column changes. */
function keyEncodingFindings(before: Plan, after: Plan, table: Table): Finding[] {
  return after.sources.flatMap((now) => {
    const { name, keyIsBinary, typeBy } = now;
    const old = before.sources.find((source) => source.name === name);
    if (!old || old.keyIsBinary === keyIsBinary || !table.sources.includes(name)) return [];
    const rules = table.mappings.filter(({ source }) => source === name).flatMap((mapping) => mapping.rules);
    const expressions = [
      ...rules.flatMap(everyExpressionOf),
      ...(typeBy.kind === 'expr' ? [typeBy.expr] : []),
    ];
    if (!expressions.some(readsKey)) return [];
    return finding('key-encoding-changed', table, keywordSpan(now), {
      message: `${table.name} would read the keys of ${name} as ${keyIsBinary ? 'binary numbers, and not as text' : 'text, and not as binary numbers'}`,
      help: "BINARY is right only for keys that Kafka's serializers of numbers wrote, such as LongSerializer",
    });
  });
}
