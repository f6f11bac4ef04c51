// Checks each TABLE: its name, its sources and its clauses. Its rules are checked later.
import { listed } from '../../base/wording.ts';
import { findByName } from '../../model/names.ts';
import { COMPATIBILITY_LEVELS, type CompatibilityLevel, type Table } from '../../model/plan.ts';
import { fileAndLine } from '../../model/span.ts';
import { spellName } from '../spelling.ts';
import type { MapFile, TableStatement, StringSyntax, Name } from '../syntax/ast.ts';
import { suggest } from './advice.ts';
import { checkClustering } from './clustering.ts';
import { checkColumns } from './columns.ts';
import type { CheckedSource, CheckedTable, CheckContext } from './context.ts';
import { checkDropped } from './dropped.ts';
import { checkPartitioning } from './partitioning.ts';
import type { Report } from './reporter.ts';
import { checkRetain } from './retention.ts';
import { checkTableName, folderKey } from './table-names.ts';
import { checkUnique } from './unique.ts';

const AVRO_NAME = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/;

/** A table whose name is already taken is checked too, and then left out. */
export function checkTables(
  maps: MapFile[],
  sources: CheckedSource[],
  context: CheckContext,
): Map<TableStatement, CheckedTable> {
  const tables = new Map<TableStatement, CheckedTable>();
  const byName = new Map<string, Table>();
  for (const map of maps) {
    for (const statement of map.statements.filter((each) => each.kind === 'table')) {
      checkTableName(statement.name, sources, context.report);
      const checked = checkTable(statement, sourcesOf(statement, map, sources, context), context.report);
      const key = folderKey(statement.name.text);
      const earlier = byName.get(key);
      if (earlier === undefined) {
        byName.set(key, checked.table);
        tables.set(statement, checked);
      } else {
        const message = `the table ${earlier.name} is already declared, at ${fileAndLine(earlier.at)}`;
        context.report(
          'duplicate-table',
          statement.name.at,
          message,
          `to add rules to it, write INTO ${spellName(earlier.name)};`,
        );
      }
    }
  }
  return tables;
}

function checkTable(
  statement: TableStatement,
  { sources, incomplete }: Pick<CheckedTable, 'sources' | 'incomplete'>,
  report: Report,
): CheckedTable {
  checkTopicsDiffer(statement, sources, report);
  const { columns, invalid } = checkColumns(statement, report);
  const partitionBy = checkPartitioning(statement, columns, invalid, report);
  const clusterBy = checkClustering(statement, columns, invalid, report);
  const unique = checkUnique(statement, columns, invalid, report);
  const retain = checkRetain(statement, columns, partitionBy, report);
  const dropped = checkDropped(statement, columns, invalid, report);
  const table: Table = {
    name: statement.name.text,
    columns,
    sources: sources.map(({ source }) => source.name),
    partitionBy,
    ...(clusterBy && { clusterBy }),
    ...(unique && { unique }),
    ...(retain && { retain }),
    ...(dropped && { dropped }),
    ...(statement.publishTo && { publishTo: statement.publishTo.value }),
    record: statement.record && checkRecordName(statement.record, report),
    compatibility: checkCompatibility(statement.compatibility, report),
    owner: statement.owner?.value,
    comment: statement.comment?.value,
    mappings: [],
    at: statement.at,
  };
  return {
    table,
    nameAt: statement.name.at,
    publishAt: statement.publishTo?.at,
    sources,
    incomplete,
    invalid,
  };
}

function checkRecordName({ value, at }: StringSyntax, report: Report): string {
  if (!AVRO_NAME.test(value)) {
    const help = "use A-Z, a-z, digits and _, with dots between the parts, as in 'com.example.Order'";
    report('bad-record-name', at, `'${value}' is not a valid Avro name`, help);
  }
  return value;
}

function checkCompatibility(name: Name | undefined, report: Report): CompatibilityLevel {
  const level = COMPATIBILITY_LEVELS.find((each) => each === name?.text.toUpperCase());
  if (name !== undefined && level === undefined) {
    report(
      'unknown-compatibility',
      name.at,
      `there is no compatibility level ${name.text}`,
      ...suggest(name, COMPATIBILITY_LEVELS, 'levels'),
    );
  }
  return level ?? 'FULL_TRANSITIVE';
}

const nameOf = ({ source }: CheckedSource): string => source.name;

/** The sources that the table names or, failing that, the only one in its file or in the project. */
function sourcesOf(
  statement: TableStatement,
  map: MapFile,
  all: CheckedSource[],
  context: CheckContext,
): Pick<CheckedTable, 'sources' | 'incomplete'> {
  const unsure = context.hasBroken('source');
  if (statement.sources !== undefined) {
    const named = statement.sources.map((name) => {
      const source = findByName(all, name.text, nameOf);
      if (source !== undefined || unsure) return source;
      const advice = suggest(name, all.map(nameOf), 'sources');
      return context.report('unknown-source', name.at, `there is no source ${name.text}`, ...advice);
    });
    return {
      sources: [...new Set(named.filter((source) => source !== undefined))],
      incomplete: named.includes(undefined),
    };
  }

  const local = all.filter(({ source }) => source.at.file === map.path);
  const candidates = local.length > 0 ? local : all;
  const brokenHere = map.statements.some((each) => each.kind === 'broken' && each.keyword === 'source');
  if (candidates.length === 1 && !brokenHere) return { sources: candidates, incomplete: false };
  if (!unsure) reportUndecidedSource(statement.name, all, context.report);
  return { sources: [], incomplete: true };
}

function reportUndecidedSource({ text, at }: Name, all: CheckedSource[], report: Report): undefined {
  if (all.length === 0) {
    const help = "declare one: SOURCE name TOPIC 'topic' SCHEMAS 'schemas/*.avsc';";
    return report('undecided-source', at, `${text} needs a source, and the project has none`, help);
  }
  const message = `there are several sources, and ${text} does not say which it reads`;
  const help = `after its columns, write SOURCE and one or more of ${listed(all.map(nameOf).map(spellName))}`;
  return report('undecided-source', at, message, help);
}

/** A table keeps one position for each topic, so two sources on one topic would take each other's messages. */
function checkTopicsDiffer(statement: TableStatement, sources: CheckedSource[], report: Report): void {
  const readers = new Map<string, string>();
  for (const { source } of sources) {
    for (const topic of source.topics !== undefined && 'names' in source.topics ? source.topics.names : []) {
      const earlier = readers.get(topic);
      readers.set(topic, source.name);
      if (earlier === undefined) continue;
      const message = `${statement.name.text} would read the topic ${topic} twice, through ${earlier} and through ${source.name}`;
      report(
        'topic-read-twice',
        statement.name.at,
        message,
        "describe all of a topic's event types in one SOURCE",
      );
    }
  }
}
