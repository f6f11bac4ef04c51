// The Protobuf reader: describes the messages of .proto files for the compiler.
import { addTo, groupBy, reachable } from '../../base/collections.ts';
import type { WireField, WireRecord } from '../../model/json-encoding.ts';
import { describeFiles, recordDescriber, wireTypeLister } from '../describe.ts';
import {
  type RecordSchema,
  type SchemaFolder,
  type SchemaLanguage,
  type SchemaSet,
  memoryFolder,
  type SchemaText,
} from '../language.ts';
import type { TextRange } from '../schema-error.ts';
import { BUILT_IN_PACKAGE } from './built-in.ts';
import { linkProtoFiles, type LinkedProto, filesNeededBy, definingFile } from './link-files.ts';
import { builtInTypes } from './link.ts';
import type { ProtoField, ProtoMessage } from './schema.ts';
import { rangeFinder } from './text-ranges.ts';
import { fieldsOf, isRecord, isWrapper, scalarTypeOf, type FieldHistory } from './to-sql.ts';

export const PROTOBUF: SchemaLanguage = {
  name: 'Protobuf',
  extension: '.proto',
  schemaType: 'PROTOBUF',
  isJsonText: false,
  refersBy: 'path',
  read: readProtoFiles,
  standalone({ paths, files }) {
    const linked = linkProtoFiles(paths, memoryFolder(files));
    return ({ path, fullName }) => {
      const [proto, ...imports] = filesNeededBy(definingFile(linked, path, fullName!).path, linked).map(
        ({ text }) => text,
      );
      return [{ fullName, proto, imports }];
    };
  },
};

/** A file gives one SchemaFile for each message that a producer could send. */
function readProtoFiles(paths: string[], folder: SchemaFolder): SchemaSet {
  const linked = linkProtoFiles(paths, folder);
  const describe = describer(linked);
  return describeFiles(linked, paths.length, ({ path, declared }) => {
    const records = declared && sendable(declared.messages).map(describe);
    return records?.map((record) => ({
      path,
      type: { kind: 'struct', fields: record.fields },
      record,
      choices: [],
    }));
  });
}

/** The messages that a producer could send. One that has nested messages and no fields is only a namespace. */
function sendable(messages: ProtoMessage[]): ProtoMessage[] {
  return messages
    .filter(({ isMapEntry, fullName }) => !isMapEntry && !BUILT_IN_PACKAGE.test(fullName))
    .flatMap((each) => [
      ...(each.fields.length > 0 || each.nested.length === 0 ? [each] : []),
      ...sendable(each.nested),
    ]);
}

/** Protobuf identifies a field by its number, so the same number under another name is a rename. */
function historyIn(messages: Iterable<ProtoMessage>): FieldHistory {
  const versions = groupBy(messages, ({ fullName }) => fullName);
  return (message, { name, number, type }) => {
    const same = (versions.get(message.fullName) ?? [])
      .filter((other) => other !== message)
      .map(
        ({ fields }) =>
          fields.find((other) => other.name === name) ??
          fields.find((other) => other.number === number && other.type.kind === type.kind),
      );
    return { otherNames: same.flatMap((other) => other?.name ?? []), isInAll: same.every(Boolean) };
  };
}

function describer(files: LinkedProto[]): (message: ProtoMessage) => RecordSchema {
  const definingFiles = new Map<ProtoMessage, SchemaText & { find: (fullName: string) => TextRange }>();
  for (const { path, text = '', declared } of files) {
    if (!declared) continue;
    const file = { path, text, find: rangeFinder(text) };
    for (const each of declared.defined.values()) if (each.kind === 'message') definingFiles.set(each, file);
  }
  const history = historyIn(definingFiles.keys());
  const wireRecordOf = protoLister(() =>
    [...definingFiles.keys(), ...builtInTypes().values()].filter((type) => type.kind === 'message'),
  );
  return recordDescriber((message: ProtoMessage, root) => {
    const { name, fullName } = message;
    // A built-in message, such as Empty, has no file, so diagnostics point at the file that uses it.
    const { path, text, find } = definingFiles.get(message) ?? definingFiles.get(root)!;
    return {
      name,
      fullName,
      aliases: [],
      path,
      text,
      range: find(fullName),
      fields: fieldsOf(message, history),
      isWrapper: isWrapper(message),
      uses: messagesWithin(message),
      wire: wireRecordOf(message),
      membersHolding: (union, fullNames) =>
        message.fields
          .filter(({ oneof, type }) => oneof === union && 'fullName' in type && fullNames.has(type.fullName))
          .flatMap((field) => [field.name, field.jsonName]),
    };
  }, oneofsOf);
}

function oneofsOf({ fields }: ProtoMessage): [string, ProtoMessage[]][] {
  const oneofs = new Map<string, ProtoMessage[]>();
  for (const { oneof, type } of fields) if (oneof !== undefined && isRecord(type)) addTo(oneofs, oneof, type);
  return [...oneofs];
}

function messagesWithin(message: ProtoMessage): Set<string> {
  const partsOf = ({ fields }: ProtoMessage): ProtoMessage[] =>
    fields.map(({ type }) => type).filter((type) => type.kind === 'message');
  return new Set(reachable(partsOf(message), partsOf).map(({ fullName }) => fullName));
}

/** A Confluent decimal takes its precision and scale from its field, so it is listed once for each such field. */
type ProtoUse = ProtoField['type'] | ProtoField;

/** `known` gives the messages that an Any may hold. If several have one name, the last is taken. */
function protoLister(known: () => ProtoMessage[]): (message: ProtoMessage) => WireRecord {
  return wireTypeLister<ProtoUse>('protobuf', (use, indexOf) => {
    const { type, digits } = 'kind' in use ? { type: use, digits: undefined } : use;
    const scalar = scalarTypeOf({ type, digits });
    const names = ['fullName' in type ? type.fullName : type.kind];
    const common = { kind: type.kind, names, parts: [], fields: [], ...(scalar && { scalar }) };
    if (type.kind === 'enum') return { ...common, symbols: type.numbers };
    if (type.kind !== 'message') return common;
    const fields = type.fields.map((field): WireField => {
      const { name, jsonName, number, presence, oneof, isGroup, isPacked } = field;
      const layout = isGroup && field.type.kind === 'message' ? 'group' : isPacked ? 'packed' : undefined;
      const index = indexOf(field.digits ? field : field.type);
      return {
        names: [name, jsonName],
        type: index,
        presence,
        number,
        ...(layout && { layout }),
        ...(oneof && { oneof }),
      };
    });
    const parts = type.fullName === 'google.protobuf.Any' ? known().map(indexOf) : [];
    return { ...common, kind: type.isMapEntry ? 'map' : 'message', fields, parts };
  });
}
