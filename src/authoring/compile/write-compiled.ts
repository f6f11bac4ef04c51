// `eventfold compile`: generates the files of one `--target`, and writes them to a folder.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { packagePath } from '../../base/package-path.ts';
import { avroSchemaOf } from '../../compiler/emit/avro.ts';
import { ddlOf } from '../../compiler/emit/sql.ts';
import { GENERATED_MARK, typeScriptFiles } from '../../compiler/emit/typescript/adapters.ts';
import type { SupportSources } from '../../compiler/emit/typescript/support.ts';
import { VIEW_MARK, viewFiles } from '../../compiler/emit/views.ts';
import { GENERATED_MARK as JAVA_MARK } from '../../flink/emit/java.ts';
import { JAVA_ROOT, mavenProject } from '../../flink/maven-project.ts';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';
import type { Plan } from '../../model/plan.ts';
import { FLINK_INPUTS } from './flink.ts';

export type CompileTarget = 'ts' | 'avro' | 'sql' | 'views' | 'flink';

/** A generated file has its mark within this many characters of its start. */
const MARK_WITHIN_CHARS = 200;
const MODEL_SUPPORT = ['adapter.ts', 'rejects.ts', 'types.ts', 'values.ts'];

function readSupport(): SupportSources {
  const folder = packagePath('src/compiler/functions/support');
  const paths = [
    ...readdirSync(folder).map((name) => join(folder, name)),
    ...MODEL_SUPPORT.map((name) => packagePath('src/model', name)),
  ];
  return new Map(paths.map((path) => [basename(path, '.ts'), readFileSync(path, 'utf8')]));
}

/** File contents by path, with forward slashes. */
export function compiledFiles(
  plan: Plan,
  target: CompileTarget,
  warn?: (message: string) => void,
): Map<string, string> {
  if (target === 'ts') return typeScriptFiles(plan, readSupport());
  if (target === 'flink') return mavenProject(plan, FLINK_INPUTS, packagePath('src/flink/java'));
  if (target === 'views') return viewFiles(plan, warn);
  const [extension, textOf] = target === 'avro' ? ['avsc', avroSchemaOf] : ['sql', ddlOf];
  return new Map(plan.tables.map((table) => [`${table.name}.${extension}`, textOf(table)]));
}

/** Returns the paths that were written. */
export function writeCompiled(
  plan: Plan,
  target: CompileTarget,
  dir: string,
  warn?: (message: string) => void,
): string[] {
  const files = new Map(
    [...compiledFiles(plan, target, warn)].map(([path, text]) => [join(dir, path), text]),
  );
  try {
    if (target === 'ts') prepareFolder(dir, ['tables', 'support'], GENERATED_MARK.trim(), files);
    if (target === 'views') prepareFolder(dir, ['.'], VIEW_MARK, files);
    if (target === 'flink') prepareFolder(dir, [JAVA_ROOT], JAVA_MARK, files);
    for (const [path, text] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    throw new UserError(
      `cannot write to ${dir}: ${messageOf(error)}`,
      'give --out a folder that you can write to',
    );
  }
  return [...files.keys()];
}

/** Removes what an earlier run wrote in `folders` and this one does not. A user's own file is never overwritten. */
function prepareFolder(
  dir: string,
  folders: string[],
  mark: string,
  files: ReadonlyMap<string, string>,
): void {
  const isOurs = (path: string): boolean =>
    readFileSync(path, 'utf8').slice(0, MARK_WITHIN_CHARS).includes(mark);
  const foreign = [...files.keys()].find((path) => existsSync(path) && !isOurs(path));
  if (foreign)
    throw new UserError(`${foreign} was not written by eventfold`, 'give --out a folder of its own');
  for (const name of folders.filter((each) => existsSync(join(dir, each)))) {
    // What lies below the given folder itself is the user's.
    for (const entry of readdirSync(join(dir, name), { withFileTypes: true, recursive: name !== '.' })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile() && !files.has(path) && isOurs(path)) rmSync(path);
    }
  }
}
