// A data file as a series of records: what src/sources/files gives out, and src/decode/files turns into events.
import { UserError } from './errors.ts';
import type { Field } from './types.ts';

/** An error in one file, which need not stop the other files from loading. */
export class FileError extends UserError {}

/** The one header of a file's record, which says how the file is read. */
export const READING_HEADER = 'eventfold.file';

export type RecordFormat = 'json' | 'csv' | 'parquet' | 'avro';

/** Consecutive records of a file. Their bytes are hashed and kept in rejects, so their form must never change. */
export interface RecordBlock {
  bytes: Buffer;
  /** The start and the end of each record in `bytes`. */
  bounds: number[];
  /** The index in the file of the block's first record. */
  first: number;
}

export interface ReadListener {
  /** Receives the share of the file that has been read, from 0 to 1. */
  onProgress?: (share: number) => void;
  /** Called if the last line breaks off with no line end. That line may still be being written, so it is not read. */
  onCutShort?: () => void;
}

/** A partition column that is kept in a folder's name, such as city=NYC. */
export type FolderColumn = [name: string, value: string | null];

/**
 * What a Parquet column holds, where a record's JSON does not show it. `folder` is text from a folder's name. Rejects
 * store this in their header.
 */
export type ColumnContent =
  | 'bytes'
  | 'uuid'
  | 'json'
  | 'folder'
  | {
      members?: [name: string, content: ColumnContent][];
      keys?: ColumnContent | undefined;
      items?: ColumnContent | undefined;
    };

/** What is needed, beside the records, to find how a CSV file writes numbers and dates. */
export interface CsvText {
  shownAs: string;
  delimiter: string;
  /** How many cells most rows have. */
  width: number;
  /** Reads the unparsed text from the start. */
  chunks(): AsyncGenerator<string>;
}

/** A file whose format is known. */
export interface RecordFile {
  format: RecordFormat;
  /** Avro: the writer's schema. */
  schema?: string;
  /** Avro: the schema's names and types in a canonical form. */
  shape?: string;
  /** Parquet: what the columns hold, where a record does not show it. */
  columns?: [name: string, content: ColumnContent][];
  /** Parquet: the columns with the types that the file declares. */
  fields?: Field[];
  /** The columns that the file's folders name, and that its records do not hold. */
  folders?: FolderColumn[];
  csv?: CsvText;
  /** Reads the file from the start. */
  blocks(listener?: ReadListener): AsyncGenerator<RecordBlock>;
  /** The records as warehouse format 1 spelled and hashed them, where that may differ. */
  format1Blocks?: () => AsyncGenerator<RecordBlock>;
}

/** The index in the file of the record that follows the block. */
export function endOf({ first, bounds }: RecordBlock): number {
  return first + bounds.length / 2;
}

export function* recordsOf({ bytes, bounds }: RecordBlock): Generator<Buffer> {
  for (let at = 0; at < bounds.length; at += 2) yield bytes.subarray(bounds[at], bounds[at + 1]);
}
