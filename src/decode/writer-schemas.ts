// Where the schemas that framings name come from: a registry, a file's own schema, or nowhere.
import { Rejection } from '../model/rejects.ts';
import type { RegistryClient } from '../schemas/registry/api.ts';
import type { SchemaId } from '../schemas/registry/ids.ts';
import { referencesOf } from '../schemas/registry/references.ts';
import { SchemaError } from '../schemas/schema-error.ts';
import type { SchemaReference, WriterSchema } from './format.ts';
import { parseWriterSchema } from './formats.ts';
import { SchemaNeeded, type WriterSchemas } from './framing.ts';

/** A message may arrive before its schema has reached this replica of the registry, so a miss expires. */
const MISS_KEPT_MS = 10_000;
const MAX_MISSES = 10_000;

/** A registry's schema as an archive keeps it. Its fields are part of the warehouse's format. */
export interface ArchivedSchema {
  id: SchemaId;
  schemaType: string;
  schema: string;
  /** Every schema that it refers to, at any depth, each after those that it needs. */
  references: SchemaReference[];
}

/** Writers' schemas by id or GUID, each fetched once. */
export function registrySchemas(registry: RegistryClient): WriterSchemas {
  const schemas = new Map<SchemaId, WriterSchema>();
  const misses = new Map<SchemaId, { rejection: Rejection; untilMs: number }>();
  const miss = (id: SchemaId, message: string): void => {
    misses.delete(id);
    if (misses.size >= MAX_MISSES) misses.delete(misses.keys().next().value!);
    misses.set(id, {
      rejection: new Rejection('unknown_schema', message),
      untilMs: performance.now() + MISS_KEPT_MS,
    });
  };
  return {
    get(id) {
      const schema = schemas.get(id);
      if (schema) return schema;
      const missed = misses.get(id);
      throw missed && performance.now() < missed.untilMs ? missed.rejection : new SchemaNeeded(id);
    },
    async load(id) {
      try {
        const registered = typeof id === 'string' || id > 0 ? await registry.byId(id) : undefined;
        if (!registered) return miss(id, `the registry has no schema ${id}`);
        const references = (await referencesOf(registry, registered)).map(({ name, schema }) => ({
          name,
          schema,
        }));
        const { schemaType, schema } = registered;
        const text = JSON.stringify({ id, schemaType, schema, references } satisfies ArchivedSchema);
        schemas.set(id, { ...parseWriterSchema(registered, references), registered: text });
      } catch (error) {
        if (!(error instanceof SchemaError)) throw error;
        miss(id, `schema ${id} cannot be used: ${error.message}`);
      }
    },
  };
}

/** For a file, whose records all have one schema, whatever id they name. */
export function onlySchema(schema: WriterSchema): WriterSchemas {
  return { get: () => schema, load: () => Promise.resolve(), only: schema, ofPayloads: NO_REGISTRY };
}

export const NO_REGISTRY: WriterSchemas = {
  get(id) {
    throw new Rejection('unknown_schema', `the message names schema ${id}, but no --registry was given`);
  },
  load: () => Promise.resolve(),
};
