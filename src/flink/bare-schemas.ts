// The schemas of bare bodies, each with all that it refers to, so that Java need not look for files.
import type { BareRoot, BareSchemas } from '../model/plan.ts';
import { linkAvroFiles } from '../schemas/avro/link-files.ts';
import type { AvroType } from '../schemas/avro/schema.ts';
import { memoryFolder } from '../schemas/memory-folder.ts';
import { type LinkedProto, linkProtoFiles } from '../schemas/protobuf/link-files.ts';

/** Each named type is written out where it is first met. */
function wholeAvro(type: AvroType, written: Set<string>): unknown {
  const inner = (part: AvroType): unknown => wholeAvro(part, written);
  if (type.kind === 'union') return type.branches.map(inner);
  if (type.kind === 'array') return { type: 'array', items: inner(type.items) };
  if (type.kind === 'map') return { type: 'map', values: inner(type.values) };
  const { name: logicalType, ...digits } = ('logical' in type && type.logical) || {};
  if (!('fullName' in type)) return { type: type.kind, logicalType, ...digits };
  if (written.has(type.fullName)) return type.fullName;
  written.add(type.fullName);
  const named = { type: type.kind, name: type.fullName, namespace: '' };
  if (type.kind === 'fixed') return { ...named, size: type.size, logicalType, ...digits };
  if (type.kind === 'enum') return { ...named, symbols: type.symbols };
  return {
    ...named,
    fields: type.fields.map(({ name, aliases, type }) => ({ name, aliases, type: inner(type) })),
  };
}

/** The file, and then those that define a type which it or they use. */
function filesNeededBy(root: LinkedProto, files: LinkedProto[]): LinkedProto[] {
  const homes = new Map<unknown, LinkedProto>(
    files.flatMap((file) =>
      [...(file.declared?.defined.values() ?? [])].map((type) => [type, file] as const),
    ),
  );
  const needed = new Set([root]);
  for (const file of needed) {
    for (const { field } of file.declared!.unlinked) needed.add(homes.get(field.type) ?? root);
  }
  return [...needed];
}

function describer({ paths, files }: BareSchemas): (root: BareRoot) => object {
  if (/\.proto$/i.test(paths[0]!)) {
    const linked = linkProtoFiles(paths, memoryFolder(files));
    return ({ path, fullName }) => {
      const root = linked.find((file) => file.path === path)!;
      const [proto, ...imports] = filesNeededBy(root, linked).map(({ text }) => text);
      return { fullName, proto, imports };
    };
  }
  const linked = linkAvroFiles(paths, memoryFolder(files)).files;
  return ({ path, fullName }) => {
    const { type, declared } = linked.find((file) => file.path === path)!;
    return { avro: wholeAvro(fullName === undefined ? type! : declared!.defined.get(fullName)!, new Set()) };
  };
}

export function describeBare(bare: BareSchemas): object {
  const describe = describer(bare);
  const roots = bare.roots.map((root) => ({ type: root.type, ...describe(root) }));
  return { roots, key: bare.key && describe(bare.key) };
}
