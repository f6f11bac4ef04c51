// `check --deployed`: compares the declared tables with the live ones, and writes nothing.
import { addTo } from '../../base/collections.ts';
import { warehouseText, type Warehouse } from '../../model/warehouse.ts';
import type { CompiledProject } from '../../compiler/project/compile-project.ts';
import { isFolderName } from '../../compiler/check/table-names.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { currentSchema } from '../../iceberg/spec/metadata.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { archiveName } from '../../model/archive.ts';
import { filledPaths, type Flow, flowsInto, supplyIn } from '../../model/lineage/flows.ts';
import { isFilled } from '../../model/lineage/supply.ts';
import { shortName } from '../../model/names.ts';
import type { Column, Source, Table } from '../../model/plan.ts';
import { ORIGIN_COLUMNS } from '../../model/stored-columns.ts';
import { describeMove } from '../../runtime/pipeline/table-topics.ts';
import { partitionColumnsOf, readDefinition, type TableDefinition } from '../../tables/definition.ts';
import { compareDefinitions } from '../../tables/differences.ts';
import { goneFields } from '../../tables/dropped-fields.ts';
import { asDefined, compareWithTable, isReplacedRevision } from '../../tables/evolve.ts';
import { archivedSource, isOnFlink, requireEventfoldTable } from '../../tables/format.ts';
import {
  fieldIdFinder,
  readLineage,
  readOutline,
  type RecordedLineage,
  versionHash,
} from '../../tables/lineage-property.ts';
import { definitionOf } from '../../tables/open.ts';
import { outboxOf } from '../../tables/outbox/queue.ts';
import { compareArchives } from './drift/archives.ts';
import { earlierPath, sharedLeaves } from './drift/columns.ts';
import { publishingChange } from './drift/compare.ts';
import { type FlowName, gainChanges, notEmitted, unmetCondition, successorFinder } from './drift/flows.ts';
import { lossAt, lossFindings, type Loss, olderFindings } from './drift/losses.ts';
import { compareShapes, shortenedFinding } from './drift/shape.ts';
import { withValueDrift } from './drift/values.ts';
import {
  change,
  type Change,
  finding,
  keywordSpan,
  mergeDrifts,
  type Drift,
  type Finding,
} from './finding.ts';

export async function compareDeployed(project: CompiledProject, warehouse: Warehouse): Promise<Drift> {
  const { tables, sources } = project.plan;
  const catalog = openCatalog(warehouse);
  const stored = await Promise.all(tables.map(({ name }) => catalog.load(name)));
  const archives = await Promise.all(sources.map((source) => liveArchive(catalog, source)));
  if ([...stored, ...archives].some(Boolean)) {
    return mergeDrifts([
      ...tables.flatMap((table, i) => compareTable(project, table, stored[i])),
      ...sources.map((source, i) => compareArchives(archives[i], source)),
    ]);
  }
  // With no live table at all, the warehouse may be mistyped, so this must not pass silently.
  const nothing = finding('not-deployed', tables[0], keywordSpan(tables[0]!), {
    message: `${warehouseText(warehouse)} holds none of the project's tables, so nothing is compared`,
    help: 'unless this is the first deployment, check --warehouse or --catalog',
  });
  return { findings: [nothing], changes: [] };
}

async function liveArchive(catalog: Catalog, { name }: Source): Promise<TableDefinition | undefined> {
  // The name of a source with no ARCHIVE need not be one that a table can have.
  const stored = isFolderName(archiveName(name)) ? await catalog.load(archiveName(name)) : undefined;
  return stored && archivedSource(stored) !== undefined ? readDefinition(stored) : undefined;
}

function compareTable(
  project: CompiledProject,
  table: Table,
  stored: IcebergTable | undefined,
): Partial<Drift>[] {
  const at = keywordSpan(table);
  if (!stored)
    return [{ changes: [change('table-added', table, at, `the table ${table.name} is not deployed yet`)] }];
  const message = describeMove(table, project.plan.sources, stored);
  const help = `check --warehouse; if the table has moved, pass --allow topics-moved, and start \`run\` with --accept-moved ${table.name}`;
  const findings = message === undefined ? [] : [finding('topics-moved', table, at, { message, help })];
  const live = compareLive(project, table, stored);
  // A table that has moved has dropped all its topics, which is told once.
  const rest = live.findings?.filter(({ code }) => message === undefined || code !== 'topic-dropped');
  return [{ findings }, { ...live, findings: rest ?? [] }];
}

