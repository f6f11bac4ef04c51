// The compiler's entry point. It reads no file itself, and gives a plan from which emit/ writes code.
//
//  map text ─parse─▶ statements ─▶ sources ─▶ tables ─▶ mappings ─▶ tests ─▶ plan
//                    schema files ────┘
import { textPositions } from '../base/text-positions.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { Plan } from '../model/plan.ts';
import { isWithin } from '../model/span.ts';
import { warnOfColumns } from './check/column-warnings.ts';
import type { CheckContext, ProjectFiles } from './check/context.ts';
import { checkCoverage } from './check/coverage.ts';
import { checkMappings } from './check/mappings.ts';
import { checkPublishing } from './check/publishing.ts';
import { createReporter } from './check/reporter.ts';
import { sectionsOf } from './check/sections.ts';
import { checkSources } from './check/source.ts';
import { checkTables } from './check/table.ts';
import { checkTests } from './check/test.ts';
import { settleUndeclared } from './check/undeclared.ts';
import { warnOfUnusedFields } from './check/unused-fields.ts';
import { compareNatively } from './functions/support/compare.ts';
import type { MapFile } from './syntax/ast.ts';
import { parseMapFile } from './syntax/parse.ts';

/**
 * Diagnostics come in file order. A plan that comes with errors leaves out what was wrong, and must not be run.
 * Warnings are given only when there are no errors, because most errors would cause some. `isWhole` says that the plan
 * has all its sources and tables, which is still so after an error inside a TEST.
 */
export function compile(files: ProjectFiles): { plan: Plan; diagnostics: Diagnostic[]; isWhole: boolean } {
  const parsed = files.maps
    .toSorted((a, b) => compareNatively(a.path, b.path))
    .map(({ path, text }) => parseMapFile(path, text));
  const maps = parsed.map(({ file }) => file);
  const statements = maps.flatMap((map) => map.statements);
  const broken = new Set(statements.flatMap((each) => (each.kind === 'broken' ? [each.keyword] : [])));
  const context: CheckContext = {
    ...createReporter(parsed.flatMap((result) => result.diagnostics)),
    files,
    positions: new Map(maps.map(({ path, text }) => [path, textPositions(path, text)])),
    hasBroken: (keyword) => broken.has(keyword) || broken.has(undefined),
    hasOrphanEvents: false,
  };
  const plan = checkProject(maps, context);

  const diagnostics = context.diagnostics();
  diagnostics.sort((a, b) => compareNatively(a.file, b.file) || a.line - b.line || a.column - b.column);
  const tests = statements.filter(({ kind }) => kind === 'test');
  const isWhole = diagnostics.every(
    (each) => each.severity !== 'error' || tests.some(({ at }) => isWithin(each, at)),
  );
  return { plan, diagnostics, isWhole };
}

/** The checker's passes in order: sources, tables, each table's rules, coverage, tests and then warnings. */
function checkProject(maps: MapFile[], context: CheckContext): Plan {
  const sources = checkSources(maps, context);
  const tables = checkTables(maps, sources, context);
  const { sections, hasOrphanRules } = sectionsOf(maps, tables, context);
  const mapped = sections.map((section) => checkMappings(section, context));
  checkCoverage(sources, mapped, hasOrphanRules, context);
  for (const source of sources) settleUndeclared(source, mapped);
  const tests = mapped.flatMap((table) => checkTests(table, context));

  if (!context.hasErrors()) {
    checkPublishing(
      mapped,
      sources.map(({ source }) => source),
      context.report,
    );
    warnOfUnusedFields(mapped, context);
    for (const each of mapped) warnOfColumns(each, context);
  }
  return { sources: sources.map(({ source }) => source), tables: mapped.map(({ table }) => table), tests };
}
