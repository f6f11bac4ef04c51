// All that `eventfold check` does. Each part is loaded only when it is asked for, to keep the plain check quick.
import type { Drift, Finding, Version } from '../drift/finding.ts';
import { withReaders } from '../drift/readers.ts';
import type { Warehouse } from '../model/warehouse.ts';
import { compileProject } from '../project/compile-project.ts';
import { savedQueryFiles } from '../query/saved.ts';
import type { BoundQueries } from './queries.ts';
import type { RegistryCheck } from './registry.ts';
import { requireAllowable, type Report } from './report.ts';

export interface CheckOptions {
  projectDir: string;
  /** A git ref or a folder. */
  against?: string | undefined;
  registry?: RegistryCheck | undefined;
  /** Where the live tables are, to compare with them. */
  deployed?: Warehouse | undefined;
  allow?: string[] | undefined;
}

export async function checkProject(options: CheckOptions): Promise<Report> {
  const { projectDir, against, registry, deployed, allow = [] } = options;
  allow.forEach(requireAllowable);
  const bindQueries = await queryBinder(projectDir);
  let project, queries;
  try {
    project = compileProject(projectDir);
  } finally {
    queries = await bindQueries(project);
  }

  let diagnostics: Finding[] = project.diagnostics;
  const comparisons = new Map<string, Drift>();
  if (against !== undefined) {
    const before = (await import('./against.ts')).earlierVersion(projectDir, against);
    const { compareVersions } = await import('../drift/compare.ts');
    if (!project.isWhole) diagnostics = (await import('../drift/causes.ts')).withCauses(before, project);
    else comparisons.set(against, compareVersions(before, project, against));
  }
  if (registry !== undefined && project.isWhole) {
    const { compareRegistry } = await import('./registry.ts');
    comparisons.set('the registry', await compareRegistry(project, registry));
  }
  if (deployed !== undefined && project.isWhole) {
    const { compareDeployed } = await import('./deployed.ts');
    comparisons.set('the live tables', await compareDeployed(project.plan.tables, deployed));
  }

  const drifts = [...comparisons.values()];
  const drift = distinct(drifts.flatMap(({ findings }) => findings));
  const findings = [
    ...drift,
    ...diagnostics.filter((each) => !isRetold(each, drift)),
    ...queries.findings,
  ].map((finding) => withReaders(finding, queries.reads));
  return {
    plan: project.plan,
    texts: new Map([...project.texts, ...queries.texts]),
    findings: findings.filter(({ code }) => !allow.includes(code)),
    allowed: findings.filter(({ code }) => allow.includes(code)),
    changes: distinct(drifts.flatMap(({ changes }) => changes)),
    compared: [...comparisons.keys()],
    isCutShort: !project.isWhole && (against ?? registry ?? deployed) !== undefined,
  };
}

/** DuckDB starts on other threads while this one compiles. */
async function queryBinder(
  projectDir: string,
): Promise<(project: Version | undefined) => Promise<BoundQueries>> {
  const files = savedQueryFiles(projectDir);
  if (files.length === 0) return () => Promise.resolve({ findings: [], reads: [], texts: new Map() });
  const { bindQueries, openEmptyDatabase } = await import('./queries.ts');
  const opening = openEmptyDatabase();
  return async (project) =>
    bindQueries(await opening, projectDir, files, project?.isWhole ? project.plan.tables : undefined);
}

/** Two comparisons often find the same thing. */
function distinct<T extends { code: string; table?: string; message: string }>(items: T[]): T[] {
  return [...new Map(items.map((item) => [`${item.code} ${item.table} ${item.message}`, item])).values()];
}

/** The compiler's warning of a dropped field says less than the finding at the same place. */
function isRetold({ code, file, line, message }: Finding, drift: Finding[]): boolean {
  const column = message.split(' ')[0]!;
  return (
    code === 'dropped-field' &&
    drift.some(
      (each) =>
        each.code === 'column-now-null' &&
        each.file === file &&
        each.line === line &&
        each.message.startsWith(`${column} `),
    )
  );
}
