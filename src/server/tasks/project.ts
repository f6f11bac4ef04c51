import { join } from 'node:path';
import { lineageOf, type TypeLineage } from '../../explain/lineage.ts';
import { UserError } from '../../model/errors.ts';
import { readTextFile } from '../../model/text-file.ts';
import { findFiles, MAP_FILES } from '../../project/files.ts';
import { compileProject } from '../../project/load.ts';
import { examplesOf, type Example } from './examples.ts';

/** Null where the mappings are missing or broken, or do not declare the table. */
export function lineage({ projectDir, table }: { projectDir: string; table: string }): TypeLineage[] | null {
  try {
    const { plan, diagnostics, texts } = compileProject(projectDir);
    if (diagnostics.some(({ severity }) => severity === 'error')) return null;
    return lineageOf(plan, texts).find((each) => each.table === table)?.types ?? null;
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}

export function mapPaths(projectDir: string): string[] {
  return findFiles(projectDir, `mappings/${MAP_FILES}`);
}

/** The text of each map file, by its path, and an event of each type. */
export function mappings(projectDir: string): { maps: Record<string, string>; examples: Example[] } {
  const texts = mapPaths(projectDir).map(
    (path) => [path, readTextFile(join(projectDir, path), path)] as const,
  );
  const examples = texts.length > 0 ? examplesOf(compileProject(projectDir).plan) : [];
  return { maps: Object.fromEntries(texts), examples };
}
