// Chooses the client for a registry's address.
import type { RegistryClient, VersionedSchema } from './api.ts';
import { APICURIO_API, apicurioClient } from './apicurio.ts';
import { confluentClient } from './confluent.ts';
import { glueClient } from './glue.ts';
import { GLUE_ADDRESS, registryAddress, type RegistryOptions } from './requests.ts';

/** By default an outage is waited out, so that it delays messages and rejects none. */
export function registryClient(options: RegistryOptions): RegistryClient {
  if (GLUE_ADDRESS.test(options.url)) return glueClient(options);
  return (APICURIO_API.test(registryAddress(options.url)[0]!.base) ? apicurioClient : confluentClient)(
    options,
  );
}

/** A subject's versions from oldest to newest, or only the newest. Undefined if the subject does not exist. */
export async function historyOf(
  registry: RegistryClient,
  subject: string,
  latestOnly = false,
): Promise<VersionedSchema[] | undefined> {
  const numbers = await registry.versions(subject);
  if (numbers === undefined) return undefined;
  const history: VersionedSchema[] = [];
  for (const number of numbers.slice(latestOnly ? -1 : 0)) {
    const version = await registry.byVersion(subject, number);
    if (version) history.push(version);
  }
  return history;
}
