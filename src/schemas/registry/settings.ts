// Where a Schema Registry is and how to be let in. It is plain data, so it crosses to a worker.
import { unescape } from 'node:querystring';
import { UserError } from '../../model/errors.ts';

export interface OAuthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string | undefined;
}

export type RegistryAuth =
  | { kind: 'basic'; user: string; password: string }
  | { kind: 'bearer'; token: string }
  | ({ kind: 'oauth' } & OAuthClient);

/** As `node:tls` names them. Certificates and keys are PEM text, not paths. */
export interface RegistryTls {
  ca?: string | string[] | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  pfx?: Uint8Array | undefined;
  passphrase?: string | undefined;
  rejectUnauthorized?: boolean | undefined;
  /** False accepts a trusted certificate that names another host. */
  checkHostname?: boolean | undefined;
}

export interface RegistrySettings {
  /** One address, or several of the same registry with commas between. Each may hold `user:password@`. */
  url: string;
  /** For an address that holds no credentials. */
  auth?: RegistryAuth | undefined;
  /** Such as Confluent Cloud's `target-sr-cluster`. */
  headers?: Record<string, string> | undefined;
  tls?: RegistryTls | undefined;
}

export interface Endpoint {
  /** With no credentials and no closing slash, so fit to show. */
  base: string;
  auth: RegistryAuth | undefined;
}

export function registryAddress(url: string): URL {
  const address = URL.parse(url);
  // The password's start would be taken for a port, and the rest shown in messages as a path.
  if (/^https?:\/\/[^/?#@]*:[^/?#@]*[/?#].*@/i.test(url)) {
    throw new UserError('the password in --registry holds /, ? or #', 'write them as %2F, %3F and %23');
  }
  if (address?.protocol === 'http:' || address?.protocol === 'https:') return address;
  throw new UserError('--registry is not an HTTP address', 'write it like http://localhost:8081');
}

/** Throws UserError for an address that cannot be one. */
export function endpointsOf({ url, auth }: RegistrySettings): Endpoint[] {
  return url.split(/\s*,\s*(?=https?:\/\/)/i).map((each) => {
    const { origin, pathname, username, password } = registryAddress(each);
    return {
      base: origin + pathname.replace(/\/+$/, ''),
      // Unlike decodeURIComponent, this leaves a % that begins no escape as it is.
      auth: username ? { kind: 'basic', user: unescape(username), password: unescape(password) } : auth,
    };
  });
}
