// Follows imports between a project's .proto files.
import { posix } from 'node:path';
import { getOrCompute, groupBy, reachable } from '../../base/collections.ts';
import { inNaturalOrder } from '../../base/natural-order.ts';
import { UserError } from '../../model/errors.ts';
import { openFile, type OpenedFile, type SchemaFolder } from '../language.ts';
import { linkProto } from './link.ts';
import { declareProto, type DeclaredProto } from './parse.ts';

/** `declared` is also undefined if linking fails, in this file or in one that it imports. */
export type LinkedProto = OpenedFile<DeclaredProto>;

/** There is no include path, so an import is looked for from the importer's folder upwards, and then anywhere. */
function importFinder(
  paths: string[],
  folder: SchemaFolder,
): (name: string, importer: string) => string | undefined {
  const byName = groupBy(inNaturalOrder(new Set(paths)), (path) => posix.basename(path));
  return (name, importer) => {
    const alike = (byName.get(posix.basename(name)) ?? []).filter((path) => path !== importer);
    const folders = importer.split('/').slice(0, -1);
    const near = [...folders, ''].map((_, up) => posix.join(...folders.slice(0, folders.length - up), name));
    return (
      near.find((path) => alike.includes(path)) ??
      near.find((path) => path !== importer && folder.has?.(path)) ??
      alike.findLast((path) => path.endsWith(`/${name}`)) ??
      alike.findLast((path) => posix.dirname(path) === posix.dirname(importer)) ??
      alike.at(-1)
    );
  };
}

/** Returns the files at `paths`, in order, followed by those that they import. */
export function linkProtoFiles(paths: string[], folder: SchemaFolder): LinkedProto[] {
  const files = new Map<string, LinkedProto>();
  const open = (path: string): LinkedProto =>
    getOrCompute(files, path, () => openFile(path, folder, declareProto));
  paths.forEach(open);

  const find = importFinder([...paths, ...folder.list('.proto')], folder);
  const imports = new Map<LinkedProto, { found: LinkedProto[]; missing: string[] }>();
  for (const file of files.values()) {
    const targets = (file.declared?.imports ?? []).map((name) => ({ name, path: find(name, file.path) }));
    imports.set(file, {
      found: targets.flatMap(({ path }) => (path === undefined ? [] : [open(path)])),
      missing: targets.flatMap(({ name, path }) => (path === undefined ? [name] : [])),
    });
  }
  const reachedFrom = (file: LinkedProto): LinkedProto[] =>
    reachable([file], (each) => imports.get(each)!.found);

  for (const file of files.values()) {
    const all = reachedFrom(file).map(({ declared }) => declared);
    if (!all.every((declared) => declared !== undefined)) continue;
    try {
      linkProto(file.declared!, file.text!, all, imports.get(file)!.missing);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      file.error = error;
    }
  }
  for (const file of files.values())
    if (reachedFrom(file).some(({ error }) => error)) file.declared = undefined;
  return [...files.values()];
}

/** The file at `path`, followed by every file that defines a type which it needs. */
export function filesNeededBy(path: string, files: LinkedProto[]): LinkedProto[] {
  const definingFiles = new Map<unknown, LinkedProto>();
  for (const file of files)
    for (const type of file.declared?.defined.values() ?? []) definingFiles.set(type, file);
  const own = files.filter((file) => file.path === path);
  return reachable(own, (file) =>
    file.declared!.unlinked.flatMap(({ field }) => definingFiles.get(field.type) ?? []),
  );
}

/** The file at `path` if it defines the message, and else the last that does. */
export function definingFile(files: LinkedProto[], path: string, fullName: string): LinkedProto {
  const defining = files.filter(({ declared }) => declared?.defined.has(fullName));
  return defining.find((file) => file.path === path) ?? defining.at(-1)!;
}
