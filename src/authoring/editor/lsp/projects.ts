// Compiles the projects of the open documents, using the editor's unsaved text in place of the files on disk.
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { TextDocuments } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { getOrCompute } from '../../../base/collections.ts';
import { readTextFile } from '../../../base/text-file.ts';
import { compileFiles, type CompiledProject } from '../../../compiler/project/compile-project.ts';
import { findFiles, PROJECT_MAPS } from '../../../compiler/project/files.ts';
import { isError } from '../../../model/diagnostic.ts';
import type { Plan } from '../../../model/plan.ts';

/** Where a map file's project is. A file that is unsaved or outside a `mappings` folder is a project of its own. */
export interface MapLocation {
  key: string;
  root: string;
  file: string;
  isAlone: boolean;
}

function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

export function locationOf({ uri, languageId }: TextDocument): MapLocation | undefined {
  const path = pathOf(uri);
  if (languageId !== 'eventfold' && !/\.map$/i.test(uri)) return undefined;
  if (!path) return { key: uri, root: process.cwd(), file: 'untitled.map', isAlone: true };
  let folder = dirname(path);
  while (basename(folder) !== 'mappings' && folder !== dirname(folder)) folder = dirname(folder);
  if (basename(folder) !== 'mappings' || !/\.map$/i.test(path))
    return { key: uri, root: dirname(path), file: basename(path), isAlone: true };
  const root = dirname(folder);
  return { key: root, root, file: relative(root, path).replaceAll(sep, '/'), isAlone: false };
}

/** A SOURCE or a TABLE that is being retyped is missing from the plan, so its last valid form is used instead. */
function withMissing(plan: Plan, last: Plan | undefined): Plan {
  const merged = <Part extends { name: string }>(now: Part[], before: Part[] = []): Part[] => [
    ...now,
    ...before.filter((old) => !now.some(({ name }) => name === old.name)),
  ];
  return { ...plan, sources: merged(plan.sources, last?.sources), tables: merged(plan.tables, last?.tables) };
}

export class Projects {
  readonly #documents: TextDocuments<TextDocument>;
  readonly #compiled = new Map<string, CompiledProject>();
  readonly #lastValidPlans = new Map<string, Plan>();

  constructor(documents: TextDocuments<TextDocument>) {
    this.#documents = documents;
  }

  /** Drops the compiled projects. It must be called whenever a document or a file changes. */
  forget(): void {
    this.#compiled.clear();
    const open = new Set(this.locations().map(({ key }) => key));
    for (const key of this.#lastValidPlans.keys()) if (!open.has(key)) this.#lastValidPlans.delete(key);
  }

  /** The location of each project that has an open map file. */
  locations(): MapLocation[] {
    return [...new Map(this.#openMaps().map((location) => [location.key, location])).values()];
  }

  /** Editors spell a path's URI in different ways, so an open document's own URI is preferred. */
  uriOf(location: MapLocation, file: string): string {
    if (location.isAlone && file === location.file) return location.key;
    const path = resolve(location.root, file);
    return this.#documents.keys().find((uri) => pathOf(uri) === path) ?? pathToFileURL(path).href;
  }

  of(location: MapLocation): CompiledProject {
    return getOrCompute(this.#compiled, location.key, () => this.#compile(location));
  }

  #openMaps(): MapLocation[] {
    return this.#documents.all().flatMap((document) => locationOf(document) ?? []);
  }

  #compile(location: MapLocation): CompiledProject {
    const { key, root, isAlone } = location;
    const open = this.#openMaps();
    const saved = isAlone ? [] : findFiles(root, PROJECT_MAPS);
    const maps = new Set([...saved, ...open.filter((each) => each.key === key).map(({ file }) => file)]);
    const read = (file: string): string =>
      this.#documents
        .get(this.uriOf(location, file))
        ?.getText()
        .replace(/^\uFEFF/, '')
        .replace(/\r\n?/g, '\n') ?? readTextFile(resolve(root, file), file);
    const project = compileFiles([...maps].sort(), { glob: (pattern) => findFiles(root, pattern), read });
    const hasErrors = project.diagnostics.some(isError);
    const plan = hasErrors ? withMissing(project.plan, this.#lastValidPlans.get(key)) : project.plan;
    if (!hasErrors || !this.#lastValidPlans.has(key)) this.#lastValidPlans.set(key, plan);
    return { ...project, plan };
  }
}
