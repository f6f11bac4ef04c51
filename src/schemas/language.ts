// The interface that each schema language implements, and what its reader gives the compiler.
import { UserError } from '../model/errors.ts';
import type { WireRecord } from '../model/json-encoding.ts';
import type { JsonVariant } from '../model/json-shape.ts';
import type { BareRoot, BareSchemas } from '../model/plan.ts';
import type { Field, SqlType } from '../model/types.ts';
import type { TextRange } from './schema-error.ts';

export interface SchemaLanguage {
  name: string;
  /** In lower case, with its dot. */
  extension: string;
  /** Those of its other spellings, which no registry uses. */
  otherExtensions?: string[];
  /** The language's name in a Schema Registry. In lower case, it is the word that follows FORMAT. */
  schemaType: string;
  /** Whether its schemas are JSON documents, which a registry keeps on one line. */
  isJsonText: boolean;
  /** Whether a reference to another schema gives the name of a type in it, or the path of its file. */
  refersBy: 'type-name' | 'path';
  read: SchemaReader;
  /** Gives a root's versions with all that they refer to, for the Flink job. Unset if bodies cannot be bare. */
  standalone?(bare: BareSchemas): (root: BareRoot) => object[];
}

/** Reads the files at `paths`, and any in `folder` that they refer to. A malformed file is a failure, not a throw. */
export type SchemaReader = (paths: string[], folder: SchemaFolder) => SchemaSet;

/** Gives a reader its files, so that it does no I/O of its own. */
export interface SchemaFolder {
  /** Lists the files with this extension, among which references are looked up. */
  list(extension: string): string[];
  /** Whether there is such a file, listed or not. */
  has?(path: string): boolean;
  /** Throws UserError if the file cannot be read. */
  read(path: string): string;
}

export interface SchemaSet {
  /** The files that were asked for and could be read, in the order given. */
  files: SchemaFile[];
  /** One for each malformed file. A file that only refers to a malformed one is not listed. */
  failures: SchemaFailure[];
  /** Whether a file that failed may have described a type of this name. */
  mayLack(name: string): boolean;
}

export interface SchemaFailure {
  path: string;
  /** Undefined when the file could not be read. */
  text: string | undefined;
  error: UserError;
}

export interface SchemaFile {
  path: string;
  type: SqlType;
  /** Undefined unless the top-level type is a record. */
  record: RecordSchema | undefined;
  /** The records in the top-level type, if that is a union. */
  choices: RecordSchema[];
}

/** An Avro record, a JSON Schema of an object, or a Protobuf message. */
export interface RecordSchema {
  name: string;
  fullName: string;
  aliases: string[];
  path: string;
  text: string;
  /** Where the record is defined in `text`, which is the text of the file at `path`. */
  range: TextRange;
  fields: Field[];
  /** For each field that is a union, the records that it chooses between. */
  choices: Map<string, RecordSchema[]>;
  /** For a field that is a list of a union, the records that its items choose between. Only Avro has such lists. */
  itemChoices?(field: string): RecordSchema[];
  /** Whether the record does nothing but choose between other records. */
  isWrapper: boolean;
  /** The full names of the records within its fields, at any depth. */
  uses: Set<string>;
  /** Only JSON Schema sets this. */
  json?: JsonVariant;
  /** Only Avro and Protobuf set this, for reading their JSON encodings. */
  wire?: WireRecord;
  /** The names under which that encoding writes these records, given a union that has at least one of them. */
  membersHolding?(union: string, fullNames: Set<string>): string[];
}

export interface SchemaText {
  path: string;
  text: string;
}

/** A folder of schemas that are not on disk, such as those from a registry. */
export function memoryFolder(files: readonly SchemaText[]): SchemaFolder {
  const texts = new Map(files.map(({ path, text }) => [path, text]));
  return {
    list: (extension) => [...texts.keys()].filter((path) => path.toLowerCase().endsWith(extension)),
    read: (path) => texts.get(path)!,
  };
}

export interface OpenedFile<T> {
  path: string;
  /** Undefined if the file could not be read. */
  text: string | undefined;
  /** Undefined if the file could not be read or parsed. */
  declared: T | undefined;
  error: UserError | undefined;
}

/** Reads and parses one file. A UserError is kept and not thrown, since it counts only if the file is needed. */
export function openFile<T>(path: string, folder: SchemaFolder, parse: (text: string) => T): OpenedFile<T> {
  let text: string | undefined;
  try {
    text = folder.read(path);
    return { path, text, declared: parse(text), error: undefined };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { path, text, declared: undefined, error };
  }
}