function compareLive(project: CompiledProject, table: Table, stored: IcebergTable): Partial<Drift> {
  const at = keywordSpan(table);
  requireEventfoldTable(stored);
  const { superseded, differences } = compareWithTable(stored, definitionOf(table));
  if (superseded || isReplacedRevision(stored, definitionOf(table))) {
    const shortened = differences.filter(({ kind }) => kind === 'retention-shortened');
    return {
      findings: [
        supersededFinding(table, stored),
        ...shortened.map((each) => shortenedFinding(table, at, each)),
      ],
    };
  }
  const { columns, partitionBy, clusterBy, unique, retain } = readDefinition(stored);
  const declared = columns
    .filter((column) => !ORIGIN_COLUMNS.some(({ name }) => name === column.name))
    .map((column): Column => ({ role: 'value', when: [], ...column, at }));
  const live = { ...table, columns: declared, partitionBy, clusterBy, unique, retain };
  const shapes = mergeDrifts([
    compareShapes(live, table, "the live table's schema", partitionColumnsOf(stored)),
    { changes: publishingChange(outboxOf(stored).topic, table) },
  ]);
  // A Flink job does not keep the table's lineage up to date.
  if (isOnFlink(stored)) return shapes;
  const lineage = readLineage(stored);
  const outline = readOutline(stored);
  const findings = lineage ? compareRecorded(lineage, live, table, project) : [];
  if (!outline) {
    const lacking = lineage
      ? 'its rules, so changes to values are not found'
      : 'what fills its columns, so only its shape is compared';
    const incomplete = finding('incomplete-comparison', table, at, {
      message: `the live table ${table.name} has not recorded ${lacking}`,
      help: 'it does so when `run` or `ingest` next starts; until then, compare with --against too',
    });
    return mergeDrifts([shapes, { findings: [...findings, incomplete] }]);
  }
  const idOf = fieldIdFinder(currentSchema(stored.metadata));
  const identify = (path: string[]): string | number =>
    idOf(earlierPath(live.columns, table.columns, path)) ?? JSON.stringify(path);
  const gains = lineage ? gainsOver(lineage, live, table, project) : [];
  return withValueDrift(
    mergeDrifts([shapes, { findings, changes: gains }]),
    outline,
    table,
    project.plan.sources,
    identify,
  );
}

/** The types that make rows and did not, and the columns that a type fills and did not. */
function gainsOver(
  lineage: RecordedLineage[],
  live: Table,
  table: Table,
  { plan }: CompiledProject,
): Change[] {
  const now = filledPaths(table, plan.sources);
  const successorOf = successorFinder(now.map(({ flow }) => flow));
  const before = new Map(
    lineage.map((each) => [
      successorOf(flowNameOf(each)),
      new Set(each.filled.map((path) => path.join('\0'))),
    ]),
  );
  const earlier = new Map(
    sharedLeaves(live.columns, table.columns).map(({ was, is }) => [is.join('\0'), was.join('\0')]),
  );
  const gains = new Map<string, Flow[]>();
  for (const { flow, paths } of now) {
    for (const path of paths) {
      const was = earlier.get(path.join('\0'));
      if (was !== undefined && before.get(flow)?.has(was) === false) addTo(gains, path.join('.'), flow);
    }
  }
  return gainChanges(
    table,
    gains,
    now.map(({ flow }) => flow).filter((flow) => !before.has(flow)),
  );
}

function flowNameOf({ source, type: fullName, wire = [] }: RecordedLineage): FlowName {
  return {
    source: { name: source },
    type: { name: shortName(fullName), fullName, aliases: [], wireValues: wire },
  };
}

function supersededFinding(table: Table, stored: IcebergTable): Finding {
  const definition = definitionOf(table);
  const differences = compareDefinitions(definition, readDefinition(stored));
  const gone = goneFields(
    currentSchema(asDefined(stored, definition).metadata),
    currentSchema(stored.metadata),
  );
  return finding('superseded-mappings', table, keywordSpan(table), {
    message: `the live table ${table.name} has moved on from these mappings; in it, ${differences.map(({ text }) => text).join('; ')}`,
    help: isReplacedRevision(stored, definition)
      ? '`run` would stop, as a rebuild has given the table a new schema; bring in the newer mappings'
      : gone.length > 0
        ? '`run` would stop, as it would write what the table has dropped; bring in the newer mappings'
        : '`run` would write the old shape and change nothing; bring in the newer mappings or, for a rollback, pass --allow superseded-mappings',
  });
}

/** Compares the mappings with the lineage that the live table recorded. `live` has the stored table's columns. */
function compareRecorded(
  lineage: RecordedLineage[],
  live: Table,
  table: Table,
  { plan, texts }: CompiledProject,
): Finding[] {
  const successorOf = successorFinder(flowsInto(table, plan));
  const leaves = new Map(
    sharedLeaves(live.columns, table.columns).map((each) => [each.was.join('\0'), each]),
  );
  const findings: Finding[] = [];
  const losses: Loss[] = [];
  const older: Loss[] = [];

  for (const recorded of lineage) {
    const { version, filled } = recorded;
    const earlier = flowNameOf(recorded);
    const flow = successorOf(earlier);
    if (flow === undefined || flow.emits.length === 0) {
      findings.push(notEmitted(earlier, flow, table));
      continue;
    }
    // Find the version that was current when the lineage was recorded, if the project keeps it beside a newer one.
    const kept = flow.type.versions.slice(0, -1).findLast((each) => versionHash(each) === version);
    const isNewer = kept && versionHash(flow.type.versions.at(-1)!) !== version;
    const written = isNewer ? [...kept.fields, ...flow.source.commonFields] : flow.written;
    const unmet = unmetCondition(flow, written, texts);
    if (unmet) {
      findings.push(unmet);
      continue;
    }
    const rule = flow.emits[0]!;
    for (const leaf of filled.flatMap((path) => leaves.get(path.join('\0')) ?? [])) {
      const { index } = leaf;
      const inner = leaf.is.slice(1);
      const now = supplyIn(flow, flow.emits, index, inner);
      const then = isNewer ? supplyIn({ ...flow, written }, flow.emits, index, inner) : now;
      const mayBeRenamed = !['emit', 'set'].includes(rule.fills[index]!.by) || inner.length > 0;
      if (!isFilled(now)) losses.push({ ...lossAt(flow, rule, leaf, now, written), mayBeRenamed });
      else if (then.kind === 'lost') older.push(lossAt(flow, rule, leaf, then, written));
    }
  }
  return [...findings, ...lossFindings(losses, texts), ...olderFindings(older, texts)];
}
