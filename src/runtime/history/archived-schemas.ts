// Writers' schemas as an archive keeps them, so that reading it needs no registry.
import { getOrCompute } from '../../base/collections.ts';
import type { WriterSchema } from '../../decode/format.ts';
import { parseWriterSchema } from '../../decode/formats.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import type { ArchivedSchema } from '../../decode/writer-schemas.ts';
import type { SchemaId } from '../../schemas/registry/ids.ts';

interface KnownSchema {
  archived: ArchivedSchema;
  parsed?: WriterSchema;
}

/**
 * Another registry may have given an id to another schema, so an id stands for the schema that the last message read
 * was archived with. The registry is asked only for those that it lacked when their messages were archived.
 */
export class ArchivedSchemas implements WriterSchemas {
  readonly #registry: WriterSchemas;
  readonly #byHash = new Map<number, KnownSchema[]>();
  readonly #byText = new Map<string, KnownSchema>();
  readonly #byId = new Map<SchemaId, KnownSchema>();

  constructor(registry: WriterSchemas) {
    this.#registry = registry;
  }

  add(hash: number, text: string): void {
    if (this.#byHash.has(hash)) return;
    // An envelope that is plain JSON has no schema of its own.
    const { payloads = [], ...own } = JSON.parse(text) as ArchivedSchema & { payloads?: ArchivedSchema[] };
    const all = 'schema' in own ? [own, ...payloads] : payloads;
    this.#byHash.set(
      hash,
      all.map((archived) => this.#shared(archived)),
    );
  }

  /** A schema that several texts hold is parsed once, since decoders are kept for each parsed one. */
  #shared(archived: ArchivedSchema): KnownSchema {
    return getOrCompute(this.#byText, JSON.stringify(archived), () => ({ archived }));
  }

  /** Notes that the current message was archived with the schema of this hash. */
  use(hash: number): void {
    for (const known of this.#byHash.get(hash) ?? []) this.#byId.set(known.archived.id, known);
  }

  get(id: SchemaId): WriterSchema {
    const known = this.#byId.get(id);
    if (!known) return this.#registry.get(id);
    return (known.parsed ??= parseWriterSchema(known.archived, known.archived.references));
  }

  load(id: SchemaId): Promise<void> {
    return this.#registry.load(id);
  }
}
