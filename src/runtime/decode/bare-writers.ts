// A bare body names no schema, so it is taken to be written with the project's current one.
import type { BareSchemas } from '../../model/plan.ts';
import { linkAvroFiles } from '../../schemas/avro/link-files.ts';
import { memoryFolder } from '../../schemas/memory-folder.ts';
import { linkProtoFiles } from '../../schemas/protobuf/link-files.ts';
import type { Writer } from './framing.ts';

/** By type name. Where one schema wrote every body, it is under undefined. */
export function bareWriters(format: 'avro' | 'protobuf', { paths, files, roots }: BareSchemas): Map<string | undefined, Writer> {
  const folder = memoryFolder(files);
  const linked = format === 'avro' ? linkAvroFiles(paths, folder).files : linkProtoFiles(paths, folder);
  const byPath = new Map(linked.map((file) => [file.path, file]));
  return new Map(
    roots.map(({ type, path, fullName }) => {
      const file = byPath.get(path)!;
      const writer = fullName === undefined && 'type' in file ? file.type : file.declared!.defined.get(fullName!);
      return [type, writer as Writer];
    }),
  );
}
