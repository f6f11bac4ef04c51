// `schemas pull`: copies producers' schemas from the registry into the folder that SCHEMAS names.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, posix, resolve } from 'node:path';
import { spellingHelp } from '../../base/nearest-name.ts';
import { chooseSource } from '../../base/plan-selection.ts';
import { matchesWildcard } from '../../base/wildcard.ts';
import { compileProject } from '../../compiler/project/compile-project.ts';
import { findFiles } from '../../compiler/project/files.ts';
import { InvalidProject } from '../../compiler/project/load.ts';
import { isError } from '../../model/diagnostic.ts';
import { UserError } from '../../model/errors.ts';
import type { Source } from '../../model/plan.ts';
import type { RegistryClient } from '../../schemas/registry/api.ts';
import { subjectsOf } from '../../schemas/registry/subjects.ts';
import { planPull, type PulledFile, type PullRequest } from './pull-plan.ts';

interface Pulled {
  subjects: string[];
  /** Paths are relative to the project. */
  files: PulledFile[];
  notes: string[];
}

/** The sources to pull for. Errors matter only if no source compiled, since the schemas may not be there yet. */
function sourcesOf({ projectDir, source, subject, out }: PullRequest): (Source | undefined)[] {
  if (subject && out !== undefined && source === undefined) return [undefined];
  const { plan, diagnostics, texts } = compileProject(projectDir);
  const errors = diagnostics.filter(isError);
  if (plan.sources.length === 0 && errors.length > 0) throw new InvalidProject(errors, texts);
  const all = source === undefined && !subject && plan.sources.length > 0;
  return all ? plan.sources : [chooseSource(plan, source)];
}

function matching(patterns: string[], all: string[]): string[] {
  return patterns.flatMap((pattern) => {
    const found = all.filter(matchesWildcard(pattern));
    if (found.length > 0) return found;
    throw new UserError(`the registry has no subject ${pattern}`, spellingHelp(pattern, all));
  });
}

/** Notes about pulled files that the compiler would not read, because no SCHEMAS glob matches them. */
function unmatchedNotes(
  projectDir: string,
  source: Source,
  files: PulledFile[],
  subjects: string[],
): string[] {
  const matched = new Set((source.schemas ?? []).flatMap((glob) => findFiles(projectDir, glob)));
  const mapFolder = posix.dirname(source.at.file);
  const globs = files
    .filter(({ path, subject }) => subjects.includes(subject) && !matched.has(path))
    .map(({ path }) => posix.join(posix.relative(mapFolder, posix.dirname(path)), `*${posix.extname(path)}`));
  return [...new Set(globs)].map((glob) => `add '${glob}' to the SCHEMAS of source ${source.name}`);
}

/** Nothing is written until all has been fetched, and no file is ever removed. */
export async function pullSchemas(registry: RegistryClient, request: PullRequest): Promise<Pulled> {
  const { projectDir, subject: patterns, force, dryRun } = request;
  const sources = sourcesOf(request);
  const all = await registry.subjects();
  const parts = [];
  for (const source of sources) {
    const subjects = patterns ? matching(patterns, all) : subjectsOf(source!, all);
    parts.push({ source, subjects, files: await planPull(registry, request, source, subjects) });
  }
  const subjects = [...new Set(parts.flatMap((part) => part.subjects))];
  if (subjects.length === 0) {
    throw new UserError(
      `none of the registry's ${all.length} subjects is named after a topic or an event type of the project`,
      "name them, as in --subject 'com.example.*'; or let `eventfold infer --topic` find them in the messages",
    );
  }
  const files = [...new Map(parts.flatMap((part) => part.files).map((file) => [file.path, file])).values()];
  const edited = files.find(({ change }) => change === 'edited');
  if (edited && !force) {
    throw new UserError(
      `${edited.path} is there already, and is no version of the subject ${edited.subject}`,
      'nothing was written; move the file away, or replace it with --force',
    );
  }
  if (dryRun) return { subjects, files, notes: [] };
  for (const { path, text } of files) {
    mkdirSync(dirname(resolve(projectDir, path)), { recursive: true });
    writeFileSync(resolve(projectDir, path), text);
  }
  const notes = parts.flatMap((part) =>
    part.source ? unmatchedNotes(projectDir, part.source, part.files, part.subjects) : [],
  );
  return { subjects, files, notes };
}
