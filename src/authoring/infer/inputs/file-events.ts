// Reads the events of data files as JSON, whatever their format, the way that `ingest` would find them.
import type { Reading } from '../../../decode/files/reading.ts';
import { Rejection } from '../../../model/rejects.ts';
import { avroRecordAsJson, BINARY_DECODERS } from '../../../decode/files/binary-values.ts';
import type { GivenConventions } from '../../../decode/files/csv/conventions.ts';
import { csvSamples } from '../../../decode/files/csv/events.ts';
import { surveyConventions } from '../../../decode/files/csv/survey.ts';
import { recordsOf } from '../../../model/record-file.ts';
import type { Field } from '../../../model/types.ts';
import { listInputs, namesOf, saved } from '../../../sources/files/inputs.ts';
import { openRecords } from '../../../sources/files/open.ts';
import { damaged, type Input } from '../../../sources/files/records.ts';

interface FileEvent {
  path: string;
  /** The names that may be the event's type: the file's, then its folders' from the nearest. */
  names: string[];
  /** How `ingest` would read the file, but for the source. */
  reading: Omit<Reading, 'source'>;
  /** The types that a Parquet file declares. */
  fields: Field[] | undefined;
  /** These bytes are reused once the next event is asked for. */
  record: Buffer;
  /** The event as JSON text, which may be invalid. CSV's cells are strings or null, and Parquet's times are text. */
  json: string;
}

export interface SampleOptions extends GivenConventions {
  encoding?: string | undefined;
}

async function* eventsOf(input: Input, options: SampleOptions): AsyncGenerator<FileEvent> {
  const file = await openRecords(input, BINARY_DECODERS);
  const { format, schema, columns, folders, fields } = file;
  const conventions = file.csv && (await surveyConventions(file, options));
  const asJson = file.csv
    ? csvSamples(conventions)
    : schema === undefined
      ? String
      : avroRecordAsJson(schema);
  const reading = { format, schema, columns, folders, conventions };
  const about = { path: input.shownAs, names: namesOf(input), reading, fields };
  try {
    for await (const block of file.blocks()) {
      for (const record of recordsOf(block)) {
        const json = asJson(record);
        if (json !== undefined) yield { ...about, record, json };
      }
    }
  } catch (error) {
    throw error instanceof Rejection ? damaged(input, error.message) : error;
  }
}

/** Yields a file's events, without needing any mappings. */
export async function* sampleEvents(path: string, options: SampleOptions = {}): AsyncGenerator<FileEvent> {
  for (const listed of await listInputs([path])) {
    const { input, remove } = await saved({ ...listed, encoding: options.encoding });
    try {
      yield* eventsOf(input, options);
    } finally {
      await remove();
    }
  }
}
