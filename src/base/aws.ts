// Signs requests to AWS with the SDK's usual chain of credentials. The SDK is loaded by the first request.
import { createHash, createHmac, type BinaryLike } from 'node:crypto';
import type { SignatureV4 } from '@smithy/signature-v4';
import { messageOf, UserError } from '../model/errors.ts';

export interface AwsRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | undefined;
}

export interface AwsSigner {
  /** The request's headers, with those of its signature. */
  sign(request: AwsRequest): Promise<Record<string, string>>;
  /** An address that carries its own signature, and when that or the credentials end. */
  presign(url: string, lifeS: number, now?: Date): Promise<{ url: URL; expiresAtMs: number }>;
}

export interface AwsScope {
  service: string;
  region: string;
  profile?: string | undefined;
}

class Sha256 {
  readonly #hash;

  constructor(secret?: unknown) {
    this.#hash = secret ? createHmac('sha256', secret as BinaryLike) : createHash('sha256');
  }

  update(data: unknown): void {
    this.#hash.update(data as BinaryLike);
  }

  digest(): Promise<Uint8Array> {
    return Promise.resolve(this.#hash.digest());
  }
}

/** The region in the name of one of AWS's hosts, or else the environment's. */
export function awsRegion(host = ''): string | undefined {
  const named = /\.([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws\.com|api\.aws)(?:\.cn)?$/.exec(
    host,
  )?.[1];
  return named ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined);
}

function httpRequestOf({ method, url, headers, body }: AwsRequest): Parameters<SignatureV4['presign']>[0] {
  const { protocol, hostname, host, pathname, searchParams } = new URL(url);
  const query = Object.fromEntries(searchParams);
  return { method, protocol, hostname, path: pathname, query, headers: { ...headers, host }, body };
}

export function awsSigner({ service, region, profile }: AwsScope): AwsSigner {
  const load = async () => {
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    const [signing, chain] = await Promise.all([
      import('@smithy/signature-v4'),
      import('@aws-sdk/credential-provider-node'),
    ]);
    return { SignatureV4: signing.SignatureV4, provide: chain.defaultProvider({ profile }) };
  };
  let loaded: ReturnType<typeof load> | undefined;
  const prepare = async (): Promise<{ signer: SignatureV4; expiresAtMs: number }> => {
    const { SignatureV4, provide } = await (loaded ??= load());
    const credentials = await provide().catch((cause: unknown) => {
      const help = 'set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or run with a role';
      throw new NoAwsCredentials(`there are no AWS credentials for ${service}: ${messageOf(cause)}`, help, {
        cause,
      });
    });
    const signer = new SignatureV4({ service, region, credentials, sha256: Sha256 });
    return { signer, expiresAtMs: credentials.expiration?.getTime() ?? Infinity };
  };
  return {
    sign: async (request) => (await (await prepare()).signer.sign(httpRequestOf(request))).headers,

    async presign(address, lifeS, now = new Date()) {
      const { signer, expiresAtMs } = await prepare();
      const request = httpRequestOf({ method: 'GET', url: address, headers: {} });
      const { query = {} } = await signer.presign(request, { expiresIn: lifeS, signingDate: now });
      const url = new URL(address);
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
      return { url, expiresAtMs: Math.min(expiresAtMs, now.getTime() + lifeS * 1000) };
    },
  };
}

/** Where credentials have been had before, their issuer is probably only away. */
export class NoAwsCredentials extends UserError {}
