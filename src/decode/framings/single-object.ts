// Avro's single-object encoding: two marker bytes, and then the fingerprint of the writer's schema. No registry knows
// a fingerprint, so the schema must be among the project's.
import type { Source } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { versionsByFingerprint } from '../../schemas/avro/fingerprints.ts';
import { namedId, partsOfId, type SchemaId } from '../../schemas/registry/ids.ts';
import { writerOfAny } from '../avro/format.ts';
import type { WriterSchema } from '../format.ts';
import type { Framing, WriterSchemas } from '../framing.ts';
import { idSpeller } from './ids.ts';

const FINGERPRINT_BYTES = 8;
const PREFIX_BYTES = 2 + FINGERPRINT_BYTES;

const idAt = idSpeller(FINGERPRINT_BYTES, (id) => namedId('fingerprint', id.toString('hex')));

export const SINGLE_OBJECT: Framing = {
  header: () => null,

  schemaId: ({ bytes, start, end }) =>
    bytes[start] === 0xc3 && bytes[start + 1] === 1 && end - start >= PREFIX_BYTES
      ? idAt(bytes, start + 2)
      : undefined,

  open(schema, body) {
    body.start += PREFIX_BYTES;
    return (schema as WriterSchema & { messages?: never }).writer;
  },
};

export function isFingerprint(id: SchemaId): boolean {
  return typeof id === 'string' && id.startsWith('fingerprint:');
}

/** Adds the source's own Avro schemas to those of a registry. */
export function withFingerprints(registry: WriterSchemas, { name, ownSchemas }: Source): WriterSchemas {
  let versions: ReturnType<typeof versionsByFingerprint> | undefined;
  const schemas = new Map<SchemaId, WriterSchema>();
  const find = (id: SchemaId): WriterSchema => {
    const { value } = partsOfId(id);
    const found = ownSchemas?.avro && (versions ??= versionsByFingerprint(ownSchemas.avro)).get(value);
    if (found) return schemas.set(id, { writer: writerOfAny(found) }).get(id)!;
    const problem = `no Avro schema of source ${name} has the fingerprint ${value}`;
    throw new Rejection('unknown_schema', `${problem}; add the writer's version to SCHEMAS`);
  };
  return {
    get: (id) => (isFingerprint(id) ? (schemas.get(id) ?? find(id)) : registry.get(id)),
    load: (id) => registry.load(id),
    ...(registry.only && { only: registry.only }),
  };
}
