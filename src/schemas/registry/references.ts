// Fetches the schemas that a registered schema refers to.
import { SchemaError } from '../schema-error.ts';
import type { RegisteredSchema, RegistryClient, VersionedSchema } from './api.ts';

const MAX_REFERENCES = 10_000;

/** A schema, with the name by which another refers to it. */
export type Referenced = VersionedSchema & { name: string };

/** Every schema that `root` refers to, at any depth, each after those that it needs. Throws SchemaError. */
export async function referencesOf(
  registry: Pick<RegistryClient, 'byVersion'>,
  root: RegisteredSchema,
): Promise<Referenced[]> {
  const found: Referenced[] = [];
  const seen = new Set<string>();
  const visit = async ({ references }: RegisteredSchema): Promise<void> => {
    for (const { name, subject, version } of references) {
      const key = JSON.stringify([name, subject, version]);
      if (seen.has(key)) continue;
      if (seen.add(key).size > MAX_REFERENCES)
        throw new SchemaError(`it has over ${MAX_REFERENCES} references`);
      const referenced = await registry.byVersion(subject, version);
      if (!referenced)
        throw new SchemaError(
          `it refers to version ${version} of ${subject}, which the registry does not have`,
        );
      await visit(referenced);
      found.push({ ...referenced, name });
    }
  };
  await visit(root);
  return found;
}
