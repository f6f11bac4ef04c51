// Apicurio Registry. Subjects go through its copy of Confluent's API. Its own serializers write ids that only its own API
// knows: a global id is of one version of an artifact, and a content id of a text that several may share.
import { SchemaError } from '../schema-error.ts';
import type { RegisteredSchema, RegistryClient } from './api.ts';
import { confluentClient, schemaTypeOf } from './confluent.ts';
import { partsOfId } from './ids.ts';
import { registryAddress, requester, type RegistryOptions } from './requests.ts';

export const APICURIO_API = /\/apis\/(registry|ccompat)\/v(\d+)$/;

interface Reference {
  groupId?: string | null;
  artifactId: string;
  version: string;
  name: string;
}

export function apicurioClient(options: RegistryOptions): RegistryClient {
  const [, api, major] = APICURIO_API.exec(registryAddress(options.url)[0]!.base)!;
  const isOwnApi = api === 'registry';
  const compatible = confluentClient(options, (base) =>
    isOwnApi ? base.replace(APICURIO_API, `/apis/ccompat/v${major === '2' ? 6 : 7}`) : base,
  );
  const send = requester(options, (base) => base.replace(APICURIO_API, '/apis/registry/v2'));
  // A prefix does not say which kind its id is. The serializers' default changed with the third version.
  const declared = options.access?.apicurioIds;
  const prefixed = declared ?? (isOwnApi && major !== '2' ? 'contentId' : 'globalId');
  /** The paths of the versions that schemas have referred to, which need not be in the default group. */
  const referenced = new Map<string, string>();

  async function schemaAt(path: string): Promise<RegisteredSchema | undefined> {
    const schema = await send<string>(`GET /${path}`, 'text');
    if (schema === undefined) return undefined;
    const all = (await send<Reference[]>(`GET /${path.replace(/\/$/, '')}/references`, Array.isArray)) ?? [];
    const references = all.map(({ groupId, artifactId, version, name }) => {
      const parts = ['groups', groupId ?? 'default', 'artifacts', artifactId, 'versions', version];
      const subject = groupId && groupId !== 'default' ? `${groupId}.${artifactId}` : artifactId;
      const number = /^\d+$/.test(version) ? Number(version) : referenced.size + 1;
      referenced.set(`${number} ${subject}`, parts.map(encodeURIComponent).join('/'));
      return { name, subject, version: number };
    });
    return { schema, schemaType: schemaTypeOf(schema), references };
  }

  return {
    ...compatible,
    async byId(id) {
      const { kind = typeof id === 'number' && (isOwnApi || declared) ? 'id' : undefined, value } =
        partsOfId(id);
      if (kind === undefined || kind === 'glue') return compatible.byId(id);
      if (!/^[1-9]\d*$/.test(value)) throw new SchemaError('no registry gives out such an id');
      return schemaAt(
        (kind === 'id' ? prefixed : kind) === 'globalId'
          ? `ids/globalIds/${value}`
          : `ids/contentIds/${value}/`,
      );
    },
    async byVersion(subject, version) {
      const path = referenced.get(`${version} ${subject}`);
      if (path === undefined) return compatible.byVersion(subject, version);
      const found = await schemaAt(path);
      return found && { ...found, subject, version };
    },
  };
}
