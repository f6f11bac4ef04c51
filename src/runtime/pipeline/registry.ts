// The registry that a job asks for its messages' schemas.
import type { WriterSchemas } from '../../decode/framing.ts';
import { NO_REGISTRY, registrySchemas } from '../../decode/writer-schemas.ts';
import type { RegistryAccess } from '../../model/access.ts';
import { registryClient } from '../../schemas/registry/client.ts';

export interface RegistrySettings {
  registry?: string | undefined;
  registryAccess?: RegistryAccess | undefined;
  warn: (message: string) => void;
  signal?: AbortSignal | undefined;
  /** By default the client retries until an outage ends. */
  maxAttempts?: number;
}

/** `topics` are those of the messages. Their subjects lead to an id in another context than the default one. */
export function writerSchemasOf(settings: RegistrySettings, topics: string[]): WriterSchemas {
  const { registry: url, registryAccess: access, warn, signal, maxAttempts } = settings;
  return url
    ? registrySchemas(registryClient({ url, access, warn, signal, maxAttempts, topics }))
    : NO_REGISTRY;
}
