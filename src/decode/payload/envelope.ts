// An envelope around events: the message itself, an item of its array, or the headers of a CloudEvent.
import { getOrCompute } from '../../base/collections.ts';
import { ENVELOPE, type Source } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { leafPaths, type Field } from '../../model/types.ts';
import type { Struct } from '../../model/values.ts';
import type { Body, OpenEnvelope, Writer, Part, PartFinder } from '../format.ts';
import { JsonDocument } from '../json/document.ts';
import { findInJson } from '../json/parts.ts';
import { blankStruct } from '../mismatch.ts';
import { Parts } from '../parts.ts';
import { looseText } from '../type-by.ts';
import { UnknownType } from '../type-names.ts';
import { textAt } from '../wire-values.ts';

const MAX_TYPE_VALUES = 10_000;
const MAX_TYPE_VALUE_LENGTH = 1000;

/** A rejection that says in which layer of its message the fault is. */
class LayerRejection extends Rejection {}

/** Adds the layer to a rejection that names none yet. Any other error is returned as it is. */
export function inLayer(error: unknown, layer: string): unknown {
  if (!(error instanceof Rejection) || error instanceof LayerRejection) return error;
  const message = `${error.message} (in ${layer})`;
  return error instanceof UnknownType
    ? new UnknownType(error.typeName, message)
    : new LayerRejection(error.reason, message);
}

export const THE_ENVELOPE = 'the envelope';

/** What TYPE BY finds in an envelope. Envelopes in which it finds the same share one. */
export interface TypeValues {
  id: number;
  values: Struct;
}

interface WriterReaders {
  findPayload: PartFinder;
  findTypeValues: PartFinder[];
  structs: Map<Field[], (body: Body) => Struct>;
}

function partsOf(find: PartFinder, body: Body): Parts {
  const parts = new Parts();
  find(body, parts);
  return parts;
}

/** The text of a scalar, or null. The path may go on inside JSON text. */
function textOf(parts: Parts, path: string[]): string | null {
  const part: Part | undefined = parts.isList ? undefined : parts.all[0];
  if (part?.kind === 'json') return part.view.read(looseText);
  if (part?.kind !== 'string' && part?.kind !== 'text') return null;
  const text =
    part.kind === 'string'
      ? part.text.toWellFormed()
      : textAt(part.bytes, part.start, part.end - part.start, path.join('.'));
  if (part.steps === path.length) return text;
  if (!text.trimStart().startsWith('{')) return null;
  const inner = new Parts();
  findInJson(new JsonDocument(text), path, part.steps, inner);
  return textOf(inner, path);
}

/** Reads one source's envelopes. Each writer's readers are made when it is first met. */
export class EnvelopeReader {
  readonly #path: string[];
  readonly #typeFields: Field[];
  /** The paths that TYPE BY reads, as they are in an envelope. */
  readonly #typePaths: string[][];
  readonly #readers = new Map<Writer, WriterReaders>();
  readonly #typeValues = new Map<string | null, TypeValues>();
  readonly #byBytes = new Map<number, { name: Buffer; values: TypeValues }>();

  constructor({ payload, typeBy }: Source) {
    this.#path = payload!.path;
    this.#typeFields = typeBy.kind === 'expr' ? typeBy.fields : [];
    // Under PAYLOAD $message the envelope has no fields.
    const paths = this.#path.length > 0 ? leafPaths(this.#typeFields) : [];
    this.#typePaths = paths.map((path) => (path[0] === ENVELOPE ? path.slice(1) : path));
  }

  open(writer: Writer, body: Body): Envelope {
    let readers = this.#readers.get(writer);
    if (!readers) {
      const findTypeValues = this.#typePaths.map((path) => writer.partFinder(path));
      readers = { findPayload: writer.partFinder(this.#path), findTypeValues, structs: new Map() };
      this.#readers.set(writer, readers);
    }
    return new Envelope(writer, body, readers, this.#typeValuesIn(body, readers.findTypeValues));
  }

  #typeValuesIn(body: Body, finders: PartFinder[]): TypeValues {
    if (finders.length !== 1) return this.#typeValuesOf(finders.map((find) => partsOf(find, body)));
    const parts = partsOf(finders[0]!, body);
    const part = parts.all[0];
    if (parts.isList || part?.kind !== 'text' || part.steps < this.#typePaths[0]!.length)
      return this.#typeValuesOf([parts]);
    // Making a string of the type's name would cost as much as the rest of the envelope.
    const { bytes, start, end } = part;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (hash * 31 + bytes[at]!) & 0xffffff;
    const known = this.#byBytes.get(hash);
    if (known?.name.length === end - start) {
      let same = 0;
      while (same < known.name.length && known.name[same] === bytes[start + same]) same++;
      if (same === known.name.length) return known.values;
    }
    const values = this.#typeValuesOf([parts]);
    if (values.id >= 0) this.#byBytes.set(hash, { name: Buffer.from(bytes.subarray(start, end)), values });
    return values;
  }

  #typeValuesOf(found: Parts[]): TypeValues {
    const texts = found.map((parts, i) => textOf(parts, this.#typePaths[i]!));
    const key = texts.length === 1 ? texts[0]! : JSON.stringify(texts);
    return this.#typeValues.get(key) ?? this.#remember(key, texts);
  }

  #remember(key: string | null, texts: (string | null)[]): TypeValues {
    let next = 0;
    const structOf = (fields: Field[]): Struct => {
      const struct = blankStruct(fields);
      for (const { name, type } of fields)
        struct[name] = type.kind === 'struct' ? structOf(type.fields) : (texts[next++] ?? null);
      return struct;
    };
    const hasRoom = this.#typeValues.size < MAX_TYPE_VALUES && (key?.length ?? 0) <= MAX_TYPE_VALUE_LENGTH;
    const found = { id: hasRoom ? this.#typeValues.size : -1, values: structOf(this.#typeFields) };
    if (hasRoom) this.#typeValues.set(key, found);
    return found;
  }
}

export class Envelope implements OpenEnvelope {
  readonly typeValues: Struct;
  readonly typeValuesId: number;
  readonly #writer: Writer;
  readonly #body: Body;
  readonly #readers: WriterReaders;

  constructor(writer: Writer, body: Body, readers: WriterReaders, { id, values }: TypeValues) {
    this.typeValues = values;
    this.typeValuesId = id;
    this.#writer = writer;
    this.#body = body;
    this.#readers = readers;
  }

  findPayload(): Parts {
    return partsOf(this.#readers.findPayload, this.#body);
  }

  read(fields: Field[]): Struct {
    try {
      const { structs } = this.#readers;
      return (structs.get(fields) ?? getOrCompute(structs, fields, () => this.#writer.structReader(fields)))(
        this.#body,
      );
    } catch (error) {
      throw inLayer(error, THE_ENVELOPE);
    }
  }
}
