// Chooses how a table reads a message that was stored, as a reject or in an archive.
import { readsTopic } from '../../compiler/topics.ts';
import { CurrentMessage } from '../../decode/current-message.ts';
import { prepare, type Prepared, type Reading } from '../../decode/files/reading.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import type { DecoderOptions } from '../../decode/table-decoder.ts';
import { UserError } from '../../model/errors.ts';
import type { Source, Table } from '../../model/plan.ts';
import { Admission } from '../pipeline/admission.ts';
import type { OpenBatch } from '../pipeline/open-batch.ts';

/** What a step needs for the messages of one topic, or of files that are read alike. */
export interface Decoding extends Omit<Prepared, 'tables'> {
  /** For a file, the table's rules are adapted to it, as the source is. */
  table: Table;
}

/** A topic's name with the schemas that its messages name, or how a file was read. */
export type MessageOrigin = { topic: string; schemas: WriterSchemas } | { reading: Reading | undefined };

/** Throws a UserError if the mappings do not say how to read such messages. */
export function decodingOf(origin: MessageOrigin, table: Table, sources: Source[]): Decoding {
  const own = sources.filter(({ name }) => table.sources.includes(name));
  const isOrigin = (source: Source): boolean =>
    'topic' in origin ? readsTopic(source, origin.topic) : source.name === origin.reading?.source;
  const source = own.find(isOrigin) ?? (own.length === 1 ? own[0] : undefined);
  if (!source) throw new UserError(`no source of ${table.name} reads it`);
  if ('topic' in origin)
    return { source, table, schemas: origin.schemas, givenType: undefined, headers: [], json: undefined };
  if (!origin.reading) throw new UserError('it does not say how its file was read');
  const { tables, ...prepared } = prepare(origin.reading, source, [table]);
  return { ...prepared, table: tables[0]! };
}

/** What takes messages of this decoding into the batch. Making it is slow, so keep one for each decoding. */
export function admissionOf(
  { source, table, givenType, schemas }: Decoding,
  batch: Pick<OpenBatch, 'rows' | 'screens'>,
  passesOver?: DecoderOptions['passesOver'],
): { admission: Admission; message: CurrentMessage } {
  return {
    admission: new Admission({ source, table, givenType, batch: batch.rows, passesOver }, batch.screens),
    message: new CurrentMessage(source, schemas),
  };
}
