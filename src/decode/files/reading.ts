// How a file's records are decoded. Each reject keeps this in a header, so that it can be replayed without the file.
import { tryParseJson } from '../../base/json.ts';
import { chooseType } from '../../base/plan-selection.ts';
import type { Header, MessageCursor } from '../../model/message.ts';
import type { EventType, Source, Table } from '../../model/plan.ts';
import {
  READING_HEADER,
  recordsOf,
  type ColumnContent,
  type FolderColumn,
  type RecordBlock,
  type RecordFormat,
} from '../../model/record-file.ts';
import { Rejection } from '../../model/rejects.ts';
import { parseAvroSchema } from '../../schemas/avro/parse.ts';
import { type AvroType, isWrapper } from '../../schemas/avro/schema.ts';
import { allowConversions } from '../avro/conversions.ts';
import { avroWriter } from '../avro/format.ts';
import type { WriterSchemas } from '../framing.ts';
import { HALF_A_PAIR } from '../json/document.ts';
import { typeNamesOf } from '../type-names.ts';
import { NO_REGISTRY, onlySchema } from '../writer-schemas.ts';
import { ESCAPED_BYTE } from './binary-values.ts';
import type { Conventions } from './csv/conventions.ts';
import { csvEvents } from './csv/events.ts';
import { withEpochFieldsAsTimestamps } from './epoch-fields.ts';
import { withFolderColumns } from './folder-defaults.ts';
import { isKcatDump } from './kcat.ts';
import { parquetEvents } from './parquet-events.ts';
import { fieldFinder, typeNameTest } from './record-type.ts';

const RECORDS_SAMPLED = 100;

/** How a file is read. Rejects store this as JSON, so its fields are part of the warehouse's format. */
export interface Reading {
  source: string;
  format: RecordFormat;
  /** The event type that --type, or the name of the file or a folder, gives every record. */
  type?: string | undefined;
  /** Avro: the writer's schema. */
  schema?: string | undefined;
  /** The columns that the file's folders name, and that its records do not hold. */
  folders?: FolderColumn[] | undefined;
  /** Parquet: what the columns hold, where a record does not show it. */
  columns?: [name: string, content: ColumnContent][] | undefined;
  /** Parquet, in format 1: the columns of bytes. */
  binary?: string[] | undefined;
  /** CSV: how the file writes numbers and dates. */
  conventions?: Conventions | undefined;
}

/**
 * What a pipeline needs to decode a file. The source and the tables' rules are adapted to the file, and the columns are
 * unchanged.
 */
export interface Prepared {
  source: Source;
  tables: Table[];
  schemas: WriterSchemas;
  givenType: EventType | undefined;
  headers: Header[];
  /** Converts a CSV or Parquet record to the JSON of an event. */
  json: ((record: Buffer) => string) | undefined;
}

/** Undefined for a message that does not come from a file. */
export function readingOf(headers: Header[]): Reading | undefined {
  const value = headers.length === 1 && headers[0]!.key === READING_HEADER ? headers[0]!.value : null;
  // A producer may have sent a header of this name too.
  const reading = (value && tryParseJson(Buffer.from(value).toString())) as Reading | null | undefined;
  return typeof reading?.source === 'string' && typeof reading.format === 'string' ? reading : undefined;
}

/** Whether the schema is one event's record, and not a choice among several. */
function isOneEvent(writer: AvroType, { typeBy }: Source): writer is AvroType & { kind: 'record' } {
  if (writer.kind !== 'record' || isWrapper(writer)) return false;
  return typeBy.kind !== 'union' || !writer.fields.some(({ name }) => name === typeBy.field);
}

/** An Avro file has no headers and no JSON for TYPE BY to read, so a record's name gives its type. */
function forAvro(schema: string, source: Source, given: EventType | undefined): [Source, AvroType] {
  const writer = parseAvroSchema(schema);
  // Where a producer's schema makes a field JSON, its text is a JSON string, as it is from Kafka.
  const parsesText = source.types.every(({ versions }) => versions.length === 0);
  allowConversions(writer, parsesText);
  if (source.payload) return [{ ...source, format: undefined }, writer];
  const byName: Source = { ...source, format: undefined, typeBy: { kind: 'schema' } };
  if (!isOneEvent(writer, source))
    return [source.typeBy.kind === 'union' ? { ...source, format: undefined } : byName, writer];
  const isOnly = source.types.length === 1 && !typeNamesOf(source).ofRecord(writer.fullName);
  const type = given ?? (isOnly ? source.types[0] : undefined);
  const types = source.types.map((each) => ({ ...each, envelopeFields: [] }));
  return [{ ...byName, types }, type ? { ...writer, name: type.name, fullName: type.name } : writer];
}

