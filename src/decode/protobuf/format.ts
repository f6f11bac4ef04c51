// Protobuf's binary encoding as a format.
import { memoryFolder } from '../../schemas/language.ts';
import { linkProtoFiles, definingFile } from '../../schemas/protobuf/link-files.ts';
import { parseProtoSchema } from '../../schemas/protobuf/link.ts';
import type { ProtoMessage } from '../../schemas/protobuf/schema.ts';
import { KEY_PATH, type Format, type MessageType, type Writer } from '../format.ts';
import { RecordDecoder } from '../record-decoder.ts';
import { ProtoCursor } from './cursor.ts';
import { protoEventFinder } from './events.ts';
import { protoPartFinder } from './parts.ts';
import { readAsJson, wholeReader, structReader } from './readers.ts';

function protoWriter(message: ProtoMessage): Writer {
  return {
    decoder: (context) => new RecordDecoder(context, protoEventFinder(message, context.source.typeBy)),

    keyReader(type) {
      const cursor = new ProtoCursor();
      const read = wholeReader(message, type, KEY_PATH);
      return ({ bytes, start, end }) => read(cursor.open(bytes, start, end));
    },

    structReader(fields) {
      const cursor = new ProtoCursor();
      const read = structReader(message, fields, '');
      return ({ bytes, start, end }) => read(cursor.open(bytes, start, end));
    },

    partFinder: (path) => protoPartFinder(message, { path, writerOf: protoWriter }),

    asJson: ({ bytes, start, end }) => readAsJson(new ProtoCursor().open(bytes, start, end), message),
  };
}

function messageType(message: ProtoMessage): MessageType {
  return {
    fullName: message.fullName,
    writer: protoWriter(message),
    nested: message.nested.map(messageType),
    mapEntries: message.fields
      .filter(({ type }) => type.kind === 'message' && type.isMapEntry && !message.nested.includes(type))
      .map(
        ({ name }) =>
          `${message.fullName}.${name.replace(/(?:^|_+)(.?)/g, (_, first: string) => first.toUpperCase())}Entry`,
      ),
  };
}

export const PROTOBUF: Format = {
  parseSchema(text, references) {
    const file = parseProtoSchema(text, new Map(references.map(({ name, schema }) => [name, schema])));
    return { messages: file.messages.map(messageType) };
  },

  bareWriters({ paths, files }) {
    const linked = linkProtoFiles(paths, memoryFolder(files));
    // Fields have numbers, so the current version of a message reads what the others wrote.
    return ({ path, fullName }) =>
      protoWriter(definingFile(linked, path, fullName!).declared!.defined.get(fullName!) as ProtoMessage);
  },
};
