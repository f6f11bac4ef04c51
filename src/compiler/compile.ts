//  map text ─parse─▶ statements ─▶ sources ─▶ tables ─▶ mappings ─▶ tests ─▶ plan
//                    schema files ────┘
import type { Diagnostic } from '../model/diagnostic.ts';
import type { Plan } from '../model/plan.ts';
import { checkProject } from './check/project.ts';
import type { ProjectFiles } from './project-files.ts';
import { parseMapFile } from './syntax/parse.ts';

export type { ProjectFiles };

/**
 * Diagnostics come in file order. A plan that comes with errors leaves out what was wrong and must not be run.
 * Warnings wait until there are no errors, because most errors would cause some.
 */
export function compile(files: ProjectFiles): { plan: Plan; diagnostics: Diagnostic[] } {
  const parsed = files.maps
    .toSorted((a, b) => compareText(a.path, b.path))
    .map(({ path, text }) => parseMapFile(path, text));
  const { plan, diagnostics } = checkProject(
    parsed.map(({ file }) => file),
    files,
    parsed.flatMap((result) => result.diagnostics),
  );
  diagnostics.sort((a, b) => compareText(a.file, b.file) || a.line - b.line || a.column - b.column);
  return { plan, diagnostics };
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