/** The rows of CSV and Parquet are converted to plain JSON, never to Avro's or Protobuf's own. */
function inPlainJson(source: Source): Source {
  const types = source.types.map((type) =>
    type.encoding ? { ...type, encoding: { ...type.encoding, versions: [] } } : type,
  );
  return { ...source, types };
}

export function prepare(reading: Reading, declared: Source, declaredTables: Table[]): Prepared {
  // An exporter does not look inside a payload, so the numbers there are as the producer wrote them.
  const { source: retyped, tables } = declared.payload
    ? { source: declared, tables: declaredTables }
    : withEpochFieldsAsTimestamps(declared, declaredTables);
  const isConverted = reading.format === 'csv' || reading.format === 'parquet';
  const withFolders = withFolderColumns(isConverted ? inPlainJson(retyped) : retyped, reading.folders ?? []);
  const givenType = reading.type === undefined ? undefined : chooseType(withFolders, reading.type);
  const headers = [{ key: READING_HEADER, value: Buffer.from(JSON.stringify(reading)) }];
  if (reading.format === 'avro') {
    const [source, writer] = forAvro(reading.schema!, withFolders, givenType);
    const schemas = onlySchema({ writer: avroWriter(writer) });
    return { source, tables, schemas, givenType: source.payload && givenType, headers, json: undefined };
  }
  const source: Source = {
    ...withFolders,
    format: 'json',
    readsDumps: reading.format === 'json' && !!withFolders.topics,
  };
  const fieldsOf = fieldFinder(source, givenType);
  const columns =
    reading.columns ?? reading.binary?.map((name): [string, ColumnContent] => [name, 'bytes']) ?? [];
  let json: Prepared['json'];
  if (reading.format === 'csv') json = csvEvents(source, fieldsOf, reading.conventions);
  if (reading.format === 'parquet') json = parquetEvents(source, columns, fieldsOf);
  return { source, tables, schemas: NO_REGISTRY, givenType, headers, json };
}

/** Whether the file's first records name their own type, in which case the file's name is not used. */
export function tellsItsType(reading: Reading, source: Source, first: RecordBlock, name: string): boolean {
  if (source.payload && (source.typeBy.kind === 'expr' || source.types.length === 1)) return true;
  if (isKcatDump(tryParseJson(first.bytes.toString('utf8', first.bounds[0], first.bounds[1])))) return true;
  if (reading.format === 'avro') {
    const writer = parseAvroSchema(reading.schema!);
    if (!isOneEvent(writer, source) || source.types.length === 1) return true;
    return typeNamesOf(source).ofRecord(writer.fullName) !== undefined;
  }
  const { json = String } = prepare(reading, source, []);
  const tells = typeNameTest(source, name);
  const records = recordsOf({ ...first, bounds: first.bounds.slice(0, 2 * RECORDS_SAMPLED) });
  return [...records].some((record) => tells(() => json(record)));
}

/**
 * The schema that the reject of an Avro file carries. Undefined if there is none: a topic's message may have any
 * header.
 */
export function fileSchemas(headers: Header[]): WriterSchemas | undefined {
  try {
    return onlySchema({ writer: avroWriter(parseAvroSchema(readingOf(headers)!.schema!)) });
  } catch {
    return undefined;
  }
}

/**
 * A Parquet record keeps the bytes of invalid UTF-8 as halves of surrogate pairs, which is what the JSON readers
 * then report. This names the real cause, and returns any other rejection unchanged.
 */
export function withFileCause(rejection: Rejection, cursor: MessageCursor): Rejection {
  const { message } = rejection;
  if (!message.endsWith(HALF_A_PAIR) || readingOf(cursor.headers())?.format !== 'parquet') return rejection;
  if (!ESCAPED_BYTE.test(cursor.bytes.toString('utf8', cursor.valueStart, cursor.valueEnd))) return rejection;
  return new Rejection('undecodable', `${message.slice(0, -HALF_A_PAIR.length)}is not valid UTF-8`);
}
