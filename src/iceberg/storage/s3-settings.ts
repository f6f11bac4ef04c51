// What a catalog may ask of the requests to its store: encryption, and a signature that the catalog itself makes.
import type * as Sdk from '@aws-sdk/client-s3';
import { createHash } from 'node:crypto';
import { UserError } from '../../model/errors.ts';

/** Iceberg's properties, such as `s3.access-key-id`. They take precedence over the environment. */
export type S3Properties = Record<string, string | undefined>;

export interface Signable {
  region: string;
  method: string;
  uri: string;
  headers: Record<string, string[]>;
}

export type RemoteSigner = (request: Signable) => Promise<Pick<Signable, 'headers'>>;

type Signer = Extract<NonNullable<Sdk.S3ClientConfig['signer']>, { sign: unknown }>;

export const signsRemotely = (properties: S3Properties): boolean =>
  properties['s3.remote-signing-enabled']?.toLowerCase() === 'true';

/** The SDK still asks for credentials, though nothing is signed with them. */
export function remoteSigning(sign: RemoteSigner, region: string): Sdk.S3ClientConfig {
  const signer: Signer = {
    async sign(request) {
      const { protocol, hostname, port, path, query = {}, method } = request;
      const search = Object.entries(query).map(
        ([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(String(value ?? ''))}`,
      );
      const uri = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${search.length > 0 ? `?${search.join('&')}` : ''}`;
      const own = Object.entries(request.headers).filter(([name]) =>
        /^(?:host|x-amz-(?!user-agent))/i.test(name),
      );
      const { headers } = await sign({
        region,
        method,
        uri,
        headers: Object.fromEntries(own.map(([name, value]) => [name, [value]])),
      });
      for (const [name, values] of Object.entries(headers))
        request.headers[name.toLowerCase()] = values.join(',');
      return request;
    },
  };
  return { signer, credentials: { accessKeyId: 'unused', secretAccessKey: 'unused' } };
}

/** The headers of `s3.sse.*` for a PUT, or for a GET. */
export function encryptionHeaders(properties: S3Properties, method: string): Record<string, string> {
  const { 's3.sse.type': given = 'none', 's3.sse.key': key, 's3.sse.md5': md5 } = properties;
  const type = given.toLowerCase();
  const name = 'x-amz-server-side-encryption';
  if (type === 'custom' && key) {
    const digest = md5 ?? createHash('md5').update(key, 'base64').digest('base64');
    const headers = {
      [`${name}-customer-algorithm`]: 'AES256',
      [`${name}-customer-key`]: key,
      [`${name}-customer-key-md5`]: digest,
    };
    return method === 'DELETE' ? {} : headers;
  }
  if (type === 'none' || method !== 'PUT') return {};
  if (type === 's3') return { [name]: 'AES256' };
  if (type === 'kms' || type === 'dsse-kms')
    return {
      [name]: type === 'kms' ? 'aws:kms' : 'aws:kms:dsse',
      ...(key && { [`${name}-aws-kms-key-id`]: key }),
    };
  throw new UserError(
    `the catalog asks for the encryption ${given}${key ? '' : ' with no key'}, which cannot be sent`,
    'set its s3.sse.type to s3, kms, dsse-kms or custom',
  );
}
