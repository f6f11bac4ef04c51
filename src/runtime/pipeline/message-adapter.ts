// Shows what would become of a JSON message in each table, for TEST, the playground and the library. It turns the
// message into the bytes that a producer would send, takes the step, and reads the rows back from the column buffers.
import { CurrentMessage } from '../../decode/current-message.ts';
import { prepare, readingOf, type Reading } from '../../decode/files/reading.ts';
import { READING_HEADER } from '../../model/record-file.ts';
import { JsonDocument } from '../../decode/json/document.ts';
import { valueReader } from '../../decode/json/reader.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { UserError } from '../../model/errors.ts';
import type { JsonMessage, Outcome } from '../../model/library.ts';
import { type Header, cursorAt } from '../../model/message.ts';
import type { EventType, Plan, Source, Table } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { chooseSource, chooseType, tablesOf } from '../../base/plan-selection.ts';
import type { SqlType } from '../../model/types.ts';
import { structAt } from '../../parquet/buffers/column-values.ts';
import { Admission } from './admission.ts';
import { rowBatchOf } from './step.ts';
import { rejectMessageOf } from './reject-row.ts';

type Adapt = (message: JsonMessage, headers: Header[]) => Outcome[];

/** The source and its tables as they read one kind of message: a topic's, or the records of one kind of file. */
interface PreparedSource {
  source: Source;
  tables: Table[];
  givenType: EventType | undefined;
  json?: ((record: Buffer) => string) | undefined;
}

/** Gives one outcome for each table that the source feeds. The source may be left out where there is one. */
export function messageAdapter(plan: Plan, sourceName?: string): (message: JsonMessage) => Outcome[] {
  const source = chooseSource(plan, sourceName);
  const tables = tablesOf(plan, source);
  const adapters = new Map<string, Adapt>();
  return (message) => {
    const headers = Array.from(message.headers ?? [], ([key, text]) => ({ key, value: Buffer.from(text) }));
    // A topic's message may have any header, so only one that names no topic can be a file's record.
    const reading = message.topic === undefined ? readingOf(headers) : undefined;
    const kind = JSON.stringify([message.type, reading]);
    const adapt = adapters.get(kind) ?? adapterOf(preparedSourceOf(source, tables, reading, message.type));
    adapters.set(kind, adapt);
    return adapt(message, headers);
  };
}

/** `reading` is what a file's reject says of the file. A source with no topic can only be fed files. */
export function preparedSourceOf(
  source: Source,
  tables: Table[],
  reading?: Reading,
  type?: string,
): PreparedSource {
  // The message is JSON and its key is text, whatever the source's producers send.
  const inJson: Source = { ...source, format: 'json', keyIsBinary: false };
  // An event of a given type comes with its envelope's fields beside its own.
  if (type !== undefined && !reading) delete inJson.payload;
  if (!reading && source.topics) {
    return { source: inJson, tables, givenType: type === undefined ? undefined : chooseType(source, type) };
  }
  const format = !reading || reading.format === 'avro' ? 'json' : reading.format;
  try {
    return prepare({ ...reading, source: source.name, format, type: type ?? reading?.type }, inJson, tables);
  } catch (cause) {
    if (!reading || cause instanceof UserError) throw cause;
    const help = "copy it unchanged from the file's reject, or leave it out";
    throw new UserError(`the header ${READING_HEADER} does not describe a file`, help, { cause });
  }
}

function adapterOf({ source, tables, givenType, json }: PreparedSource): Adapt {
  const current = new CurrentMessage(source, NO_REGISTRY);
  const outcomesOf = tables.map((table) => outcomeReader(source, table, givenType));
  const keyBytesOf = keySerializer(source.key ?? { kind: 'string' });
  const firstTopic = source.topics && 'names' in source.topics ? source.topics.names[0] : undefined;
  return ({ value, key, topic, partition = 0, offset = 0n, timestamp }, headers) => {
    const message = {
      value: Buffer.from(value),
      key: () => (key === undefined ? null : keyBytesOf(key)),
      headers,
      offset: Number(offset),
      timestampMs: timestamp?.getTime() ?? -1,
    };
    current.moveTo({ id: '', name: topic ?? firstTopic ?? source.name, partition }, cursorAt(message, json));
    return outcomesOf.map((outcomeOf) => outcomeOf(current));
  };
}

function outcomeReader(
  source: Source,
  table: Table,
  givenType: EventType | undefined,
): (message: CurrentMessage) => Outcome {
  const batch = rowBatchOf(table);
  const columns = batch.columns.slice(0, table.columns.length);
  const admission = new Admission({ source, table, batch, givenType }, []);
  const { step } = admission;
  const typesMet = new Set<EventType | undefined>();
  return (message) => {
    batch.clear();
    let outcome = admission.take(message);
    // A type's first message only teaches the JSON scanner, which reads the later ones and so most stored rows.
    if (!typesMet.has(step.type)) {
      typesMet.add(step.type);
      batch.clear();
      outcome = admission.take(message);
    }
    const head = { table: table.name, type: step.type?.name };
    if (outcome instanceof Rejection) {
      return { ...head, kind: 'rejected', reason: outcome.reason, message: rejectMessageOf(outcome) };
    }
    const rows = Array.from({ length: batch.rowCount }, (_, row) => structAt(columns, row));
    return rows.length > 0 ? { ...head, kind: 'rows', rows } : { ...head, kind: 'ignored' };
  };
}

/** Turns a key's JSON into the bytes that a producer of text keys sends. The function throws a Rejection. */
function keySerializer(type: SqlType): (json: string) => Uint8Array | null {
  const textType: SqlType = { kind: type.kind === 'bytes' ? 'bytes' : 'string' };
  const unquote = valueReader(textType, true, '$key');
  return (text) =>
    new JsonDocument(text).read((json) => {
      if (json === null) return null;
      const isQuoted = type.kind === 'bytes' || (typeof json === 'string' && type.kind !== 'json');
      return Buffer.from(isQuoted ? (unquote(json) as string | Uint8Array) : text.trim());
    });
}
