// Takes the samples through a draft as `run` or `ingest` would, so that infer's report cannot disagree with them.
import { getOrCompute } from '../../base/collections.ts';
import { CurrentMessage } from '../../decode/current-message.ts';
import { prepare, tellsItsType, type Prepared } from '../../decode/files/reading.ts';
import { typeNamedIn } from '../../decode/files/record-type.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { cursorAt } from '../../model/message.ts';
import type { Plan, Source, Table } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { loadingSchemas, rowBatchOf, Step } from '../../runtime/pipeline/step.ts';
import type { Gathered, RawSample } from './inputs/gathered.ts';

interface Decoding {
  prepared: Omit<Prepared, 'headers'>;
  message: CurrentMessage;
}

/** Presents each sample as a message of the source. */
export class SampleReader {
  readonly #source: Source;
  readonly #tables: Table[];
  readonly #schemas: WriterSchemas;
  /** By a file's reading, which its records share. A topic's messages have none. */
  readonly #decodings = new Map<object | undefined, Decoding>();

  constructor(source: Source, tables: Table[], schemas: WriterSchemas) {
    this.#source = source;
    this.#tables = tables;
    this.#schemas = schemas;
  }

  at(raw: RawSample): Decoding {
    const decoding = getOrCompute(this.#decodings, raw.file?.reading, () => {
      const prepared = this.#prepare(raw);
      return { prepared, message: new CurrentMessage(prepared.source, prepared.schemas) };
    });
    const { from, value, key, headers, file } = raw;
    const cursor = cursorAt(
      { value, key: () => key, headers, offset: 0, timestampMs: file ? -1 : 0 },
      decoding.prepared.json,
    );
    decoding.message.moveTo({ id: '', name: from, partition: 0 }, cursor);
    return decoding;
  }

  #prepare({ file, value, from }: RawSample): Decoding['prepared'] {
    const source = this.#source;
    if (!file)
      return { source, tables: this.#tables, schemas: this.#schemas, givenType: undefined, json: undefined };
    const reading = { ...file.reading, source: source.name };
    const first = { bytes: Buffer.from(value), bounds: [0, value.length], first: 0 };
    const named = typeNamedIn(source, file.names)?.name;
    const type = named && !tellsItsType(reading, source, first, from) ? named : undefined;
    return prepare({ ...reading, type }, source, this.#tables);
  }
}

export interface DraftTrial {
  tried: number;
  ignored: number;
  rejected: number;
  /** Why the first of the rejected samples was rejected. */
  reason: string | undefined;
}

export async function tryOut(
  { sources, tables }: Plan,
  { samples, registrySchemas }: Gathered,
): Promise<DraftTrial> {
  const reader = new SampleReader(sources[0]!, tables, registrySchemas);
  const batch = rowBatchOf(tables[0]!);
  const steps = new WeakMap<Decoding, Step>();
  const trial: DraftTrial = { tried: samples.kept.length, ignored: 0, rejected: 0, reason: undefined };
  for (const { raw } of samples.kept) {
    const decoding = reader.at(raw);
    const { source, tables: own, givenType } = decoding.prepared;
    const step = getOrCompute(steps, decoding, () => new Step({ source, table: own[0]!, batch, givenType }));
    batch.clear();
    const outcome = await loadingSchemas(registrySchemas, () => step.take(decoding.message));
    if (outcome === 0) trial.ignored++;
    if (!(outcome instanceof Rejection)) continue;
    trial.rejected++;
    trial.reason ??= `${raw.from}: ${outcome.message}`;
  }
  return trial;
}
