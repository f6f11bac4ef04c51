// The Avro reader: describes the records of .avsc files for the compiler.
import { reachable } from '../../base/collections.ts';
import type { WireField, WireType } from '../../model/json-encoding.ts';
import type { SqlType } from '../../model/types.ts';
import { describeFiles, recordDescriber, wireTypeLister } from '../describe.ts';
import type { RecordSchema, SchemaFolder, SchemaLanguage, SchemaSet } from '../language.ts';
import { linkAvroFiles, type AvroFile } from './link-files.ts';
import type { AvroDefinition } from './parse.ts';
import { type AvroRecord, type AvroType, branchRecords, isWrapper, partsOf } from './schema.ts';
import { fieldsOf, sqlTypeOf } from './to-sql.ts';
import { bareAvroVersions, wholeAvro } from './versions.ts';

export const AVRO: SchemaLanguage = {
  name: 'Avro',
  extension: '.avsc',
  schemaType: 'AVRO',
  isJsonText: true,
  refersBy: 'type-name',
  read: readAvroFiles,
  standalone(bare) {
    const versionsOf = bareAvroVersions(bare);
    return (root) =>
      versionsOf(root).map(({ writer, ...version }) => ({ ...version, avro: wholeAvro(writer) }));
  },
};

function readAvroFiles(paths: string[], folder: SchemaFolder): SchemaSet {
  const linked = linkAvroFiles(paths, folder);
  const describe = describer(linked);
  return describeFiles(linked, paths.length, ({ path, type }) => {
    if (type === undefined) return undefined;
    const record = type.kind === 'record' ? describe(type) : undefined;
    const sqlType: SqlType = record ? { kind: 'struct', fields: record.fields } : sqlTypeOf(type).type;
    return [{ path, type: sqlType, record, choices: branchRecords(type).map(describe) }];
  });
}

function describer(files: AvroFile[]): (record: AvroRecord) => RecordSchema {
  const definingFiles = new Map<AvroDefinition, AvroFile>();
  for (const file of files) {
    for (const definition of file.declared?.defined.values() ?? []) definingFiles.set(definition, file);
  }
  const wireRecordOf = wireTypeLister('avro', wireTypeOf);
  const describe: (record: AvroRecord) => RecordSchema = recordDescriber((record: AvroRecord) => {
    const { path, text, declared } = definingFiles.get(record)!;
    const { name, fullName, aliases } = record;
    return {
      name,
      fullName,
      aliases,
      path,
      text: text!,
      range: declared!.nameRanges.get(record)!,
      fields: fieldsOf(record),
      isWrapper: isWrapper(record),
      uses: recordsWithin(record),
      wire: wireRecordOf(record),
      membersHolding: (union) => [union],
      itemChoices: (field) =>
        itemRecords(record.fields.find(({ name }) => name === field)!.type).map(describe),
    };
  }, unionsOf);
  return describe;
}

function itemRecords(type: AvroType): AvroRecord[] {
  if (type.kind === 'union') return type.branches.flatMap(itemRecords);
  return type.kind === 'array' ? branchRecords(type.items) : [];
}

function unionsOf({ fields }: AvroRecord): [string, AvroRecord[]][] {
  return fields
    .filter(({ type }) => type.kind === 'union')
    .map(({ name, type }) => [name, branchRecords(type)]);
}

function recordsWithin(record: AvroRecord): Set<string> {
  const types = reachable(partsOf(record), partsOf);
  return new Set(types.flatMap((type) => (type.kind === 'record' ? [type.fullName] : [])));
}

function wireTypeOf(type: AvroType, indexOf: (type: AvroType) => number): WireType {
  const names = 'fullName' in type ? [type.fullName, type.name, ...type.aliases] : [type.kind];
  const common = { kind: type.kind, names, parts: [], fields: [] };
  switch (type.kind) {
    case 'null':
      return common;
    case 'union':
      return { ...common, parts: type.branches.map(indexOf) };
    case 'array':
      return { ...common, parts: [indexOf(type.items)] };
    case 'map':
      return { ...common, parts: [indexOf(type.values)] };
    case 'record': {
      const fields = type.fields.map((field): WireField => {
        const mayBeNull =
          field.type.kind === 'union' && field.type.branches.some(({ kind }) => kind === 'null');
        const presence = mayBeNull || field.default !== undefined ? 'optional' : 'required';
        return { names: [field.name, ...field.aliases], type: indexOf(field.type), presence };
      });
      return { ...common, fields };
    }
    default:
      // Go's library names a branch with its logical type, as in long.timestamp-millis.
      if ('logical' in type && type.logical) names.push(`${type.kind}.${type.logical.name}`);
      return { ...common, scalar: sqlTypeOf(type).type, ...(type.kind === 'fixed' && { size: type.size }) };
  }
}
