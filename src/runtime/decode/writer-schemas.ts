import { Rejection } from '../../model/rejects.ts';
import { parseAvroSchema } from '../../schemas/avro/parse.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import type { RegisteredSchema, RegistryClient } from '../../schemas/registry/client.ts';
import { SchemaError } from '../../schemas/schema-error.ts';
import { SchemaNeeded, type WriterSchemas } from './framing.ts';

/** An id may reach a reader before it reaches this copy of the registry, so a miss is asked about again. */
const MISS_KEPT_MS = 10_000;
const MAX_MISSES = 10_000;
const MAX_REFERENCES = 10_000;

async function resolve(registry: RegistryClient, root: RegisteredSchema): Promise<AvroType> {
  const known = new Map<string, AvroType>();
  const seen = new Set<string>();
  const parse = async ({ schema, schemaType, references }: RegisteredSchema): Promise<AvroType> => {
    if (schemaType !== 'AVRO') throw new SchemaError(`it is of type ${schemaType}, and only AVRO is read`);
    for (const { subject, version } of references) {
      const name = `version ${version} of ${subject}`;
      if (seen.has(name)) continue;
      if (seen.add(name).size > MAX_REFERENCES)
        throw new SchemaError(`it has over ${MAX_REFERENCES} references`);
      const referenced = await registry.byVersion(subject, version);
      if (!referenced) throw new SchemaError(`it refers to ${name}, which the registry does not have`);
      await parse(referenced);
    }
    return parseAvroSchema(schema, known);
  };
  return parse(root);
}

/** Writers' schemas by id, each fetched once. */
export function registrySchemas(registry: RegistryClient): WriterSchemas {
  const schemas = new Map<number, AvroType>();
  const misses = new Map<number, { rejection: Rejection; untilMs: number }>();
  const miss = (id: number, message: string): void => {
    if (misses.size >= MAX_MISSES) misses.clear();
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
      const registered = id > 0 ? await registry.byId(id) : undefined;
      if (!registered) return miss(id, `the registry has no schema ${id}`);
      try {
        schemas.set(id, await resolve(registry, registered));
      } catch (error) {
        if (!(error instanceof SchemaError)) throw error;
        miss(id, `schema ${id} cannot be used: ${error.message}`);
      }
    },
  };
}

export const NO_REGISTRY: WriterSchemas = {
  get(id) {
    throw new Rejection('unknown_schema', `the message names schema ${id}, but no --registry was given`);
  },
  load: () => Promise.resolve(),
};
