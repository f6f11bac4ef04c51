// A bare body names no schema, so it is taken to be written with the project's current one.
import type { BareRoot, BareSchemas, EventType } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { linkAvroFiles } from '../../schemas/avro/link-files.ts';
import { memoryFolder } from '../../schemas/memory-folder.ts';
import { linkProtoFiles } from '../../schemas/protobuf/link-files.ts';
import type { Writer } from './framing.ts';

export interface BareWriters {
  of(type: EventType | undefined): Writer;
  key: Writer | undefined;
}

export function bareWriters({ paths, files, roots, key }: BareSchemas): BareWriters {
  const link = /\.proto$/i.test(paths[0]!)
    ? linkProtoFiles
    : (...given: Parameters<typeof linkAvroFiles>) => linkAvroFiles(...given).files;
  const linked = new Map(link(paths, memoryFolder(files)).map((file) => [file.path, file]));
  const writerAt = ({ path, fullName }: BareRoot): Writer => {
    const file = linked.get(path)!;
    return (
      fullName === undefined && 'type' in file ? file.type : file.declared!.defined.get(fullName!)
    ) as Writer;
  };
  const writers = new Map(roots.map((root) => [root.type, writerAt(root)]));
  const sole = writers.get(undefined);
  return {
    of(type) {
      const writer = sole ?? writers.get(type?.name);
      if (writer) return writer;
      throw new Rejection('unknown_type', `no schema describes a bare body of type ${type?.name}`);
    },
    key: key && writerAt(key),
  };
}
